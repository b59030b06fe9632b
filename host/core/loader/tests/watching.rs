//! Every way in which tools change files and folders.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rekindle_loader::Change::{self, Changed, DirMissing, Removed};
use rekindle_loader::{Watcher, is_editor_litter, is_library, scan};
use tempfile::{TempDir, tempdir};

const TIMEOUT: Duration = Duration::from_secs(20);

fn next(watcher: &Watcher) -> Vec<Change> {
    watcher.changes().recv_timeout(TIMEOUT).unwrap()
}

/// Everything that is reported until `wanted` is, with the rest of its batch.
fn until(watcher: &Watcher, wanted: &Change) -> Vec<Change> {
    let mut seen = Vec::new();
    while !seen.contains(wanted) {
        seen.extend(next(watcher));
    }
    seen
}

/// Makes a file appear in one step, so that it is reported exactly once.
fn place(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let temporary = path.with_extension("tmp");
    fs::write(&temporary, "contents").unwrap();
    fs::rename(temporary, path).unwrap();
}

/// Watches a folder that holds one library, whose path is returned.
fn watch_one() -> (TempDir, PathBuf, Watcher) {
    let root = tempdir().unwrap();
    let file = root.path().join("target/debug/liba.so");
    place(&file);
    let watcher = Watcher::new(vec![file.parent().unwrap().into()], false, is_library);
    assert_eq!(next(&watcher), [Changed(file.clone())]);
    (root, file, watcher)
}

/// Twenty changes, one after the other, would take the poll ten seconds.
fn assert_events_work(watcher: &Watcher, file: &Path) {
    let start = Instant::now();
    for _ in 0..20 {
        place(file);
        until(watcher, &Changed(file.into()));
    }
    assert!(start.elapsed() < Duration::from_secs(5));
}

#[test]
fn files_are_followed_through_renames_links_writes_and_removal() {
    let (root, file, watcher) = watch_one();
    assert_events_work(&watcher, &file);

    fs::remove_file(&file).unwrap();
    assert_eq!(next(&watcher), [Removed(file.clone())]);
    // This is how Cargo puts a build in place.
    place(&root.path().join("deps/liba.so"));
    fs::hard_link(root.path().join("deps/liba.so"), &file).unwrap();
    assert_eq!(next(&watcher), [Changed(file.clone())]);

    for round in 0..100 {
        let contents = format!("{round:8}");
        fs::write(&file, &contents).unwrap();
        assert_eq!(next(&watcher), [Changed(file.clone())]);
    }
}

#[test]
fn reads_and_other_files_are_not_reported() {
    let (_root, file, watcher) = watch_one();
    fs::read(&file).unwrap();
    fs::write(file.with_extension("d"), "").unwrap();
    fs::write(file.with_file_name(".libhidden.so"), "").unwrap();
    place(&file.with_file_name("deps/libdeep.so"));
    let folder = file.with_file_name("libfolder.so");
    fs::create_dir(&folder).unwrap();
    assert_eq!(next(&watcher), [Changed(folder)]);
}

#[test]
fn a_folder_is_waited_for_and_survives_being_deleted() {
    let root = tempdir().unwrap();
    let dir = root.path().join("not/yet");
    let file = dir.join("liba.so");
    let watcher = Watcher::new(vec![dir.clone()], false, is_library);
    assert_eq!(next(&watcher), [DirMissing(dir.clone())]);
    for _ in 0..2 {
        place(&file);
        assert_eq!(next(&watcher), [Changed(file.clone())]);
        assert_events_work(&watcher, &file);
        fs::remove_dir_all(&dir).unwrap();
        assert_eq!(until(&watcher, &DirMissing(dir.clone())).len(), 2);
    }
}

#[test]
fn a_folder_that_is_remade_at_once_is_watched_again() {
    let (_root, file, watcher) = watch_one();
    for _ in 0..5 {
        fs::remove_dir_all(file.parent().unwrap()).unwrap();
        assert_events_work(&watcher, &file);
    }
}

#[test]
fn the_poll_sees_a_renamed_parent() {
    let (root, file, watcher) = watch_one();
    fs::rename(root.path().join("target"), root.path().join("old")).unwrap();
    let dir = file.parent().unwrap().to_owned();
    assert_eq!(next(&watcher), [DirMissing(dir), Removed(file.clone())]);
    assert_events_work(&watcher, &file);
}

#[test]
fn the_poll_sees_the_target_of_a_link_change() {
    let (root, file, watcher) = watch_one();
    let (target, link) = (root.path().join("target.so"), file.with_file_name("liblink.so"));
    place(&target);
    symlink(&target, &link).unwrap();
    assert_eq!(next(&watcher), [Changed(link.clone())]);
    place(&target);
    assert_eq!(next(&watcher), [Changed(link.clone())]);
    fs::remove_file(&target).unwrap();
    assert_eq!(next(&watcher), [Removed(link)]);
}

#[test]
fn a_recursive_watch_follows_folders_but_not_caches_or_loops() {
    let root = tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    let filter = |path: &Path| !is_editor_litter(path);
    for name in [".git/config", "target/CACHEDIR.TAG", "target/output", "notes.txt~"] {
        place(&path(name));
    }
    symlink(root.path(), path("loop")).unwrap();
    let watcher = Watcher::new(vec![root.path().into()], true, filter);
    assert_eq!(next(&watcher), []);

    assert_events_work(&watcher, &path("a/b/ship.png"));
    fs::rename(path("a"), path("c")).unwrap();
    assert!(
        until(&watcher, &Changed(path("c/b/ship.png"))).contains(&Removed(path("a/b/ship.png")))
    );
    assert_events_work(&watcher, &path("c/b/ship.png"));

    place(&path("b.png"));
    assert_eq!(scan(&[root.path().into()], true, filter), [path("b.png"), path("c/b/ship.png")]);
}

#[test]
fn a_busy_folder_causes_no_listings() {
    static LISTINGS: AtomicUsize = AtomicUsize::new(0);
    fn counting(path: &Path) -> bool {
        LISTINGS.fetch_add(path.ends_with("untouched").into(), Ordering::Relaxed);
        is_library(path)
    }

    let root = tempdir().unwrap();
    place(&root.path().join("untouched"));
    let start = Instant::now();
    let watcher = Watcher::new(vec![root.path().into()], false, counting);
    assert_eq!(next(&watcher), []);
    for _ in 0..500 {
        fs::write(root.path().join("liba.rlib"), "").unwrap();
        fs::remove_file(root.path().join("liba.rlib")).unwrap();
    }
    place(&root.path().join("liba.so"));
    assert_eq!(next(&watcher).len(), 1);
    let polls = start.elapsed().as_millis() as usize / 500;
    assert!(LISTINGS.load(Ordering::Relaxed) <= polls + 4);
}

#[test]
fn paths_are_absolute_and_the_channel_closes_on_drop() {
    let watcher = Watcher::new(vec!["no-such-folder".into()], false, is_library);
    let expected = std::env::current_dir().unwrap().join("no-such-folder");
    assert_eq!(next(&watcher), [DirMissing(expected)]);
    let changes = watcher.changes().clone();
    drop(watcher);
    assert!(changes.try_recv().unwrap_err().is_disconnected());
}

#[test]
fn names_are_classified() {
    for name in [".a.rs.swp", "a.rs~", "#a.rs#", ".#a.rs", "4913", "a.TMP", "a.rs___jb_old___"] {
        assert!(is_editor_litter(&Path::new("dir").join(name)), "{name}");
    }
    assert!(!is_editor_litter(Path::new(".hidden/a.rs")));
    assert!(is_library(Path::new("dir/liba.so")));
    assert!(!["liba.rlib", "liba.so~", ".liba.so", "so"].iter().any(|it| is_library(it.as_ref())));
}
