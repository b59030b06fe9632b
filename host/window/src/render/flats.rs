//! Turns sprites and text into rectangles.

use rekindle_api::Clip;
use rekindle_api::prelude::*;
use rustc_hash::FxHashSet;

use super::batches::Key;
use super::glyphs::{Glyphs, Ink, ROOM};
use super::instance::{BILLBOARD, Instance};
use super::places::{Placed, Places};

/// How far an outline reaches from a letter's edge, as a share of the text's size.
const OUTLINE: f32 = 0.06;

pub struct Flat {
    pub entity: Entity,
    pub key: Key,
    pub instance: Instance,
    pub origin: Vec3,
    pub on_screen: bool,
    pub clip: Option<Clip>,
    pub material: Option<Material>,
    /// How far from the world's origin it reaches.
    pub reach: f32,
}

/// What puts an entity on the screen, and where it shows there.
type Screen<'a> = (Option<&'a OnScreen>, Option<&'a Clip>);

/// The plane that an entity's rectangles lie in.
struct Sheet {
    entity: Entity,
    origin: Vec3,
    right: Vec3,
    down: Vec3,
    anchor: Option<Anchor>,
    clip: Option<Clip>,
    layer: Layer,
    flags: u32,
}

impl Sheet {
    fn new(
        places: &Places<'_>,
        placed: Placed<'_>,
        (on_screen, clip): Screen<'_>,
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
            entity: placed.0,
            origin: matrix.w_axis.truncate(),
            right,
            down: if on_screen.is_some() { up } else { -up },
            anchor: on_screen.map(|it| it.anchor),
            clip: on_screen.and(clip.copied()),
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
            entity: self.entity,
            key,
            instance,
            origin,
            on_screen: self.anchor.is_some(),
            clip: self.clip,
            material: None,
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
    let sprites = scene.query_ref::<(&Sprite, Option<&Material>, Screen<'_>, Placed<'_>)>();
    for (sprite, material, screen, placed) in sprites.filter(|(.., placed)| is_wanted(placed.0)) {
        let Some(sheet) = Sheet::new(places, placed, screen, sprite.billboard) else { continue };
        let Sprite { texture, pixelated, size, pivot, .. } = *sprite;
        let key =
            Key::Sprite { texture, pixelated, layer: sheet.layer, on_screen: screen.0.is_some() };
        let place = [-size * vec2(pivot.x, pivot.y), size];
        let flat =
            sheet.rectangle(key, place, |sides| Instance::sprite(sides, sprite, sheet.flags));
        take(Flat { material: material.copied(), ..flat });
    }

    each_glyph(places, glyphs, is_wanted, take);
}

fn each_glyph(
    places: &Places<'_>,
    glyphs: &mut Glyphs,
    is_wanted: impl Fn(Entity) -> bool,
    mut take: impl FnMut(Flat),
) {
    let app = places.app;
    let texts = app.scene.query_ref::<(&Text, Screen<'_>, Placed<'_>)>();
    let mut texts = texts.filter(|(.., placed)| is_wanted(placed.0)).peekable();
    if texts.peek().is_none() {
        return;
    }
    let fallbacks = glyphs.typesetter.fallbacks(app);
    // By name, since using the type would bind it to this compiler and add it to the game's state.
    let long = FxHashSet::from_iter(app.entities_with(&["rekindle::LongText"]).unwrap_or_default());
    let mut shapes = Vec::new();
    for (text, screen, placed) in texts {
        let Some(sheet) = Sheet::new(places, placed, screen, text.billboard) else { continue };
        let address = long.get(&placed.0).map(|entity| format!("{entity}/rekindle::LongText.0"));
        let long = address.and_then(|address| app.get_value(&address).ok());
        let words = if let Some(Value::String(words)) = &long { words } else { &*text.text };
        let Some(layout) = glyphs.typesetter.lay_out(app, words, text, &fallbacks) else {
            continue;
        };
        shapes.clear();
        shapes.extend(layout.around(text.pivot).filter_map(|glyph| {
            let (ink, shape) = glyphs.shape(&layout.faces[glyph.face as usize], glyph.id)?;
            let place = [(glyph.place + shape.corner) * text.size, shape.size * text.size];
            Some((ink, place, shape.region))
        }));

        let key = |ink| Key::Glyphs { ink, layer: sheet.layer, on_screen: screen.0.is_some() };
        let with = |ink, color: Color| shapes.iter().filter(move |it| it.0 == ink && color.a > 0.0);
        let outline = text.outline.with_alpha(text.outline.a * text.color.a);
        for (color, weight) in [(outline, layout.weight + OUTLINE), (text.color, layout.weight)] {
            for &(ink, place, region) in with(Ink::Plain, color) {
                take(sheet.rectangle(key(ink), place, |sides| {
                    Instance::glyph(sides, region, (color, weight / ROOM), sheet.flags)
                }));
            }
        }
        let color = Color::WHITE.with_alpha(text.color.a);
        for &(ink, place, region) in with(Ink::Colored, color) {
            let sprite = Sprite { region, color, ..Sprite::default() };
            take(
                sheet.rectangle(key(ink), place, |sides| {
                    Instance::sprite(sides, &sprite, sheet.flags)
                }),
            );
        }
    }
}
