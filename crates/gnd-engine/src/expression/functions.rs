//! The table of functions. A row is all there is to one: its signature, its evaluation and its SQL.

use std::borrow::Cow;

use gnd_core::Value;
use gnd_core::cell::Exact;

use super::Fault;
use super::datum::{Datum, Reading};
use super::evaluate::Evaluated;

/// It gives null if any argument is null.
#[derive(Debug)]
pub struct ScalarFunction {
    pub name: &'static str,
    /// How it is written, for a call with the wrong arguments.
    pub usage: &'static str,
    pub parameters: &'static [Parameter],
    /// How many arguments it takes. Those past its parameters are like the last.
    pub arity: std::ops::RangeInclusive<usize>,
    pub gives: Gives,
    evaluate: for<'a> fn(&[Datum<'a>], Reading<'a>) -> Evaluated<'a>,
    pub sql: InSql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// Any value, with each cell as it is written.
    Text,
    Number,
    /// A small whole number that is written out.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// A whole number of up to ten digits.
    Integer,
    /// A number in the unit of its first argument.
    Amount,
    /// Its first argument in another spelling, which is then read as that cell would be.
    Respelling,
    Text,
}

#[derive(Debug)]
pub enum InSql {
    /// `{0}` is the first argument. `dialects` has those that differ from the `usual`, by the key of their engine.
    Template {
        usual: &'static str,
        dialects: &'static [(&'static str, &'static str)],
        agrees_on: AgreesOn,
    },
    /// These two work on exact quotients, which no template can.
    Size,
    Rounded,
}

/// The texts for which every engine gives what gnd does. A row with another is rechecked.
#[derive(Clone, Copy, Debug)]
pub enum AgreesOn {
    Any,
    /// Any, if the engine counts code points.
    Unicode,
    Ascii,
}

const fn template(usual: &'static str, agrees_on: AgreesOn) -> InSql {
    InSql::Template { usual, dialects: &[], agrees_on }
}

pub static FUNCTIONS: &[ScalarFunction] = &[
    ScalarFunction {
        name: "abs",
        usage: "abs(x)",
        parameters: &[Parameter::Number],
        arity: 1..=1,
        gives: Gives::Amount,
        evaluate: |of, reading| match reading.is_in_doubles {
            true => Ok(Datum::Double(reading.float(&of[0])?.abs())),
            false => reading
                .number(&of[0])
                .map(|it| Datum::Number(if it.compare(&Exact::from(0)).is_lt() { it.negated() } else { it })),
        },
        sql: InSql::Size,
    },
    ScalarFunction {
        name: "round",
        usage: "round(x) or round(x, 2)",
        parameters: &[Parameter::Number, Parameter::Constant],
        arity: 1..=2,
        gives: Gives::Amount,
        evaluate: |of, reading| match of.get(1).and_then(Datum::as_short).unwrap_or(0.0) {
            _ if reading.is_in_doubles && reading.float(&of[0])?.is_infinite() => Ok(of[0].clone()),
            decimals => Ok(Datum::Number(reading.number(&of[0])?.rounded(decimals as i16))),
        },
        sql: InSql::Rounded,
    },
    ScalarFunction {
        name: "length",
        usage: "length(x)",
        parameters: &[Parameter::Text],
        arity: 1..=1,
        gives: Gives::Integer,
        evaluate: |of, reading| Ok(Datum::Short(reading.text(of[0].clone()).chars().count() as f64)),
        sql: template("length({0})", AgreesOn::Unicode),
    },
    ScalarFunction {
        name: "lower",
        usage: "lower(x)",
        parameters: &[Parameter::Text],
        arity: 1..=1,
        gives: Gives::Respelling,
        evaluate: |of, reading| Ok(Datum::Text(reading.text(of[0].clone()).to_lowercase().into())),
        sql: template("lower({0})", AgreesOn::Ascii),
    },
    ScalarFunction {
        name: "upper",
        usage: "upper(x)",
        parameters: &[Parameter::Text],
        arity: 1..=1,
        gives: Gives::Respelling,
        evaluate: |of, reading| Ok(Datum::Text(reading.text(of[0].clone()).to_uppercase().into())),
        sql: template("upper({0})", AgreesOn::Ascii),
    },
    ScalarFunction {
        name: "trim",
        usage: "trim(x)",
        parameters: &[Parameter::Text],
        arity: 1..=1,
        gives: Gives::Respelling,
        evaluate: |of, reading| match reading.text(of[0].clone()) {
            Cow::Borrowed(text) => Ok(Datum::Text(text.trim_matches(' ').into())),
            Cow::Owned(text) => Ok(Datum::Text(text.trim_matches(' ').to_owned().into())),
        },
        sql: template("trim(BOTH ' ' FROM {0})", AgreesOn::Any),
    },
];

impl ScalarFunction {
    /// What the argument at each position is.
    pub fn each_parameter(&self) -> impl Iterator<Item = Parameter> {
        self.parameters.iter().chain(self.parameters.last().into_iter().cycle()).copied()
    }

    pub(super) fn apply<'a>(&self, arguments: &[Datum<'a>], reading: Reading<'a>) -> Evaluated<'a> {
        if arguments.iter().any(Datum::is_null) {
            return Ok(Datum::Null);
        } else if arguments.iter().any(|it| matches!(it, Datum::Cell(Value::OPAQUE))) {
            return Err(Fault::TwoNumbers);
        }
        match ((self.evaluate)(arguments, reading)?, arguments, self.gives) {
            (Datum::Text(text), [Datum::Word(_), ..], Gives::Respelling) => Ok(Datum::Word(text)),
            (result, ..) => Ok(result),
        }
    }
}
