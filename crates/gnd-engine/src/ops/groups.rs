//! Groups equal rows when nothing will be looked up afterwards.
//!
//! One table over millions of rows misses the cache on every row. So the rows are first scattered by hash into
//! partitions whose tables fit it, and those are worked on in parallel.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::RandomState;
use gnd_core::slots::{BATCH, Slots};
use gnd_core::{Table, Value};
use rayon::prelude::*;

use super::bits::Bits;
use super::index::{hash_row, same_row};
use super::rows::{keep_by_runs, keep_rows, present};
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

/// The rows that have all of `columns`, and agree in them with another row.
pub(crate) fn repeated(table: &Table, columns: &[usize]) -> Table {
    let candidates = present(&perhaps_repeated(table, columns), columns);
    let leader_of = leader_of(&candidates.project(columns.iter().copied()));
    let mut is_repeated = vec![false; candidates.len()];
    for (row, &leader) in leader_of.iter().enumerate().filter(|&(row, &leader)| leader as usize != row) {
        (is_repeated[row], is_repeated[leader as usize]) = (true, true);
    }
    keep_rows(&candidates, |row| is_repeated[row])
}

/// In a key nearly every row is alone. A bit for each of a few buckets a row finds most of those, within the cache.
fn perhaps_repeated(table: &Table, columns: &[usize]) -> Table {
    const BUCKETS_A_ROW: usize = 6;
    /// The second pass reads a smaller set of bits, of which about one in so many is set.
    const SPARSENESS: usize = 256;
    let (keys, hasher) = (table.project(columns.iter().copied()), RandomState::default());
    let mask_for = |buckets: usize| u32::try_from(buckets.next_power_of_two() - 1).unwrap_or(u32::MAX);
    let hashes = |rows: Range<usize>, mask: u32, found: &mut Vec<u32>| {
        // Ids are often dense, and so are the numbers of texts. As their own hashes they fill few words, and never collide.
        let of_cell = |cell: &Value| match cell.as_f64() {
            Some(float) if float as i64 as f64 == float => (float as i64 ^ float as i64 >> 24) as u64,
            _ => cell.text_index().map_or_else(|| hasher.hash_one(cell), |text| text as u64),
        };
        found.clear();
        match keys.columns() {
            [only] => found.extend(only[rows].iter().map(|cell| of_cell(cell) as u32 & mask)),
            _ => found.extend(rows.map(|row| hash_row(&hasher, &keys, row) as u32 & mask)),
        }
    };
    let batches =
        |rows: Range<usize>| rows.clone().step_by(BATCH).map(move |start| start..rows.end.min(start + BATCH));
    let mask = mask_for(table.len() * BUCKETS_A_ROW);
    let (mut met, mut met_again, mut batch) = (Bits::new(mask as usize + 1, []), Vec::new(), Vec::new());
    for rows in batches(0..keys.len()) {
        hashes(rows, mask, &mut batch);
        batch.iter().for_each(|&bucket| met.warm(bucket));
        met_again.extend(batch.iter().copied().filter(|&bucket| !met.insert(bucket)));
    }
    drop(met);
    let mask = mask & mask_for(met_again.len() * SPARSENESS);
    let shared = Bits::new(mask as usize + 1, met_again.into_iter().map(|bucket| bucket & mask));
    let within = |rows: Range<usize>| {
        let (mut batch, mut kept) = (Vec::new(), Vec::new());
        for rows in batches(rows) {
            hashes(rows.clone(), mask, &mut batch);
            batch.iter().for_each(|&bucket| shared.warm(bucket));
            kept.extend(
                batch.iter().zip(rows).filter(|&(&bucket, _)| shared.has(bucket)).map(|(_, row)| row as u32),
            );
        }
        kept
    };
    keep_by_runs(table, within)
}

fn partitioned(table: &Table) -> Vec<u32> {
    let hasher = RandomState::default();
    let partitions = table.len().div_ceil(PARTITION_ROWS).next_power_of_two();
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

    use super::*;

    #[test]
    fn repeated_rows_are_those_whose_whole_key_is_there_twice() {
        let key =
            |row: usize| if row.is_multiple_of(1000) { Value::NULL } else { Value::count(row % 99_500) };
        let columns = [(0..100_000).map(key).collect(), (0..100_000).map(Value::count).collect()];
        let found = repeated(&Table::new(columns.map(Arc::new).into(), 100_000), &[0]);
        let expected = (1..500).chain(99_501..100_000).map(Value::count);
        assert!(found.columns()[1].iter().copied().eq(expected));
    }

    #[test]
    fn partitions_find_the_first_of_equal_rows_across_chunks() {
        let rows = 2 * CHUNK_ROWS + 5;
        let column = |modulus: usize| Arc::new((0..rows).map(|row| Value::count(row % modulus)).collect());
        let expected: Vec<u32> = (0..rows as u32).map(|row| row % (1000 * 301)).collect();
        assert!(partitioned(&Table::new(vec![column(1000), column(301)], rows)) == expected);
    }
}
