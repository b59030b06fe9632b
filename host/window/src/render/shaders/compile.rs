//! Joins a game's shader to the renderer's, and checks the whole.

use std::sync::LazyLock;

use naga::valid::{Capabilities, EntryPointError, ValidationError, ValidationFlags, Validator};
use naga::{Expression, Literal, Module, Span};
use rekindle_api::__host::Attached;
use rekindle_api::Error;
use rustc_hash::FxHashSet;

use super::depth::{on_large_stack, too_deep_at};
use super::parameters::Layout;
use super::text::Sources;
use super::tokens::{self, Token, with_prefix, without_comments};
use super::variables::{TextureUse, bind};

/// What the names of `scene.wgsl` begin with in a material's shader.
pub const PREFIX: &str = "rk_";

/// The functions that a shader may have: each one's name, its form, and what it does if it is left out.
const FUNCTIONS: [(&str, &str, &str); 3] = [
    ("vertex", "fn vertex(in: Vertex) -> Vertex", "{ return in; }"),
    ("surface", "fn surface(in: Surface) -> Surface", "{ return in; }"),
    ("effect", "fn effect(uv: vec2f) -> vec4f", "{ return screen_at(uv); }"),
];

static COMMON: LazyLock<String> = LazyLock::new(|| {
    let [scene, interface] = [include_str!("../scene.wgsl"), include_str!("interface.wgsl")]
        .map(|text| without_comments(text).expect("the renderer's own comments end"));
    with_prefix(&scene, PREFIX) + &interface
});

pub struct Compiled {
    pub module: Module,
    /// The name of the type that has its parameters and textures.
    pub type_name: Option<String>,
    pub parameters: Option<Layout>,
    /// In the order of their bindings.
    pub textures: Vec<TextureUse>,
    pub has_vertex: bool,
    pub has_surface: bool,
    pub has_effect: bool,
    pub is_transparent: bool,
}

impl Attached for Compiled {}

/// The game's files, and where they start in all that is compiled.
pub struct Joined<'a> {
    pub sources: &'a Sources,
    /// The names at the top level of those.
    declared: Vec<Token<'a>>,
    text: String,
    start: usize,
}

impl Joined<'_> {
    /// Where a span is in the game's files, if it is in them.
    pub fn own(&self, span: Span) -> Option<usize> {
        span.to_range()?.start.checked_sub(self.start)
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.declared.iter().find(|it| it.1 == name).map(|it| it.0)
    }

    /// An error at the first of these spans that is in the game's files. One that is only in the renderer's text
    /// comes from a function of the wrong form.
    fn error(&self, spans: &[Span], cause: &str) -> Error {
        let cause = without_handles(cause);
        if let Some(at) = spans.iter().find_map(|&span| self.own(span)) {
            return self.sources.error_at(at, cause);
        }
        let line_of =
            |span: &Span| self.text.lines().nth(span.location(&self.text).line_number as usize - 1);
        let lines: Vec<_> = spans.iter().filter_map(line_of).collect();
        let defined =
            FUNCTIONS.iter().filter_map(|(name, form, _)| Some((self.place_of(name)?, name, form)));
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
    if let Some(at) = too_deep_at(&sources.code) {
        let cause = "this is too long or too deeply nested for one statement; split it with `let`, or use a `switch`";
        return Err(sources.error_at(at, cause));
    }
    on_large_stack(|| join_and_check(sources))
}

fn join_and_check(sources: &Sources) -> Result<Compiled, Error> {
    let declared = tokens::declared(&sources.code);
    check_names(sources, &declared)?;
    let has = FUNCTIONS.map(|(name, ..)| declared.iter().any(|it| it.1 == name));
    let mut text = COMMON.clone();
    for ((_, form, body), _) in FUNCTIONS.iter().zip(has).filter(|(_, is_there)| !is_there) {
        text += &format!("{form} {body}\n");
    }
    let joined = Joined { sources, declared, start: text.len(), text: text + &sources.text };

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
        is_transparent: is_transparent(&module, &joined)?,
        module,
        type_name: sources.parameters.clone(),
        parameters: None,
        textures: Vec::new(),
        has_vertex,
        has_surface,
        has_effect,
    };
    bind(&mut compiled, &joined)?;

    validate(&compiled.module, &joined)?;
    Ok(compiled)
}

/// A name of the game's would take the place of WGSL's own in the renderer's functions too.
fn check_names(sources: &Sources, declared: &[Token<'_>]) -> Result<(), Error> {
    static TAKEN: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        tokens::called(&COMMON)
            .into_iter()
            .filter(|name| FUNCTIONS.iter().all(|it| it.0 != *name))
            .collect()
    });
    match declared.iter().find(|(_, name)| TAKEN.contains(name)) {
        Some(&(at, name)) => Err(sources
            .error_at(at, format!("`{name}` is built in; delete yours, or give it another name"))),
        None => Ok(()),
    }
}

fn is_transparent(module: &Module, joined: &Joined<'_>) -> Result<bool, Error> {
    let found = module.constants.iter().find(|(_, it)| it.name.as_deref() == Some("TRANSPARENT"));
    match (found.map(|(_, it)| &module.global_expressions[it.init]), joined.place_of("TRANSPARENT"))
    {
        (Some(&Expression::Literal(Literal::Bool(is_on))), _) => Ok(is_on),
        (_, Some(at)) => {
            Err(joined.sources.error_at(at, "write `const TRANSPARENT = true;`, or `false`"))
        }
        (_, None) => Ok(false),
    }
}

fn validate(module: &Module, joined: &Joined<'_>) -> Result<(), Error> {
    let mut validator =
        Validator::new(ValidationFlags::all(), Capabilities::SHADER_FLOAT16_IN_FLOAT32);
    let Err(error) = validator.validate(module) else { return Ok(()) };
    if let ValidationError::EntryPoint {
        source: EntryPointError::ForbiddenStageOperations, ..
    } = error.as_inner()
    {
        let cause = "`vertex` uses what only works for pixels, such as `color_at`, `textureSample`, `dpdx` or \
                     `discard`; read a texture with `numbers_at` or `textureSampleLevel`";
        return Err(joined.sources.error_at(joined.place_of("vertex").unwrap_or(0), cause));
    }
    let first: &dyn std::error::Error = error.as_inner();
    let all = std::iter::successors(Some(first), |cause| cause.source());
    // The outer causes only count naga's expressions, or name the renderer's functions.
    let cause = all.last().unwrap_or(first).to_string();
    // The last span is the narrowest.
    let mut spans: Vec<_> = error.spans().map(|(span, _)| *span).collect();
    spans.reverse();
    Err(joined.error(&spans, &cause))
}

/// Leaves out the words, such as `[9]`, by which naga counts its expressions and types.
fn without_handles(cause: &str) -> String {
    let is_handle = |word: &str| {
        let number = word
            .trim_end_matches([',', '.', ':'])
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'));
        number.is_some_and(|it| it.parse::<u32>().is_ok())
    };
    Vec::from_iter(cause.split(' ').filter(|word| !is_handle(word))).join(" ")
}
