//! What play has done to the assets that are made in code.

use std::collections::BTreeMap;

use super::ModuleId;
use crate::store::Contents;

/// The identity of an asset's type, and its name.
pub type AssetKey = (String, String);

pub type MadeAssets = BTreeMap<AssetKey, MadeInPlay>;

/// An asset that has been made, changed or freed outside `build`.
#[derive(Clone)]
pub struct MadeInPlay {
    /// Absent if it was freed.
    pub contents: Option<Contents>,
    /// The hash of what a `build` declared for it then. While another is declared, that edit counts instead.
    pub declared: Option<u64>,
    /// Whether the game has been opened from a file since, so that this goes before the next declaration too.
    pub is_opened: bool,
    pub module: ModuleId,
}

impl MadeInPlay {
    /// Whether it counts, and not what is declared now.
    pub fn prevails(&mut self, declared: Option<u64>) -> bool {
        if self.is_opened && declared.is_some() == self.declared.is_some() {
            (self.declared, self.is_opened) = (declared, false);
        }
        self.is_opened || self.declared == declared
    }
}
