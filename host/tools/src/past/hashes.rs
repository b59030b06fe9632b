//! The hash of each type's values, as it changes from frame to frame.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use rekindle::App;
use rekindle::prelude::Embed;

use super::HashChanges;

/// Twice as many as a snapshot may have types.
const MAX_NAMES: usize = 1 << 17;

#[derive(Default)]
pub struct Hashes {
    numbers: HashMap<String, u32>,
    /// By number. A type with no values has 0.
    values: Vec<u64>,
}

impl Hashes {
    /// How the game differs from these.
    pub fn changes(&self, app: &mut App) -> Result<HashChanges> {
        let (mut now, mut new_names) = (vec![0; self.values.len()], Vec::new());
        app.host().digest(&mut |name, hash| match self.numbers.get(name) {
            Some(&number) => now[number as usize] = hash,
            None => {
                new_names.push(name.to_owned());
                now.push(hash);
            }
        })?;
        let former = self.values.iter().chain(std::iter::repeat(&0));
        let changed = (0..).zip(now).zip(former).filter(|((_, hash), former)| hash != *former);
        Ok(HashChanges { new_names, hashes: changed.map(|(change, _)| change).collect() })
    }

    pub fn apply(&mut self, changes: HashChanges) -> Result<()> {
        for name in changes.new_names {
            let number = self.values.len();
            ensure!(number < MAX_NAMES, "it has too many types");
            ensure!(self.numbers.insert(name, number as u32).is_none(), "a type is listed twice");
            self.values.push(0);
        }
        for (number, hash) in changes.hashes {
            *self.values.get_mut(number as usize).context("a hash is of no type")? = hash;
        }
        Ok(())
    }

    /// The types in which the game differs, by name. The parts that are no types come last.
    pub fn differences(&self, app: &mut App) -> Result<Vec<String>> {
        let HashChanges { new_names, hashes } = self.changes(app)?;
        let differs = |number: u32| hashes.iter().any(|&(other, _)| other == number);
        let known = self.numbers.iter().map(|(name, &number)| (number, name));
        let all = known.chain((self.values.len() as u32..).zip(&new_names));
        let mut names: Vec<_> = all.filter(|it| differs(it.0)).map(|it| it.1.clone()).collect();
        // These are copies of the host's own events, for plugins that were compiled with other variants.
        names.retain(|name| !name.starts_with("rekindle::InputEvent@"));
        names.sort_by_key(|name| (name.starts_with('('), name.clone()));
        Ok(names)
    }
}
