//! Benchmarks of whole processes. Each first checks that the programs gave the right answer.

mod closure;
mod databases;
mod dbt;
mod django;
mod flights;
mod frames;
mod git;
mod imports;
mod layers;
mod loops;
mod measure;
mod orders;
mod peers;
mod scale;
mod table;
mod tenfold;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use serde_json::{Value as Json, json};

use crate::checkout;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Name {
    /// 5 million orders as CSV and Parquet, beside the faster of DuckDB and Polars
    Orders,
    /// 5 million orders in a Polars frame, beside pandera and dataframely
    Frames,
    /// A `git:` baseline in which little changed, beside no baseline
    Git,
    /// 5 million edges, beside Polars and SciPy
    Loops,
    /// 200,000 edges under 1,000 layers, units and keys, beside 100
    Layers,
    /// A skewed key, a table in which every row fails, and one of 500 columns
    Shapes,
    /// Django's imports, beside the Python reference
    Django,
    /// A year of flights as CSV, beside DuckDB
    Flights,
    /// Django from source, beside `ruff analyze graph` and import-linter
    Python,
    /// webpack from source, beside rev-dep and dependency-cruiser
    Javascript,
    /// A population of 5 million facts, beside DuckDB
    Scale,
    /// The orders, the edges and the population at 50 million rows, beside 5 million
    Tenfold,
    /// 5 million orders in PostgreSQL, beside hand-written SQL; and two days of flights, through a snapshot
    Postgres,
    /// `tpch.sf1` in Trino, beside hand-written SQL
    Trino,
    /// 5 million orders in DuckDB, beside hand-written SQL
    Duckdb,
    /// 500 million rows of Parquet in DuckDB, under a cap of 2 GB
    Lake,
    /// 1,000 tests of a dbt project in PostgreSQL, beside `dbt test`
    Dbt,
    /// The transitive closure of a chain, as a derivation
    Closure,
    /// `cargo verdict`: the lint beside syn, and a sweep of a million records
    Verdict,
    /// `p_all` beside a plain loop
    Claims,
}

/// Fails if an answer is wrong, or a bar is missed. The inputs stay in `keep`, if it is given.
pub(crate) fn run(names: &[Name], keep: Option<&Path>) -> anyhow::Result<()> {
    let &[name] = names else {
        table::header();
        // A child's peak memory starts at its parent's, so each part gets a process that has read no report yet.
        let wanted = Name::value_variants().iter().filter(|name| names.is_empty() || names.contains(name));
        let mut failed = Vec::new();
        for word in wanted.filter_map(Name::to_possible_value) {
            let mut part = Command::new(std::env::current_exe()?);
            part.args(["bench", word.get_name()])
                .args(keep.iter().flat_map(|keep| ["--keep".as_ref(), keep.as_os_str()]));
            failed.extend((!part.status()?.success()).then(|| word.get_name().to_owned()));
        }
        ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
        return Ok(());
    };
    let (gnd, mut scratch) = (
        &build(&["build", "--release", "-p", "gnd"])?,
        tempfile::tempdir_in(keep.map_or_else(std::env::temp_dir, Into::into))?,
    );
    scratch.disable_cleanup(keep.is_some());
    let scratch = &std::path::absolute(scratch.path())?;
    match name {
        Name::Orders => orders::run(gnd, scratch),
        Name::Frames => frames::run(scratch),
        Name::Git => git::run(gnd, scratch),
        Name::Loops => loops::run(gnd, scratch),
        Name::Layers => layers::run(gnd, scratch),
        Name::Shapes => orders::odd_shapes(gnd, scratch),
        Name::Django => django::run(gnd, scratch),
        Name::Flights => flights::run(gnd, scratch),
        Name::Python => imports::python(gnd, scratch),
        Name::Javascript => imports::javascript(gnd, scratch),
        Name::Claims => {
            peers::succeed(cargo().args(["bench", "--quiet", "-p", "verdict-claims", "--bench", "p_all"]))
        }
        Name::Postgres => databases::postgres(gnd, scratch),
        Name::Trino => databases::trino(gnd, scratch),
        Name::Duckdb => databases::duckdb(gnd, scratch),
        Name::Lake => databases::lake(gnd, scratch),
        Name::Dbt => dbt::run(gnd, scratch),
        Name::Closure => closure::run(gnd, scratch),
        Name::Scale => scale::run(gnd, scratch),
        Name::Verdict => verdict::run(scratch),
        Name::Tenfold => tenfold::run(gnd, scratch),
    }?;
    ensure!(!table::has_missed(), "a bar was missed");
    Ok(())
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(checkout());
    cargo
}

/// Runs a cargo command that builds, and returns the path of the last executable.
fn build(arguments: &[&str]) -> anyhow::Result<PathBuf> {
    let mut cargo = cargo();
    cargo.args(arguments).args(["--quiet", "--message-format=json-render-diagnostics"]);
    let output = cargo.stderr(std::process::Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the release build failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>().flatten();
    messages
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .context("cargo built no executable")
}

/// Completes `constraint` with what every rule must say about itself.
fn rule(mut constraint: Json) -> Json {
    constraint["modality"] = json!("alethic");
    constraint["source"] = json!("user-supplied");
    constraint["status"] = json!("confirmed");
    constraint["provenance"] = json!({});
    constraint
}

fn value_type(id: &str, primitive: &str) -> Json {
    json!({ "id": id, "kind": "value", "primitive": primitive })
}

/// A fact type with two roles, each a name and an object type.
fn binary(id: &str, [first, second]: [(&str, &str); 2], constraints: &[Json]) -> Json {
    let roles = [first, second].map(|(name, player)| json!({ "role_name": name, "object_type": player }));
    json!({ "id": id, "reading": format!("{{{}}} {id} {{{}}}", first.1, second.1), "roles": roles, "constraints": constraints })
}
