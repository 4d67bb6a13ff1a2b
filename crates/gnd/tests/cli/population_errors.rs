//! Populations that do not fit their model.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::project::{Project, assert_has, each, with};
use crate::support::model;

const HEADER: &str = "population: { model: m, source: fixture }\n";

fn project(yaml: &str) -> Project {
    Project::new(&[json!({ "in": "leads", "type": "anchored" })], json!({})).with("p.yaml", yaml)
}

fn codes(yaml: &str) -> Json {
    each(&project(yaml).json("check model.json p.yaml")["issues"], "rule_id")
}

#[test]
fn every_error_is_reported_at_once_with_its_place_and_the_nearest_name() {
    let project = project(
        "population: { model: m, source: fixture, covers: [uses, uses, wrties] }
instances: { persn: [1], person: [one] }
facts:
  usse: []
  uses:
    - { user: a, usde: b }
    - { user: 1, used: b }
",
    );
    let issues = &project.json("check model.json p.yaml")["issues"];
    let expected = [
        ("duplicate-covers", "$.population.covers[1]"),
        ("unknown-covers", "$.population.covers[2]"),
        ("unknown-object-type", "$.instances.persn"),
        ("type-mismatch", "$.instances.person[0]"),
        ("unknown-fact-type", "$.facts.usse"),
        ("missing-role", "$.facts.uses[0]"),
        ("extra-role", "$.facts.uses[0].usde"),
        ("type-mismatch", "$.facts.uses[1].user"),
    ];
    assert_eq!(each(issues, "rule_id"), json!(expected.map(|(code, _)| format!("population:{code}"))));
    assert_eq!(each(issues, "path"), json!(expected.map(|(_, path)| path)));
    let text = project.run("check model.json p.yaml").stderr;
    assert_has(
        &text,
        "p.yaml:6:18: `uses` has no role `usde`\n  |\n6 |     - { user: a, usde: b }\n  |                  ^^^^\n",
    );
    assert_has(&text, "did you mean `used`?");
    assert_has(&text, "did you mean `writes`?");
}

#[verdict::test]
fn a_value_must_be_of_its_primitive(v: &Verdict) {
    let fact = |fact: &str| codes(&format!("{HEADER}facts: {{ joined: [{fact}] }}"));
    assert_eq!(fact("{ person: 1, day: 2024-02-29 }"), json!([]));
    let misfits = [
        "1.0, day: 2024-02-29",
        "true, day: 2024-02-29",
        "'1', day: 2024-02-29",
        "1, day: 2023-02-29",
        "1, day: 1/2/2024",
    ];
    v.p_all("a misfit is refused", misfits, |misfit| {
        fact(&format!("{{ person: {misfit} }}")) == json!(["population:type-mismatch"])
    });
    v.p_all(
        "what is no scalar is refused",
        ["null", "[1]", "{ a: 1 }", "{ $opaque: '' }", ".nan"],
        |value| fact(&format!("{{ person: {value}, day: 2024-02-29 }}")) == json!(["shape:type"]),
    );
}

#[test]
fn an_opaque_value_needs_format_version_2_wherever_that_is_written() {
    let facts = format!("{HEADER}facts: {{ away: [{{ person: {{ $opaque: x }} }}] }}\n");
    assert_eq!(codes(&facts), json!(["shape:version"]));
    assert_eq!(codes(&format!("{facts}format_version: 2")), json!([]));
    assert_eq!(codes(&format!("{facts}format_version: 3")), json!(["shape:range"]));
}

#[test]
fn only_a_tool_names_its_producer() {
    let header = |rest: &str| codes(&format!("population: {{ model: m, {rest} }}\nfacts: {{}}"));
    assert_eq!(header("source: tool-output, producer: grimp"), json!([]));
    assert_eq!(header("source: tool-output"), json!([]));
    assert_eq!(header("source: fixture, producer: grimp"), json!(["shape:unknown-key"]));
    assert_eq!(
        header(&format!("source: tool-output, producer: {}", "é".repeat(201))),
        json!(["shape:length"])
    );
}

#[test]
fn an_anchored_value_cannot_be_blank() {
    assert_eq!(
        codes(&format!("{HEADER}facts: {{ leads: [{{ manager: 1, module: ' ' }}] }}")),
        json!(["population:anchored-empty-string"])
    );
}

#[test]
fn a_population_for_another_model_is_refused() {
    let project = project("population: { model: m, model_id: other, source: fixture }\nfacts: {}");
    let report = project
        .with_json("model.json", &with(&model(&[]), json!({ "model_id": "this" })))
        .json("check model.json p.yaml");
    assert_eq!(each(&report["issues"], "rule_id"), json!(["population:model-id-mismatch"]));
}

#[test]
fn a_flood_of_errors_is_cut_and_counted() {
    let report = Project::new(&[], json!({ "away": vec![["x"]; 5000] })).report("");
    assert_eq!(
        json!([
            report["issues"].as_array().unwrap().len(),
            report["issues_total"],
            report["issues_truncated"]
        ]),
        json!([200, 5000, true])
    );
}
