//! What the window of a moddable game tells its player.

use std::path::Path;

use log::Level;
use rekindle_tools::Event;
use rekindle_window::inspector::{Message, Tone};

/// Mods that come, fail, clash or do not fit. A player can mend none of that, so each is only a passing notice.
pub fn notice_of(event: Event) -> Option<Message> {
    let file_name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    match event {
        Event::Log { module, level, message } if module == "rekindle" => {
            let tone = if level == Level::Error { Tone::Bad } else { Tone::Doubtful };
            let (title, detail) = message.split_once('\n').unwrap_or(("Mind this", &message));
            Some(Message { tone, title: title.into(), detail: detail.into() })
        }
        Event::Rejected { path, reason } | Event::Waiting { path, reason } => {
            let title = format!("{} is not in use", file_name(&path));
            Some(Message { tone: Tone::Bad, title, detail: reason })
        }
        _ => None,
    }
}
