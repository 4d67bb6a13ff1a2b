//! Reads the usual columns of text straight from their pages. The general decoder counts a reference for each cell.

use std::ops::Range;

use bytes::Bytes;
use gnd_core::Value;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;

use super::runs::Runs;
use crate::tables::piece::Piece;

/// Texts that each follow their length. Most lengths are ASCII, so one check of UTF-8 often serves for all.
enum PlainTexts {
    Text(String),
    Bytes(Vec<u8>),
}

impl PlainTexts {
    fn new(bytes: Bytes) -> Self {
        String::from_utf8(bytes.into()).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }

    /// The text at `at`, which then moves past it.
    #[inline(always)]
    fn next(&self, at: &mut usize) -> Option<Range<usize>> {
        let (start, length) = (*at + 4, u32::from_le_bytes(*self.bytes().get(*at..)?.first_chunk()?));
        *at = start.checked_add(length as usize).filter(|&end| end <= self.bytes().len())?;
        Some(start..*at)
    }

    #[inline(always)]
    fn value(&self, range: Range<usize>, piece: &mut Piece) -> Value {
        match self {
            Self::Text(all) if let Some(text) = all.get(range.clone()) => piece.string(text),
            _ => piece.binary(&self.bytes()[range]),
        }
    }

    /// The same, kept out of the loop over a dictionary's entries, where it is seldom needed.
    #[inline(never)]
    fn entry(&self, range: Range<usize>, piece: &mut Piece) -> Value {
        self.value(range, piece)
    }
}

enum PageCells {
    /// And where the next is.
    Plain(PlainTexts, usize),
    /// Positions in the dictionary.
    Entries(Runs),
}

pub(super) struct PageTexts {
    pages: Box<dyn PageReader>,
    is_nullable: bool,
    dictionary: PlainTexts,
    entries: Vec<Range<usize>>,
    /// Of the present page.
    rows_left: usize,
    presence: Runs,
    cells: PageCells,
}

impl PageTexts {
    pub(super) fn can_read(chunk: &ColumnChunkMetaData) -> bool {
        let has = |wanted: Encoding| chunk.encodings().any(|encoding| encoding == wanted);
        #[expect(deprecated, reason = "writers still name it, for levels that a flat column does not have")]
        let is_known = |encoding| match encoding {
            Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY | Encoding::RLE => true,
            Encoding::BIT_PACKED => has(Encoding::RLE),
            _ => false,
        };
        chunk.column_type() == Type::BYTE_ARRAY
            && chunk.encodings().next().is_some()
            && chunk.encodings().all(is_known)
    }

    pub(super) fn new(pages: Box<dyn PageReader>, is_nullable: bool) -> Self {
        let (dictionary, cells) = (PlainTexts::Bytes(Vec::new()), PageCells::Entries(Runs::default()));
        let presence = Runs::default();
        Self { pages, is_nullable, dictionary, entries: Vec::new(), rows_left: 0, presence, cells }
    }

    pub(super) fn fill(&mut self, mut piece: Piece, count: usize) -> Result<Piece> {
        let damaged = || ParquetError::General("a page of text is cut short or ill-formed".into());
        let (mut values, mut known) = (Vec::with_capacity(count), Vec::new());
        while values.len() < count {
            if self.rows_left == 0 {
                let page = self.pages.get_next_page()?.ok_or_else(super::too_few_rows)?;
                self.open(page).ok_or_else(damaged)?;
                known.clear();
                continue;
            }
            // An entry is read once for a batch, unless there are so many that few would be met again.
            known.resize(Some(self.entries.len()).filter(|&entries| entries <= count).unwrap_or(0), None);
            let most = self.rows_left.min(count - values.len());
            let presence = if self.is_nullable { self.presence.next_alike(most) } else { Some((1, most)) };
            let (is_present, rows) = presence.ok_or_else(damaged)?;
            self.rows_left -= rows;
            let start = values.len();
            values.resize(start + rows, Value::NULL);
            if is_present != 0 {
                self.read(&mut values[start..], &mut known, &mut piece).ok_or_else(damaged)?;
            }
        }
        Ok(Piece { values, ..piece })
    }

    #[inline(never)]
    fn read(&mut self, values: &mut [Value], known: &mut [Option<Value>], piece: &mut Piece) -> Option<()> {
        match &mut self.cells {
            PageCells::Plain(plain, next) => {
                let mut at = *next;
                for value in values {
                    *value = plain.value(plain.next(&mut at)?, piece);
                }
                *next = at;
                Some(())
            }
            PageCells::Entries(entries) => {
                entries.fill(values, |entry| match known.get_mut(entry as usize) {
                    Some(Some(value)) => Some(*value),
                    slot => {
                        let value = self.dictionary.entry(self.entries.get(entry as usize)?.clone(), piece);
                        slot.into_iter().for_each(|slot| *slot = Some(value));
                        Some(value)
                    }
                })
            }
        }
    }

    fn open(&mut self, page: Page) -> Option<()> {
        let (rows, encoding) = (page.num_values() as usize, page.encoding());
        let (bytes, levels) = match page {
            Page::DictionaryPage { buf, .. } => {
                let (dictionary, mut at) = (PlainTexts::new(buf), 0);
                self.entries = (0..rows).map(|_| dictionary.next(&mut at)).collect::<Option<_>>()?;
                self.dictionary = dictionary;
                return Some(());
            }
            Page::DataPage { buf, .. } if !self.is_nullable => (buf, 0..0),
            Page::DataPage { buf, def_level_encoding, .. } => {
                let length =
                    u32::from_le_bytes(*buf.first_chunk().filter(|_| def_level_encoding == Encoding::RLE)?);
                (buf, 4..(length as usize).checked_add(4)?)
            }
            Page::DataPageV2 { buf, rep_levels_byte_len: skipped, def_levels_byte_len: length, .. } => {
                (buf, skipped as usize..skipped.checked_add(length)? as usize)
            }
        };
        self.presence = Runs::new(Bytes::copy_from_slice(bytes.get(levels.clone())?), 1)?;
        self.cells = match (encoding, bytes.get(levels.end)) {
            (Encoding::PLAIN, _) => PageCells::Plain(PlainTexts::new(bytes.slice(levels.end..)), 0),
            // A page of nulls may have no entries at all.
            (_, None) => PageCells::Entries(Runs::default()),
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, Some(&width)) => {
                PageCells::Entries(Runs::new(bytes.slice(levels.end + 1..), width)?)
            }
            _ => return None,
        };
        self.rows_left = rows;
        Some(())
    }
}
