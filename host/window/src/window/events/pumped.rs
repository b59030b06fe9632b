//! winit's event loop, run a turn at a time from the host's own.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rekindle::Error;
use rekindle::glam::DVec2;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop, OwnedDisplayHandle};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{Window, WindowAttributes, WindowId};

use super::reason;

/// How long the system may take to let a window be made.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Events {
    event_loop: Option<EventLoop<()>>,
    pub display: OwnedDisplayHandle,
    motion: DVec2,
}

/// One turn of the loop.
#[derive(Default)]
struct Turn {
    wanted: Option<WindowAttributes>,
    made: Option<Result<Window, Error>>,
    events: Vec<WindowEvent>,
    motion: DVec2,
}

impl ApplicationHandler for Turn {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(attributes) = self.wanted.take() {
            self.made = Some(event_loop.create_window(attributes).map_err(reason));
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.events.push(event);
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            self.motion += DVec2::from(delta);
        }
    }
}

impl Events {
    /// Connects to the display, and makes the one window.
    pub fn start(attributes: WindowAttributes) -> Result<(Self, Window), Error> {
        quietly(|| {
            let mut event_loop = EventLoop::new().map_err(reason)?;
            let (mut turn, start) =
                (Turn { wanted: Some(attributes), ..Turn::default() }, Instant::now());
            while turn.made.is_none() && start.elapsed() < PATIENCE {
                event_loop.pump_app_events(Some(Duration::from_millis(1)), &mut turn);
            }
            let window = turn.made.ok_or_else(|| Error::new("the display does not answer"))??;
            let display = event_loop.owned_display_handle();
            Ok((Self { event_loop: Some(event_loop), display, motion: DVec2::ZERO }, window))
        })
    }

    /// The events that have come, without waiting. The loss of the display closes the window.
    pub fn take(&mut self) -> Vec<WindowEvent> {
        let mut turn = Turn::default();
        let status =
            self.event_loop.as_mut().map(|it| it.pump_app_events(Some(Duration::ZERO), &mut turn));
        if !matches!(status, Some(PumpStatus::Continue)) {
            turn.events.push(WindowEvent::Destroyed);
        }
        self.motion += turn.motion;
        turn.events
    }

    /// How far the mouse has moved since the last call.
    pub fn take_motion(&mut self) -> DVec2 {
        std::mem::take(&mut self.motion)
    }

    /// Gives the connection up without closing it.
    pub fn abandon(&mut self) {
        std::mem::forget(self.event_loop.take());
    }
}

/// What wgpu makes a surface of.
pub fn surface_target(window: &Arc<Window>) -> wgpu::SurfaceTarget<'static> {
    Arc::clone(window).into()
}

/// Makes an error of a panic, which is how winit reports a missing system library.
fn quietly<T>(run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    panic::set_hook(hook);
    outcome.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Err(reason(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("winit panicked")))
    })
}
