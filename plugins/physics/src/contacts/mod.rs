//! Takes away contacts that rapier would act on, and should not.

pub mod one_way;
mod seams;

use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{
    ActiveHooks, Collider, ColliderHandle, ContactModificationContext, PairFilterContext,
    PhysicsHooks, PhysicsWorld, RigidBody, RigidBodySet, Shape, SolverContact, SolverFlags,
};

use crate::geometry::{extent, face_normals};
use crate::tags;
pub use seams::Seams;

/// Rapier works out the contacts of a collider with hooks anew in each step, so only those that need
/// them have them.
pub const ALL_HOOKS: ActiveHooks =
    ActiveHooks::FILTER_CONTACT_PAIRS.union(ActiveHooks::MODIFY_SOLVER_CONTACTS);

/// A path that goes no more metres than this into a surface only slides along it.
pub const GRAZE: f32 = 0.005;

/// Has rapier ask before it sweeps any of these colliders that is a bullet's.
pub fn watch_bullets(world: &mut PhysicsWorld, changed: &[ColliderHandle]) {
    for &handle in changed {
        let body =
            world.colliders.get(handle).and_then(Collider::parent).map(|it| &world.bodies[it]);
        if body.is_some_and(|body| body.is_dynamic() && body.is_ccd_enabled()) {
            let collider = &mut world.colliders[handle];
            collider.set_active_hooks(collider.active_hooks() | ActiveHooks::FILTER_CONTACT_PAIRS);
        }
    }
}

pub struct Hooks<'a> {
    pub seams: &'a Seams,
    pub is_flat: bool,
    pub dt: f32,
}

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        let [a, b] = [pair.collider1, pair.collider2].map(|it| &pair.colliders[it]);
        // Rapier keeps the contacts of two meshes in a hash map, whose order would differ between two
        // runs of a game. Neither is on a dynamic body.
        let are_meshes = [a, b].iter().all(|it| it.shape().as_trimesh().is_some());
        (!are_meshes && !sweeps_past(pair.bodies, a, b)).then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext) {
        let (bodies, colliders, handles) =
            (pair.bodies, pair.colliders, [pair.collider1, pair.collider2]);
        let Some(manifold) = pair.rigid_mut() else { return };
        for (own, other, sign) in [(0, 1, 1.0), (1, 0, -1.0)] {
            let (surface, visitor) = (&colliders[handles[own]], &colliders[handles[other]]);
            let normal = *manifold.normal * sign;
            if tags::is_one_way(surface) {
                one_way::filter(manifold, bodies, [surface, visitor], normal, self.dt);
            }
            let is_hidden = |contact: &SolverContact| {
                let mut point = [contact.anchor1, contact.anchor2][own];
                if self.is_flat {
                    point.z = 0.0;
                }
                self.seams.hide(bodies, colliders, handles[own], visitor, point, normal)
            };
            if surface.active_hooks() == ALL_HOOKS && manifold.solver_contacts.iter().all(is_hidden)
            {
                manifold.solver_contacts.clear();
            }
        }
    }
}

/// Whether rapier is sweeping a `fast` collider, which must not be held up by this `target`.
///
/// Only during a sweep has a dynamic body a next position of its own.
fn sweeps_past(bodies: &RigidBodySet, fast: &Collider, target: &Collider) -> bool {
    let Some((body, on_body)) = fast.parent().zip(fast.position_wrt_parent()) else { return false };
    let body = &bodies[body];
    let is_sweep = body.is_dynamic() && body.next_position() != body.position();
    // Rapier would sweep against the place where the target ends. `bullets` follows both paths.
    let travel = |it: &RigidBody| it.next_position().translation - it.translation();
    let is_fast = |it| travel(&bodies[it]).length() > target.shape().ccd_thickness() / 2.0;
    if is_sweep && target.parent().is_some_and(is_fast) {
        return true;
    }
    if !is_sweep || fast.is_sensor() || target.is_sensor() {
        return false;
    }
    let path = [*fast.position(), body.next_position() * on_body];
    if tags::is_one_way(target) && !one_way::is_above(target, fast.shape(), &path[0], GRAZE) {
        return true;
    }
    let stays_before = |part: &dyn Shape, normal: Vector| {
        let face = extent(part, target.position(), normal);
        path.iter().all(|pose| -extent(fast.shape(), pose, -normal) >= face - GRAZE)
    };
    let Some(mesh) = target.shape().as_trimesh() else {
        let mut faces = face_normals(target.shape(), target.position());
        return faces.any(|normal| stays_before(target.shape(), normal));
    };
    let [start, end] =
        path.map(|pose| fast.shape().compute_aabb(&target.position().inv_mul(&pose)));
    mesh.bvh().intersect_aabb(&start.merged(&end).loosened(GRAZE)).all(|at| {
        let triangle = mesh.triangle(at);
        let normal = target.rotation() * triangle.scaled_normal().normalize_or_zero();
        stays_before(&triangle, normal) || stays_before(&triangle, -normal)
    })
}
