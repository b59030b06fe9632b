//! A game with an asset folder, and the log of its thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use rekindle::prelude::*;
pub use rekindle_scripts::{ScriptFailed, ScriptSettings, Scripts};
use tempfile::TempDir;

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(name = "game::Spin")]
pub struct Spin {
    pub speed: f32,
}

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Stats {
    pub tops: u8,
    pub notes: Vec<String>,
}

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub enum Mood {
    #[default]
    Calm,
    Angry {
        at: Entity,
    },
    Rich(u32),
}

/// A field of each kind.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Hoard {
    pub touched: bool,
    pub floats: (f32, f64, Vec2, Vec4),
    pub integers: (u64, i128, u128, i8),
    pub moods: Vec<Mood>,
    pub options: (Option<Option<u8>>, Option<Option<u8>>, Option<char>),
    pub by_name: BTreeMap<String, f32>,
    pub by_number: BTreeMap<u8, String>,
    pub empty: (BTreeMap<u8, u8>, Vec<u8>),
}

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Scored {
    pub points: u32,
    pub by: String,
}

#[derive(Reflect)]
pub struct Double(pub u32);

impl Service for Double {
    type Reply = u32;
}

struct Tops;

impl Module for Tops {
    fn name(&self) -> &'static str {
        "tops"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<Stats>().init_resource::<Hoard>();
        app.events.register::<Scored>();
        app.scene.spawn("top", (Transform::IDENTITY, Spin { speed: 2.0 }));
        app.add_prefab("wheel", Spin { speed: 3.0 });
        app.add_service(|_, Double(number): &Double| number * 2);
        app.add_system(Schedule::Update, |_| {}).named("tops.idle");
    }
}

thread_local!(static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// The log's messages since the last call.
pub fn logged() -> Vec<String> {
    LOGGED.take()
}

struct Logger;

impl rekindle::log::Log for Logger {
    fn enabled(&self, _: &rekindle::log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &rekindle::log::Record<'_>) {
        LOGGED.with_borrow_mut(|all| all.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

pub struct Game {
    pub app: App,
    dir: TempDir,
}

impl Game {
    /// A game whose scripts have loaded, and have not run.
    pub fn with(scripts: &[(&str, &str)]) -> Self {
        // The limit on memory goes by the whole process, so tests take turns.
        static TURN: Mutex<()> = Mutex::new(());
        thread_local!(static HELD: MutexGuard<'static, ()> = TURN.lock().unwrap_or_else(PoisonError::into_inner));
        HELD.with(|_| {});
        if rekindle::log::set_logger(&Logger).is_ok() {
            rekindle::log::set_max_level(rekindle::log::LevelFilter::Info);
        }
        let mut game = Self { app: App::new(), dir: TempDir::new().unwrap() };
        scripts.iter().for_each(|(name, text)| game.write(name, text));
        game.app.host().set_asset_dir(game.dir.path().join("assets"));
        game.app.add_modules(DefaultModules).add_module(Tops).add_module(Scripts);
        // First the folder, and then its files.
        for _ in 0..2 {
            game.app.host().wait_for_assets();
            game.app.systems().run(Schedule::First).unwrap();
        }
        game
    }

    /// A game whose one script has run once, without an error.
    #[track_caller]
    pub fn after(script: &str) -> Self {
        let mut game = Self::with(&[("a.rhai", script)]);
        game.frame();
        assert_eq!(logged(), [""; 0]);
        game
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join("assets/scripts").join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let (draft, path) = (self.dir.path().join("draft"), self.path(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&draft, text).unwrap();
        std::fs::rename(draft, path).unwrap();
    }

    /// Runs a frame, and gives what scripts noted in it.
    pub fn frame(&mut self) -> String {
        self.app.update(0.25);
        std::mem::take(&mut self.app.get_resource_mut::<Stats>().unwrap().notes).join(" ")
    }

    #[track_caller]
    pub fn run_until(&mut self, mut done: impl FnMut(&str) -> bool) {
        let start = Instant::now();
        while !done(&self.frame()) {
            assert!(start.elapsed() < Duration::from_secs(30), "it never happened: {:?}", logged());
            std::thread::yield_now();
        }
    }

    pub fn failures(&self) -> Vec<(u32, String)> {
        let all = self.app.events.read::<ScriptFailed>().iter();
        all.map(|failed| (failed.line, failed.message.clone())).collect()
    }
}

/// A statement that notes a text, in which `${…}` is filled in.
pub fn note(text: &str) -> String {
    format!("res.Stats.notes.push(`{text}`);")
}
