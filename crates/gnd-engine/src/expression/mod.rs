//! SQL's expressions, with its three-valued logic, over cells whose type no schema declares.

mod datum;
mod evaluate;
mod fold;
mod quick;
mod spelling;

use gnd_core::Value;
use gnd_core::cell::{DateFormat, Decimal, Instant};
use regex::Regex;

pub(crate) use self::fold::Total;
pub(crate) use self::quick::Quick;
use crate::{Comparator, Fold};

/// A condition, and what it needs to read cells.
#[derive(Clone, Debug)]
pub struct Formula {
    pub expression: Expression,
    pub date_format: Option<DateFormat>,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Column(usize),
    Literal(Literal),
    Compare(Box<[Self; 2]>, Comparator),
    Arithmetic(Box<[Self; 2]>, Operator),
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    IsNull(Box<Self>),
    /// Whether it is one of some texts. A list of anything else is an `Any` of comparisons.
    AmongTexts(Box<Self>, foldhash::HashSet<String>),
    /// Whether it is one of some numbers.
    AmongNumbers(Box<Self>, foldhash::HashSet<String>),
    Matches(Box<Self>, Regex),
    /// Pairs of a condition and a result, and the result otherwise.
    Case(Vec<[Self; 2]>, Box<Self>),
    Coalesce(Vec<Self>),
    Call(Scalar, Box<Self>),
}

#[derive(Clone, Debug)]
pub enum Literal {
    Null,
    Truth(bool),
    Number(Decimal),
    Text(String),
    Instant(Instant),
    Interval { months: i64, nanoseconds: i128 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A function of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Abs,
    Round {
        decimals: i16,
    },
    /// The value as text.
    Text,
    Length,
    Lower,
    Upper,
    Trim,
}

/// An aggregate over the values of `of` that are not null.
#[derive(Clone, Debug)]
pub struct Figure {
    pub fold: Fold,
    pub is_distinct: bool,
    pub of: Expression,
}

/// What a condition says of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    True,
    False,
    Unknown,
    Faulty(Fault),
}

/// Why an expression has no value. Of several, the least is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    NoNumber,
    NoDate,
    NoTruth,
    DivisionByZero,
}

impl Outcome {
    /// How a relation holds it. Unknown is null, and each fault is a number.
    #[inline]
    pub fn to_value(self) -> Value {
        match self {
            Self::True => Value::TRUE,
            Self::False => Value::FALSE,
            Self::Unknown => Value::NULL,
            Self::Faulty(fault) => Value::count(fault as usize),
        }
    }
}
