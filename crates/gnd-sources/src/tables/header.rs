//! Finds the header among the first rows of a CSV file or a sheet.

use super::request::Request;
use crate::Flaw;

/// How many rows that are not blank are looked at.
pub(super) const EARLY_ROWS: usize = 50;

/// A row that is not blank.
pub(super) struct EarlyRow {
    pub(super) line: u32,
    pub(super) cells: Vec<String>,
}

impl EarlyRow {
    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// How many of the rule file's columns it holds.
    pub(super) fn score(&self, request: &Request<'_>) -> usize {
        let named = self.cells.iter().filter(|cell| request.names(cell));
        named.map(|cell| gnd_core::cell::column_key(cell)).collect::<foldhash::HashSet<_>>().len()
    }
}

/// Whether a row at `line`, after `kept` others, could be the header.
pub(super) fn is_early(line: u32, kept: usize, request: &Request<'_>) -> bool {
    kept < EARLY_ROWS || request.spec.dialect.header_row.is_some_and(|wanted| line <= wanted)
}

/// The position of the header in `rows`, which are not none.
pub(super) fn find(rows: &[EarlyRow], request: &Request<'_>) -> Result<usize, Flaw> {
    if let Some(wanted) = request.spec.dialect.header_row {
        let absent = || {
            Flaw::new(
                "facts:header",
                "`header_row` names this row, which is blank or past the end",
                "count from 1, blank rows too",
            )
            .at(wanted)
        };
        return rows.iter().position(|row| row.line == wanted).ok_or_else(absent);
    }
    // By shape alone, a title is a row with few cells above rows with many.
    let mut filled: Vec<usize> = rows.iter().map(EarlyRow::filled).collect();
    filled.sort_unstable();
    let usual = filled[filled.len() * 3 / 4];
    // A data frame leaves its first column without a name.
    let has_an_index =
        |row: &EarlyRow| row.cells.len() == usual && row.filled() + 1 == usual && row.cells[0].is_empty();
    let by_shape = rows.iter().position(|row| row.filled() * 2 > usual || has_an_index(row)).unwrap_or(0);
    // One name proves little: a misspelt column may well be a value in some row.
    let is_below_titles =
        |at: usize| rows[..at].iter().all(|above| above.filled() <= (rows[at].filled() / 2).max(1));
    let scores = rows.iter().enumerate().map(|(at, row)| (row.score(request), at));
    let credible =
        scores.filter(|&(score, at)| score > 1 || score == 1 && (at == by_shape || is_below_titles(at)));
    let best = credible
        .min_by_key(|&(score, at)| (std::cmp::Reverse(score), rows[at].filled() == 1 && at < by_shape, at));
    Ok(best.map_or(by_shape, |(_, at)| at))
}

pub(super) fn repeated() -> Flaw {
    Flaw::new(
        "facts:header",
        "the header is repeated here",
        "remove it; to check several files as one table, use a glob",
    )
}

/// A row above the header that is as full as it is may be a fact, or the true header, and so is no title.
pub(super) fn refuse_rows_above(
    header: &EarlyRow,
    above: &[EarlyRow],
    request: &Request<'_>,
) -> Result<(), Flaw> {
    let full = match above {
        _ if request.spec.dialect.header_row.is_some() => None,
        _ if header.filled() > 1 => above.iter().find(|row| row.filled() >= header.filled()),
        // With one column, every title is full. Three lines right above the header are too many for one.
        [.., third, _, _] => Some(third).filter(|third| third.line + 3 == header.line),
        _ => None,
    };
    let Some(row) = full else { return Ok(()) };
    let message =
        format!("this row is above the header on line {}, but is too full for a title", header.line);
    let help = format!(
        "if the rows above the header are no facts, set `header_row: {}` or `comment`; if this is the header, correct its names",
        header.line
    );
    Err(Flaw::new("facts:header", message, help).at(row.line))
}
