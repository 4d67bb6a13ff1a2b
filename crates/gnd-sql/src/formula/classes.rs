//! What an expression may give, which decides how it is compared.

use gnd_core::cell::{Instant, NoDate};
use gnd_engine::expression::{Constant, Expression, Gives, Operator};

use super::{Compiler, Operand};
use crate::column::DbType;
use crate::logic::TOO_LARGE;
use crate::logic::{Compiled, Inexact, unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Cell {
        kind: DbType,
        is_verbatim: bool,
    },
    Number,
    /// Computed, and so perhaps a date.
    Text,
    /// A constant that is no date.
    Word,
    /// A text constant that is a date.
    SpeltDate,
    Instant,
    Truth,
    Interval,
}

impl Class {
    fn is_instant(self) -> bool {
        matches!(
            self,
            Self::Instant | Self::SpeltDate | Self::Cell { kind: DbType::Date | DbType::Time { .. }, .. }
        )
    }

    fn may_be_instant(self) -> bool {
        self.is_instant() || matches!(self, Self::Text | Self::Cell { kind: DbType::Text, .. })
    }
}

/// What a `+` or a `-` does. Rows for which it does something else need a recheck.
pub(super) enum Addition<'e> {
    OfNumbers,
    /// The days between two dates.
    Span,
    /// A date, and the interval or the days that it moves by.
    Step(&'e Expression, &'e Expression),
}

impl Compiler<'_> {
    /// Empty for null.
    pub(crate) fn classes(&self, expression: &Expression) -> Compiled<Vec<Class>> {
        self.within_bounds(&Inexact::sure(""))?;
        Ok(vec![match expression {
            Expression::Column(at) => match (self.operand)(*at)? {
                Operand::Cell(cell) => Class::Cell { kind: cell.kind, is_verbatim: cell.is_verbatim },
                Operand::Number(_) => Class::Number,
                Operand::Instant(_) => Class::Instant,
            },
            Expression::Literal(Constant::Null) => return Ok(Vec::new()),
            Expression::Literal(Constant::Number(_)) => Class::Number,
            Expression::Literal(Constant::Text(text)) if Instant::read(text, None) == Err(NoDate::Unlike) => {
                Class::Word
            }
            Expression::Literal(Constant::Text(_)) => Class::SpeltDate,
            Expression::Literal(Constant::Instant(_)) => Class::Instant,
            Expression::Literal(Constant::Interval { .. }) => Class::Interval,
            Expression::Arithmetic(sides, operator) => match self.sum(sides, *operator)? {
                Addition::Step(..) => Class::Instant,
                Addition::OfNumbers | Addition::Span => Class::Number,
            },
            Expression::Call(function, _) if matches!(function.gives, Gives::Integer | Gives::Amount) => {
                Class::Number
            }
            Expression::Call(function, _) if function.gives == Gives::Instant => Class::Instant,
            Expression::Subquery(_) | Expression::Faulty(_) => return unsupported("a subquery has no value"),
            Expression::Call(..) | Expression::Word(_) => Class::Text,
            Expression::Case(branches, otherwise) => {
                return self.any_of(branches.iter().map(|it| &it[1]).chain([&**otherwise]));
            }
            Expression::Coalesce(parts) => return self.any_of(parts.iter()),
            _ => Class::Truth,
        }])
    }

    fn any_of<'e>(&self, results: impl Iterator<Item = &'e Expression>) -> Compiled<Vec<Class>> {
        const MAX_CLASSES: usize = 32;
        let mut all = Vec::new();
        for result in results {
            let new: Vec<Class> =
                self.classes(result)?.into_iter().filter(|class| !all.contains(class)).collect();
            all.extend(new);
        }
        if all.len() > MAX_CLASSES { unsupported(TOO_LARGE) } else { Ok(all) }
    }

    pub(super) fn sum<'e>(
        &self,
        [left, right]: &'e [Expression; 2],
        operator: Operator,
    ) -> Compiled<Addition<'e>> {
        let (one, other) = (self.classes(left)?, self.classes(right)?);
        let has = |classes: &[Class], test: fn(Class) -> bool| classes.iter().copied().any(test);
        let (is_date, is_step) = (has(&one, Class::is_instant), other.contains(&Class::Interval));
        Ok(match operator {
            Operator::Add if one.contains(&Class::Interval) || has(&other, Class::is_instant) => {
                Addition::Step(right, left)
            }
            Operator::Subtract
                if has(&other, Class::is_instant) || is_date && has(&other, Class::may_be_instant) =>
            {
                Addition::Span
            }
            Operator::Add | Operator::Subtract if is_date || is_step => Addition::Step(left, right),
            _ => Addition::OfNumbers,
        })
    }
}
