//! Finds the separator and the header of a CSV file.

use super::records::Records;
use crate::Flaw;
use crate::tables::format::empty;
use crate::tables::header::{self, EarlyRow};
use crate::tables::sink::Request;

const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) struct Layout {
    pub(super) separator: u8,
    pub(super) header: EarlyRow,
    /// The header as it is written, without its line end.
    pub(super) header_text: String,
    /// How many bytes and lines come before the first row.
    pub(super) body: (usize, u32),
}

/// `start` is the start of the file, or all of it.
pub(super) fn find(start: &str, is_whole: bool, request: &Request<'_>) -> Result<Layout, Flaw> {
    // Excel's own way of naming the separator.
    let announced = start
        .trim_start_matches('"')
        .strip_prefix("sep=")
        .and_then(|rest| rest.bytes().next())
        .filter(u8::is_ascii);
    let given = request.spec.dialect.separator.or(announced);
    let (mut best, mut first_flaw) = (None, None);
    for separator in given.map_or(SEPARATORS.into(), |given| vec![given]) {
        match with_separator(start, is_whole, separator, announced.is_some(), request) {
            Ok((merit, layout)) if best.as_ref().is_none_or(|(best, _)| merit > *best) => {
                best = Some((merit, layout))
            }
            Ok(_) => {}
            Err(flaw) => _ = first_flaw.get_or_insert(flaw),
        }
    }
    // A header that holds no wanted name may be just what is left when the true one could not be read.
    match (best, first_flaw) {
        (Some(((0, 0, _), layout)), Some(flaw)) if layout.header.cells.len() == 1 => Err(flaw),
        (Some((_, layout)), _) => Ok(layout),
        (None, flaw) => Err(flaw.unwrap_or_else(empty)),
    }
}

/// How many wanted names the header holds, how many early rows are as wide as it, and how wide that is.
type Merit = (usize, usize, usize);

fn with_separator(
    start: &str,
    is_whole: bool,
    separator: u8,
    skips_a_line: bool,
    request: &Request<'_>,
) -> Result<(Merit, Layout), Flaw> {
    let (mut records, mut rows, mut extents) = (Records::new(start, separator), Vec::new(), Vec::new());
    while !records.is_done() && header::is_early(records.lines + 1, rows.len(), request) {
        let (from, mut row) = (records.at, EarlyRow { line: records.lines + 1, cells: Vec::new() });
        match records.row(|_, cell| row.cells.push(cell.text().into_owned())) {
            Err(flaw) if rows.is_empty() => return Err(flaw),
            Err(_) => break,
            Ok(_) if records.is_done() && !is_whole => break,
            Ok(_) if row.cells.iter().all(String::is_empty) || skips_a_line && from == 0 => continue,
            Ok(_) => {}
        }
        rows.push(row);
        extents.push((from..records.at, records.lines));
    }
    if rows.is_empty() {
        let endless =
            Flaw::new("facts:header", "no header ends in the first 4 MB", "check that this is a CSV file");
        return Err(if is_whole { empty() } else { endless });
    }
    let at = header::find(&rows, request)?;
    let (width, (extent, lines)) = (rows[at].cells.len(), extents.swap_remove(at));
    let alike = rows[at..].iter().filter(|row| width > 1 && row.cells.len() == width).count();
    let (header, header_text) =
        (rows.swap_remove(at), start[extent.clone()].trim_end_matches(['\r', '\n']).into());
    Ok((
        (header.score(request), alike, width),
        Layout { separator, header, header_text, body: (extent.end, lines) },
    ))
}
