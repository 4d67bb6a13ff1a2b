//! Rows in aligned columns.

use std::io;

use gnd_core::words::printable;
use unicode_width::UnicodeWidthStr;

use super::TextPage;
use super::style::{FAINT, PLACE, PLAIN};
use crate::Tool;
use crate::rows::{Row, novelty_word};

/// The widths come from this many rows, so that millions need not be held.
pub(super) const MEASURED_ROWS: usize = 1000;

#[derive(Clone, Copy, Default)]
pub(super) struct TextColumn {
    width: usize,
    has_text: bool,
}

impl<'a> TextPage<'_> {
    /// Starts a new table wherever the headings change.
    pub(super) fn tables(&mut self, rows: impl Iterator<Item = Row<'a>>) -> io::Result<()> {
        let mut rows = rows.peekable();
        while let Some(&first) = rows.peek() {
            let mut alike = std::iter::from_fn(|| rows.next_if(|row| row.headings() == first.headings()));
            let start: Vec<_> = alike.by_ref().take(MEASURED_ROWS).map(|row| (row, cells(row))).collect();
            let sort = format!("{} at", novelty_word(first.novelty));
            let names = first.headings().iter().map(|(name, _)| &name[..]);
            let titles = [sort.trim_start()].into_iter().chain(names);
            let header: Vec<_> = titles.map(|it| (printable(it).into_owned(), false)).collect();

            // Sentences need no headings.
            let header = (header.len() > 1 || first.novelty.is_some()).then_some(header);
            let columns = measured(start.iter().map(|(_, cells)| cells).chain(&header));
            if let Some(header) = header {
                self.styled(&[(PLAIN, "      "), (FAINT, aligned(&header, &columns).concat().trim_end())])?;
            }
            for (row, cells) in start.into_iter().chain(alike.map(|row| (row, cells(row)))) {
                self.row(row, &aligned(&cells, &columns))?;
            }
        }
        Ok(())
    }

    fn row(&mut self, row: Row<'_>, cells: &[String]) -> io::Result<()> {
        let (values, remark) = (cells[1..].concat(), row.remark());
        // A whole loop, or a line of code, is too long to stand beside its row.
        let is_below = row.culprit.is_some() && !remark.is_empty() || self.report.request.tool == Tool::Lint;
        if remark.is_empty() || is_below {
            self.styled(&[(PLAIN, "    - "), (PLACE, &cells[0]), (PLAIN, values.trim_end())])?;
        } else {
            self.styled(&[(PLAIN, "    - "), (PLACE, &cells[0]), (PLAIN, &values), (FAINT, &remark)])?;
        }
        if is_below { self.styled(&[(PLAIN, "        "), (FAINT, &remark)]) } else { Ok(()) }
    }
}

pub(super) fn measured<'c>(lines: impl Iterator<Item = &'c Vec<(String, bool)>>) -> Vec<TextColumn> {
    let mut columns = Vec::<TextColumn>::new();
    for line in lines {
        columns.resize(columns.len().max(line.len()), TextColumn::default());
        for (column, (cell, is_text)) in columns.iter_mut().zip(line) {
            *column =
                TextColumn { width: column.width.max(cell.width()), has_text: column.has_text | is_text };
        }
    }
    columns
}

pub(super) fn cells(row: Row<'_>) -> Vec<(String, bool)> {
    let place = row.place().map(|(file, line)| format!("{file}:{line}")).unwrap_or_default();
    let cells = [(place, true)].into_iter().chain(row.cells());
    cells.map(|(cell, is_text)| (printable(&cell).into_owned(), is_text)).collect()
}

/// Numbers are set to the right.
pub(super) fn aligned(cells: &[(String, bool)], columns: &[TextColumn]) -> Vec<String> {
    let pad = |((cell, _), column): (&(String, bool), &TextColumn)| {
        let room = " ".repeat(column.width.saturating_sub(cell.width()));
        if column.width == 0 {
            cell.clone()
        } else if column.has_text {
            format!("{cell}{room}  ")
        } else {
            format!("{room}{cell}  ")
        }
    };
    cells.iter().zip(columns).map(pad).collect()
}
