//! The fast way for plain types, whose migration only moves bytes.

#![allow(unsafe_code)]

use rekindle_api::__host::Writer;
use rekindle_api::Error;
use rekindle_api::schema::Kind;

use super::{Count, How, Migration};
use crate::store::{ByteRun, Column};

impl Migration {
    /// Converts a column in memory, if that takes no more than moving its fields and adding some.
    pub fn rearrange(&self, column: &Column) -> Result<Option<Column>, Error> {
        let (repr, mut moves) = (column.repr(), Vec::new());
        let plain = repr.is_plain() && self.target.is_plain() && *repr.schema == *self.old;
        let whole = (self.steps[0].old, self.steps[0].new) == (0, 0);
        if !plain || !whole || column.len() == 0 || self.moves(0, 0, 0, &mut moves).is_none() {
            return Ok(None);
        }
        // The first row goes the usual way, and lends the new fields' values to the others.
        let (mut first, mut converted) = (Vec::new(), Writer::default());
        column.encode(0..1, &mut first)?;
        if !self.convert(&first, &mut converted)?.is_empty() {
            return Ok(None);
        }
        let template = Column::decode(&self.target, &converted.bytes, 1)?;
        // SAFETY: both types are plain, so their offsets hold, and each move is of a leaf to a leaf
        // of the same kind.
        Ok(Some(unsafe { column.rearranged(&moves, &template) }))
    }

    fn moves(&self, step: usize, from: usize, to: usize, moves: &mut Vec<ByteRun>) -> Option<()> {
        let (step, schema) = (&self.steps[step], &self.target.schema);
        let (old, new) = (self.old.node(step.old), schema.node(step.new));
        match (&step.how, &old.kind, &new.kind) {
            _ if new.has_hook && !step.same => None,
            (How::Copy, ..) => {
                ByteRun { from, to, len: new.size as usize }.join(moves);
                Some(())
            }
            (How::Struct(map), Kind::Struct(before), Kind::Struct(now)) if map.gone.is_empty() => {
                let kept =
                    map.sources.iter().zip(now).filter_map(|(source, now)| Some(((*source)?, now)));
                kept.into_iter().try_for_each(|((at, step), now)| {
                    self.moves(
                        step,
                        from + before[at].offset as usize,
                        to + now.offset as usize,
                        moves,
                    )
                })
            }
            (&How::Items(Count::Fixed(len), now, item), ..) if now == Count::Fixed(len) => {
                let stride = |size: u64, at| (size / len * at) as usize;
                (0..len).try_for_each(|at| {
                    self.moves(item, from + stride(old.size, at), to + stride(new.size, at), moves)
                })
            }
            _ => None,
        }
    }
}
