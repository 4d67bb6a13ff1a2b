//! Look-ups in a pool that has outgrown the processor's caches, at the cost that they have in a small one.
//!
//! There a look-up mostly waits for its addresses to be translated. So the texts of many batches are first dealt by
//! hash into *piles*. The look-ups of one pile all read the same few slots and shelves.

use std::hint::select_unpredictable;

use foldhash::quality::RandomState;

use super::lookahead::Lookahead;
use super::{Known, Pool, hash};
use crate::Value;
use crate::slots::prefetch;

pub(super) const PILES: usize = 64;

/// A text's length, and the top half of its hash, which is all that a slot is found by.
const LABEL: usize = 8;
const NOT_FOUND: u32 = u32::MAX;

/// The same bits decide where a text's slot lies.
#[inline(always)]
pub(super) fn pile_of(hash: u64) -> usize {
    (hash >> (u64::BITS - PILES.ilog2())) as usize
}

#[derive(Debug, Default)]
struct Pile {
    /// Each text after its label.
    texts: Vec<u8>,
    count: usize,
}

/// Texts that are looked for together in the pool that the wave was [made for](Self::new).
#[derive(Debug)]
pub(crate) struct Wave {
    hasher: RandomState,
    piles: [Pile; PILES],
    /// The pile of each text, in the order in which they came.
    dealt: Vec<u8>,
    /// For each batch, how many of its texts are here.
    batches: Vec<usize>,
    searched: usize,
    /// The index of each text of the piles that have been searched.
    found: Vec<u32>,
}

impl Wave {
    pub(crate) fn new(pool: &Pool) -> Self {
        let (piles, (dealt, batches, found)) = (std::array::from_fn(|_| Pile::default()), Default::default());
        Self { hasher: pool.hasher.clone(), piles, dealt, batches, searched: 0, found }
    }

    /// How many bytes it holds.
    pub(crate) fn size(&self) -> usize {
        self.piles.iter().map(|pile| pile.texts.len()).sum()
    }

    pub(crate) fn add(&mut self, batch: &Pool) {
        self.batches.push(batch.text_count());
        self.dealt.extend(batch.texts().map(|text| {
            let hash = hash(&self.hasher, text);
            let pile = &mut self.piles[pile_of(hash)];
            // The processor does not follow so many streams by itself.
            prefetch(&pile.texts, pile.texts.len() + 128);
            // In place of a text too long for its label goes a byte that no text has.
            let text = if u32::try_from(text.len()).is_ok() { text } else { &[0xFF] };
            pile.texts.extend_from_slice(&(hash >> 32 << 32 | text.len() as u64).to_ne_bytes());
            pile.texts.extend_from_slice(text);
            pile.count += 1;
            pile_of(hash) as u8
        }));
    }

    /// Looks for the texts of the next pile, and returns whether any is left. The pool may grow in between.
    pub(crate) fn search_more(&mut self, pool: &Pool) -> bool {
        let Some(Pile { texts, count }) = self.piles.get(self.searched) else { return false };
        let (mut rest, mut ahead) = (&texts[..], Lookahead::new(*count));
        for step in ahead.steps() {
            let next = || {
                prefetch(rest, 512);
                let (label, after) = rest.split_at(LABEL);
                let label = u64::from_ne_bytes(std::array::from_fn(|at| label[at]));
                let (text, after) = after.split_at(label as u32 as usize);
                rest = after;
                (label, text)
            };
            if let Some((_, index)) = ahead.step(step, pool, next) {
                self.found.push(index.unwrap_or(NOT_FOUND));
            }
        }
        self.searched += 1;
        self.searched < PILES
    }

    /// Once it has been searched, the share of its texts that the pool has.
    pub(crate) fn share_found(&self) -> f64 {
        self.found.iter().filter(|&&index| index != NOT_FOUND).count() as f64 / self.found.len() as f64
    }

    /// Tells the batches that were added, in that order, what was found, and empties the wave.
    pub(crate) fn hand_out<'k>(&mut self, batches: impl Iterator<Item = &'k mut Known>) {
        let (mut next, mut dealt, mut total) = ([0; PILES], &self.dealt[..], 0);
        for (next, pile) in next.iter_mut().zip(&mut self.piles) {
            (*next, total) = (total, total + std::mem::take(&mut pile.count));
            pile.texts.clear();
        }
        for (Known(known), count) in batches.zip(self.batches.drain(..)) {
            let value = |&pile: &u8| {
                let next = &mut next[usize::from(pile) % PILES];
                let index = self.found[*next];
                *next += 1;
                prefetch(&self.found, *next + 16);
                select_unpredictable(index == NOT_FOUND, Value::NULL, Value::text(index))
            };
            *known = dealt[..count].iter().map(value).collect();
            dealt = &dealt[count..];
        }
        self.found.clear();
        self.dealt.clear();
        self.searched = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_wave_finds_the_texts_that_the_pool_has_and_no_others(v: &verdict::Verdict) {
        let spelt = |number: usize| format!("é{number}").repeat([1, 1, 1, 5, 40][number % 5]);
        let mut pool = Pool::default();
        let values: Vec<Value> = (0..60_000).map(|number| pool.text(&spelt(number))).collect();
        let (mut wave, mut random) = (Wave::new(&pool), fastrand::Rng::with_seed(1));
        v.p_all("it does, time after time", [[9000, 0, 3], [1, 5000, 700]], |sizes| {
            let numbers = sizes.map(|size| Vec::from_iter((0..size).map(|_| random.usize(..80_000))));
            for numbers in &numbers {
                let mut batch = Pool::default();
                numbers.iter().for_each(|&number| _ = batch.unshared_text(&spelt(number)));
                wave.add(&batch);
            }
            while wave.search_more(&pool) {}
            let (share, mut known) = (wave.share_found(), <[Known; 3]>::default());
            wave.hand_out(known.iter_mut());
            let answers = || known.iter().flat_map(|known| &known.0).zip(numbers.iter().flatten());
            let is_right =
                |&(found, &number): &(&Value, &usize)| found == values.get(number).unwrap_or(&Value::NULL);
            let mut missed = answers().filter(|answer| !is_right(answer));
            // One that shares its tag with another may be missed.
            known.each_ref().map(|known| known.0.len()) == *sizes
                && missed.clone().count() < 10
                && missed.all(|(&found, _)| found == Value::NULL)
                && (0.7..0.8).contains(&share)
        });
    }
}
