//! The hash table under the text pool and every join.
//!
//! A slot holds only a hash tag and an *index*, which is any number that leads its caller to the key. Large tables miss
//! the cache on nearly every probe, so callers [`warm`](Slots::warm) a batch of slots first and the misses overlap.

use std::hint::select_unpredictable;

/// How many keys to hash and warm at a time.
pub const BATCH: usize = 256;

const CACHED_SLOTS: usize = 1 << 20;

/// Starts to load an item into the cache, and does not wait for it. `at` may lie past the end.
#[inline(always)]
pub fn prefetch<T: Copy>(items: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code, reason = "the hint has no safe spelling")]
    // SAFETY: every x86-64 processor has SSE, and the hint takes any address: it neither faults, nor reads or writes
    // anything that the program sees.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(at).cast());
    };
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(items.get(at).copied());
}

#[derive(Clone, Debug)]
pub struct Slots {
    /// The top half of a hash, then index + 1. Zero is free.
    slots: Vec<u64>,
    used: usize,
}

impl Default for Slots {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Slots {
    pub fn with_capacity(keys: usize) -> Self {
        Self { slots: vec![0; (keys * 2).max(16)], used: 0 }
    }

    /// Only the tag decides the home slot, so growing needs no keys and writes in order.
    #[inline]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash >> 32) * self.slots.len() as u128) >> 32) as usize
    }

    #[inline]
    pub fn warm(&self, hash: u64) {
        // A probe often runs on for a slot or two, into the next cache line.
        let home = self.home(hash);
        prefetch(&self.slots, home);
        prefetch(&self.slots, home + 3);
    }

    /// The index of the key with this hash for which `is_key` holds, or else the free slot where it belongs.
    #[inline(always)]
    pub(crate) fn probe(&self, hash: u64, mut is_key: impl FnMut(u32) -> bool) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            if slot >> 32 == hash >> 32 && is_key(slot as u32 - 1) {
                return Ok(slot as u32 - 1);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, is_key: impl FnMut(u32) -> bool) -> Option<u32> {
        self.probe(hash, is_key).ok()
    }

    /// The index of the first key with this hash's tag.
    #[inline(always)]
    pub(crate) fn likely(&self, hash: u64) -> Option<u32> {
        // Nearly all are within a few slots of home, and picking among those takes no branch that could be mispredicted.
        let near = self.slots[self.home(hash)..].first_chunk::<4>().unwrap_or(&[0; 4]);
        let pick = |later, &slot: &u64| select_unpredictable(slot >> 32 == hash >> 32, slot as u32, later);
        near.iter().rfold(0, pick).checked_sub(1).or_else(|| self.find(hash, |_| true))
    }

    /// The index of an equal key, or `index` after storing it.
    #[inline(always)]
    pub fn find_or_insert(&mut self, hash: u64, index: u32, is_key: impl FnMut(u32) -> bool) -> u32 {
        self.probe(hash, is_key).unwrap_or_else(|free| {
            self.fill(free, hash, index);
            index
        })
    }

    /// Stores `index` in the free slot that the last [`probe`](Self::probe) gave.
    #[inline(always)]
    pub(crate) fn fill(&mut self, free: usize, hash: u64, index: u32) {
        self.slots[free] = (hash >> 32 << 32) | (u64::from(index) + 1);
        self.used += 1;
        if self.used * 2 > self.slots.len() && self.is_crowded() {
            self.grow();
        }
    }

    /// Past the cache, a probe that runs on within its line costs less than a table of twice the size.
    #[inline]
    fn is_crowded(&self) -> bool {
        self.slots.len() < CACHED_SLOTS || self.used * 3 > self.slots.len() * 2
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![0; self.slots.len() * 2];
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot != 0
                && let Err(free) = self.probe(slot, |_| false)
            {
                self.slots[free] = slot;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_found_after_a_large_table_has_filled_and_grown() {
        let (mut slots, keys) = (Slots::default(), 0..CACHED_SLOTS as u32);
        let hash = |key: u32| u64::from(key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        keys.clone().for_each(|key| _ = slots.find_or_insert(hash(key), key, |other| other == key));
        assert_eq!(
            keys.filter(|&key| slots.find(hash(key), |other| other == key) == Some(key)).count(),
            CACHED_SLOTS
        );
        assert_eq!(slots.slots.len(), 2 * CACHED_SLOTS);
    }
}
