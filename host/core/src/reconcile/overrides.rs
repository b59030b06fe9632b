//! Resources' initial values: the last module's, under the embedder's overrides.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::TypeIndex;
use rekindle_api::__host::pack;
use rekindle_api::{Error, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::modules::Build;
use crate::state::types::{AssetRequest, Spelling, Values, patched, patched_as, split_type};
use crate::state::{ModuleId, State};
use crate::store::{Column, NONE, Repr};

/// Initial values of resources, by address, that go before every module's.
#[derive(Clone, Default)]
pub struct Overrides {
    pub entries: Vec<(String, Value)>,
    /// Whether the settings could not be read, so that nobody knows what they would override.
    pub unknown: bool,
}

/// The initial value that counts.
pub struct Effective {
    pub module: ModuleId,
    pub value: Rc<Values>,
    pub overridden: bool,
    /// A hash of the library and the overrides that it comes from, or 0 for a linked module.
    pub source: u64,
    /// Whether it may lack overrides that it should have, so that it is no sign of an edit.
    pub in_doubt: bool,
    /// The files that the overrides name.
    pub assets: Vec<AssetRequest>,
}

/// An override that has no effect.
pub struct Unused {
    pub position: usize,
    /// Whether its resource is there, so that it is wrong and not just early.
    pub misfits: bool,
    pub error: Error,
}

/// The resource that says it `was` the one that an address begins with, and the path after that.
fn by_former_name<'a>(
    address: &'a str,
    types: &[(TypeIndex, &Arc<Repr>)],
) -> Option<(TypeIndex, &'a str)> {
    let (name, path) = address.split_once('.').unwrap_or((address, ""));
    let is_it = |former: &String| former == name || former.rsplit("::").next() == Some(name);
    let heir = types.iter().find(|(_, repr)| repr.schema.root().former_names().iter().any(is_it));
    heir.map(|&(ty, _)| (ty, path))
}

/// Whether entries that match no resource would keep one as it is. They then stand for that one, under a name that is
/// misspelt or that the next build will give it.
fn stand_for(unmatched: &[&(String, Value)], initial: &Values, base: &Values) -> bool {
    let patch = |packed: Vec<u8>, (address, given): &&(String, Value)| {
        let path = address.split_once('.').map_or("", |(_, path)| path);
        patched(&initial.schema, &packed, path, given).unwrap_or(packed)
    };
    initial.packed() != base.packed()
        && unmatched.iter().fold(initial.packed().to_vec(), patch) == base.packed()
}

/// If one override does not fit, none is applied.
pub fn effective(
    state: &State,
    builds: &[Rc<Build>],
    overrides: &Overrides,
    repr_of: impl Fn(ModuleId, TypeIndex) -> Arc<Repr>,
) -> (BTreeMap<TypeIndex, Effective>, Vec<Unused>) {
    let mut all = BTreeMap::new();
    for build in builds {
        for initial in build.declaration.get().iter().flat_map(|declaration| &declaration.resources)
        {
            if initial.replaces || !all.contains_key(&initial.ty) {
                let effective = Effective {
                    module: build.id,
                    value: Rc::clone(&initial.value),
                    overridden: false,
                    source: build.origin().file_hash(),
                    in_doubt: overrides.unknown,
                    assets: Vec::new(),
                };
                all.insert(initial.ty, effective);
            }
        }
    }
    let reprs: BTreeMap<_, _> = all.iter().map(|(&ty, it)| (ty, repr_of(it.module, ty))).collect();
    let types: Vec<_> = reprs.iter().map(|(&ty, repr)| (ty, repr)).collect();

    let (mut changed, mut unused) = (BTreeMap::<_, (Vec<u8>, u64)>::new(), Vec::new());
    for (position, entry @ (address, given)) in overrides.entries.iter().enumerate() {
        let found = split_type(address, &types, "resource");
        let (ty, path) = match found.or_else(|error| by_former_name(address, &types).ok_or(error)) {
            Ok(found) => found,
            Err(error) => {
                unused.push(Unused { position, misfits: false, error });
                continue;
            }
        };
        let (initial, mut spelling) =
            (all.get_mut(&ty).expect("it is among these types"), Spelling::default());
        let (packed, source) =
            changed.entry(ty).or_insert_with(|| (initial.value.packed().into(), initial.source));
        let next = patched_as(&mut spelling, &initial.value.schema, packed, path, given);
        initial.assets.append(&mut spelling.assets);
        match next.and_then(|next| Column::decode_copy(&reprs[&ty], &next, 1).map(|_| next)) {
            Ok(next) if *source == 0 => *packed = next,
            Ok(next) => (*packed, *source) = (next, xxh3_64_with_seed(&pack(entry), *source)),
            Err(error) => unused.push(Unused { position, misfits: true, error }),
        }
    }
    let unmatched = Vec::from_iter(
        unused.iter().filter(|it| !it.misfits).map(|it| &overrides.entries[it.position]),
    );
    for (ty, initial) in all.iter_mut().filter(|(ty, _)| !changed.contains_key(ty)) {
        let base = state.types[*ty].base.as_ref().filter(|_| !unmatched.is_empty());
        initial.in_doubt |=
            base.is_some_and(|base| stand_for(&unmatched, &initial.value, &base.value));
    }
    let rejected = unused.iter().any(|it| it.misfits);
    for (ty, (packed, source)) in changed {
        let initial = all.get_mut(&ty).expect("it is among these types");
        if rejected {
            initial.in_doubt = true;
            continue;
        }
        let mut value = Values::new(&initial.value.schema, 0);
        value.extend(&[NONE], &packed);
        (initial.value, initial.source, initial.overridden) = (Rc::new(value), source, true);
    }
    (all, unused)
}
