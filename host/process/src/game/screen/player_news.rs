//! What the window of a moddable game tells its player.

use log::Level;
use rekindle_tools::Event;
use rekindle_window::inspector::{Message, Tone};

/// The host's own warnings and errors, such as of mods that fail or clash. A player can mend none of that while the game
/// runs, so each is only a passing notice.
pub fn notice_of(event: Event) -> Option<Message> {
    let Event::Log { module, level, message } = event else { return None };
    let tone = if level == Level::Error { Tone::Bad } else { Tone::Doubtful };
    let (title, detail) = message.split_once('\n').unwrap_or(("Warning", &message));
    (module == "rekindle").then(|| Message { tone, title: title.into(), detail: detail.into() })
}
