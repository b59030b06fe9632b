//! Plugins that were built against other versions of the ABI's source.

use std::fs;
use std::path::Path;
use std::process::Command;

use rekindle_abi::VERSION;

use crate::support::{Finished, Folder, Host, api_flags, assert_mentions, library};

/// A plugin on the bare tables. It logs in `build`, and needs what `NEEDS` lists.
const PLUGIN: &str = r#"
use std::ffi::c_void;
use tables::Table;

unsafe extern "C" fn create(lookup: Lookup, out: *mut ModuleDesc) -> Status {
    unsafe extern "C" fn attach(_: *mut c_void, _: *const Connection) -> Status { Status::OK }
    unsafe extern "C" fn sibling(_: *mut c_void, _: *mut ModuleDesc) -> Status { Status::FAILED }
    unsafe extern "C" fn release(_: *mut c_void) -> Status { Status::OK }
    unsafe extern "C" fn invoke(data: *mut c_void, stage: Stage) -> Status {
        let lookup: Lookup = std::mem::transmute(data);
        let report = &*(lookup.table)(Str::of(tables::Report::NAME)).cast::<tables::Report>();
        let has_music = !(lookup.table)(Str::of("rekindle.music/1")).is_null();
        if stage == Stage::BUILD {
            (report.log)(Str::of("bare"), 3, Str::of(&format!("{VERSION}, music: {has_music}")));
        }
        Status::OK
    }
    out.write_bytes(0, 1);
    (*out).data = lookup.table as *mut c_void;
    (*out).name = Str::of("bare");
    (*out).attach = attach;
    (*out).invoke = invoke;
    (*out).sibling = sibling;
    (*out).release = release;
    Status::OK
}

#[unsafe(no_mangle)]
static rekindle_plugin_bare: Entry =
    Entry { magic: MAGIC, version: VERSION, needs: Slice::new(NEEDS), create };
"#;

const LIST: &str = "\ntables! {";
const WITH_MUSIC: &str = r#"
#[repr(C)] #[derive(abi_stable::StableAbi)] pub struct Music { pub play: unsafe extern "C" fn(Context) }
tables! { Music = "rekindle.music/1","#;

/// Compiles the plugin into a copy of the ABI's crate, of this minor version and with one edit to
/// its tables.
fn built_against(minor: u32, (old, new): (&str, &str), needs: &str) -> Vec<u8> {
    let folder = Folder::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin-api/abi/src");
    for file in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap();
        let edit = |old: &str, new: &str| {
            assert!(text.contains(old), "the ABI has no `{old}`");
            text.replace(old, new)
        };
        let edited = match file.file_name().to_str() {
            Some("tables.rs") => edit(old, new),
            Some("entry.rs") => {
                edit(&format!("minor: {}", VERSION.minor), &format!("minor: {minor}"))
            }
            Some("lib.rs") => text + &PLUGIN.replace("NEEDS", needs),
            _ => text,
        };
        folder.write(file.file_name(), edited);
    }
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "lib.rs",
        "--edition=2024",
        "--crate-type=cdylib",
        "--cap-lints=allow",
        r#"--cfg=feature="layouts""#,
        "-o",
        "out",
    ]);
    rustc.env("CARGO_PKG_NAME", "rekindle-abi").env("CARGO_PKG_VERSION", format!("1.{minor}.0"));
    Finished::run(rustc.current_dir(folder.root()).args(api_flags()).arg("-Cstrip=debuginfo"))
        .success();
    fs::read(folder.path("out")).unwrap()
}

#[test]
fn a_plugin_from_before_a_table_was_added_runs() {
    let old = built_against(0, (r#"Layers = "rekindle.layers/1","#, ""), "tables::ALL");
    let mut host = Host::run(&[]);
    host.offer_file(&library("bare"), &old, "loaded");
    host.wait_log("1.0, music: false");
    host.quit();
}

#[test]
fn a_plugin_that_needs_a_later_table_is_refused_with_both_versions() {
    let new = built_against(VERSION.minor + 7, (LIST, WITH_MUSIC), "tables::ALL");
    let rejected = Host::run(&[]).offer_file(&library("bare"), &new, "rejected");
    let versions = [format!("1.{}", VERSION.minor + 7), VERSION.to_string()];
    assert_mentions(rejected.text("reason"), &[&versions[0], &versions[1], "rekindle.music/1"]);
}

#[test]
fn a_later_plugin_that_can_do_without_the_later_table_runs() {
    let new = built_against(VERSION.minor + 7, (LIST, WITH_MUSIC), "tables::ALL.split_at(1).1");
    let mut host = Host::run(&[]);
    host.offer_file(&library("bare"), &new, "loaded");
    host.wait_log("music: false");
    host.quit();
}

#[test]
fn a_table_that_was_changed_in_place_is_refused() {
    let edits = [
        ("table: u32, count: usize) -> Status,", "table: u32, count: u32) -> Status,"),
        ("task: Task) -> Status,", "task: Task) -> Status, pub more: extern \"C\" fn(),"),
    ];
    let mut host = Host::run(&[]);
    for edit in edits {
        let rejected = host.offer_file(
            &library("bare"),
            &built_against(VERSION.minor, edit, "tables::ALL"),
            "rejected",
        );
        assert_mentions(rejected.text("reason"), &["rekindle.scene/1"]);
    }
}
