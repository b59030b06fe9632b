//! A font's file, checked and in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use parley::fontique::Blob;
use rekindle_api::Error;
use skrifa::raw::{ReadError, TableProvider};
use skrifa::{FontRef, MetadataProvider, Tag};

/// The tables that hold glyphs. A file that is still being written ends within one of them.
const GLYPH_TABLES: [&[u8; 4]; 6] = [b"glyf", b"CFF ", b"CFF2", b"CBDT", b"sbix", b"COLR"];
const COLOR_TABLES: [&[u8; 4]; 3] = [b"CBDT", b"sbix", b"COLR"];

/// One font. Of a collection, it is the first.
pub struct FontFile {
    pub(crate) bytes: Blob<u8>,
    /// Whether it has glyphs with colours of their own, as a font of emoji does.
    pub(crate) is_colored: bool,
}

impl FontFile {
    pub(crate) fn built_in(file: &'static [u8]) -> Self {
        Self { bytes: Blob::new(Arc::new(file)), is_colored: false }
    }

    pub(crate) fn read(file: &[u8]) -> Result<Self, Error> {
        if file.starts_with(b"wOF") {
            return Err(Error::new(
                "it is a WOFF file, for the web; use the font's TTF or OTF file",
            ));
        }
        let font = whole_font(file).map_err(|cause| {
            Error::new(format!(
                "it is no whole TrueType or OpenType file ({cause}); copy or export it again"
            ))
        })?;
        let has = |tag: &&[u8; 4]| font.table_data(Tag::new(tag)).is_some();
        if !GLYPH_TABLES.iter().any(has) {
            return Err(Error::new(
                "it has neither outlines nor colour pictures; use a version with outlines",
            ));
        }
        let is_colored = COLOR_TABLES.iter().any(has);
        Ok(Self { bytes: with_new_directory(&font, file).into(), is_colored })
    }
}

/// The file behind a list of tables that has only this font's, and that has a table of names.
///
/// Parley would choose among a collection's fonts by their weights, and it passes over a font whose
/// names have been stripped.
fn with_new_directory(font: &FontRef<'_>, file: &[u8]) -> Vec<u8> {
    const NO_NAMES: [u8; 8] = [0, 0, 0, 0, 0, 6, 0, 0];
    let directory = font.table_directory();
    let records = directory.table_records().iter().take(1024);
    let mut tables = BTreeMap::from_iter(records.map(|it| (it.tag(), [it.offset(), it.length()])));
    if font.name().is_err() {
        tables.insert(Tag::new(b"name"), [file.len() as u32, NO_NAMES.len() as u32]);
    }
    let count = tables.len() as u32;
    let mut words = vec![directory.sfnt_version(), count << 16, 0];
    for (tag, [offset, length]) in tables {
        let offset = offset.saturating_add(12 + 16 * count);
        words.extend([u32::from_be_bytes(tag.to_be_bytes()), 0, offset, length]);
    }
    let start = Vec::from_iter(words.into_iter().flat_map(u32::to_be_bytes));
    [&start, file, &NO_NAMES].concat()
}

fn whole_font(file: &[u8]) -> Result<FontRef<'_>, String> {
    let font = FontRef::from_index(file, 0).map_err(|_| "it does not begin as one")?;
    let broken = |table: &'static str| move |_: ReadError| format!("its table `{table}` is broken");
    let units = font.head().map_err(broken("head"))?.units_per_em();
    if !(16..=16384).contains(&units) {
        return Err(format!("it claims {units} units to the em"));
    }
    if !font.charmap().has_map() {
        return Err("it has no table of Unicode characters".into());
    }
    font.maxp().map_err(broken("maxp"))?;
    font.hhea().map_err(broken("hhea"))?;
    for tag in font.table_directory().table_records().iter().map(|record| record.tag()) {
        if GLYPH_TABLES.contains(&&tag.to_be_bytes()) && font.table_data(tag).is_none() {
            return Err(format!("it ends before its table `{tag}` does"));
        }
    }
    Ok(font)
}
