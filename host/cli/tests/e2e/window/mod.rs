//! The real window, under Xvfb. Without Xvfb, xdotool or a graphics adapter, each test says that it
//! is skipped, and `REKINDLE_REQUIRE_GRAPHICS=1` makes that a failure.

mod desk;
mod display;
mod editing;
mod export;
mod headless;
mod icon;
mod opengl;
mod overlay;

use crate::support::{Plugin, eventually, json};
use desk::{Desk, HEIGHT, SETTINGS, WIDTH, count, is};

const BACKGROUND: u32 = 0x204060;
const ORANGE: u32 = 0xff8000;
const GREEN: u32 = 0x00c040;
const MIDDLE: (u32, u32) = (WIDTH / 2, HEIGHT / 2);

/// An orange square of 100 pixels in the middle, which D moves to the right by as much. `Seen` has
/// the input, and faults on demand.
fn game() -> Plugin {
    Plugin::new("game")
        .items(
            "#[derive(Reflect, Default)]
            struct Seen {
                fault: u8, jumps: u32, held: Vec<String>, typed: String, cursor: Option<Vec2>,
                wheel: f32, size: Vec2, erased: u32, motion: Vec2,
            }",
        )
        .build(
            r#"app.insert_resource(Seen::default());
            app.scene.spawn("camera", Camera { background: Color::hex(0x204060), ..Camera::default() });
            let square = Sprite { color: Color::hex(0xff8000), ..Sprite::new(Handle::NONE, Vec2::splat(100.0)) };
            app.scene.spawn("square", (Transform::IDENTITY, OnScreen::at(Anchor::CENTER), square));
            app.add_system(Schedule::FixedUpdate, |app| {
                let jumps = app.input().pressed(Key::Space);
                app.get_resource_mut::<Seen>().unwrap().jumps += u32::from(jumps);
            });"#,
        )
        .system(
            "look",
            r#"let input = app.input();
            let seen = app.resources.get_mut::<Seen>().unwrap();
            seen.held = Key::ALL.iter().filter(|&&key| input.held(key)).map(Key::to_string).collect();
            (seen.cursor, seen.size) = (input.cursor(), input.window_size());
            seen.wheel += input.wheel().y;
            seen.motion += input.motion();
            for event in app.events.read::<InputEvent>() {
                if let InputEvent::Text(letter) = event { seen.typed.push(*letter) }
                seen.erased += u32::from(*event == InputEvent::Hold(Key::Backspace));
            }
            if input.pressed(Key::D) {
                let square = app.scene.find("square").unwrap();
                app.scene.get_mut::<Transform>(square).unwrap().translation.x += 100.0;
            }
            assert!(std::mem::take(&mut seen.fault) == 0, "asked to panic");
            if input.pressed(Key::K) { std::process::abort() }"#,
        )
}

#[test]
fn keys_move_things_and_a_reload_recolours_them_in_the_same_window() {
    let Some(mut desk) = Desk::run(&game()) else { return };
    let (x, y) = MIDDLE;
    desk.wait_pixel(x, y, ORANGE);
    desk.xdotool("key d");
    desk.wait_pixel(x + 100, y, ORANGE);
    desk.wait_pixel(x, y, BACKGROUND);

    let (window, green) = (desk.window(), game().edit("0xff8000", "0x00c040"));
    desk.host.install(&green);
    desk.wait_picture("the new colour", |picture| {
        let (square, beside) = (picture.pixel(x + 100, y), picture.pixel(x, y));
        assert!(
            is(beside, BACKGROUND) && (is(square, ORANGE) || is(square, GREEN)),
            "it flickered"
        );
        is(square, GREEN)
    });
    assert_eq!(desk.window(), window);

    // A paused game is drawn again when it is edited.
    desk.host.ctl(&["pause"]);
    desk.host.set("square/Transform.translation.x", -200);
    desk.wait_pixel(x - 200, y, GREEN);
    desk.host.quit();
}

#[test]
fn the_keyboard_and_the_mouse_reach_the_game_and_a_lost_focus_releases_keys() {
    let Some(mut desk) = Desk::run(&game()) else { return };
    let wait = |address, wanted| drop(desk.host.wait_value(address, |now| *now == wanted));
    for jumps in 1..=3 {
        desk.xdotool("key space");
        wait("Seen.jumps", json!(jumps));
    }
    desk.xdotool("key shift+a");
    wait("Seen.typed", json!("   A"));
    desk.xdotool("mousemove 30 40 click 4 click 4 click 5");
    wait("Seen.cursor", json!({ "x": 30.0, "y": 40.0 }));
    desk.host.wait_value("Seen.wheel", |lines| lines.as_f64() > Some(0.0));

    desk.host.ctl(&["input", "press", "Up"]);
    desk.xdotool("keydown w mousedown 3");
    wait("Seen.held", json!(["W", "Up", "MouseRight"]));
    let root = desk.xdotool("search --maxdepth 0 --name .*");
    desk.xdotool(&format!("windowfocus {root}"));
    wait("Seen.held", json!(["Up"]));
    desk.xdotool("keyup w mouseup 3 mousemove 1200 700");
    wait("Seen.cursor", json!(null));
    assert_eq!(desk.host.get("Seen.jumps"), 3);
    desk.host.quit();
}

#[test]
fn a_game_changes_its_window_and_grabs_the_cursor_unless_it_is_paused() {
    let Some(mut desk) = Desk::run(&game()) else { return };
    desk.host.set("GameWindow", json!({ "title": "under test, renamed", "size": [600, 0] }));
    desk.host.wait_value("Seen.size", |size| *size == json!({ "x": 600.0, "y": 450.0 }));
    assert_eq!(desk.xdotool("getwindowname WINDOW"), "under test, renamed");

    desk.xdotool("mousemove 300 200");
    desk.host.set("MouseCursor", json!({ "grabbed": true }));
    let can_leave = |desk: &Desk| {
        desk.xdotool("mousemove_relative 700 0");
        let place = desk.xdotool("getmouselocation");
        place.strip_prefix("x:").unwrap().split(' ').next().unwrap().parse::<u32>().unwrap() >= 600
    };
    eventually("the grab", || !can_leave(&desk));
    let before = desk.host.get("Seen.motion.x").as_f64().unwrap();
    assert!(!can_leave(&desk));
    desk.host.wait_value("Seen.motion.x", |x| x.as_f64() >= Some(before + 700.0));
    desk.host.ctl(&["pause"]);
    eventually("the cursor's release", || can_leave(&desk));
    desk.host.quit();
}

#[test]
fn shortcuts_type_nothing_keys_repeat_and_a_drag_can_leave_the_window() {
    let Some(mut desk) = Desk::run(&game()) else { return };
    let wait = |address, wanted| drop(desk.host.wait_value(address, |now| *now == wanted));
    desk.xdotool("key ctrl+s alt+f super+e x");
    wait("Seen.typed", json!("x"));

    desk.xdotool("keydown BackSpace");
    desk.host.wait_value("Seen.erased", |repeats| repeats.as_u64() > Some(2));
    desk.xdotool("keyup BackSpace keydown space");
    desk.host.wait_value("Seen.typed", |typed| typed.as_str().unwrap().starts_with("x   "));
    desk.xdotool("keyup space mousemove 30 40 mousedown 1");
    wait("Seen.held", json!(["MouseLeft"]));
    assert_eq!(desk.host.get("Seen.jumps"), 1);

    desk.xdotool("mousemove 1000 600 mousemove 1100 650 keydown w");
    wait("Seen.held", json!(["W", "MouseLeft"]));
    assert_eq!(desk.host.get("Seen.cursor"), json!(null));
    desk.xdotool("mousemove 50 60");
    wait("Seen.cursor", json!({ "x": 50.0, "y": 60.0 }));
    desk.host.quit();
}

#[test]
fn the_window_follows_resizes_and_settings_and_the_game_runs_while_it_is_hidden() {
    let Some(mut desk) = Desk::run(&game()) else { return };
    let has_size = |x: u32, y: u32| {
        desk.host
            .wait_value("Seen.size", |size| size["x"] == f64::from(x) && size["y"] == f64::from(y));
        desk.wait_pixel(x / 2, y / 2, ORANGE);
    };
    has_size(WIDTH, HEIGHT);
    for (x, y) in [(1, 1), (1100, 700)] {
        desk.xdotool(&format!("windowsize WINDOW {x} {y}"));
        has_size(x, y);
    }
    desk.wait_pixel(1099, 699, BACKGROUND);
    desk.host.write("rekindle.toml", SETTINGS.replace("800", "600"));
    has_size(600, HEIGHT);

    let window = desk.window();
    desk.xdotool("windowunmap --sync WINDOW");
    desk.host.ctl(&["input", "tap", "D"]);
    desk.host.step(3);
    desk.xdotool(&format!("windowmap --sync {window}"));
    desk.wait_pixel(400, HEIGHT / 2, ORANGE);

    desk.xdotool("windowclose WINDOW");
    assert_eq!(desk.host.finish().code, Some(0));
}

#[test]
fn a_dense_display_has_more_pixels_and_the_same_layout() {
    let dense =
        |command: &mut std::process::Command| _ = command.env("WINIT_X11_SCALE_FACTOR", "1.5");
    let Some(mut desk) = Desk::run_with(&game(), dense) else { return };
    desk.wait_picture("a square of 150", |picture| {
        count(picture, ORANGE).abs_diff(150 * 150) <= 300
    });
    desk.xdotool("mousemove 150 300");
    desk.host.wait_value("Seen.cursor", |at| *at == json!({ "x": 100.0, "y": 200.0 }));
    assert_eq!(desk.host.get("Seen.size"), json!({ "x": 800.0, "y": 450.0 }));
    let shot = desk.host.ctl(&["screenshot", "shot.png"]);
    assert_eq!((&shot["width"], &shot["height"]), (&json!(1200), &json!(675)));
    desk.host.quit();
}

#[test]
fn after_a_crash_the_window_is_back_where_it_was_and_no_key_sticks() {
    let Some(mut desk) = Desk::run(&game()) else { return };
    desk.xdotool("windowsize WINDOW 900 600 windowmove WINDOW 40 30 key d keydown w");
    desk.wait_pixel(40 + 450 + 100, 30 + 300, ORANGE);
    desk.host.wait_value("Seen.held", |held| *held == json!(["W"]));
    let frame = desk.host.ctl(&["status"])["frame"].as_u64();
    eventually("a checkpoint", || {
        desk.host.ctl(&["status"])["checkpoint"]["frame"].as_u64() > frame
    });

    desk.xdotool("key k");
    assert_eq!(desk.host.wait("faulted")["kind"], "crash");
    desk.host.wait("recovered");
    desk.wait_pixel(40 + 450 + 100, 30 + 300, ORANGE);
    desk.wait_picture("the fault's overlay", overlay::has_problem);

    desk.host.reload(&game().edit("std::process::abort()", "").edit("0xff8000", "0x00c040"));
    desk.wait_picture("no overlay", |picture| !overlay::has_problem(picture));
    desk.host.wait_value("Seen.held", |held| *held == json!([]));
    desk.focus();
    desk.xdotool("keyup w key k d");
    desk.wait_pixel(40 + 450 + 200, 30 + 300, GREEN);
    desk.host.quit();
}

#[test]
fn losing_the_display_is_an_orderly_end() {
    let game = Plugin::counter("game").suspend(r#"info!("suspended");"#);
    let Some(mut desk) = Desk::run_with(&game, |command| _ = command.args(["--state", "state"]))
    else {
        return;
    };
    desk.host.wait_value("Count.frames", |frames| frames.as_u64() > Some(5));
    desk.display.stop();
    let finished = desk.host.finish();
    assert_eq!(finished.code, Some(0));
    assert!(!finished.stderr.contains("panicked") && !finished.stderr.contains("XIO"));
    desk.host.wait_log("suspended");
    let saved: crate::support::Json =
        desk.host.rekindle(&["snapshot", "state"]).success().parse().unwrap();
    assert!(saved["resources"]["game::Count"]["frames"].as_u64() > Some(5));
}
