/// A set of nodes, one bit each, so that it stays in the cache.
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub(super) fn new(nodes: usize, members: impl Iterator<Item = u32>) -> Self {
        let mut words = vec![0; nodes.div_ceil(64)];
        members.for_each(|node| words[node as usize / 64] |= 1 << (node % 64));
        Self(words)
    }

    #[inline]
    pub(super) fn has(&self, node: u32) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }

    #[inline]
    pub(super) fn remove(&mut self, node: u32) {
        self.0[node as usize / 64] &= !(1 << (node % 64));
    }
}
