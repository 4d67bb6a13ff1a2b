//! YAML and JSON with spans, limits and typed shapes. Internal to `gnd`: nothing here is a stable interface.
//!
//! Both syntaxes become one stream of [`Event`]s. Large files are consumed as that stream; small ones are
//! built into a [`Tree`] and decoded through [`Shape`].

mod canonical;
mod event;
mod file;
mod json;
mod json_layout;
mod record;
mod replay;
mod shape;
mod stamp;
mod stream;
mod tree;
mod yaml;
mod yaml_scalar;

pub use canonical::canonical_form;
pub use event::{Event, Events, Fatal, Literal};
pub use file::{read_source, source_of};
pub use json_layout::MapSpelling;
pub use record::{Fields, Record, decode_record, record_schema};
pub use shape::{Definitions, Filled, FreeMap, NonEmpty, Pairs, Shape, Within, decode_keyword, mismatch};
pub use stamp::Stamp;
pub use stream::{Consumer, stream};
pub use tree::{Node, Spanned, Tree, duplicate_key};

/// What the exported macros need.
#[doc(hidden)]
pub mod macro_support {
    pub use gnd_core::Diagnostics;
    pub use serde_json::{Value as Json, json};
}
