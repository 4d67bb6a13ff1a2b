//! One figure of one group of rows.

use gnd_core::cell::{Decimal, Exact};
use gnd_core::{Table, Value};

use super::datum::{Datum, Reading};
use super::evaluate::Evaluated;
use super::{Fault, Figure};
use crate::Fold;

/// A figure, and the nearest thing to it that a cell can hold.
pub(crate) struct Total<'a> {
    pub(crate) exact: Evaluated<'a>,
    pub(crate) shown: Value,
}

impl<'a> Total<'a> {
    pub(crate) fn of_cell(value: Value) -> Self {
        Self { exact: Ok(Datum::of_cell(value)), shown: value }
    }

    pub(crate) fn new(figure: &'a Figure, table: &Table, rows: &[u32], reading: Reading<'a>) -> Self {
        let exact = fold(figure, table, rows, reading);
        let shown = match &exact {
            Ok(Datum::Cell(value)) => *value,
            Ok(Datum::Null) | Err(_) => Value::NULL,
            Ok(other) => match reading.decimal(other) {
                Ok(Decimal::Short(float)) => Value::float(float),
                Ok(Decimal::Long(spelling))
                    if let Ok(float) = spelling.parse::<f64>()
                        && float.is_finite() =>
                {
                    Value::float(float + 0.0)
                }
                _ => Value::ELLIPSIS,
            },
        };
        Self { exact, shown }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Cell(Value),
    Spelling(String),
}

fn fold<'a>(figure: &'a Figure, table: &Table, rows: &[u32], reading: Reading<'a>) -> Evaluated<'a> {
    let mut seen = foldhash::HashSet::default();
    let mut is_first = |datum: &Datum<'a>| {
        seen.insert(match (datum, &figure.of) {
            (Datum::Cell(value), super::Expression::Column(_)) => Identity::Cell(*value),
            _ => Identity::Spelling(reading.text(datum.clone()).into_owned()),
        })
    };
    let (mut count, mut total, mut fault) = (0, Datum::Null, None::<Fault>);
    let mut add = |row: u32| {
        let datum =
            figure.of.value(&|column| Ok(Datum::of_cell(table.cell(row as usize, column))), reading)?;
        if datum.is_null() || figure.is_distinct && !is_first(&datum) {
            return Ok(());
        }
        count += 1;
        match figure.fold {
            Fold::Count => {}
            Fold::Sum | Fold::Average => {
                let number = reading.number(&datum)?;
                total =
                    Datum::Number(if let Datum::Number(sum) = &total { sum.plus(&number) } else { number });
            }
            Fold::Min | Fold::Max => {
                // `007` and `1e3` are text beside each other, but numbers beside a number. One order must serve all.
                let datum = match &datum {
                    Datum::Cell(value) if value.text_index().is_some() && !reading.is_date(&datum) => {
                        reading.number(&datum).map_or(datum, Datum::Number)
                    }
                    _ => datum,
                };
                if total.is_null() || reading.order(&datum, &total)?.is_lt() == (figure.fold == Fold::Min) {
                    total = datum;
                }
            }
        }
        Ok(())
    };
    for found in rows.iter().filter_map(|&row| add(row).err()) {
        fault = Some(fault.map_or(found, |earlier| earlier.min(found)));
    }
    fault.map_or(Ok(()), Err)?;
    Ok(match (figure.fold, total) {
        (Fold::Count, _) => Datum::Short(count as f64),
        (Fold::Average, Datum::Number(sum)) => {
            sum.over(&Exact::from(count)).map_or(Datum::Null, Datum::Number)
        }
        (_, total) => total,
    })
}
