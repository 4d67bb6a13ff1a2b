//! DuckDB, from version 1.4.

use gnd_core::words::is_unprintable;
use gnd_facts::ColumnType;

use super::{Dialect, FullDialect, SqlType};
use crate::column::{DbColumn, DbType, Digits};

/// Arithmetic on decimals of up to so many digits stays within them, or fails.
const NARROW_DIGITS: u32 = 18;

pub(crate) struct DuckDb;

impl DuckDb {
    /// `type_name` is as `DESCRIBE` gives it.
    pub(crate) fn column(name: &str, type_name: &str) -> DbColumn {
        let value = DbColumn::VALUE;
        let plain = |kind| DbColumn::new(name, kind, value.into());
        let integer = |digits| plain(DbType::Integer { digits });
        let as_text = Self.cast(value, SqlType::Text);
        let as_json = Self.cast(&format!("to_json({value})"), SqlType::Text);
        let mut parts = type_name.split(['(', ',', ')']);
        let base = parts.next().unwrap_or_default();
        let sizes: Vec<u32> = parts.filter_map(|size| size.parse().ok()).collect();
        match (base, &sizes[..]) {
            _ if type_name.ends_with(']') => DbColumn::spelt(name, as_json, ColumnType::List),
            ("STRUCT" | "MAP", _) => DbColumn::spelt(name, as_json, ColumnType::Struct),
            ("TINYINT" | "UTINYINT" | "SMALLINT" | "USMALLINT", _) => integer(5),
            ("INTEGER" | "UINTEGER", _) => integer(10),
            ("BIGINT", _) => integer(19),
            ("UBIGINT", _) => integer(20),
            ("HUGEINT", _) => integer(38),
            ("DECIMAL", &[precision, scale @ ..38]) => {
                // Without a digit before the point, a half would be spelt `.5`.
                let digits = Some(Digits { whole: (precision - scale).max(1), scale });
                let template =
                    if precision == scale { Self.cast_to_decimal(value, digits) } else { value.into() };
                DbColumn::new(name, DbType::Decimal { digits, has_nan: false }, template)
            }
            ("FLOAT" | "DOUBLE", _) => plain(DbType::Float { is_single: base == "FLOAT" }),
            ("BOOLEAN", _) => plain(DbType::Truth),
            ("DATE", _) => plain(DbType::Date),
            ("TIMESTAMP", _) => plain(DbType::Time { is_zoned: false }),
            ("TIMESTAMP WITH TIME ZONE", _) => plain(DbType::Time { is_zoned: true }),
            // Its functions and literals have microseconds.
            ("TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP_NS", _) => DbColumn {
                recheck: (base == "TIMESTAMP_NS").then(|| format!("nanosecond({value}) % 1000 <> 0")),
                ..DbColumn::new(name, DbType::Time { is_zoned: false }, Self.cast(value, SqlType::Timestamp))
            },
            ("UUID", _) => plain(DbType::Uuid),
            // `DESCRIBE` does not show a collation.
            ("VARCHAR", _) => DbColumn::new(name, DbType::Text, format!("({value} COLLATE \"binary\")")),
            ("ENUM", _) => DbColumn::spelt(name, as_text, ColumnType::Text),
            ("JSON", _) => DbColumn::json(name, as_text),
            ("BLOB", _) => DbColumn::spelt(name, format!("('\\x' || lower(hex({value})))"), ColumnType::Any),
            _ => DbColumn::spelt(name, as_text, ColumnType::Any),
        }
    }
}

impl Dialect for DuckDb {
    fn full(&'static self) -> Option<&'static dyn FullDialect> {
        Some(self)
    }

    /// It has no escapes by code point.
    fn literal(&self, text: &str) -> String {
        let spelt = |c: char| match c {
            '\'' => "''".into(),
            _ if is_unprintable(c) => format!("' || chr({}) || '", u32::from(c)),
            _ => String::from(c),
        };
        let quoted = format!("'{}'", String::from_iter(text.chars().map(spelt)));
        if text.contains(is_unprintable) { format!("({quoted})") } else { quoted }
    }

    fn max_weight(&self) -> usize {
        100_000
    }
}

impl FullDialect for DuckDb {
    fn key(&self) -> &'static str {
        "duckdb"
    }

    fn max_digits(&self) -> Option<u32> {
        Some(38)
    }

    fn with_room(&self, value: &str, digits: Digits, result: Digits) -> String {
        match [digits, result].map(|it| it.whole + it.scale > NARROW_DIGITS) {
            [false, true] => self
                .cast_to_decimal(value, Some(Digits { whole: NARROW_DIGITS + 1 - digits.scale, ..digits })),
            _ => value.into(),
        }
    }

    fn json_at(&self, json: &str, keys: &[&str]) -> String {
        format!("json_extract({json}, {})", super::json_path(self, keys, [".", ""]))
    }

    fn json_part(&self, json: &str, keys: &[&str]) -> String {
        format!("json_extract_string({json}, {})", super::json_path(self, keys, [".", ""]))
    }

    fn decimal_literal(&self, digits: &str) -> String {
        let unsigned = digits.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        self.cast_to_decimal(
            &format!("'{digits}'"),
            Some(Digits { whole: whole.len() as u32, scale: fraction.len() as u32 }),
        )
    }

    fn cast_to_decimal(&self, value: &str, digits: Option<Digits>) -> String {
        super::Trino.cast_to_decimal(value, digits)
    }

    fn quotient(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    fn is_nan(&self, float: &str) -> String {
        format!("isnan({float})")
    }

    /// A decimal of few enough digits that gives the float again is its shortest spelling.
    fn shortest_decimal(&self, float: &str, is_single: bool) -> (String, Option<Digits>, String) {
        let digits =
            Some(if is_single { Digits { whole: 4, scale: 2 } } else { Digits { whole: 9, scale: 6 } });
        let decimal = format!("TRY_{}", self.cast_to_decimal(float, digits));
        let again = self.cast(&decimal, if is_single { SqlType::Single } else { SqlType::Double });
        (decimal, digits, format!("({again} IS DISTINCT FROM {float})"))
    }

    /// Each column of text has that collation already.
    fn binary(&self, text: &str) -> String {
        text.into()
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("regexp_matches({text}, {pattern})")
    }

    fn end_of_text(&self) -> &'static str {
        "\\z"
    }

    /// The session is in UTC, and this is many times as fast as its calendar.
    fn in_utc(&self, zoned: &str) -> String {
        let beyond = self.cast(&self.cast(zoned, SqlType::Text), SqlType::Timestamp);
        format!("CASE WHEN isfinite({zoned}) THEN make_timestamp(epoch_us({zoned})) ELSE {beyond} END")
    }

    fn iso_text(&self, instant: &str) -> String {
        self.cast(instant, SqlType::Text)
    }

    fn shifted(&self, instant: &str, count: &str, unit: &str) -> String {
        match unit {
            "second" => format!("({instant} + to_microseconds({count} * 1000000))"),
            _ => format!("({instant} + to_{unit}s({}))", self.cast(count, SqlType::Integer)),
        }
    }

    fn days_between(&self, earlier: &str, later: &str) -> String {
        format!("({later} - {earlier})")
    }

    fn seconds(&self, timestamp: &str) -> String {
        format!("CAST(CAST(epoch_us({timestamp}) AS decimal(19, 0)) * 0.000001 AS decimal(21, 9))")
    }
}
