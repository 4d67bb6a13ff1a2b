//! Operators on numbers, dates and durations.

use gnd_core::Value;
use gnd_core::cell::{Duration, Exact, Instant};

use super::compare::both;
use super::datum::{Datum, Reading};
use super::evaluate::Evaluated;
use super::{Fault, Operator};

impl Operator {
    pub(super) fn apply<'a>(
        self,
        left: &Datum<'a>,
        right: &Datum<'a>,
        reading: Reading<'a>,
    ) -> Evaluated<'a> {
        if left.is_null() || right.is_null() {
            return Ok(Datum::Null);
        }
        let is_additive = matches!(self, Self::Add | Self::Subtract);
        let has_a_date = || reading.is_date(left) || reading.is_date(right);
        if is_additive && reading.date_format.is_some() && has_a_date() {
            return self.on_dates(left, right, reading);
        }
        let of_numbers = match reading.is_in_doubles {
            true => both(reading.float(left), reading.float(right)).map(|sides| self.on_doubles(sides)),
            false => both(reading.number(left), reading.number(right)).map(|sides| self.on_numbers(sides)),
        };
        match of_numbers {
            Ok(result) => result,
            Err(fault) if !is_additive || fault == Fault::NeedsDoubles => Err(fault),
            Err(_) if has_a_date() => self.on_dates(left, right, reading),
            Err(_) if let Some((one, other)) = reading.duration(left).zip(reading.duration(right)) => {
                Ok(Datum::Duration(Duration {
                    nanoseconds: one.nanoseconds + self.sign() * other.nanoseconds,
                }))
            }
            Err(_) if [left, right].iter().any(|it| matches!(it, Datum::Interval { .. })) => reading
                .instant(if matches!(left, Datum::Interval { .. }) { right } else { left })
                .and(Err(Fault::NoDate)),
            Err(fault) => Err(fault),
        }
    }

    fn sign(self) -> i128 {
        if self == Self::Add { 1 } else { -1 }
    }

    #[inline]
    fn on_numbers<'a>(self, (left, right): (Exact, Exact)) -> Evaluated<'a> {
        let result = match self {
            Self::Add => left.plus(&right),
            Self::Subtract => left.plus(&right.negated()),
            Self::Multiply => left.times(&right),
            Self::Divide => left.over(&right).ok_or(Fault::DivisionByZero)?,
            Self::Remainder => left.remainder(&right).ok_or(Fault::DivisionByZero)?,
        };
        Ok(Datum::Number(result))
    }

    fn on_doubles<'a>(self, (left, right): (f64, f64)) -> Evaluated<'a> {
        Datum::of_float(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide | Self::Remainder if right == 0.0 => return Err(Fault::DivisionByZero),
            Self::Divide => left / right,
            Self::Remainder => left % right,
        })
    }

    /// A date moves by an interval, a duration or whole days, and two dates differ by a number of days.
    fn on_dates<'a>(self, left: &Datum<'a>, right: &Datum<'a>, reading: Reading<'a>) -> Evaluated<'a> {
        let (date, step) =
            if self == Self::Add && reading.is_date(right) { (right, left) } else { (left, right) };
        let date = reading.instant(date)?;
        let (months, nanoseconds) = match *step {
            Datum::Interval { months, nanoseconds } => (months, nanoseconds),
            _ if self == Self::Subtract && reading.is_date(step) => {
                return Ok(Datum::Days(Duration {
                    nanoseconds: date.nanoseconds_since(reading.instant(step)?),
                }));
            }
            _ if let Some(length) = reading.duration(step) => (0, length.nanoseconds),
            Datum::Cell(Value::OPAQUE) => return Err(Fault::TwoNumbers),
            _ => {
                let days =
                    reading.number(step).ok().and_then(|days| days.to_integer()).ok_or(Fault::NoDate)?;
                (0, i128::from(days) * Instant::NANOSECONDS_A_DAY)
            }
        };
        date.shifted(months * self.sign() as i64, nanoseconds * self.sign())
            .map(Datum::Instant)
            .ok_or(Fault::NoDate)
    }
}
