//! Turns sprites and text into rectangles.

use rekindle_api::prelude::*;

use super::batches::Key;
use super::gather::{Placed, Places};
use super::glyphs::{Glyphs, ROOM};
use super::instance::{BILLBOARD, Instance};
use super::layout::lay_out;

/// How far each style moves a letter's edge outwards, as a share of the text's size.
const BOLD: f32 = 0.02;
const OUTLINE: f32 = 0.06;
/// The built-in font is drawn thinner than suits a game.
const BUILT_IN: f32 = 0.012;

pub struct Flat {
    #[cfg(feature = "inspector")]
    pub entity: Entity,
    pub key: Key,
    pub instance: Instance,
    pub origin: Vec3,
    pub on_screen: bool,
    /// How far from the world's origin it reaches.
    pub reach: f32,
}

/// The plane that an entity's rectangles lie in.
struct Sheet {
    #[cfg(feature = "inspector")]
    entity: Entity,
    origin: Vec3,
    right: Vec3,
    down: Vec3,
    anchor: Option<Anchor>,
    layer: Layer,
    flags: u32,
}

impl Sheet {
    fn new(
        places: &Places<'_>,
        placed: Placed<'_>,
        on_screen: Option<&OnScreen>,
        billboard: bool,
    ) -> Option<Self> {
        let (matrix, layer) = places.of(placed)?;
        let (mut right, mut up) = (matrix.x_axis.truncate(), matrix.y_axis.truncate());
        let billboard = billboard && on_screen.is_none();
        if billboard {
            let Transform { rotation, scale, .. } = placed.1.copied().unwrap_or_default();
            let turn = Vec2::from_angle(2.0 * rotation.z.atan2(rotation.w));
            right = turn.extend(0.0) * right.length().copysign(scale.x);
            up = turn.perp().extend(0.0) * up.length().copysign(scale.y);
        }
        Some(Self {
            #[cfg(feature = "inspector")]
            entity: placed.0,
            origin: matrix.w_axis.truncate(),
            right,
            down: if on_screen.is_some() { up } else { -up },
            anchor: on_screen.map(|it| it.anchor),
            layer,
            flags: u32::from(billboard) * BILLBOARD,
        })
    }

    fn rectangle(
        &self,
        key: Key,
        [corner, size]: [Vec2; 2],
        instance: impl FnOnce([Vec3; 4]) -> Instance,
    ) -> Flat {
        let (mut across, mut down) = (self.right * size.x, self.down * size.y);
        let (corner, origin) = (self.right * corner.x + self.down * corner.y, self.origin);
        let mut reach = (origin + corner + (across + down) / 2.0).length();
        reach += (across + down).length() / 2.0;
        // The screen has no depth, which leaves room for the anchor.
        if let Some(anchor) = self.anchor {
            (across.z, down.z, reach) = (anchor.x, anchor.y, 0.0);
        }
        let instance = instance([across, down, corner, origin]);
        let reach = if reach.is_finite() { reach } else { 0.0 };
        Flat {
            #[cfg(feature = "inspector")]
            entity: self.entity,
            key,
            instance,
            origin,
            on_screen: self.anchor.is_some(),
            reach,
        }
    }
}

/// Gives the rectangles of the wanted sprites and then of such text, so that text is on top of a sprite at
/// the same depth.
pub fn each(
    places: &Places<'_>,
    glyphs: &mut Glyphs,
    is_wanted: impl Fn(Entity) -> bool,
    mut take: impl FnMut(Flat),
) {
    let scene = &places.app.scene;
    let sprites = scene.query_ref::<(&Sprite, Option<&OnScreen>, Placed<'_>)>();
    for (sprite, screen, placed) in sprites.filter(|(.., placed)| is_wanted(placed.0)) {
        let Some(sheet) = Sheet::new(places, placed, screen, sprite.billboard) else { continue };
        let Sprite { texture, pixelated, size, pivot, .. } = *sprite;
        let key =
            Key::Sprite { texture, pixelated, layer: sheet.layer, on_screen: screen.is_some() };
        let place = [-size * vec2(pivot.x, pivot.y), size];
        take(sheet.rectangle(key, place, |sides| Instance::sprite(sides, sprite, sheet.flags)));
    }

    let texts = scene.query_ref::<(&Text, Option<&OnScreen>, Placed<'_>)>();
    for (text, screen, placed) in texts.filter(|(.., placed)| is_wanted(placed.0)) {
        let Some(sheet) = Sheet::new(places, placed, screen, text.billboard) else { continue };
        let Some(mut face) = glyphs.face(places.app, text.font) else { continue };
        let key = Key::Glyphs { layer: sheet.layer, on_screen: screen.is_some() };
        let weight = f32::from(text.bold) * BOLD + f32::from(text.font == Handle::NONE) * BUILT_IN;
        let letters = lay_out(text, weight, &mut face);
        let outline = text.outline.with_alpha(text.outline.a * text.color.a);
        for (color, weight) in [(outline, weight + OUTLINE), (text.color, weight)] {
            for (pen, shape) in letters.iter().filter(|_| color.a > 0.0) {
                let place = [(*pen + shape.corner) * text.size, shape.size * text.size];
                take(sheet.rectangle(key, place, |sides| {
                    Instance::glyph(sides, shape.region, (color, weight / ROOM), sheet.flags)
                }));
            }
        }
    }
}
