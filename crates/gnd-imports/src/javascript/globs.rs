//! The files that `import.meta.glob` and `require.context` load.

use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use gnd_core::locked;
use gnd_sources::store::path::{below, child, joined, split};
use regex::Regex;

use super::resolve::{Lead, Site};

/// The part of a glob before its first wildcard, and the rest.
fn literal_start(glob: &str) -> (&str, &str) {
    let wildcard = glob.find(['*', '?', '[', '{']).unwrap_or(glob.len());
    let extended = ["@(", "+(", "!("].iter().filter_map(|mark| glob.find(mark)).min().unwrap_or(wildcard);
    glob.split_at(glob[..wildcard.min(extended)].rfind('/').map_or(0, |slash| slash + 1))
}

/// A group such as `@(a|b)` becomes `{a,b}`. One that a glob cannot say matches anything, so that no file is missed.
fn matcher(glob: &str) -> Option<GlobMatcher> {
    let mut plain = String::new();
    let mut rest = glob;
    while let Some((before, (group, after))) =
        rest.split_once('(').and_then(|(before, it)| Some((before, it.split_once(')')?)))
    {
        match before.chars().last() {
            Some('!' | '*' | '?' | '+') => plain.extend([&before[..before.len() - 1], "{*}"]),
            _ if group.contains('|') => {
                plain.extend([before.trim_end_matches('@'), "{", &group.replace('|', ","), "}"])
            }
            _ => plain.extend([before, "(", group, ")"]),
        }
        rest = after;
    }
    Some(GlobBuilder::new(&(plain + rest)).literal_separator(true).build().ok()?.compile_matcher())
}

impl Site<'_> {
    /// The folder that `start` names, if it is known.
    fn folder_named(&self, start: &str) -> Option<String> {
        let start = start.trim_end_matches('/');
        if start.starts_with('.') {
            return joined(split(self.file).0, start);
        }
        // A name below the folder is asked for, since `@/*` does not apply to `@` alone.
        let probe = format!("{start}/_");
        let aliases = self.own_aliases().into_iter().chain(&self.package().last_resorts);
        let aliased = aliases.filter_map(|alias| alias.apply(&probe)?.into_path());
        let rooted =
            self.project_folders().filter(|_| probe.starts_with('/')).filter_map(|it| joined(it, &probe));
        let paths =
            aliased.chain(rooted).chain(self.meant_by_tsconfig(&probe)).chain(self.meant_by_manifest(&probe));
        let folders: Vec<String> = paths.map(|path| split(&path).0.to_owned()).collect();
        folders.iter().find(|folder| self.tree().entry(folder).is_some()).or(folders.first()).cloned()
    }

    /// `key` is a folder, and a text that tells `is_loaded` from other filters.
    fn files_in(&self, key: [String; 2], is_deep: bool, is_loaded: impl Fn(&str) -> bool) -> Vec<String> {
        let known = locked(&self.resolver.globbed).get(&key).cloned();
        let files = known.unwrap_or_else(|| {
            let listed = self.tree().files_under(&key[0], |_| is_deep).into_iter();
            let loaded: Arc<[String]> =
                listed.filter(|path| below(&key[0], path).is_some_and(&is_loaded)).collect();
            locked(&self.resolver.globbed).insert(key, loaded.clone());
            loaded
        });
        files.iter().filter(|path| *path != self.file).cloned().collect()
    }

    pub(super) fn globbed(&self, pattern: &str, except: &[String]) -> Vec<Lead> {
        let compiled = |pattern: &str| {
            let (start, rest) = literal_start(pattern);
            Some((self.folder_named(start)?, matcher(rest)?, rest.contains('/') || rest.contains("**")))
        };
        let Some((folder, glob, is_deep)) = compiled(pattern) else { return vec![Lead::Unknown] };
        let taken_out = |pattern: &String| match pattern.starts_with("**") {
            true => Some((String::new(), matcher(pattern)?)),
            false => compiled(pattern).map(|(folder, glob, _)| (folder, glob)),
        };
        let except: Vec<_> = except.iter().filter(|it| !it.contains('(')).filter_map(taken_out).collect();
        let is_taken_out = |path: &str| {
            except.iter().any(|(folder, glob)| below(folder, path).is_some_and(|rest| glob.is_match(rest)))
        };
        let written = child(&folder, literal_start(pattern).1);
        let files = self.files_in([folder, written.clone()], is_deep, |rest| glob.is_match(rest));
        if files.is_empty() && self.scan.is_generated(&written) {
            return vec![Lead::Absent(written)];
        }
        files.into_iter().filter(|path| !is_taken_out(path)).map(Lead::File).collect()
    }

    /// A filter that only JavaScript can read matches every file.
    pub(super) fn in_context(&self, folder: &str, is_recursive: bool, filter: &str) -> Vec<Lead> {
        let Some(folder) = self.folder_named(folder) else { return vec![Lead::Unknown] };
        if self.tree().entry(&folder).is_none() {
            return vec![Lead::Absent(folder)];
        }
        let key = [folder, format!("{is_recursive} {filter}")];
        let filter = Regex::new(filter).ok();
        let is_loaded = |rest: &str| {
            let names = [rest, super::without_extension(rest)];
            filter
                .as_ref()
                .is_none_or(|filter| names.iter().any(|name| filter.is_match(&format!("./{name}"))))
        };
        self.files_in(key, is_recursive, is_loaded).into_iter().map(Lead::File).collect()
    }
}
