//! The renamings that a type has been through, which outlast the `was` that told of them.

use rekindle_api::Reflect;
use rekindle_api::schema::{Kind, Schema};

/// The oldest make way beyond so many.
const MAX: usize = 64;

/// The former and the later name of each field, variant or type. Its packed form is part of the
/// snapshot format.
#[derive(Reflect, Clone, Default)]
pub struct Renamings(Vec<(String, String)>);

impl Renamings {
    pub fn add(&mut self, former: &str, later: &str) {
        if former != later && !self.0.iter().any(|pair| (&*pair.0, &*pair.1) == (former, later)) {
            self.0.push((former.into(), later.into()));
            self.0.drain(..self.0.len().saturating_sub(MAX));
        }
    }

    /// Adds those that a version of a type tells of its fields and variants.
    pub fn learn(&mut self, schema: &Schema) {
        for node in &schema.nodes {
            let (fields, variants) = match &node.kind {
                Kind::Struct(fields) => (&fields[..], &[][..]),
                Kind::Enum(variants) => (&[][..], &variants[..]),
                _ => continue,
            };
            let fields = fields.iter().chain(variants.iter().flat_map(|variant| &variant.fields));
            let members = fields
                .map(|it| (&it.name, it.former_names()))
                .chain(variants.iter().map(|it| (&it.name, &*it.was)));
            for (name, was) in members {
                was.iter().for_each(|former| self.add(former, name));
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.0.iter().for_each(|(former, later)| self.add(former, later));
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|(former, later)| [former, later])
    }

    /// Whether renamings lead from either name to the other.
    pub fn join(&self, one: &str, other: &str) -> bool {
        self.lead(one, other) || self.lead(other, one)
    }

    /// Whether the last that is known of a name is that something had it, and got another.
    pub fn was_given_up(&self, name: &str) -> bool {
        let last = self.0.iter().rfind(|(former, later)| former == name || later == name);
        last.is_some_and(|(former, _)| former == name)
    }

    fn lead(&self, from: &str, to: &str) -> bool {
        let mut reached = vec![from];
        for (former, later) in &self.0 {
            if reached.contains(&&**former) {
                reached.push(later);
            }
        }
        reached[1..].contains(&to)
    }
}
