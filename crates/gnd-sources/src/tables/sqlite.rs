//! One table or view of a SQLite file. Neither the file nor its folder is written to.

use std::io::Read;
use std::path::{Path, PathBuf};

use gnd_core::Value;
use gnd_core::cell::Decimal;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::Header;
use super::format::{picked, unpicked};
use super::sink::{Request, Sink};
use crate::Flaw;
use crate::store::Content;

const BATCH_ROWS: usize = 1 << 14;

fn damaged(error: impl std::fmt::Display) -> Flaw {
    Flaw::new(
        "facts:damaged",
        format!("the SQLite file cannot be read: {error}"),
        "copy it again, while nothing writes to it",
    )
}

/// SQLite notices a missing page, but fills a cut one with zeros.
fn refuse_a_part_of_a_page(content: &Content) -> Result<(), Flaw> {
    let mut header = [0; 18];
    content.reader()?.read_exact(&mut header).map_err(damaged)?;
    let page = u64::from(header[16]) << 8 | u64::from(header[17]) << 16;
    if page > 0 && content.size().is_multiple_of(page) { Ok(()) } else { Err(damaged("it is truncated")) }
}

/// Even a reader would make files beside a database that has a journal, so such a one is read from a copy.
fn open(content: &Content) -> Result<(Connection, Option<TempDir>), Flaw> {
    let beside = |path: &Path, suffix: &str| {
        PathBuf::from_iter([[path.as_os_str(), suffix.as_ref()].join(std::ffi::OsStr::new(""))])
    };
    let mut journals = Vec::new();
    refuse_a_part_of_a_page(content)?;
    // The journals lie beside the file itself, not beside a link to it.
    let on_disk =
        if let Content::OnDisk(path) = content { Some(path.canonicalize().map_err(damaged)?) } else { None };
    if let Some(path) = &on_disk {
        journals.extend(
            ["-wal", "-journal"]
                .into_iter()
                .filter(|suffix| beside(path, suffix).metadata().is_ok_and(|it| it.len() > 0)),
        );
        if journals.is_empty() {
            let escaped: String =
                path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            return Ok((
                Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags).map_err(damaged)?,
                None,
            ));
        }
    }
    let folder = tempfile::tempdir().map_err(damaged)?;
    let copy = folder.path().join("copy");
    std::fs::write(&copy, content.bytes()?).map_err(damaged)?;
    if let Some(path) = &on_disk {
        journals
            .into_iter()
            .try_for_each(|suffix| {
                std::fs::write(beside(&copy, suffix), std::fs::read(beside(path, suffix))?)
            })
            .map_err(damaged)?;
    }
    Ok((Connection::open(copy).map_err(damaged)?, Some(folder)))
}

fn names(database: &Connection) -> Result<Vec<String>, Flaw> {
    let query = "select name from sqlite_schema where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' order by name";
    database
        .prepare(query)
        .and_then(|mut query| query.query_map([], |row| row.get(0))?.collect())
        .map_err(damaged)
}

pub(super) fn tables(content: &Content) -> Result<Vec<String>, Flaw> {
    names(&open(content)?.0)
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn read(content: &Content, request: &Request<'_>, sink: &mut Sink<'_>) -> Result<Header, Flaw> {
    let opened = open(content)?;
    let (database, tables) = (&opened.0, names(&opened.0)?);
    let table = match (picked("table", request.spec.dialect.table.as_ref(), &tables)?, &tables[..]) {
        (Some(table), _) | (None, [table]) => identifier(table),
        _ => return Err(unpicked("table", &tables)),
    };
    let everything = database.prepare(&format!("select * from {table}")).map_err(damaged)?;
    let names: Vec<String> = everything.column_names().map(str::to_owned).collect();
    // SQLite stores a boolean as 0 or 1, and only the declared type says so.
    let is_boolean = |column: &rusqlite::Column<'_>| {
        column.decl_type().is_some_and(|declared| declared.to_lowercase().starts_with("bool"))
    };
    let read: Vec<_> = (request.slots_of(&names)?.into_iter().zip(everything.columns()))
        .filter_map(|(slot, column)| Some((slot?, identifier(column.name()), is_boolean(&column))))
        .collect();
    let selected: Vec<&str> = read.iter().map(|(_, name, _)| name.as_str()).chain(["1"]).collect();
    // Through an index, rows would come in another order than the one that numbers them.
    let query = format!("select {} from {table}", selected.join(", "));
    let mut query = database
        .prepare(&format!("{query} not indexed"))
        .or_else(|_| database.prepare(&query))
        .map_err(damaged)?;
    let (mut found, mut rows, mut count) = (query.query([]).map_err(damaged)?, request.rows(), 0);
    while let Some(row) = found.next().map_err(damaged)? {
        for (at, &(slot, _, is_boolean)) in read.iter().enumerate() {
            let cell = row.get_ref(at).map_err(damaged)?;
            rows.set(slot, |piece| match cell {
                ValueRef::Null => Value::NULL,
                ValueRef::Integer(bit @ (0 | 1)) if is_boolean => Value::boolean(bit == 1),
                ValueRef::Integer(integer) => piece.decimal(&Decimal::from_integer(integer.into(), 0)),
                ValueRef::Real(float) => piece.float(float),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => piece.binary(bytes),
            });
        }
        count += 1;
        rows.end_row(count);
        if rows.lines.len() == BATCH_ROWS {
            sink.add_rows(std::mem::replace(&mut rows, request.rows()))?;
        }
    }
    sink.add_rows(rows).map(|()| Header::dense(names))
}
