//! Module order among plugins: dependencies first, then name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::code::Origin;
use crate::modules::sorting::lowest_first;
use crate::modules::{Arrival, Build, Modules};

/// Puts builds in module order. A plugin moves together with the modules that it has added.
pub fn sort_builds(builds: &mut Vec<Rc<Build>>) {
    builds.sort_by(|a, b| a.rank.cmp(&b.rank));
    let linked = builds.partition_point(|build| build.rank.family().is_none());
    if builds[linked..].iter().all(|build| build.origin().metadata.dependencies.is_empty()) {
        return;
    }
    let plugins = builds.split_off(linked);
    let families: Vec<_> = plugins.chunk_by(|a, b| a.rank.family() == b.rank.family()).collect();
    let members = (families.iter().enumerate())
        .flat_map(|(at, family)| family.iter().map(move |build| (at, &**build.origin())));
    let members: Vec<_> = members.collect();
    let names = members.iter().map(|&(at, module)| (&*module.module, at)).collect();
    for at in order(families.len(), &members, &names) {
        builds.extend_from_slice(families[at]);
    }
}

/// The arrivals in the order in which to build them, each with its position.
pub fn order_arrivals(arrivals: Vec<Arrival>, modules: &Modules) -> Vec<(usize, Arrival)> {
    if arrivals.iter().all(|it| it.instance.origin.metadata.dependencies.is_empty()) {
        return arrivals.into_iter().enumerate().collect();
    }
    // A new build is likely to add the modules that the last one did.
    let running = modules.builds();
    let mut names = FxHashMap::default();
    for (at, arrival) in arrivals.iter().enumerate().rev() {
        let added = |build: &&Rc<Build>| arrival.replaces.iter().any(|old| build.belongs_to(old));
        names.extend(running.iter().filter(added).map(|build| (build.name(), at)));
        names.insert(&*arrival.instance.origin.module, at);
    }
    let plugins = arrivals.iter().enumerate().filter(|(_, it)| it.rank.family().is_some());
    let members: Vec<_> = plugins.map(|(at, it)| (at, &*it.instance.origin)).collect();
    let sorted = order(arrivals.len(), &members, &names);
    let mut arrivals: Vec<_> = arrivals.into_iter().map(Some).collect();
    sorted.into_iter().filter_map(|at| Some((at, arrivals[at].take()?))).collect()
}

/// Orders `count` groups by the dependencies of their `members`. `names` has each module's group.
fn order(count: usize, members: &[(usize, &Origin)], names: &FxHashMap<&str, usize>) -> Vec<usize> {
    let mut edges = Vec::new();
    for &(group, module) in members {
        for dependency in &module.metadata.dependencies {
            let first = names.get(&*dependency.name).filter(|&&first| first != group);
            edges.extend(first.map(|&first| Edge {
                optional: dependency.optional,
                first,
                then: group,
            }));
        }
    }
    sort(count, edges)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    optional: bool,
    first: usize,
    then: usize,
}

/// An edge that would close a cycle is left out, and optional ones give way first.
fn sort(count: usize, mut edges: Vec<Edge>) -> Vec<usize> {
    let pair = |edge: &Edge| (edge.first as u32, edge.then as u32);
    let (sorted, _) = lowest_first(count, &Vec::from_iter(edges.iter().map(pair)));
    if sorted.len() == count {
        return sorted;
    }
    let (mut followers, mut kept) = (vec![Vec::new(); count], Vec::new());
    edges.sort_unstable();
    for edge in edges {
        if !leads(&followers, edge.then, edge.first) {
            followers[edge.first].push(edge.then);
            kept.push(pair(&edge));
        }
    }
    lowest_first(count, &kept).0
}

fn leads(followers: &[Vec<usize>], from: usize, to: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; followers.len()], vec![from]);
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            pending.extend(&followers[at]);
        }
    }
    seen[to]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edge(first: usize, then: usize, optional: bool) -> Edge {
        Edge { optional, first, then }
    }

    #[test]
    fn only_dependencies_disturb_the_order_of_names() {
        assert_eq!(sort(4, vec![edge(2, 0, false)]), [1, 2, 0, 3]);
        assert_eq!(sort(3, vec![edge(2, 1, true), edge(1, 0, false)]), [2, 1, 0]);
    }

    #[test]
    fn in_a_cycle_only_the_optional_edge_on_it_gives_way() {
        let edges = vec![edge(1, 2, true), edge(2, 1, false), edge(1, 0, true)];
        assert_eq!(sort(3, edges), [2, 1, 0]);
    }
}
