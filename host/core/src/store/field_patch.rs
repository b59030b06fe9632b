//! An edit to plain fields, made in place on many values at once.

use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::__host::Reader;
use rekindle_api::schema::Kind;

use super::flat::{ByteRun, Flat, copy_value};
use super::{Repr, World};

/// The fields in which two values of a type differ.
pub struct FieldPatch {
    repr: Arc<Repr>,
    /// From memory to `before` and `after`.
    runs: Vec<ByteRun>,
    before: Vec<u8>,
    after: Vec<u8>,
    /// For each field: its path with a dot before each name, its node, and where it starts in `after`.
    fields: Vec<(String, u32, usize)>,
}

impl FieldPatch {
    /// There is none unless all that differs is plain numbers at known offsets.
    pub fn between(repr: &Arc<Repr>, before: &[u8], after: &[u8]) -> Option<Self> {
        repr.code()?;
        let (runs, fields) = Default::default();
        let mut patch =
            Self { repr: Arc::clone(repr), runs, before: Vec::new(), after: Vec::new(), fields };
        patch.add(String::new(), (0, 0), before, after)?;
        patch.runs.iter().all(|run| run.from + run.len <= repr.layout.size()).then_some(patch)
    }

    fn add(
        &mut self,
        path: String,
        (at, offset): (u32, usize),
        before: &[u8],
        after: &[u8],
    ) -> Option<()> {
        if before == after {
            return Some(());
        }
        let schema = Arc::clone(&self.repr.schema);
        let node = schema.node(at);
        if let (Kind::Struct(fields), false) = (&node.kind, node.whole) {
            if node.hides_fields || !node.repr.is_empty() {
                return None;
            }
            let mut inputs = [before, after].map(Reader::new);
            return fields.iter().try_for_each(|field| {
                let [before, after] =
                    inputs.each_mut().map(|input| schema.skip(field.node, input).ok());
                let place = (field.node, offset.checked_add(field.offset.try_into().ok()?)?);
                self.add(format!("{path}.{}", field.name), place, before?, after?)
            });
        }
        let (flat, start) = (Flat::of_part(&schema, at, offset)?, self.after.len());
        flat.validate(before, 1).and(flat.validate(after, 1)).ok()?;
        self.runs.extend(flat.runs.iter().map(|run| ByteRun { to: start + run.to, ..*run }));
        self.before.extend(before);
        self.after.extend(after);
        self.fields.push((path, at, start));
        Some(())
    }

    /// Each field's path, its node, and bytes that begin with its new value.
    pub fn fields(&self) -> impl Iterator<Item = (&str, u32, &[u8])> {
        self.fields.iter().map(|(path, node, start)| (path.as_str(), *node, &self.after[*start..]))
    }
}

impl World {
    /// A way to the address of an entity's component of the patch's type.
    fn addresses(&self, ty: TypeIndex, patch: &FieldPatch) -> impl Fn(Entity) -> Option<*mut u8> {
        assert!(patch.repr.shares_with(self.known(ty)), "a patch of another type");
        let (columns, size) = (&self.stores[ty as usize].columns[..], patch.repr.layout.size());
        move |entity| {
            let slot = self.slot(entity)?;
            let column = columns.get(slot.table as usize).filter(|column| !column.is_null())?;
            Some(column.wrapping_add(slot.row as usize * size))
        }
    }

    /// Takes the entities out of a list whose component is not in the scene, or is not as `before` in the patch's
    /// fields, and returns those.
    pub fn sift(
        &self,
        entities: &mut Vec<Entity>,
        ty: TypeIndex,
        patch: &FieldPatch,
    ) -> Vec<Entity> {
        let address_of = self.addresses(ty, patch);
        let is_as_before = |value: *mut u8| {
            patch.runs.iter().all(|run| {
                // SAFETY: the run lies within the value, and covers only numbers.
                let live = unsafe { std::slice::from_raw_parts(value.add(run.from), run.len) };
                live.iter().eq(&patch.before[run.to..][..run.len])
            })
        };
        entities.extract_if(.., |entity| !address_of(*entity).is_some_and(is_as_before)).collect()
    }

    /// Gives the entities' components the patch's fields as they are `after` it.
    pub fn patch(&mut self, entities: &[Entity], ty: TypeIndex, patch: &FieldPatch) {
        for value in entities.iter().copied().filter_map(self.addresses(ty, patch)) {
            for run in &patch.runs {
                let new = &patch.after[run.to..][..run.len];
                // SAFETY: the run lies within the value, which nothing borrows, and its bytes have been checked.
                unsafe { copy_value(new.as_ptr(), value.add(run.from), run.len) };
            }
        }
    }
}
