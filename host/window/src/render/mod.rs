//! The renderer.
//!
//! `gather` reads the scene once a frame, writing each thing's `instance` straight into memory that
//! the device copies from. `draw` then needs nothing of the game, and can run at any size.

mod batches;
mod bindings;
mod cache;
mod cameras;
mod culling;
mod draw;
mod flats;
mod gather;
mod glyphs;
mod instance;
mod materials;
mod meshes;
mod order;
#[cfg(feature = "inspector")]
mod picking;
mod pipelines;
mod places;
mod poses;
mod resident;
mod shaders;
mod upload;
mod views;

use std::cell::RefCell;
use std::rc::Rc;

use rekindle_api::Error;
use rekindle_api::prelude::*;
use rekindle_media::Media;

use crate::{Gpu, Image};
use bindings::Layouts;
use cameras::Shot;
use draw::Painter;
use gather::Gatherer;
use shaders::Shaders;
pub(crate) use views::Viewer;

/// The module `renderer`, which draws the scene and has all that `rekindle-media` has.
///
/// Clones are one renderer: add one to a game, and keep one to draw with. It needs no device until
/// it draws, and changes nothing in the game.
///
/// ```
/// use rekindle::prelude::*;
/// use rekindle_window::Renderer;
///
/// let (mut app, renderer) = (App::new(), Renderer::default());
/// app.add_modules(DefaultModules).add_module(renderer.clone());
/// app.scene.spawn("box", MeshRenderer::new(Mesh::CUBE, Color::RED).unlit());
/// match renderer.capture(&app, UVec2::splat(64), 1.0) {
///     Ok(image) => assert_eq!(image.pixel(32, 32), [255, 0, 0, 255]),
///     Err(error) => eprintln!("skipped: {error}"),
/// }
/// ```
#[derive(Clone, Default)]
pub struct Renderer(Rc<RefCell<State>>);

#[derive(Default)]
struct State {
    active: bool,
    media: Media,
    shaders: Shaders,
    device: Option<OnDevice>,
}

/// All that goes when the device does.
struct OnDevice {
    gpu: Gpu,
    gatherer: Gatherer,
    painter: Painter,
}

impl Module for Renderer {
    fn name(&self) -> &'static str {
        "renderer"
    }

    fn build(&self, app: &mut App) {
        // Declared here, so that the game has the same types whether or not it is ever drawn.
        app.register_type::<Transform>().register_type::<WorldTransform>();
        app.register_type::<Node>().register_type::<Layer>();
        app.events.register::<DebugLine>();
        app.register_type::<MeshRenderer>().register_type::<Camera>().register_type::<Light>();
        app.register_type::<Sprite>().register_type::<Text>().register_type::<OnScreen>();
        // The loaders are this module's own, and so are their errors.
        self.0.borrow().media.build(app);
        let shaders = self.0.borrow().shaders.clone();
        let from_code = shaders.clone();
        app.assets.add_loader_with_files(&["*"], move |packed, files| {
            from_code.load(rekindle_api::__host::unpack::<String>(packed)?.as_bytes(), files)
        });
        app.assets.add_loader_with_files(&["wgsl"], move |file, files| shaders.load(file, files));

        let renderer = self.clone();
        app.add_system(Schedule::Render, move |app| {
            if renderer.0.borrow().active {
                renderer.prepare(app);
            }
        })
        .named("renderer.prepare")
        .priority(i32::MAX);
    }
}

impl Renderer {
    /// A picture of the game as it is now, with `scale` pixels to a logical one. If the renderer
    /// has no device, it opens one.
    pub fn capture(&self, app: &App, size: UVec2, scale: f32) -> Result<Image, Error> {
        let gpu = match self.gpu().filter(|gpu| !gpu.is_lost()) {
            Some(gpu) => gpu,
            None => Gpu::headless().inspect(|gpu| self.set_gpu(gpu.clone()))?,
        };
        let most = gpu.device.limits().max_texture_dimension_2d.min(8192);
        if size.min_element() == 0 || size.max_element() > most {
            return Err(Error::new(format!(
                "a picture cannot be {} by {}; give each side from 1 to {most} pixels",
                size.x, size.y
            )));
        }
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let target = gpu.texture(size.into(), wgpu::TextureFormat::Rgba8UnormSrgb, usage, [1, 1]);
        self.prepare(app);
        self.draw(&target, scale);
        gpu.read(&target)
    }
}

/// For the window, tests and benchmarks.
#[doc(hidden)]
impl Renderer {
    /// Draws with this device from now on, in place of any other.
    pub fn set_gpu(&self, gpu: Gpu) {
        let (mut state, layouts) = (self.0.borrow_mut(), Layouts::new(&gpu));
        let gatherer = Gatherer::new(&gpu, &layouts, state.media.clone(), state.shaders.clone());
        state.device = Some(OnDevice { gatherer, painter: Painter::new(&gpu, layouts), gpu });
    }

    /// The device that it draws with.
    pub fn gpu(&self) -> Option<Gpu> {
        self.0.borrow().device.as_ref().map(|device| device.gpu.clone())
    }

    /// Sets whether each frame is [prepared](Self::prepare) at the end of its `Render` phase. At
    /// first none is.
    pub fn set_active(&self, active: bool) {
        self.0.borrow_mut().active = active;
    }

    /// Takes what is to be drawn from the game as it is now. Without a device it does nothing.
    pub fn prepare(&self, app: &App) {
        if let Some(device) = self.0.borrow_mut().device.as_mut().filter(|it| !it.gpu.is_lost()) {
            device.gatherer.gather(app);
        }
    }

    /// Draws what was last prepared over all of `target`, which has `scale` pixels to a logical
    /// one. The target's format, or one of its view formats, must be sRGB.
    pub fn draw(&self, target: &wgpu::Texture, scale: f32) {
        self.draw_for(None, target, scale);
    }

    /// The same, with any `viewer` in the place of the game's cameras.
    pub(crate) fn draw_for(&self, viewer: Option<Viewer>, target: &wgpu::Texture, scale: f32) {
        if let Some(device) = self.0.borrow_mut().device.as_mut().filter(|it| !it.gpu.is_lost()) {
            let frame = &device.gatherer.frame;
            let shot = viewer.map(Shot::plain);
            let shots = shot.as_ref().map_or(&frame.cameras.to_window[..], std::slice::from_ref);
            device.painter.draw(frame, shots, target, scale);
        }
    }

    /// What was wrong with the shaders that were last prepared: each one's path, and the cause.
    pub fn shader_problems(&self) -> Vec<(String, String)> {
        let state = self.0.borrow();
        state.device.iter().flat_map(|it| it.gatherer.materials.problems.clone()).collect()
    }

    /// How many meshes and textures have been sent to the device, and how many are there now.
    pub fn uploads(&self) -> (usize, usize) {
        let state = self.0.borrow();
        let resident = state.device.as_ref().map(|device| &device.gatherer.resident);
        resident.map_or((0, 0), |resident| (resident.uploads, resident.count()))
    }

    /// How many draw calls the last [`draw`](Self::draw) made, those for shadows included.
    pub fn draw_calls(&self) -> usize {
        self.0.borrow().device.as_ref().map_or(0, |device| device.painter.calls.get())
    }

    /// How many meshes, sprites and glyphs it drew, counting each once for each view and its shadows.
    pub fn drawn_instances(&self) -> usize {
        self.0.borrow().device.as_ref().map_or(0, |device| device.painter.instances)
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").finish_non_exhaustive()
    }
}
