//! `Reflect` for glam's types. Their offsets are measured, since features and targets move them.

use glam::*;

use super::attributes::pack_default;
use super::code::{Code, Packing};
use super::describe::{Described, field};
use super::impls::reflect;
use super::packed::{Reader, Writer};
use super::{Component, Reflect};
use crate::Error;

fn offset<T, P>(whole: &T, part: &P) -> usize {
    std::ptr::from_ref(part).addr() - std::ptr::from_ref(whole).addr()
}

macro_rules! math {
    ($($ty:ident { $($field:ident: $part:ty),+ })*) => {$(
        reflect! {
            [] $ty, concat!("glam::", stringify!($ty)),
            |schema| {
                let sample = $ty::default();
                Described::structure(vec![$(field(
                    stringify!($field),
                    &[],
                    schema.node::<$part>(),
                    offset(&sample, &sample.$field),
                )),+])
                .defaulting(Some(pack_default::<$ty>))
                .whole()
            },
            |value, out| { $(value.$field.encode(out);)+ },
            |input| {
                let mut value = $ty::default();
                $(value.$field = <$part>::decode(input)?;)+
                Ok(value)
            },
        }
    )*};
}

math! {
    Vec2 { x: f32, y: f32 }
    Vec3 { x: f32, y: f32, z: f32 }
    Vec3A { x: f32, y: f32, z: f32 }
    Vec4 { x: f32, y: f32, z: f32, w: f32 }
    Quat { x: f32, y: f32, z: f32, w: f32 }
    Mat2 { x_axis: Vec2, y_axis: Vec2 }
    Mat3 { x_axis: Vec3, y_axis: Vec3, z_axis: Vec3 }
    Mat3A { x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A }
    Mat4 { x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4 }
    Affine2 { matrix2: Mat2, translation: Vec2 }
    Affine3A { matrix3: Mat3A, translation: Vec3A }
    DVec2 { x: f64, y: f64 }
    DVec3 { x: f64, y: f64, z: f64 }
    DVec4 { x: f64, y: f64, z: f64, w: f64 }
    DQuat { x: f64, y: f64, z: f64, w: f64 }
    DMat2 { x_axis: DVec2, y_axis: DVec2 }
    DMat3 { x_axis: DVec3, y_axis: DVec3, z_axis: DVec3 }
    DMat4 { x_axis: DVec4, y_axis: DVec4, z_axis: DVec4, w_axis: DVec4 }
    DAffine2 { matrix2: DMat2, translation: DVec2 }
    DAffine3 { matrix3: DMat3, translation: DVec3 }
    IVec2 { x: i32, y: i32 }
    IVec3 { x: i32, y: i32, z: i32 }
    IVec4 { x: i32, y: i32, z: i32, w: i32 }
    UVec2 { x: u32, y: u32 }
    UVec3 { x: u32, y: u32, z: u32 }
    UVec4 { x: u32, y: u32, z: u32, w: u32 }
    BVec2 { x: bool, y: bool }
    BVec3 { x: bool, y: bool, z: bool }
    BVec4 { x: bool, y: bool, z: bool, w: bool }
}
