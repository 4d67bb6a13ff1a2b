//! A key, a join and an acyclic rule over a large population, beside DuckDB, and how the cost grows.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::peers::script;
use super::table::{self, Bar};
use super::{binary, rule, value_type};

pub(super) const FACTS: usize = 5_000_000;

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (model_file, large, small) =
        (scratch.join("scale.orm.json"), scratch.join("large"), scratch.join("small"));
    std::fs::write(&model_file, model().to_string())?;
    [(&large, FACTS), (&small, FACTS / 10)]
        .into_iter()
        .try_for_each(|(folder, facts)| generate(facts, folder))?;
    let (ours, mut duckdb) =
        (|folder: &Path| check(gnd, &model_file, &folder.join("population.json")), script("ranks")?);
    duckdb.arg(&large);
    let [ours, theirs, small] = measure([(ours(&large), 1), (duckdb, 1), (ours(&small), 3)], 7, scratch)?;
    let rows =
        [0, 1, 2].map(|rule| ours.output["verdicts"][rule]["offending_facts"].as_array().map(Vec::len));
    ensure!(
        rows == [Some(1), Some(2), Some(1)] && theirs.output == json!({ "one_rank": 1, "downward": 1 }),
        "the planted faults were not what was found: {rows:?} and {}",
        theirs.output
    );
    table::row("5 million facts, JSON", &ours, "DuckDB", &theirs, Bar::ahead(1.0, 1.0));
    table::row("  ten times the facts", &ours, "500,000", &small, Bar::within(12.0, 12.0));
    Ok(())
}

pub(super) fn model() -> Json {
    let (acyclic, key) = (
        json!({ "type": "ring", "variant": "acyclic" }),
        json!({ "type": "uniqueness", "roles": ["module"] }),
    );
    json!({
        "version": 1,
        "object_types": [value_type("module", "String"), value_type("rank", "Integer")],
        "fact_types": [
            binary("imports", [("importer", "module"), ("imported", "module")], &[rule(acyclic)]),
            binary("has_rank", [("module", "module"), ("rank", "rank")], &[rule(key)]),
        ],
        "constraints": [rule(json!({
            "type": "guarded",
            "antecedent": [
                { "fact_type": "imports", "bind": { "importer": "$a", "imported": "$b" } },
                { "fact_type": "has_rank", "bind": { "module": "$a", "rank": "$high" } },
                { "fact_type": "has_rank", "bind": { "module": "$b", "rank": "$low" } },
            ],
            "consequent": { "comparison": { "operator": ">", "left": "$high", "right": "$low" } },
        }))],
    })
}

/// A fifth of the facts rank modules, and the rest are imports that lead down, between random modules. One
/// repeated rank and one loop of two are planted. They are written as a population, and as JSON Lines.
pub(super) fn generate(facts: usize, folder: &Path) -> std::io::Result<()> {
    let (modules, mut random) = (facts / 5, fastrand::Rng::with_seed(1));
    let mut ranks = (0..modules)
        .chain([0])
        .map(|module| format!(r#"{{"module": "app.module{module}", "rank": {module}}}"#));
    let downward = std::iter::repeat_with(|| {
        let importer = random.usize(1..modules);
        (importer, random.usize(0..importer))
    });
    let mut imports = (downward.take(facts - modules - 3).chain([(2, 1), (1, 2)]))
        .map(|(from, to)| format!(r#"{{"importer": "app.module{from}", "imported": "app.module{to}"}}"#));
    std::fs::create_dir_all(folder)?;
    let create = |name: &str| File::create(folder.join(name)).map(BufWriter::new);
    let mut population = create("population.json")?;
    write!(population, r#"{{"population": {{"model": "scale", "source": "synthetic"}}, "facts": {{"#)?;
    let lists: [(_, &mut dyn Iterator<Item = String>, _); 2] =
        [("has_rank", &mut ranks, "],"), ("imports", &mut imports, "]}}")];
    for (name, facts, end) in lists {
        let mut lines = create(&format!("{name}.jsonl"))?;
        write!(population, r#""{name}": ["#)?;
        for (at, fact) in facts.enumerate() {
            write!(population, "{}\n{fact}", if at == 0 { "" } else { "," })?;
            writeln!(lines, "{fact}")?;
        }
        writeln!(population, "{end}")?;
        lines.flush()?;
    }
    population.flush()
}
