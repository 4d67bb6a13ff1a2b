//! One cell of an Arrow array, whether that comes from a file or from a database.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, IntervalUnit, TimeUnit};
use gnd_core::cell::{Decimal, Duration, Instant};
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Value};
use gnd_facts::{ColumnType, SourceError};

use crate::tables::piece::Piece;

pub enum ArrowCell<'a> {
    Null,
    Truth(bool),
    /// Its digits, and how many of them are decimals.
    Scaled(i128, i32),
    Decimal(Decimal),
    Float(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Instant(Instant),
    /// A duration, a UUID, or a time beyond the calendar.
    Spelt(String),
    /// A list, a map or a struct.
    Json(String),
}

pub(in crate::tables) fn nanoseconds(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

pub(in crate::tables) fn uuid(bytes: &[u8]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| gnd_core::hex(&bytes[part])).join("-")
}

pub(in crate::tables) fn interval(months: i64, days: i64, nanoseconds: i128) -> String {
    let months = if months == 0 { String::new() } else { format!("{months} months ") };
    format!(
        "{months}{}",
        Duration { nanoseconds: i128::from(days) * Instant::NANOSECONDS_A_DAY + nanoseconds }
    )
}

fn is_uuid(field: &Field) -> bool {
    field.extension_type_name() == Some("arrow.uuid")
}

/// `None` for a column of nothing but nulls.
pub fn column_type(field: &Field) -> Option<ColumnType> {
    use DataType::*;
    Some(match field.data_type() {
        Null => return None,
        Dictionary(_, values) => return column_type(&field.clone().with_data_type((**values).clone())),
        Boolean => ColumnType::Boolean,
        Decimal32(_, ..=0) | Decimal64(_, ..=0) | Decimal128(_, ..=0) | Decimal256(_, ..=0) => {
            ColumnType::Integer
        }
        kind if kind.is_integer() => ColumnType::Integer,
        kind if kind.is_numeric() => ColumnType::Number,
        Utf8 | LargeUtf8 | Utf8View => ColumnType::Text,
        FixedSizeBinary(16) if is_uuid(field) => ColumnType::Text,
        Date32 | Date64 => ColumnType::Date,
        Timestamp(..) => ColumnType::DateTime,
        List(_) | LargeList(_) | FixedSizeList(..) | ListView(_) | LargeListView(_) => ColumnType::List,
        Struct(_) | Map(..) => ColumnType::Struct,
        _ => ColumnType::Any,
    })
}

impl<'a> ArrowCell<'a> {
    /// Fails for a type that has no cells here.
    pub fn of(array: &'a dyn Array, field: &Field, row: usize) -> Result<Self, SourceError> {
        macro_rules! value {
            ($kind:ty) => {
                array.as_primitive::<$kind>().value(row)
            };
        }
        macro_rules! ticks {
            ($unit:expr, $($name:ident $kind:ty),+) => {
                match $unit {
                    $(TimeUnit::$name => i128::from(value!($kind)) * nanoseconds(TimeUnit::$name),)+
                    #[allow(unreachable_patterns, reason = "a time of day has only some units")]
                    _ => 0,
                }
            };
        }
        let time = |nanoseconds| Self::Spelt(Duration { nanoseconds }.to_string());
        Ok(match array.data_type() {
            DataType::Null => Self::Null,
            _ if array.is_null(row) => Self::Null,
            DataType::Boolean => Self::Truth(array.as_boolean().value(row)),
            DataType::Int8 => Self::Scaled(value!(Int8Type).into(), 0),
            DataType::Int16 => Self::Scaled(value!(Int16Type).into(), 0),
            DataType::Int32 => Self::Scaled(value!(Int32Type).into(), 0),
            DataType::Int64 => Self::Scaled(value!(Int64Type).into(), 0),
            DataType::UInt8 => Self::Scaled(value!(UInt8Type).into(), 0),
            DataType::UInt16 => Self::Scaled(value!(UInt16Type).into(), 0),
            DataType::UInt32 => Self::Scaled(value!(UInt32Type).into(), 0),
            DataType::UInt64 => Self::Scaled(value!(UInt64Type).into(), 0),
            &DataType::Decimal32(_, scale) => Self::Scaled(value!(Decimal32Type).into(), scale.into()),
            &DataType::Decimal64(_, scale) => Self::Scaled(value!(Decimal64Type).into(), scale.into()),
            &DataType::Decimal128(_, scale) => Self::Scaled(value!(Decimal128Type), scale.into()),
            &DataType::Decimal256(_, scale) => {
                let digits = value!(Decimal256Type).to_string();
                Self::Decimal(Decimal::scaled(
                    digits.starts_with('-'),
                    digits.trim_start_matches('-'),
                    scale.into(),
                ))
            }
            DataType::Float16 => Self::Float(value!(Float16Type).into()),
            // A 32-bit 0.1 means 0.1, not the 64-bit number that it widens to.
            DataType::Float32 => Self::Float(value!(Float32Type).to_string().parse().unwrap_or(f64::NAN)),
            DataType::Float64 => Self::Float(value!(Float64Type)),
            DataType::Utf8 => Self::Text(array.as_string::<i32>().value(row)),
            DataType::LargeUtf8 => Self::Text(array.as_string::<i64>().value(row)),
            DataType::Utf8View => Self::Text(array.as_string_view().value(row)),
            DataType::Binary => Self::Bytes(array.as_binary::<i32>().value(row)),
            DataType::LargeBinary => Self::Bytes(array.as_binary::<i64>().value(row)),
            DataType::BinaryView => Self::Bytes(array.as_binary_view().value(row)),
            DataType::FixedSizeBinary(16) if is_uuid(field) => {
                Self::Spelt(uuid(array.as_fixed_size_binary().value(row)))
            }
            DataType::FixedSizeBinary(_) => Self::Bytes(array.as_fixed_size_binary().value(row)),
            DataType::Date32 => {
                Self::instant(i128::from(value!(Date32Type)) * Instant::NANOSECONDS_A_DAY, false)
            }
            DataType::Date64 => Self::instant(i128::from(value!(Date64Type)) * 1_000_000, false),
            DataType::Timestamp(unit, zone) => Self::instant(
                ticks!(unit, Second TimestampSecondType, Millisecond TimestampMillisecondType,
                    Microsecond TimestampMicrosecondType, Nanosecond TimestampNanosecondType),
                zone.is_some(),
            ),
            DataType::Duration(unit) => {
                time(ticks!(unit, Second DurationSecondType, Millisecond DurationMillisecondType,
                Microsecond DurationMicrosecondType, Nanosecond DurationNanosecondType))
            }
            DataType::Time32(unit) | DataType::Time64(unit) => time(ticks!(unit, Second Time32SecondType,
                Millisecond Time32MillisecondType, Microsecond Time64MicrosecondType, Nanosecond Time64NanosecondType)),
            DataType::Interval(IntervalUnit::YearMonth) => {
                Self::Spelt(interval(value!(IntervalYearMonthType).into(), 0, 0))
            }
            DataType::Interval(IntervalUnit::DayTime) => {
                let length = value!(IntervalDayTimeType);
                Self::Spelt(interval(0, length.days.into(), i128::from(length.milliseconds) * 1_000_000))
            }
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                let length = value!(IntervalMonthDayNanoType);
                Self::Spelt(interval(length.months.into(), length.days.into(), length.nanoseconds.into()))
            }
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let Self::Scaled(key, _) = Self::of(dictionary.keys(), field, row)? else {
                    return Ok(Self::Null);
                };
                Self::of(dictionary.values(), field, key as usize)?
            }
            _ => Self::Json(nested_json(array, field, row)?),
        })
    }

    fn instant(nanoseconds: i128, is_zoned: bool) -> Self {
        let beyond = || Self::Spelt(if nanoseconds < 0 { "-infinity" } else { "infinity" }.into());
        Instant::since_epoch(nanoseconds, is_zoned).map_or_else(beyond, Self::Instant)
    }

    /// As a database would send it.
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Null => return None,
            Self::Truth(truth) => if truth { "true" } else { "false" }.into(),
            Self::Scaled(digits, 0) => digits.to_string().into(),
            Self::Scaled(digits, scale) => Decimal::from_integer(digits, scale).to_string().into(),
            Self::Decimal(number) => number.to_string().into(),
            Self::Float(float) => float.to_string().into(),
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => str::from_utf8(bytes)
                .map_or_else(|_| format!("\\x{}", gnd_core::hex(bytes)).into(), Into::into),
            Self::Instant(instant) => instant.to_string().into(),
            Self::Spelt(text) | Self::Json(text) => text.into(),
        })
    }

    fn into_json(self) -> String {
        let is_bare = match self {
            Self::Float(float) => float.is_finite(),
            _ => matches!(self, Self::Truth(_) | Self::Scaled(..) | Self::Decimal(_) | Self::Json(_)),
        };
        self.into_text().map_or("null".into(), |text| if is_bare { text.into() } else { json_text(&text) })
    }

    pub(super) fn into_value(self, piece: &mut Piece) -> Value {
        match self {
            Self::Null => Value::NULL,
            Self::Truth(truth) => Value::boolean(truth),
            Self::Scaled(digits, scale) => piece.integer(digits, scale),
            Self::Decimal(number) => piece.declared(&number),
            Self::Float(float) => piece.float(float),
            Self::Text(text) => piece.string(text),
            Self::Bytes(bytes) => piece.binary(bytes),
            Self::Instant(instant) => {
                Value::of_instant(instant).unwrap_or_else(|| piece.text(&instant.to_string()))
            }
            Self::Spelt(text) | Self::Json(text) => piece.text(&text),
        }
    }
}

fn json_text(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// It recurses as deeply as the type nests, which the readers of schemas have limited.
fn nested_json(array: &dyn Array, field: &Field, row: usize) -> Result<String, SourceError> {
    let json =
        |array: &ArrayRef, field: &Field, row| ArrowCell::of(array, field, row).map(ArrowCell::into_json);
    let list = |items: ArrayRef, item: &Field| {
        let items = (0..items.len()).map(|at| json(&items, item, at)).collect::<Result<Vec<_>, _>>()?;
        Ok(format!("[{}]", items.join(",")))
    };
    let object = |entries: Result<Vec<String>, SourceError>| Ok(format!("{{{}}}", entries?.join(",")));
    match array.data_type() {
        DataType::List(item) => list(array.as_list::<i32>().value(row), item),
        DataType::LargeList(item) => list(array.as_list::<i64>().value(row), item),
        DataType::ListView(item) => list(array.as_list_view::<i32>().value(row), item),
        DataType::LargeListView(item) => list(array.as_list_view::<i64>().value(row), item),
        DataType::FixedSizeList(item, _) => list(array.as_fixed_size_list().value(row), item),
        DataType::Struct(fields) => {
            let parts = fields.iter().zip(array.as_struct().columns());
            object(
                parts
                    .map(|(part, cells)| {
                        Ok(format!("{}:{}", json_text(part.name()), json(cells, part, row)?))
                    })
                    .collect(),
            )
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            let entry = |at| {
                let key = ArrowCell::of(entries.column(0), &entries.fields()[0], at)?
                    .into_text()
                    .unwrap_or_default();
                Ok(format!("{}:{}", json_text(&key), json(entries.column(1), &entries.fields()[1], at)?))
            };
            object((0..entries.len()).map(entry).collect())
        }
        other => {
            let message =
                format!("the column {} is of the type {}", quoted(field.name()), quoted(&other.to_string()));
            Err(SourceError::new(
                ErrorCode::FactsNestedColumn,
                message,
                "export it as text, a number, a list or a struct",
            ))
        }
    }
}
