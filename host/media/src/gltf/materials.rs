//! Reads materials.

use std::collections::{BTreeMap, BTreeSet};

use rekindle_api::Error;
use rekindle_api::glam::Affine2;
use rekindle_api::log::Level;
use rekindle_api::prelude::*;

use super::json::{self, AlphaMode, invalid, item};
use super::pictures::{self, Content};
use super::source::Source;
use super::{Memory, Notes};
use crate::Opacity;
use crate::material::{Filter, Finish, Map, MapKind, Material, Sampler, Wrap};

/// Reads the materials with these numbers, and does other work while their pictures are decoded.
pub fn read<T>(
    source: &Source<'_>,
    numbers: &BTreeSet<usize>,
    memory: &mut Memory,
    meanwhile: impl FnOnce(&mut Notes) -> T,
) -> Result<(BTreeMap<usize, Material>, T), Error> {
    let (mut materials, mut wanted) = (BTreeMap::new(), Vec::new());
    for &number in numbers {
        let described = item(&source.json.materials, number, "material")?;
        let (mut material, sets) = (without_maps(described), uv_sets(described));
        for (kind, info) in textures(described) {
            let texture = item(&source.json.textures, info.index, "texture")?;
            let uv_set = sets.iter().position(|&set| set == Some(uv_set(info)));
            let Some(uv_set) = uv_set else {
                let note = format!(
                    "is drawn without the texture {}, since its material {number} uses over two \
                     sets of texture coordinates; export it with two",
                    info.index
                );
                memory.notes.insert((Level::Warn, note));
                continue;
            };
            let (sampler, transform) = (sampler(&source.json, texture)?, transform(info));
            material.maps[kind as usize] = Some(Map { picture: None, sampler, uv_set, transform });
            let content = match kind {
                MapKind::Color if material.opacity != Opacity::Solid => Content::ColorsAndOpacity,
                MapKind::Color | MapKind::Emission => Content::Colors,
                _ => Content::Numbers,
            };
            if let Some(image) = texture.extensions.webp.source.or(texture.source) {
                wanted.push((number, kind, (image, content)));
            } else {
                let note = format!(
                    "is drawn without the texture {}, which has no PNG, JPEG or WebP image",
                    info.index
                );
                memory.notes.insert((Level::Warn, note));
            }
        }
        materials.insert(number, material);
    }

    let keys = wanted.iter().map(|&(.., key)| key).collect();
    let (pictures, other) = pictures::read(source, keys, memory, meanwhile)?;
    for (number, kind, key) in wanted {
        if let Some(map) = materials.get_mut(&number).and_then(|it| it.maps[kind as usize].as_mut())
        {
            map.picture = pictures.get(&key).cloned();
        }
    }
    // Any other map that is missing counts as white. This one would make all of the surface glow.
    for (&number, material) in &mut materials {
        let map = material.maps[MapKind::Emission as usize].as_ref();
        if source.json.materials[number].emissive_texture.is_some()
            && map.is_none_or(|it| it.picture.is_none())
        {
            material.emission = Vec3::ZERO;
        }
    }
    Ok((materials, other))
}

/// The `n` of the first two `TEXCOORD_n` that a material uses. The first is that of its colours, or of
/// a texture which takes their place.
pub fn uv_sets(material: &json::Material) -> [Option<u32>; 2] {
    let first = material.pbr_metallic_roughness.base_color_texture.as_ref().map_or(0, uv_set);
    [Some(first), textures(material).map(|(_, info)| uv_set(info)).find(|&set| set != first)]
}

/// The textures that have an effect.
pub fn textures(material: &json::Material) -> impl Iterator<Item = (MapKind, &json::TextureInfo)> {
    MapKind::ALL.into_iter().filter_map(|kind| {
        let info = match kind {
            MapKind::Color => &material.pbr_metallic_roughness.base_color_texture,
            _ if material.extensions.unlit.is_some() => return None,
            MapKind::Finish => &material.pbr_metallic_roughness.metallic_roughness_texture,
            MapKind::Normal => &material.normal_texture,
            MapKind::Occlusion => &material.occlusion_texture,
            MapKind::Emission => &material.emissive_texture,
        };
        Some((kind, info.as_ref()?))
    })
}

pub fn uv_set(info: &json::TextureInfo) -> u32 {
    info.extensions.transform.tex_coord.unwrap_or(info.tex_coord)
}

fn without_maps(material: &json::Material) -> Material {
    let json::Material { pbr_metallic_roughness: base, extensions, .. } = material;
    let (cutoff, unlit) = (material.alpha_cutoff.unwrap_or(0.5), extensions.unlit.is_some());
    let opacity = match material.alpha_mode {
        AlphaMode::Mask if cutoff > 0.0 => Opacity::Cutout,
        AlphaMode::Mask | AlphaMode::Opaque => Opacity::Solid,
        AlphaMode::Blend => Opacity::Blended,
    };
    let color = base.base_color_factor.map_or(Vec4::ONE, Vec4::from);
    let strength = if unlit { 0.0 } else { extensions.emission.emissive_strength.unwrap_or(1.0) };
    let (normal, occlusion) = (&material.normal_texture, &material.occlusion_texture);
    Material {
        color: if opacity == Opacity::Solid { color.with_w(1.0) } else { color },
        finish: Some(Finish {
            roughness: base.roughness_factor.unwrap_or(1.0),
            metallic: base.metallic_factor.unwrap_or(1.0),
        }),
        emission: Vec3::from(material.emissive_factor) * strength,
        normal_scale: normal.as_ref().and_then(|it| it.scale).unwrap_or(1.0),
        occlusion_strength: occlusion.as_ref().and_then(|it| it.strength).unwrap_or(1.0),
        maps: Default::default(),
        opacity,
        cutoff: if opacity == Opacity::Cutout { cutoff } else { 0.5 },
        double_sided: material.double_sided,
        unlit,
    }
}

fn transform(info: &json::TextureInfo) -> Affine2 {
    let json::TextureTransform { offset, rotation, scale, .. } = info.extensions.transform;
    // The rotation is anticlockwise in a picture, where Y is down.
    Affine2::from_scale_angle_translation(
        scale.map_or(Vec2::ONE, Vec2::from),
        -rotation,
        offset.into(),
    )
}

/// The codes are those of OpenGL.
fn sampler(root: &json::Root, texture: &json::Texture) -> Result<Sampler, Error> {
    use Filter::{Linear, Nearest};

    let Some(number) = texture.sampler else { return Ok(Sampler::new(Linear, Wrap::Repeat)) };
    let sampler = item(&root.samplers, number, "sampler")?;
    let unknown = |code| invalid(format!("its sampler {number} has the unknown setting {code}"));
    let wrap = |code| match code {
        None | Some(10497) => Ok(Wrap::Repeat),
        Some(33648) => Ok(Wrap::Mirror),
        Some(33071) => Ok(Wrap::Clamp),
        Some(code) => Err(unknown(code)),
    };
    let filter = |code| match code {
        Some(9728) => Ok((Nearest, None)),
        Some(9729) => Ok((Linear, None)),
        Some(9984) => Ok((Nearest, Some(Nearest))),
        Some(9985) => Ok((Linear, Some(Nearest))),
        Some(9986) => Ok((Nearest, Some(Linear))),
        None | Some(9987) => Ok((Linear, Some(Linear))),
        Some(code) => Err(unknown(code)),
    };
    let ((enlarge, _), (shrink, levels)) =
        (filter(sampler.mag_filter)?, filter(sampler.min_filter)?);
    Ok(Sampler { wrap: [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?], enlarge, shrink, levels })
}
