//! Writes a component into a scene file, or a resource into `rekindle.toml`.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rekindle::prelude::*;
use rekindle::schema::Schema;
use rekindle::{Origin, Step, Value};
use toml_edit::{Table, TableLike};

use super::changes::{name_of, short_name};
use super::spelling::{Additions, Place};
use super::toml_file::TomlFile;
use super::values::replace_entities;
use super::{rust_text, spelling};

/// Whether a key in a file stands for a type.
pub fn is_called(schema: &Schema, key: &str) -> bool {
    let root = schema.root();
    let mut names = std::iter::once(&root.name).chain(root.former_names());
    names.any(|name| name == key || short_name(name) == key) || root.short_name() == key
}

/// What an entity is called in the table that `steps` lead to: the names from an entity of the same scene or prefab
/// down to it, as in `tank/barrel`.
fn way_to(app: &mut App, entity: Entity, file: Option<&str>, steps: &[Step]) -> String {
    if entity == Entity::NONE {
        return String::new();
    }
    let scope = |steps: &[Step]| match steps {
        [Step::Key(key), name, ..] if &**key == "prefab" => Some(name.clone()),
        _ => None,
    };
    let mut line = Vec::from_iter(std::iter::successors(Some(entity), |&it| app.scene.parent(it)));
    let things = Vec::from_iter(line.iter().map(|&it| (app.host().provenance(it), None)));
    let is_near = |origin: &Origin| matches!(origin, Origin::Table(other, its) if Some(&**other) == file && !its.is_empty() && scope(its) == scope(steps));
    line.truncate(1 + app.host().origins(&things).iter().position(is_near).unwrap_or(0));
    Vec::from_iter(line.iter().rev().map(|&it| name_of(app, it))).join("/")
}

/// A component or a resource, as it is declared and as it is to be.
pub struct Component {
    schema: Schema,
    /// The shortest name that only its type has.
    name: String,
    old: Option<Value>,
    new: Option<Value>,
    /// What earlier writings have added to its TOML.
    additions: Rc<RefCell<Additions>>,
}

impl Component {
    pub fn of(app: &App, ty: &str, old: Option<Value>, new: Option<Value>) -> Result<Self> {
        let types = app.types.list();
        let is_ambiguous = types
            .iter()
            .any(|it| it.name != ty && !it.parked && short_name(&it.name) == short_name(ty));
        let schema =
            types.into_iter().find(|info| info.name == ty).context("its type is gone")?.schema;
        let name = if is_ambiguous { ty } else { short_name(ty) }.into();
        Ok(Self { schema, name, old, new, additions: Rc::default() })
    }

    /// The same as a file would say it: over its type's default, and with entities by their names.
    pub fn for_file(
        mut self,
        app: &mut App,
        (file, steps): (Option<&str>, &[Step]),
        additions: Rc<RefCell<Additions>>,
    ) -> Self {
        // A component that is only there through its entry has to keep that.
        self.additions = if self.old.is_some() { additions } else { Rc::default() };
        self.old = self.old.or_else(|| app.host().default_value(&self.schema.root().name));
        let mut name = |entity| Value::String(way_to(app, entity, file, steps));
        self.old.iter_mut().chain(&mut self.new).for_each(|it| replace_entities(it, &mut name));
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
        let (key, place) = (self.key_in(table), Place::root(&self.schema, &self.additions));
        match &self.new {
            Some(new) => spelling::write(table, &key, &place, self.old.as_ref(), new),
            None => table.remove(&key).map(drop).context("it comes from a prefab; remove it there"),
        }
    }

    pub fn write_resource(&self, file: &mut TomlFile) -> Result<()> {
        ensure!(self.new.is_some(), "only `build` can leave out a resource");
        let mut heading = Table::new();
        heading.set_implicit(true);
        let resources = file.document.entry("resources").or_insert(heading.into());
        let key = self.key_in(resources.as_table_like().context("`resources` is no table")?);
        let has_fields = spelling::has_named_fields(self.schema.root());
        match resources.as_table().filter(|table| !table.contains_key(&key)) {
            Some(_) if has_fields => file.document["resources"][&key] = file.last_table().into(),
            Some(table) if table.is_empty() && table.is_implicit() => {
                file.document["resources"] = file.last_table().into();
            }
            _ => {}
        }
        let resources = file.table(&[Step::Key("resources".into())])?;
        self.write(resources)
    }
}
