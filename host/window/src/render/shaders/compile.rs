//! Joins a game's shader to the renderer's, checks the whole, and finds out what it needs.

use std::sync::LazyLock;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{
    AddressSpace, Expression, ImageClass, ImageDimension, Literal, Module, ResourceBinding,
    ScalarKind, Span, TypeInner,
};
use rekindle_api::__host::Attached;
use rekindle_api::Error;

use super::parameters::Layout;
use super::text::{Sources, with_prefix};

/// What the names of `scene.wgsl` begin with in a material's shader.
pub const PREFIX: &str = "rk_";
/// With those of a mesh and the shadows, these stay within the 16 that any device has.
pub const MAX_TEXTURES: usize = 8;
/// The most bytes of parameters that any device takes.
const MAX_PARAMETERS: u32 = 16 << 10;

/// The functions that a shader may have: each one's name, its form, and what it does if it is left out.
const FUNCTIONS: [(&str, &str, &str); 3] = [
    ("vertex", "fn vertex(in: Vertex) -> Vertex", "{ return in; }"),
    ("surface", "fn surface(in: Surface) -> Surface", "{ return in; }"),
    ("effect", "fn effect(uv: vec2f) -> vec4f", "{ return screen_at(uv); }"),
];

static COMMON: LazyLock<String> = LazyLock::new(|| {
    with_prefix(include_str!("../scene.wgsl"), PREFIX) + include_str!("interface.wgsl")
});

pub struct Compiled {
    pub module: Module,
    /// The name of the type that has its parameters and textures.
    pub type_name: Option<String>,
    pub parameters: Option<Layout>,
    /// In the order of their bindings.
    pub textures: Vec<String>,
    pub has_vertex: bool,
    pub has_surface: bool,
    pub has_effect: bool,
    pub is_transparent: bool,
}

impl Attached for Compiled {}

/// The game's files, and where they start in all that is compiled.
struct Joined<'a> {
    sources: &'a Sources,
    text: String,
    start: usize,
}

impl Joined<'_> {
    /// Where a span is in the game's files, if it is in them.
    fn own(&self, span: Span) -> Option<usize> {
        span.to_range()?.start.checked_sub(self.start)
    }

    /// An error at the first of these spans that is in the game's files. One that is only in the renderer's text
    /// comes from a function of the wrong form.
    fn error(&self, spans: &[Span], cause: &str) -> Error {
        if let Some(at) = spans.iter().find_map(|&span| self.own(span)) {
            return self.sources.error_at(at, cause);
        }
        let line_of =
            |span: &Span| self.text.lines().nth(span.location(&self.text).line_number as usize - 1);
        let lines: Vec<_> = spans.iter().filter_map(line_of).collect();
        let defined = FUNCTIONS
            .iter()
            .filter_map(|(name, form, _)| Some((self.sources.function(name)?, name, form)));
        let is_called = |name: &str| lines.iter().any(|line| line.contains(&format!(" {name}(")));
        match defined.min_by_key(|(_, name, _)| !is_called(name)) {
            Some((at, _, form)) => {
                self.sources.error_at(at, format!("{cause}; its form must be `{form}`"))
            }
            None => self.sources.error_at(0, cause),
        }
    }
}

pub fn compile(sources: &Sources) -> Result<Compiled, Error> {
    let has = FUNCTIONS.map(|(name, ..)| sources.function(name).is_some());
    let mut text = COMMON.clone();
    for ((_, form, body), _) in FUNCTIONS.iter().zip(has).filter(|(_, is_there)| !is_there) {
        text += &format!("{form} {body}\n");
    }
    let joined = Joined { sources, start: text.len(), text: text + &sources.text };

    let module = naga::front::wgsl::parse_str(&joined.text).map_err(|error| {
        let notes: String = error.notes().map(|note| format!("; {note}")).collect();
        let spans: Vec<_> = error.labels().map(|(span, _)| span).collect();
        joined.error(&spans, &format!("{}{notes}", error.message()))
    })?;
    if !has.contains(&true) {
        let forms = FUNCTIONS.map(|(_, form, _)| format!("`{form}`")).join(", ");
        return Err(sources.error_at(0, format!("it draws nothing; give it one of {forms}")));
    }
    let [has_vertex, has_surface, has_effect] = has;
    let mut compiled = Compiled {
        is_transparent: is_transparent(&module),
        module,
        type_name: sources.parameters.clone(),
        parameters: None,
        textures: Vec::new(),
        has_vertex,
        has_surface,
        has_effect,
    };
    bind(&mut compiled, &joined)?;

    let mut validator =
        Validator::new(ValidationFlags::all(), Capabilities::SHADER_FLOAT16_IN_FLOAT32);
    validator.validate(&compiled.module).map_err(|error| {
        let first: &dyn std::error::Error = error.as_inner();
        let all = std::iter::successors(Some(first), |cause| cause.source());
        // The outer causes only count naga's expressions, or name the renderer's functions.
        let cause = all.last().unwrap_or(first).to_string();
        // The last span is the narrowest.
        let mut spans: Vec<_> = error.spans().map(|(span, _)| *span).collect();
        spans.reverse();
        joined.error(&spans, &cause)
    })?;
    Ok(compiled)
}

fn is_transparent(module: &Module) -> bool {
    module.constants.iter().any(|(_, constant)| {
        constant.name.as_deref() == Some("TRANSPARENT")
            && module.global_expressions[constant.init] == Expression::Literal(Literal::Bool(true))
    })
}

/// Gives the game's variables their bindings, and refuses those that nothing could fill.
fn bind(compiled: &mut Compiled, joined: &Joined<'_>) -> Result<(), Error> {
    let Compiled { module, type_name, parameters, textures, .. } = compiled;
    for (handle, _) in module.overrides.iter() {
        if let Some(at) = joined.own(module.overrides.get_span(handle)) {
            return Err(joined
                .sources
                .error_at(at, "nothing sets an `override`; use a `const`, or a parameter"));
        }
    }
    let mut first_texture = None;
    for (_, variable, span) in module.global_variables.iter_mut_span() {
        let Some(at) = joined.own(*span) else { continue };
        let (ty, refuse) =
            (&module.types[variable.ty], |cause: &str| joined.sources.error_at(at, cause));
        let binding = match (variable.space, &ty.inner) {
            (AddressSpace::Private, _) => continue,
            (AddressSpace::Uniform, &TypeInner::Struct { span: size, .. })
                if parameters.is_none() =>
            {
                if size > MAX_PARAMETERS {
                    return Err(refuse(
                        "its parameters take over 16 KiB; put large tables in a texture",
                    ));
                }
                *parameters =
                    Some(Layout::of(&module.types, variable.ty).map_err(|cause| refuse(&cause))?);
                *type_name = type_name.take().or(ty.name.clone());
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
                first_texture.get_or_insert(at);
                textures.push(variable.name.clone().unwrap_or_default());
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
