//! Looks up and interns many texts at once.

use super::arena::Arena;
use super::lookahead::Lookahead;
use super::{Pool, hash};
use crate::Value;
use crate::slots::BATCH;

/// What the first texts of one pool are in another, as far as it had them. The others are null.
#[derive(Debug, Default)]
pub struct Known(pub(super) Vec<Value>);

impl Pool {
    /// Looks for the next `count` texts of `other`, and returns how many it found. Threads can do this at the same
    /// time, which leaves less for [`absorb_rest`](Self::absorb_rest).
    pub fn find_more(&self, other: &Self, count: usize, Known(found): &mut Known) -> usize {
        let (first, mut hits) = (found.len(), 0);
        let mut ahead = Lookahead::new(count.min(other.texts.len() - first));
        found.reserve(other.texts.len() - first);
        for step in ahead.steps() {
            if let Some((_, index)) = ahead.step(step, self, || self.sought(&other.texts, first + step)) {
                hits += usize::from(index.is_ok());
                found.push(index.map_or(Value::NULL, Value::text));
            }
        }
        hits
    }

    #[inline(always)]
    fn sought<'t>(&self, texts: &'t Arena, index: usize) -> (u64, &'t [u8]) {
        let text = texts.bytes_of(index);
        (hash(&self.hasher, text), text)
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
        let store = |index: usize, value| moved[index] = value;
        self.intern_all(&other.texts, rest.len(), |at| rest[at] as usize, store);
        move |value| match (value.text_index(), value.spelling_index()) {
            (Some(text), _) => moved[text],
            (_, Some(spelling)) => moved[spelling].spelt_number(),
            _ => value,
        }
    }

    /// Interns the batch, hands each value to `store` with its destination, and empties the batch.
    pub fn intern_batch<D>(&mut self, batch: &mut TextBatch<D>, mut store: impl FnMut(D, Value)) {
        let mut destinations = batch.destinations.drain(..);
        let deliver = |_, value| _ = destinations.next().map(|destination| store(destination, value));
        self.intern_all(&batch.texts, batch.texts.len(), |at| at, deliver);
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
            if let Some((at, known)) = ahead.step(step, self, || self.sought(texts, index(step))) {
                let interned = |hash| self.hashed_text(hash, texts.get(index(at)));
                store(index(at), known.map_or_else(interned, Value::text));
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
