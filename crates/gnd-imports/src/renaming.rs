//! What the modules of a base are called in the head, once their files have moved.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use gnd_facts::{Pattern, PatternIndex};
use gnd_sources::code::moves;
use gnd_sources::store::path::split;

use crate::Graph;
use crate::moved_roots::moved;

#[derive(Default)]
pub(crate) struct Renaming {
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

/// Adds to `files` each folder that is a node of the base alone, with the one that most of its files have moved to.
fn add_folders(files: &mut HashMap<String, String>, base: &Graph, head: &Graph) {
    let gone = &folders(base) - &folders(head);
    let mut votes = BTreeMap::<[&str; 2], usize>::new();
    for folders in
        files.iter().map(|(old, new)| [split(old).0, split(new).0]).filter(|it| gone.contains(it[0]))
    {
        *votes.entry(folders).or_default() += 1;
    }
    let mut votes =
        Vec::from_iter(votes.into_iter().map(|(folders, count)| (count, folders.map(str::to_owned))));
    votes.sort();
    files.extend(votes.into_iter().map(|(_, [old, new])| (old, new)));
}

/// Those that are nodes, as the packages of Go are.
fn folders(graph: &Graph) -> HashSet<&str> {
    graph.nodes.iter().filter(|node| node.first_file.is_some()).map(|node| &*node.file).collect()
}

impl Renaming {
    /// Follows the files that have moved, with the help of what git saw.
    pub(crate) fn of_files(base: &Graph, head: &Graph, seen_by_git: &[(String, String)]) -> Self {
        let as_in_base =
            |(old, new): &(String, String)| (base.adopted.get(old).unwrap_or(old).clone(), new.clone());
        let seen_by_git: Vec<_> = seen_by_git.iter().map(as_in_base).collect();
        let files = moves(&base.digests, &head.digests, &seen_by_git);
        let mut files = files.into_iter().map(|(old, new)| (old.into(), new.into())).collect();
        add_folders(&mut files, base, head);
        Self::new(base, head, files)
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
    pub(crate) fn name(&self, old: &str) -> Option<String> {
        let with_parent =
            |parent: &str| Some(format!("{}{}", self.parents.get(parent)?, &old[parent.len()..]));
        self.exact.get(old).cloned().or_else(|| lineage(old, self.separator).find_map(with_parent))
    }

    /// Every name and path that changes, among them the ends of `base`'s edges.
    pub(crate) fn pairs<'r>(&'r self, base: &'r Graph) -> impl Iterator<Item = (&'r str, String)> {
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

    /// Gives a base today's names for the scanned paths that have moved, and for the modules that `patterns` find only under
    /// today's. A move into or out of a pattern that the base can match may break a rule, so what makes it keeps its old name.
    pub(crate) fn adopt_names_of(&mut self, head: &Graph, patterns: &[Pattern]) {
        let separator = self.separator;
        let index = PatternIndex::new(patterns);
        let matching = |graph: &Graph, name: &str| -> HashSet<usize> {
            index.hits(&graph.vocabulary.names(name, Some(separator))).iter().map(|hit| hit.pattern).collect()
        };
        let matched = |graph: &Graph| -> HashSet<usize> {
            graph
                .nodes
                .iter()
                .filter(|_| !patterns.is_empty())
                .flat_map(|node| matching(graph, &node.name))
                .collect()
        };
        let mut standing = matched(self);
        standing.extend((0..patterns.len()).filter(|&at| patterns[at].is_optional));
        let fresh =
            if standing.len() < patterns.len() { &matched(head) - &standing } else { HashSet::default() };
        if self.moved_roots.is_empty() && fresh.is_empty() {
            return;
        }
        let paths = self.digests.keys().map(String::as_str).chain(self.nodes.iter().map(|node| &*node.file));
        let mut files: HashMap<String, String> =
            paths.map(|old| (old.into(), self.after_root_moves(old))).collect();
        files.retain(|old, new| old != new);
        let with_their_roots: HashSet<String> = files.keys().cloned().collect();
        for (old, new) in moves(&self.digests, &head.digests, &[]) {
            files.entry(old.into()).or_insert(new.into());
        }
        add_folders(&mut files, self, head);
        let tried = Renaming::new(self, head, files.clone());
        for node in &self.nodes {
            let Some(new) = tried.name(&node.name) else { continue };
            let differing = &matching(self, &node.name) ^ &matching(head, &new);
            let is_whole =
                lineage(&node.name, separator).skip(1).any(|outer| tried.parents.contains_key(outer));
            let is_called_for =
                with_their_roots.contains(&*node.file) || is_whole || !fresh.is_disjoint(&differing);
            if !standing.is_disjoint(&differing) || !is_called_for {
                files.remove(&*node.file);
            }
        }
        // The files of a package that keeps its name keep their paths.
        let staying: HashSet<String> =
            folders(self).into_iter().filter(|it| !files.contains_key(*it)).map(Into::into).collect();
        files.retain(|old, _| !staying.contains(split(old).0) || !self.digests.contains_key(old));
        self.rename(&Renaming::new(self, head, files.clone()), &files);
        for node in &self.nodes {
            self.vocabulary.spellings.extend(
                head.vocabulary
                    .spellings
                    .get_key_value(&node.name)
                    .map(|(name, all)| (name.clone(), all.clone())),
            );
        }
        self.adopted = files;
    }

    fn rename(&mut self, renaming: &Renaming, files: &HashMap<String, String>) {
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
