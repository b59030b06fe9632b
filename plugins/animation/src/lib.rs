//! Plays and blends the animations of models, and runs sprites through their sheets.
//!
//! Add [`Animations`] to a game, or load this crate's library as a plugin. All that it knows of a
//! game is in the components of `rekindle-animation-types`.

mod animators;
mod clip;
mod curve;
mod pose;
mod sheets;
mod stretch;

use rekindle_api::prelude::*;

pub use rekindle_animation_types::{
    AnimationEnded, Animator, Marker, MarkerReached, Playing, SpriteAnimation,
};

/// The module `animation`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Animations;

impl Module for Animations {
    fn name(&self) -> &'static str {
        "animation"
    }

    fn build(&self, app: &mut App) {
        app.register_type::<Animator>().register_type::<SpriteAnimation>();
        app.events.register::<MarkerReached>();
        app.events.register::<AnimationEnded>();
        app.add_system(Schedule::PostUpdate, animate_models)
            .named("animation.models")
            .before_if_present("core.world_transforms");
        app.add_system(Schedule::PostUpdate, sheets::advance).named("animation.sheets");
    }
}

fn animate_models(app: &mut App) {
    animators::advance(app);
    pose::apply(app);
    animators::drop_faded(app);
}

export_module!(Animations);

#[cfg(doctest)]
#[doc = include_str!("../../../docs/animation.md")]
struct Manual;
