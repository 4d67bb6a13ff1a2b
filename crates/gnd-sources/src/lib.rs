//! Reads facts into tables. Internal to `gnd`: nothing here is a stable interface.

mod columns;
mod flaw;
pub mod population;
pub mod store;
pub mod tables;

pub use flaw::Flaw;
