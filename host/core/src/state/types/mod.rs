//! The types that the game knows, by identity, and the modules that have them.

mod address;
mod handles;
mod parked;
mod parts;
mod path;
mod spelling;
mod untyped;
mod values;
mod versions;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::TypeIndex;
use rekindle_api::TypeInfo;
use rekindle_api::schema::Kind;

use super::{ModuleId, ROOT, State};
use crate::migrate::{Precedence, Renamings};
use crate::store::{NONE, Repr};
pub use address::{Defaults, pack_with_defaults, split_type};
pub use handles::{AssetRequest, built_in};
pub use parked::{Parked, ParkedKind};
pub use parts::{ParkedPart, Parking};
pub use path::{node_at, part_at, patched, patched_as};
pub use spelling::{FileRules, Spelling};
pub use values::Values;
pub use versions::{Relays, can_coexist, is_version, version_name};

/// A running build that has code for a type.
#[derive(Clone)]
pub struct User {
    pub module: ModuleId,
    pub repr: Arc<Repr>,
    /// False where it only holds the type in its library, or is the embedder and has only read it.
    /// Such a user gives way to any other.
    pub strong: bool,
}

/// A resource's initial value, which the next one is compared with.
#[derive(Clone)]
pub struct ResourceBase {
    /// The module that gave it. A snapshot of version 1 does not say.
    pub module: Option<ModuleId>,
    pub value: Rc<Values>,
    /// A hash of the library and the settings that it came from, or 0 for a linked module.
    pub source: u64,
    pub precedence: Precedence,
}

#[derive(Clone, Default)]
pub struct Entry {
    /// Empty in an entry that is free.
    pub name: String,
    pub users: Vec<User>,
    /// The modules that have ever had it. Its values stay until all of them are removed for good.
    pub homes: Vec<ModuleId>,
    /// The same for its resource: the modules that have inserted one.
    pub owners: Vec<ModuleId>,
    /// The resource's initial value, as it was last declared.
    pub base: Option<ResourceBase>,
    /// The initial values of modules whose value counted before they went missing.
    pub dormant: Vec<ResourceBase>,
    /// The parts of its values that have no place in its present version.
    pub parked: Vec<ParkedPart>,
    pub renamings: Renamings,
    /// Whether a module has used it as anything but an event, so that all must have one version.
    pub exact: bool,
}

#[derive(Clone, Default)]
pub struct Registry {
    entries: Vec<Entry>,
    by_name: HashMap<String, TypeIndex>,
    pub relays: Relays,
}

impl Registry {
    pub fn find(&self, name: &str) -> Option<TypeIndex> {
        self.by_name.get(name).copied()
    }

    pub fn intern(&mut self, name: &str) -> TypeIndex {
        self.find(name).unwrap_or_else(|| {
            let free = (self.by_name.len() < self.entries.len())
                .then(|| self.entries.iter().position(|entry| entry.name.is_empty()));
            let at = free.flatten().unwrap_or(self.entries.len());
            self.entries.resize_with(self.entries.len().max(at + 1), Entry::default);
            self.entries[at].name = name.into();
            self.by_name.insert(name.into(), at as TypeIndex);
            at as TypeIndex
        })
    }

    pub fn free(&mut self, ty: TypeIndex) {
        let entry = std::mem::take(&mut self[ty]);
        self.by_name.remove(&entry.name);
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeIndex, &Entry)> {
        (0..).zip(&self.entries).filter(|(_, entry)| !entry.name.is_empty())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut()
    }

    /// Called when a module stores values. The embedder's types become its own only then, so that
    /// looking at a plugin's state does not pin it.
    #[inline]
    pub fn hold(&mut self, module: ModuleId, types: &[TypeIndex]) {
        if module == ROOT {
            for &ty in types {
                let entry = &mut self[ty];
                if let Some(user) = entry.users.iter_mut().find(|user| user.module == ROOT)
                    && !std::mem::replace(&mut user.strong, true)
                {
                    include(&mut entry.homes, ROOT);
                }
            }
        }
    }
}

impl std::ops::Index<TypeIndex> for Registry {
    type Output = Entry;

    fn index(&self, ty: TypeIndex) -> &Entry {
        &self.entries[ty as usize]
    }
}

impl std::ops::IndexMut<TypeIndex> for Registry {
    fn index_mut(&mut self, ty: TypeIndex) -> &mut Entry {
        &mut self.entries[ty as usize]
    }
}

/// Adds a module to a small set, and says whether it is new there.
pub fn include(modules: &mut Vec<ModuleId>, module: ModuleId) -> bool {
    let new = !modules.contains(&module);
    if new {
        modules.push(module);
    }
    new
}

impl State {
    /// A type as a module that has registered it lays it out.
    pub fn repr_for(&self, module: ModuleId, ty: TypeIndex) -> Arc<Repr> {
        let user = self.types[ty].users.iter().find(|user| user.module == module);
        let own = user.filter(|_| self.staging.is_none()).map(|user| &user.repr);
        Arc::clone(own.or(self.world.repr(ty)).expect("the type has been registered"))
    }

    /// The types that users are shown: not those that only the embedder has looked for, nor those
    /// that are gone and left nothing.
    pub fn listed_types(&self) -> impl Iterator<Item = (TypeIndex, &Arc<Repr>)> {
        self.types.iter().filter_map(|(ty, entry)| {
            let staged = self.world.repr(ty).filter(|_| self.staging.is_some());
            let held = !entry.users.is_empty() || self.live().count(ty) > 0;
            let live = self.live().repr(ty).filter(|_| held && !entry.homes.is_empty());
            Some((ty, staged.or(live)?))
        })
    }

    pub fn type_infos(&self) -> Vec<TypeInfo> {
        let info = |(ty, repr): (TypeIndex, &Arc<Repr>)| {
            let entry = &self.types[ty];
            let users = entry.users.iter().filter(|user| entry.homes.contains(&user.module));
            let columns = self.world.columns(ty);
            let components = columns.iter().filter(|(keys, _)| *keys != [NONE]);
            let parked = self.world.parked_components(ty).map_or(0, |(keys, _)| keys.len());
            TypeInfo::new(
                (*repr.schema).clone(),
                users.map(|user| self.records[user.module].name.clone()).collect(),
                (components.map(|(keys, _)| keys.len()).sum::<usize>() - parked) as u64,
                self.world.value(NONE, ty).is_some(),
                repr.code().is_none(),
            )
        };
        let mut all: Vec<_> = self.listed_types().map(info).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }
}

/// Whether a library's catalogue would list the type. Any other may just not have been used yet.
pub fn is_listable(repr: &Repr) -> bool {
    let root = repr.schema.root();
    let derived = matches!(root.kind, Kind::Struct(_) | Kind::Enum(_));
    derived && !root.whole && !root.name.contains(['<', '('])
}
