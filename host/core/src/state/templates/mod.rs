//! Prefabs and scene files as the game last saw them, and which entities were made from them.
//!
//! A *template* is a prefab or a scene file, with all that it extends and holds written out as one tree of *nodes*.
//! It is a [`Declared`] whose ids are [`local`] ones. Each entity of an *instance* has a [`Tag`] that names its
//! node, so an instance needs no base of its own: that is the template's, with the instance's ids put in.

mod drafts;
mod references;
mod source;
mod spawning;

use std::collections::BTreeSet;
use std::rc::Rc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use rustc_hash::FxHashMap;

use super::{Declared, DeclaredEntity, SceneBase, State};
use crate::store::{EntityMap, NONE};
pub use drafts::Drafts;
pub use references::{has_references, is_local, local, replace_ids, with_references};
pub use source::{Content, Place, Setting, SourceNode, Step, TemplateSource, Use};

/// A position in [`Templates::all`].
pub type TemplateId = u32;

/// A node's number, which it keeps through edits.
pub type NodeId = u32;

/// The node above all others.
pub const TOP: NodeId = 0;

/// Joins the path of a scene file and the name of a prefab in it.
pub const IN_FILE: char = '#';

#[derive(Clone)]
pub struct Template {
    /// What it is made from. A template with an empty name is a free place.
    pub origin: Use,
    /// Parents come before their children, so the first node is [`TOP`].
    pub base: SceneBase,
    /// No node has had this number, or a higher one.
    pub next_node: NodeId,
    pub digests: Digests,
}

/// Hashes of what a template was made from. All are 0 while it waits for its source.
#[derive(Clone, Copy, Default, PartialEq, rekindle_api::Reflect)]
pub struct Digests {
    /// Of its own source, without what that refers to.
    pub own: u64,
    /// Of all that decides its values.
    pub content: u64,
    /// Of the files and libraries that all of it comes from, or 0 where any is a linked module.
    pub code: u64,
    /// Of the modules that amend it and the types that it waits for. These come and go without any edit.
    pub company: u64,
}

/// What an entity was made from.
#[derive(Clone, Copy, PartialEq)]
pub struct Tag {
    pub template: TemplateId,
    pub node: NodeId,
    /// The instance's entity for [`TOP`].
    pub top: Entity,
    /// A position in [`Templates::overrides`]. It is 0 for all but that entity.
    pub overrides: u32,
}

/// A component, or a field of one, that is an instance's own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Override {
    pub ty: TypeIndex,
    /// Empty for the whole component.
    pub path: Box<str>,
}

/// One node of one instance: its top entity, its template and the node.
pub type Member = (Entity, TemplateId, NodeId);

pub struct Templates {
    pub all: Vec<Rc<Template>>,
    /// It keeps the tags of despawned entities until their indices are used again.
    pub tags: EntityMap<Tag>,
    /// Each set of overrides that an instance has had. The first is empty.
    pub overrides: Vec<Rc<[Override]>>,
    /// What edits have taken from instances, with the instances' own ids. It declares nothing.
    pub withdrawn: SceneBase,
    /// The members that play had despawned when an edit withdrew their nodes. They stay gone.
    pub despawned: BTreeSet<Member>,
    /// What each name spawns. It follows from the running builds and the files, and is in no snapshot.
    pub offers: FxHashMap<Rc<str>, Result<TemplateId, Error>>,
    /// By template. These hold the code of types, so they go whenever a type's users change.
    ready: Vec<Option<Rc<spawning::Ready>>>,
}

impl Default for Templates {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            tags: EntityMap::default(),
            overrides: vec![Rc::from([])],
            withdrawn: SceneBase::default(),
            despawned: BTreeSet::new(),
            offers: FxHashMap::default(),
            ready: Vec::new(),
        }
    }
}

impl Template {
    /// The key of the top node, which is no name.
    pub const TOP_KEY: &str = "\0";

    /// One that has only its top node so far.
    pub fn bare(origin: Use) -> Self {
        let top = DeclaredEntity {
            id: local(TOP),
            key: Self::TOP_KEY.into(),
            name: "".into(),
            parent: NONE,
        };
        let declared = Declared { entities: [top].into(), ..Declared::default() };
        let base = SceneBase { declared, ..SceneBase::default() };
        Self { origin, base, next_node: TOP + 1, digests: Digests::default() }
    }

    pub fn is_free(&self) -> bool {
        self.origin.name().is_empty()
    }

    /// Whether it has ever been made from a source.
    pub fn is_made(&self) -> bool {
        self.digests != Digests::default()
    }
}

impl Templates {
    pub fn find(&self, origin: &Use) -> Option<TemplateId> {
        self.all.iter().position(|it| it.origin == *origin).map(|at| at as TemplateId)
    }

    pub fn forget_code(&mut self) {
        self.ready.clear();
    }

    /// The position of a set of overrides, which is added if it is new.
    pub fn intern(&mut self, overrides: &[Override]) -> u32 {
        self.overrides.iter().position(|known| **known == *overrides).unwrap_or_else(|| {
            self.overrides.push(overrides.into());
            self.overrides.len() - 1
        }) as u32
    }

    pub fn mentions(&self, ty: TypeIndex) -> bool {
        let bases = self.all.iter().map(|template| &template.base);
        bases.flat_map(SceneBase::layers).any(|layer| layer.columns.contains_key(&ty))
    }

    /// Forgets what was declared of one type, or has it count as another's.
    pub fn move_type(&mut self, from: TypeIndex, to: Option<TypeIndex>) {
        self.forget_code();
        self.withdrawn.move_type(from, to);
        for template in &mut self.all {
            if template.base.layers().any(|layer| layer.columns.contains_key(&from)) {
                Rc::make_mut(template).base.move_type(from, to);
            }
        }
        for set in self.overrides.iter_mut().filter(|set| set.iter().any(|it| it.ty == from)) {
            let moved = |it: &Override| {
                Some(Override { ty: if it.ty == from { to? } else { it.ty }, ..it.clone() })
            };
            *set = set.iter().filter_map(moved).collect();
        }
    }
}

impl State {
    /// The tag of an entity that is in the scene, or can come back to it.
    pub fn tag(&self, entity: Entity) -> Option<Tag> {
        self.templates.tags.get(entity).filter(|_| self.world.remembers(entity))
    }

    /// All such entities that have one, by index.
    pub fn tagged(&self) -> impl Iterator<Item = (Entity, &Tag)> {
        self.templates.tags.iter().filter(|&(entity, _)| self.world.remembers(entity))
    }

    /// Forgets the chosen templates among those that have no instance, and says whether there were any.
    pub fn drop_unused_templates(&mut self, chosen: impl Fn(&Template) -> bool) -> bool {
        if !self.templates.all.iter().any(|template| chosen(template)) {
            return false;
        }
        let mut has_dropped = false;
        let mut is_used = vec![false; self.templates.all.len()];
        self.tagged().for_each(|(_, tag)| is_used[tag.template as usize] = true);
        let Templates { all, despawned, offers, .. } = &mut self.templates;
        for (template, _) in
            all.iter_mut().zip(is_used).filter(|(it, is_used)| !is_used && chosen(it))
        {
            *template = Rc::new(Template::bare(Use::Prefab("".into())));
            has_dropped = true;
        }
        despawned.retain(|&(top, id, _)| !all[id as usize].is_free() && self.world.remembers(top));
        offers.retain(|_, offer| !offer.as_ref().is_ok_and(|&id| all[id as usize].is_free()));
        self.templates.forget_code();
        has_dropped
    }
}
