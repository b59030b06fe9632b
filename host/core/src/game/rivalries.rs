//! Tells where two mods replace one thing, since only one of them can have its way.

use std::collections::{BTreeMap, BTreeSet};

use super::Exclusive;
use crate::assets::mod_of;
use crate::code::logging::say;
use crate::modules::Build;
use crate::state::templates::{Content, TemplateSource};

/// What has been told, and still holds.
pub type Told = std::cell::RefCell<BTreeSet<String>>;

/// Something of the game's, in words, and the path of the part of it that is replaced.
type Claim = (String, String);

impl Exclusive<'_> {
    pub(super) fn tell_rivalries(&self) {
        let mut rivalries = BTreeSet::new();
        let mut add = |thing: &str, earlier: &str, later: &str| {
            rivalries.insert(format!(
                "the mods `{earlier}` and `{later}` both replace {thing}; `{later}` is applied last"
            ));
        };
        for (path, names) in self.assets().contested_files() {
            names
                .windows(2)
                .for_each(|pair| add(&format!("the file `{path}`"), &pair[0], &pair[1]));
        }
        let builds = self.modules.all();
        let mut claims = BTreeMap::<String, Vec<(String, &Build)>>::new();
        for build in builds.iter().filter(|build| build.rank.is_mod || mod_of(build).is_some()) {
            for (thing, path) in self.claims_of(build) {
                let others = claims.entry(thing.clone()).or_default();
                for (other_path, other) in others.iter() {
                    if other.rank.family() != build.rank.family() && overlap(&path, other_path) {
                        add(&thing, other.name(), build.name());
                    }
                }
                others.push((path, build));
            }
        }
        let told = self.rivalries.replace(rivalries.clone());
        for message in rivalries.difference(&told) {
            say!(warn, target: "rekindle", "{message}");
        }
    }

    fn claims_of(&self, build: &Build) -> Vec<Claim> {
        let ledger = build.ledger.borrow();
        let systems = ledger.replaced.keys().chain(&ledger.removed);
        let mut claims =
            Vec::from_iter(systems.map(|name| (format!("the system `{name}`"), String::new())));
        let Some(declaration) = build.declaration.get() else { return claims };
        for initial in declaration.resources.iter().filter(|initial| initial.replaces) {
            let name = initial.value.schema.root().short_name();
            claims.push((format!("the resource `{name}`"), String::new()));
        }
        claims.extend(declaration.prefabs.iter().filter(|it| it.amends).flat_map(|it| amended(it)));
        claims
    }
}

fn amended(source: &TemplateSource) -> Vec<Claim> {
    let (mut names, mut claims) = (Vec::<String>::new(), Vec::new());
    for node in &source.nodes {
        let name = match names.get(node.parent as usize) {
            Some(parent) => format!("{parent}/{}", node.name),
            None => source.origin.short_name().to_owned(),
        };
        for setting in &node.settings {
            let ty = setting.ty.rsplit("::").next().unwrap_or_default();
            let path = match &setting.content {
                Content::Packed(_) => String::new(),
                Content::Written(path, _) => path.clone(),
            };
            claims.push((format!("the `{ty}` of the prefab `{name}`"), path));
        }
        names.push(name);
    }
    claims
}

/// Whether one of two paths of fields is the other, or leads into it.
fn overlap(one: &str, other: &str) -> bool {
    one.split_terminator('.').zip(other.split_terminator('.')).all(|(a, b)| a == b)
}
