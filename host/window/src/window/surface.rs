//! What a window is drawn on, through resizes and losses.

use std::sync::Arc;

use rekindle::Error;
use wgpu::{CurrentSurfaceTexture, DownlevelFlags, PresentMode, TextureFormat};
use winit::dpi::PhysicalSize;
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use super::events::surface_target;
use crate::gpu::{Gpu, Unfit, first_that_draws};

pub struct Surface {
    inner: wgpu::Surface<'static>,
    pub gpu: Gpu,
    config: wgpu::SurfaceConfiguration,
    /// Whether it must be configured before its next picture.
    outdated: bool,
    lost: bool,
}

/// Why a surface has nothing to draw on.
pub enum NoPicture {
    /// The driver was waited for in vain.
    TimedOut,
    /// The window is hidden or being resized, or the surface is lost.
    NotNow,
}

impl Surface {
    /// A surface on `former` if that still works, and else on another device.
    pub fn new(
        window: &Arc<Window>,
        display: &OwnedDisplayHandle,
        former: Option<Gpu>,
    ) -> Result<Self, Error> {
        let create = |instance: &wgpu::Instance| {
            instance.create_surface(surface_target(window)).map_err(Unfit::no_adapter)
        };
        if let Some(gpu) = former.filter(|gpu| !gpu.is_lost())
            && let Ok(inner) = create(&gpu.instance)
            && let Ok(surface) = Self::on(inner, gpu)
        {
            return Ok(surface);
        }
        // OpenGL presents only to the display that its instance was made for.
        let descriptor =
            || wgpu::InstanceDescriptor::new_with_display_handle(Box::new(display.clone()));
        first_that_draws(descriptor, |instance| {
            let inner = create(&instance)?;
            let gpu = Gpu::new(instance, Some(&inner))?;
            Self::on(inner, gpu)
        })
    }

    fn on(inner: wgpu::Surface<'static>, gpu: Gpu) -> Result<Self, Unfit> {
        let config = configuration(&inner, &gpu)
            .ok_or_else(|| Unfit::adapter(&gpu.adapter, "cannot show sRGB on this display"))?;
        Ok(Self { inner, gpu, config, outdated: true, lost: false })
    }

    /// Whether another must take its place.
    pub fn is_lost(&self) -> bool {
        self.lost || self.gpu.is_lost()
    }

    /// Whether presenting blocks until the display has shown the former picture.
    pub fn waits_for_display(&self) -> bool {
        self.config.present_mode == PresentMode::Fifo
    }

    /// The next picture to draw on, unless the window takes none now. `size` is not empty.
    pub fn acquire(&mut self, size: PhysicalSize<u32>) -> Result<wgpu::SurfaceTexture, NoPicture> {
        let most = self.gpu.device.limits().max_texture_dimension_2d;
        let size = (size.width.min(most), size.height.min(most));
        self.outdated |= size != (self.config.width, self.config.height);
        (self.config.width, self.config.height) = size;
        // A resize may fall between the two calls.
        for _ in 0..2 {
            // wgpu panics if a surface that was never configured is asked for a picture.
            if std::mem::take(&mut self.outdated)
                && !self.gpu.succeeds(|device| self.inner.configure(device, &self.config))
            {
                self.lost = true;
                break;
            }
            match self.inner.get_current_texture() {
                CurrentSurfaceTexture::Success(picture) => return Ok(picture),
                CurrentSurfaceTexture::Suboptimal(picture) => {
                    self.outdated = true;
                    return Ok(picture);
                }
                CurrentSurfaceTexture::Outdated => self.outdated = true,
                CurrentSurfaceTexture::Timeout => return Err(NoPicture::TimedOut),
                CurrentSurfaceTexture::Occluded => break,
                CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                    self.lost = true;
                    break;
                }
            }
        }
        Err(NoPicture::NotNow)
    }
}

fn configuration(surface: &wgpu::Surface<'_>, gpu: &Gpu) -> Option<wgpu::SurfaceConfiguration> {
    let offered = surface.get_capabilities(&gpu.adapter);
    let flags = gpu.adapter.get_downlevel_capabilities().flags;
    // The game blends in linear light and an overlay in sRGB, so each gets a view of its own.
    let plain = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
    let both = plain.into_iter().filter(|_| flags.contains(DownlevelFlags::SURFACE_VIEW_FORMATS));
    let mut formats = both.chain(plain.map(|format| format.add_srgb_suffix()));

    let mut config = surface.get_default_config(&gpu.adapter, 1, 1)?;
    config.format = formats.find(|format| offered.formats.contains(format))?;
    if !config.format.is_srgb() {
        config.view_formats.push(config.format.add_srgb_suffix());
    }
    // The host's clock sets the pace. A mailbox neither tears nor holds it up.
    config.present_mode = match offered.present_modes.contains(&PresentMode::Mailbox) {
        true => PresentMode::Mailbox,
        false => PresentMode::Fifo,
    };
    Some(config)
}
