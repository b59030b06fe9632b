//! One instance of a module.

use std::mem::MaybeUninit;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Connection, ModuleDesc, Stage, Status};
use rekindle_api::__host::{Root, describe_module};
use rekindle_api::{App, Metadata, Module};

use super::callback::release_logged;
use super::failure::check;
use super::{ExclusiveCall, Failure, Library, Origin};

pub struct Instance {
    desc: ModuleDesc,
    pub origin: Arc<Origin>,
}

impl Instance {
    /// # Safety
    /// `desc` must have been handed over by code in `library`, or without one by the host's own.
    pub unsafe fn new(desc: ModuleDesc, library: Option<Arc<Library>>) -> Self {
        // SAFETY: the texts are valid until the release.
        let (module, compiler) = unsafe { (desc.name.text().into(), desc.compiler.text().into()) };
        // SAFETY: as above.
        let metadata = unsafe { copy_metadata(&desc.metadata) };
        let (own_allocator, bars) = (desc.own_allocator, super::Bars::default());
        let origin = Origin { module, metadata, compiler, own_allocator, library, bars };
        Self { desc, origin: Arc::new(origin) }
    }

    /// # Safety
    /// `make` must hand over a module of `library` when it says yes.
    pub unsafe fn make(
        library: Option<Arc<Library>>,
        make: impl FnOnce(*mut ModuleDesc) -> Status,
    ) -> Result<Self, Failure> {
        // What a module leaves unwritten, such as its metadata, is empty.
        let mut desc = MaybeUninit::zeroed();
        if !check(make(desc.as_mut_ptr()))? {
            return Err(Failure::new("the library made no module"));
        }
        // SAFETY: `make` has succeeded, so it has written a valid description.
        Ok(unsafe { Self::new(desc.assume_init(), library) })
    }

    /// Wraps a module that is linked into the host.
    pub fn linked(module: impl Module) -> Self {
        Self::boxed(Box::new(module))
    }

    /// As [`linked`](Self::linked), for a module of unknown type.
    pub fn boxed(module: Box<dyn Module>) -> Self {
        // SAFETY: the description is fresh, and made by this image.
        unsafe { Self::new(describe_module(module), None) }
    }

    /// Makes the embedder's `App`. `make_game` must attach the instance, as the game's root.
    pub fn embed<Owner: 'static>(make_game: impl FnOnce(Self) -> Owner) -> App {
        let root = Root::default();
        // SAFETY: the description is fresh, and the owner keeps the root attached.
        unsafe {
            let owner = make_game(Self::new(root.describe(), None));
            root.into_app(Rc::new(owner))
        }
    }

    /// Another instance of the same module.
    pub fn sibling(&self) -> Result<Self, Failure> {
        let ModuleDesc { data, sibling, .. } = self.desc;
        // SAFETY: this instance is alive, and its sibling's code is in the same library.
        unsafe { Self::make(self.origin.library.clone(), |out| sibling(data, out)) }
    }

    /// Connects it to a game.
    ///
    /// # Safety
    /// All that `connection` points to must outlive this instance.
    pub unsafe fn attach(&self, connection: &Connection) -> Result<(), Failure> {
        // SAFETY: the instance is alive, and the caller keeps the connection's targets so.
        check(unsafe { (self.desc.attach)(self.desc.data, connection) }).map(drop)
    }

    /// Runs a stage of the module's own code.
    pub fn invoke(&self, stage: Stage, _: ExclusiveCall<'_>) -> Result<(), Failure> {
        self.run_stage(stage)
    }

    /// Has it register each type again at its next use.
    pub fn forget_types(&self) {
        let _ = self.run_stage(Stage::FORGET_TYPES);
    }

    /// Has it ask for the host's log level again.
    pub fn follow_log_level(&self) {
        let _ = self.run_stage(Stage::LOG_LEVEL);
    }

    fn run_stage(&self, stage: Stage) -> Result<(), Failure> {
        // SAFETY: the instance is alive.
        check(unsafe { (self.desc.invoke)(self.desc.data, stage) }).map(drop)
    }
}

/// # Safety
/// All that `raw` points to must be valid.
unsafe fn copy_metadata(raw: &rekindle_abi::Metadata) -> Metadata {
    // SAFETY: all that `raw` points to is valid while it is copied.
    unsafe {
        let own = Metadata::new().version(raw.version.text()).license(raw.license.text());
        let own = own.description(raw.description.text());
        raw.dependencies.get().iter().fold(own, |own, it| match it.optional {
            true => own.optional(it.name.text(), it.versions.text()),
            false => own.requires(it.name.text(), it.versions.text()),
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let ModuleDesc { data, release, .. } = self.desc;
        // SAFETY: it is released once, and `origin` still holds its code.
        unsafe { release_logged(release, data, &self.origin, "dropping the module") };
    }
}
