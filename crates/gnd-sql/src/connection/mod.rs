//! Talks to the engines.

#[cfg(feature = "clients")]
mod adbc;

#[cfg(feature = "clients")]
mod certificate;
#[cfg(feature = "clients")]
mod duckdb;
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
use std::path::Path;
use std::time::Duration;

use gnd_core::ErrorCode;
use gnd_core::words::{quoted, suggestion};
use gnd_facts::{DeclaredKeys, ForeignKey, SourceError};

pub(crate) use self::engines::endpoint;
pub use self::engines::engines;
pub(crate) use self::json_row::json_row;
pub use self::url::without_password;
use crate::GivenFacts;
use crate::dialect::{Described, Dialect};

/// Is given each row, with each cell as text.
pub(crate) type Receiver<'r> = &'r mut dyn FnMut(&[Option<&str>]) -> Result<(), SourceError>;

pub(crate) trait Connection: Send {
    /// Its address, without a password.
    fn shown(&self) -> &str;

    fn dialect(&self) -> &'static dyn Dialect;

    /// Succeeds only if the whole result came.
    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError>;

    /// `table` is as the rule file names it.
    fn describe(&mut self, table: &str) -> Result<Described, SourceError>;

    /// `relation` can stand after `FROM`. If it is refused, other queries can still follow.
    fn describe_query(&mut self, relation: &str) -> Result<Described, SourceError>;

    /// The tables and views that the user may read, as a rule file names them, if the engine can list them.
    fn tables(&mut self, _schema: Option<&str>) -> Result<Vec<String>, SourceError> {
        Ok(Vec::new())
    }

    /// `table` is as it was [described](Described::name).
    fn keys(&mut self, _table: &str) -> Result<DeclaredKeys, SourceError> {
        Ok(DeclaredKeys::default())
    }

    /// Keeps some facts in a new table, and gives a query of them.
    fn store(&mut self, _table: &str, _facts: &GivenFacts<'_>) -> Result<String, SourceError> {
        Err(SourceError::new(
            ErrorCode::DatabaseDenied,
            "gnd only reads this database",
            "give the query facts that are in it",
        ))
    }

    /// Ends its transaction, which a failed query may have spoilt. The next query has a new one.
    fn start_afresh(&mut self) -> Result<(), SourceError> {
        Ok(())
    }

    /// One more connection, for an engine that runs inside gnd and must not be started twice.
    fn sibling(&self) -> Option<Result<Box<dyn Connection>, SourceError>> {
        None
    }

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

/// Each row is a constraint: the schema and the table that it refers to, which are empty for a key; its columns; and those
/// that it refers to. Both lists are JSON, and a primary key comes first.
fn declared_keys(rows: Vec<Vec<String>>) -> DeclaredKeys {
    let mut keys = DeclaredKeys::default();
    for [schema, table, columns, targets] in
        rows.into_iter().filter_map(|row| <[String; 4]>::try_from(row).ok())
    {
        let [columns, targets] =
            [columns, targets].map(|names| serde_json::from_str(&names).unwrap_or_default());
        if !table.is_empty() {
            keys.references.push(ForeignKey { columns, table: names::written(&[schema, table]), targets });
        } else if keys.key.is_empty() {
            keys.key = columns;
        }
    }
    keys
}

/// What a rule file says of a database, with a variable spelt out.
pub(crate) struct Address<'a> {
    text: &'a str,
    driver: Option<&'a str>,
    setup: &'a [String],
    /// What a path is relative to.
    folder: &'a Path,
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
