//! Puts each node where the clips of its instance have it.

use std::rc::Rc;

use rekindle_animation_types::Animator;
use rekindle_api::prelude::*;
use rekindle_api::{ModelNode, MorphWeights};
use rustc_hash::FxHashMap;

use crate::clip::{Clip, Clips, NodeCurves};
use crate::curve::Curve;

/// A clip at one moment. The shares of an instance's add up to at most 1.
struct Ingredient {
    clip: Rc<Clip>,
    time: f32,
    share: f32,
}

/// What one clip has for one node, with its time and share.
type NodeIngredient<'a> = (&'a NodeCurves, f32, f32);

pub fn apply(app: &mut App) {
    if !app.resources.contains::<Transient<Clips>>() {
        app.resources.insert(Transient(Clips::default()));
    }
    let Some(Transient(clips)) = app.resources.get_mut::<Transient<Clips>>() else { return };
    clips.begin_frame();

    let (mut ingredients, mut by_instance) = (Vec::new(), FxHashMap::default());
    for (entity, animator) in app.scene.query_ref::<(Entity, &Animator)>() {
        let (start, weight) =
            (ingredients.len(), |it: f32| if it.is_finite() { it.max(0.0) } else { 0.0 });
        let total =
            animator.clips.iter().map(|playing| weight(playing.weight)).sum::<f32>().max(1.0);
        for playing in &animator.clips {
            if let Some(clip) = clips.get((&app.assets, &app.scene), playing.clip, entity) {
                ingredients.push(Ingredient {
                    clip,
                    time: playing.time,
                    share: weight(playing.weight) / total,
                });
            }
        }
        by_instance.insert(entity, start..ingredients.len());
    }

    // The nodes of one instance mostly follow each other.
    let (mut instance, mut of_instance, mut of_node) =
        (Entity::NONE, &ingredients[..0], Vec::new());
    for (node, place, weights) in
        app.scene.query::<(&ModelNode, &mut Transform, Option<&mut MorphWeights>)>()
    {
        if node.instance != instance {
            instance = node.instance;
            of_instance = &ingredients[by_instance.get(&instance).cloned().unwrap_or_default()];
        }
        of_node.clear();
        of_node.extend(
            of_instance.iter().filter_map(|it| Some((it.clip.get(&node.id)?, it.time, it.share))),
        );
        pose(&of_node, &node.rest, place);
        let Some(MorphWeights { weights, rest }) = weights else { continue };
        for (at, (four, &rest)) in
            weights.as_chunks_mut().0.iter_mut().zip(rest.as_chunks().0).enumerate()
        {
            if let Some(mixed) =
                mix(&of_node, |it| it.weights.get(at), rest.into(), |_, value| value)
            {
                *four = mixed.into();
            }
        }
    }
}

/// What no clip moves is left as it is, for the game to set.
fn pose(all: &[NodeIngredient<'_>], rest: &Transform, place: &mut Transform) {
    if let Some(mixed) =
        mix(all, |it| it.translation.as_ref(), rest.translation.extend(0.0), |_, value| value)
    {
        place.translation = mixed.truncate();
    }
    if let Some(mixed) = mix(all, |it| it.scale.as_ref(), rest.scale.extend(0.0), |_, value| value)
    {
        place.scale = mixed.truncate();
    }
    // A quaternion and its negative are one rotation, and must not cancel out.
    let aligned = |sum: Vec4, value: Vec4| if sum.dot(value) < 0.0 { -value } else { value };
    if let Some(mixed) = mix(all, |it| it.rotation.as_ref(), rest.rotation.into(), aligned) {
        place.rotation = Quat::from_vec4(mixed.normalize_or(Vec4::W));
    }
}

/// The weighted sum of one property, if any clip has it. `rest` has the share of those that do not.
#[inline]
fn mix(
    all: &[NodeIngredient<'_>],
    curve_of: impl Fn(&NodeCurves) -> Option<&Curve>,
    rest: Vec4,
    aligned: impl Fn(Vec4, Vec4) -> Vec4,
) -> Option<Vec4> {
    let (mut sum, mut remainder) = (None, 1.0);
    for &(curves, time, share) in all {
        if let Some(curve) = curve_of(curves) {
            let so_far = sum.unwrap_or(Vec4::ZERO);
            sum = Some(so_far + aligned(so_far, curve.at(time)) * share);
            remainder -= share;
        }
    }
    sum.map(|sum| sum + aligned(sum, rest) * remainder)
}
