//! CSV and TSV. Whatever could shift a cell into another column, or swallow a row, is refused or warned of.

mod cells;
mod layout;
mod numbers;
mod records;
mod usual;

use gnd_core::words::counted;
use gnd_core::{Known, Pool};

use self::cells::CellReader;
use self::layout::Layout;
use self::numbers::Numbers;
use self::records::{Cell, Records, last_row_end};
use self::usual::{Bounds, Marks};
use super::Header;
use super::blocks::Blocks;
use super::sift::Batch;
use super::sink::{Request, Sink};
use super::views::refine;
use crate::Flaw;
use crate::shared_pool::HasTexts;

/// Usual rows are split in runs of about so many cells, which fit the nearest cache.
const RUN_CELLS: usize = 1024;
/// A run of wide rows has so many all the same, unless its block has fewer.
const RUN_ROWS: usize = 16;

pub(super) fn read(
    mut blocks: Blocks<'_>,
    request: &Request<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, Flaw> {
    let (start, is_whole) = blocks.start()?;
    refuse_a_conflict(start, 1)?;
    let layout = layout::find(start, is_whole, request)?;
    let slots = request.slots_of(&layout.header.cells).map_err(|flaw| flaw.at(layout.header.line))?;
    let (parser, (bytes, mut lines)) = (Parser { request, layout: &layout, slots }, layout.body);
    blocks.skip(bytes);
    let (mut numbers, mut padding, mut size) = (parser.numbers(), Padding::default(), Some(blocks.size));
    blocks.parse(
        request.pool,
        |bytes| last_row_end(bytes, layout.separator),
        |text| parser.block(text),
        |block| {
            let block = block.map_err(|flaw| flaw.after(lines))?;
            block.warnings.into_iter().for_each(|warning| sink.warn(warning.after(lines)));
            numbers.absorb(block.numbers, lines);
            padding.absorb(block.padding, lines);
            let rows_a_byte = block.rows.lines.len() as f64 / block.bytes as f64;
            sink.add(block.rows, lines)?;
            size.take().into_iter().for_each(|size| sink.expect((size as f64 * rows_a_byte * 1.1) as usize));
            lines = lines.saturating_add(block.lines);
            Ok(())
        },
    )?;
    if let (Some(first), true) = (padding.first, padding.has_exceptions) {
        return Err(parser.surplus(first.1).at(first.0));
    }
    numbers.conclusion()?.into_iter().for_each(|warning| sink.warn(warning));
    Ok(Header::dense(layout.header.cells))
}

/// Empty cells past the header's end. If only some rows have them, a stray separator has pushed those rows along.
#[derive(Default)]
struct Padding {
    /// A line, and how many cells it has.
    first: Option<(u32, usize)>,
    usual_cells: Option<usize>,
    has_exceptions: bool,
}

impl Padding {
    fn absorb(&mut self, later: Self, lines_before: u32) {
        self.first =
            self.first.or(later.first.map(|(line, cells)| (line.saturating_add(lines_before), cells)));
        self.has_exceptions |= later.has_exceptions
            || self.usual_cells.zip(later.usual_cells).is_some_and(|(own, later)| own != later);
        self.usual_cells = self.usual_cells.or(later.usual_cells);
    }
}

struct Parser<'a> {
    request: &'a Request<'a>,
    layout: &'a Layout,
    /// For each column of the header.
    slots: Vec<Option<usize>>,
}

/// Its lines are counted from its own start.
struct Block {
    rows: Batch,
    bytes: usize,
    lines: u32,
    warnings: Vec<Flaw>,
    numbers: Numbers,
    padding: Padding,
}

impl HasTexts for Block {
    fn texts(&mut self) -> impl Iterator<Item = (&Pool, &mut Known)> {
        self.rows.texts()
    }
}

impl Parser<'_> {
    fn numbers(&self) -> Numbers {
        Numbers::new(self.request.spec.dialect.decimal, self.layout.separator)
    }

    fn block(&self, text: &str) -> Result<Block, Flaw> {
        let (mut records, mut rows, width) =
            (Records::new(text, self.layout.separator), self.request.rows(), self.slots.len());
        let (mut numbers, mut padding, mut swallowing, mut short) =
            (self.numbers(), Padding::default(), None, None);
        let mut total = None;
        let mut readers: Vec<_> =
            (0..rows.pieces.len()).map(|slot| CellReader::new(self.request.is_text(slot))).collect();
        let most_rows = (text.len() / width.max(1)).max(1);
        let (mut marks, mut bounds) = (
            Marks::new(text.as_bytes(), self.layout.separator),
            vec![Bounds::default(); width * (RUN_CELLS / width.max(1)).max(RUN_ROWS).min(most_rows)],
        );
        let expected = memchr::memchr_iter(b'\n', text.as_bytes()).count().min(most_rows) + 1;
        rows.pieces.iter_mut().for_each(|piece| piece.values.reserve(expected));
        while !records.is_done() {
            let (line, usual) =
                (records.lines + 1, self.usual_rows(text, &mut records, &mut marks, &mut bounds));
            if usual > 0 {
                for (column, slot) in
                    self.slots.iter().enumerate().filter_map(|(at, slot)| Some((at, (*slot)?)))
                {
                    let own = bounds[..usual * width].chunks_exact(width).map(|row| row[column]);
                    readers[slot].add(text, own, line, &mut rows.pieces[slot], &mut numbers);
                }
                rows.end_rows(line..line + usual as u32);
                padding.has_exceptions |= *padding.usual_cells.get_or_insert(width) != width;
            }
            if records.is_done() || usual > 0 && usual * width == bounds.len() {
                continue;
            }
            let (start, line, mut filled) = (records.at, records.lines + 1, 0);
            let cells = records.row(|column, cell| {
                if !cell.raw.is_empty() && (filled > 0 && column < width || !cell.text().is_empty())
                    || cell.is_quoted && width == 1
                {
                    filled = column + 1;
                }
                if column == 0 && total.is_none() {
                    total = super::header::total(cell.raw).map(|warning| warning.at(line));
                }
                if cell.line_ends > 0 && self.looks_like_rows(cell) {
                    swallowing.get_or_insert(line);
                }
                let Some(&Some(slot)) = self.slots.get(column) else { return };
                rows.set(slot, |piece| readers[slot].value(&cell.text(), piece, &mut numbers, line));
            })?;
            marks.seek(records.at);
            let written = text[start..records.at].trim_end_matches(['\r', '\n']);
            // Old programs end a file with Ctrl-Z.
            if filled == 0 || written == "\u{1a}" {
                rows.abandon_row();
                continue;
            }
            refuse_a_conflict(written, line)?;
            if filled > width {
                return Err(self.surplus(cells).at(line));
            } else if width > 1 && written.trim_start_matches('\u{feff}') == self.layout.header_text {
                return Err(super::header::repeated().at(line));
            } else if cells > width {
                padding.first.get_or_insert((line, cells));
            } else if cells < width && self.layout.header.cells[cells..].iter().any(|name| !name.is_empty()) {
                short.get_or_insert((line, cells));
            }
            padding.has_exceptions |= *padding.usual_cells.get_or_insert(cells) != cells;
            rows.end_row(line);
        }
        let swallowing = swallowing.map(|line| {
            Flaw::new(
                "facts:quote",
                "a quoted cell here spans lines that look like rows of the table",
                "if two stray quotes have swallowed those rows, double or remove them",
            )
            .at(line)
        });
        let short = short.map(|(line, cells)| {
            let message = format!(
                "this row has {} of the header's {width}, so the rest are missing",
                counted(cells, "cell", "cells")
            );
            Flaw::new(
                "facts:short-row",
                message,
                "check that the file is not truncated, and remove any notes or totals below the table",
            )
            .at(line)
        });
        let warnings = swallowing.into_iter().chain(short).chain(total).collect();
        Ok(Block {
            rows: refine(rows, self.request),
            bytes: text.len(),
            lines: records.lines,
            warnings,
            numbers,
            padding,
        })
    }

    /// Splits and passes as many usual rows as come next and `bounds` has room for.
    #[inline(never)]
    fn usual_rows(
        &self,
        text: &str,
        records: &mut Records<'_>,
        marks: &mut Marks<'_>,
        bounds: &mut [Bounds],
    ) -> usize {
        let (mut own, mut start, mut count) = (*marks, records.at, 0);
        for cells in bounds.chunks_exact_mut(self.slots.len().max(1)) {
            let Some(end) = own.row(start, cells).filter(|&end| self.is_usual(text, start..end, cells))
            else {
                break;
            };
            (start, count) = (end, count + 1);
        }
        (*marks, records.at, records.lines) = (own, start, records.lines + count);
        count as usize
    }

    /// Whether a row can be neither blank, nor a total, the header again or the mark of a conflict.
    #[inline(always)]
    fn is_usual(&self, text: &str, row: std::ops::Range<usize>, cells: &[Bounds]) -> bool {
        let is_filled =
            |cell: &Bounds| cell.end > cell.start && text.as_bytes()[cell.start].is_ascii_graphic();
        let (bytes, header) = (text.as_bytes(), self.layout.header_text.as_bytes());
        let is_odd = matches!(bytes[row.start], b'<' | 0xEF)
            || super::header::is_total(&bytes[cells[0].start..cells[0].end])
            || header.first() == Some(&bytes[row.start]) && bytes[row].starts_with(header);
        !is_odd && cells.iter().any(is_filled)
    }

    /// Two stray quotes in one column hold a row's worth of separators for each line end.
    fn looks_like_rows(&self, cell: Cell<'_>) -> bool {
        let separators = memchr::memchr_iter(self.layout.separator, cell.raw.as_bytes()).count();
        separators > 0
            && separators + 1 >= (self.slots.len() - 1) * cell.line_ends as usize
            && separators + 1 >= self.slots.len()
    }

    fn surplus(&self, cells: usize) -> Flaw {
        let message = format!(
            "this row has {cells} cells, but the header on line {} has {}",
            self.layout.header.line,
            self.slots.len()
        );
        let separator = char::from(self.layout.separator).escape_default();
        Flaw::new(
            "facts:surplus-cells",
            message,
            format!(
                "quote the cell that holds a `{separator}`; or set `separator` or `header_row`, if those were mistaken"
            ),
        )
    }
}

#[inline]
fn refuse_a_conflict(text: &str, line: u32) -> Result<(), Flaw> {
    match text.starts_with("<<<<<<< ") {
        true => Err(Flaw::new("facts:damaged", "a merge conflict starts here", "resolve it").at(line)),
        false => Ok(()),
    }
}
