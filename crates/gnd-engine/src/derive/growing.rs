//! A table that grows, with indexes that keep up. A round then costs what it adds, not what is there.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use gnd_core::slots::Slots;
use gnd_core::{Table, Value};

use crate::ops::NO_ROW;

pub(super) struct Growing {
    columns: Vec<Vec<Value>>,
    len: usize,
    hasher: RandomState,
    /// Over whole rows.
    rows: Slots,
    by_columns: HashMap<Vec<usize>, Chains>,
}

/// The first row of each key, and for each row another with its key.
#[derive(Default)]
struct Chains {
    first: Slots,
    next: Vec<u32>,
}

fn hash(hasher: &RandomState, values: impl Iterator<Item = Value>) -> u64 {
    let mut state = hasher.build_hasher();
    values.for_each(|value| value.hash(&mut state));
    state.finish()
}

impl Growing {
    pub(super) fn new(width: usize) -> Self {
        let (len, hasher, rows, by_columns) = Default::default();
        Self { columns: vec![Vec::new(); width], len, hasher, rows, by_columns }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds those of `rows` that are not here yet.
    pub(super) fn add_new(&mut self, rows: &Table) {
        for row in 0..rows.len() {
            let is_same = |other: u32| {
                self.columns.iter().zip(rows.row(row)).all(|(column, value)| column[other as usize] == value)
            };
            if self.rows.find_or_insert(hash(&self.hasher, rows.row(row)), self.len as u32, is_same)
                == self.len as u32
            {
                self.columns.iter_mut().zip(rows.row(row)).for_each(|(column, value)| column.push(value));
                self.len += 1;
            }
        }
    }

    pub(super) fn since(&self, start: usize) -> Table {
        let columns = self.columns.iter().map(|column| gnd_core::column(column[start..].to_vec())).collect();
        Table::new(columns, self.len - start)
    }

    pub(super) fn into_table(self) -> Table {
        Table::new(self.columns.into_iter().map(gnd_core::column).collect(), self.len)
    }

    pub(super) fn column(&self, column: usize) -> &[Value] {
        &self.columns[column]
    }

    /// Each pair of a row of `probes` and a row here whose columns `on` equal it. `None` past `limit` pairs.
    pub(super) fn matches(&mut self, on: &[usize], probes: &Table, limit: u64) -> Option<[Vec<u32>; 2]> {
        let (columns, hasher) = (&self.columns, &self.hasher);
        let key =
            |row: u32| on.iter().map(|&column| &columns[column]).map(move |column| column[row as usize]);
        let chains = self.by_columns.entry(on.to_vec()).or_default();
        for row in chains.next.len() as u32..self.len as u32 {
            let first =
                chains.first.find_or_insert(hash(hasher, key(row)), row, |other| key(other).eq(key(row)));
            let next =
                if first == row { NO_ROW } else { std::mem::replace(&mut chains.next[first as usize], row) };
            chains.next.push(next);
        }
        let [mut left, mut right] = [Vec::new(), Vec::new()];
        for probe in 0..probes.len() {
            let first =
                chains.first.find(hash(hasher, probes.row(probe)), |other| key(other).eq(probes.row(probe)));
            right.extend(std::iter::successors(first, |&row| {
                Some(chains.next[row as usize]).filter(|&next| next != NO_ROW)
            }));
            left.resize(right.len(), probe as u32);
            if right.len() as u64 > limit {
                return None;
            }
        }
        Some([left, right])
    }
}
