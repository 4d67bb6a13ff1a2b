//! Opens a workbook, and reads a sheet cell by cell, so that a stray cell far away costs nothing.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Xlsx};
use gnd_core::{ErrorCode, Limits};
use gnd_facts::SourceError;

use super::cell::SheetCell;

pub(super) const MAX_COLUMNS: usize = 1 << 14;
/// Excel has a sixteenth of this, and LibreOffice at most so many.
const MAX_LINES: u32 = 1 << 24;

pub(super) struct Workbook<'a> {
    pub(super) sheets: Xlsx<Cursor<&'a [u8]>>,
    /// Whether the program that wrote it asks for every formula to be computed. Such a one stores 0 for each.
    is_uncomputed: bool,
}

pub(super) fn damaged(error: impl std::fmt::Display) -> SourceError {
    let help = "save it again as .xlsx; if it is a zip archive of other files, unpack it";
    let message = format!("the workbook is truncated or damaged, or is none: {error}");
    SourceError::new(ErrorCode::FactsDamaged, message, help)
}

pub(super) fn open<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Workbook<'a>, SourceError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let limit = limits.file_bytes;
    let sizes = (0..archive.len()).map(|at| archive.by_index_raw(at).map(|entry| entry.size()));
    let sizes = sizes.collect::<Result<Vec<_>, _>>().map_err(damaged)?;
    if sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size)) > limit {
        return Err(SourceError::too_large("expands past", limit));
    }
    // The stated sizes may be false.
    for (at, size) in sizes.into_iter().enumerate() {
        if io::copy(&mut archive.by_index(at).map_err(damaged)?.take(size + 1), &mut io::sink())
            .map_err(damaged)?
            > size
        {
            return Err(damaged("a part of it is larger than it says"));
        }
    }
    let settings = archive.by_name("xl/workbook.xml").ok().and_then(|part| io::read_to_string(part).ok());
    let is_uncomputed = settings.is_some_and(|xml| xml.contains("fullCalcOnLoad=\"1\""));
    Ok(Workbook { sheets: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?, is_uncomputed })
}

pub(super) fn worksheets(workbook: &Workbook<'_>) -> Vec<String> {
    let sheets =
        workbook.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    sheets.map(|sheet| sheet.name.clone()).collect()
}

/// The cells of one row by their columns, from 0.
pub(super) type SheetRow = BTreeMap<usize, SheetCell>;

pub(super) fn texts(row: &SheetRow) -> Vec<String> {
    let width = row.last_key_value().map_or(0, |(column, _)| column + 1);
    (0..width).map(|column| row.get(&column).map(SheetCell::text).unwrap_or_default()).collect()
}

/// Hands each row that is not blank to `take`, with its number from 1, until that returns false.
pub(super) fn each_row(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    mut take: impl FnMut(u32, SheetRow) -> Result<bool, SourceError>,
) -> Result<(), SourceError> {
    let mut reader = workbook.sheets.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut line = 0;
    let mut row = SheetRow::new();
    while let Some(stored) = reader.next_cell_with_formula().map_err(damaged)? {
        let cell = match &stored.value {
            DataRef::Empty if stored.formula.is_some() => Some(SheetCell::Uncomputed),
            DataRef::Float(0.0) if stored.formula.is_some() && workbook.is_uncomputed => {
                Some(SheetCell::Uncomputed)
            }
            value => SheetCell::new(value),
        };
        let Some(cell) = cell else { continue };
        let before = std::mem::replace(&mut line, stored.pos.0.saturating_add(1));
        if before != line && !row.is_empty() && !take(before, std::mem::take(&mut row))? {
            return Ok(());
        } else if stored.pos.1 as usize >= MAX_COLUMNS || line > MAX_LINES {
            return Err(damaged("a cell lies past the last row or column"));
        } else if row.insert(stored.pos.1 as usize, cell).is_some() {
            return Err(damaged("a cell is given twice").at(line));
        }
    }
    if row.is_empty() { Ok(()) } else { take(line, row).map(drop) }
}
