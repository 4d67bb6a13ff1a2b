//! What takes Arrow's view of a Parquet file: declared types, durations, and lists, maps and structs.

use arrow_schema::DataType;
use gnd_facts::SourceError;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::ParquetMetaData;

use super::parts::Parts;
use super::{BATCH_ROWS, damaged, guarded, too_few_rows};
use crate::tables::arrow::{ArrowColumn, nanoseconds};
use crate::tables::piece::Piece;
use crate::tables::request::TableRequest;

pub(super) struct NestedColumns {
    parts: Parts,
    /// `None` if Arrow has no type for one of its columns. The flat ones are read all the same.
    metadata: Option<ArrowReaderMetadata>,
    pub(super) columns: Vec<ArrowColumn>,
    /// Each slot that is nested, with the position of its column.
    wanted: Vec<(usize, usize)>,
}

pub(super) struct NestedDecoder {
    column: ArrowColumn,
    batches: ParquetRecordBatchReader,
}

impl NestedColumns {
    pub(super) fn new(
        parts: Parts,
        file: &ParquetMetaData,
        request: &TableRequest<'_>,
    ) -> Result<Self, SourceError> {
        let metadata =
            guarded(|| ArrowReaderMetadata::try_new(file.clone().into(), ArrowReaderOptions::new()));
        let roots = file.file_metadata().schema_descr().root_schema().get_fields();
        let is_needed = |name: &str| request.slot(name).is_some() || request.names_a_part_of(name);
        if let (Err(error), true) =
            (&metadata, roots.iter().any(|root| root.is_group() && is_needed(root.name())))
        {
            return Err(error.clone());
        }
        let metadata = metadata.ok();
        let columns = metadata.as_ref().map_or(Vec::new(), |it| ArrowColumn::all(it.schema(), request));
        let slots = request.slots_of(&Vec::from_iter(columns.iter().map(|column| column.name.clone())))?;
        let is_nested = |at: usize| columns[at].path.len() > 1 || columns[at].field.data_type().is_nested();
        let wanted = slots.iter().enumerate().filter_map(|(at, slot)| Some(((*slot)?, at)));
        let wanted = wanted.filter(|&(slot, at)| is_nested(at) && request.needs_typed_cells(slot)).collect();
        Ok(Self { parts, metadata, columns, wanted })
    }

    /// Parquet has no type for a duration. Arrow stores one as an integer, and notes its unit in a schema of its own.
    pub(super) fn duration_unit(&self, root: usize) -> Option<i128> {
        let DataType::Duration(unit) = self.columns.get(root)?.field.data_type() else { return None };
        Some(nanoseconds(*unit))
    }

    /// For one row group, each after its slot.
    pub(super) fn decoders(&self, group: usize) -> Result<Vec<(usize, NestedDecoder)>, SourceError> {
        let Some(metadata) = &self.metadata else { return Ok(Vec::new()) };
        let decoder = |&(slot, at): &(usize, usize)| {
            let column = self.columns[at].clone();
            let root = ProjectionMask::roots(metadata.parquet_schema(), [column.path[0]]);
            let builder =
                ParquetRecordBatchReaderBuilder::new_with_metadata(self.parts.clone(), metadata.clone());
            let batches = guarded(|| {
                builder.with_row_groups(vec![group]).with_projection(root).with_batch_size(BATCH_ROWS).build()
            })?;
            Ok((slot, NestedDecoder { column, batches }))
        };
        self.wanted.iter().map(decoder).collect()
    }
}

impl NestedDecoder {
    pub(super) fn fill(&mut self, piece: Piece, count: usize) -> Result<Piece, SourceError> {
        let batch = guarded(|| Ok(self.batches.next().transpose()?))?;
        let batch = batch.filter(|batch| batch.num_rows() == count).ok_or_else(|| damaged(too_few_rows()))?;
        self.column.fill(batch.column(0), piece)
    }
}
