//! One sheet of a workbook, read cell by cell, so that a stray cell far away costs nothing.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, DataType, ExcelDateTime, Reader, Xlsx};
use gnd_core::cell::{Decimal, Instant};
use gnd_core::{Limits, Value};

use super::Header;
use super::format::{empty, picked, unpicked};
use super::header::{self, EarlyRow};
use super::piece::Piece;
use super::sink::{Request, Sink};
use crate::Flaw;
use crate::store::Content;

const MAX_COLUMNS: usize = 1 << 14;

struct Workbook<'a> {
    sheets: Xlsx<Cursor<&'a [u8]>>,
    /// Whether the program that wrote it asks for every formula to be computed. Such a one stores 0 for each.
    is_uncomputed: bool,
}

fn damaged(error: impl std::fmt::Display) -> Flaw {
    let help = "save it again as .xlsx; if it is a zip archive of other files, unpack it";
    Flaw::new("facts:damaged", format!("the workbook is truncated or damaged, or is none: {error}"), help)
}

fn open<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Workbook<'a>, Flaw> {
    let (mut archive, limit) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, limits.file_bytes);
    let sizes = (0..archive.len())
        .map(|at| archive.by_index_raw(at).map(|entry| entry.size()))
        .collect::<Result<Vec<_>, _>>()
        .map_err(damaged)?;
    if sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size)) > limit {
        return Err(Flaw::too_large("expands past", limit));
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

fn worksheets(workbook: &Workbook<'_>) -> Vec<String> {
    let sheets =
        workbook.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    sheets.map(|sheet| sheet.name.clone()).collect()
}

pub(super) fn sheets(content: &Content, limits: &Limits) -> Result<Vec<String>, Flaw> {
    Ok(worksheets(&open(&content.bytes()?, limits)?))
}

/// Hands each cell that is not empty to `take`, with its row from 1 and its column from 0, until that returns false.
fn cells(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    mut take: impl FnMut(u32, usize, Option<&DataRef<'_>>) -> Result<bool, Flaw>,
) -> Result<(), Flaw> {
    let mut reader = workbook.sheets.worksheet_cells_reader(sheet).map_err(damaged)?;
    while let Some(cell) = reader.next_cell_with_formula().map_err(damaged)? {
        // `None` is a formula that was never computed.
        let value = match &cell.value {
            DataRef::Empty if cell.formula.is_some() => None,
            DataRef::Float(0.0) if cell.formula.is_some() && workbook.is_uncomputed => None,
            DataRef::Empty | DataRef::SharedString("") => continue,
            DataRef::String(text) if text.is_empty() => continue,
            value => Some(value),
        };
        if cell.pos.1 as usize >= MAX_COLUMNS {
            return Err(damaged("a cell lies past the last column"));
        } else if !take(cell.pos.0.saturating_add(1), cell.pos.1 as usize, value)? {
            break;
        }
    }
    Ok(())
}

/// `None` for an empty sheet.
fn find_header(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    request: &Request<'_>,
) -> Result<Option<EarlyRow>, Flaw> {
    let (mut rows, mut piece) = (Vec::<EarlyRow>::new(), Piece::default());
    cells(workbook, sheet, |line, column, cell| {
        if rows.last().is_none_or(|row| row.line != line) {
            if !header::is_early(line, rows.len(), request) {
                return Ok(false);
            }
            rows.push(EarlyRow { line, cells: Vec::new() });
        }
        if let (Some(row), Some(value)) = (rows.last_mut(), cell.map(|cell| value(cell, &mut piece))) {
            row.cells.resize(row.cells.len().max(column + 1), String::new());
            row.cells[column] = piece.pool.spelling(value).into_owned();
        }
        Ok(true)
    })?;
    if rows.is_empty() { Ok(None) } else { header::find(&rows, request).map(|at| Some(rows.swap_remove(at))) }
}

/// Without a `sheet`: the only one that is not empty, or else the only one that has every column that the rules name.
fn find_sheet(workbook: &mut Workbook<'_>, request: &Request<'_>) -> Result<(String, EarlyRow), Flaw> {
    let names = worksheets(workbook);
    if let Some(sheet) = picked("sheet", request.spec.dialect.sheet.as_ref(), &names)?
        .or(names.first().filter(|_| names.len() == 1))
    {
        return Ok((sheet.clone(), find_header(workbook, sheet, request)?.ok_or_else(empty)?));
    }
    let mut filled = Vec::new();
    for name in &names {
        match find_header(workbook, name, request) {
            Err(flaw) if flaw.code != "facts:header" => return Err(flaw),
            header => filled.extend(header.ok().flatten().map(|header| (name.clone(), header))),
        }
    }
    if filled.len() > 1 {
        filled.retain(|(_, header)| header.score(request) == request.spec.columns.len());
    }
    <[_; 1]>::try_from(filled).map(|[only]| only).map_err(|_| unpicked("sheet", &names))
}

pub(super) fn read(content: &Content, request: &Request<'_>, sink: &mut Sink<'_>) -> Result<Header, Flaw> {
    let bytes = content.bytes()?;
    let mut workbook = open(&bytes, request.limits)?;
    let (sheet, header) = find_sheet(&mut workbook, request)?;
    let slots = request.slots_of(&header.cells).map_err(|flaw| flaw.at(header.line))?;
    let (mut rows, mut open_row, mut echo) = (request.rows(), None, (0, 0));
    let named = header.cells.iter().filter(|name| !name.is_empty()).count();
    cells(&mut workbook, &sheet, |line, column, cell| {
        // A note beside the table makes no row.
        if line <= header.line || header.cells.get(column).is_none_or(String::is_empty) {
            return Ok(true);
        }
        if cell.and_then(DataType::get_string) == Some(&header.cells[column]) {
            echo = (line, if echo.0 == line { echo.1 + 1 } else { 1 });
            if named > 1 && echo.1 == named {
                return Err(header::repeated().at(line));
            }
        }
        let first_text = cell.and_then(DataType::get_string).filter(|_| open_row != Some(line));
        first_text.and_then(header::total).into_iter().for_each(|warning| sink.warn(warning.at(line)));
        open_row.replace(line).into_iter().filter(|&open| open != line).for_each(|open| rows.end_row(open));
        match (slots[column], cell) {
            (None, _) => {}
            (Some(slot), _) if rows.is_set(slot) => return Err(damaged("a cell is given twice").at(line)),
            (Some(slot), Some(cell)) => rows.set(slot, |piece| value(cell, piece)),
            (Some(_), None) => {
                let message = format!(
                    "the formula in the column {} has no stored result",
                    gnd_core::words::quoted(&header.cells[column])
                );
                return Err(Flaw::new(
                    "facts:format",
                    message,
                    "open the workbook in a spreadsheet program, and save it",
                )
                .at(line));
            }
        }
        Ok(true)
    })?;
    open_row.into_iter().for_each(|open| rows.end_row(open));
    sink.add_rows(rows).map(|()| Header::dense(header.cells))
}

fn value(cell: &DataRef<'_>, piece: &mut Piece) -> Value {
    match cell {
        DataRef::Empty => Value::NULL,
        DataRef::Bool(truth) => Value::boolean(*truth),
        DataRef::Int(integer) => piece.decimal(&Decimal::from_integer((*integer).into(), 0)),
        DataRef::Float(float) => piece.float(*float),
        DataRef::SharedString(text) => piece.string(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => piece.string(text),
        DataRef::Error(error) => piece.string(&error.to_string()),
        DataRef::DateTime(serial) if let Some(text) = spelt(serial) => piece.string(&text),
        DataRef::DateTime(serial) => piece.float(serial.as_f64()),
    }
}

fn spelt(serial: &ExcelDateTime) -> Option<String> {
    const LAST_DAY: f64 = 2_958_465.0;
    if serial.is_duration() || !(0.0..LAST_DAY + 1.0).contains(&serial.as_f64()) {
        return None;
    }
    // Spreadsheets keep milliseconds at best, and store them inexactly.
    let (days, (year, month, day, ..)) = (serial.as_f64(), serial.to_ymd_hms_milli());
    let nanoseconds = (days.fract() * 86_400_000.0).round() as i128 * 1_000_000;
    if days < 1.0 {
        return Some(Instant::since_epoch(nanoseconds, false)?.utc.time().to_string());
    }
    let midnight = Instant::read(&format!("{year:04}-{month:02}-{day:02}"), None).ok()?;
    Some(midnight.shifted(0, nanoseconds)?.to_string())
}
