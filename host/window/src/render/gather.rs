//! Reads the scene into a frame.

use std::ops::Range;

use rekindle_api::ModelNode;
use rekindle_api::prelude::*;
use rekindle_media::Media;

use super::batches::{Batches, Extras, Key, MeshKey, Sorted, sort};
use super::bindings::Layouts;
use super::cameras::{Cameras, Shot};
use super::culling::Extent;
use super::flats;
use super::glyphs::Glyphs;
use super::instance::Instance;
use super::meshes;
use super::places::{Placed, Places};
use super::poses::Poses;
use super::resident::Resident;
use super::shaders::{Materials, Shaders, Use};
use super::upload::Stream;
use super::views::{self, Lamp, Viewer};
use crate::Gpu;

/// All that is needed to draw, with nothing of the game's.
pub struct Frame {
    pub instances: Stream,
    pub poses: Stream,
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
    pub cameras: Cameras,
    pub lamps: Vec<Lamp>,
    /// Seconds of play.
    pub time: f32,
}

impl Frame {
    /// How far from the origin the meshes reach.
    fn mesh_reach(&self) -> f32 {
        let solid = self.solid.iter().flat_map(|(batch, run)| run.clone().map(|at| (*batch, at)));
        let all = solid.chain(self.blended.iter().map(|it| (it.batch, it.instance)));
        let reach = |(batch, at): (u32, u32)| {
            self.batches.all[batch as usize]
                .radius
                .map(|radius| self.extents[at as usize].reach(radius))
        };
        all.filter_map(reach).filter(|reach| reach.is_finite()).fold(0.0, f32::max)
    }
}

pub struct Gatherer {
    gpu: Gpu,
    pub frame: Frame,
    pub resident: Resident,
    pub glyphs: Glyphs,
    pub materials: Materials,
    poses: Poses,
    /// The instances that come before those of plain meshes.
    first: Vec<Instance>,
    warned: bool,
}

impl Gatherer {
    pub fn new(gpu: &Gpu, layouts: &Layouts, media: Media, shaders: Shaders) -> Self {
        let frame = Frame {
            instances: Stream::new(gpu, wgpu::BufferUsages::STORAGE),
            poses: Stream::new(gpu, wgpu::BufferUsages::STORAGE),
            extents: Vec::new(),
            solid: Vec::new(),
            batches: Batches::default(),
            blended: Vec::new(),
            on_screen: Vec::new(),
            lines: [0..0, 0..0],
            cameras: Cameras::default(),
            lamps: Vec::new(),
            time: 0.0,
        };
        Self {
            gpu: gpu.clone(),
            frame,
            glyphs: Glyphs::new(gpu, layouts, media.text.clone()),
            resident: Resident::new(gpu, layouts, media),
            materials: Materials::new(gpu, layouts, shaders),
            poses: Poses::default(),
            first: Vec::new(),
            warned: false,
        }
    }

    pub fn gather(&mut self, app: &App) {
        let places = Places::new(app);
        self.resident.begin_frame();
        self.glyphs.begin_frame();
        self.materials.begin_frame();
        self.frame.solid.clear();
        self.frame.time = app.time.elapsed as f32;
        self.frame.cameras.gather(app, &self.gpu, &mut self.resident, &mut self.materials);

        let most = Stream::limit(&self.gpu) / Instance::SIZE;
        let mut flat_reach = self.gather_flats(&places, most);
        while self.glyphs.settle() {
            flat_reach = self.gather_flats(&places, most);
        }
        let wanted = self.first.len() + app.scene.query_ref::<&MeshRenderer>().count();
        if wanted >= most && !std::mem::replace(&mut self.warned, true) {
            warn!(target: "renderer", "this device draws only {most} things at once");
        }
        self.gather_special_meshes(&places, most);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.frame.poses.write(&mut encoder, &self.poses.items);
        self.gather_plain_meshes(&places, &mut encoder, wanted.min(most));
        self.gpu.queue.submit([encoder.finish()]);

        if self.frame.cameras.to_window.is_empty() {
            let viewer = Viewer::stand_in(self.frame.mesh_reach(), flat_reach);
            self.frame.cameras.to_window.push(Shot::plain(viewer));
        }
        self.frame.lamps = views::lamps(&places, &self.frame.cameras.to_window[0].viewer);
    }

    /// Starts the frame afresh with sprites, text and lines, and says how far from the origin they reach in the world.
    fn gather_flats(&mut self, places: &Places<'_>, most: usize) -> f32 {
        let Self { frame, resident, glyphs, materials, first: flats, .. } = self;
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
                let pixelated = matches!(flat.key, Key::Sprite { pixelated: true, .. });
                let material =
                    Materials::of(app, flat.entity, flat.material.as_ref(), None).map(|given| {
                        materials.find((app, resident), given, Use::Surface { pixelated })
                    });
                if flats.len() < most && !matches!(material, Some(None)) {
                    let extras = Extras { material: material.flatten(), clip: flat.clip };
                    let batch = frame.batches.find((flat.key, extras), (app, resident), &atlases);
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

    /// Adds the meshes that may have a shader or a pose, one by one.
    fn gather_special_meshes(&mut self, places: &Places<'_>, most: usize) {
        let Self { frame, resident, glyphs, materials, poses, first, .. } = self;
        let (app, atlases) = (places.app, glyphs.groups());
        poses.clear();
        frame.extents.clear();
        frame.extents.resize(first.len(), Extent::default());
        let nodes =
            app.scene.query_ref::<(&MeshRenderer, Option<&Material>, &ModelNode, Placed<'_>)>();
        let others =
            app.scene.query_ref::<(&MeshRenderer, &Material, Without<ModelNode>, Placed<'_>)>();
        let nodes =
            nodes.map(|(look, material, node, placed)| (look, material, Some(node), placed));
        let others =
            others.map(|(look, material, (), placed)| (look, Some(material), None, placed));

        let mut add = |(look, material, node, placed): (&MeshRenderer, _, _, Placed<'_>)| {
            let (entity, (place, layer)) = (placed.0, places.of(placed)?);
            let material = match Materials::of(app, entity, material, node) {
                Some(given) => Some(materials.find(
                    (app, resident),
                    given,
                    Use::Surface { pixelated: look.pixelated },
                )?),
                None => None,
            };
            let mesh = resident.mesh(
                app,
                Some(look.mesh).filter(|&it| it != Handle::NONE && first.len() < most)?,
            )?;
            let (words, mut origin) = (Instance::material(look), place.w_axis.truncate());
            let key = if let Some(skeleton) = &mesh.skeleton {
                let pose = poses.add(places, (entity, place), skeleton, mesh.radius)?;
                first.push(Instance::posed(pose.start, origin, words));
                origin = pose.centre;
                frame.extents.push(Extent::new(origin, pose.radius / mesh.radius));
                MeshKey::new(look, layer, pose.is_mirrored).posed()
            } else {
                first.push(Instance::mesh(&place, words));
                frame.extents.push(Extent::of_matrix(&place));
                MeshKey::new(look, layer, place.determinant() < 0.0)
            };
            let extras = Extras { material, clip: None };
            let batch = frame.batches.find((Key::Mesh(key), extras), (app, resident), &atlases);
            let run = first.len() as u32 - 1..first.len() as u32;
            file_run(
                &frame.batches,
                (batch, run),
                &|_, point| origin + place.transform_vector3(point),
                (&mut frame.solid, &mut frame.blended),
            );
            Some(())
        };
        nodes.chain(others).for_each(|it| _ = add(it));
    }

    /// Writes all instances: those that are gathered so far, and then each plain mesh as it is met.
    fn gather_plain_meshes(
        &mut self,
        places: &Places<'_>,
        encoder: &mut wgpu::CommandEncoder,
        count: usize,
    ) {
        let Self { frame, resident, glyphs, first, .. } = self;
        let Frame { instances, extents, batches, solid, blended, .. } = frame;
        let atlases = glyphs.groups();
        instances.fill(encoder, count * Instance::SIZE, |memory| {
            let (mut front, rest) = memory.split_at(first.len() * Instance::SIZE);
            front.copy_from_slice(bytemuck::cast_slice(first));
            meshes::write(places, rest.into_chunks().0, extents, |key, run, in_world| {
                let key = (Key::Mesh(key), Extras::default());
                let batch = batches.find(key, (places.app, resident), &atlases);
                file_run(batches, (batch, run), in_world, (solid, blended));
            });
        });
    }
}

/// Lists instances of one batch among those that are solid, those that are blended, or both.
fn file_run(
    batches: &Batches,
    (batch, run): (u32, Range<u32>),
    in_world: &dyn Fn(u32, Vec3) -> Vec3,
    (solid, blended): (&mut Vec<(u32, Range<u32>)>, &mut Vec<Sorted>),
) {
    let whole = (!batches.all[batch as usize].blended.is_empty()).then_some((batch, Vec3::ZERO));
    for &(batch, point) in whole.iter().chain(&batches.all[batch as usize].panes) {
        let sorted = |instance| Sorted { origin: in_world(instance, point), batch, instance };
        blended.extend(run.clone().map(sorted));
    }
    if !batches.all[batch as usize].solid.is_empty() {
        solid.push((batch, run));
    }
}
