//! Merges an edit to an initial value into the live value.
//!
//! A declared value has three versions: the live one, the one that `build` last declared (its
//! *base*), and the one that `build` declares now. What differs between the last two is an edit.
//! Structs merge field by field, and all else whole.

use std::sync::Arc;

use rekindle_api::Error;

use super::marks::{Order, digest};
use super::pieces::{Cause, Pieces};
use super::run::{Part, Remark, Run, Subject};
use super::{How, Migration, Step, brief};
use crate::notice::ChangeKind;
use crate::store::{Column, Repr};

/// How often a value is unpacked and packed again, to see whether its order is left to chance.
const ORDER_TRIALS: usize = 32;

/// The initial versions of a value.
#[derive(Clone, Copy)]
pub struct Initials<'a> {
    /// In the old version of the type. Without one, nothing counts as edited.
    pub base: Option<&'a [u8]>,
    pub declared: &'a [u8],
    pub precedence: Precedence,
}

/// What wins where both an edit and play have changed a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// In the game that is being edited.
    #[default]
    Edit,
    /// In a stored game that newer code opens.
    Play,
}

/// How a part's initial value compares with its base.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    Same,
    Edited,
    /// Neither can be said in the other's type, so that nothing shows an edit.
    Incomparable,
}

impl Run<'_> {
    pub(super) fn merges_by_fields(&self, step: &Step) -> bool {
        let (old, new) = self.schemas();
        matches!(step.how, How::Struct(_)) && !old.node(step.old).whole && !new.node(step.new).whole
    }

    /// Carries a part that has a base, and is not merged field by field.
    pub(super) fn merge_whole(
        &mut self,
        step: &Step,
        part: Part<'_>,
        pieces: &mut Pieces,
    ) -> Result<(), Error> {
        let (Some(base), Some(declared)) = (part.base, part.template) else {
            return self.convert(step, part, pieces);
        };
        let mut comparison = self.compare(step, base, declared)?;
        if comparison == Comparison::Edited
            && self.undoes_outranked_edit(step, part, declared, pieces)
        {
            comparison = Comparison::Same;
        }
        if self.recall_former(step, part, Some(comparison), pieces)? {
            return Ok(());
        }
        if comparison == Comparison::Edited && self.merge_wrapped(step, part, pieces)? {
            return Ok(());
        }
        let untouched = self.is_untouched(step, part);
        let follows_the_code = match comparison {
            Comparison::Same => false,
            Comparison::Edited => untouched || self.precedence == Precedence::Edit,
            Comparison::Incomparable => untouched,
        };
        if follows_the_code {
            let start = self.out.bytes.len();
            self.out.raw(declared);
            self.park_former(Cause::Edited, step, part, start, pieces);
            self.remark(ChangeKind::ValueEdited, brief(self.schemas().1, step.new, declared));
            return Ok(());
        }

        let (outer, earlier) = (self.subject, self.misfits.len());
        if untouched {
            self.subject = Subject::Untouched;
        }
        let converted = self.convert(step, part, pieces);
        self.subject = outer;
        if comparison == Comparison::Edited {
            self.note_outranked_edit(step, part, base, pieces);
        }
        if comparison != Comparison::Same {
            self.excuse_misfits(earlier, brief(self.schemas().1, step.new, declared));
        }
        converted
    }

    /// Where the initial value is another too, it stands in for a live value that does not convert.
    fn excuse_misfits(&mut self, earlier: usize, declared: String) {
        if let Some(misfit) = self.misfits.split_off(earlier).first() {
            let detail = format!(
                "{declared}, in place of a live value that does not convert and is parked: {}",
                misfit.reason
            );
            self.remark(ChangeKind::ValueEdited, detail);
        }
    }

    pub(super) fn remark(&mut self, kind: ChangeKind, detail: String) {
        self.remarks.push(Remark { kind, path: String::new(), detail });
    }

    /// Whether a live part is still equal to its base.
    pub(super) fn is_untouched(&self, step: &Step, part: Part<'_>) -> bool {
        let hash = |value| digest(&self.migration.old, step.old, value, Order::Counts);
        let may_differ_in_order = self.migration.target.traits.serde;
        part.base.is_some_and(|base| {
            base == part.value || (may_differ_in_order && hash(base) == hash(part.value))
        })
    }

    fn compare(&self, step: &Step, base: &[u8], declared: &[u8]) -> Result<Comparison, Error> {
        let verdict = |same| if same { Comparison::Same } else { Comparison::Edited };
        if step.verbatim {
            return Ok(verdict(base == declared));
        }
        let (converted, carried) = self.convert_initial(self.migration, step, base, declared)?;
        if carried.misfits.is_empty() {
            return Ok(verdict(converted == declared));
        }
        // A new initial value that the old type could have had is another one than it did have.
        let (old, new) =
            (Repr::packed(Arc::clone(&self.migration.old)), &self.migration.target.schema);
        let back =
            Migration::of_nodes(new, step.new, &old, step.old, self.migration.renamings.clone());
        Ok(match self.convert_initial(&back, &back.steps[0], declared, base) {
            Ok((converted, carried)) if carried.misfits.is_empty() && converted != base => {
                Comparison::Edited
            }
            _ => Comparison::Incomparable,
        })
    }

    pub(super) fn convert_initial(
        &self,
        migration: &Migration,
        step: &Step,
        value: &[u8],
        template: &[u8],
    ) -> Result<(Vec<u8>, super::Carried), Error> {
        self.aside(
            migration,
            step,
            Subject::Initial,
            Part::of(value, Some(template)),
            Pieces::default(),
        )
    }

    /// Whether two values of a `serde` field are equal. The order of a list counts, and that of a
    /// set does not, but serde writes both alike.
    pub(super) fn same_serde(&self, node: u32, one: &[u8], other: &[u8]) -> bool {
        let equal = |order| {
            let hash = |value| digest(&self.migration.target.schema, node, value, order);
            hash(one) == hash(other)
        };
        one == other || equal(Order::Counts) || (equal(Order::Ignored) && self.order_is_by_chance())
    }

    /// Whether the initial value comes out in other orders when it is unpacked and packed again.
    fn order_is_by_chance(&self) -> bool {
        let (Some(declared), target) = (self.declared, &self.migration.target) else {
            return false;
        };
        let hash = |value: &[u8]| digest(&target.schema, 0, value, Order::Counts);
        let again = || Column::decode_copy(target, declared, 1).and_then(|value| value.packed());
        let first = hash(declared);
        (0..ORDER_TRIALS).any(|_| again().is_ok_and(|packed| hash(&packed) != first))
    }
}
