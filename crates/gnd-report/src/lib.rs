//! The report value and its formats. Internal to `gnd`: nothing here is a stable interface.
//!
//! Rendering is pure: every format is a projection of one [`Report`].

mod batch;
pub mod census;
pub mod explain;
mod issues;
pub mod json;
mod message;
mod outcome;
mod report;
pub mod text;

pub use batch::{Batch, BatchRow};
pub use issues::one_line;
pub use outcome::Outcome;
pub use report::{Baseline, Body, Coverage, Judgement, ModelTraits, Report, Request, Verdict};
