//! Splits the rows that have nothing odd about them, 64 bytes at a time. The others are left to [`Records`](super::records::Records).

use super::records::Punctuation;

/// A cell without its quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_quoted: bool,
}

/// Finds the separators, quotes and line ends of a text, in order.
#[derive(Clone, Copy)]
pub(super) struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    quote: u8,
    /// The marks that are still to come among the 64 bytes from `window`, as bits.
    window: usize,
    bits: u64,
}

impl<'a> Marks<'a> {
    pub(super) fn new(bytes: &'a [u8], &Punctuation { separator, quote, .. }: &Punctuation) -> Self {
        let mut marks = Self { bytes, separator, quote, window: 0, bits: 0 };
        marks.seek(0);
        marks
    }

    #[inline(always)]
    pub(super) fn seek(&mut self, window: usize) {
        (self.window, self.bits) =
            (window, Self::among(self.bytes.get(window..).unwrap_or_default(), self.separator, self.quote));
    }

    /// Written so that the compiler uses vector instructions, on every processor that has them.
    #[inline]
    fn among(rest: &[u8], separator: u8, quote: u8) -> u64 {
        let mut padded = [u8::MAX; 64];
        let bytes = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let mut flags = [0u8; 64];
        for (flag, &byte) in flags.iter_mut().zip(bytes) {
            *flag = u8::from((byte == separator) | (byte == quote) | (byte == b'\n') | (byte == b'\r'));
        }
        // The product gathers the lowest bit of each of eight bytes in its highest byte.
        let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gathered(eight))
    }

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, u8)> {
        while self.bits == 0 {
            (self.window + 64 < self.bytes.len()).then(|| self.seek(self.window + 64))?;
        }
        let at = self.window + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some((at, self.bytes[at]))
    }

    /// Where the row at `start` ends, if it has as many cells as `cells`, a line end, and quotes only right around a
    /// cell that holds no quote and no line end. After `None`, the caller must [`seek`](Self::seek) the next row.
    #[inline(always)]
    pub(super) fn row(&mut self, mut start: usize, cells: &mut [Bounds]) -> Option<usize> {
        let mut mark = self.separator;
        for cell in cells {
            if mark != self.separator {
                return None;
            }
            let mut end;
            (end, mark) = self.next()?;
            *cell = Bounds { start, end, is_quoted: false };
            if mark == self.quote {
                let separator = self.separator;
                let (closing, found) =
                    std::iter::from_fn(|| self.next()).find(|found| found.1 != separator)?;
                (end == start && found == self.quote).then_some(())?;
                *cell = Bounds { start: start + 1, end: closing, is_quoted: true };
                (end, mark) = self.next().filter(|after| after.0 == closing + 1)?;
            }
            start = end + 1;
        }
        match mark {
            b'\r' if self.bytes.get(start) == Some(&b'\n') => self.next().map(|_| start + 1),
            b'\n' | b'\r' => Some(start),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::records::Records;
    use super::*;

    #[verdict::test]
    fn a_usual_row_has_the_cells_that_the_full_splitter_finds(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(2);
        let parts =
            ["a", "a long cell of thirty-one bytes", "é", ",", ",", "\"", "\"x,\"", "\n", "\r\n", "\r", " "];
        let texts =
            (0..100_000).map(|_| (0..10).map(|_| parts[random.usize(..parts.len())]).collect::<String>());
        let commas = Punctuation::new(b',', &Default::default());
        let usual = texts.filter_map(|text| {
            let mut cells = [Bounds::default(); 3];
            let end = Marks::new(text.as_bytes(), &commas).row(0, &mut cells)?;
            Some((cells.map(|cell| (text[cell.start..cell.end].to_owned(), cell.is_quoted)), end, text))
        });
        v.min(3000).p_all("it does, and the same end", usual, |(cells, end, text)| {
            let (mut records, mut found) = (Records::new(text, &commas), Vec::new());
            let is_sound = records.row(|cell| found.push((cell.raw.to_owned(), cell.is_quoted))).is_ok();
            is_sound && found == cells && (records.at, records.lines) == (*end, 1)
        });
    }
}
