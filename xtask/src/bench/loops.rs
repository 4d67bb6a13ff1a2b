//! `acyclic` over generated edges, by gnd and by Polars with SciPy.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::peers::script;
use super::table::{self, Bar};

pub(super) const EDGES: usize = 5_000_000;

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (large, small, rules) = (scratch.join("large"), scratch.join("small"), scratch.join("loops.json"));
    [(&large, EDGES), (&small, EDGES / 10)]
        .into_iter()
        .try_for_each(|(folder, edges)| generate(folder, edges))?;
    std::fs::write(&rules, rule_file().to_string())?;
    let mut polars = script("loops")?;
    polars.arg(large.join("edges.csv"));
    let commands = [(check(gnd, &rules, &large), 1), (polars, 1), (check(gnd, &rules, &small), 3)];
    let [ours, theirs, small] = measure(commands, 5, scratch)?;
    ours.agrees_with(&theirs)?;
    table::row("5 million edges", &ours, "Polars, SciPy", &theirs, Bar::ahead(5.5, 0.5));
    table::row("  ten times the rows", &ours, "500,000", &small, Bar::within(12.0, 12.0));
    Ok(())
}

pub(super) fn rule_file() -> Json {
    let rule = json!({ "no_loops": { "in": "edges", "acyclic": true } });
    json!({ "version": 1, "facts": { "edges": "edges.csv" }, "rules": rule })
}

/// In random order, each edge leads down to a random node, but one in 10,000 is followed by its reverse.
pub(super) fn generate(folder: &Path, edges: usize) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let (mut out, mut random) =
        (BufWriter::new(File::create(folder.join("edges.csv"))?), fastrand::Rng::with_seed(1));
    let name = |node: usize| format!("package{}.module{node}", node % 997);
    writeln!(out, "from,to")?;
    for edge in 0..edges - edges / 10_000 {
        let from = random.usize(1..edges / 5);
        if edge % 10_000 == 0 {
            writeln!(out, "{0},{1}\n{1},{0}", name(from), name(from - 1))?;
        } else {
            writeln!(out, "{},{}", name(from), name(random.usize(..from)))?;
        }
    }
    out.flush()
}
