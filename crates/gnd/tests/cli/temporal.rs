//! Dates, durations and report version 11.

use serde_json::{Value as Json, json};

use crate::project::{Project, each, opaque, with};
use crate::support::{atom, compare, model, population};

fn project(version: u8, comparison: Json, day: Json) -> Project {
    let rule = json!({ "type": "guarded", "antecedent": [atom("joined", json!(["$p", "$d"]))], "consequent": { "comparison": comparison } });
    let project =
        Project::empty().with_json("model.json", &with(&model(&[rule]), json!({ "version": version })));
    project.with_json("head.json", &population(&json!({ "joined": [[1, day]] })))
}

fn shifted(function: &str, days: u32) -> Json {
    json!({ "fn": function, "args": ["$d", { "duration_days": days }] })
}

#[test]
fn days_are_calendar_days() {
    let outcome = |left: Json, operator, right: Json, day: Json| {
        let report = project(3, compare(left, operator, right), day).report("");
        assert_eq!(report["schema_version"], 11);
        let verdict = &report["verdicts"][0];
        verdict[if verdict["verdict"] == "unchecked" { "reason_code" } else { "verdict" }].clone()
    };
    assert_eq!(
        outcome(shifted("date_add", 2), "=", json!({ "date": "2024-03-01" }), json!("2024-02-28")),
        "pass"
    );
    assert_eq!(
        outcome(shifted("date_add", 2), "=", json!({ "date": "2023-03-01" }), json!("2023-02-28")),
        "fail"
    );
    assert_eq!(outcome(shifted("date_sub", 0), ">=", json!("$d"), json!("0001-01-01")), "pass");
    assert_eq!(outcome(shifted("date_sub", 366), "in", json!(["2024-01-01"]), json!("2025-01-01")), "pass");
    assert_eq!(
        outcome(shifted("date_add", 1), ">", json!("$d"), json!("9999-12-31")),
        "term:date-out-of-range"
    );
    assert_eq!(outcome(shifted("date_add", 1), ">", json!("$d"), opaque()), "term:opaque-date-operand");
}

#[test]
fn dates_and_numbers_do_not_mix() {
    let codes = |version, comparison| {
        each(&project(version, comparison, json!("2024-01-01")).report("")["issues"], "rule_id")
    };
    assert_eq!(codes(2, compare(shifted("date_add", 1), ">", "$d")), json!(["semantic:temporal-site"]));
    assert_eq!(
        codes(3, compare(json!({ "fn": "date_add", "args": ["$d", 1] }), ">", "$d")),
        json!(["semantic:term-argument-type"])
    );
    assert_eq!(
        codes(3, compare("$p", ">", json!({ "duration_days": 1 }))),
        json!(["semantic:guarded-comparison-type"])
    );
    assert_eq!(
        codes(3, compare("$d", ">", json!({ "date": "2023-02-29" }))),
        json!(["semantic:term-date-literal"])
    );
}

#[test]
fn version_15_is_refused_at_version_11_before_any_population_is_read() {
    let report = project(3, compare(shifted("date_add", 1), ">", "$d"), json!(null))
        .json("check model.json gone.json --baseline gone.json");
    assert_eq!(
        json!([report["schema_version"], each(&report["issues"], "rule_id")]),
        json!([11, ["check:rule-ids-unsupported"]])
    );
    assert_eq!(report["issues"][0]["path"], "model");
}
