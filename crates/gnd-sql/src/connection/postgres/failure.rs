//! The words for what the client library and the server report.

use std::error::Error as _;

use gnd_core::ErrorCode;
use gnd_facts::SourceError;

use super::socket::PASSWORD_IN_CLEAR;

pub(super) fn failure(error: &tokio_postgres::Error, doing: &str) -> SourceError {
    let Some(said) = error.as_db_error() else {
        let cause = error.source().map_or(error.to_string(), ToString::to_string);
        return match &cause[..] {
            "password missing" => {
                let message = "the server asks for a password";
                SourceError::new(ErrorCode::DatabaseDenied, message, "set PGPASSWORD, or put it in ~/.pgpass")
            }
            PASSWORD_IN_CLEAR => SourceError::new(
                ErrorCode::DatabaseDenied,
                cause,
                "turn on TLS or `scram-sha-256` on the server or, on a network that you trust, set `sslmode=disable`",
            ),
            _ if cause.contains("certificate") => SourceError::new(
                ErrorCode::DatabaseConnection,
                format!("{doing}: {cause}"),
                "check the host's name, and name its authority's certificate in `sslrootcert`",
            ),
            _ => SourceError::new(
                ErrorCode::DatabaseConnection,
                format!("{doing}: {cause}"),
                "check the address, and that the server is up",
            ),
        };
    };
    let message = said.message();
    let code = said.code().code();
    let (code, help) = match code {
        "42501" if message.contains("row-level security") => (
            ErrorCode::DatabaseDenied,
            "a verdict on some of the rows would mislead; give the user BYPASSRLS, or check a view",
        ),
        "42501" => (ErrorCode::DatabaseDenied, "grant the user USAGE on the schema, and SELECT on the table"),
        "57014" | "55P03" | "25P03" | "25P04" => (
            ErrorCode::DatabaseTimeout,
            "raise the server's time-out for this user, or see whether the table is locked",
        ),
        "3D000" => (ErrorCode::DatabaseAddress, "check the name of the database"),
        _ if code.starts_with("28") => {
            (ErrorCode::DatabaseDenied, "check the user, the password and `sslmode`")
        }
        _ if code.starts_with("08") || code.starts_with("57P") || code == "53300" => {
            let help = "run it again when the server is up";
            return SourceError::new(ErrorCode::DatabaseConnection, format!("{doing}: {message}"), help);
        }
        _ => (ErrorCode::DatabaseQuery, "`gnd sql` shows the queries"),
    };
    SourceError::new(code, format!("the server says: {message}"), help)
}
