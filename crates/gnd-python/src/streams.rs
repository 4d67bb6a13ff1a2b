//! Takes and gives tables through Arrow's PyCapsule interface, which copies no cell.

use std::ffi::CStr;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use gnd_sources::tables::Frame;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const STREAM: &CStr = c"arrow_array_stream";

/// Each stream is read to its end before the next is opened, since a DuckDB connection has only one at a time.
pub(crate) fn frame(name: &str, table: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(STREAM))?;
    #[allow(unsafe_code, reason = "the interface is a C struct")]
    // SAFETY: a capsule of this name points at a stream, which its consumer may move out. This leaves it marked as released.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    let read = || {
        let reader = RecordBatchStreamReader::try_new(stream)?;
        let whole = reader.schema();
        // pandas adds an index without a name as a column. It is no part of a row's identity.
        let is_data = |&at: &usize| !whole.field(at).name().starts_with("__index_level_");
        let columns = Vec::from_iter((0..whole.fields().len()).filter(is_data));
        let batches = reader.map(|batch| batch?.project(&columns)).collect::<Result<_, ArrowError>>()?;
        Ok(Frame { schema: whole.project(&columns)?.into(), batches })
    };
    // The producer may need the interpreter on threads of its own.
    capsule.py().detach(read).map_err(|error: ArrowError| {
        PyValueError::new_err(format!(
            "the frame {name:?} is no table with columns that gnd can read: {error}"
        ))
    })
}

pub(crate) fn capsule(py: Python<'_>, batch: RecordBatch) -> PyResult<Bound<'_, PyCapsule>> {
    let schema = batch.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    PyCapsule::new_with_value(py, stream, STREAM)
}
