use gnd_core::slots::prefetch;

/// A set of small numbers, which stays in the cache where a word for each would not.
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub(super) fn new(bound: usize, members: impl IntoIterator<Item = u32>) -> Self {
        let mut bits = Self(vec![0; bound.div_ceil(64)]);
        members.into_iter().for_each(|member| _ = bits.insert(member));
        bits
    }

    #[inline]
    pub(super) fn has(&self, number: u32) -> bool {
        self.0[number as usize / 64] >> (number % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn warm(&self, number: u32) {
        prefetch(&self.0, number as usize / 64);
    }

    /// Whether it is new.
    #[inline]
    pub(super) fn insert(&mut self, number: u32) -> bool {
        let is_new = !self.has(number);
        self.0[number as usize / 64] |= 1 << (number % 64);
        is_new
    }
}
