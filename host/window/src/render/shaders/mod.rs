//! Materials: a game's own WGSL, and the values that it is drawn with.
//!
//! The loader gathers a shader's `text`, and has it checked and joined to the renderer's by `compile`, with the
//! needs that `variables` finds. Each frame, `materials` finds an entity's struct, and `parameters` lays
//! that out as the shader wants it.

mod compile;
mod depth;
mod materials;
mod parameters;
mod text;
mod tokens;
mod variables;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rekindle_api::__host::attach_to_asset;
use rekindle_api::prelude::*;
use rekindle_api::{AssetFiles, Error};
use rustc_hash::FxHashMap;

pub use compile::{Compiled, PREFIX};
pub use depth::on_large_stack;
pub use materials::{DeviceMaterial, DeviceShader, Materials, Use};
use text::Sources;
pub use variables::MAX_TEXTURES;

/// The shaders that the game holds, by their keys. Clones are the same.
#[derive(Clone, Default)]
pub struct Shaders(Arc<Mutex<FxHashMap<u64, Weak<Compiled>>>>);

impl Shaders {
    pub fn load(&self, file: &[u8], files: &AssetFiles) -> Result<Shader, Error> {
        let sources = Sources::gather(&files.asset_path(), file, |path| files.read(path))?;
        let key = sources.hash();
        let compiled = match self.get(key) {
            Some(known) => known,
            None => Arc::new(compile::compile(&sources)?),
        };
        let mut all = self.lock();
        all.retain(|_, compiled| compiled.strong_count() > 0);
        all.insert(key, Arc::downgrade(&compiled));
        attach_to_asset(compiled);
        Ok(Shader { key })
    }

    fn get(&self, key: u64) -> Option<Arc<Compiled>> {
        self.lock().get(&key)?.upgrade()
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<u64, Weak<Compiled>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
