//! Finds the header among the first rows of a CSV file or a sheet.

use gnd_core::ErrorCode;
use gnd_core::cell::{Amount, Mark};
use gnd_facts::SourceError;

use super::request::TableRequest;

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
    pub(super) fn score(&self, request: &TableRequest<'_>) -> usize {
        let named = self.cells.iter().filter(|cell| request.names(cell));
        named.map(|cell| gnd_core::cell::column_key(cell)).collect::<foldhash::HashSet<_>>().len()
    }
}

/// Whether a row at `line`, after `kept` others, could be the header.
pub(super) fn is_early(line: u32, kept: usize, request: &TableRequest<'_>) -> bool {
    kept < EARLY_ROWS || request.spec.dialect.header_row.is_some_and(|wanted| line <= wanted)
}

/// The position of the header in `rows`, which are not none.
fn find(rows: &[EarlyRow], request: &TableRequest<'_>) -> Result<usize, SourceError> {
    if let Some(wanted) = request.spec.dialect.header_row {
        let message = "`header_row` names this row, which is blank or past the end";
        let help = "count from 1, blank rows too";
        let absent = || SourceError::new(ErrorCode::FactsHeader, message, help).at(wanted);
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

pub(super) fn repeated() -> SourceError {
    let help = "remove it; to check several files as one table, use a glob";
    SourceError::new(ErrorCode::FactsHeader, "the header is repeated here", help)
}

/// The first rows of a table, parted at its header.
pub(super) struct Top {
    pub(super) above: Vec<EarlyRow>,
    pub(super) header: EarlyRow,
    pub(super) below: Vec<EarlyRow>,
}

impl Top {
    /// `rows` are not none.
    pub(super) fn new(mut rows: Vec<EarlyRow>, request: &TableRequest<'_>) -> Result<Self, SourceError> {
        let mut below = rows.split_off(find(&rows, request)?);
        Ok(Self { above: rows, header: below.remove(0), below })
    }

    /// Fails if a row near the header may or may not be a fact.
    pub(super) fn refuse_ambiguous_rows(&self, request: &TableRequest<'_>) -> Result<(), SourceError> {
        let dialect = &request.spec.dialect;
        if let Some(row) = self.full_row_above().filter(|_| dialect.header_row.is_none()) {
            let line = self.header.line;
            let message = format!("this row is above the header on line {line}, but is too full for a title");
            let help = format!(
                "if the rows above the header are no facts, set `header_row: {line}` or `comment`; if this is the header, correct its names"
            );
            return Err(SourceError::new(ErrorCode::FactsHeader, message, help).at(row.line));
        }
        match self.row_of_units().filter(|_| dialect.has_a_units_row.is_none()) {
            Some(row) => {
                let message = "this row holds only units or dashes, and may be a part of the header";
                let help = "set `units_row: true` to leave it out, or `units_row: false` to judge it";
                Err(SourceError::new(ErrorCode::FactsHeader, message, help).at(row.line))
            }
            None => Ok(()),
        }
    }

    /// One that is as full as the header may be a fact, or the true header, and so is no title.
    fn full_row_above(&self) -> Option<&EarlyRow> {
        match &self.above[..] {
            above if self.header.filled() > 1 => {
                above.iter().find(|row| row.filled() >= self.header.filled())
            }
            // With one column, every title is full. Three lines right above the header are too many for one.
            [.., third, _, _] => Some(third).filter(|third| third.line + 3 == self.header.line),
            _ => None,
        }
    }

    /// The first row, if it underlines the header, or has only units and has those above numbers.
    fn row_of_units(&self) -> Option<&EarlyRow> {
        let (first, others) = self.below.split_first().filter(|_| self.header.filled() > 1)?;
        let has_numbers = |at: usize| {
            others.iter().filter_map(|row| row.cells.get(at)).any(|cell| Amount::of(cell).is_some())
        };
        let is_a_unit = |(at, cell): (usize, &String)| {
            let bracketed = cell.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
            let is_bracketed = bracketed.is_some_and(|unit| Amount::of(unit).is_none());
            let is_known = Amount::of(&format!("1 {cell}"))
                .is_some_and(|amount| amount.unit == cell && amount.is_certain());
            cell.is_empty() || (cell == "-" || is_bracketed || is_known) && has_numbers(at)
        };
        let is_a_rule = |cell: &String| cell.len() > 1 && cell.bytes().all(|byte| b"-=".contains(&byte));
        (first.cells.iter().enumerate().all(is_a_unit) || first.cells.iter().all(is_a_rule)).then_some(first)
    }

    /// Whether a number in any column can be read only with a decimal comma.
    pub(super) fn has_decimal_commas(&self) -> bool {
        let cells = self.below.iter().flat_map(|row| &row.cells);
        let amounts = cells.filter(|cell| cell.contains(',')).filter_map(|cell| Amount::of(cell));
        amounts.into_iter().any(|amount| amount.read(Mark::Point).is_none())
    }
}
