//! Menus and panels in immediate mode, laid out by taffy.
//!
//! Games depend on [`rekindle_ui_types`], and need this crate only to link the module into a test or a program of their
//! own.
//!
//! In each frame, `ui.input` turns the player's input into acts on the widgets of the frame before. The game's systems
//! then fetch those acts and describe their panels, and `ui.draw` lays these out as sprites and text.

mod draw;
mod input;
mod look;
mod rect;
mod requests;
mod state;

use rekindle_api::prelude::*;
use rekindle_ui_types::{UiEvent, UiTheme};

use requests::Requests;
use state::UiState;

/// The module `ui`.
#[derive(Clone, Copy, Debug, Default)]
pub struct UiEngine;

impl Module for UiEngine {
    fn name(&self) -> &'static str {
        "ui"
    }

    fn build(&self, app: &mut App) {
        app.init_resource::<UiTheme>().init_resource::<UiState>();
        app.insert_resource(Transient(Requests::default()));
        app.events.register::<UiEvent>();
        app.add_service(requests::open).add_service(requests::fill);
        // Right after `core.input`, and before the renderer.
        app.add_system(Schedule::Input, input::read).named("ui.input").priority(i32::MIN + 1);
        app.add_system(Schedule::Render, draw::draw).named("ui.draw").priority(i32::MIN);
    }
}

export_module!(UiEngine);

/// Compiles the examples of the page on the UI.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/ui.md")]
struct Page;
