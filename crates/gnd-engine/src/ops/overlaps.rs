//! Looks for ranges that overlap, group by group.

use gnd_core::cell::DateFormat;
use gnd_core::{Pool, Table, Value};
use rayon::prelude::*;

use super::groups::leader_of;
use super::leaders;
use super::lists::Lists;
use crate::expression::Outcome;

/// See [`Plan::overlaps`](crate::Plan::overlaps).
pub(crate) fn overlaps(
    table: &Table,
    per: &[usize],
    ends: [usize; 2],
    date_format: Option<&DateFormat>,
    pool: &Pool,
) -> Table {
    let leader_of = leader_of(&table.project(per.iter().copied()));
    let groups = Lists::new(table.len(), &leader_of, |row| row as u32);
    let judge = |leader: u32| {
        let rows = groups.of(leader);
        let cells = Vec::from_iter(rows.iter().map(|&row| ends.map(|end| table.cell(row as usize, end))));
        rows.iter()
            .zip(crate::expression::overlaps(&cells, date_format, pool))
            .filter(|it| it.1 != Outcome::True)
    };
    let offenders: Vec<_> =
        Vec::from_iter(leaders(&leader_of)).into_par_iter().flat_map_iter(judge).collect();
    let mut outcomes = vec![Value::TRUE; table.len()];
    offenders.into_iter().for_each(|(&row, outcome)| outcomes[row as usize] = outcome.to_value());
    super::rows::with_column(table, outcomes)
}
