//! What the manifests and configurations of one folder say about the imports below it.

mod frameworks;
mod lockfiles;
mod script;
mod values;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::HashSet;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{child, joined};

pub(super) use self::frameworks::is_generated_types;
use self::script::BundlerSettings;
use super::aliases::{Alias, Key, Replacement};
use super::workspace::{dependencies, json, manifest, with_sources};
use super::{SCRIPTS, without_extension};

/// The tools whose configuration is `<tool>.config.js`, or named much like that.
const BUILDERS: [&str; 17] = [
    "vite",
    "webpack",
    "rspack",
    "rsbuild",
    "rollup",
    "rolldown",
    "nuxt",
    "astro",
    "svelte",
    "next",
    "vue",
    "craco",
    "babel",
    "metro",
    "quasar",
    "electron",
    "docusaurus",
];
/// Their aliases often lead to stand-ins, so they count only where no other finds a file.
const TEST_RUNNERS: [&str; 4] = ["vitest", "jest", "karma", "cypress"];
/// The settings that a `package.json` may hold for Parcel, module-alias, Babel and Jest.
const IN_A_MANIFEST: [&str; 4] = ["alias", "_moduleAliases", "babel", "jest"];
/// Where a project may keep configurations, besides its own folder.
const SUBFOLDERS: [&str; 3] = ["config", "build", "webpack"];
const ELSEWHERE: [&str; 2] = [".storybook/main", ".vitepress/config"];

#[derive(Default)]
pub(super) struct FolderConfig {
    pub(super) path: String,
    pub(super) has_a_manifest: bool,
    /// With each entry that is a built file turned to its source.
    pub(super) manifest: serde_json::Value,
    /// Each with its version.
    pub(super) dependencies: BTreeMap<String, String>,
    pub(super) aliases: Vec<Alias>,
    pub(super) last_resorts: Vec<Alias>,
    /// The starts of the names that a framework supplies.
    pub(super) supplied: Vec<String>,
    /// The paths of its `tsconfig.json` and their kin.
    pub(super) tsconfigs: Vec<String>,
    locked: OnceLock<HashSet<String>>,
}

/// The tool that a file configures.
fn tool_of(name: &str) -> Option<&'static str> {
    if name.starts_with(".babelrc") {
        return Some("babel");
    }
    let is_readable = name.ends_with(".json") || SCRIPTS.iter().any(|it| name.ends_with(it));
    let (first, rest) = name.split_once('.').filter(|_| is_readable)?;
    let is_a_configuration = rest.contains("conf") || first == "webpack" && rest.contains('.');
    BUILDERS.into_iter().chain(TEST_RUNNERS).find(|tool| *tool == first && is_a_configuration)
}

impl FolderConfig {
    pub(super) fn read(tree: &FileTree, path: &str) -> Self {
        let entries = &tree.folder(path).entries;
        let manifest = manifest(tree, path).unwrap_or_default();
        let version = |(name, version): (&String, &serde_json::Value)| {
            (name.clone(), version.as_str().unwrap_or_default().into())
        };
        let is_a_tsconfig = |name: &&String| {
            (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
        };
        let has_a_manifest = entries.contains_key("package.json");
        let dependencies = dependencies(&manifest).map(version).collect();
        let tsconfigs = entries.keys().filter(is_a_tsconfig).map(|name| child(path, name)).collect();
        let mut folder =
            Self { path: path.into(), has_a_manifest, dependencies, tsconfigs, ..Self::default() };
        let read = |(tool, file): (&'static str, String)| (tool, BundlerSettings::read(tree, &file, path));
        let mut files = folder.configurations(tree);
        let has_settings =
            folder.has_a_manifest && IN_A_MANIFEST.iter().any(|key| manifest.get(key).is_some());
        files.extend(has_settings.then(|| ("babel", child(path, "package.json"))));
        let settings: Vec<(&str, BundlerSettings)> = files.into_iter().map(read).collect();
        for (tool, BundlerSettings { aliases, for_tests, .. }) in &settings {
            let list = if BUILDERS.contains(tool) { &mut folder.aliases } else { &mut folder.last_resorts };
            list.extend(aliases.iter().cloned());
            folder.last_resorts.extend(for_tests.iter().cloned());
        }
        folder.learn_frameworks(tree, &settings, manifest["name"].as_str());
        folder.learn_import_map(tree);
        // Of `@` and `@/ui`, the longer one is meant.
        folder.aliases.sort_by_key(|alias| std::cmp::Reverse(alias.key.name().map_or(usize::MAX, str::len)));
        folder.manifest = with_sources(manifest, path, tree);
        folder
    }

    /// Each file after the name of its tool.
    fn configurations(&self, tree: &FileTree) -> Vec<(&'static str, String)> {
        let subfolders =
            SUBFOLDERS.iter().filter(|_| self.has_a_manifest).map(|name| child(&self.path, name));
        let mut files = Vec::new();
        for folder in [self.path.clone()].into_iter().chain(subfolders) {
            let names = &tree.folder(&folder).entries;
            files.extend(names.keys().filter_map(|name| Some((tool_of(name)?, child(&folder, name)))));
        }
        for (folder, stem) in ELSEWHERE.iter().filter_map(|path| path.split_once('/')) {
            let folder = child(&self.path, folder);
            let names = &tree.folder(&folder).entries;
            let namesakes = names.keys().filter(|name| without_extension(name) == stem);
            files.extend(namesakes.map(|name| ("", child(&folder, name))));
        }
        files
    }

    /// Deno keeps its aliases, and its packages, in an import map.
    fn learn_import_map(&mut self, tree: &FileTree) {
        for name in ["deno.json", "deno.jsonc"] {
            let map = json(tree, &self.path, name).unwrap_or_default();
            for (name, target) in map["imports"].as_object().into_iter().flatten() {
                let replacement = target.as_str().and_then(|target| match target.starts_with('.') {
                    true => joined(&self.path, target).map(Replacement::Path),
                    false => Some(Replacement::Package(target.into())),
                });
                self.aliases
                    .extend(replacement.map(|replacement| Alias { key: Key::new(name), replacement }));
            }
        }
    }

    pub(super) fn locks(&self, tree: &FileTree, package: &str) -> bool {
        self.locked.get_or_init(|| lockfiles::packages(tree, &self.path)).contains(package)
    }
}
