//! Reads a type and its `#[reflect]` attributes.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::ParseBuffer;
use syn::{Attribute, Data, DeriveInput, Error, Lit, LitStr, Member, Path, Result, Token};

pub struct Type<'a> {
    pub input: &'a DeriveInput,
    pub options: Options,
    /// The contents of its `repr` attributes.
    pub repr: String,
    pub shape: Shape<'a>,
}

pub enum Shape<'a> {
    Struct(Vec<Field<'a>>),
    Enum(Vec<Variant<'a>>),
}

pub struct Variant<'a> {
    pub ident: &'a syn::Ident,
    pub name: String,
    pub was: Vec<String>,
    pub fields: Vec<Field<'a>>,
    pub discriminant: Option<TokenStream>,
}

pub struct Field<'a> {
    pub member: Member,
    pub name: String,
    pub ty: &'a syn::Type,
    pub was: Vec<String>,
    pub carry: Carry,
}

/// How a field gets across a reload.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Carry {
    #[default]
    Reflect,
    Skip,
    Serde,
}

#[derive(Default)]
pub struct Options {
    pub name: Option<String>,
    pub was: Vec<String>,
    pub default: bool,
    pub migrate: Option<Path>,
    pub krate: Option<Path>,
    carry: Carry,
    range: Option<[f64; 2]>,
}

const ON_TYPE: &[&str] = &["name", "was", "default", "migrate", "crate"];
const ON_FIELD: &[&str] = &["was", "skip", "serde", "range"];
const ON_VARIANT: &[&str] = &["was"];

impl<'a> Type<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            return Err(Error::new_spanned(
                lifetime,
                "state cannot borrow, since it outlives the code that made it; own the data",
            ));
        }
        let mut repr = String::new();
        for attr in input.attrs.iter().filter(|attr| attr.path().is_ident("repr")) {
            let hints = attr.meta.require_list()?.tokens.to_string();
            if hints.contains("packed") {
                return Err(Error::new_spanned(
                    attr,
                    "the fields of a packed type cannot be borrowed; remove `packed`, or hold \
                     the type in a `#[reflect(serde)]` field",
                ));
            }
            repr = format!("{repr}{hints},");
        }
        let shape = match &input.data {
            Data::Struct(data) => Shape::Struct(fields(&data.fields)?),
            Data::Enum(data) => Shape::Enum(variants(data)?),
            Data::Union(data) => {
                return Err(Error::new_spanned(
                    data.union_token,
                    "a union does not say which field it holds; use an enum",
                ));
            }
        };
        Ok(Self { input, options: options(&input.attrs, "a type", ON_TYPE)?, repr, shape })
    }

    pub fn fields(&self) -> Vec<&Field<'a>> {
        match &self.shape {
            Shape::Struct(fields) => fields.iter().collect(),
            Shape::Enum(variants) => variants.iter().flat_map(|v| &v.fields).collect(),
        }
    }
}

fn variants(data: &syn::DataEnum) -> Result<Vec<Variant<'_>>> {
    let mut all: Vec<Variant> = Vec::new();
    for variant in &data.variants {
        let was = options(&variant.attrs, "a variant", ON_VARIANT)?.was;
        claim_once(&was, all.iter().map(|other| (&other.name, &other.was)), variant)?;
        all.push(Variant {
            ident: &variant.ident,
            name: variant.ident.unraw().to_string(),
            was,
            fields: fields(&variant.fields)?,
            discriminant: variant.discriminant.as_ref().map(|(_, value)| value.to_token_stream()),
        });
    }
    Ok(all)
}

fn fields(fields: &syn::Fields) -> Result<Vec<Field<'_>>> {
    let mut all: Vec<Field> = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let Options { mut was, carry, range, .. } = options(&field.attrs, "a field", ON_FIELD)?;
        claim_once(&was, all.iter().map(|other| (&other.name, &other.was)), field)?;
        // The packed form of a schema is frozen, and has no other place for a range.
        was.extend(range.map(|[low, high]| format!("range = {low}..={high}")));
        let (member, name) = match &field.ident {
            Some(ident) => (Member::Named(ident.clone()), ident.unraw().to_string()),
            None => (Member::Unnamed(index.into()), index.to_string()),
        };
        all.push(Field { member, name, ty: &field.ty, was, carry });
    }
    Ok(all)
}

/// Refuses a former name that a sibling has claimed already.
fn claim_once<'a>(
    was: &[String],
    siblings: impl Iterator<Item = (&'a String, &'a Vec<String>)>,
    at: impl ToTokens,
) -> Result<()> {
    for (sibling, claimed) in siblings {
        if let Some(name) = was.iter().find(|name| claimed.contains(name)) {
            let message = format!("`{sibling}` also says it was `{name}`; keep one of the two");
            return Err(Error::new_spanned(at, message));
        }
    }
    Ok(())
}

fn options(attrs: &[Attribute], place: &str, allowed: &[&str]) -> Result<Options> {
    let mut options = Options::default();
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("reflect")) {
        attr.parse_nested_meta(|meta| {
            let key = meta.path.to_token_stream().to_string();
            // Only `rekindle new --mod-for` writes this, for one instance of a game's generic type.
            if key == "identity" && allowed.contains(&"name") {
                options.name = Some(unless_glams(meta.value()?.parse()?)?);
                return Ok(());
            }
            if !allowed.contains(&key.as_str()) {
                let allowed = allowed.join("`, `");
                let message = format!("`{key}` does not apply to {place}, which takes `{allowed}`");
                return Err(meta.error(message));
            }
            match key.as_str() {
                "name" if options.name.is_some() => {
                    return Err(meta.error("a type has one name; give former ones with `was`"));
                }
                "migrate" if options.migrate.is_some() => {
                    return Err(meta.error("a type has one hook; call the other from it"));
                }
                "name" => options.name = Some(name(&key, &meta)?),
                "was" => options.was.push(name(&key, &meta)?),
                "default" => options.default = true,
                "range" => options.range = Some(range(&meta)?),
                "migrate" => options.migrate = Some(path(&key, &meta)?),
                "crate" => options.krate = Some(path(&key, &meta)?),
                _ if options.carry != Carry::Reflect => {
                    return Err(meta.error("choose one of `skip` and `serde`"));
                }
                "skip" => options.carry = Carry::Skip,
                _ => options.carry = Carry::Serde,
            }
            Ok(())
        })?;
    }
    Ok(options)
}

/// A name must fit in an address such as `top/Spin.speed`.
fn name(key: &str, meta: &ParseNestedMeta) -> Result<String> {
    let literal: LitStr = (meta.value().and_then(ParseBuffer::parse))
        .map_err(|_| meta.error(format!("give a name in quotes, as in `{key} = \"…\"`")))?;
    let name = literal.value();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_:-".contains(c)) {
        let message =
            "a name is made of letters, digits, `_`, `-` and `::`, without type arguments";
        return Err(Error::new_spanned(literal, message));
    }
    if key == "name" { unless_glams(literal) } else { Ok(name) }
}

fn unless_glams(name: LitStr) -> Result<String> {
    if name.value().starts_with("glam::") {
        let message = "the host takes a type of this name to be glam's own; choose another name";
        return Err(Error::new_spanned(name, message));
    }
    Ok(name.value())
}

/// Two numbers with `..=` or `..` between them. An editor offers both ends.
fn range(meta: &ParseNestedMeta) -> Result<[f64; 2]> {
    let number = |input: &ParseBuffer| match input.parse()? {
        Lit::Int(whole) => whole.base10_parse(),
        Lit::Float(float) => float.base10_parse(),
        _ => Err(input.error("expected a number")),
    };
    let ends = |input: &ParseBuffer| {
        let low = number(input)?;
        if input.parse::<Option<Token![..=]>>()?.is_none() {
            input.parse::<Token![..]>()?;
        }
        Ok([low, number(input)?])
    };
    let ends = meta.value().and_then(ends).ok().filter(|[low, high]| low < high);
    ends.ok_or_else(|| meta.error("give two numbers, the lower first, as in `range = 0.0..=10.0`"))
}

/// A path, bare or in quotes.
fn path(key: &str, meta: &ParseNestedMeta) -> Result<Path> {
    let parse = |input: &ParseBuffer| {
        if input.peek(LitStr) { input.parse::<LitStr>()?.parse() } else { input.parse() }
    };
    (meta.value().and_then(parse))
        .map_err(|_| meta.error(format!("give a path, as in `{key} = some::name`")))
}
