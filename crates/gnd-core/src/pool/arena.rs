//! Texts laid end to end.
//!
//! A look-up in a large pool waits for memory at every step from the slot to the text. So a short text follows a head
//! that holds its index and length, and its slot leads straight to that head.

use crate::slots::prefetch;

/// Four bytes of the index and one of the length. Each has seven bits, so that the arena stays valid text.
const HEAD: usize = 5;
const BLANK_HEAD: &str = "\0\0\0\0\0";
const SEVEN_BITS: usize = 0x7F;

/// How a slot names a text: the offset of its head, if it is short and starts within the arena's reach, and otherwise
/// [`TOP`] less its index.
pub(super) type Handle = u32;
const TOP: Handle = Handle::MAX - 1;

/// A head's 28 bits can number all the texts in `REACH` bytes, since each takes at least five.
#[derive(Clone, Debug)]
pub(super) struct Arena<const REACH: usize = { 1 << 30 }> {
    bytes: String,
    /// The head of text `i`, and the text, lie between bounds `i` and `i + 1`.
    bounds: Vec<usize>,
}

impl<const REACH: usize> Default for Arena<REACH> {
    fn default() -> Self {
        Self { bytes: String::new(), bounds: vec![0] }
    }
}

impl<const REACH: usize> Arena<REACH> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &str {
        &self.bytes[self.bounds[index] + HEAD..self.bounds[index + 1]]
    }

    /// Unlike `get`, this need not load the text to know that it is whole.
    #[inline]
    pub(super) fn bytes_of(&self, index: usize) -> &[u8] {
        &self.bytes.as_bytes()[self.bounds[index] + HEAD..self.bounds[index + 1]]
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.truncate(1);
    }

    /// Makes room for so many more texts like those that it has, if it can.
    pub(super) fn expect(&mut self, texts: usize) {
        let bytes = texts.saturating_mul(self.bytes.len() / self.len().max(1) + 1);
        // A move would copy the unused room too, and so turn it into memory.
        if self.bytes.capacity() - self.bytes.len() < bytes {
            self.bytes.shrink_to_fit();
            _ = self.bytes.try_reserve(bytes.saturating_add(self.bytes.len()));
        }
        if self.bounds.capacity() - self.bounds.len() < texts {
            self.bounds.shrink_to_fit();
            _ = self.bounds.try_reserve(texts.saturating_add(self.bounds.len()));
        }
    }

    /// Adds a text that no handle will name.
    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        self.bytes.push_str(BLANK_HEAD);
        self.finish(text);
    }

    /// The handle that `text` gets if it is the next to be [added](Self::push_named).
    #[inline]
    pub(super) fn next_handle(&self, text: &str) -> Handle {
        let has_head = self.bytes.len() < REACH && text.len() <= SEVEN_BITS;
        if has_head { self.bytes.len() as Handle } else { TOP - self.len() as Handle }
    }

    #[inline]
    pub(super) fn push_named(&mut self, text: &str) {
        let index = self.len();
        for part in [index, index >> 7, index >> 14, index >> 21, text.len()] {
            self.bytes.push(char::from((part & SEVEN_BITS) as u8));
        }
        self.finish(text);
    }

    #[inline]
    fn finish(&mut self, text: &str) {
        self.bytes.push_str(text);
        self.bounds.push(self.bytes.len());
    }

    #[inline(always)]
    fn far_index(handle: Handle) -> Option<usize> {
        (handle as usize >= REACH).then(|| (TOP - handle) as usize)
    }

    /// The index of the text that `handle` names, if that is `text`.
    #[inline(always)]
    pub(super) fn index_if(&self, handle: Handle, text: &[u8]) -> Option<u32> {
        if let Some(index) = Self::far_index(handle) {
            return (self.bytes_of(index) == text).then_some(index as u32);
        }
        let (head, rest) = self.bytes.as_bytes()[handle as usize..].split_first_chunk::<HEAD>()?;
        let [a, b, c, d, length] = head.map(u32::from);
        is_same(&rest[..length as usize], text).then_some(a | b << 7 | c << 14 | d << 21)
    }

    /// Starts to load what `handle` leads to, where a text of this length is expected.
    #[inline(always)]
    pub(super) fn warm(&self, handle: Handle, length: usize) {
        match Self::far_index(handle) {
            Some(index) => [index, index + 1].into_iter().for_each(|at| prefetch(&self.bounds, at)),
            None => self.warm_ends(handle as usize, handle as usize + HEAD + length),
        }
    }

    /// Starts to load a text that is a step further than [`warm`](Self::warm) went.
    #[inline(always)]
    pub(super) fn warm_further(&self, handle: Handle) {
        if let Some(index) = Self::far_index(handle) {
            self.warm_ends(self.bounds[index], self.bounds[index + 1]);
        }
    }

    /// A text often lies across two cache lines.
    #[inline(always)]
    fn warm_ends(&self, start: usize, end: usize) {
        prefetch(self.bytes.as_bytes(), start);
        prefetch(self.bytes.as_bytes(), end - 1);
    }
}

/// Most texts are too short to be worth a call.
#[inline(always)]
fn is_same(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn at_both_ends<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    one.len() == other.len()
        && match one.len() {
            4..8 => at_both_ends::<4>(one, other),
            8..16 => at_both_ends::<8>(one, other),
            16..=32 => at_both_ends::<16>(one, other),
            _ => one == other,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_handle_names_its_own_text_and_no_other(v: &verdict::Verdict) {
        const REACH: usize = 2_000_000;
        let (mut arena, mut random) = (Arena::<REACH>::default(), fastrand::Rng::with_seed(1));
        let mut named = Vec::new();
        for _ in 0..40_000 {
            let text: String =
                (0..random.usize(..140)).map(|_| ['a', 'b', 'c', 'é'][random.usize(..4)]).collect();
            if random.u8(..5) == 0 {
                arena.push(&text);
            } else {
                let (handle, index) = (arena.next_handle(&text), arena.len());
                arena.push_named(&text);
                named.push((handle, index, text));
            }
        }
        let (near, far): (Vec<_>, Vec<_>) = named.iter().partition(|(handle, ..)| (*handle as usize) < REACH);
        for (claim, texts) in [("through its head", near), ("through its bounds", far)] {
            v.p_all(claim, texts, |(handle, index, text)| {
                let others = [format!("{text}a"), format!("z{}", text.get(1..).unwrap_or_default())];
                arena.get(*index) == text
                    && arena.index_if(*handle, text.as_bytes()) == Some(*index as u32)
                    && others.map(|other| arena.index_if(*handle, other.as_bytes())) == [None; 2]
            });
        }
    }
}
