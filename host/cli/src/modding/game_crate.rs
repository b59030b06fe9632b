//! The files of a mod project's crate `game`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::definitions::{Definitions, ENGINES};
use crate::check::Survey;

pub const NAME: &str = "game";
const SOURCE: &str = "game/src/lib.rs";

/// Whether a project's crate was written for the build of the game with this stamp.
pub fn has_stamp(project: &Path, stamp: &str) -> bool {
    std::fs::read_to_string(project.join(SOURCE)).is_ok_and(|text| text.contains(stamp))
}

/// Each by its path in the project. The one with the stamp comes last.
pub fn files(survey: &Survey, stamp: &str) -> Vec<(PathBuf, String)> {
    let is_used = |engine: &&str| {
        let prefix = format!("rekindle_{engine}_types::");
        survey.types.iter().any(|it| it.schema.root().name.starts_with(&prefix))
    };
    let engines = Vec::from_iter(ENGINES.into_iter().filter(is_used));
    let mut manifest = format!(
        "# `rekindle` writes this crate again whenever the game changes.\n[package]\nname = \"{NAME}\"\n\
         edition = \"2024\"\n\n[dependencies]\nrekindle-api.workspace = true\n"
    );
    for engine in &engines {
        manifest += &format!(
            "rekindle-{engine}-types = {{ path = \"../.rekindle/plugins/{engine}/types\" }}\n"
        );
    }
    vec![("game/Cargo.toml".into(), manifest), (SOURCE.into(), source(survey, stamp, &engines))]
}

fn source(survey: &Survey, stamp: &str, engines: &[&str]) -> String {
    let definitions = Definitions::of(survey);
    let mut text = format!(
        "//! The game's types, events and services. `rekindle` has written this for its build {stamp}, and does so\n\
         //! again whenever the game changes.\n"
    );
    let mut phases = BTreeMap::<_, Vec<_>>::new();
    survey
        .systems
        .iter()
        .for_each(|(name, phase)| phases.entry(phase).or_default().push(name.clone()));
    let systems = phases.into_iter().map(|(phase, names)| (format!("Systems in `{phase}`"), names));
    let lists =
        [("Modules".into(), survey.modules.clone()), ("Prefabs".into(), survey.prefabs.clone())];
    let unshared = (
        "Types that only `get_value` and `set_value` can reach".into(),
        definitions.left_out.clone(),
    );
    for (title, names) in
        lists.into_iter().chain(systems).chain([unshared]).filter(|it| !it.1.is_empty())
    {
        let _ = writeln!(text, "//!\n//! {title}:");
        names.iter().for_each(|name| _ = writeln!(text, "//! - {name:?}"));
    }
    text +=
        "\n#![allow(ambiguous_glob_reexports, nonstandard_style, unused_imports, clippy::all)]\n\n";
    for engine in engines {
        let _ = writeln!(text, "pub use rekindle_{engine}_types::{{self, *}};");
    }
    text + &definitions.source()
}
