//! How the working tree differs from a commit, so that what is the same in both is read once.

use std::path::Path;

use foldhash::HashSet;
use gnd_facts::SourceError;

use super::program::{ask, git, unreadable};
use crate::store::path::{ancestors, split};

/// Its paths are from the top of the repository.
#[derive(Default)]
pub(crate) struct Changes {
    pub(super) renames: Vec<(String, String)>,
    /// The ordinary files that git watches, and the folders above them.
    watched: HashSet<String>,
    /// The files that differ or may, and of those that were not merely edited also each folder above.
    differing: HashSet<String>,
    /// Whether a file that decides how others are seen differs.
    is_unsettled: bool,
}

impl Changes {
    pub(super) fn since(top: &Path, commit: &str) -> Result<Self, SourceError> {
        let arguments = ["diff-index", "-z", "--name-status", "--find-renames", "-l10000", commit, "--"];
        let differences = ask(git(top), &arguments)?.map_err(unreadable)?;
        let tracked = ask(git(top), &["ls-files", "-z", "--stage", "-v"])?.map_err(unreadable)?;
        let mut changes = Self::default();
        let mut fields = differences.split('\0');
        while let Some((status, path)) = fields.next().zip(fields.next()) {
            changes.note(path, status == "M");
            if status.starts_with('R') {
                let new = fields.next().unwrap_or_default();
                changes.note(new, false);
                changes.renames.push((path.into(), new.into()));
            }
        }
        for (about, path) in tracked.split('\0').filter_map(|entry| entry.split_once('\t')) {
            // Git does not look at what it is told to assume unchanged, nor behind a link, nor into a submodule.
            if !about.starts_with("H 100") {
                changes.note(path, false);
                continue;
            }
            _ = ancestors(path).try_for_each(|outer| changes.watched.insert(outer.into()).then_some(()));
        }
        Ok(changes)
    }

    fn note(&mut self, path: &str, is_an_edit: bool) {
        self.is_unsettled |= [".gitignore", ".gitattributes"].contains(&split(path).1);
        self.differing.extend(ancestors(path).take(if is_an_edit { 1 } else { usize::MAX }).map(Into::into));
    }

    /// Whether a file has the same content, or a folder the same tracked names.
    pub(crate) fn is_unchanged(&self, path: &str) -> bool {
        !self.is_unsettled && self.is_watched(path) && !self.differing.contains(path)
    }

    pub(crate) fn is_watched(&self, path: &str) -> bool {
        self.watched.contains(path)
    }
}
