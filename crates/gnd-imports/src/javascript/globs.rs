//! The files that `import.meta.glob` and `require.context` load.

use globset::{GlobBuilder, GlobMatcher};
use gnd_sources::store::path::{below, child, joined, split};
use regex::Regex;

use super::aliases::Replacement;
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
        let aliased = self.own_aliases().into_iter().filter_map(|alias| match alias.apply(&probe)? {
            Replacement::Path(path) => Some(path),
            Replacement::Package(_) => None,
        });
        let rooted =
            self.project_folders().filter(|_| probe.starts_with('/')).filter_map(|it| joined(it, &probe));
        let paths =
            aliased.chain(rooted).chain(self.meant_by_tsconfig(&probe)).chain(self.meant_by_manifest(&probe));
        let folders: Vec<String> = paths.map(|path| split(&path).0.to_owned()).collect();
        folders.iter().find(|folder| self.tree().entry(folder).is_some()).or(folders.first()).cloned()
    }

    fn files_in(&self, folder: &str, is_deep: bool, is_loaded: impl Fn(&str) -> bool) -> Vec<Lead> {
        let files = self.tree().files_under(folder, |_| is_deep);
        let is_loaded = |path: &String| path != self.file && below(folder, path).is_some_and(&is_loaded);
        files.into_iter().filter(is_loaded).map(Lead::File).collect()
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
        self.files_in(&folder, is_deep, |rest| glob.is_match(rest) && !is_taken_out(&child(&folder, rest)))
    }

    /// A filter that only JavaScript can read matches every file.
    pub(super) fn in_context(&self, folder: &str, is_recursive: bool, filter: &str) -> Vec<Lead> {
        let Some(folder) = self.folder_named(folder) else { return vec![Lead::Unknown] };
        let filter = Regex::new(filter).ok();
        let is_loaded = |rest: &str| {
            let names = [rest, super::without_extension(rest)];
            filter
                .as_ref()
                .is_none_or(|filter| names.iter().any(|name| filter.is_match(&format!("./{name}"))))
        };
        self.files_in(&folder, is_recursive, is_loaded)
    }
}
