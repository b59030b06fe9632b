//! The past of a game as data: in memory for rewinding, and in files as recordings.
//!
//! Nothing here runs a frame. `history` does, and `docs/history.md` tells the user's side.

mod compare;
#[cfg(test)]
mod fuzz;
mod hashes;
mod mirror;
mod pages;
mod reader;
mod record;
mod recorder;
mod segment;
mod timeline;
mod writer;

pub use compare::first_difference;
pub use hashes::Hashes;
pub use reader::{Reader, Summary};
pub use record::{Backdrop, Frame, HashChanges, Record};
pub use recorder::Recorder;
pub use segment::Segment;
pub use timeline::{Break, FaultMark, Stretch, Timeline};
