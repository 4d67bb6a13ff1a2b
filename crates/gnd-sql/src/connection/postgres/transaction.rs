//! Begins the one read-only, repeatable-read transaction.
//!
//! A table that is truncated or rewritten after the transaction's snapshot looks empty to it. So a table is locked
//! before the snapshot, with the lock that any `SELECT` takes. `LOCK` needs a grant on the whole table, and for a view
//! on each table under it. The others are locked by a query, which takes the snapshot first. If one was rewritten in
//! between, the transaction begins again.

use gnd_core::ErrorCode;
use gnd_facts::SourceError;

use super::Session;
use crate::connection::collected;

/// With `row_security` off, a policy that would hide rows is an error. Compiling a query of many counts can take far
/// longer than running it. Nothing is set that would change what a view returns.
const BEGIN: &str =
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL row_security = off; SET LOCAL jit = off";
/// `pg_class` is read in the snapshot, and `pg_relation_filenode` gives the present. Lower OIDs are the system's own.
const REWRITTEN: &str = "SELECT CAST(l.relation AS regclass) FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation \
    WHERE l.pid = pg_backend_pid() AND l.relation >= 16384 \
    AND c.relfilenode IS DISTINCT FROM coalesce(pg_relation_filenode(l.relation), 0) LIMIT 1";
const TRIES: usize = 20;

/// A table, view or query that the transaction will read.
pub(super) struct PgRelation {
    /// Whole, and quoted.
    pub(super) name: String,
    pub(super) is_lockable: bool,
}

impl Session {
    pub(super) fn begin(&self, relations: &[PgRelation]) -> Result<(), SourceError> {
        let (lockable, others): (Vec<_>, Vec<_>) = relations.iter().partition(|it| it.is_lockable);
        let locks = lockable.iter().map(|it| format!("LOCK {} IN ACCESS SHARE MODE; ", it.name));
        let queries = others.iter().map(|it| format!("SELECT FROM {} AS t LIMIT 0; ", it.name));
        let check = if others.is_empty() { "" } else { REWRITTEN };
        let begin = format!("{BEGIN}; {}{}{check}", self.preamble, locks.chain(queries).collect::<String>());
        let mut rewritten = String::new();
        for _ in 0..TRIES {
            let Some(row) = collected(|each| self.send(&begin, each))?.pop() else { return Ok(()) };
            rewritten = row.concat();
            self.catalogue("ROLLBACK")?;
        }
        let message = format!("{rewritten} was reloaded each of the {TRIES} times that gnd began to read it");
        Err(SourceError::new(ErrorCode::DatabaseTimeout, message, "run it again when the load has ended"))
    }
}
