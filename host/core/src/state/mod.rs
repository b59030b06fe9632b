//! All that a game consists of apart from code: values, types, and what modules have declared.
//!
//! It knows modules only by their numbers and names, so it outlasts any build.

mod clock;
mod detached;
mod layers;
mod made_assets;
mod past_edits;
mod records;
mod staging;
pub mod templates;
pub mod types;

use std::cell::{Ref, RefCell, RefMut};

use rekindle_api::{Error, ErrorKind};

use crate::store::World;
pub use clock::Clock;
pub use detached::Detached;
pub use layers::{Layer, Layers};
pub use made_assets::{AssetKey, MadeAssets, MadeInPlay};
pub use past_edits::Assignment;
pub use records::{Cast, Declared, DeclaredEntity, Overruled, Record, Records, SceneBase};
pub use staging::{Declaration, IdsByName, Staged, Staging};
use templates::Templates;
use types::{AssetRequest, Registry};

/// A module's number, which stays with its name.
pub type ModuleId = u32;

/// The module that stands for the embedder's own code.
pub const ROOT: ModuleId = 0;

/// All that a snapshot holds, but for the clock.
#[derive(Default)]
pub struct State {
    pub world: World,
    pub types: Registry,
    pub records: Records,
    pub layers: Layers,
    pub templates: Templates,
    pub made_assets: MadeAssets,
    /// The files that values have named by their paths, and that have not been asked for yet.
    pub wanted_assets: Vec<AssetRequest>,
    /// While a `build` runs. It then holds the live world.
    pub staging: Option<Box<Staging>>,
}

impl State {
    pub fn swap(&mut self, other: &mut Self) {
        self.world.swap(&mut other.world);
        std::mem::swap(&mut self.types, &mut other.types);
        std::mem::swap(&mut self.records, &mut other.records);
        std::mem::swap(&mut self.layers, &mut other.layers);
        std::mem::swap(&mut self.templates, &mut other.templates);
        std::mem::swap(&mut self.made_assets, &mut other.made_assets);
    }

    /// What has been declared of the game's own entities: by each module, and by prefabs and scene files.
    pub fn bases(&self) -> impl Iterator<Item = &SceneBase> {
        self.records.iter().map(|(_, record)| &record.base).chain([&self.templates.withdrawn])
    }

    pub fn bases_mut(&mut self) -> impl Iterator<Item = &mut SceneBase> {
        self.records
            .iter_mut()
            .map(|record| &mut record.base)
            .chain([&mut self.templates.withdrawn])
    }
}

/// The game's state, which modules reach while the host is calling them.
pub struct StateCell(RefCell<State>);

impl StateCell {
    pub fn new(state: State) -> Self {
        Self(state.into())
    }

    /// It fails in a value's own code, such as its `Drop`, if that has got hold of the `App`.
    #[inline]
    pub fn get(&self) -> Result<Ref<'_, State>, Error> {
        self.0.try_borrow().map_err(|_| in_use())
    }

    /// It fails as [`get`](Self::get) does.
    #[inline]
    pub fn get_mut(&self) -> Result<RefMut<'_, State>, Error> {
        self.0.try_borrow_mut().map_err(|_| in_use())
    }

    /// For a caller that no value's own code can have called.
    #[inline]
    pub fn own(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }
}

#[cold]
fn in_use() -> Error {
    Error::of(
        ErrorKind::NotAllowed,
        "the game cannot be used while it drops, packs or unpacks a value",
    )
}

#[cold]
pub fn not_in_build(what: &str) -> Error {
    Error::of(
        ErrorKind::NotAllowed,
        format!(
            "{what} is not allowed in `build`, which only declares and runs again at each reload; do it \
         in `start`"
        ),
    )
}
