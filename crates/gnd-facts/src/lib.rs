//! What rules ask of their facts, and how any source answers. Internal to `gnd`: nothing here is a stable interface.
//!
//! This is all that a reader, a scanner or a database knows of a rule file.

mod dialect;
mod error;
mod origin;
mod pattern;
mod pushdown;
mod source;
mod spec;

pub use dialect::{Quote, TableDialect};
pub use error::{Found, SourceError};
pub use origin::{Code, Database, Engine, FactsOrigin, Language, Origins};
pub use pattern::{KnownNames, NodeName, Pattern};
pub use pushdown::{Answers, Needs, Pushdown, Scan, SubjectCounts};
pub use source::{ColumnSpelling, FactSource, FactsRead, ReadLog};
pub use spec::{CellType, ColumnId, FactsSpec, Form, NamedColumn, PerColumn, PerFacts, View};
