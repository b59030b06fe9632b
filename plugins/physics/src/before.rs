//! The bodies as they were when rapier's step began, which it does not keep.

use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{Collider, PhysicsWorld, RigidBodyHandle, RigidBodySet};

pub struct Before {
    /// By the index of the body's handle.
    motions: Vec<Motion>,
    /// The bullets and the characters.
    pub swept: Vec<RigidBodyHandle>,
    /// How many seconds ago that was.
    pub dt: f32,
}

#[derive(Clone, Copy, Default)]
struct Motion {
    pose: Pose,
    center: Vector,
    linear: Vector,
    angular: Vector,
}

impl Before {
    pub fn note(world: &PhysicsWorld) -> Self {
        let (bodies, dt) = (&world.bodies, world.integration_parameters.dt);
        let (mut motions, mut swept) = (Vec::with_capacity(bodies.len()), Vec::new());
        for (handle, body) in bodies.iter() {
            motions.resize(index(handle), Motion::default());
            motions.push(Motion {
                pose: *body.position(),
                center: body.center_of_mass(),
                linear: body.linvel(),
                angular: body.angvel(),
            });
            if body.is_ccd_enabled() && !body.is_fixed() {
                swept.push(handle);
            }
        }
        Self { motions, swept, dt }
    }

    pub fn body_pose(&self, body: RigidBodyHandle) -> Pose {
        self.motions[index(body)].pose
    }

    pub fn pose(&self, collider: &Collider) -> Pose {
        match collider.parent().zip(collider.position_wrt_parent()) {
            Some((body, on_body)) => self.body_pose(body) * on_body,
            None => *collider.position(),
        }
    }

    /// How a point of a collider was moving, before any contact of this step slowed it.
    pub fn velocity(&self, bodies: &RigidBodySet, collider: &Collider, point: Vector) -> Vector {
        match collider.parent() {
            None => Vector::ZERO,
            // Nothing slows a kinematic body, and rapier works out its speed during the step.
            Some(body) if bodies[body].is_kinematic() => bodies[body].velocity_at_point(point),
            Some(body) => {
                let motion = &self.motions[index(body)];
                motion.linear + motion.angular.cross(point - motion.center)
            }
        }
    }
}

fn index(body: RigidBodyHandle) -> usize {
    body.into_raw_parts().0 as usize
}
