//! Looks up many texts at once, so that their cache misses overlap.

use std::ops::Range;

use super::Pool;
use super::arena::{Arena, Handle};
use crate::Value;
use crate::slots::BATCH;

/// How many look-ups before its turn a load is asked for.
const LEAD: usize = 8;
const RING: usize = 4 * LEAD;

/// A look-up reads a slot, then the text, for some by way of a bound. Each is asked for some look-ups before it is needed.
struct Lookahead {
    count: usize,
    hashes: [u64; RING],
    likely: [Option<Handle>; RING],
}

impl Lookahead {
    fn new(count: usize) -> Self {
        Self { count, hashes: [0; RING], likely: [None; RING] }
    }

    fn steps(&self) -> Range<usize> {
        0..self.count + 3 * LEAD
    }

    /// The look-up that this step ends: its number, and the text's value or else its hash. A text that the pool has
    /// may be missed, if it came lately or shares its tag.
    #[inline(always)]
    fn step<'t>(
        &mut self,
        step: usize,
        pool: &Pool,
        text: impl Fn(usize) -> &'t [u8],
    ) -> Option<(usize, Result<Value, u64>)> {
        let Self { count, hashes, likely } = self;
        let stage = |number: usize| Some(step.wrapping_sub(number * LEAD)).filter(|at| at < count);
        if let Some(at) = stage(0) {
            hashes[at % RING] = pool.hash(text(at));
            pool.text_slots.warm(hashes[at % RING]);
        }
        if let Some(at) = stage(1) {
            likely[at % RING] = pool.text_slots.find(hashes[at % RING], |_| true);
            if let Some(handle) = likely[at % RING] {
                pool.texts.warm(handle, text(at).len());
            }
        }
        if let Some(handle) = stage(2).and_then(|at| likely[at % RING]) {
            pool.texts.warm_further(handle);
        }
        let at = stage(3)?;
        let index = likely[at % RING].and_then(|handle| pool.texts.index_if(handle, text(at)));
        Some((at, index.map(Value::text).ok_or(hashes[at % RING])))
    }
}

/// What the first texts of one pool are in another, as far as it had them. The others are null.
#[derive(Debug, Default)]
pub struct Known(Vec<Value>);

impl Pool {
    /// Looks for the next `count` texts of `other`, and returns how many it found. Threads can do this at the same
    /// time, which leaves less for [`absorb_rest`](Self::absorb_rest).
    pub fn find_more(&self, other: &Self, count: usize, Known(found): &mut Known) -> usize {
        let (first, mut hits) = (found.len(), 0);
        let mut ahead = Lookahead::new(count.min(other.texts.len() - first));
        found.reserve(other.texts.len() - first);
        for step in ahead.steps() {
            if let Some((_, value)) = ahead.step(step, self, |at| other.texts.bytes_of(first + at)) {
                hits += usize::from(value.is_ok());
                found.push(value.unwrap_or(Value::NULL));
            }
        }
        hits
    }

    /// Interns every text of `other`, and returns what turns its texts and decimals into values of this pool.
    pub fn absorb(&mut self, other: &Self) -> impl Fn(Value) -> Value + Sync + use<> {
        self.absorb_rest(other, Known::default())
    }

    /// As [`absorb`](Self::absorb), given what this pool has [found](Self::find_more) of `other`.
    pub fn absorb_rest(
        &mut self,
        other: &Self,
        Known(mut moved): Known,
    ) -> impl Fn(Value) -> Value + Sync + use<> {
        moved.resize(other.texts.len(), Value::NULL);
        let rest: Vec<u32> =
            (0..).zip(&moved).filter(|(_, value)| **value == Value::NULL).map(|(at, _)| at).collect();
        self.intern_all(
            &other.texts,
            rest.len(),
            |at| rest[at] as usize,
            |index, value| moved[index] = value,
        );
        move |value| match (value.text_index(), value.spelling_index()) {
            (Some(text), _) => moved[text],
            (_, Some(spelling)) => moved[spelling].spelt_number(),
            _ => value,
        }
    }

    /// Interns the batch, hands each value to `store` with its destination, and empties the batch.
    pub fn intern_batch<D>(&mut self, batch: &mut TextBatch<D>, mut store: impl FnMut(D, Value)) {
        let mut destinations = batch.destinations.drain(..);
        self.intern_all(
            &batch.texts,
            batch.texts.len(),
            |at| at,
            |_, value| _ = destinations.next().map(|destination| store(destination, value)),
        );
        batch.texts.clear();
    }

    /// Interns the `count` texts that `index` picks, in order.
    fn intern_all(
        &mut self,
        texts: &Arena,
        count: usize,
        index: impl Fn(usize) -> usize,
        mut store: impl FnMut(usize, Value),
    ) {
        let mut ahead = Lookahead::new(count);
        for step in ahead.steps() {
            if let Some((at, known)) = ahead.step(step, self, |at| texts.bytes_of(index(at))) {
                store(index(at), known.unwrap_or_else(|hash| self.hashed_text(hash, texts.get(index(at)))));
            }
        }
    }
}

/// Texts that wait to be interned together, each with the place its value belongs in.
#[derive(Debug)]
pub struct TextBatch<D> {
    texts: Arena,
    destinations: Vec<D>,
}

impl<D> Default for TextBatch<D> {
    fn default() -> Self {
        Self { texts: Arena::default(), destinations: Vec::new() }
    }
}

impl<D> TextBatch<D> {
    #[inline]
    pub fn push(&mut self, text: &str, destination: D) {
        self.texts.push(text);
        self.destinations.push(destination);
    }

    /// Whether there is enough here to be worth another thread's time.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.destinations.len() >= 64 * BATCH
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    #[test]
    fn a_batch_gives_the_values_that_single_texts_get() {
        let texts: Vec<String> = (0..60_000).map(|n| format!("t{}", n % 40_000)).collect();
        let (mut pool, mut batch) = (Pool::default(), TextBatch::default());
        let mut values = vec![Value::OPAQUE; texts.len()];
        for (at, text) in texts.iter().enumerate() {
            batch.push(text, at);
            if batch.is_full() || at + 1 == texts.len() {
                pool.intern_batch(&mut batch, |at, value| values[at] = value);
            }
        }
        let singly: Vec<Value> = texts.iter().map(|text| pool.intern(&Scalar::Text(text.into()))).collect();
        assert_eq!(values, singly);
        assert_eq!(pool.texts.len(), 40_000);
        assert_eq!(pool.as_text(values[40_007]), Some("t7"));
    }

    #[test]
    fn texts_that_were_looked_for_first_get_the_values_that_they_would_have_got() {
        let (mut plain, mut other) = (Pool::default(), Pool::default());
        (0..3000).for_each(|n| _ = plain.text(&format!("t{}", n * 2)));
        let cells: Vec<Value> = (0..9000).map(|n| other.unshared_text(&format!("t{}", n % 7000))).collect();
        let (mut searched, mut found) = (plain.clone(), Known::default());
        let hits =
            searched.find_more(&other, 1000, &mut found) + searched.find_more(&other, 7000, &mut found);
        assert!((3490..=3500).contains(&hits), "{hits}");
        // Another thread's batch may come between.
        _ = [&mut plain, &mut searched].map(|pool| pool.text("t1"));
        let (expected, moved) = (plain.absorb(&other), searched.absorb_rest(&other, found));
        assert!(cells.iter().map(|&cell| expected(cell)).eq(cells.iter().map(|&cell| moved(cell))));
    }
}
