//! Finds the game's statics that can change, in a library's table of symbols.
//!
//! The linker has dropped the statics that no code reaches, and the constant ones are in other sections.

use std::collections::BTreeSet;
use std::path::Path;

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind};

/// The crates whose statics each build sets up for itself, and which hold nothing of the game's.
/// `memchr`, which std uses, only remembers what the processor can do.
const RUNTIME: [&str; 9] = [
    "alloc",
    "compiler_builtins",
    "core",
    "log",
    "memchr",
    "rekindle_api",
    "std",
    "std_detect",
    "tracing_core",
];
/// The same for statics that macros of those crates write.
const FROM_MACROS: [&str; 3] = ["__CALLSITE", "__LINKED", "__LISTED"];

/// Their names, unless the library has no table of symbols.
pub fn of(library: &Path) -> Option<BTreeSet<String>> {
    let bytes = std::fs::read(library).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    file.symbols().find(|it| it.is_local() && it.is_definition())?;
    let is_writable = |section: object::Section<'_, '_>| {
        use SectionKind::{Data, Tls, UninitializedData, UninitializedTls};

        // The system's loader writes to the others of these kinds, and the code does not.
        let name = section.name().unwrap_or_default();
        matches!(section.kind(), Data | UninitializedData | Tls | UninitializedTls)
            && !name.starts_with(".data.rel.ro")
            && (name.contains("data") || name.contains("bss") || name.contains("common"))
    };
    let writable = file.symbols().filter(|symbol| {
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        section.is_some_and(is_writable)
    });
    let prefix = if file.format() == BinaryFormat::MachO { "_" } else { "" };
    let names = writable.filter_map(|symbol| symbol.name().ok()?.strip_prefix(prefix));
    Some(names.filter_map(name_if_games).collect())
}

/// The crate that a path begins with.
pub fn crate_of(path: &str) -> &str {
    path.trim_start_matches('<').split("::").next().unwrap_or_default()
}

/// The name of a static for people, unless it is one of the runtime's.
fn name_if_games(symbol: &str) -> Option<String> {
    let Ok(path) = rustc_demangle::try_demangle(symbol) else {
        // C keeps names with an underscore in front for its runtime, and C++ mangles its own so.
        let is_reserved = symbol.starts_with(['_', '$', '.']) && !symbol.starts_with("_Z");
        let is_compilers = ["completed.", "DW.ref."].iter().any(|it| symbol.starts_with(it));
        return (!symbol.is_empty() && !is_reserved && !is_compilers).then(|| symbol.into());
    };
    let path = format!("{path:#}");
    let is_runtimes =
        RUNTIME.contains(&crate_of(&path)) || FROM_MACROS.contains(&path.rsplit("::").next()?);
    // A thread-local's storage is in a closure within the item that the user wrote.
    let own = path.split("::{").next()?;
    (!is_runtimes).then(|| own.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runtimes_statics_are_passed_over() {
        let mangled = |path: &[&str]| {
            let parts: String = path.iter().map(|part| format!("{}{part}", part.len())).collect();
            format!("_ZN{parts}17h0123456789abcdefE")
        };
        let named = |path: &[&str]| name_if_games(&mangled(path));
        assert_eq!(named(&["game", "COUNT"]).as_deref(), Some("game::COUNT"));
        assert_eq!(named(&["stdx", "log", "LOGGER"]).as_deref(), Some("stdx::log::LOGGER"));
        assert_eq!(named(&["std", "io", "STDOUT"]), None);
        assert_eq!(named(&["game", "_", "__enter", "__LISTED"]), None);
        assert_eq!(name_if_games("counter").as_deref(), Some("counter"));
        assert_eq!(name_if_games("__dso_handle"), None);
    }
}
