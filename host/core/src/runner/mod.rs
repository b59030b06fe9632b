//! The loop that every host drives: `rekindle run`, `rekindle dev`, an exported game and an embedder.

#[cfg(feature = "events")]
pub mod console;
#[cfg(feature = "events")]
pub mod event;
mod frontend;
mod health;
mod input;
mod live_settings;
#[cfg(feature = "plugins")]
mod mods;
mod options;
mod pace;
mod settings;

use std::time::{Duration, Instant};

use rekindle_api::{App, Error, ErrorKind, InputEvent};

use crate::Embed;
use crate::code::activity::Progress;
use crate::game::with_game;
#[cfg(feature = "plugins")]
use crate::plugins::Plugins;
pub use frontend::{Frontend, Headless, USUAL_LOG, no_window};
pub use input::InputQueue;
pub use live_settings::LiveSettings;
#[cfg(feature = "plugins")]
pub use mods::{ModOptions, folders_in, mods_without_code};
pub use options::RunnerOptions;
pub use pace::{Pace, Tick};
pub use settings::{Settings, WindowSettings};

/// The time from one look at the persistent resources to the next, and to the next after one that has found a change.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
const BETWEEN_WRITES: Duration = Duration::from_secs(1);

/// A game with its plugins, its settings, its input and its pace.
///
/// The caller owns the loop. A `Runner` never sleeps, prints or handles signals, and it tells what
/// happens through the `App`'s [listener](crate::Host::on_notice) and
/// [error boundary](crate::Host::set_error_boundary).
///
/// ```no_run
/// use std::time::Instant;
///
/// use rekindle::{Runner, RunnerOptions, Tick, prelude::*};
///
/// let mut app = App::new();
/// app.add_modules(DefaultModules);
/// let mut options = RunnerOptions::default();
/// options.plugin_dirs.push("plugins".into());
///
/// let mut runner = Runner::new(app, options)?;
/// runner.start();
/// while runner.exit_code()?.is_none() {
///     if let Tick::Wait(time) = runner.turn(Instant::now())? {
///         std::thread::sleep(time);
///     }
/// }
/// # Ok::<(), rekindle::Error>(())
/// ```
///
/// An engine with a clock of its own calls [`poll`](Self::poll), [`next_frame`](Self::next_frame) and
/// [`run_frame`](Self::run_frame) in place of `turn`.
pub struct Runner {
    /// The game. It is dropped first, so its modules go before all that serves them.
    pub app: App,
    /// What the player has done since the last frame.
    pub input: InputQueue,
    /// The libraries that are followed.
    #[cfg(feature = "plugins")]
    pub plugins: Plugins,
    #[doc(hidden)]
    pub settings: LiveSettings,
    #[doc(hidden)]
    pub pace: Pace,
    #[doc(hidden)]
    pub progress: Progress,
    /// How many modules had come or gone when the settings were last applied. Absent before the start.
    module_changes: Option<u64>,
    has_new_settings: bool,
    saves_due: Instant,
}

/// What a frame gets from outside the game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrameInput {
    /// The seconds that it advances the game by.
    pub delta: f32,
    /// What the player has done since the frame before.
    pub input: Vec<InputEvent>,
}

impl FrameInput {
    /// A frame from elsewhere than [`Runner::next_frame`], such as a recording.
    pub fn new(delta: f32, input: Vec<InputEvent>) -> Self {
        Self { delta, input }
    }
}

impl Runner {
    /// Reads `rekindle.toml`, and applies it to `app`. No plugin is loaded until [`start`](Self::start).
    ///
    /// Settings that are wrong are a [`Notice`](crate::Notice), and no error.
    pub fn new(mut app: App, options: RunnerOptions) -> Result<Self, Error> {
        app.host().set_asset_watching(options.watch);
        if let Some(dir) = &options.save_dir {
            app.host().set_save_dir(dir);
        }
        let mut settings = LiveSettings::new(&options)
            .map_err(|error| Error::of(ErrorKind::Io, error.to_string()))?;
        settings.load(&mut app);
        #[cfg(feature = "plugins")]
        {
            mods::apply(&mut app, &settings.plugin_dirs(), options.mods.as_ref());
            mods::expect(&mut app, &settings.plugin_dirs());
        }
        Ok(Self {
            #[cfg(feature = "plugins")]
            plugins: match options.watch {
                true => Plugins::watch(settings.plugin_dirs())?,
                false => Plugins::unwatched(settings.plugin_dirs())?,
            },
            progress: app.host().activity().progress().clone(),
            app,
            input: InputQueue::default(),
            settings,
            pace: Pace::new(&options),
            module_changes: None,
            has_new_settings: false,
            saves_due: Instant::now(),
        })
    }

    /// Loads the plugins that are there now, and applies the settings to them.
    pub fn start(&mut self) {
        #[cfg(feature = "plugins")]
        self.plugins.load(&mut self.app);
        self.start_as_loaded();
    }

    /// Takes in what has changed, and runs a frame if one is due.
    pub fn turn(&mut self, now: Instant) -> Result<Tick, Error> {
        self.poll();
        let tick = self.tick(now);
        if let Tick::Frame(delta) = tick {
            let frame = self.next_frame(delta);
            self.run_frame(&frame)?;
        }
        Ok(tick)
    }

    /// Takes in the settings and the plugins that have changed, and stores the persistent resources. It never waits.
    pub fn poll(&mut self) {
        self.tend_saves();
        self.poll_settings();
        self.poll_plugins();
    }

    /// A frame of `delta` seconds, with the input that has gathered.
    pub fn next_frame(&mut self, delta: f32) -> FrameInput {
        FrameInput { delta, input: self.input.take(&self.app) }
    }

    /// Runs a frame. It fails as [`App::try_update`] does.
    pub fn run_frame(&mut self, frame: &FrameInput) -> Result<(), Error> {
        self.progress.set_frame(self.app.time.frame.wrapping_add(1));
        for &event in &frame.input {
            self.app.events.send(event);
        }
        self.app.try_update(frame.delta)?;
        self.progress.set_frame(self.app.time.frame);
        self.follow_modules();
        Ok(())
    }
}

/// The steps that the above are made of, for a host that does work of its own between them.
#[doc(hidden)]
impl Runner {
    /// As [`start`](Self::start), with the modules that are in the game by now.
    pub fn start_as_loaded(&mut self) {
        #[cfg(feature = "plugins")]
        mods::expect(&mut self.app, &[]);
        self.enforce_settings();
    }

    pub fn is_started(&self) -> bool {
        self.module_changes.is_some()
    }

    /// Says whether a frame is due, and if so has its assets ready.
    pub fn tick(&mut self, now: Instant) -> Tick {
        let tick = self.pace.tick(now);
        if let Tick::Frame(_) = tick {
            self.await_assets();
        }
        tick
    }

    /// Begins a frame out of turn, and gives its delta.
    pub fn step(&mut self) -> f32 {
        let delta = self.pace.step();
        self.await_assets();
        delta
    }

    /// Tells a game that has no window the size that one would have.
    pub fn stand_in_for_window(&mut self) {
        let size = self.settings.window().as_changed_by(&self.app).size;
        self.input.push(InputEvent::Resize(size.as_vec2()));
    }

    pub fn tend_saves(&mut self) {
        let now = Instant::now();
        if now >= self.saves_due {
            let has_written = self.app.host().tend_saves();
            self.saves_due = now + if has_written { BETWEEN_WRITES } else { BETWEEN_LOOKS };
        }
    }

    /// Reads the settings if their file has changed, and says whether it had.
    pub fn poll_settings(&mut self) -> bool {
        let is_due = self.settings.take_change();
        if is_due {
            self.reload_settings();
        }
        is_due
    }

    pub fn reload_settings(&mut self) {
        self.load_settings();
        self.has_new_settings = true;
        if self.is_started() {
            self.enforce_settings();
        }
    }

    pub fn poll_plugins(&mut self) {
        #[cfg(feature = "plugins")]
        if self.is_started() {
            self.plugins.poll(&mut self.app);
        }
        self.follow_modules();
    }

    /// Applies the settings to any modules that have come since this was last called.
    pub fn follow_modules(&mut self) {
        if self.module_changes.is_none_or(|seen| seen == count_module_changes(&mut self.app)) {
            return;
        }
        // A file that was rejected may have been saved for the code that has now come.
        if self.settings.is_unreadable() {
            self.load_settings();
            self.has_new_settings |= !self.settings.is_unreadable();
        }
        self.enforce_settings();
    }

    /// Applies the settings again, as is needed after the state has been replaced.
    pub fn enforce_settings(&mut self) {
        self.module_changes = Some(count_module_changes(&mut self.app));
        self.settings.enforce(&mut self.app);
    }

    /// Whether the settings have been read again since this was last asked.
    pub fn take_new_settings(&mut self) -> bool {
        std::mem::take(&mut self.has_new_settings)
    }

    fn await_assets(&mut self) {
        if self.pace.waits_for_assets() {
            self.app.host().keep_assets_in_step();
        }
    }

    fn load_settings(&mut self) {
        #[cfg(feature = "plugins")]
        let former_dirs = self.settings.plugin_dirs();
        self.settings.load(&mut self.app);
        #[cfg(feature = "plugins")]
        if self.settings.plugin_dirs() != former_dirs {
            self.plugins.set_dirs(self.settings.plugin_dirs());
            mods::apply(&mut self.app, &self.settings.plugin_dirs(), self.settings.mods());
        }
    }
}

fn count_module_changes(app: &mut App) -> u64 {
    with_game(app, |game| game.module_changes())
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runner").finish_non_exhaustive()
    }
}
