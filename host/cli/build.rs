//! Packs the sources that a project needs into the binary, for `rekindle new` to unpack.
//!
//! They come from the checkout. A published package has no checkout around it, so `scripts/publish`
//! copies the same files into its folder `sdk`. Manifests there end in `.in`, since cargo leaves out a
//! folder that has one.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml_edit::{Array, DocumentMut, value};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The crates that a project builds, tests and is exported with.
const CRATES: &[&str] = &[
    "plugin-api",
    "plugin-api/abi",
    "plugin-api/derive",
    "host/core",
    "host/core/loader",
    "plugins/animation",
    "plugins/animation/types",
    "plugins/audio",
    "plugins/audio/types",
    "plugins/physics",
    "plugins/physics/types",
    "plugins/scripts",
    "plugins/scripts/types",
    "plugins/tiles",
    "plugins/tiles/types",
    "plugins/ui",
    "plugins/ui/types",
    "host/media",
    "host/process",
    "host/tools",
    "host/window",
];
/// What a crate is built from, besides its manifest.
const SOURCES: &[&str] = &["src", "include", "build.rs"];
const STACK: usize = 8 << 20;

struct Pack {
    package: PathBuf,
    /// Rust source: pairs of a path and its content.
    list: String,
}

fn main() -> Result {
    // Plugins run on the main thread, which gets as much stack as on other systems.
    match (&*env::var("CARGO_CFG_TARGET_OS")?, &*env::var("CARGO_CFG_TARGET_ENV")?) {
        ("windows", "msvc") => println!("cargo::rustc-link-arg-bins=/STACK:{STACK}"),
        ("windows", _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK}"),
        _ => {}
    }

    println!("cargo::rustc-env=REKINDLE_TARGET={}", env::var("TARGET")?);

    let mut pack = Pack { package: env::var("CARGO_MANIFEST_DIR")?.into(), list: String::new() };

    pack.manifest("Cargo.toml", |manifest| {
        manifest.remove("profile");
        manifest["workspace"]["members"] = value(Array::from_iter(CRATES.iter().copied()));
        if let Some(workspace) = manifest["workspace"].as_table_mut() {
            workspace.remove("default-members");
            workspace.remove("exclude");
        }
    })?;
    for file in ["Cargo.lock", "LICENSE-APACHE", "LICENSE-MIT"] {
        pack.tree(file)?;
    }
    for dir in CRATES {
        pack.manifest(&format!("{dir}/Cargo.toml"), |manifest| {
            for key in ["dev-dependencies", "test", "bench", "example"] {
                manifest.remove(key);
            }
            // A project has a package of its own for an engine's `cdylib`. Cargo keeps only one
            // build of such a crate, so the project's tests and `dev` would undo each other's.
            if let Some(lib) = manifest.get_mut("lib").and_then(|it| it.as_table_mut()) {
                lib.remove("crate-type");
            }
        })?;
        for source in SOURCES {
            pack.tree(&format!("{dir}/{source}"))?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sdk.rs"), format!("&[\n{}]\n", pack.list))?)
}

impl Pack {
    /// Where a path of the checkout is.
    fn source(&self, name: &str) -> PathBuf {
        let is_published = self.package.join("Cargo.toml.orig").exists();
        match name.ends_with("Cargo.toml") || name.ends_with("Cargo.lock") {
            _ if !is_published => self.package.join("../..").join(name),
            true => self.package.join("sdk").join(format!("{name}.in")),
            false => self.package.join("sdk").join(name),
        }
    }

    fn manifest(&mut self, name: &str, edit: impl FnOnce(&mut DocumentMut)) -> Result {
        let source = self.source(name);
        println!("cargo::rerun-if-changed={}", source.display());
        let mut manifest = fs::read_to_string(source)?.parse()?;
        edit(&mut manifest);
        Ok(writeln!(self.list, "({name:?}, {:?}.as_bytes()),", manifest.to_string())?)
    }

    /// Adds a file or a folder, if there is one.
    fn tree(&mut self, name: &str) -> Result {
        let source = self.source(name);
        if source.is_file() {
            writeln!(self.list, "({name:?}, include_bytes!({source:?})),")?;
        } else if source.is_dir() {
            println!("cargo::rerun-if-changed={}", source.display());
            let mut entries = fs::read_dir(source)?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect::<Result<Vec<_>>>()?;
            entries.retain(|entry| !entry.starts_with(['.', '#']) && !entry.ends_with('~'));
            entries.sort();
            entries.iter().try_for_each(|entry| self.tree(&format!("{name}/{entry}")))?;
        }
        Ok(())
    }
}
