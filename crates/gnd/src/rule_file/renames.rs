//! The base is judged under its own names. Its keys then follow the files that have moved.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gnd_core::{Pool, Value};
use gnd_imports::Graph;

/// What each name and path of `base` has become in `head`, where that is another.
pub(super) fn followed(
    base: &Graph,
    head: &Graph,
    seen_by_git: &[(String, String)],
    pool: &mut Pool,
) -> HashMap<Value, Value> {
    let mut moves = unstaged_moves(base, head);
    // Git pairs equal files, such as empty ones, at random.
    for (old, new) in seen_by_git {
        moves.entry(old).or_insert(new);
    }
    let names: HashMap<(&str, &str), &str> =
        head.nodes.iter().map(|node| ((&*node.file, &*node.within_file), &*node.name)).collect();
    let renamed = base.nodes.iter().filter_map(|node| {
        Some((
            &*node.name,
            *names.get(&(moves.get(&*node.file).copied().unwrap_or(&node.file), &node.within_file))?,
        ))
    });
    let pairs = moves.iter().map(|(&old, &new)| (old, new)).chain(renamed).filter(|(old, new)| old != new);
    pairs.map(|(old, new)| (pool.text(old), pool.text(new))).collect()
}

/// Git sees no rename until the new file is added. One whose content has not changed needs no telling.
fn unstaged_moves<'g>(base: &'g Graph, head: &'g Graph) -> BTreeMap<&'g str, &'g str> {
    let mut by_digest = BTreeMap::<&str, [Vec<&str>; 2]>::new();
    for (side, (own, other)) in [(base, head), (head, base)].into_iter().enumerate() {
        let only_here = own.digests.iter().filter(|(path, _)| !other.digests.contains_key(*path));
        only_here.for_each(|(path, digest)| by_digest.entry(digest).or_default()[side].push(path));
    }
    // Of equal files, those are paired whose paths end most alike.
    let paired = |[gone, come]: [Vec<&'g str>; 2]| {
        let (mut moves, mut left) = (Vec::new(), [gone, come]);
        let deepest = left.iter().flatten().map(|path| path.split('/').count()).max().unwrap_or(0);
        for segments in (0..=deepest).rev() {
            let mut by_ending = BTreeMap::<Vec<&str>, [Vec<&str>; 2]>::new();
            for (side, paths) in std::mem::take(&mut left).into_iter().enumerate() {
                paths.into_iter().for_each(|path| {
                    by_ending.entry(path.rsplit('/').take(segments).collect()).or_default()[side].push(path)
                });
            }
            for [gone, come] in by_ending.into_values() {
                match (&gone[..], &come[..]) {
                    ([old], [new]) => moves.push((*old, *new)),
                    _ => left.iter_mut().zip([gone, come]).for_each(|(left, paths)| left.extend(paths)),
                }
            }
        }
        moves
    };
    by_digest.into_values().flat_map(paired).collect()
}
