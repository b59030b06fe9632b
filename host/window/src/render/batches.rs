//! Sorts things into those that one call can draw.

use std::ops::Range;
use std::rc::Rc;

use rekindle_api::prelude::*;
use rekindle_media::Opacity;
use rustc_hash::FxHashMap;

use super::glyphs::Ink;
use super::pipelines::{Faces, Program, Sampling};
use super::resident::{DeviceMesh, Resident};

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

    #[inline(always)]
    pub fn new(of: &MeshRenderer, layer: Layer, mirrored: bool) -> Self {
        let flags = u32::from(of.additive | (of.color.a < 1.0)) * Self::BLENDED
            + u32::from(of.double_sided) * Self::DOUBLE_SIDED
            + u32::from(of.pixelated) * Self::PIXELATED
            + u32::from(of.cast_shadows) * Self::CASTS
            + u32::from(mirrored) * Self::MIRRORED;
        Self { mesh: of.mesh, texture: of.texture, layer, flags }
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

/// One draw call, for any number of instances.
pub struct Piece {
    pub program: Program,
    pub texture: wgpu::BindGroup,
    /// The triangles, where it is more than a square.
    pub mesh: Option<(Rc<DeviceMesh>, Range<u32>)>,
}

#[derive(Default)]
pub struct Batch {
    /// What can be drawn in any order.
    pub solid: Vec<Piece>,
    /// What must be drawn from back to front.
    pub blended: Vec<Piece>,
    pub layer: Layer,
    pub casts_shadows: bool,
    /// Where the numbers of its instances are among all those of solid batches.
    pub instances: Range<u32>,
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
    by_key: FxHashMap<Key, u32>,
}

impl Batches {
    pub fn clear(&mut self) {
        self.all.clear();
        self.by_key.clear();
    }

    /// The number of a key's batch. It has no pieces while its assets are loading.
    pub fn find(
        &mut self,
        key: Key,
        (app, resident): (&App, &mut Resident),
        atlases: &[wgpu::BindGroup; 2],
    ) -> u32 {
        let flat = |texture, layer, on_screen| {
            let blended = vec![Piece { program: Program::Flat { on_screen }, texture, mesh: None }];
            Batch { blended, layer, ..Batch::default() }
        };
        *self.by_key.entry(key).or_insert_with(|| {
            let batch = match key {
                Key::Mesh(key) => of_mesh(key, app, resident),
                Key::Glyphs { ink, layer, on_screen } => {
                    Some(flat(atlases[ink as usize].clone(), layer, on_screen))
                }
                Key::Sprite { texture, pixelated, layer, on_screen } => {
                    let (texture, sampling) =
                        (resident.texture(app, texture), Sampling { pixelated, repeats: false });
                    texture.map(|it| flat(resident.group(&it, sampling), layer, on_screen))
                }
            };
            self.all.push(batch.unwrap_or_default());
            self.all.len() as u32 - 1
        })
    }
}

fn of_mesh(key: MeshKey, app: &App, resident: &mut Resident) -> Option<Batch> {
    let mesh = resident.mesh(app, Some(key.mesh).filter(|&mesh| mesh != Handle::NONE)?)?;
    let given = resident.texture(app, key.texture)?;
    let sampling = Sampling { pixelated: key.has(MeshKey::PIXELATED), repeats: true };
    let mut batch =
        Batch { layer: key.layer, casts_shadows: key.has(MeshKey::CASTS), ..Batch::default() };
    for part in &mesh.parts {
        let own = part.texture.as_ref().filter(|_| key.texture == Handle::NONE);
        let opacity = match key.has(MeshKey::BLENDED) {
            true => Opacity::Blended,
            false => part.opacity.max(given.opacity),
        };
        let faces = Faces {
            both: part.double_sided || key.has(MeshKey::DOUBLE_SIDED),
            mirrored: key.has(MeshKey::MIRRORED),
        };
        let pieces =
            if opacity == Opacity::Blended { &mut batch.blended } else { &mut batch.solid };
        pieces.push(Piece {
            program: Program::Mesh(opacity, faces),
            texture: resident.group(own.unwrap_or(&given), sampling),
            mesh: Some((Rc::clone(&mesh), part.indices.clone())),
        });
    }
    Some(batch)
}
