//! Reads facts into tables. Internal to `gnd`: nothing here is a stable interface.

mod columns;
pub mod population;
