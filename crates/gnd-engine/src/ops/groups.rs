//! Groups equal rows when nothing will be looked up afterwards.
//!
//! One table over millions of rows misses the cache on every row. So the rows are first scattered by hash into
//! partitions whose tables fit it, and those are worked on in parallel.

use foldhash::quality::RandomState;
use gnd_core::Table;
use gnd_core::slots::Slots;
use rayon::prelude::*;

use super::index::{hash_row, same_row};
use super::{Index, PARALLEL_ROWS};

const PARTITION_ROWS: usize = 1 << 15;
/// How many rows one task scatters.
const CHUNK_ROWS: usize = 1 << 18;

/// For each row, the first row that equals it.
pub(super) fn leader_of(table: &Table) -> Vec<u32> {
    if table.len() <= PARALLEL_ROWS {
        return Index::new(table.clone()).into_leader_of();
    }
    Index::direct(table).map_or_else(|| partitioned(table), Index::into_leader_of)
}

fn partitioned(table: &Table) -> Vec<u32> {
    let (hasher, partitions) =
        (RandomState::default(), table.len().div_ceil(PARTITION_ROWS).next_power_of_two());
    // An entry is the top half of a row's hash, which is all that `Slots` reads, and then the row.
    let scatter = |start: usize| {
        let rows = start..table.len().min(start + CHUNK_ROWS);
        let mut lists: Vec<Vec<u64>> =
            (0..partitions).map(|_| Vec::with_capacity(rows.len() / partitions * 9 / 8)).collect();
        for row in rows {
            let hash = hash_row(&hasher, table, row);
            lists[hash as usize & (partitions - 1)].push(hash >> 32 << 32 | row as u64);
        }
        lists
    };
    let chunks: Vec<Vec<Vec<u64>>> =
        (0..table.len()).into_par_iter().step_by(CHUNK_ROWS).map(scatter).collect();
    let followers_in = |partition: usize| {
        let lists = || chunks.iter().map(|lists| &lists[partition]);
        let mut slots = Slots::with_capacity(lists().map(Vec::len).sum::<usize>().min(PARTITION_ROWS) * 2);
        let with_leader = |&entry: &u64| {
            let row = entry as u32;
            let leader =
                slots.find_or_insert(entry, row, |other| same_row(table, row as usize, table, other));
            (leader != row).then_some((row, leader))
        };
        lists().flatten().filter_map(with_leader).collect::<Vec<_>>()
    };
    let followers: Vec<_> = (0..partitions).into_par_iter().map(followers_in).collect();
    let mut leader_of: Vec<u32> = (0..table.len() as u32).collect();
    followers.iter().flatten().for_each(|&(row, leader)| leader_of[row as usize] = leader);
    leader_of
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use gnd_core::Value;

    use super::*;

    #[test]
    fn partitions_find_the_first_of_equal_rows_across_chunks() {
        let rows = 2 * CHUNK_ROWS + 5;
        let column = |modulus: usize| Arc::new((0..rows).map(|row| Value::count(row % modulus)).collect());
        let expected: Vec<u32> = (0..rows as u32).map(|row| row % (1000 * 301)).collect();
        assert!(partitioned(&Table::new(vec![column(1000), column(301)], rows)) == expected);
    }
}
