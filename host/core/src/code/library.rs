//! A plugin's library, checked against this host's ABI.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use abi_stable::abi_stability::abi_checking::{
    CheckingGlobals, check_layout_compatibility_with_globals,
};
use abi_stable::type_layout::TypeLayout;
use rekindle_abi::{ENTRY_PREFIX, Entry, Lookup, MAGIC, Need, VERSION, Version, tables};
use rekindle_loader::{Image, LibraryFile};

use super::{Failure, Instance};

const REBUILD: &str = "build it again with this host's `rekindle-api`";

pub struct Library {
    image: Image,
    id: u64,
    hash: u64,
    crate_name: String,
    /// In an optimised build, the library that it stands in for. That one's copy is what a fresh process
    /// would start from, so it stays.
    original: Option<Arc<Self>>,
}

impl Library {
    /// Checks a staged file's version, opens it, and checks the tables that it needs.
    ///
    /// An `original` is a library from the same source, of which this is the optimised build.
    pub fn open(file: LibraryFile, original: Option<Arc<Self>>) -> Result<Arc<Self>, String> {
        static NEXT: AtomicU64 = AtomicU64::new(1);

        let version = version_of(file.entry_bytes())?;
        let crate_name = file.entry_name().replacen(ENTRY_PREFIX, "", 1);
        let hash = file.hash() as u64;
        // SAFETY: plugins are trusted native code, and whatever points into one holds this value.
        let image = unsafe { file.open() }.map_err(|error| error.to_string())?;
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let library = Self { image, id, hash, crate_name, original };
        // SAFETY: the list is a constant of the open image.
        for need in unsafe { library.entry().needs.get() } {
            check_need(need, version)?;
        }
        Ok(Arc::new(library))
    }

    fn entry(&self) -> &Entry {
        // SAFETY: the symbol begins with the magic and this major version, so it is an `Entry`.
        unsafe { &*self.image.entry().cast() }
    }

    /// Makes an instance of its module, on the frame thread. `lookup` finds the host's tables.
    pub fn instantiate(self: &Arc<Self>, lookup: Lookup) -> Result<Instance, Failure> {
        let create = self.entry().create;
        // SAFETY: `create` hands over a module of this library.
        let instance =
            unsafe { Instance::make(Some(Arc::clone(self)), |out| create(lookup, out)) }?;
        self.image.set_label(&instance.origin.module);
        Ok(instance)
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// A hash of its file.
    pub fn file_hash(&self) -> u64 {
        self.hash
    }

    /// The hash that it goes by, which an optimised build has from its original.
    pub fn hash(&self) -> u64 {
        self.original.as_ref().map_or(self.hash, |original| original.hash)
    }

    pub fn is_optimised(&self) -> bool {
        self.original.is_some()
    }

    pub fn crate_name(&self) -> &str {
        &self.crate_name
    }

    pub fn version(&self) -> Version {
        self.entry().version
    }

    /// The names of the tables that it needs.
    pub fn tables(&self) -> Vec<String> {
        // SAFETY: the list and its names are constants of the open image.
        unsafe { self.entry().needs.get().iter().map(|need| need.name.text().into()).collect() }
    }

    pub fn source(&self) -> &Path {
        self.image.source()
    }

    pub fn has_threads(&self) -> bool {
        self.image.has_threads()
    }

    /// Called when another library may get hold of a map that this one made.
    pub fn keep_empty_maps(&self) {
        self.image.keep_empty_maps();
    }
}

fn version_of(entry: &[u8]) -> Result<Version, String> {
    let number = |at| Some(u32::from_ne_bytes(*entry.get(at..)?.first_chunk()?));
    let version = number(8).zip(number(12)).map(|(major, minor)| Version { major, minor });
    match version.filter(|_| entry.starts_with(&MAGIC)) {
        None => Err(format!("the library's entry is not a Rekindle plugin's; {REBUILD}")),
        Some(version) if version.major == VERSION.major => Ok(version),
        Some(version) => Err(format!(
            "the plugin was built for ABI version {version}, and this host has {VERSION}; {REBUILD}"
        )),
    }
}

fn check_need(need: &Need, version: Version) -> Result<(), String> {
    // SAFETY: names and layouts are constants of the host or of the open image.
    let read =
        |need: &Need| unsafe { (need.name.text(), need.layout.cast::<TypeLayout>().as_ref()) };
    let (name, theirs) = read(need);
    let Some((_, ours)) = tables::ALL.iter().map(read).find(|(other, _)| *other == name) else {
        return Err(format!(
            "the plugin was built for ABI version {version} and needs the table `{name}`, which \
             this host, with {VERSION}, lacks; update the host, or {REBUILD}"
        ));
    };
    // The usual check caches pointers into the plugin; fresh globals go with this call. Its errors
    // point into the plugin too, so none is kept.
    let differs = ours.zip(theirs).is_some_and(|(ours, theirs)| {
        check_layout_compatibility_with_globals(theirs, ours, &CheckingGlobals::new()).is_err()
    });
    if differs {
        return Err(format!(
            "the plugin's layout of the table `{name}` is not this host's (ABI version {version} \
             against {VERSION}); {REBUILD}"
        ));
    }
    Ok(())
}
