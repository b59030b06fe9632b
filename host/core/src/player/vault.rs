//! The player's copy of the persistent resources, and its file, which is a snapshot of them alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use rekindle_api::{Error, ErrorKind};
use xxhash_rust::xxh3::xxh3_64;

use crate::code::logging::say;
use crate::migrate::Precedence;
use crate::snapshot::{self, Contents, file};
use crate::state::{Clock, Detached, State};

const FILE_NAME: &str = "persistent.snapshot";

#[derive(Default)]
pub struct Vault {
    /// By identity. Those of modules that are not in the game stay as they are.
    values: BTreeMap<String, Detached>,
    /// Absent if nothing is to be written.
    file: Option<PathBuf>,
    /// Whether the file lacks a change.
    is_dirty: bool,
    writer: Option<JoinHandle<Result<(), Error>>>,
    /// What was last said to be wrong.
    complaint: String,
}

impl Vault {
    /// The vault of a player's folder. If its file cannot be used, that is told, and the file is never overwritten.
    pub fn open(dir: &Path) -> Self {
        let path = dir.join(FILE_NAME);
        let mut vault = Self { file: Some(path.clone()), ..Self::default() };
        if !matches!(path.try_exists(), Ok(false)) {
            let read = |bytes: Vec<u8>| decode(&bytes).map_err(|error| file::about(&path, &error));
            match file::read(&path).and_then(read) {
                Ok(values) => vault.replace_all(values),
                Err(error) => vault.give_up(&BTreeSet::new(), &error),
            }
        }
        vault
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Detached> {
        self.values.get(name)
    }

    pub fn put_into(&self, state: &mut State) -> Result<(), Error> {
        self.values.values().try_for_each(|value| state.add_detached(value))
    }

    /// Takes the same values in another form. That alone is no reason to write the file.
    pub fn replace_all(&mut self, values: Vec<Detached>) {
        self.values = values.into_iter().map(|value| (value.name().to_owned(), value)).collect();
    }

    /// Takes the game's values of the `declared` types. One that it lacks has been removed.
    pub fn update(&mut self, declared: &BTreeSet<String>, live: Vec<Detached>) {
        for name in declared.iter().filter(|name| live.iter().all(|it| it.name() != *name)) {
            self.is_dirty |= self.values.remove(name).is_some();
        }
        for value in live {
            self.is_dirty |= self.get(value.name()) != Some(&value);
            self.values.insert(value.name().to_owned(), value);
        }
    }

    /// Goes on without the stored values of these types, and moves the file to where it is safe.
    pub fn give_up(&mut self, names: &BTreeSet<String>, cause: &Error) {
        self.values.retain(|name, _| !names.contains(name));
        let _ = self.await_writer();
        let fate = match self.file.as_deref().map(set_aside) {
            Some(Ok(kept)) => format!("the file is kept as {}", kept.display()),
            _ => {
                self.file = None;
                "nothing is stored in this run".into()
            }
        };
        self.is_dirty = !self.values.is_empty();
        say!(error, target: "rekindle", "the stored progress was not opened: {cause}; {fate}");
    }

    /// Logs an error, unless it was the last one too.
    pub fn complain(&mut self, message: &str) {
        if self.complaint != message {
            self.complaint = message.into();
            say!(error, target: "rekindle", "{message}");
        }
    }
}

/// Writing.
impl Vault {
    /// Begins to write any changes, and says whether there are some.
    pub fn begin_write(&mut self) -> bool {
        if self.writer.as_ref().is_some_and(|writer| !writer.is_finished()) {
            return self.is_dirty;
        }
        let (last, was_dirty) = (self.await_writer(), self.is_dirty);
        if let Err(error) = last.and(self.spawn_writer()) {
            self.complain(&error.to_string());
        }
        was_dirty
    }

    /// Writes any changes, and waits for that.
    pub fn write(&mut self) -> Result<(), Error> {
        // If that write has failed, the next has its changes too.
        let _ = self.await_writer();
        self.spawn_writer()?;
        self.await_writer()
    }

    fn spawn_writer(&mut self) -> Result<(), Error> {
        let Some(path) = self.file.clone().filter(|_| self.is_dirty) else { return Ok(()) };
        let bytes = self.encode()?;
        let thread = std::thread::Builder::new().name("rekindle-store".into());
        let writer = thread.spawn(move || file::write_in_new_folder(&path, &bytes));
        self.writer = Some(writer.map_err(|error| Error::of(ErrorKind::Io, error.to_string()))?);
        self.is_dirty = false;
        Ok(())
    }

    fn await_writer(&mut self) -> Result<(), Error> {
        let Some(writer) = self.writer.take() else { return Ok(()) };
        let outcome = writer.join().unwrap_or_else(|_| Err(Error::new("its thread panicked")));
        self.is_dirty |= outcome.is_err();
        outcome
            .map_err(|error| Error::of(error.kind(), format!("progress was not stored: {error}")))
    }

    fn encode(&self) -> Result<Vec<u8>, Error> {
        let (mut state, mut bytes) = (blank_state(), Vec::new());
        self.put_into(&mut state)?;
        // A snapshot lists only the modules that have joined its game.
        state.records.iter_mut().for_each(|record| record.joined = true);
        snapshot::write(&state, Clock::START, &mut |part| bytes.extend_from_slice(part))?;
        Ok(bytes)
    }
}

fn blank_state() -> State {
    let mut state = State::default();
    state.records.intern(rekindle_api::__host::Root::NAME);
    state
}

fn decode(bytes: &[u8]) -> Result<Vec<Detached>, Error> {
    snapshot::read(&Contents::of(bytes)?, &blank_state(), &[], Precedence::Play)?.detach_all()
}

/// Renames a file after its content, so that it replaces no other that was set aside.
fn set_aside(path: &Path) -> std::io::Result<PathBuf> {
    let kept = path.with_extension(format!("{:016x}.snapshot", xxh3_64(&fs::read(path)?)));
    fs::rename(path, &kept).map(|()| kept)
}
