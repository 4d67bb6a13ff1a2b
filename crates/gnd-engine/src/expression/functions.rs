//! The table of functions. A row is all there is to one: its signature, its evaluation and its SQL.

use std::borrow::Cow;

use gnd_core::Value;
use gnd_core::cell::{Decimal, Exact, Instant};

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
    pub(super) evaluate: for<'a> fn(&[Datum<'a>], Reading<'a>) -> Evaluated<'a>,
    pub sql: InSql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// Any value, with each cell as it is written.
    Text,
    Number,
    /// A small whole number that is written out.
    Constant,
    /// A whole number from 1, which need not be written out.
    Position,
    /// The same, from 0.
    Length,
    Date,
    /// One of [`Instant::UNITS`], in quotes.
    Unit,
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
    Instant,
}

#[derive(Debug)]
pub enum InSql {
    /// `{0}` is the first argument, and `{*}` all of them. `dialects` has those that differ from the `usual`, by the key of their engine.
    Template {
        usual: &'static str,
        dialects: &'static [(&'static str, &'static str)],
        agrees_on: AgreesOn,
    },
    /// These work on exact quotients, which no template can.
    Size,
    Rounded,
    AsNumber,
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
    ScalarFunction {
        name: "substr",
        usage: "substr(x, 1, 3), where the first character is at 1; for the last three, substr(x, length(x) - 2)",
        parameters: &[Parameter::Text, Parameter::Position, Parameter::Length],
        arity: 2..=3,
        gives: Gives::Text,
        evaluate: |of, reading| {
            let whole = |datum| reading.number(datum)?.to_integer().ok_or(Fault::NoNumber);
            let start = whole(&of[1])?;
            let end =
                of.get(2).map(whole).transpose()?.map_or(i64::MAX, |length| start.saturating_add(length));
            let text = reading.text(of[0].clone());
            let kept = (1..end).zip(text.chars()).filter(|&(position, _)| position >= start);
            Ok(Datum::Text(kept.map(|(_, character)| character).collect()))
        },
        sql: template("substr({*})", AgreesOn::Unicode),
    },
    ScalarFunction {
        name: "replace",
        usage: "replace(x, 'old', 'new')",
        parameters: &[Parameter::Text],
        arity: 3..=3,
        gives: Gives::Text,
        evaluate: |of, reading| {
            let [text, old, new] = [0, 1, 2].map(|at| reading.text(of[at].clone()));
            Ok(Datum::Text(if old.is_empty() { text } else { text.replace(&*old, &new).into() }))
        },
        sql: InSql::Template {
            usual: "replace({*})",
            // It would find an empty text between any two characters.
            dialects: &[("trino", "CASE WHEN {1} = '' AND {2} IS NOT NULL THEN {0} ELSE replace({*}) END")],
            agrees_on: AgreesOn::Unicode,
        },
    },
    ScalarFunction {
        name: "date_trunc",
        usage: "date_trunc('month', x), with a unit from 'year' to 'second'",
        parameters: &[Parameter::Unit, Parameter::Date],
        arity: 2..=2,
        gives: Gives::Instant,
        evaluate: |of, reading| {
            let start = reading.instant(&of[1])?.truncated(&reading.text(of[0].clone()));
            start.map(Datum::Instant).ok_or(Fault::NoDate)
        },
        sql: InSql::Template {
            usual: "date_trunc({*})",
            dialects: &[("duckdb", "CAST(date_trunc({*}) AS timestamp)")],
            agrees_on: AgreesOn::Any,
        },
    },
];

/// `a || b`.
pub static CONCATENATION: ScalarFunction = ScalarFunction {
    name: "||",
    usage: "a || b",
    parameters: &[Parameter::Text],
    arity: 2..=2,
    gives: Gives::Text,
    evaluate: |of, reading| Ok(Datum::Text(reading.text(of[0].clone()) + reading.text(of[1].clone()))),
    sql: template("({0} || {1})", AgreesOn::Any),
};

/// A cast to a number. A truth value is 1 or 0.
pub static AS_NUMBER: ScalarFunction = ScalarFunction {
    name: "cast",
    usage: "cast(x as number)",
    parameters: &[Parameter::Number],
    arity: 1..=1,
    gives: Gives::Amount,
    evaluate: |of, reading| match of[0] {
        Datum::Truth(true) | Datum::Cell(Value::TRUE) => Ok(Datum::Short(1.0)),
        Datum::Truth(false) | Datum::Cell(Value::FALSE) => Ok(Datum::Short(0.0)),
        _ if reading.is_in_doubles => Datum::of_float(reading.float(&of[0])?),
        _ => reading.number(&of[0]).map(Datum::Number),
    },
    sql: InSql::AsNumber,
};

/// A cast to a time.
pub static AS_TIME: ScalarFunction = ScalarFunction {
    name: "cast",
    usage: "cast(x as timestamp)",
    parameters: &[Parameter::Date],
    arity: 1..=1,
    gives: Gives::Instant,
    evaluate: |of, reading| Ok(Datum::Instant(Instant { is_zoned: false, ..reading.instant(&of[0])? })),
    sql: template("{0}", AgreesOn::Any),
};

/// A standard deviation from what a database can give exactly: a count, a sum, and a sum of squares.
pub static DEVIATION: ScalarFunction = ScalarFunction {
    name: "stddev",
    usage: "stddev(x)",
    parameters: &[Parameter::Number],
    arity: 3..=3,
    gives: Gives::Amount,
    evaluate: |of, reading| {
        let [count, sum, squares] = [0, 1, 2].map(|at| reading.number(&of[at]));
        deviation(&count?, &sum?, &squares?)
    },
    sql: template("NULL", AgreesOn::Any),
};

/// That of a sample, to the 15 digits that a number keeps without being taken for a double.
pub(super) fn deviation<'a>(count: &Exact, sum: &Exact, squares: &Exact) -> Evaluated<'a> {
    let spread = count.times(squares).plus(&sum.times(sum).negated());
    let Some(variance) = spread.over(&count.times(&count.plus(&Exact::from(-1)))) else {
        return Ok(Datum::Null);
    };
    let root = Decimal::loose(&format!("{:.14e}", variance.to_float().sqrt()));
    root.as_ref().and_then(Exact::new).map(Datum::Number).ok_or(Fault::NoNumber)
}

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
