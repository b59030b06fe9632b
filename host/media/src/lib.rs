//! Meshes, pictures and fonts in memory, and the loaders that read them. Nothing here needs a GPU.
//!
//! A game that is drawn gets these loaders from its renderer. One that is not, such as a server or a
//! test, adds [`Media`], and can then read a mesh's bounds or a texture's size, and measure text.

#[allow(missing_docs)]
mod bitmap;
#[allow(missing_docs)]
mod cache;
mod contents;
mod font_file;
#[allow(missing_docs)]
mod geometry;
mod gltf;
mod icon;
mod instances;
#[allow(missing_docs)]
mod material;
#[allow(missing_docs)]
mod picture;
#[allow(missing_docs)]
mod rig;
mod shapes;
#[allow(missing_docs)]
mod text;
mod tree;

use std::sync::Arc;

use rekindle_api::prelude::*;
use rekindle_api::{Clip, Error, ModelNode, MorphWeights};
use xxhash_rust::xxh3::xxh3_64;

// For `rekindle-window` and `rekindle-cli`, which ask for this very version. Not part of the API.
#[doc(hidden)]
pub use {
    bitmap::Bitmap,
    cache::{Asset, AssetCache, Version},
    font_file::FontFile,
    geometry::{Geometry, Topology, Vertex},
    icon::Icon,
    material::{Filter, Map, MapKind, Material, Sampler, Wrap},
    picture::{Opacity, Picture},
    rig::{Joint, Rig},
    text::{Face, Fallbacks, TextLayout, Typesetter},
};

/// The module `media`, which loads [`Mesh`], [`Model`], [`Animation`], [`Texture`] and [`Font`] assets, spawns the
/// nodes of each [`ModelInstance`], and answers [`MeasureText`]. Clones share what is loaded.
#[derive(Clone, Default)]
pub struct Media {
    #[doc(hidden)]
    pub meshes: AssetCache<Mesh>,
    #[doc(hidden)]
    pub textures: AssetCache<Texture>,
    #[doc(hidden)]
    pub text: Typesetter,
    models: AssetCache<Model>,
}

impl Module for Media {
    fn name(&self) -> &'static str {
        "media"
    }

    fn build(&self, app: &mut App) {
        let Self { meshes, textures, text, models } = self.clone();
        app.register_type::<ModelInstance>().register_type::<ModelNode>();
        app.register_type::<MorphWeights>().register_type::<rekindle_api::Material>();
        app.register_type::<RenderTarget>().register_type::<Clip>().register_type::<PixelPerfect>();

        let (loader, cache) = (gltf::MeshLoader::new(meshes.clone()), models.clone());
        app.assets.add_loader_with_files(gltf::ENDINGS, move |file, files| {
            loader.load(file, files).map(mesh)
        });
        app.assets.add_loader_with_files(gltf::ENDINGS, move |file, files| {
            gltf::model(file, files, &cache)
        });
        app.assets.add_loader_with_files(gltf::ENDINGS, gltf::animation);
        app.add_system(Schedule::PostUpdate, move |app| instances::follow(app, &models))
            .named("media.models")
            .priority(i32::MIN);

        let cache = textures.clone();
        app.assets.add_loader(bitmap::ENDINGS, move |file| {
            cache.load(file, || Bitmap::read(file).map(Picture::readable)).map(texture)
        });
        app.assets.add_loader(contents::ENDINGS, move |packed| {
            let read = || contents::picture(packed);
            textures.load(packed, read).map(texture)
        });
        app.assets.add_loader(contents::ENDINGS, move |packed| {
            meshes.load(packed, || contents::checked(packed).map(contents::geometry)).map(mesh)
        });
        app.assets.add_loader(contents::ENDINGS, |packed| {
            contents::checked(packed).map(|data| contents::animation(&data))
        });

        // A game that is not drawn compiles no shaders. The renderer's own loader takes this one's place.
        app.assets.add_loader(&["wgsl", "*"], |file| Ok::<_, Error>(Shader { key: xxh3_64(file) }));
        let fonts = text.fonts.clone();
        app.assets.add_loader(&["ttf", "otf", "ttc", "otc"], move |file| {
            fonts.load(file, || FontFile::read(file)).map(|(key, _)| Font { key })
        });
        app.add_service(move |app, request: &MeasureText| text.measure(app, request));
    }
}

fn mesh((key, geometry): (u64, Arc<Geometry>)) -> Mesh {
    let [min, max] = geometry.bounds();
    Mesh { key, min, max }
}

fn texture((key, picture): (u64, Arc<Picture>)) -> Texture {
    let Bitmap { width, height, .. } = picture.levels[0];
    Texture { key, width, height }
}

impl std::fmt::Debug for Media {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Media").finish_non_exhaustive()
    }
}
