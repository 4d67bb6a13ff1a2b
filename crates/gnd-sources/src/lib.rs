//! Reads facts into tables. Internal to `gnd`: nothing here is a stable interface.

pub mod population;
