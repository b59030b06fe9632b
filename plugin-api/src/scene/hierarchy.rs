//! Parents and children.

use glam::Mat4;
use rekindle_abi::Slice;

use super::{Scene, entities_of};
use crate::error::OrPanic;
use crate::link::{answer, call};
use crate::{Entity, Error, Transform, WorldTransform};

/// How many ancestors' `Transform`s go into a new child's `WorldTransform` as they are now.
const NEAR_ANCESTORS: usize = 32;

/// The hierarchy.
impl Scene {
    /// Makes `child` the last child of `parent`, or with `None` a root. Its [`Transform`] is then
    /// relative to the parent's, and it gets a [`WorldTransform`].
    ///
    /// # Panics
    /// If either is gone, or if `child` would be its own ancestor.
    #[track_caller]
    pub fn set_parent(&mut self, child: Entity, parent: impl Into<Option<Entity>>) {
        self.try_set_parent(child, parent).or_panic();
    }

    /// As [`set_parent`](Self::set_parent).
    #[track_caller]
    pub fn try_set_parent(
        &mut self,
        child: Entity,
        parent: impl Into<Option<Entity>>,
    ) -> Result<(), Error> {
        let (link, parent) = (self.0.link(), parent.into().unwrap_or_default());
        answer(call!(link.scene.set_parent(child.0, parent.0)))?;
        if parent != Entity::NONE && !self.has::<WorldTransform>(child) {
            self.try_insert(child, WorldTransform { matrix: self.first_world_matrix(child) })?;
        }
        Ok(())
    }

    /// As [`world_matrix`](Self::world_matrix), but a far ancestor's [`WorldTransform`] stands for
    /// all above it. So a long chain costs the same for each link.
    fn first_world_matrix(&self, child: Entity) -> Mat4 {
        let mut matrix = Mat4::IDENTITY;
        let line = std::iter::successors(Some(child), |&entity| self.parent(entity));
        for (height, entity) in line.enumerate() {
            if height >= NEAR_ANCESTORS
                && let Some(world) = self.get::<WorldTransform>(entity)
            {
                return world.matrix * matrix;
            }
            matrix = self.get::<Transform>(entity).map_or(matrix, |own| own.matrix() * matrix);
        }
        matrix
    }

    /// An entity's parent.
    #[track_caller]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        let (link, mut parent) = (self.0.link(), Entity::NONE);
        answer(call!(link.scene.parent(entity.0, &mut parent.0))).or_panic().then_some(parent)
    }

    /// An entity's children, in the order of adding.
    #[track_caller]
    pub fn children(&self, entity: Entity) -> &[Entity] {
        let (link, mut children) = (self.0.link(), Slice::EMPTY);
        answer(call!(link.scene.children(entity.0, &mut children))).or_panic();
        // SAFETY: the hierarchy stays as it is while the scene is borrowed.
        unsafe { entities_of(children) }
    }

    /// From an entity's space to the world's, worked out now from its own and its ancestors'
    /// [`Transform`]s. One without a `Transform` counts as the identity.
    #[track_caller]
    pub fn world_matrix(&self, entity: Entity) -> Mat4 {
        std::iter::successors(Some(entity), |&entity| self.parent(entity))
            .filter_map(|entity| self.get::<Transform>(entity))
            .fold(Mat4::IDENTITY, |below, transform| transform.matrix() * below)
    }
}
