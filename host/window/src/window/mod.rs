//! The window. It belongs to the host and stands outside the schedule, so it lives through reloads
//! and answers while the game is paused.

mod cursor;
mod devices;
mod events;
mod farewell;
mod gamepads;
mod icon;
mod keys;
mod surface;
mod visibility;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rekindle::glam::{IVec2, UVec2, Vec2, vec2};
use rekindle::{App, Error, InputEvent, InputQueue, Runner, WindowSettings};
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize};
use winit::event::WindowEvent;
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{Fullscreen, Window as Native};

use crate::render::Viewer;
use crate::{Gpu, Renderer};
use cursor::Cursor;
use devices::Devices;
use events::Events;
use gamepads::Gamepads;
use surface::{NoPicture, Surface};
use visibility::Visibility;

/// The time between tries to replace a surface that is lost.
const RETRY: Duration = Duration::from_secs(1);
const MINIMISED_POLL: Duration = Duration::from_millis(200);

/// A game's window. A process can open one, on its main thread.
///
/// ```no_run
/// use rekindle::{InputQueue, WindowSettings, prelude::*};
/// use rekindle_window::{Renderer, Window};
///
/// let (mut app, mut input, renderer) = (App::new(), InputQueue::default(), Renderer::default());
/// app.add_modules(DefaultModules).add_module(renderer.clone());
/// let mut window = Window::open("game", &WindowSettings::default(), renderer)?;
/// while !window.is_closed() {
///     window.follow(&app, &WindowSettings::default());
///     window.poll(&mut input);
///     input.take(&app).into_iter().for_each(|event| app.events.send(event));
///     app.update(1.0 / 60.0);
///     window.show_frame();
///     std::thread::sleep(std::time::Duration::from_millis(16));
/// }
/// # Ok::<(), rekindle::Error>(())
/// ```
pub struct Window {
    renderer: Renderer,
    surface: Option<Surface>,
    /// When to try again, while there is no surface.
    retry: Option<Instant>,
    native: Arc<Native>,
    events: Events,
    /// Events that have been fetched and not yet passed on.
    pending: Vec<WindowEvent>,
    devices: Devices,
    gamepads: Gamepads,
    cursor: Cursor,
    name: String,
    settings: WindowSettings,
    /// In physical pixels. Some systems make it zero while the window is minimised.
    size: PhysicalSize<u32>,
    position: Option<PhysicalPosition<i32>>,
    scale: f64,
    visibility: Visibility,
    /// When the system was last asked whether the window is minimised.
    asked_if_minimised: Instant,
    /// Whether what it shows is out of date.
    stale: bool,
    closed: bool,
}

/// Where a window is and how large, in physical pixels, for another to take its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Its top left corner, where the system tells.
    pub position: Option<IVec2>,
    /// The size of its inside.
    pub size: UVec2,
}

impl Window {
    /// Opens a window that shows what `renderer` draws. It is titled `name` unless the settings
    /// have a title. It fails, in one line, where there is no display or no graphics adapter.
    pub fn open(name: &str, settings: &WindowSettings, renderer: Renderer) -> Result<Self, Error> {
        Self::open_at(name, settings, None, renderer)
    }

    /// The same, in the place of an earlier window.
    #[doc(hidden)]
    pub fn open_at(
        name: &str,
        settings: &WindowSettings,
        placement: Option<Placement>,
        renderer: Renderer,
    ) -> Result<Self, Error> {
        let mut attributes = Native::default_attributes()
            .with_title(settings.title.as_deref().unwrap_or(name))
            .with_inner_size(logical_size(settings))
            .with_fullscreen(fullscreen(settings))
            // Until it is certain that it can be drawn in.
            .with_visible(false);
        if let Some(Placement { position, size }) = placement {
            attributes.inner_size = Some(PhysicalSize::new(size.x.max(1), size.y.max(1)).into());
            attributes.position = position.map(|at| PhysicalPosition::new(at.x, at.y).into());
        }
        // The desktop finds the game's entry and icon by this: Wayland's app id, and X11's class.
        #[cfg(target_os = "linux")]
        let attributes =
            winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, name, name);
        let (events, native) = Events::start(attributes)?;
        farewell::intercept(&native);
        let native = Arc::new(native);
        let surface = Surface::new(&native, &events.display, renderer.gpu())?;
        renderer.set_gpu(surface.gpu.clone());
        icon::show(&native, settings.icon.as_deref());
        native.set_visible(true);
        Ok(Self {
            renderer,
            surface: Some(surface),
            retry: None,
            events,
            pending: Vec::new(),
            devices: Devices::default(),
            gamepads: Gamepads::of_system(),
            cursor: Cursor::default(),
            name: name.to_owned(),
            settings: settings.clone(),
            size: native.inner_size(),
            position: native.outer_position().ok(),
            scale: native.scale_factor(),
            native,
            visibility: Visibility::default(),
            asked_if_minimised: Instant::now(),
            stale: true,
            closed: false,
        })
    }

    /// Applies the settings that have changed. A size that the player has chosen stays otherwise.
    pub fn configure(&mut self, settings: &WindowSettings) {
        farewell::guarded(|| self.apply(settings));
    }

    /// As [`configure`](Self::configure), with what the game asks for in its [`GameWindow`](rekindle::GameWindow) and
    /// [`MouseCursor`](rekindle::MouseCursor).
    pub fn follow(&mut self, app: &App, settings: &WindowSettings) {
        self.configure(&settings.as_changed_by(app));
        self.cursor.wanted = app.get_resource().copied().unwrap_or_default();
    }

    /// Says whether the host's tools need the cursor, whatever the game asks for.
    #[doc(hidden)]
    pub fn keep_cursor_free(&mut self, is_needed: bool) {
        self.cursor.is_kept_free = is_needed;
    }

    fn apply(&mut self, settings: &WindowSettings) {
        let old = std::mem::replace(&mut self.settings, settings.clone());
        if old.title != settings.title {
            self.native.set_title(settings.title.as_deref().unwrap_or(&self.name));
        }
        if old.icon != settings.icon {
            icon::show(&self.native, settings.icon.as_deref());
        }
        if old.fullscreen != settings.fullscreen {
            self.native.set_fullscreen(fullscreen(settings));
        }
        if old.size != settings.size {
            self.size = self.native.request_inner_size(logical_size(settings)).unwrap_or(self.size);
        }
    }

    /// Takes in what has happened to the window and to the gamepads since the last call, without waiting.
    pub fn poll(&mut self, input: &mut InputQueue) {
        self.poll_under(input, |_, _| false);
    }

    /// As [`poll`](Self::poll), with an overlay that says which events it keeps from the game.
    pub(crate) fn poll_under(
        &mut self,
        input: &mut InputQueue,
        overlay: impl FnMut(&Native, &WindowEvent) -> bool,
    ) {
        farewell::guarded(|| self.take_events(input, overlay));
        self.closed |= farewell::is_lost();
        self.gamepads.poll(input);
        if let Some(size) = self.logical_size() {
            input.push(InputEvent::Resize(size));
        }
        self.renderer.set_active(self.is_visible());
    }

    fn take_events(
        &mut self,
        input: &mut InputQueue,
        mut overlay: impl FnMut(&Native, &WindowEvent) -> bool,
    ) {
        let was_visible = self.visibility.is_visible();
        if self.surface.as_ref().is_none_or(Surface::is_lost) {
            self.visibility.expect_no_answer();
        }
        self.fetch_events();
        for event in std::mem::take(&mut self.pending) {
            match event {
                WindowEvent::CloseRequested | WindowEvent::Destroyed => self.closed = true,
                WindowEvent::Resized(size) => (self.size, self.stale) = (size, true),
                WindowEvent::Moved(position) => self.position = Some(position),
                WindowEvent::ScaleFactorChanged { scale_factor, .. } => {
                    (self.scale, self.stale) = (scale_factor, true);
                }
                WindowEvent::RedrawRequested => self.stale = true,
                WindowEvent::Focused(has_focus) => self.cursor.has_focus = has_focus,
                _ => {}
            }
            let taken = overlay(&self.native, &event);
            self.devices.pass(&event, taken, self.size, self.scale, input);
        }
        let motion = self.events.take_motion().as_vec2();
        if motion != Vec2::ZERO && self.cursor.passes_motion(self.devices.has_cursor) {
            input.push(InputEvent::Motion(motion));
        }
        if !self.closed {
            self.cursor.apply(&self.native);
        }
        // No event tells of this everywhere, and asking takes a round trip to the display.
        if !self.closed && self.asked_if_minimised.elapsed() >= MINIMISED_POLL {
            self.visibility.is_minimised = self.native.is_minimized() == Some(true);
            self.asked_if_minimised = Instant::now();
        }
        self.stale |= self.visibility.is_visible() != was_visible;
    }

    fn fetch_events(&mut self) {
        let mut events = self.events.take();
        self.visibility.update(&mut events, Instant::now());
        self.pending.append(&mut events);
    }

    /// Shows the frame that has just run.
    pub fn show_frame(&mut self) {
        self.draw_under(None, |_, _, _| {});
    }

    /// Shows the game as it is now, while no frames run. Unless it has `changed`, or the window
    /// needs it, this does nothing.
    pub fn show_still(&mut self, app: &App, changed: bool) {
        if changed || self.stale {
            self.gather(app);
            self.show_frame();
        }
    }

    /// Whether the player has asked to close it.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Physical pixels to a logical one.
    pub fn scale(&self) -> f32 {
        self.scale as f32
    }

    /// Where it is now.
    #[doc(hidden)]
    pub fn placement(&self) -> Placement {
        let position = self.position.map(|at| IVec2::new(at.x, at.y));
        Placement { position, size: UVec2::new(self.size.width, self.size.height) }
    }

    fn logical_size(&self) -> Option<Vec2> {
        let size = vec2(self.size.width as f32, self.size.height as f32) / self.scale();
        (size.min_element() > 0.0).then_some(size)
    }

    fn is_visible(&self) -> bool {
        self.visibility.is_visible() && !self.closed && self.logical_size().is_some()
    }

    /// Does for a still game what the `Render` phase does for a frame.
    pub(crate) fn gather(&self, app: &App) {
        if self.is_visible() {
            self.renderer.prepare(app);
        }
    }

    /// Draws what was last gathered, as any `viewer` sees it, and then an overlay.
    pub(crate) fn draw_under(
        &mut self,
        viewer: Option<Viewer>,
        overlay: impl FnOnce(&Native, &Gpu, &wgpu::Texture),
    ) {
        if self.is_visible() {
            farewell::guarded(|| self.draw(viewer, overlay));
        }
    }

    fn draw(
        &mut self,
        viewer: Option<Viewer>,
        overlay: impl FnOnce(&Native, &Gpu, &wgpu::Texture),
    ) {
        self.replace_lost_surface();
        let (size, scale) = (self.size, self.scale());
        self.stale = true;
        if self.surface.as_ref().is_some_and(Surface::waits_for_display) {
            // The driver would wait for the same answer, but without a limit.
            while self.visibility.awaits_answer() {
                std::thread::sleep(Duration::from_micros(500));
                self.fetch_events();
            }
        }
        let is_on_wayland = self.is_on_wayland();
        let Some(surface) = self.surface.as_mut().filter(|_| self.visibility.is_visible()) else {
            return;
        };
        let picture = match surface.acquire(size) {
            Ok(picture) => picture,
            Err(NoPicture::TimedOut) => return self.visibility.surface_timed_out(Instant::now()),
            Err(NoPicture::NotNow) => return,
        };
        self.renderer.draw_for(viewer, &picture.texture, scale);
        overlay(&self.native, &surface.gpu, &picture.texture);
        if is_on_wayland {
            // winit holds the redraw back until the compositor asks for another frame.
            self.native.pre_present_notify();
            self.native.request_redraw();
        }
        surface.gpu.queue.present(picture);
        if is_on_wayland {
            self.visibility.expect_answer(Instant::now());
        }
        self.stale = false;
    }

    fn is_on_wayland(&self) -> bool {
        let display = self.events.display.display_handle();
        display.is_ok_and(|it| matches!(it.as_raw(), RawDisplayHandle::Wayland(_)))
    }

    /// Keeps the connection to the display open for as long as it lives.
    #[cfg(feature = "inspector")]
    pub(crate) fn display(&self) -> winit::event_loop::OwnedDisplayHandle {
        self.events.display.clone()
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn is_stale(&self) -> bool {
        self.stale
    }

    fn replace_lost_surface(&mut self) {
        // A window takes one surface at a time.
        drop(self.surface.take_if(|surface| surface.is_lost()));
        if self.surface.is_some() || self.retry.is_some_and(|due| Instant::now() < due) {
            return;
        }
        let complained = self.retry.is_some_and(|due| due.elapsed() < RETRY);
        self.retry = Some(Instant::now() + RETRY);
        match Surface::new(&self.native, &self.events.display, self.renderer.gpu()) {
            Ok(surface) => self.renderer.set_gpu(self.surface.insert(surface).gpu.clone()),
            Err(error) if !complained => log::warn!("the window cannot be drawn for now: {error}"),
            Err(_) => {}
        }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.renderer.set_active(false);
        if farewell::is_lost() {
            // Dropping these would talk to the display.
            std::mem::forget((self.surface.take(), Arc::clone(&self.native)));
            self.events.abandon();
        }
    }
}

fn logical_size(settings: &WindowSettings) -> LogicalSize<u32> {
    LogicalSize::new(settings.size.x, settings.size.y)
}

fn fullscreen(settings: &WindowSettings) -> Option<Fullscreen> {
    settings.fullscreen.then_some(Fullscreen::Borderless(None))
}

/// For the program that `rekindle export` writes.
#[doc(hidden)]
impl rekindle::Frontend for Window {
    fn start(
        app: &mut App,
        name: &str,
        settings: Option<&WindowSettings>,
    ) -> Result<Option<Self>, Error> {
        let renderer = Renderer::default();
        app.try_add_module(renderer.clone())?;
        settings.map(|settings| Self::open(name, settings, renderer)).transpose()
    }

    fn poll(&mut self, runner: &mut Runner) -> bool {
        self.follow(&runner.app, runner.settings.window());
        self.poll(&mut runner.input);
        !self.closed
    }

    fn show_frame(&mut self) {
        self.show_frame();
    }

    fn alert(title: &str, text: &str) {
        let dialog =
            native_dialog::DialogBuilder::message().set_level(native_dialog::MessageLevel::Error);
        // Linux may have no program for it. The terminal and the log have the same text.
        let _ = dialog.set_title(title).set_text(text).alert().show();
    }
}

impl std::fmt::Debug for Window {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Window").finish_non_exhaustive()
    }
}
