//! When a value makes way and is parked, and when a parked one comes back.
//!
//! Undoing an edit brings back what the edit took, unless play has changed that value since.
//!
//! Say `speed` starts at 5, play makes it 7, and an edit makes it start at 9. The live value becomes 9, and
//! 7 is parked with two notes: it went with the initial value 5, and its successor was 9. When a build
//! declares 5 again and the live value is still 9, the 7 comes back.

use rekindle_api::Error;
use rekindle_api::schema::{Kind, Node};

use super::essence::essence;
use super::hooks::{changed_fields, has_misfit, is_fresh};
use super::marks::marks;
use super::merge::Comparison;
use super::pieces::{Cause, Pieces, Role};
use super::run::{Fit, Part, Run, Subject};
use super::{Carried, How, Piece, Precedence, Step, brief};
use crate::notice::ChangeKind;

impl Run<'_> {
    /// Parks a part whose successor has been written from `start` on.
    pub(super) fn park_former(
        &self,
        cause: Cause,
        step: &Step,
        part: Part<'_>,
        start: usize,
        pieces: &mut Pieces,
    ) {
        self.park_before(&self.out.bytes[start..], cause, step, part, pieces);
    }

    /// Parks a part that makes way for `successor`.
    pub(super) fn park_before(
        &self,
        successor: &[u8],
        cause: Cause,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) {
        let inner = pieces.take_present();
        // An undo gives a value that is still its initial one anyway.
        let declared_anyway = self.subject != Subject::Live || self.is_untouched(step, part);
        if declared_anyway && inner.is_empty() {
            return;
        }
        let role = Role::Former {
            cause,
            initial: part.base.map(Vec::from),
            successor: marks(self.schemas().1, step.new, successor),
            from_hook: Vec::new(),
        };
        pieces.park(Piece::new(role, &self.migration.old, step.old, part.value), inner);
    }

    /// Notes that play has gone before the edit which took this initial value away, and whether it had arrived at
    /// the new one by itself.
    pub(super) fn note_outranked_edit(
        &self,
        step: &Step,
        part: Part<'_>,
        base: &[u8],
        pieces: &mut Pieces,
    ) {
        let (old, new) = self.schemas();
        let is_played_to = |declared: &&[u8]| {
            essence(old, step.old, part.value) == essence(new, step.new, declared)
        };
        let successor =
            part.template.filter(is_played_to).map(|declared| marks(new, step.new, declared));
        let role = Role::Former {
            cause: Cause::Outranked,
            initial: Some(base.into()),
            successor: successor.unwrap_or_default(),
            from_hook: Vec::new(),
        };
        pieces.park(Piece::new(role, &self.migration.old, step.old, base), Pieces::default());
    }

    /// Whether this edit takes back the last one here that had no effect, so that the live value is still play's.
    /// Its note is used up.
    pub(super) fn undoes_outranked_edit(
        &self,
        step: &Step,
        part: Part<'_>,
        declared: &[u8],
        pieces: &mut Pieces,
    ) -> bool {
        let is_note = |piece: &Piece| {
            matches!(piece.role_here(), Some(Role::Former { cause: Cause::Outranked, .. }))
        };
        let last_edit = pieces.0.iter().rposition(is_note);
        let note = last_edit
            .filter(|&at| self.went_with(&pieces.0[at], step, declared))
            .map(|at| pieces.unpark(at).0);
        note.is_some_and(|note| !self.is_untouched(step, part) || !note.successor().is_empty())
    }

    /// Whether `declared` is the initial value that a former value went with, whatever has become of
    /// their type since.
    fn went_with(&self, piece: &Piece, step: &Step, declared: &[u8]) -> bool {
        let Some(initial) = piece.whereabouts.initial() else { return false };
        let says_the_same = essence(&piece.schema, piece.node, initial)
            == essence(self.schemas().1, step.new, declared);
        let converts_to_it = || {
            let migration = self.migration.migration_from(&piece.schema, piece.node, step.new);
            let converted =
                self.convert_initial(&migration, &migration.steps[0], initial, declared);
            converted.is_ok_and(|(bytes, carried)| carried.misfits.is_empty() && bytes == declared)
        };
        says_the_same || converts_to_it()
    }

    /// Fills a new field or item from a piece, and says whether all of that fits. What does not
    /// stays parked, in `within`.
    pub(super) fn recall_member(
        &mut self,
        piece: &Piece,
        inner: Pieces,
        node: u32,
        part: Part<'_>,
        within: &mut Pieces,
    ) -> Fit {
        let (bytes, carried) = match piece.whereabouts.initial().filter(|_| part.template.is_some())
        {
            // The edit within it may be undone along with its removal. No other replaces what play has made of it.
            Some(base) => {
                let migration = self.migration.migration_from(&piece.schema, piece.node, node);
                let part = Part { value: &piece.bytes, base: Some(base), ..part };
                let outer = std::mem::replace(&mut self.precedence, Precedence::Play);
                let carried =
                    self.aside(&migration, &migration.steps[0], Subject::Live, part, inner);
                self.precedence = outer;
                carried?
            }
            None => self.carry_piece(piece, inner, node, part)?,
        };
        self.out.raw(&bytes);
        *within = Pieces(carried.pieces);
        Ok(carried.misfits.is_empty())
    }

    fn carry_piece(
        &self,
        piece: &Piece,
        inner: Pieces,
        node: u32,
        part: Part<'_>,
    ) -> Result<(Vec<u8>, Carried), Error> {
        let migration = self.migration.migration_from(&piece.schema, piece.node, node);
        let part = Part { value: &piece.bytes, base: None, ..part };
        self.aside(&migration, &migration.steps[0], Subject::Live, part, inner)
    }

    /// Puts a former value back in the place of a part, if this edit undoes the one that took it.
    /// A part that is merged whole comes with the `comparison` of its initial values.
    pub(super) fn recall_former(
        &mut self,
        step: &Step,
        part: Part<'_>,
        comparison: Option<Comparison>,
        pieces: &mut Pieces,
    ) -> Fit {
        let (old, new) = self.schemas();
        let names_anew = names_anew(old.node(step.old), new.node(step.new));
        for at in (0..pieces.0.len()).rev() {
            let piece = &pieces.0[at];
            let Some(Role::Former { cause, successor, from_hook, .. }) = piece.role_here() else {
                continue;
            };
            let has_its_type =
                self.migration.migration_from(&piece.schema, piece.node, step.new).is_identity();
            let has_its_initial = comparison.is_some_and(|it| it != Comparison::Same)
                && part.template.is_some_and(|declared| self.went_with(piece, step, declared));
            let overruled = comparison == Some(Comparison::Edited) && !has_its_initial;
            let is_due = match cause {
                Cause::Edited => has_its_initial,
                Cause::Outranked => false,
                Cause::Unfit => !overruled && (!step.verbatim || names_anew),
                Cause::Hooked | Cause::Displaced => !overruled && has_its_type && !step.same,
            };
            if !is_due {
                continue;
            }
            let unchanged = *successor == marks(old, step.old, part.value);
            let hook_is_back =
                !from_hook.is_empty() && is_fresh(old.node(step.old), new.node(step.new));
            let came_back = match cause {
                // The author says what the value was called, so the meantime counts for nothing.
                Cause::Unfit if unchanged || names_anew => {
                    self.put_back(at, step, part, None, pieces)?
                }
                Cause::Hooked => self.undo_hook(at, unchanged, step, part, pieces)?,
                Cause::Displaced if hook_is_back => self.redo_hook(at, step, part, pieces)?,
                Cause::Edited if unchanged => {
                    self.put_back(at, step, part, Some(Cause::Edited), pieces)?
                }
                Cause::Displaced if unchanged => {
                    self.put_back(at, step, part, Some(Cause::Displaced), pieces)?
                }
                Cause::Displaced => self.put_back_by_fields(at, step, part, pieces)?,
                _ => false,
            };
            if came_back {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Puts back a former value that has its type again, in the place of a live one that does not
    /// convert to that type.
    pub(super) fn recall_for_misfit(
        &mut self,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) -> Fit {
        let has_its_type = |piece: &Piece| {
            matches!(piece.role_here(), Some(Role::Former { cause, .. }) if !matches!(cause, Cause::Edited | Cause::Outranked))
                && self.migration.migration_from(&piece.schema, piece.node, step.new).is_identity()
        };
        match pieces.0.iter().rposition(has_its_type) {
            Some(at) => self.put_back(at, step, part, Some(Cause::Displaced), pieces),
            None => Ok(false),
        }
    }

    /// Writes a piece in the place of a part, if it fits exactly. With a `cause`, the part is parked
    /// in its turn. Without one, it was only made from that piece.
    fn put_back(
        &mut self,
        at: usize,
        step: &Step,
        part: Part<'_>,
        cause: Option<Cause>,
        pieces: &mut Pieces,
    ) -> Fit {
        let mut rest = pieces.clone();
        let (piece, inner) = rest.unpark(at);
        let (bytes, carried) = self.carry_piece(&piece, inner, step.new, part)?;
        let rounded = |piece: &Piece| {
            matches!(piece.role_here(), Some(Role::Former { cause: Cause::Unfit, .. }))
        };
        if !carried.misfits.is_empty() || carried.pieces.iter().any(rounded) {
            return Ok(false);
        }
        self.replace_by(&bytes, step, part, cause, &mut rest);
        rest.0.extend(carried.pieces);
        *pieces = rest;
        Ok(true)
    }

    fn replace_by(
        &mut self,
        bytes: &[u8],
        step: &Step,
        part: Part<'_>,
        cause: Option<Cause>,
        pieces: &mut Pieces,
    ) {
        let start = self.out.bytes.len();
        self.out.raw(bytes);
        match cause {
            Some(cause) => self.park_former(cause, step, part, start, pieces),
            None => drop(pieces.take_present()),
        }
        if let (How::Struct(map), Some(_)) = (&step.how, cause) {
            map.gone.iter().for_each(|&(_, note)| self.migration.count(note));
        }
        self.remark(ChangeKind::ValueRestored, brief(self.schemas().1, step.new, bytes));
    }

    /// Puts back what a hook took, and forgets the versions that later hooks have made of it.
    fn undo_hook(
        &mut self,
        at: usize,
        unchanged: bool,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) -> Fit {
        let is_hooked = |piece: &Piece| {
            matches!(piece.role_here(), Some(Role::Former { cause: Cause::Hooked, .. }))
        };
        let mut rest = pieces.clone();
        while let Some(later) = rest.0.iter().rposition(is_hooked).filter(|&later| later > at) {
            rest.unpark(later);
        }
        // The pieces within those may have come before this one.
        let at = rest.0.iter().rposition(is_hooked).unwrap_or(at);
        let from_hook = rest.0[at].successor().to_vec();
        // A hook that is still in the source can make the value again.
        let is_kept = !unchanged || !self.schemas().0.node(step.old).has_hook;
        let came_back = match unchanged {
            true => {
                self.put_back(at, step, part, is_kept.then_some(Cause::Displaced), &mut rest)?
            }
            false => self.put_back_by_fields(at, step, part, &mut rest)?,
        };
        if came_back {
            let is_displaced = |piece: &&mut Piece| is_kept && piece.bytes == part.value;
            let displaced =
                rest.0.iter_mut().rev().filter(|it| it.role_here().is_some()).find(is_displaced);
            if let Some(Role::Former { from_hook: marks, .. }) =
                displaced.map(|it| &mut it.whereabouts.role)
            {
                *marks = from_hook;
            }
            *pieces = rest;
        }
        Ok(came_back)
    }

    /// Runs a hook that was undone and is back, since it may have been mended. The fields that play
    /// changed after its first run come back as they were.
    fn redo_hook(&mut self, at: usize, step: &Step, part: Part<'_>, pieces: &mut Pieces) -> Fit {
        let (mut rest, start) = (pieces.clone(), self.out.bytes.len());
        let (piece, _) = rest.unpark(at);
        if !self.hook(step, part, &mut rest)? {
            return self.put_back_by_fields(at, step, part, pieces);
        }
        *pieces = rest;
        let (How::Struct(map), Role::Former { successor, from_hook, .. }) =
            (&step.how, &piece.whereabouts.role)
        else {
            return Ok(true);
        };
        let migration = self.migration.migration_from(&piece.schema, piece.node, step.new);
        let played_then = changed_fields(&migration.old, piece.node, &piece.bytes, from_hook)?;
        let played_since = self.changed_fields(step, part.value, successor)?;
        // A field that is new, or has another type, may have been made of any that has gone.
        let gone_is_played = map.gone.iter().any(|&(from, _)| played_since[from]);
        let is_made_of_played = |at: usize| match map.sources[at] {
            Some((from, step)) => {
                played_since[from] || (gone_is_played && !self.migration.steps[step].same)
            }
            None => gone_is_played,
        };
        let comes_back = |at: usize| played_then[at] && !is_made_of_played(at);
        let made = self.out.bytes.split_off(start);
        let mixed = self.mix_fields(step, [&piece.bytes, &made], |at, _| comes_back(at))?;
        self.out.raw(&mixed);
        if (0..played_then.len()).any(comes_back) {
            let marks = self.marks_but_for(step, &mixed, comes_back)?;
            let parked =
                pieces.0.iter_mut().rfind(|it| it.role_here().is_some() && it.bytes == part.value);
            if let Some(Role::Former { successor, .. }) = parked.map(|it| &mut it.whereabouts.role)
            {
                *successor = marks;
            }
            self.remark(ChangeKind::ValueRestored, brief(self.schemas().1, step.new, &mixed));
        }
        Ok(true)
    }

    /// Puts back the fields of a former struct, but for those that play has changed since.
    fn put_back_by_fields(
        &mut self,
        at: usize,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) -> Fit {
        let How::Struct(map) = &step.how else { return Ok(false) };
        let (piece, inner) = pieces.unpark(at);
        let played = self.changed_fields(step, part.value, piece.successor())?;
        let is_played = |at: usize| map.sources[at].is_some_and(|(from, _)| played[from]);

        let (live, misfits) = self.dry_run(step, part)?;
        let (former, carried) = self.carry_piece(&piece, inner, step.new, part)?;
        let fits = |at, name: &str| is_played(at) && !has_misfit(&misfits, name);
        let bytes = self.mix_fields(step, [&live.unwrap_or_default(), &former], fits)?;
        self.replace_by(&bytes, step, part, Some(Cause::Displaced), pieces);
        pieces.0.extend(carried.pieces);
        Ok(true)
    }
}

/// Whether a type, or one of its variants, gives a former name that it did not give before.
fn names_anew(old: &Node, new: &Node) -> bool {
    fn former_names(node: &Node) -> impl Iterator<Item = &String> {
        let variants = if let Kind::Enum(variants) = &node.kind { &variants[..] } else { &[] };
        node.former_names().iter().chain(variants.iter().flat_map(|variant| &variant.was))
    }
    former_names(new).any(|name| former_names(old).all(|other| other != name))
}
