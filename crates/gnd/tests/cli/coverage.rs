//! `gnd coverage`.

use serde_json::{Value as Json, json};

use crate::project::{Project, acyclic, assert_has, each, with};

fn project() -> Project {
    Project::new(
        &[acyclic(), json!({ "in": "away", "type": "mandatory", "role": "person" })],
        json!({ "uses": [["a", "a"]] }),
    )
}

fn saved(project: Project, command: &str) -> Project {
    let report = project.json(command);
    project.with_json("report.json", &report)
}

const COVERAGE: &str = "coverage model.json --check report.json";

#[test]
fn a_vacuous_rule_is_named_but_not_exercised() {
    let project = saved(project(), "check model.json head.json");
    let run = project.run(COVERAGE);
    assert_eq!(run.exit, 0);
    assert_has(&run.stdout, "FACT TYPES: 1 of 9 exercised\n");
    assert_has(
        &run.stdout,
        "CONSTRAINTS: 1 of 2 exercised\n  [exercised] constraint:no_loops\n    report.json: fail\n",
    );
    assert_has(
        &run.stdout,
        "[not exercised] fact_types[away].constraints[0] (unstable: it has no id)\n    report.json: vacuous\n",
    );
    assert_has(&project.run("coverage model.json").stdout, "CONSTRAINTS: 0 of 2 exercised");

    let census: Json =
        serde_json::from_str(&project.run(&format!("{COVERAGE} --format json")).stdout).unwrap();
    assert_eq!(census["census"]["constraint"]["unclaimed_with_evidence"], 2);
    assert_eq!(
        each(&census["elements"], "address").as_array().unwrap()[..2],
        ["fact_type:uses", "constraint:no_loops"]
    );
    assert_eq!(census["elements"][0]["evidence"][0]["quote"], json!({ "declared": "declared", "facts": 1 }));
}

#[test]
fn the_reports_of_refused_checks_are_read_and_are_no_evidence() {
    for command in ["check model.json gone.json", "check gone.json head.json"] {
        let run = saved(project(), command).run(COVERAGE);
        assert_eq!(run.exit, 0);
        assert_has(&run.stdout, "note: report.json is no evidence");
    }
}

#[test]
fn other_reports_are_refused() {
    let refusal = |project: Project| {
        let run = project.run(COVERAGE);
        assert_eq!((run.exit, run.stdout.as_str()), (3, ""));
        run.stderr
    };
    assert_has(
        &refusal(saved(project(), "check model.json head.json --rule-ids")),
        "has schema_version 15; check evidence requires 7 or 9",
    );
    let stale = with(&project().report(""), json!({ "model_digest": format!("sha256:{}", "0".repeat(64)) }));
    assert_has(&refusal(project().with_json("report.json", &stale)), "coverage:model-digest-mismatch");
    assert_has(&refusal(project().with("report.json", "BLOCKING (alethic)")), "--format json");
    assert_has(&refusal(saved(project(), "validate model.json")), "save the report of one population");
    for (field, damage) in [
        ("/verdicts/0/verdict", "PASS"),
        ("/verdicts/0/constraint_ref", "gone"),
        ("/coverage/uses/facts", "1"),
    ] {
        let mut report = project().report("");
        *report.pointer_mut(field).unwrap() = json!(damage);
        assert_has(&refusal(project().with_json("report.json", &report)), "is damaged at");
    }
    assert_eq!(project().run(COVERAGE).exit, 66);
}
