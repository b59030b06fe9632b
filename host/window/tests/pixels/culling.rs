//! What is out of view is not drawn.

use rekindle::prelude::*;

use crate::stage::*;

#[test]
fn only_the_meshes_in_view_are_drawn() {
    let mut stage = stage!();
    stage.spawn(Light { shadows: false, ..Light::default() });
    for color in [Color::RED, Color { a: 0.5, ..Color::RED }] {
        for at in -50..50 {
            stage.spawn((place(at as f32 + 0.5, 0.0, 0.0, 0.5), square(color)));
        }
    }
    stage.spawn((place(0.0, 0.0, -5000.0, 1.0), square(Color::RED)));
    assert_eq!(stage.shot().bounds(), [2, 47, 98, 53]);
    assert_eq!(stage.renderer.drawn_instances(), 20);
}

#[test]
fn a_mesh_that_reaches_into_view_is_drawn() {
    let mut stage = stage!();
    let long = Transform::from_xyz(54.0, 0.0, 0.0).with_scale(vec3(-100.0, 2.0, 1.0));
    stage.spawn((long, square(Color::RED)));
    let parent = stage.spawn(place(-54.0, 0.0, 0.0, 10.0));
    let child = stage.spawn((place(0.0, 0.0, 0.0, 10.0), square(Color::GREEN)));
    stage.app.scene.set_parent(child, parent);
    stage.app.update(0.0);
    let shot = stage.shot();
    assert_eq!([-4.5, 0.0, 4.5].map(|x| shot.at(x, 0.0)), [GREEN, BLACK, RED]);
}

#[test]
fn a_mesh_out_of_view_casts_its_shadow_into_it() {
    let mut stage = stage!();
    stage.spawn(Light::ambient(Color::WHITE, 0.0));
    let aslant = Transform::from_xyz(1.0, 0.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y);
    stage.spawn((aslant, Light { range: 20.0, ..Light::directional(Color::WHITE, 1.0) }));
    stage.spawn((place(0.0, 0.0, 0.0, 10.0), MeshRenderer::new(Mesh::QUAD, Color::WHITE)));
    // The second is nearer to the sun than the map of shadows reaches.
    stage.spawn((place(8.0, 3.0, 8.0, 1.0), MeshRenderer::default()));
    stage.spawn((place(300.0, -3.0, 300.0, 1.0), MeshRenderer::default()));
    stage.spawn((place(0.0, 300.0, 1.0, 1.0), MeshRenderer::default()));
    let shot = stage.shot();
    assert_eq!([3.0, 0.0, -3.0].map(|y| shot.at(0.0, y) == BLACK), [true, false, true]);
    assert_eq!(stage.renderer.drawn_instances(), 1 + 3);
}
