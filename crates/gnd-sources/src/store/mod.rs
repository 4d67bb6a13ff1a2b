//! Where files come from: a folder, or a commit. Readers cannot tell the two apart.

mod git;
mod listing;
pub mod path;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;
use gnd_core::words::nearest;

pub use self::git::Revision;
use crate::Flaw;

#[derive(Clone)]
pub enum Store {
    Folder(PathBuf),
    Git(Arc<Revision>),
}

/// What a name in a folder is. A link to a file is a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    LinkedFolder,
}

/// A file that is within the limit of size.
pub enum Content {
    OnDisk(PathBuf),
    InMemory(Vec<u8>),
}

impl Store {
    /// The earlier state of `folder` that `--baseline` names.
    pub fn earlier(given: &Path, folder: &Path) -> Result<Self, Flaw> {
        match Revision::named_by(given) {
            Some(revision) => Revision::find(folder, revision).map(|found| Self::Git(found.into())),
            None if given.is_dir() => Ok(Self::Folder(given.into())),
            None => {
                let (message, instead) = match given.exists() {
                    true => ("the base is a file, not a folder", "HEAD".into()),
                    false => ("the base does not exist", given.display().to_string()),
                };
                let help = format!(
                    "check the path of the folder or snapshot or, for a commit, write `git:{instead}`"
                );
                Err(Flaw::new("baseline:missing", message, help))
            }
        }
    }

    /// The path as a person would look for it.
    pub fn shown(&self, path: &str) -> String {
        match self.for_path(path) {
            Ok(folder) => folder.join(path).display().to_string(),
            Err(revision) => format!("{}:{path}", revision.name()),
        }
    }

    /// No commit holds an absolute path.
    fn for_path(&self, path: &str) -> Result<&Path, &Revision> {
        match self {
            Self::Folder(folder) => Ok(folder.strip_prefix(".").unwrap_or(folder)),
            Self::Git(_) if Path::new(path).is_absolute() => Ok(Path::new("")),
            Self::Git(revision) => Err(revision),
        }
    }

    /// The sorted files that a path or glob names. A wildcard skips hidden files, and the lock files of spreadsheets.
    pub fn list(&self, pattern: &str) -> Result<Vec<String>, Flaw> {
        let exists = self.for_path(pattern).map_or_else(
            |revision| revision.has_file(pattern),
            |folder| Ok(folder.join(pattern).is_file()),
        )?;
        let Some(wildcard) = pattern.find(['*', '?', '[', '{']).filter(|_| !exists) else {
            return Ok(Vec::from_iter(exists.then(|| pattern.into())));
        };
        let (start, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let glob = GlobBuilder::new(rest).literal_separator(true).case_insensitive(true).build();
        let glob = glob.map_err(|error| {
            Flaw::new(
                "facts:glob",
                format!("this is no valid glob: {}", error.kind()),
                "use `*`, `?`, `**`, `[ab]` and `{a,b}`",
            )
        })?;
        let (matcher, depth) =
            (glob.compile_matcher(), if rest.contains("**") { usize::MAX } else { rest.split('/').count() });
        let is_wanted = |name: &str| {
            !name.starts_with('.') && !name.starts_with("~$") || rest.split('/').any(|part| part == name)
        };
        let mut files = self.files_under(start, depth, is_wanted)?;
        files.retain(|file| matcher.is_match(file));
        files.sort();
        Ok(files.into_iter().map(|file| [start, &file].concat()).collect())
    }

    /// Paths from `start`, which is empty or ends in `/`.
    fn files_under(
        &self,
        start: &str,
        depth: usize,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, Flaw> {
        let root = match self.for_path(start) {
            Ok(folder) => Path::new(".").join(folder).join(start),
            Err(revision) => {
                return Ok(revision
                    .files_under(start)?
                    .into_iter()
                    .filter(|path| path.split('/').all(&is_wanted))
                    .collect());
            }
        };
        let (mut files, mut pending) =
            (Vec::new(), Vec::from_iter(root.is_dir().then(|| (String::new(), depth))));
        while let Some((prefix, left)) = pending.pop() {
            let folder = root.join(&prefix);
            let unlisted = |error: io::Error| Flaw {
                message: format!("cannot list {}: {error}", folder.display()),
                ..Flaw::unreadable(&error)
            };
            for entry in folder.read_dir().map_err(unlisted)? {
                let entry = entry.map_err(unlisted)?;
                let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                // Only a limit of depth keeps a loop of links from being followed for ever.
                match (is_wanted(&name), path.is_dir()) {
                    (true, false) => files.push(format!("{prefix}{name}")),
                    (true, true) if left > 1 && (depth != usize::MAX || !path.is_symlink()) => {
                        pending.push((format!("{prefix}{name}/"), left - 1))
                    }
                    _ => {}
                }
            }
        }
        Ok(files)
    }

    /// What one folder holds, without the links that lead nowhere.
    pub fn entries(&self, path: &str) -> Result<Vec<(String, Entry)>, Flaw> {
        let folder = match self.for_path(path) {
            Ok(folder) => Path::new(".").join(folder).join(path),
            Err(revision) => return revision.entries(path),
        };
        listing::entries(&folder).map_err(|error| Flaw::unreadable(&error))
    }

    /// The names that lead from the top of the repository down to the store's folder. Outside one, the last `at_least`.
    pub fn way_from_top(&self, at_least: usize) -> Vec<String> {
        let folder = match self {
            Self::Folder(folder) => Path::new(".").join(folder).canonicalize().unwrap_or_default(),
            Self::Git(revision) => return revision.way_from_top(),
        };
        let depth =
            folder.ancestors().position(|outer| outer.join(".git").exists()).unwrap_or(0).max(at_least);
        let mut names: Vec<String> = folder
            .ancestors()
            .take(depth)
            .filter_map(Path::file_name)
            .map(|name| name.to_string_lossy().into())
            .collect();
        names.reverse();
        names
    }

    /// What to try for a path that names no file.
    pub fn advice(&self, path: &str) -> String {
        let (start, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let neighbours = self.files_under(start, 1, |_| true).unwrap_or_default();
        match nearest(name, neighbours.iter().map(String::as_str)) {
            _ if self.for_path(path).is_ok_and(|folder| folder.join(path).is_dir()) => {
                format!(
                    "this is a folder; name its files, as in `{}/*.{}`",
                    path.trim_end_matches('/'),
                    if path.contains("parquet") { "parquet" } else { "csv" }
                )
            }
            _ if path.contains('\\') => "write paths with `/`".into(),
            Some(near) if near != name => format!("did you mean `{start}{near}`?"),
            _ => "paths are relative to the rule file's folder, or to DIR if one is given".into(),
        }
    }

    pub fn open(&self, path: &str, limit: u64) -> Result<Content, Flaw> {
        let whole = match self.for_path(path) {
            Ok(folder) => folder.join(path),
            Err(revision) => return revision.read(path, limit).map(Content::InMemory),
        };
        match whole.metadata().map_err(|error| Flaw::unreadable(&error))? {
            metadata if metadata.len() > limit => Err(Flaw::too_large("is larger than", limit)),
            metadata if !metadata.is_file() => {
                Err(Flaw::new("input:unreadable", "this is no ordinary file", "save its content to one"))
            }
            _ => Ok(Content::OnDisk(whole)),
        }
    }
}

impl Content {
    pub(crate) fn reader(&self) -> Result<Box<dyn Read + Send + '_>, Flaw> {
        Ok(match self {
            Self::OnDisk(path) => Box::new(File::open(path).map_err(|error| Flaw::unreadable(&error))?),
            Self::InMemory(bytes) => Box::new(&bytes[..]),
        })
    }

    pub fn into_bytes(self) -> Result<Vec<u8>, Flaw> {
        if let Self::InMemory(bytes) = self { Ok(bytes) } else { self.bytes().map(Cow::into_owned) }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Flaw> {
        match self {
            Self::OnDisk(path) => {
                std::fs::read(path).map(Cow::Owned).map_err(|error| Flaw::unreadable(&error))
            }
            Self::InMemory(bytes) => Ok(bytes.into()),
        }
    }

    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::OnDisk(path) => path.metadata().map_or(0, |metadata| metadata.len()),
            Self::InMemory(bytes) => bytes.len() as u64,
        }
    }

    pub(crate) fn digest(&self) -> Result<String, Flaw> {
        crate::digest::of_reader(self.reader()?).map_err(|error| Flaw::unreadable(&error))
    }
}
