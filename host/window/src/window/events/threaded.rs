//! winit's event loop on a thread of its own, for Windows.
//!
//! While the player holds the title bar or an edge, or has the window's menu open, Windows keeps the
//! window's thread in a loop of its own. Frames on that thread would stop for as long.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use rekindle::Error;
use rekindle::glam::DVec2;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop, OwnedDisplayHandle};
use winit::platform::windows::{EventLoopBuilderExtWindows, WindowExtWindows};
use winit::raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle,
};
use winit::window::{Window, WindowAttributes, WindowId};

use super::reason;

/// The thread ends when the window is dropped. It never waits for the thread that draws, which
/// DirectX requires, since presenting may send the window a message and wait for the answer.
pub struct Events {
    events: Option<Receiver<WindowEvent>>,
    pub display: OwnedDisplayHandle,
    motions: Receiver<DVec2>,
}

struct Forwarder {
    wanted: Option<WindowAttributes>,
    made: Sender<Result<(Window, OwnedDisplayHandle), Error>>,
    events: Sender<WindowEvent>,
    motions: Sender<DVec2>,
}

impl ApplicationHandler for Forwarder {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some(attributes) = self.wanted.take() else { return };
        let window = event_loop.create_window(attributes).map_err(reason);
        if window.is_err() {
            event_loop.exit();
        }
        let _ = self.made.send(window.map(|window| (window, event_loop.owned_display_handle())));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::Destroyed {
            event_loop.exit();
        }
        let _ = self.events.send(event);
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            let _ = self.motions.send(DVec2::from(delta));
        }
    }
}

impl Events {
    /// Starts the thread, and has it make the one window.
    pub fn start(attributes: WindowAttributes) -> Result<(Self, Window), Error> {
        let ((made, outcome), (sender, events)) = (mpsc::channel(), mpsc::channel());
        let (mover, motions) = mpsc::channel();
        let mut forwarder =
            Forwarder { wanted: Some(attributes), made, events: sender, motions: mover };
        let run = move || {
            let event_loop = EventLoop::builder().with_any_thread(true).build();
            if let Err(error) = event_loop.and_then(|it| it.run_app(&mut forwarder)) {
                let _ = forwarder.made.send(Err(reason(error)));
            }
        };
        std::thread::Builder::new().name("rekindle-window".into()).spawn(run).map_err(reason)?;
        let (window, display) = outcome.recv().map_err(|_| reason("winit panicked"))??;
        Ok((Self { events: Some(events), display, motions }, window))
    }

    /// The events that have come, without waiting. The end of the thread closes the window.
    pub fn take(&mut self) -> Vec<WindowEvent> {
        let mut events = Vec::new();
        loop {
            match self.events.as_ref().map(Receiver::try_recv) {
                Some(Ok(event)) => events.push(event),
                Some(Err(TryRecvError::Empty)) => return events,
                Some(Err(TryRecvError::Disconnected)) | None => {
                    events.push(WindowEvent::Destroyed);
                    return events;
                }
            }
        }
    }

    /// How far the mouse has moved since the last call.
    pub fn take_motion(&mut self) -> DVec2 {
        self.motions.try_iter().sum()
    }

    /// Stops listening to a window that is lost.
    pub fn abandon(&mut self) {
        self.events = None;
    }
}

/// What wgpu makes a surface of.
pub fn surface_target(window: &Arc<Window>) -> wgpu::SurfaceTarget<'static> {
    Drawable(Arc::clone(window)).into()
}

/// A window that gives its handle on any thread, which winit's does only on its own.
struct Drawable(Arc<Window>);

impl HasWindowHandle for Drawable {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        // SAFETY: only wgpu gets the handle, to make a surface and present to it. DXGI, Vulkan and
        // WGL all allow that on another thread than the window's, and wgpu's surfaces are `Send`.
        unsafe { self.0.window_handle_any_thread() }
    }
}

impl HasDisplayHandle for Drawable {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        self.0.display_handle()
    }
}
