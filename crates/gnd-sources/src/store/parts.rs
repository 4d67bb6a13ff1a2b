//! The files that make up one table: those of a path, a glob or a folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use gnd_core::ErrorCode;
use gnd_facts::SourceError;

use super::{Entry, STDIN, Store, path};

impl Store {
    /// The sorted files that a path or glob names. A folder stands for all the files below it.
    pub fn list(&self, pattern: &str) -> Result<Vec<String>, SourceError> {
        let is_a_file = self.for_path(pattern).map_or_else(
            |revision| revision.has_file(pattern),
            |folder| Ok(folder.join(pattern).metadata().is_ok_and(|found| !found.is_dir())),
        )?;
        if is_a_file || pattern == STDIN {
            return Ok(vec![pattern.into()]);
        }
        let folder = format!("{}/", pattern.trim_end_matches('/'));
        let mut files = self.files_under(&folder, 0, |_| true, |name| !is_left_out(name))?;
        let mut start = folder.as_str();
        if let Some(wildcard) = pattern.find(['*', '?', '[', '{']).filter(|_| files.is_empty()) {
            let rest;
            (start, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            files = self.matching(start, rest.trim_end_matches('/'))?;
        }
        files.sort();
        Ok(files.into_iter().map(|file| [start, &file].concat()).collect())
    }

    /// The paths from `start` of the files that match `glob`, or lie in a folder that does.
    fn matching(&self, start: &str, glob: &str) -> Result<Vec<String>, SourceError> {
        let matcher = |glob| {
            let built = GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
            built.map(|glob| glob.compile_matcher())
        };
        let whole = matcher(glob).map_err(|error| {
            let message = format!("this is no valid glob: {}", error.kind());
            SourceError::new(ErrorCode::FactsGlob, message, "use `*`, `?`, `**`, `[ab]` and `{a,b}`")
        })?;
        let spelt_out: Vec<_> = glob.split('/').filter(|part| is_left_out(part)).flat_map(matcher).collect();
        let is_wanted = |name: &str| !is_left_out(name) || spelt_out.iter().any(|part| part.is_match(name));
        let is_matched =
            |file: &str| path::ancestors(file).any(|outer| !outer.is_empty() && whole.is_match(outer));
        let depth = if glob.contains("**") { usize::MAX } else { glob.matches('/').count() };
        let mut files = self.files_under(start, depth, is_matched, is_wanted)?;
        files.retain(|file| is_matched(file));
        Ok(files)
    }

    /// Where a folder is on disk, or would be in a checkout, without links.
    pub(crate) fn real_folder(&self, path: &str) -> Result<Option<PathBuf>, SourceError> {
        match self.for_path(path) {
            Ok(root) => Ok(Path::new(".").join(root).join(path).canonicalize().ok()),
            Err(revision) => revision.real_folder(path),
        }
    }

    /// Paths from `start`, which is empty or ends in `/`. It looks `depth` folders down, and into all that `is_whole`.
    pub(super) fn files_under(
        &self,
        start: &str,
        depth: usize,
        is_whole: impl Fn(&str) -> bool,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, SourceError> {
        let real = |path: &str| self.real_folder(&[start, path].concat());
        let mut entered = Vec::from_iter(real("")?);
        let mut files = Vec::new();
        let mut pending = vec![(String::new(), depth)];
        while let Some((prefix, left)) = pending.pop() {
            for (name, entry) in
                self.children(&format!("{start}{prefix}"))?.into_iter().filter(|it| is_wanted(&it.0))
            {
                let path = format!("{prefix}{name}");
                let is_entered = match entry {
                    Entry::File => {
                        files.push(path);
                        continue;
                    }
                    _ if left == 0 && !is_whole(&path) => false,
                    // Without a limit of depth, a link could give the same files again, or lead round in a loop.
                    Entry::LinkedFolder if left == 0 || depth == usize::MAX => {
                        let is_new = |to: &PathBuf| {
                            !entered.iter().any(|known| to.starts_with(known) || known.starts_with(to))
                        };
                        real(&path)?.filter(is_new).map(|target| entered.push(target)).is_some()
                    }
                    _ => true,
                };
                pending.extend(is_entered.then(|| (path + "/", left.saturating_sub(1))));
            }
        }
        Ok(files)
    }

    /// All that a folder holds, in order. A link that leads nowhere counts as a file, so that reading it fails.
    fn children(&self, folder: &str) -> Result<Vec<(String, Entry)>, SourceError> {
        let folder = match self.for_path(folder) {
            Ok(root) => Path::new(".").join(root).join(folder),
            Err(revision) => {
                let names = revision.names(folder)?.into_iter();
                return Ok(names.map(|(name, entry)| (name, entry.unwrap_or(Entry::File))).collect());
            }
        };
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let child = |found: io::Result<std::fs::DirEntry>| {
            let path = found?.path();
            let entry = match path.is_dir() {
                true if path.is_symlink() => Entry::LinkedFolder,
                true => Entry::Folder,
                false => Entry::File,
            };
            Ok((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), entry))
        };
        let mut children: Vec<_> =
            folder.read_dir().and_then(|all| all.map(child).collect()).map_err(|error| SourceError {
                message: format!("cannot list {}: {error}", folder.display()),
                ..SourceError::unreadable(&error)
            })?;
        children.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(children)
    }

    /// The files of a table with a log of transactions include those that were deleted from it.
    pub(crate) fn refuse_a_logged_table(&self, files: &[String]) -> Result<(), SourceError> {
        let folders: BTreeSet<&str> =
            files.iter().flat_map(|file| path::ancestors(path::split(file).0)).collect();
        for folder in folders {
            let names =
                |folder: &str| self.entries(folder).unwrap_or_default().into_iter().map(|(name, _)| name);
            let format = names(folder).find_map(|name| match name.as_str() {
                "_delta_log" => Some("a Delta"),
                ".hoodie" => Some("a Hudi"),
                "metadata"
                    if names(&path::child(folder, &name)).any(|file| file.contains(".metadata.json")) =>
                {
                    Some("an Iceberg")
                }
                _ => None,
            });
            if let Some(format) = format {
                let shown = self.shown(if folder.is_empty() { "." } else { folder });
                let message = format!(
                    "{shown} is {format} table, whose files also hold rows that were deleted or replaced"
                );
                let help = "check it through `duckdb` or `trino`, or export it to Parquet";
                return Err(SourceError::new(ErrorCode::FactsFormat, message, help));
            }
        }
        Ok(())
    }
}

/// Spark and Hive keep their own notes under such names, and a spreadsheet its lock. `_day=1` is a partition.
fn is_left_out(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || name.starts_with('_') && !name.contains('=')
}

/// The columns that the folders of a part give, as in `day=2026-01-31/`, each with its cell.
pub(crate) fn partition_of(file: &str) -> Vec<(String, Option<String>)> {
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = path::split(file).0.split('/').filter_map(|folder| folder.split_once('='));
    let cell = |text| {
        Some(decoded(text)).filter(|cell| !["", "__HIVE_DEFAULT_PARTITION__"].contains(&cell.as_str()))
    };
    pairs.filter(|(name, _)| !name.is_empty()).map(|(name, text)| (decoded(name), cell(text))).collect()
}
