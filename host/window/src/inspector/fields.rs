//! Editors for the values that fit on one line.

use std::ops::RangeInclusive;

use egui::{Align, DragValue, Key, Label, Layout, Slider, SliderClamping, TextEdit, Ui, vec2};
use rekindle::glam::{EulerRot, Quat};
use rekindle::schema::{Kind, Node, Schema};
use rekindle::{App, Color, Entity, InlineString, Scene, Tags, Value};

use super::entities::name_of;
use super::{handles, theme};

/// Beyond this a drag, which counts in `f64`s, would round.
const EXACT: i128 = 1 << 52;
/// Longer text is not laid out, and so cannot be edited.
const MAX_TEXT: usize = 4096;

const QUAT: &str = "glam::Quat";
const COLOR: &str = "rekindle::Color";
const TAGS: &str = "rekindle::Tags";
const INLINE_STRING: &str = "rekindle::InlineString";

pub fn is_line(schema: &Schema, at: u32) -> bool {
    let node = schema.node(at);
    let is_number =
        |at| matches!(schema.node(at).kind, Kind::Int(_) | Kind::Uint(_) | Kind::F32 | Kind::F64);
    match &node.kind {
        Kind::Struct(_) if [COLOR, TAGS, INLINE_STRING].contains(&node.name.as_str()) => true,
        // Vectors, handles, and numbers in a type of their own.
        Kind::Struct(fields) => {
            let is_one_thing = node.whole || fields.first().is_some_and(|it| it.name == "0");
            is_one_thing && fields.len() <= 4 && fields.iter().all(|it| is_number(it.node))
        }
        Kind::Enum(_) => false,
        kind => kind.parts().is_empty(),
    }
}

/// A value to begin with, for a type that is not made up of its parts' first values.
pub fn blank(node: &Node) -> Option<Value> {
    Some(match (&node.kind, node.name.as_str()) {
        (_, QUAT) => Value::of(&Quat::IDENTITY),
        (_, COLOR) => Value::of(&Color::WHITE),
        _ if handles::asset_type(node).is_some() => Value::String(String::new()),
        (_, INLINE_STRING) => Value::of(&InlineString::default()),
        (Kind::Bool, _) => Value::Bool(false),
        (Kind::Char, _) => Value::Char('a'),
        (Kind::Int(_) | Kind::Uint(_), _) => Value::Int(0),
        (Kind::F32, _) => Value::F32(0.0),
        (Kind::F64, _) => Value::F64(0.0),
        (Kind::String, _) => Value::String(String::new()),
        (Kind::Entity, _) => Value::Entity(Entity::NONE),
        (Kind::Option(_), _) => Value::Option(None),
        (Kind::List(_) | Kind::Set(_), _) => Value::List(Vec::new()),
        (Kind::Map(..), _) => Value::Map(Vec::new()),
        _ => return None,
    })
}

/// A label, with something beside it.
pub fn row<R>(ui: &mut Ui, label: &str, beside: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2((ui.available_width() * 0.32).min(160.0), theme::ROW);
    let line = ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.add(Label::new(label).truncate());
        });
        beside(ui)
    });
    line.inner
}

/// Edits a value, and gives the path to the part that has changed.
pub fn line(ui: &mut Ui, node: &Node, app: &mut App, value: &mut Value) -> Option<String> {
    if let Some(asset_type) = handles::asset_type(node) {
        *value = handles::choose(ui, app, asset_type, value)?;
        return Some(String::new());
    }
    let new = match (node.name.as_str(), &mut *value) {
        (QUAT, value) => rotation(ui, value.to().ok()?).map(|it| Value::of(&it)),
        (COLOR, value) => colour(ui, value.to().ok()?).map(|it| Value::of(&it)),
        (TAGS, value) => tags(ui, value.to().ok()?).map(|it| Value::of(&it)),
        (_, Value::Struct(parts)) => {
            let width = width_for(ui, parts.len());
            let edits = parts.iter_mut().filter_map(|(name, part)| {
                *part = ui.push_id(&name, |ui| number(ui, width, part)).inner?;
                Some(format!(".{name}"))
            });
            return edits.reduce(|_, _| String::new());
        }
        (_, &mut Value::Bool(mut on)) => {
            ui.checkbox(&mut on, "").changed().then_some(Value::Bool(on))
        }
        (_, Value::String(old)) => text(ui, f32::INFINITY, old).map(Value::String),
        (_, Value::Char(old)) => text(ui, 40.0, &old.to_string())?.chars().last().map(Value::Char),
        (_, &mut Value::Entity(old)) => entity(ui, &app.scene, old).map(Value::Entity),
        (_, value) => number(ui, width_for(ui, 1), value),
    };
    *value = new?;
    Some(String::new())
}

/// Edits a number within a range. One that is outside it stays so until it is dragged.
pub fn slider(ui: &mut Ui, range: RangeInclusive<f64>, value: &mut Value) -> Option<String> {
    let (old, is_whole) = (value.to::<f64>().ok()?, matches!(value, Value::Int(_)));
    let (mut slid, width) = (old, width_for(ui, 3));
    ui.spacing_mut().slider_width = (ui.available_width() - width - 16.0).max(24.0);
    let slider = Slider::new(&mut slid, range).clamping(SliderClamping::Edits).show_value(false);
    let has_slid =
        ui.add(if is_whole { slider.step_by(1.0) } else { slider }).changed() && slid != old;
    let slid = has_slid.then_some(match value {
        Value::Int(_) => Value::Int(slid.round() as i128),
        Value::F32(_) => Value::F32(slid as f32),
        _ => Value::F64(slid),
    });
    *value = number(ui, width, value).or(slid)?;
    Some(String::new())
}

/// The width of each of so many fields in a line.
fn width_for(ui: &Ui, count: usize) -> f32 {
    let gap = ui.spacing().item_spacing.x;
    ((ui.available_width() - 8.0 + gap) / count.max(2) as f32 - gap).clamp(24.0, 120.0)
}

fn number(ui: &mut Ui, width: f32, value: &Value) -> Option<Value> {
    let speed = |number: f64| (number.abs() * 0.005).clamp(0.01, 1e30);
    match *value {
        Value::F32(old) => {
            drag(ui, width, old.into(), speed(old.into()), 3).map(|it| Value::F32(it as f32))
        }
        Value::F64(old) => drag(ui, width, old, speed(old), 3).map(Value::F64),
        Value::Int(old) if (-EXACT..EXACT).contains(&old) => {
            let new = drag(ui, width, old as f64, speed(old as f64).max(0.2), 0)?;
            Some(new.round() as i128).filter(|&new| new != old).map(Value::Int)
        }
        // The host reads text as the number that the field takes, or says why not.
        Value::Int(_) | Value::BigUint(_) => {
            text(ui, width * 2.0, &value.to_string()).map(Value::String)
        }
        _ => {
            ui.label(theme::dim(value.to_string()));
            None
        }
    }
}

/// A number to drag, or to click and type over.
fn drag(ui: &mut Ui, width: f32, old: f64, speed: f64, decimals: usize) -> Option<f64> {
    let shown = |number: f64| match number.abs() {
        size if decimals > 0 && size != 0.0 && !(1e-3..1e7).contains(&size) => {
            format!("{number:.2e}")
        }
        size => {
            let whole_digits = size.max(1.0).log10().min(9.0) as usize;
            let digits = format!("{number:.*}", decimals.saturating_sub(whole_digits));
            let short = digits.trim_end_matches('0').trim_end_matches('.');
            if digits.contains('.') { short.to_owned() } else { digits }
        }
    };
    let mut new = old;
    let field = DragValue::new(&mut new).speed(speed).update_while_editing(false);
    // Even the widest range would turn a NaN into infinity.
    let field = field.clamp_existing_to_range(false);
    // Clicking in and out again leaves the text that was shown, which is no edit.
    let read = |text: &str| text.trim().parse().ok().filter(|it: &f64| !it.is_nan());
    let field = field.custom_parser(|text| read(text).filter(|_| text != shown(old)));
    ui.add_sized([width, theme::ROW], field.custom_formatter(|it, _| shown(it)));
    (new.to_bits() != old.to_bits() && !new.is_nan()).then_some(new)
}

/// Text that counts once it is finished, by Enter or by a click elsewhere.
pub fn text(ui: &mut Ui, width: f32, old: &str) -> Option<String> {
    if old.len() > MAX_TEXT {
        ui.label(theme::dim(format!("{} bytes of text", old.len())));
        return None;
    }
    let id = ui.make_persistent_id("text");
    let typed: Option<String> = ui.data_mut(|data| data.remove_temp(id));
    let mut draft = typed.clone().unwrap_or_else(|| old.to_owned());
    let field = match old.contains('\n') {
        true => TextEdit::multiline(&mut draft).desired_rows(2),
        false => TextEdit::singleline(&mut draft),
    };
    let response = ui.add(field.id(id).desired_width(width.min(ui.available_width() - 16.0)));
    if typed.is_none() && !response.changed() {
        return None;
    }
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft));
        return None;
    }
    (response.lost_focus() && !ui.input(|input| input.key_pressed(Key::Escape))).then_some(draft)
}

/// As three angles in degrees, which turn about Z, then X, then Y.
fn rotation(ui: &mut Ui, old: Quat) -> Option<Quat> {
    let id = ui.make_persistent_id("angles");
    // Many angles make one rotation, and a drag must not jump between them.
    let last = ui.data(|data| data.get_temp::<(Quat, [f32; 3])>(id)).filter(|it| it.0 == old);
    let (y, x, z) = old.to_euler(EulerRot::YXZ);
    let rounded = |angle: f32| (angle.to_degrees() * 100.0).round() / 100.0 + 0.0;
    let mut angles = last.map_or([x, y, z].map(rounded), |it| it.1);
    let (width, mut changed) = (width_for(ui, 3), false);
    for angle in &mut angles {
        if let Some(new) = drag(ui, width, (*angle).into(), 0.5, 2).filter(|it| it.is_finite()) {
            (*angle, changed) = (new as f32, true);
        }
    }
    let [x, y, z] = angles.map(f32::to_radians);
    let new = changed.then(|| Quat::from_euler(EulerRot::YXZ, y, x, z))?;
    ui.data_mut(|data| data.insert_temp(id, (new, angles)));
    Some(new)
}

fn colour(ui: &mut Ui, old: Color) -> Option<Color> {
    let mut bytes = [old.r, old.g, old.b].map(|part| (part * 255.0).round() as u8);
    let picked = ui.color_edit_button_srgb(&mut bytes).changed();
    let hex = text(ui, 58.0, &format!("{:02x}{:02x}{:02x}", bytes[0], bytes[1], bytes[2]));
    let typed =
        hex.and_then(|hex| u32::from_str_radix(hex.trim().trim_start_matches('#'), 16).ok());
    let picked = picked.then(|| u32::from_be_bytes([0, bytes[0], bytes[1], bytes[2]]));
    let alpha = drag(ui, 52.0, old.a.into(), 0.005, 2).map(|it| it.clamp(0.0, 1.0) as f32);
    let new = typed.or(picked).map(|rgb| Color { a: old.a, ..Color::hex(rgb) });
    new.or(alpha.map(|a| Color { a, ..old }))
}

/// With commas between them.
fn tags(ui: &mut Ui, old: Tags) -> Option<Tags> {
    let typed = text(ui, f32::INFINITY, &old.iter().collect::<Vec<_>>().join(", "))?;
    let (mut new, mut tags) = (Tags::default(), typed.split(',').map(str::trim));
    tags.all(|tag| tag.is_empty() || new.insert(tag).is_ok()).then_some(new)
}

/// By its id or its name.
pub fn entity(ui: &mut Ui, scene: &Scene, old: Entity) -> Option<Entity> {
    let typed = text(ui, 70.0, &old.to_string());
    if old != Entity::NONE {
        ui.add(Label::new(theme::dim(name_of(scene, old))).truncate());
    }
    match typed?.trim() {
        "" => Some(Entity::NONE),
        typed => typed.parse().ok().or_else(|| scene.find(typed)),
    }
}
