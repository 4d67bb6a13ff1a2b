//! The report value and its formats. Internal to `gnd`: nothing here is a stable interface.
//!
//! Rendering is pure: every format is a projection of one [`Report`].

mod issues;
pub mod json;
mod message;
mod outcome;
mod report;
pub mod text;

pub use outcome::Outcome;
pub use report::{Baseline, Body, Coverage, InBase, Judgement, Report, Request, Verdict};
