//! Calls of the functions in the engine's [table](gnd_engine::expression::FUNCTIONS).

use gnd_engine::expression::{AgreesOn, Constant, Expression, Gives, InSql, Parameter, ScalarFunction};

use super::Compiler;
use crate::logic::{Compiled, Inexact, Logic, unsupported};
use crate::readings::{Fraction, SqlNumber};

impl Compiler<'_> {
    pub(super) fn number_of_call(
        &self,
        function: &ScalarFunction,
        arguments: &[Expression],
    ) -> Compiled<Fraction> {
        match (&function.sql, arguments) {
            (InSql::Size, [of]) => {
                self.number(of).map(|it| Fraction { top: self.readings.size(it.top), ..it })
            }
            (InSql::Rounded, [of]) => self.readings.rounded(self.number(of)?, 0),
            (InSql::Rounded, [of, Expression::Literal(Constant::Number(decimals))]) => {
                self.readings.rounded(self.number(of)?, decimals.to_float() as i16)
            }
            _ if function.gives == Gives::Integer => {
                Ok(SqlNumber::integer(self.templated(function, arguments)?, 10).into())
            }
            _ => unsupported(format!("the digits of `{}` are not known", function.name)),
        }
    }

    pub(super) fn templated(&self, function: &ScalarFunction, arguments: &[Expression]) -> Compiled<Inexact> {
        let readings = self.readings;
        let InSql::Template { usual, dialects, agrees_on } = function.sql else {
            return unsupported("it has no SQL");
        };
        let argument = |(argument, parameter): (&Expression, Parameter)| {
            if parameter != Parameter::Text {
                return Ok(self.number(argument)?.plain("passes on")?.value);
            }
            let text = readings.spelling(self.text(argument)?);
            Ok(match agrees_on {
                AgreesOn::Any => text,
                AgreesOn::Unicode => readings.by_code_points(text),
                AgreesOn::Ascii => readings.only_ascii(text).map(|text| readings.dialect.binary(text)),
            })
        };
        let values: Vec<Inexact> =
            arguments.iter().zip(function.each_parameter()).map(argument).collect::<Compiled<_>>()?;
        let template =
            dialects.iter().find(|(key, _)| *key == readings.dialect.key()).map_or(usual, |it| it.1);
        // One pass, since an argument may hold braces itself.
        let filled = template.split(['{', '}']).enumerate().map(|(at, piece)| match piece.parse::<usize>() {
            Ok(position) if at % 2 == 1 => values.get(position).map_or("NULL", |value| &value.sql),
            _ => piece,
        });
        let recheck = Logic::any(values.iter().map(|value| value.recheck.clone()));
        Ok(Inexact { sql: filled.collect(), recheck })
    }
}
