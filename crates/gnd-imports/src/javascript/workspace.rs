//! The packages that scanned code can import by name.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};
use gnd_core::{Limits, Source};
use serde_json::Value as Json;

use crate::tree::{Tree, ancestors, below, child, split};

/// The folder of each package that is a scanned path or holds one, or is a member of a workspace that does.
pub(super) fn packages(tree: &Tree) -> BTreeMap<String, String> {
    let manifest = |folder: &str| {
        let path = child(folder, "package.json");
        tree.is_file(&path).then(|| serde_json::from_str::<Json>(&tree.text(&path).ok()?).ok())?
    };
    let outer: std::collections::BTreeSet<&str> =
        tree.roots.iter().flat_map(|root| ancestors(root)).collect();
    let mut folders: Vec<String> = Vec::new();
    for folder in outer {
        let manifest = manifest(folder).unwrap_or_default();
        let listed = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
        let mut globs: Vec<String> =
            listed.into_iter().flatten().filter_map(Json::as_str).map(Into::into).collect();
        globs.extend(pnpm_members(tree, &child(folder, "pnpm-workspace.yaml")).unwrap_or_default());
        let [members, others] = [false, true]
            .map(|is_negated| glob_set(globs.iter().filter(|glob| glob.starts_with('!') == is_negated)));
        // A package may share its name with one that it depends on.
        let depends_on_its_name = manifest["name"].as_str().is_some_and(|name| {
            ["dependencies", "devDependencies"].iter().any(|list| manifest[list].get(name).is_some())
        });
        folders.extend((!depends_on_its_name).then(|| folder.into()));
        if !members.is_empty() {
            let files = tree.files_under(folder, |_| true);
            let manifests = files.iter().map(|path| split(path)).filter(|(_, name)| *name == "package.json");
            let is_member = |found: &&str| {
                below(folder, found).is_some_and(|rest| members.is_match(rest) && !others.is_match(rest))
            };
            folders.extend(manifests.map(|(found, _)| found).filter(is_member).map(Into::into));
        }
    }
    folders
        .into_iter()
        .filter_map(|folder| Some((manifest(&folder)?["name"].as_str()?.to_owned(), folder)))
        .collect()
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
