//! Turns one block of a CSV file into rows, on any thread.

use std::ops::Range;

use gnd_core::words::counted;
use gnd_core::{ErrorCode, Known, Pool};
use gnd_facts::SourceError;

use super::cells::CellReader;
use super::layout::CsvLayout;
use super::records::{CsvCell, Records};
use super::usual::{Bounds, Marks, mark_offsets};
use super::{END_OF_FILE, refuse_a_conflict};
use crate::tables::filters::RowBatch;
use crate::tables::piece::{CellSource, Pieces};
use crate::tables::request::TableRequest;
use crate::tables::views::refine;
use crate::tables::{footer, header};
use gnd_core::HasTexts;

/// Usual rows are split in runs of about so many cells, which fit the nearest cache.
const RUN_CELLS: usize = 1024;
/// A run of wide rows has so many all the same, unless its block has fewer.
const RUN_ROWS: usize = 16;

/// Its lines are counted from its own start.
pub(super) struct CsvBlock {
    pub(super) rows: RowBatch,
    pub(super) bytes: usize,
    pub(super) lines: u32,
    pub(super) padding: Padding,
    /// Its last row, if that may be part of a footer. It is then not among the `rows`.
    pub(super) tail: Option<Tail>,
}

pub(super) struct Tail {
    pub(super) text: String,
    pub(super) line: u32,
}

impl HasTexts for CsvBlock {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        self.rows.texts()
    }
}

/// Empty cells past the header's end. If only some rows have them, a stray separator has pushed those rows along.
#[derive(Default)]
pub(super) struct Padding {
    /// A line, and how many cells it has.
    first: Option<(u32, usize)>,
    usual_cells: Option<usize>,
    has_exceptions: bool,
}

impl Padding {
    fn note(&mut self, cells: usize) {
        self.has_exceptions |= *self.usual_cells.get_or_insert(cells) != cells;
    }

    pub(super) fn absorb(&mut self, later: Self, lines_before: u32) {
        self.first =
            self.first.or(later.first.map(|(line, cells)| (line.saturating_add(lines_before), cells)));
        self.has_exceptions |= later.has_exceptions;
        later.usual_cells.into_iter().for_each(|cells| self.note(cells));
    }

    /// The first padded row, unless all are padded alike.
    pub(super) fn irregular(&self) -> Option<(u32, usize)> {
        self.first.filter(|_| self.has_exceptions)
    }
}

pub(super) struct CsvParser<'a> {
    pub(super) request: &'a TableRequest<'a>,
    pub(super) layout: &'a CsvLayout,
    /// For each column of the header.
    pub(super) slots: Vec<Option<usize>>,
}

/// A block while it is read.
struct OpenBlock<'a> {
    text: &'a str,
    records: Records<'a>,
    rows: Pieces,
    /// For each slot.
    readers: Vec<CellReader>,
    padding: Padding,
    /// In a file of one column, the blank lines since the last row. Those that another follows are missing cells.
    blank_lines: Vec<u32>,
    /// Where the last row is in the text.
    last: Option<Range<usize>>,
}

impl OpenBlock<'_> {
    fn fill_blank_lines(&mut self) {
        if !self.blank_lines.is_empty() {
            self.rows.end_rows(self.blank_lines.drain(..));
        }
    }
}

impl CsvParser<'_> {
    pub(super) fn block(&self, text: &str, may_have_a_footer: bool) -> Result<CsvBlock, SourceError> {
        let punctuation = &self.layout.punctuation;
        let width = self.slots.len();
        let mut reading = OpenBlock {
            text,
            records: Records::new(text, punctuation),
            rows: self.request.rows(CellSource::Csv { has_semicolons: punctuation.separator == b';' }),
            readers: (0..self.request.slots.len())
                .map(|slot| CellReader::new(self.request.is_text(slot)))
                .collect(),
            padding: Padding::default(),
            blank_lines: Vec::new(),
            last: None,
        };
        let most_rows = (text.len() / width).max(1);
        let offsets = mark_offsets(text.as_bytes(), punctuation);
        let mut marks = Marks::new(text.as_bytes(), &offsets, punctuation);
        let run_rows =
            if punctuation.is_usual() { (RUN_CELLS / width).max(RUN_ROWS).min(most_rows) } else { 0 };
        let mut bounds = vec![Bounds::default(); width * run_rows];
        let expected = offsets.len() / width + 1;
        reading.rows.pieces.iter_mut().for_each(|piece| piece.values.reserve(expected));
        while reading.records.has_a_row() {
            let usual = self.usual_rows(&mut reading, &mut marks, &mut bounds);
            if (usual == 0 || usual < run_rows) && reading.records.has_a_row() {
                self.other_row(&mut reading)?;
                marks.seek(reading.records.at);
            }
        }
        let tail = if may_have_a_footer { self.tail(&mut reading)? } else { None };
        let OpenBlock { rows, records, padding, .. } = reading;
        let rows = refine(rows, self.request);
        Ok(CsvBlock { rows, bytes: text.len(), lines: records.lines, padding, tail })
    }

    /// Reads as many usual rows as come next and `bounds` has room for.
    fn usual_rows(&self, reading: &mut OpenBlock<'_>, marks: &mut Marks<'_>, bounds: &mut [Bounds]) -> usize {
        let width = self.slots.len();
        let line = reading.records.lines + 1;
        let count = self.split(reading, marks, bounds);
        if count > 0 {
            reading.fill_blank_lines();
            for (column, slot) in self.slots.iter().enumerate().filter_map(|(at, slot)| Some((at, (*slot)?)))
            {
                let own = bounds[..count * width].chunks_exact(width).map(|row| row[column]);
                reading.readers[slot].add(reading.text, own, &mut reading.rows.pieces[slot]);
            }
            reading.rows.end_rows(line..line + count as u32);
            reading.padding.note(width);
            let first_cell = bounds[(count - 1) * width];
            reading.last = Some(first_cell.start - usize::from(first_cell.is_quoted)..reading.records.at);
        }
        count
    }

    #[inline(never)]
    fn split(&self, reading: &mut OpenBlock<'_>, marks: &mut Marks<'_>, bounds: &mut [Bounds]) -> usize {
        // Copies, which the compiler keeps in registers.
        let text = reading.text;
        let mut own = *marks;
        let mut start = reading.records.at;
        let mut count = 0;
        for cells in bounds.chunks_exact_mut(self.slots.len()) {
            let Some(end) = own.row(start, cells).filter(|&end| self.is_usual(text, start..end, cells))
            else {
                break;
            };
            start = end;
            count += 1;
        }
        *marks = own;
        reading.records.at = start;
        reading.records.lines += count;
        count as usize
    }

    /// Whether a row can be neither blank, nor the header again or the mark of a conflict.
    #[inline(always)]
    fn is_usual(&self, text: &str, row: Range<usize>, cells: &[Bounds]) -> bool {
        let bytes = text.as_bytes();
        let header = self.layout.header_text.as_bytes();
        let is_filled = |cell: &Bounds| cell.end > cell.start && bytes[cell.start].is_ascii_graphic();
        let is_odd = matches!(bytes[row.start], b'<' | 0xEF)
            || header.first() == Some(&bytes[row.start]) && bytes[row].starts_with(header);
        !is_odd && cells.iter().any(is_filled)
    }

    fn other_row(&self, reading: &mut OpenBlock<'_>) -> Result<(), SourceError> {
        let width = self.slots.len();
        let start = reading.records.at;
        let line = reading.records.lines + 1;
        let mut cells = Vec::with_capacity(width);
        reading.records.row(|cell| cells.push(cell))?;
        let written = reading.text[start..reading.records.at].trim_end_matches(['\r', '\n']);
        let is_filled = |cell: &CsvCell<'_>| !cell.text().is_empty() || cell.is_quoted && width == 1;
        let filled = cells.iter().rposition(is_filled).map_or(0, |last| last + 1);
        if filled == 0 || written == END_OF_FILE {
            // Python on Windows ends a line in CR CR LF unless it is told not to.
            let before = if start == 0 { self.layout.header_end } else { reading.text.as_bytes()[start - 1] };
            let ends_the_last_line = before == b'\r' && reading.text[start..].starts_with("\r\n");
            reading.blank_lines.extend((width == 1 && filled == 0 && !ends_the_last_line).then_some(line));
            return Ok(());
        }
        refuse_a_conflict(written, line)?;
        self.refuse_a_misfit(&cells, filled, written).map_err(|error| error.at(line))?;
        if cells.len() > width {
            reading.padding.first.get_or_insert((line, cells.len()));
        }
        reading.padding.note(cells.len());
        reading.fill_blank_lines();
        for (cell, slot) in cells.iter().zip(&self.slots).filter_map(|(cell, slot)| Some((cell, (*slot)?))) {
            reading.rows.set(slot, |piece| reading.readers[slot].value(&cell.text(), piece));
        }
        reading.rows.end_row(line);
        reading.last = Some(start..reading.records.at);
        Ok(())
    }

    /// `filled` counts the cells up to the last that is not empty.
    fn refuse_a_misfit(
        &self,
        cells: &[CsvCell<'_>],
        filled: usize,
        written: &str,
    ) -> Result<(), SourceError> {
        let dialect = &self.request.spec.dialect;
        let names = &self.layout.top.header.cells;
        let swallows = |(at, cell): (usize, &CsvCell<'_>)| self.looks_like_rows(cell, at, cells.len());
        if dialect.quote.is_none() && cells.iter().enumerate().any(swallows) {
            Err(SourceError::new(
                ErrorCode::FactsQuote,
                "a quoted cell here spans lines that look like rows of the table",
                "if two stray quotes have swallowed those rows, set `quote: none`; if it is one cell, set `quote: '\"'`",
            ))
        } else if filled > names.len() {
            Err(self.surplus(cells.len()))
        } else if names.len() > 1 && written.trim_start_matches('\u{feff}') == self.layout.header_text {
            Err(header::repeated())
        } else if !dialect.allows_short_rows && names.iter().skip(cells.len()).any(|name| !name.is_empty()) {
            let found = counted(cells.len(), "cell", "cells");
            let message = format!("this row has {} of the header's {}", found, names.len());
            Err(SourceError::new(ErrorCode::FactsShortRow, message, short_row_advice(written)))
        } else {
            Ok(())
        }
    }

    /// Between two stray quotes, each line has the separators that a row has there.
    fn looks_like_rows(&self, cell: &CsvCell<'_>, column: usize, cells: usize) -> bool {
        if cell.line_ends == 0 {
            return false;
        }
        let separators =
            |line: &str| memchr::memchr_iter(self.layout.punctuation.separator, line.as_bytes()).count();
        let lines: Vec<&str> = cell.raw.split(['\r', '\n']).collect();
        let [first, between @ .., last] = &lines[..] else { return false };
        let between: Vec<usize> =
            between.iter().filter(|line| !line.is_empty()).map(|line| separators(line)).collect();
        let whole_rows = between.iter().filter(|&&count| count >= cells - 1).count();
        separators(first) == cells - 1 - column
            && separators(last) == column
            && whole_rows * 2 >= between.len()
    }

    /// Takes the last row back, if it or a row just above looks like a footer.
    fn tail(&self, reading: &mut OpenBlock<'_>) -> Result<Option<Tail>, SourceError> {
        let Some((last, &line)) = reading.last.take().zip(reading.rows.lines.last()) else { return Ok(None) };
        let above = &reading.text[..last.start];
        let text = &reading.text[last];
        let separator = char::from(self.layout.punctuation.separator);
        let lines_above = above.rsplit(['\r', '\n']).filter(|line| line.contains(char::is_alphanumeric));
        let mut cells_above = lines_above.take(footer::MAX_NOTES).flat_map(|line| line.split(separator));
        let is_a_footer = match self.slots.len() {
            1 => footer::is_a_count(text),
            _ if cells_above.any(footer::is_a_plain_label) => true,
            _ => footer::is_labelled(&Records::new(text, &self.layout.punctuation).texts()?),
        };
        Ok(is_a_footer.then(|| {
            reading.rows.pop();
            Tail { text: text.into(), line }
        }))
    }

    pub(super) fn surplus(&self, cells: usize) -> SourceError {
        let header = format!("the header on line {}", self.layout.top.header.line);
        let message = format!("this row has {cells} cells, but {header} has {}", self.slots.len());
        let separator = char::from(self.layout.punctuation.separator).escape_default();
        let help = format!(
            "quote the cell that holds a `{separator}`; or set `separator`, `quote`, `comment` or `header_row`, if the file needs one"
        );
        SourceError::new(ErrorCode::FactsSurplusCells, message, help)
    }
}

fn short_row_advice(row: &str) -> String {
    match ["#", "//", "--"].into_iter().find(|start| row.starts_with(start)) {
        Some(start) => format!("if it is a comment, set `comment: \"{start}\"`; if not, `footer_rows` or `short_rows`"),
        None => "check that the file is not cut short; set `footer_rows: 1` for a note below the table, or `short_rows: true` if the other cells are missing".into(),
    }
}
