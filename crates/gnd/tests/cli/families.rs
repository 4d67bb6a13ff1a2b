//! What each family of constraints demands, and how it lists what breaks it.

use serde_json::{Value as Json, json};

use crate::project::{Project, judged, opaque, with};
use crate::support::role;

#[test]
fn uniqueness_lists_every_fact_that_shares_a_key() {
    let rule = json!({ "in": "writes", "type": "uniqueness", "roles": ["module"] });
    assert_eq!(judged(&rule, json!({ "writes": [[1, "a"], [1, "b"]] })), "pass");
    let rows = json!([{ "person": 1, "module": "a" }, { "person": 1, "module": "a" }, { "person": 2, "module": "a" }]);
    assert_eq!(judged(&rule, json!({ "writes": [[2, "a"], [1, "a"], [1, "a"], [1, "b"]] })), rows);
    assert_eq!(judged(&rule, json!({ "writes": [] })), "vacuous");
}

#[test]
fn an_opaque_value_stops_a_key_only_if_it_would_be_read() {
    let rule = json!({ "in": "writes", "type": "uniqueness", "roles": ["module"] });
    assert_eq!(judged(&rule, json!({ "writes": [[opaque(), "a"], [1, "b"]] })), "pass");
    assert_eq!(judged(&rule, json!({ "writes": [[opaque(), "a"], [1, "a"]] })), "opaque-value");
    assert_eq!(judged(&rule, json!({ "writes": [[1, opaque()]] })), "opaque-value");
}

#[test]
fn external_uniqueness_joins_on_the_other_roles() {
    let rule = json!({ "type": "uniqueness", "scope": "external", "role_refs": [role("writes.module"), role("scores.score")] });
    let facts = |second: Json| json!({ "writes": [[1, "a"], [2, "a"]], "scores": [[1, 5], second] });
    assert_eq!(judged(&rule, facts(json!([2, 5.0]))), json!([["a", 5]]));
    assert_eq!(judged(&rule, facts(json!([2, 6]))), "pass");
    assert_eq!(judged(&rule, facts(json!([opaque(), 5]))), "opaque-value");
    assert_eq!(judged(&rule, json!({ "writes": [[1, "a"]], "scores": [[2, 5]] })), "vacuous");
}

#[test]
fn fact_types_with_nothing_in_common_are_not_crossed() {
    let rule = json!({ "type": "uniqueness", "scope": "external", "role_refs": [role("uses.user"), role("scores.score")] });
    assert_eq!(judged(&rule, json!({ "uses": [["a", "b"]], "scores": [[1, 5]] })), "join-disconnected");
}

#[test]
fn mandatory_ranges_over_every_known_instance() {
    let rule = json!({ "in": "scores", "type": "mandatory", "role": "person" });
    let facts =
        json!({ "scores": [[1, 5]], "away": [[2]], "leads": [[3, "a"]], "engineer": [4], "badge": [5] });
    assert_eq!(judged(&rule, facts.clone()), json!([2, 3, 4]));
    assert_eq!(judged(&rule, with(&facts, json!({ "uncovered": ["scores"] }))), "vacuous");
    assert_eq!(judged(&rule, with(&facts, json!({ "away": [[opaque()]] }))), "opaque-value");
}

#[test]
fn disjunctive_and_exclusive_roles() {
    let (a, b) = (role("writes.person"), role("away.person"));
    let facts = json!({ "writes": [[1, "a"], [2, "a"]], "away": [[2], [3]], "person": [4] });
    assert_eq!(
        judged(&json!({ "type": "mandatory-disjunctive", "role_refs": [a, b] }), facts.clone()),
        json!([4])
    );
    assert_eq!(judged(&json!({ "type": "exclusive-or", "role_seqs": [[a], [b]] }), facts), json!([[2], [4]]));
}

#[test]
fn an_exclusive_or_of_pairs_can_fail_but_never_pass() {
    let pairs =
        ["writes", "reviews"].map(|of| [role(&format!("{of}.person")), role(&format!("{of}.module"))]);
    let rule = json!({ "type": "exclusive-or", "role_seqs": pairs });
    assert_eq!(judged(&rule, json!({ "writes": [[1, "a"]], "reviews": [[1, "a"]] })), json!([[1, "a"]]));
    assert_eq!(
        judged(&rule, json!({ "writes": [[1, "a"]], "reviews": [[1, "b"]] })),
        "xor-disjunctive-undefined"
    );
}

#[test]
fn frequency_counts_only_values_that_occur() {
    let rule = json!({ "in": "writes", "type": "frequency", "scope": "internal", "roles": ["person"], "bound": { "min": 2, "max": 2 } });
    let facts =
        json!({ "writes": [[1, "a"], [2, "a"], [2, "b"], [3, "a"], [3, "a"], [3, "c"]], "person": [9] });
    assert_eq!(judged(&rule, facts), json!([[1], [3]]));
}

#[test]
fn values_are_listed_or_in_ranges() {
    let facts = json!({ "scores": [[1, 0], [2, 5], [3, 10], [4, 10]], "aims": [[1, 20]] });
    let rule = |more| with(&json!({ "type": "value", "object_type": "score" }), more);
    assert_eq!(judged(&rule(json!({ "allowed": [0.0, 5, 20] })), facts.clone()), json!([10, 10]));
    assert_eq!(
        judged(&rule(json!({ "range": { "min": 0, "min_inclusive": false, "max": 10 } })), facts.clone()),
        json!([0, 20])
    );
    assert_eq!(judged(&rule(json!({ "ranges": [{ "max": 0 }, { "min": 10 }] })), facts.clone()), json!([5]));
    assert_eq!(
        judged(&rule(json!({ "range": { "max": 10 }, "role_ref": role("scores.score") })), facts),
        "pass"
    );
}

#[test]
fn a_value_rule_reaches_the_entities_that_the_type_identifies() {
    let rule = json!({ "type": "value", "object_type": "badge", "range": { "max": 100 } });
    assert_eq!(judged(&rule, json!({ "leads": [[999, "a"]] })), json!([999]));
    assert_eq!(judged(&rule, json!({ "uses": [["a", "b"]] })), "vacuous");
}

#[test]
fn dates_have_an_order_and_text_has_none() {
    let range = |of: &str, min: &str| json!({ "type": "value", "object_type": of, "range": { "min": min } });
    let facts = json!({ "joined": [[1, "2019-12-31"], [2, "2020-01-01"]], "uses": [["a", "b"]] });
    assert_eq!(judged(&range("day", "2020-01-01"), facts.clone()), json!(["2019-12-31"]));
    assert_eq!(judged(&range("module", "a"), facts), "bound-type-mismatch");
}

#[test]
fn integers_are_exact_at_any_size() {
    let rule = json!({ "in": "scores", "type": "uniqueness", "roles": ["score"] });
    let head = |second: &str| {
        let facts = format!(
            r#"[{{"person": 1, "score": 123456789012345678901234567890}}, {{"person": 2, "score": {second}}}]"#
        );
        let text = format!(
            r#"{{"population": {{"model": "m", "source": "fixture"}}, "facts": {{"scores": {facts}}}}}"#
        );
        Project::new(std::slice::from_ref(&rule), json!({})).with("head.json", text).text("--format json")
    };
    assert_eq!(head("123456789012345678901234567891").exit, 0);
    assert_eq!(
        head("123456789012345678901234567890")
            .stdout
            .matches("\"score\": 123456789012345678901234567890")
            .count(),
        2
    );
}

#[test]
fn cardinality_can_fail_with_nothing_to_list() {
    let rule =
        |bound| json!({ "type": "cardinality", "scope": "object", "object_type": "manager", "bound": bound });
    assert_eq!(
        judged(&rule(json!({ "max": 1 })), json!({ "leads": [[1, "a"], [1, "b"]], "manager": [2] })),
        json!([1, 2])
    );
    assert_eq!(judged(&rule(json!({ "min": 1 })), json!({})), json!([]));
    assert_eq!(judged(&rule(json!({ "max": 1 })), json!({})), "vacuous");
    let of_role = json!({ "type": "cardinality", "scope": "role", "role_ref": role("leads.manager"), "bound": { "max": 1 } });
    assert_eq!(judged(&of_role, json!({ "leads": [[1, "a"], [1, "b"]], "manager": [2] })), "pass");
}

#[test]
fn each_ring_variant_lists_its_own_rows() {
    let facts = json!({ "uses": [["a", "b"], ["b", "a"], ["b", "c"], ["c", "c"], ["b", "c"]] });
    let ring =
        |variant: &str| judged(&json!({ "in": "uses", "type": "ring", "variant": variant }), facts.clone());
    assert_eq!(ring("irreflexive"), json!([["c", "c"]]));
    assert_eq!(ring("asymmetric"), json!([["a", "b"], ["b", "a"], ["c", "c"]]));
    assert_eq!(ring("antisymmetric"), json!([["a", "b"], ["b", "a"]]));
    assert_eq!(ring("symmetric"), json!([["b", "c"]]));
    assert_eq!(ring("acyclic"), json!([["a", "b"], ["b", "a"], ["c", "c"]]));
    assert_eq!(ring("intransitive"), json!([["b", "c", "c"], ["c", "c", "c"]]));
    assert_eq!(ring("transitive"), json!([["a", "b", "a"], ["a", "b", "c"], ["b", "a", "b"]]));
    assert_eq!(ring("reflexive"), json!([["a"], ["b"]]));
    assert_eq!(ring("purely-reflexive"), json!([["a", "b"], ["b", "a"], ["b", "c"]]));
    assert_eq!(ring("symmetric-irreflexive"), json!([["b", "c"], ["c", "c"]]));
    assert_eq!(ring("symmetric-intransitive"), json!([["b", "c"], ["b", "c", "c"], ["c", "c", "c"]]));
    assert_eq!(
        ring("asymmetric-intransitive"),
        json!([["a", "b"], ["b", "a"], ["c", "c"], ["b", "c", "c"], ["c", "c", "c"]])
    );
}

#[test]
fn set_comparisons() {
    let facts = json!({ "writes": [[1, "a"], [2, "a"]], "reviews": [[2, "b"], [3, "b"]] });
    let (a, b) = ([role("writes.person")], [role("reviews.person")]);
    assert_eq!(
        judged(&json!({ "type": "subset", "subset_role_seq": a, "superset_role_seq": b }), facts.clone()),
        json!([[1]])
    );
    assert_eq!(
        judged(&json!({ "type": "equality", "role_seq_a": a, "role_seq_b": b }), facts.clone()),
        json!([[1], [3]])
    );
    assert_eq!(
        judged(&json!({ "type": "exclusion", "role_seq_a": a, "role_seq_b": b }), facts),
        json!([[2]])
    );
}

#[test]
fn a_partition_is_exclusive_exhaustive_or_both() {
    let rule = |flags| {
        with(
            &json!({ "type": "subtype-partition", "supertype": "person", "subtypes": ["manager", "engineer"] }),
            flags,
        )
    };
    let facts = json!({ "manager": [1, 2], "engineer": [2], "away": [[3]] });
    assert_eq!(judged(&rule(json!({ "exclusive": true })), facts.clone()), json!([[2]]));
    assert_eq!(judged(&rule(json!({ "exhaustive": true })), facts.clone()), json!([[3]]));
    assert_eq!(
        judged(&rule(json!({ "exclusive": true, "subtypes": ["module"] })), facts),
        "subtype-derivation-only"
    );
}

#[test]
fn a_role_is_compared_with_a_role_or_a_literal() {
    let facts =
        json!({ "scores": [[1, 5], [2, 50]], "aims": [[1, 10], [2, 10]], "joined": [[1, "2020-01-01"]] });
    let inline = |of: &str, a: Json, b: Json| {
        judged(
            &json!({ "in": of, "type": "value-comparison", "operator": "<", "role_a": a, "role_b": b }),
            facts.clone(),
        )
    };
    assert_eq!(inline("scores", json!({ "role": "score" }), json!({ "literal": 10 })), json!([[50, 10]]));
    assert_eq!(inline("scores", json!("10"), json!("score")), json!([[10, 5]]));
    assert_eq!(inline("scores", json!("person"), json!("score")), "pass");
    assert_eq!(inline("scores", json!("person"), json!({ "literal": 1.5 })), "literal-type-ambiguous");
    assert_eq!(inline("joined", json!("day"), json!("today()")), "no-reference-clock");
    assert_eq!(inline("joined", json!("day"), json!("person")), "values-not-comparable");
    let joined = json!({ "type": "value-comparison", "operator": "<", "role_a": role("scores.score"), "role_b": role("aims.goal") });
    assert_eq!(judged(&joined, facts), json!([[50, 10]]));
}

#[test]
fn prose_and_anchors_are_never_passed() {
    let facts = json!({ "uses": [["a", "b"]] });
    assert_eq!(
        judged(&json!({ "type": "textual", "expression": "Be kind." }), facts.clone()),
        "textual-not-mechanical"
    );
    assert_eq!(judged(&json!({ "in": "uses", "type": "anchored" }), facts), "anchor-sidecar-absent");
}
