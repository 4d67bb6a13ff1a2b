//! `cast`, `::` and `extract`.

use gnd_core::cell::{Decimal, Instant};
use gnd_core::words::quoted;
use gnd_engine::expression::{AS_NUMBER, AS_TIME, Constant, DATE_PARTS, Expression, FUNCTIONS, Operator};
use gnd_facts::Form;
use sqlparser::ast::{BinaryOperator, DataType, Expr};

use super::translate::{Sort, Translator, Typed};
use crate::rule_file::syntax::listed_in_full;

const TYPES: &str =
    "the types are `text`, `integer`, `number`, `decimal(p, s)`, `boolean`, `date` and `timestamp`";

fn whole(number: u32) -> Expression {
    Expression::Literal(Constant::Number(Decimal::Short(number.into())))
}

/// A call of one of the table's own functions.
fn call(name: &str, arguments: Vec<Expression>) -> Option<Expression> {
    Some(Expression::Call(FUNCTIONS.iter().find(|function| function.name == name)?, arguments))
}

impl Translator<'_, '_, '_> {
    /// A value that is not of the type breaks the rule, as any cell does where a number or a date is needed.
    pub(super) fn cast(&mut self, of: &Expr, to: &DataType) -> Option<Typed> {
        let written = to.to_string().to_lowercase();
        let (name, sizes) = written.split_once('(').unwrap_or((&written, ""));
        let sizes: Vec<u32> = sizes.split([',', ')']).filter_map(|size| size.trim().parse().ok()).collect();
        Some(match (name, &sizes[..]) {
            ("text" | "varchar" | "string" | "character", []) => {
                (Expression::Word(self.as_written(of)?.into()), Sort::Text)
            }
            ("integer" | "int" | "bigint" | "smallint" | "int2" | "int4" | "int8" | "int64", [])
            | ("numeric" | "decimal", [_]) => (call("round", vec![self.as_number(of)?])?, Sort::Number),
            ("numeric" | "decimal", &[_, scale @ ..=1000]) => {
                (call("round", vec![self.as_number(of)?, whole(scale)])?, Sort::Number)
            }
            ("number" | "numeric" | "decimal" | "double" | "float" | "float8" | "float64" | "real", []) => {
                (self.as_number(of)?, Sort::Number)
            }
            ("boolean" | "bool", []) => {
                let (mut value, _) = self.typed(of)?;
                self.read_as(&mut value, Form::Filled);
                (Expression::Not(Expression::Not(value.into()).into()), Sort::Truth)
            }
            ("date", []) => {
                let day = Expression::Literal(Constant::Text("day".into()));
                (call("date_trunc", vec![day, self.of_sort(of, Sort::Date)?])?, Sort::Date)
            }
            ("timestamp" | "timestamptz" | "datetime", []) => self.scalar(&AS_TIME, &[of])?,
            _ => return self.refuse(name, format!("rules cannot cast to {}", quoted(&written)), TYPES),
        })
    }

    fn as_number(&mut self, of: &Expr) -> Option<Expression> {
        let (mut value, sort) = self.typed(of)?;
        if matches!(sort, Sort::Date | Sort::Interval) {
            let help = "use `extract`, or subtract two dates for the days between them";
            return self.refuse("", format!("{} is no number", sort.spoken()), help);
        }
        self.read_as(&mut value, Form::Measured);
        Some(Expression::Call(&AS_NUMBER, vec![value]))
    }

    pub(super) fn extract(&mut self, part: &str, mut of: &Expr) -> Option<Typed> {
        while let Expr::Nested(inner) = of {
            of = inner;
        }
        let is_a_difference =
            matches!(of, Expr::BinaryOp { op: BinaryOperator::Minus, .. }) && self.typed(of)?.1 != Sort::Date;
        let days = match DATE_PARTS.iter().find(|known| known.name == part) {
            None if part != "epoch" => {
                let parts = listed_in_full(DATE_PARTS.iter().map(|known| known.name).chain(["epoch"]));
                return self.refuse(
                    part,
                    format!("a date has no part {}", quoted(part)),
                    format!("the parts are {parts}"),
                );
            }
            Some(_) if is_a_difference => {
                let help = "two dates differ by a number of days, so compare `a - b` itself; to step back, subtract an `interval`";
                return self.refuse(part, "this takes a part of a date, and a difference is none", help);
            }
            Some(function) => return self.scalar(function, &[of]),
            None if is_a_difference => self.typed(of)?.0,
            None => {
                let start = Expression::Literal(Constant::Instant(Instant::since_epoch(0, false)?));
                Expression::Arithmetic(Box::new([self.of_sort(of, Sort::Date)?, start]), Operator::Subtract)
            }
        };
        Some((Expression::Arithmetic(Box::new([days, whole(86_400)]), Operator::Multiply), Sort::Number))
    }
}
