//! Validates rule languages and compiles them to plans. Internal to `gnd`: nothing here is a stable interface.

pub mod model;
pub mod population;
mod rule;
pub mod rule_file;

pub use rule::{Concealment, LayerDrawing, Modality, Rule};
