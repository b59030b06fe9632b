//! What each library has once: its entry, logger, panic hook and allocator.

use std::hint::black_box;
use std::sync::OnceLock;

use log::LevelFilter;
use rekindle_abi::{Entry, Lookup, ModuleDesc, Slice, Status, Str, tables};

use super::callback::{guard_ok, message_of};
use super::instance;
use crate::{Error, ErrorKind, Module};

static REPORT: OnceLock<&'static tables::Report> = OnceLock::new();
/// These two are absent in a host of ABI 1.0.
static ERRORS: OnceLock<Option<&'static tables::Errors>> = OnceLock::new();
static FILES: OnceLock<Option<&'static tables::Files>> = OnceLock::new();
static MODULE: OnceLock<&'static str> = OnceLock::new();

/// Makes a module the plugin that this crate's `cdylib` exports.
///
/// It takes an expression that makes the module. A library exports one module, so types that
/// plugins share go in a plain crate without this macro. Any number of such crates still link
/// statically into one program.
///
/// The crate's version, description and licence become the module's [`Metadata`](crate::Metadata).
#[macro_export]
macro_rules! export_module {
    ($module:expr) => {
        const _: () = {
            use $crate::__derive::abi;

            fn __make() -> ::std::boxed::Box<dyn $crate::Module> {
                ::std::boxed::Box::new($module)
            }

            fn __type() -> ::core::any::TypeId {
                $crate::__derive::type_made_by(|| $module)
            }

            const __PACKAGE: $crate::__derive::Package = $crate::__derive::Package {
                version: ::core::option_env!("CARGO_PKG_VERSION"),
                description: ::core::option_env!("CARGO_PKG_DESCRIPTION"),
                license: ::core::option_env!("CARGO_PKG_LICENSE"),
            };

            unsafe extern "C" fn __create(
                lookup: abi::Lookup,
                out: *mut abi::ModuleDesc,
            ) -> abi::Status {
                // SAFETY: the host passes its tables, and room for a description.
                unsafe { $crate::__derive::create(lookup, out, __make) }
            }

            #[unsafe(export_name = ::core::concat!("rekindle_plugin_", ::core::module_path!()))]
            static __ENTRY: abi::Entry = $crate::__derive::entry(__create);

            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(
                target_vendor = "apple",
                unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
            )]
            #[cfg_attr(
                all(unix, not(target_vendor = "apple")),
                unsafe(link_section = ".init_array")
            )]
            static __CONSTRUCTOR: extern "C" fn() = {
                extern "C" fn enter() {
                    static __LINKED: $crate::__derive::Linked = $crate::__derive::Linked::new(
                        ::core::module_path!(),
                        __make,
                        __type,
                        __PACKAGE,
                    );
                    __LINKED.enter();
                }
                enter
            };
        };
    };
}

/// A plugin's entry.
pub const fn entry(create: unsafe extern "C" fn(Lookup, *mut ModuleDesc) -> Status) -> Entry {
    let needs = Slice::new(tables::BASIC);
    Entry { magic: rekindle_abi::MAGIC, version: rekindle_abi::VERSION, needs, create }
}

/// Sets the library up and makes its module.
///
/// # Safety
/// `lookup` must be the host's, and `out` writable.
pub unsafe fn create(
    lookup: Lookup,
    out: *mut ModuleDesc,
    make: fn() -> Box<dyn Module>,
) -> Status {
    guard_ok(|| {
        connect(lookup);
        if log::set_logger(&Forward).is_ok() {
            // std's own hook would keep megabytes of debug information for good.
            std::panic::set_hook(Box::new(report_panic));
        }
        follow_log_level();
        let module = make();
        MODULE.get_or_init(|| module.name());
        // SAFETY: the host passes room for one description.
        unsafe { out.write(instance::describe_exported(module)) };
    })
}

pub(super) fn connect(lookup: Lookup) {
    REPORT.get_or_init(|| super::table(lookup));
    ERRORS.get_or_init(|| super::table_if_any(lookup));
    FILES.get_or_init(|| super::table_if_any(lookup));
}

pub(crate) fn files() -> Option<&'static tables::Files> {
    FILES.get().copied().flatten()
}

fn module_name() -> Str {
    Str::of(MODULE.get().unwrap_or(&"plugin"))
}

/// Tells the host why the running callback fails.
#[cold]
pub(crate) fn fail(message: &str) -> Status {
    if let Some(report) = REPORT.get() {
        // SAFETY: the text outlives the call.
        unsafe { (report.fail)(Str::of(message)) };
    }
    Status::FAILED
}

/// A callback's result, for the host.
pub(crate) fn outcome<E: std::fmt::Display>(result: Result<(), E>) -> Status {
    result.map_or_else(|error| fail(&error.to_string()), |()| Status::OK)
}

#[cold]
pub(crate) fn last_error() -> Error {
    let report = REPORT.get().expect("a call has failed, so the host is connected");
    // SAFETY: it takes no arguments.
    let kind = ERRORS.get().copied().flatten().map_or(0, |errors| unsafe { (errors.last_kind)() });
    // SAFETY: the text is copied before the next call.
    Error::of(ErrorKind::from_number(kind), unsafe { (report.last_error)().text() })
}

fn report_panic(info: &std::panic::PanicHookInfo<'_>) {
    let Some(report) = REPORT.get() else { return };
    let message = Str::of(message_of(info.payload()));
    let location = info.location().map(ToString::to_string).unwrap_or_default();
    // SAFETY: the texts outlive the call.
    unsafe { (report.panicked)(module_name(), message, Str::of(&location), cfg!(panic = "abort")) }
}

struct Forward;

impl log::Log for Forward {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record<'_>) {
        let Some(report) = REPORT.get() else { return };
        let message = record.args().to_string();
        // SAFETY: the texts outlive the call.
        unsafe { (report.log)(module_name(), record.level() as u32, Str::of(&message)) }
    }

    fn flush(&self) {}
}

pub(super) fn follow_log_level() {
    let Some(report) = REPORT.get() else { return };
    // SAFETY: it takes no arguments.
    let level = unsafe { (report.log_level)() };
    log::set_max_level(LevelFilter::iter().nth(level as usize).unwrap_or(LevelFilter::Trace));
}

/// Whether the global allocator is anything but the system's.
///
/// Rust cannot be asked, so this frees a block to the system and sees whether the global allocator
/// hands the same block out next. Tools that hold freed blocks back, such as valgrind, defeat that,
/// and need `REKINDLE_SYSTEM_ALLOCATOR` set.
pub(super) fn has_own_allocator() -> bool {
    // macOS need not hand a block out again, but tells its own blocks from any other address.
    #[cfg(target_vendor = "apple")]
    fn reuses(size: usize) -> bool {
        unsafe extern "C" {
            safe fn malloc_size(block: *const u8) -> usize;
        }
        malloc_size(black_box(vec![0; size]).as_ptr()) != 0
    }
    #[cfg(not(target_vendor = "apple"))]
    fn reuses(size: usize) -> bool {
        use std::alloc::{GlobalAlloc, Layout, System};

        // Windows hands out blocks of up to 16 KiB in a random order.
        let size = if cfg!(windows) { size + (20 << 10) } else { size };
        let layout = Layout::from_size_align(size, 8).expect("a small layout");
        // SAFETY: each block is freed by the allocator that made it, and none is read.
        unsafe {
            let theirs = black_box(System.alloc(layout));
            System.dealloc(theirs, layout);
            let ours = black_box(std::alloc::alloc(layout));
            if !ours.is_null() {
                std::alloc::dealloc(ours, layout);
            }
            theirs.addr() == ours.addr()
        }
    }
    static OWN: OnceLock<bool> = OnceLock::new();
    *OWN.get_or_init(|| {
        // Two sizes, one after the other, tell a header or a guard zone from rounding.
        let same = [[24, 200], [88, 520], [136, 1000]].iter().any(|s| s.iter().all(|&s| reuses(s)));
        !same && std::env::var_os("REKINDLE_SYSTEM_ALLOCATOR").is_none()
    })
}
