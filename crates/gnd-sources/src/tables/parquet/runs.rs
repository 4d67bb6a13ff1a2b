//! Parquet's small integers: runs of one value, and runs of values packed in bits.

use bytes::Bytes;

#[derive(Default)]
pub(super) struct Runs {
    bytes: Bytes,
    /// Of each value, in bits. At most 32.
    width: usize,
    /// The byte at which the next run starts.
    next_run: usize,
    /// Of this run: how many values are left, and the one that it repeats or else the bit at which the next starts.
    left: usize,
    repeated: Option<u32>,
    bit: usize,
}

impl Runs {
    pub(super) fn new(bytes: Bytes, width: u8) -> Option<Self> {
        (width <= 32).then(|| Self { bytes, width: width.into(), ..Self::default() })
    }

    /// `None` if the bytes end first.
    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        while self.left == 0 {
            self.start_a_run()?;
        }
        self.left -= 1;
        self.repeated.or_else(|| {
            self.bit += self.width;
            self.bits_at(self.bit - self.width)
        })
    }

    /// Fills `values` with what `map` makes of the next values, a run at a time.
    #[inline(always)]
    pub(super) fn fill<T: Copy>(
        &mut self,
        mut values: &mut [T],
        mut map: impl FnMut(u32) -> Option<T>,
    ) -> Option<()> {
        while !values.is_empty() {
            while self.left == 0 {
                self.start_a_run()?;
            }
            let run = values.split_off_mut(..self.left.min(values.len()))?;
            self.left -= run.len();
            if let Some(repeated) = self.repeated {
                run.fill(map(repeated)?);
                continue;
            }
            let mut bit = self.bit;
            for value in run {
                *value = map(self.bits_at(bit)?)?;
                bit += self.width;
            }
            self.bit = bit;
        }
        Some(())
    }

    /// The next value, and how many like it were taken: at least one, and at most `most`.
    #[inline(always)]
    pub(super) fn next_alike(&mut self, most: usize) -> Option<(u32, usize)> {
        let value = self.next()?;
        let more = if self.repeated.is_some() { self.left.min(most - 1) } else { 0 };
        self.left -= more;
        Some((value, 1 + more))
    }

    #[inline(always)]
    fn bits_at(&self, bit: usize) -> Option<u32> {
        let rest = self.bytes.get(bit / 8..)?;
        let word = match rest.first_chunk() {
            Some(eight) => u64::from_le_bytes(*eight),
            None if bit % 8 + self.width <= rest.len() * 8 => {
                rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
            }
            None => return None,
        };
        Some((word >> (bit % 8) & ((1 << self.width) - 1)) as u32)
    }

    fn start_a_run(&mut self) -> Option<()> {
        let rest = self.bytes.get(self.next_run..)?;
        let length = rest.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
        let header =
            rest[..length].iter().rev().fold(0, |header, &byte| header << 7 | u64::from(byte & 0x7F));
        let (count, start) = (usize::try_from(header >> 1).ok()?, self.next_run + length);
        if header & 1 == 1 {
            (self.left, self.repeated, self.bit) = (count.checked_mul(8)?, None, start * 8);
            self.next_run = start.checked_add(count.checked_mul(self.width)?)?;
        } else {
            (self.left, self.repeated) = (count, Some(self.bits_at(start * 8)?));
            self.next_run = start + self.width.div_ceil(8);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_and_repeated_runs_follow_each_other_until_the_bytes_end() {
        let packed = (0..8).fold(0u32, |bits, value| bits | (7 - value) << (3 * value)).to_le_bytes();
        let bytes = [&[0b11][..], &packed[..3], &[0x82, 0x02, 5], &[0b11, 0b110_001]].concat();
        let [mut runs, mut alike] = [(); 2].map(|()| Runs::new(bytes.clone().into(), 3).unwrap_or_default());
        let singly = (0..8).rev().map(|value| (value, 1));
        let rest = [(5, 100), (5, 29), (1, 1), (6, 1)];
        assert!(std::iter::from_fn(|| alike.next_alike(100)).eq(singly.chain(rest)));
        let expected = (0..8).rev().chain([5; 129]).chain([1, 6]);
        let mut values = [0; 139];
        assert!(values.chunks_mut(5).all(|some| runs.fill(some, Some).is_some()));
        assert!(values.into_iter().eq(expected) && runs.next().is_none());
    }
}
