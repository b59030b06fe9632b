//! A declared entity as it is compared with those of another declaration.

use std::rc::Rc;

use rekindle_abi::Entity;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::migrate::{Mark, add_leaves, mark_of, shared_marks};
use crate::state::{Declared, DeclaredEntity};
use crate::store::{NONE, raw};

/// Its lists of marks are sorted.
#[derive(Default)]
pub struct Sketch {
    /// Absent for one that its `build` despawned again.
    pub id: Option<Entity>,
    pub key: Rc<str>,
    /// A mark for each component's type, and one for each of their fields' values.
    types: Vec<Mark>,
    values: Vec<Mark>,
    /// A mark for each field's path and type, and one for those with its value.
    places: Vec<Mark>,
    placed_values: Vec<Mark>,
    /// Marks for its parent, for all its ancestors, and for the entities that its values refer to.
    pub context: Vec<Mark>,
}

fn chained(seed: u64, mark: Mark) -> u64 {
    xxh3_64_with_seed(&mark.to_le_bytes(), seed)
}

impl Sketch {
    /// One for each entity, in order.
    pub fn all(declared: &Declared) -> Vec<Self> {
        let sketch = |entity: &DeclaredEntity| Self {
            id: Some(entity.id).filter(|&id| id != NONE),
            key: Rc::clone(&entity.key),
            ..Self::default()
        };
        let mut all: Vec<_> = declared.entities.iter().map(sketch).collect();
        let positions: FxHashMap<_, _> =
            (0..all.len()).filter_map(|at| Some((all[at].id?, at))).collect();
        let (mut references, mut leaves, mut ids) = (Vec::new(), Vec::new(), Vec::new());
        for column in declared.columns.values() {
            let ty = mark_of(column.schema.root().short_name().as_bytes());
            for (key, packed) in column.iter() {
                let Some(&at) = positions.get(&key) else { continue };
                all[at].types.push(ty);
                add_leaves(&column.schema, packed, &mut leaves, &mut ids);
                for leaf in leaves.drain(..) {
                    all[at].values.push(leaf.mark);
                    all[at].places.push(leaf.place);
                    all[at].placed_values.push(leaf.mark ^ leaf.place);
                }
                references
                    .extend(ids.drain(..).filter_map(|id| Some((at, *positions.get(&raw(id))?))));
            }
        }
        for sketch in &mut all {
            sketch.types.sort_unstable();
            sketch.values.sort_unstable();
            sketch.places.sort_unstable();
            sketch.placed_values.sort_unstable();
        }

        let parents: Vec<_> =
            declared.entities.iter().map(|it| positions.get(&it.parent).copied()).collect();
        let lines = lines_of_descent(&all, &parents);
        let among_namesakes = marks_among_namesakes(&all);
        for (at, parent) in parents.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?))) {
            all[at].context = vec![all[parent].label(), lines[parent]];
            all[at].context.extend(among_namesakes[parent]);
        }
        for (at, target) in references {
            all[at].context.push(!lines[target]);
            all[at].context.extend(among_namesakes[target].map(|mark| !mark));
        }
        all.iter_mut().for_each(|sketch| sketch.context.sort_unstable());
        all
    }

    /// What others know it by: its name, or else its content.
    fn label(&self) -> Mark {
        if self.key.is_empty() { self.content() as Mark } else { mark_of(self.key.as_bytes()) }
    }

    /// Equal for entities with the same components and initial values.
    pub fn content(&self) -> u64 {
        self.types.iter().chain(&self.values).copied().fold(0, chained)
    }

    pub fn marks(&self) -> Vec<Mark> {
        let mut marks = [&self.types[..], &self.values, &self.context].concat();
        marks.sort_unstable();
        marks
    }

    /// Whether an edit may have made an unnamed entity into the other.
    pub fn may_become(&self, other: &Self) -> bool {
        self.types == other.types || self.differs_only_in_shape(other)
    }

    /// Whether all that tells the two apart is components or fields that one of them lacks, or the
    /// names of their types.
    pub fn differs_only_in_shape(&self, other: &Self) -> bool {
        let is_within = |part: &[Mark], whole: &[Mark]| {
            !part.is_empty() && shared_marks(part, whole) == part.len()
        };
        let is_part_of = |part: &Self, whole: &Self| match is_within(&part.types, &whole.types) {
            true => part.values.is_empty() || is_within(&part.values, &whole.values),
            false => {
                part.types.len() == whole.types.len() && is_within(&part.values, &whole.values)
            }
        };
        is_part_of(self, other) || is_part_of(other, self) || self.differs_only_in_fields(other)
    }

    /// Whether the two have the same components, and agree on each field that has kept its name and
    /// its type, of which there is one at least.
    pub fn differs_only_in_fields(&self, other: &Self) -> bool {
        let in_both = shared_marks(&self.places, &other.places);
        self.types == other.types
            && in_both > 0
            && shared_marks(&self.placed_values, &other.placed_values) == in_both
    }
}

/// For each entity, a mark of it and all its ancestors.
fn lines_of_descent(all: &[Sketch], parents: &[Option<usize>]) -> Vec<Mark> {
    let mut lines = vec![None; all.len()];
    let mut unknown = Vec::new();
    for at in 0..all.len() {
        // A snapshot may claim a cycle, which is then cut anywhere.
        let ancestors = std::iter::successors(Some(at), |&at| parents[at]).take(all.len());
        unknown.extend(ancestors.take_while(|&at| lines[at].is_none()));
        while let Some(at) = unknown.pop() {
            let above: Mark = parents[at].and_then(|parent| lines[parent]).unwrap_or(0);
            lines[at] = Some(chained(above.into(), all[at].label()) as Mark);
        }
    }
    lines.into_iter().flatten().collect()
}

/// For each entity whose name others have too, a mark of its content.
fn marks_among_namesakes(all: &[Sketch]) -> Vec<Option<Mark>> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    all.iter().for_each(|sketch| *counts.entry(&sketch.key).or_default() += 1);
    let has_namesakes = |sketch: &Sketch| !sketch.key.is_empty() && counts[&*sketch.key] > 1;
    all.iter().map(|sketch| has_namesakes(sketch).then(|| sketch.content() as Mark)).collect()
}
