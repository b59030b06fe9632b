//! Reads the scene of a glTF file as one mesh.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use gltf::accessor::{DataType, Dimensions};
use gltf::material::AlphaMode;
use gltf::mesh::{Mode, Semantic};
use gltf::{Gltf, Primitive, buffer, image};
use rekindle_api::Error;
use rekindle_api::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::geometry::Part;
use super::{Geometry, Opacity, Picture, Vertex};
use crate::Bitmap;

/// What fits a buffer of any device. They also bound the memory that a small file can ask for.
const MAX_VERTICES: usize = 5_000_000;
const MAX_INDICES: usize = 30_000_000;
/// Of all its textures together: sixteen of 4096², which take 1.4 GB with their smaller versions.
const MAX_PIXELS: u64 = 1 << 28;

pub fn load(file: &[u8]) -> Result<Geometry, Error> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let gltf = Gltf::from_slice(file)
        .map_err(|error| Error::new(format!("it is no glTF 2.0 file that can be read: {error}")))?;
    let buffers = gltf.buffers().map(|buffer| match buffer.source() {
        buffer::Source::Bin => Ok(Cow::Borrowed(gltf.blob.as_deref().unwrap_or_default())),
        buffer::Source::Uri(uri) => embedded(uri).map(Cow::Owned),
    });
    let buffers = buffers.collect::<Result<_, _>>()?;
    let mut reader = Reader { buffers, pictures: FxHashMap::default(), all: Geometry::default() };
    let meshes = placed_meshes(&gltf)?;
    reader.check_pixels(meshes.iter().map(|(mesh, _)| mesh))?;
    for (mesh, place) in meshes {
        mesh.primitives().try_for_each(|primitive| reader.add(&primitive, place))?;
    }
    if reader.all.indices.is_empty() {
        return Err(Error::new("it has no triangles; export it with a mesh in its scene"));
    }
    Ok(reader.all)
}

fn embedded(uri: &str) -> Result<Vec<u8>, Error> {
    let Some((_, text)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"))
    else {
        let name: String = uri.chars().take(80).collect();
        return Err(Error::new(format!(
            "it needs the separate file {name:?}; export it as one .glb file, or with its data \
             embedded"
        )));
    };
    let bytes = base64::engine::general_purpose::STANDARD.decode(text);
    bytes.map_err(|error| Error::new(format!("its embedded data is damaged: {error}")))
}

/// The meshes of its scene, or all of them if it has none.
fn placed_meshes(gltf: &Gltf) -> Result<Vec<(gltf::Mesh<'_>, Mat4)>, Error> {
    let Some(scene) = gltf.default_scene().or_else(|| gltf.scenes().next()) else {
        return Ok(gltf.meshes().map(|mesh| (mesh, Mat4::IDENTITY)).collect());
    };
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let (mut seen, mut meshes) = (FxHashSet::default(), Vec::new());
    while let Some((node, above)) = pending.pop() {
        if !seen.insert(node.index()) {
            return Err(Error::new(format!("its node {} is in the scene twice", node.index())));
        }
        let place = above * Mat4::from_cols_array_2d(&node.transform().matrix());
        meshes.extend(node.mesh().map(|mesh| (mesh, place)));
        pending.extend(node.children().map(|child| (child, place)));
    }
    Ok(meshes)
}

struct Reader<'a> {
    buffers: Vec<Cow<'a, [u8]>>,
    /// By the image's number, and whether its opacity counts.
    pictures: FxHashMap<(usize, bool), Option<Arc<Picture>>>,
    all: Geometry,
}

/// The bytes of an image's file.
fn file_of<'a>(
    image: &gltf::Image<'_>,
    buffers: &'a [Cow<'_, [u8]>],
) -> Result<Cow<'a, [u8]>, Error> {
    match image.source() {
        image::Source::Uri { uri, .. } => embedded(uri).map(Cow::Owned),
        image::Source::View { view, .. } => {
            let rest = buffers[view.buffer().index()].get(view.offset()..);
            Ok(rest.and_then(|it| it.get(..view.length())).unwrap_or_default().into())
        }
    }
}

impl Reader<'_> {
    /// Refuses, before any is unpacked, textures that would take too much memory.
    fn check_pixels<'m>(
        &self,
        meshes: impl Iterator<Item = &'m gltf::Mesh<'m>>,
    ) -> Result<(), Error> {
        let (mut seen, mut pixels) = (FxHashSet::default(), 0u64);
        for material in meshes.flat_map(gltf::Mesh::primitives).map(|it| it.material()) {
            let Some(texture) = material.pbr_metallic_roughness().base_color_texture() else {
                continue;
            };
            let image = texture.texture().source();
            if seen.insert((image.index(), material.alpha_mode() == AlphaMode::Opaque)) {
                let file = file_of(&image, &self.buffers).unwrap_or_default();
                pixels = pixels.saturating_add(Bitmap::pixels_of_png(&file).unwrap_or(0));
            }
        }
        if pixels > MAX_PIXELS {
            return Err(Error::new(format!(
                "its textures have {pixels} pixels, where {MAX_PIXELS} are allowed; make them \
                 smaller, or split the model up"
            )));
        }
        Ok(())
    }

    fn add(&mut self, primitive: &Primitive<'_>, place: Mat4) -> Result<(), Error> {
        if !matches!(primitive.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
            return Ok(());
        }
        check_accessors(primitive)?;
        let (mut vertices, mut triangles) = self.read(primitive, place)?;
        if place.determinant() < 0.0 {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        check_size(self.all.vertices.len(), self.all.indices.len() + triangles.len() * 3)?;
        if primitive.get(&Semantic::Normals).is_none() {
            check_size(triangles.len() * 3, 0)?;
            vertices = faceted(&vertices, &mut triangles);
        }
        let (base, start) = (self.all.vertices.len() as u32, self.all.indices.len() as u32);
        self.all.indices.extend(triangles.iter().flatten().map(|index| base + index));
        self.all.vertices.extend(vertices);
        check_size(self.all.vertices.len(), 0)?;

        let material = primitive.material();
        let opacity = match material.alpha_mode() {
            AlphaMode::Opaque => Opacity::Solid,
            AlphaMode::Mask => Opacity::Cutout,
            AlphaMode::Blend => Opacity::Blended,
        };
        let texture = material.pbr_metallic_roughness().base_color_texture();
        let picture = texture.and_then(|it| self.picture(&it.texture().source(), opacity));
        let (indices, double_sided) =
            (start..self.all.indices.len() as u32, material.double_sided());
        let alike = |last: &&mut Part| {
            (last.picture.as_ref().map(Arc::as_ptr), last.opacity, last.double_sided)
                == (picture.as_ref().map(Arc::as_ptr), opacity, double_sided)
        };
        match self.all.parts.last_mut().filter(alike) {
            Some(last) => last.indices.end = indices.end,
            None => self.all.parts.push(Part { indices, picture, opacity, double_sided }),
        }
        Ok(())
    }

    fn read(
        &self,
        primitive: &Primitive<'_>,
        place: Mat4,
    ) -> Result<(Vec<Vertex>, Vec<[u32; 3]>), Error> {
        let short = || Error::new("its data is shorter than it says; export it again");
        let reader = primitive.reader(|buffer| self.buffers.get(buffer.index()).map(|it| &**it));
        let material = primitive.material();
        let (base, opaque) =
            (material.pbr_metallic_roughness(), material.alpha_mode() == AlphaMode::Opaque);

        let placed = |at| Vertex::new(place.transform_point3(Vec3::from(at)), Vec3::Y, Vec2::ZERO);
        let mut vertices: Vec<_> = reader.read_positions().ok_or_else(short)?.map(placed).collect();
        let turn = Mat3::from_mat4(place).inverse().transpose();
        for (vertex, normal) in vertices.iter_mut().zip(reader.read_normals().into_iter().flatten())
        {
            vertex.normal = (turn * Vec3::from(normal)).normalize_or(Vec3::Y).into();
        }
        let uvs = reader.read_tex_coords(base.base_color_texture().map_or(0, |it| it.tex_coord()));
        for (vertex, uv) in vertices.iter_mut().zip(uvs.into_iter().flat_map(|it| it.into_f32())) {
            vertex.uv = uv;
        }
        let mut colors = reader.read_colors(0).into_iter().flat_map(|it| it.into_rgba_f32());
        for vertex in &mut vertices {
            let color = Vec4::from(colors.next().unwrap_or([1.0; 4]));
            let color = color * Vec4::from(base.base_color_factor());
            vertex.color = if opaque { color.with_w(1.0) } else { color }.into();
        }

        let indices: Vec<_> = match primitive.indices() {
            Some(_) => reader.read_indices().ok_or_else(short)?.into_u32().collect(),
            None => (0..vertices.len() as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices.len()) {
            let count = vertices.len();
            return Err(Error::new(format!("a triangle has the vertex {index}, of only {count}")));
        }
        let runs = indices.windows(3);
        let triangles = match primitive.mode() {
            Mode::TriangleFan => runs.map(|it| [indices[0], it[1], it[2]]).collect(),
            Mode::TriangleStrip => {
                runs.enumerate().map(|(at, it)| [it[0], it[1 + at % 2], it[2 - at % 2]]).collect()
            }
            _ => indices.as_chunks().0.to_vec(),
        };
        Ok((vertices, triangles))
    }

    /// A mesh is still of use without a texture that cannot be read.
    fn picture(&mut self, image: &gltf::Image<'_>, opacity: Opacity) -> Option<Arc<Picture>> {
        let (buffers, solid) = (&self.buffers, opacity == Opacity::Solid);
        let decode = || Bitmap::from_png(&file_of(image, buffers)?);
        let picture = self.pictures.entry((image.index(), solid)).or_insert_with(|| {
            let mut image = decode()
                .inspect_err(|error| warn!(target: "renderer", "a mesh lacks a texture: {error}"))
                .ok()?;
            if solid {
                image.rgba.chunks_exact_mut(4).for_each(|pixel| pixel[3] = 255);
            }
            Some(Arc::new(Picture::new(image)))
        });
        picture.clone()
    }
}

fn check_size(vertices: usize, indices: usize) -> Result<(), Error> {
    if vertices > MAX_VERTICES || indices > MAX_INDICES {
        return Err(Error::new(format!(
            "it has over {MAX_VERTICES} vertices or {} triangles; split it up",
            MAX_INDICES / 3
        )));
    }
    Ok(())
}

/// The gltf crate takes it on trust that data has the type that its use calls for.
fn check_accessors(primitive: &Primitive<'_>) -> Result<(), Error> {
    use {DataType::*, Dimensions as Of};

    let attributes = primitive.attributes().map(|(semantic, data)| (Some(semantic), data));
    for (semantic, data) in attributes.chain(primitive.indices().map(|data| (None, data))) {
        let fits = match (&semantic, data.dimensions(), data.data_type()) {
            (Some(Semantic::Positions | Semantic::Normals), of, ty) => (of, ty) == (Of::Vec3, F32),
            (Some(Semantic::TexCoords(_)), Of::Vec2, U8 | U16 | F32) => true,
            (Some(Semantic::Colors(_)), Of::Vec3 | Of::Vec4, U8 | U16 | F32) => true,
            (None, Of::Scalar, U8 | U16 | U32) => true,
            (Some(Semantic::TexCoords(_) | Semantic::Colors(_)) | None, ..) => false,
            _ => true,
        };
        let overlaps =
            data.view().and_then(|view| view.stride()).is_some_and(|it| it < data.size());
        if !fits || overlaps || data.count() == 0 {
            let name = semantic.map_or("index".into(), |semantic| semantic.to_string());
            return Err(Error::new(format!(
                "its {name} data is empty or of another type than glTF 2.0 says; export it \
                 without compression"
            )));
        }
        check_size(if semantic.is_some() { data.count() } else { 0 }, data.count())?;
    }
    Ok(())
}

/// Gives each triangle vertices of its own, with its normal.
fn faceted(vertices: &[Vertex], triangles: &mut [[u32; 3]]) -> Vec<Vertex> {
    let mut apart = Vec::with_capacity(triangles.len() * 3);
    for triangle in triangles {
        let corners = triangle.map(|index| vertices[index as usize]);
        let [a, b, c] = corners.map(|vertex| Vec3::from(vertex.position));
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y).into();
        *triangle = [0, 1, 2].map(|corner| corner + apart.len() as u32);
        apart.extend(corners.map(|vertex| Vertex { normal, ..vertex }));
    }
    apart
}
