//! Tests each group of rows by its aggregates.

use std::sync::Arc;

use gnd_core::{Pool, Table, Value, sha256_hex};
use rayon::prelude::*;

use super::groups::leader_of;
use super::leaders;
use super::lists::Lists;
use crate::Measure;
use crate::aggregates::GroupTest;
use crate::expression::{AggregateCall, Formula, Outcome, Total};

/// See [`Plan::summarise`](crate::Plan::summarise).
pub fn summarise(
    table: &Table,
    per: &[usize],
    aggregates: &[AggregateCall],
    test: &Formula,
    pool: &Pool,
) -> Table {
    let leader_of = leader_of(&table.project(per.iter().copied()));
    let groups = Lists::new(table.len(), &leader_of, |row| row as u32);
    let demand = GroupTest::new(test, per.len());
    let width = per.len() + 3 * aggregates.len() + 1;
    let summary = |leader: u32| {
        let cells = per.iter().map(|&column| Total::of_cell(table.cell(leader as usize, column)));
        let rows = groups.of(leader);
        let computed = Total::all(aggregates, table, rows, test.reading(pool));
        let totals: Vec<Total<'_>> = cells.chain(computed).collect();
        let outcome = test.outcome(&|column| totals[column].exact.clone(), pool);
        let mut cells: Vec<Value> = totals.iter().map(|total| total.shown).collect();
        cells.resize(width - 1, Value::NULL);
        if !matches!(outcome, Outcome::True | Outcome::Unknown) {
            let moves = demand.harmful_moves(&totals, per.len(), pool);
            for at in per.len()..totals.len() {
                let Measure { shown, digest } = match &totals[at] {
                    Total { exact: Err(_), shown } => {
                        let terms = aggregates[at - per.len()].terms(table, rows, test.reading(pool));
                        Measure { shown: *shown, digest: digest_of(&terms) }
                    }
                    total => measure(total, test, pool),
                };
                cells[at] = shown;
                cells[at + aggregates.len()] = digest;
                cells[at + 2 * aggregates.len()] = Value::count(moves[at].into());
            }
        }
        cells.into_iter().chain([outcome.to_value()])
    };
    let cells: Vec<Value> =
        leaders(&leader_of).collect::<Vec<_>>().into_par_iter().flat_map_iter(summary).collect();
    let column = |at| Arc::new(cells.iter().skip(at).step_by(width).copied().collect());
    Table::new((0..width).map(column).collect(), cells.len() / width)
}

fn measure<'a>(total: &Total<'a>, test: &'a Formula, pool: &'a Pool) -> Measure {
    let exact = |shown| Measure { shown, digest: Value::NULL };
    let may_be_rounded = total.shown == Value::ELLIPSIS || total.shown.as_f64().is_some();
    match total.spelling(test, pool).filter(|whole| may_be_rounded && *whole != pool.spelling(total.shown)) {
        None => exact(total.shown),
        Some(whole) if let Some(instant) = Value::of_spelt_instant(&whole) => exact(instant),
        Some(whole) => Measure { shown: total.shown, digest: digest_of(&whole) },
    }
}

/// Snapshots store it, so it must not change.
fn digest_of(text: &str) -> Value {
    /// As many hexadecimal digits fit a cell's number.
    const DIGITS: usize = 12;
    Value::float(u64::from_str_radix(&sha256_hex(text.as_bytes())[..DIGITS], 16).unwrap_or(0) as f64)
}
