//! Reads objects and custom properties.

use std::collections::BTreeMap;

use rekindle_api::prelude::*;
use rekindle_tiles_types::MapObject;
use tiled::{ObjectAlignment, ObjectShape, PropertyValue};

use super::tilesets;

/// `corner` is that of its layer.
pub fn read(
    object: &tiled::Object<'_>,
    corner: Vec3,
    is_layer_visible: bool,
    folder: &str,
) -> MapObject {
    let (size, points) = match &object.shape {
        &(ObjectShape::Rect { width, height }
        | ObjectShape::Ellipse { width, height }
        | ObjectShape::Capsule { width, height }
        | ObjectShape::Text { width, height, .. }) => (vec2(width, height), Vec::new()),
        ObjectShape::Polyline { points } | ObjectShape::Polygon { points } => {
            (Vec2::ZERO, points.iter().map(|&(x, y)| vec2(x, -y)).collect())
        }
        ObjectShape::Point(..) => (Vec2::ZERO, Vec::new()),
    };
    let tile = object.get_tile();
    let picture = tile.as_ref().and_then(|it| tilesets::picture(it.get_tileset(), it.id(), folder));
    let size = picture.as_ref().filter(|_| size == Vec2::ZERO).map_or(size, |it| it.size);

    // The object's own point is a corner or another anchor, which it turns around.
    let anchor =
        tile.as_ref().map_or(Anchor::TOP_LEFT, |it| anchor_of(it.get_tileset().object_alignment));
    let to_middle = vec2(0.5 - anchor.x, anchor.y - 0.5) * size
        + picture.as_ref().map_or(Vec2::ZERO, |it| it.offset);
    let rotation = Quat::from_rotation_z(-object.rotation.to_radians());
    let translation = corner + vec3(object.x, -object.y, 0.0) + rotation * to_middle.extend(0.0);
    let sign = |is_flipped| if is_flipped { -1.0 } else { 1.0 };
    let scale = tile.as_ref().map_or(Vec3::ONE, |it| vec3(sign(it.flip_h), sign(it.flip_v), 1.0));

    let (mut class, mut all) = (object.user_type.clone(), BTreeMap::new());
    if let Some(inherited) = tile.and_then(|it| it.get_tile()) {
        all = properties(&inherited.properties, folder);
        if class.is_empty() {
            class.clone_from(&inherited.user_type);
        }
    }
    all.extend(properties(&object.properties, folder));
    MapObject {
        id: object.id(),
        name: object.name.clone(),
        class,
        place: Transform { rotation, translation, scale },
        size,
        points,
        picture: picture.filter(|_| is_layer_visible && object.visible),
        properties: all,
    }
}

fn anchor_of(alignment: ObjectAlignment) -> Anchor {
    match alignment {
        ObjectAlignment::TopLeft => Anchor::TOP_LEFT,
        ObjectAlignment::Top => Anchor::TOP,
        ObjectAlignment::TopRight => Anchor::TOP_RIGHT,
        ObjectAlignment::Left => Anchor::LEFT,
        ObjectAlignment::Center => Anchor::CENTER,
        ObjectAlignment::Right => Anchor::RIGHT,
        ObjectAlignment::Unspecified | ObjectAlignment::BottomLeft => Anchor::BOTTOM_LEFT,
        ObjectAlignment::Bottom => Anchor::BOTTOM,
        ObjectAlignment::BottomRight => Anchor::BOTTOM_RIGHT,
    }
}

pub fn properties(all: &tiled::Properties, folder: &str) -> BTreeMap<String, Value> {
    all.iter().map(|(name, it)| (name.clone(), value(it, folder))).collect()
}

fn value(property: &PropertyValue, folder: &str) -> Value {
    match property {
        &PropertyValue::BoolValue(it) => Value::Bool(it),
        &PropertyValue::FloatValue(it) => Value::F32(it),
        &PropertyValue::IntValue(it) => Value::Int(it.into()),
        &PropertyValue::ObjectValue(id) => Value::Int(id.into()),
        &PropertyValue::ColorValue(it) => Value::of(&color(it)),
        PropertyValue::FileValue(path) if !path.is_empty() => {
            Value::String(tilesets::asset_path(folder, path.as_ref()))
        }
        PropertyValue::StringValue(it) | PropertyValue::FileValue(it) => Value::String(it.clone()),
        PropertyValue::ListValue(items) => {
            Value::List(items.iter().map(|it| value(it, folder)).collect())
        }
        PropertyValue::ClassValue { properties: fields, .. } => {
            Value::Struct(properties(fields, folder).into_iter().collect())
        }
    }
}

pub fn color(tiled::Color { red, green, blue, alpha }: tiled::Color) -> Color {
    let [r, g, b, a] = [red, green, blue, alpha].map(|part| f32::from(part) / 255.0);
    Color { r, g, b, a }
}
