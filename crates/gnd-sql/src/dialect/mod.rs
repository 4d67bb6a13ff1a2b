//! All that is spelt differently by each engine.

mod duckdb;
mod portable;
mod postgres;
mod trino;
mod trino_types;

use gnd_core::ErrorCode;
use gnd_core::cell::Instant;
use gnd_core::words::is_unprintable;

pub(crate) use gnd_facts::identifier;

pub(crate) use self::duckdb::DuckDb;
pub(crate) use self::portable::Portable;
pub(crate) use self::postgres::Postgres;
pub(crate) use self::trino::Trino;
use crate::column::{DbColumn, DbType, Digits};
use crate::logic::TOO_LARGE;

/// A table as its server describes it.
#[derive(Clone)]
pub(crate) struct Described {
    pub(crate) dialect: &'static dyn Dialect,
    /// Whole and quoted, or a query in brackets.
    pub(crate) name: String,
    pub(crate) columns: Vec<DbColumn>,
    /// The parts of its columns that the rule file names, each with that name.
    pub(crate) nested: Vec<(String, DbColumn)>,
    /// Whether the server knows text beyond ASCII as Unicode, in its lengths, order and patterns.
    pub(crate) is_unicode: bool,
}

impl Described {
    pub(crate) fn new(dialect: &'static dyn Dialect, name: &str, columns: Vec<DbColumn>) -> Self {
        Self { dialect, name: name.into(), columns, nested: Vec::new(), is_unicode: true }
    }
}

/// The types that values are cast to, beside decimals.
#[derive(Clone, Copy)]
pub(crate) enum SqlType {
    Text,
    Truth,
    Integer,
    BigInteger,
    Single,
    Double,
    Date,
    Timestamp,
    /// To the microsecond.
    FineTimestamp,
}

/// What gnd must know of any engine. The methods with a body follow the standard.
pub(crate) trait Dialect: Sync {
    /// `None` for an engine that is only sent [portable](crate::portable) SQL.
    fn full(&'static self) -> Option<&'static dyn FullDialect>;

    fn identifier(&self, name: &str) -> String {
        identifier(name)
    }

    /// Whether it is sure to read the [literal](Self::literal) of a text as that text.
    fn can_spell(&self, text: &str) -> bool {
        !text.contains('\0')
    }

    fn literal(&self, text: &str) -> String {
        literal(text)
    }

    /// A date, a time, or a time in UTC.
    fn instant(&self, instant: Instant) -> String {
        instant_literal(instant)
    }

    /// The aggregate that counts the rows for which a condition holds.
    fn count_where(&self, rows: &str) -> String {
        format!("count(*) FILTER (WHERE {rows})")
    }

    /// The [`weight`] past which a condition takes longer to plan than most tables take to send.
    fn max_weight(&self) -> usize;

    /// The error after which a rule is evaluated locally, and why.
    fn refusal(&self) -> (ErrorCode, &'static str) {
        (ErrorCode::DatabaseTooComplex, TOO_LARGE)
    }

    /// A value, so that it is sent whole and in a spelling that no setting of the session changes.
    fn sendable(&self, value: String, _: DbType) -> String {
        value
    }

    /// An aggregate that keeps some columns of at most so many rows, and is sent as JSON arrays, if the engine has one.
    fn sample(&self, _columns: &str, _rows: &str, _most: usize) -> Option<String> {
        None
    }

    /// A query that is known to give few rows, with whatever tells the engine so.
    fn giving_few_rows(&self, query: String) -> String {
        query
    }
}

/// What gnd must know of an engine to compile any expression for it.
pub(crate) trait FullDialect: Dialect {
    /// That of its engine in a rule file.
    fn key(&self) -> &'static str;

    fn cast(&self, value: &str, to: SqlType) -> String {
        let names = [
            "varchar",
            "boolean",
            "integer",
            "bigint",
            "real",
            "double precision",
            "date",
            "timestamp",
            "timestamp(6)",
        ];
        format!("CAST({value} AS {})", names[to as usize])
    }

    fn cast_to_decimal(&self, value: &str, digits: Option<Digits>) -> String;

    /// How many digits a decimal may have before a product is rounded or overflows. `None` is any number.
    fn max_digits(&self) -> Option<u32>;

    /// A decimal of these `digits`, so that arithmetic on it has room for a `result`.
    fn with_room(&self, value: &str, _digits: Digits, _result: Digits) -> String {
        value.into()
    }

    /// Whether it has `percentile_disc`.
    fn has_percentiles(&self) -> bool {
        true
    }

    /// The JSON at some keys of a JSON value. It is null only if they are not there.
    fn json_at(&self, json: &str, keys: &[&str]) -> String;

    /// The text at some keys of a JSON value.
    fn json_part(&self, json: &str, keys: &[&str]) -> String;

    /// `digits` is a plain decimal.
    fn decimal_literal(&self, digits: &str) -> String;

    /// The whole part of a quotient, if the engine can give it exactly.
    fn quotient(&self, dividend: &str, divisor: &str) -> Option<String>;

    fn is_nan(&self, float: &str) -> String;

    /// The decimal that a float is written as, its digits, and where it may not be that.
    fn shortest_decimal(&self, float: &str, is_single: bool) -> (String, Option<Digits>, String);

    /// A text that is ordered by its bytes, whatever its collation.
    fn binary(&self, text: &str) -> String;

    /// `pattern` is a literal.
    fn matches(&self, text: &str, pattern: &str) -> String;

    /// What matches only at the very end of a text.
    fn end_of_text(&self) -> &'static str;

    /// The clock in UTC at a time with a zone.
    fn in_utc(&self, zoned: &str) -> String;

    /// A date as `2026-01-31`, or a timestamp as `2026-01-31 09:30:00`, whatever the settings of the session.
    fn iso_text(&self, instant: &str) -> String;

    /// `unit` is `month`, `day` or `second`, and `count` a `bigint`.
    fn shifted(&self, instant: &str, count: &str, unit: &str) -> String;

    /// An integer.
    fn days_between(&self, earlier: &str, later: &str) -> String;

    /// The seconds from 1970 to a timestamp, as a decimal of up to 12 and 9 digits.
    fn seconds(&self, timestamp: &str) -> String;
}

pub(crate) fn instant_literal(instant: Instant) -> String {
    match instant {
        Instant { is_zoned: true, .. } => format!("TIMESTAMP WITH TIME ZONE '{}+00:00'", clock(instant)),
        _ if instant.day().utc == instant.utc => format!("DATE '{instant}'"),
        _ => format!("TIMESTAMP '{instant}'"),
    }
}

/// Such as `2026-01-31 00:00:00`.
pub(crate) fn clock(instant: Instant) -> String {
    instant.utc.to_string().replace('T', " ")
}

/// A JSON path such as `$."a"."b"`, as a literal.
fn json_path(dialect: &dyn Dialect, keys: &[&str], [open, close]: [&str; 2]) -> String {
    let steps = keys.iter().map(|&key| format!("{open}{}{close}", serde_json::Value::from(key)));
    dialect.literal(&format!("${}", String::from_iter(steps)))
}

/// How much of some SQL is not inside its text constants, in bytes.
fn weight(sql: &str) -> usize {
    sql.split('\'').step_by(2).map(str::len).sum()
}

/// Whether the engine can be expected to take a query, or a part of one, of these pieces.
pub(crate) fn fits<'s>(dialect: &dyn Dialect, pieces: impl IntoIterator<Item = &'s String>) -> bool {
    let mut room = Room::new(dialect);
    pieces.into_iter().all(|sql| room.take(sql))
}

/// What is left of the size that one query may have.
pub(crate) struct Room {
    bytes: usize,
    weight: usize,
}

impl Room {
    /// Trino refuses a query of a million characters.
    pub(crate) fn new(dialect: &dyn Dialect) -> Self {
        Self { bytes: 400_000, weight: dialect.max_weight() }
    }

    /// Whether it was there.
    pub(crate) fn take(&mut self, sql: &str) -> bool {
        let left = self.bytes.checked_sub(sql.len()).zip(self.weight.checked_sub(weight(sql)));
        left.map(|(bytes, weight)| *self = Self { bytes, weight }).is_some()
    }
}

/// Whatever could drive a terminal is escaped, since queries are printed.
pub(crate) fn literal(text: &str) -> String {
    let doubled = text.replace('\'', "''");
    if !text.contains(is_unprintable) {
        return format!("'{doubled}'");
    }
    let escaped =
        |c: char| if is_unprintable(c) || c == '\\' { format!("\\+{:06X}", u32::from(c)) } else { c.into() };
    format!("U&'{}'", doubled.chars().map(escaped).collect::<String>())
}
