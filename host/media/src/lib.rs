//! Meshes, pictures and fonts in memory, and the loaders that read them. Nothing here needs a GPU.
//!
//! A game that is drawn gets these loaders from its renderer. One that is not, such as a server or a
//! test, adds [`Media`], and can then read a mesh's bounds or a texture's size, and measure text.

#[allow(missing_docs)]
mod bitmap;
#[allow(missing_docs)]
mod cache;
mod font_file;
#[allow(missing_docs)]
mod geometry;
mod gltf;
mod icon;
#[allow(missing_docs)]
mod material;
#[allow(missing_docs)]
mod picture;
mod shapes;
#[allow(missing_docs)]
mod text;

use rekindle_api::prelude::*;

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
    text::{Face, Fallbacks, TextLayout, Typesetter},
};

/// The module `media`, which loads [`Mesh`], [`Texture`] and [`Font`] assets, and answers
/// [`MeasureText`]. Clones share what is loaded.
#[derive(Clone, Default)]
pub struct Media {
    #[doc(hidden)]
    pub meshes: AssetCache<Mesh>,
    #[doc(hidden)]
    pub textures: AssetCache<Texture>,
    #[doc(hidden)]
    pub text: Typesetter,
}

impl Module for Media {
    fn name(&self) -> &'static str {
        "media"
    }

    fn build(&self, app: &mut App) {
        let Self { meshes, textures, text } = self.clone();
        let models = gltf::Loader::new(meshes);
        app.assets
            .add_loader_with_files(gltf::ENDINGS, move |file, files| models.load(file, files));
        app.assets.add_loader(bitmap::ENDINGS, move |file| {
            textures.load(file, || Bitmap::read(file).map(Picture::new)).map(|(key, picture)| {
                let Bitmap { width, height, .. } = picture.levels[0];
                Texture { key, width, height }
            })
        });
        let fonts = text.fonts.clone();
        app.assets.add_loader(&["ttf", "otf", "ttc", "otc"], move |file| {
            fonts.load(file, || FontFile::read(file)).map(|(key, _)| Font { key })
        });
        app.add_service(move |app, request: &MeasureText| text.measure(app, request));
    }
}

impl std::fmt::Debug for Media {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Media").finish_non_exhaustive()
    }
}
