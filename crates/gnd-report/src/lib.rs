//! The report value and its formats. Internal to `gnd`: nothing here is a stable interface.
//!
//! Rendering is pure: every format is a projection of one [`Report`].

mod batch;
pub mod census;
pub mod csv;
mod defused;
mod entry;
pub mod explain;
pub mod findings;
mod format;
mod github;
mod gitlab;
mod html;
mod issues;
pub mod json;
mod junit;
pub mod markdown;
mod message;
mod options;
mod outcome;
mod plain;
mod report;
mod rows;
mod sarif;
pub mod text;

pub use batch::{Batch, BatchRow};
pub use defused::{Escape, defused};
pub use format::Format;
pub use issues::one_line;
pub use options::Options;
pub use outcome::RunOutcome;
pub use report::{
    Baseline, Body, Coverage, InBase, Judgement, Leniency, ModelTraits, Report, Request, Resolved, Threshold,
    Tool, Verdict,
};
