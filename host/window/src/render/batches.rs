//! Sorts things into those that one call can draw.

use std::ops::Range;
use std::rc::Rc;

use rekindle_api::Clip;
use rekindle_api::prelude::*;
use rekindle_media::Opacity;
use rustc_hash::FxHashMap;

use super::bindings::Sampling;
use super::culling::{Extent, Frustum};
use super::glyphs::Ink;
use super::pipelines::{Faces, MeshStyle, Program};
use super::resident::{DeviceMesh, Resident};
use super::shaders::DeviceMaterial;

/// All that two meshes must have in common to be drawn together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshKey {
    mesh: Handle<Mesh>,
    texture: Handle<Texture>,
    layer: Layer,
    flags: u32,
}

impl MeshKey {
    const BLENDED: u32 = 1;
    const DOUBLE_SIDED: u32 = 2;
    const PIXELATED: u32 = 4;
    const CASTS: u32 = 8;
    const MIRRORED: u32 = 16;
    const POSED: u32 = 32;

    #[inline(always)]
    pub fn new(of: &MeshRenderer, layer: Layer, mirrored: bool) -> Self {
        let flags = u32::from(of.additive | (of.color.a < 1.0)) * Self::BLENDED
            + u32::from(of.double_sided) * Self::DOUBLE_SIDED
            + u32::from(of.pixelated) * Self::PIXELATED
            + u32::from(of.cast_shadows) * Self::CASTS
            + u32::from(mirrored) * Self::MIRRORED;
        Self { mesh: of.mesh, texture: of.texture, layer, flags }
    }

    pub fn posed(self) -> Self {
        Self { flags: self.flags | Self::POSED, ..self }
    }

    fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Mesh(MeshKey),
    Sprite { texture: Handle<Texture>, pixelated: bool, layer: Layer, on_screen: bool },
    Glyphs { ink: Ink, layer: Layer, on_screen: bool },
}

/// What few things have, and must also have in common to be drawn together.
#[derive(Default, Clone)]
pub struct Extras {
    pub material: Option<Rc<DeviceMaterial>>,
    pub clip: Option<Clip>,
}

/// The address of the material, and the bits of the clip.
type ExtrasKey = (Option<*const DeviceMaterial>, Option<[u32; 4]>);

impl Extras {
    fn key(&self) -> ExtrasKey {
        let bits = |Clip { min, max }| [min.x, min.y, max.x, max.y].map(f32::to_bits);
        (self.material.as_ref().map(Rc::as_ptr), self.clip.map(bits))
    }
}

/// One draw call, for any number of instances.
pub struct Piece {
    pub program: Program,
    /// Its texture, or the material of a mesh.
    pub group: wgpu::BindGroup,
    /// The indices, where it is more than a square.
    pub mesh: Option<(Rc<DeviceMesh>, Range<u32>)>,
    /// Where it is in its mesh.
    middle: Vec3,
}

#[derive(Default)]
pub struct Batch {
    /// What can be drawn in any order.
    pub solid: Vec<Piece>,
    /// What must be drawn from back to front.
    pub blended: Vec<Piece>,
    /// Where a mesh has several such pieces, each has a batch of its own instead. These are their numbers, and where
    /// they are in the mesh.
    pub panes: Vec<(u32, Vec3)>,
    pub layer: Layer,
    pub casts_shadows: bool,
    /// How far its mesh reaches from its origin, if it has a mesh.
    pub radius: Option<f32>,
    pub extras: Extras,
}

impl Batch {
    #[inline]
    pub fn may_show(&self, frustum: &Frustum, extent: Extent) -> bool {
        // A shader may move vertices anywhere.
        self.radius.is_none_or(|radius| frustum.may_see(extent, radius))
            || self.extras.material.as_ref().is_some_and(|it| it.shader.compiled.has_vertex)
    }
}

/// An instance that has its place in an order.
#[derive(Clone, Copy)]
pub struct Sorted {
    pub origin: Vec3,
    pub batch: u32,
    pub instance: u32,
}

/// Sorts from back to front, where `front` points to the viewer. Things at one depth go by batch,
/// so that they are few calls, and then stay in the order of gathering.
pub fn sort(things: &mut [Sorted], front: Vec3) {
    // Adding 0 makes -0 equal to 0.
    let depth = |it: &Sorted| it.origin.dot(front) + 0.0;
    things.sort_by(|a, b| depth(a).total_cmp(&depth(b)).then(a.batch.cmp(&b.batch)));
}

/// The batches of a frame.
#[derive(Default)]
pub struct Batches {
    pub all: Vec<Batch>,
    by_key: FxHashMap<(Key, ExtrasKey), u32>,
}

impl Batches {
    pub fn clear(&mut self) {
        self.all.clear();
        self.by_key.clear();
    }

    /// The number of a key's batch. It has no pieces while its assets are loading.
    pub fn find(
        &mut self,
        (key, extras): (Key, Extras),
        (app, resident): (&App, &mut Resident),
        atlases: &[wgpu::BindGroup; 2],
    ) -> u32 {
        let flat = |group, layer, on_screen| {
            let blended = vec![Piece {
                program: Program::Flat { on_screen },
                group,
                mesh: None,
                middle: Vec3::ZERO,
            }];
            Batch { blended, layer, ..Batch::default() }
        };
        *self.by_key.entry((key, extras.key())).or_insert_with(|| {
            let batch = match key {
                Key::Mesh(key) => of_mesh(key, extras.material.as_deref(), app, resident),
                Key::Glyphs { ink, layer, on_screen } => {
                    Some(flat(atlases[ink as usize].clone(), layer, on_screen))
                }
                Key::Sprite { texture, pixelated, layer, on_screen } => {
                    let (texture, sampling) =
                        (resident.texture(app, texture), Sampling { pixelated, repeats: false });
                    texture.map(|it| flat(resident.group(&it, sampling), layer, on_screen))
                }
            };
            let mut batch = Batch { extras, ..batch.unwrap_or_default() };
            if batch.blended.len() > 1 {
                let Batch { layer, radius, .. } = batch;
                for piece in batch.blended.drain(..) {
                    batch.panes.push((self.all.len() as u32, piece.middle));
                    let (blended, extras) = (vec![piece], batch.extras.clone());
                    self.all.push(Batch { blended, layer, radius, extras, ..Batch::default() });
                }
            }
            self.all.push(batch);
            self.all.len() as u32 - 1
        })
    }
}

fn of_mesh(
    key: MeshKey,
    material: Option<&DeviceMaterial>,
    app: &App,
    resident: &mut Resident,
) -> Option<Batch> {
    let mesh = resident.mesh(app, Some(key.mesh).filter(|&mesh| mesh != Handle::NONE)?)?;
    let given = match key.texture {
        texture if texture == Handle::NONE => None,
        texture => Some(resident.texture(app, texture)?),
    };
    let groups = resident.material_groups(&mesh, given.as_deref(), key.has(MeshKey::PIXELATED));
    let mut batch = Batch {
        layer: key.layer,
        casts_shadows: key.has(MeshKey::CASTS),
        radius: Some(mesh.radius),
        ..Batch::default()
    };
    for (part, group) in mesh.parts.iter().zip(groups.iter()) {
        let usual = match key.has(MeshKey::BLENDED) {
            true => Opacity::Blended,
            false => given.as_ref().map_or(part.opacity, |given| part.opacity.max(given.opacity)),
        };
        // A game's shader may cut holes in what is solid.
        let opacity = match material.map(|it| &it.shader.compiled) {
            Some(shader) if shader.is_transparent => Opacity::Blended,
            Some(shader) if shader.has_surface => usual.max(Opacity::Cutout),
            _ => usual,
        };
        let faces = Faces {
            both: part.double_sided || key.has(MeshKey::DOUBLE_SIDED),
            mirrored: key.has(MeshKey::MIRRORED),
        };
        let has_lighting_maps = part.maps[1..].iter().any(Option::is_some);
        let (is_posed, is_solid) = (key.has(MeshKey::POSED), usual == Opacity::Solid);
        let style = MeshStyle {
            opacity,
            faces,
            topology: part.topology,
            has_color_map: given.is_some() || part.maps[0].is_some(),
            has_lighting_maps,
            is_posed,
            is_solid,
        };
        let pieces =
            if opacity == Opacity::Blended { &mut batch.blended } else { &mut batch.solid };
        pieces.push(Piece {
            program: Program::Mesh(style),
            group: group.clone(),
            mesh: Some((Rc::clone(&mesh), part.indices.clone())),
            middle: part.middle,
        });
    }
    Some(batch)
}
