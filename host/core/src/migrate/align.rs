//! Matches the things of a new list to those of an old one, as a diff matches lines.
//!
//! Each thing is given as its sorted [`Mark`]s. Equal things are paired first, and then those that
//! are only alike. `[orc, orc, chest]` against `[orc, orc, orc, chest]` leaves just the third orc new.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Mark;

/// Beyond so many pairs of leftovers, they are taken in order and not compared each with each.
const MAX_COMPARED: usize = 1 << 18;
/// How far ahead a leftover then looks for its like.
const LOOKAHEAD: usize = 64;

pub struct Alignment<'a> {
    old: &'a [Vec<Mark>],
    new: &'a [Vec<Mark>],
    /// For each new thing, the old one that it is.
    pub sources: Vec<Option<usize>>,
}

/// How many marks two sorted lists have in common.
pub fn shared_marks(one: &[Mark], other: &[Mark]) -> usize {
    one.iter().filter(|mark| other.binary_search(mark).is_ok()).count()
}

impl<'a> Alignment<'a> {
    pub fn unpaired(old: &'a [Vec<Mark>], new: &'a [Vec<Mark>]) -> Self {
        Self { old, new, sources: vec![None; new.len()] }
    }

    /// Pairs the things that are equal.
    pub fn of_equals(old: &'a [Vec<Mark>], new: &'a [Vec<Mark>]) -> Self {
        let mut alignment = Self::unpaired(old, new);
        if old.len() == new.len() {
            alignment.pair_in_place();
        } else {
            alignment.pair_ends();
            alignment.pair_moved();
        }
        alignment.keep_order_of_equals();
        alignment
    }

    /// Pairs all things that are equal, even where a few may be so by chance.
    pub fn of_all_equals(old: &'a [Vec<Mark>], new: &'a [Vec<Mark>]) -> Self {
        let mut alignment = Self::of_equals(old, new);
        alignment.pair_moved();
        alignment
    }

    /// Nothing tells equal things apart but their order, so the first stays the first.
    fn keep_order_of_equals(&mut self) {
        if self.sources.iter().flatten().is_sorted() {
            return;
        }
        let mut classes: FxHashMap<&[Mark], (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for (to, from) in
            self.sources.iter().enumerate().filter_map(|(to, from)| Some((to, (*from)?)))
        {
            let (new, old) = classes.entry(&self.new[to]).or_default();
            new.push(to);
            old.push(from);
        }
        for (new, mut old) in classes.into_values() {
            old.sort_unstable();
            new.into_iter().zip(old).for_each(|(to, from)| self.sources[to] = Some(from));
        }
    }

    /// With as many things as before, those that differ have been either edited or moved.
    fn pair_in_place(&mut self) {
        let differing: Vec<_> =
            (0..self.new.len()).filter(|&at| self.old[at] != self.new[at]).collect();
        self.sources = (0..self.new.len()).map(Some).collect();
        differing.iter().for_each(|&at| self.sources[at] = None);
        self.pair_moved();
        // An edit such as a wider spacing gives a few things the very values that others had.
        let moved = differing.iter().filter(|&&at| self.sources[at].is_some()).count();
        if moved > 0 && moved * 2 < differing.len() {
            for at in differing {
                self.sources[at] = None;
            }
        }
    }

    fn pair_ends(&mut self) {
        let equal = |(old, new): &(&Vec<Mark>, &Vec<Mark>)| old == new;
        let front = self.old.iter().zip(self.new).take_while(equal).count();
        let rest = self.old[front..].iter().rev().zip(self.new[front..].iter().rev());
        for at in 0..front {
            self.sources[at] = Some(at);
        }
        for back in 1..=rest.take_while(equal).count() {
            self.sources[self.new.len() - back] = Some(self.old.len() - back);
        }
    }

    fn pair_moved(&mut self) {
        let mut free: FxHashMap<&[Mark], VecDeque<usize>> = FxHashMap::default();
        for at in self.unpaired_old() {
            free.entry(&self.old[at]).or_default().push_back(at);
        }
        for at in self.unpaired_new() {
            self.sources[at] = free.get_mut(&*self.new[at]).and_then(VecDeque::pop_front);
        }
    }

    pub fn unpaired_old(&self) -> Vec<usize> {
        let mut taken = vec![false; self.old.len()];
        self.sources.iter().flatten().for_each(|&at| taken[at] = true);
        (0..self.old.len()).filter(|&at| !taken[at]).collect()
    }

    pub fn unpaired_new(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&at| self.sources[at].is_none()).collect()
    }

    /// Pairs the leftovers that `may_be` one, given an old position and a new. Those that share
    /// most marks go first, and of those the nearest.
    pub fn pair_alike(&mut self, may_be: impl Fn(usize, usize) -> bool) {
        let (old, new) = (self.unpaired_old(), self.unpaired_new());
        if old.len().saturating_mul(new.len()) > MAX_COMPARED {
            return self.pair_in_order(old.into(), &new, may_be);
        }
        // An edit to every thing of a list may leave some equal to others by chance.
        let in_step = old == new;
        let mut pairs = Vec::new();
        for (old_rank, &from) in old.iter().enumerate() {
            for (new_rank, &to) in new.iter().enumerate().filter(|&(_, &to)| may_be(from, to)) {
                let by_chance = in_step && self.old[from] == self.new[to];
                let shared =
                    if by_chance { 0 } else { shared_marks(&self.old[from], &self.new[to]) };
                pairs.push((Reverse(shared), old_rank.abs_diff(new_rank), from, to));
            }
        }
        pairs.sort_unstable();
        let mut taken = vec![false; self.old.len()];
        for (.., from, to) in pairs {
            if !taken[from] && self.sources[to].is_none() {
                (taken[from], self.sources[to]) = (true, Some(from));
            }
        }
    }

    fn pair_in_order(
        &mut self,
        mut old: VecDeque<usize>,
        new: &[usize],
        may_be: impl Fn(usize, usize) -> bool,
    ) {
        for &to in new {
            let found = old.iter().take(LOOKAHEAD).position(|&from| may_be(from, to));
            self.sources[to] = found.and_then(|rank| old.remove(rank));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a thing, and each of its letters a mark. Things are alike by their first letter.
    fn aligned(old: &str, new: &str) -> String {
        let things = |text: &str| -> Vec<Vec<Mark>> {
            text.split(' ').map(|word| word.chars().map(Mark::from).collect()).collect()
        };
        let (old, new) = (things(old), things(new));
        let mut alignment = Alignment::of_equals(&old, &new);
        alignment.pair_alike(|from, to| old[from][0] == new[to][0]);
        let shown = |source: &Option<usize>| source.map_or("-".into(), |at| at.to_string());
        alignment.sources.iter().map(shown).collect()
    }

    #[test]
    fn things_are_matched_as_a_reader_of_the_diff_would() {
        assert_eq!(aligned("O O C C", "O O O C C"), "01-23");
        assert_eq!(aligned("Oa Ob Oc", "Oa Oc"), "02");
        assert_eq!(aligned("Oa Ob Cc", "Cc Ob Oa"), "210");
        assert_eq!(aligned("O O O C", "C O O O"), "3012");
        assert_eq!(aligned("O O O", "Ox O Ox"), "012");
        assert_eq!(aligned("Oa Ob Oc", "Ob Oc Od"), "120");
        assert_eq!(aligned("Oa Oc Oe Og", "Oa Od Og Oj"), "0123");
        assert_eq!(aligned("Oax Oby", "Obz Cq Oaz"), "1-0");
    }
}
