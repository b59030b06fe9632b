//! The Rust API of the published crates, against each release's record of it.
//!
//! It reads rustdoc's JSON, whose format is tied to the compiler, so a plain `cargo test` does not
//! run it. It also fails on any of rustdoc's warnings.

#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use cargo_metadata::MetadataCommand;

/// Methods that now take all that they took, and more. Their lines differ from a release's, and the tests of
/// the `App` call them in the former ways.
const WIDENED: [&str; 6] = [
    "App::add_system",
    "SystemBuilder<'a>::after",
    "SystemBuilder<'a>::after_if_present",
    "SystemBuilder<'a>::before",
    "SystemBuilder<'a>::before_if_present",
    "Systems<'_>::replace",
];

/// Structs that have always had a private field, so that no literal or pattern lists all of theirs.
const PARTLY_PRIVATE: [&str; 2] = ["rekindle_api::App", "rekindle_api::prelude::App"];

/// Every public item of every published library, a line each.
fn present_api() -> BTreeSet<String> {
    let workspace = MetadataCommand::new().no_deps().exec().unwrap();
    // Only rustdoc may see the variable. Build scripts watch it, and would have all compiled again.
    let rustdoc = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rustdoc-with-json");
    fs::write(&rustdoc, "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc \"$@\"\n").unwrap();
    fs::set_permissions(&rustdoc, fs::Permissions::from_mode(0o755)).unwrap();
    let documented = Command::new(env!("CARGO"))
        .args(["doc", "--locked", "--no-deps", "--workspace", "--lib"])
        .env("RUSTDOC", rustdoc)
        .env("RUSTDOCFLAGS", "-Dwarnings -Zunstable-options --output-format=json")
        .status();
    assert!(documented.unwrap().success());

    let published = workspace.packages.iter().filter(|package| package.publish.is_none());
    // It is a part of `rekindle`, with no API of its own.
    let published = published.filter(|package| *package.name != "rekindle-loader");
    let libraries = published.flat_map(|it| &it.targets).filter(|it| it.is_lib() || it.is_rlib());
    let items = |name: &str| {
        let json = workspace.target_directory.join(format!("doc/{name}.json"));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
        api.unwrap().into_items().map(|item| without_private_modules(&item.to_string()))
    };
    let all = libraries.flat_map(|library| items(&library.name));
    // The prelude's `Result` is another name for std's.
    let all = all.map(|line| line.replace("rekindle_api::Result<", "core::Result<"));
    // Stable Rust cannot name these traits.
    all.filter(|line| !line.contains("::Freeze for ") && !line.contains("::UnsafeUnpin for "))
        .collect()
}

/// Rustdoc names another crate's type by the module that defines it, which may move.
fn without_private_modules(line: &str) -> String {
    let parts: Vec<_> = line.split("::").collect();
    let is_private = |at: usize| {
        let is_word = parts[at].chars().all(|c| c.is_lowercase() || c.is_numeric() || c == '_');
        let is_public = ["prelude", "schema", "tables"].contains(&parts[at]);
        (1..parts.len() - 1).contains(&at) && is_word && !is_public
    };
    (0..parts.len())
        .filter(|&at| !is_private(at))
        .map(|at| parts[at])
        .collect::<Vec<_>>()
        .join("::")
}

/// The path that follows `opening`, as `a::B` in `pub struct a::B<T>`.
fn path_after<'a>(opening: &str, line: &'a str) -> Option<&'a str> {
    let rest = line.split_once(opening)?.1;
    let end = rest.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(rest.len());
    Some(rest[..end].trim_end_matches(':'))
}

/// Whether a type has a method from a trait that provides it, so that rustdoc lists it only with the trait.
fn is_provided(method: &str, present: &BTreeSet<String>) -> bool {
    let Some((owner, _)) = path_after("pub fn ", method).and_then(|path| path.rsplit_once("::"))
    else {
        return false;
    };
    let ending = format!(" for {owner}");
    let mut traits =
        present.iter().filter_map(|line| line.strip_prefix("impl ")?.strip_suffix(&ending));
    traits.any(|name| present.contains(&method.replacen(owner, name, 1)))
}

/// Whether a released method is one of [`WIDENED`], and is still there.
fn is_widened(method: &str, present: &BTreeSet<String>) -> bool {
    let is_line_of = |line: &str, name: &str| {
        let rest = line.strip_prefix("pub fn rekindle_api::").and_then(|it| it.strip_prefix(name));
        rest.is_some_and(|rest| rest.starts_with(['(', '<']))
    };
    let mut names = WIDENED.iter().filter(|name| is_line_of(method, name));
    names.any(|name| present.iter().any(|line| is_line_of(line, name)))
}

/// What in `present` would keep a program for `released` from compiling.
fn breaks(released: &BTreeSet<String>, present: &BTreeSet<String>) -> Vec<String> {
    // A new field or variant breaks literals and matches of these.
    let closed = released.iter().filter(|line| !line.contains("#[non_exhaustive]"));
    let closed: BTreeSet<_> = closed
        .filter_map(|line| path_after("pub enum ", line).or(path_after("pub struct ", line)))
        .filter(|path| !PARTLY_PRIVATE.contains(path))
        .collect();
    let grows_closed = |line: &&String| {
        let owner = path_after("pub ", line).and_then(|path| path.rsplit_once("::"));
        owner.is_some_and(|(owner, _)| {
            // So does a field of a variant.
            closed.contains(owner)
                || owner.rsplit_once("::").is_some_and(|(outer, _)| closed.contains(outer))
        })
    };
    let negative = |line: &&String| line.starts_with("impl") && line.contains(" !");
    let gone =
        released.difference(present).filter(|line| !negative(line) && !is_provided(line, present));
    let gone = gone.filter(|line| !is_widened(line, present));
    let grown = present.difference(released).filter(grows_closed);
    gone.map(|line| format!("- {line}")).chain(grown.map(|line| format!("+ {line}"))).collect()
}

fn lines(text: &str) -> BTreeSet<String> {
    text.lines().map(|line| line.trim().to_owned()).collect()
}

#[test]
fn programs_for_each_release_still_compile() {
    let present = present_api();
    if let Some(file) = std::env::var_os("REKINDLE_RECORD_API") {
        fs::write(file, present.iter().flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let releases = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = releases.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let found = breaks(&lines(&fs::read_to_string(release.join("api.txt")).unwrap()), &present);
        assert!(found.is_empty(), "since {}:\n{}", release.display(), found.join("\n"));
    }
}

#[test]
fn only_additions_that_no_program_can_notice_pass() {
    let released = "pub enum a::Closed\npub a::Closed::One\npub a::Closed::One::x: u8
        #[non_exhaustive] pub struct a::Open<T>\npub fn a::run(u8)
        impl !core::marker::Send for a::Closed";
    let passes = |text: String| breaks(&lines(released), &lines(&text)).is_empty();
    for added in ["pub a::Open::more: u8", "pub fn a::Closed::new() -> Self", "pub struct a::New"] {
        assert!(passes(format!("{released}\n{added}")), "{added}");
    }
    assert!(passes(released.replace("impl !", "impl ")));
    for added in ["pub a::Closed::Two(u8)", "pub a::Closed::One::y: u8"] {
        assert!(!passes(format!("{released}\n{added}")), "{added}");
    }
    assert!(!passes(released.replace("run(u8)", "run(u16)")));
    assert!(!passes(released.replace("pub enum", "#[non_exhaustive] pub enum")));
}

#[test]
fn a_method_may_move_into_its_trait() {
    let released = lines("impl a::Named for a::Thing\npub fn a::Thing::name() -> u8");
    let passes = |rest: &str| {
        breaks(&released, &lines(&format!("impl a::Named for a::Thing\n{rest}"))).is_empty()
    };
    assert!(passes("pub fn a::Named::name() -> u8"));
    assert!(!passes("pub fn a::Named::name() -> u16") && !passes("pub fn a::Other::name() -> u8"));
}

#[test]
fn only_a_listed_method_may_widen_and_none_may_go() {
    let passes = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|it| lines(&format!("pub fn rekindle_api::App::{it}")));
        breaks(&old, &new).is_empty()
    };
    assert!(passes("add_system(u8)", "add_system<R>(R)"));
    assert!(!passes("add_system(u8)", "add_systems(u8)") && !passes("exit(u8)", "exit<R>(R)"));
}

#[test]
fn a_type_may_move_between_private_modules() {
    let line = "pub fn a::tables::T::get(&b::app::App, glam::f32::sse2::quat::Quat) -> b::x::Y";
    assert_eq!(
        without_private_modules(line),
        "pub fn a::tables::T::get(&b::App, glam::Quat) -> b::Y"
    );
}
