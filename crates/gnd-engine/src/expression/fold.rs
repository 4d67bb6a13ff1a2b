//! One aggregate of one group of rows.

use std::cmp::Ordering;

use gnd_core::cell::{Decimal, Duration, Exact, Quantity, Sum};
use gnd_core::{Table, Value};

use super::Fold;
use super::currency::Currency;
use super::datum::{Datum, Reading};
use super::evaluate::Evaluated;
use super::functions::deviation;
use super::{AggregateCall, Expression, Fault};

/// An aggregate, and the nearest thing to it that a cell can hold. For a faulty one, that is the cell to blame.
pub(crate) struct Total<'a> {
    pub(crate) exact: Evaluated<'a>,
    pub(crate) shown: Value,
}

#[derive(PartialEq, Eq, Hash)]
enum Distinct {
    Cell(Value),
    Spelling(String),
}

/// A value, and the cell that it is, if it is one.
type Item<'a> = (Evaluated<'a>, Option<Value>);

/// The values of an aggregate in one group.
#[derive(Clone, Copy)]
struct GroupValues<'a, 'g> {
    aggregate: &'a AggregateCall,
    table: &'g Table,
    rows: &'g [u32],
    reading: Reading<'a>,
}

impl<'a> Total<'a> {
    pub(crate) fn of_cell(value: Value) -> Self {
        Self { exact: Ok(Datum::of_cell(value)), shown: value }
    }

    fn new(aggregate: &'a AggregateCall, table: &Table, rows: &[u32], reading: Reading<'a>) -> Self {
        let fold = |is_in_doubles| {
            GroupValues { aggregate, table, rows, reading: Reading { is_in_doubles, ..reading } }.fold()
        };
        let (exact, cell) = match fold(false) {
            (Err(Fault::NeedsDoubles), _) => fold(true),
            folded => folded,
        };
        let nearest = || match &exact {
            Ok(Datum::Null) | Err(_) => Value::NULL,
            &Ok(Datum::Duration(length)) => nearest_cell(&Datum::Days(length), reading),
            Ok(datum) => nearest_cell(datum, reading),
        };
        // A declared decimal may be held as a long one, which is not its one form.
        let in_one_form = |cell| match reading.pool.as_decimal(cell) {
            Some(Decimal::Long(spelling)) if let Some(Decimal::Short(float)) = Decimal::plain(&spelling) => {
                Value::float(float)
            }
            _ => cell,
        };
        Self { shown: cell.map_or_else(nearest, in_one_form), exact }
    }

    /// The aggregates of one group. If one is a double, a comparison with it needs the others in doubles too.
    pub(crate) fn all(
        aggregates: &'a [AggregateCall],
        table: &Table,
        rows: &[u32],
        reading: Reading<'a>,
    ) -> Vec<Self> {
        let mut totals: Vec<Self> =
            aggregates.iter().map(|aggregate| Self::new(aggregate, table, rows, reading)).collect();
        if totals.iter().any(|total| matches!(total.exact, Ok(Datum::Double(_)))) {
            let reading = Reading { is_in_doubles: true, ..reading };
            for (total, aggregate) in totals.iter_mut().zip(aggregates) {
                if let Ok(Datum::Number(exact)) = &total.exact
                    && let (Ok(Datum::Double(float)), _) =
                        (GroupValues { aggregate, table, rows, reading }).fold()
                {
                    total.exact = Ok(Datum::Either(exact.clone(), float));
                }
            }
        }
        totals
    }
}

impl AggregateCall {
    /// Its values in a group, sorted, which stand for it where it is faulty.
    pub(crate) fn terms(&self, table: &Table, rows: &[u32], reading: Reading<'_>) -> String {
        let spelt = |(datum, _)| match datum {
            Ok(datum) => reading.text(datum),
            Err(_) => "".into(),
        };
        let mut terms: Vec<_> =
            GroupValues { aggregate: self, table, rows, reading }.items().map(spelt).collect();
        terms.sort_unstable();
        terms.join("\0")
    }
}

fn nearest_cell<'a>(datum: &Datum<'a>, reading: Reading<'a>) -> Value {
    match (datum, reading.decimal(datum).as_ref().map(Decimal::to_float)) {
        (_, Ok(float)) if float.is_finite() => Value::float(float + 0.0),
        (Datum::Cell(value), _) => *value,
        (Datum::Instant(instant), _) => Value::of_instant(*instant).unwrap_or(Value::ELLIPSIS),
        _ => Value::ELLIPSIS,
    }
}

impl<'a> GroupValues<'a, '_> {
    /// Those that are not null.
    fn items(self) -> impl Iterator<Item = Item<'a>> {
        let Self { aggregate, table, rows, reading } = self;
        let column = match &aggregate.of {
            Expression::Column(column) => Some(*column),
            Expression::Word(inner) if let Expression::Column(column) = **inner => Some(column),
            _ => None,
        };
        let item = move |&row: &u32| {
            let cell = |column| table.cell(row as usize, column);
            (aggregate.of.value(&|column| Ok(reading.cell(column, cell(column))), reading), column.map(cell))
        };
        let mut seen = foldhash::HashSet::default();
        rows.iter().map(item).filter(move |item| match item {
            (Ok(Datum::Null), _) => false,
            (Ok(datum), cell) if aggregate.is_distinct => seen.insert(cell.map_or_else(
                || Distinct::Spelling(reading.text(datum.clone()).into_owned()),
                Distinct::Cell,
            )),
            _ => true,
        })
    }

    fn data(self) -> impl Iterator<Item = Datum<'a>> {
        self.items().filter_map(|(datum, _)| datum.ok())
    }

    fn by_cell(self, one: Option<Value>, other: Option<Value>) -> Ordering {
        self.reading.pool.compare(one.unwrap_or(Value::NULL), other.unwrap_or(Value::NULL))
    }

    /// Gives every value to `take`, and counts them. Of several faults, the least is blamed on its least cell, so that
    /// the order of the rows does not matter.
    fn each(
        self,
        mut take: impl FnMut(Datum<'a>, Option<Value>) -> Result<(), Fault>,
    ) -> Result<i64, (Fault, Option<Value>)> {
        let mut count = 0;
        let mut blamed = None::<(Fault, Option<Value>)>;
        for (datum, cell) in self.items() {
            count += 1;
            if let Err(fault) = datum.and_then(|datum| take(datum, cell))
                && blamed.is_none_or(|earlier| {
                    fault.cmp(&earlier.0).then_with(|| self.by_cell(cell, earlier.1)).is_lt()
                })
            {
                blamed = Some((fault, cell));
            }
        }
        blamed.map_or(Ok(count), Err)
    }

    fn fold(self) -> Item<'a> {
        let folded = match self.aggregate.fold {
            Fold::Count => self.each(|_, _| Ok(())).map(|count| (Datum::Short(count as f64), None)),
            Fold::Sum | Fold::Average => self.sum().map(|sum| (sum, None)),
            Fold::Min | Fold::Max => self.extreme(),
            Fold::Given => return (self.aggregate.of.value(&|_| Ok(Datum::Null), self.reading), None),
            Fold::Median => self.median().map(|median| (median, None)),
            Fold::Deviation => self.deviation().map(|deviation| (deviation, None)),
        };
        folded.map_or_else(|(fault, cell)| (Err(fault), cell), |(datum, cell)| (Ok(datum), cell))
    }

    fn sum(self) -> Result<Datum<'a>, (Fault, Option<Value>)> {
        let reading = self.reading;
        let divisor = |count: i64| if self.aggregate.fold == Fold::Average { count } else { count.min(1) };
        let mut currency = Currency::default();
        let mut exact = Sum::default();
        let mut doubles = Vec::new();
        let counted = self.each(|datum, _| {
            match reading.is_in_doubles {
                true => doubles.push(reading.float(&datum)?),
                false => exact.add(&reading.number(&datum)?),
            }
            currency.note(reading.spelt(&datum))
        });
        match counted {
            Ok(0) => Ok(Datum::Null),
            Ok(count) if reading.is_in_doubles => {
                Datum::of_float(rounded_sum(doubles) / divisor(count) as f64).map_err(|fault| (fault, None))
            }
            Ok(count) if divisor(count) == 1 => Ok(Datum::Number(exact.total())),
            Ok(count) => Ok(exact.total().over(&Exact::from(count)).map_or(Datum::Null, Datum::Number)),
            Err((Fault::Unit, _)) if self.data().all(|datum| reading.duration(&datum).is_some()) => {
                let total: i128 =
                    self.data().filter_map(|datum| reading.duration(&datum)).map(|it| it.nanoseconds).sum();
                let count = self.each(|_, _| Ok(()))?;
                Ok(Datum::Duration(Duration { nanoseconds: total / i128::from(divisor(count)) }))
            }
            Err(blamed) => Err(blamed),
        }
    }

    /// Gives each value to `take` as an exact number. A double stands for its shortest decimal.
    fn each_number(self, mut take: impl FnMut(Exact)) -> Result<i64, (Fault, Option<Value>)> {
        let reading = Reading { is_in_doubles: true, ..self.reading };
        let mut currency = Currency::default();
        self.each(|datum, _| {
            take(reading.number(&datum)?);
            currency.note(reading.spelt(&datum))
        })
    }

    /// Of an even number of values, it is halfway between the middle two.
    fn median(self) -> Result<Datum<'a>, (Fault, Option<Value>)> {
        let mut numbers = Vec::new();
        self.each_number(|number| numbers.push(number))?;
        let count = numbers.len();
        if count == 0 {
            return Ok(Datum::Null);
        }
        let middle = [(count - 1) / 2, count / 2];
        let [lower, upper] = middle.map(|at| numbers.select_nth_unstable_by(at, Exact::compare).1.clone());
        Ok(lower.plus(&upper).over(&Exact::from(2)).map_or(Datum::Null, Datum::Number))
    }

    fn deviation(self) -> Result<Datum<'a>, (Fault, Option<Value>)> {
        let mut sum = Sum::default();
        let mut squares = Sum::default();
        let count = self.each_number(|number| {
            sum.add(&number);
            squares.add(&number.times(&number));
        })?;
        deviation(&Exact::from(count), &sum.total(), &squares.total()).map_err(|fault| (fault, None))
    }

    /// One order must serve all the values, so they are first looked at together.
    fn scale(self) -> Scale {
        let reading = self.reading;
        let mut scale = Scale::Words;
        let mut has_words = false;
        let mut first_unit = None::<String>;
        let mut is_certain = false;
        for datum in self.data().filter(|datum| reading.spelt(datum) != Some("")) {
            match (&datum, reading.quantity(&datum)) {
                (Datum::Label(..), _) => return Scale::AsTheyCome,
                (Datum::Word(_), _) | (_, None) => has_words = true,
                (_, Some(Quantity::Date)) if reading.is_date(&datum) => return Scale::Dates,
                (_, Some(Quantity::Number)) => scale = Scale::Numbers,
                _ if reading.is_never_a_word(&datum) => scale = scale.max(Scale::AsTheyCome),
                // Codes such as `9A` and `10B` are words, unless they all end alike.
                (_, Some(Quantity::Amount(amount))) if !amount.is_certain() => {
                    has_words |= first_unit.get_or_insert_with(|| amount.unit.into()) != amount.unit;
                }
                _ => is_certain = true,
            }
        }
        let has_quantities = is_certain || first_unit.is_some();
        if has_quantities && !has_words { scale.max(Scale::AsTheyCome) } else { scale }
    }

    /// Of equal values, the one with the least cell is kept.
    fn extreme(self) -> Result<(Datum<'a>, Option<Value>), (Fault, Option<Value>)> {
        let reading = self.reading;
        let scale = self.scale();
        let mut currency = Currency::default();
        let mut best = (Datum::Null, None);
        self.each(|datum, cell| {
            let datum = match scale {
                Scale::Words => Datum::Word(reading.text(datum)),
                _ if reading.spelt(&datum) == Some("") => return Ok(()),
                _ if reading.quantity(&datum) == Some(Quantity::Infinity) => datum,
                Scale::AsTheyCome => datum,
                Scale::Dates => Datum::Instant(reading.instant(&datum)?),
                Scale::Numbers => {
                    currency.note(reading.spelt(&datum))?;
                    match reading.is_in_doubles {
                        true => Datum::Double(reading.float(&datum)?),
                        false => Datum::Number(reading.number(&datum)?),
                    }
                }
            };
            let order = match self.aggregate.fold {
                _ if best.0.is_null() => Ordering::Less,
                Fold::Min => reading.order(&datum, &best.0)?,
                _ => reading.order(&best.0, &datum)?,
            };
            if order.then_with(|| self.by_cell(cell, best.1)).is_lt() {
                best = (datum, cell);
            }
            Ok(())
        })?;
        Ok(best)
    }
}

/// What the least and the greatest of some values are found as. Each outranks those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scale {
    Words,
    /// They are ordered as two cells are, which is a fault unless they are all of one kind.
    AsTheyCome,
    Numbers,
    Dates,
}

/// Sorted, so that the order of the rows does not matter, and with what each addition lost added at the end.
fn rounded_sum(mut doubles: Vec<f64>) -> f64 {
    doubles.sort_unstable_by(|one, other| other.abs().total_cmp(&one.abs()).then(one.total_cmp(other)));
    let mut sum = 0.0;
    let mut lost = 0.0;
    for double in doubles {
        let next: f64 = sum + double;
        lost += if f64::abs(sum) >= double.abs() { sum - next + double } else { double - next + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}
