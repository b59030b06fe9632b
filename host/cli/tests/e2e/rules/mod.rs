//! The rules of `docs/state.md`, with real builds, files and processes.

mod crashes;
mod files;
mod past;
mod refactoring;

use crate::support::*;

/// A game with a `Purse`, whose `gold` is 100 at first.
fn purse() -> Plugin {
    Plugin::new("game")
        .items("#[derive(Reflect, Default)] struct Purse { gold: u32, keys: u8 }")
        .build("app.insert_resource(Purse { gold: 100, keys: 1 });")
}

/// The gold in a snapshot file.
#[track_caller]
fn gold_in(folder: &Folder, file: &str) -> Json {
    let snapshot: Json = folder.rekindle(&["snapshot", file]).success().parse().unwrap();
    snapshot["resources"]["game::Purse"]["gold"].clone()
}
