//! The system `core.world_transforms`.

use rekindle_api::Scene;
use rekindle_api::prelude::*;

/// What an entity's `Transform` is relative to.
#[derive(Clone, Copy)]
enum Above {
    /// A parent that has a `WorldTransform` too.
    Parent(Entity),
    /// The matrix at this position of `tops`.
    Top(u32),
}

/// Its lists are kept from frame to frame only so that a frame allocates nothing.
#[derive(Default)]
pub struct WorldTransforms {
    /// All that have a `WorldTransform`, in the order of their memory.
    entities: Vec<Entity>,
    /// By the entities' indices, for those that are still to be worked out.
    pending: Vec<Option<Above>>,
    tops: Vec<Mat4>,
    /// An entity and those of its ancestors that are pending.
    line: Vec<Entity>,
}

impl WorldTransforms {
    /// Visits each entity once, after its parent.
    pub fn update(&mut self, scene: &mut Scene) {
        self.find_parents(scene);
        let Self { entities, pending, tops, line } = self;
        let mut view = scene.view::<(Option<&Transform>, &mut WorldTransform)>();
        // A child mostly follows its parent, whose matrix is then at hand.
        let mut last = (Entity::NONE, Mat4::IDENTITY);
        for &start in entities.iter() {
            let mut entity = start;
            let mut matrix = loop {
                match pending[entity.index() as usize].take() {
                    Some(Above::Parent(parent)) => {
                        line.push(std::mem::replace(&mut entity, parent))
                    }
                    Some(Above::Top(at)) => {
                        line.push(entity);
                        break tops[at as usize];
                    }
                    None if entity == last.0 || line.is_empty() => break last.1,
                    None => {
                        break view
                            .get_mut(entity)
                            .map_or(Mat4::IDENTITY, |(_, world)| world.matrix);
                    }
                }
            };
            while let Some(entity) = line.pop() {
                if let Some((own, world)) = view.get_mut(entity) {
                    matrix = own.map_or(matrix, |own| matrix * own.matrix());
                    world.matrix = matrix;
                    last = (entity, matrix);
                }
            }
        }
    }

    fn find_parents(&mut self, scene: &Scene) {
        let Self { entities, pending, tops, .. } = self;
        entities.clear();
        entities
            .extend(scene.query_ref::<(Entity, With<WorldTransform>)>().map(|(entity, ())| entity));
        for entity in entities.iter() {
            let index = entity.index() as usize;
            if index >= pending.len() {
                pending.resize(index + 1, None);
            }
            pending[index] = Some(Above::Top(0));
        }
        tops.clear();
        tops.push(Mat4::IDENTITY);
        for &entity in entities.iter() {
            let Some(parent) = scene.parent(entity) else { continue };
            let has_world = matches!(pending.get(parent.index() as usize), Some(Some(_)));
            pending[entity.index() as usize] = Some(if has_world {
                Above::Parent(parent)
            } else {
                tops.push(scene.world_matrix(parent));
                Above::Top(tops.len() as u32 - 1)
            });
        }
    }
}
