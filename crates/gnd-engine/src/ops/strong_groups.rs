//! The strongly connected groups of a graph. This is Tarjan's algorithm, after the nodes that no loop leads to have
//! been peeled off, which misses the cache far less than a depth-first walk.

use gnd_core::slots::{BATCH, prefetch};
use rayon::prelude::*;

use super::bits::Bits;
use super::lists::{Lists, count_down, tally};

/// From so many nodes on, a layer is peeled off on every thread.
const WIDE_LAYER: usize = 1 << 14;

/// For each node, one node of its group.
pub(crate) fn strong_groups(successors: &Lists) -> Vec<u32> {
    const UNSEEN: u32 = 0;
    let nodes = successors.len() as u32;
    // Most edges lead to a node whose group is known, and a bit says so within the cache.
    let mut done = Bits::new(nodes as usize, unreached_by_loops(successors));
    settle_dead_ends(successors, &mut done);
    let mut group: Vec<u32> = (0..nodes).collect();
    // When a node was first seen, counting from one.
    let (mut seen, mut clock) = (vec![UNSEEN; nodes as usize], 0);
    let mut unfinished: Vec<u32> = Vec::new();
    // A node, its edges that are still to be followed, and the earliest unfinished node it reaches.
    let mut path: Vec<(u32, std::slice::Iter<'_, u32>, u32)> = Vec::new();
    for root in 0..nodes {
        let mut entering = (!done.has(root)).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                clock += 1;
                seen[node as usize] = clock;
                unfinished.push(node);
                for &next in successors.of(node).iter().filter(|&&next| !done.has(next)) {
                    prefetch(&seen, next as usize);
                    successors.warm(next);
                }
                path.push((node, successors.of(node).iter(), clock));
            }
            let Some((node, edges, earliest)) = path.last_mut() else { break };
            match edges.find(|&&next| !done.has(next)) {
                Some(&next) if seen[next as usize] == UNSEEN => entering = Some(next),
                Some(&next) => *earliest = seen[next as usize].min(*earliest),
                None => {
                    let (node, earliest) = (*node, *earliest);
                    path.pop();
                    if let Some((_, _, parents)) = path.last_mut() {
                        *parents = earliest.min(*parents);
                    }
                    if earliest == seen[node as usize] {
                        while let Some(member) = unfinished.pop().filter(|&member| member != node) {
                            group[member as usize] = node;
                            done.insert(member);
                        }
                        done.insert(node);
                    }
                }
            }
        }
    }
    group
}

/// Adds to `done` most of the nodes that lead to no loop. It sweeps the nodes in order, each watching one successor
/// that is still open, for as long as a sweep is worth its cost.
fn settle_dead_ends(successors: &Lists, done: &mut Bits) {
    // A node, the successor that it watches, and how many it has looked at.
    let mut open: Vec<[u32; 3]> =
        (0..successors.len() as u32).filter(|&node| !done.has(node)).map(|node| [node, node, 0]).collect();
    loop {
        let before = open.len();
        open.retain_mut(|[node, watched, looked]| {
            if *looked > 0 && !done.has(*watched) {
                return true;
            }
            let rest = &successors.of(*node)[*looked as usize..];
            let found = rest.iter().position(|&next| !done.has(next));
            match found {
                Some(at) => (*watched, *looked) = (rest[at], *looked + at as u32 + 1),
                None => _ = done.insert(*node),
            }
            found.is_some()
        });
        if (before - open.len()) * 200 <= before {
            return;
        }
    }
}

/// The nodes that a topological sort can place, in such an order.
pub(crate) fn unreached_by_loops(successors: &Lists) -> Vec<u32> {
    let nodes = 0..successors.len() as u32;
    let mut incoming = tally(successors.len(), successors.items());
    let mut placed: Vec<u32> = nodes.filter(|&node| incoming[node as usize] == 0).collect();
    let mut followed = 0;
    while followed < placed.len() {
        let layer = &placed[followed..];
        if layer.len() >= WIDE_LAYER {
            followed += layer.len();
            let reached: Vec<_> =
                layer.par_chunks(BATCH).map(|nodes| reached_from(nodes, successors)).collect();
            placed.extend(count_down(&mut incoming, &reached.concat()));
            continue;
        }
        let nodes = &layer[..layer.len().min(BATCH)];
        followed += nodes.len();
        let reached = reached_from(nodes, successors);
        reached.iter().for_each(|&next| prefetch(&incoming, next as usize));
        for next in reached {
            incoming[next as usize] -= 1;
            if incoming[next as usize] == 0 {
                placed.push(next);
            }
        }
    }
    placed
}

/// A step at a time for all the nodes, so that their loads do not wait for each other.
fn reached_from(nodes: &[u32], successors: &Lists) -> Vec<u32> {
    nodes.iter().for_each(|&node| successors.warm(node));
    let lists: Vec<&[u32]> = nodes.iter().map(|&node| successors.of(node)).collect();
    lists.iter().for_each(|list| prefetch(list, 0));
    lists.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn loops_are_found_among_wide_layers(v: &verdict::Verdict) {
        let (nodes, mut random) = (12 * WIDE_LAYER as u32, fastrand::Rng::with_seed(1));
        // Edges lead down, but for one back from the first node of each planted pair.
        let pairs = (0..nodes / 2).step_by(5000).map(|low| (low, low + 1));
        let mut edges: Vec<(u32, u32)> =
            pairs.clone().flat_map(|(low, high)| [(low, high), (high, low)]).collect();
        let sources = (0..2 * nodes).map(|_| random.u32(1..nodes));
        edges.extend(sources.collect::<Vec<_>>().into_iter().map(|from| (from, random.u32(..from))));
        let successors = Lists::of_items(nodes as usize, edges.len(), |at| edges[at].0, |at| edges[at].1);

        let mut is_reached = vec![false; nodes as usize];
        pairs.clone().for_each(|(_, high)| is_reached[high as usize] = true);
        edges.sort_unstable_by_key(|&edge| std::cmp::Reverse(edge));
        edges.iter().for_each(|&(from, to)| is_reached[to as usize] |= is_reached[from as usize]);
        let mut position = vec![None; nodes as usize];
        let placed = unreached_by_loops(&successors);
        placed.iter().enumerate().for_each(|(at, &node)| position[node as usize] = Some(at));
        assert_eq!(placed.len(), is_reached.iter().filter(|is_reached| !**is_reached).count());
        let peeled = edges.iter().filter(|&&(_, to)| !is_reached[to as usize]);
        v.p_all("a node is placed after those that lead to it", peeled, |&&(from, to)| {
            position[from as usize].is_some() && position[from as usize] < position[to as usize]
        });

        let group = strong_groups(&successors);
        assert_eq!((0..nodes).filter(|&node| group[node as usize] != node).count(), pairs.clone().count());
        v.p_all("each pair is a group", pairs, |&(low, high)| group[low as usize] == group[high as usize]);
    }
}
