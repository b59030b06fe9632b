//! The end of a process, which must not overlap with unloading.
#![allow(unsafe_code)]

mod support;

use std::sync::Mutex;
use std::time::Duration;

use rekindle_loader::{Image, wait_for_unloads};
use support::*;

#[test]
fn nothing_is_unloaded_once_the_process_has_begun_to_exit() {
    let said = succeed(&mut child_test("drop_an_image_during_the_exit"));
    assert!(said.contains("unloaded: false"), "{said}");
}

#[test]
#[ignore = "a child process of another test"]
fn drop_an_image_during_the_exit() {
    static LAST: Mutex<Option<Image>> = Mutex::new(None);
    extern "C" fn drop_it() {
        drop(LAST.lock().unwrap().take().unwrap());
        println!("unloaded: {}", wait_for_unloads(Duration::from_millis(300)));
    }
    // SAFETY: it is a function of this program. Being first, it runs after the loader's handler.
    unsafe { libc::atexit(drop_it) };
    let bench = Bench::new();
    let image = bench.load(&bench.c_plugin("a.so", "", "return 0;", &[]));
    *LAST.lock().unwrap() = Some(image);
}
