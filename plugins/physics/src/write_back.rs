//! Brings the scene in line with rapier's world.

use rapier3d::math::Pose;
use rapier3d::prelude::{PhysicsWorld, RigidBodyHandle, RigidBodyType};
use rekindle_api::Scene;
use rekindle_api::prelude::*;
use rekindle_physics_types::Velocity;

use crate::parts::Frame;
use crate::records::{Record, Records};
use crate::space::{Space, from_rapier};
use crate::tags;

pub fn run(world: &PhysicsWorld, records: &mut Records, scene: &mut Scene, space: Space) {
    let mut children = Vec::new();
    let mut view = scene.view::<(&mut Transform, Option<&mut Velocity>)>();
    for record in records.iter_mut() {
        let Some(body) = record.body.map(|id| &world.bodies[RigidBodyHandle::from(id)]) else {
            continue;
        };
        let is_simulated = matches!(
            body.body_type(),
            RigidBodyType::Dynamic | RigidBodyType::KinematicVelocityBased
        );
        if !is_simulated && !tags::is_character(body) {
            continue;
        }
        let Some((transform, velocity)) = view.get_mut(record.entity) else { continue };
        if let Some(velocity) = velocity {
            velocity.linear = space.game_vector(body.linvel());
            velocity.angular = from_rapier(body.angvel());
            record.parts.velocity = Some(*velocity);
        }
        if record.parts.frame.is_some() {
            children.push((record, body.position()));
        } else {
            (transform.translation, transform.rotation) =
                space.place(body.position(), || *transform);
            record.parts.transform = Some(*transform);
        }
    }
    // A child's transform is relative to where its parent is now.
    let depth = |entity| std::iter::successors(Some(entity), |&it| scene.parent(it)).count();
    children.sort_by_cached_key(|(record, _)| depth(record.entity));
    for (record, pose) in children {
        place_child(scene, record, pose, space);
    }
}

fn place_child(scene: &mut Scene, record: &mut Record, pose: &Pose, space: Space) {
    let Some(parent) = scene.parent(record.entity) else { return };
    let frame = Frame::in_world(scene, parent);
    let Some(transform) = scene.get_mut::<Transform>(record.entity) else { return };
    let (translation, rotation) = space.place(pose, || record.parts.place(*transform));
    transform.translation = frame.matrix.inverse().transform_point3(translation);
    transform.rotation = frame.rotation().inverse() * rotation;
    (record.parts.transform, record.parts.frame) = (Some(*transform), Some(frame.into()));
}
