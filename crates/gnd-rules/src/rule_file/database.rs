//! Facts that are a table of a database server.

use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};

use super::syntax::Facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Postgres,
    Trino,
}

impl Engine {
    /// As a rule file spells it.
    pub fn key(self) -> &'static str {
        ["postgres", "trino"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["PostgreSQL", "Trino"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Database {
    pub engine: Engine,
    /// A URL, or `$NAME`.
    pub address: String,
}

impl Database {
    /// Each with the span of its address.
    pub(super) fn declared(written: &Facts) -> Vec<(Self, Span)> {
        let addresses = [(Engine::Postgres, &written.postgres), (Engine::Trino, &written.trino)];
        let given = addresses.into_iter().filter_map(|(engine, address)| Some((engine, address.as_ref()?)));
        given.map(|(engine, address)| (Self { engine, address: address.0.clone() }, address.span)).collect()
    }

    /// The table that is named.
    pub(super) fn table(written: &Facts, span: Span, errors: &mut Diagnostics) -> String {
        let table = &written.table;
        if written.has_file_settings() {
            let error = Diagnostic::error(
                ErrorCode::RulesSetting,
                span,
                "a setting here is for files, and this is a database",
            );
            errors.push(
                error.help("of those that settle a file, only `missing`, `decimal` and `date_format` apply"),
            );
        }
        if table.is_none() {
            let error =
                Diagnostic::error(ErrorCode::RulesSetting, span, "these facts name a database, but no table");
            errors.push(error.help("add one, as in `table: sales.orders`"));
        }
        table.as_ref().map(|name| name.0.clone()).unwrap_or_default()
    }
}
