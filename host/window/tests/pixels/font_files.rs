//! Makes small fonts. They have 1,000 units to the em, and each glyph is a rectangle on the baseline.
//! They have no names, like fonts that have been cut down to size.

use std::collections::BTreeMap;

use rekindle_window::Image;

fn words(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_be_bytes()).collect()
}

fn longs(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_be_bytes()).collect()
}

pub struct MadeFont {
    /// Each glyph's width, which is also its advance, and its height.
    glyphs: Vec<[i32; 2]>,
    letters: BTreeMap<char, usize>,
    more: Vec<(&'static [u8; 4], Vec<u8>)>,
}

impl MadeFont {
    /// The letters' glyphs are numbered from 1.
    pub fn new(letters: impl IntoIterator<Item = (char, [i32; 2])>) -> Self {
        let mut font = Self { glyphs: vec![[300, 300]], letters: BTreeMap::new(), more: vec![] };
        for (letter, size) in letters {
            font.letters.insert(letter, font.glyphs.len());
            font.glyphs.push(size);
        }
        font
    }

    /// Has Arabic text use another glyph for the first letter where that begins a word.
    pub fn with_initial_form(mut self, size: [i32; 2]) -> Self {
        let form = self.glyphs.len() as i32;
        self.glyphs.push(size);
        let scripts = [words(&[1]), b"arab".into(), words(&[8, 4, 0, 0, 0xffff, 1, 0])].concat();
        let features = [words(&[1]), b"init".into(), words(&[8, 0, 1, 0])].concat();
        let lookups = words(&[1, 4, 1, 0, 1, 8, 2, 8, 1, form, 1, 1, 1]);
        let (first, second) = (scripts.len() as i32, features.len() as i32);
        let head = words(&[1, 0, 10, 10 + first, 10 + first + second]);
        self.more.push((b"GSUB", [head, scripts, features, lookups].concat()));
        self
    }

    /// Has the first letter be its own shape in red, under the second letter's in green.
    pub fn with_layers(mut self) -> Self {
        self.more.push((b"COLR", words(&[0, 1, 0, 14, 0, 20, 2, 1, 0, 2, 1, 0, 2, 1])));
        let colors = vec![0, 0, 255, 255, 0, 255, 0, 255];
        self.more.push((b"CPAL", [words(&[0, 2, 1, 2, 0, 14, 0]), colors].concat()));
        self
    }

    /// Has the first letter be a picture, with 64 pixels to the em.
    pub fn with_picture(mut self, picture: &Image) -> Self {
        let glyph = [words(&[0, 0]), b"png ".into(), picture.to_png()].concat();
        let start = 4 + 4 * (self.glyphs.len() + 1);
        let mut offsets = vec![start + glyph.len(); self.glyphs.len() + 1];
        offsets[..2].fill(start);
        let head = [words(&[1, 1]), longs(&[1, 12]), words(&[64, 72])].concat();
        self.more.push((b"sbix", [head, longs(&offsets), glyph].concat()));
        self
    }

    pub fn ttf(&self) -> Vec<u8> {
        self.at(0)
    }

    pub fn ttc(first: &Self, second: &Self) -> Vec<u8> {
        let first = first.at(20);
        let head = [b"ttcf".into(), longs(&[0x10000, 2, 20, 20 + first.len()])].concat();
        let second = second.at(20 + first.len());
        [head, first, second].concat()
    }

    /// The font's bytes, for a place in a file.
    fn at(&self, start: usize) -> Vec<u8> {
        let count = self.glyphs.len() as i32;
        let outline = |&[w, h]: &[i32; 2]| {
            words(&[1, 0, 0, w, h, 3, 0, 0x101, 0x101, 0, 0, w, 0, 0, h, 0, -h])
        };
        let groups = self.letters.iter().flat_map(|(&it, &id)| [it as usize, it as usize, id]);
        let cmap = [
            words(&[0, 1, 3, 10, 0, 12, 12, 0]),
            longs(&[16 + 12 * self.letters.len(), 0, self.letters.len()]),
            longs(&Vec::from_iter(groups)),
        ];
        let head = [
            words(&[1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 0, 1000]),
            vec![0; 16],
            words(&[0, 0, 1000, 1000, 0, 8, 2, 1, 0]),
        ];
        let mut tables = BTreeMap::from([
            (b"cmap", cmap.concat()),
            (b"glyf", self.glyphs.iter().flat_map(outline).collect()),
            (b"head", head.concat()),
            (b"hhea", [words(&[1, 0, 800, -200]), vec![0; 26], words(&[count])].concat()),
            (b"hmtx", self.glyphs.iter().flat_map(|size| words(&[size[0], 0])).collect()),
            (b"loca", longs(&Vec::from_iter((0..=self.glyphs.len()).map(|at| at * 34)))),
            (b"maxp", [words(&[1, 0, count, 4, 1]), vec![0; 22]].concat()),
        ]);
        tables.extend(self.more.iter().cloned());

        let (mut directory, mut data) = (words(&[1, 0, tables.len() as i32, 0, 0, 0]), Vec::new());
        for (tag, table) in &tables {
            directory.extend(*tag);
            directory.extend(longs(&[0, start + 12 + 16 * tables.len() + data.len(), table.len()]));
            data.extend(table);
            data.resize(data.len().next_multiple_of(4), 0);
        }
        [directory, data].concat()
    }
}
