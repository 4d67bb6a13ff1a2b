//! Checks rules over facts. A rule with nothing to judge is vacuous, never passed, and against a baseline
//! only new violations fail.
//!
//! This is the `gnd check` command as a function:
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
//! let report = gnd::Check::new("examples/shop/model.orm.yaml", "examples/shop/new-loop.pop.yaml")
//!     .baseline("examples/shop/base.pop.yaml")
//!     .run();
//! assert_eq!(report.exit_code(), 1);
//! assert!(report.to_text().contains("[fail, new] constraint:no_import_loops"));
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
#[allow(missing_docs, reason = "only the macro names them")]
pub mod allocator;

mod base;
mod check;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod embedded;
mod job;
mod matching;
mod model;
mod pipeline;
mod rule_file;
mod suite;

pub use check::{Check, Report};
