//! Leaves out the meshes that a camera or the sun cannot see.

use rekindle_api::prelude::*;

/// An instance's origin, and in `w` the most that it stretches any length of its mesh.
#[derive(Clone, Copy, Default)]
pub struct Extent(Vec4);

impl Extent {
    pub fn new(origin: Vec3, stretch: f32) -> Self {
        Self(origin.extend(stretch))
    }

    pub fn stretch(self) -> f32 {
        self.0.w
    }

    /// How far from the world's origin it reaches, with a mesh of this radius.
    pub fn reach(self, radius: f32) -> f32 {
        self.0.truncate().length() + self.0.w * radius
    }

    #[inline(always)]
    pub fn of_transform(place: &Transform) -> Self {
        // These are single instructions, which `f32::max` is not.
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        let Vec3 { x, y, z } = place.scale.abs();
        Self(place.translation.extend(greater(greater(x, y), z)))
    }

    #[inline(always)]
    pub fn of_matrix(matrix: &Mat4) -> Self {
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
        // This is exact unless the axes are sheared, and then it is too much.
        let shear = x.dot(y).abs() + y.dot(z).abs() + z.dot(x).abs();
        let longest = x.length_squared().max(y.length_squared()).max(z.length_squared());
        Self(matrix.w_axis.with_w((longest + shear).sqrt()))
    }
}

/// The planes around what is seen. Their normals point inwards, and have a length of 1.
pub struct Frustum([Vec4; 6]);

impl Frustum {
    pub fn of_camera(clip_from_world: &Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        let planes = [z, w - z, w + x, w - x, w + y, w - y];
        Self(planes.map(|plane| plane / plane.truncate().length()))
    }

    /// What is nearer to the sun than its map reaches still casts a shadow.
    pub fn of_sun(shadow_from_world: &Mat4) -> Self {
        let mut frustum = Self::of_camera(shadow_from_world);
        frustum.0[0] = Vec4::W;
        frustum
    }

    /// Whether an instance may show, whose mesh reaches so far from its origin. It may if anything
    /// is not a number.
    #[inline]
    pub fn may_see(&self, Extent(extent): Extent, radius: f32) -> bool {
        let (origin, reach) = (extent.with_w(1.0), extent.w * radius);
        !self.0.iter().any(|plane| plane.dot(origin) < -reach)
    }
}
