//! Any database that has an ADBC driver. It is sent [portable](crate::portable) SQL.

mod session;

use std::any::Any;
use std::path::PathBuf;
use std::time::Duration;

use adbc_core::Optionable as _;
use adbc_core::options::OptionConnection;
use arrow_schema::{DataType, Field};
use gnd_core::ErrorCode;
use gnd_core::words::quoted;
use gnd_facts::{ColumnType, Database, SourceError};
use gnd_sources::tables::{Sent, column_type};

pub(super) use self::session::{AdbcSession, loaded, named};
use super::url::{Url, decoded, is_secret};
use super::{Address, Connection, Endpoint, Receiver, bad_address, duckdb, names};
use crate::column::{DbColumn, DbType};
use crate::dialect::{Described, Dialect, Portable, Postgres};

const BACKTICKS: Portable = Portable { quote: '`', ..Portable::STANDARD };
const BACKSLASHES: Portable = Portable { apostrophe: "\\'", ..BACKTICKS };
const UNTYPED: Portable = Portable { has_typed_literals: false, ..Portable::STANDARD };
/// The drivers that differ from the standard: their quotes, and what makes a session read-only.
static KNOWN: [(&str, Portable, &str); 9] = [
    ("postgresql", Portable::STANDARD, "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY"),
    ("redshift", Portable::STANDARD, "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY"),
    ("mysql", BACKTICKS, "SET SESSION TRANSACTION READ ONLY"),
    ("bigquery", BACKSLASHES, ""),
    ("databricks", BACKSLASHES, ""),
    ("spark", BACKSLASHES, ""),
    ("mssql", UNTYPED, ""),
    ("sqlserver", UNTYPED, ""),
    ("sqlite", UNTYPED, ""),
];
/// SQLite's driver takes a column's type from so many rows of a result, and refuses a later row of another.
const SQLITE_TYPED_ROWS: &str = "1000000";

#[derive(PartialEq)]
struct AdbcAddress {
    driver: String,
    uri: String,
    /// For a driver that opens a file.
    file: Option<PathBuf>,
}

pub(super) fn endpoint(address: &Address<'_>) -> Result<Box<dyn Endpoint>, SourceError> {
    let (scheme, rest) = address
        .text
        .split_once(':')
        .filter(|(scheme, _)| Database::names_a_driver(scheme))
        .unwrap_or(("", address.text));
    let driver = match address.driver.unwrap_or(scheme).to_lowercase() {
        name if name.is_empty() => {
            return Err(bad_address(
                "the address has no scheme that names its driver",
                "write it as `snowflake://…`, or add the setting `driver`",
            ));
        }
        name if name == "postgres" => "postgresql".into(),
        name => name,
    };
    let path = if [&driver[..], "file"].contains(&scheme) {
        rest.strip_prefix("//").unwrap_or(rest)
    } else {
        address.text
    };
    let file = ["sqlite", "duckdb"].contains(&driver.as_str()).then(|| duckdb::located(path, address.folder));
    Ok(Box::new(AdbcAddress { driver, uri: address.text.into(), file }))
}

fn names_a_secret(setting: &str) -> bool {
    is_secret(setting) || ["secret", "key", "pwd"].iter().any(|word| setting.to_lowercase().contains(word))
}

impl AdbcAddress {
    fn secrets(&self) -> Vec<String> {
        let url = Url::new(&self.uri);
        let settings = url.iter().flat_map(Url::settings).filter(|(name, _)| names_a_secret(name));
        let password =
            url.iter().flat_map(|url| url.password).flat_map(|password| [password.into(), decoded(password)]);
        // Keywords are parted by spaces or semicolons, so a value is all up to the next `=`.
        let pieces = Vec::from_iter(self.uri.split('=').filter(|_| url.is_none()));
        let keywords =
            pieces.windows(2).filter(|pair| names_a_secret(pair[0].trim_end())).map(|pair| pair[1].into());
        let whole = self.file.is_none().then(|| self.uri.clone());
        whole
            .into_iter()
            .chain(password)
            .chain(keywords)
            .chain(settings.map(|it| it.1))
            .filter(|secret| !secret.is_empty())
            .collect()
    }

    fn session(&self, timeout: Duration) -> Result<AdbcSession, SourceError> {
        let uri = match &self.file {
            Some(file) if self.driver == "duckdb" => {
                return AdbcSession::open(duckdb::library()?, duckdb::opening(file)?, Vec::new(), timeout);
            }
            Some(file) => format!(
                "file:{}?mode=ro",
                percent_encoding::percent_encode(
                    file.as_os_str().as_encoded_bytes(),
                    percent_encoding::NON_ALPHANUMERIC
                )
            ),
            None => self.uri.clone(),
        };
        let name = &self.driver;
        let driver = named(name, None).or_else(|error| named(&format!("adbc_driver_{name}"), None).map_err(|_| error)).map_err(|error| {
            let help = format!("install it, as with `dbc install {name}`, or put its manifest `{name}.toml` in a folder of ADBC_DRIVER_PATH");
            SourceError::new(ErrorCode::DatabaseDriver, format!("the ADBC driver {} cannot be loaded: {}", quoted(name), error.message), help)
        })?;
        AdbcSession::open(driver, vec![("uri".into(), uri)], self.secrets(), timeout)
    }
}

impl Endpoint for AdbcAddress {
    /// Any setting of an unknown driver could be a secret.
    fn shown(&self) -> String {
        match (&self.file, Url::new(&self.uri)) {
            (Some(file), _) => file.display().to_string(),
            (_, Some(Url { scheme, hosts, path, .. })) if !format!("{hosts}{path}").contains([';', '=']) => {
                format!("{scheme}://{hosts}/{path}")
            }
            _ => self.driver.clone(),
        }
    }

    fn is(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn connect(&self, timeout: Duration) -> Result<Box<dyn Connection>, SourceError> {
        let mut session = self.session(timeout)?;
        let known = KNOWN.iter().find(|(name, ..)| *name == self.driver);
        // Few drivers have this option.
        _ = session.connection.set_option(OptionConnection::ReadOnly, "true".into());
        if let Some((.., read_only)) = known.filter(|(.., read_only)| !read_only.is_empty()) {
            adbc_core::Statement::execute_update(&mut session.statement(read_only)?)
                .map_err(|error| session.failure(&error))?;
        }
        let dialect = known.map_or(&Portable::STANDARD, |(_, dialect, _)| dialect);
        Ok(Box::new(Warehouse { shown: self.shown(), session, dialect, is_sqlite: self.driver == "sqlite" }))
    }
}

struct Warehouse {
    shown: String,
    session: AdbcSession,
    dialect: &'static Portable,
    /// Its columns have no types: each cell has its own.
    is_sqlite: bool,
}

impl Warehouse {
    fn column(&self, field: &Field) -> DbColumn {
        let name = field.name();
        let value = DbColumn::VALUE;
        let in_postgres = ["ADBC:postgresql:typname", "POSTGRESQL:type"]
            .into_iter()
            .find_map(|key| field.metadata().get(key));
        let kind = match (column_type(field), field.data_type()) {
            // PostgreSQL's driver sends a decimal as text, money as cents, and a type that it does not know as bytes.
            _ if let Some(type_name) =
                in_postgres.filter(|it| ["numeric", "money"].contains(&it.as_str())) =>
            {
                return Postgres::column(name, type_name, -1, false, "");
            }
            (_, kind)
                if let Some(type_name) = in_postgres
                    .filter(|it| *it == "bpchar" || *it != "bytea" && *kind == DataType::Binary) =>
            {
                let is_text = ["bpchar", "uuid", "citext"].contains(&type_name.as_str());
                return DbColumn::spelt(
                    name,
                    format!("CAST({value} AS text)"),
                    if is_text { ColumnType::Text } else { ColumnType::Any },
                );
            }
            (Some(ColumnType::Integer), _) => DbType::Integer { digits: 38 },
            (_, kind) if kind.is_floating() => DbType::Float { is_single: *kind != DataType::Float64 },
            (Some(ColumnType::Number), _) => DbType::Decimal { digits: None, has_nan: false },
            (Some(ColumnType::Boolean), _) => DbType::Truth,
            (Some(ColumnType::Date), _) => DbType::Date,
            (_, DataType::Timestamp(_, zone)) => DbType::Time { is_zoned: zone.is_some() },
            (declared, _) => {
                let column = DbColumn::spelt(name, value.into(), declared.unwrap_or(ColumnType::Any));
                return self.of_any_type(column, "text");
            }
        };
        self.of_any_type(
            DbColumn::new(name, kind, value.into()),
            if kind.sent() == Sent::Double { "real" } else { "integer" },
        )
    }

    /// In SQLite, a cell that is not of the `usual` type needs a recheck.
    fn of_any_type(&self, column: DbColumn, usual: &str) -> DbColumn {
        let recheck = Some(format!("typeof({}) NOT IN ('null', '{usual}')", DbColumn::VALUE));
        if self.is_sqlite { DbColumn { declared: None, recheck, ..column } } else { column }
    }
}

impl Connection for Warehouse {
    fn shown(&self) -> &str {
        &self.shown
    }

    fn dialect(&self) -> &'static dyn Dialect {
        self.dialect
    }

    fn query(&mut self, sql: &str, each: Receiver<'_>) -> Result<(), SourceError> {
        let mut statement = self.session.statement(sql)?;
        if self.is_sqlite {
            statement
                .set_option("adbc.sqlite.query.batch_rows".into(), SQLITE_TYPED_ROWS.into())
                .map_err(|error| self.session.failure(&error))?;
        }
        self.session.rows(statement, each)
    }

    /// A plain name stays without quotes, so that the engine folds its case as usual.
    fn describe(&mut self, table: &str) -> Result<Described, SourceError> {
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphabetic())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let part = |(part, is_quoted): (String, bool)| {
            if is_plain(&part) && !is_quoted { part } else { self.dialect.identifier(&part) }
        };
        let name = Vec::from_iter(names::parts(table).into_iter().map(part)).join(".");
        self.describe_query(&name).map_err(|error| match error.code {
            ErrorCode::DatabaseQuery => SourceError::new(
                ErrorCode::DatabaseNoTable,
                format!("{} cannot be read: {}", quoted(table), error.message),
                "check the name, its schema, and the user's grants",
            ),
            _ => error,
        })
    }

    fn describe_query(&mut self, relation: &str) -> Result<Described, SourceError> {
        let rest = if self.is_sqlite { " LIMIT 1000" } else { " WHERE 1 = 0" };
        let statement = self.session.statement(&format!("SELECT * FROM {relation} AS t{rest}"))?;
        let schema = self.session.run(statement, |_| Ok(()))?;
        Ok(Described::new(
            self.dialect,
            relation,
            schema.fields().iter().map(|field| self.column(field)).collect(),
        ))
    }
}
