//! Calls of the functions in the engine's [table](gnd_engine::expression::FUNCTIONS).

use gnd_engine::expression::{AgreesOn, Constant, Expression, Gives, InSql, Parameter, ScalarFunction};

use super::{Class, Compiler};
use crate::column::DbType;
use crate::dialect::SqlType;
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
            (InSql::AsNumber, [of])
                if let [Class::Truth | Class::Cell { kind: DbType::Truth, .. }] = self.classes(of)?[..] =>
            {
                Ok(SqlNumber::integer(
                    self.truth(of)?
                        .map(|truth| format!("CASE {truth} WHEN true THEN 1 WHEN false THEN 0 END")),
                    1,
                )
                .into())
            }
            (InSql::AsNumber, [of]) => self.number(of),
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

    /// A whole number from `least` on, as an integer. Engines disagree on any other.
    fn small(&self, number: &Expression, least: u32) -> Compiled<Inexact> {
        const MOST: u32 = 1_000_000;
        let [number, _] = self
            .readings
            .aligned([self.number(number)?.plain("counts with")?, SqlNumber::constant(MOST)], 0)?;
        let fits = format!("{0} BETWEEN {least} AND {MOST} AND {0} = floor({0})", number.value.sql);
        let guarded = |number: &str| {
            self.readings.dialect.cast(&format!("CASE WHEN {fits} THEN {number} END"), SqlType::Integer)
        };
        Ok(match number.value.sql.parse() {
            Ok(constant) if (least..=MOST).contains(&constant) => number.value,
            _ => number.value.map(guarded).rechecked_if(Logic::Sql(format!("NOT ({fits})"))),
        })
    }

    pub(super) fn templated(&self, function: &ScalarFunction, arguments: &[Expression]) -> Compiled<Inexact> {
        let readings = self.readings;
        let InSql::Template { usual, dialects, agrees_on } = function.sql else {
            return unsupported("it has no SQL");
        };
        let argument = |(argument, parameter): (&Expression, Parameter)| {
            match (parameter, argument) {
                (Parameter::Text, _) => {}
                (Parameter::Unit, Expression::Literal(Constant::Text(unit))) => {
                    return readings.literal(unit).map(Inexact::sure);
                }
                (Parameter::Date, _) => {
                    let time = self.instant(argument)?;
                    return Ok(Inexact { sql: time.as_time(readings), ..time.value });
                }
                (Parameter::Position | Parameter::Length, _) => {
                    return self.small(argument, u32::from(parameter == Parameter::Position));
                }
                _ => return Ok(self.number(argument)?.plain("passes on")?.value),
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
        let all = Vec::from_iter(values.iter().map(|value| value.sql.as_str())).join(", ");
        let filled = template.split(['{', '}']).enumerate().map(|(at, piece)| match piece.parse::<usize>() {
            Ok(position) if at % 2 == 1 => values.get(position).map_or("NULL", |value| &value.sql),
            _ if at % 2 == 1 => &all,
            _ => piece,
        });
        let recheck = Logic::any(values.iter().map(|value| value.recheck.clone()));
        Ok(Inexact { sql: filled.collect(), recheck })
    }
}
