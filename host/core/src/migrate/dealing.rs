//! Finds the items of a list that parked pieces belong to.
//!
//! Play may have added, removed, moved and changed the items meanwhile, and a piece has only the marks of the
//! fields that its item had. An item that is unchanged, or has kept a value that no other has, as of an id, is
//! found wherever it is. One that has changed altogether can only be guessed from its position.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pieces::{Hop, Pieces};
use super::{Alignment, Count, Mark, shared_marks};

/// Takes out the pieces within `len` items, and gives each item its own. Those of an item that is gone go too.
/// It also gives the items that have theirs only by their position.
pub(super) fn deal_out(
    own: &mut Pieces,
    count: Count,
    len: usize,
    marks_at: impl Fn(usize) -> Vec<Mark>,
) -> (Vec<Pieces>, FxHashSet<usize>) {
    let (mut former, mut former_len) = (BTreeMap::new(), 0);
    for (hop, piece) in own.take_hops(|hop| matches!(hop, Hop::Item { .. })) {
        let Hop::Item { position, len, marks } = hop else { continue };
        former.entry(position as usize).or_insert((marks, Pieces::default())).1.0.push(piece);
        former_len = len as usize;
    }
    let in_place =
        |(&at, (marks, _)): (&usize, &(Vec<Mark>, _))| at < len && *marks == marks_at(at);
    if count != Count::List || former.iter().all(in_place) {
        let pieces = (0..len).map(|at| former.remove(&at).unwrap_or_default().1);
        return (pieces.collect(), FxHashSet::default());
    }

    let positions: Vec<_> = former.keys().copied().collect();
    let (old, mut pieces): (Vec<_>, Vec<_>) = former.into_values().unzip();
    let new: Vec<_> = (0..len).map(marks_at).collect();
    // Items of one field may well be equal by chance.
    let mut alignment = match new.first().map_or(0, Vec::len) {
        ..=1 => Alignment::of_equals(&old, &new),
        _ => Alignment::of_all_equals(&old, &new),
    };
    let offset = |from: usize, to: usize| to.wrapping_sub(positions[from]);
    let pairs = alignment.sources.iter().enumerate().filter_map(|(to, from)| Some(((*from)?, to)));
    let offsets = FxHashSet::from_iter(pairs.map(|(from, to)| offset(from, to)));
    // Where the unchanged items have all moved alike, as in a queue, so have the others.
    let shift = offsets.iter().next().copied().filter(|&shift| shift != 0 && offsets.len() == 1);

    let [own_old, own_new] = [&old, &new].map(|all| marks_of_one_alone(all));
    let shared = |from: usize, to: usize| shared_marks(&old[from], &new[to]);
    let is_recognised = |from: usize, to: usize| {
        shared_marks(&own_old[from], &own_new[to]) > 0 || shared(from, to) * 2 > old[from].len()
    };
    alignment.pair_alike(|from, to| {
        is_recognised(from, to)
            || match shift {
                Some(shift) => offset(from, to) == shift,
                None => {
                    (former_len == len && offset(from, to) == 0)
                        || shared(from, to) * 2 >= old[from].len().max(1)
                }
            }
    });
    let sources = alignment.sources;
    let is_guess = |&to: &usize| {
        sources[to].is_some_and(|from| old[from] != new[to] && !is_recognised(from, to))
    };
    let of_source = |source: &Option<usize>| source.map(|from| std::mem::take(&mut pieces[from]));
    let dealt = sources.iter().map(of_source).map(Option::unwrap_or_default);
    (dealt.collect(), (0..len).filter(is_guess).collect())
}

/// For each item, those of its marks that no other has, as that of an id is.
fn marks_of_one_alone(items: &[Vec<Mark>]) -> Vec<Vec<Mark>> {
    let mut counts: FxHashMap<Mark, usize> = FxHashMap::default();
    items.iter().flatten().for_each(|&mark| *counts.entry(mark).or_default() += 1);
    items
        .iter()
        .map(|marks| marks.iter().copied().filter(|mark| counts[mark] == 1).collect())
        .collect()
}
