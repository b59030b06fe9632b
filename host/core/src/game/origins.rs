//! Where the things of the running game are declared, and as what, so that an editor can write them back.

use std::path::PathBuf;
use std::rc::Rc;

use rekindle_api::schema::Schema;
use rekindle_api::{Entity, Error, ErrorKind, Reflect, Value};

use super::{Exclusive, Host, with_game};
use crate::migrate::Migration;
use crate::reconcile::{TypePlan, sources_of};
use crate::state::State;
use crate::state::templates::{
    Place, SourceNode, Step, TOP, Tag, TemplateSource, Use, local, with_references,
};
use crate::state::types::{Values, node_at, part_at};
use crate::store::{NONE, raw, show};
use crate::templates::{Flaw, SceneFile, Sources};

/// An entity with what it was made from, which leads to its declaration even after play has despawned it. The
/// default stands for the resources.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub struct Provenance {
    /// The entity, or `NONE` for the resources.
    pub entity: Entity,
    /// The fields of its [`Tag`].
    tag: Option<(u32, u32, Entity, u32)>,
}

/// Where an entity or one of its components is declared.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// In a scene file, by its path in the asset folder. With no steps, the entity is the one above that scene.
    Table(String, Vec<Step>),
    /// In a module's `build`, which this text points to.
    Code(String),
    /// Nowhere, since play has made it.
    Play,
}

impl Provenance {
    /// Whether it is part of an instance of a prefab or a scene file.
    pub fn is_from_template(self) -> bool {
        self.tag.is_some()
    }

    /// Its tag, unless the state has been replaced by one that has no such template.
    fn tag(self, state: &State) -> Option<Tag> {
        let (template, node, top, overrides) = self.tag?;
        let fits = (template as usize) < state.templates.all.len()
            && (overrides as usize) < state.templates.overrides.len();
        fits.then(|| Tag { template, node, top: raw(top), overrides })
    }
}

#[doc(hidden)]
impl Host<'_> {
    pub fn provenance(&mut self, entity: Entity) -> Provenance {
        let tag = with_game(self.0, |game| game.own_state().tag(raw(entity)));
        Provenance { entity, tag: tag.map(|it| (it.template, it.node, show(it.top), it.overrides)) }
    }

    /// The initial value of a part of a component or a resource. Handles are paths in it.
    pub fn declared_value(&mut self, of: Provenance, ty: &str, path: &str) -> Option<Value> {
        with_game(self.0, |game| game.own_state().declared_value(of, ty, path))
    }

    /// The value that a scene file gives a component of which it says nothing.
    pub fn default_value(&mut self, ty: &str) -> Option<Value> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let repr = state.world.repr(state.types.find(ty)?).filter(|it| it.code().is_some())?;
            state.shown_part(
                &repr.schema,
                Migration::new(&repr.schema, repr).default_value().ok()??,
                "",
            )
        })
    }

    /// What an entity starts from, as a scene file says it: `prefab` or `scene`, and a name.
    pub fn starting_point(&mut self, of: Provenance) -> Option<(&'static str, String)> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let tag = of.tag(&state)?;
            let used = match tag.node {
                TOP => state.templates.all[tag.template as usize].origin.clone(),
                _ => {
                    written_node(&state, &mut game.sources(&state, &|_| None)?, tag, |_, node| {
                        node.uses.clone()
                    })?
                }
            };
            let is_unique = || state.offered(used.short_name()) == state.offered(used.name());
            Some(match &used {
                Use::Scene(path) => ("scene", path.to_string()),
                Use::Prefab(_) if is_unique() => ("prefab", used.short_name().into()),
                Use::Prefab(full) => ("prefab", full.to_string()),
            })
        })
    }

    /// The entities above the scene files that have been spawned, each with its file's path.
    pub fn scenes(&mut self) -> Vec<(Entity, String)> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let tops = state
                .tagged()
                .filter(|&(entity, tag)| tag.node == TOP && state.world.contains(entity));
            let scene = |(entity, tag): (_, &Tag)| match &state.templates.all[tag.template as usize]
                .origin
            {
                Use::Scene(path) => Some((show(entity), path.to_string())),
                Use::Prefab(_) => None,
            };
            tops.filter_map(scene).collect()
        })
    }

    /// Where each entity is declared, or with a type and a path that part of a component.
    pub fn origins(&mut self, things: &[(Provenance, Option<(&str, &str)>)]) -> Vec<Origin> {
        with_game(self.0, |game| {
            let state = game.own_state();
            let mut sources = game.sources(&state, &|_| None);
            let origin = |&(of, part): &(Provenance, _)| {
                let in_template = sources.as_mut().zip(of.tag(&state));
                in_template
                    .and_then(|(sources, tag)| origin_in_template(&state, sources, tag, part))
                    .or_else(|| game.origin_in_build(raw(of.entity)))
                    .unwrap_or(Origin::Play)
            };
            things.iter().map(origin).collect()
        })
    }

    /// Where a scene file is, and its bytes if the game has merged it as it was last read.
    pub fn scene_file(&mut self, path: &str) -> (PathBuf, Option<Vec<u8>>) {
        with_game(self.0, |game| (game.assets.file_of(path), game.assets.scenes.merged_bytes(path)))
    }

    /// Fails if a scene file with these bytes would be refused.
    pub fn check_scene(&mut self, path: &str, bytes: &[u8]) -> Result<(), Error> {
        let refusal = |flaw: Flaw| Error::of(ErrorKind::BadFile, flaw.message);
        let file = Rc::new(SceneFile::parse(path, bytes).map_err(refusal)?);
        with_game(self.0, |game| {
            let Some(mut sources) =
                game.sources(&game.own_state(), &|other| (other == path).then(|| Rc::clone(&file)))
            else {
                return Ok(());
            };
            file.sources()
                .try_for_each(|source| {
                    sources.survey(source).and_then(|_| sources.expand(source)).map(drop)
                })
                .map_err(refusal)
        })
    }
}

impl Exclusive<'_> {
    /// The sources that the game has been made from, with `other` files in the place of some.
    fn sources(
        &self,
        state: &State,
        other: &dyn Fn(&str) -> Option<Rc<SceneFile>>,
    ) -> Option<Sources> {
        let read = |path: &str| {
            let versions = self.assets.scene_file(path);
            other(path).or(versions.good).map_or(versions.latest, Ok)
        };
        let named =
            Vec::from_iter(state.templates.all.iter().map(|template| template.origin.clone()));
        sources_of((state, &TypePlan::unchanged()), &self.modules.all(), &named, &read).ok()
    }

    fn origin_in_build(&self, entity: rekindle_abi::Entity) -> Option<Origin> {
        self.modules.builds().iter().find_map(|build| {
            let declaration = build.declaration.get()?;
            declaration.scene.entities.iter().find(|it| it.id == entity)?;
            Some(Origin::Code(match declaration.places.iter().find(|place| place.0 == entity) {
                Some((_, file, line)) => format!("{file}:{line}"),
                None => format!("the `build` of `{}`", build.name()),
            }))
        })
    }
}

fn origin_in_template(
    state: &State,
    sources: &mut Sources,
    tag: Tag,
    part: Option<(&str, &str)>,
) -> Option<Origin> {
    let template = &state.templates.all[tag.template as usize];
    // The top's name, its parent and its overrides are those of whoever has spawned it.
    let is_own = part.is_none_or(|(ty, path)| {
        let covers = |own: &str| {
            own.is_empty()
                || path
                    .strip_prefix(own)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        state.templates.overrides[tag.overrides as usize]
            .iter()
            .any(|own| state.types[own.ty].name == ty && covers(&own.path))
    });
    match &template.origin {
        Use::Scene(path) if tag.node == TOP => {
            return part.is_none().then(|| Origin::Table(path.to_string(), Vec::new()));
        }
        _ if tag.node == TOP && is_own => return None,
        _ => {}
    }
    written_node(state, sources, tag, |source, node| {
        Some(match &node.place {
            Place::Table { steps, .. } => Origin::Table(source.file()?.into(), steps.clone()),
            Place::Code(Some((file, line))) => Origin::Code(format!("{file}:{line}")),
            Place::Code(None) => Origin::Code(format!("the prefab `{}`", source.origin.name())),
        })
    })
}

/// Looks at a tag's node in the outermost source that has it.
fn written_node<T>(
    state: &State,
    sources: &mut Sources,
    tag: Tag,
    look: impl FnOnce(&TemplateSource, &SourceNode) -> Option<T>,
) -> Option<T> {
    let template = &state.templates.all[tag.template as usize];
    let source = sources.source(&template.origin).ok()?.ok()?;
    let expansion = sources.survey(&source).and_then(|_| sources.expand(&source)).ok()?;
    let position =
        template.base.declared.entities.iter().position(|node| node.id == local(tag.node))?;
    let (source, at) = &expansion.nodes.get(position)?.written;
    look(source, &source.nodes[*at])
}

impl State {
    fn declared_value(&self, of: Provenance, ty: &str, path: &str) -> Option<Value> {
        let (ty, entity) = (self.types.find(ty)?, raw(of.entity));
        if entity == NONE {
            let value = &self.types[ty].base.as_ref()?.value;
            return self.shown_part(&value.schema, value.packed(), path);
        }
        let mut in_builds =
            self.records.iter().filter_map(|(_, record)| record.base.declared.columns.get(&ty));
        if let Some((schema, packed)) = in_builds.find_map(|values| row_of(values, entity)) {
            return self.shown_part(schema, packed, path);
        }

        let tag = of.tag(self)?;
        let values = self.templates.all[tag.template as usize].base.declared.columns.get(&ty)?;
        let (schema, packed) = row_of(values, local(tag.node))?;
        let member_for = |node| {
            let is_it = |other: &Tag| {
                (other.top, other.template, other.node) == (tag.top, tag.template, node)
            };
            self.tagged().find(|(_, other)| is_it(other)).map_or(NONE, |(member, _)| member)
        };
        self.shown_part(schema, &with_references(schema, packed, member_for), path)
    }

    /// The part of a packed value at a path, with each handle as its asset's path.
    fn shown_part(&self, schema: &Schema, packed: &[u8], path: &str) -> Option<Value> {
        let mut value = part_at(schema, packed, path).ok()?.ok()?;
        node_at(schema, packed, path).inspect(|&node| self.show_handles(schema, node, &mut value));
        Some(value)
    }
}

fn row_of(values: &Values, key: rekindle_abi::Entity) -> Option<(&Schema, &[u8])> {
    let row = values.keys().iter().position(|&other| other == key)?;
    Some((&values.schema, values.iter().nth(row)?.1))
}
