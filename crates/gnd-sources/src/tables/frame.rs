//! Tables that a program holds in memory, as Arrow's record batches.

use std::collections::BTreeMap;

use gnd_facts::{FactsRead, Found, ReadLog, SourceError};

use super::Header;
use super::request::TableRequest;
use super::sink::{Gathered, Sink, gather};

/// It is kept whole, since a column may have to be read again once its cells have settled how.
#[derive(Clone, Debug)]
pub struct Frame {
    #[cfg(feature = "arrow")]
    pub schema: arrow_schema::SchemaRef,
    #[cfg(feature = "arrow")]
    pub batches: Vec<arrow_array::RecordBatch>,
}

/// By the name of the facts that each stands for, which is also the file in the places of its rows.
pub type Frames = BTreeMap<String, Frame>;

/// The frame that stands for some facts, or for those that they are `from`, with its name.
pub fn frame_of<'f>(spec: &gnd_facts::FactsSpec, frames: &'f Frames) -> Option<(&'f String, &'f Frame)> {
    spec.with_ancestors().find_map(|name| frames.get_key_value(name))
}

impl Frame {
    pub(super) fn gather(
        &self,
        name: &str,
        request: TableRequest<'_>,
        log: &mut ReadLog,
    ) -> Result<(FactsRead, Gathered), Found> {
        let spec = request.spec;
        let file = log.files.len();
        log.files.push(name.to_owned());
        let read = |request: &TableRequest<'_>, sink: &mut Sink<'_>| {
            sink.start_file(file);
            let header = self.read(request, sink).map_err(|error| (name.to_owned(), error))?;
            Ok(header.into_read(format!("the frame {name}"), spec))
        };
        gather(request, read, |_, line, error| (name.to_owned(), error.at(line)))
    }

    #[cfg(feature = "arrow")]
    fn read(&self, request: &TableRequest<'_>, sink: &mut Sink<'_>) -> Result<Header, SourceError> {
        let rows = self.batches.iter().map(|batch| batch.num_rows()).sum();
        super::arrow::read_batches(&self.schema, self.batches.iter().cloned().map(Ok), rows, request, sink)
    }

    #[cfg(not(feature = "arrow"))]
    fn read(&self, _: &TableRequest<'_>, _: &mut Sink<'_>) -> Result<Header, SourceError> {
        let message = "this gnd was built without Arrow";
        Err(SourceError::new(gnd_core::ErrorCode::FactsFormat, message, "build it with the feature `arrow`"))
    }
}
