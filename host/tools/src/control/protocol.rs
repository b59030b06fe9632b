//! The requests and replies, one JSON object a line. `docs/control.md` describes them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[cfg(feature = "clap")]
use crate::json::from_argument;

/// The longest request, in bytes.
pub const MAX_REQUEST: u64 = 16 << 20;

/// A command's result, or why it was refused.
pub type Outcome = anyhow::Result<Json>;

/// A subcommand of `ctl`, which is also the request that it sends.
#[derive(Serialize, Deserialize, Debug)]
#[cfg_attr(feature = "clap", derive(clap::Subcommand))]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Command {
    /// Show the modules, files that are not running, parked state and lingering builds
    Status,
    /// List the systems in running order, with their times in one frame
    Systems,
    /// List entities and their components
    Entities {
        /// Only those whose name has this in it
        name: Option<String>,
        /// The most to list [default: 1000]
        #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
        limit: Option<usize>,
    },
    /// List the types and their fields
    Types,
    /// List the services, with their requests and replies
    Services,
    /// Call a service, and print its reply
    Call {
        /// The name of its request type
        service: String,
        /// JSON; fields that are left out take the type's defaults [default: {}]
        #[cfg_attr(feature = "clap", arg(value_parser = from_argument, allow_hyphen_values = true))]
        request: Option<Json>,
    },
    /// Print a value
    Get {
        /// `Stats.turns` for a resource, `top/Spin.speed` for a component
        address: String,
    },
    /// Change a value
    Set {
        /// `Stats.turns` for a resource, `top/Spin.speed` for a component
        address: String,
        /// JSON; plain text needs no quotes
        #[cfg_attr(feature = "clap", arg(value_parser = from_argument, allow_hyphen_values = true))]
        value: Json,
    },
    /// Spawn an entity, and print its id
    Spawn {
        /// Its name
        name: Option<String>,
        /// A JSON object of components by type, such as '{"Spin": {"speed": 1}}'
        #[cfg_attr(feature = "clap", arg(value_parser = from_argument))]
        components: Option<Json>,
        /// Make it an instance of this prefab, with those components as its overrides
        #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
        prefab: Option<String>,
    },
    /// Despawn an entity and its descendants
    Despawn {
        /// Its name or id
        entity: String,
    },
    /// Write what `set` and the inspector have changed to the files that declare it
    Keep,
    /// Take back all such changes that have not been kept
    Revert,
    /// Take back the last such change
    Undo,
    /// Make it again
    Redo,
    /// One step of the inspector's, which can be undone and kept. In its edits, an empty entity is the one that
    /// the step has spawned. With `continues`, it adds to the last step, as a drag does.
    #[doc(hidden)]
    #[cfg_attr(feature = "clap", command(skip))]
    Edit { edits: Vec<crate::Edit>, continues: bool },
    /// Let a module or a system run, also after a fault
    Enable {
        /// The module or system
        name: String,
    },
    /// Skip a module's systems, or one system
    Disable {
        /// The module or system
        name: String,
    },
    /// Read the files of plugins and scenes again
    Reload {
        /// Only this one
        module: Option<String>,
        /// Also reset its state, or that of the whole game
        #[cfg_attr(feature = "clap", arg(long, conflicts_with = "force"))]
        #[serde(default)]
        fresh: bool,
        /// Reset the values that do not fit the new build, and list them
        #[cfg_attr(feature = "clap", arg(long))]
        #[serde(default)]
        force: bool,
    },
    /// Remove a module for good, with all that it registered and spawned
    Remove {
        /// The module
        module: String,
    },
    /// Drop parked state
    Discard {
        /// Only this item, as `status` names it
        name: Option<String>,
    },
    /// Put a parked entity back in the scene, as if `start` had spawned it
    Unpark {
        /// Its name or id
        entity: String,
    },
    /// Stop running frames
    Pause,
    /// Pause, and run some frames
    Step {
        /// How many [default: 1]
        #[cfg_attr(feature = "clap", arg(value_name = "N"))]
        frames: Option<u64>,
    },
    /// Run frames again
    Resume,
    /// Write a snapshot of the game
    Save {
        /// Where to
        file: PathBuf,
    },
    /// Replace the game's state by a snapshot
    Load {
        /// The snapshot
        file: PathBuf,
    },
    /// Write a PNG picture of the game, with or without a window
    Screenshot {
        /// Where to
        file: PathBuf,
        /// In pixels, such as 640x360 [default: the window's]
        #[cfg_attr(feature = "clap", arg(long, value_name = "WIDTHxHEIGHT", value_parser = crate::units::picture_size))]
        size: Option<[u32; 2]>,
    },
    /// Press keys or move the mouse, as the player would
    #[cfg_attr(feature = "clap", command(subcommand))]
    Input(super::Gesture),
    /// Show how far back the game can go
    History,
    /// Go back in the history
    Rewind {
        /// How far, in seconds of play
        #[cfg_attr(
            feature = "clap",
            arg(required_unless_present = "fault", conflicts_with = "fault")
        )]
        #[cfg_attr(feature = "clap", arg(value_parser = seconds, allow_negative_numbers = true))]
        seconds: Option<f64>,
        /// To just before the frame that last faulted, which runs again once the code is mended
        #[cfg_attr(feature = "clap", arg(long))]
        #[serde(default)]
        fault: bool,
    },
    /// Go to a position in the history, and pause
    Seek {
        /// As `history` counts: the frame's number, unless a load, reset or crash came before it
        position: u64,
    },
    /// Play a stretch of the history again and again, with its input and today's code
    Loop {
        /// The position at which it starts
        #[cfg_attr(feature = "clap", arg(required_unless_present_any = ["last", "off"], conflicts_with_all = ["last", "off"]))]
        from: Option<u64>,
        /// The position at which it ends [default: the latest]
        to: Option<u64>,
        /// The seconds up to now, in place of positions
        #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "off"))]
        last: Option<f64>,
        /// End the loop, and play on from where it is
        #[cfg_attr(feature = "clap", arg(long))]
        #[serde(default)]
        off: bool,
    },
    /// End the host
    Quit,
}

impl Command {
    /// Whether it is carried out by [edits](crate::Edit).
    pub fn is_edit(&self) -> bool {
        use Command::*;

        matches!(self, Call { .. } | Set { .. } | Spawn { .. } | Despawn { .. })
            || matches!(self, Enable { .. } | Disable { .. })
            || matches!(self, Edit { .. } | Keep | Revert | Undo | Redo)
    }
}

#[cfg(feature = "clap")]
fn seconds(text: &str) -> Result<f64, &'static str> {
    crate::units::duration(text).map(|time| time.as_secs_f64())
}

/// An [`Outcome`] as it is sent.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    ok: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    result: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Ok(result) => Self { ok: true, result: Some(result), error: None },
            Err(error) => Self { ok: false, result: None, error: Some(format!("{error:#}")) },
        }
    }
}

impl From<Reply> for Outcome {
    fn from(Reply { result, error, .. }: Reply) -> Self {
        error.map_or(Ok(result.unwrap_or_default()), |error| Err(anyhow::Error::msg(error)))
    }
}
