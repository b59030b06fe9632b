//! Prefabs, scene files and their instances, to a snapshot and from one.

use std::rc::Rc;

use rekindle_abi::Entity;
use rekindle_api::Error;
use rustc_hash::FxHashSet;

use super::annex::{self, Tags, TemplateNotes};
use super::format::damaged;
use super::reading::Reading;
use super::taking::Taking;
use crate::migrate::Precedence;
use crate::state::templates::{Override, TOP, Tag, Template, Use, is_local, local};
use crate::store::{NONE, raw, show};

impl Taking<'_> {
    pub fn templates(&mut self) -> TemplateNotes {
        let (state, all) = (self.state, &self.state.templates);
        let templates = all.all.iter().map(|template| annex::Template {
            name: template.origin.name().to_string(),
            is_scene: matches!(template.origin, Use::Scene(_)),
            nodes: self.declared(&template.base.declared),
            notes: self.scene_notes(&template.base),
            next_node: template.next_node,
            digests: template.digests,
        });
        let templates = templates.collect();
        let stored =
            |own: &Override| Some((*self.type_numbers.get(&own.ty)?, own.path.to_string()));
        let overrides =
            all.overrides[1..].iter().map(|set| set.iter().filter_map(stored).collect()).collect();

        let mut tags: Vec<Tags> = Vec::new();
        state.tagged().for_each(|(entity, &Tag { template, node, top, overrides })| {
            let (first, top) = (show(entity), show(if top == entity { NONE } else { top }));
            let continues = |last: &&mut Tags| {
                (last.template, last.node, last.top, last.overrides)
                    == (template, node, top, overrides)
                    && last.more < u8::MAX
                    && last.first.to_bits() + u64::from(last.more) + 1 == first.to_bits()
            };
            match tags.last_mut().filter(continues) {
                Some(last) => last.more += 1,
                None => tags.push(Tags { first, more: 0, template, node, top, overrides }),
            }
        });
        let despawned = all.despawned.iter().filter(|(top, ..)| state.world.remembers(*top));
        let despawned =
            despawned.map(|&(top, template, node)| (show(top), template, node)).collect();
        TemplateNotes {
            templates,
            overrides,
            tags,
            withdrawn: self.scene_notes(&all.withdrawn),
            despawned,
        }
    }
}

impl Reading<'_> {
    /// The entities must have been read.
    pub fn templates(&mut self, notes: &TemplateNotes) -> Result<(), Error> {
        for stored in &notes.templates {
            let name: Rc<str> = stored.name.as_str().into();
            let mut template = Template {
                origin: if stored.is_scene { Use::Scene(name) } else { Use::Prefab(name) },
                base: self.base(&stored.nodes.entities, &stored.nodes.components, &stored.notes)?,
                next_node: stored.next_node,
                digests: stored.digests,
            };
            if !template.is_made() {
                template.base.precedence = Precedence::Edit;
            }
            if !is_sound(&template) {
                return Err(damaged("the nodes of a prefab or a scene are no tree"));
            }
            self.state.templates.all.push(Rc::new(template));
        }
        let mut withdrawn = self.base(&[], &[], &notes.withdrawn)?;
        withdrawn.precedence = Precedence::Edit;

        let (world, all) = (&self.state.world, &mut self.state.templates);
        all.withdrawn = withdrawn;
        all.despawned = notes
            .despawned
            .iter()
            .map(|&(top, template, node)| (raw(top), template, node))
            .collect();
        let own = |(ty, path): &(u32, String)| Override {
            ty: self.types[*ty as usize].0,
            path: path.as_str().into(),
        };
        all.overrides.extend(notes.overrides.iter().map(|set| set.iter().map(own).collect()));
        for &Tags { first, more, template, node, top, overrides } in &notes.tags {
            for offset in 0..=more {
                let entity =
                    Entity { index: first.index().wrapping_add(offset.into()), ..raw(first) };
                let top = if raw(top) == NONE { entity } else { raw(top) };
                if !world.remembers(entity)
                    || (node == TOP) != (top == entity)
                    || !world.entities().has_issued(top)
                {
                    return Err(damaged("an instance has an entity that never was"));
                }
                all.tags.insert(entity, Tag { template, node, top, overrides });
            }
        }
        Ok(())
    }
}

/// Whether the top comes first, each node has a number of its own and comes after its parent, and only nodes have
/// values.
fn is_sound(template: &Template) -> bool {
    let (base, mut seen) = (&template.base, FxHashSet::default());
    let nodes = &base.declared.entities;
    let is_known = |id: Entity| {
        is_local(id) && id.index < template.next_node && template.next_node < u32::MAX / 2
    };
    nodes.first().is_some_and(|top| top.id == local(TOP) && *top.key == *Template::TOP_KEY)
        && nodes.iter().enumerate().all(|(at, node)| {
            (at == 0 || seen.contains(&node.parent)) && is_known(node.id) && seen.insert(node.id)
        })
        && base
            .declared
            .columns
            .values()
            .flat_map(|values| values.keys())
            .all(|key| seen.contains(key))
        && base
            .withdrawn
            .iter()
            .flat_map(|layer| &*layer.entities)
            .all(|node| is_known(node.id) && seen.insert(node.id))
}
