//! Doing without a window.

use rekindle_window::Image;

use super::desk::{SETTINGS, count};
use super::display::{Display, can_draw};
use super::{BACKGROUND, ORANGE, game};
use crate::support::{Finished, Folder, Host, Plugin, assert_mentions, json};

const ONE_FRAME: [&str; 4] = ["run", "--json", "--frames", "1"];

/// Leaves Vulkan without a driver.
const NO_DRIVERS: [(&str, &str); 3] =
    [("VK_ICD_FILENAMES", "none"), ("VK_DRIVER_FILES", "none"), ("WGPU_BACKEND", "vulkan")];

#[track_caller]
fn assert_says_in_one_line(ran: Finished, cause: &str) {
    let logs = ran.events("log");
    ran.success();
    let [log] = &logs[..] else { panic!("{logs:?}") };
    assert_mentions(log.text("message"), &["running headless", cause]);
    assert!(!log.text("message").contains('\n') && !log.text("message").contains(".rs:"));
}

#[test]
fn without_a_display_the_host_says_so_and_runs() {
    let folder = Folder::with(&[&Plugin::new("game")]);
    assert_says_in_one_line(folder.rekindle(&ONE_FRAME), "DISPLAY");
    assert_eq!(folder.run_to_end(&["--frames", "1"]).events("log"), []);
}

#[test]
fn without_an_adapter_the_host_says_so_and_runs() {
    let Some(display) = Display::start() else { return };
    let folder = Folder::with(&[&Plugin::new("game")]);
    let ran = Finished::run(display.attach(&mut folder.command(&ONE_FRAME)).envs(NO_DRIVERS));
    assert_says_in_one_line(ran, "graphics");
}

#[test]
fn a_screenshot_without_an_adapter_is_refused() {
    let folder = Folder::new();
    let mut command = folder.host_command("run", &[]);
    command.envs(NO_DRIVERS);
    let mut host = Host::spawn(&folder, command);
    host.wait("ready");
    assert_mentions(host.ctl_error(&["screenshot", "shot.png"]), &["no graphics adapter"]);
    assert!(!host.path("shot.png").exists());
    host.quit();
}

#[test]
fn a_headless_host_takes_screenshots() {
    if !can_draw() {
        return;
    }
    let folder = Folder::with(&[&game()]);
    folder.write("rekindle.toml", SETTINGS);
    let mut host = folder.run(&[]);
    let shoot = |args: &[&str]| {
        host.ctl(&[&["screenshot", "a shot.png"], args].concat());
        Image::from_png(&std::fs::read(host.path("a shot.png")).unwrap()).unwrap()
    };
    let whole = shoot(&[]);
    assert_eq!((count(&whole, ORANGE), count(&whole, BACKGROUND)), (10_000, 800 * 450 - 10_000));
    assert_eq!(host.get("Seen.size"), json!({ "x": 800.0, "y": 450.0 }));
    let fifth = shoot(&["--size", "160x90"]);
    assert_eq!((fifth.width, fifth.height, count(&fifth, ORANGE)), (160, 90, 400));

    assert_mentions(host.ctl_error(&["screenshot", "x.png", "--size", "0x9"]), &["from 1 to"]);
    assert_mentions(
        host.try_ctl(&["screenshot", "x.png", "--size", "big"]).failure(2),
        &["640x360"],
    );
    assert_mentions(host.ctl_error(&["screenshot", "gone/x.png"]), &["cannot write", "gone"]);
    host.quit();
}
