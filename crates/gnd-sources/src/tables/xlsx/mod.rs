//! The table on one sheet of a workbook.

mod cell;
mod workbook;

use std::collections::{BTreeMap, VecDeque};

use calamine::Dimensions;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Limits, Value};
use gnd_facts::SourceError;

use self::cell::SheetCell;
use self::workbook::{MAX_COLUMNS, SheetRow, Workbook, damaged, each_row, open, texts, worksheets};
use super::Header;
use super::footer::{self, Totals};
use super::format::{empty, picked, unpicked};
use super::header::{self, EarlyRow, Top};
use super::piece::{CellSource, Pieces};
use super::request::TableRequest;
use super::sink::Sink;
use super::views::refine;
use crate::store::Content;

pub(super) fn sheets(content: &Content, limits: &Limits) -> Result<Vec<String>, SourceError> {
    Ok(worksheets(&open(&content.bytes()?, limits)?))
}

/// `None` for an empty sheet.
fn find_header(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    request: &TableRequest<'_>,
) -> Result<Option<Top>, SourceError> {
    let mut rows = Vec::new();
    each_row(workbook, sheet, |line, row| {
        let is_early = header::is_early(line, rows.len(), request);
        rows.extend(is_early.then(|| EarlyRow { line, cells: texts(&row) }));
        Ok(is_early)
    })?;
    (!rows.is_empty()).then(|| Top::new(rows, request)).transpose()
}

/// Without a `sheet`: the only one that is not empty, or else the only one that has every column that the rules name.
fn find_sheet(workbook: &mut Workbook<'_>, request: &TableRequest<'_>) -> Result<(String, Top), SourceError> {
    let names = worksheets(workbook);
    let only = picked("sheet", request.spec.dialect.sheet.as_ref(), &names)?
        .or(names.first().filter(|_| names.len() == 1));
    let (sheet, top) = match only {
        Some(sheet) => (sheet, find_header(workbook, sheet, request)?.ok_or_else(empty)?),
        None => {
            let mut filled = Vec::new();
            for name in &names {
                match find_header(workbook, name, request) {
                    Err(error) if error.code != ErrorCode::FactsHeader => return Err(error),
                    found => filled.extend(found.ok().flatten().map(|found| (name, found))),
                }
            }
            if filled.len() > 1 {
                filled.retain(|(_, top)| top.header.score(request) == request.spec.columns.len());
            }
            <[_; 1]>::try_from(filled).map(|[only]| only).map_err(|_| unpicked("sheet", &names))?
        }
    };
    top.refuse_ambiguous_rows(request)?;
    Ok((sheet.clone(), top))
}

/// The table below a header.
struct Sheet {
    name: String,
    header: EarlyRow,
    /// How many come before its rows.
    lines_above: u32,
    /// For each column of the header.
    slots: Vec<Option<usize>>,
    /// The last line of each range of merged cells, by its first line and column.
    merges: BTreeMap<(u32, usize), u32>,
}

impl Sheet {
    /// Hands each row to `take`. A merged cell is in every row that it spans, and a note beside the table is in none.
    fn each_row(
        &self,
        workbook: &mut Workbook<'_>,
        mut take: impl FnMut(u32, SheetRow) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let is_named = |column: usize| self.header.cells.get(column).is_some_and(|name| !name.is_empty());
        let has_one_column = self.header.filled() == 1;
        let mut spanning = BTreeMap::<usize, (u32, SheetCell)>::new();
        let mut last = self.lines_above;
        each_row(workbook, &self.name, |line, mut row| {
            row.retain(|&column, _| is_named(column));
            if line <= self.lines_above || row.is_empty() {
                return Ok(true);
            }
            // With one column, a blank row between others is a missing cell.
            let first = if has_one_column { last + 1 } else { line };
            for (line, mut row) in (first..line).map(|blank| (blank, SheetRow::new())).chain([(line, row)]) {
                spanning.retain(|_, (end, _)| *end >= line);
                row.extend(spanning.iter().map(|(&column, (_, cell))| (column, cell.clone())));
                for (&(_, column), &end) in self.merges.range((line, 0)..=(line, MAX_COLUMNS)) {
                    spanning.extend(row.get(&column).map(|cell| (column, (end, cell.clone()))));
                }
                take(line, row)?;
            }
            last = line;
            Ok(true)
        })
    }

    /// Of the rows down to `last_line`.
    fn totals(&self, workbook: &mut Workbook<'_>, last_line: u32) -> Result<Totals, SourceError> {
        let mut totals = Totals::default();
        self.each_row(workbook, |line, row| {
            if line <= last_line {
                totals.add(line, &texts(&row));
            }
            Ok(())
        })?;
        Ok(totals)
    }

    fn add(
        &self,
        line: u32,
        row: &SheetRow,
        request: &TableRequest<'_>,
        rows: &mut Pieces,
    ) -> Result<(), SourceError> {
        let is_a_name = |(&column, cell): (&usize, &SheetCell)| matches!(cell, SheetCell::Text(text) if *text == self.header.cells[column]);
        if row.len() > 1 && row.iter().all(is_a_name) && row.len() == self.header.filled() {
            return Err(header::repeated().at(line));
        }
        for (column, slot, cell) in
            row.iter().filter_map(|(&column, cell)| Some((column, self.slots[column]?, cell)))
        {
            match cell {
                SheetCell::Truth(truth) => rows.set(slot, |_| Value::boolean(*truth)),
                SheetCell::Number(float) => rows.set(slot, |piece| piece.float(*float)),
                SheetCell::Text(text) => rows.set(slot, |piece| piece.string(text)),
                SheetCell::Uncomputed if !request.is_read(slot) => {}
                SheetCell::Uncomputed => {
                    let name = quoted(&self.header.cells[column]);
                    let message = format!("the formula in the column {} has no stored result", name);
                    let help = "open the workbook in a spreadsheet program, and save it";
                    return Err(SourceError::new(ErrorCode::FactsFormat, message, help).at(line));
                }
            }
        }
        rows.end_row(line);
        Ok(())
    }
}

pub(super) fn read(
    content: &Content,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let bytes = content.bytes()?;
    let mut workbook = open(&bytes, request.limits)?;
    let (name, top) = find_sheet(&mut workbook, request)?;
    let request = &request.with_decimal_commas(top.has_decimal_commas());
    let units = top.below.first().filter(|_| request.spec.dialect.has_a_units_row == Some(true));
    let lines_above = units.unwrap_or(&top.header).line;
    let header = top.header;
    let slots = request.slots_of(&header.cells).map_err(|error| error.at(header.line))?;
    if !request.wants_rows {
        return Ok(Header::dense(header.cells));
    }
    let ranges = workbook.sheets.merge_cells_by_sheet_name(&name).map_err(damaged)?;
    let merge = |range: &Dimensions| {
        ((range.start.0.saturating_add(1), range.start.1 as usize), range.end.0.saturating_add(1))
    };
    let sheet = Sheet { name, header, lines_above, slots, merges: ranges.iter().map(merge).collect() };
    let footer_rows = request.spec.dialect.footer_rows;
    let mut rows = request.rows(CellSource::Sheet);
    // The last rows wait, since they may be no facts.
    let mut waiting = VecDeque::new();
    sheet.each_row(&mut workbook, |line, row| {
        waiting.push_back((line, row));
        let sure =
            waiting.len().saturating_sub(footer_rows.unwrap_or(0).saturating_add(footer::MAX_NOTES + 1));
        waiting.drain(..sure).try_for_each(|(line, row)| sheet.add(line, &row, request, &mut rows))
    })?;
    waiting.truncate(waiting.len().saturating_sub(footer_rows.unwrap_or(0)));
    let has_a_label =
        footer_rows != Some(0) && waiting.iter().any(|(_, row)| footer::is_labelled(&texts(row)));
    let total = match waiting.back() {
        Some(&(line, _)) if has_a_label && sheet.totals(&mut workbook, line)?.are_last(footer_rows)? => {
            Some(line)
        }
        _ => None,
    };
    for (line, row) in waiting.iter().filter(|(line, _)| Some(*line) != total) {
        sheet.add(*line, row, request, &mut rows)?;
    }
    sink.add(refine(rows, request), 0)?;
    Ok(Header { total, ..Header::dense(sheet.header.cells) })
}
