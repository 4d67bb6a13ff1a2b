//! Follows a path through the folders, links and submodules of a commit, as the system would in a checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gnd_facts::SourceError;

use super::commit::{Commit, GitFolder, ObjectKind};
use crate::store::path::child;

/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub(super) struct Object {
    commit: Arc<Commit>,
    /// From the top of the commit's own repository.
    path: String,
    id: String,
    kind: ObjectKind,
}

pub(super) enum GitLookup {
    File(Object),
    Folder(Object),
    Absent,
    /// A link leads to this, which the commit does not hold.
    Dangling(String),
    /// A link leaves the repository for this place on disk.
    Outside(PathBuf),
}

impl Object {
    pub(super) fn bytes(&self, limit: u64) -> Result<Vec<u8>, SourceError> {
        self.commit.checked_out(&self.id, &self.path, limit)
    }

    pub(super) fn write_to(&self, file: std::fs::File) -> Result<(), SourceError> {
        self.commit.check_out(&self.id, &self.path, file)
    }

    /// Where it is in a checkout, without links.
    pub(super) fn place(&self) -> PathBuf {
        self.commit.top.join(&self.path)
    }

    /// A submodule is the top of its own commit.
    fn entered(&self) -> Result<Option<Self>, SourceError> {
        match self.kind {
            ObjectKind::Submodule => Ok(self.commit.submodule(&self.path, &self.id)?.map(Self::top)),
            kind => Ok((kind == ObjectKind::Folder).then(|| self.clone())),
        }
    }

    fn top(commit: Arc<Commit>) -> Self {
        Self { id: commit.id.clone(), commit, path: String::new(), kind: ObjectKind::Folder }
    }

    pub(super) fn listing(&self) -> Result<Arc<GitFolder>, SourceError> {
        self.entered()?.map_or(Ok(Arc::default()), |folder| folder.commit.listing(&folder.id))
    }

    fn child(&self, name: &str) -> Result<Option<Self>, SourceError> {
        let Some(Self { commit, path, id, .. }) = self.entered()? else { return Ok(None) };
        let found = commit.listing(&id)?.get(name).cloned();
        Ok(found.map(|(kind, id)| Self { commit, path: child(&path, name), id, kind }))
    }
}

/// `path` is from the top of `commit`.
pub(super) fn look_up(commit: &Arc<Commit>, path: &str) -> Result<GitLookup, SourceError> {
    // Each name that is yet to be followed, last first, with the target of the link that it is part of.
    let mut pending: Vec<(String, Option<String>)> =
        path.rsplit('/').map(|name| (name.into(), None)).collect();
    let mut here = Object::top(commit.clone());
    let mut above = Vec::new();
    let mut links = 0;
    let outside = |start: PathBuf, pending: &[(String, Option<String>)]| {
        GitLookup::Outside(pending.iter().rev().fold(start, |path, (name, _)| path.join(name)))
    };
    while let Some((name, link)) = pending.pop() {
        match name.as_str() {
            "" | "." => {}
            ".." => match above.pop() {
                Some(parent) => here = parent,
                None if link.is_some() => return Ok(outside(commit.top.join(".."), &pending)),
                None => return Ok(GitLookup::Absent),
            },
            _ => match here.child(&name)? {
                None => return Ok(link.map_or(GitLookup::Absent, GitLookup::Dangling)),
                Some(found) if found.kind == ObjectKind::Link => {
                    let target = String::from_utf8_lossy(&found.commit.stored(&found.id)?).into_owned();
                    links += 1;
                    if Path::new(&target).is_absolute() {
                        return Ok(outside(target.into(), &pending));
                    } else if links > MAX_LINKS {
                        return Ok(GitLookup::Dangling(target));
                    }
                    pending.extend(target.rsplit('/').map(|name| (name.into(), Some(target.clone()))));
                }
                Some(found) => above.push(std::mem::replace(&mut here, found)),
            },
        }
    }
    Ok(if here.kind == ObjectKind::File { GitLookup::File(here) } else { GitLookup::Folder(here) })
}
