//! One import may load other files in other builds: by platform, by a package's conditions, or by configuration. Each gets an edge.

use gnd_sources::store::path::{ancestors, below, child, joined, split};
use serde_json::Value as Json;

use super::aliases::Replacement;
use super::config::FolderConfig;
use super::node_resolution::Mode;
use super::resolve::{Lead, Site, is_relative};
use super::workspace::{OUTPUTS, source_of};
use super::{is_a_declaration, is_source, without_extension};

/// React Native loads `a.ios.js` for `./a`, on that platform.
const PLATFORMS: [&str; 6] = ["ios", "android", "native", "web", "windows", "macos"];
/// What bundlers read in place of `main`.
const ENTRIES: [&str; 3] = ["svelte", "react-native", "browser"];

/// What a manifest's `exports` or `imports` map `name` to, under any conditions but the `unmet` ones.
pub(super) fn targets(map: &Json, name: &str, unmet: &[&str]) -> Vec<String> {
    let filling = |key: &str| match key.split_once('*') {
        Some((start, end)) => name.strip_prefix(start)?.strip_suffix(end),
        None => (key == name).then_some(""),
    };
    let entries =
        map.as_object().into_iter().flatten().filter_map(|(key, entry)| Some((entry, filling(key)?)));
    let has_names = map.as_object().is_some_and(|keys| keys.keys().any(|key| key.starts_with(['.', '#'])));
    let whole = (name == "." && !has_names).then_some((map, ""));
    let Some((entry, filling)) = entries.chain(whole).min_by_key(|(_, filling)| filling.len()) else {
        return Vec::new();
    };
    let mut pending = vec![entry];
    let mut found = Vec::new();
    while let Some(entry) = pending.pop() {
        match entry {
            Json::String(target) => found.push(target.replace('*', filling)),
            Json::Array(fallbacks) => pending.extend(fallbacks.first()),
            Json::Object(conditions) => {
                let met = conditions.iter().filter(|(condition, _)| !unmet.contains(&condition.as_str()));
                pending.extend(met.map(|(_, inner)| inner).rev());
            }
            _ => {}
        }
    }
    found
}

fn uses_platforms(folder: &FolderConfig) -> bool {
    ["react-native", "expo"].iter().any(|name| folder.dependencies.contains_key(*name))
}

impl Site<'_> {
    /// `lead` is what the first build that was tried loads.
    pub(super) fn in_every_build(&self, lead: Lead, specifier: &str, mode: Mode) -> Vec<Lead> {
        let mut others = self.on_each_platform(&lead, specifier);
        let is_set_by_the_rules = self.resolver.aliases.iter().any(|alias| alias.apply(specifier).is_some());
        if !is_relative(specifier) && !is_set_by_the_rules {
            let aliased = self.under_each_alias(specifier, mode);
            // An alias of a package's files leads past its manifest.
            let is_typed =
                || self.meant_by_tsconfig(specifier).and_then(|path| self.file_at(&path, mode)).is_some();
            let exported = self.under_each_condition(specifier, mode);
            others.extend(exported.into_iter().filter(|_| aliased.is_empty() && !is_typed()));
            others.extend(aliased.into_iter().map(Lead::File));
        }
        let in_addition = [self.in_a_browser(&lead, specifier, mode), self.behind(&lead, specifier, mode)];
        let is_replaced = matches!(lead, Lead::Absent(_) | Lead::Unknown) && !others.is_empty();
        let mut leads = Vec::from_iter((!is_replaced).then_some(lead));
        for other in others.into_iter().chain(in_addition.into_iter().flatten().map(Lead::File)) {
            leads.extend((!leads.contains(&other)).then_some(other));
        }
        leads
    }

    /// An alias may hold in one mode alone, and lead to a stand-in there. So none hides another, or the tsconfig's.
    fn under_each_alias(&self, specifier: &str, mode: Mode) -> Vec<String> {
        let named = self.own_aliases().into_iter().filter(|alias| alias.key.name() != Some(""));
        let replaced: Vec<Replacement> = named.filter_map(|alias| alias.apply(specifier)).collect();
        let typed = if replaced.is_empty() { None } else { self.meant_by_tsconfig(specifier) };
        let paths = replaced.into_iter().filter_map(Replacement::into_path).chain(typed);
        let files = paths.filter_map(|path| self.file_at(&path, mode));
        files.filter(|file| mode.is_for_types || !is_a_declaration(file)).collect()
    }

    fn under_each_condition(&self, specifier: &str, mode: Mode) -> Vec<Lead> {
        let mut unmet = vec!["test", if mode.is_required { "import" } else { "require" }];
        unmet.extend((!mode.is_for_types).then_some("types"));
        let (folder, names) = match self.member(specifier) {
            Some((folder, rest)) => {
                let manifest = &self.resolver.folder(folder).manifest;
                let mut names = targets(&manifest["exports"], child(".", rest).trim_end_matches('/'), &unmet);
                let entries = ENTRIES.iter().filter(|_| rest.is_empty() && names.is_empty());
                let entries: Vec<String> =
                    entries.filter_map(|key| Some(child(".", manifest[key].as_str()?))).collect();
                names.extend(entries);
                (folder, names)
            }
            None if specifier.starts_with('#') => (
                self.package().path.as_str(),
                targets(&self.package().manifest["imports"], specifier, &unmet),
            ),
            None => return Vec::new(),
        };
        let lead = |name: String| match name.starts_with('.') {
            true => self.file_at(&joined(folder, &name)?, mode).map(Lead::File),
            false => self.member(&name).is_none().then_some(Lead::Package { installed: Some(name) }),
        };
        names.into_iter().filter_map(lead).collect()
    }

    /// What the package's `browser` setting puts in place of a file or a package.
    fn in_a_browser(&self, lead: &Lead, specifier: &str, mode: Mode) -> Option<String> {
        let package = self.package();
        let file = |name: &str| self.file_at(&joined(&package.path, name)?, mode);
        let is_replaced = |name: &str| match lead {
            Lead::File(path) => file(name).as_ref() == Some(path),
            _ => name == specifier,
        };
        let (_, replacement) =
            package.manifest["browser"].as_object()?.iter().find(|(name, _)| is_replaced(name))?;
        file(replacement.as_str()?).filter(|path| path != self.file)
    }

    /// The scanned source that a package's built file, or the stub at its entry, stands for.
    fn behind(&self, lead: &Lead, specifier: &str, mode: Mode) -> Option<String> {
        let source = match (lead, self.member(specifier)) {
            (Lead::File(path), Some((folder, rest))) if is_source(path) && !self.scan.is_scanned(path) => {
                self.file_at(&child(folder, &child("src", rest)), mode)?
            }
            (Lead::Absent(path), None) => {
                let folder =
                    ancestors(path).find(|outer| self.tree().is_file(&child(outer, "package.json")))?;
                let built =
                    below(folder, path).filter(|rest| OUTPUTS.iter().any(|it| below(it, rest).is_some()))?;
                child(folder, &source_of(built, folder, self.tree())?)
            }
            _ => return None,
        };
        self.scan.is_scanned(&source).then_some(source)
    }

    /// The files of each platform, where React Native is used or nothing else was found.
    fn on_each_platform(&self, lead: &Lead, specifier: &str) -> Vec<Lead> {
        let resolver = self.resolver;
        let in_the_workspace =
            || resolver.project.packages.values().any(|path| uses_platforms(&resolver.folder(path)));
        let has_platforms = || {
            *resolver.has_platforms.get_or_init(in_the_workspace)
                || self.folders.iter().any(|it| uses_platforms(it))
        };
        let stems = match lead {
            _ if is_source(specifier) => Vec::new(),
            Lead::File(path) if has_platforms() => {
                let stem = without_extension(path);
                [stem].into_iter().chain(stem.strip_suffix("/index")).map(str::to_owned).collect()
            }
            Lead::Absent(path) => vec![path.clone(), child(path, "index")],
            _ => Vec::new(),
        };
        let mut leads = Vec::new();
        for (folder, name) in stems.iter().map(|stem| split(stem)) {
            let start = format!("{name}.");
            let entries = &self.tree().folder(folder).entries;
            let named = entries
                .range(start.clone()..)
                .map_while(|(file, _)| Some((file, file.strip_prefix(&start)?)));
            let own =
                named.filter(|(file, rest)| is_source(file) && PLATFORMS.contains(&without_extension(rest)));
            leads.extend(own.map(|(file, _)| Lead::File(child(folder, file))));
        }
        leads
    }
}
