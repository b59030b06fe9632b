//! The options of every command that hosts a game.

use std::path::PathBuf;
use std::time::Duration;

use rekindle_tools::HistoryOptions;
use rekindle_tools::units::{delta, duration};

#[derive(clap::Args, Clone, Default)]
pub struct HostArgs {
    /// Open no window
    #[arg(long)]
    pub headless: bool,
    /// Write one JSON event a line; what plugins print goes to standard error
    #[arg(long)]
    pub json: bool,
    /// Frames a second; 0 is flat out
    #[arg(long, value_name = "N", default_value_t = 60, allow_negative_numbers = true)]
    pub fps: u32,
    /// End after so many frames, and fail if a plugin is rejected, waiting or faulted
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub frames: Option<u64>,
    /// A constant frame delta, in place of the time that has passed
    #[arg(long, value_name = "SECONDS", value_parser = delta, allow_hyphen_values = true)]
    pub dt: Option<f32>,
    /// The asset folder [default: assets]
    #[arg(long, value_name = "DIR")]
    pub assets: Option<PathBuf>,
    /// The folder of persistent resources and slots [default: one for this game among your data]
    #[arg(long, value_name = "DIR")]
    pub saves: Option<PathBuf>,
    /// Where to put the socket for `rekindle ctl`
    #[arg(long, value_name = "PATH")]
    pub control: Option<PathBuf>,
    /// Start from a snapshot
    #[arg(long, value_name = "SNAPSHOT")]
    pub load: Option<PathBuf>,
    /// Start from this snapshot if it exists, and save to it at intervals and on exit
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Write all that happens to a file, for `rekindle replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Keep so much of the past for `ctl rewind`; 0 is off [default: 64 for `dev`, and else 0]
    #[arg(long, value_name = "MEGABYTES", allow_negative_numbers = true)]
    pub history: Option<u32>,
    /// The recording that `replay` takes its frames from, and whether it compares them.
    #[arg(skip)]
    pub replay: Option<(PathBuf, bool)>,
    /// Change plugins only through `rekindle ctl`
    #[arg(long)]
    pub no_watch: bool,
    /// Exit with 1 when this module is not running; may be repeated
    #[arg(long, value_name = "MODULE")]
    pub require: Vec<String>,
    /// How long a plugin's code may run before it counts as hung; 0 is off
    #[arg(long, value_name = "SECONDS", default_value = "5")]
    #[arg(value_parser = duration, allow_hyphen_values = true)]
    pub hang_timeout: Duration,
    /// Run the game in this process, as a debugger needs; a crash then ends the host
    #[arg(long)]
    pub no_supervisor: bool,
}

impl HostArgs {
    pub(super) fn history_options(&self) -> HistoryOptions {
        let mut options = HistoryOptions::default();
        options.megabytes = self.history.unwrap_or(0);
        options.record = self.record.clone();
        if let Some((file, verify)) = &self.replay {
            (options.replay, options.verify) = (Some(file.clone()), *verify);
        }
        options
    }
}
