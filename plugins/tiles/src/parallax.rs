//! Moves the layers that are to seem farther or nearer than the world.

use rekindle_api::prelude::*;

#[derive(Reflect)]
pub struct Parallax {
    pub factor: Vec2,
    /// Its place while the camera is at the map's corner.
    pub home: Vec2,
}

/// They follow the first camera that draws to the window.
pub fn follow(app: &mut App) {
    let scene = &mut app.scene;
    let cameras =
        scene.query_ref::<(Entity, &Camera, Without<RenderTarget>)>().filter(|it| it.1.active);
    let Some((camera, ..)) = cameras.min_by_key(|it| it.1.order) else { return };
    let eye = scene.world_matrix(camera).w_axis.truncate();
    let place_of = |(entity, parallax): (Entity, &Parallax)| {
        let map = scene.parent(entity).map_or(Mat4::IDENTITY, |map| scene.world_matrix(map));
        // In whole pixels of the map, so that its art does not shimmer.
        let eye = map.inverse().transform_point3(eye).truncate().round();
        (entity, parallax.home + eye - (eye * parallax.factor).round())
    };
    let places: Vec<_> = scene.query_ref::<(Entity, &Parallax)>().map(place_of).collect();
    for (entity, place) in places {
        if let Some(Transform { translation, .. }) = scene.get_mut(entity) {
            *translation = place.extend(translation.z);
        }
    }
}
