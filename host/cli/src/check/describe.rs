//! What a loaded plugin offers and needs.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result};
use rekindle::outline::parts_of;
use rekindle::schema::{Field, Kind, Schema};
use rekindle::{App, Plugins, ServiceInfo, TypeInfo};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Plugin {
    pub name: String,
    pub version: String,
    pub description: String,
    pub license: String,
    pub dependencies: Vec<Dependency>,
    pub abi: String,
    pub compiler: String,
    /// The host's tables that it needs.
    pub tables: Vec<String>,
    pub systems: Vec<System>,
    pub services: Vec<Service>,
    pub types: Vec<Type>,
}

#[derive(Serialize, Deserialize)]
pub struct Dependency {
    pub name: String,
    pub versions: String,
    pub optional: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    pub reply: String,
    /// Those of the request and of the reply, as in [`Type::parts`].
    pub parts: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct System {
    pub name: String,
    pub phase: String,
}

#[derive(Serialize, Deserialize)]
pub struct Type {
    pub name: String,
    /// Whether other plugins can have it too.
    pub shared: bool,
    /// Whether it was seen as a component or a resource.
    pub stored: bool,
    /// Its fields and variants at every depth, as in `Spin.speed`, each with its type.
    pub parts: BTreeMap<String, String>,
    /// Differs where sizes, offsets or the order of parts do.
    pub layout: String,
}

pub fn describe(app: &mut App, plugins: &Plugins, library: &Path) -> Result<Plugin> {
    let linkage = plugins.linkage(app, library).context("the plugin has removed itself")?;
    let mut modules = app.modules();
    modules.retain(|module| module.path.as_deref().map(Path::new) == Some(library));
    let is_own = |name: &String| modules.iter().any(|module| module.name == *name);

    let systems = app.systems().all().into_iter().filter(|system| is_own(&system.module));
    let systems = systems.map(|it| System { name: it.name, phase: format!("{:?}", it.phase) });
    let mut types = app.types.list();
    types.retain(|info| info.modules.iter().any(is_own));
    // No plugin can depend on another's crate, so a type that is named after that is its own.
    let own_prefix = format!("{}::", linkage.crate_name);
    let types = types.iter().map(|info| Type::of(info, !info.name.contains(&own_prefix)));
    let services = app.services().into_iter().filter(|service| is_own(&service.module));
    let services = services.map(|ServiceInfo { name, request, reply, .. }| Service {
        name,
        reply: reply.root().short_name(),
        parts: parts_of(&request).into_iter().chain(parts_of(&reply)).collect(),
    });
    let exported = modules.iter().find(|module| module.name == linkage.module);
    let metadata = exported.context("the plugin has removed itself")?.metadata.clone();
    let dependencies = (metadata.dependencies.into_iter()).map(|it| Dependency {
        name: it.name,
        versions: it.versions,
        optional: it.optional,
    });
    Ok(Plugin {
        version: metadata.version,
        description: metadata.description,
        license: metadata.license,
        dependencies: dependencies.collect(),
        services: services.collect(),
        systems: systems.collect(),
        types: types.collect(),
        name: linkage.module,
        abi: linkage.abi,
        compiler: linkage.compiler,
        tables: linkage.tables,
    })
}

impl Type {
    fn of(TypeInfo { name, schema, components, resource, .. }: &TypeInfo, shared: bool) -> Self {
        let (parts, layout) = (parts_of(schema), layout_of(schema));
        Self { name: name.clone(), shared, stored: *resource || *components > 0, parts, layout }
    }
}

/// The [`Type::layout`] of a schema.
fn layout_of(schema: &Schema) -> String {
    let mut layout = xxhash_rust::xxh3::Xxh3Default::new();
    let places =
        |fields: &[Field]| Vec::from_iter(fields.iter().map(|it| (it.name.clone(), it.offset)));
    for node in &schema.nodes {
        (node.size, node.align, &node.repr).hash(&mut layout);
        match &node.kind {
            Kind::Struct(fields) => places(fields).hash(&mut layout),
            Kind::Enum(variants) => {
                variants.iter().for_each(|it| (&it.name, places(&it.fields)).hash(&mut layout))
            }
            _ => {}
        }
    }
    format!("{:016x}", layout.finish())
}

impl fmt::Display for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut row = |label: &str, lines: Vec<String>| {
            let labels = std::iter::once(label).chain(std::iter::repeat(""));
            let lines = lines.iter().filter(|line| !line.is_empty());
            labels.zip(lines).try_for_each(|(label, line)| writeln!(f, "{label:12}{line}"))
        };
        let kind = |ty: &Type| format!("{}{}", ty.name, if ty.shared { " (shared)" } else { "" });
        let need = |it: &Dependency| {
            format!("{} {}{}", it.name, it.versions, if it.optional { " (optional)" } else { "" })
        };
        let call = |it: &Service| format!("{} -> {}", it.name, it.reply);
        row("module", vec![self.name.clone()])?;
        row("version", vec![self.version.clone()])?;
        row("description", self.description.lines().map(Into::into).collect())?;
        row("licence", vec![self.license.clone()])?;
        row("depends on", self.dependencies.iter().map(need).collect())?;
        row("built by", vec![self.compiler.clone()])?;
        row("ABI", vec![self.abi.clone()])?;
        row("tables", self.tables.chunks(4).map(|names| names.join(" ")).collect())?;
        row(
            "systems",
            self.systems.iter().map(|it| format!("{} ({})", it.name, it.phase)).collect(),
        )?;
        row("services", self.services.iter().map(call).collect())?;
        row("types", self.types.iter().map(kind).collect())
    }
}
