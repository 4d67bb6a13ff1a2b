//! Overlaps the cache misses of many look-ups.

use std::ops::Range;

use super::Pool;
use super::arena::Handle;

/// How many look-ups before its turn a load is asked for.
const LEAD: usize = 16;
const RING: usize = 4 * LEAD;

#[derive(Clone, Copy, Default)]
struct Sought<'t> {
    hash: u64,
    text: &'t [u8],
    likely: Option<Handle>,
}

/// A look-up reads a slot, then the span if the text is long or far, then the text. Each is asked for some look-ups
/// before it is needed.
pub(super) struct Lookahead<'t> {
    count: usize,
    ring: [Sought<'t>; RING],
}

impl<'t> Lookahead<'t> {
    pub(super) fn new(count: usize) -> Self {
        Self { count, ring: [Sought::default(); RING] }
    }

    pub(super) fn steps(&self) -> Range<usize> {
        0..if self.count == 0 { 0 } else { self.count + 3 * LEAD }
    }

    /// `next` gives the hash and the text of the look-up that this step starts. Returns the one that it ends: its
    /// number, and the text's index or else its hash. A text that the pool has may be missed, if it came lately or
    /// shares its tag.
    #[inline(always)]
    pub(super) fn step(
        &mut self,
        step: usize,
        pool: &Pool,
        next: impl FnOnce() -> (u64, &'t [u8]),
    ) -> Option<(usize, Result<u32, u64>)> {
        // At either end the middle stages work on what is left in the ring, which does no harm.
        let stage = |number: usize| step.wrapping_sub(number * LEAD) % RING;
        if step < self.count {
            let (hash, text) = next();
            pool.text_slots.warm(hash);
            (self.ring[stage(0)].hash, self.ring[stage(0)].text) = (hash, text);
        }
        let Sought { hash, text, likely } = &mut self.ring[stage(1)];
        *likely = pool.text_slots.likely(*hash).inspect(|&handle| pool.texts.warm(handle, text.len()));
        if let Sought { text, likely: Some(handle), .. } = self.ring[stage(2)] {
            pool.texts.warm_further(handle, text.len());
        }
        let (at, Sought { hash, text, likely }) = (step.checked_sub(3 * LEAD)?, self.ring[stage(3)]);
        Some((at, likely.and_then(|handle| pool.texts.index_if(handle, text)).ok_or(hash)))
    }
}
