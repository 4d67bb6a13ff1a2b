//! Talks to the servers.

#[cfg(feature = "clients")]
mod certificate;
mod engines;
mod json_row;
mod names;
#[cfg(feature = "clients")]
mod postgres;
#[cfg(feature = "clients")]
mod tls;
#[cfg(feature = "clients")]
mod trino;
mod url;

use std::any::Any;
use std::time::Duration;

use gnd_core::ErrorCode;
use gnd_core::words::{quoted, suggestion};
use gnd_facts::SourceError;

pub(crate) use self::engines::endpoint;
pub use self::engines::engines;
pub(crate) use self::json_row::json_row;
pub use self::url::without_password;
use crate::dialect::Described;

/// The code of a query that the engine refuses for its size. A smaller one may follow it on the same connection.
pub(crate) const TOO_COMPLEX: ErrorCode = ErrorCode::DatabaseTooComplex;

/// Is given each row, with each cell as text.
pub(crate) type Receiver<'r> = &'r mut dyn FnMut(&[Option<&str>]) -> Result<(), SourceError>;

pub(crate) trait Connection {
    /// Its address, without a password.
    fn shown(&self) -> &str;

    /// Succeeds only if the whole result came.
    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError>;

    /// `table` is as the rule file names it.
    fn describe(&mut self, table: &str) -> Result<Described, SourceError>;

    /// The tables and views that the user may read, as a rule file names them.
    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>, SourceError>;

    /// For a small result. Null is empty.
    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>, SourceError> {
        collected(|each| self.query(sql, each))
    }
}

pub(crate) fn is_true(cell: Option<&str>) -> bool {
    matches!(cell, Some("t" | "true"))
}

fn collected(
    query: impl FnOnce(Receiver<'_>) -> Result<(), SourceError>,
) -> Result<Vec<Vec<String>>, SourceError> {
    let mut rows = Vec::new();
    query(&mut |cells| {
        rows.push(cells.iter().map(|cell| cell.unwrap_or_default().to_owned()).collect());
        Ok(())
    })?;
    Ok(rows)
}

/// An address, with all that the environment adds to it. It holds secrets, and so cannot be printed.
pub(crate) trait Endpoint: Any {
    /// Without a password.
    fn shown(&self) -> String;

    /// Whether one connection serves both.
    fn is(&self, other: &dyn Any) -> bool;

    fn connect(&self, timeout: Duration) -> Result<Box<dyn Connection>, SourceError>;
}

fn bad_address(message: impl Into<String>, help: impl Into<String>) -> SourceError {
    SourceError::new(ErrorCode::DatabaseAddress, message, help)
}

/// `what` was asked for, and something else came.
pub(crate) fn not_sent(what: &str) -> SourceError {
    let message = format!("the server did not send the {what} that it was asked for");
    SourceError::new(ErrorCode::DatabaseQuery, message, "check that the address leads to the database itself")
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn timed_out(timeout: Duration) -> SourceError {
    let message = format!("a query took longer than {} s, and was cancelled", timeout.as_secs());
    let help = "raise --query-timeout, or see whether the table is locked";
    SourceError::new(ErrorCode::DatabaseTimeout, message, help)
}

/// `known` are the tables that it might have meant.
fn no_table(table: &str, known: &[String]) -> SourceError {
    let help = match known {
        [] => "check the name, its schema, and the user's grants".into(),
        _ => suggestion(table, known.iter().map(String::as_str)),
    };
    SourceError::new(ErrorCode::DatabaseNoTable, format!("there is no table or view {}", quoted(table)), help)
}
