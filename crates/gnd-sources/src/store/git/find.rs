//! Finds the repository that a folder is in, and the commit that a name means there.

use std::path::{Path, PathBuf};

use gnd_core::ErrorCode;
use gnd_core::words::quoted;
use gnd_facts::SourceError;

use super::program::{ask, git};

const FETCH_HISTORY: &str = "run `git fetch --unshallow`, or in CI fetch all history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab";

pub(super) fn real(path: &Path) -> Result<PathBuf, SourceError> {
    Path::new(".").join(path).canonicalize().map_err(|error| SourceError::unreadable(&error))
}

/// A name that is typed in a superproject means one of its commits, even for a folder in a submodule.
pub(super) fn top(folder: &Path) -> Result<PathBuf, SourceError> {
    let up = ask(git(folder), &["rev-parse", "--show-cdup"])?.map_err(|complaint| {
        let help = if complaint.contains("dubious ownership") {
            "add it to git's `safe.directory`"
        } else {
            "run it in a clone, or give --baseline a folder that holds the earlier files"
        };
        let message = format!("the files are not in a git repository that can be read: {complaint}");
        SourceError::new(ErrorCode::BaselineNoRepository, message, help)
    })?;
    let own = real(&real(folder)?.join(up))?;
    let here = real(Path::new(""))?;
    let mut top = own.clone();
    while !here.starts_with(&top) {
        match ask(git(&top), &["rev-parse", "--show-superproject-working-tree"])? {
            Ok(outer) if !outer.is_empty() => top = real(Path::new(&outer))?,
            _ => return Ok(own),
        }
    }
    Ok(top)
}

/// `name` is `REV`, or `REV...` for its merge base with `HEAD`.
pub(super) fn commit(top: &Path, name: &str) -> Result<String, SourceError> {
    // In a shallow clone, whatever is not found is most likely just not fetched.
    let absent = |message: String, help| match ask(git(top), &["rev-parse", "--is-shallow-repository"]) {
        Ok(Ok(answer)) if answer == "true" => {
            let message = format!("{message} in this shallow clone");
            SourceError::new(ErrorCode::BaselineShallow, message, FETCH_HISTORY)
        }
        _ => SourceError::new(ErrorCode::BaselineUnknownRevision, message, help),
    };
    let resolve = |revision: &str| {
        let help = match revision.contains("..") {
            true => "name one commit, or write `git:main...` for where this branch left `main`",
            false => "check its spelling, or `git fetch` it; a remote branch is `origin/main`",
        };
        let peeled = format!("{revision}^{{commit}}");
        ask(git(top), &["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])?
            .map_err(|_| absent(format!("git knows no revision {}", quoted(revision)), help))
    };
    let Some(branch) = name.strip_suffix("...").or(name.strip_suffix("...HEAD")) else {
        return resolve(name);
    };
    let help = "leave out the `...` to compare with that commit itself";
    let base = ask(git(top), &["merge-base", &resolve(branch)?, &resolve("HEAD")?])?;
    base.map_err(|_| absent(format!("{} and HEAD have no common ancestor", quoted(branch)), help))
}
