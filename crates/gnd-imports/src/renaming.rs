//! What the modules of a base are called in the head, once their files have moved.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use gnd_sources::code::moves;
use gnd_sources::store::path::{ancestors, below};

use crate::Graph;
use crate::moved_roots::moved;

#[derive(Default)]
pub struct Renaming {
    /// The names of nodes, and the paths of files.
    exact: HashMap<String, String>,
    /// The folders and packages that have gone as a whole.
    parents: BTreeMap<String, String>,
    separator: &'static str,
}

/// `name`, and then the name of each node above it.
fn lineage<'n>(name: &'n str, separator: &str) -> impl Iterator<Item = &'n str> {
    std::iter::successors(Some(name), move |name| Some(name.rsplit_once(separator)?.0))
}

impl Renaming {
    /// Follows the files that have moved, with the help of what git saw.
    pub fn of_files(base: &Graph, head: &Graph, seen_by_git: &[(String, String)]) -> Self {
        let as_in_base = |(old, new): &(String, String)| (base.after_root_moves(old), new.clone());
        let seen_by_git: Vec<_> = seen_by_git.iter().map(as_in_base).collect();
        let files = moves(&base.digests, &head.digests, &seen_by_git);
        Self::new(base, head, files.into_iter().map(|(old, new)| (old.into(), new.into())).collect())
    }

    fn new(base: &Graph, head: &Graph, files: HashMap<String, String>) -> Self {
        let separator = head.separator;
        let in_head: HashMap<(&str, &str), &str> =
            head.nodes.iter().map(|node| ((&*node.file, &*node.within_file), &*node.name)).collect();
        let staying: HashSet<&str> =
            head.nodes.iter().flat_map(|node| lineage(&node.name, separator)).collect();
        let mut renaming = Self { separator, ..Self::default() };
        for node in &base.nodes {
            let file = files.get(&*node.file).map_or(&*node.file, String::as_str);
            let Some(&name) = in_head.get(&(file, &node.within_file)).filter(|&&it| it != node.name) else {
                continue;
            };
            renaming.exact.insert(node.name.clone(), name.into());
            for (old, new) in lineage(&node.name, separator).zip(lineage(name, separator)) {
                if !staying.contains(old) {
                    renaming.parents.entry(old.into()).or_insert(new.into());
                }
                if old.rsplit(separator).next() != new.rsplit(separator).next() {
                    break;
                }
            }
        }
        renaming.exact.extend(files.into_iter().filter(|(old, new)| old != new));
        renaming
    }

    /// `None` if it is the same. What is imported but not there moves with its parent.
    pub fn name(&self, old: &str) -> Option<String> {
        let with_parent =
            |parent: &str| Some(format!("{}{}", self.parents.get(parent)?, &old[parent.len()..]));
        self.exact.get(old).cloned().or_else(|| lineage(old, self.separator).find_map(with_parent))
    }

    /// Every name and path that changes, among them the ends of `base`'s edges.
    pub fn pairs<'r>(&'r self, base: &'r Graph) -> impl Iterator<Item = (&'r str, String)> {
        let inner = base.edges.iter().filter(|edge| !edge.is_external).map(|edge| &edge.to);
        let names = self.exact.keys().chain(self.parents.keys()).chain(inner);
        names.filter_map(|old| Some((old.as_str(), self.name(old)?)))
    }
}

impl Graph {
    fn after_root_moves(&self, path: &str) -> String {
        let pairs = self.moved_roots.iter().map(|(old, new)| (old.as_str(), new.as_str()));
        moved(path, pairs).unwrap_or(path.into())
    }

    /// Gives a base the names that it would have under today's scanned paths, since today's patterns spell those.
    ///
    /// A path that has moved towards or away from another that stayed may have changed its layer. That can break a rule, so
    /// such a base keeps its own names.
    pub fn adopt_paths_of(&mut self, head: &Graph) {
        let stayed = || head.roots.iter().filter(|root| self.moved_roots.iter().all(|(_, new)| new != *root));
        let shared = |one: &str, other: &str| {
            ancestors(one).find(|outer| below(outer, other).is_some()).map(str::to_owned)
        };
        let keeps_its_place =
            |(old, new): &(String, String)| stayed().all(|root| shared(old, root) == shared(new, root));
        if self.moved_roots.is_empty() || !self.moved_roots.iter().all(keeps_its_place) {
            return self.moved_roots.clear();
        }
        let paths = self.digests.keys().map(String::as_str).chain(self.nodes.iter().map(|node| &*node.file));
        let files: HashMap<String, String> =
            paths.map(|old| (old.into(), self.after_root_moves(old))).collect();
        let renaming = Renaming::new(self, head, files.clone());
        let name = |old: &str| renaming.name(old).unwrap_or(old.into());
        let file = |old: &str| files.get(old).map_or(old, String::as_str).to_owned();
        for node in &mut self.nodes {
            node.name = name(&node.name);
            node.file = file(&node.file).into();
        }
        for edge in &mut self.edges {
            edge.from = name(&edge.from).into();
            edge.file = file(&edge.file).into();
            if !edge.is_external {
                edge.to = name(&edge.to);
            }
        }
        self.digests = self.digests.iter().map(|(old, digest)| (file(old), digest.clone())).collect();
    }
}
