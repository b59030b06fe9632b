//! A game with a renderer, and ways to look at its pictures.

use std::cell::RefCell;
use std::io::Write;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use rekindle::Error;
use rekindle::prelude::*;
use rekindle_window::{Gpu, Image, Renderer};

use crate::files::Model;

pub const SIDE: u32 = 100;
pub const BLACK: [u8; 3] = [0, 0, 0];
pub const WHITE: [u8; 3] = [255, 255, 255];
pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];
pub const MAGENTA: [u8; 3] = [255, 0, 255];
/// Half of full light, in sRGB.
pub const HALF: u8 = 188;

static GPU: LazyLock<Result<Gpu, Error>> = LazyLock::new(Gpu::headless);

/// Those of all tests. A loader warns on another thread than its test's.
static ALL_WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn warnings_about(subject: &str) -> Vec<String> {
    ALL_WARNINGS.lock().unwrap().iter().filter(|it| it.contains(subject)).cloned().collect()
}

thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// What Rekindle has warned of on this thread since this was last asked.
pub fn take_warnings() -> Vec<String> {
    WARNINGS.take()
}

/// Keeps warnings, and fails the test that a wgpu error is logged in.
struct Strict;

impl log::Log for Strict {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let message = record.args().to_string();
        assert!(!message.starts_with("the graphics device failed"), "{message}");
        if record.level() == log::Level::Warn {
            ALL_WARNINGS.lock().unwrap().push(message.clone());
        }
        let is_own = ["renderer", "rekindle"].iter().any(|it| record.target().starts_with(it));
        if record.level() == log::Level::Warn && is_own {
            WARNINGS.with_borrow_mut(|warnings| warnings.push(message));
        }
    }

    fn flush(&self) {}
}

pub struct Stage {
    pub app: App,
    pub renderer: Renderer,
    /// It sees from -5 to 5 both ways, at ten pixels to a unit, against black.
    pub camera: Entity,
    pub folder: tempfile::TempDir,
}

fn test_name() -> String {
    std::thread::current().name().unwrap_or("test").into()
}

impl Stage {
    pub fn new() -> Option<Self> {
        let gpu = GPU.as_ref().inspect_err(|error| {
            let required =
                std::env::var_os("REKINDLE_REQUIRE_GRAPHICS").is_some_and(|it| it == "1");
            assert!(!required, "graphics are required, and {error}");
            // `eprintln!` would be hidden, since the test passes.
            let _ = writeln!(std::io::stderr(), "skipped {}: {error}", test_name());
        });
        let gpu = gpu.ok()?.clone();
        let stage = Self::without_gpu();
        stage.renderer.set_gpu(gpu);
        Some(stage)
    }

    pub fn without_gpu() -> Self {
        if log::set_logger(&Strict).is_ok() {
            log::set_max_level(log::LevelFilter::Debug);
        }
        let (mut app, renderer) = (App::new(), Renderer::default());
        let folder = tempfile::tempdir().unwrap();
        app.host().set_asset_dir(folder.path());
        app.add_modules(DefaultModules).add_module(renderer.clone());
        let camera = Camera { background: Color::BLACK, ..Camera::orthographic(10.0) };
        let camera = app.scene.spawn("camera", (Transform::from_xyz(0.0, 0.0, 10.0), camera));
        Self { app, renderer, camera, folder }
    }

    pub fn spawn(&mut self, components: impl rekindle::Bundle) -> Entity {
        self.app.scene.spawn("", components)
    }

    pub fn edit<T: Reflect>(&mut self, entity: Entity) -> &mut T {
        self.app.scene.get_mut(entity).unwrap()
    }

    pub fn lens(&mut self) -> &mut Camera {
        self.edit(self.camera)
    }

    pub fn write(&self, path: &str, bytes: &[u8]) {
        let aside = self.folder.path().join(".new");
        std::fs::write(&aside, bytes).unwrap();
        std::fs::rename(aside, self.folder.path().join(path)).unwrap();
    }

    /// Writes a file, and waits until it has loaded or failed.
    pub fn asset<T: Reflect>(&mut self, path: &str, bytes: &[u8]) -> Handle<T> {
        self.write(path, bytes);
        let handle = self.app.assets.load(path);
        self.app.host().wait_for_assets();
        handle
    }

    /// Saves a file anew, and waits until an asset that is made from it has changed or failed.
    pub fn resave<T: Reflect>(&mut self, handle: Handle<T>, path: &str, bytes: &[u8]) {
        let before = self.app.assets.info(handle);
        self.write(path, bytes);
        self.play_until(|app| {
            app.assets.state(handle) != LoadState::Loading && app.assets.info(handle) != before
        });
    }

    pub fn play_until(&mut self, done: impl Fn(&App) -> bool) {
        let start = Instant::now();
        while !done(&self.app) {
            assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
            self.app.update(0.0);
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn shot(&self) -> Shot {
        self.shot_at(UVec2::splat(SIDE), 1.0)
    }

    /// A picture with a model at the origin, which is then taken away again.
    pub fn shot_of(&mut self, model: &Model, look: MeshRenderer) -> Shot {
        let path = format!("{}.glb", self.folder.path().read_dir().unwrap().count());
        let mesh = self.asset(&path, &model.glb());
        let state = self.app.assets.state(mesh);
        assert!(!matches!(state, LoadState::Failed(_)), "{state:?}");
        let thing = self.spawn(MeshRenderer { mesh, ..look });
        let shot = self.shot();
        self.app.scene.despawn(thing);
        shot
    }

    pub fn shot_at(&self, size: UVec2, scale: f32) -> Shot {
        let image = self.renderer.capture(&self.app, size, scale).unwrap();
        if let Some(dir) = std::env::var_os("REKINDLE_PICTURES") {
            let name = test_name().replace("::", "-") + ".png";
            std::fs::write(std::path::Path::new(&dir).join(name), image.to_png()).unwrap();
        }
        Shot(image)
    }
}

/// At a point, and so many units across.
pub fn place(x: f32, y: f32, z: f32, size: f32) -> Transform {
    Transform::from_xyz(x, y, z).with_scale(Vec3::splat(size))
}

pub fn unlit() -> MeshRenderer {
    MeshRenderer::default().unlit()
}

pub fn square(color: Color) -> MeshRenderer {
    MeshRenderer::new(Mesh::QUAD, color).unlit()
}

#[derive(Debug, PartialEq)]
pub struct Shot(pub Image);

impl Shot {
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let [r, g, b, a] = self.0.pixel(x, y);
        assert_eq!(a, 255, "a picture is opaque");
        [r, g, b]
    }

    /// What the stage's camera shows at a point of the world.
    pub fn at(&self, x: f32, y: f32) -> [u8; 3] {
        self.pixel((50.0 + x * 10.0) as u32, (50.0 - y * 10.0) as u32)
    }

    pub fn find(&self, wanted: impl Fn([u8; 3]) -> bool) -> Vec<UVec2> {
        let all = (0..self.0.height).flat_map(|y| (0..self.0.width).map(move |x| UVec2::new(x, y)));
        all.filter(|it| wanted(self.pixel(it.x, it.y))).collect()
    }

    pub fn count(&self, color: [u8; 3]) -> usize {
        self.find(|pixel| pixel == color).len()
    }

    /// Left, top, right and bottom of all that is not black.
    pub fn bounds(&self) -> [u32; 4] {
        let drawn = self.find(|pixel| pixel != BLACK).into_iter();
        let min = drawn.clone().reduce(UVec2::min).expect("something is drawn");
        let max = drawn.fold(min, UVec2::max) + 1;
        [min.x, min.y, max.x, max.y]
    }
}

#[track_caller]
pub fn assert_near(seen: [u8; 3], wanted: [u8; 3], within: u8) {
    let near = seen.iter().zip(wanted).all(|(seen, wanted)| seen.abs_diff(wanted) <= within);
    assert!(near, "{seen:?} is not within {within} of {wanted:?}");
}
