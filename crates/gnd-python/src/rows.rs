//! The offending rows of a rule, as a table.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow_schema::{ArrowError, Field, FieldRef, Schema};
use arrow_select::interleave::interleave_record_batch;
use gnd_report::Report;
use gnd_report::findings::OffendingRow;
use gnd_sources::tables::{Frame, Frames};

/// Rows of a frame come whole, after their positions. Others come in words, after their places.
pub(crate) fn of_rule(report: &Report, rule: usize, frames: &Frames) -> Result<RecordBatch, ArrowError> {
    let rows = Vec::from_iter(report.offending_rows(rule));
    let places = || rows.iter().map(OffendingRow::place);
    let own = || report.results().into_iter().nth(rule)?.facts;
    let facts = places().next().map_or_else(own, |place| Some(place?.0.to_owned()));
    let frame = facts.as_ref().and_then(|name| frames.get(name));
    let position = |place: Option<(&str, u32)>| {
        place.filter(|(file, _)| Some(*file) == facts.as_deref()).map(|(_, line)| line as usize - 1)
    };
    let is_new: ArrayRef = Arc::new(BooleanArray::from_iter(rows.iter().map(|row| Some(row.is_new()))));
    let Some((frame, positions)) = frame.zip(places().map(position).collect::<Option<Vec<_>>>()) else {
        let files = StringArray::from_iter(places().map(|place| Some(place?.0)));
        let lines = Int64Array::from_iter(places().map(|place| Some(i64::from(place?.1))));
        let found = StringArray::from_iter_values(rows.iter().map(OffendingRow::in_words));
        let columns: [(_, ArrayRef); 4] = [
            ("file", Arc::new(files)),
            ("line", Arc::new(lines)),
            ("is_new", is_new),
            ("found", Arc::new(found)),
        ];
        return RecordBatch::try_from_iter(columns);
    };
    let own: [(_, ArrayRef); 2] = [
        ("position", Arc::new(Int64Array::from_iter_values(positions.iter().map(|&at| at as i64)))),
        ("is_new", is_new),
    ];
    let field = |(name, cells): &(&str, ArrayRef)| {
        let mut name = name.to_string();
        while frame.schema.index_of(&name).is_ok() {
            name.insert(0, '_');
        }
        FieldRef::new(Field::new(name, cells.data_type().clone(), false))
    };
    let fields = Vec::from_iter(own.iter().map(field).chain(frame.schema.fields().iter().cloned()));
    let columns =
        own.into_iter().map(|(_, cells)| cells).chain(picked(frame, &positions)?.columns().to_vec());
    RecordBatch::try_new(Arc::new(Schema::new(fields)), columns.collect())
}

fn picked(frame: &Frame, positions: &[usize]) -> Result<RecordBatch, ArrowError> {
    if positions.is_empty() {
        return Ok(RecordBatch::new_empty(frame.schema.clone()));
    }
    let mut starts = vec![0];
    frame.batches.iter().for_each(|batch| starts.push(starts[starts.len() - 1] + batch.num_rows()));
    let within = |&position: &usize| {
        let batch = starts.partition_point(|&start| start <= position) - 1;
        (batch, position - starts[batch])
    };
    interleave_record_batch(&Vec::from_iter(&frame.batches), &Vec::from_iter(positions.iter().map(within)))
}
