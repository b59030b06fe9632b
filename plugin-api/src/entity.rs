//! Entity ids.

use std::fmt;

use crate::{Error, ErrorKind};

/// An entity's id. It holds across reloads and snapshots, and is never reused. It prints as
/// `12v3`: its index and its generation.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(pub(crate) rekindle_abi::Entity);

impl Entity {
    /// Refers to nothing. This is the default.
    pub const NONE: Self = Self::from_bits(0);

    /// A small number that no other living entity has.
    pub const fn index(self) -> u32 {
        self.0.index
    }

    /// How many entities have had this index, this one included.
    pub const fn generation(self) -> u32 {
        self.0.generation
    }

    /// The id as one number.
    pub const fn to_bits(self) -> u64 {
        (self.0.generation as u64) << 32 | self.0.index as u64
    }

    /// The reverse of [`to_bits`](Self::to_bits).
    pub const fn from_bits(bits: u64) -> Self {
        Self(rekindle_abi::Entity { index: bits as u32, generation: (bits >> 32) as u32 })
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::str::FromStr for Entity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = |(index, generation): (&str, &str)| {
            let (index, generation) = (index.parse().ok()?, generation.parse().ok()?);
            Some(Self(rekindle_abi::Entity { index, generation }))
        };
        let error = || {
            Error::of(ErrorKind::Invalid, format!("`{text}` is not an entity's id, such as `12v1`"))
        };
        text.split_once('v').and_then(parse).ok_or_else(error)
    }
}
