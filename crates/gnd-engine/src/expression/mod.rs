//! SQL's expressions, with its three-valued logic, over cells whose type no schema declares.

mod arithmetic;
mod compare;
mod currency;
mod date_parts;
mod datum;
mod evaluate;
mod fold;
mod functions;
mod quick;
mod ranges;
mod spelling;
mod subquery;

use std::sync::{Arc, OnceLock};

use gnd_core::Value;
use gnd_core::cell::{DateFormat, Decimal, Instant};
use regex::Regex;

pub use self::date_parts::DATE_PARTS;
pub(crate) use self::fold::Total;
pub use self::functions::{
    AS_NUMBER, AS_TIME, AgreesOn, CONCATENATION, DEVIATION, FUNCTIONS, Gives, InSql, Parameter,
    ScalarFunction,
};
pub(crate) use self::ranges::overlaps;
pub use self::subquery::{SubqueryId, SubqueryValues, single_value};
use crate::Comparator;

/// A condition, and what it needs to read cells.
#[derive(Clone, Debug)]
pub struct Formula {
    pub expression: Expression,
    pub date_format: Option<DateFormat>,
    /// The columns of rows that are ordered, and that a database may declare as enums.
    pub enums: Vec<(usize, Labels)>,
}

/// The labels of an enum in their order. They are set when its table is opened, which is after its rules are read.
pub type Labels = Arc<OnceLock<Vec<String>>>;

/// The texts that a value is looked for among.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    pub spellings: foldhash::HashSet<String>,
    /// Whether one is a date, which a cell with two readings may or may not be.
    pub has_dates: bool,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Column(usize),
    Literal(Constant),
    Compare(Box<[Self; 2]>, Comparator),
    Arithmetic(Box<[Self; 2]>, Operator),
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    IsNull(Box<Self>),
    /// Whether it is one of some texts. A list of anything else is an `Any` of comparisons.
    AmongTexts(Box<Self>, Texts),
    /// Whether it is one of some numbers.
    AmongNumbers(Box<Self>, foldhash::HashSet<String>),
    Matches(Box<Self>, Regex),
    /// Pairs of a condition and a result, and the result otherwise.
    Case(Vec<[Self; 2]>, Box<Self>),
    Coalesce(Vec<Self>),
    /// A cell of a column of the type `text`, which is ordered as text whatever it spells.
    Word(Box<Self>),
    Call(&'static ScalarFunction, Vec<Self>),
    /// A value of other facts. It is [bound](Formula::bind) before any row is judged.
    Subquery(SubqueryId),
    /// What a subquery gave in place of a value.
    Faulty(Fault),
}

impl Expression {
    /// The first argument, if this is a call of a function that `gives` so.
    pub fn argument_of(&self, gives: Gives) -> Option<&Self> {
        let Self::Call(function, arguments) = self else { return None };
        arguments.first().filter(|_| function.gives == gives)
    }

    /// Those that it is made of.
    pub fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Column(_) | Self::Literal(_) | Self::Subquery(_) | Self::Faulty(_) => Vec::new(),
            Self::Compare(sides, _) | Self::Arithmetic(sides, _) => sides.iter_mut().collect(),
            Self::All(parts) | Self::Any(parts) | Self::Coalesce(parts) | Self::Call(_, parts) => {
                parts.iter_mut().collect()
            }
            Self::Not(inner)
            | Self::IsNull(inner)
            | Self::AmongTexts(inner, _)
            | Self::AmongNumbers(inner, _)
            | Self::Matches(inner, _)
            | Self::Word(inner) => vec![inner],
            Self::Case(branches, otherwise) => {
                branches.iter_mut().flatten().chain([&mut **otherwise]).collect()
            }
        }
    }
}

#[derive(Clone, Debug)]
pub enum Constant {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    Sum,
    Min,
    Max,
    Average,
    Median,
    /// The standard deviation of a sample.
    Deviation,
    /// The value of a subquery, which no row of the group decides. A baseline compares it as it does the others.
    Given,
}

/// An aggregate over the values of `of` that are not null.
#[derive(Clone, Debug)]
pub struct AggregateCall {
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
    /// Never an outcome: the comparison is judged again, in doubles.
    NeedsDoubles,
    /// A number is needed, and the cell has two readings.
    TwoNumbers,
    TwoDates,
    /// A date is needed, and the cell is a number such as a spreadsheet stores for one.
    SerialDay,
    /// A number is needed, and the cell has a unit.
    Unit,
    /// Two quantities have different units, or spellings that are not read.
    Unordered,
    /// An enum is ordered with a text that is none of its labels.
    NoLabel,
    NoNumber,
    NoDate,
    NoTime,
    NoTruth,
    DivisionByZero,
}

impl Fault {
    /// Those for which gnd cannot tell whether the rule holds. They stop the run, and the others break the rule.
    pub const REFUSED: [Self; 6] =
        [Self::TwoNumbers, Self::TwoDates, Self::SerialDay, Self::Unit, Self::Unordered, Self::NoLabel];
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
