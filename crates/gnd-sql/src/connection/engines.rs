//! The table of databases. Each has a client here, which names its [dialect](crate::dialect).

use std::path::Path;

use gnd_core::words::quoted;
use gnd_facts::{Database, Engine, EngineKind, SourceError};

use super::{Address, Endpoint, bad_address, variable};

/// Reads an address.
type AddressReader = fn(&Address<'_>) -> Result<Box<dyn Endpoint>, SourceError>;

macro_rules! client {
    ($module:ident) => {{
        #[cfg(feature = "clients")]
        let client: Option<AddressReader> = Some(super::$module::endpoint);
        #[cfg(not(feature = "clients"))]
        let client = None;
        client
    }};
}

static ENGINES: &[(Engine, Option<AddressReader>)] = &[
    (
        Engine {
            key: "postgres",
            name: "PostgreSQL",
            kind: EngineKind::Server,
            description: "The URL of a PostgreSQL database, or `$NAME` for the environment variable that holds it.",
        },
        client!(postgres),
    ),
    (
        Engine {
            key: "trino",
            name: "Trino",
            kind: EngineKind::Server,
            description: "The URL of a Trino catalog and schema, or `$NAME` for the environment variable that holds it.",
        },
        client!(trino),
    ),
    (
        Engine {
            key: "duckdb",
            name: "DuckDB",
            kind: EngineKind::Embedded,
            description: "The path of a DuckDB database, `:memory:` for none, or `$NAME` for the environment variable that holds one.",
        },
        client!(duckdb),
    ),
    (
        Engine {
            key: "adbc",
            name: "the warehouse",
            kind: EngineKind::Drivers,
            description: "The URI of any database that has an ADBC driver, or `$NAME` for the environment variable that holds it.",
        },
        client!(adbc),
    ),
];

pub fn engines() -> Vec<&'static Engine> {
    ENGINES.iter().map(|(engine, _)| engine).collect()
}

pub(crate) fn endpoint(
    Database { engine, address, driver, setup }: &Database,
    folder: &Path,
) -> Result<Box<dyn Endpoint>, SourceError> {
    let Some((_, Some(client))) = ENGINES.iter().find(|(known, _)| known == *engine) else {
        let message = "this gnd was built without the feature `databases`";
        return Err(bad_address(message, "install one that has it"));
    };
    let address = match Database::variable_in(address) {
        Some(name) => variable(name).ok_or_else(|| {
            let message = format!("the environment variable {} is not set, or is empty", quoted(name));
            bad_address(message, "set it to the URL of the database")
        })?,
        None => address.clone(),
    };
    // A file of variables is not always read by a shell.
    let address = address.trim();
    let bare = ['"', '\''].into_iter().find_map(|quote| address.strip_prefix(quote)?.strip_suffix(quote));
    client(&Address { text: bare.unwrap_or(address), driver: driver.as_deref(), setup, folder })
}
