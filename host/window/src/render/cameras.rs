//! Which cameras draw where, and with which effects.

use std::rc::Rc;

use rekindle_api::prelude::*;
use rekindle_media::{Opacity, Version};
use wgpu::TextureUsages;

use super::resident::{DeviceTexture, Resident};
use super::shaders::{DeviceMaterial, Materials, Use};
use super::views::Viewer;
use crate::Gpu;

/// The format of the textures that cameras draw to.
pub const TARGET_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
/// A larger texture is drawn at this size. With its samples and depths, that takes over half a gigabyte.
const MAX_SIDE: u32 = 4096;

/// What one camera draws.
pub struct Shot {
    pub viewer: Viewer,
    pub effects: Vec<Rc<DeviceMaterial>>,
    pub pixels: Pixels,
}

/// The pixels that a camera draws.
#[derive(Clone, Copy, Default)]
pub enum Pixels {
    /// Those of its target.
    #[default]
    Plain,
    /// So many rows of large ones, which are drawn to a texture first.
    Enlarged(u32),
    /// Those of such a texture. Sprites keep to their grid, whose cells have this size in the world.
    Snapped(f32),
}

impl Shot {
    pub fn plain(viewer: Viewer) -> Self {
        Self { viewer, effects: Vec::new(), pixels: Pixels::Plain }
    }

    /// The shot that draws its large pixels, and how many of them there are, for a viewport of this size. Its
    /// edges are on their grid. It is a little wider than the viewport, unless that has room for whole ones.
    pub fn in_large_pixels(&self, rows: u32, viewport: Vec2) -> (Self, [u32; 2]) {
        let columns = (rows as f32 * viewport.x / viewport.y / 2.0 - 1e-3).ceil() as u32 * 2;
        let (size, mut viewer) = ([columns.clamp(2, MAX_SIDE), rows], self.viewer);
        let pixel = viewer.camera.height / rows as f32;
        let half = UVec2::from(size).as_vec2() / 2.0;
        let centre = ((viewer.position().truncate() / pixel - half).round() + half) * pixel;
        (viewer.place.w_axis.x, viewer.place.w_axis.y, viewer.camera.viewport) =
            (centre.x, centre.y, Region::ALL);
        (Self { viewer, effects: self.effects.clone(), pixels: Pixels::Snapped(pixel) }, size)
    }
}

/// The active cameras, in the order of drawing.
#[derive(Default)]
pub struct Cameras {
    pub to_textures: Vec<(Rc<DeviceTexture>, Vec<Shot>)>,
    pub to_window: Vec<Shot>,
    /// How many textures have been made for them.
    made: u64,
}

impl Cameras {
    /// A hidden entity's camera still sees.
    pub fn gather(
        &mut self,
        app: &App,
        gpu: &Gpu,
        resident: &mut Resident,
        materials: &mut Materials,
    ) {
        self.keep_targets(app, gpu, resident);
        self.to_textures.clear();
        self.to_window.clear();
        let mut all: Vec<_> =
            app.scene.query_ref::<(Entity, &Camera, Option<&RenderTarget>)>().collect();
        all.sort_by_key(|(_, camera, _)| camera.order);
        for (entity, &camera, target) in all.into_iter().filter(|(_, camera, _)| camera.active) {
            let viewer = Viewer::new(camera, app.scene.world_matrix(entity));
            let pixels = match app.scene.get::<PixelPerfect>(entity).filter(|_| camera.orthographic)
            {
                Some(it) => Pixels::Enlarged(
                    ((camera.height * it.pixels_per_unit).round() as u32).clamp(1, MAX_SIDE),
                ),
                None => Pixels::Plain,
            };
            let shot = Shot { viewer, effects: effects(app, entity, resident, materials), pixels };
            let Some(target) = target.filter(|it| it.texture != Handle::NONE) else {
                self.to_window.push(shot);
                continue;
            };
            let Some(texture) = resident.targets.get(&target.texture) else { continue };
            match self.to_textures.iter_mut().find(|(other, _)| Rc::ptr_eq(other, texture)) {
                Some((_, shots)) => shots.push(shot),
                None => self.to_textures.push((Rc::clone(texture), vec![shot])),
            }
        }
    }

    /// Has a texture on the device for each `RenderTarget`. That of an inactive camera keeps its last picture.
    fn keep_targets(&mut self, app: &App, gpu: &Gpu, resident: &mut Resident) {
        let mut former = std::mem::take(&mut resident.targets);
        for (camera, &RenderTarget { texture }) in app.scene.query_ref::<(&Camera, &RenderTarget)>()
        {
            let Some(asset) =
                app.assets.get(texture).filter(|_| !resident.targets.contains_key(&texture))
            else {
                continue;
            };
            let size = [asset.width, asset.height].map(|side| side.clamp(1, MAX_SIDE));
            let opacity = if camera.background.a < 1.0 { Opacity::Blended } else { Opacity::Solid };
            let fits = |it: &Rc<DeviceTexture>| {
                [it.view.texture().width(), it.view.texture().height()] == size
                    && it.opacity == opacity
            };
            let kept = former.remove(&texture).filter(fits);
            if kept.is_none() && !camera.active {
                continue;
            }
            let target = kept.unwrap_or_else(|| {
                let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
                let view = gpu
                    .texture(size, TARGET_FORMAT, usage, [1, 1])
                    .create_view(&Default::default());
                self.made += 1;
                DeviceTexture::new(Version::Drawn(self.made), view, opacity).into()
            });
            resident.targets.insert(texture, target);
        }
    }
}

/// The camera's own, and then those of its children.
fn effects(
    app: &App,
    camera: Entity,
    resident: &mut Resident,
    materials: &mut Materials,
) -> Vec<Rc<DeviceMaterial>> {
    let scene = &app.scene;
    let is_effect = |&entity: &Entity| {
        !scene.has::<MeshRenderer>(entity)
            && !scene.has::<Sprite>(entity)
            && scene.get::<Node>(entity).is_none_or(|node| node.visible)
    };
    let entities =
        [camera].into_iter().chain(scene.children(camera).iter().copied()).filter(is_effect);
    let given = entities.filter_map(|entity| Materials::of(app, entity, scene.get(entity), None));
    let found = given.filter_map(|given| materials.find((app, resident), given, Use::Effect));
    found.filter(|material| material.shader.compiled.has_effect).collect()
}
