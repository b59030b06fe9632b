//! An asset's version, which rises only when its value differs, and the event that tells of that.

use std::sync::Arc;

use rekindle_api::__host::pack;
use rekindle_api::schema::Schema;
use rekindle_api::{AssetChanged, Reflect};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::AssetAccess;
use crate::code::logging::say;
use crate::migrate::unordered_digest;
use crate::state::ROOT;
use crate::state::types::include;
use crate::store::{Asset, Column, Repr};

/// A hash of a loaded value. The file's stands in for what the host cannot see of it.
pub fn digest_of(value: &Column, file_hash: u64) -> u64 {
    let (repr, Ok(packed)) = (value.repr(), value.packed()) else { return file_hash };
    let seed = if repr.traits.opaque { file_hash } else { 0 };
    xxh3_64_with_seed(&unordered_digest(&repr.schema, &packed).to_le_bytes(), seed)
}

impl Asset {
    /// Takes note of the hash of its value, and says whether that is a change.
    pub(super) fn follow_digest(&mut self, digest: u64) -> bool {
        let (is_first, differs) = (self.version == 0, self.digest != digest);
        if is_first || differs {
            (self.version, self.digest) = (self.version.saturating_add(1), digest);
        }
        differs && !is_first
    }
}

impl AssetAccess<'_> {
    /// Sends an `AssetChanged` for each asset that modules now see in another version than before.
    pub fn announce(&self) {
        let Some(ids) = self.assets.arrivals.unannounced.take() else { return };
        let (state, mut events) = (&mut *self.state.own(), Vec::new());
        state.visit_assets(&ids, |ty, id, asset| {
            let version = self.assets.arrivals.shown(ty, id, asset).version;
            if version == 0 || asset.is_transient() {
                return;
            }
            let announced = std::mem::replace(&mut asset.announced, version);
            if announced != 0 && announced != version {
                events.push(AssetChanged::new(asset.path.clone(), ty.into(), version, id));
            }
        });
        for event in events {
            // A module that has not read this type yet takes the events over when it does.
            let ty = state.types.intern(&AssetChanged::type_name());
            if state.world.repr(ty).is_none() {
                state.world.retype(ty, &Repr::packed(Arc::new(Schema::of::<AssetChanged>())), None);
            }
            include(&mut state.types[ty].homes, ROOT);
            self.modules.schedule.notice_events();
            if let Err(error) = state.world.add_event(ty, None, &pack(&event)) {
                say!(error, target: "rekindle", "a change to `{}` was not announced: {error}", event.path);
            }
        }
    }
}
