//! Evaluates the commonest conditions a column at a time. A row that needs more thought is left to `evaluate`.

use std::cmp::Ordering;

use gnd_core::cell::Decimal;
use gnd_core::{Table, Value};

use super::{Constant, Expression, Formula};
use crate::Comparator;

/// In this order, `and` gives the least of its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Quick {
    False,
    Unsettled,
    Unknown,
    True,
}

impl Quick {
    #[inline]
    fn of(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }

    #[inline]
    fn negated(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::True => Self::False,
            other => other,
        }
    }
}

#[derive(Clone, Copy)]
enum QuickSide<'a> {
    Cells(&'a [Value]),
    Constant(Value),
}

struct RowRange<'a> {
    table: &'a Table,
    range: std::ops::Range<usize>,
}

impl Formula {
    /// Writes the outcome of each of `rows`.
    pub(crate) fn fill(
        &self,
        outcomes: &mut [Value],
        table: &Table,
        rows: std::ops::Range<usize>,
        pool: &gnd_core::Pool,
    ) {
        let quick = self.quickly(table, rows.clone()).unwrap_or_else(|| vec![Quick::Unsettled; rows.len()]);
        for ((outcome, quick), row) in outcomes.iter_mut().zip(quick).zip(rows) {
            *outcome = match quick {
                Quick::Unsettled => self.of_row(table, row, pool).to_value(),
                _ => [Value::FALSE, Value::NULL, Value::NULL, Value::TRUE][quick as usize],
            };
        }
    }

    /// `None` if it would settle no row.
    fn quickly(&self, table: &Table, range: std::ops::Range<usize>) -> Option<Vec<Quick>> {
        // A format can make a number a date, and give a date another meaning.
        self.date_format.is_none().then(|| RowRange { table, range }.truths(&self.expression))?
    }
}

impl RowRange<'_> {
    fn operand(&self, expression: &Expression) -> Option<QuickSide<'_>> {
        match *expression {
            Expression::Column(at) => Some(QuickSide::Cells(&self.table.columns()[at][self.range.clone()])),
            Expression::Literal(Constant::Number(Decimal::Short(float))) => {
                Some(QuickSide::Constant(Value::float(float)))
            }
            Expression::Literal(Constant::Instant(instant)) => {
                Value::of_instant(instant).map(QuickSide::Constant)
            }
            _ => None,
        }
    }

    fn truths(&self, expression: &Expression) -> Option<Vec<Quick>> {
        match expression {
            Expression::Compare(sides, comparator) => {
                let accepts = [Ordering::Less, Ordering::Equal, Ordering::Greater]
                    .map(|it| Quick::of(comparator.accepts(it)));
                let is_equality = matches!(comparator, Comparator::Equal | Comparator::Unequal);
                Some(match (self.operand(&sides[0])?, self.operand(&sides[1])?) {
                    // Two cells are equal only as values, though a text may be a date with two readings.
                    (QuickSide::Cells(left), QuickSide::Cells(right)) if is_equality => {
                        let same = |(&left, &right): (&Value, &Value)| {
                            if left == Value::NULL || right == Value::NULL {
                                Quick::Unknown
                            } else if left.time_order().is_some() != right.time_order().is_some() {
                                Quick::Unsettled
                            } else {
                                accepts[usize::from(left == right)]
                            }
                        };
                        left.iter().zip(right).map(same).collect()
                    }
                    (QuickSide::Cells(left), QuickSide::Cells(right)) => {
                        left.iter().zip(right).map(|(&left, &right)| ordered(left, right, accepts)).collect()
                    }
                    (QuickSide::Cells(left), QuickSide::Constant(right)) => {
                        left.iter().map(|&it| ordered(it, right, accepts)).collect()
                    }
                    (QuickSide::Constant(left), QuickSide::Cells(right)) => {
                        right.iter().map(|&it| ordered(left, it, accepts)).collect()
                    }
                    (QuickSide::Constant(_), QuickSide::Constant(_)) => return None,
                })
            }
            Expression::IsNull(inner) => match self.operand(inner)? {
                QuickSide::Cells(cells) => {
                    Some(cells.iter().map(|&cell| Quick::of(cell == Value::NULL)).collect())
                }
                QuickSide::Constant(_) => None,
            },
            Expression::Not(inner) => Some(self.truths(inner)?.into_iter().map(Quick::negated).collect()),
            // `or` is the negation of the `and` of the negated parts.
            Expression::All(parts) | Expression::Any(parts) => {
                let is_any = matches!(expression, Expression::Any(_));
                let turned = |truth: Quick| if is_any { truth.negated() } else { truth };
                let (mut whole, mut most) = (None::<Vec<Quick>>, Quick::True);
                for part in parts {
                    let Some(part) = self.truths(part) else {
                        most = Quick::Unsettled;
                        continue;
                    };
                    let whole = whole.get_or_insert_with(|| vec![Quick::True; part.len()]);
                    whole.iter_mut().zip(part).for_each(|(whole, part)| *whole = turned(part).min(*whole));
                }
                Some(whole?.into_iter().map(|truth| turned(truth.min(most))).collect())
            }
            _ => None,
        }
    }
}

#[inline]
fn ordered(left: Value, right: Value, accepts: [Quick; 3]) -> Quick {
    let verdict =
        |is_less: bool, is_greater: bool| accepts[1 + usize::from(is_greater) - usize::from(is_less)];
    if let (Some(left), Some(right)) = (left.as_f64(), right.as_f64()) {
        verdict(left < right, left > right)
    } else if let (Some(left), Some(right)) = (left.time_order(), right.time_order()) {
        verdict(left < right, left > right)
    } else if left == Value::NULL || right == Value::NULL {
        Quick::Unknown
    } else {
        Quick::Unsettled
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use gnd_core::Pool;
    use gnd_core::cell::Instant;

    use super::*;

    fn expression(random: &mut fastrand::Rng, depth: usize) -> Expression {
        let mut operand = || match random.usize(..6) {
            0 => Expression::Literal(Constant::Number(Decimal::Short(1.0))),
            1 => Expression::Literal(
                Instant::read("2026-01-02", None).map_or(Constant::Null, Constant::Instant),
            ),
            2 => Expression::Literal(Constant::Text("a".into())),
            _ => Expression::Column(random.usize(..2)),
        };
        let sides = [operand(), operand()];
        let comparators = [Comparator::Equal, Comparator::Unequal, Comparator::Less, Comparator::AtLeast];
        match random.usize(..if depth == 0 { 3 } else { 7 }) {
            0 => Expression::IsNull(Box::new(sides[0].clone())),
            1 | 2 => Expression::Compare(Box::new(sides), comparators[random.usize(..4)]),
            3 => Expression::Not(Box::new(expression(random, depth - 1))),
            kind => {
                let parts = (0..random.usize(1..4)).map(|_| expression(random, depth - 1)).collect();
                if kind == 4 { Expression::All(parts) } else { Expression::Any(parts) }
            }
        }
    }

    #[verdict::test]
    fn a_whole_column_gets_the_outcomes_of_its_rows(v: &verdict::Verdict) {
        let (mut pool, mut random) = (Pool::default(), fastrand::Rng::with_seed(3));
        let dates =
            ["2026-01-02", "2026-01-02T00:00:00Z", "2026-01-01 23:00:00"].map(Value::of_spelt_instant);
        let others = [
            Value::NULL,
            Value::TRUE,
            Value::float(1.0),
            Value::float(-2.5),
            pool.text("a"),
            pool.text("007"),
        ];
        let cells: Vec<Value> = dates.into_iter().flatten().chain(others).collect();
        let pairs = || cells.iter().flat_map(|&left| cells.iter().map(move |&right| [left, right]));
        let table = Table::new([0, 1].map(|at| Arc::new(pairs().map(|pair| pair[at]).collect())).into(), 81);
        let formulas = (0..3000).map(|_| Formula {
            expression: expression(&mut random, 2),
            date_format: None,
            enums: Vec::new(),
        });
        v.min(1000).p_all("it does", formulas.filter(|it| it.quickly(&table, 0..81).is_some()), |formula| {
            let singly = (0..81).map(|row| formula.of_row(&table, row, &pool).to_value());
            let mut together = [Value::NULL; 81];
            formula.fill(&mut together, &table, 0..81, &pool);
            singly.eq(together)
        });
    }
}
