//! Writes a component into a scene file, or a resource into `rekindle.toml`.

use anyhow::{Context, Result, ensure};
use rekindle::Value;
use rekindle::prelude::*;
use rekindle::schema::Schema;
use toml_edit::{Table, TableLike};

use super::changes::{name_of, short_name};
use super::toml_file::TomlFile;
use super::values::replace_entities;
use super::{rust_text, spelling};

/// Whether a key in a file stands for a type.
pub fn is_called(schema: &Schema, key: &str) -> bool {
    let root = schema.root();
    let mut names = std::iter::once(&root.name).chain(root.former_names());
    names.any(|name| name == key || short_name(name) == key) || root.short_name() == key
}

/// A component or a resource, as it is declared and as it is to be.
pub struct Component {
    schema: Schema,
    /// The shortest name that only its type has.
    name: String,
    old: Option<Value>,
    new: Option<Value>,
}

impl Component {
    pub fn of(app: &App, ty: &str, old: Option<Value>, new: Option<Value>) -> Result<Self> {
        let types = app.types.list();
        let is_ambiguous = types
            .iter()
            .any(|it| it.name != ty && !it.parked && short_name(&it.name) == short_name(ty));
        let schema =
            types.into_iter().find(|info| info.name == ty).context("its type is gone")?.schema;
        Ok(Self { schema, name: if is_ambiguous { ty } else { short_name(ty) }.into(), old, new })
    }

    /// The same as a file would say it: over its type's default, and with entities by their names.
    pub fn for_file(mut self, app: &mut App) -> Self {
        self.old = self.old.or_else(|| app.host().default_value(&self.schema.root().name));
        let name = |entity| {
            Value::String(if entity == Entity::NONE { String::new() } else { name_of(app, entity) })
        };
        self.old.iter_mut().chain(&mut self.new).for_each(|value| replace_entities(value, &name));
        self
    }

    /// What to paste into the Rust that declares it.
    pub fn rust_text(&self) -> String {
        let changed = |new| rust_text::changed_fields(&self.schema, self.old.as_ref(), new);
        self.new.as_ref().map_or_else(|| "// it has been removed".into(), changed)
    }

    fn key_in(&self, table: &dyn TableLike) -> String {
        table
            .iter()
            .map(|(key, _)| key)
            .find(|key| is_called(&self.schema, key))
            .unwrap_or(&self.name)
            .into()
    }

    pub fn write(&self, table: &mut dyn TableLike) -> Result<()> {
        let key = self.key_in(table);
        match &self.new {
            Some(new) => spelling::write(table, &key, (&self.schema, 0), self.old.as_ref(), new),
            None => table.remove(&key).map(drop).context("it comes from a prefab; remove it there"),
        }
    }

    pub fn write_resource(&self, file: &mut TomlFile) -> Result<()> {
        ensure!(self.new.is_some(), "only `build` can leave out a resource");
        let mut heading = Table::new();
        heading.set_implicit(true);
        let resources = file.document.entry("resources").or_insert(heading.into());
        let is_under_heading =
            resources.is_table() && spelling::has_named_fields(self.schema.root());
        let resources = resources.as_table_like_mut().context("`resources` is no table")?;
        if is_under_heading {
            resources.entry(&self.key_in(resources)).or_insert(Table::new().into());
        }
        self.write(resources)
    }
}
