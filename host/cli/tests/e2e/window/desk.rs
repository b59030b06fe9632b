//! A host with its window on a [`Display`].

use std::process::Command;

use rekindle_window::Image;

use super::display::Display;
use crate::support::{Folder, Host, Plugin, eventually, eventually_within, timeout};

pub const WIDTH: u32 = 800;
pub const HEIGHT: u32 = 450;
pub const SETTINGS: &str = "[window]\ntitle = 'under test'\nwidth = 800\nheight = 450\n";

/// The window is at the screen's top left corner, so both have the same coordinates.
pub struct Desk {
    pub host: Host,
    pub display: Display,
}

impl Desk {
    /// Runs a plugin in a window that has the focus, unless the test is skipped.
    pub fn run(plugin: &Plugin) -> Option<Self> {
        Self::run_with(plugin, |_| {})
    }

    pub fn run_with(plugin: &Plugin, adjust: impl FnOnce(&mut Command)) -> Option<Self> {
        let display = Display::start()?;
        let folder = Folder::with(&[plugin]);
        folder.write("rekindle.toml", SETTINGS);
        let mut command = folder.command(&["run", "--json", "--fps", "30", "--control"]);
        adjust(display.attach(command.arg(folder.control())));
        let mut desk = Self { host: Host::spawn(&folder, command), display };
        desk.host.wait("ready");
        desk.focus();
        Some(desk)
    }

    /// The window's id, once it is on the screen.
    #[track_caller]
    pub fn window(&self) -> String {
        let search = || self.display.try_xdotool("search --onlyvisible --name under.test");
        eventually_within(timeout(), "the window", search)
    }

    /// There is no window manager to do this.
    #[track_caller]
    pub fn focus(&self) {
        self.xdotool("windowfocus --sync WINDOW");
    }

    /// Runs xdotool. `WINDOW` stands for the window's id.
    #[track_caller]
    pub fn xdotool(&self, words: &str) -> String {
        let words = match words.contains("WINDOW") {
            true => words.replace("WINDOW", &self.window()),
            false => words.to_owned(),
        };
        self.display.try_xdotool(&words).unwrap_or_else(|| panic!("`xdotool {words}` failed"))
    }

    #[track_caller]
    pub fn click(&self, x: u32, y: u32) {
        self.xdotool(&format!("mousemove {x} {y} click 1"));
    }

    #[track_caller]
    pub fn wait_picture(&self, what: &str, holds: impl Fn(&Image) -> bool) {
        eventually(what, || holds(&self.display.picture()));
    }

    #[track_caller]
    pub fn wait_pixel(&self, x: u32, y: u32, rgb: u32) {
        self.wait_picture(&format!("{rgb:06x} at {x}, {y}"), |it| is(it.pixel(x, y), rgb));
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if std::thread::panicking() && self.display.is_on() {
            let name = std::thread::current().name().unwrap_or_default().replace(':', "-");
            let file = format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"));
            let _ = std::fs::write(&file, self.display.picture().to_png());
            eprintln!("-- the screen is in {file}");
        }
    }
}

/// Whether a pixel has a colour, but for rounding.
pub fn is(pixel: [u8; 4], rgb: u32) -> bool {
    pixel.iter().zip(&rgb.to_be_bytes()[1..]).all(|(one, other)| one.abs_diff(*other) <= 2)
}

/// How many pixels have a colour.
pub fn count(image: &Image, rgb: u32) -> usize {
    image.rgba.as_chunks().0.iter().filter(|&&pixel| is(pixel, rgb)).count()
}
