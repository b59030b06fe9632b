//! Which extensions are read, and what is said of the others.

use rekindle_api::Error;
use rekindle_api::log::Level;

use super::{Notes, json};

const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_transform",
];

fn unsupported(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().map(String::as_str).filter(|name| !SUPPORTED.contains(name))
}

/// Refuses a file that cannot be drawn without an extension which is not read.
pub fn check_required(root: &json::Root) -> Result<(), Error> {
    let refusal = |name| {
        let way_out = match name {
            "KHR_draco_mesh_compression" => "without Draco compression, or with meshopt instead",
            "KHR_texture_basisu" | "EXT_texture_avif" | "MSFT_texture_dds" => {
                "with PNG, JPEG or WebP textures"
            }
            "KHR_materials_pbrSpecularGlossiness" => "with metal-rough materials",
            _ => "without that extension",
        };
        format!("it requires `{name}`, which is not supported; export it {way_out}")
    };
    let refusals: Vec<_> = unsupported(&root.extensions_required).map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(Error::new(refusals.join(". Also, "))) }
}

pub fn note_ignored(root: &json::Root, notes: &mut Notes) {
    for name in unsupported(&root.extensions_used) {
        notes.insert((Level::Warn, format!("is drawn without `{name}`, which is not supported")));
    }
}
