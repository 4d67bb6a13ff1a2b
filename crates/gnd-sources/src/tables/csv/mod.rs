//! CSV and TSV. Whatever could shift a cell into another column, or swallow a row, is refused.

mod block;
mod cells;
mod layout;
mod records;
mod usual;

use std::collections::VecDeque;

use gnd_core::ErrorCode;
use gnd_facts::SourceError;

use self::block::{CsvBlock, CsvParser, Padding, Tail};
use self::layout::CsvLayout;
use self::records::Records;
use super::Header;
use super::blocks::Blocks;
use super::footer::{self, Totals};
use super::request::TableRequest;
use super::sink::Sink;

/// `open` gives the file from its start, which is done again only for a footer.
pub(super) fn read<'a>(
    open: impl Fn() -> Result<Blocks<'a>, SourceError>,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let mut blocks = open()?;
    let (start, is_whole) = blocks.start()?;
    refuse_a_conflict(start, 1)?;
    let layout = layout::find(start, is_whole, request)?;
    let slots =
        request.slots_of(&layout.top.header.cells).map_err(|error| error.at(layout.top.header.line))?;
    if !request.wants_rows {
        return Ok(Header::dense(layout.top.header.cells));
    }
    let request = &request.with_decimal_commas(layout.top.has_decimal_commas());
    let parser = CsvParser { request, layout: &layout, slots };
    blocks.skip(layout.body_bytes);
    let footer_rows = request.spec.dialect.footer_rows;
    let last_line = match footer_rows {
        Some(rows @ 1..) => {
            let (line, bytes) = start_of_the_last(rows, open()?, &layout)?;
            blocks.end_after(bytes);
            line.saturating_sub(1)
        }
        _ => u32::MAX,
    };
    let mut body = CsvBody {
        parser: &parser,
        sink,
        lines: layout.body_lines,
        size: Some(blocks.size),
        padding: Padding::default(),
        tail: None,
        rows_since_a_tail: usize::MAX,
    };
    let parse = |text: &str| parser.block(text, footer_rows != Some(0));
    blocks.parse(request.pool, |bytes| layout.last_row_end(bytes), parse, |block| body.keep(block))?;
    if let Some(tail) = body.tail.as_ref().filter(|tail| footer::is_a_count(&tail.text)) {
        return Err(footer::count_refused().at(tail.line));
    }
    let mut totals = Totals::default();
    if body.rows_since_a_tail <= footer::MAX_NOTES {
        each_row(open()?, &layout, |line, _, cells| {
            if line <= last_line {
                totals.add(line, cells);
            }
        })?;
    }
    let ends_in_totals = totals.are_last(footer_rows)?;
    let total = body.tail.as_ref().filter(|_| ends_in_totals).map(|tail| tail.line);
    if total.is_none() {
        body.keep_the_tail()?;
    }
    if let Some((line, cells)) = body.padding.irregular() {
        return Err(parser.surplus(cells).at(line));
    }
    Ok(Header { total, ..Header::dense(layout.top.header.cells.clone()) })
}

/// Puts blocks together, in the order of the file.
struct CsvBody<'b, 'p, 's> {
    parser: &'b CsvParser<'p>,
    sink: &'b mut Sink<'s>,
    /// How many lie before the next block.
    lines: u32,
    /// Of the file, until the first block has shown how many rows to expect.
    size: Option<u64>,
    padding: Padding,
    /// A row that waits, since it may be no fact if it is the last.
    tail: Option<Tail>,
    rows_since_a_tail: usize,
}

impl CsvBody<'_, '_, '_> {
    fn keep(&mut self, block: Result<CsvBlock, SourceError>) -> Result<(), SourceError> {
        let block = block.map_err(|error| error.after(self.lines))?;
        let rows = block.rows.lines.len();
        self.rows_since_a_tail =
            if block.tail.is_some() { 0 } else { self.rows_since_a_tail.saturating_add(rows) };
        if rows > 0 || block.tail.is_some() {
            self.keep_the_tail()?;
            self.tail = block.tail.map(|tail| Tail { line: tail.line.saturating_add(self.lines), ..tail });
        }
        self.padding.absorb(block.padding, self.lines);
        self.sink.add(block.rows, self.lines)?;
        if let Some(size) = self.size.take() {
            self.sink.expect((size as f64 * rows as f64 / block.bytes as f64 * 1.1) as usize);
        }
        self.lines = self.lines.saturating_add(block.lines);
        Ok(())
    }

    fn keep_the_tail(&mut self) -> Result<(), SourceError> {
        let Some(tail) = self.tail.take() else { return Ok(()) };
        self.sink.add(self.parser.block(&tail.text, false)?.rows, tail.line - 1)
    }
}

/// Hands each row that is not blank to `take`: its line, how many bytes lie between the header and it, and its cells.
fn each_row(
    mut blocks: Blocks<'_>,
    layout: &CsvLayout,
    mut take: impl FnMut(u32, u64, &[String]),
) -> Result<(), SourceError> {
    blocks.start()?;
    blocks.skip(layout.body_bytes);
    let mut bytes = 0;
    let rows_of = |text: &str, lines: u32| {
        let mut records = Records::new(text, &layout.punctuation);
        while records.has_a_row() {
            let line = lines.saturating_add(records.lines + 1);
            let start = bytes + records.at as u64;
            let cells = records.texts()?;
            if cells.iter().any(|cell| !["", END_OF_FILE].contains(&cell.as_str())) {
                take(line, start, &cells);
            }
        }
        bytes += text.len() as u64;
        Ok(records.lines)
    };
    blocks.one_by_one(layout.body_lines, |bytes| layout.last_row_end(bytes), rows_of)
}

/// The line on which the last so many rows start, and how many bytes lie between the header and them.
fn start_of_the_last(rows: usize, blocks: Blocks<'_>, layout: &CsvLayout) -> Result<(u32, u64), SourceError> {
    let mut starts = VecDeque::new();
    each_row(blocks, layout, |line, bytes, _| {
        starts.push_back((line, bytes));
        starts.drain(..starts.len().saturating_sub(rows));
    })?;
    Ok(starts.front().copied().unwrap_or_default())
}

/// Old programs end a file with Ctrl-Z.
const END_OF_FILE: &str = "\u{1a}";

#[inline]
fn refuse_a_conflict(text: &str, line: u32) -> Result<(), SourceError> {
    match text.starts_with("<<<<<<< ") {
        true => {
            Err(SourceError::new(ErrorCode::FactsDamaged, "a merge conflict starts here", "resolve it")
                .at(line))
        }
        false => Ok(()),
    }
}
