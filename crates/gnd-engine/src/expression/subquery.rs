//! One value that sums up other facts, and how it takes its place in an expression.

use gnd_core::cell::Exact;
use gnd_core::{Pool, Table};

use super::datum::Datum;
use super::{AggregateCall, Constant, Expression, Formula, Operator, Total};

gnd_core::typed_id! {
    /// One of the subqueries of a rule file.
    SubqueryId
}

/// Each is a constant expression.
pub type SubqueryValues = foldhash::HashMap<SubqueryId, Expression>;

impl Expression {
    pub(crate) fn bind(&mut self, values: &SubqueryValues) {
        match self {
            Self::Subquery(id) if let Some(value) = values.get(id) => *self = value.clone(),
            _ => self.parts_mut().into_iter().for_each(|part| part.bind(values)),
        }
    }
}

impl Formula {
    /// Puts its value in the place of each subquery.
    pub fn bind(&mut self, values: &SubqueryValues) {
        self.expression.bind(values);
    }
}

/// What `selected` gives for the `aggregates` of all of `rows`, as an expression that loses none of it.
pub fn single_value(
    rows: &Table,
    aggregates: &[AggregateCall],
    selected: &Formula,
    pool: &Pool,
) -> Expression {
    let reading = selected.reading(pool);
    let totals = Total::all(aggregates, rows, &Vec::from_iter(0..rows.len() as u32), reading);
    let total = |column: usize| totals[column].exact.clone();
    let datum = match reading.as_the_cells_are(|reading| selected.expression.value(&total, reading)) {
        Ok(datum) => datum,
        Err(fault) => return Expression::Faulty(fault),
    };
    let text = || Constant::Text(reading.text(datum.clone()).into());
    Expression::Literal(match &datum {
        Datum::Null => Constant::Null,
        Datum::Truth(truth) => Constant::Truth(*truth),
        Datum::Instant(instant) => Constant::Instant(*instant),
        &Datum::Interval { months, nanoseconds } => Constant::Interval { months, nanoseconds },
        Datum::Duration(length) => Constant::Interval { months: 0, nanoseconds: length.nanoseconds },
        Datum::Word(_) | Datum::Text(_) | Datum::Label(..) => text(),
        Datum::Cell(cell) => pool.as_decimal(*cell).map_or_else(text, Constant::Number),
        Datum::Short(_) | Datum::Double(_) => {
            reading.decimal(&datum).map_or_else(|_| text(), Constant::Number)
        }
        Datum::Number(_) | Datum::Either(..) | Datum::Days(_) => {
            return reading.number(&datum).map_or_else(Expression::Faulty, |number| exactly(&number));
        }
    })
}

/// A third has no decimal, and stays a quotient.
fn exactly(number: &Exact) -> Expression {
    let literal = |decimal| Expression::Literal(Constant::Number(decimal));
    match number.to_decimal() {
        decimal if Exact::new(&decimal).is_some_and(|again| again.compare(number).is_eq()) => {
            literal(decimal)
        }
        _ => Expression::Arithmetic(Box::new(number.to_ratio().map(literal)), Operator::Divide),
    }
}
