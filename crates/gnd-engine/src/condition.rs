//! Three-valued conditions on one row.

use std::cmp::Ordering;

use foldhash::HashSet;
use gnd_core::calendar::{day_number, parse_date, parse_moment};
use gnd_core::{Number, Pool, Scalar, Value};

use crate::{Function, Reason};

/// True, false, or undecided for a reason.
pub type Truth = Result<bool, Reason>;

#[derive(Clone, Debug)]
pub enum Term {
    Column(usize),
    Literal(Value),
    Call(Function, Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
    Unequal,
}

impl Comparator {
    #[inline]
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
            Self::Unequal => order.is_ne(),
        }
    }
}

/// Which values, beside numbers, can be put in order. Equality is always by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collation {
    NumbersOnly,
    /// Texts, by code point.
    Texts,
    /// Texts, and booleans with false first.
    TextsAndBooleans,
    Dates,
    Moments,
    /// Moments, where one without an offset comes just before the same time in UTC.
    AllMoments,
}

#[derive(Clone, Debug)]
pub enum Condition {
    Compare(Term, Comparator, Term, Collation),
    OneOf(Term, HashSet<Value>),
    /// False if any part is; otherwise undecided if any part is.
    All(Vec<Condition>),
    /// True if any part is; otherwise undecided if any part is.
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// Whether the condition is decided, and has this value. Never undecided itself.
    Is(Box<Condition>, bool),
    /// Whether the condition is undecided.
    IsUndecided(Box<Condition>),
    Undecidable(Reason),
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

impl Condition {
    pub fn is(self, truth: bool) -> Self {
        Self::Is(Box::new(self), truth)
    }

    /// Holds where at least one of `conditions` is undecided.
    pub fn any_undecided(conditions: &[Self]) -> Self {
        Self::Any(conditions.iter().map(|condition| Self::IsUndecided(Box::new(condition.clone()))).collect())
    }

    /// Compares a column with a value, where at most numbers need ordering.
    pub fn column(column: usize, comparator: Comparator, value: Value) -> Self {
        Self::Compare(Term::Column(column), comparator, Term::Literal(value), Collation::NumbersOnly)
    }

    pub fn same(left: usize, right: usize) -> Self {
        Self::Compare(Term::Column(left), Comparator::Equal, Term::Column(right), Collation::NumbersOnly)
    }

    /// Its parts, if it only compares a column with a constant.
    pub fn on_one_column(&self) -> Option<(usize, Comparator, Value)> {
        match *self {
            Self::Compare(Term::Column(column), comparator, Term::Literal(value), Collation::NumbersOnly) => {
                Some((column, comparator, value))
            }
            _ => None,
        }
    }

    /// If it only compares two columns: those, and whether it holds of a number that is less than the other, equal to
    /// it, and greater.
    pub(crate) fn on_two_columns(&self) -> Option<([usize; 2], [bool; 3])> {
        let of = |inner: &Self, outcome: &dyn Fn(bool) -> bool| {
            inner.on_two_columns().map(|(columns, holds)| (columns, holds.map(outcome)))
        };
        match self {
            Self::Compare(Term::Column(left), comparator, Term::Column(right), _) => {
                let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
                Some(([*left, *right], orders.map(|order| comparator.accepts(order))))
            }
            Self::All(parts) | Self::Any(parts) if let [only] = &parts[..] => only.on_two_columns(),
            Self::Not(inner) => of(inner, &|holds| !holds),
            Self::Is(inner, truth) => of(inner, &|holds| holds == *truth),
            Self::IsUndecided(inner) => of(inner, &|_| false),
            _ => None,
        }
    }

    /// The same condition over rows whose columns stand elsewhere.
    pub fn with_columns(self, moved: &impl Fn(usize) -> usize) -> Self {
        let each = |parts: Vec<Self>| parts.into_iter().map(|part| part.with_columns(moved)).collect();
        match self {
            Self::Compare(left, comparator, right, collation) => {
                Self::Compare(left.with_columns(moved), comparator, right.with_columns(moved), collation)
            }
            Self::OneOf(term, values) => Self::OneOf(term.with_columns(moved), values),
            Self::All(parts) => Self::All(each(parts)),
            Self::Any(parts) => Self::Any(each(parts)),
            Self::Not(inner) => !inner.with_columns(moved),
            Self::Is(inner, truth) => inner.with_columns(moved).is(truth),
            Self::IsUndecided(inner) => Self::IsUndecided(Box::new(inner.with_columns(moved))),
            Self::Undecidable(_) => self,
        }
    }

    pub(crate) fn truth(&self, row: &impl Fn(usize) -> Value, pool: &Pool) -> Truth {
        match self {
            Self::Compare(left, comparator, right, collation) => {
                if let Some((left, right)) = left.float(row).zip(right.float(row)) {
                    return Ok(comparator.accepts(left.total_cmp(&right)));
                }
                let (left, right) = (left.operand(row, pool)?, right.operand(row, pool)?);
                let order = || collation.order(&left, &right, pool).ok_or(Reason::ValuesNotComparable);
                Ok(match comparator {
                    Comparator::Equal => left.equals(&right, pool),
                    Comparator::Unequal => !left.equals(&right, pool),
                    _ => comparator.accepts(order()?),
                })
            }
            Self::OneOf(term, values) => Ok(match term.operand(row, pool)? {
                TermValue::Stored(value) => values.contains(&value),
                TermValue::Computed(number) => {
                    pool.find_number(&number).is_some_and(|value| values.contains(&value))
                }
            }),
            Self::All(parts) => decided_by(false, parts, row, pool),
            Self::Any(parts) => decided_by(true, parts, row, pool),
            Self::Not(inner) => inner.truth(row, pool).map(|truth| !truth),
            Self::Is(inner, truth) => Ok(inner.truth(row, pool) == Ok(*truth)),
            Self::IsUndecided(inner) => Ok(inner.truth(row, pool).is_err()),
            Self::Undecidable(reason) => Err(*reason),
        }
    }
}

fn decided_by(decisive: bool, parts: &[Condition], row: &impl Fn(usize) -> Value, pool: &Pool) -> Truth {
    let mut otherwise = Ok(!decisive);
    for part in parts {
        match part.truth(row, pool) {
            Ok(truth) if truth == decisive => return Ok(decisive),
            undecided @ Err(_) => otherwise = otherwise.and(undecided),
            Ok(_) => {}
        }
    }
    otherwise
}

/// A computed number may be in no pool, so it cannot be a [`Value`].
enum TermValue {
    Stored(Value),
    Computed(Number),
}

impl TermValue {
    #[inline]
    fn number(&self, pool: &Pool) -> Option<Number> {
        match self {
            Self::Stored(value) => pool.as_number(*value),
            Self::Computed(number) => Some(number.clone()),
        }
    }

    #[inline]
    fn equals(&self, other: &Self, pool: &Pool) -> bool {
        match (self, other) {
            (Self::Stored(left), Self::Stored(right)) => left == right,
            _ => self.number(pool) == other.number(pool),
        }
    }
}

impl Term {
    /// The columns that the term reads, once for each time that it does.
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Column(column) => vec![*column],
            Self::Literal(_) => Vec::new(),
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::columns).collect(),
        }
    }

    /// Whether some numbers leave the term without a value.
    pub fn is_partial(&self) -> bool {
        matches!(self, Self::Call(function, arguments) if function.is_partial() || arguments.iter().any(Self::is_partial))
    }

    pub(crate) fn value(&self, row: &impl Fn(usize) -> Value, pool: &mut Pool) -> Result<Value, Reason> {
        Ok(match self.operand(row, pool)? {
            TermValue::Stored(value) => value,
            TermValue::Computed(number) => pool.number(&number),
        })
    }

    /// The value of a column or a literal that is an ordinary number, which most are.
    #[inline]
    fn float(&self, row: &impl Fn(usize) -> Value) -> Option<f64> {
        match self {
            Self::Column(column) => row(*column).as_f64(),
            Self::Literal(value) => value.as_f64(),
            Self::Call(..) => None,
        }
    }

    fn with_columns(self, moved: &impl Fn(usize) -> usize) -> Self {
        match self {
            Self::Column(column) => Self::Column(moved(column)),
            Self::Literal(_) => self,
            Self::Call(function, arguments) => Self::Call(
                function,
                arguments.into_iter().map(|argument| argument.with_columns(moved)).collect(),
            ),
        }
    }

    #[inline]
    fn operand(&self, row: &impl Fn(usize) -> Value, pool: &Pool) -> Result<TermValue, Reason> {
        match self {
            Self::Column(column) => Ok(TermValue::Stored(row(*column))),
            Self::Literal(value) => Ok(TermValue::Stored(*value)),
            Self::Call(function, arguments) => call(*function, arguments, row, pool).map(TermValue::Computed),
        }
    }
}

fn call(
    function: Function,
    arguments: &[Term],
    row: &impl Fn(usize) -> Value,
    pool: &Pool,
) -> Result<Number, Reason> {
    let number = |term: &Term| term.operand(row, pool)?.number(pool).ok_or(Reason::ValuesNotComparable);
    match arguments {
        [Term::Column(date)] if function == Function::Day => {
            pool.as_text(row(*date)).and_then(day_number).map(Number::from).ok_or(Reason::ValuesNotComparable)
        }
        [a] => function.apply(&[number(a)?]),
        [a, b] => function.apply(&[number(a)?, number(b)?]),
        _ => function.apply(&arguments.iter().map(number).collect::<Result<Vec<_>, _>>()?),
    }
}

impl Collation {
    #[inline]
    fn order(self, left: &TermValue, right: &TermValue, pool: &Pool) -> Option<Ordering> {
        if let (Some(left), Some(right)) = (left.number(pool), right.number(pool)) {
            return Some(left.cmp(&right));
        }
        let (TermValue::Stored(left), TermValue::Stored(right)) = (left, right) else { return None };
        match (self, pool.scalar(*left), pool.scalar(*right)) {
            (Self::TextsAndBooleans, Scalar::Boolean(left), Scalar::Boolean(right)) => Some(left.cmp(&right)),
            (Self::Texts | Self::TextsAndBooleans, Scalar::Text(left), Scalar::Text(right)) => {
                Some(left.cmp(&right))
            }
            (Self::Dates, Scalar::Text(left), Scalar::Text(right)) => {
                Some(parse_date(&left)?.cmp(&parse_date(&right)?))
            }
            (Self::Moments, Scalar::Text(left), Scalar::Text(right)) => {
                let (left, right) = (parse_moment(&left)?, parse_moment(&right)?);
                (left.has_offset == right.has_offset).then(|| left.microseconds.cmp(&right.microseconds))
            }
            (Self::AllMoments, Scalar::Text(left), Scalar::Text(right)) => {
                let place = |text| parse_moment(text).map(|moment| (moment.microseconds, moment.has_offset));
                Some(place(&left)?.cmp(&place(&right)?))
            }
            _ => None,
        }
    }
}
