//! A window whose graphics device goes, as in a driver's reset, draws again on a new one.
//!
//! A window needs the main thread and a display, so this has no harness and runs itself again.

#[path = "e2e/window/display.rs"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod display;

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rekindle::prelude::*;
use rekindle::{InputQueue, WindowSettings};
use rekindle_window::inspector::{Inspector, Status};
use rekindle_window::{Renderer, Window};

const CHILD: &str = "REKINDLE_TEST_CHILD";

fn main() {
    if let Ok(frame) = std::env::var(CHILD) {
        return play(frame.parse().unwrap());
    }
    // Before frame 0 the surface has never been configured.
    watch_a_loss_before("0");
    watch_a_loss_before("3");
}

fn watch_a_loss_before(frame: &str) {
    let Some(display) = display::Display::start() else { return };
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut child =
        display.attach(&mut command).env(CHILD, frame).stdin(Stdio::piped()).spawn().unwrap();
    let start = Instant::now();
    loop {
        let picture = display.picture();
        let (game, panel) = (picture.pixel(100, 300), picture.pixel(1277, 300));
        if game == [0, 255, 0, 255] && panel != game {
            break;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "the window stayed {game:?}");
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(child.wait().unwrap().success());
}

/// Shows red, loses the device, and shows green until its input ends.
fn play(fatal_frame: u64) {
    let (mut app, mut input, renderer) = (App::new(), InputQueue::default(), Renderer::default());
    app.add_modules(DefaultModules).add_module(renderer.clone());
    let camera = app.scene.spawn("camera", Camera { background: Color::RED, ..Camera::default() });
    let mut window = Window::open("lost", &WindowSettings::default(), renderer.clone()).unwrap();
    let mut inspector = Inspector::default();
    inspector.set_open(true);
    let end = std::thread::spawn(|| std::io::stdin().read_to_end(&mut Vec::new()));
    while !end.is_finished() {
        if app.time.frame == fatal_frame {
            let device = renderer.gpu().unwrap().device;
            device.destroy();
            // Without this, the window does not know of the loss when it begins to draw.
            if fatal_frame > 0 {
                let _ = device.poll(rekindle_window::wgpu::PollType::wait_indefinitely());
            }
            app.scene.get_mut::<Camera>(camera).unwrap().background = Color::GREEN;
        }
        inspector.poll(&mut window, &mut input);
        app.update(0.01);
        inspector.show_frame(&mut window, &mut app, &Status::default());
    }
}
