use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::hint::black_box;

use foldhash::quality::RandomState;

use crate::cell::Decimal;
use crate::slots::{BATCH, Slots};
use crate::{Number, Scalar, Value};

/// Owns the texts and wide numbers that [`Value`]s point at, one copy of each.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    hasher: RandomState,
    texts: Arena,
    text_slots: Slots,
    wide_numbers: Vec<Number>,
    wide_slots: Slots,
}

/// Texts laid end to end.
#[derive(Clone, Debug)]
struct Arena {
    bytes: String,
    /// Text `i` lies between bounds `i` and `i + 1`.
    bounds: Vec<usize>,
}

impl Default for Arena {
    fn default() -> Self {
        Self { bytes: String::new(), bounds: vec![0] }
    }
}

impl Arena {
    #[inline]
    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    fn get(&self, index: usize) -> &str {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }

    #[inline]
    fn push(&mut self, text: &str) {
        self.bytes.push_str(text);
        self.bounds.push(self.bytes.len());
    }
}

impl Pool {
    pub fn intern(&mut self, scalar: &Scalar<'_>) -> Value {
        match scalar {
            Scalar::Boolean(truth) => Value::boolean(*truth),
            Scalar::Number(number) => self.number(number),
            Scalar::Text(text) => self.text(text),
            Scalar::Opaque => Value::OPAQUE,
            Scalar::Null => Value::NULL,
        }
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> Value {
        self.hashed_text(self.hasher.hash_one(text), text)
    }

    #[inline]
    pub fn decimal(&mut self, decimal: &Decimal) -> Value {
        match decimal {
            Decimal::Short(float) => Value::float(*float),
            Decimal::Long(spelling) => self.text(spelling).spelt_number(),
        }
    }

    /// Interns every text of `other`, and returns what turns its texts and decimals into values of this pool.
    pub fn absorb(&mut self, other: &Self) -> impl Fn(Value) -> Value + Sync + use<> {
        let mut moved = Vec::with_capacity(other.texts.len());
        self.intern_all(&other.texts, |value| moved.push(value));
        move |value| match (value.text_index(), value.spelling_index()) {
            (Some(text), _) => moved[text],
            (_, Some(spelling)) => moved[spelling].spelt_number(),
            _ => value,
        }
    }

    /// One more than the highest [`Value::text_index`].
    pub fn text_count(&self) -> usize {
        self.texts.len()
    }

    #[inline]
    pub fn number(&mut self, number: &Number) -> Value {
        Value::number(number).unwrap_or_else(|| self.wide_number(number))
    }

    /// The value of `number`, unless it is a wide one that was never interned.
    pub fn find_number(&self, number: &Number) -> Option<Value> {
        let is_key = |index| self.wide_numbers[index as usize] == *number;
        Value::number(number)
            .or_else(|| self.wide_slots.find(self.hasher.hash_one(number), is_key).map(Value::wide_number))
    }

    fn wide_number(&mut self, number: &Number) -> Value {
        let next = self.wide_numbers.len() as u32;
        let is_key = |index| self.wide_numbers[index as usize] == *number;
        let index = self.wide_slots.find_or_insert(self.hasher.hash_one(number), next, is_key);
        if index == next {
            self.wide_numbers.push(number.clone());
        }
        Value::wide_number(index)
    }

    #[inline]
    fn hashed_text(&mut self, hash: u64, text: &str) -> Value {
        let next = self.texts.len() as u32;
        let index =
            self.text_slots.find_or_insert(hash, next, |index| self.texts.get(index as usize) == text);
        if index == next {
            self.texts.push(text);
        }
        Value::text(index)
    }

    /// Interns the batch, hands each value to `store` with its destination, and empties the batch.
    pub fn intern_batch<D>(&mut self, batch: &mut TextBatch<D>, mut store: impl FnMut(D, Value)) {
        let mut destinations = batch.destinations.drain(..);
        self.intern_all(&batch.texts, |value| {
            _ = destinations.next().map(|destination| store(destination, value))
        });
        batch.texts.bytes.clear();
        batch.texts.bounds.truncate(1);
    }

    fn intern_all(&mut self, texts: &Arena, mut store: impl FnMut(Value)) {
        let mut hashes = Vec::with_capacity(BATCH);
        for start in (0..texts.len()).step_by(BATCH) {
            hashes.clear();
            hashes.extend(
                (start..texts.len().min(start + BATCH)).map(|at| self.hasher.hash_one(texts.get(at))),
            );
            self.warm(&hashes);
            hashes.iter().zip(start..).for_each(|(&hash, at)| store(self.hashed_text(hash, texts.get(at))));
        }
    }

    /// A look-up reads a slot, then a bound, then the text. Each stage is loaded for the whole batch.
    fn warm(&self, hashes: &[u64]) {
        const FITS_THE_CACHE: usize = 1 << 14;
        if self.texts.len() < FITS_THE_CACHE {
            return;
        }
        self.text_slots.warm(hashes);
        let likely: Vec<u32> =
            hashes.iter().filter_map(|&hash| self.text_slots.find(hash, |_| true)).collect();
        // Both ends, since a text often lies across two cache lines, and comparing it reads 32 bytes at a time.
        let ends = |&index: &u32| {
            let (start, end) = (self.texts.bounds[index as usize], self.texts.bounds[index as usize + 1]);
            [start, end.max(start + 31)]
        };
        let ends: Vec<[usize; 2]> = likely.iter().map(ends).collect();
        let bytes = self.texts.bytes.as_bytes();
        black_box(ends.as_flattened().iter().fold(0, |seen, &end| seen ^ bytes.get(end).unwrap_or(&0)));
    }

    #[inline]
    pub fn as_text(&self, value: Value) -> Option<&str> {
        value.text_index().map(|index| self.texts.get(index))
    }

    #[inline]
    pub fn as_number(&self, value: Value) -> Option<Number> {
        match value.as_f64() {
            Some(float) => Some(Number::finite(float)),
            None if let Some(index) = value.spelling_index() => Some(Number::spelt(self.texts.get(index))),
            None => value.wide_index().map(|index| self.wide_numbers[index].clone()),
        }
    }

    /// The number in a cell of a rule file's table.
    #[inline]
    pub fn as_decimal(&self, value: Value) -> Option<Decimal> {
        let long = || value.spelling_index().map(|index| Decimal::Long(self.texts.get(index).into()));
        value.as_f64().map(Decimal::Short).or_else(long)
    }

    /// A cell as text: a number is its shortest spelling, and a missing cell is empty.
    #[inline]
    pub fn spelling(&self, value: Value) -> Cow<'_, str> {
        match (value.text_index().or(value.spelling_index()), value) {
            (Some(index), _) => self.texts.get(index).into(),
            (_, Value::TRUE) => "true".into(),
            (_, Value::FALSE) => "false".into(),
            _ => value.as_f64().map_or("".into(), |float| float.to_string().into()),
        }
    }

    pub fn scalar(&self, value: Value) -> Scalar<'_> {
        if let Some(text) = self.as_text(value) {
            Scalar::Text(text.into())
        } else if let Some(number) = self.as_number(value) {
            Scalar::Number(number)
        } else {
            match value {
                Value::OPAQUE => Scalar::Opaque,
                Value::NULL => Scalar::Null,
                Value::ELLIPSIS => Scalar::Text("…".into()),
                _ => Scalar::Boolean(value == Value::TRUE),
            }
        }
    }

    /// Null, booleans, then numbers, then texts by code point.
    #[inline]
    pub fn compare(&self, left: Value, right: Value) -> Ordering {
        if left == right {
            Ordering::Equal
        } else if let (Some(left), Some(right)) = (left.as_f64(), right.as_f64()) {
            left.total_cmp(&right)
        } else if let (Some(left), Some(right)) = (self.as_text(left), self.as_text(right)) {
            left.cmp(right)
        } else {
            self.scalar(left).cmp(&self.scalar(right))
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
    fn true_one_and_the_text_one_are_three_values_in_that_order() {
        let mut pool = Pool::default();
        let scalars = [Scalar::Boolean(true), Scalar::Number(1.into()), Scalar::Text("1".into())];
        let [truth, one, text] = scalars.map(|scalar| pool.intern(&scalar));
        assert_eq!([pool.compare(truth, one), pool.compare(one, text)], [Ordering::Less; 2]);
    }
}
