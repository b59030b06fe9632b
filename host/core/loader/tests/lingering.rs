//! Libraries that cannot go. Alone in its process, since they stay in it.

mod support;

use std::process::Command;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use rekindle_loader::{lingering, wait_for_unloads};
use support::*;

struct Warnings(Sender<String>);

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.send(record.args().to_string()).unwrap();
    }

    fn flush(&self) {}
}

#[test]
fn each_library_that_stays_gets_one_warning() {
    static LOGGER: OnceLock<Warnings> = OnceLock::new();
    let (sender, warnings) = mpsc::channel();
    log::set_logger(LOGGER.get_or_init(|| Warnings(sender))).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let bench = Bench::new();
    let libdir = succeed(Command::new("rustc").arg("--print=target-libdir"));
    let rpath = format!("-Clink-arg=-Wl,-rpath,{}", libdir.trim());
    let reopen = "Dl_info info; dladdr(run, &info); return !dlopen(info.dli_fname, RTLD_NOW);";
    let dlfcn = "#define _GNU_SOURCE\n#include <dlfcn.h>";
    let c11 = "thrd_t thread; return *what == '!' && thrd_create(&thread, 0, 0);";
    let cases = [
        ("marked", bench.c_plugin("a.so", "", "return 0;", &["-Wl,-z,nodelete"]), "NODELETE"),
        ("reopened", bench.c_plugin("b.so", dlfcn, reopen, &[]), "dlopen"),
        ("c11", bench.c_plugin("c.so", "#include <threads.h>", c11, &[]), "pthread_create"),
        ("dynamic", rust_plugin(&["-Cprefer-dynamic", &rpath]), "prefer-dynamic"),
        ("endless", rust_plugin(&[]), "still running"),
    ];
    for (index, (module, path, cause)) in cases.iter().enumerate() {
        let permanent = *module != "endless";
        let image = bench.load(path);
        image.set_label(module);
        call(&image, if permanent { c"thread-local" } else { c"endless" }, nothing);
        drop(image);

        let warning = warnings.recv_timeout(TIMEOUT).unwrap();
        assert!(warning.contains(&format!("`{module}`")) && warning.contains(cause), "{warning}");
        assert_eq!(wait_for_unloads(if permanent { TIMEOUT } else { Duration::ZERO }), permanent);
        let entry = &lingering()[index];
        assert_eq!((&*entry.module, entry.permanent), (*module, permanent));
    }

    // Others come and go past them, and earn them no second warning.
    let mappings = bench.mappings();
    let file = bench.stage(&rust_plugin(&[])).unwrap();
    let copy = file.copy_path().to_owned();
    drop(open(file));
    let start = std::time::Instant::now();
    while copy.exists() {
        assert!(start.elapsed() < TIMEOUT);
        std::thread::yield_now();
    }
    assert_eq!((bench.mappings(), lingering().len()), (mappings, cases.len()));
    assert!(warnings.try_recv().is_err());
}
