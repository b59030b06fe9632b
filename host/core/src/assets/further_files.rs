//! What a running loader asks for: further files, such as the textures of a model, and the help of other loaders.

use std::cell::RefCell;
use std::sync::Weak;

use rekindle_api::{Error, ErrorKind};
use xxhash_rust::xxh3::xxh3_64;

use super::file::{self, MAX_MEBIBYTES};
use super::mods::Folders;
use crate::asset_path::{normal, split_mod};
use crate::store::{FurtherFiles, Loader};

pub(super) struct Load {
    pub path: String,
    pub part: Option<String>,
    pub folders: Folders,
    pub makers: Vec<Weak<Loader>>,
    pub asked: FurtherFiles,
}

impl Load {
    pub fn of(path: &str, folders: &Folders) -> Self {
        let (path, folders) = (path.into(), folders.clone());
        Self { path, part: None, folders, makers: Vec::new(), asked: FurtherFiles::new() }
    }
}

thread_local! {
    /// The load whose loader is running on this thread.
    static RUNNING: RefCell<Option<Load>> = const { RefCell::new(None) };
}

/// Runs a loader, and also gives the files that it has asked for.
pub(super) fn track<T>(load: Load, loader: impl FnOnce() -> T) -> (T, FurtherFiles) {
    let outer = RUNNING.replace(Some(load));
    let result = loader();
    (result, RUNNING.replace(outer).map(|load| load.asked).unwrap_or_default())
}

/// Whether each of these files is as it was when a loader asked for it.
pub(super) fn are_unchanged(asked: &FurtherFiles, folders: &Folders) -> bool {
    asked.iter().all(|(path, &hash)| hash_of(&read_from(folders, path)) == hash)
}

/// The path of the file that this thread is loading.
pub fn asset_path() -> Result<String, Error> {
    with_running(|load| Ok(load.path.clone()))
}

/// The part of that file which is asked for.
pub fn part() -> Result<Option<String>, Error> {
    with_running(|load| Ok(load.part.clone()))
}

/// The packed asset of this type that is made from these contents.
pub fn make(ty: &str, contents: &[u8]) -> Result<Vec<u8>, Error> {
    let maker = with_running(|load| {
        Ok(load.makers.iter().filter_map(Weak::upgrade).rfind(|it| it.repr.name() == ty))
    })?;
    let maker = maker.ok_or_else(|| {
        let text = format!("no module makes a `{ty}` from code; add the renderer, or `Media`");
        Error::of(ErrorKind::Unavailable, text)
    })?;
    let made = maker.load(contents).map_err(|it| Error::of(ErrorKind::Invalid, it.to_string()))?;
    Ok(made.column().packed()?.to_vec())
}

/// Reads a file for the loader that is running on this thread.
pub fn read(relative: &str) -> Result<Vec<u8>, Error> {
    with_running(|load| {
        let path = beside(&load.path, relative)?;
        let bytes = read_from(&load.folders, &path);
        // If the file changes between two reads, the first hash has the asset loaded again.
        load.asked.entry(path).or_insert_with(|| hash_of(&bytes));
        bytes.map_err(|cause| Error::of(ErrorKind::Io, cause))
    })
}

fn with_running<T>(body: impl FnOnce(&mut Load) -> Result<T, Error>) -> Result<T, Error> {
    let result = RUNNING.try_with(|running| running.borrow_mut().as_mut().map(body));
    result.ok().flatten().unwrap_or_else(|| {
        let text = "no loader is running on this thread; ask for files in the loader's own call";
        Err(Error::of(ErrorKind::NotAllowed, text))
    })
}

fn read_from(folders: &Folders, path: &str) -> Result<Vec<u8>, String> {
    file::read(&folders.locate(path)?, path, MAX_MEBIBYTES)
}

/// A file that cannot be read has the hash of the cause.
fn hash_of(file: &Result<Vec<u8>, String>) -> u64 {
    match file {
        Ok(bytes) => xxh3_64(bytes),
        Err(cause) => !xxh3_64(cause.as_bytes()),
    }
}

/// The asset path that `relative` leads to from the folder of `asset`.
fn beside(asset: &str, relative: &str) -> Result<String, Error> {
    if relative.is_empty() || relative.starts_with(['/', '\\']) || split_mod(relative).is_some() {
        return normal(relative);
    }
    let inner = split_mod(asset).map_or(asset, |(_, inner)| inner);
    let name = inner.rsplit('/').next().unwrap_or(inner);
    normal(&format!("{}{relative}", &asset[..asset.len() - name.len()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_at_the_assets_folder_and_stays_within_its_mod() {
        for (asset, relative, path) in [
            ("a.gltf", "b.bin", Some("b.bin")),
            ("ships/a.gltf", "../maps\\b.png", Some("maps/b.png")),
            ("ice:a.gltf", "./b.png", Some("ice:b.png")),
            ("ice:ships/a.gltf", "b.png", Some("ice:ships/b.png")),
            ("ships/a.gltf", "ice:b.png", Some("ice:b.png")),
            ("ships/a.gltf", "../../b.png", None),
            ("ice:a.gltf", "../b.png", None),
            ("ships/a.gltf", "/b.png", None),
            ("ships/a.gltf", "", None),
        ] {
            assert_eq!(beside(asset, relative).ok().as_deref(), path, "{relative} from {asset}");
        }
    }

    #[test]
    fn only_a_running_loader_may_ask() {
        assert_eq!(read("a.bin").unwrap_err().kind(), ErrorKind::NotAllowed);
    }
}
