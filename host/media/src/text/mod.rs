//! Sets text in lines. The renderer draws these layouts and [`MeasureText`] measures them, so the
//! two agree.

mod fonts;
mod layout;
mod recent;
mod shaping;

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use parley::LayoutContext;
use rekindle_api::TextSize;
use rekindle_api::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3Default;

use crate::{AssetCache, Version};
pub use fonts::Fallbacks;
use fonts::Fonts;
pub use layout::{Face, TextLayout};
use recent::{Purpose, Recent};
use shaping::Shaper;

/// How far bold text moves a letter's edge outwards, as a share of the text's size.
const BOLD: f32 = 0.02;
/// The same for the built-in font, which is drawn thinner than suits a game.
const BUILT_IN: f32 = 0.012;

/// Makes and keeps layouts. Clones are the same one.
#[derive(Clone, Default)]
pub struct Typesetter {
    pub(crate) fonts: AssetCache<Font>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Made for the first text, so that a game without any pays nothing.
    engine: Option<(LayoutContext<()>, Fonts)>,
    recent: Recent,
    /// The characters that the log has named as being in no font.
    told: FxHashSet<char>,
}

impl Typesetter {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets the layouts go that the last frame has not drawn.
    pub fn begin_frame(&self) {
        self.lock().recent.begin_frame();
    }

    pub fn fallbacks(&self, app: &App) -> Fallbacks {
        Fallbacks::of(app, &self.fonts)
    }

    /// The layout that draws `words` in the style of a [`Text`], once its font has been read.
    pub fn lay_out(
        &self,
        app: &App,
        words: &str,
        style: &Text,
        fallbacks: &Fallbacks,
    ) -> Option<Arc<TextLayout>> {
        self.layout_for(Purpose::Drawing, app, words, style, fallbacks)
    }

    pub(crate) fn measure(&self, app: &App, request: &MeasureText) -> Option<TextSize> {
        let MeasureText { ref text, font, size, wrap, bold } = *request;
        let style = Text { font, size, wrap, bold, ..Text::default() };
        let layout =
            self.layout_for(Purpose::Measuring, app, text, &style, &self.fallbacks(app))?;
        Some(TextSize { size: layout.size() * size.abs(), lines: layout.lines.len() as u32 })
    }

    fn layout_for(
        &self,
        purpose: Purpose,
        app: &App,
        words: &str,
        style: &Text,
        fallbacks: &Fallbacks,
    ) -> Option<Arc<TextLayout>> {
        let font = self.fonts.version(app, style.font)?;
        let weight =
            f32::from(style.bold) * BOLD + f32::from(style.font == Handle::NONE) * BUILT_IN;
        let wrap = Some(style.wrap / style.size.abs()).filter(|it| it.is_finite() && *it > 0.0);
        let key = key_of(words, font, fallbacks, [weight, wrap.unwrap_or(0.0)]);

        let state = &mut *self.lock();
        if let Some(layout) = state.recent.get(key, purpose) {
            return Some(layout);
        }
        if state.engine.take_if(|(_, fonts)| fonts.has_leftovers()).is_some() {
            state.recent = Recent::default();
        }
        let (engine, fonts) =
            state.engine.get_or_insert_with(|| (LayoutContext::new(), Fonts::new()));
        let stacks = fonts.stacks(&self.fonts, font, fallbacks);
        let shaper = Shaper { engine, context: &mut fonts.context, fonts: &stacks, weight, wrap };
        let mut untold = Vec::new();
        let layout = Arc::new(shaper.lay_out(words, |missing| {
            // A font that is still being read may have it, and a broken one has been told of.
            if !fallbacks.is_incomplete && font != Version::Placeholder {
                untold.extend(missing.chars().filter(|&letter| state.told.insert(letter)));
            }
        }));
        state.recent.insert(key, Arc::clone(&layout), purpose);
        if !untold.is_empty() {
            warn_of_missing(&untold);
        }
        Some(layout)
    }
}

fn key_of(words: &str, font: Version, fallbacks: &Fallbacks, lengths: [f32; 2]) -> u128 {
    let mut hasher = Xxh3Default::new();
    let Fallbacks { versions, is_incomplete } = fallbacks;
    (font, versions, is_incomplete, lengths.map(f32::to_bits), words).hash(&mut hasher);
    hasher.digest128()
}

fn warn_of_missing(letters: &[char]) {
    const LISTED: usize = 5;
    let name = |&letter: &char| format!("`{letter}` (U+{:04X})", u32::from(letter));
    let mut list = Vec::from_iter(letters.iter().take(LISTED).map(name)).join(", ");
    if letters.len() > LISTED {
        list += &format!(" and {} more characters", letters.len() - LISTED);
    }
    warn!(
        target: "renderer",
        "a box shows for {list}, which none of the text's fonts has; add a font for it to the assets, \
         and set that as `Text::font` or spawn `FallbackFont::new(app.assets.load(FILE))`"
    );
}
