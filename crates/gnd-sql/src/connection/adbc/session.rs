//! A connection through an ADBC driver, which is a library that is loaded when it is needed.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use adbc_core::error::{Error, Status};
use adbc_core::options::{AdbcVersion, OptionDatabase, OptionValue};
use adbc_core::{Connection as _, Database as _, Driver as _, Statement as _};
use adbc_driver_manager::{ManagedConnection, ManagedDriver, ManagedStatement};
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use gnd_core::ErrorCode;
use gnd_core::words::shortened;
use gnd_facts::SourceError;
use gnd_interrupt::Cleanup;
use gnd_sources::tables::ArrowCell;

use crate::connection::{Receiver, timed_out};

pub(in crate::connection) struct AdbcSession {
    pub(in crate::connection) connection: ManagedConnection,
    database: adbc_driver_manager::ManagedDatabase,
    timeout: Duration,
    /// A driver may quote these in its errors.
    secrets: Vec<String>,
}

/// Tries the newest version of the interface first.
pub(in crate::connection) fn loaded(
    load: impl Fn(AdbcVersion) -> Result<ManagedDriver, Error>,
) -> Result<ManagedDriver, Error> {
    let driver = load(AdbcVersion::V110).or_else(|_| load(AdbcVersion::V100))?;
    // Its threads may outlive every connection, so the library is never unloaded.
    std::mem::forget(driver.clone());
    Ok(driver)
}

/// Finds a driver by its manifest, or among the system's libraries. The working folder is not searched.
pub(in crate::connection) fn named(name: &str, entry: Option<&[u8]>) -> Result<ManagedDriver, Error> {
    let places = adbc_core::LOAD_FLAG_DEFAULT & !adbc_core::LOAD_FLAG_ALLOW_RELATIVE_PATHS;
    loaded(|version| ManagedDriver::load_from_name(name, entry, version, places, None))
}

fn failure(error: &Error, secrets: &[String]) -> SourceError {
    let said = secrets.iter().fold(error.message.clone(), |said, secret| said.replace(secret, "***"));
    let said = said.split_once("Producer error: ").map_or(&said[..], |(_, own)| own);
    // What follows quotes the SQL that gnd has made.
    let said = ["LINE ", "Query was:"]
        .into_iter()
        .fold(said, |said, start| said.split(start).next().unwrap_or_default());
    let said = shortened(&Vec::from_iter(said.split_whitespace()).join(" "), 500).into_owned();
    let (code, help) = match error.status {
        Status::Unauthenticated | Status::Unauthorized => {
            (ErrorCode::DatabaseDenied, "check the user, the password and the grants")
        }
        Status::Timeout | Status::Cancelled => {
            (ErrorCode::DatabaseTimeout, "raise the server's time-out for this user")
        }
        _ if said.starts_with("Out of Memory") => {
            (ErrorCode::DatabaseQuery, "raise `memory_limit`, or lower `threads`, in GND_DUCKDB_SETTINGS")
        }
        _ => (ErrorCode::DatabaseQuery, "`gnd sql` shows the queries"),
    };
    SourceError::new(code, format!("the engine says: {said}"), help)
}

/// A driver that misreads an address quotes a piece of it, such as a password up to its `/`. The first secret is the whole address.
fn without_pieces(error: Error, secrets: &[String]) -> Error {
    let is_a_mark = |c: char| !c.is_alphanumeric();
    let pieces = Vec::from_iter(secrets.iter().skip(1).flat_map(|secret| secret.split(is_a_mark)));
    let masked = |text: &str| match text.trim_end_matches(is_a_mark) {
        word if !word.is_empty() && pieces.contains(&word) => text.replacen(word, "***", 1),
        _ => text.into(),
    };
    let said = secrets.iter().fold(error.message.clone(), |said, secret| said.replace(secret, "***"));
    Error { message: said.split_inclusive(is_a_mark).map(masked).collect(), ..error }
}

impl AdbcSession {
    pub(in crate::connection) fn open(
        mut driver: ManagedDriver,
        options: Vec<(String, String)>,
        secrets: Vec<String>,
        timeout: Duration,
    ) -> Result<Self, SourceError> {
        let options = options
            .into_iter()
            .map(|(name, value)| (OptionDatabase::from(name.as_str()), OptionValue::from(value)));
        match driver
            .new_database_with_opts(options)
            .and_then(|database| Ok((database.new_connection()?, database)))
        {
            Ok((connection, database)) => Ok(Self { connection, database, timeout, secrets }),
            Err(error) => Err(match failure(&without_pieces(error, &secrets), &secrets) {
                denied @ SourceError { code: ErrorCode::DatabaseDenied, .. } => denied,
                error => SourceError::new(
                    ErrorCode::DatabaseConnection,
                    format!("cannot connect: {}", error.message),
                    "check the address, and that the database can be opened",
                ),
            }),
        }
    }

    /// Another session of the same database.
    pub(in crate::connection) fn sibling(&self) -> Result<Self, SourceError> {
        let connection = self.database.new_connection().map_err(|error| self.failure(&error))?;
        Ok(Self {
            connection,
            database: self.database.clone(),
            timeout: self.timeout,
            secrets: self.secrets.clone(),
        })
    }

    pub(in crate::connection) fn failure(&self, error: &Error) -> SourceError {
        failure(error, &self.secrets)
    }

    pub(in crate::connection) fn statement(&mut self, sql: &str) -> Result<ManagedStatement, SourceError> {
        let prepared = self
            .connection
            .new_statement()
            .and_then(|mut statement| statement.set_sql_query(sql).map(|()| statement));
        prepared.map_err(|error| self.failure(&error))
    }

    /// Gives each batch to `each`, and returns the columns.
    ///
    /// A driver's calls block, and not all can be cancelled, so they are made on a thread that can be left behind.
    pub(in crate::connection) fn run(
        &self,
        mut statement: ManagedStatement,
        mut each: impl FnMut(&RecordBatch) -> Result<(), SourceError>,
    ) -> Result<SchemaRef, SourceError> {
        let handle = statement.get_cancel_handle();
        let cancel = Cleanup::new(move || _ = handle.try_cancel());
        let (sender, batches) = mpsc::sync_channel(2);
        let worker = std::thread::Builder::new().spawn(move || {
            let reader = statement.execute()?;
            let schema = reader.schema();
            for batch in reader {
                if sender.send(batch?).is_err() {
                    break;
                }
            }
            Ok::<_, Error>(schema)
        });
        let worker = worker.map_err(|error| {
            SourceError::new(
                ErrorCode::DatabaseConnection,
                format!("cannot start a query: {error}"),
                "allow more threads or memory",
            )
        })?;
        let end = std::time::Instant::now() + self.timeout;
        loop {
            match batches.recv_timeout(end.saturating_duration_since(std::time::Instant::now())) {
                Ok(batch) => each(&batch)?,
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => return Err(timed_out(self.timeout)),
            }
        }

        let ended = worker.join().map_err(|_| crate::connection::not_sent("rows"))?;
        cancel.dismiss();
        ended.map_err(|error| self.failure(&error))
    }

    pub(in crate::connection) fn rows(
        &self,
        statement: ManagedStatement,
        each: Receiver<'_>,
    ) -> Result<(), SourceError> {
        let read = self.run(statement, |batch| {
            let columns = Vec::from_iter(batch.columns().iter().zip(batch.schema_ref().fields()));
            let mut texts = Vec::new();
            for row in 0..batch.num_rows() {
                texts.clear();
                for (cells, field) in &columns {
                    texts.push(ArrowCell::of(cells, field, row)?.into_text());
                }
                each(&Vec::from_iter(texts.iter().map(Option::as_deref)))?;
            }
            Ok(())
        });
        read.map(drop)
    }

    pub(in crate::connection) fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError> {
        let statement = self.statement(sql)?;
        self.rows(statement, each)
    }
}
