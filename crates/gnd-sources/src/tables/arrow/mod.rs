//! Arrow's IPC files and streams, and the columns of record batches.

mod cell;
mod usual;

use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};

use arrow_array::RecordBatchIterator;
use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema};
use gnd_core::cell::column_key;
use gnd_core::{ErrorCode, Value, in_order};
use gnd_facts::SourceError;

pub use self::cell::{ArrowCell, column_type};
#[cfg(feature = "parquet")]
pub(super) use self::cell::{interval, nanoseconds, uuid};
#[cfg(feature = "parquet")]
pub(super) use self::usual::USUAL_DAYS;
use super::Header;
use super::filters::{RowBatch, filtered};
use super::guard::unless_it_panics;
use super::piece::{CellSource, Piece};
use super::request::TableRequest;
use super::sink::Sink;
use super::views::refine_slot;
use crate::store::Content;

const BATCH_ROWS: usize = 1 << 13;
const END_OF_STREAM: [u8; 8] = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];

/// A column, or a part of a struct.
#[derive(Clone)]
pub(super) struct ArrowColumn {
    /// With a dot before each part.
    pub(super) name: String,
    /// Its position in the schema, and then in each struct.
    pub(super) path: Vec<usize>,
    pub(super) field: FieldRef,
}

impl ArrowColumn {
    /// The schema's own, and then the parts of structs that the rule file names.
    pub(super) fn all(schema: &Schema, request: &TableRequest<'_>) -> Vec<Self> {
        let own = |(at, field): (usize, &FieldRef)| Self {
            name: field.name().clone(),
            path: vec![at],
            field: field.clone(),
        };
        let mut columns = Vec::from_iter(schema.fields().iter().enumerate().map(own));
        let mut next = 0;
        while let Some(Self { name, path, field }) = columns.get(next).cloned() {
            if let (DataType::Struct(parts), true) = (field.data_type(), request.names_a_part_of(&name)) {
                let part = |(at, part): (usize, &FieldRef)| Self {
                    name: format!("{name}.{}", part.name()),
                    path: [&path[..], &[at]].concat(),
                    field: part.clone(),
                };
                columns.extend(parts.iter().enumerate().map(part));
            }
            next += 1;
        }
        columns
    }

    pub(super) fn header(columns: &[Self]) -> Header {
        let names = |is_nested| {
            columns.iter().filter(move |it| (it.path.len() > 1) == is_nested).map(|it| it.name.clone())
        };
        let declared = columns.iter().filter_map(|it| Some((column_key(&it.name), column_type(&it.field)?)));
        Header {
            nested: names(true).collect(),
            declared: declared.collect(),
            ..Header::dense(names(false).collect())
        }
    }

    /// `root` is the array of the column that it is, or is a part of.
    pub(super) fn fill(&self, root: &dyn Array, mut piece: Piece) -> Result<Piece, SourceError> {
        let mut structs = Vec::new();
        let mut array = root;
        for &part in &self.path[1..] {
            structs.push(array);
            array = array.as_struct().column(part);
        }
        if structs.is_empty()
            && let Some(values) = usual::values(array, &self.field, &mut piece)
        {
            return Ok(Piece { values, ..piece });
        }
        let cell = |row| match structs.iter().any(|outer| outer.is_null(row)) {
            true => Ok(Value::NULL),
            false => ArrowCell::of(array, &self.field, row).map(|cell| cell.into_value(&mut piece)),
        };
        let values = (0..array.len()).map(cell).collect::<Result<_, _>>()?;
        Ok(Piece { values, ..piece })
    }
}

fn damaged(error: impl std::fmt::Display) -> SourceError {
    let message = format!("the Arrow file is truncated or damaged: {error}");
    SourceError::new(ErrorCode::FactsDamaged, message, "copy or export it again")
}

/// Whether a file's last batch ends well before its footer, as when that is the footer of a second file.
fn has_a_gap(bytes: &mut (impl Read + Seek), end: [u8; 10]) -> Result<bool, ArrowError> {
    const PADDING: i64 = 128;
    let length = arrow_ipc::reader::read_footer_length(end)?;
    let start = bytes.seek(SeekFrom::End(-10 - length as i64))? as i64;
    let mut footer = vec![0; length];
    bytes.read_exact(&mut footer)?;
    let footer =
        arrow_ipc::root_as_footer(&footer).map_err(|error| ArrowError::IpcError(error.to_string()))?;
    let blocks = [footer.recordBatches(), footer.dictionaries()].into_iter().flatten().flatten();
    let ends = blocks
        .map(|it| it.offset().saturating_add(it.metaDataLength().into()).saturating_add(it.bodyLength()));
    Ok(ends.max().is_some_and(|end| end < start - PADDING))
}

fn batches<'a>(
    mut bytes: impl Read + Seek + Send + 'a,
) -> Result<Box<dyn RecordBatchReader + Send + 'a>, ArrowError> {
    let several = || ArrowError::IpcError("it holds several, one after another".into());
    let mut end = [0; 10];
    let length = bytes.seek(SeekFrom::End(-10))? + 10;
    bytes.read_exact(&mut end)?;
    bytes.rewind()?;
    match end {
        _ if end.ends_with(&END_OF_STREAM) => {
            let mut stream = StreamReader::try_new(bytes, None)?;
            let schema = stream.schema();
            let next = move || {
                let batch = stream.next();
                batch.or_else(|| {
                    (stream.get_mut().stream_position().ok() != Some(length)).then(|| Err(several()))
                })
            };
            Ok(Box::new(RecordBatchIterator::new(std::iter::from_fn(next), schema)))
        }
        _ if end.ends_with(b"ARROW1") && has_a_gap(&mut bytes, end)? => Err(several()),
        _ if end.ends_with(b"ARROW1") => Ok(Box::new(FileReader::try_new(bytes, None)?)),
        // A stream that was cut between two batches would pass for a whole one.
        _ => Err(ArrowError::IpcError("it lacks the mark of its end".into())),
    }
}

pub(super) fn read(
    content: &Content,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let opened = match content {
        Content::OnDisk(path) => {
            batches(BufReader::new(std::fs::File::open(path).map_err(|it| SourceError::unreadable(&it))?))
        }
        Content::InMemory(bytes) => batches(Cursor::new(bytes)),
    };
    let mut batches = opened.map_err(damaged)?;
    let schema = batches.schema();
    let next = || unless_it_panics(|| batches.next().transpose().map_err(damaged)).flatten().transpose();
    read_batches(&schema, std::iter::from_fn(next), 0, request, sink)
}

/// `expected` is how many rows there are, if that is known.
pub(super) fn read_batches(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch, SourceError>> + Send,
    expected: usize,
    request: &TableRequest<'_>,
    sink: &mut Sink<'_>,
) -> Result<Header, SourceError> {
    let columns = ArrowColumn::all(schema, request);
    let mut by_slot = vec![None; request.slots.len()];
    for (column, slot) in
        columns.iter().zip(request.slots_of(&Vec::from_iter(columns.iter().map(|it| it.name.clone())))?)
    {
        slot.filter(|&slot| request.needs_typed_cells(slot))
            .into_iter()
            .for_each(|slot| by_slot[slot] = Some(column));
    }
    let slices = batches.take_while(|_| request.wants_rows).flat_map(|batch| {
        let rows = batch.as_ref().map_or(1, RecordBatch::num_rows);
        let slice = move |start| {
            batch.as_ref().map(|it| it.slice(start, BATCH_ROWS.min(rows - start))).map_err(Clone::clone)
        };
        (0..rows).step_by(BATCH_ROWS).map(slice)
    });
    let decode =
        |slice: Result<RecordBatch, SourceError>| unless_it_panics(|| rows_of(&slice?, &by_slot, request))?;
    let mut done = 0_u32;
    let keep = |batch: Result<RowBatch, SourceError>| {
        let batch = batch?;
        let before = done;
        done = done.saturating_add(batch.lines.len() as u32);
        sink.add(batch, before).map(|()| _ = (before == 0).then(|| sink.expect(expected)))
    };
    in_order(slices, request.pool, |slice, give| _ = give(decode(slice)), keep)?;
    Ok(ArrowColumn::header(&columns))
}

fn rows_of(
    batch: &RecordBatch,
    by_slot: &[Option<&ArrowColumn>],
    request: &TableRequest<'_>,
) -> Result<RowBatch, SourceError> {
    let decode = |(slot, (column, piece)): (usize, (&Option<&ArrowColumn>, Piece))| {
        let piece = match column {
            Some(column) => column.fill(batch.column(column.path[0]), piece)?,
            None => Piece { values: vec![Value::NULL; batch.num_rows()], ..piece },
        };
        Ok(refine_slot(piece, slot, request))
    };
    let columns = by_slot.iter().zip(request.rows(CellSource::Typed).pieces).enumerate().map(decode);
    Ok(filtered(
        columns.collect::<Result<_, SourceError>>()?,
        (1..=batch.num_rows() as u32).collect(),
        request,
    ))
}
