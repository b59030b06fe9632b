//! Where entities are, and whether they show.

use rekindle_api::prelude::*;
use rustc_hash::FxHashSet;

pub struct Places<'a> {
    pub app: &'a App,
    hidden: FxHashSet<Entity>,
    /// Between frames, an edit may have left a `WorldTransform` behind.
    stale: bool,
}

/// What [`Places`] asks of an entity.
pub type Placed<'a> =
    (Entity, Option<&'a Transform>, Option<&'a WorldTransform>, Option<&'a Layer>);

impl<'a> Places<'a> {
    pub fn new(app: &'a App) -> Self {
        let nodes = app.scene.query_ref::<(Entity, &Node)>();
        let mut pending: Vec<_> = nodes.filter(|it| !it.1.visible).map(|it| it.0).collect();
        let mut hidden = FxHashSet::default();
        while let Some(entity) = pending.pop() {
            if hidden.insert(entity) {
                pending.extend(app.scene.children(entity));
            }
        }
        Self { app, hidden, stale: app.time.phase() != Some(Schedule::Render) }
    }

    pub fn hides_any(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// An entity's matrix and layer, unless it is hidden.
    #[inline(always)]
    pub fn of(&self, placed @ (entity, .., layer): Placed<'_>) -> Option<(Mat4, Layer)> {
        if self.hides_any() && self.hidden.contains(&entity) {
            return None;
        }
        Some((self.matrix(placed), layer.copied().unwrap_or_default()))
    }

    #[inline(always)]
    pub fn matrix(&self, (entity, own, world, _): Placed<'_>) -> Mat4 {
        match (world, own) {
            (Some(_), _) if self.stale => self.app.scene.world_matrix(entity),
            (Some(world), _) => world.matrix,
            (None, Some(own)) => own.matrix(),
            (None, None) => Mat4::IDENTITY,
        }
    }
}
