//! Tests each group of rows by its figures.

use std::sync::Arc;

use gnd_core::{Pool, Table, Value};
use rayon::prelude::*;

use super::groups::leader_of;
use super::leaders;
use super::lists::Lists;
use crate::expression::{Figure, Formula, Total};

/// See [`Plan::summarise`](crate::Plan::summarise).
pub fn summarise(table: &Table, per: &[usize], figures: &[Figure], test: &Formula, pool: &Pool) -> Table {
    let leader_of = leader_of(&table.project(per.iter().copied()));
    let groups = Lists::new(table.len(), &leader_of, |row| row as u32);
    let summary = |leader: u32| {
        let cells = per.iter().map(|&column| Total::of_cell(table.cell(leader as usize, column)));
        let figures =
            figures.iter().map(|figure| Total::new(figure, table, groups.of(leader), test.reading(pool)));
        let totals: Vec<Total<'_>> = cells.chain(figures).collect();
        let outcome = test.outcome(&|column| totals[column].exact.clone(), pool);
        totals.into_iter().map(|total| total.shown).chain([outcome.to_value()])
    };
    let cells: Vec<Value> =
        leaders(&leader_of).collect::<Vec<_>>().into_par_iter().flat_map_iter(summary).collect();
    let width = per.len() + figures.len() + 1;
    let column = |at| Arc::new(cells.iter().skip(at).step_by(width).copied().collect());
    Table::new((0..width).map(column).collect(), cells.len() / width)
}
