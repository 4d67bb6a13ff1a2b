//! An expression as a number, a date or a text.

use gnd_core::cell::{Decimal, Instant};
use gnd_engine::expression::{Constant, Expression, Gives, Operator};

use super::choice::Choice;
use super::classes::Addition;
use super::{Class, Compiler, Operand};
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, unsupported};
use crate::readings::{Fraction, Readings, SqlNumber, SqlTime, Text};

/// The date that it is for every row, if it is that simple.
pub(crate) fn constant_instant(expression: &Expression) -> Option<Instant> {
    match expression {
        Expression::Literal(Constant::Instant(instant)) => Some(*instant),
        Expression::Literal(Constant::Text(text)) => Instant::read(text, None).ok(),
        Expression::Arithmetic(sides, operator @ (Operator::Add | Operator::Subtract)) => {
            let &Expression::Literal(Constant::Interval { months, nanoseconds }) = &sides[1] else {
                return None;
            };
            let sign = if *operator == Operator::Add { 1 } else { -1 };
            constant_instant(&sides[0])?.shifted(months * sign, nanoseconds * i128::from(sign))
        }
        _ => None,
    }
}

fn sign(operator: Operator) -> char {
    if operator == Operator::Add { '+' } else { '-' }
}

impl Compiler<'_> {
    pub(crate) fn number(&self, expression: &Expression) -> Compiled<Fraction> {
        let readings = self.readings;
        let number = match expression {
            Expression::Column(at) => match (self.operand)(*at)? {
                Operand::Cell(cell) => readings.number_of_cell(&cell)?,
                Operand::Number(number) => number,
                Operand::Instant(_) => return unsupported("it reads a date as a number"),
            },
            Expression::Literal(Constant::Null) => {
                SqlNumber::integer(Inexact::sure(readings.dialect.cast("NULL", SqlType::Integer)), 1).into()
            }
            Expression::Literal(Constant::Number(number)) => readings.number_literal(number)?,
            Expression::Literal(Constant::Text(text)) if let Some(number) = Decimal::loose(text) => {
                readings.number_literal(&number)?
            }
            Expression::Arithmetic(sides, operator) => self.arithmetic(sides, *operator)?,
            Expression::Call(function, arguments)
                if matches!(function.gives, Gives::Integer | Gives::Amount) =>
            {
                self.number_of_call(function, arguments)?
            }
            Expression::Call(..) | Expression::Word(_) => {
                readings.number_of_text(self.text(expression)?.value)
            }
            _ if let Some(choice) = self.choice(expression)? => self.chosen_number(&choice)?,
            _ => return unsupported("it reads a number where there is none"),
        };
        number.under.iter().chain([&number.top]).try_for_each(|term| self.within_bounds(&term.value))?;
        Ok(number)
    }

    fn arithmetic(&self, sides: &[Expression; 2], operator: Operator) -> Compiled<Fraction> {
        let readings = self.readings;
        let (left, right) = match self.sum(sides, operator)? {
            Addition::OfNumbers => (self.number(&sides[0])?, self.number(&sides[1])?),
            Addition::Span => return readings.since(self.instant(&sides[0])?, self.instant(&sides[1])?),
            Addition::Step(..) => return unsupported("it reads a date as a number"),
        };
        match operator {
            Operator::Add | Operator::Subtract => readings.plus(left, sign(operator), right),
            Operator::Multiply => readings.times(left, right),
            Operator::Divide => readings.over(left, right),
            Operator::Remainder => readings.remainder(left, right),
        }
    }

    fn chosen_number(&self, choice: &Choice<'_>) -> Compiled<Fraction> {
        let numbers = choice.read(|it| self.number(it))?;
        let chosen = |terms: Vec<SqlNumber>, choose: &dyn Fn(Vec<Inexact>) -> Inexact| {
            let terms = self.readings.all_aligned(terms, 0)?;
            let (digits, is_integer) = (Readings::widest(&terms), terms.iter().all(|term| term.is_integer));
            let value = choose(terms.into_iter().map(|term| term.value).collect());
            let cast = |value: &str| self.readings.dialect.cast_to_decimal(value, digits);
            let value = if is_integer { value } else { value.map(cast) };
            Ok(SqlNumber { value, digits, is_integer })
        };
        let has_quotient = numbers.iter().any(|number| number.under.is_some());
        let (tops, unders) =
            numbers.into_iter().map(|it| (it.top, it.under.unwrap_or(SqlNumber::constant(1)))).unzip();
        let under =
            has_quotient.then(|| chosen(unders, &|values| choice.by_conditions(values))).transpose()?;
        Ok(Fraction { top: chosen(tops, &|values| choice.of(values))?, under })
    }

    pub(crate) fn instant(&self, expression: &Expression) -> Compiled<SqlTime> {
        let readings = self.readings;
        let moment = match expression {
            _ if let Some(instant) = constant_instant(expression) => readings.instant_literal(instant)?,
            Expression::Column(at) => match (self.operand)(*at)? {
                Operand::Cell(cell) => readings.instant_of_cell(&cell)?,
                Operand::Instant(moment) => moment,
                Operand::Number(_) => return unsupported("it reads a number as a date"),
            },
            Expression::Literal(Constant::Null) => {
                SqlTime { value: Inexact::sure(readings.dialect.cast("NULL", SqlType::Date)), is_day: true }
            }
            Expression::Arithmetic(sides, operator)
                if let Addition::Step(date, step) = self.sum(sides, *operator)? =>
            {
                match *step {
                    Expression::Literal(Constant::Interval { months, nanoseconds }) => {
                        let sign = if *operator == Operator::Add { 1 } else { -1 };
                        let signed = nanoseconds * i128::from(sign);
                        readings.shifted(self.instant(date)?, months * sign, signed)?
                    }
                    _ => readings.days_later(self.instant(date)?, sign(*operator), self.number(step)?)?,
                }
            }
            _ if let Some(choice) = self.choice(expression)? => {
                let moments = choice.read(|it| self.instant(it))?;
                let is_day = moments.iter().all(|moment| moment.is_day);
                let alike = |moment: SqlTime| if is_day { moment.value } else { moment.timestamp(readings) };
                SqlTime { value: choice.of(moments.into_iter().map(alike).collect()), is_day }
            }
            Expression::Call(function, arguments) if function.gives == Gives::Instant => {
                SqlTime { value: self.templated(function, arguments)?, is_day: false }
            }
            _ if self.classes(expression)? == [Class::Text] => {
                readings.parsed_instant(self.text(expression)?.value)
            }
            _ => return unsupported("it reads a date where there is none"),
        };
        self.within_bounds(&moment.value).map(|()| moment)
    }

    pub(crate) fn text(&self, expression: &Expression) -> Compiled<Text> {
        let readings = self.readings;
        let text: Text = match expression {
            _ if let Some(cell) = self.cell(expression)? => readings.text_of_cell(&cell)?,
            Expression::Literal(Constant::Null) => {
                Inexact::sure(readings.dialect.cast("NULL", SqlType::Text)).into()
            }
            Expression::Literal(Constant::Text(text)) => {
                Inexact::sure(readings.dialect.cast(&readings.literal(text)?, SqlType::Text)).into()
            }
            Expression::Word(of) => readings.spelling(self.text(of)?).into(),
            Expression::Call(function, arguments)
                if matches!(function.gives, Gives::Respelling | Gives::Text) =>
            {
                self.templated(function, arguments)?.into()
            }
            _ if let Some(choice) = self.choice(expression)? => {
                let texts = choice.read(|it| self.text(it))?;
                let may_be_odd = texts.iter().any(|text| text.may_be_odd);
                Text { value: choice.of(texts.into_iter().map(|text| text.value).collect()), may_be_odd }
            }
            _ => match self.classes(expression)?[..] {
                [Class::Number] => readings.spelt_number(self.number(expression)?)?.into(),
                [Class::Truth] => {
                    self.truth(expression)?.map(|truth| readings.dialect.cast(truth, SqlType::Text)).into()
                }
                _ => return unsupported("it reads a computed date as text"),
            },
        };
        self.within_bounds(&text.value).map(|()| text)
    }
}
