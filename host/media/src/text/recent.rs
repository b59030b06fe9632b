//! Keeps layouts, so that text that has not changed is not set again.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::layout::TextLayout;

/// How many bytes of layouts that are not on show may gather, at the least, before they go.
const SPARE: usize = 4 << 20;

/// What a layout is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It is kept for as long as each frame asks for it.
    Drawing,
    Measuring,
}

struct Entry {
    layout: Arc<TextLayout>,
    drawn_in: Option<u64>,
}

/// Layouts by the hash of all that they depend on.
#[derive(Default)]
pub struct Recent {
    entries: FxHashMap<u128, Entry>,
    frame: u64,
    bytes: usize,
    /// The bytes that were left when layouts were last dropped.
    kept: usize,
}

impl Recent {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
    }

    pub fn get(&mut self, key: u128, purpose: Purpose) -> Option<Arc<TextLayout>> {
        let entry = self.entries.get_mut(&key)?;
        if purpose == Purpose::Drawing {
            entry.drawn_in = Some(self.frame);
        }
        Some(Arc::clone(&entry.layout))
    }

    pub fn insert(&mut self, key: u128, layout: Arc<TextLayout>, purpose: Purpose) {
        if self.bytes > self.kept + self.kept.max(SPARE) {
            self.entries.retain(|_, it| it.drawn_in.is_some_and(|frame| frame + 1 >= self.frame));
            self.kept = self.entries.values().map(|entry| entry.layout.bytes()).sum();
            self.bytes = self.kept;
        }
        self.bytes += layout.bytes();
        let drawn_in = (purpose == Purpose::Drawing).then_some(self.frame);
        self.entries.insert(key, Entry { layout, drawn_in });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_each_frame_draws_stays_and_the_rest_is_bounded() {
        let (mut recent, layout) = (Recent::default(), Arc::new(TextLayout::default()));
        recent.insert(0, layout.clone(), Purpose::Drawing);
        for key in 1..100_000 {
            recent.begin_frame();
            let purpose = if key % 2 == 0 { Purpose::Drawing } else { Purpose::Measuring };
            recent.insert(key, layout.clone(), purpose);
            assert!(recent.get(0, Purpose::Drawing).is_some());
        }
        assert!(recent.entries.len() * layout.bytes() < 2 * SPARE);
    }
}
