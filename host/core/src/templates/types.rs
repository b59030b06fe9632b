//! The types that sources can name.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::TypeIndex;
use rekindle_api::__host::pack;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::migrate::Migration;
use crate::nearest;
use crate::store::Repr;

/// From this likeness on, a name that no type has is taken for a slip.
const SLIP: f64 = 0.74;

pub struct KnownTypes {
    /// Those that have code.
    all: Vec<(TypeIndex, Arc<Repr>)>,
    /// The identities that types of the game have had.
    parked: Vec<String>,
    found: FxHashMap<Rc<str>, Result<Rc<KnownType>, Unknown>>,
}

pub struct KnownType {
    pub ty: TypeIndex,
    pub repr: Arc<Repr>,
    defaults: OnceCell<Migration>,
}

/// Why a name stands for no type, each with its message.
#[derive(Clone)]
pub enum Unknown {
    /// The game has had it, and keeps its values, parked or under another name.
    Parked(String),
    /// Its plugin may be yet to come.
    Absent(String),
    /// So it may, but it is more likely to be misspelt.
    Slip(String),
    Ambiguous(String),
}

fn is_called(identity: &str, name: &str) -> bool {
    identity.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}

impl KnownTypes {
    pub fn new(all: Vec<(TypeIndex, Arc<Repr>)>, parked: Vec<String>) -> Self {
        Self { all, parked, found: FxHashMap::default() }
    }

    /// The type of an identity, a short name or a former name.
    pub fn find(&mut self, name: &Rc<str>) -> Result<Rc<KnownType>, Unknown> {
        if let Some(found) = self.found.get(name) {
            return found.clone();
        }
        let found = self.search(name);
        self.found.insert(Rc::clone(name), found.clone());
        found
    }

    fn search(&self, name: &str) -> Result<Rc<KnownType>, Unknown> {
        let tests: [&dyn Fn(&Repr) -> bool; 3] = [
            &|repr| repr.name() == name,
            &|repr| {
                is_called(repr.name(), name) || (name.contains('<') && repr.short_name() == name)
            },
            &|repr| repr.schema.root().former_names().iter().any(|former| is_called(former, name)),
        ];
        for fits in tests {
            match Vec::from_iter(self.all.iter().filter(|(_, repr)| fits(repr)))[..] {
                [] => {}
                [(ty, repr)] => {
                    return Ok(Rc::new(KnownType {
                        ty: *ty,
                        repr: Arc::clone(repr),
                        defaults: OnceCell::new(),
                    }));
                }
                ref several => {
                    let names: Vec<_> =
                        several.iter().map(|(_, repr)| format!("`\"{}\"`", repr.name())).collect();
                    return Err(Unknown::Ambiguous(format!(
                        "`{name}` is ambiguous; write {}",
                        names.join(" or ")
                    )));
                }
            }
        }
        let absent = format!("no plugin has a type `{name}` yet");
        if self.parked.iter().any(|identity| is_called(identity, name)) {
            return Err(Unknown::Parked(absent));
        }
        // Among so many, a search for each would take longer than the file is worth.
        if self.found.len() > 1000 {
            return Err(Unknown::Absent(absent));
        }
        let spelt = |(_, repr): &(_, Arc<Repr>)| {
            if name.contains("::") { repr.name().into() } else { repr.short_name() }
        };
        let names: Vec<String> = self.all.iter().map(spelt).collect();
        let lower = name.to_lowercase();
        let is_near = |other: &String| {
            other.len().abs_diff(name.len()) < 8
                && strsim::normalized_damerau_levenshtein(&lower, &other.to_lowercase()) >= SLIP
        };
        let hint = nearest(name, &names);
        Err(match names.iter().any(is_near) {
            true => Unknown::Slip(format!("there is no type `{name}`{hint}")),
            false if hint.ends_with('?') => Unknown::Absent(absent + &hint),
            false => Unknown::Absent(absent),
        })
    }
}

impl KnownType {
    pub fn defaults(&self) -> &Migration {
        self.defaults.get_or_init(|| Migration::new(&self.repr.schema, &self.repr))
    }

    pub fn digest(&self) -> u64 {
        xxh3_64(&pack(&*self.repr.schema))
    }

    /// A hash of the defaults of the type and of its parts.
    pub fn digest_of_defaults(&self) -> u64 {
        let nodes = (0..).zip(&self.repr.schema.nodes).filter(|(_, node)| node.has_default);
        let defaults = nodes.filter_map(|(at, _)| self.defaults().default_at(at, None).ok());
        defaults.fold(0, |hash, (packed, _)| xxh3_64_with_seed(packed, hash))
    }

    /// A hash of the library that it comes from, or 0 for a linked module's.
    pub fn library(&self) -> u64 {
        let is_built_in = self.repr.name().starts_with("rekindle::");
        if is_built_in { 1 } else { self.repr.code().map_or(0, |code| code.origin.file_hash()) }
    }
}
