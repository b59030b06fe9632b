//! `#[reflect(migrate = …)]` hooks, each of which runs once for each value.
//!
//! A hook that the old version of the type had too is *spent*: the values have been through it. It
//! is asked again only for fields that the usual rules cannot fill, so that it never converts one
//! field twice.

use std::iter::zip;

use rekindle_api::__host::{Reader, Writer, pack_value};
use rekindle_api::schema::{Field, Kind, Node, Schema};
use rekindle_api::{Error, ErrorKind, Value};

use super::marks::field_mark;
use super::pieces::{Cause, Hop, Pieces, Role};
use super::run::{Fit, Part, Run, Subject};
use super::{How, Mark, Misfit, Piece, Step, is_within, split};

/// Whether a type's hook has done its work. One whose name is not known is taken to be the same.
pub(super) fn is_spent(old: &Node, new: &Node) -> bool {
    let renamed = old.hook_name().zip(new.hook_name()).is_some_and(|(old, new)| old != new);
    old.has_hook && old.kind != Kind::Serde && !renamed
}

/// Whether a type has a hook that its values have not been through.
pub(super) fn is_fresh(old: &Node, new: &Node) -> bool {
    new.has_hook && !is_spent(old, new)
}

pub(super) fn has_misfit(misfits: &[Misfit], field: &str) -> bool {
    misfits.iter().any(|misfit| is_within(&misfit.path, &format!(".{field}")))
}

pub(super) fn fields_of(schema: &Schema, node: u32) -> &[Field] {
    if let Kind::Struct(fields) = &schema.node(node).kind { fields } else { &[] }
}

/// Whether two values differ by no more than floats do that are written to five digits.
fn nearly_equal(one: &Value, other: &Value) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= a.abs().max(b.abs()) * 1e-4;
    match (one, other) {
        (&Value::F32(a), &Value::F32(b)) => is_near(a.into(), b.into()),
        (&Value::F64(a), &Value::F64(b)) => is_near(a, b),
        (Value::Struct(a), Value::Struct(b)) => zip(a, b).all(|(a, b)| nearly_equal(&a.1, &b.1)),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && zip(a, b).all(|(a, b)| nearly_equal(a, b))
        }
        (Value::Option(Some(a)), Value::Option(Some(b))) => nearly_equal(a, b),
        _ => one == other,
    }
}

impl Run<'_> {
    /// Converts a part by its type's hook, and says whether there is one that takes it.
    pub(super) fn hook(&mut self, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Fit {
        let (old, new) = (self.schemas().0.node(step.old), self.schemas().1.node(step.new));
        if !new.has_hook || step.same {
            return Ok(false);
        }
        let made = match is_spent(old, new) {
            true => self.run_spent_hook(step, part)?,
            false => self.run_hook(step, part.value)?,
        };
        let Some(made) = made else { return Ok(false) };

        let (start, mut within) = (self.out.bytes.len(), Vec::new());
        match part.base.zip(part.template).filter(|_| self.merges_by_fields(step)) {
            Some((base, declared)) => {
                let base = match base == part.value {
                    true => made.clone(),
                    false => self.hooked_base(step, part.value, base, declared)?,
                };
                let same = self.migration.migration_from(
                    &self.migration.target.schema,
                    step.new,
                    step.new,
                );
                let part = Part { value: &made, base: Some(&base), ..part };
                let (merged, carried) =
                    self.aside(&same, &same.steps[0], self.subject, part, Pieces::default())?;
                self.out.raw(&merged);
                self.remarks.extend(carried.remarks);
                within = carried.pieces;
            }
            None => self.out.raw(&made),
        }
        let of_fields = self.park_fields(step, part, &self.out.bytes[start..], pieces)?;
        self.park_former(Cause::Hooked, step, part, start, pieces);
        pieces.0.extend(of_fields.0.into_iter().chain(within));
        Ok(true)
    }

    /// A struct's former initial value, as the hook makes it. A field whose initial value reads as it
    /// did has not been edited, whatever the hook makes of that. Nor has one whose author has converted
    /// it by hand, and rounded otherwise than the hook.
    fn hooked_base(
        &self,
        step: &Step,
        live: &[u8],
        base: &[u8],
        declared: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let hooked = self.convert_initial(self.migration, step, base, declared)?.0;
        let (How::Struct(map), (Some(usual), misfits)) =
            (&step.how, self.dry_run(step, Part::of(base, Some(declared)))?)
        else {
            return Ok(hooked);
        };
        let (old, new) = self.schemas();
        let (before, now) = (fields_of(old, step.old), fields_of(new, step.new));
        let (lives, bases) = (split(old, before, live)?, split(old, before, base)?);
        let (usuals, templates) = (split(new, now, &usual)?, split(new, now, declared)?);
        let made = split(new, now, &hooked)?;
        self.mix_fields(step, [declared, &hooked], |at, name| {
            let is_played = map.sources[at].is_some_and(|(from, _)| lives[from] != bases[from]);
            let reads_as_it_did = !has_misfit(&misfits, name) && usuals[at] == templates[at];
            let read = |packed| new.read(now[at].node, &mut Reader::new(packed)).ok();
            let is_rounded = || {
                read(made[at]).zip(read(templates[at])).is_some_and(|(a, b)| nearly_equal(&a, &b))
            };
            let may_be_played = is_played || map.sources[at].is_none();
            (is_played && reads_as_it_did) || (may_be_played && is_rounded())
        })
    }

    /// The pieces of a struct's fields after a hook has `made` another of it: those that they had, and
    /// each field that has gone or has another type. A field can then come back without the others.
    fn park_fields(
        &self,
        step: &Step,
        part: Part<'_>,
        made: &[u8],
        pieces: &Pieces,
    ) -> Result<Pieces, Error> {
        let (How::Struct(map), Subject::Live) = (&step.how, self.subject) else {
            return Ok(Pieces::default());
        };
        let (old, new) = self.schemas();
        let (before, now) = (fields_of(old, step.old), fields_of(new, step.new));
        let (values, made) = (split(old, before, part.value)?, split(new, now, made)?);
        let bases = part.base.map(|base| split(old, before, base)).transpose()?;
        let part_at = |from: usize| Part {
            base: bases.as_ref().map(|all| all[from]),
            ..Part::of(values[from], None)
        };

        let mut own = pieces.clone().take_present();
        let mut within = own.take_within_fields(before);
        for (at, source) in map.sources.iter().enumerate() {
            let Some((from, step)) = source.map(|(from, step)| (from, &self.migration.steps[step]))
            else {
                continue;
            };
            let mut inner = std::mem::take(&mut within[from]);
            self.follow_successors(
                step,
                [values[from], made[at]],
                &inner.successors(),
                &mut inner,
            )?;
            if !step.same {
                self.park_before(made[at], Cause::Hooked, step, part_at(from), &mut inner);
            }
            own.put_within(inner, || Hop::Field(now[at].name.clone()));
        }
        for &(from, note) in &map.gone {
            let (Field { name, node, .. }, Part { value, base, .. }) =
                (&before[from], part_at(from));
            let role = Role::of_field(name, value, base, &within[from]);
            let piece = Piece::new(role, &self.migration.old, *node, value);
            own.park(piece, std::mem::take(&mut within[from]));
            self.migration.count(note);
        }
        Ok(own)
    }

    /// What the hook of a node, or its serde code, makes of an old value.
    pub(super) fn run_hook(&self, step: &Step, value: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let (old, node) = (self.schemas().0, self.schemas().1.node(step.new));
        let Some(code) = self.migration.target.code() else { return Ok(None) };
        let value = old.read(step.old, &mut Reader::new(value)).and_then(|old| pack_value(&old));
        let value = value.map_err(|error| {
            let name = node.short_name();
            Error::of(
                ErrorKind::Invalid,
                format!("the `migrate` hook of `{name}` cannot be given its value: {error}"),
            )
        })?;
        code.migrate(step.new, &value).map_err(|failure| {
            let code = if node.kind == Kind::Serde { "serde code" } else { "`migrate` hook" };
            Error::of(
                ErrorKind::Fault,
                format!("the {code} of `{}` panicked: {failure}", node.short_name()),
            )
        })
    }

    /// The value by the usual rules, with the hook's word on the fields that do not fit, and on new
    /// ones where others have gone. It is absent if the usual rules will do.
    fn run_spent_hook(&self, step: &Step, part: Part<'_>) -> Result<Option<Vec<u8>>, Error> {
        let (usual, misfits) = self.dry_run(step, part)?;
        let (How::Struct(map), Some(usual)) = (&step.how, &usual) else {
            let fits = usual.is_some() && misfits.is_empty();
            return if fits { Ok(None) } else { self.run_hook(step, part.value) };
        };
        let replaces = |at: usize| map.sources[at].is_none() && !map.gone.is_empty();
        if misfits.is_empty() && !(0..map.sources.len()).any(replaces) {
            return Ok(None);
        }
        let Some(made) = self.run_hook(step, part.value)? else { return Ok(None) };
        self.mix_fields(step, [&made, usual], |at, name| replaces(at) || has_misfit(&misfits, name))
            .map(Some)
    }

    /// What the usual rules would make of a part, if it fits at all, and the misfits within it.
    pub(super) fn dry_run(
        &self,
        step: &Step,
        part: Part<'_>,
    ) -> Result<(Option<Vec<u8>>, Vec<Misfit>), Error> {
        let subject =
            if self.subject.follows_template() { Subject::Initial } else { Subject::Message };
        let mut out = Writer::default();
        let mut run = Run::new(self.migration, subject, &mut out);
        let fits = run.by_the_rules(step, Part { base: None, ..part }, &mut Pieces::default())?;
        let misfits = run.misfits;
        Ok((fits.then_some(out.bytes), misfits))
    }

    /// A new struct with the chosen fields of one value, by position and name, and the rest of another.
    pub(super) fn mix_fields(
        &self,
        step: &Step,
        [one, other]: [&[u8]; 2],
        chosen: impl Fn(usize, &str) -> bool,
    ) -> Result<Vec<u8>, Error> {
        let (new, mut mixed) = (self.schemas().1, Vec::new());
        let fields = fields_of(new, step.new);
        if fields.is_empty() {
            return Ok(other.into());
        }
        let (one, other) = (split(new, fields, one)?, split(new, fields, other)?);
        for (at, field) in fields.iter().enumerate() {
            mixed.extend(if chosen(at, &field.name) { one[at] } else { other[at] });
        }
        Ok(mixed)
    }

    /// For each field of an old struct, whether it no longer has one of these marks.
    pub(super) fn changed_fields(
        &self,
        step: &Step,
        value: &[u8],
        marks: &[Mark],
    ) -> Result<Vec<bool>, Error> {
        changed_fields(self.schemas().0, step.old, value, marks)
    }
}

/// For each field of a struct, whether it no longer has one of these marks.
pub(super) fn changed_fields(
    schema: &Schema,
    node: u32,
    value: &[u8],
    marks: &[Mark],
) -> Result<Vec<bool>, Error> {
    let fields = fields_of(schema, node);
    let changed = |(field, part): (&Field, &[u8])| {
        !marks.contains(&field_mark(schema, &field.name, field.node, part))
    };
    Ok(fields.iter().zip(split(schema, fields, value)?).map(changed).collect())
}
