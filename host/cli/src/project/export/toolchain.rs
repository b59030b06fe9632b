//! Finds out whether a program can be built for another system, before minutes are spent on one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::project::cargo;

const MANIFEST: &str = "package = { name = 'probe', edition = '2024' }\nworkspace = {}\n";

/// Builds an empty program in `scratch`, with the configuration of the project in `dir`.
pub fn check(dir: &Path, scratch: &Path, target: &str) -> Result<()> {
    fs::create_dir_all(scratch.join("src"))
        .and_then(|()| fs::write(scratch.join("Cargo.toml"), MANIFEST))
        .and_then(|()| fs::write(scratch.join("src/main.rs"), "fn main() {}\n"))
        .with_context(|| format!("{} could not be written", scratch.display()))?;
    let mut command = cargo::command(dir);
    command.args(["build", "--quiet", &format!("--target={target}")]);
    command.arg("--manifest-path").arg(scratch.join("Cargo.toml")).arg("--target-dir").arg(scratch);
    let output = command.output().context(cargo::MISSING)?;
    if !output.status.success() {
        let errors = cargo::plain(&String::from_utf8_lossy(&output.stderr));
        bail!("nothing can be built for `{target}` here; {}", way_out(target, &errors));
    }
    Ok(())
}

fn way_out(target: &str, errors: &str) -> String {
    if errors.contains("could not find specification") {
        "Rust knows no such target, and `rustc --print target-list` shows those that it does".into()
    } else if errors.contains("E0463") {
        format!("install its standard library with `rustup target add {target}`")
    } else if !errors.contains("error: link") {
        format!("cargo says:\n{}", errors.trim_end())
    } else if target.ends_with("windows-gnu") {
        "install its linker, MinGW-w64, which on Debian and Ubuntu is `gcc-mingw-w64`".into()
    } else if target.ends_with("windows-msvc") {
        "it needs the linker of Visual Studio; on another system, take `x86_64-pc-windows-gnu`"
            .into()
    } else if target.contains("apple") {
        "it needs a Mac, with the tools from `xcode-select --install`".into()
    } else {
        format!(
            "install a C compiler for it, and name that as `target.{target}.linker` in .cargo/config.toml"
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_missing_is_named() {
        for (target, errors, advice) in [
            ("x86_64-pc-windows-gnu", "error[E0463]: can't find crate for `std`", "rustup target"),
            ("x86_64-pc-windows-gnu", "error: linker `x86_64-w64-mingw32-gcc` not found", "MinGW"),
            ("aarch64-unknown-linux-gnu", "error: linking with `cc` failed", "linux-gnu.linker"),
            ("aarch64-unknown-linux-gnu", "error: no space left", "no space left"),
        ] {
            assert!(super::way_out(target, errors).contains(advice), "{errors}");
        }
    }
}
