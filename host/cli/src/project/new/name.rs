//! The names that a new package may have.

const KEYWORDS: &[&str] = &[
    "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
    "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub",
    "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// Why a package that is also a module and a program cannot have this name.
pub fn objection(name: &str) -> Option<String> {
    let Some(first) = name.chars().next() else { return Some("it is empty".into()) };
    if let Some(bad) = name.chars().find(|c| !c.is_ascii_alphanumeric() && !"-_".contains(*c)) {
        return Some(format!(
            "it has {bad:?}, and only ASCII letters, digits, `-` and `_` can be used"
        ));
    }
    let krate = name.replace('-', "_");
    let reason = match krate.as_str() {
        _ if first.is_ascii_digit() => "it starts with a digit",
        _ if first == '-' => "it starts with `-`",
        "_" => "it has no letter",
        word if KEYWORDS.contains(&word) => "it is a Rust keyword",
        "alloc" | "core" | "proc_macro" | "std" | "test" => "it is one of Rust's own libraries",
        "build" | "deps" | "examples" | "incremental" => "Cargo has a build folder of that name",
        "app" | "media" | "render" | "renderer" => "the host has a module of that name",
        "rekindle" | "rekindle_abi" | "rekindle_api" | "rekindle_derive" | "rekindle_export"
        | "rekindle_loader" => "it is one of Rekindle's own crates",
        word if is_windows_device(word) => "Windows cannot have a file of that name",
        _ => return None,
    };
    Some(reason.into())
}

fn is_windows_device(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}
