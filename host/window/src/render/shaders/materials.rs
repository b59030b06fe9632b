//! Finds the values for an entity's shader, and keeps both on the device.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use rekindle_api::ModelNode;
use rekindle_api::prelude::*;
use rekindle_media::Version;

use super::Shaders;
use super::compile::{Compiled, compile};
use super::depth::on_large_stack;
use super::text::Sources;
use super::variables::TextureUse;
use crate::Gpu;
use crate::render::bindings::{Layouts, Sampling};
use crate::render::cache::Cache;
use crate::render::pipelines::Made;
use crate::render::resident::{DeviceTexture, Resident};

static PLACEHOLDER: LazyLock<Arc<Compiled>> = LazyLock::new(|| {
    let sources =
        Sources::gather("placeholder.wgsl", include_bytes!("placeholder.wgsl"), |_| Ok(Vec::new()));
    sources.and_then(|it| compile(&it)).expect("the placeholder is good WGSL").into()
});

/// What a material is drawn on.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Surface { pixelated: bool },
    Effect,
}

pub struct DeviceShader {
    pub compiled: Arc<Compiled>,
    pub module: wgpu::ShaderModule,
    pub pipelines: Made,
    /// Why the device has refused a pipeline, though the shader was found to be good.
    pub refusal: RefCell<Option<String>>,
}

/// A shader with its parameters and textures. Entities with equal ones have the very same.
pub struct DeviceMaterial {
    pub shader: Rc<DeviceShader>,
    pub group: wgpu::BindGroup,
}

#[derive(PartialEq, Eq, Hash)]
struct MaterialKey {
    shader: Version,
    parameters: Vec<u8>,
    textures: Vec<Version>,
    pixelated: bool,
}

pub struct Materials {
    gpu: Gpu,
    layouts: Layouts,
    loaded: Shaders,
    shaders: Cache<Version, DeviceShader>,
    materials: Cache<MaterialKey, DeviceMaterial>,
    /// What is wrong in this frame: each shader's path, and the cause.
    pub problems: BTreeSet<(String, String)>,
    former_problems: BTreeSet<(String, String)>,
}

impl Materials {
    pub fn new(gpu: &Gpu, layouts: &Layouts, loaded: Shaders) -> Self {
        Self {
            gpu: gpu.clone(),
            layouts: layouts.clone(),
            loaded,
            shaders: Cache::new(),
            materials: Cache::new(),
            problems: BTreeSet::new(),
            former_problems: BTreeSet::new(),
        }
    }

    pub fn begin_frame(&mut self) {
        self.former_problems = std::mem::take(&mut self.problems);
        self.materials.sweep(|_| false);
        self.shaders.sweep(
            |&version| !matches!(version, Version::Loaded(key) if self.loaded.get(key).is_none()),
        );
    }

    /// The material that an entity has, or that the instance of its model has.
    pub fn of(
        app: &App,
        entity: Entity,
        own: Option<&Material>,
        node: Option<&ModelNode>,
    ) -> Option<(Entity, Material)> {
        let inherited =
            || node.and_then(|node| Some((node.instance, *app.scene.get(node.instance)?)));
        own.map(|own| (entity, *own)).or_else(inherited).filter(|(_, it)| it.shader != Handle::NONE)
    }

    /// There is none while its files are read for the first time.
    pub fn find(
        &mut self,
        (app, resident): (&App, &mut Resident),
        (entity, Material { shader: handle }): (Entity, Material),
        purpose: Use,
    ) -> Option<Rc<DeviceMaterial>> {
        let info = app.assets.info(handle);
        let path = info.as_ref().map_or_else(|| format!("{handle:?}"), |info| info.path.clone());
        let loaded = app
            .assets
            .get(handle)
            .and_then(|it| Some((Version::Loaded(it.key), self.loaded.get(it.key)?)));
        match info.map(|info| info.state) {
            // The asset server has logged this.
            Some(LoadState::Failed(cause)) => _ = self.problems.insert((path.clone(), cause)),
            Some(LoadState::Loading) if loaded.is_none() => return None,
            None => self.note(&path, "it is no `Shader` of this game".into()),
            _ => {}
        }
        let (version, compiled) =
            loaded.unwrap_or_else(|| (Version::Placeholder, Arc::clone(&PLACEHOLDER)));
        let shader = self.shaders.get(version, || upload(&self.gpu, compiled));

        let mut mismatches = Vec::from_iter(shader.refusal.borrow().clone());
        if version != Version::Placeholder {
            mismatches.extend(missing_function(&shader.compiled, purpose));
        }
        let (parameters, textures) = values(app, entity, &shader.compiled, &mut mismatches);
        mismatches.into_iter().for_each(|cause| self.note(&path, cause));
        let uploaded = textures.into_iter().zip(&shader.compiled.textures).map(|(handle, used)| {
            match used.is_numbers {
                true => resident.numbers(app, handle),
                false => resident.texture(app, handle),
            }
        });
        let textures: Vec<Rc<DeviceTexture>> = uploaded.collect::<Option<_>>()?;

        let pixelated = purpose == Use::Surface { pixelated: true };
        let key = MaterialKey {
            shader: version,
            parameters: parameters.clone(),
            textures: textures.iter().map(|texture| texture.version).collect(),
            pixelated,
        };
        Some(self.materials.get(key, || {
            let buffer = self.gpu.filled_buffer(&parameters, wgpu::BufferUsages::STORAGE);
            let sampler = resident.sampler(Sampling { pixelated, repeats: true }.sampler());
            let views =
                textures.iter().map(|it| &it.view).chain(std::iter::repeat(&resident.white));
            DeviceMaterial {
                shader,
                group: self.layouts.parameter_group(&self.gpu, &buffer, &sampler, views),
            }
        }))
    }

    fn note(&mut self, path: &str, cause: String) {
        let problem = (path.to_owned(), cause);
        if !self.problems.contains(&problem) && !self.former_problems.contains(&problem) {
            warn!(target: "renderer", "`{path}` does not fit: {}", problem.1);
        }
        self.problems.insert(problem);
    }
}

fn upload(gpu: &Gpu, compiled: Arc<Compiled>) -> DeviceShader {
    let (module, refusal) = on_large_stack(|| {
        let source = wgpu::ShaderSource::Naga(Cow::Owned(compiled.module.clone()));
        gpu.attempt(|device| {
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
        })
    });
    DeviceShader { compiled, module, pipelines: Made::default(), refusal: refusal.into() }
}

fn missing_function(shader: &Compiled, purpose: Use) -> Option<String> {
    match purpose {
        Use::Effect if !shader.has_effect => {
            Some("it is on a camera, and has no `fn effect`".into())
        }
        Use::Surface { .. } if !shader.has_vertex && !shader.has_surface => {
            Some("it is on a mesh or a sprite, and has no `fn surface` or `fn vertex`".into())
        }
        _ => None,
    }
}

/// The bytes of an entity's parameters, and its textures. What is missing is zero, or white.
fn values(
    app: &App,
    entity: Entity,
    shader: &Compiled,
    mismatches: &mut Vec<String>,
) -> (Vec<u8>, Vec<Handle<Texture>>) {
    let size = shader.parameters.as_ref().map_or(16, |layout| layout.size.next_multiple_of(16));
    let (mut bytes, mut textures) = (vec![0; size], vec![Handle::NONE; shader.textures.len()]);
    let Some(name) = &shader.type_name else { return (bytes, textures) };
    let component = format!("{entity}/{name}");
    let address = match app.has_value(&component) {
        Ok(true) => &component,
        _ => name,
    };
    let value = match app.get_value(address) {
        Ok(value) => value,
        Err(cause) => {
            mismatches
                .push(format!("it needs a `{name}` on its entity or as a resource, and {cause}"));
            return (bytes, textures);
        }
    };
    if let Some(layout) = &shader.parameters {
        layout.write(&|| name.clone(), &value, &mut bytes, mismatches);
    }
    for (TextureUse { field, .. }, texture) in shader.textures.iter().zip(&mut textures) {
        // The handle as a whole would be given as its file's path.
        let id = app.get_value(&format!("{address}.{field}.id"));
        match id.and_then(|id| Value::Struct(vec![("id".into(), id)]).to()) {
            Ok(handle) => *texture = handle,
            Err(_) => mismatches.push(format!("the shader has the texture `{field}`, and `{name}` has no `Handle<Texture>` of that name")),
        }
    }
    (bytes, textures)
}
