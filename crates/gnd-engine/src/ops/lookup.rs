//! Gives each row its one match in another table.

use gnd_core::{Column, Table, Value, column};

use super::{Index, present};

/// See [`Plan::lookup`](crate::Plan::lookup).
pub(crate) fn lookup(left: &Table, right: &Table, on: &[usize]) -> Table {
    let right = present(right, &Vec::from_iter(0..on.len()));
    let index = Index::new(right.project(0..on.len()));
    let mut sizes = vec![0; right.len()];
    index.leader_of().iter().for_each(|&leader| sizes[leader as usize] += 1);
    let leaders = index.find_all(&left.project(on.iter().copied()));
    let size = |leader: u32| sizes.get(leader as usize).copied().unwrap_or(0);
    let matched = |cells: &Column| {
        let cell = |&leader: &u32| if size(leader) == 1 { cells[leader as usize] } else { Value::NULL };
        column(Vec::from_iter(leaders.iter().map(cell)))
    };
    let counts = column(Vec::from_iter(leaders.iter().map(|&leader| Value::count(size(leader)))));
    let columns = left.columns().iter().cloned().chain(right.columns().iter().map(matched)).chain([counts]);
    Table::new(columns.collect(), left.len())
}
