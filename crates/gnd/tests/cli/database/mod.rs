//! Facts in databases. A leg that needs one runs once `.ci/postgres`, `.ci/trino` or `.ci/duckdb` has started it.

mod adbc;
mod agreement;
mod cells;
mod commands;
mod dbt;
mod duckdb;
mod failures;
mod generate;
#[cfg(unix)]
mod interrupts;
mod libpq;
mod passwords;
mod protocol;
mod queries;
mod server;
mod sessions;

use crate::project::Project;

/// A rule file with these facts and rules, one on each line.
fn project(facts: &[String], rules: &[impl AsRef<str>]) -> Project {
    let indented = |line: &str| format!("  {line}\n");
    let (facts, rules): (String, String) = (
        facts.iter().map(|it| indented(it)).collect(),
        rules.iter().map(|it| indented(it.as_ref())).collect(),
    );
    Project::empty().with("gnd.yaml", format!("version: 1\nfacts:\n{facts}rules:\n{rules}"))
}
