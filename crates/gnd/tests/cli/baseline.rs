//! Report version 15 and its three flags.

use serde_json::{Value as Json, json};

use crate::project::{Project, acyclic, each, opaque, with};
use crate::support::{model, population};

const BASELINE: &str = "--baseline base.json";

fn key() -> Json {
    json!({ "in": "writes", "id": "one_author", "type": "uniqueness", "roles": ["module"] })
}

fn advisory(rule: &Json) -> Json {
    with(rule, json!({ "modality": "deontic" }))
}

/// `[new, standing, resolved, positional_keyed, undecided]`.
fn keys(report: &Json) -> Json {
    ["new", "standing", "resolved", "positional_keyed", "undecided"]
        .iter()
        .map(|count| report["baseline"][count].clone())
        .collect()
}

fn against(rules: &[Json], head: Json, base: Json) -> Json {
    Project::new(rules, head).with_base(base).report(BASELINE)
}

#[test]
fn each_flag_gives_version_15_and_none_gives_7() {
    let project = Project::new(&[acyclic()], json!({ "uses": [["a", "b"]] })).with_base(json!({}));
    let versions = ["", "--strict --verbose", "--rule-ids", BASELINE, "--allow-vacuous"]
        .map(|it| project.report(it)["schema_version"].clone());
    assert_eq!(json!(versions), json!([7, 7, 15, 15, 15]));
}

#[test]
fn version_15_only_adds_fields() {
    let project = Project::new(
        &[key(), advisory(&with(&acyclic(), json!({ "variant": "symmetric" })))],
        json!({ "writes": [[1, "a"], [2, "a"]] }),
    );
    let mut report = project.report("--rule-ids");
    let fields = report.as_object_mut().unwrap();
    assert_eq!(
        [fields.remove("baseline"), fields.remove("allow_vacuous")],
        [Some(json!(null)), Some(json!(false))]
    );
    for verdict in fields["verdicts"].as_array_mut().unwrap().iter_mut().filter_map(Json::as_object_mut) {
        assert_eq!(
            [verdict.remove("novelty"), verdict.remove("row_novelty")],
            [Some(json!(null)), Some(json!(null))]
        );
        verdict.retain(|field, _| !["address", "addressing", "remedy"].contains(&field.as_str()));
    }
    assert_eq!(with(&report, json!({ "schema_version": 7 })), project.report(""));
}

#[test]
fn a_rule_is_addressed_by_its_id_or_its_position_and_only_a_remedy_is_a_remedy() {
    let unnamed = json!({ "in": "uses", "type": "ring", "variant": "asymmetric", "rationale": "Because." });
    let top = json!({ "type": "value", "object_type": "module", "allowed": ["a"] });
    let verdicts =
        &Project::new(&[with(&acyclic(), json!({ "remedy": "Split it." })), unnamed, top], json!({}))
            .report("--rule-ids")["verdicts"];
    assert_eq!(
        each(verdicts, "address"),
        json!(["constraint:no_loops", "fact_types[uses].constraints[1]", "constraints[0]"])
    );
    assert_eq!(each(verdicts, "addressing"), json!(["declared-id", "positional", "positional"]));
    assert_eq!(each(verdicts, "remedy"), json!(["Split it.", null, null]));
}

#[test]
fn only_a_new_row_fails() {
    let (old, more) = (json!({ "uses": [["a", "a"]] }), json!({ "uses": [["b", "b"], ["a", "a"]] }));
    let standing = against(&[acyclic()], old.clone(), more.clone());
    assert_eq!(
        (keys(&standing), &standing["verdicts"][0]["novelty"]),
        (json!([0, 1, 1, 0, 0]), &json!("standing"))
    );
    assert_eq!(
        [&standing["exit_code"], &standing["outcome"], &standing["acceptance_ready"]],
        [&json!(0), &json!("accepted"), &json!(true)]
    );
    assert_eq!(standing["verdicts"][0]["verdict"], "fail");

    let new = against(&[acyclic()], more, old);
    assert_eq!((keys(&new), &new["verdicts"][0]["novelty"]), (json!([1, 1, 0, 0, 0]), &json!("new")));
    assert_eq!(new["verdicts"][0]["row_novelty"], json!(["standing", "new"]));
    assert_eq!(
        [&new["exit_code"], &new["outcome"], &new["acceptance_ready"]],
        [&json!(1), &json!("violated"), &json!(false)]
    );
}

#[test]
fn fixing_one_violation_does_not_pay_for_another() {
    let report = against(&[acyclic()], json!({ "uses": [["b", "b"]] }), json!({ "uses": [["a", "a"]] }));
    assert_eq!((keys(&report), &report["exit_code"]), (json!([1, 0, 1, 0, 0]), &json!(1)));
}

#[test]
fn keys_are_a_set_and_every_row_is_marked() {
    let report = against(
        &[key()],
        json!({ "writes": [[1, "a"], [1, "a"], [1, "a"]] }),
        json!({ "writes": [[1, "a"], [1, "a"]] }),
    );
    assert_eq!(keys(&report), json!([0, 1, 0, 0, 0]));
    assert_eq!(report["verdicts"][0]["row_novelty"], json!(["standing", "standing", "standing"]));
}

#[test]
fn numbers_are_keys_by_value_and_apart_from_booleans_and_text() {
    let rule = with(&acyclic(), json!({ "in": "tagged" }));
    let report = against(
        &[rule],
        json!({ "tagged": [["1", "1"], [1.0, 1], [true, true]] }),
        json!({ "tagged": [[1, 1]] }),
    );
    assert_eq!(report["verdicts"][0]["offending_facts"], json!([[true, true], [1, 1], ["1", "1"]]));
    assert_eq!(report["verdicts"][0]["row_novelty"], json!(["new", "standing", "new"]));
}

#[test]
fn the_order_of_a_list_is_part_of_its_key() {
    let rule = with(&acyclic(), json!({ "variant": "symmetric" }));
    assert_eq!(
        keys(&against(&[rule], json!({ "uses": [["a", "b"]] }), json!({ "uses": [["b", "a"]] }))),
        json!([1, 0, 1, 0, 0])
    );
}

#[test]
fn the_same_row_under_another_rule_is_another_key() {
    let rules = [acyclic(), with(&acyclic(), json!({ "in": "tagged", "id": "other" }))];
    let facts = |looped: &str, plain: &str| json!({ looped: [["a", "a"]], plain: [["a", "b"]] });
    assert_eq!(
        keys(&against(&rules, facts("uses", "tagged"), facts("tagged", "uses"))),
        json!([1, 0, 1, 0, 0])
    );
}

#[test]
fn a_failure_without_rows_is_one_key_that_stands_if_the_rule_failed_at_all() {
    let rule = [
        json!({ "id": "two", "type": "cardinality", "scope": "object", "object_type": "manager", "bound": { "min": 2 } }),
    ];
    let new = against(&rule, json!({}), json!({ "manager": [1, 2] }));
    assert_eq!((keys(&new), &new["verdicts"][0]["novelty"]), (json!([1, 0, 0, 0, 0]), &json!("new")));
    assert_eq!(new["verdicts"][0]["row_novelty"], json!([]));
    assert_eq!(keys(&against(&rule, json!({}), json!({}))), json!([0, 1, 0, 0, 0]));
    assert_eq!(against(&rule, json!({}), json!({ "manager": [1] }))["verdicts"][0]["novelty"], "standing");
    assert_eq!(keys(&against(&rule, json!({ "manager": [1, 2] }), json!({}))), json!([0, 0, 1, 0, 0]));
}

#[test]
fn a_rule_that_is_not_broken_has_no_novelty() {
    let report = against(
        &[acyclic(), key()],
        json!({ "uses": [["a", "b"]] }),
        json!({ "uses": [["a", "a"]], "writes": [[1, "a"], [2, "a"]] }),
    );
    assert_eq!(each(&report["verdicts"], "verdict"), json!(["pass", "vacuous"]));
    assert_eq!(
        [each(&report["verdicts"], "novelty"), each(&report["verdicts"], "row_novelty")],
        [json!([null, null]), json!([null, null])]
    );
    assert_eq!((keys(&report), &report["exit_code"]), (json!([0, 0, 3, 0, 0]), &json!(2)));
}

#[test]
fn warnings_are_marked_and_counted_but_never_decide() {
    let report = against(&[advisory(&acyclic())], json!({ "uses": [["a", "b"], ["b", "a"]] }), json!({}));
    let verdict = &report["verdicts"][0];
    assert_eq!([&verdict["verdict"], &verdict["novelty"]], ["warning", "new"]);
    assert_eq!(verdict["offending_facts"], json!([["a", "b"], ["b", "a"]]));
    assert_eq!((keys(&report), &report["exit_code"]), (json!([2, 0, 0, 0, 0]), &json!(0)));
}

#[test]
fn keys_of_a_rule_without_an_id_are_counted_as_positional() {
    let unnamed = json!({ "in": "uses", "type": "ring", "variant": "irreflexive" });
    let report = against(
        &[acyclic(), unnamed],
        json!({ "uses": [["a", "a"], ["b", "b"]] }),
        json!({ "uses": [["a", "a"]] }),
    );
    assert_eq!(keys(&report), json!([2, 2, 0, 2, 0]));
}

#[test]
fn a_rule_unchecked_on_either_side_is_undecided_once() {
    let (plain, unreadable) = (json!({ "uses": [["a", "b"]] }), json!({ "uses": [["a", opaque()]] }));
    let outcome = |rule: Json, head: &Json, base: &Json| {
        let report = against(&[rule], head.clone(), base.clone());
        json!([report["baseline"]["undecided"], report["exit_code"]])
    };
    assert_eq!(outcome(acyclic(), &plain, &unreadable), json!([1, 4]));
    assert_eq!(outcome(acyclic(), &unreadable, &plain), json!([1, 4]));
    assert_eq!(outcome(acyclic(), &unreadable, &unreadable), json!([1, 4]));
    assert_eq!(outcome(advisory(&acyclic()), &unreadable, &unreadable), json!([1, 0]));
}

#[test]
fn broken_outranks_undecided_which_outranks_vacuous_and_only_that_can_be_allowed() {
    let (prose, empty) = (json!({ "type": "textual", "expression": "x" }), advisory(&key()));
    let exits = |rules: &[Json]| {
        let project = Project::new(rules, json!({ "uses": [["a", "a"]] })).with_base(json!({}));
        ["--rule-ids", BASELINE, "--allow-vacuous"].map(|flags| project.text(flags).exit)
    };
    assert_eq!(exits(&[acyclic(), prose.clone(), empty.clone()]), [1, 1, 1]);
    assert_eq!(exits(&[prose.clone(), empty.clone()]), [4, 4, 4]);
    assert_eq!(exits(&[advisory(&prose), empty]), [2, 2, 0]);
    assert_eq!(exits(&[advisory(&prose)]), [0, 0, 0]);
}

#[test]
fn an_allowed_vacuous_run_is_accepted_and_uncertified() {
    let report = Project::new(&[key()], json!({})).report("--allow-vacuous");
    assert_eq!([&report["allow_vacuous"], &report["acceptance_ready"]], [true, true]);
    assert_eq!([&report["outcome"], &report["verdicts"][0]["verdict"]], ["accepted", "vacuous"]);
    assert_eq!(
        [&report["assurance"]["semantic_decision"], &report["assurance"]["assurance_level"]],
        ["accept", "none"]
    );
}

#[test]
fn loops_are_one_cycle_in_version_7_and_every_edge_in_15() {
    let uses = json!([["d", "c"], ["c", "d"], ["b", "c"], ["a", "b"], ["b", "a"], ["b", "a"], ["d", "e"]]);
    let project = Project::new(&[acyclic()], json!({ "uses": uses }));
    assert_eq!(project.report("")["verdicts"][0]["offending_facts"], json!([["a", "b", "a"]]));
    let verdict = &project.report("--rule-ids")["verdicts"][0];
    assert_eq!(verdict["offending_facts"], json!([["a", "b"], ["b", "a"], ["c", "d"], ["d", "c"]]));
    assert!(
        verdict["message"]
            .as_str()
            .unwrap()
            .contains("2 strongly connected groups (sizes 2, 2) hold 4 edges")
    );
}

#[test]
fn loop_edges_come_before_the_triples_of_acyclic_intransitive() {
    let rule = with(&acyclic(), json!({ "variant": "acyclic-intransitive" }));
    let verdict = &Project::new(&[rule], json!({ "uses": [["z", "z"]] })).report("--rule-ids")["verdicts"][0];
    assert_eq!(verdict["offending_facts"], json!([["z", "z"], ["z", "z", "z"]]));
    assert!(
        verdict["message"].as_str().unwrap().contains("1 strongly connected group (size 1) holds 1 edge")
    );
}

#[test]
fn a_separate_loop_leaves_an_old_loops_keys_standing() {
    let head = json!({ "uses": [["y", "x"], ["a", "b"], ["x", "y"], ["b", "a"]] });
    let report = against(&[acyclic()], head, json!({ "uses": [["x", "y"], ["y", "x"]] }));
    assert_eq!(report["verdicts"][0]["row_novelty"], json!(["new", "new", "standing", "standing"]));
}

#[test]
fn the_base_is_named_as_given_with_the_digest_of_its_bytes() {
    let text = "\u{feff}population: { model: m, source: fixture }\r\nfacts: {}\r\n";
    let report =
        Project::new(&[], json!({})).with("old/base.yaml", text).report("--baseline ./old/base.yaml");
    assert_eq!(report["baseline"]["population"], "./old/base.yaml");
    assert_eq!(
        report["baseline"]["population_sha256"],
        "f307a8999c819eed92aba77ac6a77f3d61c4614fce4076ae70222c9a3f4e66a5"
    );
}

#[test]
fn errors_come_from_the_model_then_the_head_then_the_base() {
    let project = Project::new(&[], json!({})).with("bad.json", r#"{"facts": []}"#);
    let refusal = |files: &str| {
        let report = project.json(&format!("check {files} --allow-vacuous"));
        assert_eq!([&report["exit_code"], &report["schema_version"]], [3, 15]);
        assert_eq!(
            json!([report["verdicts"], report["baseline"], report["allow_vacuous"]]),
            json!([[], null, true])
        );
        (report["model_digest"].is_string(), each(&report["issues"], "path"))
    };
    assert_eq!(refusal("gone.json bad.json --baseline bad.json"), (false, json!(["$"])));
    assert_eq!(refusal("model.json bad.json --baseline gone.json"), (true, json!(["$", "$.facts"])));
    assert_eq!(
        refusal("model.json head.json --baseline bad.json"),
        (true, json!(["baseline:$", "baseline:$.facts"]))
    );
    assert_eq!(refusal("model.json head.json --baseline gone.json"), (true, json!(["baseline:$"])));
}

#[test]
fn the_bases_warnings_are_prefixed() {
    let project = Project::empty().with_json("model.json", &with(&model(&[]), json!({ "model_id": "m" })));
    let project = project.with_json("head.json", &population(&json!({}))).with_base(json!({}));
    assert_eq!(
        each(&project.report(BASELINE)["warnings"], "path"),
        json!(["$.population", "baseline:$.population"])
    );
}
