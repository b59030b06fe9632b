//! Drawing where there is no Vulkan driver.

use std::process::Command;

use rekindle_window::Image;

use super::desk::{Desk, HEIGHT, WIDTH, count, is};
use super::display::{can_draw, skip};
use super::{BACKGROUND, MIDDLE, ORANGE, game};
use crate::support::{Folder, Host};

fn hide_vulkan(command: &mut Command) {
    command.env("VK_ICD_FILENAMES", "none").env("VK_DRIVER_FILES", "none");
    command.env_remove("WGPU_BACKEND");
}

#[test]
fn without_vulkan_screenshots_the_window_and_the_inspector_are_drawn_through_opengl() {
    if !can_draw() {
        return;
    }
    let folder = Folder::with(&[&game()]);
    let mut command = folder.host_command("run", &[]);
    hide_vulkan(&mut command);
    let mut host = Host::spawn(&folder, command);
    host.wait("ready");
    if host.try_ctl(&["screenshot", "shot.png"]).code != Some(0) {
        return skip("nothing is drawn through OpenGL, which needs libegl1 and libgl1-mesa-dri");
    }
    let shot = Image::from_png(&std::fs::read(host.path("shot.png")).unwrap()).unwrap();
    assert_eq!((count(&shot, ORANGE), count(&shot, BACKGROUND)), (10_000, 1280 * 720 - 10_000));
    host.quit();

    let Some(mut desk) = Desk::run_with(&game(), hide_vulkan) else { return };
    desk.wait_pixel(MIDDLE.0, MIDDLE.1, ORANGE);
    desk.wait_pixel(WIDTH - 3, HEIGHT / 2, BACKGROUND);
    desk.xdotool("key F1");
    desk.wait_picture("a panel", |picture| !is(picture.pixel(WIDTH - 3, HEIGHT / 2), BACKGROUND));
    desk.host.quit();
}
