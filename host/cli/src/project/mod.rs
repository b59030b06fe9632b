//! Cargo projects: making one, finding its plugins, building them on every save, and exporting.

mod api_source;
mod builder;
mod cargo;
mod config;
mod diagnostics;
mod direct;
mod echoes;
mod export;
mod inputs;
mod lock;
mod mod_project;
mod new;
mod progress;
mod recipe;
mod run;
mod tool;
mod variables;
mod workspace;

use std::path::{Component, Path, PathBuf};

pub use builder::{Builder, Built, Report, Timeline};
pub use cargo::{BuildOptions, compiler_version, plain};
pub use direct::stand_in;
pub use export::{ExportOptions, export, export_mod};
pub use mod_project::ModProject;
pub use new::{Created, Engine, Language, add, create, create_mod, upgrade};
pub use recipe::{NotOptimised, Unoptimised};
pub use variables::foresee;
pub use workspace::locate;

/// The absolute form of a path whose end need not exist, without links, `.` and `..`.
fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
    }
    Ok(resolved)
}
