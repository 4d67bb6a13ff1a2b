//! The files that a reader has opened. However often it reads one, it sees one state of it, or fails.

use std::sync::Arc;

use foldhash::HashMap;
use gnd_core::{ErrorCode, Limits};
use gnd_document::Stamp;
use gnd_facts::SourceError;
use gnd_interrupt::Cleanup;

use crate::store::{Content, Store};

/// A table is opened for its header, and again for its rows.
const KEPT_FROM_A_COMMIT: usize = 4;

/// One file of a table.
pub(super) struct Opened {
    pub(super) content: Content,
    stamp: Option<Stamp>,
    /// For a SQLite file, a connection that stays in one transaction.
    #[cfg(feature = "sqlite")]
    pub(super) database: std::sync::Mutex<Option<super::sqlite::SqliteFile>>,
    /// It removes the content, if that is a copy from a commit.
    _copy: Option<Cleanup>,
}

impl Opened {
    /// A transaction sees one state, whatever is committed meanwhile.
    fn is_in_a_transaction(&self) -> bool {
        #[cfg(feature = "sqlite")]
        return gnd_core::locked(&self.database).as_ref().is_some_and(|database| database.is_locked);
        #[cfg(not(feature = "sqlite"))]
        false
    }

    pub(super) fn refuse_a_change(&self) -> Result<(), SourceError> {
        match &self.content {
            Content::OnDisk(path) if Stamp::of(path) != self.stamp && !self.is_in_a_transaction() => {
                Err(SourceError::new(ErrorCode::InputChanged, Stamp::CHANGED, Stamp::ADVICE))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
pub(super) struct OpenFiles(HashMap<String, Arc<Opened>>);

impl OpenFiles {
    pub(super) fn open(
        &mut self,
        store: &Store,
        path: &str,
        limits: &Limits,
    ) -> Result<Arc<Opened>, SourceError> {
        if let Some(opened) = self.0.get(path) {
            return Ok(opened.clone());
        }
        let (content, copy) = store.open_streamed(path, limits)?;
        // A pipe cannot be read again. A commit can, so of its files only the first few stay in memory.
        let is_kept =
            matches!(store, Store::Folder(_)) || copy.is_some() || self.0.len() < KEPT_FROM_A_COMMIT;
        let stamp = if let Content::OnDisk(path) = &content { Stamp::of(path) } else { None };
        let opened = Arc::new(Opened {
            content,
            stamp,
            #[cfg(feature = "sqlite")]
            database: Default::default(),
            _copy: copy,
        });
        if is_kept {
            self.0.insert(path.into(), opened.clone());
        }
        Ok(opened)
    }

    pub(super) fn refuse_a_change(&self, path: &str) -> Result<(), SourceError> {
        self.0.get(path).map_or(Ok(()), |opened| opened.refuse_a_change())
    }
}
