//! Finds equal rows. Grouping, joins and graphs all stand on this.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::RandomState;
use gnd_core::slots::{BATCH, Slots, prefetch};
use gnd_core::{Table, Value};
use rayon::prelude::*;

use super::{LEAD, PARALLEL_ROWS};

pub(crate) const NO_ROW: u32 = u32::MAX;

/// An index over whole rows. The first of a set of equal rows is its *leader*, and stands for it.
pub(crate) struct Index {
    keys: Table,
    lookup: Probe,
    leader_of: Vec<u32>,
}

enum Probe {
    /// For one column of texts: the leader of each text's number. Far smaller than a hash table.
    Direct(Vec<u32>),
    Hashed(RandomState, Slots),
}

impl Index {
    pub(crate) fn new(keys: Table) -> Self {
        Self::direct(&keys).unwrap_or_else(|| Self::hashed(keys))
    }

    pub(super) fn direct(keys: &Table) -> Option<Self> {
        let [column] = keys.columns() else { return None };
        let mut leaders = vec![NO_ROW; dense_texts(column)?];
        let numbers = || column.iter().map(|value| value.text_index().unwrap_or(0));
        // Backwards, so that the first row wins without a branch that would wait on the cache.
        numbers().enumerate().rev().for_each(|(row, text)| leaders[text] = row as u32);
        let leader_of = numbers().map(|text| leaders[text]).collect();
        Some(Self { keys: keys.clone(), lookup: Probe::Direct(leaders), leader_of })
    }

    fn hashed(keys: Table) -> Self {
        let hasher = RandomState::default();
        // A small table is kept sparse, so that an empty slot nearly always tells a key that is not in it.
        let mut slots = Slots::with_capacity(keys.len().max(PARALLEL_ROWS.min(keys.len() * 16)));
        let mut leader_of = Vec::with_capacity(keys.len());
        for start in (0..keys.len()).step_by(BATCH) {
            let hashes = warmed_hashes(&hasher, &slots, &keys, &keys, start);
            leader_of.extend(hashes.iter().zip(start..).map(|(&hash, row)| {
                slots.find_or_insert(hash, row as u32, |other| same_row(&keys, row, &keys, other))
            }));
        }
        Self { keys, lookup: Probe::Hashed(hasher, slots), leader_of }
    }

    pub(crate) fn keys(&self) -> &Table {
        &self.keys
    }

    pub(crate) fn leader_of(&self) -> &[u32] {
        &self.leader_of
    }

    pub(super) fn into_leader_of(self) -> Vec<u32> {
        self.leader_of
    }

    /// For each row of `probes`, the leader of the equal rows, or [`NO_ROW`].
    pub(crate) fn find_all(&self, probes: &Table) -> Vec<u32> {
        let mut found = vec![NO_ROW; probes.len()];
        let tasks = found.par_chunks_mut(PARALLEL_ROWS).enumerate();
        tasks.for_each(|(task, found)| self.find_from(probes, task * PARALLEL_ROWS, found));
        found
    }

    /// The same for as many rows from `start` on as `found` has room for.
    pub(super) fn find_from(&self, probes: &Table, start: usize, found: &mut [u32]) {
        match &self.lookup {
            Probe::Direct(leaders) => {
                let values = &probes.columns()[0][start..];
                for (at, (found, value)) in found.iter_mut().zip(values).enumerate() {
                    let ahead = values.get(at + LEAD);
                    ahead.and_then(|later| later.text_index()).inspect(|&text| prefetch(leaders, text));
                    *found = value.text_index().and_then(|text| leaders.get(text).copied()).unwrap_or(NO_ROW);
                }
            }
            Probe::Hashed(hasher, slots) => {
                for (found, start) in found.chunks_mut(BATCH).zip((start..).step_by(BATCH)) {
                    let hashes = warmed_hashes(hasher, slots, &self.keys, probes, start);
                    for ((found, hash), row) in found.iter_mut().zip(hashes).zip(start..) {
                        *found = slots
                            .find(hash, |other| same_row(probes, row, &self.keys, other))
                            .unwrap_or(NO_ROW);
                    }
                }
            }
        }
    }
}

/// One more than the highest text number in `column`, if it holds only texts and an array that long is cheap.
pub(super) fn dense_texts(column: &[Value]) -> Option<usize> {
    const ENTRIES_A_ROW: usize = 16;
    let texts = column.iter().try_fold(0, |texts, value| Some(texts.max(value.text_index()? + 1)))?;
    (texts <= ENTRIES_A_ROW * column.len()).then_some(texts)
}

/// The rows that lead their sets, in order.
pub(crate) fn leaders(leader_of: &[u32]) -> impl Iterator<Item = u32> {
    leader_of.iter().zip(0..).filter(|&(&leader, row)| leader == row).map(|(_, row)| row)
}

#[inline]
pub(super) fn hash_row(hasher: &RandomState, table: &Table, row: usize) -> u64 {
    let mut state = hasher.build_hasher();
    table.row(row).for_each(|value| value.hash(&mut state));
    state.finish()
}

/// Hashes a batch of `probes`, and loads the slots and keys that looking them up will read.
fn warmed_hashes(
    hasher: &RandomState,
    slots: &Slots,
    keys: &Table,
    probes: &Table,
    start: usize,
) -> Vec<u64> {
    let hash = |row| hash_row(hasher, probes, row);
    let hashes: Vec<u64> = (start..probes.len().min(start + BATCH)).map(hash).collect();
    if keys.len() > PARALLEL_ROWS {
        hashes.iter().for_each(|&hash| slots.warm(hash));
        for likely in hashes.iter().filter_map(|&hash| slots.find(hash, |_| true)) {
            keys.columns().iter().for_each(|column| prefetch(column, likely as usize));
        }
    }
    hashes
}

#[inline]
pub(super) fn same_row(left: &Table, left_row: usize, right: &Table, right_row: u32) -> bool {
    left.columns()
        .iter()
        .zip(right.columns())
        .all(|(left, right)| left[left_row] == right[right_row as usize])
}
