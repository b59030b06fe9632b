//! What the compiler has said of each crate.
//!
//! It is kept by crate, so that a build of one crate can still show the warnings of the others, as cargo does.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use cargo_metadata::CompilerMessage;
use cargo_metadata::diagnostic::{Applicability, Diagnostic, DiagnosticLevel};

const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::BrightRed.on_default().bold();

#[derive(Clone, Default)]
pub struct Diagnostics(Vec<OfCrate>);

#[derive(Clone)]
struct OfCrate {
    /// Its first source file.
    root: PathBuf,
    package: String,
    is_build_script: bool,
    all: Vec<Diagnostic>,
}

impl Diagnostics {
    /// Adds one that cargo has passed on.
    pub fn add_from_cargo(
        &mut self,
        CompilerMessage { package_id, target, message, .. }: CompilerMessage,
    ) {
        // An id is `SOURCE#NAME@VERSION`, without the name if the source ends in it.
        let (source, rest) = package_id.repr.rsplit_once('#').unwrap_or_default();
        let folder = source.rsplit('/').next().unwrap_or_default();
        let package = rest.split_once('@').map_or(folder, |(name, _)| name);
        self.of(target.src_path.as_ref(), package, target.is_custom_build()).all.push(message);
    }

    /// Puts what the compiler has said of a library in the place of what it said before.
    pub fn replace(&mut self, root: &Path, package: &str, all: Vec<Diagnostic>) {
        self.of(root, package, false).all = all;
    }

    fn of(&mut self, root: &Path, package: &str, is_build_script: bool) -> &mut OfCrate {
        let root = dunce::canonicalize(root).unwrap_or_else(|_| root.to_owned());
        let position = self.0.iter().position(|it| it.root == root).unwrap_or_else(|| {
            self.0.push(OfCrate {
                root,
                package: package.into(),
                is_build_script,
                all: Vec::new(),
            });
            self.0.len() - 1
        });
        &mut self.0[position]
    }

    /// All of them as cargo would show them, with colours.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for it in &self.0 {
            // A crate may be compiled twice, for a plugin and for a build script.
            let mut shown = HashSet::new();
            let unique = Vec::from_iter(it.all.iter().filter(|it| shown.insert(&it.rendered)));
            text.extend(unique.iter().filter_map(|it| it.rendered.as_deref()));
            it.sum_up_warnings(&unique, &mut text);
        }
        text
    }

    /// Cargo's last line for a library that does not compile.
    pub fn could_not_compile(package: &str, all: &[Diagnostic]) -> String {
        let count = |level| all.iter().filter(|it| it.level == level).count();
        let errors = counted(count(DiagnosticLevel::Error), "previous error");
        let warnings = match count(DiagnosticLevel::Warning) {
            0 => String::new(),
            some => format!("; {} emitted", counted(some, "warning")),
        };
        format!(
            "{ERROR}error{ERROR:#}: could not compile `{package}` (lib) due to {errors}{warnings}\n"
        )
    }
}

impl OfCrate {
    fn sum_up_warnings(&self, all: &[&Diagnostic], text: &mut String) {
        let warnings = Vec::from_iter(all.iter().filter(|it| it.level == DiagnosticLevel::Warning));
        if warnings.is_empty() {
            return;
        }
        let (package, count) = (&self.package, counted(warnings.len(), "warning"));
        let kind = if self.is_build_script { "build script" } else { "lib" };
        let _ = write!(text, "{WARNING}warning{WARNING:#}: `{package}` ({kind}) generated {count}");
        let fixable = warnings.iter().filter(|it| is_fixable(it)).count();
        let has_errors = all.iter().any(|it| it.level == DiagnosticLevel::Error);
        if fixable > 0 && !has_errors && !self.is_build_script {
            let suggestions = counted(fixable, "suggestion");
            let _ = write!(text, " (run `cargo fix --lib -p {package}` to apply {suggestions})");
        }
        text.push('\n');
    }
}

fn is_fixable(warning: &Diagnostic) -> bool {
    let mut spans = warning.children.iter().flat_map(|child| &child.spans);
    spans.any(|span| span.suggestion_applicability == Some(Applicability::MachineApplicable))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
