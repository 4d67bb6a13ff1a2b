//! Benchmarks of whole processes. Each first checks that the programs gave the right answer.

mod closure;
mod django;
mod flights;
mod imports;
mod measure;
mod peers;
mod scale;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use serde_json::{Value as Json, json};

use crate::checkout;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Name {
    /// Django's imports, beside the Python reference
    Django,
    /// A year of flights as CSV, beside DuckDB
    Flights,
    /// Django from source, beside import-linter
    Python,
    /// webpack from source, beside dependency-cruiser
    Javascript,
    /// 500,000 and 5 million generated facts
    Scale,
    /// The transitive closure of a chain, as a derivation
    Closure,
    /// `p_all` beside a plain loop
    Claims,
}

pub(crate) fn run(names: &[Name]) -> anyhow::Result<()> {
    let &[name] = names else {
        // A child's peak memory starts at its parent's, so each part gets a process that has read no report yet.
        let wanted = Name::value_variants().iter().filter(|name| names.is_empty() || names.contains(name));
        let mut words = wanted.filter_map(Name::to_possible_value);
        return words.try_for_each(|word| {
            peers::succeed(Command::new(std::env::current_exe()?).args(["bench", word.get_name()]))
        });
    };
    let (gnd, scratch) = (&build()?, tempfile::tempdir()?);
    match name {
        Name::Django => django::run(gnd, scratch.path()),
        Name::Flights => flights::run(gnd, scratch.path()),
        Name::Python => imports::python(gnd, scratch.path()),
        Name::Javascript => imports::javascript(gnd, scratch.path()),
        Name::Claims => {
            peers::succeed(cargo().args(["bench", "--quiet", "-p", "verdict-claims", "--bench", "p_all"]))
        }
        Name::Closure => closure::run(gnd, scratch.path()),
        Name::Scale => scale::run(gnd, scratch.path()),
    }
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(checkout());
    cargo
}

/// Builds the release binary, and returns its path.
fn build() -> anyhow::Result<PathBuf> {
    let mut cargo = cargo();
    cargo.args(["build", "--release", "-p", "gnd", "--message-format=json-render-diagnostics"]);
    let output = cargo.stderr(std::process::Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the release build failed");
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>().flatten();
    messages
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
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
