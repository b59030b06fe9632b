//! Panels, and how one gets to the engine.

use std::sync::Once;

use rekindle_api::prelude::*;

use crate::Ui;
use crate::protocol::{Form, OpenPanel, id_of};

/// A box of widgets, as large as they need. It scrolls if the window is too low for it.
///
/// It is known from frame to frame by its name or title. One that is shown later in the frame is in front.
#[derive(Clone, Debug)]
#[must_use = "a panel appears only once it is given to `show`"]
pub struct Panel {
    name: u64,
    form: Form,
}

impl Panel {
    /// A panel beside the game, at the top left. It takes only the clicks and the wheel over it, and the keyboard while
    /// the player types in it. The name does not show.
    pub fn new(name: &str) -> Self {
        Self { name: id_of(0, name), form: Form { anchor: Anchor::TOP_LEFT, ..Form::default() } }
    }

    /// A panel in the middle that has the player's attention. It shades all behind it, and takes the mouse's buttons and
    /// the keys that move its focus. An empty title takes no room.
    pub fn menu(title: &str) -> Self {
        Self {
            name: id_of(0, title),
            form: Form { title: title.into(), is_menu: true, ..Form::default() },
        }
    }

    /// Puts it at a point of the window, within the theme's margin.
    pub fn at(mut self, anchor: Anchor) -> Self {
        self.form.anchor = anchor;
        self
    }

    /// Gives it a width in units, as far as the window has room.
    pub fn width(mut self, width: f32) -> Self {
        self.form.width = Some(width);
        self
    }

    /// Leaves out its background and a menu's shade, as for a score or a title screen.
    pub fn bare(mut self) -> Self {
        self.form.is_bare = true;
        self
    }

    /// Shows it in this frame, with the widgets that `content` adds, and gives what that returns.
    ///
    /// # Panics
    /// Outside the phases `PreUpdate`, `Update` and `PostUpdate`.
    #[track_caller]
    pub fn show<R>(self, app: &mut App, content: impl FnOnce(&mut Ui, &mut App) -> R) -> R {
        let mut ui = self.open(app);
        let outcome = content(&mut ui, app);
        close(ui, app);
        outcome
    }

    #[track_caller]
    fn open(self, app: &mut App) -> Ui {
        assert!(
            matches!(
                app.time.phase(),
                Some(Schedule::PreUpdate | Schedule::Update | Schedule::PostUpdate)
            ),
            "a panel must be shown once in each frame, between the input and the drawing; \
             show it from a system in `Update`"
        );
        let opened = app.call(&OpenPanel { name: self.name }).unwrap_or_else(|error| {
            // Under `dev` the engine may still be compiling, so the game goes on.
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                warn!("a panel does not show: {error}. `rekindle add ui` adds its engine")
            });
            Default::default()
        });
        Ui::new(self.form, opened)
    }
}

fn close(ui: Ui, app: &mut App) {
    // Opening it has told of any failure.
    let _ = app.call(&ui.into_content());
}
