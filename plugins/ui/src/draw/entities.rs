//! Keeps an entity for each part that is drawn. They are used again from frame to frame.

use rekindle_api::prelude::*;
use rekindle_api::{Clip, InlineString};

use super::canvas::{Content, Part};

/// The Z of the rearmost part. What a game puts on the screen is behind the UI unless it asks for more.
const FIRST_Z: f32 = 1000.0;

/// Marks the entities of the UI.
#[derive(Reflect)]
struct UiPart;

pub fn show(app: &mut App, parts: Vec<Part>) {
    let (mut sprites, mut texts) = (spare::<Sprite>(app), spare::<Text>(app));
    for (position, Part { place, clip, content }) in parts.into_iter().enumerate() {
        let spare = if matches!(content, Content::Sprite(_)) { &mut sprites } else { &mut texts };
        let entity = spare
            .next()
            .unwrap_or_else(|| app.scene.spawn("", (UiPart, OnScreen::at(Anchor::TOP_LEFT))));
        let place = Transform::from_xyz(place.x, place.y, FIRST_Z + position as f32);
        let clip = Clip { min: clip.min, max: clip.max };
        match content {
            Content::Sprite(sprite) => app.scene.insert(entity, (place, clip, sprite)),
            Content::Text(style, words) if words.len() > InlineString::CAPACITY => {
                app.scene.insert(entity, (place, clip, *style, LongText(words)));
            }
            Content::Text(style, words) => {
                // Only a UI with a long text uses that type, which would bind other plugins to this one's compiler.
                if app.scene.get::<Text>(entity).is_some_and(|former| former.text.is_empty()) {
                    app.scene.remove::<LongText>(entity);
                }
                app.scene.insert(entity, (place, clip, Text { text: words.into(), ..*style }));
            }
        }
    }
    for entity in sprites.chain(texts) {
        app.scene.despawn(entity);
    }
}

/// The UI's entities that have a component.
fn spare<T: Reflect>(app: &App) -> std::vec::IntoIter<Entity> {
    let all = app.scene.query_ref::<(Entity, With<UiPart>, With<T>)>();
    Vec::from_iter(all.map(|(entity, ..)| entity)).into_iter()
}
