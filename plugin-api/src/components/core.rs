//! What any entity may carry.

use crate::error::OrPanic;
use crate::{Error, ErrorKind, Reflect};

/// An entity's switches. Its name and its place in the hierarchy are the
/// [`Scene`](crate::Scene)'s.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "rekindle::Node")]
#[repr(C)]
pub struct Node {
    /// Whether it and its descendants are drawn. An entity without a `Node` is.
    pub visible: bool,
}

impl Default for Node {
    fn default() -> Self {
        Self { visible: true }
    }
}

/// The layer that an entity is on, from the [`LayerRegistry`](crate::LayerRegistry). An entity
/// without one is on layer 0.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(name = "rekindle::Layer")]
#[repr(C)]
pub struct Layer(pub u32);

/// A set of layers. The default has all.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[reflect(name = "rekindle::LayerMask")]
#[repr(C)]
pub struct LayerMask(pub u32);

impl LayerMask {
    /// No layer.
    pub const NONE: Self = Self(0);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// The same, with one more.
    #[must_use]
    pub fn with(self, layer: Layer) -> Self {
        Self(self.0 | bit(layer))
    }

    /// The same, with one fewer.
    #[must_use]
    pub fn without(self, layer: Layer) -> Self {
        Self(self.0 & !bit(layer))
    }

    /// Whether it has this layer.
    pub fn contains(self, layer: Layer) -> bool {
        self.0 & bit(layer) != 0
    }
}

fn bit(layer: Layer) -> u32 {
    1u32.checked_shl(layer.0).unwrap_or(0)
}

impl Default for LayerMask {
    fn default() -> Self {
        Self::ALL
    }
}

/// Short labels on an entity. They are stored in place, so that plugins from any compiler share
/// them: 128 bytes in all, with one byte between labels.
#[derive(Reflect, Clone, Copy, PartialEq, Eq)]
#[reflect(name = "rekindle::Tags")]
#[repr(C)]
pub struct Tags {
    /// The labels, with a zero between two and zeros after the last.
    text: [u8; 128],
}

impl Tags {
    /// These labels.
    ///
    /// # Panics
    /// Where [`insert`](Self::insert) fails.
    #[track_caller]
    pub fn new(tags: &[&str]) -> Self {
        let mut all = Self::default();
        for tag in tags {
            all.insert(tag).or_panic();
        }
        all
    }

    /// The labels, in the order of adding.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let parts = self.text.split(|&byte| byte == 0).filter(|tag| !tag.is_empty());
        parts.filter_map(|tag| std::str::from_utf8(tag).ok())
    }

    /// Whether it has this label.
    pub fn contains(&self, tag: &str) -> bool {
        self.iter().any(|other| other == tag)
    }

    /// Adds a label, and says whether it is new. It fails if the label is empty, holds a zero or
    /// does not fit.
    pub fn insert(&mut self, tag: &str) -> Result<bool, Error> {
        if tag.is_empty() || tag.contains('\0') {
            return Err(Error::of(
                ErrorKind::Invalid,
                format!("{tag:?} is no tag: use some text without a zero in it"),
            ));
        }
        if self.contains(tag) {
            return Ok(false);
        }
        let start = self.text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 2);
        let room = self.text.get_mut(start..start + tag.len()).ok_or_else(|| {
            Error::of(
                ErrorKind::Invalid,
                format!("no room for the tag `{tag}` in 128 bytes; use a marker component"),
            )
        })?;
        room.copy_from_slice(tag.as_bytes());
        Ok(true)
    }

    /// Removes a label, and says whether it was there.
    pub fn remove(&mut self, tag: &str) -> bool {
        let had = self.contains(tag);
        *self = Self::new(&self.iter().filter(|other| *other != tag).collect::<Vec<_>>());
        had
    }
}

impl Default for Tags {
    fn default() -> Self {
        Self { text: [0; 128] }
    }
}

impl std::fmt::Debug for Tags {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
