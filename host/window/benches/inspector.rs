//! What the inspector adds to a frame of 1,000,000 entities. `scripts/bench inspector` runs this.
//! The row for a closed one needs a display, such as that of `xvfb-run`.

#[path = "../../../scripts/benches/src/table.rs"]
mod table;
mod timing;

use std::cell::RefCell;

use rekindle::prelude::*;
use rekindle::{InputQueue, WindowSettings};
use rekindle_window::inspector::egui::{self, Event, PointerButton, Pos2, pos2};
use rekindle_window::inspector::{Inspector, Status};
use rekindle_window::{Renderer, Window};
use table::{compare, contender, median, row, show};
use timing::nanoseconds;

const ENTITIES: u32 = 1_000_000;
/// More frames than the tree takes to go through them all.
const FRAMES: usize = 100;
/// An eighth of a frame at 60 a second, in nanoseconds.
const BUDGET: f64 = 2e6;
/// Where the search field and the tree's first row are.
const SEARCH: Pos2 = pos2(1100.0, 52.0);
const FIRST_ROW: Pos2 = pos2(1100.0, 76.0);

fn main() {
    let (mut few, mut many) = (Open::new(100), Open::new(ENTITIES));
    measure("An open inspector, with one of 1,000,000 entities chosen", &mut many, &mut few);
    for open in [&mut few, &mut many] {
        open.click(SEARCH);
        open.frame(vec![Event::Text("7".into())]);
    }
    measure("The same, searching their names", &mut many, &mut few);
    closed(many.app);
}

fn measure(work: &str, many: &mut Open, few: &mut Open) {
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..15 {
        let ((mean, worst), (usual, _)) = (many.frames(), few.frames());
        times.iter_mut().zip([mean, worst, usual]).for_each(|(all, time)| all.push(time));
    }
    let [mean, worst, usual] = times.map(median);
    let (beside, ratio) = (format!("100 entities {}", show(usual)), format!("{:.2}", mean / usual));
    row(work, &show(mean), &beside, &ratio, &format!("at most {}", show(BUDGET)), mean <= BUDGET);
    let (target, met) = (format!("at most {}", show(4.0 * BUDGET)), worst <= 4.0 * BUDGET);
    row("Its longest frame in 100", &show(worst), "", "", &target, met);
}

/// An inspector that lays its panels out, and has no window to draw them in.
struct Open {
    app: App,
    inspector: Inspector,
}

impl Open {
    fn new(entities: u32) -> Self {
        let mut open = Self { app: App::new(), inspector: Inspector::default() };
        open.app.add_modules(DefaultModules);
        for at in 0..entities {
            open.app.scene.spawn(&format!("rock {at}"), Transform::IDENTITY);
        }
        open.inspector.set_open(true);
        open.frames();
        assert!(open.click(FIRST_ROW).iter().any(|text| text == "translation"));
        open
    }

    fn frame(&mut self, events: Vec<Event>) -> egui::FullOutput {
        let screen_rect = Some(egui::Rect::from_min_max(Pos2::ZERO, pos2(1280.0, 720.0)));
        let input = egui::RawInput { events, screen_rect, ..Default::default() };
        let (mut output, _) = self.inspector.run(input, &mut self.app, &Status::default());
        output.textures_delta.clear();
        output
    }

    /// Gives the text that is shown afterwards.
    fn click(&mut self, pos: Pos2) -> Vec<String> {
        let (button, modifiers) = (PointerButton::Primary, egui::Modifiers::NONE);
        self.frame(vec![Event::PointerMoved(pos)]);
        for pressed in [true, false] {
            self.frame(vec![Event::PointerButton { pos, button, pressed, modifiers }]);
        }
        let text = |clipped: egui::epaint::ClippedShape| match clipped.shape {
            egui::Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        };
        self.frame(Vec::new()).shapes.into_iter().filter_map(text).collect()
    }

    /// The mean time of a frame, and the longest.
    fn frames(&mut self) -> (f64, f64) {
        let times = [(); FRAMES].map(|()| nanoseconds(|| drop(self.frame(Vec::new()))));
        (times.iter().sum::<f64>() / FRAMES as f64, times.into_iter().fold(0.0, f64::max))
    }
}

fn closed(mut app: App) {
    // So small a window, with nothing in it, leaves the least for the inspector to hide behind.
    let mut settings = WindowSettings::default();
    settings.size = UVec2::splat(16);
    let window = match Window::open("benchmark", &settings, Renderer::default()) {
        Ok(window) => RefCell::new((window, InputQueue::default())),
        Err(error) => return eprintln!("skipped the closed inspector: {error}"),
    };
    let (mut inspector, status) = (Inspector::default(), Status::default());
    let ours = || {
        let (window, input) = &mut *window.borrow_mut();
        let mut frame = || {
            inspector.poll(window, input);
            inspector.show_frame(window, &mut app, &status);
        };
        nanoseconds(|| (0..FRAMES).for_each(|_| frame())) / FRAMES as f64
    };
    let without = || {
        let (window, input) = &mut *window.borrow_mut();
        let mut frame = || {
            window.poll(input);
            window.show_frame();
        };
        nanoseconds(|| (0..FRAMES).for_each(|_| frame())) / FRAMES as f64
    };
    let work = "An empty window's frame, with a closed inspector";
    compare(work, 1.1, ours, vec![contender("with none", without)]);
}
