//! Tests of the real binary.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers may fail as the test may")]

mod bad_input;
mod baseline;
mod batches;
mod coverage;
#[cfg(feature = "databases")]
mod database;
mod derivations;
mod docs;
mod explain;
mod families;
mod formats;
mod guarded;
mod imports;
mod model_errors;
mod moments;
#[path = "../support/pages.rs"]
mod pages;
mod population_errors;
mod project;
mod redaction;
mod references;
mod report;
mod rule_file;
mod strict;
#[path = "../support/mod.rs"]
mod support;
mod temporal;
mod text;
mod usage;
