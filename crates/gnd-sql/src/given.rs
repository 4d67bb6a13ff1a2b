//! Facts that gnd has read, and gives to DuckDB for a query.

use gnd_core::{Pool, Table};
use gnd_facts::ColumnType;

pub struct GivenFacts<'a> {
    pub names: &'a [String],
    /// A column for each name.
    pub rows: &'a Table,
    /// For each column, the type that its source or the rule file declares.
    pub declared: Vec<Option<ColumnType>>,
    /// For each column, whether its times were written with a zone.
    pub has_zones: Vec<bool>,
    pub pool: &'a Pool,
}
