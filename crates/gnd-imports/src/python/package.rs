//! The dotted name of a scanned path. If it were wrong, the code's imports of itself would all look external.

use std::collections::BTreeSet;

use gnd_sources::store::path::{ancestors, child, split};

use super::projects::is_a_project;
use super::{Imported, dotted, imported_from, is_identifier, is_standard};
use gnd_sources::code::FileTree;

/// Empty for a folder that only holds packages, such as `src`. `imported` is what the code imports by absolute names, and how often.
///
/// `__init__.py` files suggest a name, but a namespace package has none and a stray one proves nothing. So the name under
/// which most of the imports find something wins. Failing that, `everywhere`, which are the imports of all scanned paths, may
/// show that a folder above it is a package.
pub(super) fn name(
    tree: &FileTree,
    root: &str,
    folder_name: &str,
    imported: &Imported,
    everywhere: &BTreeSet<&str>,
) -> String {
    // A glob such as `shop/*` matches the package's own file too.
    let root = if split(root).1 == "__init__.py" { split(root).0 } else { root };
    let segment = |path: &'_ str| match tree.is_own_folder(path) {
        true => folder_name.to_owned(),
        false => split(path).1.trim_end_matches(".py").to_owned(),
    };
    let mut segments: Vec<String> =
        ancestors(root).map(segment).take_while(|segment| !segment.is_empty()).collect();
    segments.reverse();
    let last =
        |count: usize| dotted(segments[segments.len().saturating_sub(count)..].iter().map(String::as_str));
    let is_a_package = |path: &str| tree.is_file(&child(path, "__init__.py"));
    let own = segment(root);
    let above = || ancestors(root).skip(1);
    // A file that a glob finds may lie in a folder without `__init__.py`.
    let loose = above().position(is_a_package).filter(|&count| count == 1 && tree.is_file(root)).unwrap_or(0);
    let outer = loose + above().skip(loose).take_while(|path| is_a_package(path)).count();
    let is_marked = outer > 0 || tree.is_file(root) || is_a_package(root);
    let is_unlike_a_package = !is_identifier(&own) || own == "src" || own == "lib";
    let holds_packages =
        !is_marked && (is_unlike_a_package || tree.is_own_folder(root) || is_a_project(tree, root));
    let suggested = if holds_packages { 0 } else { 1 + outer };

    let inside = tree.folder(root);
    let finds_something = |package: &str, name: &str| {
        let below = || name.strip_prefix(package)?.strip_prefix('.');
        let rest = if package.is_empty() { Some(name) } else { below() };
        let first = rest.and_then(|rest| rest.split('.').next()).unwrap_or_default();
        // A package often has a module with the name of a standard one.
        let is_ambiguous = package.is_empty() && is_marked;
        let is_a_folder =
            inside.entries.contains_key(first) && (!is_ambiguous || own == "src" || tree.is_own_folder(root));
        is_a_folder
            || !is_ambiguous && !first.is_empty() && inside.entries.contains_key(&format!("{first}.py"))
    };
    let is_a_package_above = |count: usize| {
        let Some(top) = ancestors(root).nth(count - 1).filter(|top| !is_a_project(tree, top)) else {
            return false;
        };
        let name = segment(top);
        let mut inner = imported_from(everywhere, &name).filter_map(|rest| rest.split('.').next());
        !is_standard(&name) && inner.any(|next| tree.folder(top).entries.contains_key(next))
    };
    let merit = |&count: &usize| {
        let package = last(count);
        let hits =
            imported.iter().filter(|(name, _)| finds_something(&package, name)).map(|(_, times)| times);
        (hits.sum::<usize>(), count > suggested.max(1) && is_a_package_above(count), count == suggested)
    };
    last((0..=segments.len()).max_by_key(merit).unwrap_or(suggested))
}
