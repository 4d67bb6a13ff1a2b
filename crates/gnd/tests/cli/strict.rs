//! Passes without subjects, with and without `--strict`.

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_has, with};
use crate::support::{atom, compare, role};

/// The rule passes on `hollow` with a note, is vacuous there under `--strict`, and passes either way on `real`.
#[track_caller]
fn assert_hollow(rule: Json, hollow: Json, real: Json) {
    let real = Project::new(std::slice::from_ref(&rule), with(&hollow, real));
    assert_eq!((real.text("--strict").exit, real.text("").stdout.contains("note:")), (0, false));

    let hollow = Project::new(&[rule], hollow);
    assert_eq!(
        [&hollow.report("")["verdicts"][0]["verdict"], &hollow.report("--strict")["verdicts"][0]["verdict"]],
        ["pass", "vacuous"]
    );
    assert_eq!(["", "--strict", "--strict --allow-vacuous"].map(|flags| hollow.text(flags).exit), [0, 2, 0]);
    assert_has(&hollow.text("").stdout, "passed with no subjects");
    assert_has(&hollow.text("--verbose").stdout, "\n    subjects: 0\n");
}

#[test]
fn a_guarded_rule_without_bindings() {
    let consequent = json!({ "comparison": compare("$p", ">", 0) });
    let rule = json!({ "type": "guarded", "antecedent": [atom("writes", json!(["$p", "coer"]))], "consequent": consequent });
    assert_hollow(rule, json!({ "writes": [[1, "core"]] }), json!({ "writes": [[1, "coer"]] }));
}

#[test]
fn a_subset_of_nothing() {
    let rule = json!({ "type": "subset", "subset_role_seq": [role("away.person")], "superset_role_seq": [role("writes.person")] });
    assert_hollow(rule, json!({ "writes": [[1, "a"]] }), json!({ "away": [[1]] }));
}

#[test]
fn a_mandatory_role_that_is_the_only_source_of_its_instances() {
    assert_hollow(
        json!({ "in": "away", "type": "mandatory", "role": "person" }),
        json!({ "away": [[1]] }),
        json!({ "person": [1] }),
    );
}

#[test]
fn a_model_without_rules() {
    let project = Project::new(&[], json!({ "away": [[1]] }));
    assert_eq!([project.text("").exit, project.text("--strict").exit], [0, 2]);
    assert_has(&project.text("").stdout, "note: the model has no rules");
}
