//! Operators on the rows of one table.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use gnd_core::slots::prefetch;
use gnd_core::{Column, MAX_ROWS, Pool, Table, Value, column};
use rayon::prelude::*;

use super::groups::leader_of;
use super::{LEAD, OverBudget, PARALLEL_ROWS, leaders};
use crate::expression::Formula;
use crate::{Comparator, Condition, Window};

const TASK_ROWS: usize = 1 << 16;

pub(crate) fn gather_column(cells: &[Value], rows: &[u32]) -> Column {
    gathered(rows.len(), |at| {
        rows.get(at + LEAD).inspect(|&&later| prefetch(cells, later as usize));
        cells[rows[at] as usize]
    })
}

fn gathered(count: usize, cell: impl Fn(usize) -> Value + Send + Sync) -> Column {
    column((0..count).into_par_iter().with_min_len(PARALLEL_ROWS).map(cell).collect::<Vec<_>>())
}

pub(crate) fn gather(table: &Table, rows: &[u32]) -> Table {
    let pick = |cells: &Column| gathered(rows.len(), |at| cells.at(rows[at] as usize));
    Table::new(table.columns().iter().map(pick).collect(), rows.len())
}

/// `rows` are ascending, so all of them means the table itself.
fn subset(table: &Table, rows: &[u32]) -> Table {
    if rows.len() == table.len() { table.clone() } else { gather(table, rows) }
}

pub(super) fn keep_rows(table: &Table, keep: impl Fn(usize) -> bool + Sync) -> Table {
    keep_by_runs(table, |rows| rows.filter(|&row| keep(row)).map(|row| row as u32).collect())
}

/// `kept` gives, in order, those of a run of rows that stay.
pub(super) fn keep_by_runs(table: &Table, kept: impl Fn(Range<usize>) -> Vec<u32> + Send + Sync) -> Table {
    subset(table, &tasks(table.len()).map(kept).collect::<Vec<_>>().concat())
}

/// The rows, in runs that are each worth a task. A batch that is being read is one run, and stays on its thread.
fn tasks(rows: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..rows.div_ceil(TASK_ROWS))
        .into_par_iter()
        .map(move |task| task * TASK_ROWS..rows.min((task + 1) * TASK_ROWS))
}

pub(crate) fn append(table: &Table, constant: Value) -> Table {
    with_column(table, vec![constant; table.len()])
}

pub(super) fn with_column(table: &Table, added: Vec<Value>) -> Table {
    Table::new(table.columns().iter().cloned().chain([column(added)]).collect(), table.len())
}

fn count_nulls(column: &Column) -> usize {
    let among = |cells: &[Value]| cells.iter().filter(|&&cell| cell == Value::NULL).count();
    column.nulls(|cells| cells.par_chunks(TASK_ROWS).map(among).sum())
}

fn with_gaps<'t>(table: &'t Table, columns: &[usize]) -> Vec<&'t Column> {
    columns.iter().map(|&at| &table.columns()[at]).filter(|column| count_nulls(column) > 0).collect()
}

fn is_whole<'t>(gapped: &[&'t Column]) -> impl Fn(usize) -> bool + use<'t> {
    let gapped: Vec<&[Value]> = gapped.iter().map(|&column| &column[..]).collect();
    move |row| gapped.iter().all(|column| column[row] != Value::NULL)
}

pub(crate) fn present(table: &Table, columns: &[usize]) -> Table {
    match with_gaps(table, columns)[..] {
        [] => table.clone(),
        ref gapped => keep_rows(table, is_whole(gapped)),
    }
}

pub(crate) fn count_present(table: &Table, columns: &[usize]) -> usize {
    match with_gaps(table, columns)[..] {
        [] => table.len(),
        [gapped] => table.len() - count_nulls(gapped),
        ref gapped => (0..table.len()).map(is_whole(gapped)).filter(|&is_whole| is_whole).count(),
    }
}

impl Formula {
    /// The [outcome](crate::expression::Outcome::to_value) of each row.
    pub fn outcomes(&self, rows: &Table, pool: &Pool) -> Column {
        test(rows, self, pool).columns()[rows.width()].clone()
    }
}

pub(crate) fn test(table: &Table, formula: &Formula, pool: &Pool) -> Table {
    let mut outcomes = vec![Value::float(0.0); table.len()];
    let parts = outcomes.par_chunks_mut(TASK_ROWS).zip(tasks(table.len()));
    parts.for_each(|(outcomes, rows)| formula.fill(outcomes, table, rows, pool));
    with_column(table, outcomes)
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
        let pairs = added.iter_mut().zip(&leader_of);
        pairs.for_each(|(size, &leader)| *size = Value::count(counts[leader as usize] as usize));
    }
    with_column(table, added)
}

pub(crate) fn filter(table: &Table, condition: &Condition, pool: &Pool) -> Table {
    if let Some((column, comparator, value)) = condition.on_one_column() {
        let column = &table.columns()[column][..];
        return match comparator {
            Comparator::Equal => keep_rows(table, |row| column[row] == value),
            Comparator::Unequal => keep_rows(table, |row| column[row] != value),
            _ => keep_rows(table, |row| match column[row].as_f64().zip(value.as_f64()) {
                Some((cell, bound)) => comparator.accepts(cell.total_cmp(&bound)),
                None => condition.truth(&|_| column[row], pool) == Ok(true),
            }),
        };
    }
    let holds = |row| condition.truth(&|column| table.cell(row, column), pool) == Ok(true);
    let Some((columns, by_order)) = condition.on_two_columns() else { return keep_rows(table, holds) };
    let [left, right] = columns.map(|at| &table.columns()[at][..]);
    keep_rows(table, |row| match left[row].as_f64().zip(right[row].as_f64()) {
        Some((left, right)) => by_order[(left.total_cmp(&right) as i8 + 1) as usize],
        None => holds(row),
    })
}

pub(crate) fn distinct(table: &Table) -> Table {
    subset(table, &leaders(&leader_of(table)).collect::<Vec<u32>>())
}

pub(crate) fn count(table: &Table) -> Table {
    if table.width() == 0 {
        return Table::new(vec![column(vec![Value::count(table.len())])], 1);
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
    let cells = |at: usize| filled.iter().map(|table| &table.columns()[at][..]).collect::<Vec<_>>().concat();
    Table::new((0..width).map(|at| column(cells(at))).collect(), filled.iter().map(|table| table.len()).sum())
}

pub(crate) fn sort(table: &Table, pool: &Pool) -> Table {
    let Some((first, others)) = table.columns().split_first() else { return table.clone() };
    // The first cell goes with its row, since it settles most comparisons and a load would miss the cache.
    let mut rows: Vec<(Value, u32)> = first.iter().copied().zip(0..).collect();
    rows.par_sort_unstable_by(|&(one, left), &(other, right)| {
        pool.compare(one, other).then_with(|| {
            let mut orders =
                others.iter().map(|column| pool.compare(column[left as usize], column[right as usize]));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        })
    });
    gather(table, &rows.into_iter().map(|(_, row)| row).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Collation, Term};

    #[verdict::test]
    fn a_comparison_of_two_columns_keeps_the_rows_that_it_is_true_of(v: &verdict::Verdict) {
        use Comparator::*;
        let mut pool = Pool::default();
        let cells = [
            Value::float(-1.5),
            Value::count(0),
            Value::count(2),
            pool.text("a"),
            pool.text("b"),
            Value::TRUE,
        ];
        let pairs = || cells.into_iter().flat_map(|left| cells.map(|right| (left, right)));
        let (left, right): (Vec<_>, Vec<_>) = pairs().unzip();
        let table = Table::new(vec![column(left), column(right)], cells.len().pow(2));
        let conditions =
            [Less, AtMost, Equal, AtLeast, Greater, Unequal].into_iter().flat_map(|comparator| {
                let plain =
                    || Condition::Compare(Term::Column(0), comparator, Term::Column(1), Collation::Texts);
                [
                    plain(),
                    !plain(),
                    plain().is(false),
                    !plain().is(true),
                    Condition::any_undecided(&[plain()]),
                ]
            });
        v.p_all("it does", conditions, |condition| {
            let kept = filter(&table, condition, &pool);
            let holds = |&(left, right): &_| condition.truth(&|at| [left, right][at], &pool) == Ok(true);
            (0..kept.len()).map(|row| (kept.cell(row, 0), kept.cell(row, 1))).eq(pairs().filter(holds))
        });
    }
}
