//! Finds where the scanned paths of the head were in the base.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use gnd_sources::code::Tree;
use gnd_sources::store::path::{ancestors, below, child};

use crate::Graph;
use crate::roots::is_the_projects_own;

/// Pairs of a path in the base and the same in the head.
#[derive(Default)]
pub(crate) struct MovedRoots(pub(crate) Vec<(String, String)>);

/// `path` after the first of `moves` that holds it.
pub(crate) fn moved<'m>(path: &str, moves: impl IntoIterator<Item = (&'m str, &'m str)>) -> Option<String> {
    let within = |(old, new)| Some(child(new, below(old, path)?).trim_end_matches('/').to_owned());
    moves.into_iter().find_map(within)
}

impl MovedRoots {
    /// A scanned path has moved if the base has none of its files there, but most of them in a folder that they have left.
    pub(crate) fn find(base: &Tree, head: &Graph, head_folder: &Path) -> Self {
        let sources: Vec<String> = head.digests.keys().filter_map(|path| base.rooted(path)).collect();
        let mut gone = None;
        let mut moves = Vec::new();
        for root in head.roots.iter().filter_map(|root| base.rooted(root)) {
            let inside = || sources.iter().filter_map(|path| Some((path, below(&root, path)?)));
            if inside().any(|(path, _)| base.is_file(path)) {
                continue;
            }
            let gone: &Vec<String> = gone.get_or_insert_with(|| {
                let mut files = base.under("", |folder| is_the_projects_own(base, folder)).files;
                files.retain(|path| !head_folder.join(base.relative(path)).exists());
                files
            });
            let origin = origin(&root, &inside().map(|(_, rest)| rest).collect(), gone);
            moves.extend(
                origin.filter(|old| moves.iter().all(|(taken, _)| taken != old)).map(|old| (old, root)),
            );
        }
        Self(moves)
    }

    pub(crate) fn in_head(&self, path: &str) -> Option<String> {
        moved(path, self.0.iter().map(|(old, new)| (old.as_str(), new.as_str())))
    }

    pub(crate) fn in_base(&self, path: &str) -> Option<String> {
        moved(path, self.0.iter().map(|(old, new)| (new.as_str(), old.as_str())))
    }
}

/// The path under which `gone` holds most of `names`, which are the files of `root`.
fn origin(root: &str, names: &HashSet<&str>, gone: &[String]) -> Option<String> {
    if names.contains("") {
        let name = root.rsplit('/').next();
        return gone.iter().find(|path| path.rsplit('/').next() == name).cloned();
    }
    let extensions: HashSet<_> = names.iter().map(|name| Path::new(name).extension()).collect();
    // For each folder, how many of its files the root has too, and how many it held.
    let mut folders = BTreeMap::<&str, (usize, usize)>::new();
    for path in gone.iter().filter(|path| extensions.contains(&Path::new(path).extension())) {
        for folder in ancestors(path).skip(1) {
            let (shared, held) = folders.entry(folder).or_default();
            *shared += usize::from(below(folder, path).is_some_and(|rest| names.contains(rest)));
            *held += 1;
        }
    }
    let likely = folders.into_iter().filter(|&(_, (shared, held))| 2 * shared > held.min(names.len()));
    let best = likely.max_by_key(|&(_, (shared, held))| (shared, std::cmp::Reverse(held)));
    best.map(|(folder, _)| folder.into())
}
