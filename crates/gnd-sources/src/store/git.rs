//! Reads what a checkout of one commit would hold, through the `git` program. Nothing is checked out.

mod changes;
mod commit;
mod find;
mod lookup;
mod program;
mod tracked;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gnd_core::ErrorCode;
use gnd_facts::SourceError;
use gnd_interrupt::Cleanup;

use self::changes::Changes;
use self::commit::{Commit, ObjectKind};
use self::lookup::{GitLookup, Object, look_up};

pub(crate) use self::tracked::Tracked;
use super::Entry;
use super::path::{child, joined, relative};

/// A commit, seen from one folder of its repository.
pub struct Revision {
    name: String,
    commit: Arc<Commit>,
    /// From the top of the repository down to where the folder really is.
    way: Vec<String>,
    /// The folder's path in the commit, where a link on the way may lead elsewhere than today.
    start: String,
    /// Whether the commit has that folder. If it has not, a `..` still leads out of it.
    has_start: bool,
    changes: OnceLock<Result<Changes, SourceError>>,
}

/// The names that lead from `top` down to `folder`.
fn way_down(top: &Path, folder: &Path) -> Option<Vec<String>> {
    Some(folder.strip_prefix(top).ok()?.iter().map(|name| name.to_string_lossy().into()).collect())
}

fn broken_link(target: &str, why: &str) -> SourceError {
    let message = format!("in the commit, a link leads this to {target}, {why}");
    let help = "commit what it leads to, or give --baseline a folder or a snapshot";
    SourceError::new(ErrorCode::BaselineLink, message, help)
}

impl Revision {
    pub fn named_by(baseline: &Path) -> Option<&str> {
        baseline.to_str()?.strip_prefix("git:")
    }

    /// `name` is `REV`, or `REV...` for its merge base with `HEAD`.
    pub fn find(folder: &Path, name: &str) -> Result<Self, SourceError> {
        let top = find::top(folder)?;
        let way = way_down(&top, &find::real(folder)?).unwrap_or_default();
        let as_typed = way_down(&top, &find::real(Path::new(""))?.join(folder)).map(|way| way.join("/"));
        let id = find::commit(&top, name)?;
        let commit = Arc::new(Commit::new(top, id));
        let start = match as_typed {
            Some(path) if matches!(look_up(&commit, &path)?, GitLookup::Folder(_)) => path,
            _ => way.join("/"),
        };
        let has_start = !matches!(look_up(&commit, &start)?, GitLookup::Absent);
        Ok(Self { name: format!("git:{name}"), commit, way, start, has_start, changes: OnceLock::new() })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn way_from_top(&self) -> Vec<String> {
        self.way.clone()
    }

    fn look_up(&self, path: &str) -> Result<GitLookup, SourceError> {
        let whole = if self.has_start { Some(child(&self.start, path)) } else { joined(&self.start, path) };
        whole.map_or(Ok(GitLookup::Absent), |whole| look_up(&self.commit, &whole))
    }

    /// A link to what the commit does not hold is an error, since nothing says what it led to then.
    fn held(&self, path: &str) -> Result<GitLookup, SourceError> {
        match self.look_up(path)? {
            GitLookup::Dangling(target) => Err(broken_link(&target, "which the commit does not hold")),
            GitLookup::Outside(place) => {
                Err(broken_link(&place.display().to_string(), "outside the repository"))
            }
            found => Ok(found),
        }
    }

    /// Where a folder is in a checkout, without links.
    pub(super) fn real_folder(&self, path: &str) -> Result<Option<PathBuf>, SourceError> {
        Ok(if let GitLookup::Folder(folder) = self.held(path)? { Some(folder.place()) } else { None })
    }

    /// What one folder holds. A link that leads nowhere has no entry.
    pub(super) fn names(&self, path: &str) -> Result<Vec<(String, Option<Entry>)>, SourceError> {
        let GitLookup::Folder(folder) = self.held(path)? else { return Ok(Vec::new()) };
        let linked = |name: &str| {
            Ok(match self.look_up(&child(path, name))? {
                GitLookup::File(_) => Some(Entry::File),
                GitLookup::Folder(_) => Some(Entry::LinkedFolder),
                // It is an error only once it is read.
                GitLookup::Outside(place) if place.is_dir() => Some(Entry::LinkedFolder),
                GitLookup::Outside(place) => place.is_file().then_some(Entry::File),
                GitLookup::Absent | GitLookup::Dangling(_) => None,
            })
        };
        let entry = |(name, (kind, _)): (&String, &(ObjectKind, String))| {
            let entry = match kind {
                ObjectKind::File => Some(Entry::File),
                ObjectKind::Folder | ObjectKind::Submodule => Some(Entry::Folder),
                ObjectKind::Link => linked(name)?,
            };
            Ok((name.clone(), entry))
        };
        folder.listing()?.iter().map(entry).collect()
    }

    pub(super) fn entries(&self, path: &str) -> Result<Vec<(String, Entry)>, SourceError> {
        Ok(self.names(path)?.into_iter().filter_map(|(name, entry)| Some((name, entry?))).collect())
    }

    /// The old and new path of each file that git sees renamed in the working tree. Both are from the folder.
    pub fn renames(&self) -> Result<Vec<(String, String)>, SourceError> {
        let changes = self.compare().as_ref().map_err(Clone::clone)?;
        Ok(changes
            .renames
            .iter()
            .map(|(old, new)| (relative(&self.way, old), relative(&self.way, new)))
            .collect())
    }

    fn compare(&self) -> &Result<Changes, SourceError> {
        self.changes.get_or_init(|| Changes::since(&self.commit.top, &self.commit.id))
    }

    /// Asks git now for what a scan of the commit will need.
    pub fn prepare(&self) {
        self.compare();
    }

    /// `None` if git cannot say, or if the folder was elsewhere in the commit.
    pub(crate) fn changes(&self) -> Option<&Changes> {
        (self.has_start && self.start == self.way.join("/")).then(|| self.compare().as_ref().ok())?
    }

    pub(super) fn is_unchanged(&self, path: &str) -> bool {
        joined(&self.start, path)
            .zip(self.changes())
            .is_some_and(|(path, changes)| changes.has_the_same_bytes(&path))
    }

    /// Writes a file to a temporary folder, which goes when the second is dropped.
    pub(super) fn copy(&self, path: &str) -> Result<(PathBuf, Cleanup), SourceError> {
        let unwritable = |error: std::io::Error| {
            let message = format!("cannot copy this from the commit to a temporary file: {error}");
            SourceError::new(ErrorCode::BaselineGit, message, "set TMPDIR to a folder with room for it")
        };
        let folder = || tempfile::tempdir().map(|folder| (folder.path().join("base"), move || drop(folder)));
        let (copy, cleanup) = Cleanup::after(folder).map_err(unwritable)?;
        self.file(path)?.write_to(std::fs::File::create(&copy).map_err(unwritable)?)?;
        Ok((copy, cleanup))
    }

    fn file(&self, path: &str) -> Result<Object, SourceError> {
        match self.held(path)? {
            GitLookup::File(file) => Ok(file),
            _ => Err(SourceError::new(
                ErrorCode::InputMissing,
                "the commit has no such file",
                "check the path",
            )),
        }
    }

    pub(super) fn has_file(&self, path: &str) -> Result<bool, SourceError> {
        Ok(matches!(self.held(path)?, GitLookup::File(_)))
    }

    pub(super) fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, SourceError> {
        let bytes = self.file(path)?.bytes(limit)?;
        if bytes.starts_with(b"version https://git-lfs") {
            let message = "git gave only a Git LFS pointer to this file";
            let help = "run `git lfs install`, without GIT_LFS_SKIP_SMUDGE, so that git can fetch the file";
            return Err(SourceError::new(ErrorCode::BaselineGit, message, help));
        }
        Ok(bytes)
    }
}
