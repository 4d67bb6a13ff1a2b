//! The scanned paths, which may be globs, and the files under them.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use gnd_sources::code::{FileTree, Listing};
use gnd_sources::store::Entry;
use gnd_sources::store::path::{ancestors, child, split};

/// What tools install, cache or generate, and a project does not always tell git to ignore.
const OF_TOOLS: [&str; 27] = [
    ".angular",
    ".astro",
    ".contentlayer",
    ".direnv",
    ".docusaurus",
    ".eggs",
    ".expo",
    ".hg",
    ".jj",
    ".netlify",
    ".next",
    ".nox",
    ".nuxt",
    ".output",
    ".parcel-cache",
    ".pixi",
    ".pnpm-store",
    ".react-router",
    ".svelte-kit",
    ".svn",
    ".tox",
    ".turbo",
    ".vercel",
    ".wrangler",
    ".yarn",
    "__pycache__",
    "site-packages",
];

/// What `pattern` names. A path that exists is no glob, so `app/[id]` needs no escape.
pub(crate) fn matching(tree: &FileTree, pattern: &str) -> Vec<String> {
    let mut paths = vec![String::new()];
    for segment in pattern.split('/').filter(|segment| !segment.is_empty()) {
        let matcher = GlobBuilder::new(segment).build().ok().map(|glob| glob.compile_matcher());
        let is_matched = |name: &&String| {
            let is_shown = segment.starts_with('.') || !name.starts_with('.');
            is_shown && matcher.as_ref().is_some_and(|glob| glob.is_match(name))
        };
        let within = |folder: &String| {
            let entries = &tree.folder(folder).entries;
            match segment {
                _ if entries.contains_key(segment) => vec![child(folder, segment)],
                "**" => folders_from(tree, folder),
                _ => {
                    let matched = entries.keys().filter(is_matched).map(|name| child(folder, name));
                    matched.filter(|path| is_the_projects_own(tree, path)).collect()
                }
            }
        };
        paths = paths.iter().flat_map(within).collect::<BTreeSet<_>>().into_iter().collect();
    }
    paths
}

/// `start`, and each folder below it that is not hidden.
fn folders_from(tree: &FileTree, start: &str) -> Vec<String> {
    let mut folders = vec![start.to_owned()];
    let mut listed = 0;
    while let Some(folder) = folders.get(listed).cloned() {
        let inside = tree.folder(&folder);
        let shown =
            inside.entries.iter().filter(|(name, it)| **it == Entry::Folder && !name.starts_with('.'));
        folders
            .extend(shown.map(|(name, _)| child(&folder, name)).filter(|it| is_the_projects_own(tree, it)));
        listed += 1;
    }
    folders
}

pub(crate) fn is_the_projects_own(tree: &FileTree, folder: &str) -> bool {
    let is_an_environment = || {
        let entries = &tree.folder(folder).entries;
        entries.contains_key("pyvenv.cfg") || entries.contains_key("conda-meta")
    };
    !OF_TOOLS.contains(&split(folder).1) && !is_an_environment()
}

/// The sorted files at or under `root`, also behind each link to a folder that `is_followed`.
pub(crate) fn files_under(tree: &FileTree, root: &str, is_followed: impl Fn(&str) -> bool) -> Vec<String> {
    let is_entered = |folder: &str| is_the_projects_own(tree, folder);
    let Listing { mut files, mut links } = tree.under(root, is_entered);
    let mut followed = BTreeSet::new();
    while let Some(link) = links.pop() {
        let Some(target) = tree.real_folder(&link) else { continue };
        // A link to a folder above it would never end, and many links to one folder would multiply.
        let is_within_the_target =
            |outer: &str| tree.real_folder(outer).is_some_and(|it| it.starts_with(&target));
        let leads_up = ancestors(&link).skip(1).any(is_within_the_target);
        if !leads_up && is_entered(&link) && is_followed(&link) && followed.insert(target) {
            let behind = tree.under(&link, is_entered);
            files.extend(behind.files);
            links.extend(behind.links);
        }
    }
    files.sort();
    files
}
