//! Values, tables, spans and diagnostics. Internal to `gnd`: nothing here is a stable interface.

pub mod calendar;
pub mod cell;
mod column;
mod diagnostic;
mod digest;
mod error_code;
mod limits;
mod lines;
mod lock;
pub mod memory;
mod number;
mod phrase;
mod place;
mod pool;
pub mod secrets;
pub mod slots;
mod source;
mod table;
mod text;
mod value;
pub mod words;

pub use column::{Cells, Column, Places, column};
pub use diagnostic::{Diagnostic, Diagnostics, Excerpt, Issue, Issues, Severity};
pub use digest::{hex, sha256_hex};
pub use error_code::ErrorCode;
pub use limits::Limits;
pub use lines::Lines;
pub use lock::locked;
pub use number::Number;
pub use phrase::Phrase;
pub use place::Place;
pub use pool::{HasTexts, Known, Pool, SharedPool, TextBatch, in_order};
pub use source::{LineCounter, Source, Span};
pub use table::{Facts, MAX_ROWS, Stored, StoredColumn, Table, TableId};
pub use text::{checked_text, lossy_text};
pub use value::{Scalar, Value};
