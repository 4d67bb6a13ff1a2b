//! Folders that are on the search path though no manifest says so: the one that a program is started in, or one that it adds
//! to `sys.path`. Only the imports show them. Such an import keeps its outside edge too, in case they mislead.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, child, split};

use super::imported_from;

/// A package is on the search path only if a program is started in it, or its name says that it only holds others.
const PROGRAMS: [&str; 8] =
    ["__main__.py", "app.py", "asgi.py", "main.py", "manage.py", "run.py", "server.py", "wsgi.py"];
const HOLDERS: [&str; 6] = ["apps", "lib", "libs", "modules", "packages", "src"];

/// A module or package that a top-level name may mean.
struct Candidate {
    /// Without `.py`.
    path: String,
    /// The folder of the code that sees it.
    seen_from: String,
}

#[derive(Default)]
pub(super) struct SearchPath(HashMap<String, Vec<Candidate>>);

/// What the imports that start with some name say of the module at a path.
#[derive(PartialEq)]
enum ImportsOfName {
    /// They name modules that it does not have.
    Against,
    /// Only its name fits.
    Weak,
    Strong,
}

fn evidence(tree: &FileTree, path: &str, imported: &BTreeSet<&str>) -> ImportsOfName {
    let entries = &tree.folder(path).entries;
    let mut hits = 0;
    let mut misses = 0;
    for rest in imported_from(imported, split(path).1) {
        let (next, further) = rest.split_once('.').unwrap_or((rest, ""));
        let is_there = entries.contains_key(next) || entries.contains_key(&format!("{next}.py"));
        hits += usize::from(is_there);
        misses += usize::from(!is_there && !further.is_empty());
    }
    match (hits, misses) {
        (0, 0) => ImportsOfName::Weak,
        _ if hits > misses => ImportsOfName::Strong,
        _ => ImportsOfName::Against,
    }
}

impl SearchPath {
    /// `unexplained` are the paths of the modules whose names are imported, and are those of no known package. One of the
    /// `wrappers` imports its own name, as `cache/redis.py` does, and so is not what that name means.
    pub(super) fn new(
        tree: &FileTree,
        unexplained: &BTreeSet<&str>,
        wrappers: &HashSet<&str>,
        imported: &BTreeSet<&str>,
    ) -> Self {
        let mut folders = HashMap::<&str, Vec<(&str, ImportsOfName)>>::default();
        for &path in unexplained {
            let evidence = evidence(tree, path, imported);
            if evidence == ImportsOfName::Strong
                || evidence == ImportsOfName::Weak && !wrappers.contains(path)
            {
                folders.entry(split(path).0).or_default().push((path, evidence));
            }
        }
        folders.retain(|folder, _| {
            let has = |name: &str| tree.is_file(&child(folder, name));
            !has("__init__.py") || HOLDERS.contains(&split(folder).1) || PROGRAMS.into_iter().any(has)
        });
        let mut search_path = Self::default();
        for (folder, modules) in folders {
            let is_certain = modules.iter().any(|(_, evidence)| *evidence == ImportsOfName::Strong);
            for (path, _) in modules.iter().filter(|_| is_certain || modules.len() > 1) {
                search_path.add(split(path).1, path, if is_certain { "" } else { folder });
            }
        }
        search_path
    }

    pub(super) fn add(&mut self, name: &str, path: &str, seen_from: &str) {
        let candidates = self.0.entry(name.into());
        candidates.or_default().push(Candidate { path: path.into(), seen_from: seen_from.into() });
    }

    /// The paths that the dotted name `module` may mean in `importer`: those nearest to it.
    pub(super) fn paths(&self, module: &str, importer: &str) -> Vec<String> {
        let (first, rest) = module.split_once('.').unwrap_or((module, ""));
        let candidates =
            self.0.get(first).into_iter().flatten().filter(|it| below(&it.seen_from, importer).is_some());
        let nearness =
            |it: &Candidate| ancestors(&it.path).find(|outer| below(outer, importer).is_some()).map(str::len);
        let best = candidates.clone().map(nearness).max();
        let nearest = candidates.filter(|it| Some(nearness(it)) == best);
        nearest.map(|it| child(&it.path, &rest.replace('.', "/")).trim_end_matches('/').into()).collect()
    }
}
