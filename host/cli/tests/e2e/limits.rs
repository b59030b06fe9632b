//! Large input, under a cap on memory and on processor time.

use std::fs::File;
use std::process::Command;

use crate::support::*;

/// Runs the binary with 250 MB and so many seconds.
fn capped(folder: &Folder, seconds: u32, args: &[&str]) -> Finished {
    let plain = folder.command(args);
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -d 250000 && ulimit -t {seconds} && exec \"$@\""));
    shell.arg("sh").arg(plain.get_program()).args(plain.get_args()).current_dir(folder.root());
    shell.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Finished::run(&mut shell)
}

/// Makes a file 20 GiB long, without taking room on the disk.
fn inflate(folder: &Folder, file: &str) {
    let file = File::options().create(true).append(true).open(folder.path(file));
    file.unwrap().set_len(20 << 30).unwrap();
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    let reader = Plugin::new("game").items("#[derive(Reflect)] struct Level(u8);").build(
        r#"app.assets.add_loader(&["level"], |_| Ok::<_, String>(Level(0)));
        app.assets.load::<Level>("first.level");"#,
    );
    let run = ["run", "--headless", "--frames", "1"];
    let load = [&run[..], &["--load", "game.snap"]].concat();
    for (file, args, words) in [
        ("game.snap", &["snapshot", "game.snap"][..], &["game.snap", "16 GiB"][..]),
        ("game.snap", &load, &["game.snap", "16 GiB"]),
        ("game.rec", &["replay", "game.rec", "--headless"], &["game.rec", "16 GiB"]),
        ("rekindle.toml", &run, &["16 MiB"]),
        ("plugins/libhuge.so", &run, &["8 GiB"]),
        ("assets/first.level", &run, &["first.level", "4 GiB"]),
    ] {
        let folder = Folder::with(&[&reader]);
        folder.write("assets/first.level", "1");
        let flags = ["--frames", "1", "--state", "game.snap", "--record", "game.rec"];
        folder.run_to_end(&flags).success();
        inflate(&folder, file);
        let finished = capped(&folder, 5, args);
        assert_mentions(format!("{}{}", finished.stdout, finished.stderr), words);
        // A game runs on without an asset that cannot be read.
        assert_eq!(finished.code, Some(i32::from(!file.starts_with("assets"))), "{file}");
    }
}

#[test]
fn a_large_snapshot_is_printed_in_little_memory() {
    let hoarder = Plugin::new("game")
        .items("#[derive(Reflect)] struct Hoard(Vec<u8>);")
        .start("app.insert_resource(Hoard(vec![7; 6_000_000]));");
    let folder = Folder::with(&[&hoarder]);
    folder.run_to_end(&["--frames", "1", "--state", "game.snap"]).success();
    let printed = capped(&folder, 60, &["snapshot", "game.snap"]).success();
    assert!(printed.matches('7').count() >= 6_000_000);
}
