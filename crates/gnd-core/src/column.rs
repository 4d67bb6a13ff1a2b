use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::{Place, Value};

/// Shared, so that picking columns from a table copies nothing.
pub type Column = Arc<Cells>;

/// The cells of a column. Those of places are listed only if something reads them all.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    listed: OnceLock<Vec<Value>>,
    places: Places,
    nulls: OnceLock<usize>,
}

/// The places of rows, as runs of consecutive lines. Most files are one run.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The first row of each, and its place.
    runs: Vec<(u32, Place)>,
    len: usize,
}

impl Places {
    pub fn extend(&mut self, file: usize, lines: impl Iterator<Item = u32>) {
        let last = self.len.checked_sub(1).map(|row| self.at(row)).filter(|last| last.file == file);
        let mut next = last.map(|last| u64::from(last.line) + 1);
        for line in lines {
            if next.replace(u64::from(line) + 1) != Some(line.into()) {
                self.runs.push((self.len as u32, Place { file, line }));
            }
            self.len += 1;
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    fn at(&self, row: usize) -> Place {
        let (first, place) = self.runs[self.runs.partition_point(|run| run.0 as usize <= row) - 1];
        Place { line: place.line + (row as u32 - first), ..place }
    }
}

impl Cells {
    /// One cell, without listing the others.
    #[inline]
    pub fn at(&self, row: usize) -> Value {
        self.listed.get().map_or_else(|| self.places.at(row).to_value(), |cells| cells[row])
    }

    /// How many cells are null. `count` is asked only until one answer is known.
    pub fn nulls(&self, count: impl FnOnce(&[Value]) -> usize) -> usize {
        // Outside the lock, since a thread that waits for others to count may be given a task that asks again.
        let nulls = self.nulls.get().copied().unwrap_or_else(|| count(self));
        *self.nulls.get_or_init(|| nulls)
    }

    pub(crate) fn count(&self) -> usize {
        self.listed.get().map_or(self.places.len, Vec::len)
    }
}

impl Deref for Cells {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.listed.get_or_init(|| (0..self.places.len).map(|row| self.places.at(row).to_value()).collect())
    }
}

impl From<Vec<Value>> for Cells {
    fn from(cells: Vec<Value>) -> Self {
        Self { listed: cells.into(), ..Self::default() }
    }
}

impl From<Places> for Cells {
    fn from(places: Places) -> Self {
        Self { places, ..Self::default() }
    }
}

impl FromIterator<Value> for Cells {
    fn from_iter<I: IntoIterator<Item = Value>>(cells: I) -> Self {
        Vec::from_iter(cells).into()
    }
}

/// A column of these cells.
pub fn column(cells: impl Into<Cells>) -> Column {
    Arc::new(cells.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_give_back_each_place_across_gaps_batches_and_files() {
        let batches = [(0, vec![2, 3, 5]), (0, vec![6, 7, 7]), (1, vec![8, u32::MAX]), (1, vec![u32::MAX])];
        let mut places = Places::default();
        batches.iter().for_each(|(file, lines)| places.extend(*file, lines.iter().copied()));
        assert_eq!(places.runs.len(), 6);
        let expected = batches
            .iter()
            .flat_map(|(file, lines)| lines.iter().map(|&line| Place { file: *file, line }.to_value()));
        let (cells, expected) = (Cells::from(places), expected.collect::<Vec<_>>());
        assert_eq!((0..9).map(|row| cells.at(row)).collect::<Vec<_>>(), expected);
        assert_eq!(*cells, *expected);
    }
}
