//! A counting sort in two steps. Items are first dealt into a few piles, each for a run of lists that fits the cache,
//! so the cost of an item does not grow with the number of lists.

use gnd_core::slots::prefetch;
use rayon::prelude::*;

use super::Index;

/// Fewer items than this are not worth another thread.
const MANY: usize = 1 << 16;
const LISTS_A_PILE: usize = 1 << 15;

/// Items in the order of their piles, and within a pile in their own order.
struct Piles<T> {
    sizes: Vec<usize>,
    /// Which of its pile's lists each item belongs to.
    places: Vec<u16>,
    items: Vec<T>,
}

impl<T: Copy + Default + Send> Piles<T> {
    fn deal(
        lists: usize,
        count: usize,
        owner: impl Fn(usize) -> u32 + Sync,
        item: impl Fn(usize) -> T + Sync,
    ) -> Self {
        let piles = lists.div_ceil(LISTS_A_PILE);
        let share = count.div_ceil(rayon::current_num_threads()).max(MANY);
        let hand = |dealer: usize| dealer * share..count.min((dealer + 1) * share);
        let sizes_of = |dealer| {
            let mut sizes = vec![0; piles];
            hand(dealer).for_each(|at| sizes[owner(at) as usize / LISTS_A_PILE] += 1);
            sizes
        };
        let dealt: Vec<Vec<usize>> = (0..count.div_ceil(share)).into_par_iter().map(sizes_of).collect();
        let (mut places, mut items) = (vec![0; count], vec![T::default(); count]);
        let mut room: Vec<Vec<_>> = dealt.iter().map(|_| Vec::with_capacity(piles)).collect();
        let in_order = || (0..piles).flat_map(|pile| dealt.iter().map(move |sizes| sizes[pile]));
        let parts = cut(&mut places, in_order()).zip(cut(&mut items, in_order()));
        for ((places, items), dealer) in parts.zip((0..dealt.len()).cycle()) {
            room[dealer].push(places.iter_mut().zip(items));
        }
        room.into_par_iter().enumerate().for_each(|(dealer, mut room)| {
            for at in hand(dealer) {
                let list = owner(at) as usize;
                if let Some((place, free)) = room[list / LISTS_A_PILE].next() {
                    (*place, *free) = ((list % LISTS_A_PILE) as u16, item(at));
                }
            }
        });
        let sizes = (0..piles).map(|pile| dealt.iter().map(|sizes| sizes[pile]).sum()).collect();
        Self { sizes, places, items }
    }

    /// Visits each pile, with the number of items before it and its own part of `numbers`, which has one for each list.
    fn each<R: Send>(
        &mut self,
        numbers: &mut [u32],
        visit: impl Fn(u32, &[u16], &mut [T], &mut [u32]) -> R + Sync,
    ) -> Vec<R> {
        let sizes = || self.sizes.iter().copied();
        let firsts = sizes().scan(0, |total, size| Some(std::mem::replace(total, *total + size as u32)));
        let piles: Vec<_> =
            firsts.zip(cut(&mut self.places, sizes()).zip(cut(&mut self.items, sizes()))).collect();
        let piles = piles.into_par_iter().zip(numbers.par_chunks_mut(LISTS_A_PILE));
        piles.map(|((first, (places, items)), numbers)| visit(first, places, items, numbers)).collect()
    }
}

fn cut<T>(mut whole: &mut [T], sizes: impl Iterator<Item = usize>) -> impl Iterator<Item = &mut [T]> {
    sizes.map(move |size| whole.split_off_mut(..size).unwrap_or_default())
}

fn count_into(sizes: &mut [u32], places: &[u16]) {
    places.iter().for_each(|&place| sizes[usize::from(place)] += 1);
}

/// How many of `owners` name each list.
pub(crate) fn tally(lists: usize, owners: &[u32]) -> Vec<u32> {
    let mut sizes = vec![0; lists];
    Piles::deal(lists, owners.len(), |at| owners[at], |_| ())
        .each(&mut sizes, |_, places, _, sizes| count_into(sizes, places));
    sizes
}

/// Takes one off the size of each list that `owners` name, and returns the lists that this empties.
pub(crate) fn count_down(sizes: &mut [u32], owners: &[u32]) -> impl Iterator<Item = u32> + use<> {
    let emptied =
        Piles::deal(sizes.len(), owners.len(), |at| owners[at], |_| ()).each(sizes, |_, places, _, sizes| {
            let empties = |&place: &u16| {
                sizes[usize::from(place)] -= 1;
                sizes[usize::from(place)] == 0
            };
            places.iter().copied().filter(empties).collect::<Vec<_>>()
        });
    let firsts = (0..).step_by(LISTS_A_PILE);
    let runs = emptied.into_iter().zip(firsts);
    runs.flat_map(|(places, first)| places.into_iter().map(move |place| first + u32::from(place)))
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

    pub(crate) fn of_items(
        lists: usize,
        count: usize,
        owner: impl Fn(usize) -> u32 + Sync,
        item: impl Fn(usize) -> u32 + Sync,
    ) -> Self {
        let (mut starts, mut piles) = (vec![0; lists + 1], Piles::deal(lists, count, owner, item));
        piles.each(&mut starts[..lists], |first, places, items, starts| {
            count_into(starts, places);
            let mut end = first;
            for start in starts.iter_mut() {
                end += *start;
                *start = end;
            }
            for (&place, item) in places.iter().zip(items.to_vec()).rev() {
                let start = &mut starts[usize::from(place)];
                *start -= 1;
                items[(*start - first) as usize] = item;
            }
        });
        starts[lists] = count as u32;
        Self { starts, items: piles.items }
    }

    /// The rows of an index, listed under their leaders.
    pub(crate) fn by_leader(index: &Index) -> Self {
        Self::new(index.leader_of().len(), index.leader_of(), |row| row as u32)
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn warm(&self, list: u32) {
        prefetch(&self.starts, list as usize);
    }

    pub(crate) fn items(&self) -> &[u32] {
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
                let sizes = pool.install(|| tally(lists, &owners));
                (0..lists as u32).map(|list| sorted.of(list)).eq(&expected)
                    && sizes.into_iter().eq(expected.iter().map(|list| list.len() as u32))
            })
        });
    }
}
