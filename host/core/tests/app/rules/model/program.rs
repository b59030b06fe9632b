//! A game's source, the edits that a programmer makes to it, and the modules that it compiles to.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::scene_file::SCENE_FILES;
use super::shapes::{Dice, edit_type, part_mut, random_path, random_subject, random_value, show};
use crate::edits::model::{Member, Ty};
use crate::edits::subject::{Part, set_types};
use crate::support::*;

/// Each of the two modules has two of the four types.
pub const TYPES: usize = 4;
pub const SYSTEMS: [&str; 5] = ["walk", "jump", "fight", "trade", "rest"];
const MODULE_NAMES: [[&str; 3]; 2] = [["land", "earth", "ground"], ["sea", "ocean", "water"]];
/// The modules that the two require. Removing one is as good as deleting that plugin's file.
pub const SUPPORTS: [&str; 2] = ["land-support", "sea-support"];

/// What an entity is in the model. The resources are those of [`RESOURCES`].
pub type Thing = u32;
pub const RESOURCES: Thing = 0;

thread_local! {
    /// The ids that the latest `build`s were given, which their closures might have kept.
    pub static SPAWNED: RefCell<BTreeMap<Thing, Entity>> = RefCell::default();
}

#[derive(Reflect, Debug, PartialEq)]
pub struct Purse(pub u32);

#[derive(Reflect, Debug, PartialEq)]
pub struct Level(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub types: Vec<Ty>,
    /// The one for the resources, and then those for entities, in order.
    pub spawns: Vec<Spawn>,
    pub systems: Vec<usize>,
    /// How often each module has been renamed.
    pub renamings: [usize; 2],
}

/// One named entity, or a batch of unnamed ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Spawn {
    pub id: u32,
    pub module: usize,
    pub form: Form,
    pub name: String,
    pub things: Vec<Thing>,
    /// By type.
    pub values: BTreeMap<usize, Value>,
}

/// Where a spawn's values are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// In `build`, for each entity.
    Plain,
    /// In a prefab that `build` declares, and that play can spawn too.
    Prefab,
    /// In its module's scene file.
    Scene,
}

impl Spawn {
    pub fn prefab(&self) -> String {
        format!("kind{}", self.id)
    }

    /// What its entities are called in the game.
    pub fn shown_name(&self) -> String {
        if self.name.is_empty() && self.form == Form::Prefab {
            self.prefab()
        } else {
            self.name.clone()
        }
    }
}

/// An edit to a part of a spawn's initial value.
#[derive(Clone, Debug)]
pub struct ValueEdit {
    pub id: u32,
    pub spawn: u32,
    pub things: Vec<Thing>,
    pub ty: usize,
    pub path: Vec<Member<Ty>>,
    pub from: Value,
    pub to: Value,
}

/// The spawns that have lost an entity, or with a type a component. Giving them one again would
/// be as good as an undo, which the model makes only in order.
pub type Losses = BTreeSet<(u32, Option<usize>)>;

impl Program {
    pub fn random(dice: &mut Dice<'_>) -> Self {
        let types: Vec<_> = (0..TYPES).map(|_| random_subject(dice)).collect();
        let values = (0..TYPES).map(|ty| (ty, random_value(dice, &types[ty]))).collect();
        let resources = Spawn {
            id: 0,
            module: 0,
            form: Form::Plain,
            name: String::new(),
            things: vec![RESOURCES],
            values,
        };
        let mut program =
            Self { types, spawns: vec![resources], systems: vec![1, 3], renamings: [0; 2] };
        (0..4).for_each(|_| program.add_spawn(dice));
        if program.compiles() { program } else { Self::random(dice) }
    }

    /// Whether its initial values fit its types. If so, these become the types of the `Part`s.
    pub fn compiles(&self) -> bool {
        let mut values = self.spawns.iter().flat_map(|spawn| &spawn.values);
        values.all(|(&ty, value)| show(&self.types[ty], value).is_some()) && set_types(&self.types)
    }

    fn add_spawn(&mut self, dice: &mut Dice<'_>) {
        let (id, module, count) = (dice.unique(), dice.below(2), dice.below(4));
        let name = if count == 0 { format!("hero{id}") } else { String::new() };
        let things = (0..count.max(1)).map(|_| dice.unique()).collect();
        let types = [&[0][..], &[1], &[0, 1]][dice.below(3)].iter().map(|ty| module * 2 + ty);
        let values = types.map(|ty| (ty, random_value(dice, &self.types[ty]))).collect();
        let form = [Form::Plain, Form::Plain, Form::Prefab, Form::Scene][dice.below(4)];
        let spawn = Spawn { id, module, form, name, things, values };
        self.spawns.insert(1 + dice.below(self.spawns.len()), spawn);
    }

    /// Makes one edit, which may turn out to change nothing.
    pub fn edit(&mut self, dice: &mut Dice<'_>, losses: &Losses) -> Option<ValueEdit> {
        match dice.below(10) {
            0..4 => {
                let ty = dice.below(TYPES);
                edit_type(dice, &mut self.types[ty]);
            }
            4 | 5 => return self.edit_value(dice),
            6 => {
                let system = dice.below(SYSTEMS.len());
                match self.systems.iter().position(|&other| other == system) {
                    Some(at) => drop(self.systems.remove(at)),
                    None => self.systems.insert(dice.below(self.systems.len() + 1), system),
                }
            }
            _ => self.edit_scene(dice, losses),
        }
        None
    }

    fn edit_value(&mut self, dice: &mut Dice<'_>) -> Option<ValueEdit> {
        let spawn = dice.pick(&mut self.spawns)?;
        let (&ty, value) = dice.pick(&mut spawn.values)?;
        let path = random_path(dice, &self.types[ty]);
        let (part_type, part) = (&path.last()?.of, part_mut(value, &path));
        let (id, to) = (dice.unique(), random_value(dice, part_type));
        // A value that the place has had before would be an undo. Only a unique number rules that out.
        if dice.unique() == id + 1 || format!("{part_type:?}").contains("U8") {
            return None;
        }
        let from = std::mem::replace(part, to.clone());
        Some(ValueEdit { id, spawn: spawn.id, things: spawn.things.clone(), ty, path, from, to })
    }

    fn edit_scene(&mut self, dice: &mut Dice<'_>, losses: &Losses) {
        let Some(at) = dice.pick(1..self.spawns.len()) else { return self.add_spawn(dice) };
        let spawn = &mut self.spawns[at];
        let ty = spawn.module * 2 + dice.below(2);
        match dice.below(8) {
            0 => self.add_spawn(dice),
            1 => drop(self.spawns.remove(at)),
            2 => {
                let spawn = self.spawns.remove(at);
                self.spawns.insert(1 + dice.below(self.spawns.len()), spawn);
            }
            3 | 4 if !spawn.name.is_empty() => spawn.name = format!("hero{}", dice.unique()),
            3 if !losses.contains(&(spawn.id, None)) => spawn.things.push(dice.unique()),
            4 if spawn.things.len() > 1 => drop(spawn.things.pop()),
            _ if spawn.values.len() == 2 => drop(spawn.values.remove(&ty)),
            _ if !spawn.values.contains_key(&ty) && !losses.contains(&(spawn.id, Some(ty))) => {
                spawn.values.insert(ty, random_value(dice, &self.types[ty]));
            }
            _ => {}
        }
    }

    /// Notes what the next version lacks.
    pub fn note_losses(&self, next: &Self, losses: &mut Losses) {
        for spawn in &self.spawns {
            let Some(next) = next.spawns.iter().find(|other| other.id == spawn.id) else {
                continue;
            };
            if next.things.len() < spawn.things.len() {
                losses.insert((spawn.id, None));
            }
            let lost = spawn.values.keys().filter(|ty| !next.values.contains_key(ty));
            losses.extend(lost.map(|&ty| (spawn.id, Some(ty))));
        }
    }

    pub fn rename_module(&mut self, module: usize) {
        self.renamings[module] = (self.renamings[module] + 1).min(2);
    }

    /// The name by which addresses know a type.
    pub fn type_name(&self, ty: usize) -> &str {
        let Ty::Struct(name, ..) = &self.types[ty] else { unreachable!("a subject is a struct") };
        name
    }

    /// All that a module's source has in it.
    pub fn source_of(&self, module: usize) -> impl PartialEq + '_ {
        let spawns: Vec<_> =
            self.spawns[1..].iter().filter(|spawn| spawn.module == module).collect();
        let resources: Vec<_> = self.spawns[0].values.range(module * 2..module * 2 + 2).collect();
        (&self.types[module * 2..][..2], spawns, resources, (module == 0).then_some(&self.systems))
    }
}

/// One of a program's two modules.
pub struct Compiled(pub Program, pub usize);

/// Runs `$body` with `$value` as the `Part` for a type's number.
macro_rules! as_part {
    ($ty:expr, $value:ident, $body:expr) => {
        as_part!($ty, $value, $body, 0 1 2 3)
    };
    ($ty:expr, $value:ident, $body:expr, $($at:literal)*) => {
        match $ty {
            $($at => {
                let $value = Part::<$at>::new(&$value);
                $body;
            })*
            _ => unreachable!("there are four types"),
        }
    };
}

impl Module for Compiled {
    fn name(&self) -> &'static str {
        MODULE_NAMES[self.1][self.0.renamings[self.1]]
    }

    fn was(&self) -> &'static [&'static str] {
        &MODULE_NAMES[self.1][..self.0.renamings[self.1]]
    }

    fn metadata(&self) -> Metadata {
        Metadata::new().requires(SUPPORTS[self.1], "*")
    }

    fn build(&self, app: &mut App) {
        let Self(Program { types, spawns, .. }, module) = self;
        for (&ty, value) in spawns[0].values.range(module * 2..module * 2 + 2) {
            let value = show(&types[ty], value).unwrap();
            as_part!(ty, value, app.insert_resource(value));
        }
        app.spawn_scene(SCENE_FILES[*module]);
        for spawn in spawns[1..].iter().filter(|spawn| spawn.module == *module) {
            self.declare(app, spawn);
        }
        if *module == 0 {
            self.add_systems(app);
            app.insert_resource(Purse(100));
        } else {
            app.init_resource::<Purse>();
            app.assets.add_loader(&["level"], |text| {
                String::from_utf8_lossy(text).trim().parse().map(Level)
            });
            app.assets.load::<Level>("one.level");
        }
    }
}

impl Default for Purse {
    fn default() -> Self {
        Self(1)
    }
}

impl Compiled {
    fn declare(&self, app: &mut App, spawn: &Spawn) {
        let values =
            spawn.values.iter().map(|(&ty, it)| (ty, show(&self.0.types[ty], it).unwrap()));
        if spawn.form == Form::Prefab {
            let mut prefab = app.add_prefab(&spawn.prefab(), ());
            for (ty, value) in values.clone() {
                as_part!(ty, value, prefab.insert((value,)));
            }
        }
        for &thing in spawn.things.iter().filter(|_| spawn.form != Form::Scene) {
            let entity = match spawn.form {
                Form::Prefab => app.scene.spawn_prefab(&spawn.prefab(), ()),
                _ => app.scene.spawn("", ()),
            };
            app.scene.set_name(entity, &spawn.shown_name());
            SPAWNED.with_borrow_mut(|all| all.insert(thing, entity));
            for (ty, value) in values.clone().filter(|_| spawn.form == Form::Plain) {
                as_part!(ty, value, app.scene.insert(entity, (value,)));
            }
        }
    }

    fn add_systems(&self, app: &mut App) {
        fn walk(_: &mut App) {}
        fn jump(_: &mut App) {}
        fn fight(_: &mut App) {}
        fn trade(_: &mut App) {}
        fn rest(_: &mut App) {}
        for system in &self.0.systems {
            match SYSTEMS[*system] {
                "walk" => app.add_system(Schedule::Update, walk),
                "jump" => app.add_system(Schedule::Update, jump),
                "fight" => app.add_system(Schedule::Update, fight),
                "trade" => app.add_system(Schedule::Update, trade),
                _ => app.add_system(Schedule::Update, rest),
            };
        }
    }
}
