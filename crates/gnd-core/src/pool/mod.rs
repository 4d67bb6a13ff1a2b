mod arena;
mod batch;
mod in_order;
mod lookahead;
mod shared;
mod wave;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hasher};

use foldhash::quality::RandomState;

use self::arena::Arena;
pub use self::batch::{Known, TextBatch};
pub use self::in_order::in_order;
pub use self::shared::{HasTexts, SharedPool};
use self::wave::Wave;
use crate::cell::{Decimal, Instant};
use crate::slots::Slots;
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

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> Value {
        self.hashed_text(hash(&self.hasher, text.as_bytes()), text)
    }

    /// Adds a text without looking for an earlier copy, so equal texts may be unequal values until they are
    /// [absorbed](Self::absorb).
    #[inline(always)]
    pub fn unshared_text(&mut self, text: &str) -> Value {
        self.texts.push(text);
        Value::text(self.texts.len() as u32 - 1)
    }

    /// A text or a decimal of `other` as a value of this pool, [unshared](Self::unshared_text).
    #[inline]
    pub fn copied(&mut self, value: Value, other: &Self) -> Value {
        match (value.text_index(), value.spelling_index()) {
            (Some(text), _) => self.unshared_text(other.texts.get(text)),
            (_, Some(spelling)) => self.unshared_text(other.texts.get(spelling)).spelt_number(),
            _ => value,
        }
    }

    #[inline]
    pub fn decimal(&mut self, decimal: &Decimal) -> Value {
        match decimal {
            Decimal::Short(float) => Value::float(*float),
            Decimal::Long(spelling) => self.text(spelling).spelt_number(),
        }
    }

    /// The cell of a date or a time. It has no zone, so that equal times are equal values.
    pub fn instant(&mut self, instant: Instant) -> Value {
        let instant = Instant { is_zoned: false, ..instant };
        Value::of_instant(instant).unwrap_or_else(|| self.text(&instant.to_string()))
    }

    /// One more than the highest [`Value::text_index`].
    pub fn text_count(&self) -> usize {
        self.texts.len()
    }

    /// About how many bytes its texts take.
    pub fn text_bytes(&self) -> usize {
        self.texts.size()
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

    #[inline(always)]
    fn hashed_text(&mut self, hash: u64, text: &str) -> Value {
        let mut found = None;
        let slot = self.text_slots.probe(hash, |handle| {
            found = self.texts.index_if(handle, text.as_bytes());
            found.is_some()
        });
        if let Err(free) = slot {
            self.text_slots.fill(free, hash, self.texts.push_named(text, wave::pile_of(hash)));
        }
        Value::text(found.unwrap_or_else(|| self.texts.len() as u32 - 1))
    }

    /// Makes room for at most so many more texts like those that it has. Pages that are never used take no memory.
    pub fn expect(&mut self, texts: usize) {
        self.texts.expect(texts);
    }

    /// Its texts, by their [`Value::text_index`].
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.texts.len()).map(|index| self.texts.bytes_of(index))
    }

    /// The text with this [`Value::text_index`].
    pub fn text_at(&self, index: usize) -> &str {
        self.texts.get(index)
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
            _ if let Some(instant) = value.as_instant() => instant.to_string().into(),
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
                _ if let Some(instant) = value.as_instant() => Scalar::Text(instant.to_string().into()),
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
        } else if let (Some(left), Some(right)) = (left.moment_bits(), right.moment_bits())
            && (left ^ right) & 1 == 0
        {
            // If both have a zone or neither has, their texts are in the order of time.
            left.cmp(&right)
        } else {
            self.scalar(left).cmp(&self.scalar(right))
        }
    }
}

#[inline(always)]
fn hash(hasher: &RandomState, text: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(text);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn true_one_and_the_text_one_are_three_values_in_that_order() {
        let mut pool = Pool::default();
        let scalars = [Scalar::Boolean(true), Scalar::Number(1.into()), Scalar::Text("1".into())];
        let [truth, one, text] = scalars.map(|scalar| pool.intern(&scalar));
        assert_eq!([pool.compare(truth, one), pool.compare(one, text)], [Ordering::Less; 2]);
    }
}
