//! The files in a folder of assets.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

/// The asset paths of the files in `dir`, whose own is `path`.
///
/// Links to folders are not followed, since they could form a loop.
pub fn files_in(dir: &Path, path: &str) -> io::Result<BTreeSet<String>> {
    let (mut files, mut folders) = (BTreeSet::new(), vec![(dir.to_owned(), path.to_owned())]);
    while let Some((dir, path)) = folders.pop() {
        let entries = match dir.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            let Some(name) = name.to_str().filter(|name| !name.starts_with('.')) else { continue };
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push((entry.path(), format!("{path}{name}/")));
            } else if entry.path().is_file() {
                files.insert(format!("{path}{name}"));
            }
        }
    }
    Ok(files)
}
