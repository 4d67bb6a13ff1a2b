//! Structured derivations: what is computed, how it is compared with the claim, and what is refused.

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_has, assert_has_row, each, opaque, with};
use crate::support::{atom, compare, model, population, with_fact_type, with_rows};

fn derived(kind: &str, rule: Json) -> Json {
    json!({ "derivation": kind, "derivation_rule": rule })
}

/// `reaches`, the closure of `link`.
fn closure(kind: &str) -> Json {
    let clauses = json!([{ "body": [atom("link", json!(["$x", "$z"]))] }, { "body": [atom("reaches", json!(["$x", "$y"])), atom("link", json!(["$y", "$z"]))] }]);
    let irreflexive = json!({ "type": "ring", "variant": "irreflexive", "modality": "alethic", "source": "induced", "status": "confirmed" });
    let rule = with(
        &derived(kind, json!({ "clauses": clauses, "head": { "a": "$x", "b": "$z" } })),
        json!({ "constraints": [irreflexive] }),
    );
    with_fact_type(
        with_fact_type(model(&[]), "link", &["person"; 2], json!({})),
        "reaches",
        &["person"; 2],
        rule,
    )
}

fn project(model: &Json, links: Json, claim: Option<Json>) -> Project {
    let facts = with_rows(population(&json!({})), "link", links);
    let facts = claim.map_or(facts.clone(), |claim| with_rows(facts, "reaches", claim));
    Project::empty().with_json("model.json", model).with_json("head.json", &facts)
}

#[test]
fn a_claim_must_be_complete_and_sound() {
    let check = |kind, claim| project(&closure(kind), json!([[1, 2], [2, 3]]), Some(claim));
    assert_eq!(check("derived", json!([[1, 2], [2, 3], [1, 3]])).report("")["exit_code"], 0);
    let wrong = check("derived", json!([[1, 2], [2, 3], [9, 1], [10, 1]]));
    let findings = &wrong.report("")["derivations"][0]["findings"];
    assert_eq!(each(findings, "kind"), json!(["derived-extension-incomplete", "derived-extension-unsound"]));
    assert_eq!(each(findings, "witness"), json!([{ "a": 1, "b": 3 }, { "a": 10, "b": 1 }]));
    assert_has(&wrong.text("").stdout, "DERIVATIONS (alethic)\n  [fail] derivation:reaches: ");
    assert_has_row(&wrong.text("").stdout, "- missing: 1 reaches 3\n");
    assert_eq!(check("semiderived", json!([[1, 2], [2, 3], [1, 3], [9, 1]])).report("")["exit_code"], 0);
}

#[test]
fn constraints_see_the_claim_of_a_derived_type_and_the_computation_of_a_semiderived_one() {
    let ring = |kind| {
        project(&closure(kind), json!([[1, 2]]), Some(json!([[1, 2], [5, 5]]))).report("")["verdicts"][0]["verdict"].clone()
    };
    assert_eq!([ring("derived"), ring("semiderived")], ["fail", "pass"]);
}

#[test]
fn what_cannot_be_compared_is_unchecked() {
    let reason = |links, claim, flags| {
        project(&closure("derived"), links, claim).report(flags)["derivations"][0]["reason_code"].clone()
    };
    assert_eq!(reason(json!([[1, 2]]), None, ""), "derivation-not-covered");
    assert_eq!(reason(json!([[1, opaque()]]), Some(json!([])), ""), "opaque-value");
    let chain: Json = (0..30).map(|node| json!([node, node + 1])).collect();
    assert_eq!(reason(chain.clone(), Some(json!([])), "--max-derived-facts 100"), "derived-facts-limit");
    let run = project(&closure("derived"), chain, Some(json!([]))).text("--max-derived-facts 100");
    assert_eq!(run.exit, 4);
    assert_has(&run.stdout, "--max-derived-facts");
}

#[test]
fn a_long_chain_takes_a_round_for_each_link_and_no_stack() {
    let mut model = closure("semiderived");
    model["fact_types"][10]["derivation_rule"]["clauses"][0]["where"] = json!([compare("$x", "=", 0)]);
    let chain: Json = (0..50_000).map(|node| json!([node, node + 1])).collect();
    assert_has(&project(&model, chain, Some(json!([]))).text("").stdout, "50000 facts are missing");
}

#[test]
fn an_earlier_filter_guards_a_later_one() {
    let divides = compare(json!({ "fn": "mod", "args": ["$x", "$y"] }), "=", 0);
    let verdict = |filters: Json| {
        let mut model = closure("derived");
        model["fact_types"][10]["derivation_rule"] = json!({ "body": [atom("link", json!(["$x", "$y"]))], "where": filters, "head": { "a": "$x", "b": "$y" } });
        let report = project(&model, json!([[4, 2], [4, 0]]), Some(json!([[4, 2]]))).report("");
        json!([report["derivations"][0]["reason_code"], report["verdicts"][0]["verdict"]])
    };
    assert_eq!(verdict(json!([compare("$y", "!=", 0), divides])), json!([null, "pass"]));
    assert_eq!(verdict(json!([divides, compare("$y", "!=", 0)])), json!(["term:mod-zero", "unchecked"]));
}

#[test]
fn a_baseline_is_refused_before_any_population_is_read_but_rule_ids_are_not() {
    let project = project(&closure("derived"), json!([]), Some(json!([])));
    let report = project.json("check model.json gone.json --baseline gone.json");
    assert_eq!(
        json!([report["schema_version"], report["exit_code"], each(&report["issues"], "path")]),
        json!([7, 3, ["model"]])
    );
    assert_eq!(report["issues"][0]["rule_id"], "check:baseline-unsupported");
    assert_has(report["issues"][0]["message"].as_str().unwrap(), "use --rule-ids");
    let (plain, identified) = (project.report(""), project.report("--rule-ids"));
    assert_eq!(
        (&identified["schema_version"], &identified["derivations"]),
        (&json!(15), &plain["derivations"])
    );
}

#[test]
fn rules_without_a_meaning_are_refused() {
    let codes = |more: Json| {
        let mut model = closure("derived");
        model["fact_types"][10]["derivation_rule"] = with(
            &json!({ "body": [atom("link", json!(["$x", "$y"]))], "head": { "a": "$x", "b": "$y" } }),
            more,
        );
        let report = Project::empty().with_json("model.json", &model).json("validate model.json");
        report["issues"]
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["rule_id"].as_str().unwrap().replace("semantic:", ""))
            .collect::<Vec<_>>()
    };
    let (itself, call) = (
        [atom("reaches", json!(["$x", "$y"]))],
        |name| json!({ "a": "$x", "b": { "fn": name, "args": ["$y", 2] } }),
    );
    let average = json!({ "fn": "avg", "of": "$y", "over": ["$y"], "as": "$n" });
    assert_eq!(codes(json!({ "negate": itself })), ["derivation-unstratified"]);
    assert_eq!(
        codes(json!({ "body": itself, "head": call("add") })),
        ["derivation-recursive-value-invention"]
    );
    assert_eq!(codes(json!({ "head": call("div") })), ["derivation-float-head-unquantized"]);
    assert_eq!(codes(json!({ "head": { "a": "$x", "b": "$q" } })), ["derivation-head-unbound"]);
    assert_eq!(codes(json!({ "head": { "a": "$x" } })), ["derivation-head-role-claim"]);
    assert_eq!(codes(json!({ "head": { "a": "$x", "b": "text" } })), ["derivation-head-term-type"]);
    assert_eq!(codes(json!({ "negate": [atom("away", json!(["$q"]))] })), ["derivation-negate-unbound"]);
    assert_eq!(
        codes(json!({ "body": [atom("link", json!(["$x", "$y"])), atom("away", json!(["$q"]))] })),
        ["derivation-body-component-unused"]
    );
    assert_eq!(
        codes(json!({ "aggregate": average, "head": { "a": "$x", "b": "$n" } })),
        ["aggregate-head-needs-round"]
    );
    assert_eq!(
        codes(
            json!({ "aggregate": average, "head": { "a": "$x", "b": 0 }, "where": [compare("$y", ">", 0)] })
        ),
        ["aggregate-where-scope"]
    );
    assert_eq!(codes(json!({ "clauses": [{ "body": itself }] })), ["derivation-rule-shape"]);
}

#[test]
fn the_budget_stops_a_join_before_its_rows_are_built() {
    let mut model = closure("derived");
    let body = [atom("link", json!(["$x", "$y"])), atom("link", json!(["$x", "$z"]))];
    model["fact_types"][10]["derivation_rule"] =
        json!({ "body": body, "where": [compare("$y", "<", 0)], "head": { "a": "$y", "b": "$z" } });
    let star = project(&model, (1..100).map(|node| json!([0, node])).collect(), Some(json!([])));
    let reasons = ["", "--max-derived-facts 1000"]
        .map(|flag| star.report(flag)["derivations"][0]["reason_code"].clone());
    assert_eq!(reasons, [json!(null), json!("derived-facts-limit")]);
}
