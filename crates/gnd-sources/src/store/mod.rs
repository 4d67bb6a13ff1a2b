//! Where files come from: a folder, or a commit. Readers cannot tell the two apart.

mod git;
mod listing;
mod parts;
pub mod path;

use std::borrow::Cow;
use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gnd_core::words::nearest;
use gnd_core::{ErrorCode, Limits};
use gnd_facts::SourceError;
use gnd_interrupt::Cleanup;

pub use self::git::Revision;
pub(crate) use self::git::Tracked;
pub(crate) use self::parts::partition_of;

/// The path that stands for the standard input.
pub const STDIN: &str = "-";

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
    pub fn earlier(given: &Path, folder: &Path) -> Result<Self, SourceError> {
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
                Err(SourceError::new(ErrorCode::BaselineMissing, message, help))
            }
        }
    }

    /// The path as a person would look for it.
    pub fn shown(&self, path: &str) -> String {
        match self.for_path(path) {
            _ if path == STDIN => "stdin".into(),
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

    /// What one folder holds, without the links that lead nowhere.
    pub fn entries(&self, path: &str) -> Result<Vec<(String, Entry)>, SourceError> {
        let folder = match self.for_path(path) {
            Ok(folder) => Path::new(".").join(folder).join(path),
            Err(revision) => return revision.entries(path),
        };
        listing::entries(&folder).map_err(|error| SourceError::unreadable(&error))
    }

    /// The names that lead from the top of the repository down to the store's folder. Outside one, the last `at_least`.
    pub fn way_from_top(&self, at_least: usize) -> Vec<String> {
        let folder = match self {
            Self::Folder(folder) => Path::new(".").join(folder).canonicalize().unwrap_or_default(),
            Self::Git(revision) => return revision.way_from_top(),
        };
        let depth =
            folder.ancestors().position(|outer| outer.join(".git").exists()).unwrap_or(0).max(at_least);
        let folders = folder.ancestors().take(depth).filter_map(Path::file_name);
        let mut names: Vec<String> = folders.map(|name| name.to_string_lossy().into()).collect();
        names.reverse();
        names
    }

    /// The files that git tracks. `top` is the path to the top of the repository.
    pub(crate) fn tracked(&self, top: &str) -> Tracked {
        match self {
            Self::Folder(folder) => Tracked::in_checkout(&folder.join(top)),
            Self::Git(_) => Tracked::All,
        }
    }

    /// What to try for a path that names no file.
    pub fn advice(&self, path: &str) -> String {
        let (start, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let neighbours = self.files_under(start, 0, |_| false, |_| true).unwrap_or_default();
        match nearest(name, neighbours.iter().map(String::as_str)) {
            _ if self.for_path(path).is_ok_and(|folder| folder.join(path).is_dir()) => {
                "this folder has no files, other than any whose names start with `_` or `.`".into()
            }
            _ if path.contains('\\') => "write paths with `/`".into(),
            Some(near) if near != name => format!("did you mean `{start}{near}`?"),
            _ => "paths are relative to the rule file's folder, or to DIR if one is given".into(),
        }
    }

    /// For a file that is read in parts. A large one of a commit is copied to disk, until the second is dropped.
    pub(crate) fn open_streamed(
        &self,
        path: &str,
        limits: &Limits,
    ) -> Result<(Content, Option<Cleanup>), SourceError> {
        const HELD_BYTES: u64 = 8 << 20;
        let limit = match self.for_path(path) {
            Ok(folder) if path != STDIN && folder.join(path).is_file() => limits.streamed_bytes,
            Ok(_) => limits.file_bytes,
            Err(_) => limits.streamed_bytes.min(HELD_BYTES),
        };
        match (self.open(path, limit), self.for_path(path)) {
            (Err(error), Err(revision))
                if error.code == ErrorCode::InputTooLarge && limit < limits.streamed_bytes =>
            {
                let (copy, cleanup) = revision.copy(path)?;
                let content =
                    Self::Folder(PathBuf::new()).open(&copy.to_string_lossy(), limits.streamed_bytes)?;
                Ok((content, Some(cleanup)))
            }
            (content, _) => Ok((content?, None)),
        }
    }

    /// The digest of each file that `pattern` names, if this commit has just those that `head` has, and they are large.
    pub fn unchanged(&self, head: &Self, pattern: &str) -> Option<Vec<(String, String)>> {
        /// Below this, reading them again is quicker than asking git.
        const WORTHWHILE_BYTES: u64 = 1 << 20;
        let revision = self.for_path(pattern).err()?;
        let folder = head.for_path(pattern).ok().filter(|_| pattern != STDIN)?;
        let paths = head.list(pattern).ok()?;
        let files = Vec::from_iter(paths.iter().map(|path| Content::OnDisk(folder.join(path))));
        let is_the_same = files.iter().map(Content::size).sum::<u64>() > WORTHWHILE_BYTES
            && paths
                .iter()
                .all(|path| revision.is_unchanged(path) && !folder.join(format!("{path}-wal")).exists())
            && self.list(pattern).ok()? == paths;
        is_the_same.then(|| {
            paths.into_iter().zip(files).map(|(path, file)| Some((path, file.digest().ok()?))).collect()
        })?
    }

    pub fn open(&self, path: &str, limit: u64) -> Result<Content, SourceError> {
        let whole = match self.for_path(path) {
            _ if path == STDIN && std::io::stdin().is_terminal() => {
                let help = "pipe a table into gnd, or name a file in place of `-`";
                return Err(SourceError::new(
                    ErrorCode::InputEmpty,
                    "this is a terminal, and no table",
                    help,
                ));
            }
            _ if path == STDIN => return read_whole(Ok(std::io::stdin()), limit),
            Ok(folder) => folder.join(path),
            Err(revision) => return revision.read(path, limit).map(Content::InMemory),
        };
        match whole.metadata().map_err(|error| SourceError::unreadable(&error))? {
            metadata if metadata.len() > limit => Err(SourceError::too_large("is larger than", limit)),
            metadata if is_a_pipe(&metadata) => read_whole(File::open(whole), limit),
            metadata if !metadata.is_file() => {
                let message = "this is no ordinary file";
                Err(SourceError::new(ErrorCode::InputUnreadable, message, "save its content to one"))
            }
            _ => Ok(Content::OnDisk(whole)),
        }
    }
}

fn read_whole(pipe: std::io::Result<impl Read>, limit: u64) -> Result<Content, SourceError> {
    let mut bytes = Vec::new();
    let read = pipe.and_then(|pipe| pipe.take(limit.saturating_add(1)).read_to_end(&mut bytes));
    match read.map_err(|error| SourceError::unreadable(&error))? as u64 {
        size if size > limit => Err(SourceError::too_large("is larger than", limit)),
        _ => Ok(Content::InMemory(bytes)),
    }
}

#[cfg(unix)]
fn is_a_pipe(metadata: &std::fs::Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())
}

#[cfg(not(unix))]
fn is_a_pipe(_: &std::fs::Metadata) -> bool {
    false
}

impl Content {
    pub(crate) fn reader(&self) -> Result<Box<dyn Read + Send + '_>, SourceError> {
        Ok(match self {
            Self::OnDisk(path) => {
                Box::new(File::open(path).map_err(|error| SourceError::unreadable(&error))?)
            }
            Self::InMemory(bytes) => Box::new(&bytes[..]),
        })
    }

    pub fn into_bytes(self) -> Result<Vec<u8>, SourceError> {
        if let Self::InMemory(bytes) = self { Ok(bytes) } else { self.bytes().map(Cow::into_owned) }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, SourceError> {
        match self {
            Self::OnDisk(path) => {
                std::fs::read(path).map(Cow::Owned).map_err(|error| SourceError::unreadable(&error))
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

    pub(crate) fn digest(&self) -> Result<String, SourceError> {
        crate::digest::of_reader(self.reader()?).map_err(|error| SourceError::unreadable(&error))
    }
}
