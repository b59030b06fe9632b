//! Which entity of the game each one that a `build` spawns is.
//!
//! An entity is known by its name. Among those of one name, or of none, it is known by its
//! components and their initial values. A declaration that is just as an earlier one was gets that one's
//! entities. Otherwise, in order, a declared entity is:
//!
//! 1. the only one of its name, or one that was declared just so;
//! 2. a parked one of its name, if no other has that name, and unless that one only stood in for the
//!    next: it was made by an attempt at this renaming, which has been undone;
//! 3. one that was declared just so under another name;
//! 4. the most similar of those that are left under its name, unless they are too few;
//! 5. a parked one that was declared just so, or one that another module has given up;
//! 6. one of a module that is gone, if this one has taken that in: it declares one of its named
//!    entities just so;
//! 7. the only one of its name, if its module spawned that outside `build`.
//!
//! An entity in the scene goes before a parked one, or else undoing an edit to a batch could swap
//! one of its members for another that was taken out earlier.
//!
//! Say a `build` spawned chests with 1, 2 and 3 gold, all unnamed, and now spawns them with 2, 3 and 9.
//! The first two are declared just as two old ones were (rule 1), and keep those ids. The chest with 9 is
//! most like the one that is left (rule 4), so it is that chest, with its gold edited from 1 to 9.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::casts;
use super::sketch::Sketch;
use crate::migrate::Alignment;
use crate::modules::Build;
use crate::state::{Declared, ModuleId, SceneBase, State};
use crate::store::{NONE, World};

/// The declarations of one module or template, on their way to being matched.
struct Matching<'a> {
    base: &'a SceneBase,
    old: Vec<Sketch>,
    new: Vec<Sketch>,
    /// By position in `new`.
    ids: Vec<Option<Entity>>,
}

/// For each module's declaration, the id that each of its entities has in the game. It is `NONE`
/// for one that is new. `builds` are those that run besides.
pub fn identify(
    state: &State,
    declarations: &[(ModuleId, &Declared)],
    builds: &[Rc<Build>],
) -> Vec<Vec<Entity>> {
    let is_as_before = |&(module, new): &(ModuleId, &Declared)| {
        state.records[module].base.declared.says_the_same(new)
    };
    let edited = declarations.iter().filter(|declaration| !is_as_before(declaration));
    // A type may be back under another name, or in another crate.
    let roots =
        edited.clone().flat_map(|it| it.1.columns.values()).map(|values| values.schema.root());
    let names = roots.flat_map(|root| root.former_names().iter().chain([&root.name]));
    let declared = FxHashSet::from_iter(names.map(|name| name.rsplit("::").next()));
    let is_gone = |ty: TypeIndex| {
        state.types[ty].users.is_empty()
            && !declared.contains(&state.types[ty].name.rsplit("::").next())
    };
    let bases = BTreeMap::from_iter(
        state.records.iter().map(|(module, record)| (module, without_types(&record.base, is_gone))),
    );
    let mut all: Vec<_> =
        edited.map(|&(module, new)| (module, Matching::new(&bases[&module], new))).collect();

    let mut taken = FxHashSet::default();
    all.iter_mut().for_each(|(_, matching)| matching.take_own(&mut taken));
    take_from_other_modules(&bases, &mut all, &mut taken);
    for (&module, base) in &bases {
        let is_gone = builds.iter().all(|build| build.id != module)
            && declarations.iter().all(|declaration| declaration.0 != module);
        if is_gone && all.iter().any(|(_, matching)| !matching.open().is_empty()) {
            let left = Sketch::all(&base.declared);
            // A new module may be that one renamed, and is told how to have all its state.
            let joined = all.iter_mut().filter(|(heir, _)| state.records[*heir].joined);
            joined.for_each(|(_, matching)| matching.take_in(&left, &mut taken));
        }
    }
    all.iter_mut().for_each(|(module, matching)| matching.take_undeclared(&state.world, *module));

    let mut all = all.into_iter();
    let ids = |declaration: &(ModuleId, &Declared)| match is_as_before(declaration) {
        true => declaration.1.entities.iter().map(|entity| entity.id).collect(),
        false => {
            all.next().into_iter().flat_map(|it| it.1.ids).map(|id| id.unwrap_or(NONE)).collect()
        }
    };
    declarations.iter().map(ids).collect()
}

/// A base without the values of the types that are gone, which no declaration has had since.
pub fn without_types(base: &SceneBase, is_gone: impl Fn(TypeIndex) -> bool) -> Cow<'_, SceneBase> {
    let mut base = Cow::Borrowed(base);
    if base.layers().any(|layer| layer.columns.keys().any(|&ty| is_gone(ty))) {
        base.to_mut().layers_mut().for_each(|layer| layer.columns.retain(|&ty, _| !is_gone(ty)));
    }
    base
}

/// As [`identify`], for the nodes of a template, by the rules that need no other declaration.
pub fn identify_nodes(base: &SceneBase, new: &Declared) -> Vec<Option<Entity>> {
    let mut matching = Matching::new(base, new);
    matching.take_own(&mut FxHashSet::default());
    matching.ids
}

#[derive(Clone, Copy, PartialEq)]
enum Pairing {
    Equal,
    Alike,
}

impl<'a> Matching<'a> {
    fn new(base: &'a SceneBase, new: &Declared) -> Self {
        let (old, new) = (Sketch::all(&base.declared), Sketch::all(new));
        Self { base, ids: vec![None; new.len()], old, new }
    }

    /// Takes the entities that its own earlier declarations have had.
    fn take_own(&mut self, taken: &mut FxHashSet<Entity>) {
        self.take_former_cast(taken);
        self.pair_by_name(taken, Pairing::Equal);
        self.take_renamed_at_second_attempt(taken);
        self.take_parked(taken, Pairing::Alike);
        self.take_renamed(taken);
        self.take_parked_beyond_the_scene(taken);
        self.pair_by_name(taken, Pairing::Alike);
        self.take_parked(taken, Pairing::Equal);
    }

    /// The positions of the new entities that are not accounted for yet.
    fn open(&self) -> Vec<usize> {
        (0..self.new.len())
            .filter(|&at| self.ids[at].is_none() && self.new[at].id.is_some())
            .collect()
    }

    fn left_over<'s>(&'s self, taken: &'s FxHashSet<Entity>) -> impl Iterator<Item = &'s Sketch> {
        self.old.iter().filter(|old| old.id.is_some_and(|id| !taken.contains(&id)))
    }

    fn take_former_cast(&mut self, taken: &mut FxHashSet<Entity>) {
        let (base, digest) = (self.base, casts::digest(&self.new));
        let Some(ids) = casts::find(&base.casts, digest) else { return };
        if digest == casts::digest(&self.old) {
            return;
        }
        let known: FxHashSet<_> =
            base.layers().flat_map(|layer| &*layer.entities).map(|it| it.id).collect();
        for at in self.open() {
            let is_free = |id: &Entity| *id != NONE && known.contains(id) && taken.insert(*id);
            self.ids[at] = ids.get(at).copied().filter(is_free);
        }
    }

    fn pair_by_name(&mut self, taken: &mut FxHashSet<Entity>, pairing: Pairing) {
        let mut groups: BTreeMap<&str, (Vec<&Sketch>, Vec<usize>)> = BTreeMap::new();
        self.left_over(taken).for_each(|old| groups.entry(&old.key).or_default().0.push(old));
        self.open()
            .into_iter()
            .for_each(|at| groups.entry(&self.new[at].key).or_default().1.push(at));

        let mut pairs = Vec::new();
        for (key, (old, new)) in groups {
            if !key.is_empty() && (old.len(), new.len()) == (1, 1) {
                pairs.push((new[0], old[0].id));
                continue;
            }
            let old_marks: Vec<_> = old.iter().map(|old| old.marks()).collect();
            let new_marks: Vec<_> = new.iter().map(|&at| self.new[at].marks()).collect();
            let mut alignment = Alignment::of_equals(&old_marks, &new_marks);
            if pairing == Pairing::Alike {
                alignment.pair_alike(|from, to| {
                    !key.is_empty() || old[from].may_become(&self.new[new[to]])
                });
            }
            let sources = new.iter().zip(&alignment.sources);
            pairs.extend(sources.filter_map(|(&at, source)| Some((at, old[(*source)?].id))));
        }
        for (at, id) in pairs {
            self.ids[at] = id;
            taken.extend(id);
        }
    }

    /// Takes the parked entities that are equal, or else any of a name that no other has.
    fn take_parked(&mut self, taken: &mut FxHashSet<Entity>, pairing: Pairing) {
        if self.open().is_empty() {
            return;
        }
        let mut parked = withdrawn(self.base);
        if pairing == Pairing::Alike {
            let in_scene = keys(self.old.iter(), taken);
            parked.retain(|it| !it.key.is_empty() && !in_scene.contains(&it.key));
        }
        self.take_from(parked.iter(), taken, |it| {
            Some((Rc::clone(&it.key), it.content(), it.context.clone()))
        });
        self.take_from(parked.iter(), taken, |it| Some((Rc::clone(&it.key), it.content())));
        self.take_from(parked.iter(), taken, |it| (!it.key.is_empty()).then(|| Rc::clone(&it.key)));

        // Their types may have been edited while they were parked.
        parked.retain(|it| it.id.is_some_and(|id| !taken.contains(&id)));
        let open = self.open();
        let old_marks: Vec<_> = parked.iter().map(Sketch::marks).collect();
        let new_marks: Vec<_> = open.iter().map(|&at| self.new[at].marks()).collect();
        let mut alignment = Alignment::unpaired(&old_marks, &new_marks);
        alignment.pair_alike(|from, to| {
            let (old, new) = (&parked[from], &self.new[open[to]]);
            old.key == new.key && old.differs_only_in_shape(new)
        });
        for (at, source) in open.into_iter().zip(alignment.sources) {
            self.ids[at] = source.and_then(|from| parked[from].id);
            taken.extend(self.ids[at]);
        }
    }

    /// Where more entities of a name are open than the scene has left, takes so many equal parked ones.
    fn take_parked_beyond_the_scene(&mut self, taken: &mut FxHashSet<Entity>) {
        let (open, mut surplus) = (self.open(), FxHashMap::<Rc<str>, isize>::default());
        open.iter().for_each(|&at| *surplus.entry(Rc::clone(&self.new[at].key)).or_default() += 1);
        self.left_over(taken).for_each(|old| *surplus.entry(Rc::clone(&old.key)).or_default() -= 1);
        if surplus.values().all(|&count| count <= 0) {
            return;
        }
        let parked = withdrawn(self.base);
        self.take_from(parked.iter(), taken, |it| Some((Rc::clone(&it.key), it.marks())));
        for at in open.into_iter().rev() {
            let left = surplus.entry(Rc::clone(&self.new[at].key)).or_default();
            *left -= isize::from(self.ids[at].is_some());
            if let Some(one_too_many) = self.ids[at].take_if(|_| *left < 0) {
                taken.remove(&one_too_many);
            }
        }
    }

    /// Takes an entity that is only renamed, where the parked one of its new name once took its place.
    fn take_renamed_at_second_attempt(&mut self, taken: &mut FxHashSet<Entity>) {
        let (open, base) = (self.open(), self.base);
        let left: Vec<_> = self.left_over(taken).filter(|old| !old.key.is_empty()).collect();
        let (&[old], &[at]) = (&left[..], &open[..]) else { return };
        let new = &self.new[at];
        let parked = withdrawn(self.base);
        let has_stood_in = |other: &Sketch| {
            let ids = old.id.zip(other.id);
            other.key == new.key
                && ids.is_some_and(|(old, other)| casts::replaced(&base.casts, old, other))
        };
        if old.key != new.key && old.content() == new.content() && parked.iter().any(has_stood_in) {
            self.ids[at] = old.id;
            taken.extend(self.ids[at]);
        }
    }

    fn take_renamed(&mut self, taken: &mut FxHashSet<Entity>) {
        let old = std::mem::take(&mut self.old);
        let (old_keys, new_keys) = (
            keys(old.iter(), taken),
            keys(self.open().into_iter().map(|at| &self.new[at]), &FxHashSet::default()),
        );
        // Under a name that both sides still have, an equal one was passed over for a reason.
        let is_renamed = |key: &Rc<str>| !(old_keys.contains(key) && new_keys.contains(key));
        self.take_from(old.iter(), taken, |it| is_renamed(&it.key).then(|| it.content()));

        // A field may have been renamed too, as when two edits are undone at once.
        let is_candidate = |it: &Sketch| !it.key.is_empty() && is_renamed(&it.key);
        let left: Vec<_> = old
            .iter()
            .filter(|it| is_candidate(it) && it.id.is_some_and(|id| !taken.contains(&id)))
            .collect();
        let open: Vec<_> =
            self.open().into_iter().filter(|&at| is_candidate(&self.new[at])).collect();
        if let (&[old], &[at]) = (&left[..], &open[..])
            && old.differs_only_in_fields(&self.new[at])
        {
            self.ids[at] = old.id;
            taken.extend(old.id);
        }
        self.old = old;
    }

    /// Gives each open entity the first free one of `offered` for which `sameness` gives the same.
    fn take_from<'s, K: std::hash::Hash + Eq>(
        &mut self,
        offered: impl Iterator<Item = &'s Sketch>,
        taken: &mut FxHashSet<Entity>,
        sameness: impl Fn(&Sketch) -> Option<K>,
    ) {
        let mut free: FxHashMap<K, VecDeque<Entity>> = FxHashMap::default();
        for sketch in offered {
            if let (Some(id), Some(key)) =
                (sketch.id.filter(|id| !taken.contains(id)), sameness(sketch))
            {
                free.entry(key).or_default().push_back(id);
            }
        }
        for at in self.open() {
            self.ids[at] = sameness(&self.new[at]).and_then(|key| free.get_mut(&key)?.pop_front());
            taken.extend(self.ids[at]);
        }
    }

    /// Takes over the entities that a module has `left`, if its code has moved into this one.
    fn take_in(&mut self, left: &[Sketch], taken: &mut FxHashSet<Entity>) {
        let just_so = |it: &Sketch| (Rc::clone(&it.key), it.content());
        let before = taken.len();
        self.take_from(left.iter(), taken, |it| (!it.key.is_empty()).then(|| just_so(it)));
        if taken.len() > before {
            self.take_from(left.iter(), taken, |it| Some(just_so(it)));
            self.take_from(left.iter(), taken, |it| {
                (!it.key.is_empty()).then(|| Rc::clone(&it.key))
            });
        }
    }

    /// Takes over the entities whose spawn has moved into `build`.
    fn take_undeclared(&mut self, world: &World, module: ModuleId) {
        let (open, base) = (self.open(), self.base);
        if open.iter().all(|&at| self.new[at].key.is_empty()) {
            return;
        }
        let declared: FxHashSet<_> =
            base.layers().flat_map(|layer| &*layer.entities).map(|it| it.id).collect();
        let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
        self.new.iter().for_each(|it| *namesakes.entry(&it.key).or_default() += 1);
        for at in open.into_iter().filter(|&at| namesakes[&*self.new[at].key] == 1) {
            let is_its_own = |id: &Entity| {
                world.slot(*id).is_some_and(|slot| slot.owner == module) && !declared.contains(id)
            };
            self.ids[at] = world.names.only(&self.new[at].key).filter(is_its_own);
        }
    }
}

fn keys<'a>(all: impl Iterator<Item = &'a Sketch>, but: &FxHashSet<Entity>) -> FxHashSet<Rc<str>> {
    let free = all.filter(|it| it.id.is_some_and(|id| !but.contains(&id)));
    free.map(|it| Rc::clone(&it.key)).collect()
}

/// The entities that have been declared and are no longer, the latest first.
fn withdrawn(base: &SceneBase) -> Vec<Sketch> {
    base.withdrawn.iter().rev().flat_map(Sketch::all).collect()
}

/// Follows the spawns that have moved from one module to another.
fn take_from_other_modules(
    bases: &BTreeMap<ModuleId, Cow<'_, SceneBase>>,
    all: &mut [(ModuleId, Matching<'_>)],
    taken: &mut FxHashSet<Entity>,
) {
    if all.iter().all(|(_, matching)| matching.open().is_empty()) {
        return;
    }
    let mut given_up: Vec<(ModuleId, Vec<Sketch>)> =
        all.iter_mut().map(|(module, it)| (*module, std::mem::take(&mut it.old))).collect();
    given_up.extend(bases.iter().map(|(&module, base)| (module, withdrawn(base))));
    for (module, matching) in &mut *all {
        let others = given_up.iter().filter(|(owner, _)| owner != module).flat_map(|it| &it.1);
        matching.take_from(others, taken, |it| Some((Rc::clone(&it.key), it.content())));
    }
    for ((_, matching), (_, old)) in all.iter_mut().zip(given_up) {
        matching.old = old;
    }
}
