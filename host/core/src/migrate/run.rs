//! Runs a plan on one value: the walk itself, numbers, structs and enums.

use corosensei::stack::DefaultStack;
use rekindle_api::__host::{Reader, Writer};
use rekindle_api::Error;
use rekindle_api::schema::{Field, Kind, Schema};

use super::marks::serde_covers;
use super::pieces::{Cause, Hop, Pieces, Role};
use super::{
    Count, FieldMap, How, Initials, Migration, Misfit, Piece, Precedence, Step, base_name, brief,
    split,
};
use crate::notice::ChangeKind;

/// A value may have more levels than the frame thread's stack has room for in an unoptimised build.
const LEVELS_ON_A_STACK: usize = 64;
const STACK_SIZE: usize = 4 << 20;

fn on_a_new_stack(work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    let stack = DefaultStack::new(STACK_SIZE);
    let stack = stack
        .map_err(|error| Error::new(format!("there is no room for so deep a value: {error}")))?;
    corosensei::on_stack(stack, work)
}

/// What a run made of a live value, beside its bytes.
#[derive(Default)]
pub struct Carried {
    /// All that waits from now on.
    pub pieces: Vec<Piece>,
    /// The parts that were reset. Their former values are among the pieces.
    pub misfits: Vec<Misfit>,
    pub remarks: Vec<Remark>,
}

/// Something that happened to a part of a value, for the report.
pub struct Remark {
    pub kind: ChangeKind,
    /// As a [`Misfit`]'s.
    pub path: String,
    pub detail: String,
}

impl Migration {
    /// Appends a live value to `out`, converted, and merged with any edit to its initial value.
    pub fn carry(
        &self,
        value: &[u8],
        initials: Option<Initials<'_>>,
        pieces: Vec<Piece>,
        out: &mut Writer,
    ) -> Result<Carried, Error> {
        let (mut run, mut pieces) = (Run::new(self, Subject::Live, out), Pieces(pieces));
        let mut part = Part::of(value, None);
        if let Some(Initials { base, declared, precedence }) = initials {
            (run.precedence, run.declared) = (precedence, Some(declared));
            (part.template, part.base) = (Some(declared), base);
        }
        run.value(&self.steps[0], part, &mut pieces)?;
        Ok(Carried { pieces: pieces.0, misfits: run.misfits, remarks: run.remarks })
    }

    /// Appends a value to `out`, converted with nothing merged or parked, and returns the parts that
    /// were reset.
    pub fn convert(&self, value: &[u8], out: &mut Writer) -> Result<Vec<Misfit>, Error> {
        let mut run = Run::new(self, Subject::Message, out);
        run.value(&self.steps[0], Part::of(value, None), &mut Pieces::default())?;
        Ok(run.misfits)
    }

    /// Converts an initial value, so that it differs from `declared` only where the source did.
    /// Parts that do not convert are taken from `declared`.
    pub fn convert_initial(&self, base: &[u8], declared: &[u8]) -> Result<Vec<u8>, Error> {
        let mut unused = Writer::default();
        let mut run = Run::new(self, Subject::Initial, &mut unused);
        run.declared = Some(declared);
        let part = Part::of(base, Some(declared));
        Ok(run.aside(self, &self.steps[0], Subject::Stale, part, Pieces::default())?.0)
    }
}

/// What a run is carrying.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    /// State, of which nothing may be lost.
    Live,
    /// State that is still equal to its initial value, so that it is to come out as that does.
    Untouched,
    /// An initial value. Its items are paired with those of the template by position.
    Initial,
    /// An initial value from before some migrations that it has missed. A number of another type may
    /// have been through a hook since, so it is taken to be what the template says.
    Stale,
    /// A value that is only converted, such as a service's request. Nothing is merged or parked.
    Message,
}

impl Subject {
    pub fn follows_template(self) -> bool {
        matches!(self, Self::Untouched | Self::Initial | Self::Stale)
    }

    pub fn has_pieces(self) -> bool {
        matches!(self, Self::Live | Self::Untouched)
    }
}

/// A part of the value that is being carried.
#[derive(Clone, Copy)]
pub(super) struct Part<'v> {
    pub value: &'v [u8],
    /// The same part of the new initial value. What is new or reset is filled from it.
    pub template: Option<&'v [u8]>,
    /// The same part of the former initial value, in the old version of the type.
    pub base: Option<&'v [u8]>,
    /// The struct that it is a field of, and its position there.
    pub place: Option<(u32, usize)>,
}

impl<'v> Part<'v> {
    pub fn of(value: &'v [u8], template: Option<&'v [u8]>) -> Self {
        Self { value, template, base: None, place: None }
    }
}

pub(super) struct Run<'a> {
    pub migration: &'a Migration,
    pub subject: Subject,
    pub out: &'a mut Writer,
    pub misfits: Vec<Misfit>,
    pub remarks: Vec<Remark>,
    pub precedence: Precedence,
    /// The whole of the new initial value.
    pub declared: Option<&'a [u8]>,
    /// Whether it is within an item of a list that may not be the one that its pieces were parked from.
    pub is_guessing: bool,
    /// How many levels down it is.
    depth: usize,
}

/// `Err` is a failure of the module's code, and `Ok` says whether the value fits.
pub(super) type Fit = Result<bool, Error>;

/// The fields of one struct or variant, on their way.
struct Fields<'a> {
    map: &'a FieldMap,
    before: &'a [Field],
    now: &'a [Field],
    /// By old field. There are bases only where the fields are merged one by one.
    values: Vec<&'a [u8]>,
    bases: Vec<&'a [u8]>,
    /// By new field, if there are any.
    templates: Vec<&'a [u8]>,
    owner: Owner<'a>,
}

/// What some fields belong to.
#[derive(Clone, Copy)]
enum Owner<'a> {
    /// By its node in the new schema.
    Struct(u32),
    Variant {
        before: &'a String,
        now: &'a String,
    },
}

impl<'a> Run<'a> {
    pub fn new(migration: &'a Migration, subject: Subject, out: &'a mut Writer) -> Self {
        let (misfits, remarks) = (Vec::new(), Vec::new());
        Self {
            migration,
            subject,
            out,
            misfits,
            remarks,
            precedence: Precedence::Edit,
            declared: None,
            is_guessing: false,
            depth: 0,
        }
    }

    pub fn schemas(&self) -> (&'a Schema, &'a Schema) {
        (&self.migration.old, &self.migration.target.schema)
    }

    /// Carries a part in a run of its own, by any plan with the same target.
    pub fn aside(
        &self,
        migration: &Migration,
        step: &Step,
        subject: Subject,
        part: Part<'_>,
        mut pieces: Pieces,
    ) -> Result<(Vec<u8>, Carried), Error> {
        let mut out = Writer::default();
        let mut run = Run::new(migration, subject, &mut out);
        (run.precedence, run.declared, run.depth) = (self.precedence, self.declared, self.depth);
        run.value(step, part, &mut pieces)?;
        let carried = Carried { pieces: pieces.0, misfits: run.misfits, remarks: run.remarks };
        Ok((out.bytes, carried))
    }

    pub fn value(&mut self, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Result<(), Error> {
        let unedited = part.base.is_none() || part.base == part.template;
        if step.verbatim && unedited && pieces.is_empty() {
            self.out.raw(part.value);
            return Ok(());
        }
        let (start, successors) = (self.out.bytes.len(), pieces.successors());
        self.depth += 1;
        let outcome = match self.depth % LEVELS_ON_A_STACK {
            0 => on_a_new_stack(|| self.changed_value(step, part, pieces)),
            _ => self.changed_value(step, part, pieces),
        };
        self.depth -= 1;
        outcome?;
        self.follow_successors(step, [part.value, &self.out.bytes[start..]], &successors, pieces)
    }

    fn changed_value(
        &mut self,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) -> Result<(), Error> {
        if let How::Boxed(inner) = step.how {
            return self.value(&self.migration.steps[inner], part, pieces);
        }
        if part.base.is_some() && !self.merges_by_fields(step) {
            return self.merge_whole(step, part, pieces);
        }
        if !pieces.is_empty() && self.recall_former(step, part, None, pieces)? {
            return Ok(());
        }
        self.convert(step, part, pieces)
    }

    /// Converts a part by its hook or by the usual rules, or else resets it.
    pub fn convert(
        &mut self,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) -> Result<(), Error> {
        if self.hook(step, part, pieces)? || self.by_the_rules(step, part, pieces)? {
            return Ok(());
        }
        self.reset(step, part, pieces)
    }

    /// It leaves no trace if the value does not fit.
    pub fn by_the_rules(&mut self, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Fit {
        match step.how {
            How::Copy => {
                self.out.raw(part.value);
                Ok(true)
            }
            How::Number => self.number(step, part, pieces),
            How::Serde => self.serde(step, part, pieces),
            How::Struct(_) | How::Enum(_) => match self.begin_fields(step, part)? {
                Some(fields) => self.fields(&fields, pieces).map(|()| true),
                None => Ok(false),
            },
            How::Items(_, Count::Set, item) => self.entries(&[item], part, pieces),
            How::Items(..) => self.items(step, part, pieces),
            How::Map(key, item) => self.entries(&[key, item], part, pieces),
            How::Boxed(_) | How::Misfit => Ok(false),
        }
    }

    fn reset(&mut self, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Result<(), Error> {
        if self.recall_for_misfit(step, part, pieces)? {
            return Ok(());
        }
        let start = self.out.bytes.len();
        self.misfits.push(Misfit { path: String::new(), reason: self.reason(step, part.value)? });
        self.fill(step.new, part)?;
        self.park_former(Cause::Unfit, step, part, start, pieces);
        Ok(())
    }

    /// Writes the value that something new or reset takes, and says whether there is a proper one.
    fn fill(&mut self, node: u32, part: Part<'_>) -> Result<bool, Error> {
        let (bytes, proper) = match part.template {
            Some(template) => (template, true),
            None => self.migration.default_at(node, part.place)?,
        };
        self.out.raw(bytes);
        Ok(proper)
    }

    /// Writes a field or an item that the old value lacks.
    pub fn fill_new(&mut self, node: u32, part: Part<'_>) -> Result<(), Error> {
        if !self.fill(node, part)? {
            let name = self.schemas().1.node(node).short_name();
            let reason = format!("it is new, and `{name}` has no `Default` to fill it with");
            self.misfits.push(Misfit { path: String::new(), reason });
        }
        Ok(())
    }

    /// Why a value does not fit.
    fn reason(&self, step: &Step, value: &[u8]) -> Result<String, Error> {
        let (old, new) = self.schemas();
        let (from, to) = (old.node(step.old), new.node(step.new));
        let (before, now) = (from.short_name(), to.short_name());
        Ok(match (&step.how, &from.kind, &to.kind) {
            (How::Enum(_), Kind::Enum(variants), _) => {
                let name = &variants[untag(value)?.0].name;
                format!(
                    "`{now}` no longer has the variant `{name}` (if it was renamed, give the new \
                     one `#[reflect(was = \"{name}\")]`)"
                )
            }
            (How::Map(..) | How::Items(Count::Set, ..), ..) => {
                format!("two keys of a `{now}` would become one")
            }
            (How::Number | How::Items(..), ..) => {
                format!("{} does not fit `{now}`", brief(old, step.old, value))
            }
            (How::Serde, ..) => format!("`{now}` cannot deserialise the old value"),
            (_, Kind::Struct(_), Kind::Struct(_)) | (_, Kind::Enum(_), Kind::Enum(_))
                if !to.whole && !to.name.starts_with('(') =>
            {
                format!(
                    "it was a `{before}` and is now a `{now}` (if the type was renamed, give it \
                     `#[reflect(was = \"{}\")]`)",
                    base_name(&from.name)
                )
            }
            _ => format!("a `{before}` does not convert to `{now}`"),
        })
    }

    fn number(&mut self, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Fit {
        let ((old, new), start) = (self.schemas(), self.out.bytes.len());
        let gives_the_old = |number: &[u8]| {
            let mut back = Writer::default();
            let number = new.read(step.new, &mut Reader::new(number))?;
            Ok(old.write(step.old, &number, &mut back).is_ok() && back.bytes == part.value)
        };
        // The literal `0.1` is no edit when its type changes, though the two floats differ.
        if let Some(template) = part.template
            && self.subject.follows_template()
            && (self.subject == Subject::Stale
                || old.node(step.old).kind == Kind::F32 && gives_the_old(template)?)
        {
            self.out.raw(template);
            return Ok(true);
        }
        let number = old.read(step.old, &mut Reader::new(part.value))?;
        if new.write(step.new, &number, self.out).is_err() {
            return Ok(false);
        }
        let exact: Fit = gives_the_old(&self.out.bytes[start..]);
        if !exact? {
            self.park_former(Cause::Unfit, step, part, start, pieces);
        }
        Ok(true)
    }

    fn serde(&mut self, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Fit {
        let Some(read) = self.run_hook(step, part.value)? else { return Ok(false) };
        let start = self.out.bytes.len();
        match part.template.filter(|_| self.subject.follows_template()) {
            Some(template) if self.same_serde(step.new, &read, template) => self.out.raw(template),
            _ => self.out.raw(&read),
        }
        if self.subject == Subject::Live && !serde_covers(&read, part.value) {
            self.park_former(Cause::Unfit, step, part, start, pieces);
        }
        Ok(true)
    }

    /// Writes what comes before the fields of a struct or a variant, unless the variant is gone.
    fn begin_fields<'v>(
        &mut self,
        step: &'v Step,
        part: Part<'v>,
    ) -> Result<Option<Fields<'v>>, Error>
    where
        'a: 'v,
    {
        let (old, new) = self.schemas();
        let kinds = (&step.how, &old.node(step.old).kind, &new.node(step.new).kind);
        let (map, before, now, value, template, owner) = match kinds {
            (How::Struct(map), Kind::Struct(before), Kind::Struct(now)) => {
                if now.is_empty() {
                    self.out.nothing();
                }
                (map, before, now, part.value, part.template, Owner::Struct(step.new))
            }
            (How::Enum(targets), Kind::Enum(before), Kind::Enum(now)) => {
                let (tag, payload) = untag(part.value)?;
                let Some((target, map)) = &targets[tag] else { return Ok(None) };
                let template = part.template.map(untag).transpose()?.filter(|it| it.0 == *target);
                self.out.number(*target);
                let (before, now) = (&before[tag], &now[*target]);
                let owner = Owner::Variant { before: &before.name, now: &now.name };
                (map, &before.fields, &now.fields, payload, template.map(|it| it.1), owner)
            }
            _ => return Ok(None),
        };
        let parts = |schema, fields, whole: Option<_>| {
            whole.map_or(Ok(Vec::new()), |whole| split(schema, fields, whole))
        };
        let bases = parts(old, before, part.base.filter(|_| self.merges_by_fields(step)))?;
        let (values, templates) = (split(old, before, value)?, parts(new, now, template)?);
        Ok(Some(Fields { map, before, now, values, bases, templates, owner }))
    }

    fn fields(&mut self, fields: &Fields<'_>, all: &mut Pieces) -> Result<(), Error> {
        let (mut own, mut within) = sort_by_field(fields, all);
        for at in 0..fields.now.len() {
            let earlier = (self.misfits.len(), self.remarks.len());
            let (part, step, mut pieces) = self.field_at(fields, at, &mut within);
            if own.is_empty() || !self.recall_field(fields, at, part, &mut own, &mut pieces)? {
                match step {
                    Some(step) => self.value(&self.migration.steps[step], part, &mut pieces)?,
                    None => self.fill_new(fields.now[at].node, part)?,
                }
            }
            self.end_field(&fields.now[at].name, earlier, pieces, &mut own);
        }
        self.end_fields(fields, own, within, all);
        Ok(())
    }

    /// The old value of a new field with the step to it, if it has one, and its pieces.
    fn field_at<'v>(
        &self,
        fields: &Fields<'v>,
        at: usize,
        within: &mut [Pieces],
    ) -> (Part<'v>, Option<usize>, Pieces) {
        let (from, step) = fields.map.sources[at].unzip();
        let part = Part {
            value: from.map_or(&[], |from| fields.values[from]),
            template: fields.templates.get(at).copied(),
            base: from.and_then(|from| fields.bases.get(from).copied()),
            place: match fields.owner {
                Owner::Struct(node) => Some((node, at)),
                Owner::Variant { .. } => None,
            },
        };
        let pieces = from.and_then(|from| within.get_mut(from)).map(std::mem::take);
        (part, step, pieces.unwrap_or_default())
    }

    /// Fills a field from a parked one, if it is new or newly gives that one's name as a former one.
    fn recall_field(
        &mut self,
        fields: &Fields<'_>,
        at: usize,
        part: Part<'_>,
        own: &mut Pieces,
        within: &mut Pieces,
    ) -> Result<bool, Error> {
        let before = fields.map.sources[at].map(|(from, _)| &fields.before[from]);
        let field = &fields.now[at];
        // A guess may fill a gap, and replaces nothing that play has made.
        if self.is_guessing
            && before.is_some()
            && !self.migration.is_default(field.node, part.value)
        {
            return Ok(false);
        }
        // A field may have been renamed before it was parked, and come back under its first name.
        let was_renamed = |name: &str, piece: &Piece| {
            before.is_none()
                && self.migration.renamings.join(name, &field.name)
                && fields.now.iter().all(|other| other.name != name)
                && self
                    .migration
                    .migration_from(&piece.schema, piece.node, field.node)
                    .is_identity()
        };
        let parked = names_to_recall(field, before)
            .find_map(|wanted| own.member(|name, _| name == wanted))
            .or_else(|| own.member(was_renamed));
        let Some(parked) = parked else { return Ok(false) };
        let (piece, inner) = own.unpark(parked);
        if let (Some(Role::Untouched(_)), Some(declared)) = (piece.role_here(), part.template) {
            self.out.raw(declared);
            self.migration.count(fields.map.first_note + at);
        } else if self.recall_member(&piece, inner, field.node, part, within)? {
            self.migration.count(fields.map.first_note + at);
        }
        Ok(true)
    }

    fn end_field(&mut self, name: &str, earlier: (usize, usize), pieces: Pieces, own: &mut Pieces) {
        let misfits = self.misfits[earlier.0..].iter_mut().map(|misfit| &mut misfit.path);
        let remarks = self.remarks[earlier.1..].iter_mut().map(|remark| &mut remark.path);
        misfits.chain(remarks).for_each(|path| path.insert_str(0, &format!(".{name}")));
        own.put_within(pieces, || Hop::Field(name.into()));
    }

    /// Parks the fields that are gone, and gives the pieces back to the struct or the enum.
    fn end_fields(
        &self,
        fields: &Fields<'_>,
        mut own: Pieces,
        mut within: Vec<Pieces>,
        all: &mut Pieces,
    ) {
        for &(at, note) in fields.map.gone.iter().filter(|_| self.subject.has_pieces()) {
            let Field { name, node, .. } = &fields.before[at];
            let (value, inner) =
                (fields.values[at], within.get_mut(at).map(std::mem::take).unwrap_or_default());
            let role = Role::of_field(name, value, fields.bases.get(at).copied(), &inner);
            own.park(Piece::new(role, &self.migration.old, *node, value), inner);
            self.migration.count(note);
        }
        match fields.owner {
            Owner::Struct(_) => *all = own,
            Owner::Variant { now, .. } => all.put_within(own, || Hop::Variant(now.clone())),
        }
    }
}

/// Takes out the pieces of a struct or a variant: its own, and those within each old field. The
/// pieces of a variant that play has left go for good.
fn sort_by_field(fields: &Fields<'_>, all: &mut Pieces) -> (Pieces, Vec<Pieces>) {
    if all.is_empty() {
        return Default::default();
    }
    let mut own = match fields.owner {
        Owner::Struct(_) => std::mem::take(all),
        Owner::Variant { before, .. } => {
            let own = all.take_within(|hop| matches!(hop, Hop::Variant(name) if name == before));
            drop(all.take_present());
            own
        }
    };
    let within = own.take_within_fields(fields.before);
    (own, within)
}

/// The names of the parked fields that a field takes up. `before` is the one that it continues.
fn names_to_recall<'a>(
    field: &'a Field,
    before: Option<&'a Field>,
) -> impl Iterator<Item = &'a String> {
    let is_news = move |name: &&String| {
        before.is_none_or(|it| ![&it.name, &field.name].contains(name) && !it.was.contains(name))
    };
    field.former_names().iter().chain([&field.name]).filter(is_news)
}

impl Migration {
    /// Whether a run leaves a parked field of the value itself alone, so that it need not be given it.
    pub fn passes_over(&self, parked: &str) -> bool {
        let (How::Struct(map), before) = (&self.steps[0].how, self.old.fields()) else {
            return false;
        };
        let mut fields = self.target.schema.fields().iter().zip(&map.sources);
        !fields.any(|(field, source)| {
            let before = source.map(|(from, _)| &before[from]);
            names_to_recall(field, before).any(|name| name == parked)
                || (before.is_none() && self.renamings.join(parked, &field.name))
        })
    }
}

fn untag(value: &[u8]) -> Result<(usize, &[u8]), Error> {
    let mut input = Reader::new(value);
    Ok((input.number()?, input.rest()))
}
