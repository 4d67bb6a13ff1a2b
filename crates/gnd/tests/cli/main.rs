//! Tests of the real binary.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers may fail as the test may")]

mod bad_input;
mod baseline;
mod docs;
mod families;
mod guarded;
mod model_errors;
mod population_errors;
mod project;
mod report;
mod strict;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod usage;
