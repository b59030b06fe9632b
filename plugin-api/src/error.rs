//! The one error type.

use std::fmt;

/// Why something was refused. Its text names the cause and, where there is one, the way out.
///
/// Two errors are equal if their texts are.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Eq)]
struct Details {
    kind: ErrorKind,
    message: Box<str>,
}

impl PartialEq for Details {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message
    }
}

/// What sort of thing has gone wrong, for a program to match on. An error's text is for people, and may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// None of the others. A later version may give such an error a kind, and a host of 0.1.0 gives none.
    Other = 0,
    /// There is no such module, system, entity, type, field, layer or service.
    NotFound = 1,
    /// A value, a name or a path does not fit the place that it was given for.
    Invalid = 2,
    /// The call cannot be made at this moment, as in `build`, or with the schedule frozen.
    NotAllowed = 3,
    /// A name is taken or ambiguous, or two modules disagree.
    Conflict = 4,
    /// A new build or a snapshot was refused, and the game is as it was.
    Rejected = 5,
    /// A module that is needed is missing, disabled or paused.
    Unavailable = 6,
    /// A module's code has panicked or failed.
    Fault = 7,
    /// A file cannot be read or written.
    Io = 8,
    /// The content of a snapshot or of the settings is wrong.
    BadFile = 9,
}

impl ErrorKind {
    /// The kind with this number in the ABI.
    pub(crate) fn from_number(number: u32) -> Self {
        use ErrorKind::*;

        let all =
            [NotFound, Invalid, NotAllowed, Conflict, Rejected, Unavailable, Fault, Io, BadFile];
        all.into_iter().find(|&kind| kind as u32 == number).unwrap_or(Other)
    }
}

impl Error {
    /// An error with this text, of the kind [`Other`](ErrorKind::Other).
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self::of(ErrorKind::Other, message)
    }

    /// An error of this kind, with this text.
    #[cold]
    pub fn of(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into().into() }))
    }

    /// An error whose text ends with the line of the plugin's call, as a panic's report would.
    #[cold]
    #[track_caller]
    pub(crate) fn here(kind: ErrorKind, message: String) -> Self {
        Self::of(kind, format!("{message} (at {})", std::panic::Location::caller()))
    }

    /// What sort of thing has gone wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// A Rust type's name without any path, as in `(&mut Transform, With<Hero>)`.
pub(crate) fn short_type_name(name: &str) -> String {
    let words = name.split_inclusive(|character: char| "<>()[],; &".contains(character));
    words.map(|word| word.rsplit("::").next().unwrap_or(word)).collect()
}

/// Turns misuse into a panic at the caller's line, for the calls that return no `Result`.
pub(crate) trait OrPanic<T> {
    fn or_panic(self) -> T;
}

impl<T> OrPanic<T> for Result<T, Error> {
    #[inline]
    #[track_caller]
    fn or_panic(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => raise(error),
        }
    }
}

#[cold]
#[track_caller]
fn raise(error: Error) -> ! {
    panic!("{error}")
}
