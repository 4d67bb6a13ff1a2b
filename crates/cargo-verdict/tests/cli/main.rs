//! Tests of the real binary.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers may fail as the test may")]

mod docs;
mod findings;
mod fleet;
mod lint;
#[path = "../../../gnd/tests/support/pages.rs"]
mod pages;
mod project;
mod records;
mod remedies;
mod run;
