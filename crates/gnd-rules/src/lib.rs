//! Validates rule languages and compiles them to plans. Internal to `gnd`: nothing here is a stable interface.

pub mod model;
mod rule;

pub use rule::{Concealment, Modality, Rule};
