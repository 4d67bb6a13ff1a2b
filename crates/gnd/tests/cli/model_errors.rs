//! Models that are refused, and why.

use serde_json::{Value as Json, json};

use crate::project::{Project, acyclic, assert_has, each, with};
use crate::support::{atom, compare, model, role};

fn validated(model: &Json) -> Json {
    Project::empty().with_json("model.json", model).json("validate model.json")
}

#[track_caller]
fn assert_codes(model: &Json, codes: &[&str]) {
    let report = validated(model);
    assert_eq!(each(&report["issues"], "rule_id"), json!(codes), "{:#}", report["issues"]);
}

#[track_caller]
fn assert_rule(rule: Json, code: &str) {
    assert_codes(&model(&[rule]), &[code]);
}

/// The model without rules, with more keys at `place`.
fn edited(place: &str, more: Json) -> Json {
    let mut model = model(&[]);
    *model.pointer_mut(place).unwrap() = with(model.pointer(place).unwrap(), more);
    model
}

#[test]
fn every_error_is_reported_at_once_and_none_twice() {
    let yaml = "version: 1
object_types:
  - { id: module, kind: value, primitive: Strng }
fact_types:
  - id: uses
    reading: '{module} uses {module}'
    roles: [{ role_name: a, object_type: module }, { role_name: b, object_type: modul }]
    constraints:
      - { type: mandatory, role: c, modalty: alethic, source: induced, status: proposed }
";
    let project = Project::empty().with("m.yaml", yaml);
    let issues = &project.json("validate m.yaml")["issues"];
    assert_eq!(
        each(issues, "rule_id"),
        json!(["shape:keyword", "semantic:role-ref", "semantic:string-ref", "shape:unknown-key"])
    );
    assert_eq!(issues[1]["path"], "$.fact_types[0].roles[1].object_type");
    let text = project.run("validate m.yaml").stderr;
    let underlined = "3 |   - { id: module, kind: value, primitive: Strng }\n  |                                           ^^^^^\n";
    assert_has(&text, &format!("m.yaml:3:43: unknown primitive `Strng`\n  |\n{underlined}"));
    assert_has(&text, "did you mean `String`?");
    assert_has(&text, "did you mean `module`?");
    assert_has(&text, "did you mean `modality`?");
}

#[test]
fn declarations() {
    assert_codes(&edited("/fact_types/0", json!({ "id": "person" })), &["semantic:id-unique"]);
    assert_codes(&edited("/fact_types/0", json!({ "id": "Uses" })), &["shape:identifier"]);
    assert_codes(
        &edited("/fact_types/0", json!({ "reading": "{module} uses {person}" })),
        &["semantic:reading-placeholders"],
    );
    assert_codes(&edited("/fact_types/0", json!({ "reading": "{MO-dule:user} uses {module}" })), &[]);
    assert_codes(&edited("/fact_types/0", json!({ "arity": 3 })), &["semantic:fact-type-arity"]);
    assert_codes(&edited("/fact_types/0", json!({ "depends_on": ["x"] })), &["semantic:depends-on-ref"]);
    assert_codes(
        &edited("/fact_types/0/roles/1", json!({ "role_name": "user" })),
        &["semantic:role-names-distinct"],
    );
    assert_codes(&edited("/object_types/5", json!({ "subtype_of": ["x"] })), &["semantic:subtype-ref"]);
    assert_codes(
        &edited("/object_types/4", json!({ "subtype_of": ["manager"], "inherits_reference": true })),
        &[],
    );
    assert_codes(
        &edited("/object_types/4/reference", json!({ "value_type": "tag" })),
        &["semantic:reference-value-type"],
    );
    assert_codes(
        &edited("/object_types/4", json!({ "reference": { "mode": "external" } })),
        &["semantic:external-ref-uc"],
    );
    assert_codes(&edited("/object_types/0", json!({ "kind": "entity" })), &["shape:missing-key"]);
    assert_codes(&edited("/object_types/0", json!({ "description": { "summary": "A file." } })), &[]);
}

#[test]
fn constraints() {
    let (person, module) = (role("writes.person"), role("writes.module"));
    let subset = |a: Json, b: Json| json!({ "type": "subset", "subset_role_seq": a, "superset_role_seq": b });
    assert_rule(subset(json!([role("writes.persn")]), json!([person])), "semantic:cross-ref");
    assert_rule(subset(json!([person, module]), json!([person])), "semantic:role-seq-arity");
    assert_rule(subset(json!([module]), json!([person])), "semantic:role-seq-type-compat");
    assert_rule(
        json!({ "type": "mandatory-disjunctive", "role_refs": [person, module] }),
        "semantic:disjunctive-subject-type",
    );
    assert_rule(with(&acyclic(), json!({ "in": "writes" })), "semantic:ring-binary");
    assert_rule(with(&acyclic(), json!({ "in": null })), "shape:misplaced");
    assert_rule(json!({ "type": "uniqueness", "roles": ["user"] }), "shape:misplaced");
    assert_rule(
        json!({ "type": "value", "object_type": "day", "range": { "min": 1 } }),
        "semantic:value-range-type",
    );
    assert_rule(
        json!({ "type": "value", "object_type": "score", "range": { "min": 2, "max": 1 } }),
        "semantic:value-range-order",
    );
    assert_rule(json!({ "type": "value", "object_type": "score" }), "shape:one-of");
    assert_rule(
        json!({ "type": "cardinality", "scope": "role", "role_ref": person, "bound": { "min": 2, "max": 1 } }),
        "semantic:count-bound-order",
    );
    assert_rule(
        json!({ "type": "subtype-partition", "supertype": "person", "subtypes": ["manager"] }),
        "semantic:partition-asserts-nothing",
    );
    assert_rule(
        json!({ "in": "uses", "type": "anchored", "role": "user", "recognise": ["integer"] }),
        "semantic:anchored-invalid",
    );
}

#[test]
fn what_a_constraint_says_of_itself() {
    assert_rule(with(&acyclic(), json!({ "status": "proposed" })), "semantic:status-source");
    assert_rule(with(&acyclic(), json!({ "source": "sample" })), "shape:missing-key");
    assert_rule(with(&acyclic(), json!({ "remedy": "" })), "shape:length");
    assert_rule(with(&acyclic(), json!({ "remedy": "é".repeat(2001) })), "shape:length");
    assert_codes(
        &model(&[with(&acyclic(), json!({ "remedy": "é".repeat(2000), "source": "induced" }))]),
        &[],
    );
    let guess = json!({ "source": "llm-inferred", "status": "proposed", "rationale": "r", "provenance": { "rationale_world_fact": "f" } });
    let report =
        validated(&model(&[with(&acyclic(), guess), json!({ "type": "textual", "expression": "x" })]));
    assert_eq!(report["exit_code"], 0);
    assert_eq!(
        each(&report["warnings"], "rule_id"),
        json!(["semantic:modality-policy", "semantic:textual-alethic"])
    );
}

#[test]
fn guarded_rules() {
    let rule = |consequent| json!({ "type": "guarded", "antecedent": [atom("writes", json!(["$p", "$m"]))], "consequent": consequent });
    let comparing =
        |left: Json, operator, right: Json| rule(json!({ "comparison": compare(left, operator, right) }));
    let away = json!({ "atom": atom("away", json!(["$p"])) });
    assert_rule(rule(json!({ "atom": atom("away", json!(["$q"])) })), "semantic:guarded-consequent-ground");
    assert_rule(rule(json!({ "atom": atom("reviews", json!(["$p"])) })), "semantic:guarded-role-claim");
    assert_rule(
        with(&rule(away.clone()), json!({ "negate": [atom("away", json!(["$q"]))] })),
        "semantic:guarded-consequent-ground",
    );
    assert_rule(
        with(&rule(away.clone()), json!({ "where": [compare("$q", "=", 1)] })),
        "semantic:guarded-consequent-ground",
    );
    assert_rule(comparing(json!("$m"), "<", json!(1)), "semantic:guarded-comparison-type");
    assert_rule(comparing(json!("$p"), "in", json!([1, "a"])), "semantic:guarded-comparison-type");
    assert_rule(comparing(json!("$p"), "in", json!(["a"])), "semantic:guarded-comparison-type");
    assert_rule(comparing(json!("$p"), "in", json!([])), "shape:length");
    assert_rule(comparing(json!("$p"), "in", json!(1)), "shape:type");
    assert_rule(comparing(json!("$p"), "=", json!([1])), "shape:type");
    assert_rule(
        comparing(json!({ "fn": "neg", "args": ["$m"] }), "<", json!(1)),
        "semantic:term-argument-type",
    );
    let deep = (0..40).fold(json!("$p"), |term, _| json!({ "fn": "neg", "args": [term] }));
    assert_rule(comparing(deep, "<", json!(1)), "semantic:term-depth-budget");
    assert_rule(rule(json!({ "any_of": [away] })), "shape:length");
    assert_codes(
        &model(&[rule(json!({ "any_of": [away, { "any_of": [away, away] }] }))]),
        &["shape:one-of", "shape:unknown-key"],
    );
}

#[test]
fn a_filter_that_could_never_match_is_refused() {
    let rule = json!({ "type": "guarded", "antecedent": [atom("joined", json!(["$p", "$d"]))], "consequent": { "atom": atom("away", json!(["$p"])) } });
    let filtered = |filter: Json| assert_rule(with(&rule, filter), "semantic:guarded-comparison-type");
    filtered(json!({ "where": [compare("$d", "in", json!(["2020-01-01", "2024-1-5"]))] }));
    filtered(json!({ "where": [compare("$d", "!=", "2024-1-5")] }));
    filtered(json!({ "where": [compare("d", "!=", "x")] }));
    filtered(json!({ "negate": [atom("scores", json!(["$p", "1"]))] }));
}

#[test]
fn an_operator_that_yaml_misreads_gets_the_right_advice() {
    let advice = |operator: &str| {
        let rule = format!("- type: value-comparison\n  operator: {operator}\n  role_a: 1\n");
        Project::empty().with("m.yaml", format!("constraints:\n{rule}")).run("validate m.yaml").stderr
    };
    assert_has(&advice("=="), "did you mean `=`?");
    assert_has(&advice("!="), "quote text that starts with `!`");
    assert_has(&advice(">"), "put the word in quotes");
}

#[test]
fn operations_load_and_change_no_check() {
    let operation = json!({
        "id": "leave",
        "reading": "{person} leaves",
        "parameters": [{ "name": "who", "object_type": "person" }],
        "effects": [{ "assert": atom("away", json!(["$who"])) }],
        "frame": { "modality": "alethic" },
        "source": "induced",
        "status": "proposed",
    });
    let plain = with(&model(&[acyclic()]), json!({ "version": 2 }));
    let having = |operation: Json| with(&plain, json!({ "operations": [operation] }));
    let report = |model: &Json| {
        Project::new(&[], json!({ "uses": [["a", "a"]] })).with_json("model.json", model).report("")
    };
    assert_eq!(report(&having(operation.clone())), report(&plain));
    assert_codes(&with(&having(operation.clone()), json!({ "version": 1 })), &["shape:version"]);
    let effect = |effect: Json| having(with(&operation, json!({ "effects": [effect] })));
    assert_codes(&effect(json!({ "assert": atom("away", json!(["$whom"])) })), &["semantic:op-term-ref"]);
    assert_codes(
        &effect(json!({ "assert": atom("writes", json!(["$who"])) })),
        &["semantic:op-effect-ground"],
    );
    assert_codes(
        &effect(json!({ "retract": atom("uses", json!(["$who"])) })),
        &["semantic:op-term-type-compat"],
    );
    assert_codes(
        &effect(json!({ "create": { "object_type": "manager", "param": "who" } })),
        &["semantic:op-create-param"],
    );
}
