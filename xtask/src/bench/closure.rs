//! A recursive derivation: who reaches whom along a chain.

use std::path::Path;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::{binary, value_type};

const NODES: usize = 2000;

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (model_file, population) = (scratch.join("closure.orm.json"), scratch.join("closure.pop.json"));
    std::fs::write(&model_file, model().to_string())?;
    let links: Json = (1..NODES).map(|node| json!({ "from": node - 1, "to": node })).collect();
    // Claiming the exact size of the closure shows that all of it was derived, without listing it.
    let derived = NODES * (NODES - 1) / 2;
    let header = json!({ "model": "closure", "source": "synthetic", "covers": ["links", "reaches", "size"] });
    let facts = json!({ "links": links, "size": [{ "of": 0, "is": derived }] });
    std::fs::write(&population, json!({ "population": header, "facts": facts }).to_string())?;

    let results = measure([(check(gnd, &model_file, &population), 1)], 7, scratch)?;
    ensure!(
        results[0].output["derivations"][1]["verdict"] == "pass",
        "the closure does not have {derived} facts"
    );
    println!("| The closure of a chain | {} | | | | | |", results[0].cost());
    Ok(())
}

fn model() -> Json {
    let atom = |fact_type: &str, from: &str, to: &str| json!({ "fact_type": fact_type, "bind": { "from": from, "to": to } });
    let derived = |mut fact_type: Json, rule: Json| {
        (fact_type["derivation"], fact_type["derivation_rule"]) = (json!("derived"), rule);
        fact_type
    };
    let ends = [("from", "node"), ("to", "node")];
    let closure = json!({
        "clauses": [{ "body": [atom("links", "$a", "$z")] }, { "body": [atom("reaches", "$a", "$b"), atom("links", "$b", "$z")] }],
        "head": { "from": "$a", "to": "$z" },
    });
    let size = json!({
        "body": [atom("reaches", "$a", "$z")],
        "aggregate": { "fn": "count", "of": 1, "over": ["$a", "$z"], "as": "$n" },
        "head": { "of": 0, "is": "$n" },
    });
    json!({
        "version": 1,
        "object_types": [value_type("node", "Integer")],
        "fact_types": [
            binary("links", ends, &[]),
            derived(binary("reaches", ends, &[]), closure),
            derived(binary("size", [("of", "node"), ("is", "node")], &[]), size),
        ],
    })
}
