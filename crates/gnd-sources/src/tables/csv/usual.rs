//! Splits the rows that have nothing odd about them. The others are left to [`Records`](super::records::Records).

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::records::Punctuation;

/// A cell without its quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_quoted: bool,
}

/// Where the separators, quotes and line ends of a block are, by the widest vectors that this processor has.
pub(super) fn mark_offsets(bytes: &[u8], punctuation: &Punctuation) -> Vec<u32> {
    offsets_at(Level::new(), bytes, punctuation)
}

fn offsets_at(level: Level, bytes: &[u8], &Punctuation { separator, quote, .. }: &Punctuation) -> Vec<u32> {
    dispatch!(level, simd => offsets(simd, bytes, [separator, quote, b'\n', b'\r']))
}

#[inline(always)]
fn offsets<S: Simd>(simd: S, bytes: &[u8], marks: [u8; 4]) -> Vec<u32> {
    let (windows, rest) = bytes.as_chunks::<64>();
    let mut offsets = Vec::with_capacity(bytes.len() / 4);
    let mut start = 0;
    for window in windows {
        let window = u8x64::from_slice(simd, window);
        let is_an_end = window.simd_eq(marks[2]) | window.simd_eq(marks[3]);
        let mut bits = (window.simd_eq(marks[0]) | window.simd_eq(marks[1]) | is_an_end).to_bitmask();
        let count = offsets.len() + bits.count_ones() as usize;
        // Writing a few too many costs less than a branch on their number.
        while bits != 0 {
            let mut some = [0; 12];
            for offset in &mut some {
                *offset = start + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            offsets.extend_from_slice(&some);
        }
        offsets.truncate(count);
        start += 64;
    }
    offsets.extend((start..).zip(rest).filter(|(_, byte)| marks.contains(byte)).map(|(at, _)| at));
    offsets
}

/// Goes through the [marks](mark_offsets) of a text, in order.
#[derive(Clone, Copy)]
pub(super) struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    quote: u8,
    offsets: &'a [u32],
    next: usize,
}

impl<'a> Marks<'a> {
    pub(super) fn new(bytes: &'a [u8], offsets: &'a [u32], punctuation: &Punctuation) -> Self {
        Self { bytes, separator: punctuation.separator, quote: punctuation.quote, offsets, next: 0 }
    }

    pub(super) fn seek(&mut self, start: usize) {
        self.next = self.offsets.partition_point(|&offset| (offset as usize) < start);
    }

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, u8)> {
        let at = *self.offsets.get(self.next)? as usize;
        self.next += 1;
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
    fn vectors_of_any_width_find_every_mark(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(1);
        let commas = Punctuation::new(b',', &Default::default());
        let texts = (0..2000).map(|_| {
            let bytes = &b",\"\n\rabcdefghijklmnop\xff"[..random.usize(1..=21)];
            Vec::from_iter((0..random.usize(..300)).map(|_| bytes[random.usize(..bytes.len())]))
        });
        v.p_all("they do", texts, |text| {
            let expected =
                Vec::from_iter((0..).zip(text).filter(|it| b",\"\n\r".contains(it.1)).map(|it| it.0));
            [Level::new(), Level::baseline()]
                .iter()
                .all(|&level| offsets_at(level, text, &commas) == expected)
        });
    }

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
            let offsets = mark_offsets(text.as_bytes(), &commas);
            let end = Marks::new(text.as_bytes(), &offsets, &commas).row(0, &mut cells)?;
            Some((cells.map(|cell| (text[cell.start..cell.end].to_owned(), cell.is_quoted)), end, text))
        });
        v.min(3000).p_all("it does, and the same end", usual, |(cells, end, text)| {
            let (mut records, mut found) = (Records::new(text, &commas), Vec::new());
            let is_sound = records.row(|cell| found.push((cell.raw.to_owned(), cell.is_quoted))).is_ok();
            is_sound && found == cells && (records.at, records.lines) == (*end, 1)
        });
    }
}
