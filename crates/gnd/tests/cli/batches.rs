//! `--populations`.

use serde_json::{Value as Json, json};

use crate::project::{Project, acyclic, assert_has, each, opaque, schema};
use crate::support::population;

fn report(project: &Project, flags: &str) -> Json {
    let run = project.run(&format!("check model.json --populations all --format json {flags}"));
    let report: Json = serde_json::from_str(&run.stdout).unwrap();
    assert!(
        schema("batch-report").is_valid(&report) && report["summary"]["aggregate_exit"] == run.exit,
        "{report:#}"
    );
    report
}

#[test]
fn files_are_reported_in_order_and_the_gravest_outcome_decides() {
    let files = [
        ("z.json", json!([["a", "b"]])),
        ("sub/y.JSON", json!([])),
        ("b.yml", json!([["a", opaque()]])),
        ("a.yaml", json!([["a", "a"]])),
        ("c.json", json!([[1, 2]])),
    ];
    let (mut project, mut exits) =
        (Project::new(&[acyclic()], json!({})).with("all/notes.txt", "no population"), Vec::new());
    for (name, uses) in files {
        project = project.with_json(&format!("all/{name}"), &population(&json!({ "uses": uses })));
        exits.push(report(&project, "")["summary"]["aggregate_exit"].clone());
    }
    assert_eq!(exits, [0, 2, 4, 1, 3]);
    let whole = report(&project, "--threads 4");
    assert_eq!(
        each(&whole["rows"], "population"),
        json!(["a.yaml", "b.yml", "c.json", "sub/y.JSON", "z.json"])
    );
    assert_eq!(each(&whole["rows"], "exit_code"), json!([1, 4, 3, 2, 0]));
    assert_eq!(whole["rows"][0]["failing_constraints"], json!(["fact_types[uses].constraints[0]"]));
    assert_eq!(whole, report(&project, "--threads 1"));
    assert_has(&project.run("check model.json --populations all").stdout, "[violated] a.yaml: pass=0 fail=1");

    let refused = report(&project.with("model.json", "{}"), "");
    assert_eq!(json!([refused["summary"]["aggregate_exit"], refused["rows"]]), json!([3, []]));
}

#[test]
fn a_folder_with_nothing_to_check_is_never_a_pass() {
    let project = Project::new(&[acyclic()], json!({})).with("all/notes.txt", "");
    let runs = ["all", "gone", "head.json"]
        .map(|folder| project.run(&format!("check model.json --populations {folder}")));
    assert_eq!(runs.each_ref().map(|run| (run.exit, run.stdout.as_str())), [(64, ""), (66, ""), (74, "")]);
    assert_has(&runs[0].stderr, "nothing to check");
}
