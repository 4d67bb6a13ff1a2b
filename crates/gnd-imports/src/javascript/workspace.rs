//! The packages that scanned code can import by name.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};
use gnd_core::{Limits, Source};
use gnd_sources::store::path::{ancestors, below, child, joined, split};
use serde_json::Value as Json;

use super::SOURCES;
use super::files::lenient_json;
use super::resolve::{Broken, invalid};
use gnd_sources::code::Tree;

/// The folders that packages are usually built into.
const OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];
const DEPENDENCIES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// `Ok(Null)` if there is no such file.
pub(super) fn json(tree: &Tree, folder: &str, name: &str) -> Result<Json, Broken> {
    let path = child(folder, name);
    let parse = |text| lenient_json(text).map_err(|error| invalid(error.line(), &error.to_string()));
    if tree.is_file(&path) {
        tree.text(&path).and_then(parse).map_err(|flaw| (path, flaw))
    } else {
        Ok(Json::Null)
    }
}

/// Each package that a manifest depends on, with its version.
pub(super) fn dependencies(manifest: &Json) -> impl Iterator<Item = (&String, &Json)> {
    DEPENDENCIES.iter().filter_map(|list| manifest[list].as_object()).flatten()
}

/// The folder of each package that is a scanned path or holds one, that one of those links to, or that is a member of a
/// workspace which does.
pub(super) fn packages(tree: &Tree) -> Result<BTreeMap<String, String>, Broken> {
    let outer: std::collections::BTreeSet<&str> =
        tree.roots.iter().flat_map(|root| ancestors(root)).collect();
    let (mut folders, mut packages) = (Vec::<String>::new(), BTreeMap::new());
    for folder in outer {
        let (manifest, lerna) = (json(tree, folder, "package.json")?, json(tree, folder, "lerna.json")?);
        let listed = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &lerna["packages"]]
            .into_iter()
            .filter_map(Json::as_array);
        let mut globs: Vec<String> = listed.flatten().filter_map(Json::as_str).map(Into::into).collect();
        globs.extend(pnpm_members(tree, &child(folder, "pnpm-workspace.yaml")).unwrap_or_default());
        let [members, others] = [false, true]
            .map(|is_negated| glob_set(globs.iter().filter(|glob| glob.starts_with('!') == is_negated)));
        folders.push(folder.into());
        if !members.is_empty() {
            let is_member = |found: &&str| {
                below(folder, found).is_some_and(|rest| members.is_match(rest) && !others.is_match(rest))
            };
            let files = tree.files_under(folder, |_| true);
            folders.extend(
                files
                    .iter()
                    .map(|path| split(path))
                    .filter(|(_, name)| *name == "package.json")
                    .map(|(found, _)| found)
                    .filter(is_member)
                    .map(Into::into),
            );
        } else {
            // Without a workspace, the packages right inside a scanned path can still be linked by path.
            let inside = tree.folder(folder);
            let linking = inside
                .entries
                .keys()
                .filter(|_| tree.roots.iter().any(|root| root == folder))
                .map(|name| child(folder, name));
            for found in linking {
                packages.extend(links(&json(tree, &found, "package.json").unwrap_or_default(), &found));
            }
        }
    }
    for folder in folders {
        let manifest = json(tree, &folder, "package.json")?;
        packages.extend(links(&manifest, &folder));
        // A package may share its name with one that it depends on.
        let name =
            manifest["name"].as_str().filter(|name| dependencies(&manifest).all(|(other, _)| other != name));
        packages.extend(name.map(|name| (name.into(), folder)));
    }
    Ok(packages)
}

fn links(manifest: &Json, folder: &str) -> Vec<(String, String)> {
    let link = |(name, version): (&String, &Json)| {
        let (_, path) = version
            .as_str()?
            .split_once(':')
            .filter(|(scheme, path)| ["file", "link"].contains(scheme) && !path.ends_with("gz"))?;
        Some((name.clone(), joined(folder, path)?))
    };
    dependencies(manifest).filter_map(link).collect()
}

/// The source that a built file comes from, as a path from its package's `folder`.
pub(super) fn source_of(built: &str, folder: &str, tree: &Tree) -> Option<String> {
    let rest = OUTPUTS.iter().find_map(|output| below(output, built.trim_start_matches("./")))?;
    let stem =
        |path: &str| child("src", &child(split(path).0, split(path).1.split('.').next().unwrap_or_default()));
    if rest.contains('*') {
        return tree
            .entry(&child(folder, "src"))
            .map(|_| stem(rest) + if rest.ends_with('*') { "" } else { ".js" });
    }
    // The output may have a folder for each format.
    let stems = [Some(rest), rest.split_once('/').map(|(_, rest)| rest)].into_iter().flatten().map(stem);
    let mut candidates = stems.flat_map(|stem| {
        ["", "/index"]
            .into_iter()
            .flat_map(move |index| SOURCES.map(|extension| format!("{stem}{index}{extension}")))
    });
    candidates.find(|path| tree.is_file(&child(folder, path)))
}

/// The manifest, with each entry that is a built file turned to its source. Built or not, the graph is then the same.
pub(super) fn with_sources(mut manifest: Json, folder: &str, tree: &Tree) -> Json {
    let entries = manifest
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(key, _)| ["main", "module", "types", "exports", "imports"].contains(&key.as_str()));
    let mut pending: Vec<&mut Json> = entries.map(|(_, entry)| entry).collect();
    while let Some(entry) = pending.pop() {
        match entry {
            Json::String(path) => {
                *path = source_of(path, folder, tree).map_or(path.clone(), |source| format!("./{source}"))
            }
            Json::Array(items) => pending.extend(items),
            Json::Object(conditions) => pending.extend(conditions.values_mut()),
            _ => {}
        }
    }
    manifest
}

fn glob_set<'a>(globs: impl Iterator<Item = &'a String>) -> GlobSet {
    let plain = globs.map(|glob| glob.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/'));
    GlobSet::new(plain.filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok()))
        .unwrap_or_default()
}

fn pnpm_members(tree: &Tree, path: &str) -> Option<Vec<String>> {
    let source = Source::new(path.into(), tree.is_file(path).then(|| tree.text(path).ok())??);
    let document = gnd_document::Tree::parse(&source, &Limits::DEFAULT).ok()?;
    Some(document.root().get("packages")?.items()?.filter_map(|item| item.text()).map(Into::into).collect())
}
