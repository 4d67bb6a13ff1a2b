//! Turns cells into values. Those of usual rows go a column at a time, so that the processor can foresee their kind.

use gnd_core::Value;
use gnd_core::cell::Decimal;

use super::records::trimmed;
use super::usual::Bounds;
use crate::tables::piece::Piece;

/// A column with no more texts than this finds them among its [`Words`].
const FEW_TEXTS: usize = 24;
const WORDS: usize = 64;

/// The values of the last short texts, by their bytes. The lengths in a column of states or kinds change at random,
/// and unlike the pool this takes no branch on them.
struct Words([(u128, Value); WORDS]);

impl Words {
    /// The first `length` of `bytes`, which start with a letter, as a number that no other cell has.
    #[inline(always)]
    fn key(bytes: &[u8; 16], length: usize, is_quoted: bool) -> u128 {
        // Spaces count within quotes, so a quoted cell must differ from a bare one. Inverted, it starts with no letter.
        (u128::from_le_bytes(*bytes) ^ if is_quoted { u128::MAX } else { 0 }) << (128 - 8 * length)
    }

    #[inline(always)]
    fn entry(&mut self, key: u128) -> &mut (u128, Value) {
        let hash = ((key >> 64) as u64 ^ key as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        &mut self.0[(hash >> (64 - WORDS.ilog2())) as usize]
    }
}

/// Reads the cells of one column of a block.
pub(super) struct CellReader {
    is_text: bool,
    words: Option<Box<Words>>,
}

impl CellReader {
    pub(super) fn new(is_text: bool) -> Self {
        Self { is_text, words: None }
    }

    #[inline(always)]
    pub(super) fn value(&self, text: &str, piece: &mut Piece) -> Value {
        match text.as_bytes() {
            [] => Value::NULL,
            // No number starts with a letter, or has the two dashes of a date.
            [b'A'..=b'z', ..] | [_, _, _, _, b'-', _, _, b'-', ..] => piece.text(text),
            _ if self.is_text => piece.string(text),
            _ if let Some(float) = piece.plain_mark().and_then(|it| Decimal::short_plain(text, it)) => {
                Value::float(float)
            }
            _ => piece.csv_cell(text),
        }
    }

    /// Adds some cells of `block`. Each kind of cell has a loop of its own, which is small enough for the registers.
    pub(super) fn add(
        &mut self,
        block: &str,
        cells: impl Iterator<Item = Bounds> + Clone,
        piece: &mut Piece,
    ) {
        let first =
            cells.clone().map(|cell| &block.as_bytes()[cell.start..cell.end]).find(|it| !it.is_empty());
        let text = |cell: Bounds| block.get(cell.start..cell.end);
        let ahead = |cell: Bounds| block.as_bytes().get(cell.start..)?.first_chunk::<16>();
        match first.unwrap_or_default() {
            [b'A'..=b'z', ..] if piece.pool.text_count() <= FEW_TEXTS => {
                let mut words =
                    self.words.take().unwrap_or_else(|| Box::new(Words([(0, Value::NULL); WORDS])));
                self.each(block, cells, piece, |cell, piece| {
                    let length = cell.end - cell.start;
                    let bytes = ahead(cell).filter(|it| matches!((it[0], length), (b'A'..=b'z', 1..=16)))?;
                    let key = Words::key(bytes, length, cell.is_quoted);
                    let entry = words.entry(key);
                    if entry.0 == key {
                        piece.texts += 1;
                    } else {
                        *entry = (key, self.any(block, cell, piece));
                    }
                    Some(entry.1)
                });
                self.words = Some(words);
            }
            [b'A'..=b'z', ..] => self.each(block, cells, piece, |cell, piece| {
                let word = text(cell).filter(|it| matches!(it.as_bytes(), [b'A'..=b'z', .., b'!'..=b'~']))?;
                Some(piece.word(word))
            }),
            [_, _, _, _, b'-', _, _, b'-', ..] => {
                self.each(block, cells, piece, |cell, _| Value::of_spelt_instant(text(cell)?))
            }
            _ => {
                let point = piece.plain_mark().filter(|_| !self.is_text);
                self.each(block, cells, piece, |cell, _| {
                    Decimal::tiny_plain(ahead(cell)?, cell.end - cell.start, point?).map(Value::float)
                })
            }
        }
    }

    /// `quick` may leave any cell to the general path.
    #[inline(never)]
    fn each(
        &self,
        block: &str,
        cells: impl Iterator<Item = Bounds>,
        piece: &mut Piece,
        mut quick: impl FnMut(Bounds, &mut Piece) -> Option<Value>,
    ) {
        let mut values = std::mem::take(&mut piece.values);
        values.extend(cells.map(|cell| quick(cell, piece).unwrap_or_else(|| self.any(block, cell, piece))));
        piece.values = values;
    }

    #[inline(never)]
    fn any(&self, block: &str, cell: Bounds, piece: &mut Piece) -> Value {
        let raw = &block[cell.start..cell.end];
        self.value(if cell.is_quoted { raw } else { trimmed(raw) }, piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_column_at_once_has_the_values_of_its_cells_one_by_one(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(3);
        let parts = ["a", "a", "open", "twelve bytes", " ", "é", "7", "7", "0", ".", "-", "2024-02-29"];
        let columns = (0..3000).map(|_| {
            let kinds: Vec<String> = (0..random.usize(1..40))
                .map(|_| (0..random.usize(..4)).map(|_| parts[random.usize(..parts.len())]).collect())
                .collect();
            let cells = (0..100).map(|_| (kinds[random.usize(..kinds.len())].clone(), random.bool()));
            (cells.collect::<Vec<_>>(), random.bool())
        });
        v.p_all("it has, whatever follows each", columns, |(cells, is_text)| {
            let mut block = String::new();
            let mut piece = Piece::default();
            let mut bounds = Vec::new();
            for (text, is_quoted) in cells {
                let end = block.len() + text.len();
                bounds.push(Bounds { start: block.len(), end, is_quoted: *is_quoted });
                block += text;
            }
            let mut reader = CellReader::new(*is_text);
            for run in bounds.chunks(30) {
                reader.add(&block, run.iter().copied(), &mut piece);
            }
            let singly = cells.iter().map(|(text, is_quoted)| {
                reader.value(if *is_quoted { text } else { trimmed(text) }, &mut piece)
            });
            singly.collect::<Vec<_>>() == piece.values
        });
    }
}
