//! The embedder's initial values for resources.

use super::Exclusive;
use super::transaction::Request;
use crate::reconcile::{Overrides, Unused, effective};

impl Exclusive<'_> {
    pub fn unused_of(&self, overrides: &Overrides) -> Vec<Unused> {
        let state = self.own_state();
        effective(&state, &self.modules.builds(), overrides, |module, ty| {
            state.repr_for(module, ty)
        })
        .1
    }

    /// It fails with the first override that does not fit its resource.
    pub fn set_overrides(&self, overrides: Overrides) -> Result<(), Unused> {
        if let Some(misfit) = self.unused_of(&overrides).into_iter().find(|it| it.misfits) {
            return Err(misfit);
        }
        self.overrides.replace(overrides);
        self.transact(Request::default()).log();
        Ok(())
    }

    pub fn unused_overrides(&self) -> Vec<Unused> {
        self.unused_of(&self.overrides.borrow())
    }
}
