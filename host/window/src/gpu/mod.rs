//! The graphics device.

mod backends;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use rekindle_api::Error;

use crate::Image;
pub(crate) use backends::{Unfit, first_that_draws};

/// A graphics device, which the window and the renderer share. Clones are the same device.
///
/// Its errors are logged, and never panic. wgpu's variables, such as `WGPU_POWER_PREF`, count.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// What surfaces are made from.
    pub instance: wgpu::Instance,
    /// The card and its driver.
    pub adapter: wgpu::Adapter,
    /// What resources are made from.
    pub device: wgpu::Device,
    /// Where work is sent.
    pub queue: wgpu::Queue,
    lost: Arc<AtomicBool>,
    has_failed_before: Arc<AtomicBool>,
}

impl Gpu {
    /// A device that can draw to `surface`, if one is given.
    pub(crate) fn new(
        instance: wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<Self, Unfit> {
        let adapter = backends::adapter(&instance, surface)?;
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Unfit::adapter(&adapter, format!("gave no device: {error}")))?;
        backends::check_compiler(&adapter, &device)?;
        let wgpu::AdapterInfo { name, backend, .. } = adapter.get_info();
        log::debug!(target: "rekindle", "drawing with `{name}` through {backend}");

        let has_failed_before = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&has_failed_before);
        device.on_uncaptured_error(Arc::new(move |error| log_failure(&error, &flag)));
        let lost = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        Ok(Self { instance, adapter, device, queue, lost, has_failed_before })
    }

    /// A device for drawing without a window.
    pub fn headless() -> Result<Self, Error> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle;
        first_that_draws(descriptor, |instance| Self::new(instance, None))
    }

    /// Whether the device has gone, as after a driver's reset. Only a new one draws again.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    /// Makes a call that returns no error of its own, and says whether it worked. This waits for
    /// all drawing, since wgpu tells of a lost device only then.
    pub(crate) fn succeeds(&self, call: impl FnOnce(&wgpu::Device)) -> bool {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};

        let mut scopes =
            [Validation, Internal, OutOfMemory].map(|it| self.device.push_error_scope(it));
        call(&self.device);
        scopes.reverse();
        let errors = scopes.map(|scope| pollster::block_on(scope.pop()));
        if let Some(error) = errors.iter().flatten().next() {
            log_failure(error, &self.has_failed_before);
            return false;
        }
        self.wait().is_ok() && !self.is_lost()
    }

    /// Makes something, and also gives why the device has refused it, if it has.
    pub(crate) fn attempt<T>(&self, make: impl FnOnce(&wgpu::Device) -> T) -> (T, Option<String>) {
        let outer = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let inner = self.device.push_error_scope(wgpu::ErrorFilter::Internal);
        let made = make(&self.device);
        let error = pollster::block_on(inner.pop()).or(pollster::block_on(outer.pop()));
        (made, error.map(|error| format!("the graphics device has refused it: {error}")))
    }

    /// Waits for all drawing. wgpu panics if the driver fails meanwhile, which counts as the loss
    /// of the device.
    fn wait(&self) -> Result<(), String> {
        let poll = || self.device.poll(wgpu::PollType::wait_indefinitely());
        match panic::catch_unwind(AssertUnwindSafe(poll)) {
            Ok(outcome) => outcome.map(drop).map_err(|error| error.to_string()),
            Err(_) => {
                self.lost.store(true, Ordering::Relaxed);
                Err("the graphics device is lost".into())
            }
        }
    }

    /// Waits for all drawing, and fetches a texture. It needs `COPY_SRC`, and 8-bit RGBA or BGRA.
    pub fn read(&self, texture: &wgpu::Texture) -> Result<Image, Error> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(format!("the picture was not read: {cause}"))
        };
        let swapped = match texture.format().remove_srgb_suffix() {
            wgpu::TextureFormat::Rgba8Unorm => false,
            wgpu::TextureFormat::Bgra8Unorm => true,
            other => return Err(failed(&format!("it is in {other:?}, and not in RGBA or BGRA"))),
        };
        if !texture.usage().contains(wgpu::TextureUsages::COPY_SRC) {
            return Err(failed(&"its texture lacks the usage `COPY_SRC`"));
        }
        let (width, height) = (texture.width(), texture.height());
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.buffer(
            u64::from(stride) * u64::from(height),
            wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        );
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        self.queue.submit([encoder.finish()]);

        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        // Another thread's poll may have taken the callback, and not yet have run it.
        loop {
            self.wait().map_err(|it| failed(&it))?;
            match mapped.recv_timeout(Duration::from_millis(10)) {
                Err(RecvTimeoutError::Timeout) if !self.is_lost() => {}
                outcome => break outcome.map_err(|it| failed(&it))?.map_err(|it| failed(&it))?,
            }
        }
        let mut rgba = Vec::with_capacity(width as usize * height as usize * 4);
        let rows = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        for row in rows.chunks(stride as usize) {
            rgba.extend_from_slice(&row[..width as usize * 4]);
        }
        if swapped {
            rgba.chunks_exact_mut(4).for_each(|pixel| pixel.swap(0, 2));
        }
        Ok(Image { width, height, rgba })
    }

    pub(crate) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub(crate) fn filled_buffer(&self, bytes: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let buffer = self.buffer(bytes.len() as u64, usage | wgpu::BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    /// A flat texture, with so many levels of detail and so many samples a pixel.
    pub(crate) fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
        [mip_level_count, sample_count]: [u32; 2],
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        })
    }

    /// Fills a rectangle of one level of a texture.
    pub(crate) fn write_texture(
        &self,
        texture: &wgpu::Texture,
        (mip_level, [x, y]): (u32, [u32; 2]),
        [width, height]: [u32; 2],
        texels: &[u8],
    ) {
        let origin = wgpu::Origin3d { x, y, z: 0 };
        let bytes_per_row = Some((texels.len() / height as usize) as u32);
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() },
            texels,
            wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
}

/// Only a device's first failure is logged as an error, since it tends to come again in each frame.
fn log_failure(error: &wgpu::Error, has_failed_before: &AtomicBool) {
    let again = has_failed_before.swap(true, Ordering::Relaxed);
    let level = if again { log::Level::Debug } else { log::Level::Error };
    log::log!(target: "rekindle", level, "the graphics device failed: {error}");
}
