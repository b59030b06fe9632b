//! Moves each `SpriteAnimation` on, and shows its cell.

use rekindle_animation_types::{AnimationEnded, MarkerReached, SpriteAnimation};
use rekindle_api::prelude::*;

use crate::stretch::Stretch;

pub fn advance(app: &mut App) {
    for (entity, sheet, sprite) in app.scene.query::<(Entity, &mut SpriteAnimation, &mut Sprite)>()
    {
        let step = app.time.delta * sheet.rate;
        let stretch = Stretch::new(sheet.progress, step, sheet.count as f32, sheet.looping);
        sheet.progress = stretch.end();
        sprite.region = Region::cell(sheet.cell(), sheet.columns, sheet.rows);
        for (cell, name) in &sheet.markers {
            let within = cell.checked_sub(sheet.first).filter(|&within| within < sheet.count);
            if within.is_some_and(|within| stretch.passes(within as f32)) {
                app.events.send(MarkerReached { entity, name: name.clone() });
            }
        }
        if stretch.finishes() {
            app.events.send(AnimationEnded { entity, clip: Handle::NONE });
        }
    }
}
