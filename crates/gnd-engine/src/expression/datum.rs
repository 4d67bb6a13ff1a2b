//! The values of expressions, and how one kind is read as another.

use std::borrow::Cow;
use std::cmp::Ordering;

use gnd_core::cell::{DateFormat, Decimal, Exact, Instant, NoDate, loose_truth};
use gnd_core::{Pool, Value};

use super::{Fault, Literal};

#[derive(Clone, Debug)]
pub(crate) enum Datum<'a> {
    Null,
    /// Takes its type from what it meets.
    Cell(Value),
    Truth(bool),
    /// A number as it was written, which can be ordered without arithmetic.
    Short(f64),
    Number(Exact),
    Text(Cow<'a, str>),
    Instant(Instant),
    Interval {
        months: i64,
        nanoseconds: i128,
    },
}

impl<'a> Datum<'a> {
    #[inline]
    pub(crate) fn of_cell(value: Value) -> Self {
        if value == Value::NULL { Self::Null } else { Self::Cell(value) }
    }

    #[inline]
    pub(super) fn of_literal(literal: &'a Literal) -> Result<Self, Fault> {
        Ok(match *literal {
            Literal::Null => Self::Null,
            Literal::Truth(truth) => Self::Truth(truth),
            Literal::Number(Decimal::Short(float)) => Self::Short(float),
            Literal::Number(ref long) => Self::Number(Exact::new(long).ok_or(Fault::NoNumber)?),
            Literal::Text(ref text) => Self::Text(text.into()),
            Literal::Instant(instant) => Self::Instant(instant),
            Literal::Interval { months, nanoseconds } => Self::Interval { months, nanoseconds },
        })
    }

    #[inline]
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    fn as_short(&self) -> Option<f64> {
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
    pub(crate) pool: &'a Pool,
    pub(crate) date_format: Option<&'a DateFormat>,
}

impl<'a> Reading<'a> {
    pub(super) fn text(self, datum: Datum<'a>) -> Cow<'a, str> {
        match datum {
            Datum::Cell(value) => self.pool.spelling(value),
            Datum::Text(text) => text,
            Datum::Truth(truth) => truth.to_string().into(),
            Datum::Short(float) => float.to_string().into(),
            Datum::Number(number) => number.to_decimal().to_string().into(),
            Datum::Instant(instant) => instant.to_string().into(),
            Datum::Null | Datum::Interval { .. } => "".into(),
        }
    }

    pub(super) fn decimal(self, datum: &Datum<'a>) -> Result<Decimal, Fault> {
        match datum {
            Datum::Short(float) => Some(Decimal::Short(*float)),
            Datum::Number(number) => Some(number.to_decimal()),
            Datum::Cell(value) => {
                self.pool.as_decimal(*value).or_else(|| Decimal::loose(self.pool.as_text(*value)?))
            }
            Datum::Text(text) => Decimal::loose(text),
            _ => None,
        }
        .ok_or(Fault::NoNumber)
    }

    #[inline]
    pub(super) fn number(self, datum: &Datum<'a>) -> Result<Exact, Fault> {
        match datum {
            Datum::Number(number) => Ok(number.clone()),
            _ => Exact::new(&self.decimal(datum)?).ok_or(Fault::NoNumber),
        }
    }

    fn date(self, datum: &Datum<'a>) -> Result<Instant, NoDate> {
        match datum {
            Datum::Instant(instant) => Ok(*instant),
            Datum::Cell(value) if let (Some(instant), None) = (value.as_instant(), self.date_format) => {
                Ok(instant)
            }
            Datum::Cell(value) if value.as_f64().is_some() && self.date_format.is_none() => {
                Err(NoDate::Unlike)
            }
            Datum::Cell(_) | Datum::Text(_) => Instant::read(&self.text(datum.clone()), self.date_format),
            _ => Err(NoDate::Unlike),
        }
    }

    pub(super) fn instant(self, datum: &Datum<'a>) -> Result<Instant, Fault> {
        self.date(datum).map_err(|_| Fault::NoDate)
    }

    /// Whether it is a date by its own spelling, even an ambiguous one. A number is one only by the `date_format`.
    pub(super) fn is_date(self, datum: &Datum<'a>) -> bool {
        self.date(datum) != Err(NoDate::Unlike)
    }

    #[inline]
    pub(super) fn truth(self, datum: Datum<'a>) -> Result<Option<bool>, Fault> {
        match datum {
            Datum::Null => Ok(None),
            Datum::Truth(truth) => Ok(Some(truth)),
            _ => loose_truth(&self.text(datum)).map(Some).ok_or(Fault::NoTruth),
        }
    }

    /// Neither is null.
    #[inline]
    pub(super) fn equal(self, left: &Datum<'a>, right: &Datum<'a>) -> Result<bool, Fault> {
        match (left, right) {
            (Datum::Cell(left), Datum::Cell(right)) => Ok(left == right),
            // A cell that is no date is not this one, just as it is not any other text.
            (Datum::Text(_), Datum::Cell(_)) | (Datum::Cell(_), Datum::Text(_)) => {
                Ok(self.text(left.clone()) == self.text(right.clone()))
            }
            _ => self.order(left, right).map(Ordering::is_eq),
        }
    }

    /// Neither is null.
    #[inline]
    pub(super) fn order(self, left: &Datum<'a>, right: &Datum<'a>) -> Result<Ordering, Fault> {
        match (left.as_short(), right.as_short()) {
            (Some(left), Some(right)) if self.date_format.is_none() => Ok(left.total_cmp(&right)),
            _ => self.order_slowly(left, right),
        }
    }

    fn order_slowly(self, left: &Datum<'a>, right: &Datum<'a>) -> Result<Ordering, Fault> {
        use Datum::*;
        let as_numbers = || Ok(self.number(left)?.compare(&self.number(right)?));
        let as_dates = || Ok(self.instant(left)?.utc.cmp(&self.instant(right)?.utc));
        let as_texts = || Ok(self.text(left.clone()).cmp(&self.text(right.clone())));
        let is_number = |value| self.pool.as_decimal(value).is_some();
        match (left, right) {
            (Instant(_), _) | (_, Instant(_)) => as_dates(),
            (Interval { months: 0, nanoseconds: left }, Interval { months: 0, nanoseconds: right }) => {
                Ok(left.cmp(right))
            }
            // The difference of two dates is a number of days.
            (Interval { months: 0, nanoseconds }, other) => {
                Ok(days(*nanoseconds)?.compare(&self.number(other)?))
            }
            (other, Interval { months: 0, nanoseconds }) => {
                Ok(self.number(other)?.compare(&days(*nanoseconds)?))
            }
            (Truth(_), _) | (_, Truth(_)) => Ok(self.truth(left.clone())?.cmp(&self.truth(right.clone())?)),
            (Short(_) | Number(_), _) | (_, Short(_) | Number(_)) => as_numbers(),
            (text @ Text(_), _) | (_, text @ Text(_)) => {
                if self.is_date(text) {
                    as_dates()
                } else {
                    as_texts()
                }
            }
            (Cell(one), Cell(other)) => {
                if is_number(*one) || is_number(*other) {
                    // Under a `date_format`, whole numbers may spell dates.
                    return self.date_format.and_then(|_| as_dates().ok()).map_or_else(as_numbers, Ok);
                }
                match (self.date(left), self.date(right)) {
                    (Ok(left), Ok(right)) => Ok(left.utc.cmp(&right.utc)),
                    (Err(NoDate::Unlike), Err(NoDate::Unlike)) => as_texts(),
                    _ => Err(Fault::NoDate),
                }
            }
            _ => as_numbers(),
        }
    }
}

pub(super) fn days(nanoseconds: i128) -> Result<Exact, Fault> {
    let exact = |nanoseconds| Exact::new(&Decimal::from_integer(nanoseconds, 9));
    exact(nanoseconds)
        .zip(exact(Instant::NANOSECONDS_A_DAY))
        .and_then(|(span, day)| span.over(&day))
        .ok_or(Fault::NoDate)
}
