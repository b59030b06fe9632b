//! Keeps from rapier the numbers that it cannot work with.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use rekindle_api::prelude::*;
use rekindle_physics_types::{
    BodyKind, CharacterController, Collider, Impulse, MeshCollider, PhysicsSettings, PhysicsSpace,
    Raycast, RigidBody, Shape, TileCollider,
};

use crate::parts::{Form, Kind, Parts};

type Range = RangeInclusive<f32>;

/// These leave room for the products that the solver takes.
const ANY: Range = -1e12..=1e12;
const NOT_NEGATIVE: Range = 0.0..=1e12;
const SIZE: Range = 1e-6..=1e6;

/// What is wrong with one value.
pub struct Problem {
    /// Such as `Collider.density`.
    pub subject: &'static str,
    complaint: String,
}

impl Problem {
    pub fn new(subject: &'static str, complaint: impl Into<String>) -> Self {
        Self { subject, complaint: complaint.into() }
    }

    /// Notes it in `reported`, and says whether that had another problem or none.
    pub fn is_news(&self, reported: &mut Option<String>) -> bool {
        reported.replace(self.subject.into()).as_deref() != Some(self.subject)
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.subject, self.complaint)
    }
}

type Checked<T = ()> = Result<T, Problem>;

fn outside(subject: &'static str, value: impl Display, range: &Range) -> Problem {
    let (least, most) = (range.start(), range.end());
    Problem::new(subject, format!("is {value}, and must be from {least:?} to {most:?}"))
}

fn number(subject: &'static str, value: f32, range: Range) -> Checked {
    if range.contains(&value) { Ok(()) } else { Err(outside(subject, value, &range)) }
}

fn vector(subject: &'static str, value: Vec3, range: Range) -> Checked {
    let fits = value.to_array().iter().all(|part| range.contains(part));
    if fits { Ok(()) } else { Err(outside(subject, value, &range)) }
}

/// Gives the entity's [place](Parts::place).
pub fn parts(parts: &Parts) -> Checked<Transform> {
    let own = parts.transform.ok_or_else(|| Problem::new("Transform", "is missing"))?;
    vector("Transform.translation", own.translation, ANY)?;
    vector("Transform.scale", own.scale.abs(), SIZE)?;
    if Vec4::from(own.rotation).try_normalize().is_none() {
        let complaint = format!("is {}, which is no rotation", own.rotation);
        return Err(Problem::new("Transform.rotation", complaint));
    }
    let place = parts.place(own);
    let inherited = vector("", place.translation, ANY).and(vector("", place.scale, SIZE));
    if inherited.is_err() || !place.rotation.is_finite() {
        return Err(Problem::new("Transform", "of an ancestor is not finite, or has a scale of 0"));
    }
    if let Some(it) = &parts.body {
        body(it)?;
        let velocity = parts.velocity.unwrap_or_default();
        vector("Velocity.linear", velocity.linear, ANY)?;
        vector("Velocity.angular", velocity.angular, ANY)?;
        vector("Force.linear", parts.force.linear, ANY)?;
        vector("Force.angular", parts.force.angular, ANY)?;
    }
    if let Some(it) = &parts.character {
        character(it, parts)?;
    }
    match (&parts.form, &parts.collider) {
        (Some(it), _) => form(it, place.scale)?,
        (None, Some(it)) => collider(it, place.scale)?,
        (None, None) => return Ok(place),
    }
    if !LayerMask::ALL.contains(parts.layer) {
        return Err(Problem::new("Layer", format!("is {}, and must be below 32", parts.layer.0)));
    }
    Ok(place)
}

fn character(character: &CharacterController, parts: &Parts) -> Checked {
    if parts.collider.is_none() {
        return Err(Problem::new(
            "Collider",
            "is missing, and a `CharacterController` needs one of its own",
        ));
    }
    if parts.body.is_some_and(|body| body.kind != BodyKind::Kinematic) {
        return Err(Problem::new(
            "RigidBody",
            "would fight with its `CharacterController`; remove one of them",
        ));
    }
    if parts.velocity.is_some() {
        let complaint = "does not move a `CharacterController`; remove it, and set `CharacterController.velocity`";
        return Err(Problem::new("Velocity", complaint));
    }
    vector("CharacterController.velocity", character.velocity, ANY)?;
    vector("Force.linear", parts.force.linear, ANY)?;
    number("CharacterController.gravity_scale", character.gravity_scale, ANY)?;
    number("CharacterController.max_slope", character.max_slope, 0.0..=1.5)?;
    number("CharacterController.max_step", character.max_step, 0.0..=1.0)
}

fn form(form: &Form, scale: Vec3) -> Checked {
    let Collider { friction, restitution, density, .. } = form.material;
    match form.kind {
        Kind::Mesh { .. } => {
            number("MeshCollider.friction", friction, NOT_NEGATIVE)?;
            number("MeshCollider.restitution", restitution, NOT_NEGATIVE)?;
            number("MeshCollider.density", density, SIZE)
        }
        Kind::Tiles { .. } if form.is_dynamic => {
            Err(Problem::new("TileCollider", "is on a dynamic body; make that fixed or kinematic"))
        }
        Kind::Tiles { cell_size } => {
            number("TileCollider.friction", friction, NOT_NEGATIVE)?;
            number("TileCollider.restitution", restitution, NOT_NEGATIVE)?;
            number("TileCollider.cell_size.x", cell_size.x * scale.x, SIZE)?;
            number("TileCollider.cell_size.y", cell_size.y * scale.y, SIZE)?;
            number("TileCollider.depth", cell_size.z * scale.z, SIZE)
        }
        Kind::Several => Err(Problem::new(
            "Collider",
            "shares its entity with another kind of collider; move one of them to a child",
        )),
    }
}

/// This is checked only when the shape is made, since it takes as long as the mesh is large.
pub fn mesh(mesh: &MeshCollider, scale: Vec3) -> Checked {
    for &point in &mesh.points {
        vector("MeshCollider.points", point * scale, -1e6..=1e6)?;
    }
    let count = mesh.points.len();
    match mesh.triangles.as_flattened().iter().find(|&&at| at as usize >= count) {
        Some(at) => {
            let complaint = format!("has the position {at}, and there are only {count} points");
            Err(Problem::new("MeshCollider.triangles", complaint))
        }
        None => Ok(()),
    }
}

pub fn warn_of_wide_characters(scene: &rekindle_api::Scene, entity: Entity) {
    let tiles = scene.get::<TileCollider>(entity);
    if let Some(row) = tiles.and_then(|tiles| tiles.rows.iter().position(|row| !row.is_ascii())) {
        warn!(
            "row {row} of the `TileCollider` of {} has a character outside ASCII, which takes several \
             cells; replace it",
            label(scene, entity)
        );
    }
}

fn body(body: &RigidBody) -> Checked {
    number("RigidBody.gravity_scale", body.gravity_scale, ANY)?;
    number("RigidBody.linear_damping", body.linear_damping, NOT_NEGATIVE)?;
    number("RigidBody.angular_damping", body.angular_damping, NOT_NEGATIVE)
}

fn collider(collider: &Collider, scale: Vec3) -> Checked {
    number("Collider.friction", collider.friction, NOT_NEGATIVE)?;
    number("Collider.restitution", collider.restitution, NOT_NEGATIVE)?;
    number("Collider.density", collider.density, SIZE)?;
    match collider.shape {
        Shape::Cuboid { size } => vector("Collider.shape.size", size * scale, SIZE),
        Shape::Sphere { radius } => {
            number("Collider.shape.radius", radius * scale.max_element(), SIZE)
        }
        Shape::Capsule { radius, height } => {
            number("Collider.shape.radius", radius * scale.x.max(scale.z), SIZE)?;
            number("Collider.shape.height", height * scale.y, SIZE)
        }
        _ => Err(Problem::new("Collider.shape", "needs a later version of physics")),
    }
}

pub fn impulse(impulse: &Impulse) -> Checked {
    vector("Impulse.linear", impulse.linear, ANY)?;
    vector("Impulse.angular", impulse.angular, ANY)?;
    vector("Impulse.point", impulse.point.unwrap_or_default(), ANY)
}

pub fn settings(settings: &PhysicsSettings) -> Checked {
    vector("PhysicsSettings.gravity", settings.gravity, ANY)?;
    number("PhysicsSettings.substeps", settings.substeps as f32, 1.0..=64.0)
}

pub fn space(space: &PhysicsSpace) -> Checked {
    number("PhysicsSpace.length_unit", space.length_unit, 1e-3..=1e4)
}

/// Gives the ray's direction, at a length of 1.
pub fn ray(ray: &Raycast) -> Checked<Vec3> {
    vector("Raycast.origin", ray.origin, ANY)?;
    number("Raycast.max_distance", ray.max_distance, 0.0..=f32::INFINITY)?;
    let complaint = || format!("is {}, which points nowhere", ray.direction);
    ray.direction.try_normalize().ok_or_else(|| Problem::new("Raycast.direction", complaint()))
}

/// An entity as a report names it.
pub fn label(scene: &rekindle_api::Scene, entity: Entity) -> String {
    match scene.name(entity).filter(|name| !name.is_empty()) {
        Some(name) => format!("`{name}` ({entity})"),
        None => format!("entity {entity}"),
    }
}
