//! Versions of a type that differ only by additions, and so can be in use at the same time.

use rekindle_api::__host::Writer;
use rekindle_api::Error;
use rekindle_api::schema::{Field, Kind, Schema};
use rustc_hash::FxHashSet;

use super::Migration;

/// Where two versions of a type part, unless one is the other with fields and variants added.
pub fn beyond_additions(one: &Schema, other: &Schema) -> Option<String> {
    let mut walk = Walk { schemas: [one, other], pending: vec![(0, 0)], extra: [None, None] };
    let mut seen = FxHashSet::default();
    while let Some(pair) = walk.pending.pop() {
        if seen.insert(pair)
            && let Err(difference) = walk.compare(pair)
        {
            return Some(difference);
        }
    }
    // That is what a renaming looks like, and converting would lose the value.
    let [Some(first), Some(second)] = walk.extra else { return None };
    Some(format!("only one has `{first}`, and only the other has `{second}`"))
}

struct Walk<'a> {
    schemas: [&'a Schema; 2],
    /// Pairs of nodes that stand in the same place.
    pending: Vec<(u32, u32)>,
    /// For each side, something that only it has.
    extra: [Option<String>; 2],
}

impl Walk<'_> {
    fn compare(&mut self, (a, b): (u32, u32)) -> Result<(), String> {
        let (one, other) = (self.schemas[0].node(a), self.schemas[1].node(b));
        let owner = one.short_name();
        match (&one.kind, &other.kind) {
            (Kind::Struct(a), Kind::Struct(b)) => self.fields(&owner, a, b),
            (Kind::Enum(a), Kind::Enum(b)) => {
                let pairs = self.pair_up(&format!("{owner}::"), [a, b], |variant| &variant.name);
                pairs.into_iter().try_for_each(|(a, b)| {
                    self.fields(&format!("{owner}::{}", a.name), &a.fields, &b.fields)
                })
            }
            (Kind::Array(a, len), Kind::Array(b, other_len)) if len == other_len => {
                self.pending.push((*a, *b));
                Ok(())
            }
            (Kind::Option(_), Kind::Option(_))
            | (Kind::Box(_), Kind::Box(_))
            | (Kind::List(_), Kind::List(_))
            | (Kind::Set(_), Kind::Set(_))
            | (Kind::Map(..), Kind::Map(..)) => {
                self.pending.extend(one.kind.parts().into_iter().zip(other.kind.parts()));
                Ok(())
            }
            (a, b) if a == b => Ok(()),
            _ => Err(format!("`{owner}` is another kind of type in each")),
        }
    }

    fn fields(&mut self, owner: &str, a: &[Field], b: &[Field]) -> Result<(), String> {
        for (a, b) in self.pair_up(&format!("{owner}."), [a, b], |field| &field.name) {
            let (one, other) = (self.schemas[0].node(a.node), self.schemas[1].node(b.node));
            if one.name != other.name && (a.node, b.node) != (0, 0) {
                return Err(format!(
                    "`{owner}.{}` is a `{}` in one and a `{}` in the other",
                    a.name, one.name, other.name
                ));
            }
            self.pending.push((a.node, b.node));
        }
        Ok(())
    }

    /// The parts that both sides have. It notes those that only one has.
    fn pair_up<'p, T>(
        &mut self,
        prefix: &str,
        sides: [&'p [T]; 2],
        name: fn(&T) -> &String,
    ) -> Vec<(&'p T, &'p T)> {
        let twin =
            |part: &T, side: usize| sides[side].iter().find(|other| name(other) == name(part));
        for (side, extra) in self.extra.iter_mut().enumerate() {
            if let Some(part) = sides[side].iter().find(|part| twin(part, 1 - side).is_none()) {
                extra.get_or_insert_with(|| format!("{prefix}{}", name(part)));
            }
        }
        sides[0].iter().filter_map(|part| Some((part, twin(part, 1)?))).collect()
    }
}

impl Migration {
    /// Converts a packed message, of which no part may be reset. The outer error is a failure of
    /// the target's code, and the inner one says what does not fit.
    pub fn translate(&self, packed: &[u8]) -> Result<Result<Vec<u8>, String>, Error> {
        let mut out = Writer::default();
        Ok(match self.convert(packed, &mut out)?.first() {
            None => Ok(out.bytes),
            Some(misfit) => {
                let value = super::brief(&self.old, 0, packed);
                let name = self.target.short_name();
                Err(format!("its version of `{name}{}` cannot be made from {value}", misfit.path))
            }
        })
    }
}
