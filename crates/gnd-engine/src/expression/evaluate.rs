//! Evaluates an expression on one row. The parser has limited its depth.

use std::borrow::Cow;

use gnd_core::cell::{Exact, Instant};
use gnd_core::{Pool, Table};

use super::datum::{Datum, Reading, days};
use super::{Expression, Fault, Formula, Operator, Outcome, Scalar};
use crate::Comparator;

pub(crate) type Evaluated<'a> = Result<Datum<'a>, Fault>;

impl Formula {
    pub(crate) fn reading<'a>(&'a self, pool: &'a Pool) -> Reading<'a> {
        Reading { pool, date_format: self.date_format.as_ref() }
    }

    #[inline]
    pub(crate) fn of_row(&self, table: &Table, row: usize, pool: &Pool) -> Outcome {
        self.outcome(&|column| Ok(Datum::of_cell(table.cell(row, column))), pool)
    }

    #[inline]
    pub(crate) fn outcome<'a>(&'a self, column: &impl Fn(usize) -> Evaluated<'a>, pool: &'a Pool) -> Outcome {
        match self.expression.truth(column, self.reading(pool)) {
            Ok(Some(true)) => Outcome::True,
            Ok(Some(false)) => Outcome::False,
            Ok(None) => Outcome::Unknown,
            Err(fault) => Outcome::Faulty(fault),
        }
    }
}

impl Expression {
    fn truth<'a>(
        &'a self,
        column: &impl Fn(usize) -> Evaluated<'a>,
        reading: Reading<'a>,
    ) -> Result<Option<bool>, Fault> {
        let present =
            |part: &'a Self| part.value(column, reading).map(|datum| (!datum.is_null()).then_some(datum));
        match self {
            Self::Compare(sides, comparator) => {
                let (Some(left), Some(right)) = (present(&sides[0])?, present(&sides[1])?) else {
                    return Ok(None);
                };
                Ok(Some(match comparator {
                    Comparator::Equal => reading.equal(&left, &right)?,
                    Comparator::Unequal => !reading.equal(&left, &right)?,
                    _ => comparator.accepts(reading.order(&left, &right)?),
                }))
            }
            // A part that settles the whole does so wherever it stands, so that it can guard a faulty one.
            Self::All(parts) | Self::Any(parts) => {
                let settling = matches!(self, Self::Any(_));
                let mut whole = Ok(Some(!settling));
                for part in parts {
                    whole = match (part.truth(column, reading), whole) {
                        (Ok(Some(truth)), _) if truth == settling => return Ok(Some(settling)),
                        (Err(fault), Err(earlier)) => Err(fault.min(earlier)),
                        (Ok(Some(_)), whole) | (_, whole @ Err(_)) | (whole, _) => whole,
                    };
                }
                whole
            }
            Self::Not(inner) => Ok(inner.truth(column, reading)?.map(|truth| !truth)),
            Self::IsNull(inner) => Ok(Some(present(inner)?.is_none())),
            Self::AmongTexts(inner, texts) => {
                Ok(present(inner)?.map(|datum| texts.contains(&*reading.text(datum))))
            }
            Self::AmongNumbers(inner, numbers) => present(inner)?
                .map(|datum| Ok(numbers.contains(&reading.decimal(&datum)?.to_string())))
                .transpose(),
            Self::Matches(inner, pattern) => {
                Ok(present(inner)?.map(|datum| pattern.is_match(&reading.text(datum))))
            }
            _ => reading.truth(self.value(column, reading)?),
        }
    }

    #[inline]
    pub(crate) fn value<'a>(
        &'a self,
        column: &impl Fn(usize) -> Evaluated<'a>,
        reading: Reading<'a>,
    ) -> Evaluated<'a> {
        match self {
            Self::Column(at) => column(*at),
            Self::Literal(literal) => Datum::of_literal(literal),
            _ => self.computed(column, reading),
        }
    }

    fn computed<'a>(
        &'a self,
        column: &impl Fn(usize) -> Evaluated<'a>,
        reading: Reading<'a>,
    ) -> Evaluated<'a> {
        let value = |part: &'a Self| part.value(column, reading);
        match self {
            Self::Arithmetic(sides, operator) => {
                operator.apply(&value(&sides[0])?, &value(&sides[1])?, reading)
            }
            Self::Call(function, argument) => function.apply(value(argument)?, reading),
            Self::Coalesce(parts) => {
                parts.iter().map(value).find(|it| !matches!(it, Ok(Datum::Null))).unwrap_or(Ok(Datum::Null))
            }
            Self::Case(branches, otherwise) => {
                for [condition, result] in branches {
                    if condition.truth(column, reading)? == Some(true) {
                        return value(result);
                    }
                }
                value(otherwise)
            }
            _ => Ok(self.truth(column, reading)?.map_or(Datum::Null, Datum::Truth)),
        }
    }
}

impl Operator {
    fn apply<'a>(self, left: &Datum<'a>, right: &Datum<'a>, reading: Reading<'a>) -> Evaluated<'a> {
        if left.is_null() || right.is_null() {
            return Ok(Datum::Null);
        }
        let is_additive = matches!(self, Self::Add | Self::Subtract);
        let (left, right) = match (reading.number(left), reading.number(right)) {
            (Ok(one), Ok(other))
                if !(is_additive
                    && reading.date_format.is_some()
                    && (reading.is_date(left) || reading.is_date(right))) =>
            {
                (one, other)
            }
            _ if is_additive => return self.on_dates(left, right, reading),
            _ => return Err(Fault::NoNumber),
        };
        let result = match self {
            Self::Add => Some(left.plus(&right)),
            Self::Subtract => Some(left.plus(&right.negated())),
            Self::Multiply => Some(left.times(&right)),
            Self::Divide => left.over(&right),
            Self::Remainder => left.remainder(&right),
        };
        result.map(Datum::Number).ok_or(Fault::DivisionByZero)
    }

    /// A date moves by an interval or by whole days, and two dates differ by a number of days.
    fn on_dates<'a>(self, left: &Datum<'a>, right: &Datum<'a>, reading: Reading<'a>) -> Evaluated<'a> {
        let is_interval = |datum: &Datum<'_>| matches!(datum, Datum::Interval { .. });
        let (date, step) = match self {
            Self::Add if is_interval(left) || reading.is_date(right) => (right, left),
            _ => (left, right),
        };
        if !is_interval(step) && !reading.is_date(date) && !reading.is_date(step) {
            return Err(Fault::NoNumber);
        }
        let (date, sign) = (reading.instant(date)?, if self == Self::Add { 1 } else { -1 });
        let (months, nanoseconds) = match *step {
            Datum::Interval { months, nanoseconds } => (months, nanoseconds),
            _ if self == Self::Subtract
                && let Ok(earlier) = reading.instant(step) =>
            {
                return days(date.nanoseconds_since(earlier)).map(Datum::Number);
            }
            _ => {
                let days =
                    reading.number(step).ok().and_then(|days| days.to_integer()).ok_or(Fault::NoDate)?;
                (0, i128::from(days) * Instant::NANOSECONDS_A_DAY)
            }
        };
        date.shifted(months * sign, nanoseconds * i128::from(sign)).map(Datum::Instant).ok_or(Fault::NoDate)
    }
}

impl Scalar {
    fn apply<'a>(self, argument: Datum<'a>, reading: Reading<'a>) -> Evaluated<'a> {
        Ok(match self {
            _ if argument.is_null() => Datum::Null,
            Self::Abs => {
                let number = reading.number(&argument)?;
                Datum::Number(if number.compare(&Exact::from(0)).is_lt() { number.negated() } else { number })
            }
            Self::Round { decimals } => Datum::Number(reading.number(&argument)?.rounded(decimals)),
            Self::Text => Datum::Text(reading.text(argument)),
            Self::Length => Datum::Short(reading.text(argument).chars().count() as f64),
            Self::Lower => Datum::Text(reading.text(argument).to_lowercase().into()),
            Self::Upper => Datum::Text(reading.text(argument).to_uppercase().into()),
            Self::Trim => Datum::Text(match reading.text(argument) {
                Cow::Borrowed(text) => text.trim_matches(' ').into(),
                Cow::Owned(text) => text.trim_matches(' ').to_owned().into(),
            }),
        })
    }
}
