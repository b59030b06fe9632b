//! Moves each `Animator` on in time.

use rekindle_animation_types::{AnimationEnded, Animator, MarkerReached};
use rekindle_api::prelude::*;

use crate::stretch::Stretch;

pub fn advance(app: &mut App) {
    for (entity, animator) in app.scene.query::<(Entity, &mut Animator)>() {
        let mut is_waiting = false;
        for playing in &mut animator.clips {
            let clip = playing.clip;
            let Some(animation) = app.assets.get(clip) else {
                is_waiting |= app.assets.state(clip) == LoadState::Loading;
                continue;
            };
            let step = app.time.delta * animator.speed * playing.speed;
            let stretch = Stretch::new(playing.time, step, animation.duration, playing.looping);
            playing.time = stretch.end();
            if playing.goal.is_none_or(|goal| goal <= 0.0) {
                continue;
            }
            for marker in
                animator.markers.iter().filter(|it| it.clip == clip && stretch.passes(it.time))
            {
                app.events.send(MarkerReached { entity, name: marker.name.clone() });
            }
            // A single pose has nothing to play, and so ends as it begins.
            if stretch.finishes()
                || (animation.duration == 0.0 && !playing.looping && playing.weight == 0.0)
            {
                app.events.send(AnimationEnded { entity, clip });
            }
        }
        // Fading to a clip that has not loaded would show the rest pose meanwhile.
        if !is_waiting {
            fade(animator, app.time.delta);
        }
    }
}

fn fade(animator: &mut Animator, seconds: f32) {
    for playing in &mut animator.clips {
        let goal = playing.goal.unwrap_or(0.0);
        playing.weight = match seconds < animator.fade {
            true => playing.weight + (goal - playing.weight) * seconds / animator.fade,
            false => goal,
        };
    }
    animator.fade = (animator.fade - seconds).max(0.0);
}

/// Clips that have faded out go only after posing, which puts what they alone have moved back to rest.
pub fn drop_faded(app: &mut App) {
    for animator in app.scene.query::<&mut Animator>() {
        animator.clips.retain(|playing| playing.goal.is_some() || playing.weight > 0.0);
    }
}
