//! Finds out what a shader's variables need from the game.

use naga::{
    AddressSpace, Expression, GlobalVariable, Handle, ImageClass, ImageDimension, Module,
    ResourceBinding, ScalarKind, Statement, StorageAccess, TypeInner,
};
use rekindle_api::Error;
use rustc_hash::FxHashSet;

use super::compile::{Compiled, Joined};
use super::parameters::Layout;

/// With those of a mesh and the shadows, these stay within the 16 that any device has.
pub const MAX_TEXTURES: usize = 8;
/// The most bytes of the parameters, and of any other variable. A driver takes minutes over much more.
const MAX_SIZE: u32 = 16 << 10;

pub struct TextureUse {
    pub field: String,
    /// Whether it is wanted as its bytes are, and not as colours.
    pub is_numbers: bool,
}

/// Gives the game's variables their bindings, and refuses those that nothing could fill.
pub fn bind(compiled: &mut Compiled, joined: &Joined<'_>) -> Result<(), Error> {
    let Compiled { module, type_name, parameters, textures, .. } = compiled;
    for (handle, _) in module.overrides.iter() {
        if let Some(at) = joined.own(module.overrides.get_span(handle)) {
            return Err(joined
                .sources
                .error_at(at, "nothing sets an `override`; use a `const`, or a parameter"));
        }
    }
    check_sizes(module, joined)?;
    let (numbers, colors) = (
        textures_given_to(module, &["numbers_at", "bytes_at"]),
        textures_given_to(module, &["color_at"]),
    );
    let mut first_texture = None;
    for (handle, variable, span) in module.global_variables.iter_mut_span() {
        let Some(at) = joined.own(*span) else { continue };
        let (ty, refuse) =
            (&module.types[variable.ty], |cause: &str| joined.sources.error_at(at, cause));
        let binding = match (variable.space, &ty.inner) {
            (AddressSpace::Private, _) => continue,
            (AddressSpace::Uniform, TypeInner::Struct { .. }) if parameters.is_none() => {
                *parameters =
                    Some(Layout::of(&module.types, variable.ty).map_err(|cause| refuse(&cause))?);
                *type_name = type_name.take().or(ty.name.clone());
                // A uniform buffer would refuse an array of numbers, and most inner structs.
                variable.space = AddressSpace::Storage { access: StorageAccess::LOAD };
                0
            }
            (AddressSpace::Uniform, _) => {
                return Err(refuse("put all parameters in one struct, with one `var<uniform>`"));
            }
            (
                _,
                TypeInner::Image {
                    dim: ImageDimension::D2,
                    arrayed: false,
                    class: ImageClass::Sampled { kind: ScalarKind::Float, multi: false },
                },
            ) => {
                if textures.len() == MAX_TEXTURES {
                    return Err(refuse(&format!("a material has at most {MAX_TEXTURES} textures")));
                }
                let is_numbers = numbers.contains(&handle);
                if is_numbers && colors.contains(&handle) {
                    return Err(refuse(
                        "it is read both as colours and as numbers; declare a second texture, and give both the same handle",
                    ));
                }
                first_texture.get_or_insert(at);
                textures.push(TextureUse {
                    field: variable.name.clone().unwrap_or_default(),
                    is_numbers,
                });
                1 + textures.len() as u32
            }
            (_, TypeInner::Sampler { .. }) => {
                return Err(refuse(
                    "nothing sets this sampler; use `color_at`, or `material_sampler`",
                ));
            }
            _ => {
                return Err(refuse(
                    "a material can have only one `var<uniform>`, and textures of the type `texture_2d<f32>`",
                ));
            }
        };
        variable.binding = Some(ResourceBinding { group: 3, binding });
    }
    match first_texture.filter(|_| type_name.is_none()) {
        Some(at) => Err(joined
            .sources
            .error_at(at, "say which struct has this texture, with a line `#parameters TYPE`")),
        None => Ok(()),
    }
}

fn check_sizes(module: &Module, joined: &Joined<'_>) -> Result<(), Error> {
    let globals = module
        .global_variables
        .iter()
        .map(|(handle, it)| (it.ty, module.global_variables.get_span(handle)));
    let locals = module.functions.iter().flat_map(|(_, function)| {
        let all = &function.local_variables;
        all.iter().map(|(handle, it)| (it.ty, all.get_span(handle)))
    });
    for (ty, span) in globals.chain(locals) {
        let size = module.types[ty].inner.try_size(module.to_ctx());
        if let Some(at) = joined.own(span).filter(|_| size.is_none_or(|size| size > MAX_SIZE)) {
            return Err(joined
                .sources
                .error_at(at, "it takes over 16 KiB; put large tables in a texture"));
        }
    }
    Ok(())
}

/// The textures that reach the functions with these names, directly or through others.
fn textures_given_to(module: &Module, names: &[&str]) -> FxHashSet<Handle<GlobalVariable>> {
    let (mut textures, mut parameters) = (FxHashSet::default(), FxHashSet::default());
    // Each function comes after all that it calls.
    for (handle, function) in module.functions.iter() {
        if function.name.as_deref().is_some_and(|name| names.contains(&name)) {
            parameters.insert((handle, 0));
        }
        let mut statements = Vec::from_iter(&function.body);
        while let Some(statement) = statements.pop() {
            match statement {
                Statement::Block(block) => statements.extend(block),
                Statement::If { accept, reject, .. } => {
                    statements.extend(accept.iter().chain(reject))
                }
                Statement::Loop { body, continuing, .. } => {
                    statements.extend(body.iter().chain(continuing))
                }
                Statement::Switch { cases, .. } => {
                    statements.extend(cases.iter().flat_map(|case| &case.body))
                }
                Statement::Call { function: called, arguments, .. } => {
                    for (at, &argument) in (0..).zip(arguments) {
                        match function.expressions[argument] {
                            _ if !parameters.contains(&(*called, at)) => {}
                            Expression::GlobalVariable(texture) => _ = textures.insert(texture),
                            Expression::FunctionArgument(own) => {
                                _ = parameters.insert((handle, own))
                            }
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
    }
    textures
}
