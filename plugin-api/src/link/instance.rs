//! A module as the host holds it.

use std::any::Any;
use std::cell::OnceCell;
use std::ffi::c_void;
use std::rc::Rc;

use rekindle_abi::{Connection, Dependency, ModuleDesc, Slice, Stage, Status, Str};

use super::callback::{guard, guard_ok, release};
use super::{Access, Link, answer, call, catalogue, holdings, library, linked, raw_call};
use crate::{App, Error, Metadata, Module};

struct Instance {
    module: Rc<dyn Module>,
    /// Whether this is a library's exported module, whose types its catalogue lists.
    exported: bool,
    link: Rc<OnceCell<Rc<Link>>>,
    /// What the description points into.
    _metadata: (Metadata, Vec<Dependency>),
}

/// Wraps a module for the host, which must release it.
pub fn describe_module(module: Box<dyn Module>) -> ModuleDesc {
    describe(module.into(), false, Rc::default())
}

/// Hands a module to the host. It is an exclusive call.
pub(crate) fn add_module(link: &Link, module: Box<dyn Module>) -> Result<(), Error> {
    // SAFETY: the description is fresh.
    answer(unsafe { raw_call!(link.app.add_module(&describe_module(module))) }).map(drop)
}

pub(super) fn describe_exported(module: Box<dyn Module>) -> ModuleDesc {
    describe(module.into(), true, Rc::default())
}

fn describe(module: Rc<dyn Module>, exported: bool, link: Rc<OnceCell<Rc<Link>>>) -> ModuleDesc {
    let own = linked::metadata_of(&*module);
    let dependency = |it: &crate::Dependency| Dependency {
        name: Str::of(&it.name),
        versions: Str::of(&it.versions),
        optional: it.optional,
    };
    let dependencies: Vec<_> = own.dependencies.iter().map(dependency).collect();
    let metadata = rekindle_abi::Metadata {
        version: Str::of(&own.version),
        description: Str::of(&own.description),
        license: Str::of(&own.license),
        dependencies: Slice::new(&dependencies),
    };
    let instance = Instance { module, exported, link, _metadata: (own, dependencies) };
    ModuleDesc {
        name: Str::of(instance.module.name()),
        compiler: Str::of(env!("REKINDLE_COMPILER")),
        own_allocator: library::has_own_allocator(),
        data: Box::into_raw(Box::new(instance)).cast(),
        attach,
        invoke,
        sibling,
        release: release::<Instance>,
        metadata,
    }
}

fn app(link: &Rc<Link>, owner: Option<&Rc<dyn Any>>) -> App {
    App::assemble(link.time(), || Access::new(link, owner))
}

unsafe extern "C" fn attach(data: *mut c_void, connection: *const Connection) -> Status {
    // SAFETY: `data` is an instance from `describe`, and the connection is valid for this call.
    let (instance, connection) = unsafe { (&*data.cast::<Instance>(), &*connection) };
    guard_ok(|| {
        instance.link.get_or_init(|| {
            let link = Rc::new(Link::new(connection));
            let home = Box::into_raw(Box::new(app(&link, None)));
            link.home.set(home.addr());
            link.app.set(home);
            link
        });
    })
}

unsafe extern "C" fn invoke(data: *mut c_void, stage: Stage) -> Status {
    // SAFETY: `data` is an instance from `describe`.
    let Instance { module, exported, link, .. } = unsafe { &*data.cast::<Instance>() };
    let Some(link) = link.get() else { return library::fail("the module is not attached") };
    // SAFETY: the host is calling.
    let enter = |method: fn(&dyn Module, &mut App)| unsafe {
        link.enter(|app| {
            method(&**module, app);
            Status::OK
        })
    };
    match stage {
        Stage::BUILD => {
            link.building.set(true);
            let mut status = enter(|module, app| {
                tell_former_names(module, app.access.link());
                module.build(app);
            });
            if status == Status::OK && *exported {
                status = guard(|| library::outcome(catalogue::offer_types(link)));
            }
            link.building.set(false);
            status
        }
        Stage::START => enter(|module, app| module.start(app)),
        Stage::RESUME => enter(|module, app| module.resume(app)),
        Stage::SUSPEND => enter(|module, app| module.suspend(app)),
        // SAFETY: the host asks for this only inside an exclusive call.
        Stage::DROP_TRANSIENTS => unsafe { link.transients.clear(true) },
        // SAFETY: as above.
        Stage::LET_GO => unsafe { link.transients.clear(false) },
        Stage::SHOW_HOLDINGS => guard_ok(|| holdings::show(link, &**module)),
        // Any other program may be a test with several versions of one type.
        Stage::REGISTER_WANTED if *exported || linked::has_any() => {
            guard(|| library::outcome(catalogue::register_wanted(link)))
        }
        Stage::FORGET_TYPES => guard_ok(|| link.types.clear()),
        Stage::LOG_LEVEL if *exported => guard_ok(library::follow_log_level),
        _ => Status::OK,
    }
}

fn tell_former_names(module: &dyn Module, link: &Link) {
    let Some(table) = link.host.continuity else { return };
    for name in module.was() {
        // It fails only outside `build`.
        let _ = call!(link, table.module_was(*name));
    }
}

unsafe extern "C" fn sibling(data: *mut c_void, out: *mut ModuleDesc) -> Status {
    // SAFETY: `data` is an instance from `describe`.
    let Instance { module, exported, .. } = unsafe { &*data.cast::<Instance>() };
    guard_ok(|| {
        let other = describe(Rc::clone(module), *exported, Rc::default());
        // SAFETY: the host passes room for a description.
        unsafe { out.write(other) };
    })
}

impl Drop for Instance {
    fn drop(&mut self) {
        let Some(link) = self.link.get() else { return };
        link.home.set(0);
        // SAFETY: none of the module's callbacks is running, so `app` is the box from `attach` and
        // nothing borrows it or the transients.
        let (home, status) =
            unsafe { (Box::from_raw(link.app.get()), link.transients.clear(false)) };
        drop(home);
        link.commands.clear();
        if status != Status::OK {
            std::panic::resume_unwind(Box::new("a `Transient` panicked when it was dropped"));
        }
    }
}

/// The module that stands for the embedder's own code.
#[derive(Default)]
pub struct Root(Rc<OnceCell<Rc<Link>>>);

impl Root {
    /// Its name.
    pub const NAME: &str = "app";

    /// Wraps it for the host, which must release it.
    pub fn describe(&self) -> ModuleDesc {
        struct Embedder;
        impl Module for Embedder {
            fn name(&self) -> &'static str {
                Root::NAME
            }

            fn build(&self, _: &mut App) {}
        }
        describe(Rc::new(Embedder), false, Rc::clone(&self.0))
    }

    /// The embedder's `App`.
    ///
    /// # Safety
    /// The module must be attached, and `owner` must keep it so.
    pub unsafe fn into_app(self, owner: Rc<dyn Any>) -> App {
        app(self.0.get().expect("the root module is attached"), Some(&owner))
    }

    /// Runs `call` with the owner of an embedder's `App`, as an exclusive call. A module's `App`
    /// has no owner.
    #[track_caller]
    pub fn exclusive<R>(app: &mut App, call: impl FnOnce(Option<&dyn Any>) -> R) -> R {
        let owner = app.access.owner().cloned();
        app.exclusive(|_| call(owner.as_deref()))
    }
}
