//! How an exported game gets a window, without this crate depending on one.

use rekindle_api::{App, Error};

use crate::{InputQueue, WindowSettings};

/// A window, or with `()` none.
pub trait Frontend: Sized {
    /// Adds its modules, and opens the window if there are settings for one.
    fn start(
        app: &mut App,
        name: &str,
        settings: Option<&WindowSettings>,
    ) -> Result<Option<Self>, Error>;

    /// Gathers input, and says whether the window is still open.
    fn poll(&mut self, input: &mut InputQueue) -> bool;

    /// Shows the frame that has just run.
    fn show_frame(&mut self);
}

impl Frontend for () {
    fn start(_: &mut App, _: &str, _: Option<&WindowSettings>) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    fn poll(&mut self, _: &mut InputQueue) -> bool {
        true
    }

    fn show_frame(&mut self) {}
}

/// What is logged unless `RUST_LOG` is set. The graphics crates remark on much that does no harm,
/// and the window reports what does.
pub const USUAL_LOG: &str = "info,calloop=off,egui=error,naga=off,sctk=off,wgpu=off,winit=off";
