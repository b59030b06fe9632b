//! A struct or an enum as Rust, with its `Default` and its service.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rekindle::__host::Reader;
use rekindle::schema::{Field, Kind, Node};

use super::types::{Type, generic_path, is_fit_for_a_key, is_rekindles};
use super::{Definitions, Path, identifier, indented};
use crate::check::GameType;

/// The types of the API that are `Copy` and `PartialEq`, as far as that matters here.
const PLAIN: [&str; 2] = ["rekindle::Color", "rekindle::Transform"];

impl Definitions<'_> {
    pub(super) fn definition(&self, ty: Type<'_>, Path { module, name }: &Path) -> Option<String> {
        let (repr, body) = match &ty.node.kind {
            _ if ty.node.hides_fields => return None,
            Kind::Struct(fields) => {
                let end = if is_tuple(fields) { ";" } else { "" };
                (
                    struct_repr(ty, fields),
                    format!("struct {name}{}{end}", self.fields(ty, fields, "pub ", module)?),
                )
            }
            Kind::Enum(variants) => {
                let (repr, tags) = enum_repr(&ty.node.repr)?;
                let mut lines = String::new();
                for (at, variant) in variants.iter().enumerate() {
                    let (name, fields) =
                        (identifier(&variant.name)?, self.fields(ty, &variant.fields, "", module)?);
                    let tag = tags.get(&at).map(|tag| format!(" = {tag}")).unwrap_or_default();
                    lines += &format!("{name}{fields}{tag},\n");
                }
                (repr, format!("enum {name} {{\n{}}}", indented(&lines)))
            }
            _ => return None,
        };
        let is_resource = self.game_type(ty.node).is_some_and(|it| it.is_resource);
        let mut text = String::from(if is_resource { "/// A resource.\n" } else { "" });
        let _ = writeln!(
            text,
            "#[derive({})]\n#[reflect(identity = {:?})]",
            self.derives(ty).join(", "),
            ty.node.name
        );
        repr.iter().for_each(|hints| _ = writeln!(text, "#[repr({hints})]"));
        Some(format!("{text}pub {body}\n"))
    }

    fn fields(
        &self,
        ty: Type<'_>,
        fields: &[Field],
        visibility: &str,
        module: &str,
    ) -> Option<String> {
        let types = fields.iter().map(|field| self.spelled(ty.part(field.node), module));
        let types = types.collect::<Option<Vec<_>>>()?;
        if fields.is_empty() {
            return Some(String::new());
        }
        if is_tuple(fields) {
            return Some(format!(
                "({})",
                Vec::from_iter(types.iter().map(|ty| format!("{visibility}{ty}"))).join(", ")
            ));
        }
        let line = |(field, ty): (&Field, String)| {
            Some(format!("{visibility}{}: {ty},\n", identifier(&field.name)?))
        };
        Some(format!(
            " {{\n{}}}",
            indented(&fields.iter().zip(types).map(line).collect::<Option<String>>()?)
        ))
    }

    fn derives(&self, ty: Type<'_>) -> Vec<&'static str> {
        let parts = ty.within();
        let is_plain =
            parts.iter().all(|it| !is_rekindles(&it.node.name) || PLAIN.contains(&&*it.node.name));
        let has_heap =
            parts.iter().any(|it| it.node.kind.is_indirect() || it.node.kind == Kind::String);
        let has_queue = parts.iter().any(|it| it.node.name.starts_with("BinaryHeap<"));
        let has_range = (parts.iter().filter_map(|it| generic_path(&it.node.name)))
            .any(|path| path.starts_with("::std::ops::Range"));
        let mut keyed = BTreeSet::new();
        for holder in self.types.values().flat_map(|(other, _)| other.within()) {
            if let Kind::Set(key) | Kind::Map(key, _) = holder.node.kind
                && holder.part(key).within().iter().any(|it| it.node.name == ty.node.name)
            {
                keyed.insert(holder.node.name.starts_with("BTree"));
            }
        }
        let is_key = |is_sorted| keyed.contains(&is_sorted) && is_fit_for_a_key(ty, is_sorted);
        let traits = [
            ("Reflect, Clone", true),
            ("Copy", is_plain && !has_heap && !has_range),
            ("Debug", true),
            ("PartialEq", (is_plain && !has_queue) || is_key(false) || is_key(true)),
            ("Eq", is_key(false) || is_key(true)),
            ("Hash", is_key(false)),
            ("PartialOrd, Ord", is_key(true)),
        ];
        traits.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| name).collect()
    }

    fn game_type(&self, node: &Node) -> Option<&GameType> {
        self.survey.types.iter().find(|it| it.schema.root().name == node.name)
    }

    /// The game's own default, from its packed form, since other crates' types cannot all be spelled out.
    pub(super) fn default(&self, node: &Node, Path { name, .. }: &Path) -> Option<String> {
        let GameType { schema, default, .. } = self.game_type(node)?;
        let packed = default.as_ref()?;
        let value = schema.read(0, &mut Reader::new(packed)).ok()?.to_string();
        let shown = String::from_iter(
            value.chars().take(200).map(|it| if it.is_control() { ' ' } else { it }),
        );
        Some(format!(
            "impl ::std::default::Default for {name} {{\n    // {shown}\n    fn default() -> Self {{\n        \
             ::rekindle_api::__host::unpack(b\"{}\").expect(\"the game has packed it\")\n    }}\n}}\n",
            packed.escape_ascii()
        ))
    }

    pub(super) fn service(&self, node: &Node, Path { module, name }: &Path) -> Option<String> {
        let service = self.survey.services.iter().find(|service| service.name == node.name)?;
        let reply = self.spelled(Type::root(&service.reply), module)?;
        Some(format!("impl ::rekindle_api::Service for {name} {{\n    type Reply = {reply};\n}}\n"))
    }
}

/// A schema does not say whether a struct is `repr(C)`, but its offsets do where that matters.
fn struct_repr(ty: Type<'_>, fields: &[Field]) -> Vec<String> {
    let (mut end, mut align, mut is_in_order) = (0_u64, 1, true);
    for field in fields {
        let part = ty.part(field.node).node;
        is_in_order &= field.offset == end.next_multiple_of(part.align.max(1));
        (end, align) = (field.offset + part.size, align.max(part.align));
    }
    let in_order = (is_in_order && fields.len() > 1).then(|| "C".to_owned());
    in_order
        .into_iter()
        .chain((ty.node.align > align).then(|| format!("align({})", ty.node.align)))
        .collect()
}

/// The `repr` attributes and the explicit discriminants in text such as `u8,[(0, 5), (2, 9)]`.
fn enum_repr(text: &str) -> Option<(Vec<String>, BTreeMap<usize, i128>)> {
    let (hints, tags) = text.split_once('[')?;
    if !hints.chars().all(|letter| letter.is_ascii_alphanumeric() || " ,()".contains(letter)) {
        return None;
    }
    let numbers = Vec::from_iter(tags.split(['(', ')', ',', ' ', ']']).filter(|it| !it.is_empty()));
    let tags =
        numbers.chunks(2).map(|pair| Some((pair[0].parse().ok()?, pair.get(1)?.parse().ok()?)));
    // The derive keeps the text as it is written, with a comma after each attribute's.
    let attributes = hints.replace(", ", "\0");
    let attributes = attributes.split_terminator(',').map(|it| it.replace('\0', ", "));
    Some((attributes.collect(), tags.collect::<Option<_>>()?))
}

fn is_tuple(fields: &[Field]) -> bool {
    fields.iter().enumerate().all(|(at, field)| field.name == at.to_string())
}
