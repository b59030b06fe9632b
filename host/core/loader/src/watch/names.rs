//! What a file's name says about it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

/// Whether the path is named like a library of this platform, and is not an editor's litter.
pub fn is_library(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION)
        && !is_editor_litter(path)
}

/// Whether the path is named like a swap, backup, lock or temporary file. Hidden files all count.
pub fn is_editor_litter(path: &Path) -> bool {
    is_editor_draft(path)
        || path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
}

/// As [`is_editor_litter`], but a file is not so merely for being hidden.
pub fn is_editor_draft(path: &Path) -> bool {
    const SUFFIXES: &[&str] = &[
        "~",
        ".swp",
        ".swo",
        ".swx",
        ".kate-swp",
        ".bak",
        ".orig",
        ".rej",
        ".tmp",
        ".temp",
        ".part",
        ".crdownload",
        ".crswap",
        "___jb_tmp___",
        "___jb_old___",
    ];
    // Vim makes this file to see whether it can write to a folder.
    const VIM_PROBE: &str = "4913";

    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.starts_with(".#")
        || (name.starts_with('#') && name.ends_with('#'))
        || name == VIM_PROBE
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// The paths that the library of a mod's folder may have: `libNAME.so` or `NAME.so` on Linux. As in
/// a crate's name, underscores may stand for hyphens.
pub(super) fn mod_libraries(folder: &Path) -> Vec<PathBuf> {
    let Some(name) = folder.file_name().and_then(|name| name.to_str()) else { return Vec::new() };
    let mut paths = Vec::new();
    for name in [name, &name.replace('-', "_")] {
        paths.extend(
            [DLL_PREFIX, ""].map(|prefix| folder.join(format!("{prefix}{name}{DLL_SUFFIX}"))),
        );
    }
    paths.sort();
    paths.dedup();
    paths
}

/// The library's folder, if the two have one name, which makes that folder a mod.
pub fn mod_folder(library: &Path) -> Option<&Path> {
    let (folder, stem) = (library.parent()?, library.file_stem()?.to_str()?);
    let name = folder.file_name()?.to_str()?;
    let is_name =
        |stem: &str| stem == name || (stem.len() == name.len() && stem == name.replace('-', "_"));
    (is_name(stem) || stem.strip_prefix(DLL_PREFIX).is_some_and(is_name)).then_some(folder)
}

/// Whether [`scan_plugins`](crate::scan_plugins) would look for a library at this path in `dir`.
pub fn is_plugin_of(dir: &Path, library: &Path) -> bool {
    library.parent() == Some(dir) || mod_folder(library).and_then(Path::parent) == Some(dir)
}
