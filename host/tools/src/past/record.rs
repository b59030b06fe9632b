//! The records of a recording. Their packed form is the format that `docs/formats.md` describes,
//! so a change to any of them needs a new version.

use rekindle::prelude::*;
use rekindle::{AssetStanding, FrameInput, ModuleState};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

pub const MAGIC: [u8; 8] = *b"RKNDRECD";
pub const VERSION: u32 = 2;
pub const MAX_FILE: u64 = 16 << 30;
pub const MAX_RECORD: usize = 32 << 20;
pub const MAX_SNAPSHOT: usize = 2 << 30;

#[derive(Reflect, Debug)]
pub enum Record {
    /// The game is put into the state of this record's snapshot.
    Jump(Backdrop),
    /// The game should by now be in the state of this record's snapshot.
    Check(Backdrop),
    /// A frame begins.
    Frame(Frame),
    /// It has ended.
    Done(HashChanges),
    /// A request of the control protocol.
    Edit(String),
    /// A module was reloaded.
    Reload(String),
    End,
}

/// All that a frame gets from outside.
#[derive(Reflect, Clone, Debug, Default)]
pub struct Frame {
    pub delta: f32,
    pub input: Vec<InputEvent>,
    pub assets: Vec<AssetStanding>,
}

impl From<Frame> for FrameInput {
    fn from(frame: Frame) -> Self {
        Self::new(frame.delta, frame.input)
    }
}

#[derive(Reflect, Debug, Default)]
pub struct HashChanges {
    /// They take the next numbers.
    pub new_names: Vec<String>,
    pub hashes: Vec<(u32, u64)>,
}

impl HashChanges {
    const UNREPEATABLE: &str = "(unrepeatable)";

    /// What ends a frame that is not to be compared. A jump follows.
    pub fn unrepeatable() -> Self {
        Self { new_names: vec![Self::UNREPEATABLE.into()], hashes: Vec::new() }
    }

    pub fn is_unrepeatable(&self) -> bool {
        self.new_names == [Self::UNREPEATABLE]
    }
}

/// What decides how a game goes on, and is not in its snapshot.
#[derive(Reflect, Clone, Debug, Default)]
pub struct Backdrop {
    /// The modules that came from libraries.
    pub plugins: Vec<String>,
    /// Each with its message.
    pub faulted: Vec<(String, String)>,
    pub disabled_modules: Vec<String>,
    pub disabled_systems: Vec<String>,
    pub assets: Vec<AssetStanding>,
}

impl Backdrop {
    pub fn of(app: &mut App) -> Self {
        let mut backdrop = Self { assets: app.host().noted_assets(), ..Self::default() };
        for module in app.modules() {
            backdrop.plugins.extend(module.path.map(|_| module.name.clone()));
            match module.state {
                ModuleState::Running => {}
                ModuleState::Faulted(message) => backdrop.faulted.push((module.name, message)),
                _ => backdrop.disabled_modules.push(module.name),
            }
        }
        let disabled = app.systems().all().into_iter().filter(|system| !system.enabled);
        backdrop.disabled_systems = disabled.map(|system| system.name).collect();
        backdrop
    }

    pub fn fault_of(&self, module: &str) -> Option<&String> {
        self.faulted.iter().find(|(name, _)| name == module).map(|(_, message)| message)
    }

    /// Makes it so, for the modules and systems that the game has now.
    pub fn impose(&self, app: &mut App) {
        for module in app.modules() {
            let name = &module.name;
            app.set_module_enabled(name, !self.disabled_modules.contains(name));
            if let Some(message) = self.fault_of(name) {
                app.host().pause_module(name, message);
            }
        }
        // A system that is named may be gone by now.
        for system in app.systems().all().into_iter().filter(|system| !system.enabled) {
            let _ = app.systems().set_enabled(&system.name, true);
        }
        for name in &self.disabled_systems {
            let _ = app.systems().set_enabled(name, false);
        }
        app.host().impose_assets(&self.assets, true);
    }
}

/// What comes before each record: its length, that of its snapshot, and a hash of the two.
pub fn record_head(record: u32, snapshot: u32) -> [u8; 12] {
    let lengths = [record, snapshot].map(u32::to_le_bytes);
    let check = (xxh3_64(lengths.as_flattened()) as u32).to_le_bytes();
    [lengths[0], lengths[1], check].as_flattened().try_into().expect("that is twelve bytes")
}

/// What comes after it. It covers the checksum before, so no record can go missing unnoticed.
pub fn checksum<'a>(before: u64, parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&before.to_le_bytes());
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.digest()
}
