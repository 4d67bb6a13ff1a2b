//! What `--baseline` names: a path, or a commit.

use std::path::Path;

use gnd_core::{ErrorCode, Issues, Limits, Source};
use gnd_document::{read_source, source_of};
use gnd_facts::SourceError;
use gnd_sources::store::{Revision, Store};

/// Starts the JSON path of each issue of the base.
pub(crate) const PREFIX: &str = "baseline:";

fn refusal(given: &Path, error: SourceError) -> Issues {
    error.into_issue(&given.display().to_string(), "$").into()
}

/// The earlier state of `folder`.
pub(crate) fn store(given: &Path, folder: &Path) -> Result<Store, Issues> {
    Store::earlier(given, folder).map_err(|error| refusal(given, error))
}

/// The earlier state of the population at `head`.
pub(crate) fn population(given: &Path, head: &Path, limits: &Limits) -> Result<Source, Issues> {
    if Revision::named_by(given).is_none() {
        return read_source(given, limits);
    }
    let store = store(given, head.parent().unwrap_or(head))?;
    let name = head.file_name().unwrap_or_default().to_string_lossy();
    let read = || {
        if !store.list(&name)?.iter().any(|found| *found == name) {
            let message = format!("the commit has no {}", head.display());
            let help = "check a new population without --baseline";
            return Err(SourceError::new(ErrorCode::BaselineMissing, message, help));
        }
        store.open(&name, limits.file_bytes)?.into_bytes()
    };
    source_of(&store.shown(&name), read().map_err(|error| refusal(given, error))?)
}
