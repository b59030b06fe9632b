//! What version 2 of the format adds after the columns: all that an undone edit needs, and what tells
//! an edit from a passing difference. As in the head, the packed form of these structs is the format.

use rekindle_api::{Entity, Error, Reflect};

use super::format::{Declared, Head, Stored, below, require};
use crate::migrate::Renamings;
use crate::state::templates::Digests;

#[derive(Reflect, Default)]
pub struct Annex {
    /// One for each type of the head, and one for each of its modules.
    pub types: Vec<TypeNotes>,
    pub modules: Vec<ModuleNotes>,
    pub parked_entities: Vec<ParkedEntity>,
    pub templates: TemplateNotes,
    pub made_assets: Vec<MadeAsset>,
}

/// An asset that play has made, changed or freed. The fields are those of `MadeInPlay`.
#[derive(Reflect)]
pub struct MadeAsset {
    pub ty: String,
    pub name: String,
    pub contents: Option<Vec<u8>>,
    pub declared: Option<u64>,
    pub is_opened: bool,
    pub module: u32,
}

#[derive(Reflect, Default)]
pub struct TypeNotes {
    /// Where the head's initial value of the resource came from.
    pub declared_by: Source,
    /// The initial values from modules that are missing.
    pub dormant: Vec<(Source, Stored)>,
    /// The parked parts that are not fields of the value itself: each one's name, values and places.
    pub parked_parts: Vec<(String, Stored, Vec<u8>)>,
    pub parked_components: Option<Stored>,
    pub renamings: Renamings,
    /// One for each asset in the head.
    pub assets: Vec<AssetNotes>,
}

#[derive(Reflect, Default, Clone, Copy)]
pub struct Source {
    pub module: Option<u32>,
    /// Of the code and the settings, or 0 if that is not known.
    pub hash: u64,
    /// Whether the game has been opened from a file since, so that play still goes before an edit.
    pub opened: bool,
}

#[derive(Reflect, Clone, Copy)]
pub struct AssetNotes {
    pub version: u64,
    pub digest: u64,
    pub announced: u64,
}

#[derive(Reflect, Default)]
pub struct ModuleNotes {
    pub formerly: Vec<String>,
    pub scene: SceneNotes,
}

/// What a source of entities has declared before its last declaration.
#[derive(Reflect, Default)]
pub struct SceneNotes {
    pub declared_by: Source,
    pub withdrawn: Vec<Withdrawn>,
    /// Entities, or with a type their components, that were there before they were declared.
    pub found: Vec<(Entity, Option<u32>)>,
    pub names: Vec<Overruled<String>>,
    pub parents: Vec<Overruled<Entity>>,
    /// The digests of some earlier declarations, and the entities that they had.
    pub casts: Vec<(Vec<u64>, Vec<Entity>)>,
}

#[derive(Reflect)]
pub struct Withdrawn {
    pub entities: Vec<Declared>,
    pub components: Vec<(u32, Stored)>,
}

/// A name or a parent that an edit has replaced.
#[derive(Reflect)]
pub struct Overruled<T> {
    pub entity: Entity,
    pub declared: T,
    pub live: T,
    pub position: u32,
    pub successor: T,
}

#[derive(Reflect)]
pub struct ParkedEntity {
    pub id: Entity,
    pub module: u32,
    pub name: String,
    /// Each is a child, its parent, and its position there.
    pub links: Vec<(Entity, Entity, u32)>,
    pub is_deleted: bool,
}

/// Prefabs and scene files, and their instances.
#[derive(Reflect, Default)]
pub struct TemplateNotes {
    pub templates: Vec<Template>,
    /// Sets of a type and a path, after the empty one.
    pub overrides: Vec<Vec<(u32, String)>>,
    pub tags: Vec<Tags>,
    /// What edits have taken from instances.
    pub withdrawn: SceneNotes,
    /// Each is an instance's top, its template and a node.
    pub despawned: Vec<(Entity, u32, u32)>,
}

#[derive(Reflect)]
pub struct Template {
    pub name: String,
    pub is_scene: bool,
    pub nodes: Withdrawn,
    pub notes: SceneNotes,
    pub next_node: u32,
    pub digests: Digests,
}

/// Entities with rising indices, one generation and one tag. A `top` of zeros stands for each itself.
#[derive(Reflect, Clone, Copy)]
pub struct Tags {
    pub first: Entity,
    /// How many follow the first.
    pub more: u8,
    pub template: u32,
    pub node: u32,
    pub top: Entity,
    pub overrides: u32,
}

impl Annex {
    /// The annex that a snapshot of version 1 stands for.
    pub fn blank(head: &Head) -> Self {
        Self {
            types: head.types.iter().map(|_| TypeNotes::default()).collect(),
            modules: head.modules.iter().map(|_| ModuleNotes::default()).collect(),
            parked_entities: Vec::new(),
            templates: TemplateNotes::default(),
            made_assets: Vec::new(),
        }
    }

    pub fn check(&self, head: &Head) -> Result<(), Error> {
        let (schema, ty, module) =
            (below(head.schemas.len()), below(head.types.len()), below(head.modules.len()));
        let whole = |stored: &Stored| schema(&stored.schema) && stored.node == 0;
        let source = |source: &Source| source.module.iter().all(&module);
        let types = self.types.iter().all(|notes| {
            source(&notes.declared_by)
                && notes.dormant.iter().all(|(by, value)| source(by) && whole(value))
                && notes.parked_parts.iter().all(|(_, values, _)| schema(&values.schema))
                && notes.parked_components.iter().all(whole)
        });
        let layer =
            |layer: &Withdrawn| layer.components.iter().all(|(at, all)| ty(at) && whole(all));
        let scene = |scene: &SceneNotes| {
            scene.withdrawn.iter().all(layer) && scene.found.iter().flat_map(|it| &it.1).all(&ty)
        };
        let TemplateNotes { templates, overrides, tags, withdrawn, despawned } = &self.templates;
        let (template, set) = (below(templates.len()), below(overrides.len() + 1));
        let scenes = self.modules.iter().map(|it| &it.scene).chain([withdrawn]).all(scene)
            && templates.iter().all(|it| layer(&it.nodes) && scene(&it.notes))
            && overrides.iter().flatten().all(|own| ty(&own.0))
            && tags.iter().all(|it| template(&it.template) && set(&it.overrides))
            && despawned.iter().all(|member| template(&member.1));
        let entities =
            self.parked_entities.iter().all(|it| module(&it.module) && it.id.generation() != 0);
        let complete =
            (self.types.len(), self.modules.len()) == (head.types.len(), head.modules.len());
        let assets = self.made_assets.iter().all(|it| module(&it.module));
        require(
            types && scenes && entities && assets && complete,
            "it refers to something that it lacks",
        )
    }
}
