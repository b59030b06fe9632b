//! What is different on Windows: locks, debug information, neighbours and thread-locals.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::run::private_files;
use crate::support::*;

/// Opens a file as a linker does, which fails if anything else has it open or mapped.
fn claim(path: &Path) -> std::io::Result<File> {
    File::options().read(true).write(true).share_mode(0).open(path)
}

#[track_caller]
fn running_copy(host: &mut Host) -> PathBuf {
    host.wait_for_builds(1);
    let mut files = system::mapped_files(host.game_pid()).into_iter();
    files.find(|file| file.to_string_lossy().contains(".build-")).unwrap()
}

fn find(bytes: &[u8], text: &str) -> Option<usize> {
    bytes.windows(text.len()).position(|part| part == text.as_bytes())
}

/// A build that names its debug information by its whole path, as Microsoft's linker has it.
fn with_pdb_at(plugin: &Plugin, pdb: &Path) -> Vec<u8> {
    let room = format!("{}.pdb", "x".repeat(200));
    let option = if cfg!(target_env = "msvc") { "/PDBALTPATH:" } else { "-Wl,--pdb=" };
    let mut bytes = plugin.flag(&format!("-Clink-arg={option}{room}")).bytes();
    let at = find(&bytes, &room).unwrap();
    let mut path = pdb.to_str().unwrap().as_bytes().to_vec();
    path.resize(room.len(), 0);
    bytes[at..][..room.len()].copy_from_slice(&path);
    bytes
}

#[test]
fn a_debugger_is_led_to_copies_and_neither_original_is_locked() {
    let v1 = Plugin::counter("game")
        .system("blow", r#"if std::fs::remove_file("armed").is_ok() { std::process::abort() }"#);
    let mut host = Host::run(&[]);
    let (library, pdb) = (host.path_of(&v1), host.path("symbols").join("game.pdb"));
    let mut former = None;
    for (build, version, kind) in [(&v1, "v1", "loaded"), (&v1.edit("v1", "v2"), "v2", "reloaded")]
    {
        host.write(&pdb, version);
        host.offer_file(&v1.file_name(), &with_pdb_at(build, &pdb), kind);
        let copy = running_copy(&mut host);
        let bytes = fs::read(&copy).unwrap();
        assert!(find(&bytes, "game.pdb\0").is_some() && find(&bytes, "symbols\\game").is_none());
        assert_eq!(fs::read_to_string(copy.with_file_name("game.pdb")).unwrap(), version);
        assert!(claim(&copy).is_err(), "a loaded library is locked");
        eventually("free originals", || claim(&library).is_ok() && claim(&pdb).is_ok());
        if let Some(former) = former.replace(copy) {
            eventually("the old copies to go", || !former.parent().unwrap().exists());
        }
    }
    // The changed copy is still known for that file's build.
    host.write("armed", "");
    assert_eq!(host.wait("faulted").text("module"), "game");
    host.wait("recovered");
    host.catch_up();
    assert_eq!(host.events("reloaded").len(), 1);
    host.quit();
    assert_eq!(private_files(&host), [""; 0]);
}

#[test]
fn a_file_that_the_linker_has_to_itself_loads_when_it_is_closed() {
    let v1 = Plugin::counter("game");
    let (bytes, mut host) = (v1.edit("v1", "v2").bytes(), Host::run(&[&v1]));
    let mut file = eventually_within(timeout(), "the file", || claim(&host.path_of(&v1)).ok());
    std::io::Write::write_all(&mut file, &bytes).unwrap();
    file.set_len(bytes.len() as u64).unwrap();
    let frames = host.get("Count.frames").as_u64().unwrap();
    host.wait_value("Count.frames", |now| now.as_u64() > Some(frames + 10));
    drop(file);
    host.wait("reloaded");
    host.assert_counts(&v1, "v2");
    host.quit();
}

#[test]
fn a_library_beside_the_plugin_is_found_and_not_locked() {
    let plugin = Plugin::new("game")
        .items(r#"#[link(name = "helper", kind = "raw-dylib")] unsafe extern "C" { safe fn answer() -> i32; }"#)
        .show("answer()");
    let folder = Folder::new();
    folder.write("helper.c", "__declspec(dllexport) int answer(void) { return 42; }");
    let mut cc = Command::new("cc");
    Finished::run(cc.args(["-shared", "helper.c", "-o", "helper.bin"]).current_dir(folder.root()))
        .success();
    let mut host = folder.run(&[]);
    assert_mentions(host.reject(&plugin), &["needs helper.dll", "beside the plugin"]);

    let helper = host.write("plugins/helper.dll", fs::read(host.path("helper.bin")).unwrap());
    host.offer(&plugin.rebuilt(), "loaded");
    host.reload(&plugin);
    host.wait_for_builds(1);
    assert_eq!(host.shown(&plugin), "42");
    eventually("a free original", || claim(&helper).is_ok());
    host.quit();
}

const SLOTS: &str = r#"unsafe extern "system" {
    safe fn TlsAlloc() -> u32;
    safe fn TlsGetValue(slot: u32) -> usize;
    safe fn TlsSetValue(slot: u32, value: usize) -> i32;
    safe fn FlsAlloc(destroy: Option<extern "system" fn(usize)>) -> u32;
    safe fn FlsSetValue(slot: u32, value: usize) -> i32;
}"#;

#[test]
fn thread_locals_and_fiber_locals_are_destroyed_on_the_thread_that_has_them() {
    let plugin = Plugin::new("game")
        .items(SLOTS)
        .items(
            r#"unsafe extern "system" { safe fn GetCurrentThreadId() -> u32; }
            struct Local(u32);
            impl Drop for Local {
                fn drop(&mut self) { info!("dropped at home: {}", self.0 == GetCurrentThreadId()) }
            }
            thread_local!(static LOCAL: Local = Local(GetCurrentThreadId()));
            extern "system" fn destroy(thread: usize) {
                info!("destroyed at home: {}", thread == GetCurrentThreadId() as usize)
            }"#,
        )
        .start("LOCAL.with(|_| {});")
        .start("FlsSetValue(FlsAlloc(Some(destroy)), GetCurrentThreadId() as usize);");
    let mut host = Host::run(&[&plugin]);
    host.delete(&plugin);
    host.wait_for_builds(0);
    assert_eq!(host.logs("game"), ["destroyed at home: true", "dropped at home: true"]);
    host.quit();
}

#[test]
fn thread_local_slots_are_given_back() {
    // Four such builds have more than a process may.
    let v1 = Plugin::counter("game")
        .items(SLOTS)
        .resume("assert!((0..300).all(|_| TlsAlloc() != u32::MAX));")
        .resume("assert!((0..1100).all(|_| FlsAlloc(None) != u32::MAX));");
    let builds = [v1.rebuilt(), v1];
    let mut host = Host::run(&[&builds[1]]);
    for build in builds.iter().cycle().take(8) {
        host.reload(build);
        host.wait_for_builds(1);
    }
    host.assert_counts(&builds[0], "v1");
    host.quit();
    assert_eq!(host.events("faulted"), []);
}

#[test]
fn a_fiber_locals_destructor_runs_until_its_build_has_gone_and_not_after() {
    let owner = Plugin::new("owner")
        .items(SLOTS)
        .items(r#"extern "system" fn destroy(value: usize) { info!("destroyed {value}") }"#)
        .start(r#"std::fs::write("slot", FlsAlloc(Some(destroy)).to_string()).unwrap();"#);
    let guest = Plugin::new("guest").items(SLOTS).start(
        r#"let slot = std::fs::read_to_string("slot").unwrap().parse().unwrap();
        std::thread::spawn(move || FlsSetValue(slot, 1)).join().unwrap();
        let late = std::thread::spawn(move || {
            FlsSetValue(slot, 2);
            info!("set");
            while !std::path::Path::new("stop").exists() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        std::thread::spawn(|| info!("ended: {:?}", late.join()));"#,
    );
    let mut host = Host::run(&[&owner]);
    host.offer(&guest, "loaded");
    eventually("a value", || host.logs("guest") == ["set"]);
    host.delete(&owner);
    host.wait_for_builds(1);
    host.write("stop", "");
    host.wait_log("ended");
    host.quit();
    assert_eq!(host.logs("owner"), ["destroyed 1"]);
    assert_eq!(host.events("faulted"), []);
}

#[test]
fn a_build_with_too_many_fiber_local_destructors_stays() {
    let plugin = Plugin::new("game")
        .items(SLOTS)
        .items(r#"extern "system" fn destroy(_: usize) {}"#)
        .start("assert!((0..33).all(|_| FlsAlloc(Some(destroy)) != u32::MAX));");
    let mut host = Host::run(&[&plugin]);
    host.delete(&plugin);
    host.wait_log("`FlsFree`");
    assert_eq!(host.mapped_builds(), 1);
    host.quit();
}

#[test]
fn a_build_that_stays_leaves_alone_the_slots_that_it_gave_back() {
    let shared = Types::new(
        "shared",
        "#[derive(Reflect, Default)] pub struct Map(pub std::collections::HashMap<u8, u8>);",
    );
    let plugin =
        |name| Plugin::new(name).uses(&shared).build("app.init_resource::<shared::Map>();");
    // Windows calls every library that is loaded when a thread ends, as std's destructors need.
    let old = plugin("old")
        .items(SLOTS)
        .items(
            r#"static OWN: std::sync::OnceLock<[u32; 32]> = std::sync::OnceLock::new();
            extern "system" fn look(_: usize, _: u32, _: usize) {
                if OWN.get().into_iter().flatten().any(|slot| TlsGetValue(*slot) == 16) {
                    std::fs::write("seen", "").unwrap();
                }
            }
            #[used] #[unsafe(link_section = ".CRT$XLAB")]
            static LOOK: extern "system" fn(usize, u32, usize) = look;"#,
        )
        .start("OWN.get_or_init(|| std::array::from_fn(|_| TlsAlloc()));")
        .start("app.insert_resource(shared::Map::default());");
    let heir = Plugin::new("heir").items(SLOTS).start(
        r#"let fill = || (0..64).all(|_| TlsSetValue(TlsAlloc(), 16) != 0);
        info!("filled: {:?}", std::thread::spawn(fill).join());"#,
    );
    let mut host = Host::run(&[&plugin("keeper")]);
    host.offer(&old, "loaded");
    host.step(1);
    host.ctl(&["remove", "old"]);
    assert_mentions(host.wait_log("stays in memory").text("message"), &["old", "hash maps"]);
    host.offer(&heir, "loaded");
    host.quit();
    assert_eq!(host.logs("heir"), ["filled: Ok(true)"]);
    assert!(!host.path("seen").exists());
}

#[test]
fn a_build_whose_c_library_started_a_thread_stays_under_it() {
    let v2 = Plugin::counter("game");
    let v1 = v2
        .items(
            r#"unsafe extern "C" { safe fn _beginthread(main: extern "C" fn(usize), stack: u32, argument: usize) -> usize; }
            extern "C" fn idle(_: usize) {
                loop { std::thread::sleep(std::time::Duration::from_millis(1)) }
            }"#,
        )
        .resume("_beginthread(idle, 0, 0);");
    let mut host = Host::run(&[&v1]);
    host.reload(&v2);
    assert_mentions(host.wait_log("stays in memory").text("message"), &["game", "CreateThread"]);
    host.assert_counts(&v2, "v1");
    host.quit();
}

#[test]
fn a_build_whose_constructor_started_a_thread_stays_under_it() {
    let v2 = Plugin::counter("game");
    let v1 = v2.items(&constructor(
        "std::thread::spawn(|| loop { std::thread::sleep(std::time::Duration::from_millis(1)) });",
    ));
    let mut host = Host::run(&[&v1]);
    host.reload(&v2);
    assert_mentions(host.wait_log("stays in memory").text("message"), &["game", "constructors"]);
    assert_eq!(host.mapped_builds(), 2);
    host.assert_counts(&v2, "v1");
    host.quit();
}

#[test]
fn a_constructor_that_crashes_is_a_rejection_and_no_restart() {
    let v1 = Plugin::counter("game");
    let mut host = Host::run(&[&v1]);
    let fatal = v1.items(&constructor("unsafe { (16 as *mut u8).write_volatile(1) };"));
    assert_mentions(host.reject(&fatal), &["constructors"]);
    host.assert_counts(&v1, "v1");
    host.quit();
}

#[test]
fn a_library_that_is_cut_or_zeroed_anywhere_is_incomplete() {
    use rekindle::loader::{FileError, LibraryFile, PrivateDir};

    let folder = Folder::new();
    let private = PrivateDir::within(folder.runtime_dir()).unwrap();
    let stage = |bytes: &[u8]| {
        LibraryFile::stage(&private, &folder.write("game.dll", bytes), "rekindle_plugin_")
    };
    let plugin = Plugin::counter("game");
    for whole in [plugin.bytes(), plugin.flag("-Clink-arg=-s").bytes()] {
        stage(&whole).unwrap();
        let written = whole.iter().rposition(|byte| *byte != 0).unwrap() - 4;
        for cut in (0..400).step_by(7).chain((400..written).step_by(written / 24)).chain([written])
        {
            let mut bytes = whole[..cut].to_vec();
            assert!(matches!(stage(&bytes), Err(FileError::Incomplete(_))), "cut at {cut}");
            bytes.resize(whole.len(), 0);
            let staged = stage(&bytes).map(drop);
            assert!(
                matches!(staged, Err(FileError::Incomplete(_))),
                "zeros from {cut}: {staged:?}"
            );
        }
    }
}
