//! A bad file gets one message with its path and the cause, and costs the game nothing.

use std::fs;

use crate::support::{Folder, Host, Plugin, Types, assert_mentions, constructor, library};

/// Replaces a running plugin's file by a bad one, and then by a good one.
#[track_caller]
fn assert_rejected(bad: &[u8], cause: &[&str]) {
    let v1 = Plugin::counter("game");
    let mut host = Host::run(&[&v1]);
    let count = host.assert_counts(&v1, "v1");
    assert_mentions(host.offer_file(&v1.file_name(), bad, "rejected").text("reason"), cause);
    host.catch_up();
    assert_eq!(host.assert_counts(&v1, "v1"), count + 1);
    host.reload(&v1.edit("v1", "v2"));
    assert_eq!(host.assert_counts(&v1, "v2"), count + 2);
    assert_eq!(host.events("rejected").len(), 1);
    host.quit();
}

fn good_bytes() -> Vec<u8> {
    Plugin::counter("game").edit("v1", "v2").bytes()
}

/// The counter, with an entry whose fields are these in place of the usual ones.
fn with_entry(fields: &str) -> Plugin {
    let entry = format!(
        "use rekindle_api::__derive::{{self as rk, abi::{{self, tables::{{self, Table}}}}}};
        unsafe extern \"C\" fn create(host: abi::Lookup, out: *mut abi::ModuleDesc) -> abi::Status {{
            unsafe {{ rk::create(host, out, || Box::new(Exported)) }}
        }}
        #[unsafe(no_mangle)]
        static rekindle_plugin_game: abi::Entry = abi::Entry {{ {fields}, ..rk::entry(create) }};"
    );
    let source = Plugin::counter("game").source();
    Plugin::from_source("game", &source).edit("export_module!(Exported);", &entry)
}

#[test]
fn files_that_stay_incomplete() {
    let (v1, whole) = (Plugin::counter("game"), good_bytes());
    let half = &whole[..whole.len() / 2];
    let zeroed = [half, &vec![0; whole.len() - half.len()]].concat();
    let cases = [("game", half, "truncated"), ("a", &[], "empty"), ("b", &zeroed, "zeros")]
        .map(|(name, bytes, cause)| (library(name), bytes, cause));
    let mut host = Host::run(&[&v1]);
    for (name, bytes, _) in &cases {
        host.write(format!("plugins/{name}"), bytes);
    }
    for (name, _, cause) in cases {
        let rejected = host.wait_for("rejected", |event| event.text("path").ends_with(&name));
        assert_mentions(rejected.text("reason"), &[cause]);
    }
    host.assert_counts(&v1, "v1");
    host.offer_file(&v1.file_name(), &whole, "reloaded");
    assert_eq!(host.events("rejected").len(), 3);
    host.quit();
}

#[test]
fn garbage() {
    assert_rejected("not a library\n".repeat(100).as_bytes(), &["not a library"]);
}

#[test]
fn another_architecture() {
    let mut bytes = good_bytes();
    // The PE header's offset is at 60, and its machine is four bytes in.
    let (at, machine, name) = match cfg!(windows) {
        true => (usize::from(bytes[60]) + 256 * usize::from(bytes[61]) + 4, 0xaa64, "aarch64"),
        false => (18, 243, "riscv"),
    };
    bytes[at..][..2].copy_from_slice(&u16::to_le_bytes(machine));
    assert_rejected(&bytes, &["architecture", name]);
}

#[test]
fn a_library_that_is_no_plugin_and_whose_code_must_not_run() {
    let library = Plugin::from_source("game", &constructor("std::process::abort()"));
    assert_rejected(&library.bytes(), &["export_module!"]);
}

#[test]
fn another_major_version() {
    let plugin = with_entry("version: abi::Version { major: 2, minor: 3 }");
    assert_rejected(&plugin.bytes(), &["2.3", "1.1"]);
}

#[test]
fn a_plugin_that_needs_a_newer_host() {
    let plugin = with_entry(
        r#"version: abi::Version { major: 1, minor: 99 },
        needs: abi::Slice::new(&[abi::Need { name: abi::Str::of("rekindle.future/1"), layout: std::ptr::null() }])"#,
    );
    assert_rejected(&plugin.bytes(), &["1.99", "1.1", "rekindle.future/1"]);
}

#[test]
fn a_plugin_that_knows_fewer_tables_runs() {
    let plugin = with_entry("needs: abi::Slice::new(&[tables::Report::NEED, tables::App::NEED])");
    Host::run(&[&plugin]).assert_counts(&plugin, "v1");
}

#[cfg(target_os = "linux")]
#[test]
fn a_library_that_it_links_is_absent() {
    let (mut bytes, linked) = (good_bytes(), b"libgcc_s.so");
    let at = bytes.windows(linked.len()).position(|text| text == linked).unwrap();
    bytes[at..][..linked.len()].copy_from_slice(b"libnever.so");
    assert_rejected(&bytes, &["libnever.so"]);
}

#[test]
fn two_types_with_one_identity() {
    let plugin = Plugin::counter("game").items(
        r#"mod red { #[derive(rekindle_api::Reflect)] #[reflect(name = "Team")] struct Team; }
        mod blue { #[derive(rekindle_api::Reflect)] #[reflect(name = "Team")] struct Team(u8); }"#,
    );
    assert_rejected(&plugin.bytes(), &["game::red::Team", "game::blue::Team", "name ="]);
}

#[test]
fn a_plugin_that_depends_on_another_plugins_crate() {
    let other = Types::new(
        "other",
        r#"pub struct Other;
        impl Module for Other {
            fn name(&self) -> &'static str { "other" }
            fn build(&self, _: &mut App) {}
        }
        export_module!(Other);"#,
    );
    let plugin = Plugin::counter("game").uses(&other).items("use other::Other;");
    assert_rejected(&plugin.bytes(), &["rekindle_plugin_other", "export_module!"]);
}

#[test]
fn a_second_file_with_the_same_module_name_takes_over_only_when_the_first_goes() {
    let v1 = Plugin::counter("game");
    let mut host = Host::run(&[&v1]);
    let rejected = host.offer_file(&library("a_copy"), &good_bytes(), "rejected");
    assert_mentions(rejected.text("reason"), &[&v1.file_name()]);
    let count = host.assert_counts(&v1, "v1");

    host.uninstall(&v1);
    host.wait_until("the second file", |event| {
        event.kind().ends_with("loaded") && event.text("path").ends_with(&library("a_copy"))
    });
    assert_eq!(host.assert_counts(&v1, "v2"), count + 1);
    host.quit();
}

#[test]
fn a_folder_named_like_a_library() {
    let plugin = Plugin::counter("game");
    let mut host = Host::run(&[]);
    fs::create_dir(host.path_of(&plugin)).unwrap();
    assert_mentions(host.wait("rejected").to_string(), &[&plugin.file_name(), "folder"]);
    fs::remove_dir(host.path_of(&plugin)).unwrap();
    host.offer(&plugin, "loaded");
    assert_eq!(host.events("rejected").len(), 1);
    host.quit();
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_to_itself() {
    let mut host = Host::run(&[]);
    std::os::unix::fs::symlink("loop.so", host.path("plugins/loop.so")).unwrap();
    assert_mentions(host.wait("rejected").to_string(), &["loop.so", "cannot be read"]);
    host.quit();
}

#[cfg(target_os = "linux")]
#[test]
fn an_unreadable_file_loads_once_it_can_be_read() {
    use std::os::unix::fs::PermissionsExt;

    let plugin = Plugin::counter("game");
    let folder = Folder::with(&[&plugin]);
    let path = folder.path_of(&plugin);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o000)).unwrap();
    let mut command = folder.host_command("run", &[]);
    if fs::read(&path).is_ok() {
        // The superuser reads every file, unless it gives that up.
        let mut humble = std::process::Command::new("setpriv");
        humble.arg("--bounding-set=-dac_override,-dac_read_search");
        humble.arg(command.get_program()).args(command.get_args()).current_dir(folder.root());
        humble.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command = humble;
    }
    let mut host = Host::spawn(&folder, command);
    assert_mentions(host.wait("rejected").to_string(), &["libgame.so", "Permission denied"]);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    host.wait("loaded");
    host.quit();
}

#[test]
fn a_host_that_starts_with_a_broken_plugin_runs_the_others_and_loads_it_when_mended() {
    let (good, mended) = (Plugin::counter("other"), Plugin::counter("game"));
    let mut host = Folder::with(&[&good, &mended.build("panic!();")]).run(&[]);
    assert_eq!(host.events("rejected").len(), 1);
    host.assert_counts(&good, "v1");
    host.offer(&mended, "loaded");
    assert_eq!(host.assert_counts(&mended, "v1"), 1);
    assert_eq!(host.status_of("problems", "path"), [""; 0]);
    host.quit();
}
