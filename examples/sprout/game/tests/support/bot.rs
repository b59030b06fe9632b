//! Finds a way through the game. It tries a move, and goes back to a snapshot if that ends badly.

use std::collections::BTreeSet;

use rekindle::prelude::*;
use sprout::Screen;

use super::Game;

type Keys = &'static [Key];

const RUN: Keys = &[Key::Right];
const LEAP: Keys = &[Key::Right, Key::Space];

/// In the order of trying: keys, for how many frames, and the keys from then until the hero stands.
const MOVES: [(Keys, usize, Keys); 5] =
    [(RUN, 10, RUN), (LEAP, 22, RUN), (LEAP, 22, &[]), (LEAP, 6, RUN), (&[], 30, &[])];

struct Bot {
    game: Game,
    /// The keys of each frame so far.
    frames: Vec<Keys>,
    /// The places that it has tried in this level, each with the rough time.
    tried: BTreeSet<(i32, i32, usize)>,
}

/// The text of `playthrough.txt`.
pub fn record() -> String {
    let mut bot = Bot { game: Game::new(), frames: Vec::new(), tried: BTreeSet::new() };
    bot.hold(&[Key::Space], 1);
    for level in [1, 2, 3].map(Screen::Level) {
        bot.hold(&[], 30);
        bot.tried.clear();
        assert!(bot.finish(level, 0), "there is no way through {level:?}");
    }
    let line = |same: &[Keys]| {
        let names: String = same[0].iter().map(|key| format!(" {key:?}")).collect();
        format!("{}{names}\n", same.len())
    };
    bot.frames.chunk_by(|a, b| a == b).map(line).collect()
}

impl Bot {
    fn hold(&mut self, keys: Keys, frames: usize) {
        for _ in 0..frames {
            self.game.frame(keys);
            self.frames.push(keys);
        }
        self.game.audio.take();
    }

    /// Whether it has got from here to the end of the level, after so many waits in a row.
    fn finish(&mut self, level: Screen, waits: u32) -> bool {
        if self.game.screen() != level {
            return true;
        }
        let Some((from, _)) = self.game.hero() else { return false };
        if !self.tried.insert((from.x as i32 / 6, from.y as i32 / 8, self.frames.len() / 25)) {
            return false;
        }
        let (saved, length) = (self.game.app.snapshot().unwrap(), self.frames.len());
        let down = self.game.down.clone();
        for (first, frames, then) in MOVES {
            self.hold(first, frames);
            self.hold(then, 1);
            while self.game.hero().is_some_and(|(_, stands)| !stands) {
                self.hold(then, 1);
            }
            let has_moved = self.game.hero().is_none_or(|(to, _)| to.x > from.x + 4.0);
            let may_wait = first.is_empty() && waits < 10;
            if (has_moved || may_wait) && self.finish(level, if has_moved { 0 } else { waits + 1 })
            {
                return true;
            }
            self.game.app.restore(&saved).unwrap();
            self.game.down.clone_from(&down);
            self.frames.truncate(length);
        }
        false
    }
}
