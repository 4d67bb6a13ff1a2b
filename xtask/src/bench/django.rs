//! Two architecture rules over the imports of Django 5.2, by gnd and by the Python reference.

use std::path::Path;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::table::{self, Bar};
use super::{binary, peers, rule, value_type};

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let programs = peers::install()?;
    let (model_file, population) = (scratch.join("django.orm.json"), scratch.join("django.pop.json"));
    std::fs::write(&model_file, model().to_string())?;
    peers::succeed(peers::script("django_population")?.arg(&population))?;

    let [ours, theirs] = [gnd, &programs.join("gnd")].map(|program| check(program, &model_file, &population));
    let results = measure([(ours, 21), (theirs, 1)], 5, scratch)?;
    let (ours, theirs) = (&results[0], &results[1]);
    for field in ["/exit_code", "/counts", "/coverage"] {
        ensure!(
            ours.output.pointer(field) == theirs.output.pointer(field),
            "the two reports differ at {field}"
        );
    }
    let layer_violations = |report: &Json| {
        let mut rows: Vec<String> = report["verdicts"][1]["offending_facts"]
            .as_array()
            .into_iter()
            .flatten()
            .map(Json::to_string)
            .collect();
        rows.sort();
        rows
    };
    ensure!(ours.output["counts"]["fail"] == 2, "both rules should fail");
    ensure!(
        layer_violations(&ours.output) == layer_violations(&theirs.output),
        "the two reports list different rows"
    );

    table::row("Django as a population", ours, "get-nick-done", theirs, Bar::ahead(200.0, 1.0));
    Ok(())
}

fn model() -> Json {
    let in_layer = |module: &str, package: &str, rank: &str| {
        [
            json!({ "fact_type": "in_package", "bind": { "module": module, "package": package } }),
            json!({ "fact_type": "has_rank", "bind": { "package": package, "rank": rank } }),
        ]
    };
    let ([from_package, from_rank], [to_package, to_rank]) =
        (in_layer("$from", "$p", "$high"), in_layer("$to", "$q", "$low"));
    let import = json!({ "fact_type": "imports", "bind": { "importer": "$from", "imported": "$to" } });
    let acyclic = rule(json!({ "type": "ring", "variant": "acyclic" }));
    json!({
        "version": 1,
        "object_types": [value_type("module", "String"), value_type("package", "String"), value_type("rank", "Integer")],
        "fact_types": [
            binary("imports", [("importer", "module"), ("imported", "module")], &[acyclic]),
            binary("in_package", [("module", "module"), ("package", "package")], &[]),
            binary("has_rank", [("package", "package"), ("rank", "rank")], &[]),
        ],
        "constraints": [rule(json!({
            "type": "guarded",
            "antecedent": [import, from_package, to_package, from_rank, to_rank],
            "consequent": { "comparison": { "operator": ">=", "left": "$high", "right": "$low" } },
        }))],
    })
}
