//! The icon that Windows shows for an exported program.
//!
//! The crate `editpe` would do this, but it leaves the pointer to the symbols of a MinGW program stale.

mod resources;
mod section;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::pe::{RT_GROUP_ICON, RT_ICON};
use rekindle::Settings;
use rekindle_media::Icon;

use resources::{Name, Resources};

/// The sides that Windows asks for at the usual densities. It scales the nearest for any other.
const SIDES: [u16; 7] = [16, 24, 32, 48, 64, 128, 256];

/// The executable to ship: a copy with the icon if `built` is for Windows, and else `built` itself.
/// An icon that cannot be used is a warning, for any system.
pub fn with_icon(built: &Path, settings: &Settings, warnings: &mut Vec<String>) -> Result<PathBuf> {
    let Some(file) = &settings.window().icon else { return Ok(built.into()) };
    let icon = Icon::read(file).inspect_err(|error| warnings.push(error.to_string()));
    let is_for_windows = built.extension().is_some_and(|it| it == "exe");
    let Some(icon) = icon.ok().filter(|_| is_for_windows) else { return Ok(built.into()) };

    let program = fs::read(built).with_context(|| format!("{} cannot be read", built.display()))?;
    match set_icon(&program, &icon) {
        Ok(program) => {
            // Cargo's own file stays as it is, since the next export may find it up to date.
            let copy = built.with_extension("icon.exe");
            let failed = || format!("{} could not be written", copy.display());
            fs::write(&copy, program).with_context(failed)?;
            fs::set_permissions(&copy, built.metadata()?.permissions()).with_context(failed)?;
            Ok(copy)
        }
        Err(error) => {
            warnings.push(format!("only the window has the icon, and not the program: {error}"));
            Ok(built.into())
        }
    }
}

/// The program with `icon` in place of any that it has, and with all its other resources.
fn set_icon(program: &[u8], icon: &Icon) -> Result<Vec<u8>> {
    let mut resources = Resources::of(program)?;
    resources.remove(RT_ICON);
    resources.remove(RT_GROUP_ICON);
    // A `GRPICONDIR`: reserved, the type for icons, and the number of entries.
    let mut group =
        Vec::from_iter([0, 1, SIDES.len() as u16].into_iter().flat_map(u16::to_le_bytes));
    for (id, side) in (1..).zip(SIDES) {
        let png = icon.at(side.into()).to_png();
        // Width and height, where 0 is 256, no palette, reserved, one plane, and 32 bits a pixel.
        group.extend([side as u8, side as u8, 0, 0, 1, 0, 32, 0]);
        group.extend((png.len() as u32).to_le_bytes());
        group.extend(u16::to_le_bytes(id));
        resources.insert(RT_ICON, Name::Id(id), png);
    }
    resources.insert(RT_GROUP_ICON, Name::Id(1), group);
    section::append_resources(program, |address| resources.to_section(address))
}

#[cfg(test)]
mod tests;
