//! One table or view of a SQLite file. All that a run reads of one file, it reads in one transaction.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use gnd_core::cell::{Decimal, column_key};
use gnd_core::{ErrorCode, Value, locked};
use gnd_facts::{ColumnType, DeclaredKeys, ForeignKey, SourceError, identifier};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::Header;
use super::format::{picked, unpicked};
use super::opened::Opened;
use super::piece::CellSource;
use super::request::TableRequest;
use super::sink::Sink;
use super::views::refine;
use crate::store::Content;

/// How long a writer may keep readers out.
const PATIENCE: Duration = Duration::from_secs(10);
/// The bytes of the header that are 2 for a database with a write-ahead log, and 1 otherwise.
const JOURNAL_MODE: std::ops::Range<usize> = 18..20;
const BATCH_ROWS: usize = 1 << 14;

fn damaged(error: impl std::fmt::Display) -> SourceError {
    let message = format!("the SQLite file cannot be read: {error}");
    SourceError::new(ErrorCode::FactsDamaged, message, "copy it again, while nothing writes to it")
}

/// A connection in a read transaction.
pub(super) struct SqliteFile {
    connection: Connection,
    /// Whether SQLite's locks keep it from seeing a writer's changes.
    pub(super) is_locked: bool,
}

impl SqliteFile {
    fn new(content: &Content) -> Result<Self, SourceError> {
        let mut header = [0; JOURNAL_MODE.end];
        content.reader()?.read_exact(&mut header).map_err(damaged)?;
        let opened = match content {
            Content::OnDisk(path) => {
                Self::on_disk(&path.canonicalize().map_err(damaged)?, header[JOURNAL_MODE] == [2; 2])
            }
            Content::InMemory(bytes) => Self::in_memory(bytes),
        };
        let database = opened.map_err(|error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseBusy) => {
                let message =
                    format!("another program has kept the database locked for {} s", PATIENCE.as_secs());
                SourceError::new(ErrorCode::InputChanged, message, "check it once that program has committed")
            }
            Some(rusqlite::ErrorCode::ReadOnly) => SourceError::new(
                ErrorCode::FactsDamaged,
                "a write to the database was cut short, and is not rolled back yet",
                "open it once with `sqlite3`, which does that",
            ),
            _ => damaged(error),
        })?;
        // SQLite notices a missing page, but fills a cut one with zeros.
        let page = u64::from(header[16]) << 8 | u64::from(header[17]) << 16;
        if page > 0 && content.size().is_multiple_of(page) {
            Ok(database)
        } else {
            Err(damaged("it is truncated"))
        }
    }

    fn begun(connection: Connection, is_locked: bool) -> rusqlite::Result<Self> {
        connection.busy_timeout(PATIENCE)?;
        connection.execute_batch("pragma query_only = on; begin")?;
        // The transaction starts with its first read.
        connection.query_row("select count(*) from sqlite_schema", [], |_| Ok(()))?;
        Ok(Self { connection, is_locked })
    }

    fn on_disk(path: &Path, uses_a_log: bool) -> rusqlite::Result<Self> {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        if !uses_a_log || Path::new(&log).exists() {
            return Self::begun(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?, true);
        }
        // Nobody has it open. Even a reader makes a log, which only one that may write removes when it leaves.
        let writable = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if !writable.is_readonly(MAIN_DB)?
            && let Ok(database) = Self::begun(writable, true)
        {
            return Ok(database);
        }
        let escaped: String =
            path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Self::begun(Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?, false)
    }

    fn in_memory(bytes: &[u8]) -> rusqlite::Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        // In memory, a database cannot have a log.
        let without_log = bytes[..JOURNAL_MODE.start].chain(&[1, 1][..]).chain(&bytes[JOURNAL_MODE.end..]);
        connection.deserialize_read_exact(MAIN_DB, without_log, bytes.len(), true)?;
        Self::begun(connection, true)
    }
}

fn with_database<T>(
    file: &Opened,
    read: impl FnOnce(&Connection) -> Result<T, SourceError>,
) -> Result<T, SourceError> {
    let mut kept = locked(&file.database);
    let database = kept.take().map_or_else(|| SqliteFile::new(&file.content), Ok)?;
    read(&kept.insert(database).connection)
}

fn names(database: &Connection) -> Result<Vec<String>, SourceError> {
    let query = "select name from sqlite_schema where type in ('table', 'view') and substr(name, 1, 7) <> 'sqlite_' order by name";
    let prepared = database.prepare(query);
    prepared.and_then(|mut query| query.query_map([], |row| row.get(0))?.collect()).map_err(damaged)
}

fn keys(database: &Connection, table: &str) -> rusqlite::Result<DeclaredKeys> {
    let mut primary = database.prepare("select name from pragma_table_info(?) where pk > 0 order by pk")?;
    let key = primary.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut foreign = database
        .prepare(r#"select seq, "table", "from", "to" from pragma_foreign_key_list(?) order by id, seq"#)?;
    let mut rows = foreign.query([table])?;
    let mut references = Vec::new();
    while let Some(row) = rows.next()? {
        if row.get::<_, i64>(0)? == 0 {
            references.push(ForeignKey { columns: Vec::new(), table: row.get(1)?, targets: Vec::new() });
        }
        if let Some(reference) = references.last_mut() {
            reference.columns.push(row.get(2)?);
            reference.targets.extend(row.get::<_, Option<String>>(3)?);
        }
    }
    Ok(DeclaredKeys { key, references })
}

pub(super) fn tables(file: &Opened) -> Result<Vec<String>, SourceError> {
    with_database(file, names)
}

pub(super) fn read(
    file: &Opened,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    with_database(file, |database| read_table(database, request, sink))
}

fn read_table(
    database: &Connection,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let tables = names(database)?;
    let name = match (picked("table", request.spec.dialect.table.as_ref(), &tables)?, &tables[..]) {
        (Some(table), _) | (None, [table]) => table,
        _ => return Err(unpicked("table", &tables)),
    };
    let table = identifier(name);
    let everything = database.prepare(&format!("select * from {table}")).map_err(damaged)?;
    let names: Vec<String> = everything.column_names().map(str::to_owned).collect();
    let declared = |column: &rusqlite::Column<'_>| {
        Some((column_key(column.name()), ColumnType::in_sqlite(column.decl_type()?)?))
    };
    let header = Header {
        declared: everything.columns().filter_map(|column| declared(&column)).collect(),
        keys: keys(database, name).map_err(damaged)?,
        ..Header::dense(names.clone())
    };
    if !request.wants_rows {
        return Ok(header);
    }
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
    let unindexed = format!("{query} not indexed");
    let mut query = database.prepare(&unindexed).or_else(|_| database.prepare(&query)).map_err(damaged)?;
    let (mut found, mut rows, mut count) =
        (query.query([]).map_err(damaged)?, request.rows(CellSource::Typed), 0);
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
            sink.add(refine(std::mem::replace(&mut rows, request.rows(CellSource::Typed)), request), 0)?;
        }
    }
    sink.add(refine(rows, request), 0).map(|()| header)
}
