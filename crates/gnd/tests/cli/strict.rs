//! Passes without subjects, with and without `--strict`.

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_has, with};
use crate::support::{atom, compare, role};

/// The rule is vacuous on `hollow`, which says `why`, and passes once that has the facts of `real`.
#[track_caller]
fn assert_hollow(rule: Json, hollow: Json, why: &str, real: Json) {
    let real = Project::new(std::slice::from_ref(&rule), with(&hollow, real));
    assert_eq!((real.text("--strict").exit, real.text("").stdout.contains("note:")), (0, false));

    let hollow = Project::new(&[rule], hollow);
    assert_eq!(["", "--allow-vacuous"].map(|flags| hollow.text(flags).exit), [2, 0]);
    assert_has(&hollow.text("").stdout, why);
}

#[test]
fn a_guarded_rule_with_an_atom_that_matches_nothing() {
    let consequent = json!({ "comparison": compare("$p", ">", 0) });
    let rule = json!({ "type": "guarded", "antecedent": [atom("writes", json!(["$p", "coer"]))], "consequent": consequent });
    assert_hollow(
        rule,
        json!({ "writes": [[1, "core"]] }),
        "no fact says that $p writes coer",
        json!({ "writes": [[1, "coer"]] }),
    );
}

#[test]
fn a_subset_of_nothing() {
    let rule = json!({ "type": "subset", "subset_role_seq": [role("away.person")], "superset_role_seq": [role("writes.person")] });
    assert_hollow(rule, json!({ "writes": [[1, "a"]] }), "there is no person in", json!({ "away": [[1]] }));
}

#[test]
fn a_mandatory_role_that_is_the_only_source_of_its_instances() {
    assert_hollow(
        json!({ "in": "away", "type": "mandatory", "role": "person" }),
        json!({ "away": [[1]] }),
        "is known only by playing the role",
        json!({ "person": [1] }),
    );
}

#[test]
fn a_model_without_rules() {
    let project = Project::new(&[], json!({ "away": [[1]] }));
    assert_eq!([project.text("").exit, project.text("--allow-vacuous").exit], [2, 0]);
    assert_has(&project.text("").stdout, "note: the model has no rules");
}

#[test]
fn an_exclusion_or_an_absence_over_a_fact_type_that_nothing_is_said_of() {
    let absence = json!({ "absence": atom("away", json!(["$p"])) });
    let guarded = |consequent| json!({ "type": "guarded", "antecedent": [atom("writes", json!(["$p", "$m"]))], "consequent": consequent });
    let either = guarded(json!({ "any_of": [absence, { "comparison": compare("$p", ">", 5) }] }));
    let exclusion = json!({ "type": "exclusion", "role_seq_a": [role("writes.person")], "role_seq_b": [role("away.person")] });
    let hollow = json!({ "writes": [[1, "a"]], "uncovered": ["away"] });
    let why = "`away` has no facts, and is not in the population's `covers`";
    assert_hollow(exclusion, hollow.clone(), why, json!({ "uncovered": [] }));
    assert_hollow(guarded(absence), hollow.clone(), why, json!({ "away": [[2]] }));
    assert_hollow(either, hollow, why, json!({ "writes": [[6, "a"]] }));
}

#[test]
fn a_ban_that_holds_passes_unless_the_check_is_strict() {
    let antecedent = [atom("writes", json!(["$p", "core"])), atom("away", json!(["$p"]))];
    let rule = json!({ "type": "guarded", "antecedent": antecedent, "consequent": { "comparison": compare("$p", "<", 0) } });
    let project = Project::new(&[rule], json!({ "writes": [[1, "core"]], "away": [[2]] }));
    assert_eq!(["", "--strict", "--strict --allow-vacuous"].map(|flags| project.text(flags).exit), [0, 2, 0]);
    assert_has(&project.text("").stdout, "passed with no subjects");
    assert_has(&project.text("--verbose").stdout, "\n    subjects: 0\n");
}
