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

pub(crate) fn frame(name: &str, capsule: &Bound<'_, PyCapsule>) -> PyResult<Frame> {
    let pointer = capsule.pointer_checked(Some(STREAM))?;
    #[allow(unsafe_code, reason = "the interface is a C struct")]
    // SAFETY: a capsule of this name points at a stream, which its consumer may move out. This leaves it marked as released.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    let read = || {
        let reader = RecordBatchStreamReader::try_new(stream)?;
        Ok(Frame { schema: reader.schema(), batches: reader.collect::<Result<_, ArrowError>>()? })
    };
    // The producer may need the interpreter on threads of its own.
    capsule.py().detach(read).map_err(|error: ArrowError| {
        PyValueError::new_err(format!("the frame {name:?} cannot be read as a table: {error}"))
    })
}

pub(crate) fn capsule(py: Python<'_>, batch: RecordBatch) -> PyResult<Bound<'_, PyCapsule>> {
    let schema = batch.schema();
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
    PyCapsule::new_with_value(py, stream, STREAM)
}
