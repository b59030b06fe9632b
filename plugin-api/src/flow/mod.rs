//! The course of a game: states, and sequences of steps.
//!
//! Both are ordinary systems over ordinary resources. That is why reloads, snapshots and the history
//! keep their places, and why the host knows nothing of them.

mod sequence;
mod states;

pub use sequence::SequenceBuilder;
pub use states::{During, StatePattern, in_state};

/// What the path of each closure in this folder begins with. Those capture only what `build` has
/// declared, and never change it, so another build of the same code has the same.
pub(crate) const DECLARED_CLOSURES: &str = module_path!();
