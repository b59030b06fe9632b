//! A game with one plugin, loaded from its file.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rekindle::prelude::*;
use rekindle::{Notice, Plugins};
use tempfile::TempDir;

pub struct Host {
    pub app: App,
    plugins: Plugins,
    woken: Receiver<()>,
    pause: Rc<Cell<Option<Duration>>>,
    dir: TempDir,
}

pub fn library(dir: &Path, name: &str) -> PathBuf {
    dir.join(libloading::library_filename(name))
}

impl Host {
    pub fn new(built: &Path, plugin: &str) -> Self {
        let dir = TempDir::new().unwrap();
        std::fs::copy(library(built, plugin), library(dir.path(), "plugin")).unwrap();
        let (mut app, pause) = (App::new(), Rc::new(Cell::new(None)));
        let last = Rc::clone(&pause);
        app.host().set_error_boundary(|fault| panic!("{fault}"));
        app.host().on_notice(move |notice| match notice {
            Notice::Reloaded { pause, .. } => last.set(Some(*pause)),
            Notice::Loaded { .. } | Notice::Merged { .. } => {}
            other => panic!("{other:?}"),
        });
        let (mut plugins, (wake, woken)) =
            (Plugins::watch(vec![dir.path().into()]).unwrap(), channel());
        plugins.set_waker(move || _ = wake.send(()));
        plugins.load(&mut app);
        Self { app, plugins, woken, pause, dir }
    }

    /// A game of the `game` plugin, with so many entities of one of its kinds.
    pub fn game(built: &Path, kind: &str, entities: u32) -> Self {
        let mut host = Self::new(built, "game");
        host.app.set_value(&format!("Spawn.{kind}"), &Value::of(&entities)).unwrap();
        host.app.update(0.0);
        assert_eq!(host.app.scene.len(), entities as usize);
        host
    }

    /// Has the `work` or `slimes` plugin do a job, and gives its time.
    pub fn job(&mut self, name: &str, size: u32) -> f64 {
        self.app.set_value("Job.name", &Value::String(name.into())).unwrap();
        self.app.set_value("Job.size", &Value::of(&size)).unwrap();
        self.app.update(0.0);
        self.app.get_value("Job.nanoseconds").unwrap().to().unwrap()
    }

    /// Writes another build beside the plugin, once the last has left.
    pub fn prepare(&self, built: &Path, plugin: &str) {
        assert!(rekindle::loader::wait_for_unloads(Duration::from_secs(10)));
        std::fs::copy(library(built, plugin), self.dir.path().join(".next")).unwrap();
    }

    /// Puts that build in the plugin's place, and gives the pause once it has been reloaded.
    pub fn swap(&mut self) -> f64 {
        std::fs::rename(self.dir.path().join(".next"), library(self.dir.path(), "plugin")).unwrap();
        loop {
            self.woken.recv_timeout(Duration::from_secs(10)).expect("the file should be noticed");
            self.plugins.poll(&mut self.app);
            if let Some(pause) = self.pause.take() {
                return pause.as_nanos() as f64;
            }
        }
    }

    pub fn reload(&mut self, built: &Path, plugin: &str) -> f64 {
        self.prepare(built, plugin);
        self.swap()
    }
}
