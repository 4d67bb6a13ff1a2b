//! Works on the parts of a file in parallel, and keeps the results in the order of the file.
//!
//! No thread waits for its turn: whichever finds the next results ready keeps them. So a slow part holds up none.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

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

/// `work` hands each result of a part to its second argument, and stops if that returns false. The error is the first
/// that `keep` gives.
pub(crate) fn in_order<P, T: Send, E: Send>(
    parts: impl Iterator<Item = P> + Send,
    work: impl Fn(P, &mut dyn FnMut(T) -> bool) + Sync,
    keep: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (parts, keeper, has_failed) =
        (Mutex::new(parts.fuse().enumerate()), Mutex::new((keep, Ok(()))), AtomicBool::new(false));
    let (waiting, threads) =
        (Mutex::new(Waiting { first: 0, parts: VecDeque::new(), count: 0 }), rayon::current_num_threads());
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
        !has_failed.load(Relaxed)
    };
    let worker = || {
        while let Some((at, part)) = (!has_failed.load(Relaxed)).then(|| locked(&parts).next()).flatten() {
            work(part, &mut |result| give(at, Some(result)));
            give(at, None);
        }
    };
    rayon::scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| worker())));
    keep_what_is_ready(true);
    keeper.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn results_are_kept_in_order_up_to_the_first_error(v: &verdict::Verdict) {
        v.p_all("they are, on any number of threads", [1, 2, 7], |&threads| {
            let (pool, mut kept) = (rayon::ThreadPoolBuilder::new().num_threads(threads).build(), Vec::new());
            let work = |part: u32, give: &mut dyn FnMut((u32, u32)) -> bool| {
                std::thread::yield_now();
                _ = (0..part % 4).all(|at| give((part, at)));
            };
            let keep = |(part, at)| {
                kept.push((part, at));
                if part > 2000 { Err(part) } else { Ok(()) }
            };
            let failed = pool.ok().and_then(|pool| pool.install(|| in_order(0.., work, keep)).err());
            let expected = (0..=2001).flat_map(|part| (0..part % 4).map(move |at| (part, at)));
            failed == Some(2001) && expected.eq(kept)
        });
    }
}
