//! What a surface is made of.

use std::sync::Arc;

use rekindle_api::glam::Affine2;
use rekindle_api::prelude::*;

use crate::{Opacity, Picture};

/// A metal-rough material. Colours are in linear light, and each map multiplies its number.
#[derive(Clone)]
pub struct Material {
    pub color: Vec4,
    /// Absent where the mesh leaves these to its `MeshRenderer`.
    pub finish: Option<Finish>,
    pub emission: Vec3,
    /// Scales the slopes of the normal map.
    pub normal_scale: f32,
    /// From 0, where the occlusion map has no effect, to 1.
    pub occlusion_strength: f32,
    /// In the order of [`MapKind::ALL`].
    pub maps: [Option<Map>; MapKind::ALL.len()],
    pub opacity: Opacity,
    /// The least opacity that shows, if it is cut out.
    pub cutoff: f32,
    pub double_sided: bool,
    pub unlit: bool,
}

#[derive(Clone, Copy)]
pub struct Finish {
    pub roughness: f32,
    pub metallic: f32,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: Vec4::ONE,
            finish: None,
            emission: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            maps: Default::default(),
            opacity: Opacity::Solid,
            cutoff: 0.5,
            double_sided: false,
            unlit: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum MapKind {
    Color,
    /// Roughness in green, and metal in blue.
    Finish,
    Normal,
    /// In red, the share of ambient light that arrives.
    Occlusion,
    Emission,
}

impl MapKind {
    pub const ALL: [Self; 5] =
        [Self::Color, Self::Finish, Self::Normal, Self::Occlusion, Self::Emission];
}

/// A picture, and how it is laid on a surface.
#[derive(Clone)]
pub struct Map {
    /// Absent if it could not be read.
    pub picture: Option<Arc<Picture>>,
    pub sampler: Sampler,
    /// Which of a vertex's two pairs of texture coordinates it uses.
    pub uv_set: usize,
    pub transform: Affine2,
}

impl Map {
    pub fn of(picture: Picture) -> Self {
        let sampler = Sampler::new(Filter::Linear, Wrap::Repeat);
        Self { picture: Some(picture.into()), sampler, uv_set: 0, transform: Affine2::IDENTITY }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Across and down.
    pub wrap: [Wrap; 2],
    pub enlarge: Filter,
    pub shrink: Filter,
    /// Between the smaller versions. Without it, only the full size is used.
    pub levels: Option<Filter>,
}

impl Sampler {
    pub const fn new(filter: Filter, wrap: Wrap) -> Self {
        Self { wrap: [wrap; 2], enlarge: filter, shrink: filter, levels: Some(Filter::Linear) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Filter {
    Nearest,
    Linear,
}
