//! The base is judged under its own names. Its keys then follow the files that have moved.

use foldhash::HashMap;
use gnd_core::{Pool, Value};
use gnd_imports::Graph;
use gnd_sources::code::moves;

/// What each name and path of `base` has become in `head`, where that is another.
pub(super) fn followed(
    base: &Graph,
    head: &Graph,
    seen_by_git: &[(String, String)],
    pool: &mut Pool,
) -> HashMap<Value, Value> {
    let moves = moves(&base.digests, &head.digests, seen_by_git);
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
