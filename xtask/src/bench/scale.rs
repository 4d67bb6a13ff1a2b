//! How time and memory grow with the facts: a key, a join and an acyclic rule.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::{binary, rule, value_type};

const SIZES: [usize; 2] = [500_000, 5_000_000];

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let model_file = scratch.join("scale.orm.json");
    std::fs::write(&model_file, model().to_string())?;
    for (order, is_shuffled) in [("grouped by importer", false), ("in random order", true)] {
        println!("A key, a join and an acyclic rule, with the imports {order}");
        let files = SIZES.map(|facts| scratch.join(format!("{facts}.pop.json")));
        SIZES.iter().zip(&files).try_for_each(|(&facts, file)| generate(facts, is_shuffled, file))?;
        let results = measure(files.each_ref().map(|file| (check(gnd, &model_file, file), 1)), 11, scratch)?;
        for ((facts, file), result) in SIZES.iter().zip(&files).zip(&results) {
            let rows = [0, 1, 2]
                .map(|rule| result.output["verdicts"][rule]["offending_facts"].as_array().map(Vec::len));
            ensure!(
                rows == [Some(1), Some(2), Some(1)],
                "the planted faults were not what was found: {rows:?}"
            );
            let size = std::fs::metadata(file)?.len() / 1_000_000;
            println!(
                "  {facts:>9} facts ({size:>3} MB of JSON) {:7.0} ms {:6.0} MB",
                result.seconds * 1e3,
                result.megabytes
            );
        }
        println!("  ten times the facts take {:.1} times as long", results[1].seconds / results[0].seconds);
    }
    Ok(())
}

fn model() -> Json {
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

/// A fifth of the facts rank modules, and the rest are imports that lead down, to random modules. One
/// repeated rank and one loop of two are planted.
fn generate(facts: usize, is_shuffled: bool, path: &Path) -> std::io::Result<()> {
    let (modules, mut random) = (facts / 5, fastrand::Rng::with_seed(1));
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(
        out,
        r#"{{"population": {{"model": "scale", "source": "synthetic"}}, "facts": {{"has_rank": ["#
    )?;
    for module in 0..modules {
        writeln!(out, r#"{{"module": "app.module{module}", "rank": {module}}},"#)?;
    }
    writeln!(out, r#"{{"module": "app.module0", "rank": 0}}], "imports": ["#)?;
    for import in modules + 3..facts {
        let importer = if is_shuffled { random.usize(1..modules) } else { 1 + import / 4 % (modules - 1) };
        writeln!(
            out,
            r#"{{"importer": "app.module{importer}", "imported": "app.module{}"}},"#,
            random.usize(0..importer)
        )?;
    }
    writeln!(out, r#"{{"importer": "app.module2", "imported": "app.module1"}},"#)?;
    writeln!(out, r#"{{"importer": "app.module1", "imported": "app.module2"}}]}}}}"#)?;
    out.flush()
}
