//! The modules that crates export, for a program that links those crates statically.
//!
//! Such a program knows neither the modules' types nor where in their crates they are exported, so
//! `export_module!` lists each from a constructor, as the derive does for types.

use std::any::{Any, TypeId};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{Metadata, Module};

/// What a crate's `Cargo.toml` says, if Cargo built it.
#[allow(missing_docs)]
pub struct Package {
    pub version: Option<&'static str>,
    pub description: Option<&'static str>,
    pub license: Option<&'static str>,
}

/// The type of an expression, which is not evaluated.
pub fn type_made_by<M: Module>(_: impl FnOnce() -> M) -> TypeId {
    TypeId::of::<M>()
}

/// One use of `export_module!`.
pub struct Linked {
    module_path: &'static str,
    make: fn() -> Box<dyn Module>,
    module_type: fn() -> TypeId,
    package: Package,
    earlier: OnceLock<Option<&'static Self>>,
}

fn latest() -> MutexGuard<'static, Option<&'static Linked>> {
    static LATEST: Mutex<Option<&'static Linked>> = Mutex::new(None);
    LATEST.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Linked {
    /// The entry of a module that is exported at this Rust path.
    pub const fn new(
        module_path: &'static str,
        make: fn() -> Box<dyn Module>,
        module_type: fn() -> TypeId,
        package: Package,
    ) -> Self {
        Self { module_path, make, module_type, package, earlier: OnceLock::new() }
    }

    /// Puts it in the list, once. This runs before `main`, and allocates nothing.
    pub fn enter(&'static self) {
        self.earlier.get_or_init(|| latest().replace(self));
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        std::iter::successors(*latest(), |linked| *linked.earlier.get()?)
    }
}

/// Whether this program or library has a crate that exports a module.
pub(super) fn has_any() -> bool {
    latest().is_some()
}

/// Makes the module that a crate of this program exports.
pub fn linked_module(crate_name: &str) -> Option<Box<dyn Module>> {
    let mut all = Linked::all();
    all.find(|it| it.module_path.split("::").next() == Some(crate_name)).map(|it| (it.make)())
}

/// A module's metadata, with the gaps filled by the crate that exports its type.
pub(super) fn metadata_of(module: &dyn Module) -> Metadata {
    let (mut metadata, its_type) = (module.metadata(), (module as &dyn Any).type_id());
    if let Some(Linked { package, .. }) = Linked::all().find(|it| (it.module_type)() == its_type) {
        for (own, fallback) in [
            (&mut metadata.version, package.version),
            (&mut metadata.description, package.description),
            (&mut metadata.license, package.license),
        ] {
            if own.is_empty() {
                own.push_str(fallback.unwrap_or_default());
            }
        }
    }
    metadata
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Private;

    impl Module for Private {
        fn name(&self) -> &'static str {
            "private"
        }

        fn metadata(&self) -> Metadata {
            Metadata::new().description("Its own")
        }

        fn build(&self, _: &mut crate::App) {}
    }

    crate::export_module!(Private);

    #[test]
    fn a_module_is_found_by_its_crate_wherever_it_is_exported() {
        assert_eq!(linked_module("rekindle_api").map(|module| module.name()), Some("private"));
        assert!(linked_module("rekindle").is_none());
    }

    #[test]
    fn the_manifest_fills_in_what_a_module_leaves_out() {
        let expected = Metadata::new()
            .version(env!("CARGO_PKG_VERSION"))
            .description("Its own")
            .license(env!("CARGO_PKG_LICENSE"));
        assert_eq!(metadata_of(&Private), expected);
    }
}
