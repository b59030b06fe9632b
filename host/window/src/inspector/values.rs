//! Editors for whole components and resources, made from their schemas.

use std::collections::HashMap;
use std::time::Duration;

use egui::{Button, CollapsingHeader, ComboBox, DragValue, Rect, RichText, Ui, Vec2, pos2};
use rekindle::__host::path_after;
use rekindle::schema::{Field, Kind, Schema, Variant};
use rekindle::{App, Embed, Entity, Error, TypeInfo, Value};

use super::fresh::Fresh;
use super::{Edit, Mark, fields, theme};

/// How many items of a collection are shown at a time.
const PAGE: usize = 32;
/// How deeply a new value may nest. Only a type without a finite first variant gets there.
const MAX_DEPTH: u32 = 16;

/// The values that are on show.
#[derive(Default)]
pub struct Values {
    types: Fresh<Vec<TypeInfo>>,
    /// Those of one entity or else of the resources, by type.
    read: HashMap<String, Fresh<Result<Value, Error>>>,
    of: Option<Entity>,
}

impl Values {
    pub fn expire(&mut self) {
        self.types.expire();
        self.read.clear();
    }

    pub fn types(&mut self, app: &App) -> &[TypeInfo] {
        self.types.get(Duration::from_millis(500), || app.types.list())
    }

    /// Shows a component or a resource under its name, and reads it only while that is `open`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        app: &mut App,
        marks: &[Mark],
        entity: Option<Entity>,
        name: &str,
        open: bool,
    ) -> Option<Edit> {
        if std::mem::replace(&mut self.of, entity) != entity {
            self.read.clear();
        }
        let types = self.types.get(Duration::from_millis(500), || app.types.list());
        let schema = &types.iter().find(|info| info.name == name)?.schema;
        let address = entity.map_or(name.into(), |entity| format!("{entity}/{name}"));
        let own_marks =
            marks.iter().filter(|mark| mark.0 == entity.unwrap_or_default() && mark.1 == name);
        let marked = Vec::from_iter(own_marks.map(|mark| mark.2.as_str()));
        let is_marked = !marked.is_empty();

        let title = RichText::new(schema.root().short_name()).color(theme::ACCENT);
        let header = CollapsingHeader::new(title).id_salt(name).default_open(open);
        let shown = header.show(ui, |ui| {
            let read = self.read.entry(name.into()).or_default();
            let value = match read.get(Duration::ZERO, || app.host().shown_value(&address)) {
                Ok(value) => value,
                Err(error) => return complain(ui, error),
            };
            // What is half typed must not go to the next entity that is chosen.
            let mut editor = Editor { schema, app, marked };
            let path = ui.push_id(entity, |ui| editor.root(ui, value)).inner?;
            let value = value.get(path.trim_start_matches('.'))?.clone();
            Some(Edit::Set(format!("{address}{path}"), value))
        });
        let header = shown.header_response.on_hover_text(name);
        if is_marked {
            theme::mark(ui, header.rect);
        }
        let corner = Rect::from_min_size(
            pos2(ui.max_rect().right() - 34.0, header.rect.top()),
            Vec2::splat(theme::ROW),
        );
        let remove = |ui: &mut Ui| {
            ui.place(corner, Button::new("×").frame(false)).on_hover_text("Remove").clicked()
        };
        match entity.is_some() && remove(ui) {
            true => Some(Edit::Unset(address)),
            false => shown.body_returned?,
        }
    }
}

fn complain(ui: &mut Ui, error: &Error) -> Option<Edit> {
    ui.colored_label(theme::BAD, error.to_string());
    None
}

/// The path to the part that the user has changed, such as `.items.0`, if any. Only that part is
/// set, since the game may have changed the rest since it was read.
type Changed = Option<String>;

fn whole(changed: bool) -> Changed {
    changed.then(String::new)
}

struct Editor<'a> {
    schema: &'a Schema,
    app: &'a mut App,
    /// The paths of what is marked, from the part that is being shown.
    marked: Vec<&'a str>,
}

impl Editor<'_> {
    fn root(&mut self, ui: &mut Ui, value: &mut Value) -> Changed {
        match (&self.schema.root().kind, &mut *value) {
            (Kind::Struct(all), Value::Struct(values)) if !fields::is_line(self.schema, 0) => {
                self.fields(ui, all, values)
            }
            _ => self.part(ui, "value", 0, value),
        }
    }

    fn fields(&mut self, ui: &mut Ui, all: &[Field], values: &mut [(String, Value)]) -> Changed {
        let edits = all.iter().zip(values).filter_map(|(field, (name, value))| {
            let changed = self.within(ui, name, |editor, ui| match field.range() {
                Some(range) if matches!(value, Value::Int(_) | Value::F32(_) | Value::F64(_)) => {
                    fields::row(ui, name, |ui| {
                        ui.push_id(&name, |ui| fields::slider(ui, range, value)).inner
                    })
                }
                _ => editor.part(ui, name, field.node, value),
            });
            changed.map(|path| format!(".{name}{path}"))
        });
        edits.reduce(|_, _| String::new())
    }

    /// Shows the part under a key, with its marks.
    fn within(
        &mut self,
        ui: &mut Ui,
        key: &str,
        show: impl FnOnce(&mut Self, &mut Ui) -> Changed,
    ) -> Changed {
        let inner = Vec::from_iter(self.marked.iter().filter_map(|path| path_after(key, path)));
        let (is_marked, top) = (!inner.is_empty(), ui.cursor().left_top());
        let outer = std::mem::replace(&mut self.marked, inner);
        let changed = show(self, ui);
        self.marked = outer;
        if is_marked {
            theme::mark(ui, Rect::from_min_size(top, Vec2::splat(theme::ROW)));
        }
        changed
    }

    fn part(&mut self, ui: &mut Ui, label: &str, at: u32, value: &mut Value) -> Changed {
        let node = self.schema.node(at);
        let show = |ui: &mut Ui| match (&node.kind, &mut *value) {
            (&Kind::Box(inner), value) => self.part(ui, label, inner, value),
            (_, value) if fields::is_line(self.schema, at) => {
                fields::row(ui, label, |ui| fields::line(ui, node, self.app, value))
            }
            (Kind::Struct(all), Value::Struct(values)) => {
                section(ui, label, |ui| self.fields(ui, all, values))
            }
            (Kind::Enum(variants), value) => self.variant(ui, label, variants, value),
            (&Kind::Option(inner), Value::Option(value)) => self.option(ui, label, inner, value),
            (&(Kind::Array(item, _) | Kind::List(item)), Value::List(items)) => {
                let grows = matches!(node.kind, Kind::List(_));
                counted(ui, label, items.len(), |ui| self.list(ui, item, items, grows))
            }
            (&Kind::Set(item), Value::List(items)) => {
                counted(ui, label, items.len(), |ui| self.set(ui, item, items))
            }
            (&Kind::Map(key, item), Value::Map(entries)) => {
                counted(ui, label, entries.len(), |ui| self.map(ui, key, item, entries))
            }
            // The type has changed since it was read, and will be read again.
            _ => None,
        };
        ui.push_id(label, show).inner
    }

    fn variant(
        &mut self,
        ui: &mut Ui,
        label: &str,
        variants: &[Variant],
        value: &mut Value,
    ) -> Changed {
        let Value::Variant(name, values) = value else { return None };
        let now = variants.iter().position(|variant| variant.name == *name)?;
        let mut chosen = now;
        fields::row(ui, label, |ui| {
            let list = ComboBox::from_id_salt("variant");
            list.show_index(ui, &mut chosen, variants.len(), |at| variants[at].name.as_str())
        });
        if chosen != now {
            *value = blank_variant(self.schema, &variants[chosen], 0)?;
            return whole(true);
        }
        let has_fields = !values.is_empty();
        has_fields
            .then(|| ui.indent("fields", |ui| self.fields(ui, &variants[now].fields, values)))?
            .inner
    }

    fn option(
        &mut self,
        ui: &mut Ui,
        label: &str,
        inner: u32,
        value: &mut Option<Box<Value>>,
    ) -> Changed {
        let (mut some, text) = (value.is_some(), if value.is_some() { "Some" } else { "None" });
        if fields::row(ui, label, |ui| ui.checkbox(&mut some, text).changed()) {
            *value = blank(self.schema, inner, 0).filter(|_| some).map(Box::new);
            return whole(true);
        }
        let value = value.as_deref_mut()?;
        ui.indent("some", |ui| self.part(ui, "value", inner, value)).inner
    }

    fn list(&mut self, ui: &mut Ui, item: u32, items: &mut Vec<Value>, grows: bool) -> Changed {
        let edit = paged(ui, items, grows, |ui, at, value| {
            let at = at.to_string();
            self.within(ui, &at, |editor, ui| editor.part(ui, &at, item, value))
                .map(|path| format!(".{at}{path}"))
        });
        if grows && ui.button("Add").clicked() {
            items.extend(items.last().cloned().or_else(|| blank(self.schema, item, 0)));
            return whole(true);
        }
        edit
    }

    fn set(&mut self, ui: &mut Ui, item: u32, items: &mut Vec<Value>) -> Changed {
        let edit = paged(ui, items, true, |ui, _, value| {
            ui.add(egui::Label::new(value.to_string()).truncate());
            None
        });
        let new = self.new_key(ui, item).filter(|new| !items.contains(new));
        whole(new.map(|new| items.push(new)).is_some()).or(edit)
    }

    fn map(
        &mut self,
        ui: &mut Ui,
        key: u32,
        item: u32,
        entries: &mut Vec<(Value, Value)>,
    ) -> Changed {
        // An address cannot name every key, so a map is set whole.
        let edit = paged(ui, entries, true, |ui, _, (key, value)| {
            whole(self.part(ui, &key.to_string(), item, value).is_some())
        });
        let new = self.new_key(ui, key).filter(|new| entries.iter().all(|(key, _)| key != new));
        let entry = new.and_then(|new| Some((new, blank(self.schema, item, 0)?)));
        whole(entry.map(|entry| entries.push(entry)).is_some()).or(edit)
    }

    /// A key is made up apart from its collection, whose order it would change with each edit.
    fn new_key(&mut self, ui: &mut Ui, node: u32) -> Option<Value> {
        let id = ui.make_persistent_id(("new", &self.schema.node(node).name));
        let mut draft =
            ui.data(|data| data.get_temp(id)).or_else(|| blank(self.schema, node, 0))?;
        self.part(ui, "new", node, &mut draft);
        ui.data_mut(|data| data.insert_temp(id, draft.clone()));
        ui.button("Add").clicked().then_some(draft)
    }
}

/// A value to begin with.
pub fn blank(schema: &Schema, at: u32, depth: u32) -> Option<Value> {
    let depth = Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
    let node = schema.node(at);
    Some(match &node.kind {
        Kind::Struct(all) => match fields::blank(node) {
            Some(value) => value,
            None => Value::Struct(blank_fields(schema, all, depth)?),
        },
        Kind::Enum(all) => {
            blank_variant(schema, all.iter().min_by_key(|it| it.fields.len())?, depth)?
        }
        Kind::Box(inner) => blank(schema, *inner, depth)?,
        Kind::Array(item, len) => Value::List(vec![blank(schema, *item, depth)?; *len as usize]),
        _ => fields::blank(node)?,
    })
}

fn blank_variant(schema: &Schema, variant: &Variant, depth: u32) -> Option<Value> {
    Some(Value::Variant(variant.name.clone(), blank_fields(schema, &variant.fields, depth)?))
}

fn blank_fields(schema: &Schema, all: &[Field], depth: u32) -> Option<Vec<(String, Value)>> {
    all.iter().map(|field| Some((field.name.clone(), blank(schema, field.node, depth)?))).collect()
}

fn section(ui: &mut Ui, title: &str, body: impl FnOnce(&mut Ui) -> Changed) -> Changed {
    CollapsingHeader::new(title).id_salt("section").show(ui, body).body_returned?
}

fn counted(
    ui: &mut Ui,
    label: &str,
    count: usize,
    body: impl FnOnce(&mut Ui) -> Changed,
) -> Changed {
    section(ui, &format!("{label} ({count})"), body)
}

/// Shows one page of a collection, and removes the item that the user wants gone.
fn paged<T>(
    ui: &mut Ui,
    items: &mut Vec<T>,
    removable: bool,
    mut show: impl FnMut(&mut Ui, usize, &mut T) -> Changed,
) -> Changed {
    let (id, last) = (ui.make_persistent_id("page"), items.len().saturating_sub(PAGE));
    let mut start = ui.data(|data| data.get_temp(id)).unwrap_or(0).min(last);
    if last > 0 {
        fields::row(ui, "show from", |ui| ui.add(DragValue::new(&mut start).range(0..=last)));
        ui.data_mut(|data| data.insert_temp(id, start));
    }
    let (mut edit, mut doomed) = (None, None);
    for (at, item) in items.iter_mut().enumerate().skip(start).take(PAGE) {
        ui.horizontal_top(|ui| {
            if removable && ui.button("×").on_hover_text("Remove").clicked() {
                doomed = Some(at);
            }
            edit = ui.vertical(|ui| show(ui, at, item)).inner.or(edit.take());
        });
    }
    whole(doomed.map(|at| items.remove(at)).is_some()).or(edit)
}
