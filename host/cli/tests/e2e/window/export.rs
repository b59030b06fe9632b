//! An exported game's window.

use std::io::Write;
use std::process::Command;

use super::desk::{Desk, SETTINGS};
use super::display::Display;
use super::{BACKGROUND, MIDDLE, ORANGE, game};
use crate::project::{Project, export_site};
use crate::support::{Finished, Folder, Host, assert_mentions};

#[test]
fn an_exported_game_has_a_window_and_no_inspector() {
    if std::env::var_os("REKINDLE_SLOW_TESTS").is_none() {
        let reason = "it builds the renderer again, so it needs REKINDLE_SLOW_TESTS=1";
        return writeln!(std::io::stderr(), "skipped window::export: {reason}").unwrap();
    }
    let Some(display) = Display::start() else { return };
    let (site, _turn) = export_site();
    let project = Project::at(site.join("game"), Folder::new(), "framed");
    project.write("src/lib.rs", game().source());
    project.write("rekindle.toml", SETTINGS);
    project.rekindle(&["export", "--out", "dist", "--profile", "dev"]).success();
    let program = project.path("dist/framed");
    let text = String::from_utf8_lossy(&std::fs::read(&program).unwrap()).into_owned();
    assert!(text.contains("wgpu_hal") && !text.contains("egui_winit"));

    let mut blind = Command::new(&program);
    blind.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").args(["--frames", "2"]);
    blind.env("REKINDLE_DATA_DIR", project.folder.path("data"));
    assert_mentions(
        Finished::run(&mut blind).failure(1),
        &["the window cannot be opened", "display"],
    );
    let log = std::fs::read_to_string(project.folder.path("data/framed/game.log")).unwrap();
    assert_mentions(log, &["the window cannot be opened"]);
    Finished::run(blind.arg("--headless")).success();

    let mut command = Command::new(&program);
    display.attach(command.arg("--json").env("REKINDLE_DATA_DIR", project.folder.path("data")));
    let mut desk = Desk { host: Host::spawn(&project.folder, command), display };
    desk.focus();
    desk.xdotool("key F1 d");
    desk.wait_pixel(MIDDLE.0 + 100, MIDDLE.1, ORANGE);
    desk.wait_pixel(790, 200, BACKGROUND);
    desk.xdotool("windowclose WINDOW");
    assert_eq!(desk.host.finish().code, Some(0));
}
