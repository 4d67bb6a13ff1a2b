//! Where the manifest of a Python project says that its packages are.

use gnd_facts::SourceError;
use gnd_sources::code::{FileTree, LineIndex};
use gnd_sources::store::path::{child, joined, split};
use toml::Value;

use crate::scan::unparsed;

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// The settings that name a folder of packages, from `tool` down.
const SEARCH_FOLDERS: [&[&str]; 9] = [
    &["setuptools", "package-dir", ""],
    &["setuptools", "packages", "find", "where"],
    &["poetry", "packages", "from"],
    &["hatch", "build", "sources"],
    &["hatch", "build", "targets", "wheel", "sources"],
    &["uv", "build-backend", "module-root"],
    &["pdm", "build", "package-dir"],
    &["maturin", "python-source"],
    &["scikit-build", "wheel", "packages-dir"],
];
/// The settings that name packages by their paths.
const PACKAGE_FOLDERS: [&[&str]; 3] = [
    &["hatch", "build", "packages"],
    &["hatch", "build", "targets", "wheel", "packages"],
    &["scikit-build", "wheel", "packages"],
];

pub(super) fn is_a_project(tree: &FileTree, folder: &str) -> bool {
    let listed = tree.folder(folder);
    MANIFESTS.iter().any(|name| listed.entries.contains_key(*name))
}

pub(super) fn manifest(tree: &FileTree, project: &str) -> Option<Value> {
    let path = Some(child(project, MANIFESTS[0])).filter(|path| tree.is_file(path))?;
    tree.text(&path).ok()?.parse().ok().map(Value::Table)
}

/// The path and the error of a manifest that does not parse, and so may hide where the packages are. A template need not parse.
pub(super) fn broken_manifest(tree: &FileTree, project: &str) -> Option<(String, SourceError)> {
    let path = Some(child(project, MANIFESTS[0])).filter(|path| tree.is_file(path))?;
    let text = tree.text(&path).ok().filter(|text| !text.contains("{{") && !text.contains("{%"))?;
    let error = text.parse::<toml::Table>().err()?;
    let line = LineIndex::new(text.as_bytes()).at(error.span().map_or(0, |span| span.start));
    Some((path, unparsed(line, error.message())))
}

/// What lies at `keys`, through any lists on the way.
pub(super) fn values<'v>(value: &'v Value, keys: &[&str]) -> Vec<&'v Value> {
    match (value, keys) {
        (Value::Array(items), _) => items.iter().flat_map(|item| values(item, keys)).collect(),
        (_, []) => vec![value],
        (_, [key, rest @ ..]) => value.get(key).map(|inner| values(inner, rest)).unwrap_or_default(),
    }
}

/// The folders of a project, other than its own, whose packages it installs.
pub(super) fn search_folders(tree: &FileTree, project: &str) -> Vec<String> {
    let manifest = manifest(tree, project);
    let tool = manifest.as_ref().and_then(|manifest| manifest.get("tool"));
    let texts = |keys: &&[&str]| {
        tool.map(|tool| values(tool, keys)).unwrap_or_default().into_iter().filter_map(Value::as_str)
    };
    let parents =
        PACKAGE_FOLDERS.iter().flat_map(texts).map(|package| split(package.trim_end_matches('/')).0);
    let named = SEARCH_FOLDERS.iter().flat_map(texts).chain(parents).chain(["src"]);
    named.filter_map(|folder| joined(project, folder)).filter(|folder| folder != project).collect()
}

/// Each package that setuptools installs from a folder of another name, with that folder.
pub(super) fn renamed_packages(tree: &FileTree, project: &str) -> Vec<(String, String)> {
    let manifest = manifest(tree, project).unwrap_or(Value::Boolean(false));
    let tables =
        values(&manifest, &["tool", "setuptools", "package-dir"]).into_iter().filter_map(Value::as_table);
    let named = tables.flatten().filter(|(name, _)| !name.is_empty());
    named.filter_map(|(name, folder)| Some((name.clone(), joined(project, folder.as_str()?)?))).collect()
}
