//! Reads the scene into a frame.

use std::ops::Range;

use rekindle_api::prelude::*;
use rekindle_media::Media;
use rustc_hash::FxHashSet;

use super::batches::{Batches, Key, Sorted, sort};
use super::culling::Extent;
use super::flats;
use super::glyphs::Glyphs;
use super::instance::Instance;
use super::meshes;
use super::pipelines::Layouts;
use super::resident::Resident;
use super::upload::Stream;
use super::views::{self, Lamp, Viewer};
use crate::Gpu;

/// All that is needed to draw, with nothing of the game's.
pub struct Frame {
    pub instances: Stream,
    /// One for each instance. Only those of meshes say anything.
    pub extents: Vec<Extent>,
    /// Instances in a row that have one solid batch.
    pub solid: Vec<(u32, Range<u32>)>,
    pub batches: Batches,
    /// What is blended in the world, in no order yet.
    pub blended: Vec<Sorted>,
    /// What is on the screen, from back to front.
    pub on_screen: Vec<Sorted>,
    /// The instances of the lines that things hide, and of those on top.
    pub lines: [Range<u32>; 2],
    pub viewers: Vec<Viewer>,
    pub lamps: Vec<Lamp>,
}

/// Where an entity is, and whether it shows.
pub struct Places<'a> {
    pub app: &'a App,
    hidden: FxHashSet<Entity>,
    /// Between frames, an edit may have left a `WorldTransform` behind.
    stale: bool,
}

/// What [`Places`] asks of an entity.
pub type Placed<'a> =
    (Entity, Option<&'a Transform>, Option<&'a WorldTransform>, Option<&'a Layer>);

impl<'a> Places<'a> {
    pub fn new(app: &'a App) -> Self {
        let nodes = app.scene.query_ref::<(Entity, &Node)>();
        let mut pending: Vec<_> = nodes.filter(|it| !it.1.visible).map(|it| it.0).collect();
        let mut hidden = FxHashSet::default();
        while let Some(entity) = pending.pop() {
            if hidden.insert(entity) {
                pending.extend(app.scene.children(entity));
            }
        }
        Self { app, hidden, stale: app.time.phase() != Some(Schedule::Render) }
    }

    pub fn hides_any(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// An entity's matrix and layer, unless it is hidden.
    #[inline(always)]
    pub fn of(&self, (entity, own, world, layer): Placed<'_>) -> Option<(Mat4, Layer)> {
        if self.hides_any() && self.hidden.contains(&entity) {
            return None;
        }
        let matrix = match (world, own) {
            (Some(_), _) if self.stale => self.app.scene.world_matrix(entity),
            (Some(world), _) => world.matrix,
            (None, Some(own)) => own.matrix(),
            (None, None) => Mat4::IDENTITY,
        };
        Some((matrix, layer.copied().unwrap_or_default()))
    }
}

pub struct Gatherer {
    gpu: Gpu,
    pub frame: Frame,
    resident: Resident,
    pub glyphs: Glyphs,
    /// The instances that are no meshes, which come first.
    flats: Vec<Instance>,
    warned: bool,
}

impl Gatherer {
    pub fn new(gpu: &Gpu, layouts: &Layouts, media: Media) -> Self {
        let frame = Frame {
            instances: Stream::new(gpu, wgpu::BufferUsages::STORAGE),
            extents: Vec::new(),
            solid: Vec::new(),
            batches: Batches::default(),
            blended: Vec::new(),
            on_screen: Vec::new(),
            lines: [0..0, 0..0],
            viewers: Vec::new(),
            lamps: Vec::new(),
        };
        Self {
            gpu: gpu.clone(),
            frame,
            glyphs: Glyphs::new(gpu, layouts, media.text.clone()),
            resident: Resident::new(gpu, layouts, media),
            flats: Vec::new(),
            warned: false,
        }
    }

    pub fn gather(&mut self, app: &App) {
        let places = Places::new(app);
        self.resident.begin_frame();
        self.glyphs.begin_frame();
        self.frame.solid.clear();

        let most = Stream::limit(&self.gpu) / Instance::SIZE;
        let mut flat_reach = self.gather_flats(&places, most);
        while self.glyphs.settle() {
            flat_reach = self.gather_flats(&places, most);
        }
        let wanted = self.flats.len() + app.scene.query_ref::<&MeshRenderer>().count();
        if wanted >= most && !std::mem::replace(&mut self.warned, true) {
            warn!(target: "renderer", "this device draws only {most} things at once");
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.gather_meshes(&places, &mut encoder, wanted.min(most));
        self.gpu.queue.submit([encoder.finish()]);

        self.frame.viewers = views::viewers(&places);
        if self.frame.viewers.is_empty() {
            let stand_in = Viewer::stand_in(self.mesh_reach(&places), flat_reach);
            self.frame.viewers.push(stand_in);
        }
        self.frame.lamps = views::lamps(&places, &self.frame.viewers[0]);
    }

    /// Starts the frame afresh with sprites, text and lines, and says how far from the origin they reach in the world.
    fn gather_flats(&mut self, places: &Places<'_>, most: usize) -> f32 {
        let Self { frame, resident, glyphs, flats, .. } = self;
        frame.batches.clear();
        frame.blended.clear();
        frame.on_screen.clear();
        flats.clear();
        let (app, atlases, mut reach) = (places.app, glyphs.groups(), 0f32);
        flats::each(
            places,
            glyphs,
            |_| true,
            |flat| {
                if flats.len() < most {
                    let batch = frame.batches.find(flat.key, (app, resident), &atlases);
                    let list =
                        if flat.on_screen { &mut frame.on_screen } else { &mut frame.blended };
                    list.push(Sorted { origin: flat.origin, batch, instance: flats.len() as u32 });
                    flats.push(flat.instance);
                    reach = reach.max(flat.reach);
                }
            },
        );
        sort(&mut frame.on_screen, Vec3::Z);
        frame.lines = [false, true].map(|on_top| {
            let (start, lines) = (flats.len(), app.events.read::<DebugLine>());
            for line in lines.iter().filter(|line| line.on_top == on_top).take(most - start) {
                flats.push(Instance::line(line));
            }
            start as u32..flats.len() as u32
        });
        reach
    }

    /// Writes all instances: the flat ones, and then each mesh as it is met.
    fn gather_meshes(
        &mut self,
        places: &Places<'_>,
        encoder: &mut wgpu::CommandEncoder,
        count: usize,
    ) {
        let Self { frame, resident, glyphs, flats, .. } = self;
        let Frame { instances, extents, batches, solid, blended, .. } = frame;
        let atlases = glyphs.groups();
        extents.clear();
        extents.resize(flats.len(), Extent::default());
        instances.fill(encoder, count * Instance::SIZE, |memory| {
            let (mut first, rest) = memory.split_at(flats.len() * Instance::SIZE);
            first.copy_from_slice(bytemuck::cast_slice(flats));
            meshes::write(places, rest.into_chunks().0, extents, |key, run, origin_of| {
                let batch = batches.find(Key::Mesh(key), (places.app, resident), &atlases);
                if !batches.all[batch as usize].blended.is_empty() {
                    let sorted = |instance| Sorted { origin: origin_of(instance), batch, instance };
                    blended.extend(run.clone().map(sorted));
                }
                if !batches.all[batch as usize].solid.is_empty() {
                    solid.push((batch, run));
                }
            });
        });
    }

    /// How far from the origin the meshes reach.
    fn mesh_reach(&mut self, places: &Places<'_>) -> f32 {
        let (mut reach, mut last) = (0f32, (Handle::NONE, 0.0));
        for (of, placed) in places.app.scene.query_ref::<(&MeshRenderer, Placed<'_>)>() {
            let Some((matrix, _)) = places.of(placed).filter(|_| of.mesh != Handle::NONE) else {
                continue;
            };
            if last.0 != of.mesh {
                last =
                    (of.mesh, self.resident.mesh(places.app, of.mesh).map_or(0.0, |it| it.radius));
            }
            let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(Vec4::length_squared);
            let own =
                matrix.w_axis.truncate().length() + Vec3::from(axes).max_element().sqrt() * last.1;
            reach = if own.is_finite() { reach.max(own) } else { reach };
        }
        reach
    }
}
