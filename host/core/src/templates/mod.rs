//! From the sources of prefabs and scenes to their templates. Nothing here changes the game.
//!
//! Say `build` declares the prefab `slime` with the child `eye`, and `cave.scene.toml` has two entities with
//! `prefab = "slime"`. [`Sources`] finds what each name stands for. `survey` hashes all that the cave depends on,
//! without writing anything out. If that differs from last time, `expand` writes out its five nodes.

mod expand;
mod flaw;
mod parse;
mod sources;
mod survey;
mod types;

pub use expand::Expansion;
pub use flaw::Flaw;
pub use parse::SceneFile;
pub use sources::{FileVersions, Sources};
pub use types::KnownTypes;
