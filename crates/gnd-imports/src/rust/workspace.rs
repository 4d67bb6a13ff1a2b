//! Finds the packages of a workspace, as Cargo does.

use std::collections::BTreeSet;

use gnd_sources::store::path::{ancestors, below, child, joined, split};

use super::manifest::{MANIFEST, Package, package, read, texts};
use crate::roots::matching;
use crate::scan::CodeScan;

/// Those at or under the scanned paths: the members of a workspace, and what they depend on by path.
pub(super) fn packages(scan: &mut CodeScan<'_>) -> Vec<Package> {
    let roots: Vec<String> = scan.roots.keys().cloned().collect();
    let mut pending: Vec<String> = roots.iter().flat_map(|root| outermost(scan, root)).collect();
    // A scanned path may be a part of a workspace, such as `crates`.
    let above: BTreeSet<&str> = roots.iter().flat_map(|root| ancestors(root).skip(1)).collect();
    pending.extend(above.into_iter().flat_map(|folder| members(scan, folder)));
    let mut seen = BTreeSet::new();
    let mut packages = Vec::new();
    while let Some(folder) = pending.pop() {
        if !scan.is_scanned(&folder) || !seen.insert(folder.clone()) {
            continue;
        }
        let is_excluded = scan.is_excluded(&child(&folder, MANIFEST));
        if !is_excluded {
            pending.extend(members(scan, &folder));
        }
        // An excluded package is still known by its name, so that what depends on it does not look external.
        let unread = scan.graph.gaps.unread.len();
        let found = package(scan, folder);
        if is_excluded {
            scan.graph.gaps.unread.truncate(unread);
        }
        if let Some(package) = found {
            let dependencies = package.dependencies.iter().filter(|_| !is_excluded);
            pending.extend(dependencies.filter_map(|dependency| dependency.folder.clone()));
            packages.push(package);
        }
    }
    packages.sort_by(|one, other| one.folder.cmp(&other.folder));
    packages
}

/// The folders at or under `root` with a manifest, and none above them.
fn outermost(scan: &CodeScan<'_>, root: &str) -> Vec<String> {
    let tree = &scan.tree;
    let has_a_manifest = |folder: &str| tree.is_file(&child(folder, MANIFEST));
    if has_a_manifest(root) {
        return vec![root.into()];
    }
    let files =
        tree.files_under(root, |folder| split(folder).1 != "target" && !has_a_manifest(split(folder).0));
    let parts = files.iter().map(|path| split(path));
    parts.filter(|(_, name)| *name == MANIFEST).map(|(it, _)| it.into()).collect()
}

/// Those that the manifest in `folder` lists, if it is a workspace's.
fn members(scan: &mut CodeScan<'_>, folder: &str) -> Vec<String> {
    let Some((manifest, _)) = read(scan, folder) else { return Vec::new() };
    let paths = |key| -> Vec<String> {
        texts(&manifest, &["workspace", key]).filter_map(|it| joined(folder, it)).collect()
    };
    let listed = paths("members");
    let excluded = paths("exclude");
    // A member that is spelt out beats `exclude`, and one that a glob matches does not.
    let is_kept = |member: &String| {
        let lies_in = |paths: &[String]| paths.iter().any(|path| below(path, member).is_some());
        lies_in(&listed) || !lies_in(&excluded)
    };
    listed.iter().flat_map(|pattern| matching(&scan.tree, pattern)).filter(is_kept).collect()
}
