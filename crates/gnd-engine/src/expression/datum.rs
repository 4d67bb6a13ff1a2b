//! The values of expressions, and how one kind is read as another.

use std::borrow::Cow;

use gnd_core::cell::{
    Amount, DateFormat, Decimal, Duration, Exact, Instant, Mark, NoDate, Quantity, infinity,
    is_a_currency_sign, loose_truth,
};
use gnd_core::{Pool, Value};

use super::{Constant, Fault, Labels};

#[derive(Clone, Debug)]
pub(crate) enum Datum<'a> {
    Null,
    /// Takes its type from what it meets. An opaque one is a number with two readings.
    Cell(Value),
    /// A cell of an enum, and the labels in their order.
    Label(Value, &'a [String]),
    Truth(bool),
    /// A number as it was written, which can be ordered without arithmetic.
    Short(f64),
    Number(Exact),
    /// An aggregate that stands beside one of doubles: exactly, and as doubles give it.
    Either(Exact, f64),
    /// Was computed in doubles, and is no NaN.
    Double(f64),
    Text(Cow<'a, str>),
    /// Comes from a column of the type `text`, and so is ordered as text whatever it spells.
    Word(Cow<'a, str>),
    Instant(Instant),
    Interval {
        months: i64,
        nanoseconds: i128,
    },
    /// Was computed from cells that spell durations. Unlike an interval, it is no number of days.
    Duration(Duration),
    /// The time between two dates, which is also a number of days.
    Days(Duration),
}

impl<'a> Datum<'a> {
    #[inline]
    pub(crate) fn of_cell(value: Value) -> Self {
        if value == Value::NULL { Self::Null } else { Self::Cell(value) }
    }

    /// `inf - inf` is no number. Taken for null, it would satisfy any rule.
    pub(super) fn of_float(float: f64) -> Result<Self, Fault> {
        // Adding zero turns -0.0 into 0.0.
        if float.is_nan() { Err(Fault::NoNumber) } else { Ok(Self::Double(float + 0.0)) }
    }

    #[inline]
    pub(super) fn of_literal(literal: &'a Constant) -> Result<Self, Fault> {
        Ok(match *literal {
            Constant::Null => Self::Null,
            Constant::Truth(truth) => Self::Truth(truth),
            Constant::Number(Decimal::Short(float)) => Self::Short(float),
            Constant::Number(ref long) => Self::Number(Exact::new(long).ok_or(Fault::NoNumber)?),
            Constant::Text(ref text) => Self::Text(text.into()),
            Constant::Instant(instant) => Self::Instant(instant),
            Constant::Interval { months, nanoseconds } => Self::Interval { months, nanoseconds },
        })
    }

    #[inline]
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    pub(super) fn as_short(&self) -> Option<f64> {
        match *self {
            Self::Cell(value) => value.as_f64(),
            Self::Short(float) => Some(float),
            _ => None,
        }
    }
}

/// What is needed to read the cells of one table.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub(super) pool: &'a Pool,
    pub(super) date_format: Option<&'a DateFormat>,
    pub(super) enums: &'a [(usize, Labels)],
    /// Whether arithmetic is that of doubles. Otherwise it is exact, and gives up on meeting one.
    pub(super) is_in_doubles: bool,
}

impl<'a> Reading<'a> {
    #[inline]
    pub(super) fn cell(self, column: usize, value: Value) -> Datum<'a> {
        match self.enums.iter().find(|(at, _)| *at == column).and_then(|(_, labels)| labels.get()) {
            Some(labels) if value != Value::NULL => Datum::Label(value, labels),
            _ => Datum::of_cell(value),
        }
    }

    /// What `judge` gives exactly or, if it meets a double, in doubles.
    #[inline]
    pub(super) fn as_the_cells_are<T>(self, judge: impl Fn(Self) -> Result<T, Fault>) -> Result<T, Fault> {
        match judge(Self { is_in_doubles: false, ..self }) {
            Err(Fault::NeedsDoubles) => judge(Self { is_in_doubles: true, ..self }),
            judged => judged,
        }
    }

    pub(super) fn text(self, datum: Datum<'a>) -> Cow<'a, str> {
        match datum {
            Datum::Cell(value) | Datum::Label(value, _) => self.pool.spelling(value),
            Datum::Text(text) | Datum::Word(text) => text,
            Datum::Truth(truth) => truth.to_string().into(),
            Datum::Short(float) | Datum::Double(float) => float.to_string().into(),
            Datum::Number(_) | Datum::Either(..) | Datum::Days(_) => {
                self.decimal(&datum).map_or("".into(), |it| it.to_string().into())
            }
            Datum::Instant(instant) => instant.to_string().into(),
            Datum::Duration(duration) => duration.to_string().into(),
            Datum::Null | Datum::Interval { .. } => "".into(),
        }
    }

    /// Its text, if it is nothing more than that yet.
    #[inline]
    pub(super) fn spelt<'d>(self, datum: &'d Datum<'a>) -> Option<&'d str> {
        match datum {
            Datum::Cell(value) | Datum::Label(value, _) => self.pool.as_text(*value),
            Datum::Text(text) | Datum::Word(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn decimal(self, datum: &Datum<'a>) -> Result<Decimal, Fault> {
        match datum {
            Datum::Short(float) => Ok(Decimal::Short(*float)),
            Datum::Number(number) | Datum::Either(number, _) => Ok(number.to_decimal()),
            Datum::Double(float) if float.is_finite() => Ok(Decimal::from_float(*float)),
            Datum::Days(length) => Ok(days(length.nanoseconds)?.to_decimal()),
            Datum::Duration(_) => Err(Fault::Unit),
            Datum::Cell(Value::OPAQUE) => Err(Fault::TwoNumbers),
            Datum::Cell(value) | Datum::Label(value, _)
                if let Some(number) = self.pool.as_decimal(*value) =>
            {
                Ok(number)
            }
            _ => self.spelt(datum).map_or(Err(Fault::NoNumber), |text| self.spelt_number(text)),
        }
    }

    fn spelt_number(self, text: &str) -> Result<Decimal, Fault> {
        if let Some(number) = Decimal::loose(text) {
            return Ok(number);
        }
        match Quantity::of(text, None) {
            Some(Quantity::Infinity) if !self.is_in_doubles => Err(Fault::NeedsDoubles),
            Some(Quantity::Number) => Amount::of(text).map_or(Err(Fault::NoNumber), size),
            Some(Quantity::Amount(amount)) if amount.is_money() => size(amount),
            Some(Quantity::Amount(amount)) if amount.is_certain() => Err(Fault::Unit),
            Some(Quantity::Duration(_)) => Err(Fault::Unit),
            Some(Quantity::Unread) if text.contains(is_a_currency_sign) => Err(Fault::Unit),
            _ => Err(Fault::NoNumber),
        }
    }

    #[inline]
    pub(super) fn number(self, datum: &Datum<'a>) -> Result<Exact, Fault> {
        let decimal = match datum {
            Datum::Number(number) | Datum::Either(number, _) => return Ok(number.clone()),
            Datum::Days(length) => return days(length.nanoseconds),
            Datum::Double(_) if !self.is_in_doubles => return Err(Fault::NeedsDoubles),
            _ => self.decimal(datum)?,
        };
        match Exact::of_few_digits(&decimal) {
            Some(number) => Ok(number),
            None if !self.is_in_doubles && !matches!(datum, Datum::Short(_)) && decimal.is_double() => {
                Err(Fault::NeedsDoubles)
            }
            None => Exact::new(&decimal).ok_or(Fault::NoNumber),
        }
    }

    pub(super) fn float(self, datum: &Datum<'a>) -> Result<f64, Fault> {
        match datum {
            Datum::Double(float) | Datum::Either(_, float) => Ok(*float),
            Datum::Number(_) | Datum::Days(_) => Ok(self.number(datum)?.to_float()),
            _ if let Some(float) = self.spelt(datum).and_then(infinity) => Ok(float),
            _ => Ok(self.decimal(datum)?.to_float()),
        }
    }

    pub(super) fn date(self, datum: &Datum<'a>) -> Result<Instant, NoDate> {
        match datum {
            Datum::Instant(instant) => Ok(*instant),
            Datum::Cell(value) if let (Some(instant), None) = (value.as_instant(), self.date_format) => {
                Ok(instant)
            }
            Datum::Cell(value) if value.as_f64().is_some() && self.date_format.is_none() => {
                Err(NoDate::Unlike)
            }
            Datum::Cell(_) | Datum::Text(_) | Datum::Word(_) => {
                Instant::read(&self.text(datum.clone()), self.date_format)
            }
            _ => Err(NoDate::Unlike),
        }
    }

    pub(super) fn instant(self, datum: &Datum<'a>) -> Result<Instant, Fault> {
        // From 1954 to 2119.
        let is_a_serial_day =
            || self.decimal(datum).is_ok_and(|it| (20_000.0..80_000.0).contains(&it.to_float()));
        self.date(datum).map_err(|why| match why {
            NoDate::Ambiguous => Fault::TwoDates,
            NoDate::Unlike if is_a_serial_day() => Fault::SerialDay,
            NoDate::Unlike => Fault::NoDate,
        })
    }

    /// Whether it is a date by its own spelling, even an ambiguous one. A number is one only by the `date_format`.
    pub(super) fn is_date(self, datum: &Datum<'a>) -> bool {
        self.date(datum) != Err(NoDate::Unlike)
    }

    /// A duration or a time of day. An interval of months is none.
    pub(super) fn duration(self, datum: &Datum<'a>) -> Option<Duration> {
        match *datum {
            Datum::Duration(length) | Datum::Days(length) => Some(length),
            Datum::Interval { months: 0, nanoseconds } => Some(Duration { nanoseconds }),
            _ => Duration::read(self.spelt(datum)?),
        }
    }

    #[inline]
    pub(super) fn truth(self, datum: Datum<'a>) -> Result<Option<bool>, Fault> {
        match datum {
            Datum::Null => Ok(None),
            Datum::Truth(truth) => Ok(Some(truth)),
            _ => loose_truth(&self.text(datum)).map(Some).ok_or(Fault::NoTruth),
        }
    }
}

/// The number of an amount. The reader has respelt those whose column has a decimal comma.
pub(super) fn size(amount: Amount<'_>) -> Result<Decimal, Fault> {
    match Mark::BOTH.map(|mark| amount.read(mark)) {
        [Some(one), Some(other)] if one != other => Err(Fault::TwoNumbers),
        [number, _] => number.ok_or(Fault::NoNumber),
    }
}

pub(super) fn days(nanoseconds: i128) -> Result<Exact, Fault> {
    let exact = |nanoseconds| Exact::new(&Decimal::from_integer(nanoseconds, 9));
    exact(nanoseconds)
        .zip(exact(Instant::NANOSECONDS_A_DAY))
        .and_then(|(span, day)| span.over(&day))
        .ok_or(Fault::NoDate)
}
