//! Turns cells into Arrow's batches. A column gets the narrowest type that holds all its cells as they are.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array, RecordBatch, StringArray,
};
use arrow_array::{TimestampMicrosecondArray, TimestampNanosecondArray};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use gnd_core::cell::{Decimal, Instant};
use gnd_core::{Pool, Value};
use gnd_facts::ColumnType;

use crate::GivenFacts;

const BATCH_ROWS: usize = 1 << 17;
const DIGITS: usize = 38;

/// A time with a fraction of a second is a text.
fn instant(cell: Value, pool: &Pool) -> Option<i128> {
    let instant = cell.as_instant().or_else(|| Instant::displayed_as(pool.as_text(cell)?))?;
    Some(instant.nanoseconds_since(Instant::since_epoch(0, false)?))
}

/// `1e-05` and `1,250.00` are numbers too. A postal code and a telephone number are not.
fn number(cell: Value, pool: &Pool) -> Option<Decimal> {
    let Some(text) = pool.as_text(cell) else { return pool.as_decimal(cell) };
    let is_a_code = match text.as_bytes() {
        [b'0', next, ..] => next.is_ascii_digit(),
        [b'+', rest @ ..] => rest.len() >= 8 && !rest.contains(&b'.'),
        _ => false,
    };
    Decimal::loose(text).filter(|_| !is_a_code)
}

/// Its digits before the point, with its sign, and those after it.
fn digits(number: &Decimal) -> (String, String) {
    let spelling = number.to_string();
    let (whole, fraction) = spelling.split_once('.').unwrap_or((&spelling, ""));
    (whole.into(), fraction.into())
}

fn type_of_numbers(numbers: impl Iterator<Item = Decimal>) -> DataType {
    let mut whole = 0;
    let mut scale = 0;
    for number in
        numbers.filter(|number| !matches!(number, Decimal::Short(it) if it.fract() == 0.0 && it.abs() < 1e15))
    {
        if number.is_double() {
            return DataType::Float64;
        }
        let (before, after) = digits(&number);
        whole =
            if before.parse::<i64>().is_ok() && after.is_empty() { whole } else { whole.max(before.len()) };
        scale = scale.max(after.len());
    }
    match (whole, scale) {
        (0, 0) => DataType::Int64,
        _ if whole.max(19) + scale <= DIGITS => DataType::Decimal128(DIGITS as u8, scale as i8),
        // A long identifier keeps its digits.
        (_, 0) => DataType::Utf8,
        _ => DataType::Float64,
    }
}

/// `None` for a column of nothing but nulls, whose type is not declared.
pub(super) fn types(facts: &GivenFacts<'_>) -> Vec<Option<DataType>> {
    let pool = facts.pool;
    let of_column = |at: usize| {
        let cells = || facts.rows.columns()[at].iter().copied().filter(|&cell| cell != Value::NULL);
        let are_times = |unit: i128| {
            cells().all(|cell| {
                instant(cell, pool)
                    .is_some_and(|it| it % unit == 0 && (unit > 1 || i64::try_from(it).is_ok()))
            })
        };
        let zone = facts.has_zones[at].then(|| "UTC".into());
        Some(match (facts.declared[at], cells().next()) {
            (Some(ColumnType::Text), _) => DataType::Utf8,
            (Some(ColumnType::Boolean), None) => DataType::Boolean,
            (Some(ColumnType::Integer), None) => DataType::Int64,
            (Some(ColumnType::Number), None) => DataType::Float64,
            (Some(ColumnType::Date), None) => DataType::Date32,
            (Some(ColumnType::DateTime), None) => DataType::Timestamp(TimeUnit::Microsecond, zone),
            (_, None) => return None,
            _ if cells().all(|cell| cell == Value::TRUE || cell == Value::FALSE) => DataType::Boolean,
            _ if cells().all(|cell| number(cell, pool).is_some()) => {
                match type_of_numbers(cells().filter_map(|cell| number(cell, pool))) {
                    DataType::Utf8 if cells().any(|cell| pool.as_text(cell).is_some()) => DataType::Float64,
                    narrowest => narrowest,
                }
            }
            (declared, _)
                if declared != Some(ColumnType::DateTime)
                    && zone.is_none()
                    && are_times(Instant::NANOSECONDS_A_DAY) =>
            {
                DataType::Date32
            }
            _ if are_times(1000) => DataType::Timestamp(TimeUnit::Microsecond, zone),
            _ if are_times(1) => DataType::Timestamp(TimeUnit::Nanosecond, None),
            _ => DataType::Utf8,
        })
    };
    (0..facts.names.len()).map(of_column).collect()
}

fn array(cells: &[Value], kind: &DataType, pool: &Pool) -> ArrayRef {
    let cells = cells.iter().map(|&cell| (cell != Value::NULL).then_some(cell));
    let scaled = |cell: Option<Value>, scale: usize| match number(cell?, pool)? {
        Decimal::Short(integer) if scale == 0 && integer.abs() < 1e15 => Some(integer as i128),
        number => {
            let (whole, fraction) = digits(&number);
            format!("{whole}{fraction:0<scale$}").parse().ok()
        }
    };
    let ticks = |cell: Option<Value>, unit: i128| Some((instant(cell?, pool)? / unit) as i64);
    match kind {
        DataType::Boolean => {
            Arc::new(BooleanArray::from_iter(cells.map(|cell| cell.map(|it| it == Value::TRUE))))
        }
        DataType::Int64 => Arc::new(Int64Array::from_iter(cells.map(|cell| Some(scaled(cell, 0)? as i64)))),
        &DataType::Decimal128(_, scale) => Arc::new(
            Decimal128Array::from_iter(cells.map(|cell| scaled(cell, scale as usize)))
                .with_data_type(kind.clone()),
        ),
        DataType::Float64 => {
            Arc::new(Float64Array::from_iter(cells.map(|cell| Some(number(cell?, pool)?.to_float()))))
        }
        DataType::Date32 => Arc::new(Date32Array::from_iter(
            cells.map(|cell| Some(ticks(cell, Instant::NANOSECONDS_A_DAY)? as i32)),
        )),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            Arc::new(TimestampNanosecondArray::from_iter(cells.map(|cell| ticks(cell, 1))))
        }
        DataType::Timestamp(..) => Arc::new(
            TimestampMicrosecondArray::from_iter(cells.map(|cell| ticks(cell, 1000)))
                .with_data_type(kind.clone()),
        ),
        _ => Arc::new(StringArray::from_iter(cells.map(|cell| Some(pool.spelling(cell?))))),
    }
}

/// There is always one. The columns are called `c0`, `c1` and so on.
pub(super) fn all<'a>(
    facts: &'a GivenFacts<'_>,
    types: &'a [Option<DataType>],
) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> + 'a {
    let rows = facts.rows.len();
    (0..rows.max(1)).step_by(BATCH_ROWS).map(move |start| {
        let column = |(at, kind): (usize, &Option<DataType>)| {
            let cells = &facts.rows.columns()[at][start..rows.min(start + BATCH_ROWS)];
            (format!("c{at}"), array(cells, kind.as_ref().unwrap_or(&DataType::Utf8), facts.pool), true)
        };
        RecordBatch::try_from_iter_with_nullable(types.iter().enumerate().map(column))
    })
}
