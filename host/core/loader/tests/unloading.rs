//! Libraries really leave, whatever they did with threads.
#![allow(unsafe_code)]

mod support;

use std::collections::HashMap;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rekindle_loader::{Backtrace, lingering, on_retire, run_retired_destructors, wait_for_unloads};
use support::*;

static CALLERS: Mutex<Vec<libc::pid_t>> = Mutex::new(Vec::new());
static GATE: Barrier = Barrier::new(2);

fn this_thread() -> libc::pid_t {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

extern "C" fn note_caller() {
    CALLERS.lock().unwrap().push(this_thread());
}

fn take_callers() -> Vec<libc::pid_t> {
    std::mem::take(&mut CALLERS.lock().unwrap())
}

extern "C" fn wait_at_gate() {
    GATE.wait();
}

#[test]
fn dropping_runs_this_threads_destructors_and_only_that_images() {
    let bench = Bench::new();
    let [old, new] = two_builds().map(|build| bench.load(&build));
    call(&old, c"thread-local", note_caller);
    call(&new, c"thread-local", note_caller);
    run_retired_destructors();
    assert_eq!(take_callers(), []);
    assert!(bench.mappings() > 0);
    for image in [old, new] {
        drop(image);
        assert_eq!(take_callers(), [this_thread()]);
    }
    bench.assert_all_unloaded();
}

#[test]
fn a_worker_is_woken_to_run_its_own_destructors() {
    let bench = Bench::new();
    let image = Arc::new(bench.load(&rust_plugin(&[])));
    image.set_label("spinner");
    let shared = Arc::clone(&image);
    let worker = thread::spawn(move || {
        call(&shared, c"thread-local", note_caller);
        drop(shared);
        GATE.wait();
        GATE.wait();
        run_retired_destructors();
        GATE.wait();
        this_thread()
    });
    GATE.wait();

    let (wake, woken) = mpsc::channel();
    let guard = on_retire(move || wake.send(()).unwrap());
    drop(bench.load(&rust_plugin(&[])));
    assert!(woken.try_recv().is_err(), "that image had nothing on the worker");
    drop(image);
    woken.try_recv().unwrap();
    drop(guard);
    assert_eq!(woken.try_recv(), Err(mpsc::TryRecvError::Disconnected));

    assert!(!wait_for_unloads(Duration::from_millis(20)));
    let [held] = &lingering()[..] else { panic!("{:?}", lingering()) };
    assert!(held.module == "spinner" && held.cause.contains("destructors") && !held.permanent);
    assert_eq!(take_callers(), []);

    GATE.wait();
    bench.assert_all_unloaded();
    GATE.wait();
    assert_eq!(take_callers(), [worker.join().unwrap()]);
}

#[test]
fn a_thread_that_ends_runs_its_destructors() {
    let bench = Bench::new();
    let image = bench.load(&rust_plugin(&[]));
    let work = || {
        call(&image, c"thread-local", note_caller);
        this_thread()
    };
    let worker = thread::scope(|scope| scope.spawn(work).join().unwrap());
    assert_eq!(take_callers(), [worker]);

    call(&image, c"scoped", note_caller);
    drop(image);
    bench.assert_all_unloaded();
    assert!(matches!(take_callers()[..], [scoped] if scoped != this_thread()));
}

#[test]
fn an_image_stays_until_its_detached_thread_ends() {
    let bench = Bench::new();
    let image = bench.load(&rust_plugin(&[]));
    call(&image, c"detached", wait_at_gate);
    drop(image);
    assert!(!wait_for_unloads(Duration::from_millis(20)));
    assert!(lingering()[0].cause.contains("still running"));
    assert!(bench.mappings() > 0 && bench.copies() == 1);
    GATE.wait();
    bench.assert_all_unloaded();
    assert_eq!(lingering(), []);
}

#[test]
fn constructors_run_once_and_their_threads_are_followed() {
    let bench = Bench::new();
    let head = "#include <pthread.h>
        #include <semaphore.h>
        static sem_t go; static void (*call_back)(void); static long runs; static pthread_key_t key;
        static void destroy(void *value) { call_back(); }
        static void *work(void *unused) {
            sem_wait(&go); pthread_setspecific(key, &go); pthread_exit(0);
        }
        __attribute__((constructor)) static void start(void) {
            pthread_t thread; runs++; sem_init(&go, 0, 0); pthread_key_create(&key, destroy);
            pthread_create(&thread, 0, work, 0); pthread_detach(thread);
        }";
    let body = "call_back = callback; sem_post(&go); return runs;";
    let image = bench.load(&bench.c_plugin("libeager.so", head, body, &[]));
    assert_eq!(call(&image, c"", wait_at_gate), 1);
    drop(image);
    assert!(lingering()[0].cause.contains("still running"));
    GATE.wait();
    bench.assert_all_unloaded();

    let rust = bench.load(&rust_plugin(&[]));
    assert_eq!(call(&rust, c"arguments", nothing), std::env::args_os().count());
}

#[test]
fn keys_without_destructors_are_deleted_too() {
    let bench = Bench::new();
    let body = "pthread_key_t key; long made = 0;
        while (made < 400 && pthread_key_create(&key, 0) == 0) made++;
        return made;";
    let plugin = bench.c_plugin("libkeys.so", "#include <pthread.h>", body, &[]);
    for _ in 0..4 {
        assert_eq!(call(&bench.load(&plugin), c"", nothing), 400);
        bench.assert_all_unloaded();
    }
}

#[test]
fn empty_maps_stay_readable_during_and_after_the_unload() {
    let bench = Bench::new();
    let builds = two_builds();
    let (latest, done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let assert_empty = |address: usize| {
        // SAFETY: the fixture, built by the same compiler, leaked this map.
        let map = unsafe { &*std::ptr::with_exposed_provenance::<HashMap<u32, u32>>(address) };
        assert_eq!(std::hint::black_box(map).iter().next(), None);
        // SAFETY: the copy is empty, so it owns nothing. Inserting reads the control group.
        let mut copy = unsafe { std::ptr::read(map) };
        assert_eq!(copy.remove(&1), None);
    };
    let mut maps = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Acquire) {
                match latest.load(Ordering::Acquire) {
                    0 => thread::yield_now(),
                    address => assert_empty(address),
                }
            }
        });
        for build in builds.iter().cycle().take(40) {
            let image = bench.load(build);
            // Unwinding finds its tables by address, where earlier images have been.
            assert_ne!(call(&image, c"panic", nothing), 0);
            maps.push(call(&image, c"empty-map", nothing));
            latest.store(maps[maps.len() - 1], Ordering::Release);
            image.keep_empty_maps();
            drop(image);
            wait_for_unloads(TIMEOUT);
        }
        done.store(true, Ordering::Release);
    });
    bench.assert_all_unloaded();
    maps.into_iter().for_each(assert_empty);
    let views = fs::read_to_string("/proc/self/maps").unwrap().matches("tombstone").count();
    assert!((40..=80).contains(&views), "{views}");
}

#[test]
fn constants_that_follow_the_code_are_kept_without_the_code() {
    let bench = Bench::new();
    let head = "static const _Alignas(16) long group[2] = { -1, -1 };";
    let body = "return *what ? (long)group : (long)run;";
    let image = bench.load(&bench.c_plugin("libc-layout.so", head, body, &["-fuse-ld=bfd"]));
    let (code, group) = (call(&image, c"", nothing), call(&image, c"group", nothing));
    assert!(code < group);
    image.keep_empty_maps();
    drop(image);
    bench.assert_all_unloaded();
    // SAFETY: keeping this readable is what `keep_empty_maps` promises.
    assert_eq!(unsafe { *std::ptr::with_exposed_provenance::<[i64; 2]>(group) }, [-1, -1]);
}

#[test]
fn each_backtrace_names_its_own_builds_line() {
    static TRACE: Mutex<Option<Backtrace>> = Mutex::new(None);
    extern "C" fn capture() {
        *TRACE.lock().unwrap() = Some(Backtrace::capture());
    }

    let bench = Bench::new();
    let mut previous: Option<Backtrace> = None;
    let [small, large] = two_builds();
    for build in [small, large, rust_plugin(&["-Cdebuginfo=line-tables-only"])] {
        let image = bench.load(&build);
        let line = call(&image, c"panic", capture);
        let trace = TRACE.lock().unwrap().take().unwrap();
        let text = trace.resolve();
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[0], "   0: plugin::explode", "{text}");
        assert!(lines[1].ends_with(&format!("plugin.rs:{line}")), "{text}");
        assert!(text.contains("support::call"), "{text}");
        for noise in ["panicking", "catch_unwind", "short_backtrace", "start_thread"] {
            assert!(!text.contains(noise), "{text}");
        }
        if let Some(stale) = previous.replace(trace) {
            assert!(!stale.resolve().contains("plugin.rs"));
        }
        drop(image);
        bench.assert_all_unloaded();
    }
}

#[test]
fn an_unfinished_line_is_printed_whatever_the_allocator() {
    let output = succeed(&mut child_test("print_and_unload"));
    assert_eq!(output.matches("an unfinished line").count(), 2, "{output}");
}

#[test]
#[ignore = "a child process of another test"]
fn print_and_unload() {
    let bench = Bench::new();
    for flags in [&[][..], &["--cfg=own_allocator"]] {
        call(&bench.load(&rust_plugin(flags)), c"unfinished-line", nothing);
        bench.assert_all_unloaded();
    }
}
