//! Carries options, arrays, lists, sets and maps.

use rekindle_api::__host::Reader;
use rekindle_api::schema::Schema;
use rekindle_api::{Error, Reflect};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dealing::deal_out;
use super::marks::marks;
use super::pieces::{Hop, Pieces, Role};
use super::run::{Fit, Part, Run};
use super::{Alignment, Count, How, Mark, Piece, Step, mark_of, shared_marks};

/// The items of an option, an array or a list, on their way.
struct Items<'a> {
    step: &'a Step,
    now: Count,
    values: Vec<&'a [u8]>,
    templates: Vec<Option<&'a [u8]>>,
    /// How many there will be.
    len: usize,
    /// By old item, if there are any.
    pieces: Vec<Pieces>,
    /// The old items that have their pieces only by their position.
    guessed: FxHashSet<usize>,
    /// The parked items that an array has room for again.
    returning: FxHashMap<usize, (Piece, Pieces)>,
}

impl<'a> Run<'a> {
    pub(super) fn items(&mut self, step: &Step, part: Part<'_>, own: &mut Pieces) -> Fit {
        let Some(mut items) = self.begin_items(step, part, own)? else {
            return self.stays_blank(step, part);
        };
        for at in 0..items.len {
            let start = self.out.bytes.len();
            let mut pieces = items.pieces.get_mut(at).map(std::mem::take).unwrap_or_default();
            let item = item_at(&items, at, part);
            let outer = self.is_guessing;
            self.is_guessing |= items.guessed.contains(&at);
            match at < items.values.len() {
                true => self.value(items.step, item, &mut pieces)?,
                false => self.new_item(&mut items, at, item, &mut pieces)?,
            }
            self.is_guessing = outer;
            self.end_item(&items, at, start, pieces, own);
        }
        self.park_tail(items, own);
        Ok(true)
    }

    /// Carries a struct into an option or a list, or out of one, if each of its three versions is just
    /// that struct. It is then merged field by field, as it was outside.
    pub(super) fn merge_wrapped(&mut self, step: &Step, part: Part<'_>, own: &mut Pieces) -> Fit {
        let (&How::Items(before, now, item), (old, new)) = (&step.how, self.schemas()) else {
            return Ok(false);
        };
        let item = &self.migration.steps[item];
        let (Some(base), Some(declared)) = (part.base, part.template) else { return Ok(false) };
        if (before != Count::One && now != Count::One) || !self.merges_by_fields(item) {
            return Ok(false);
        }
        let (&[_], &[base], &[declared]) = (
            &unlist(old, before, &[item.old], part.value)?[..],
            &unlist(old, before, &[item.old], base)?[..],
            &unlist(new, now, &[item.new], declared)?[..],
        ) else {
            return Ok(false);
        };
        let Some(mut items) = self.begin_items(step, Part { template: None, ..part }, own)? else {
            return Ok(false);
        };
        let (start, mut pieces) = (self.out.bytes.len(), items.pieces.pop().unwrap_or_default());
        let only = Part { base: Some(base), template: Some(declared), ..item_at(&items, 0, part) };
        self.value(item, only, &mut pieces)?;
        self.end_item(&items, 0, start, pieces, own);
        Ok(true)
    }

    /// Writes what comes before the items, unless there is no room for them.
    fn begin_items<'v>(
        &mut self,
        step: &Step,
        part: Part<'v>,
        own: &mut Pieces,
    ) -> Result<Option<Items<'v>>, Error>
    where
        'a: 'v,
    {
        let (&How::Items(before, now, item), (old, new)) = (&step.how, self.schemas()) else {
            return Ok(None);
        };
        if self.is_blank_to_blank(step, part)? {
            return Ok(None);
        }
        let step = &self.migration.steps[item];
        let values = unlist(old, before, &[step.old], part.value)?;
        let len = match (before, now, values.len()) {
            (Count::Fixed(_), Count::Fixed(len), _) => len as usize,
            // A list that was an array for a while may have the rest of its items parked.
            (_, Count::Fixed(wanted), len)
                if len <= wanted as usize && own.has_items(len..wanted as usize) =>
            {
                wanted as usize
            }
            (_, Count::One, len @ 1) | (_, Count::Option, len @ ..=1) | (_, Count::List, len) => {
                len
            }
            _ => return Ok(None),
        };
        match now {
            Count::Option => (len == 1).encode(self.out),
            Count::Fixed(0) => self.out.nothing(),
            Count::List => self.out.number(len),
            _ => {}
        }
        let templates =
            part.template.map_or(Ok(Vec::new()), |all| unlist(new, now, &[step.new], all))?;
        let templates = match part.base {
            _ if self.subject.follows_template() || now != Count::List => {
                templates.into_iter().map(Some).collect()
            }
            Some(base) if !step.verbatim => {
                let bases = unlist(old, before, &[step.old], base)?;
                templates_of_played(&values, &bases, &templates, |item| marks(old, step.old, item))
            }
            _ => Vec::new(),
        };
        let (pieces, guessed) = match before {
            _ if own.is_empty() => Default::default(),
            Count::One => (vec![own.take_for_wrapping()], FxHashSet::default()),
            _ => deal_out(own, before, values.len(), |at| marks(old, step.old, values[at])),
        };
        let returning = own.take_items(values.len()..len);
        Ok(Some(Items { step, now, values, templates, len, pieces, guessed, returning }))
    }

    /// Whether an initial value was only its type's default, and is that of its new type now. So
    /// `0` as a `u32` and `None` as an `Option<u32>` are no edit, though they do not convert.
    fn is_blank_to_blank(&self, step: &Step, part: Part<'_>) -> Result<bool, Error> {
        let &How::Items(before, now, item) = &step.how else { return Ok(false) };
        let Some(template) = part.template.filter(|_| self.subject.follows_template()) else {
            return Ok(false);
        };
        let both_arrays = matches!((before, now), (Count::Fixed(_), Count::Fixed(_)));
        if before == now || both_arrays || !self.migration.is_default(step.new, template) {
            return Ok(false);
        }
        let item = &self.migration.steps[item];
        let values = unlist(&self.migration.old, before, &[item.old], part.value)?;
        let is_blank = |value: &&[u8]| {
            value.iter().all(|&byte| byte == 0)
                || (item.same && self.migration.is_default(item.new, value))
        };
        Ok(values.iter().all(is_blank))
    }

    /// Writes the template for a value that is [blank](Self::is_blank_to_blank), and says whether it is.
    fn stays_blank(&mut self, step: &Step, part: Part<'_>) -> Fit {
        let blank = self.is_blank_to_blank(step, part)?;
        if let Some(template) = part.template.filter(|_| blank) {
            self.out.raw(template);
        }
        Ok(blank)
    }

    /// Fills a place that an array has gained.
    fn new_item(
        &mut self,
        items: &mut Items<'_>,
        at: usize,
        item: Part<'_>,
        within: &mut Pieces,
    ) -> Result<(), Error> {
        let node = items.step.new;
        match items.returning.remove(&at) {
            Some((piece, inner)) => self.recall_member(&piece, inner, node, item, within).map(drop),
            None => self.fill_new(node, item),
        }
    }

    /// Gives the collection the pieces of the item that was written from `start` on.
    fn end_item(
        &self,
        items: &Items<'_>,
        at: usize,
        start: usize,
        pieces: Pieces,
        own: &mut Pieces,
    ) {
        if items.now == Count::One {
            return own.0.extend(pieces.0);
        }
        own.put_within(pieces, || Hop::Item {
            position: at as u64,
            len: items.len as u64,
            marks: marks(self.schemas().1, items.step.new, &self.out.bytes[start..]),
        });
    }

    /// Parks the items that an array has no room for.
    fn park_tail(&self, mut items: Items<'_>, own: &mut Pieces) {
        for at in (items.len..items.values.len()).filter(|_| self.subject.has_pieces()) {
            let (role, value) = (Role::Item(at.to_string()), items.values[at]);
            let inner = items.pieces.get_mut(at).map(std::mem::take).unwrap_or_default();
            own.put_member(Piece::new(role, &self.migration.old, items.step.old, value), inner);
        }
    }

    /// Converts a set or a map, whose entries have a part for each step. It fails if keys collide.
    pub(super) fn entries(&mut self, steps: &[usize], part: Part<'_>, own: &mut Pieces) -> Fit {
        let ((old, new), earlier) = (self.schemas(), (self.misfits.len(), self.remarks.len()));
        let (before, now): (Vec<_>, Vec<_>) = steps
            .iter()
            .map(|&at| (self.migration.steps[at].old, self.migration.steps[at].new))
            .unzip();
        let templates =
            part.template.map_or(Ok(Vec::new()), |all| unlist(new, Count::List, &now, all))?;
        let template_of: FxHashMap<_, _> =
            templates.chunks(steps.len()).map(|it| (it[0], it[it.len() - 1])).collect();
        let values = unlist(old, Count::List, &before, part.value)?;

        let mut next = own.clone();
        let mut waiting = by_key(&mut next);
        let mut parts: Vec<Vec<u8>> = Vec::new();
        for (at, value) in values.iter().enumerate() {
            let (side, start) = (at % steps.len(), self.out.bytes.len());
            let hop = |key: &[u8]| [Hop::Key, Hop::Entry][side](mark_of(key));
            let mut pieces = Pieces::default();
            if !waiting.is_empty() {
                pieces = waiting.remove(&hop(values[at - side])).unwrap_or_default();
            }
            let template = match side {
                0 => templates.get(at).filter(|_| self.subject.follows_template()),
                _ => template_of.get(&*parts[at - 1]),
            };
            let entry = Part::of(value, template.copied());
            self.value(&self.migration.steps[steps[side]], entry, &mut pieces)?;
            parts.push(self.out.bytes.split_off(start));
            next.put_within(pieces, || hop(&parts[at - side]));
        }
        let fits = self.end_entries(&parts, steps.len());
        if fits {
            *own = next;
        } else {
            self.misfits.truncate(earlier.0);
            self.remarks.truncate(earlier.1);
        }
        Ok(fits)
    }

    /// Writes entries of so many parts each, unless two have one key.
    fn end_entries(&mut self, parts: &[Vec<u8>], width: usize) -> bool {
        let mut keys: Vec<_> = parts.iter().step_by(width).collect();
        keys.sort_unstable();
        let distinct = keys.windows(2).all(|pair| pair[0] != pair[1]);
        if distinct {
            self.out.sorted(parts.chunks(width).map(<[_]>::concat).collect());
        }
        distinct
    }
}

fn item_at<'v>(items: &Items<'v>, at: usize, whole: Part<'v>) -> Part<'v> {
    Part {
        value: items.values.get(at).copied().unwrap_or_default(),
        template: items.templates.get(at).copied().flatten(),
        base: None,
        place: whole.place.filter(|_| items.now == Count::One),
    }
}

/// Takes out the pieces within a set's or a map's entries, by the hop to each.
fn by_key(own: &mut Pieces) -> FxHashMap<Hop, Pieces> {
    let mut all: FxHashMap<_, Pieces> = FxHashMap::default();
    for (hop, piece) in own.take_hops(|hop| matches!(hop, Hop::Key(_) | Hop::Entry(_))) {
        all.entry(hop).or_default().0.push(piece);
    }
    all
}

/// The parts of each item, one after the other.
fn unlist<'a>(
    schema: &Schema,
    count: Count,
    nodes: &[u32],
    value: &'a [u8],
) -> Result<Vec<&'a [u8]>, Error> {
    let mut input = Reader::new(value);
    let len = match count {
        Count::One => return Ok(vec![value]),
        Count::Option => usize::from(bool::decode(&mut input)?),
        Count::Fixed(len) => len as usize,
        Count::List | Count::Set => input.count()?,
    };
    (0..len).flat_map(|_| nodes).map(|&node| schema.skip(node, &mut input)).collect()
}

/// For each item of a list that play has changed, what `build` now gives the item that it was made from, if it still
/// has something of one.
fn templates_of_played<'a>(
    items: &[&[u8]],
    bases: &[&[u8]],
    templates: &[&'a [u8]],
    marks_of: impl Fn(&[u8]) -> Vec<Mark>,
) -> Vec<Option<&'a [u8]>> {
    if bases.is_empty() || bases.len() != templates.len() {
        return Vec::new();
    }
    let [old, new] =
        [bases, items].map(|all| Vec::from_iter(all.iter().map(|item| marks_of(item))));
    let mut alignment = Alignment::of_all_equals(&old, &new);
    alignment.pair_alike(|from, to| shared_marks(&old[from], &new[to]) > 0);
    alignment.sources.iter().map(|source| source.map(|from| templates[from])).collect()
}
