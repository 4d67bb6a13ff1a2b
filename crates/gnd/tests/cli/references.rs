//! Reference populations and report version 12.

use serde_json::{Value as Json, json};

use crate::project::{Project, each, with};
use crate::support::{model, population, role};

/// A model in a folder of its own, whose `away` facts are fixed.
fn project(fixed: Json, head: Json, changes: Json) -> Project {
    let text = population(&fixed).to_string();
    let reference = json!({ "id": "leave", "path": "fixed/leave.json", "sha256": gnd_core::sha256_hex(text.as_bytes()), "fact_types": ["away"] });
    let rule = json!({ "type": "exclusion", "role_seq_a": [role("away.person")], "role_seq_b": [role("writes.person")] });
    let model =
        with(&model(&[rule]), json!({ "version": 4, "reference_populations": [with(&reference, changes)] }));
    Project::empty()
        .with_json("m/model.json", &model)
        .with("m/fixed/leave.json", text)
        .with_json("head.json", &population(&head))
}

const CHECK: &str = "check m/model.json head.json";

#[test]
fn fixed_facts_are_judged_with_the_candidates_and_each_has_an_origin() {
    let report =
        project(json!({ "away": [[1]] }), json!({ "writes": [[1, "a"], [2, "a"]] }), json!({})).json(CHECK);
    assert_eq!(
        [&report["schema_version"], &report["report"]["schema_version"], &report["exit_code"]],
        [12, 7, 1]
    );
    assert_eq!(report["report"]["verdicts"][0]["offending_facts"], json!([[1]]));
    assert_eq!(each(&report["reference_binding"]["references"], "id"), json!(["leave"]));
    let origins = &report["occurrence_origins"];
    assert_eq!(
        [each(origins, "fact_type"), each(origins, "index")],
        [json!(["writes", "writes", "away"]), json!([0, 1, 0])]
    );
    assert_eq!(each(&each(origins, "origin"), "reference_id"), json!([null, null, "leave"]));
}

#[test]
fn a_reference_that_does_not_bind_is_refused() {
    let codes = |project: Project, command: &str| {
        let report = project.json(command);
        each(&report.get("report").unwrap_or(&report)["issues"], "rule_id")
    };
    let changed = |changes| codes(project(json!({}), json!({}), changes), CHECK);
    assert_eq!(changed(json!({ "sha256": "0".repeat(64) })), json!(["reference:digest-mismatch"]));
    assert_eq!(changed(json!({ "path": "../head.json" })), json!(["reference:declaration"]));
    assert_eq!(changed(json!({ "path": "/etc/hostname" })), json!(["reference:declaration"]));
    assert_eq!(changed(json!({ "path": "gone.json" })), json!(["input:missing"]));
    assert_eq!(
        codes(project(json!({}), json!({ "away": [] }), json!({})), CHECK),
        json!(["reference:ownership"])
    );
    assert_eq!(
        codes(project(json!({ "uses": [] }), json!({}), json!({})), "validate m/model.json"),
        json!(["reference:ownership"])
    );
    let identified = "check m/model.json gone.json --rule-ids";
    assert_eq!(
        codes(project(json!({}), json!({}), json!({})), identified),
        json!(["check:rule-ids-unsupported"])
    );
    #[cfg(unix)]
    {
        let linked = project(json!({}), json!({}), json!({ "path": "link/leave.json" }));
        std::os::unix::fs::symlink("fixed", linked.path().join("m/link")).unwrap();
        assert_eq!(codes(linked, CHECK), json!(["reference:symlink"]));
    }
}
