use std::ops::Range;

use gnd_core::slots::{BATCH, prefetch};
use rayon::prelude::*;

use super::Index;

/// Fewer items than this are not worth a second thread.
const MANY: usize = 1 << 16;
/// Every thread reads the owner of every item, so more than this gain little.
const MOST_THREADS: usize = 4;

/// How many lists one thread takes.
fn share(lists: usize, count: usize) -> usize {
    lists.div_ceil(if count < MANY { 1 } else { rayon::current_num_threads().min(MOST_THREADS) }).max(1)
}

/// Visits the items that `lists` own, last first, in batches: each item's number, and its list's place in the range.
fn backwards_within(
    lists: Range<usize>,
    count: usize,
    owner: impl Fn(usize) -> u32,
    mut visit: impl FnMut(&[(u32, u32)]),
) {
    let mut batch = [(0, 0); BATCH];
    for first in (0..count).step_by(BATCH).rev() {
        let mut size = 0;
        for at in (first..count.min(first + BATCH)).rev() {
            // No branch, since no processor could predict it.
            let list = owner(at).wrapping_sub(lists.start as u32);
            batch[size % BATCH] = (at as u32, list);
            size += usize::from((list as usize) < lists.len());
        }
        visit(&batch[..size]);
    }
}

/// How many of `count` items each list owns, and then a zero.
pub(super) fn tally(lists: usize, count: usize, owner: impl Fn(usize) -> u32 + Sync) -> Vec<u32> {
    let (mut sizes, share) = (vec![0; lists + 1], share(lists, count));
    sizes[..lists].par_chunks_mut(share).enumerate().for_each(|(part, sizes)| {
        backwards_within(part * share..part * share + sizes.len(), count, &owner, |batch| {
            batch.iter().for_each(|&(_, list)| prefetch(sizes, list as usize));
            batch.iter().for_each(|&(_, list)| sizes[list as usize] += 1);
        });
    });
    sizes
}

/// Items sorted into numbered lists, all in one vector.
pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Puts `item(i)` into list `owners[i]`, keeping their order.
    pub(crate) fn new(lists: usize, owners: &[u32], item: impl Fn(usize) -> u32 + Sync) -> Self {
        Self::of_items(lists, owners.len(), |at| owners[at], item)
    }

    /// Each thread fills a range of the lists.
    pub(super) fn of_items(
        lists: usize,
        count: usize,
        owner: impl Fn(usize) -> u32 + Sync,
        item: impl Fn(usize) -> u32 + Sync,
    ) -> Self {
        let (mut starts, mut items) = (tally(lists, count, &owner), vec![0; count]);
        let (share, mut unclaimed, mut parts, mut total) =
            (share(lists, count), &mut items[..], Vec::new(), 0);
        for (part, starts) in starts[..lists].chunks_mut(share).enumerate() {
            let first_item = total;
            for start in starts.iter_mut() {
                total += *start;
                *start = total;
            }
            let own = unclaimed.split_off_mut(..(total - first_item) as usize).unwrap_or_default();
            parts.push((part * share, starts, first_item, own));
        }
        parts.into_par_iter().for_each(|(first_list, starts, first_item, items)| {
            // A batch finds its positions first, so that no store waits for the load of its own address.
            let mut positions = [0; BATCH];
            backwards_within(first_list..first_list + starts.len(), count, &owner, |batch| {
                batch.iter().for_each(|&(_, list)| prefetch(starts, list as usize));
                for (&(_, list), position) in batch.iter().zip(&mut positions) {
                    starts[list as usize] -= 1;
                    *position = (starts[list as usize] - first_item) as usize;
                    prefetch(items, *position);
                }
                batch
                    .iter()
                    .zip(&positions)
                    .for_each(|(&(at, _), &position)| items[position] = item(at as usize));
            });
        });
        starts[lists] = total;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn lists_keep_the_order_of_their_items(v: &verdict::Verdict) {
        let shapes = [(1, 5, 0), (2, 1, MANY), (2, 1001, 3 * MANY + 7), (7, 3, MANY), (3, 4 * MANY, MANY)];
        v.p_all("they do, on any number of threads", shapes, |&(threads, lists, count)| {
            let owners: Vec<u32> = (0..count).map(|at| (at * at % 1_000_003 % lists) as u32).collect();
            let mut expected = vec![Vec::new(); lists];
            (0..).zip(&owners).for_each(|(at, &owner)| expected[owner as usize].push(at));
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().is_ok_and(|pool| {
                let sorted = pool.install(|| Lists::new(lists, &owners, |at| at as u32));
                (0..lists as u32).map(|list| sorted.of(list)).eq(&expected)
            })
        });
    }
}
