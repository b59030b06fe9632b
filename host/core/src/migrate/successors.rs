//! Decides whether play or a later edit has changed the value that replaced a parked one.
//!
//! A former value comes back only if play has not changed the one that took its place, and keeps that
//! one's marks to find out. Further edits change the value too, so each of them brings the marks up to
//! date. Several edits can then be undone in one save.

use rekindle_api::Error;

use super::hooks::fields_of;
use super::marks::{field_mark, marks};
use super::pieces::{Cause, Pieces, Role};
use super::run::Run;
use super::{How, Mark, Step, split};

/// Among a struct's marks, this says that play has changed a field, even if that has gone since.
const PLAYED: Mark = 0;

impl Pieces {
    /// The marks of the successors of the former values at this very place.
    pub(super) fn successors(&self) -> Vec<Vec<Mark>> {
        let successor = |role: &Role| match role {
            Role::Former { cause, successor, .. } if *cause != Cause::Outranked => {
                Some(successor.clone())
            }
            _ => None,
        };
        self.0.iter().filter_map(|piece| successor(piece.role_here()?)).collect()
    }
}

impl Run<'_> {
    /// Follows a part from its old value to its new one, for the former values that had these
    /// `successors` before.
    pub(super) fn follow_successors(
        &self,
        step: &Step,
        [before, now]: [&[u8]; 2],
        successors: &[Vec<Mark>],
        pieces: &mut Pieces,
    ) -> Result<(), Error> {
        if successors.is_empty() || (step.same && before == now) {
            return Ok(());
        }
        let (old, new) = self.schemas();
        let unplayed = marks(old, step.old, before);
        for piece in pieces.0.iter_mut().filter(|piece| piece.role_here().is_some()) {
            let Role::Former { successor, .. } = &mut piece.whereabouts.role else { continue };
            if !successors.contains(successor) {
                continue;
            }
            if *successor == unplayed {
                *successor = marks(new, step.new, now);
            } else if let (How::Struct(map), true) = (&step.how, self.merges_by_fields(step)) {
                let played = self.changed_fields(step, before, successor)?;
                let is_played = |at: usize| map.sources[at].is_some_and(|(from, _)| played[from]);
                *successor = self.marks_but_for(step, now, is_played)?;
            }
        }
        Ok(())
    }

    /// The marks of a new struct, in which the chosen fields count as changed by play.
    pub(super) fn marks_but_for(
        &self,
        step: &Step,
        value: &[u8],
        is_played: impl Fn(usize) -> bool,
    ) -> Result<Vec<Mark>, Error> {
        let new = self.schemas().1;
        let fields = fields_of(new, step.new);
        let parts = fields.iter().zip(split(new, fields, value)?).enumerate();
        let unplayed = parts.filter(|(at, _)| !is_played(*at));
        let marks =
            unplayed.map(|(_, (field, part))| field_mark(new, &field.name, field.node, part));
        Ok(marks.chain([PLAYED]).collect())
    }
}
