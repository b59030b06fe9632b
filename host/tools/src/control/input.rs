//! `rekindle ctl input`.

use anyhow::{Result, anyhow, bail, ensure};
use rekindle::DeclaredAction;
use rekindle::prelude::{App, Bindings, Input, InputEvent, Key, vec2};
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
    /// Move the mouse by so much, as a game with a grabbed cursor sees it
    #[cfg_attr(feature = "clap", command(allow_negative_numbers = true))]
    Motion {
        /// To the right
        x: f32,
        /// Downward
        y: f32,
    },
    /// Move a stick, a trigger or a button of one gamepad, and plug that in
    Pad {
        /// Such as LeftStickRight, RightTrigger or PadSouth
        key: String,
        /// How far it is down, from 0 to 1
        value: f32,
        /// The gamepad's number
        #[serde(default)]
        #[cfg_attr(feature = "clap", arg(long, default_value_t = 0))]
        pad: u8,
    },
    /// Plug a gamepad in
    Plug {
        /// Its number, from 0
        pad: u8,
    },
    /// Unplug a gamepad
    Unplug {
        /// Its number, from 0
        pad: u8,
    },
}

/// Keys or buttons, by name
#[derive(Serialize, Deserialize, Debug)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Keys {
    /// Such as W, 7, Space, Left, ShiftLeft, MouseLeft or PadSouth; action:NAME is the first key of that action
    #[cfg_attr(feature = "clap", arg(value_name = "KEY", required = true))]
    pub keys: Vec<String>,
}

impl Gesture {
    /// All of its events, or none.
    pub(crate) fn events(&self, app: &App) -> Result<Vec<InputEvent>> {
        use InputEvent::{Cursor, Motion, Press, Release, Text, Wheel};

        let finite = |x, y| {
            ensure!(vec2(x, y).is_finite(), "give finite numbers");
            Ok(vec2(x, y))
        };
        Ok(match self {
            Self::Tap(keys) => [keys.each(app, Press)?, keys.each(app, Release)?].concat(),
            Self::Press(keys) => keys.each(app, Press)?,
            Self::Release(keys) => keys.each(app, Release)?,
            Self::Text { text } => text.chars().map(Text).collect(),
            Self::Cursor { x, y } => vec![Cursor(Some(finite(*x, *y)?))],
            Self::Wheel { lines } => vec![Wheel(finite(0.0, *lines)?)],
            Self::Motion { x, y } => vec![Motion(finite(*x, *y)?)],
            Self::Pad { key, value, pad } => {
                let key = key_named(key)?;
                ensure!(key.is_gamepad(), "`{key}` is on no gamepad; use `press` for it");
                ensure!((0.0..=1.0).contains(value), "give a value from 0 to 1");
                vec![InputEvent::Pad { pad: pad_number(*pad)?, key, value: *value }]
            }
            Self::Plug { pad } => vec![InputEvent::PadConnected(pad_number(*pad)?)],
            Self::Unplug { pad } => vec![InputEvent::PadDisconnected(pad_number(*pad)?)],
        })
    }
}

impl Keys {
    fn each(&self, app: &App, event: fn(Key) -> InputEvent) -> Result<Vec<InputEvent>> {
        let read = |name: &String| match name.strip_prefix("action:") {
            Some(action) => first_key_of(app, action),
            None => key_named(name),
        };
        self.keys.iter().map(|name| read(name).map(event)).collect()
    }
}

fn pad_number(pad: u8) -> Result<u8> {
    let last = Input::MAX_GAMEPADS - 1;
    ensure!(pad <= last, "there is no gamepad {pad}; give a number from 0 to {last}");
    Ok(pad)
}

fn key_named(name: &str) -> Result<Key> {
    let names = Key::ALL.iter().map(|key| key.name());
    name.parse().map_err(|error| anyhow!("{error}{}", rekindle::nearest(name, names)))
}

/// The types are read by name, since using them would bind them to the host's compiler.
fn first_key_of(app: &App, name: &str) -> Result<Key> {
    const DECLARED: &str = "rekindle::DeclaredAction";

    let mut declared = Vec::<DeclaredAction>::new();
    for entity in app.entities_with(&[DECLARED]).unwrap_or_default() {
        declared.push(app.get_value(&format!("{entity}/{DECLARED}"))?.to()?);
    }
    let Some(action) = declared.iter().find(|action| action.name == name) else {
        let others = rekindle::nearest(name, declared.iter().map(|action| &action.name));
        bail!("no module has given an action `{name}` to `add_actions`{others}");
    };
    let bindings: Bindings = match app.get_value("rekindle::Bindings") {
        Ok(value) => value.to()?,
        Err(_) => Bindings::default(),
    };
    let first = bindings.chosen.get(name).unwrap_or(&action.defaults).first().copied();
    first.ok_or_else(|| anyhow!("the action `{name}` has no key; bind one to it"))
}
