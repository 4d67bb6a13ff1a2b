//! All that is spelt differently by each engine.

mod postgres;
mod trino;
mod trino_types;

use gnd_core::words::is_unprintable;

pub(crate) use self::postgres::Postgres;
pub(crate) use self::trino::Trino;
use crate::column::{DbColumn, DbType, Digits};

/// A table as its server describes it.
#[derive(Clone)]
pub(crate) struct Described {
    pub(crate) dialect: &'static dyn Dialect,
    /// Whole, and quoted.
    pub(crate) name: String,
    pub(crate) columns: Vec<DbColumn>,
    /// Whether the server knows text beyond ASCII as Unicode, in its lengths, order and patterns.
    pub(crate) is_unicode: bool,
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

/// The methods with a body follow the standard.
pub(crate) trait Dialect: Sync {
    /// That of its engine in a rule file.
    fn key(&self) -> &'static str;

    fn identifier(&self, name: &str) -> String {
        identifier(name)
    }

    fn literal(&self, text: &str) -> String {
        literal(text)
    }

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

    /// The [`weight`] past which a condition takes longer to plan than most tables take to send.
    fn max_weight(&self) -> usize;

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

    /// A value, so that it is sent whole and in a spelling that no setting of the session changes.
    fn sendable(&self, value: String, kind: DbType) -> String;

    /// A date as `2026-01-31`, or a timestamp as `2026-01-31 09:30:00`, whatever the settings of the session.
    fn iso_text(&self, instant: &str) -> String;

    /// `unit` is `month`, `day` or `second`, and `count` a `bigint`.
    fn shifted(&self, instant: &str, count: &str, unit: &str) -> String;

    /// An integer.
    fn days_between(&self, earlier: &str, later: &str) -> String;

    /// The seconds from 1970 to a timestamp, as a decimal of up to 12 and 9 digits.
    fn seconds(&self, timestamp: &str) -> String;

    /// An aggregate that keeps some columns of at most so many rows, and is sent as JSON arrays, if the engine has one.
    fn sample(&self, columns: &str, rows: &str, most: usize) -> Option<String>;

    /// A query that is known to give few rows, with whatever tells the engine so.
    fn giving_few_rows(&self, query: String) -> String {
        query
    }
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

pub(crate) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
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
