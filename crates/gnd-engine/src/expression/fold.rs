//! One figure of one group of rows.

use gnd_core::cell::{Decimal, Exact};
use gnd_core::{Table, Value};

use super::datum::{Datum, Reading};
use super::evaluate::Evaluated;
use super::{Expression, Fault, Figure, Scalar};
use crate::Fold;

/// A figure, and the nearest thing to it that a cell can hold. For a faulty one, that is the cell to blame.
pub(crate) struct Total<'a> {
    pub(crate) exact: Evaluated<'a>,
    pub(crate) shown: Value,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Cell(Value),
    Spelling(String),
}

/// A value, and the cell that it is, if it is one.
type Item<'a> = (Evaluated<'a>, Option<Value>);

impl<'a> Total<'a> {
    pub(crate) fn of_cell(value: Value) -> Self {
        Self { exact: Ok(Datum::of_cell(value)), shown: value }
    }

    pub(crate) fn new(figure: &'a Figure, table: &Table, rows: &[u32], reading: Reading<'a>) -> Self {
        let column = match &figure.of {
            Expression::Column(column) => Some(*column),
            Expression::Call(Scalar::Text, inner) if let Expression::Column(column) = **inner => Some(column),
            _ => None,
        };
        let items = || {
            let item = move |&row: &u32| {
                let cell = |column| table.cell(row as usize, column);
                (figure.of.value(&|column| Ok(Datum::of_cell(cell(column))), reading), column.map(cell))
            };
            let mut seen = foldhash::HashSet::default();
            rows.iter().map(item).filter(move |item| match item {
                (Ok(Datum::Null), _) => false,
                (Ok(datum), cell) if figure.is_distinct => seen.insert(cell.map_or_else(
                    || Identity::Spelling(reading.text(datum.clone()).into_owned()),
                    Identity::Cell,
                )),
                _ => true,
            })
        };
        let (exact, cell) = match figure.fold {
            Fold::Count => fold(figure.fold, items(), Ok, reading),
            Fold::Sum | Fold::Average => {
                fold(figure.fold, items(), |datum| reading.number(&datum).map(Datum::Number), reading)
            }
            // One order must serve all the values: that of dates if any is one, else of numbers, else of text.
            Fold::Min | Fold::Max => {
                let any = |test: &dyn Fn(&Datum<'a>) -> bool| {
                    items().any(|(datum, _)| datum.is_ok_and(|it| !matches!(it, Datum::Text(_)) && test(&it)))
                };
                if any(&|datum| reading.is_date(datum)) {
                    fold(figure.fold, items(), |datum| reading.instant(&datum).map(Datum::Instant), reading)
                } else if any(&|datum| reading.decimal(datum).is_ok()) {
                    fold(figure.fold, items(), |datum| reading.number(&datum).map(Datum::Number), reading)
                } else {
                    fold(figure.fold, items(), Ok, reading)
                }
            }
        };
        let nearest = || match exact.as_ref().map(|datum| (datum, reading.decimal(datum))) {
            Ok((Datum::Null, _)) | Err(_) => Value::NULL,
            Ok((_, Ok(Decimal::Short(float)))) => Value::float(float),
            Ok((_, Ok(Decimal::Long(spelling))))
                if let Ok(float @ f64::MIN..=f64::MAX) = spelling.parse() =>
            {
                Value::float(float + 0.0)
            }
            Ok((Datum::Cell(value), _)) => *value,
            Ok(_) => Value::ELLIPSIS,
        };
        Self { shown: cell.unwrap_or_else(nearest), exact }
    }
}

/// Of equal values and of faults, the one with the least cell is kept, so that the order of the rows does not matter.
fn fold<'a>(
    fold: Fold,
    items: impl Iterator<Item = Item<'a>>,
    read: impl Fn(Datum<'a>) -> Evaluated<'a>,
    reading: Reading<'a>,
) -> Item<'a> {
    let by_cell = |one: Option<Value>, other: Option<Value>| {
        reading.pool.compare(one.unwrap_or(Value::NULL), other.unwrap_or(Value::NULL))
    };
    let (mut count, mut total, mut fault) = (0, (Datum::Null, None), None::<(Fault, Option<Value>)>);
    for (datum, cell) in items {
        count += 1;
        let added = datum.and_then(&read).and_then(|datum| {
            match (fold, &total.0, &datum) {
                (Fold::Count, ..) => {}
                (Fold::Sum | Fold::Average, Datum::Number(sum), Datum::Number(number)) => {
                    total.0 = Datum::Number(sum.plus(number))
                }
                (Fold::Sum | Fold::Average, ..) => total.0 = datum,
                (_, Datum::Null, _) => total = (datum, cell),
                (_, best, _) => {
                    let order = if fold == Fold::Min {
                        reading.order(&datum, best)?
                    } else {
                        reading.order(best, &datum)?
                    };
                    if order.then_with(|| by_cell(cell, total.1)).is_lt() {
                        total = (datum, cell);
                    }
                }
            }
            Ok(())
        });
        if let Err(found) = added
            && fault.is_none_or(|(earlier, blamed)| {
                found.cmp(&earlier).then_with(|| by_cell(cell, blamed)).is_lt()
            })
        {
            fault = Some((found, cell));
        }
    }
    match (fault, fold, total) {
        (Some((fault, cell)), ..) => (Err(fault), cell),
        (_, Fold::Count, _) => (Ok(Datum::Short(count as f64)), None),
        (_, Fold::Average, (Datum::Number(sum), _)) => {
            (Ok(sum.over(&Exact::from(count)).map_or(Datum::Null, Datum::Number)), None)
        }
        (.., (total, cell)) => (Ok(total), cell),
    }
}
