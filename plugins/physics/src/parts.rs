//! What the scene says of one entity. The host tracks no changes, so each step compares this with
//! what the last one saw.

use rapier3d::prelude::RigidBodyType;
use rekindle_api::prelude::*;
use rekindle_api::{Query, Scene};
use rekindle_physics_types::{
    BodyKind, CharacterController, Collider, Force, MeshCollider, OneWay, RigidBody, TileCollider,
    Velocity,
};

use crate::records::{Id, Records};

#[derive(Reflect, Clone, Default)]
pub struct Parts {
    pub transform: Option<Transform>,
    pub velocity: Option<Velocity>,
    pub body: Option<RigidBody>,
    pub force: Force,
    pub collider: Option<Collider>,
    pub layer: Layer,
    /// Only a child has one.
    pub frame: Option<Box<Frame>>,
    pub character: Option<Box<CharacterController>>,
    pub form: Option<Box<Form>>,
    pub one_way: bool,
}

/// A `MeshCollider` or a `TileCollider`, without its bulk.
#[derive(Reflect, Clone, Copy, PartialEq)]
pub struct Form {
    pub kind: Kind,
    /// Its shape has no meaning.
    pub material: Collider,
    /// Whether a dynamic body carries it.
    pub is_dynamic: bool,
}

#[derive(Reflect, Clone, Copy, PartialEq)]
pub enum Kind {
    Mesh {
        hash: u64,
    },
    Tiles {
        cell_size: Vec3,
    },
    /// The entity has more than one kind of collider, which is a mistake.
    Several,
}

/// All that a collider of any kind has besides its shape.
#[derive(Clone, Copy, PartialEq)]
pub struct Surface {
    pub sensor: bool,
    pub friction: f32,
    pub restitution: f32,
    pub density: f32,
    pub layer: Layer,
    pub collides_with: LayerMask,
    pub one_way: bool,
}

/// What an entity's ancestors mean for it.
#[derive(Reflect, Clone, Copy, PartialEq)]
pub struct Frame {
    /// From its parent's space to that of its mount.
    pub matrix: Mat4,
    pub mount: Mount,
}

/// What carries a collider.
#[derive(Reflect, Clone, Copy, PartialEq)]
pub enum Mount {
    World,
    Body(Id),
    /// A body that is left out of the simulation.
    Absent,
}

/// The query for [`Parts`]. Only an entity with a `WorldTransform` can have a parent.
pub type Components = (
    Entity,
    Option<&'static Transform>,
    Option<&'static Velocity>,
    Option<&'static RigidBody>,
    Option<&'static Force>,
    Option<&'static Collider>,
    Option<&'static Layer>,
    Option<With<WorldTransform>>,
    Option<&'static CharacterController>,
    Option<&'static MeshCollider>,
    Option<&'static TileCollider>,
    Option<With<OneWay>>,
);

pub type Found<'a> = <Components as Query>::Item<'a>;

impl Parts {
    pub fn read(found: Found<'_>, scene: &Scene, records: &Records) -> Self {
        let (_, transform, velocity, body, force, collider, layer, _, character, .., one_way) =
            found;
        Self {
            transform: transform.copied(),
            velocity: velocity.copied(),
            body: body.copied(),
            force: force.copied().unwrap_or_default(),
            collider: collider.copied(),
            layer: layer.copied().unwrap_or_default(),
            frame: Frame::of(found, scene, records).map(Box::new),
            character: character.copied().map(Box::new),
            form: Form::of(found, scene).map(Box::new),
            one_way: one_way.is_some(),
        }
    }

    /// Whether [`read`](Self::read) would give the same again. This is all that most bodies cost.
    #[inline]
    pub fn are(&self, found: Found<'_>, scene: &Scene, records: &Records) -> bool {
        let (_, transform, velocity, body, force, collider, layer, _, character, .., one_way) =
            found;
        self.transform.as_ref() == transform
            && self.velocity.as_ref() == velocity
            && self.body.as_ref() == body
            && self.force == force.copied().unwrap_or_default()
            && self.collider.as_ref() == collider
            && self.layer == layer.copied().unwrap_or_default()
            && self.frame.as_deref() == Frame::of(found, scene, records).as_ref()
            && self.character.as_deref() == character
            && self.form.as_deref() == Form::of(found, scene).as_ref()
            && self.one_way == one_way.is_some()
    }

    /// Where the entity is on its mount, given its `own` transform. The scale is positive.
    pub fn place(&self, own: Transform) -> Transform {
        let own = own.with_rotation(own.rotation.normalize());
        let Some(frame) = &self.frame else { return own.with_scale(own.scale.abs()) };
        let whole = frame.matrix * own.matrix();
        Transform {
            translation: whole.w_axis.truncate(),
            rotation: frame.rotation() * own.rotation,
            scale: vec3(whole.x_axis.length(), whole.y_axis.length(), whole.z_axis.length()),
        }
    }

    /// The signs that [`place`](Self::place) leaves out of the scale: -1 on each axis that is mirrored.
    pub fn mirroring(&self) -> Vec3 {
        let own = self.transform.unwrap_or_default();
        let Some(frame) = &self.frame else { return own.scale.signum() };
        let unturned =
            Mat4::from_quat(self.place(own).rotation.inverse()) * frame.matrix * own.matrix();
        vec3(unturned.x_axis.x, unturned.y_axis.y, unturned.z_axis.z).signum()
    }

    pub fn surface(&self) -> Option<Surface> {
        let Collider { sensor, friction, restitution, density, collides_with, .. } =
            self.form.as_ref().map(|form| form.material).or(self.collider)?;
        let (layer, one_way) = (self.layer, self.one_way);
        Some(Surface { sensor, friction, restitution, density, layer, collides_with, one_way })
    }

    pub fn body_settings(&self) -> Option<(RigidBody, RigidBodyType)> {
        if self.character.is_some() {
            // As a bullet, it misses no sensor.
            let settings = RigidBody { bullet: true, ..RigidBody::KINEMATIC };
            return Some((settings, RigidBodyType::KinematicPositionBased));
        }
        let settings = self.body?;
        let body_type = match (settings.kind, self.velocity.is_some()) {
            (BodyKind::Dynamic, _) => RigidBodyType::Dynamic,
            (BodyKind::Kinematic, true) => RigidBodyType::KinematicVelocityBased,
            (BodyKind::Kinematic, false) => RigidBodyType::KinematicPositionBased,
            (BodyKind::Fixed, _) => RigidBodyType::Fixed,
        };
        Some((settings, body_type))
    }
}

impl Form {
    #[inline]
    fn of(found: Found<'_>, scene: &Scene) -> Option<Self> {
        let (entity, _, _, _, _, collider, .., mesh, tiles, _) = found;
        let plain = Collider::default();
        let (kind, material) = match (collider, mesh, tiles) {
            (_, None, None) => return None,
            (None, Some(mesh), None) => {
                let MeshCollider { sensor, friction, restitution, density, collides_with, .. } =
                    *mesh;
                let material =
                    Collider { sensor, friction, restitution, density, collides_with, ..plain };
                (Kind::Mesh { hash: hash(mesh) }, material)
            }
            (None, None, Some(tiles)) => {
                let TileCollider { sensor, friction, restitution, collides_with, .. } = *tiles;
                let material = Collider { sensor, friction, restitution, collides_with, ..plain };
                (Kind::Tiles { cell_size: tiles.cell_size.extend(tiles.depth) }, material)
            }
            _ => (Kind::Several, plain),
        };
        let mut lineage = std::iter::successors(Some(entity), |&below| scene.parent(below));
        let carrier =
            lineage.find(|&it| is_body(scene, it)).and_then(|it| scene.get::<RigidBody>(it));
        Some(Self {
            kind,
            material,
            is_dynamic: carrier.is_some_and(|it| it.kind == BodyKind::Dynamic),
        })
    }
}

/// Any edit of one number changes this.
fn hash(mesh: &MeshCollider) -> u64 {
    let points = mesh.points.iter().map(|point| point.to_array().map(f32::to_bits));
    let mix = |hash: u64, word: u32| {
        (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    // Three hashes side by side are as quick as one.
    let mut hashes = [mesh.points.len() as u64; 3];
    for words in points.chain(mesh.triangles.iter().copied()) {
        hashes = [0, 1, 2].map(|at| mix(hashes[at], words[at]));
    }
    mix(mix(hashes[0], 0) ^ hashes[1], 0) ^ hashes[2]
}

fn is_body(scene: &Scene, entity: Entity) -> bool {
    scene.has::<RigidBody>(entity) || scene.has::<CharacterController>(entity)
}

impl Frame {
    #[inline]
    fn of(found: Found<'_>, scene: &Scene, records: &Records) -> Option<Self> {
        let (entity, _, _, body, _, _, _, may_be_child, character, ..) = found;
        let parent = may_be_child.and_then(|()| scene.parent(entity))?;
        Some(match (body, character) {
            (None, None) => Self::on_nearest_body(scene, records, parent),
            _ => Self::in_world(scene, parent),
        })
    }

    pub fn in_world(scene: &Scene, parent: Entity) -> Self {
        Self { matrix: scene.world_matrix(parent), mount: Mount::World }
    }

    /// It leaves the body's own place out, so that it holds still while the body moves.
    fn on_nearest_body(scene: &Scene, records: &Records, parent: Entity) -> Self {
        let mut matrix = Mat4::IDENTITY;
        for ancestor in std::iter::successors(Some(parent), |&below| scene.parent(below)) {
            let own = scene.get::<Transform>(ancestor).unwrap_or(&Transform::IDENTITY);
            if is_body(scene, ancestor) {
                let found = records.get(ancestor).and_then(|it| Some((it.body?, it.scale)));
                let Some((body, scale)) = found else {
                    return Self { matrix, mount: Mount::Absent };
                };
                let matrix = Mat4::from_scale(scale * own.scale.signum()) * matrix;
                return Self { matrix, mount: Mount::Body(body) };
            }
            matrix = own.matrix() * matrix;
        }
        Self { matrix, mount: Mount::World }
    }

    pub fn rotation(&self) -> Quat {
        self.matrix.to_scale_rotation_translation().1.normalize()
    }
}
