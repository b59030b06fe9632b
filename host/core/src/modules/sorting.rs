//! Puts things in an order that keeps some of them before others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Sorts the numbers below `count` so that of each edge the first comes before the second. Of those that
/// have nothing left to wait for, the lowest is always next.
///
/// Numbers in or behind a cycle are left out. The second list says for each number how many others it still
/// waits for.
pub fn lowest_first(count: usize, edges: &[(u32, u32)]) -> (Vec<usize>, Vec<u32>) {
    const END: u32 = u32::MAX;

    // Each number's followers, as a chain through the edges.
    let (mut first, mut next) = (vec![END; count], vec![END; edges.len()]);
    let mut waits = vec![0u32; count];
    for (edge, &(from, to)) in edges.iter().enumerate() {
        next[edge] = std::mem::replace(&mut first[from as usize], edge as u32);
        waits[to as usize] += 1;
    }
    // Only a number that the cursor has passed needs the heap.
    let (mut cursor, mut ready, mut sorted) = (0, BinaryHeap::new(), Vec::with_capacity(count));
    loop {
        let at = ready.pop().map(|Reverse(at)| at).or_else(|| {
            let at = (cursor..count).find(|&at| waits[at] == 0);
            cursor = at.map_or(count, |at| at + 1);
            at
        });
        let Some(at) = at else { break };
        sorted.push(at);
        let mut edge = first[at];
        while edge != END {
            let follower = edges[edge as usize].1 as usize;
            waits[follower] -= 1;
            if waits[follower] == 0 && follower < cursor {
                ready.push(Reverse(follower));
            }
            edge = next[edge as usize];
        }
    }
    (sorted, waits)
}
