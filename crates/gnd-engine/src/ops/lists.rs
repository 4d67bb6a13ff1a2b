use gnd_core::slots::{BATCH, prefetch};

use super::Index;

/// How many items before its turn a counter is loaded.
const AHEAD: usize = 32;

/// Items sorted into numbered lists, all in one vector.
pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Puts `item(i)` into list `owners[i]`, keeping their order.
    pub(crate) fn new(lists: usize, owners: &[u32], item: impl Fn(usize) -> u32) -> Self {
        Self::of_items(lists, owners.len(), |at| owners[at], item)
    }

    pub(super) fn of_items(
        lists: usize,
        count: usize,
        owner: impl Fn(usize) -> u32,
        item: impl Fn(usize) -> u32,
    ) -> Self {
        let mut starts = vec![0u32; lists + 1];
        for at in 0..count {
            prefetch(&starts, owner((at + AHEAD).min(count - 1)) as usize);
            starts[owner(at) as usize] += 1;
        }
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items = vec![0; count];
        // A batch finds its positions first, so that no store waits for the load of its own address.
        let mut positions = [0; BATCH];
        for first in (0..count).step_by(BATCH).rev() {
            let batch = first..count.min(first + BATCH);
            for at in batch.clone().rev() {
                prefetch(&starts, owner(at.saturating_sub(AHEAD)) as usize);
                let start = &mut starts[owner(at) as usize];
                *start -= 1;
                positions[at - first] = *start;
                prefetch(&items, *start as usize);
            }
            batch.zip(&positions).for_each(|(at, &position)| items[position as usize] = item(at));
        }
        Self { starts, items }
    }

    /// The rows of an index, listed under their leaders.
    pub(crate) fn by_leader(index: &Index) -> Self {
        Self::new(index.leader_of().len(), index.leader_of(), |row| row as u32)
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn warm(&self, list: u32) {
        prefetch(&self.starts, list as usize);
    }

    pub(super) fn items(&self) -> &[u32] {
        &self.items
    }

    /// Empty for [`NO_ROW`](super::NO_ROW).
    #[inline]
    pub(crate) fn of(&self, list: u32) -> &[u32] {
        match self.starts.get(list as usize..list as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
