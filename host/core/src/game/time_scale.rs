//! Applies the resource `TimeScale` to each frame.
//!
//! A game pays for this only once it knows that type. The value is read in its packed form, so the
//! scale also holds while it is parked, as it is after a reload until a module next uses it.

use rekindle_api::__host::{TIME_SCALE, pack, unpack};
use rekindle_api::TimeScale;

use super::Exclusive;
use crate::code::logging::say;
use crate::store::{Column, NONE};

impl Exclusive<'_> {
    /// The game's seconds in a frame of so many real ones, which the resource is told. It gives
    /// nothing in a game that does not know the type.
    pub(super) fn scaled(&self, real_delta: f32) -> Option<f32> {
        let mut state = self.own_state();
        let ty = state.types.find(TIME_SCALE)?;
        let stored = state.world.value(NONE, ty).and_then(|(column, row)| {
            Some((column.repr(), unpack::<TimeScale>(&column.packed_row(row).ok()?).ok()?))
        });
        let Some((repr, stored)) = stored else { return Some(real_delta) };

        let is_valid = (0.0..=f32::MAX).contains(&stored.factor);
        let scale = TimeScale { factor: if is_valid { stored.factor } else { 1.0 }, real_delta };
        if scale != stored
            && let Ok(column) = Column::decode(repr, &pack(&scale), 1)
        {
            state.world.set_resource(ty, Some(column));
        }
        drop(state);
        if !is_valid {
            say!(
                error,
                target: "rekindle",
                "`TimeScale.factor` must be a finite number, and not negative; it was {}, and is 1 again",
                stored.factor
            );
        }
        Some((real_delta * scale.factor).min(f32::MAX))
    }
}
