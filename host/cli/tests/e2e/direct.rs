//! Builds that `dev` makes without cargo.

use std::fs;

use crate::dev::{hear, project_saying, saying};
use crate::project::Project;
use crate::support::*;

/// Two plugins on a chain of two crates. The first reaches `base` only through `middle`.
struct Sources {
    numbers: [u32; 4],
    warnings: [bool; 4],
    /// Whether a crate's number is in a file of its own.
    split: [bool; 4],
}

const FOLDERS: [&str; 4] = ["base", "middle", ".", "second"];

impl Sources {
    fn write(&self, project: &Project, at: usize, extra: &str) {
        let (folder, number) = (FOLDERS[at], self.numbers[at]);
        let mut items = format!("pub fn own() -> u32 {{ {number} }}");
        if self.split[at] {
            project.write(&format!("{folder}/src/part.rs"), &items);
            items = "mod part; pub use part::own;".into();
        }
        if self.warnings[at] {
            items += "\nfn unused() { let mut x = 1; }";
        }
        items += extra;
        let source = match at {
            0 => items,
            1 => items + "\n#[inline] pub fn sum() -> u32 { own() + chain_base::own() }",
            2 => saying("chain", &items, "own() + chain_middle::sum()"),
            _ => saying("chain-second", &items, "own() + chain_base::own()"),
        };
        project.write(&format!("{folder}/src/lib.rs"), source);
    }

    /// Waits until each plugin that an edit reaches has said its sum.
    fn hear_all(&self, host: &mut Host, edited: usize) {
        let [base, middle, first, second] = self.numbers;
        if edited != 3 {
            hear(host, &(first + middle + base).to_string());
        }
        if edited == 0 || edited == 3 {
            hear(host, &(second + base).to_string());
        }
    }
}

fn chain() -> Project {
    let project = Project::new("chain");
    project.rekindle(&["new", "second", "--name", "chain-second"]).success();
    let manifest = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
    project.write("base/Cargo.toml", manifest("chain-base"));
    project.write("middle/Cargo.toml", manifest("chain-middle") + "chain-base.path = '../base'");
    project.edit("Cargo.toml", "[dependencies]", "[dependencies]\nchain-middle.path = 'middle'");
    let needs = "[dependencies]\nchain-base.path = '../base'";
    project.edit("second/Cargo.toml", "[dependencies]", needs);
    project
}

/// The errors and warnings in a build's output, in no order, since crates compile side by side.
fn diagnostics(output: &str) -> Vec<&str> {
    let is_status = |line: &&str| {
        let verbs = ["Compiling", "Finished", "Blocking", "warning: build failed"];
        verbs.iter().any(|verb| line.trim_start().starts_with(verb))
    };
    let mut lines = Vec::from_iter(output.lines().filter(|line| !is_status(line)));
    lines.sort_unstable();
    lines
}

#[test]
fn random_edits_give_what_a_clean_build_would() {
    let (project, mut random) = (chain(), fastrand::Rng::with_seed(18));
    let mut sources = Sources { numbers: [1, 2, 3, 4], warnings: [false; 4], split: [false; 4] };
    (0..4).for_each(|at| sources.write(&project, at, ""));
    let mut host = project.dev(&[]);
    sources.hear_all(&mut host, 0);

    for round in 1..=10 {
        // The first rounds reach every crate.
        let at = if round <= 4 { round - 1 } else { random.usize(..4) };
        sources.numbers[at] = 100 * round as u32;
        (sources.warnings[at], sources.split[at]) = (random.bool(), random.bool());
        host.skip_events();
        if round % 4 == 0 {
            sources.write(&project, at, "\nconst WRONG: u8 = \"text\";");
            let failed = host.wait("build_failed");
            assert_mentions(failed.text("diagnostics"), &["E0308", "could not compile `chain"]);
        }
        sources.write(&project, at, "");
        sources.hear_all(&mut host, at);
    }
    // A file that was no input of the last build is a doubt, and only some rounds have one.
    let direct = host.events("build_finished").iter().filter(|it| it["direct"] == true).count();
    assert!(direct >= 7, "only {direct} builds did without cargo");
    sources.numbers[0] += 1;
    sources.write(&project, 0, "");
    sources.hear_all(&mut host, 0);
    assert_eq!(host.events("build_finished").pop().unwrap()["direct"], true);

    // Cargo has taken away a plugin that the next edit does not concern.
    project.cargo(&["clean", "-p", "chain-second"]).success();
    for (at, direct) in [(2, false), (0, true)] {
        sources.numbers[at] += 1;
        host.skip_events();
        sources.write(&project, at, "");
        sources.hear_all(&mut host, at);
        assert_eq!(host.wait("build_finished")["direct"], direct);
    }
    assert_eq!(host.events("removed").len(), 0);
    let last = host.events("build_finished").pop().unwrap();
    let files = host.status_of("modules", "path");
    let libraries = || Vec::from_iter(files.iter().map(|file| fs::read(file).unwrap()));
    let built = libraries();
    host.quit();

    // Cargo has kept nothing stale, and shows the same.
    let cargo = project.cargo(&["build", "--workspace"]);
    assert_mentions(&cargo.stderr, &["Compiling chain-base", "generated"]);
    assert_eq!(diagnostics(last.text("diagnostics")), diagnostics(&cargo.stderr));

    let packages = ["chain", "chain-second", "chain-base", "chain-middle"];
    project
        .cargo(&[&["clean"], packages.map(|name| ["-p", name]).as_flattened()].concat())
        .success();
    project.dev(&["--no-watch", "--frames", "1"]).finish().success();
    assert!(files.len() == 2 && (libraries() == built || !cfg!(target_os = "linux")));
}

#[test]
fn any_doubt_is_left_to_cargo() {
    let source = |number: u32| {
        let text = r#"format!("{} {} {:?}", table::ROWS, env!("LINES"), option_env!("LATER"))"#;
        let plain = r#"format!("{} {}", table::ROWS, env!("LINES"))"#;
        saying("doubts", &format!("mod table; // {number}"), if number < 5 { plain } else { text })
    };
    let project = Project::new("doubts");
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=src/table.rs");
        let lines = std::fs::read_to_string("src/table.rs").unwrap().lines().count();
        println!("cargo::rustc-env=LINES={lines}");
    }"#;
    project.write("build.rs", script);
    project.write("src/table.rs", "pub const ROWS: u32 = 1;");
    project.write("src/lib.rs", source(0));
    let mut host = project.dev(&[]);
    hear(&mut host, "1 1");
    host.wait("ready");
    let is_direct = |host: &mut Host, file: &str, text: &str| {
        host.skip_events();
        project.write(file, text);
        host.wait("build_finished")["direct"] == true
    };
    // The script's variables took a fresh process, whose cargo had nothing to compile.
    assert!(!is_direct(&mut host, "src/lib.rs", &source(0).replace("// 0", "")));
    assert!(is_direct(&mut host, "src/lib.rs", &source(1)));

    // The build script reads this source too.
    assert!(!is_direct(&mut host, "src/table.rs", "\npub const ROWS: u32 = 2;"));
    hear(&mut host, "2 2");
    assert!(is_direct(&mut host, "src/lib.rs", &source(2)));

    // Another cargo has compiled it, perhaps in another way.
    project.cargo(&["build"]).success();
    assert!(!is_direct(&mut host, "src/lib.rs", &source(3)));
    assert!(is_direct(&mut host, "src/lib.rs", &source(4)));

    // Cargo compiles nothing for a variable that no source reads yet.
    assert!(!is_direct(&mut host, ".cargo/config.toml", "env.LATER = 'set'"));
    project.write("src/lib.rs", source(5));
    hear(&mut host, "2 2 Some(\"set\")");
    host.quit();
}

#[test]
fn a_reload_says_how_long_it_took_from_the_save() {
    let project = project_saying("timed", "", "0");
    let mut host = project.dev(&[]);
    host.wait("ready");
    project.write("src/lib.rs", saying("timed", "", "1"));
    let edit = host.wait("reloaded")["edit"].clone();
    let [total, parts @ ..] =
        ["total_ms", "compile_ms", "link_ms", "load_ms"].map(|key| edit[key].as_f64().unwrap());
    assert!(parts.iter().all(|&part| part > 0.0), "{edit}");
    assert!(total > parts.iter().sum(), "{edit}");

    host.ctl(&["reload"]);
    assert_eq!(host.wait("reloaded")["edit"], Json::Null);
    host.quit();
}

/// Only there does rustc link with lld.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn dependencies_are_linked_again_only_when_other_parts_of_them_are_used() {
    // A backtrace has lines on both sides of a frame of std, and unwinding runs that frame's destructors.
    let checks = r#"fn checks() -> [bool; 3] {
        let (once, mut trace) = (std::sync::Once::new(), String::new());
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| once.call_once(|| {
            trace = std::backtrace::Backtrace::force_capture().to_string();
            std::panic::resume_unwind(Box::new(()));
        })));
        let mut is_poisoned = false;
        once.call_once_force(|state| is_poisoned = state.is_poisoned());
        let after_std = trace.split_once("/sys/sync/once/").unwrap_or_default().1;
        [!after_std.is_empty(), after_std.contains("src/lib.rs:"), is_poisoned]
    }"#;
    let source = |more: &str| {
        saying("prelinked", checks, &format!(r#"format!("{{:?}} {{}}", checks(), {more})"#))
    };
    let project = Project::new("prelinked");
    project.write("own/Cargo.toml", "[package]\nname = 'prelinked-own'\nedition = '2024'");
    project.edit("Cargo.toml", "[dependencies]", "[dependencies]\nprelinked-own.path = 'own'");
    let own = |number| format!("pub fn number() -> u8 {{ {number} }}");
    project.write("own/src/lib.rs", own(1));
    project.write("src/lib.rs", source("prelinked_own::number()"));
    let folder = crate::project::shared("target").join("rekindle-prelinked/libprelinked");
    let _ = fs::remove_dir_all(&folder);
    let mut host = project.dev(&[]);
    let prelinks_once_heard = |host: &mut Host, text: &str| {
        let said = host.wait_log(&format!("] {text}."));
        assert_mentions(said.text("message"), &["[true, true, true]"]);
        Vec::from_iter(folder.read_dir().unwrap().map(|file| file.unwrap().file_name()))
    };
    let first = prelinks_once_heard(&mut host, "1");
    assert_eq!(first.len(), 1);

    project.write("own/src/lib.rs", own(2));
    assert_eq!(prelinks_once_heard(&mut host, "2"), first);
    project.write("src/lib.rs", source("0.5f64"));
    assert_eq!(prelinks_once_heard(&mut host, "0.5").len(), 2);
    project.write("src/lib.rs", source("std::net::Ipv4Addr::LOCALHOST"));
    assert!(!prelinks_once_heard(&mut host, "127.0.0.1").contains(&first[0]));

    // A damaged prelink only costs time.
    folder.read_dir().unwrap().for_each(|file| fs::write(file.unwrap().path(), "?").unwrap());
    project.write("src/lib.rs", source("std::net::Ipv4Addr::BROADCAST"));
    prelinks_once_heard(&mut host, "255.255.255.255");
    host.quit();
}
