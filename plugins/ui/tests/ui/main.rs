//! The UI, as a player sees and uses it.

mod continuity;
mod focus;
mod layout;
mod pixels;
mod support;
mod taking;
mod widgets;
