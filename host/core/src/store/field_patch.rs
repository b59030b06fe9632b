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
    /// Whether any bytes make valid fields, as they do not of a `bool` or a `char`.
    is_numbers: bool,
    /// For each field: its path with a dot before each name, its node, and where it starts in `after`.
    fields: Vec<(String, u32, usize)>,
}

impl FieldPatch {
    /// There is none unless all that differs is plain numbers at known offsets.
    pub fn between(repr: &Arc<Repr>, before: &[u8], after: &[u8]) -> Option<Self> {
        repr.code()?;
        let (runs, fields) = Default::default();
        let mut patch = Self {
            repr: Arc::clone(repr),
            runs,
            before: Vec::new(),
            after: Vec::new(),
            is_numbers: true,
            fields,
        };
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
        self.is_numbers &= flat.validate(&vec![u8::MAX; after.len()], 1).is_ok();
        self.before.extend(before);
        self.after.extend(after);
        self.fields.push((path, at, start));
        Some(())
    }

    /// Where it changes only one field, of numbers: its path, its node, and its value before and after.
    pub fn only_field(&self) -> Option<(&str, u32, [&[u8]; 2])> {
        let [(path, node, _)] = &self.fields[..] else { return None };
        self.is_numbers.then_some((path, *node, [&self.before, &self.after]))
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
                let before = &patch.before[run.to..][..run.len];
                // Most fields are one word, for which a call would cost more than the comparison.
                match (<[u8; 4]>::try_from(live), <[u8; 4]>::try_from(before)) {
                    (Ok(live), Ok(before)) => live == before,
                    _ => live == before,
                }
            })
        };
        let mut others = Vec::new();
        entities.retain(|&entity| {
            let stays = address_of(entity).is_some_and(is_as_before);
            if !stays {
                others.push(entity);
            }
            stays
        });
        others
    }

    /// Takes the entities out of a list whose component is in the scene, and returns them with the patch's fields,
    /// packed.
    pub fn read_fields(
        &self,
        entities: &mut Vec<Entity>,
        ty: TypeIndex,
        patch: &FieldPatch,
    ) -> (Vec<Entity>, Vec<u8>) {
        let (address_of, size) = (self.addresses(ty, patch), patch.after.len());
        let (mut packed, mut taken) =
            (vec![0; entities.len() * size], Vec::with_capacity(entities.len()));
        entities.retain(|&entity| {
            let Some(value) = address_of(entity) else { return true };
            for run in &patch.runs {
                let place = &mut packed[taken.len() * size + run.to..][..run.len];
                // SAFETY: the run lies within the value, and covers no padding.
                unsafe { copy_value(value.add(run.from), place.as_mut_ptr(), run.len) };
            }
            taken.push(entity);
            false
        });
        packed.truncate(taken.len() * size);
        (taken, packed)
    }

    /// Gives the entities' components the patch's fields as they are `after` it.
    pub fn patch(&mut self, entities: &[Entity], ty: TypeIndex, patch: &FieldPatch) {
        self.write_fields(entities.iter().map(|&entity| (entity, &patch.after[..])), ty, patch);
    }

    /// Gives each entity's component other numbers for the patch's fields, which are packed one after another.
    pub fn patch_each(
        &mut self,
        entities: &[Entity],
        packed: &[u8],
        ty: TypeIndex,
        patch: &FieldPatch,
    ) {
        assert!(
            patch.is_numbers || entities.is_empty(),
            "unchecked bytes for other fields than numbers"
        );
        self.write_fields(
            entities.iter().copied().zip(packed.chunks_exact(patch.after.len())),
            ty,
            patch,
        );
    }

    fn write_fields<'a>(
        &mut self,
        all: impl Iterator<Item = (Entity, &'a [u8])>,
        ty: TypeIndex,
        patch: &FieldPatch,
    ) {
        let address_of = self.addresses(ty, patch);
        for (entity, packed) in all {
            let Some(value) = address_of(entity) else { continue };
            for run in &patch.runs {
                let new = &packed[run.to..][..run.len];
                // SAFETY: the run lies within the value, which nothing borrows. Its bytes are the patch's own, which
                // have been checked, or any would do.
                unsafe { copy_value(new.as_ptr(), value.add(run.from), run.len) };
            }
        }
    }
}
