//! PostgreSQL, from version 12.

use gnd_facts::ColumnType;

use super::{Dialect, FullDialect};
use crate::column::{DbColumn, DbType, Digits};

pub(crate) struct Postgres {
    /// Whether `extra_float_digits` is so low that the text of a float may lose digits.
    pub(crate) rounds_floats: bool,
}

impl Postgres {
    /// `modifier` is the type's `typmod`, and `category` its `typcategory`.
    pub(crate) fn column(
        name: &str,
        type_name: &str,
        modifier: i32,
        has_own_collation: bool,
        category: &str,
    ) -> DbColumn {
        let plain = |kind| (kind, ["", ""]);
        let (kind, around) = match type_name {
            "int2" => plain(DbType::Integer { digits: 5 }),
            "int4" => plain(DbType::Integer { digits: 10 }),
            "int8" => plain(DbType::Integer { digits: 19 }),
            "numeric" => plain(DbType::Decimal { digits: digits(modifier), has_nan: true }),
            "float4" | "float8" => plain(DbType::Float { is_single: type_name == "float4" }),
            "bool" => plain(DbType::Truth),
            "date" => plain(DbType::Date),
            "timestamp" | "timestamptz" => plain(DbType::Time { is_zoned: type_name == "timestamptz" }),
            "uuid" => plain(DbType::Uuid),
            // Any but the default collation may take different texts as equal, or clash with another in a join.
            "text" | "varchar" if !has_own_collation => plain(DbType::Text),
            "text" | "varchar" | "bpchar" => (DbType::Text, ["(CAST(", " AS text) COLLATE \"C\")"]),
            "money" => (DbType::Decimal { digits: None, has_nan: false }, ["CAST(", " AS numeric)"]),
            "bytea" => {
                let template = ["((E'\\\\x' || encode(", ", 'hex')) COLLATE \"C\")"].join(DbColumn::VALUE);
                return DbColumn::spelt(name, template, ColumnType::Any);
            }
            // This is what psql prints, which a cast does not always give. A row of nulls is not itself null.
            _ => {
                let parts = ["(CASE WHEN num_nonnulls(", ") = 1 THEN concat(", ") END COLLATE \"C\")"];
                let template = parts.join(DbColumn::VALUE);
                return match (type_name, category) {
                    ("json" | "jsonb", _) => DbColumn::json(name, template),
                    (_, "S" | "E") => DbColumn::spelt(name, template, ColumnType::Text),
                    (_, "A") => DbColumn::spelt(name, template, ColumnType::List),
                    (_, "C") => DbColumn::spelt(name, template, ColumnType::Struct),
                    _ => DbColumn::spelt(name, template, ColumnType::Any),
                };
            }
        };
        DbColumn::new(name, kind, around.join(DbColumn::VALUE))
    }
}

fn digits(modifier: i32) -> Option<Digits> {
    let packed = u32::try_from(modifier - 4).ok()?;
    let scale = packed & 0xFFFF;
    // A scale may be negative, or above the precision.
    Some(Digits { whole: (packed >> 16).checked_sub(scale)?, scale })
}

impl Dialect for Postgres {
    fn full(&'static self) -> Option<&'static dyn FullDialect> {
        Some(self)
    }

    fn max_weight(&self) -> usize {
        100_000
    }

    /// JSON spells dates as ISO 8601 does, whatever the `DateStyle`.
    fn sendable(&self, value: String, kind: DbType) -> String {
        match kind {
            DbType::Time { is_zoned: true } => {
                let utc = self.in_utc(&value);
                format!("(to_json({utc}) #>> '{{}}' || CASE WHEN isfinite({value}) THEN 'Z' ELSE '' END)")
            }
            DbType::Date | DbType::Time { .. } => format!("(to_json({value}) #>> '{{}}')"),
            DbType::Float { .. } if self.rounds_floats => format!(
                "CASE WHEN abs({value}) < 'Infinity' THEN ltrim(to_char(CAST({value} AS double precision), '9.9999999999999999EEEE')) ELSE CAST({value} AS text) END"
            ),
            _ => value,
        }
    }

    /// The planner would guess at many rows, and use one process sooner than pass those between several.
    fn giving_few_rows(&self, query: String) -> String {
        format!("SET LOCAL parallel_tuple_cost = 0; {query}; SET LOCAL parallel_tuple_cost TO DEFAULT")
    }
}

impl FullDialect for Postgres {
    fn key(&self) -> &'static str {
        "postgres"
    }

    fn max_digits(&self) -> Option<u32> {
        None
    }

    fn json_at(&self, json: &str, keys: &[&str]) -> String {
        let keys = Vec::from_iter(keys.iter().map(|key| self.literal(key)));
        format!("({json} #> ARRAY[{}])", keys.join(", "))
    }

    fn json_part(&self, json: &str, keys: &[&str]) -> String {
        format!("({} #>> '{{}}')", self.json_at(json, keys))
    }

    fn decimal_literal(&self, digits: &str) -> String {
        format!("numeric '{digits}'")
    }

    fn cast_to_decimal(&self, value: &str, _: Option<Digits>) -> String {
        format!("CAST({value} AS numeric)")
    }

    fn quotient(&self, dividend: &str, divisor: &str) -> Option<String> {
        Some(format!("div({dividend}, nullif({divisor}, 0))"))
    }

    fn is_nan(&self, float: &str) -> String {
        format!("{float} = 'NaN'")
    }

    fn shortest_decimal(&self, float: &str, is_single: bool) -> (String, Option<Digits>, String) {
        // Past the whole numbers that it holds exactly, a float is not always printed at its shortest.
        let limit = if is_single { "16e6" } else { "9e15" };
        let bounded = format!("CASE WHEN abs({float}) < {limit} THEN {float} END");
        let decimal = format!("CAST(CAST({bounded} AS text) AS numeric)");
        let mut recheck = format!("abs({float}) >= {limit}");
        // This cast keeps 15 digits. With more, gnd computes in doubles.
        if !is_single {
            recheck =
                format!("({recheck} OR CAST(CAST({bounded} AS numeric) AS double precision) <> {float})");
        }
        if self.rounds_floats {
            let own_type = if is_single { "real" } else { "double precision" };
            recheck = format!("({recheck} OR CAST({decimal} AS {own_type}) <> {float})");
        }
        (decimal, None, recheck)
    }

    fn binary(&self, text: &str) -> String {
        format!("({text} COLLATE \"C\")")
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("({} ~ {pattern})", self.binary(text))
    }

    fn end_of_text(&self) -> &'static str {
        "$"
    }

    fn in_utc(&self, zoned: &str) -> String {
        format!("({zoned} AT TIME ZONE 'UTC')")
    }

    fn iso_text(&self, instant: &str) -> String {
        format!("replace(to_json({instant}) #>> '{{}}', 'T', ' ')")
    }

    fn shifted(&self, instant: &str, count: &str, unit: &str) -> String {
        format!("({instant} + {count} * INTERVAL '1 {unit}')")
    }

    fn days_between(&self, earlier: &str, later: &str) -> String {
        format!("({later} - {earlier})")
    }

    fn seconds(&self, timestamp: &str) -> String {
        // Before version 14, `extract` gives a float.
        format!(
            "(CAST(extract(epoch FROM date_trunc('second', {timestamp})) AS bigint) + CAST(extract(microseconds FROM {timestamp}) AS bigint) % 1000000 * 0.000001)"
        )
    }
}
