//! Operators on the rows of one table.

use std::cmp::Ordering;
use std::sync::Arc;

use gnd_core::{Column, MAX_ROWS, Pool, Table, Value};
use rayon::prelude::*;

use super::groups::leader_of;
use super::{OverBudget, PARALLEL_ROWS, leaders};
use crate::expression::Formula;
use crate::{Condition, Window};

pub(crate) fn gather_column(column: &[Value], rows: &[u32]) -> Column {
    Arc::new(rows.par_iter().with_min_len(PARALLEL_ROWS).map(|&row| column[row as usize]).collect())
}

pub(crate) fn gather(table: &Table, rows: &[u32]) -> Table {
    Table::new(table.columns().iter().map(|column| gather_column(column, rows)).collect(), rows.len())
}

/// `rows` are ascending, so all of them means the table itself.
fn subset(table: &Table, rows: &[u32]) -> Table {
    if rows.len() == table.len() { table.clone() } else { gather(table, rows) }
}

pub(super) fn keep_rows(table: &Table, keep: impl Fn(usize) -> bool + Sync) -> Table {
    let rows = (0..table.len() as u32).into_par_iter().with_min_len(PARALLEL_ROWS);
    subset(table, &rows.filter(|&row| keep(row as usize)).collect::<Vec<u32>>())
}

pub(crate) fn append(table: &Table, constant: Value) -> Table {
    with_column(table, vec![constant; table.len()])
}

fn with_column(table: &Table, added: Vec<Value>) -> Table {
    Table::new(table.columns().iter().cloned().chain([Arc::new(added)]).collect(), table.len())
}

pub(crate) fn present(table: &Table, columns: &[usize]) -> Table {
    let with_gaps: Vec<&Column> = columns
        .iter()
        .map(|&at| &table.columns()[at])
        .filter(|column| column.contains(&Value::NULL))
        .collect();
    if with_gaps.is_empty() {
        return table.clone();
    }
    keep_rows(table, |row| with_gaps.iter().all(|column| column[row] != Value::NULL))
}

pub(crate) fn test(table: &Table, formula: &Formula, pool: &Pool) -> Table {
    let rows = (0..table.len()).into_par_iter().with_min_len(PARALLEL_ROWS);
    with_column(table, rows.map(|row| formula.of_row(table, row, pool).to_value()).collect())
}

pub(crate) fn window(table: &Table, columns: &[usize], window: Window) -> Table {
    let leader_of = leader_of(&table.project(columns.iter().copied()));
    let mut counts = vec![0u32; table.len()];
    let rank = |&leader: &u32| {
        counts[leader as usize] += 1;
        Value::count(counts[leader as usize] as usize)
    };
    let mut added: Vec<Value> = leader_of.iter().map(rank).collect();
    if window == Window::Size {
        added
            .iter_mut()
            .zip(&leader_of)
            .for_each(|(size, &leader)| *size = Value::count(counts[leader as usize] as usize));
    }
    with_column(table, added)
}

pub(crate) fn filter(table: &Table, condition: &Condition, pool: &Pool) -> Table {
    if let Some((column, accepts)) = condition.on_one_column() {
        let column = &table.columns()[column][..];
        return keep_rows(table, |row| {
            accepts(column[row]).unwrap_or_else(|| condition.truth(&|_| column[row], pool) == Ok(true))
        });
    }
    keep_rows(table, |row| condition.truth(&|column| table.cell(row, column), pool) == Ok(true))
}

pub(crate) fn distinct(table: &Table) -> Table {
    subset(table, &leaders(&leader_of(table)).collect::<Vec<u32>>())
}

pub(crate) fn count(table: &Table) -> Table {
    if table.width() == 0 {
        return Table::new(vec![Arc::new(vec![Value::count(table.len())])], 1);
    }
    let leader_of = leader_of(table);
    let mut counts = vec![0u32; table.len()];
    leader_of.iter().for_each(|&leader| counts[leader as usize] += 1);
    let leaders: Vec<u32> = leaders(&leader_of).collect();
    let mut columns = subset(table, &leaders).columns().to_vec();
    columns.push(Arc::new(leaders.iter().map(|&row| Value::count(counts[row as usize] as usize)).collect()));
    Table::new(columns, leaders.len())
}

pub(crate) fn union(tables: &[&Table], width: usize) -> Result<Table, OverBudget> {
    let fits = tables.iter().map(|table| table.len()).sum::<usize>() <= MAX_ROWS;
    if fits { Ok(concatenate(tables, width)) } else { Err(OverBudget) }
}

pub(crate) fn concatenate(tables: &[&Table], width: usize) -> Table {
    let filled: Vec<&Table> = tables.iter().copied().filter(|table| !table.is_empty()).collect();
    if let [only] = filled[..] {
        return only.project(0..width);
    }
    let column = |at: usize| filled.iter().map(|table| &table.columns()[at][..]).collect::<Vec<_>>().concat();
    Table::new(
        (0..width).map(|at| Arc::new(column(at))).collect(),
        filled.iter().map(|table| table.len()).sum(),
    )
}

pub(crate) fn sort(table: &Table, pool: &Pool) -> Table {
    let mut rows: Vec<u32> = (0..table.len() as u32).collect();
    rows.par_sort_unstable_by(|&left, &right| {
        let mut orders =
            table.columns().iter().map(|column| pool.compare(column[left as usize], column[right as usize]));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    gather(table, &rows)
}
