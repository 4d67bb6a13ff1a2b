//! Texts in one string.
//!
//! A look-up in a large pool waits for memory at every step from the slot to the text. So a short text follows a head
//! that holds its index and length, and its slot leads straight to that head. It also lies on a *shelf* with others of
//! its [pile](super::wave), so that the look-ups of one pile stay within few pages.

use std::ops::Range;

use super::wave::PILES;
use crate::slots::prefetch;

/// Five numbers of seven bits, so that the arena stays valid text: four of the index, and the length. Before a long
/// text they all hold its length.
const HEAD: usize = 5;
const SEVEN_BITS: usize = 0x7F;
const INDEX_BITS: u32 = 28;
const LONG: usize = SEVEN_BITS + 1;

const SHELF_BYTES: usize = 1 << 14;
/// Before this, the empty ends of the shelves would be much of the arena.
const SHELVED_FROM: usize = 2 * PILES * SHELF_BYTES;

/// How a slot names a text: the offset of its head, if it is short and starts within the arena's reach, and otherwise
/// [`TOP`] less its index.
pub(super) type Handle = u32;
const TOP: Handle = Handle::MAX - 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Arena<const REACH: usize = { 1 << 30 }> {
    bytes: String,
    /// For each text its offset and, in the lowest byte, its length or [`LONG`].
    spans: Vec<u64>,
    /// For each pile, the part of its last shelf that is still blank.
    room: Vec<Range<usize>>,
}

impl<const REACH: usize> Arena<REACH> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    fn span(&self, index: usize) -> Range<usize> {
        let (start, length) = ((self.spans[index] >> 8) as usize, self.spans[index] as u8 as usize);
        start..start + if length < LONG { length } else { self.long_length(start) }
    }

    #[cold]
    fn long_length(&self, start: usize) -> usize {
        self.bytes.as_bytes()[start - HEAD..start].iter().rfold(0, |high, &low| high << 7 | usize::from(low))
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &str {
        &self.bytes[self.span(index)]
    }

    /// Unlike `get`, this need not load the text to know that it is whole.
    #[inline]
    pub(super) fn bytes_of(&self, index: usize) -> &[u8] {
        &self.bytes.as_bytes()[self.span(index)]
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
        self.room.clear();
    }

    /// Makes room for so many more texts like those that it has, if it can.
    pub(super) fn expect(&mut self, texts: usize) {
        let bytes = texts.saturating_mul(self.bytes.len() / self.len().max(1) + 1);
        if !crate::memory::has_room(bytes.saturating_mul(2)) {
            return;
        }
        // A move would copy the unused room too, and so turn it into memory.
        if self.bytes.capacity() - self.bytes.len() < bytes {
            self.bytes.shrink_to_fit();
            _ = self.bytes.try_reserve(bytes.saturating_add(self.bytes.len()));
        }
        if self.spans.capacity() - self.spans.len() < texts {
            self.spans.shrink_to_fit();
            _ = self.spans.try_reserve(texts.saturating_add(self.spans.len()));
        }
    }

    /// Adds a text that no handle will name.
    #[inline(always)]
    pub(super) fn push(&mut self, text: &str) {
        if text.len() >= LONG {
            self.bytes.extend(head(text.len() as u64).map(char::from));
        }
        self.spans.push((self.bytes.len() as u64) << 8 | text.len().min(LONG) as u64);
        match text.len() {
            8..16 => self.push_by_its_ends::<8>(text),
            16..=32 => self.push_by_its_ends::<16>(text),
            _ => self.bytes.push_str(text),
        }
    }

    /// Two copies of a fixed size, which overlap, cost less than a call.
    #[inline(always)]
    fn push_by_its_ends<const N: usize>(&mut self, text: &str) {
        let (at, before_end) = (self.bytes.len(), text.len() - N);
        match (text.get(..N), text.get(before_end..)) {
            (Some(start), Some(end)) => {
                self.bytes.push_str(start);
                self.bytes.truncate(at + before_end);
                self.bytes.push_str(end);
            }
            _ => self.bytes.push_str(text),
        }
    }

    #[inline]
    pub(super) fn push_named(&mut self, text: &str, pile: usize) -> Handle {
        let (index, at) = (self.len(), self.bytes.len());
        if text.len() >= LONG || at + SHELF_BYTES > REACH || index >> INDEX_BITS > 0 {
            self.push(text);
            return TOP - index as Handle;
        }
        let head = head((text.len() as u64) << INDEX_BITS | index as u64);
        if at >= SHELVED_FROM {
            return self.shelve(head, text, pile);
        }
        self.bytes.extend(head.map(char::from));
        self.push(text);
        at as Handle
    }

    #[inline]
    fn shelve(&mut self, head: [u8; HEAD], text: &str, pile: usize) -> Handle {
        let size = HEAD + text.len();
        if self.room.get(pile).is_none_or(|room| room.len() < size) {
            self.add_shelf(pile);
        }
        let at = self.room[pile].start;
        self.room[pile].start += size;
        prefetch(self.bytes.as_bytes(), at + size + 64);
        self.spans.push(((at + HEAD) as u64) << 8 | text.len() as u64);
        #[allow(unsafe_code, reason = "a string has no safe way to overwrite that is as quick")]
        // SAFETY: the part is a whole `str`, and all of it is replaced by ASCII and another whole `str`.
        let part = unsafe { self.bytes[at..at + size].as_bytes_mut() };
        part[..HEAD].copy_from_slice(&head);
        part[HEAD..].copy_from_slice(text.as_bytes());
        at as Handle
    }

    #[cold]
    fn add_shelf(&mut self, pile: usize) {
        self.room.resize(PILES, 0..0);
        self.room[pile] = self.bytes.len()..self.bytes.len() + SHELF_BYTES;
        self.bytes.push_str(&"\0".repeat(SHELF_BYTES));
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
            Some(index) => prefetch(&self.spans, index),
            None => self.warm_ends(handle as usize, length),
        }
    }

    /// Starts to load a text that is a step further than [`warm`](Self::warm) went.
    #[inline(always)]
    pub(super) fn warm_further(&self, handle: Handle, length: usize) {
        if let Some(index) = Self::far_index(handle) {
            self.warm_ends(((self.spans[index] >> 8) as usize).saturating_sub(HEAD), length);
        }
    }

    /// A text often lies across two cache lines.
    #[inline(always)]
    fn warm_ends(&self, head: usize, length: usize) {
        prefetch(self.bytes.as_bytes(), head);
        prefetch(self.bytes.as_bytes(), head + HEAD + length - 1);
    }
}

#[inline(always)]
fn head(number: u64) -> [u8; HEAD] {
    std::array::from_fn(|at| (number >> (7 * at)) as u8 & SEVEN_BITS as u8)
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
        const REACH: usize = 3 * SHELVED_FROM;
        let (mut arena, mut random) = (Arena::<REACH>::default(), fastrand::Rng::with_seed(1));
        let (mut all, mut named) = (Vec::new(), Vec::new());
        while arena.size() < REACH + SHELF_BYTES {
            let length = if random.u16(..5000) == 0 { 20_000 } else { random.usize(..140) };
            let text: String = (0..length).map(|_| ['a', 'b', '\0', 'é'][random.usize(..4)]).collect();
            if random.u8(..5) == 0 {
                arena.push(&text);
            } else {
                named.push((arena.push_named(&text, random.usize(..PILES)), all.len()));
            }
            all.push(text);
        }
        assert!(str::from_utf8(arena.bytes.as_bytes()).is_ok());
        v.p_all("each text is kept", all.iter().enumerate(), |&(index, text)| arena.get(index) == text);
        let reaches = [0..SHELVED_FROM, SHELVED_FROM..REACH, REACH..usize::MAX];
        for (claim, reach) in ["in a row", "on a shelf", "through its span"].into_iter().zip(reaches) {
            let texts = named.iter().filter(|(handle, _)| reach.contains(&(*handle as usize)));
            v.p_all(claim, texts, |&&(handle, index)| {
                let text = &all[index];
                let others = [format!("{text}a"), format!("z{}", text.get(1..).unwrap_or_default())];
                arena.index_if(handle, text.as_bytes()) == Some(index as u32)
                    && others.map(|other| arena.index_if(handle, other.as_bytes())) == [None; 2]
            });
        }
    }
}
