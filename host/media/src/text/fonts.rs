//! Chooses the fonts that a text may use, and makes them known to the layout engine.
//!
//! The system's fonts are never among them, so text is the same on every machine.

use std::sync::{Arc, Weak};

use epaint_default_fonts::{EMOJI_ICON, HACK_REGULAR, NOTO_EMOJI_REGULAR, UBUNTU_LIGHT};
use parley::fontique::{Collection, CollectionOptions, FontInfoOverride, SourceCache};
use parley::{FontContext, FontFamilyName};
use rekindle_api::prelude::*;
use rustc_hash::FxHashMap;

use crate::{AssetCache, FontFile, Version};

/// A font's name in the engine, and its file. The names in the files are not used, since two
/// versions of a font have the same one.
type BuiltIn = (&'static str, &'static [u8]);

const LETTERS: BuiltIn = ("letters", UBUNTU_LIGHT);
const MONOSPACE: BuiltIn = ("monospace", HACK_REGULAR);
const EMOJI: BuiltIn = ("emoji", NOTO_EMOJI_REGULAR);
const ICONS: BuiltIn = ("icons", EMOJI_ICON);

/// The fonts to try for a character, in order.
pub struct Stacks {
    pub text: Vec<FontFamilyName<'static>>,
    /// For one that is followed by U+FE0F, which asks for it as an emoji.
    pub emoji: Vec<FontFamilyName<'static>>,
}

/// The fonts of a game's [`FallbackFont`]s, in order.
#[derive(Default)]
pub struct Fallbacks {
    pub(super) versions: Vec<Version>,
    /// Whether one is left out because its file is still being read.
    pub(super) is_incomplete: bool,
}

impl Fallbacks {
    pub(super) fn of(app: &App, cache: &AssetCache<Font>) -> Self {
        let read = |entity: Entity| {
            let field = |path| app.get_value(&format!("{entity}/rekindle::FallbackFont.{path}"));
            let order = field("order").ok()?.to::<i32>().ok()?;
            // The handle as a whole would be given as its file's path.
            let handle = Value::Struct(vec![("id".into(), field("font.id").ok()?)]);
            Some(((order, entity.index()), handle.to::<Handle<Font>>().ok()?))
        };
        let entities = app.entities_with(&["rekindle::FallbackFont"]).unwrap_or_default();
        let mut fonts: Vec<_> = entities.into_iter().filter_map(read).collect();
        fonts.sort_unstable_by_key(|(order, _)| *order);

        let mut fallbacks = Self::default();
        for (_, font) in fonts {
            match cache.version(app, font) {
                Some(Version::Placeholder) => {}
                Some(version) => fallbacks.versions.push(version),
                None => fallbacks.is_incomplete = true,
            }
        }
        fallbacks
    }
}

struct Known {
    name: String,
    is_colored: bool,
    /// Absent for a font that the game does not hold, such as a built-in one.
    file: Option<Weak<FontFile>>,
}

pub struct Fonts {
    pub context: FontContext,
    known: FxHashMap<Version, Known>,
}

impl Fonts {
    pub fn new() -> Self {
        let collection = Collection::new(CollectionOptions { shared: false, system_fonts: false });
        let context = FontContext { collection, source_cache: SourceCache::default() };
        let mut fonts = Self { context, known: FxHashMap::default() };
        for (name, file) in [LETTERS, MONOSPACE, EMOJI, ICONS] {
            fonts.register(name, &FontFile::built_in(file));
        }
        fonts
    }

    /// Whether it keeps a font in memory that the game has replaced or freed.
    pub fn has_leftovers(&self) -> bool {
        self.known.values().filter_map(|it| it.file.as_ref()).any(|file| file.strong_count() == 0)
    }

    pub fn stacks(
        &mut self,
        cache: &AssetCache<Font>,
        own: Version,
        fallbacks: &Fallbacks,
    ) -> Stacks {
        let family = |name: &str| FontFamilyName::Named(name.to_owned().into());
        let own = [family(&self.know(cache, own).name)];
        let (mut plain, mut colored) = (Vec::new(), Vec::new());
        for &version in &fallbacks.versions {
            let known = self.know(cache, version);
            let list = if known.is_colored { &mut colored } else { &mut plain };
            list.push(family(&known.name));
        }
        plain.push(family(LETTERS.0));
        let symbols = [MONOSPACE, EMOJI, ICONS].map(|(name, _)| family(name));
        Stacks {
            // Fonts of emoji have wide spaces and digits, so they come after the letters.
            text: [&own[..], &plain, &colored, &symbols].concat(),
            emoji: [&own[..], &colored, &[family(EMOJI.0)], &plain, &symbols].concat(),
        }
    }

    fn know(&mut self, cache: &AssetCache<Font>, version: Version) -> &Known {
        if !self.known.contains_key(&version) {
            let (name, file) = (format!("font {}", self.known.len()), cache.data(version));
            self.register(&name, &file);
            let held = (Arc::strong_count(&file) > 1).then(|| Arc::downgrade(&file));
            let known = Known { name, is_colored: file.is_colored, file: held };
            self.known.insert(version, known);
        }
        &self.known[&version]
    }

    fn register(&mut self, name: &str, file: &FontFile) {
        let named = FontInfoOverride { family_name: Some(name), ..Default::default() };
        self.context.collection.register_fonts(file.bytes.clone(), Some(named));
    }
}
