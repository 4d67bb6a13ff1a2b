//! Whether a group that broke a rule in the base breaks it further in the head.
//!
//! An aggregate may move towards a bound that it misses. Any other change of an aggregate that decides the failure is for the worse.

use std::cell::Cell;

use gnd_core::{Pool, Value};

use crate::Comparator;
use crate::expression::{AggregateCall, Constant, Expression, Formula, Outcome, Total};

/// The moves that would make a failure worse, as bits.
const RISE: u8 = 1;
const FALL: u8 = 2;

/// Where the rows of a [summary](crate::Plan::summarise) hold their aggregates.
#[derive(Clone, Debug, Default)]
pub struct Aggregates {
    pub(crate) start: usize,
    /// Each as it is written.
    pub labels: Vec<String>,
    /// For each, whether the first of two cells is less than the second.
    pub(crate) orders: Vec<Formula>,
    /// In a base, whether they were taken in another window. Then no change of one is for the better.
    pub are_of_other_rows: bool,
}

/// One aggregate of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Measure {
    /// As nearly as a cell can hold it.
    pub shown: Value,
    /// A digest of the whole aggregate if `shown` is less than that, and else null.
    pub digest: Value,
}

/// `test` with another expression.
fn asking(expression: Expression, test: &Formula) -> Formula {
    Formula { expression, ..test.clone() }
}

impl Aggregates {
    pub fn new(start: usize, labels: Vec<String>, aggregates: &[AggregateCall], test: &Formula) -> Self {
        let blank = asking(Expression::Literal(Constant::Null), test);
        let order = |aggregate: &AggregateCall| {
            let sides = [0, 1].map(Expression::Column).map(|cell| match aggregate.of {
                Expression::Word(_) => Expression::Word(cell.into()),
                _ => cell,
            });
            asking(Expression::Compare(sides.into(), Comparator::Less), &blank)
        };
        Self { start, labels, orders: aggregates.iter().map(order).collect(), are_of_other_rows: false }
    }

    /// For the rows of a base, which need hold only the aggregates and then their digests.
    pub fn stored(start: usize, labels: Vec<String>) -> Self {
        Self { start, labels, ..Self::default() }
    }
}

pub(crate) fn possible_moves(before: Measure, now: Measure, order: &Formula, pool: &Pool) -> u8 {
    if before.digest == now.digest && (before.shown == now.shown || now.digest != Value::NULL) {
        return 0;
    }
    let cells = [before.shown, now.shown].map(|it| if it == Value::ELLIPSIS { Value::NULL } else { it });
    let is_less = |first: usize| order.outcome(&|column| Total::of_cell(cells[column ^ first]).exact, pool);
    match [0, 1].map(is_less) {
        [Outcome::True, _] => RISE,
        [_, Outcome::True] => FALL,
        [Outcome::False, Outcome::False] if before.digest == now.digest => 0,
        _ => RISE | FALL,
    }
}

/// The test of a summary, taken apart at its `and`, `or` and `not`.
pub(crate) struct GroupTest {
    formula: Formula,
    /// What the formula must give.
    wanted: Outcome,
    form: TestForm,
}

enum TestForm {
    Parts(Vec<GroupTest>),
    /// An aggregate is ordered against `bound`, which is one unless it reads an aggregate too.
    Bounded {
        aggregate: usize,
        harmful: u8,
        bound: Formula,
    },
    Other,
}

impl GroupTest {
    /// The columns of `test` are aggregates from `start` on.
    pub(crate) fn new(test: &Formula, start: usize) -> Self {
        Self::of(&test.expression, true, &asking(Expression::Literal(Constant::Null), test), start)
    }

    fn of(expression: &Expression, is_wanted: bool, blank: &Formula, start: usize) -> Self {
        let bounded = |side: &Expression, bound: &Expression, must_be_low: bool| match *side {
            Expression::Column(aggregate) if aggregate >= start => Some(TestForm::Bounded {
                aggregate,
                harmful: if must_be_low == is_wanted { RISE } else { FALL },
                bound: asking(Expression::IsNull(bound.clone().into()), blank),
            }),
            _ => None,
        };
        let form = match expression {
            Expression::Not(inner) => return Self::of(inner, !is_wanted, blank, start),
            Expression::All(parts) | Expression::Any(parts) => {
                TestForm::Parts(parts.iter().map(|part| Self::of(part, is_wanted, blank, start)).collect())
            }
            Expression::Compare(_, Comparator::Equal | Comparator::Unequal) => TestForm::Other,
            Expression::Compare(sides, comparator) => {
                let [left, right] = &**sides;
                let is_less = matches!(comparator, Comparator::Less | Comparator::AtMost);
                bounded(left, right, is_less)
                    .or_else(|| bounded(right, left, !is_less))
                    .unwrap_or(TestForm::Other)
            }
            _ => TestForm::Other,
        };
        let wanted = if is_wanted { Outcome::True } else { Outcome::False };
        Self { formula: asking(expression.clone(), blank), wanted, form }
    }

    /// For each column of a group, the moves that would make it fail by more.
    pub(crate) fn harmful_moves(&self, totals: &[Total<'_>], start: usize, pool: &Pool) -> Vec<u8> {
        let mut moves = vec![0; totals.len()];
        let mut pending = vec![self];
        // The aggregates that decide a formula are those that it reads.
        let evaluate = |formula: &Formula| {
            let read = Cell::new(Vec::new());
            let column = |column: usize| {
                let mut columns = read.take();
                columns.extend((column >= start).then_some(column));
                read.set(columns);
                totals[column].exact.clone()
            };
            (formula.outcome(&column, pool), read.into_inner())
        };
        while let Some(demand) = pending.pop() {
            let (outcome, read) = evaluate(&demand.formula);
            let is_decided = matches!(outcome, Outcome::True | Outcome::False);
            match &demand.form {
                _ if outcome == demand.wanted => {}
                TestForm::Parts(parts) => pending.extend(parts),
                TestForm::Bounded { aggregate, harmful, bound }
                    if is_decided && evaluate(bound).1.is_empty() =>
                {
                    moves[*aggregate] |= harmful;
                }
                _ => read.into_iter().for_each(|aggregate| moves[aggregate] = RISE | FALL),
            }
        }
        moves
    }
}
