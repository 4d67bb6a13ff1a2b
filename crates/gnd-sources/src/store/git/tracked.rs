//! Which files git tracks. No `.gitignore` hides those.

use std::collections::BTreeSet;
use std::path::Path;

use super::program::{ask, git};

pub(crate) enum Tracked {
    All,
    /// Paths from the top of the repository.
    Files(BTreeSet<String>),
}

impl Tracked {
    /// If git cannot say, any file may be tracked, and none is safe to leave out.
    pub(crate) fn in_checkout(top: &Path) -> Self {
        if !top.join(".git").exists() {
            return Self::Files(BTreeSet::new());
        }
        match ask(git(top), &["ls-files", "-z", "--recurse-submodules"]) {
            Ok(Ok(listing)) => Self::Files(listing.split_terminator('\0').map(Into::into).collect()),
            _ => Self::All,
        }
    }

    /// Whether `path` is a tracked file, or a folder that holds one.
    pub(crate) fn holds(&self, path: &str) -> bool {
        let Self::Files(files) = self else { return true };
        let folder = format!("{path}/");
        files.contains(path) || files.range(folder.clone()..).next().is_some_and(|it| it.starts_with(&folder))
    }
}
