//! Resources that a system has taken out, and would have put back had it not failed.
//!
//! `remove_resource`, then some work, then `insert_resource` is the usual way to use a resource
//! beside the `App`. A panic in between drops the value, so the host keeps a packed copy.

use std::cell::RefCell;

use rekindle_abi::TypeIndex;

use super::Game;
use crate::code::activity::CodeSite;
use crate::store::{Column, NONE};

/// How many bytes of a resource are copied for each frame. A larger one that is taken out in every frame is
/// copied only now and then, so that what comes back after a failure may be some frames old.
const BYTES_A_FRAME: u64 = 64 << 10;

#[derive(Default)]
pub struct TakenResources(RefCell<Vec<Taken>>);

struct Taken {
    ty: TypeIndex,
    packed: Vec<u8>,
    /// The frame in which it was packed.
    packed_in: u64,
    /// The code that last took it, and the frame and the fixed step in which it did.
    taker: Option<&'static CodeSite>,
    moment: (u64, u64),
}

impl TakenResources {
    /// Called when types may have changed.
    pub fn forget(&self) {
        self.0.take();
    }
}

impl Game {
    fn moment(&self) -> (u64, u64) {
        (self.time.get().frame, self.time.get().fixed_step)
    }

    pub fn note_taken_resource(&self, ty: TypeIndex, value: &Column) {
        let (taker, moment) = (self.activity.0.frame.get(), self.moment());
        if taker.is_none() || self.modules.building.get() {
            return;
        }
        // Packing runs the type's code, so nothing is borrowed meanwhile.
        let known = self.taken.0.borrow_mut().extract_if(.., |taken| taken.ty == ty).next();
        let (mut packed, mut packed_in) =
            known.map_or((Vec::new(), 0), |it| (it.packed, it.packed_in));
        if packed.len() as u64
            <= moment.0.wrapping_sub(packed_in).max(1).saturating_mul(BYTES_A_FRAME)
        {
            packed_in = moment.0;
            packed.clear();
            if value.encode(0..1, &mut packed).is_err() {
                return;
            }
        }
        self.taken.0.borrow_mut().push(Taken { ty, packed, packed_in, taker, moment });
    }

    /// Puts back the resources that code which has just failed had taken out.
    pub fn give_back_resources(&self, failed: &'static CodeSite) {
        let Ok(mut state) = self.state_mut() else { return };
        let is_its = |taken: &mut Taken| {
            taken.moment == self.moment() && taken.taker.is_some_and(|it| std::ptr::eq(it, failed))
        };
        let all: Vec<_> = self.taken.0.borrow_mut().extract_if(.., is_its).collect();
        for Taken { ty, packed, .. } in all {
            let repr = state.world.repr(ty).filter(|_| state.world.value(NONE, ty).is_none());
            if let Some(Ok(value)) = repr.map(|repr| Column::decode(repr, &packed, 1)) {
                state.world.set_resource(ty, Some(value));
            }
        }
    }
}
