//! Evaluates an expression on one row. The parser has limited its depth.

use gnd_core::cell::{Decimal, NoDate};
use gnd_core::{Pool, Table, Value};

use super::currency::Currency;
use super::datum::{Datum, Reading};
use super::{Expression, Fault, Formula, Outcome};
use crate::Comparator;
use crate::expression::Gives;

pub(crate) type Evaluated<'a> = Result<Datum<'a>, Fault>;

impl Formula {
    pub(crate) fn reading<'a>(&'a self, pool: &'a Pool) -> Reading<'a> {
        Reading { pool, date_format: self.date_format.as_ref(), enums: &self.enums, is_in_doubles: false }
    }

    #[inline]
    pub(crate) fn of_row(&self, table: &Table, row: usize, pool: &Pool) -> Outcome {
        let reading = self.reading(pool);
        self.outcome(&|column| Ok(reading.cell(column, table.cell(row, column))), pool)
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
    /// Each comparison is judged exactly or in doubles by its own cells.
    #[inline]
    fn truth<'a>(
        &'a self,
        column: &impl Fn(usize) -> Evaluated<'a>,
        reading: Reading<'a>,
    ) -> Result<Option<bool>, Fault> {
        reading.as_the_cells_are(|reading| self.truth_as_read(column, reading))
    }

    fn truth_as_read<'a>(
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
                let is_computed = |side: &Self| {
                    matches!(side, Self::Arithmetic(..)) || side.argument_of(Gives::Amount).is_some()
                };
                if sides.iter().any(is_computed) {
                    let mut currency = Currency::default();
                    sides.iter().try_for_each(|side| currency.note_terms(side, column, reading))?;
                }
                Ok(Some(match comparator {
                    Comparator::Equal => reading.equal(&left, &right)?,
                    Comparator::Unequal => !reading.equal(&left, &right)?,
                    _ if reading.lacks_a_quantity(&left, &right) => return Ok(None),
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
                let Some(datum) = present(inner)? else { return Ok(None) };
                let is_open =
                    |datum| matches!(datum, &Datum::Cell(_)) && reading.date(datum) == Err(NoDate::Ambiguous);
                match texts.spellings.contains(&*reading.text(datum.clone())) {
                    false if texts.has_dates && is_open(&datum) => Err(Fault::TwoDates),
                    is_among => Ok(Some(is_among)),
                }
            }
            Self::AmongNumbers(inner, numbers) => {
                let Some(datum) = present(inner)? else { return Ok(None) };
                let number = match reading.is_in_doubles {
                    true => Decimal::from_float(reading.float(&datum)?),
                    false if matches!(datum, Datum::Double(_)) => return Err(Fault::NeedsDoubles),
                    false => reading.decimal(&datum)?,
                };
                Ok(Some(numbers.contains(&number.to_string())))
            }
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
            Self::Word(cell) => match value(cell)? {
                Datum::Null => Ok(Datum::Null),
                Datum::Cell(Value::OPAQUE) => Err(Fault::TwoNumbers),
                cell => Ok(Datum::Word(reading.text(cell))),
            },
            // This runs for each row, so the usual calls allocate nothing.
            Self::Call(function, arguments) => match &arguments[..] {
                [one] => function.apply(&[value(one)?], reading),
                [one, other] => function.apply(&[value(one)?, value(other)?], reading),
                all => function.apply(&all.iter().map(value).collect::<Result<Vec<_>, _>>()?, reading),
            },
            Self::Subquery(_) => Ok(Datum::Null),
            Self::Faulty(fault) => Err(*fault),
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
