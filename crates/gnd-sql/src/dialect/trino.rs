//! Trino.

use gnd_core::cell::Instant;
use gnd_facts::ColumnType;

use super::trino_types::as_text;
use super::{Dialect, FullDialect};
use crate::column::{DbColumn, DbType, Digits};

pub(crate) struct Trino;

impl Trino {
    /// `type_name` is as in `decimal(12, 2)` or `timestamp(3) with time zone`.
    pub(crate) fn column(name: &str, type_name: &str) -> DbColumn {
        let mut parts = type_name.split(['(', ',', ')']).map(str::trim);
        let base = parts.next().unwrap_or_default().trim_end_matches(" with time zone");
        let sizes: Vec<u32> = parts.filter_map(|size| size.parse().ok()).collect();
        let plain = |kind| (kind, DbColumn::VALUE.into());
        let (kind, template) = match (base, &sizes[..]) {
            ("tinyint" | "smallint", _) => plain(DbType::Integer { digits: 5 }),
            ("integer", _) => plain(DbType::Integer { digits: 10 }),
            ("bigint", _) => plain(DbType::Integer { digits: 19 }),
            ("decimal", &[precision, scale]) => plain(DbType::Decimal {
                digits: Some(Digits { whole: precision.saturating_sub(scale), scale }),
                has_nan: false,
            }),
            ("real" | "double", _) => plain(DbType::Float { is_single: base == "real" }),
            ("boolean", _) => plain(DbType::Truth),
            ("date", _) => plain(DbType::Date),
            ("timestamp", [] | [0..=9]) => {
                plain(DbType::Time { is_zoned: type_name.ends_with("with time zone") })
            }
            ("uuid", _) => plain(DbType::Uuid),
            ("varchar", _) => plain(DbType::Text),
            _ => return Self::other_column(name, base, type_name),
        };
        DbColumn::new(name, kind, template)
    }

    fn other_column(name: &str, base: &str, type_name: &str) -> DbColumn {
        let template = as_text(type_name, DbColumn::VALUE);
        match base {
            "json" => DbColumn::json(name, template),
            "char" => DbColumn::spelt(name, template, ColumnType::Text),
            "timestamp" => DbColumn::spelt(name, template, ColumnType::DateTime),
            "array" => DbColumn::spelt(name, template, ColumnType::List),
            "row" | "map" => DbColumn::spelt(name, template, ColumnType::Struct),
            // Its own text, `1-2`, could be many things.
            "interval year to month" => DbColumn::spelt(
                name,
                format!("regexp_replace({template}, '(\\d+)-(\\d+)', 'P$1Y$2M')"),
                ColumnType::Any,
            ),
            _ => DbColumn::spelt(name, template, ColumnType::Any),
        }
    }
}

impl Dialect for Trino {
    fn full(&'static self) -> Option<&'static dyn FullDialect> {
        Some(self)
    }

    fn instant(&self, instant: Instant) -> String {
        if instant.is_zoned {
            format!("TIMESTAMP '{} UTC'", super::clock(instant))
        } else {
            super::instant_literal(instant)
        }
    }

    fn max_weight(&self) -> usize {
        12_000
    }

    fn sendable(&self, value: String, kind: DbType) -> String {
        if kind.is_zoned() { format!("at_timezone({value}, 'UTC')") } else { value }
    }

    fn sample(&self, columns: &str, rows: &str, most: usize) -> Option<String> {
        Some(format!("max_by(CASE WHEN {rows} THEN ROW({columns}) END, 0, {most}) FILTER (WHERE {rows})"))
    }
}

impl FullDialect for Trino {
    fn key(&self) -> &'static str {
        "trino"
    }

    /// It has 38, but some versions round a result that comes near them.
    fn max_digits(&self) -> Option<u32> {
        Some(36)
    }

    fn has_percentiles(&self) -> bool {
        false
    }

    fn json_at(&self, json: &str, keys: &[&str]) -> String {
        format!("json_extract({json}, {})", super::json_path(self, keys, ["[", "]"]))
    }

    fn json_part(&self, json: &str, keys: &[&str]) -> String {
        let path = super::json_path(self, keys, ["[", "]"]);
        let part = self.json_at(json, keys);
        format!("coalesce(json_extract_scalar({json}, {path}), nullif(json_format({part}), 'null'))")
    }

    fn decimal_literal(&self, digits: &str) -> String {
        format!("DECIMAL '{digits}'")
    }

    fn cast_to_decimal(&self, value: &str, digits: Option<Digits>) -> String {
        let Digits { whole, scale } = digits.unwrap_or(Digits { whole: 38, scale: 0 });
        format!("CAST({value} AS decimal({}, {scale}))", (whole + scale).max(1))
    }

    fn quotient(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    fn is_nan(&self, float: &str) -> String {
        format!("is_nan({float})")
    }

    /// A decimal of few enough digits that gives the float again is its shortest spelling.
    fn shortest_decimal(&self, float: &str, is_single: bool) -> (String, Option<Digits>, String) {
        let (digits, own_type) = if is_single {
            (Digits { whole: 4, scale: 2 }, "real")
        } else {
            (Digits { whole: 9, scale: 6 }, "double")
        };
        let decimal = format!("TRY_{}", self.cast_to_decimal(float, Some(digits)));
        let recheck = format!("CAST(CAST({decimal} AS varchar) AS {own_type}) IS DISTINCT FROM {float}");
        (decimal, Some(digits), recheck)
    }

    fn binary(&self, text: &str) -> String {
        text.into()
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("regexp_like({text}, {pattern})")
    }

    fn end_of_text(&self) -> &'static str {
        "\\z"
    }

    fn in_utc(&self, zoned: &str) -> String {
        format!("CAST(at_timezone({zoned}, 'UTC') AS timestamp(9))")
    }

    fn iso_text(&self, instant: &str) -> String {
        format!("CAST({instant} AS varchar)")
    }

    fn shifted(&self, instant: &str, count: &str, unit: &str) -> String {
        format!("date_add('{unit}', {count}, {instant})")
    }

    fn days_between(&self, earlier: &str, later: &str) -> String {
        format!("date_diff('day', {earlier}, {later})")
    }

    fn seconds(&self, timestamp: &str) -> String {
        let whole = format!(
            "date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', {timestamp}))"
        );
        format!(
            "CAST({whole} + CAST('0' || substr(CAST({timestamp} AS varchar), 20) AS decimal(10, 9)) AS decimal(21, 9))"
        )
    }
}
