//! Runs rules inside databases. Internal to `gnd`: nothing here is a stable interface.
//!
//! The engine counts the rows that surely keep a rule, and sends the others. The rule's own plan then runs on those,
//! so the report is made as that of a file is. A row needs a *recheck* where the engine might not read it as gnd does.

#![cfg_attr(
    not(feature = "clients"),
    allow(dead_code, unused_imports, reason = "nothing can be described without a client")
)]

mod agenda;
mod catalogue;
mod cell;
mod census;
mod column;
mod condition;
mod connection;
mod databases;
mod dialect;
mod few;
mod filter;
mod formula;
mod given;
mod imported;
mod logic;
mod overlaps;
mod pattern;
mod portable;
mod query;
mod readings;
mod run;
mod script;
mod selection;
mod shapes;
mod summary;
mod table;
mod work;

pub use self::connection::{engines, without_password};
pub use self::databases::Databases;
pub use self::given::GivenFacts;
pub use self::imported::test_script;
