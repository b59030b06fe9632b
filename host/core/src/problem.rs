//! Files that are not in force.

use std::path::PathBuf;

/// A file whose latest content is not running.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// The file.
    pub path: PathBuf,
    /// What has become of it.
    pub state: ProblemState,
    /// The cause and the way out.
    pub reason: String,
}

/// What has become of a [`Problem`]'s file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemState {
    /// It cannot be used.
    Rejected,
    /// It is held until what it needs is there.
    Waiting,
    /// It is a sound library and no plugin, as one that a plugin links to is.
    Ignored,
}

impl ProblemState {
    /// Its name in JSON, such as `rejected`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Waiting => "waiting",
            Self::Ignored => "ignored",
        }
    }
}
