//! The files that a loader asks for besides its asset's own, such as the textures of a model.

use std::cell::RefCell;

use rekindle_api::{Error, ErrorKind};
use xxhash_rust::xxh3::xxh3_64;

use super::file::{self, MAX_MEBIBYTES};
use super::mods::Folders;
use crate::asset_path::{normal, split_mod};
use crate::store::FurtherFiles;

struct Load {
    path: String,
    folders: Folders,
    asked: FurtherFiles,
}

thread_local! {
    /// The load whose loader is running on this thread.
    static RUNNING: RefCell<Option<Load>> = const { RefCell::new(None) };
}

/// Runs the loader of the asset `path`, and also gives the files that it has asked for.
pub(super) fn track<T>(
    path: &str,
    folders: &Folders,
    loader: impl FnOnce() -> T,
) -> (T, FurtherFiles) {
    let load = Load { path: path.into(), folders: folders.clone(), asked: FurtherFiles::new() };
    let outer = RUNNING.replace(Some(load));
    let result = loader();
    (result, RUNNING.replace(outer).map(|load| load.asked).unwrap_or_default())
}

/// Whether each of these files is as it was when a loader asked for it.
pub(super) fn are_unchanged(asked: &FurtherFiles, folders: &Folders) -> bool {
    asked.iter().all(|(path, &hash)| hash_of(&read_from(folders, path)) == hash)
}

/// The path of the asset that this thread is loading.
pub fn asset_path() -> Result<String, Error> {
    with_running(|load| Ok(load.path.clone()))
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
