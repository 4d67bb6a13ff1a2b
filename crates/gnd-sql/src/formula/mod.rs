//! A rule's expressions in SQL. It follows the evaluator's own rules, which take a value's type from what it meets.
//!
//! A row on which the evaluator would find a fault always needs a recheck, so SQL never has to name one.

mod calls;
mod choice;
mod classes;
mod compare;
mod strict;
mod values;

use std::cell::Cell as Counter;

use gnd_core::cell::{Decimal, plain_truth};
use gnd_engine::expression::{Constant, Expression};

pub(crate) use self::classes::Class;
pub(crate) use self::compare::sign;
pub(crate) use self::strict::deciding_columns;
pub(crate) use self::values::constant_instant;
use crate::cell::Cell;
use crate::column::DbType;
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, Logic, TOO_LARGE, unsupported, when};
use crate::readings::{Fraction, Readings, SqlTime};

/// Guards repeat their operands, so nesting multiplies both of these.
const MAX_STEPS: usize = 20_000;
const MAX_BYTES: usize = 60_000;

/// What a column of an expression stands for.
#[derive(Clone)]
pub(crate) enum Operand {
    Cell(Cell),
    Number(Fraction),
    Instant(SqlTime),
}

pub(crate) struct Compiler<'a> {
    readings: Readings,
    operand: &'a dyn Fn(usize) -> Compiled<Operand>,
    steps: Counter<usize>,
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(readings: Readings, operand: &'a dyn Fn(usize) -> Compiled<Operand>) -> Self {
        Self { readings, operand, steps: Counter::new(0) }
    }

    fn within_bounds(&self, value: &Inexact) -> Compiled<()> {
        self.steps.set(self.steps.get() + 1);
        let is_too_large =
            self.steps.get() > MAX_STEPS || value.sql.len() + value.recheck.bare().len() > MAX_BYTES;
        if is_too_large { unsupported(TOO_LARGE) } else { Ok(()) }
    }

    /// The cell, if the expression is no more than one.
    pub(crate) fn cell(&self, expression: &Expression) -> Compiled<Option<Cell>> {
        let Expression::Column(at) = expression else { return Ok(None) };
        Ok(if let Operand::Cell(cell) = (self.operand)(*at)? { Some(cell) } else { None })
    }

    pub(crate) fn truth(&self, expression: &Expression) -> Compiled<Inexact> {
        let readings = self.readings;
        let truth = match expression {
            Expression::Literal(Constant::Null) => {
                Inexact::sure(readings.dialect.cast("NULL", SqlType::Truth))
            }
            Expression::Literal(Constant::Truth(truth)) => Inexact::sure(truth.to_string()),
            // A subquery may give null.
            Expression::Compare(sides, _)
                if let [Expression::Literal(Constant::Null), other]
                | [other, Expression::Literal(Constant::Null)] = &**sides =>
            {
                self.is_null(other)?.map(|_| readings.dialect.cast("NULL", SqlType::Truth))
            }
            Expression::Compare(sides, comparator) => self.compare(sides, *comparator)?,
            Expression::All(parts) => self.joined(parts, false)?,
            Expression::Any(parts) => self.joined(parts, true)?,
            Expression::Not(inner) => self.truth(inner)?.map(|inner| format!("(NOT {inner})")),
            Expression::IsNull(inner) => self.is_null(inner)?,
            Expression::AmongTexts(inner, texts) => {
                // An odd cell is a date or a truth value in any spelling, so it can be none but those.
                let may_be_meant =
                    texts.has_dates || texts.spellings.iter().any(|text| plain_truth(text).is_some());
                let text = self.text(inner)?;
                let text = if may_be_meant { readings.spelling(text) } else { text.value };
                let literals = texts.spellings.iter().map(|text| readings.literal(text));
                let mut texts = literals.collect::<Compiled<Vec<_>>>()?;
                texts.sort();
                text.map(|text| format!("({text} IN ({}))", texts.join(", ")))
            }
            Expression::AmongNumbers(inner, numbers) => {
                let mut numbers: Vec<&String> = numbers.iter().collect();
                numbers.sort();
                let numbers = numbers.into_iter().filter_map(|it| Decimal::plain(it)).collect::<Vec<_>>();
                self.among_numbers(inner, &numbers)?
            }
            Expression::Matches(inner, regex) => {
                readings.matches(readings.spelling(self.text(inner)?), regex.as_str())?
            }
            _ if let Some(choice) = self.choice(expression)? => choice.of(choice.read(|it| self.truth(it))?),
            _ if let Some(cell @ Cell { kind: DbType::Truth, .. }) = self.cell(expression)? => cell.value(),
            _ => readings.parsed_truth(self.text(expression)?.value),
        };
        self.within_bounds(&truth).map(|()| truth)
    }

    /// A part that is sure to settle the whole takes the others out of recheck.
    fn joined(&self, parts: &[Expression], settling: bool) -> Compiled<Inexact> {
        let parts = parts.iter().map(|part| self.truth(part)).collect::<Compiled<Vec<_>>>()?;
        let recheck = Logic::any(parts.iter().map(|part| part.recheck.clone()));
        let settles = |part: &Inexact| {
            when!("{}{}", if settling { "" } else { "NOT " }, part.sql).and(part.recheck.fails())
        };
        let settled = Logic::any(parts.iter().filter(|part| part.recheck != recheck).map(settles));
        let sqls = parts.iter().map(|part| &part.sql[..]);
        let sql = sqls.collect::<Vec<_>>().join(if settling { " OR " } else { " AND " });
        Ok(Inexact { sql: format!("({sql})"), recheck: recheck.and(settled.fails()) })
    }

    pub(crate) fn is_null(&self, expression: &Expression) -> Compiled<Inexact> {
        if let Some(cell) = self.cell(expression)? {
            return Ok(Inexact { sql: format!("({})", cell.absent().bare()), recheck: cell.recheck });
        }
        if let Some(choice) = self.choice(expression)? {
            let is_null = choice.by_conditions(choice.read(|it| self.is_null(it))?);
            return self.within_bounds(&is_null).map(|()| is_null);
        }
        let value = match self.classes(expression)?[..] {
            [] => return Ok(Inexact::sure("true")),
            _ if matches!(expression, Expression::Literal(_)) => return Ok(Inexact::sure("false")),
            [Class::Number] => self.number(expression)?.presence(),
            [Class::Instant] => self.instant(expression)?.value,
            [Class::Truth] => self.truth(expression)?,
            _ => self.text(expression)?.value,
        };
        Ok(value.map(|value| format!("({value} IS NULL)")))
    }
}
