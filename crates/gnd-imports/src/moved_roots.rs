//! Finds where the scanned paths of the head were in the base.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, child, extension, split};

use crate::Graph;
use crate::roots::is_the_projects_own;

/// Packages often have files of the same names. So many of them are kept for each path, in case others take the likeliest.
const MAX_ORIGINS: usize = 8;
/// A file that more folders have, as each has its manifest, counts only for those of the same name.
const MAX_HOLDERS: usize = 256;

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
    pub(crate) fn find(base: &FileTree, head: &Graph, head_folder: &Path) -> Self {
        let sources: Vec<String> = head.digests.keys().filter_map(|path| base.rooted(path)).collect();
        let roots = head.roots.iter().filter_map(|root| base.rooted(root));
        let mut held: BTreeMap<String, Vec<&str>> = roots.map(|root| (root, Vec::new())).collect();
        for (path, outer) in sources.iter().flat_map(|path| ancestors(path).map(move |outer| (path, outer))) {
            held.get_mut(outer).into_iter().for_each(|names| names.extend(below(outer, path)));
        }
        held.retain(|root, names| {
            !names.iter().any(|name| base.is_file(child(root, name).trim_end_matches('/')))
        });
        if held.is_empty() {
            return Self::default();
        }
        let extensions = held.iter().flat_map(|(root, names)| {
            names.iter().map(|name| extension(if name.is_empty() { root } else { name }))
        });
        let extensions: HashSet<&str> = extensions.collect();
        let mut files = base.under("", |folder| is_the_projects_own(base, folder)).files;
        files.retain(|path| {
            extensions.contains(extension(path)) && !head_folder.join(base.relative(path)).exists()
        });
        let gone = Gone::new(&files);
        let mut likely: Vec<_> = held.iter().flat_map(|(root, names)| gone.origins(root, names)).collect();
        likely.sort_by(|one, other| other.cmp(one));
        let mut paired = HashSet::default();
        let mut moves = Vec::new();
        for FormerRoot { old, new, .. } in likely {
            if !paired.contains(old) && !paired.contains(new) {
                paired.extend([old, new]);
                moves.push((old.into(), new.into()));
            }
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

/// A place where a scanned path may have been. The likelier one is the greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FormerRoot<'p> {
    shared_files: usize,
    /// How many of their last segments the two paths share.
    likeness: usize,
    files: Reverse<usize>,
    old: &'p str,
    new: &'p str,
}

/// The source files that only the base has.
#[derive(Default)]
struct Gone<'p> {
    /// By a path from some folder, the folders that have it. Under the empty path are the files themselves.
    holders: HashMap<&'p str, Vec<&'p str>>,
    /// The same, by that path and the folder's own name.
    namesakes: HashMap<[&'p str; 2], Vec<&'p str>>,
    counts: HashMap<&'p str, usize>,
}

impl<'p> Gone<'p> {
    fn new(files: &'p [String]) -> Self {
        let mut gone = Self::default();
        for (path, outer) in files.iter().flat_map(|path| ancestors(path).map(move |outer| (path, outer))) {
            let rest = below(outer, path).unwrap_or_default();
            gone.holders.entry(rest).or_default().push(outer);
            gone.namesakes.entry([rest, split(outer).1]).or_default().push(outer);
            *gone.counts.entry(outer).or_default() += 1;
        }
        gone
    }

    /// The likeliest of the paths that held most of `names`, which are the files of `root`.
    fn origins(&self, root: &'p str, names: &[&'p str]) -> Vec<FormerRoot<'p>> {
        let mut shared = HashMap::<&str, usize>::default();
        let holders = |name: &&'p str| {
            let few = self.holders.get(name).filter(|all| all.len() <= MAX_HOLDERS);
            few.or_else(|| self.namesakes.get(&[name, split(root).1]))
        };
        for &holder in names.iter().filter_map(holders).flatten() {
            *shared.entry(holder).or_default() += 1;
        }
        let origin = |(old, shared_files): (&'p str, usize)| {
            let likeness =
                old.rsplit('/').zip(root.rsplit('/')).take_while(|(one, other)| one == other).count();
            let files = self.counts[old];
            let is_likely = 2 * shared_files > files.min(names.len()) && (names != [""] || likeness > 0);
            is_likely.then_some(FormerRoot { shared_files, likeness, files: Reverse(files), old, new: root })
        };
        let mut origins: Vec<FormerRoot<'p>> = shared.into_iter().filter_map(origin).collect();
        if origins.len() > MAX_ORIGINS {
            origins.select_nth_unstable_by(MAX_ORIGINS, |one, other| other.cmp(one));
            origins.truncate(MAX_ORIGINS);
        }
        origins
    }
}
