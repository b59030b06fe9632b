//! A display of a test's own: Xvfb, whose pixels can be read, and xdotool for its keys and mouse.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use rekindle_window::{Gpu, Image};
use tempfile::TempDir;

/// Why nothing can be drawn here, if that is so.
static NO_ADAPTER: LazyLock<Option<String>> =
    LazyLock::new(|| Gpu::headless().err().map(|error| error.to_string()));

/// Says that the running test is skipped, past the harness's capture of its output.
pub fn skip(reason: &str) {
    let required = std::env::var_os("REKINDLE_REQUIRE_GRAPHICS").is_some_and(|it| it != "0");
    assert!(!required, "REKINDLE_REQUIRE_GRAPHICS is set, but {reason}");
    let thread = std::thread::current();
    let _ = writeln!(std::io::stderr(), "skipped {}: {reason}", thread.name().unwrap_or("a test"));
}

/// Whether there is an adapter. If not, the test is skipped.
pub fn can_draw() -> bool {
    NO_ADAPTER.as_deref().inspect(|reason| skip(reason)).is_none()
}

pub struct Display {
    server: Child,
    name: String,
    /// Holds the screen's memory.
    folder: TempDir,
}

impl Display {
    /// A black screen of 1280 by 720, unless the test is skipped.
    pub fn start() -> Option<Self> {
        if !can_draw() {
            return None;
        }
        let folder = TempDir::new().unwrap();
        let mut xvfb = Command::new("Xvfb");
        xvfb.args("-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -nocursor -noreset".split(' '));
        xvfb.arg("-fbdir").arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        let started = Command::new("xdotool").arg("version").output().and_then(|_| xvfb.spawn());
        let mut server = started.inspect_err(|_| skip("it needs Xvfb and xdotool")).ok()?;
        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut number).unwrap();
        let display = Self { server, name: format!(":{}", number.trim()), folder };
        assert!(!number.is_empty(), "Xvfb did not start");
        Some(display)
    }

    /// Has a program use this display and no other.
    pub fn attach<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        // A gamepad on the desk is no part of a test.
        command.env("REKINDLE_GAMEPADS", "0");
        command.env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1")
    }

    /// Runs xdotool with these words, and gives what it prints if it succeeds.
    pub fn try_xdotool(&self, words: &str) -> Option<String> {
        let ran = self.attach(&mut Command::new("xdotool")).args(words.split(' ')).output().ok()?;
        ran.status.success().then(|| String::from_utf8_lossy(&ran.stdout).trim().to_owned())
    }

    /// What the screen shows.
    pub fn picture(&self) -> Image {
        // An XWD file: a header of big-endian words, a colour table, and then rows of BGRX.
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let word = |at: usize| u32::from_be_bytes(file[at * 4..][..4].try_into().unwrap());
        let (start, stride) = (word(0) + word(19) * 12, word(12));
        let pixel = |x: u32, y: u32| {
            let at = (start + y * stride + x * 4) as usize;
            [file[at + 2], file[at + 1], file[at], 255]
        };
        Image::from_fn(word(4), word(5), pixel)
    }

    pub fn is_on(&mut self) -> bool {
        matches!(self.server.try_wait(), Ok(None))
    }

    /// Ends the server.
    pub fn stop(&mut self) {
        if self.is_on() {
            // Asked politely, it removes its socket.
            let kill = ["-c", r#"kill "$0""#, &self.server.id().to_string()];
            let _ = Command::new("sh").args(kill).status();
            let _ = self.server.wait();
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.stop();
    }
}
