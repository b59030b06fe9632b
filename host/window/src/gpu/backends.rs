//! The order in which the system's graphics interfaces are tried, and what an adapter must offer.

use rekindle_api::Error;
use wgpu::{Backends, DownlevelFlags, ErrorFilter, InstanceDescriptor};

/// An instance is made for each in turn, so no OpenGL driver is loaded where another one draws.
const ORDER: [Backends; 4] = [Backends::METAL, Backends::VULKAN, Backends::DX12, Backends::GL];

const WAY_OUT: &str = if cfg!(windows) {
    "update the graphics card's driver to one with DirectX 12, Vulkan or OpenGL 4.3"
} else if cfg!(target_os = "macos") {
    "it takes a Mac with Metal, which some virtual machines lack"
} else {
    "install a driver for Vulkan or OpenGL 4.3, such as Mesa's (mesa-vulkan-drivers on Debian)"
};

/// Why nothing can be drawn through an instance.
pub enum Unfit {
    NoAdapter,
    /// What is wrong with the adapter that it has.
    Adapter(String),
}

impl Unfit {
    /// For an error that means only that a driver is absent.
    pub fn no_adapter(error: impl std::fmt::Display) -> Self {
        log::debug!(target: "rekindle", "{error}");
        Self::NoAdapter
    }

    pub fn adapter(adapter: &wgpu::Adapter, flaw: impl std::fmt::Display) -> Self {
        Self::Adapter(format!("`{}` {flaw}", adapter.get_info().name))
    }
}

/// What `open` makes of the first instance that it can use. `WGPU_BACKEND` narrows the choice.
pub fn first_that_draws<T>(
    descriptor: impl Fn() -> InstanceDescriptor,
    mut open: impl FnMut(wgpu::Instance) -> Result<T, Unfit>,
) -> Result<T, Error> {
    let allowed = wgpu::Instance::enabled_backend_features() & Backends::all().with_env();
    let mut first_flaw = None;
    for backends in ORDER.into_iter().filter(|&it| allowed.contains(it)) {
        // The default asks for validation layers in a debug build, which is how games are made.
        let plain = InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor() };
        match open(wgpu::Instance::new(InstanceDescriptor { backends, ..plain.with_env() })) {
            Ok(opened) => return Ok(opened),
            Err(Unfit::Adapter(flaw)) => first_flaw = first_flaw.or(Some(flaw)),
            Err(Unfit::NoAdapter) => {}
        }
    }
    Err(Error::new(match first_flaw {
        Some(flaw) => format!("the graphics adapter {flaw}; {WAY_OUT}"),
        None => format!("there is no graphics adapter; {WAY_OUT}"),
    }))
}

/// The best adapter of an instance, if it can run the renderer's shader.
pub fn adapter(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface>,
) -> Result<wgpu::Adapter, Unfit> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env()
            .unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    };
    let adapter =
        pollster::block_on(instance.request_adapter(&options)).map_err(Unfit::no_adapter)?;
    let flags = adapter.get_downlevel_capabilities().flags;
    if !flags.contains(DownlevelFlags::VERTEX_STORAGE) {
        return Err(Unfit::adapter(&adapter, "has no storage buffers in vertex shaders"));
    }
    Ok(adapter)
}

/// Fails if a device makes no pipeline of the simplest shader. DirectX leaves compiling to a library
/// of the system's, and with one that is too old, such as Wine 8's, the window would stay black.
pub fn check_compiler(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Result<(), Unfit> {
    const SHADER: &str = "@vertex fn main() -> @builtin(position) vec4f { return vec4f(); }";
    let scopes =
        [ErrorFilter::Validation, ErrorFilter::Internal].map(|it| device.push_error_scope(it));
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let compilation_options = Default::default();
    let _ = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options, buffers: &[] },
        fragment: None,
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: wgpu::TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Always),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let [outer, inner] = scopes;
    let errors = [inner, outer].map(|scope| pollster::block_on(scope.pop()));
    let Some(error) = errors.into_iter().flatten().next() else { return Ok(()) };
    log::debug!(target: "rekindle", "{error}");
    Err(Unfit::adapter(adapter, "compiles no shaders"))
}
