//! What a game needs to use the `ui` plugin, without compiling its engine.
//!
//! A system describes a [`Panel`] in each frame that it is to show, and learns from the same calls what the player did.
//!
//! ```
//! use rekindle_api::prelude::*;
//! use rekindle_ui_types::Panel;
//!
//! fn game_over(app: &mut App) {
//!     Panel::menu("Game over").show(app, |ui, app| {
//!         if ui.button("Try again") { app.reset() }
//!         if ui.button("Quit") { app.exit(0) }
//!     });
//! }
//! ```

mod panel;
#[doc(hidden)]
pub mod protocol;
mod theme;
mod ui;

use rekindle_api::prelude::*;

pub use panel::Panel;
pub use theme::UiTheme;
pub use ui::{Label, Ui};

/// An event for each thing that the player does in a panel, to play a sound for.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UiEvent {
    /// The focus went to another widget.
    Moved,
    /// A button, a toggle or a binding was used, Enter was pressed in a text field, or a key moved a slider.
    Used,
    /// The player went [back](Ui::back).
    Back,
}
