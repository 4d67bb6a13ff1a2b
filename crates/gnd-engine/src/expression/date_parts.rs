//! What `extract` takes from a date, in UTC. Each part is a function of its own.

use super::datum::Datum;
use super::{AgreesOn, Gives, InSql, Parameter, ScalarFunction};

/// The SQL is the `usual`, and then that of Trino if it differs.
macro_rules! part {
    ($name:literal, $usual:literal $(, $trino:literal)?, |$time:ident| $part:expr) => {
        ScalarFunction {
            name: $name,
            usage: concat!("extract(", $name, " from x)"),
            parameters: &[Parameter::Date],
            arity: 1..=1,
            gives: Gives::Integer,
            evaluate: |of, reading| {
                let $time = reading.instant(&of[0])?.utc;
                Ok(Datum::Short($part.into()))
            },
            sql: InSql::Template {
                usual: concat!("CAST(", $usual, " AS integer)"),
                dialects: &[$(("trino", $trino))?],
                agrees_on: AgreesOn::Any,
            },
        }
    };
}

pub static DATE_PARTS: &[ScalarFunction] = &[
    part!("year", "extract(year FROM {0})", |time| time.year()),
    part!("quarter", "extract(quarter FROM {0})", |time| (time.month() + 2) / 3),
    part!("month", "extract(month FROM {0})", |time| time.month()),
    part!("week", "extract(week FROM {0})", |time| time.date().iso_week_date().week()),
    part!("day", "extract(day FROM {0})", |time| time.day()),
    part!("dow", "extract(dow FROM {0})", "mod(day_of_week({0}), 7)", |time| time
        .weekday()
        .to_sunday_zero_offset()),
    part!("isodow", "extract(isodow FROM {0})", "day_of_week({0})", |time| time
        .weekday()
        .to_monday_one_offset()),
    part!("doy", "extract(doy FROM {0})", |time| time.day_of_year()),
    part!("hour", "extract(hour FROM {0})", |time| time.hour()),
    part!("minute", "extract(minute FROM {0})", |time| time.minute()),
    part!("second", "floor(extract(second FROM {0}))", "second({0})", |time| time.second()),
];
