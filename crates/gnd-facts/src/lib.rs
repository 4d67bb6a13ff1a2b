//! What rules ask of their facts, and how any source answers. Internal to `gnd`: nothing here is a stable interface.
//!
//! This is all that a reader, a scanner or a database knows of a rule file.

mod column_type;
mod dialect;
mod error;
mod filter;
mod imported;
mod origin;
mod pattern;
mod pattern_index;
mod pushdown;
mod query;
mod source;
mod spec;

pub use column_type::{CellType, ColumnType};
pub use dialect::{Quote, TableDialect};
pub use error::{Found, SourceError};
pub use filter::{FactsFilter, FactsWindow};
pub use imported::{
    DbtSettings, ImportedModel, ImportedSuite, ImportedTest, TestForm, TestResult, TestResults, TestedRows,
};
pub use origin::{Code, Database, Engine, EngineKind, FactsOrigin, Language, Origins};
pub use pattern::{KnownNames, NodeName, Pattern};
pub use pattern_index::{Hit, PatternIndex};
pub use pushdown::{Answers, Needs, PlanName, Pushdown, Scan, SubjectCounts};
pub use query::{QueryPiece, SqlQuery, identifier};
pub use source::{ColumnSpelling, DeclaredKeys, FactSource, FactsRead, ForeignKey, ReadLog};
pub use spec::{ColumnId, FactsSpec, Form, NamedColumn, PerColumn, PerFacts, View};
