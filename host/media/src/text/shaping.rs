//! Has Parley shape text and break it into lines, and places the glyphs by Rekindle's measures.

use std::ops::Range;

use parley::{Cluster, FontContext, FontFamily, Layout, LayoutContext, TextStyle};
use rekindle_api::prelude::*;
use rustc_hash::FxHashMap;

use super::fonts::Stacks;
use super::layout::{Face, Glyph, Line, TextLayout};

/// The size that all text is shaped at, so that one layout serves every size.
const EM: f32 = 64.0;
/// How far apart tab stops are.
const TAB: f32 = 2.0 * EM;
/// The unit of the room that is left for a tab. Each width is a style, and Parley has room for 2¹⁶.
const TAB_STEP: f32 = 1.0 / 16.0;
/// Lets a line fit into its own measured width, whatever was rounded on the way.
const SLACK: f32 = 1.0001;

/// Sets one text.
pub struct Shaper<'a> {
    pub engine: &'a mut LayoutContext<()>,
    pub context: &'a mut FontContext,
    pub fonts: &'a Stacks,
    /// As in [`TextLayout`].
    pub weight: f32,
    /// The widest that a line may be, as a share of the text's size.
    pub wrap: Option<f32>,
}

/// A tab's position in its paragraph, and how many [`TAB_STEP`]s wider it is than its glyph.
type Tab = (usize, i16);

/// How one character is set otherwise than the rest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variant {
    Wider(i16),
    Emoji,
}

impl Shaper<'_> {
    /// Gives `missing` each piece of the text that none of the fonts has a glyph for.
    pub fn lay_out(mut self, text: &str, mut missing: impl FnMut(&str)) -> TextLayout {
        let mut layout = TextLayout { weight: self.weight, ..TextLayout::default() };
        let wrap = self.wrap.map(|wrap| wrap * EM * SLACK);
        for paragraph in text.lines() {
            let paragraph = prepared(paragraph);
            if paragraph.trim().is_empty() {
                layout.lines.push(Line { glyphs: 0..0, width: 0.0 });
                continue;
            }
            let mut shaped = self.shape(&paragraph, &[]);
            if let Some(wrap) = wrap.filter(|_| paragraph.contains('\t')) {
                shaped.break_all_lines(None);
                shaped = self.shape(&paragraph, &tabs_of(&shaped, &paragraph, wrap));
            }
            shaped.break_all_lines(wrap);
            for line in shaped.lines() {
                add_line(&mut layout, &line, shaped.is_rtl(), &paragraph, &mut missing);
            }
        }
        layout
    }

    fn shape(&mut self, paragraph: &str, tabs: &[Tab]) -> Layout<()> {
        let style = |variant: Variant| {
            let fonts =
                if variant == Variant::Emoji { &self.fonts.emoji } else { &self.fonts.text };
            let more =
                if let Variant::Wider(more) = variant { f32::from(more) * TAB_STEP } else { 0.0 };
            TextStyle {
                font_family: FontFamily::List(fonts.into()),
                font_size: EM,
                letter_spacing: self.weight * EM + more,
                ..TextStyle::default()
            }
        };
        let mut variants =
            Vec::from_iter(tabs.iter().map(|&(at, more)| (at..at + 1, Variant::Wider(more))));
        for (end, _) in paragraph.match_indices('\u{fe0f}') {
            let before = paragraph[..end].char_indices().next_back().filter(|it| it.1 != '\t');
            variants.extend(before.map(|(start, _)| (start..end, Variant::Emoji)));
        }
        variants.sort_unstable_by_key(|(bytes, _)| bytes.start);

        let mut builder = self.engine.style_run_builder(self.context, paragraph, 1.0, false);
        let usual = builder.push_style(style(Variant::Wider(0)));
        let (mut styles, mut done) = (FxHashMap::default(), 0);
        for (bytes, variant) in variants {
            let own = *styles.entry(variant).or_insert_with(|| builder.push_style(style(variant)));
            if done < bytes.start {
                builder.push_style_run(usual, done..bytes.start);
            }
            done = bytes.end;
            builder.push_style_run(own, bytes);
        }
        if done < paragraph.len() {
            builder.push_style_run(usual, done..paragraph.len());
        }
        builder.build(paragraph)
    }
}

/// A paragraph without its control characters, other than tabs.
///
/// Scripts without spaces are split into words by a dictionary, in a time that grows with the square
/// of an unbroken stretch. So a stretch longer than any sentence gets a space of no width.
fn prepared(paragraph: &str) -> String {
    const LONGEST_STRETCH: usize = 500;
    let (mut prepared, mut stretch) = (String::with_capacity(paragraph.len()), 0);
    for letter in paragraph.chars().filter(|&it| !it.is_control() || it == '\t') {
        match letter {
            // The consonants of Thai, Lao, Burmese and Khmer; then Hiragana and Han.
            '\u{e01}'..='\u{e2e}'
            | '\u{e81}'..='\u{eae}'
            | '\u{1000}'..='\u{1021}'
            | '\u{1780}'..='\u{17a2}'
            | '\u{3041}'..='\u{3096}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{20000}'..='\u{3ffff}' => stretch += 1,
            '\0'..='\u{7f}' | '、' | '。' | '，' => stretch = 0,
            _ => {}
        }
        if stretch > LONGEST_STRETCH {
            prepared.push('\u{200b}');
            stretch = 0;
        }
        prepared.push(letter);
    }
    prepared
}

/// A line's clusters from the side that its paragraph starts at, each with the stretch that it
/// takes from that side. The spaces at the line's end are left out.
fn clusters_of<'a>(
    line: &parley::Line<'a, ()>,
    is_rtl: bool,
    paragraph: &str,
) -> Vec<(Cluster<'a, ()>, Range<f32>)> {
    let bytes = line.text_range();
    let end = bytes.start + paragraph.get(bytes).map_or(0, |text| text.trim_end().len());
    let all = line.runs().flat_map(|run| run.visual_clusters());
    let mut clusters: Vec<_> = all.filter(|cluster| cluster.text_range().start < end).collect();
    if is_rtl {
        clusters.reverse();
    }
    let mut pen = 0f32;
    let place = |cluster: Cluster<'a, ()>| {
        let start = pen;
        pen = match is_tab(&cluster, paragraph) {
            true => ((pen / TAB).floor() + 1.0) * TAB,
            // A ligature's first cluster has all of its glyphs.
            false => pen + cluster.glyphs().map(|glyph| glyph.advance).sum::<f32>(),
        };
        (cluster, start..pen)
    };
    clusters.into_iter().map(place).collect()
}

fn is_tab(cluster: &Cluster<'_, ()>, paragraph: &str) -> bool {
    paragraph.get(cluster.text_range()) == Some("\t")
}

/// Parley has no tab stops, so it is told how much room to leave for each tab. That is known for
/// the first line. A tab on a later one gets the most that it can need.
fn tabs_of(unbroken: &Layout<()>, paragraph: &str, wrap: f32) -> Vec<Tab> {
    let mut tabs = Vec::new();
    for line in unbroken.lines() {
        for (cluster, stretch) in clusters_of(&line, unbroken.is_rtl(), paragraph) {
            if is_tab(&cluster, paragraph) {
                let room = if stretch.start <= wrap { stretch.end - stretch.start } else { TAB };
                let more =
                    ((room - cluster.advance()).clamp(-8.0 * TAB, 8.0 * TAB) / TAB_STEP).floor();
                tabs.push((cluster.text_range().start, more as i16));
            }
        }
    }
    tabs
}

fn add_line(
    layout: &mut TextLayout,
    line: &parley::Line<'_, ()>,
    is_rtl: bool,
    paragraph: &str,
    missing: &mut impl FnMut(&str),
) {
    let clusters = clusters_of(line, is_rtl, paragraph);
    let width = clusters.last().map_or(0.0, |(_, stretch)| stretch.end);
    let first = layout.glyphs.len();
    for (cluster, stretch) in clusters {
        let text = paragraph.get(cluster.text_range()).unwrap_or_default();
        let face = face_of(&mut layout.faces, &cluster.run());
        let mut pen = if is_rtl { width - stretch.end } else { stretch.start };
        for glyph in cluster.glyphs() {
            let place = vec2(pen + glyph.x, glyph.y) / EM + Vec2::X * layout.weight / 2.0;
            pen += glyph.advance;
            if text == "\t" || (glyph.id == 0 && text.trim().is_empty()) {
                continue;
            }
            if glyph.id == 0 {
                missing(text);
            }
            layout.glyphs.push(Glyph { face, id: glyph.id, place });
        }
    }
    layout.lines.push(Line { glyphs: first..layout.glyphs.len(), width: width / EM });
}

/// The position of a run's font among `faces`, to which it is added if it is new.
fn face_of(faces: &mut Vec<Face>, run: &parley::Run<'_, ()>) -> u32 {
    let known = faces.iter().position(|face| face.font.data.id() == run.font().data.id());
    known.unwrap_or_else(|| {
        let axes = run.normalized_coords().iter().map(|axis| axis.to_bits()).collect();
        faces.push(Face { font: run.font().clone(), axes });
        faces.len() - 1
    }) as u32
}
