//! Works on the parts of a file in parallel, and keeps the results in the order of the file.
//!
//! No thread waits for its turn: whichever finds the next results ready keeps them. So a slow part holds up none. While a
//! thread gathers a wave of look-ups, it holds back the results that are in it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::shared::{HasTexts, Search, SharedPool};
use crate::locked;

/// With more results than this ready for each thread, the threads wait for the one that is keeping them.
const BACKLOG: usize = 4;

/// For each part from `first` on, its results that are not yet kept, and whether it has given all.
struct Waiting<T> {
    first: usize,
    parts: VecDeque<(VecDeque<T>, bool)>,
    count: usize,
}

impl<T> Waiting<T> {
    fn pop(&mut self) -> Option<T> {
        while self.parts.pop_front_if(|(results, is_done)| *is_done && results.is_empty()).is_some() {
            self.first += 1;
        }
        self.parts.front_mut()?.0.pop_front().inspect(|_| self.count -= 1)
    }
}

/// `work` hands each result of a part to its second argument, and stops if that returns false. Its texts are looked
/// for in `pool` before it is kept. The error is the first that `keep` gives.
pub fn in_order<P, T: HasTexts + Send, E: Send>(
    parts: impl Iterator<Item = P> + Send,
    pool: &SharedPool,
    work: impl Fn(P, &mut dyn FnMut(T) -> bool) + Sync,
    keep: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (parts, keeper, has_failed) =
        (Mutex::new(parts.fuse().enumerate()), Mutex::new((keep, Ok(()))), AtomicBool::new(false));
    let waiting = Mutex::new(Waiting { first: 0, parts: VecDeque::new(), count: 0 });
    let threads = rayon::current_num_threads();
    let keep_what_is_ready = |may_wait: bool| {
        let Some(mut keeper) = (if may_wait { Some(locked(&keeper)) } else { keeper.try_lock().ok() }) else {
            return;
        };
        let next = || locked(&waiting).pop();
        while keeper.1.is_ok()
            && let Some(result) = next()
        {
            keeper.1 = (keeper.0)(result);
        }
        has_failed.store(keeper.1.is_err(), Relaxed);
    };
    // `None` ends the part.
    let give = |part: usize, result: Option<T>| {
        let mut waiting = locked(&waiting);
        let (at, known) = (part - waiting.first, waiting.parts.len());
        waiting.parts.resize_with(known.max(at + 1), Default::default);
        waiting.count += usize::from(result.is_some());
        waiting.parts[at].1 = result.is_none();
        waiting.parts[at].0.extend(result);
        let is_behind = waiting.count > BACKLOG * threads;
        drop(waiting);
        keep_what_is_ready(is_behind);
    };
    let pass_on = |search: &mut Search<'_>, held: &mut Vec<(usize, Option<T>)>| {
        search.finish(held.iter_mut().filter_map(|(_, result)| result.as_mut()));
        held.drain(..).for_each(|(part, result)| give(part, result));
    };
    let worker = || {
        let (mut search, mut held) = (Search::new(pool), Vec::new());
        while let Some((at, part)) = (!has_failed.load(Relaxed)).then(|| locked(&parts).next()).flatten() {
            work(part, &mut |mut result| {
                let is_time = search.start(&mut result);
                held.push((at, Some(result)));
                if is_time {
                    pass_on(&mut search, &mut held);
                }
                !has_failed.load(Relaxed)
            });
            if held.is_empty() { give(at, None) } else { held.push((at, None)) }
        }
        pass_on(&mut search, &mut held);
    };
    rayon::scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| worker())));
    keep_what_is_ready(true);
    keeper.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

#[cfg(test)]
mod tests {
    use crate::{Known, Pool, Value};

    use super::*;

    #[derive(Default)]
    struct Read {
        place: (u32, u32),
        sets: Vec<(Pool, Known)>,
    }

    impl HasTexts for Read {
        fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
            self.sets.iter_mut().map(|(texts, known)| (&*texts, known))
        }
    }

    fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
    }

    #[verdict::test]
    fn texts_get_the_values_that_they_would_get_one_by_one(v: &verdict::Verdict) {
        const PARTS: u32 = 40;
        // Sets of every size, with a stretch of new texts among those that repeat.
        let read = |part: u32, at: u32| {
            let mut random = fastrand::Rng::with_seed((part * 2 + at).into());
            let set = |count: usize| {
                let mut texts = Pool::default();
                for _ in 0..count {
                    let number = random.usize(..if (20..24).contains(&part) { 1 << 30 } else { 4000 });
                    let times = if number.is_multiple_of(50) { 40 } else { 1 };
                    texts.unshared_text(&format!("{number}é").repeat(times));
                }
                (texts, Known::default())
            };
            Read { place: (part, at), sets: [1100, 0, 7, 1100 * at as usize].map(set).into() }
        };
        let mut singly = Pool::default();
        let sets = (0..PARTS).flat_map(|part| [0, 1].map(|at| read(part, at))).flat_map(|read| read.sets);
        let expected: Vec<Vec<Value>> = sets
            .map(|(texts, _)| (0..texts.text_count()).map(|at| singly.text(texts.text_at(at))).collect())
            .collect();
        let cases = [1, 2, 7].into_iter().flat_map(|threads| [0, usize::MAX].map(|large| (threads, large)));
        v.p_all("they do, with waves and without", cases, |&(threads, large)| {
            let (pool, mut kept) = (SharedPool::large_from(large), Vec::<Vec<Value>>::new());
            let keep = |read: Read| {
                for (texts, known) in read.sets {
                    let (moved, mut copy) = (pool.write().absorb_rest(&texts, known), Pool::default());
                    kept.push((0..texts.text_count()).map(|_| moved(copy.unshared_text(""))).collect());
                }
                Ok::<_, ()>(())
            };
            let work = |part, give: &mut dyn FnMut(Read) -> bool| _ = (0..2).all(|at| give(read(part, at)));
            on_threads(threads, || in_order(0..PARTS, &pool, work, keep)).is_ok() && kept == expected
        });
    }

    #[verdict::test]
    fn results_are_kept_in_order_up_to_the_first_error(v: &verdict::Verdict) {
        v.p_all("they are, on any number of threads", [1, 2, 7], |&threads| {
            let (pool, mut kept) = (SharedPool::large_from(0), Vec::new());
            let work = |part: u32, give: &mut dyn FnMut(Read) -> bool| {
                std::thread::yield_now();
                _ = (0..part % 4).all(|at| give(Read { place: (part, at), ..Read::default() }));
            };
            let keep = |Read { place: (part, at), .. }| {
                kept.push((part, at));
                if part > 2000 { Err(part) } else { Ok(()) }
            };
            let failed = on_threads(threads, || in_order(0.., &pool, work, keep)).err();
            let expected = (0..=2001).flat_map(|part| (0..part % 4).map(move |at| (part, at)));
            failed == Some(2001) && expected.eq(kept)
        });
    }
}
