//! Carries all the values of one type to a new version of it.
//!
//! Say 1,000 entities have a `Health`, `build` declares one of them, and an edit drops a field.
//! [`ColumnMigration::plan`] works out the conversion once. `merge` carries the declared value, since its
//! initial value may have been edited too, and `convert` carries the other 999. The new columns and the
//! parked field stand beside the live ones until the transaction is committed.

use std::collections::BTreeMap;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::__host::{Reader, Writer};
use rekindle_api::schema::Schema;
use rekindle_api::{Error, ErrorKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::migrate::{
    Initials, Migration, Misfit, Piece, Precedence, Remark, Renamings, count_of_values,
};
use crate::notice::{Change, ChangeKind};
use crate::state::State;
use crate::state::types::{ParkedPart, Parking, Values};
use crate::store::{Column, NONE, Repr, Traits, World};

/// What happens to a live value that fits nowhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Misfits {
    Refuse,
    /// It is parked, and another takes its place.
    Reset,
}

pub struct ColumnMigration {
    /// The type that the values have now. It is not the target's if that was renamed.
    pub from: TypeIndex,
    old: Arc<Repr>,
    target: Arc<Repr>,
    migration: Migration,
    /// Whether a value may come out otherwise than it went in.
    reshapes: bool,
    misfits: Misfits,
    /// The parts whose pieces share a place, and the keys whose pieces a merge has taken out of those.
    in_bulk: Vec<ParkedPart>,
    taken_from_bulk: FxHashSet<Entity>,
    /// The schema of the last base, if that was current. Many bases share one.
    current_base: Option<Arc<Schema>>,
    /// The parked parts that no value's way depends on, and the others.
    passed_over: Vec<ParkedPart>,
    involved: Vec<ParkedPart>,
    /// Those others by entity, from when one is first needed and until its value has been carried.
    waiting: Option<FxHashMap<Entity, Vec<Piece>>>,
    parking: Parking,
    /// The declared values, as they come out.
    merged: BTreeMap<Entity, Vec<u8>>,
    /// By address: why the first value was reset, and how many were.
    reset: BTreeMap<String, (String, usize)>,
    /// By address: how many values that nothing declares came back.
    restored: BTreeMap<String, usize>,
    pub outcome: MigratedColumns,
    /// All that the type will have been through.
    pub renamings: Renamings,
}

/// What a column migration has made. Its values count as copies until a world takes them.
#[derive(Default)]
pub struct MigratedColumns {
    /// They stand in for all the type's columns. Without them, the values stay in place.
    pub columns: Option<Vec<Column>>,
    /// Single values that change beyond that.
    pub values: Vec<(Entity, Column)>,
    pub parked: Vec<ParkedPart>,
}

/// A declared value's base, in whichever version of its type that was declared.
#[derive(Clone, Copy)]
pub struct Base<'a> {
    pub schema: &'a Arc<Schema>,
    pub packed: &'a [u8],
}

impl ColumnMigration {
    /// Plans the way from a type that has a repr, and converts nothing yet.
    pub fn plan(state: &State, from: TypeIndex, target: &Arc<Repr>, misfits: Misfits) -> Self {
        let old = Arc::clone(state.world.repr(from).expect("the type has a repr"));
        let mut renamings = state.types[from].renamings.clone();
        let migration = Migration::after(renamings.clone(), &old.schema, target);
        if !old.is_same_version(target) {
            [&old, target].into_iter().for_each(|version| renamings.learn(&version.schema));
        }
        renamings.add(old.name(), target.name());
        let passes_over =
            |part: &ParkedPart| part.is_top_field() && migration.passes_over(&part.name);
        let (passed_over, mut involved): (Vec<_>, Vec<_>) =
            state.types[from].parked.iter().cloned().partition(passes_over);
        let may_recall = !involved.is_empty() && !old.is_same_version(target);
        let reshapes = !migration.is_verbatim() || may_recall;
        let in_bulk =
            involved.extract_if(.., |part| !reshapes && part.shared_place().is_some()).collect();
        Self {
            reshapes,
            in_bulk,
            taken_from_bulk: FxHashSet::default(),
            target: Arc::clone(target),
            from,
            old,
            migration,
            misfits,
            current_base: None,
            passed_over,
            involved,
            waiting: None,
            parking: Parking::default(),
            merged: BTreeMap::new(),
            reset: BTreeMap::new(),
            restored: BTreeMap::new(),
            outcome: MigratedColumns::default(),
            renamings,
        }
    }

    pub fn reshapes(&self) -> bool {
        self.reshapes
    }

    fn take_pieces(&mut self, key: Entity) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if !self.involved.is_empty() {
            let waiting = self.waiting.get_or_insert_with(|| ParkedPart::by_entity(&self.involved));
            pieces = waiting.remove(&key).unwrap_or_default();
        }
        if !self.in_bulk.is_empty() && self.taken_from_bulk.insert(key) {
            pieces.extend(self.in_bulk.iter().filter_map(|part| {
                let Values { schema, node, .. } = &*part.values;
                let bytes = part.bytes_of(key)?.into();
                Some(Piece {
                    whereabouts: part.shared_place()?,
                    schema: Arc::clone(schema),
                    node: *node,
                    bytes,
                })
            }));
        }
        pieces
    }

    /// Carries the value of an entity, or with `NONE` the resource, and merges the edits between
    /// `base` and `declared` into it. It returns what is to be said of that. One that `stays_parked` stands in no
    /// edit's way.
    pub fn merge(
        &mut self,
        world: &World,
        (key, stays_parked): (Entity, bool),
        base: Option<Base<'_>>,
        declared: &[u8],
        precedence: Precedence,
    ) -> Result<Vec<Remark>, Error> {
        if !self.reshapes
            && base.is_none_or(|base| self.is_current(base) && base.packed == declared)
        {
            return Ok(Vec::new());
        }
        let found = world.value(key, self.from).or(world.parked_value(key, self.from));
        let Some((column, row)) = found else { return Ok(Vec::new()) };
        let live = match column.packed_row(row) {
            Ok(live) => live,
            Err(error) => {
                self.judge(world, key, vec![self.unpackable(&error)?])?;
                self.merged.insert(key, declared.into());
                return Ok(Vec::new());
            }
        };

        let (current, stale) = match base {
            Some(base) if !self.is_current(base) => (None, Some(base)),
            base => (base.map(|base| base.packed), None),
        };
        let (pieces, mut out) = (self.take_pieces(key), Writer::default());
        let initials = Initials { base: current, declared, precedence };
        let mut carried = self.migration.carry(&live, Some(initials), pieces, &mut out)?;
        // The type has changed since this base was declared, so both meet in its new version.
        if let Some(Base { schema, packed }) = stale {
            let base = Migration::after(self.renamings.clone(), schema, &self.target)
                .convert_initial(packed, declared)?;
            let (same, live) =
                (Migration::new(&self.target.schema, &self.target), std::mem::take(&mut out));
            let initials = Initials { base: Some(&base), ..initials };
            let merged = same.carry(&live.bytes, Some(initials), carried.pieces, &mut out)?;
            carried.pieces = merged.pieces;
            carried.remarks.extend(merged.remarks);
        }
        if !stays_parked {
            self.judge(world, key, carried.misfits)?;
        }
        self.parking.add(key, carried.pieces);
        self.merged.insert(key, out.bytes);
        Ok(carried.remarks)
    }

    /// Whether a base is in the same version of the type as the live values.
    fn is_current(&mut self, base: Base<'_>) -> bool {
        if self.current_base.as_ref().is_some_and(|known| Arc::ptr_eq(known, base.schema)) {
            return true;
        }
        let is_current = *base.schema == self.old.schema
            || Traits::of(base.schema).shape == self.old.traits.shape;
        self.current_base = is_current.then(|| Arc::clone(base.schema));
        is_current
    }

    /// Accepts values that were reset, or else refuses the first.
    fn judge(&mut self, world: &World, key: Entity, all: Vec<Misfit>) -> Result<(), Error> {
        for Misfit { path, reason } in all {
            let name = self.target.short_name();
            if self.misfits == Misfits::Refuse {
                let of = match world.contains(key) {
                    true => format!(" of `{}`", world.label(key)),
                    false => String::new(),
                };
                return Err(Error::of(
                    ErrorKind::Rejected,
                    format!(
                        "`{name}{path}`{of} cannot be kept: {reason}. Undo the edit, give `{name}` a \
                     `migrate` hook, or reset such values with `rekindle ctl reload --force`"
                    ),
                ));
            }
            self.reset.entry(name + &path).or_insert((reason, 0)).1 += 1;
        }
        Ok(())
    }

    fn unpackable(&self, error: &Error) -> Result<Misfit, Error> {
        if self.misfits == Misfits::Refuse {
            return Err(Error::of(
                ErrorKind::Rejected,
                format!(
                    "the running build cannot hand over a `{}`: {error}. Reset such values with \
                 `rekindle ctl reload --force`",
                    self.old.short_name()
                ),
            ));
        }
        Ok(Misfit { path: String::new(), reason: format!("it cannot be packed: {error}") })
    }

    /// Makes the outcome. The old columns stay if they can, which they cannot if code that is
    /// `retiring` may have left pointers in them.
    pub fn convert(&mut self, world: &World, retiring: bool) -> Result<(), Error> {
        let tainted = retiring && (self.old.traits.maps || self.old.traits.opaque);
        let recalls = self.reshapes && !self.involved.is_empty();
        let stay = self.migration.is_identity()
            && !recalls
            && !tainted
            && self.old.shares_with(&self.target);
        let mut columns = None;
        if !stay {
            let event_keys = world.event_keys(self.from);
            let mut converted = Vec::new();
            for (keys, column) in world.columns(self.from) {
                let of_events = event_keys.iter().find(|(events, _)| std::ptr::eq(*events, column));
                converted.push(self.column(world, of_events.map_or(keys, |it| &it.1), column)?);
            }
            columns = Some(converted);
        }

        let merged = std::mem::take(&mut self.merged).into_iter();
        let decoded =
            |(key, packed): (_, Vec<u8>)| Ok((key, Column::decode_copy(&self.target, &packed, 1)?));
        let values = merged.map(decoded).collect::<Result<_, Error>>()?;
        self.outcome = MigratedColumns { columns, values, parked: self.parked_afterwards(world) };
        Ok(())
    }

    fn column(&mut self, world: &World, keys: &[Entity], column: &Column) -> Result<Column, Error> {
        if self.involved.is_empty()
            && let Some(moved) = self.migration.rearrange(column)?
        {
            return Ok(moved);
        }
        let is_parked =
            world.parked_components(self.from).is_some_and(|it| std::ptr::eq(it.1, column));
        let mut out = Writer::default();
        match column.packed() {
            Ok(packed) if !self.reshapes => out.bytes = packed,
            packed => {
                let mut input = packed.as_deref().map(Reader::new);
                for row in 0..column.len() {
                    let value = match &mut input {
                        Ok(input) => Ok(self.old.schema.skip(0, input)?.into()),
                        Err(_) => column.packed_row(row).map(std::borrow::Cow::Owned),
                    };
                    let key = keys.get(row).copied();
                    let misfits = self.row(key, value.as_deref(), &mut out)?;
                    // What is out of the scene stands in no edit's way, and its misfits are parked too.
                    if !is_parked {
                        self.judge(world, key.unwrap_or(NONE), misfits)?;
                    }
                }
            }
        }
        let converted = Column::decode_copy(&self.target, &out.bytes, column.len())?;
        if self.target.traits.custom_keys && self.has_lost_entries(&converted, &out.bytes)? {
            let reason =
                "two keys of a map or a set in it are now equal, so one entry would be lost";
            self.judge(world, NONE, vec![Misfit { path: String::new(), reason: reason.into() }])?;
        }
        Ok(converted)
    }

    /// Appends one value to `out`, converted, and returns the parts that had to be reset. An asset
    /// has no key, and nothing of it is parked: its file has it all.
    fn row(
        &mut self,
        key: Option<Entity>,
        value: Result<&[u8], &Error>,
        out: &mut Writer,
    ) -> Result<Vec<Misfit>, Error> {
        if let Some(merged) = key.and_then(|key| self.merged.remove(&key)) {
            out.raw(&merged);
            return Ok(Vec::new());
        }
        let (key, value) = match (key, value) {
            (_, Err(error)) => {
                let misfit = self.unpackable(error)?;
                out.raw(self.migration.default_value()?.ok_or_else(|| error.clone())?);
                return Ok(vec![misfit]);
            }
            (None, Ok(value)) => return self.migration.convert(value, out),
            (Some(key), Ok(value)) => (key, value),
        };
        let pieces = self.take_pieces(key);
        let carried = self.migration.carry(value, None, pieces, out)?;
        self.parking.add(key, carried.pieces);
        for remark in carried.remarks {
            *self.restored.entry(self.target.short_name() + &remark.path).or_default() += 1;
        }
        Ok(carried.misfits)
    }

    /// Whether a column has fewer entries in its maps and sets than the bytes that it was made from.
    fn has_lost_entries(&self, column: &Column, packed: &[u8]) -> Result<bool, Error> {
        fn parts(value: &Value) -> usize {
            1 + match value {
                Value::Option(inner) => inner.as_deref().map_or(0, parts),
                Value::List(items) => items.iter().map(parts).sum(),
                Value::Map(entries) => {
                    entries.iter().map(|(key, item)| parts(key) + parts(item)).sum()
                }
                Value::Struct(all) | Value::Variant(_, all) => {
                    all.iter().map(|it| parts(&it.1)).sum()
                }
                _ => 0,
            }
        }
        let count = |packed: &[u8]| -> Result<usize, Error> {
            let mut input = Reader::new(packed);
            (0..column.len()).map(|_| Ok(parts(&self.target.schema.read(0, &mut input)?))).sum()
        };
        let again = column.packed()?;
        Ok(again.len() != packed.len() && count(&again)? < count(packed)?)
    }

    fn parked_afterwards(&mut self, world: &World) -> Vec<ParkedPart> {
        let mut parts = self.passed_over.clone();
        if self.reshapes && !self.migration.is_identity() {
            let events = world.event_keys(self.from);
            let events: FxHashSet<_> = events.iter().flat_map(|(_, keys)| keys).collect();
            let stays = |key| key == NONE || world.remembers(key) || events.contains(&key);
            parts = parts.iter().filter_map(|part| part.filtered(stays)).collect();
        }
        match self.waiting.take() {
            // The values of these keys are as they were.
            Some(waiting) if !self.reshapes || self.migration.is_identity() => {
                let rest: BTreeMap<_, _> = waiting.into_iter().collect();
                rest.into_iter().for_each(|(key, pieces)| self.parking.add(key, pieces));
            }
            None if !self.reshapes || self.migration.is_identity() => {
                parts.extend(self.involved.clone())
            }
            _ => {}
        }
        parts.extend(std::mem::take(&mut self.parking).into_parts());
        let stays = |key| !self.taken_from_bulk.contains(&key);
        parts.extend(self.in_bulk.iter().filter_map(
            |part| match self.taken_from_bulk.is_empty() {
                true => Some(part.clone()),
                false => part.filtered(stays),
            },
        ));
        parts
    }

    /// What is to be reported, once the column migration has converted its values.
    pub fn changes(&self) -> Vec<Change> {
        let mut changes = self.migration.changes();
        for (address, &count) in &self.restored {
            changes.push(Change::new(ChangeKind::ValueRestored, address, count_of_values(count)));
        }
        for (address, (reason, count)) in &self.reset {
            let detail = format!("{}, since {reason}", count_of_values(*count));
            changes.push(Change::new(ChangeKind::ValueReset, address, detail));
        }
        changes
    }
}
