//! Finds equal rows. Grouping, joins and graphs all stand on this.

use std::hash::{BuildHasher, Hash, Hasher};
use std::hint::black_box;

use foldhash::quality::RandomState;
use gnd_core::Table;
use gnd_core::slots::{BATCH, Slots};
use rayon::prelude::*;

use super::PARALLEL_ROWS;

pub(crate) const NO_ROW: u32 = u32::MAX;

/// A hash index over whole rows. The first of a set of equal rows is its *leader*, and stands for it.
pub(crate) struct Index {
    keys: Table,
    hasher: RandomState,
    slots: Slots,
    leader_of: Vec<u32>,
}

impl Index {
    pub(crate) fn new(keys: Table) -> Self {
        let hasher = RandomState::default();
        let mut slots = Slots::with_capacity(keys.len());
        let mut leader_of = Vec::with_capacity(keys.len());
        for start in (0..keys.len()).step_by(BATCH) {
            let hashes = warmed_hashes(&hasher, &slots, &keys, &keys, start);
            leader_of.extend(hashes.iter().zip(start..).map(|(&hash, row)| {
                slots.find_or_insert(hash, row as u32, |other| same_row(&keys, row, &keys, other))
            }));
        }
        Self { keys, hasher, slots, leader_of }
    }

    pub(crate) fn keys(&self) -> &Table {
        &self.keys
    }

    pub(crate) fn leader_of(&self) -> &[u32] {
        &self.leader_of
    }

    pub(crate) fn leaders(&self) -> impl Iterator<Item = u32> {
        self.leader_of.iter().zip(0..).filter(|&(&leader, row)| leader == row).map(|(_, row)| row)
    }

    /// For each row of `probes`, the leader of the equal rows, or [`NO_ROW`].
    pub(crate) fn find_all(&self, probes: &Table) -> Vec<u32> {
        let mut found = vec![NO_ROW; probes.len()];
        found.par_chunks_mut(BATCH).enumerate().with_min_len(PARALLEL_ROWS / BATCH).for_each(
            |(batch, found)| {
                let start = batch * BATCH;
                let hashes = warmed_hashes(&self.hasher, &self.slots, &self.keys, probes, start);
                for ((found, hash), row) in found.iter_mut().zip(hashes).zip(start..) {
                    *found = self
                        .slots
                        .find(hash, |other| same_row(probes, row, &self.keys, other))
                        .unwrap_or(NO_ROW);
                }
            },
        );
        found
    }
}

/// Hashes a batch of `probes`, and loads the slots and keys that looking them up will read.
fn warmed_hashes(
    hasher: &RandomState,
    slots: &Slots,
    keys: &Table,
    probes: &Table,
    start: usize,
) -> Vec<u64> {
    let hash = |row| {
        let mut state = hasher.build_hasher();
        probes.row(row).for_each(|value| value.hash(&mut state));
        state.finish()
    };
    let hashes: Vec<u64> = (start..probes.len().min(start + BATCH)).map(hash).collect();
    if keys.len() > PARALLEL_ROWS {
        slots.warm(&hashes);
        let likely: Vec<u32> = hashes.iter().filter_map(|&hash| slots.find(hash, |_| true)).collect();
        for column in keys.columns() {
            likely.iter().for_each(|&row| _ = black_box(column[row as usize]));
        }
    }
    hashes
}

#[inline]
fn same_row(left: &Table, left_row: usize, right: &Table, right_row: u32) -> bool {
    left.columns()
        .iter()
        .zip(right.columns())
        .all(|(left, right)| left[left_row] == right[right_row as usize])
}

/// Items sorted into numbered lists, all in one vector.
pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Puts `item(i)` into list `owners[i]`, keeping their order.
    pub(crate) fn new(lists: usize, owners: &[u32], item: impl Fn(usize) -> u32) -> Self {
        let mut starts = vec![0u32; lists + 1];
        owners.iter().for_each(|&owner| starts[owner as usize] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items = vec![0; owners.len()];
        for (at, &owner) in owners.iter().enumerate().rev() {
            starts[owner as usize] -= 1;
            items[starts[owner as usize] as usize] = item(at);
        }
        Self { starts, items }
    }

    /// The rows of an index, listed under their leaders.
    pub(crate) fn by_leader(index: &Index) -> Self {
        Self::new(index.leader_of.len(), &index.leader_of, |row| row as u32)
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Empty for [`NO_ROW`].
    #[inline]
    pub(crate) fn of(&self, list: u32) -> &[u32] {
        match self.starts.get(list as usize..list as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
