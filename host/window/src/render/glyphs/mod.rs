//! Keeps the glyphs that text needs on the device: plain ones in one atlas, and those with colours
//! of their own in another.

mod atlas;
mod colors;
mod distances;

use rekindle_api::prelude::*;
use rekindle_media::{Face, Typesetter};
use rustc_hash::FxHashSet;
use skrifa::{FontRef, GlyphId};
use wgpu::TextureFormat;

use super::bindings::Layouts;
use crate::Gpu;
pub use atlas::Shape;
use atlas::{Atlas, GlyphKey};
pub use distances::ROOM;

/// How a glyph gets its colour. It is also the position of its atlas.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ink {
    /// It has the text's colour, weight and outline.
    Plain,
    /// It has its own colours, and only the text's opacity.
    Colored,
}

pub struct Glyphs {
    pub typesetter: Typesetter,
    atlases: [Atlas; 2],
    /// Glyphs that show nothing, such as spaces.
    blank: FxHashSet<GlyphKey>,
    warned: bool,
}

impl Glyphs {
    pub fn new(gpu: &Gpu, layouts: &Layouts, typesetter: Typesetter) -> Self {
        let atlases = [
            Atlas::new(gpu, layouts, TextureFormat::R8Unorm, 1),
            Atlas::new(gpu, layouts, TextureFormat::Rgba8UnormSrgb, colors::LEVELS),
        ];
        Self { typesetter, atlases, blank: FxHashSet::default(), warned: false }
    }

    /// The texture for each [`Ink`].
    pub fn groups(&self) -> [wgpu::BindGroup; 2] {
        self.atlases.each_ref().map(|atlas| atlas.group.clone())
    }

    pub fn begin_frame(&mut self) {
        self.typesetter.begin_frame();
        self.atlases.iter_mut().for_each(Atlas::begin_frame);
    }

    /// Ends a frame's gathering. It says whether an atlas has changed to make room, so that the
    /// frame has to be gathered again.
    pub fn settle(&mut self) -> bool {
        if self.atlases.each_mut().map(Atlas::settle).contains(&true) {
            self.blank.clear();
            return true;
        }
        let is_overfull = self.atlases.iter().any(|atlas| atlas.is_overfull);
        if is_overfull && !std::mem::replace(&mut self.warned, true) {
            warn!(
                target: "renderer",
                "some text is left out, since this device has no room for so many different \
                 glyphs at once; hide or despawn text that is out of sight"
            );
        }
        false
    }

    /// Where a glyph is in its atlas, to which it is added if it is new.
    pub fn shape(&mut self, face: &Face, id: u32) -> Option<(Ink, Shape)> {
        let key = (face.font.data.id(), id);
        if let Some(shape) = self.atlases[Ink::Plain as usize].shape(key) {
            return Some((Ink::Plain, shape));
        }
        if self.blank.contains(&key) {
            return None;
        }
        let known = [Ink::Plain, Ink::Colored].into_iter().find(|&it| self.atlas(it).knows(key));
        let Some(ink) = known.or_else(|| self.add(face, key)) else {
            self.blank.insert(key);
            return None;
        };
        Some((ink, self.atlas(ink).shape(key)?))
    }

    fn atlas(&mut self, ink: Ink) -> &mut Atlas {
        &mut self.atlases[ink as usize]
    }

    fn add(&mut self, face: &Face, key: GlyphKey) -> Option<Ink> {
        let font = FontRef::from_index(face.font.data.data(), face.font.index).ok()?;
        let id = GlyphId::new(key.1);
        let (ink, drawing) = match colors::has_colors(&font, id) {
            true => (Ink::Colored, colors::draw(&font, face, id)?),
            false => (Ink::Plain, distances::draw(&font, face, id)?),
        };
        self.atlas(ink).add(key, drawing);
        Some(ink)
    }
}
