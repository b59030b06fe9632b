//! The window's icon, as the display has it.

use std::process::Command;

use rekindle_window::Image;

use super::desk::{Desk, SETTINGS};
use super::display::skip;
use crate::support::{Plugin, eventually};

#[test]
fn the_icon_follows_the_settings_and_a_bad_one_is_told_of_once() {
    if Command::new("xprop").arg("-version").output().is_err() {
        return skip("it needs xprop");
    }
    let Some(mut desk) = Desk::run(&Plugin::new("game")) else { return };
    let window = desk.window();
    let shows = |icon: &str, words: &str| {
        desk.host.write("rekindle.toml", format!("{SETTINGS}icon = '{icon}'"));
        eventually(words, || {
            let mut xprop = Command::new("xprop");
            xprop.args(["-id", &window, "-notype", "-len", "24", "32x", "=$0+.", "_NET_WM_ICON"]);
            let said = desk.display.attach(&mut xprop).output().unwrap().stdout;
            String::from_utf8_lossy(&said).contains(words)
        });
    };
    desk.host.write("assets/red.png", Image::from_fn(8, 8, |_, _| [255, 0, 0, 255]).to_png());
    desk.host.write("assets/blue.png", Image::from_fn(300, 300, |_, _| [0, 0, 255, 255]).to_png());
    desk.host.write("assets/text.png", "no picture");
    shows("red.png", "=0x80, 0x80, 0xffff0000.");
    shows("text.png", "=.");
    shows("blue.png", "=0x80, 0x80, 0xff0000ff.");
    desk.host.quit();
    let logs = desk.host.events("log");
    let told = logs.iter().map(|log| log.text("message")).filter(|it| it.contains("icon"));
    let [warning] = Vec::from_iter(told)[..] else { panic!("{logs:?}") };
    assert!(warning.contains("text.png") && warning.contains("no whole PNG"), "{warning}");
}
