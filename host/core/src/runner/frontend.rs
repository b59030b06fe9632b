//! How an exported game gets a window, without this crate depending on one.

use std::marker::PhantomData;

use rekindle_api::{App, Error, Module};

use crate::{Runner, WindowSettings};

/// A window, or what stands in for one.
pub trait Frontend: Sized {
    /// Adds its modules, and opens the window if there are settings for one.
    fn start(
        app: &mut App,
        name: &str,
        settings: Option<&WindowSettings>,
    ) -> Result<Option<Self>, Error>;

    /// Does what the game asks of its window, gathers input, and says whether the window is still open.
    fn poll(&mut self, runner: &mut Runner) -> bool;

    /// Shows the frame that has just run.
    fn show_frame(&mut self);

    /// Shows an error in a box of the system's, if it has one, until the player closes that.
    fn alert(_title: &str, _text: &str) {}
}

/// No window, and only the module `M`.
pub struct Headless<M>(PhantomData<M>);

impl<M: Module + Default> Frontend for Headless<M> {
    fn start(app: &mut App, _: &str, _: Option<&WindowSettings>) -> Result<Option<Self>, Error> {
        app.try_add_module(M::default()).map(|_| None)
    }

    fn poll(&mut self, _: &mut Runner) -> bool {
        true
    }

    fn show_frame(&mut self) {}
}

/// What is logged unless `RUST_LOG` is set. The graphics crates remark on much that does no harm,
/// and the window reports what does.
pub const USUAL_LOG: &str =
    "info,arboard=off,calloop=off,egui=error,naga=off,sctk=off,symphonia=off,wgpu=off,winit=off";

/// Why an exported game ends whose window has failed to open.
pub fn no_window(cause: &Error) -> String {
    format!("the window cannot be opened: {cause}. `--headless` runs the game without one")
}
