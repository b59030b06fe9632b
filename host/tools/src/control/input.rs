//! `rekindle ctl input`.

use anyhow::{Result, anyhow, ensure};
use rekindle::prelude::{InputEvent, Key, vec2};
use serde::{Deserialize, Serialize};

/// What to do as the player.
#[derive(Serialize, Deserialize, Debug)]
#[cfg_attr(feature = "clap", derive(clap::Subcommand))]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Gesture {
    /// Press keys, and release them at once
    Tap(Keys),
    /// Hold keys down
    Press(Keys),
    /// Let keys go
    Release(Keys),
    /// Type characters, without pressing their keys
    Text {
        /// The characters
        #[cfg_attr(feature = "clap", arg(allow_hyphen_values = true))]
        text: String,
    },
    /// Move the cursor, in logical pixels from the top left corner
    #[cfg_attr(feature = "clap", command(allow_negative_numbers = true))]
    Cursor {
        /// To the right
        x: f32,
        /// Downward
        y: f32,
    },
    /// Turn the wheel
    #[cfg_attr(feature = "clap", command(allow_negative_numbers = true))]
    Wheel {
        /// Positive is away from the player
        lines: f32,
    },
}

/// Keys or buttons, by name
#[derive(Serialize, Deserialize, Debug)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Keys {
    /// Such as W, 7, Space, Left, ShiftLeft or MouseLeft
    #[cfg_attr(feature = "clap", arg(value_name = "KEY", required = true))]
    pub keys: Vec<String>,
}

impl Gesture {
    /// All of its events, or none.
    pub(crate) fn events(&self) -> Result<Vec<InputEvent>> {
        use InputEvent::{Cursor, Press, Release, Text, Wheel};

        let finite = |x, y| {
            ensure!(vec2(x, y).is_finite(), "give finite numbers");
            Ok(vec2(x, y))
        };
        Ok(match self {
            Self::Tap(keys) => [keys.each(Press)?, keys.each(Release)?].concat(),
            Self::Press(keys) => keys.each(Press)?,
            Self::Release(keys) => keys.each(Release)?,
            Self::Text { text } => text.chars().map(Text).collect(),
            Self::Cursor { x, y } => vec![Cursor(Some(finite(*x, *y)?))],
            Self::Wheel { lines } => vec![Wheel(finite(0.0, *lines)?)],
        })
    }
}

impl Keys {
    fn each(&self, event: fn(Key) -> InputEvent) -> Result<Vec<InputEvent>> {
        let read = |name: &String| {
            let names = Key::ALL.iter().map(|key| key.name());
            name.parse().map_err(|error| anyhow!("{error}{}", rekindle::nearest(name, names)))
        };
        self.keys.iter().map(|name| read(name).map(event)).collect()
    }
}
