//! A base that is the head itself, whole or for some facts. Nothing could be new against it.

use std::path::{Component, Path, PathBuf};

use gnd_console::resolved;
use gnd_core::{ErrorCode, Issue};
use gnd_facts::SourceError;
use gnd_sources::store::{Revision, Store};

use crate::job::Job;

fn real(path: &Path) -> PathBuf {
    resolved(&Path::new(".").join(path))
}

pub(super) fn refusal(job: &Job, head: &Path) -> Option<Issue> {
    let base = job.baseline.as_deref().filter(|base| Revision::named_by(base).is_none() && base.is_dir())?;
    (job.frames.is_empty() && real(base) == real(head)).then(|| {
        let message = "--baseline names the folder that is being checked, so nothing could be new";
        let help = "name a folder that holds the earlier files, a snapshot, or a commit, as in `git:HEAD`";
        let error = SourceError::new(ErrorCode::CheckOwnBase, message, help);
        error.into_issue(&base.display().to_string(), "$")
    })
}

/// Whether `path` leads from the base to the files of the head: by leaving both folders, or by a link into the head.
pub(super) fn is_shared(path: &str, head: &Path, base: &Store) -> bool {
    let Store::Folder(base) = base else { return Path::new(path).is_absolute() };
    let is_literal =
        |part: &Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let literal: PathBuf = Path::new(path).components().take_while(is_literal).collect();
    // Two links to one stored file are its two states, so the head's own links are not followed.
    let leads_to_the_head = |start: &Path| {
        let in_head = match start.file_name() {
            Some(name) => real(&head.join(start.parent().unwrap_or(start))).join(name),
            None => real(&head.join(start)),
        };
        real(&base.join(start)) == in_head
    };
    literal.ancestors().any(leads_to_the_head)
}
