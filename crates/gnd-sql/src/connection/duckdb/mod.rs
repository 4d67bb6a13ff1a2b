//! DuckDB, whose library is its own ADBC driver.

mod batches;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::time::Duration;

use adbc_core::options::{IngestMode, OptionStatement};
use adbc_core::{Connection as _, Optionable as _, Statement as _};
use adbc_driver_manager::ManagedDriver;
use gnd_core::ErrorCode;
use gnd_facts::{DeclaredKeys, SourceError};
use gnd_interrupt::Cleanup;

use super::adbc::{self, AdbcSession};
use super::url::Url;
use super::{Address, Connection, Endpoint, Receiver, bad_address, declared_keys, names, no_table, variable};
use crate::GivenFacts;
use crate::dialect::{Described, Dialect, DuckDb, identifier};

const ENTRY: &[u8] = b"duckdb_adbc_init";
const MEMORY: &str = ":memory:";
const TABLES: &str =
    "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = current_database()";

#[derive(Clone, PartialEq)]
struct DuckDbAddress {
    setup: Vec<String>,
    /// Empty for a [scratch](gnd_facts::Database::scratch) database.
    path: PathBuf,
    folder: PathBuf,
}

pub(super) fn endpoint(address: &Address<'_>) -> Result<Box<dyn Endpoint>, SourceError> {
    Ok(Box::new(DuckDbAddress {
        path: located(address.text, address.folder),
        folder: address.folder.into(),
        setup: address.setup.into(),
    }))
}

fn is_a_file(path: &Path) -> bool {
    path.to_str().is_none_or(|path| !path.is_empty() && path != MEMORY && !path.starts_with("md:"))
}

pub(super) fn located(path: &str, folder: &Path) -> PathBuf {
    if is_a_file(Path::new(path)) {
        folder.strip_prefix(".").unwrap_or(folder).join(path)
    } else {
        path.into()
    }
}

pub(super) fn library() -> Result<ManagedDriver, SourceError> {
    let loaded = match variable("GND_DUCKDB_LIBRARY") {
        Some(path) => {
            adbc::loaded(|version| ManagedDriver::load_dynamic_from_filename(&path, Some(ENTRY), version))
        }
        None => adbc::named("duckdb", Some(ENTRY)),
    };
    loaded.map_err(|error| {
        let help = "install it with `dbc install duckdb`, or unpack `libduckdb` from duckdb.org/install and set GND_DUCKDB_LIBRARY to its path";
        SourceError::new(ErrorCode::DatabaseDriver, format!("DuckDB's library cannot be loaded: {}", error.message), help)
    })
}

/// The options that open a database so that nothing can change it.
pub(super) fn opening(path: &Path) -> Result<Vec<(String, String)>, SourceError> {
    let mut options = vec![("path".into(), path.display().to_string())];
    if is_a_file(path) && !path.is_file() {
        return Err(bad_address(
            "there is no such file",
            "check the path, which is relative to the rule file; for no database, write \":memory:\"",
        ));
    } else if is_a_file(path) {
        options.push(("access_mode".into(), "READ_ONLY".into()));
    }
    Ok(options)
}

/// DuckDB knows the limit of a container, but not that of `ulimit`. It counts less than half of what that does.
fn memory_limit() -> Option<u64> {
    #[cfg(unix)]
    return [rustix::process::Resource::As, rustix::process::Resource::Data]
        .into_iter()
        .filter_map(|it| rustix::process::getrlimit(it).current)
        .min()
        .map(|bytes| bytes / 3);
    #[cfg(not(unix))]
    None
}

impl DuckDbAddress {
    fn is_scratch(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// `spill` is where it may put what does not fit in memory. By default that would be beside the database.
    fn options(&self, spill: &Path) -> Result<Vec<(String, String)>, SourceError> {
        let mut options = opening(&self.path)?;
        options.push(("temp_directory".into(), spill.display().to_string()));
        options.push(("autoload_known_extensions".into(), "true".into()));
        options.extend(memory_limit().map(|bytes| ("memory_limit".into(), format!("{bytes}B"))));
        for setting in variable("GND_DUCKDB_SETTINGS").iter().flat_map(|settings| settings.split(',')) {
            let malformed = || {
                bad_address(
                    "a setting in GND_DUCKDB_SETTINGS has no `=`",
                    "write them as `memory_limit=2GB,threads=4`",
                )
            };
            let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
            options.retain(|(known, _)| known != name.trim());
            options.push((name.trim().into(), value.trim().into()));
        }
        Ok(options)
    }
}

impl Endpoint for DuckDbAddress {
    fn shown(&self) -> String {
        match self.path.display().to_string() {
            path if is_a_file(&self.path) => path,
            _ => "DuckDB".into(),
        }
    }

    fn is(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn connect(&self, timeout: Duration) -> Result<Box<dyn Connection>, SourceError> {
        let spill = tempfile::Builder::new().prefix("gnd-duckdb-").tempdir().map_err(|error| {
            SourceError::new(
                ErrorCode::DatabaseConnection,
                format!("cannot make a temporary folder: {error}"),
                "set TMPDIR to a folder that can be written",
            )
        })?;
        let session = AdbcSession::open(library()?, self.options(spill.path())?, Vec::new(), timeout)?;
        let spill = spill.keep();
        let spill = std::sync::Arc::new(Cleanup::new(move || _ = std::fs::remove_dir_all(spill)));
        DuckDbSession { shown: self.shown(), address: self.clone(), session, spill }.prepared()
    }
}

struct DuckDbSession {
    shown: String,
    address: DuckDbAddress,
    session: AdbcSession,
    spill: std::sync::Arc<Cleanup>,
}

impl DuckDbSession {
    fn prepared(mut self) -> Result<Box<dyn Connection>, SourceError> {
        // A build without ICU has no other zone.
        _ = self.texts("SET TimeZone = 'UTC'");
        if self.address.is_scratch() {
            // A query of facts is also run on those of a base, so it must not read today's files.
            self.texts("SET enable_external_access = false")?;
            // It needs no transaction, and DuckDB 1.5 fails on `max` over a table that is not committed.
            return Ok(Box::new(self));
        }
        self.texts(&format!(
            "SET file_search_path = {}",
            DuckDb.literal(&self.address.folder.display().to_string())
        ))?;
        self.follow_the_endpoint();
        for statement in self.address.setup.clone() {
            self.texts(&statement).map_err(|error| {
                // Any text in it may be a secret, which DuckDB may quote in part.
                let start = statement.split('\'').next().unwrap_or_default();
                let cause = if start == statement {
                    &error.message
                } else {
                    error.message.split(" Error").next().unwrap_or_default()
                };
                let message = format!("DuckDB refuses the profile's `{start}…`: {cause}");
                SourceError::new(ErrorCode::DbtProfile, message, "correct it; `dbt debug` says more")
            })?;
        }
        self.texts("BEGIN")?;
        Ok(Box::new(self))
    }
    /// DuckDB reads the other variables of AWS itself. Without its extension, a query of S3 fails with a message of its own.
    fn follow_the_endpoint(&mut self) {
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"));
        let Some(Url { scheme, hosts, .. }) = endpoint.as_deref().and_then(Url::new) else { return };
        let settings = [
            ("s3_endpoint", hosts),
            ("s3_url_style", "path"),
            ("s3_use_ssl", if scheme == "http" { "false" } else { "true" }),
        ];
        _ = settings.into_iter().try_for_each(|(name, value)| {
            self.texts(&format!("SET {name} = {}", DuckDb.literal(value))).map(drop)
        });
    }
}

impl Connection for DuckDbSession {
    fn shown(&self) -> &str {
        &self.shown
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &DuckDb
    }

    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError> {
        self.session.query(sql, each)
    }

    fn start_afresh(&mut self) -> Result<(), SourceError> {
        self.texts("ROLLBACK").and_then(|_| self.texts("BEGIN")).map(drop)
    }

    fn sibling(&self) -> Option<Result<Box<dyn Connection>, SourceError>> {
        let own = |session| Self {
            shown: self.shown.clone(),
            address: self.address.clone(),
            session,
            spill: self.spill.clone(),
        };
        Some(self.session.sibling().and_then(|session| own(session).prepared()))
    }

    fn describe(&mut self, table: &str) -> Result<Described, SourceError> {
        let parts = Vec::from_iter(names::parts(table).into_iter().map(|part| part.0));
        match self.describe_query(&names::in_sql(&parts)) {
            Err(error) if error.message.contains(" does not exist") => {
                let known = self.tables(None)?;
                let bare =
                    known.iter().filter(|_| parts.len() == 1).filter_map(|name| name.strip_prefix("main."));
                Err(no_table(table, &Vec::from_iter(bare.map(Into::into).chain(known.iter().cloned()))))
            }
            described => described,
        }
    }

    fn describe_query(&mut self, relation: &str) -> Result<Described, SourceError> {
        let mut columns = Vec::new();
        for row in self.texts(&format!("DESCRIBE SELECT * FROM {relation} AS t"))? {
            let [name, type_name, ..] = &row[..] else { return Err(super::not_sent("columns")) };
            let mut column = DuckDb::column(name, type_name);
            if type_name.starts_with("ENUM(") && type_name.ends_with(')') {
                column.labels = Some(
                    self.texts(&format!("SELECT unnest(enum_range(CAST(NULL AS {type_name})))"))?.concat(),
                );
            }
            columns.push(column);
        }
        Ok(Described::new(&DuckDb, relation, columns))
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>, SourceError> {
        let within = schema
            .map(|schema| format!(" AND table_schema = {}", DuckDb.literal(schema)))
            .unwrap_or_default();
        Ok(self
            .texts(&format!("{TABLES}{within} ORDER BY 1, 2"))?
            .iter()
            .map(|parts| names::written(parts))
            .collect())
    }

    fn keys(&mut self, table: &str) -> Result<DeclaredKeys, SourceError> {
        let named = Vec::from_iter(names::parts(table).into_iter().map(|part| DuckDb.literal(&part.0)));
        Ok(declared_keys(self.texts(&format!(
            "SELECT schema_name, referenced_table, constraint_column_names, referenced_column_names FROM duckdb_constraints() \
             WHERE [schema_name, table_name] = [{}] AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') ORDER BY constraint_type, constraint_index",
            named.join(", ")
        ))?))
    }

    fn store(&mut self, table: &str, facts: &GivenFacts<'_>) -> Result<String, SourceError> {
        let types = batches::types(facts);
        let mut mode = IngestMode::Create;
        for batch in batches::all(facts, &types) {
            let stored = || {
                let mut statement = self.session.connection.new_statement()?;
                statement.set_option(OptionStatement::TargetTable, table.into())?;
                statement.set_option(
                    OptionStatement::IngestMode,
                    std::mem::replace(&mut mode, IngestMode::Append).into(),
                )?;
                statement.bind(batch?)?;
                statement.execute_update()
            };
            stored().map_err(|error| self.session.failure(&error))?;
        }
        // A bare NULL takes the type that a query needs.
        let item = |(at, name): (usize, &String)| {
            format!(
                "{} AS {}",
                types[at].as_ref().map_or("NULL".into(), |_| format!("c{at}")),
                identifier(name)
            )
        };
        Ok(format!(
            "SELECT {} FROM {table}",
            Vec::from_iter(facts.names.iter().enumerate().map(item)).join(", ")
        ))
    }
}
