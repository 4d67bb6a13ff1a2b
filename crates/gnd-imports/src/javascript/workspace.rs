//! The packages that scanned code can import by name.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobSet};
use gnd_core::{Limits, Source};
use gnd_sources::store::path::{ancestors, below, child, joined, split};
use serde_json::Value as Json;

use super::files::lenient_json;
use super::node_resolution::{Broken, invalid};
use super::{SCRIPTS, without_extension};
use crate::scan::CodeScan;
use gnd_sources::code::FileTree;

/// The folders that packages are usually built into.
pub(super) const OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];
/// The folders that they are built from.
const INPUTS: [&str; 5] = ["src", "src/lib", "source", "lib", ""];
const MANIFESTS: [&str; 3] = ["package.json", "deno.json", "deno.jsonc"];
const DEPENDENCIES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// `Ok(Null)` if there is no such file.
pub(super) fn json(tree: &FileTree, folder: &str, name: &str) -> Result<Json, Broken> {
    let path = child(folder, name);
    let parse = |text| lenient_json(text).map_err(|error| invalid(error.line(), &error.to_string()));
    if tree.is_file(&path) {
        tree.text(&path).and_then(parse).map_err(|cause| (path, cause))
    } else {
        Ok(Json::Null)
    }
}

/// The `package.json` in `folder`, or else what Deno has in its place.
pub(super) fn manifest(tree: &FileTree, folder: &str) -> Result<Json, Broken> {
    let name = MANIFESTS.into_iter().find(|name| tree.is_file(&child(folder, name)));
    name.map_or(Ok(Json::Null), |name| json(tree, folder, name))
}

/// Each package that a manifest depends on, with its version.
pub(super) fn dependencies(manifest: &Json) -> impl Iterator<Item = (&String, &Json)> {
    DEPENDENCIES.iter().filter_map(|list| manifest[list].as_object()).flatten()
}

/// The folder of each package that is a scanned path or holds one, that one of those links to, or that is a member of a
/// workspace which does. `scanned` are the scanned files, among which may be packages of a workspace that no manifest lists.
pub(super) fn packages(
    scan: &CodeScan<'_>,
    scanned: &BTreeSet<String>,
) -> Result<BTreeMap<String, String>, Broken> {
    let tree = &*scan.tree;
    let outer: BTreeSet<&str> = scan.roots.keys().flat_map(|root| ancestors(root)).collect();
    let mut folders: BTreeSet<String> = outer.iter().map(|&folder| folder.into()).collect();
    let outer_count = folders.len();
    for folder in outer {
        folders.extend(members(tree, folder)?);
    }
    let has_members = folders.len() > outer_count;
    let mut packages = BTreeMap::new();
    let mut manifests = Vec::new();
    for folder in &folders {
        let manifest = manifest(tree, folder)?;
        packages.extend(links(&manifest, folder));
        packages.extend(own_name(&manifest).map(|name| (name.into(), folder.clone())));
        manifests.push(manifest);
    }
    // A manifest among the fixtures of a test need not be valid.
    let parts = scanned.iter().map(|path| split(path));
    let unlisted = parts.filter(|(folder, name)| *name == "package.json" && !folders.contains(*folder));
    let unlisted: Vec<(&str, Json)> =
        unlisted.map(|(folder, name)| (folder, json(tree, folder, name).unwrap_or_default())).collect();
    let mut versions = BTreeMap::<&str, Vec<&str>>::new();
    for (name, version) in manifests.iter().chain(unlisted.iter().map(|(_, it)| it)).flat_map(dependencies) {
        versions.entry(name).or_default().extend(version.as_str());
    }
    for (folder, manifest) in &unlisted {
        let is_its_own = |version: &&str| {
            version.starts_with("workspace:")
                || *version == "*"
                || manifest["version"] == version.trim_start_matches(['^', '~'])
        };
        let is_meant =
            |name: &&str| versions.get(name).map_or(!has_members, |asked| asked.iter().any(is_its_own));
        let own = own_name(manifest).filter(is_meant).map(|name| (name.into(), (*folder).into()));
        for (name, folder) in links(manifest, folder).into_iter().chain(own) {
            packages.entry(name).or_insert(folder);
        }
    }
    // pnpm and Yarn can give a package of the workspace another name.
    for (name, versions) in versions {
        let real = versions
            .iter()
            .filter_map(|version| Some(version.strip_prefix("workspace:")?.rsplit_once('@')?.0));
        let folder = real.filter_map(|real| packages.get(real)).next().cloned();
        packages.extend(folder.map(|folder| (name.into(), folder)));
    }
    Ok(packages)
}

/// A package may share its name with one that it depends on, and is then not meant by it.
fn own_name(manifest: &Json) -> Option<&str> {
    manifest["name"].as_str().filter(|name| dependencies(manifest).all(|(other, _)| other != name))
}

/// The folders of the packages that a workspace at `folder` lists.
fn members(tree: &FileTree, folder: &str) -> Result<Vec<String>, Broken> {
    let manifest = json(tree, folder, "package.json")?;
    let lerna = json(tree, folder, "lerna.json")?;
    let deno = [json(tree, folder, "deno.json")?, json(tree, folder, "deno.jsonc")?];
    let lists = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &lerna["packages"]];
    let of_deno = deno.iter().flat_map(|it| [&it["workspace"], &it["workspace"]["members"]]);
    let listed = lists.into_iter().chain(of_deno).filter_map(Json::as_array).flatten();
    let mut globs: Vec<String> = listed.filter_map(Json::as_str).map(Into::into).collect();
    globs.extend(pnpm_members(tree, &child(folder, "pnpm-workspace.yaml")).unwrap_or_default());
    let [members, others] = [false, true]
        .map(|is_negated| glob_set(globs.iter().filter(|glob| glob.starts_with('!') == is_negated)));
    if members.is_empty() {
        return Ok(Vec::new());
    }
    let is_member = |found: &str| {
        below(folder, found).is_some_and(|rest| members.is_match(rest) && !others.is_match(rest))
    };
    let files = tree.files_under(folder, |_| true);
    let parts = files.iter().map(|path| split(path));
    let manifests = parts.filter(|&(found, name)| MANIFESTS.contains(&name) && is_member(found));
    Ok(manifests.map(|(found, _)| found.into()).collect())
}

fn links(manifest: &Json, folder: &str) -> Vec<(String, String)> {
    let link = |(name, version): (&String, &Json)| {
        let (scheme, path) = version.as_str()?.split_once(':')?;
        let is_a_path =
            ["file", "link", "portal"].contains(&scheme) || scheme == "workspace" && path.starts_with('.');
        let path = Some(path).filter(|path| is_a_path && !path.ends_with("gz"))?;
        Some((name.clone(), joined(folder, path)?))
    };
    dependencies(manifest).filter_map(link).collect()
}

/// The source that a built file comes from, as a path from its package's `folder`.
pub(super) fn source_of(built: &str, folder: &str, tree: &FileTree) -> Option<String> {
    let built = built.trim_start_matches("./");
    let exists = |path: &str| tree.entry(child(folder, path).trim_end_matches('/')).is_some();
    let (first, rest) = built.split_once('/').unwrap_or(("", built));
    // Any folder that is not there is one that the package is built into.
    let is_built = OUTPUTS.contains(&first) || !first.is_empty() && !first.contains('*') && !exists(first);
    if !is_built {
        return None;
    }
    if rest.contains('*') {
        // `lib` may hold the sources themselves.
        let input = ["src", "source"]
            .into_iter()
            .find(|input| exists(input) && !(first == "lib" && exists(first)))?;
        let stem = without_extension(rest);
        return Some(child(input, stem) + if stem == rest { "" } else { ".js" });
    }
    // The output may have folders for its format, and a mark such as `.min` or `.esm` in its names.
    let rests = std::iter::successors(Some(rest), |rest| Some(rest.split_once('/')?.1)).take(3);
    let shorter =
        |stem: &&'_ str| -> Option<usize> { stem.rfind('.').filter(|&dot| !stem[dot..].contains('/')) };
    let stems = rests.flat_map(|rest| {
        std::iter::successors(Some(rest), move |stem| shorter(stem).map(|dot| &stem[..dot]))
    });
    let is_a_script = without_extension(rest) != rest || !split(rest).1.contains('.');
    for input in
        INPUTS.into_iter().filter(|input| *input != first && (input.starts_with('s') || !exists(first)))
    {
        if let Some(same) = Some(child(input, rest)).filter(|path| tree.is_file(&child(folder, path))) {
            return Some(same);
        }
        for stem in stems.clone().filter(|_| is_a_script).map(|stem| child(input, stem)) {
            let mut files =
                ["", "/index"].iter().flat_map(|index| SCRIPTS.map(|end| format!("{stem}{index}{end}")));
            if let Some(source) = files.find(|path| tree.is_file(&child(folder, path))) {
                return Some(source);
            }
        }
    }
    None
}

/// The manifest, with each entry that is a built file turned to its source. Built or not, the graph is then the same.
pub(super) fn with_sources(mut manifest: Json, folder: &str, tree: &FileTree) -> Json {
    let entries = manifest.as_object_mut().into_iter().flatten().filter(|(key, _)| {
        ["main", "module", "types", "typings", "browser", "svelte", "react-native", "exports", "imports"]
            .contains(&key.as_str())
    });
    let mut pending: Vec<&mut Json> = entries.map(|(_, entry)| entry).collect();
    while let Some(entry) = pending.pop() {
        match entry {
            // What `imports` maps to another package stays as it is.
            Json::String(path) if path.starts_with('.') || !path.starts_with('@') && path.contains('.') => {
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

fn pnpm_members(tree: &FileTree, path: &str) -> Option<Vec<String>> {
    let source = Source::new(path.into(), tree.is_file(path).then(|| tree.text(path).ok())??);
    let document = gnd_document::Tree::parse(&source, &Limits::DEFAULT).ok()?;
    Some(document.root().get("packages")?.items()?.filter_map(|item| item.text()).map(Into::into).collect())
}
