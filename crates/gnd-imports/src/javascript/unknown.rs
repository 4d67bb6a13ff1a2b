//! Gathers the imports that lead nowhere by their first segment, and looks for the folder that each stands for.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, split};

use super::{package_of, without_extension};
use crate::Unknown;

/// How many prefixes are looked for, and how many names of each.
const SAMPLE: usize = 200;

/// Each as its file, its line and its name.
type Unresolved = BTreeSet<(String, u32, String)>;

/// By prefix.
#[derive(Default)]
pub(super) struct Unknowns(BTreeMap<String, Unresolved>);

/// By its last segment, each path under which a file can be imported.
type PathsByName<'f> = HashMap<&'f str, Vec<&'f str>>;

impl Unknowns {
    pub(super) fn add(&mut self, specifier: &str, file: &str, line: u32) {
        let end =
            specifier.char_indices().skip(1).find(|&(_, c)| c == '/').map_or(specifier.len(), |(at, _)| at);
        self.0.entry(specifier[..end].into()).or_default().insert((file.into(), line, specifier.into()));
    }

    /// `files` are those that were scanned.
    pub(super) fn explained(self, tree: &FileTree, files: &BTreeSet<String>) -> Vec<Unknown> {
        let mut names = PathsByName::default();
        for file in files.iter().filter(|_| !self.0.is_empty()) {
            let stem = without_extension(file);
            for path in [file, stem].into_iter().chain(stem.strip_suffix("/index")) {
                names.entry(split(path).1).or_default().push(path);
            }
        }
        let unknown = |(at, (prefix, imports)): (usize, (String, Unresolved))| {
            let (file, line, _) = imports.first()?;
            let packages: BTreeSet<&str> = imports.iter().map(|(.., name)| package_of(name)).collect();
            let found = if at < SAMPLE { folders(&prefix, &imports, &names) } else { BTreeSet::new() };
            let folders = found.into_iter().map(|it| shown(tree, it)).collect();
            let packages = if prefix.len() > 1 { Vec::from_iter(packages) } else { vec![&*prefix] };
            let packages = packages.into_iter().map(Into::into).collect();
            let file = tree.relative(file);
            Some(Unknown { folders, packages, file, line: *line, imports: imports.len(), prefix })
        };
        self.0.into_iter().enumerate().filter_map(unknown).collect()
    }
}

fn shown(tree: &FileTree, folder: &str) -> String {
    Some(tree.relative(folder)).filter(|path| !path.is_empty()).unwrap_or(".".into())
}

/// The folders in which most of `imports` find a file.
fn folders<'f>(prefix: &str, imports: &Unresolved, names: &PathsByName<'f>) -> BTreeSet<&'f str> {
    let word = prefix.trim_start_matches(|c: char| !c.is_alphanumeric());
    let candidates = |name: &str| -> Vec<&'f str> {
        let rest = below(prefix, name).unwrap_or_default();
        let last = if rest.is_empty() { word } else { split(rest).1 };
        let paths = [last, without_extension(last)].into_iter().find_map(|last| names.get(last));
        let start = |path: &&'f str| match split(rest).0 {
            _ if rest.is_empty() => Some(*path),
            "" => Some(split(path).0),
            middle => Some(
                split(path)
                    .0
                    .strip_suffix(middle)
                    .filter(|it| it.is_empty() || it.ends_with('/'))?
                    .trim_end_matches('/'),
            ),
        };
        paths.into_iter().flatten().filter_map(start).collect()
    };
    let sample = imports.iter().step_by(imports.len().div_ceil(SAMPLE));
    let mut open: Vec<(&str, Vec<&str>)> =
        sample.map(|(file, _, name)| (file.as_str(), candidates(name))).collect();
    let asked = open.len();
    open.retain(|(_, folders)| !folders.is_empty());
    let mut chosen = BTreeSet::new();
    // Each package of a workspace may give the name a folder of its own.
    let is_convincing = 2 * open.len() >= asked;
    while is_convincing && !open.is_empty() {
        let mut votes = BTreeMap::<&str, (usize, usize)>::new();
        for (file, folder) in open.iter().flat_map(|(file, folders)| folders.iter().map(move |it| (file, it)))
        {
            let (count, nearness) = votes.entry(folder).or_default();
            *count += 1;
            *nearness += ancestors(folder).find(|outer| below(outer, file).is_some()).map_or(0, str::len);
        }
        let merit = |&(folder, (count, nearness)): &(&str, _)| (count, split(folder).1 == word, nearness);
        let Some((best, _)) =
            votes.into_iter().max_by_key(|(folder, it): &(&str, (usize, usize))| merit(&(*folder, *it)))
        else {
            break;
        };
        open.retain(|(_, folders)| !folders.contains(&best));
        chosen.insert(best);
    }
    chosen
}
