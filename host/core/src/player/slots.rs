//! Saved games by name.
//!
//! The list of slots comes from outside the game, as assets do. So a history notes its changes among theirs, and
//! imposes them on the frames that run again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use percent_encoding::percent_decode_str;
use rekindle_api::{AssetInfo, Error, ErrorKind, LoadState, Slot};

use crate::assets::AssetStanding;
use crate::nearest;
use crate::snapshot::file;

/// Three letters for each of so many bytes fit in a file's name.
const LONGEST_NAME: usize = 80;
/// What a slot's file is called, around its name. With the first, none is a device on Windows.
const AROUND: (&str, &str) = ("slot-", ".snapshot");
/// The type that a slot's standing names. Its version is the slot's time, or 0 once it has been deleted.
const STANDING: &str = "(slot)";

/// The milliseconds from the Unix epoch to each slot's save, by its name.
type Listing = BTreeMap<String, u64>;

#[derive(Default)]
pub struct Slots {
    dir: Option<PathBuf>,
    /// What stands in for the files, without a folder.
    memory: BTreeMap<String, Vec<u8>>,
    listing: Listing,
    /// What modules are shown in its place, once a history follows the game.
    noted: Option<Listing>,
    /// Whether a module has asked for the list since the folder was last read.
    is_in_use: bool,
}

pub fn check_slot_name(name: &str) -> Result<(), Error> {
    if name.is_empty() || name.len() > LONGEST_NAME {
        let message =
            format!("a slot's name has 1 to {LONGEST_NAME} bytes, and not {}", name.len());
        return Err(Error::of(ErrorKind::Invalid, message));
    }
    Ok(())
}

/// Capitals are escaped too, since most file systems take `A` and `a` for one name.
fn file_name(name: &str) -> String {
    let letters = name.bytes().map(|byte| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("{}{}{}", AROUND.0, String::from_iter(letters), AROUND.1)
}

fn name_of(file: &str) -> Option<String> {
    let escaped = file.strip_prefix(AROUND.0)?.strip_suffix(AROUND.1)?;
    let name = percent_decode_str(escaped).decode_utf8().ok()?;
    (check_slot_name(&name).is_ok() && file_name(&name) == file).then(|| name.into_owned())
}

fn milliseconds(time: SystemTime) -> u64 {
    (time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64).max(1)
}

impl Slots {
    pub fn set_dir(&mut self, dir: &Path) {
        self.dir = Some(dir.to_owned());
        self.read_folder();
    }

    /// Finds the files that the player has copied in or deleted, if the list is being looked at.
    pub fn follow_folder(&mut self) {
        if std::mem::take(&mut self.is_in_use) {
            self.read_folder();
        }
    }

    fn read_folder(&mut self) {
        let Some(dir) = &self.dir else { return };
        let slot = |entry: fs::DirEntry| {
            let name = name_of(entry.file_name().to_str()?)?;
            let metadata = entry.path().metadata().ok().filter(fs::Metadata::is_file)?;
            Some((name, milliseconds(metadata.modified().ok()?)))
        };
        self.listing = dir.read_dir().into_iter().flatten().flatten().filter_map(slot).collect();
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(file_name(name)))
    }

    /// Fails if a save to this slot would be refused.
    pub fn check_place(&self, name: &str) -> Result<(), Error> {
        let Some(path) = self.path(name) else { return Ok(()) };
        file::make_folder_of(&path).and_then(|()| file::check_place(&path))
    }

    pub fn write(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        match self.path(name) {
            Some(path) => file::write_in_new_folder(&path, &bytes)?,
            None => drop(self.memory.insert(name.into(), bytes)),
        }
        self.listing.insert(name.into(), milliseconds(SystemTime::now()));
        self.read_folder();
        Ok(())
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        if let Some(path) = self.path(name).filter(|path| !matches!(path.try_exists(), Ok(false))) {
            return file::read(&path);
        }
        self.memory.get(name).cloned().ok_or_else(|| {
            let others = nearest(name, self.listing.keys());
            Error::of(ErrorKind::NotFound, format!("there is no slot `{name}`{others}"))
        })
    }

    pub fn delete(&mut self, name: &str) -> Result<(), Error> {
        if let Some(path) = self.path(name)
            && let Err(error) = fs::remove_file(&path)
            && error.kind() != std::io::ErrorKind::NotFound
        {
            let message = format!("{} could not be deleted: {error}", path.display());
            return Err(Error::of(ErrorKind::Io, message));
        }
        self.memory.remove(name);
        self.listing.remove(name);
        Ok(())
    }

    /// The list as modules are to see it, the newest first.
    pub fn shown(&mut self) -> Vec<Slot> {
        self.is_in_use = true;
        let listing = self.noted.as_ref().unwrap_or(&self.listing).iter();
        let slots =
            listing.map(|(name, &time)| Slot::new(name.clone(), Duration::from_millis(time)));
        let mut slots = Vec::from_iter(slots);
        slots.sort_by_key(|slot| std::cmp::Reverse(slot.saved_at));
        slots
    }
}

fn standing((name, time): (&String, &u64)) -> AssetStanding {
    let info = AssetInfo::new(name.clone(), LoadState::Loaded, *time);
    AssetStanding { ty: STANDING.into(), info }
}

/// For a history.
impl Slots {
    /// Shows modules the list as it is, and gives what has changed for them.
    pub fn note_standings(&mut self) -> Vec<AssetStanding> {
        let noted = self.noted.get_or_insert_default();
        if *noted == self.listing {
            return Vec::new();
        }
        let former = std::mem::replace(noted, self.listing.clone());
        let deleted = former.keys().filter(|name| !noted.contains_key(*name));
        let saved = noted.iter().filter(|(name, time)| former.get(*name) != Some(time));
        deleted.map(|name| (name, &0)).chain(saved).map(standing).collect()
    }

    /// The list as it was last noted or imposed.
    pub fn noted_standings(&self) -> Vec<AssetStanding> {
        self.noted.iter().flatten().map(standing).collect()
    }

    /// Shows modules the list as these standings have it, and gives back those that are not of slots. With `afresh`,
    /// earlier ones are forgotten.
    pub fn impose_standings(&mut self, all: &[AssetStanding], afresh: bool) -> Vec<AssetStanding> {
        let noted = self.noted.get_or_insert_default();
        if afresh {
            noted.clear();
        }
        let (own, others) = all.iter().cloned().partition::<Vec<_>, _>(|it| it.ty == STANDING);
        noted.extend(own.into_iter().map(|it| (it.info.path, it.info.version)));
        noted.retain(|_, time| *time != 0);
        others
    }
}
