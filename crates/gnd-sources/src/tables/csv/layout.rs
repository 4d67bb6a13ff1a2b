//! Finds the separator and the header of a CSV file.

use gnd_core::ErrorCode;
use gnd_facts::SourceError;

use super::records::{Punctuation, Records, last_row_end};
use crate::tables::format::empty;
use crate::tables::header::{self, EarlyRow, Top};
use crate::tables::request::TableRequest;

const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) struct CsvLayout {
    pub(super) punctuation: Punctuation,
    pub(super) top: Top,
    /// The header as it is written, without its line end.
    pub(super) header_text: String,
    /// The last byte of that line end.
    pub(super) header_end: u8,
    /// How many bytes and lines come before the first row.
    pub(super) body_bytes: usize,
    pub(super) body_lines: u32,
}

impl CsvLayout {
    /// Where a block may end. `bytes` start with a row, and more follow them.
    pub(super) fn last_row_end(&self, bytes: &[u8]) -> Option<usize> {
        if self.top.header.cells.len() > 1 {
            return last_row_end(bytes, &self.punctuation);
        }
        // Blank lines go with the row after them, since they are missing cells only if there is one.
        let last_filled = bytes.iter().rposition(|byte| !byte.is_ascii_whitespace())?;
        let end = last_row_end(&bytes[..=last_filled], &self.punctuation)?;
        let filled = bytes[..end].trim_ascii_end().len();
        let line_end = bytes[filled..end].iter().position(|&byte| byte == b'\n').filter(|_| filled > 0);
        line_end.map(|at| filled + at + 1).or((filled > 0).then_some(end))
    }
}

/// `start` is the start of the file, or all of it.
pub(super) fn find(
    start: &str,
    is_whole: bool,
    request: &TableRequest<'_>,
) -> Result<CsvLayout, SourceError> {
    // Excel's own way of naming the separator.
    let unquoted = start.trim_start_matches('"');
    let announced = unquoted.strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
    let given = request.spec.dialect.separator.or(announced);
    let (mut best, mut first_error) = (None, None);
    let candidates = given.map_or(SEPARATORS.into(), |given| vec![given]);
    for separator in candidates.into_iter().filter(|&separator| !request.spec.dialect.uses(separator)) {
        match with_separator(start, is_whole, separator, announced.is_some(), request) {
            Ok((merit, layout)) if best.as_ref().is_none_or(|(best, _)| merit > *best) => {
                best = Some((merit, layout))
            }
            Ok(_) => {}
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    // A header that holds no wanted name may be just what is left when the true one could not be read.
    match (best, first_error) {
        (Some(((0, 0, _), layout)), Some(error)) if layout.top.header.cells.len() == 1 => Err(error),
        (Some((_, layout)), _) => layout.top.refuse_ambiguous_rows(request).map(|()| layout),
        (None, error) => Err(error.unwrap_or_else(empty)),
    }
}

/// How many wanted names the header holds, how many early rows are as wide as it, and how wide that is.
type Merit = (usize, usize, usize);

fn with_separator(
    start: &str,
    is_whole: bool,
    separator: u8,
    skips_a_line: bool,
    request: &TableRequest<'_>,
) -> Result<(Merit, CsvLayout), SourceError> {
    let punctuation = Punctuation::new(separator, &request.spec.dialect);
    let mut records = Records::new(start, &punctuation);
    let mut rows = Vec::new();
    let mut extents = Vec::new();
    while records.has_a_row() && header::is_early(records.lines + 1, rows.len(), request) {
        let (from, mut row) = (records.at, EarlyRow { line: records.lines + 1, cells: Vec::new() });
        match records.row(|cell| row.cells.push(cell.text().into_owned())) {
            Err(error) if rows.is_empty() => return Err(error),
            Err(_) => break,
            Ok(_) if records.at == start.len() && !is_whole => break,
            Ok(_) if row.cells.iter().all(String::is_empty) || skips_a_line && from == 0 => continue,
            Ok(_) => {}
        }
        rows.push(row);
        extents.push((from..records.at, records.lines));
    }
    if rows.is_empty() {
        let message = "no header ends in the first 4 MB";
        let endless = SourceError::new(ErrorCode::FactsHeader, message, "check that this is a CSV file");
        return Err(if is_whole { empty() } else { endless });
    }
    let top = Top::new(rows, request)?;
    let at = top.above.len();
    let width = top.header.cells.len();
    let alike =
        if width > 1 { 1 + top.below.iter().filter(|row| row.cells.len() == width).count() } else { 0 };
    let header_text = start[extents[at].0.clone()].trim_end_matches(['\r', '\n']).into();
    let has_units = request.spec.dialect.has_a_units_row == Some(true) && !top.below.is_empty();
    let (last, body_lines) = extents.swap_remove(at + usize::from(has_units));
    let header_end = start.as_bytes()[last.end - 1];
    let merit = (top.header.score(request), alike, width);
    Ok((merit, CsvLayout { punctuation, top, header_text, header_end, body_bytes: last.end, body_lines }))
}
