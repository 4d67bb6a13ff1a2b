//! Two spellings of one instant, in a model. `properties` holds every family to that.

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_has, finding};
use crate::support::{atom, compare, model, population, role};

const UTC: &str = "2026-03-01T08:00Z";
const PARIS: &str = "2026-03-01T09:00:00+01:00";
const LIMA: &str = "2026-03-01T03:00:00.000-05:00";

/// Its modules are moments.
fn timed(mut model: Json, facts: Json) -> Project {
    model["object_types"][0]["primitive"] = json!("DateTime");
    Project::empty().with_json("model.json", &model).with_json("head.json", &population(&facts))
}

fn judged(rule: Json, facts: Json) -> Json {
    finding(&timed(model(&[rule]), facts).report("--rule-ids")["verdicts"][0])
}

#[test]
fn rows_keys_and_places_keep_the_spelling_of_their_own_fact() {
    let rule = json!({ "in": "writes", "id": "once", "type": "uniqueness", "roles": ["module"] });
    let project = timed(model(&[rule]), json!({ "writes": [[1, PARIS], [1, UTC], [2, LIMA]] }))
        .with_base(json!({ "writes": [[1, PARIS], [2, UTC]] }));
    let verdict = &project.report("--baseline base.json")["verdicts"][0];
    let rows = [(1, UTC), (1, PARIS), (2, LIMA)]
        .map(|(person, module)| json!({ "person": person, "module": module }));
    assert_eq!(verdict["offending_facts"], json!(rows));
    assert_eq!(verdict["row_novelty"], json!(["new", "standing", "new"]));
    assert_eq!(project.text("").stdout.matches("- head.json:").count(), 3);
}

#[test]
fn a_literal_is_its_instant_and_lends_no_row_its_spelling() {
    let facts = || json!({ "writes": [[1, PARIS], [2, LIMA]] });
    let range = |min_inclusive| json!({ "type": "value", "object_type": "module", "range": { "min": UTC, "min_inclusive": min_inclusive } });
    assert_eq!([true, false].map(|it| judged(range(it), facts())), [json!("pass"), json!([LIMA, PARIS])]);
    let unequal = json!({ "in": "writes", "type": "value-comparison", "operator": "!=", "role_a": { "literal": UTC }, "role_b": "module" });
    assert_eq!(judged(unequal, json!({ "writes": [[1, PARIS]] })), json!([[UTC, PARIS]]));
    let consequent = json!({ "comparison": compare("$m", "not in", json!([UTC])) });
    let guarded = json!({ "type": "guarded", "antecedent": [atom("writes", json!([1, "$m"]))], "consequent": consequent });
    assert_eq!(judged(guarded, facts()), json!([{ "$m": PARIS }]));
}

#[test]
fn an_exists_orders_moments_in_time() {
    let exists =
        json!({ "atoms": [atom("reviews", json!(["$p", "$r"]))], "where": [compare("$r", "<", "$w")] });
    let rule = json!({ "type": "guarded", "antecedent": [atom("writes", json!(["$p", "$w"]))], "consequent": { "exists": exists } });
    let facts =
        json!({ "writes": [[1, PARIS], [2, UTC]], "reviews": [[1, LIMA], [2, "2026-03-01T08:59+01:00"]] });
    assert_eq!(judged(rule, facts), json!([{ "$p": 1, "$w": PARIS }]));
}

#[test]
fn a_derived_fact_is_claimed_in_any_spelling() {
    let mut model = model(&[]);
    model["fact_types"][2]["derivation"] = json!("derived");
    model["fact_types"][2]["derivation_rule"] =
        json!({ "body": [atom("writes", json!(["$p", "$m"]))], "head": { "person": "$p", "module": "$m" } });
    let project = timed(model, json!({ "writes": [[1, PARIS]], "reviews": [[1, LIMA], [2, UTC]] }));
    let text = project.text("").stdout;
    assert_has(&text, "but 1 fact does not follow\n");
    assert_has(&text, &format!("does not follow: 2 reviews {UTC}"));
}

#[test]
fn text_and_a_time_without_an_offset_stay_apart() {
    let rule = json!({ "type": "exclusion", "role_seq_a": [role("writes.module")], "role_seq_b": [role("reviews.module")] });
    let facts = |other| json!({ "writes": [[1, UTC]], "reviews": [[1, other]] });
    assert_eq!(
        [PARIS, "2026-03-01T08:00"].map(|it| judged(rule.clone(), facts(it))),
        [json!([[UTC]]), json!("pass")]
    );
    assert_eq!(crate::project::judged(&rule, facts(PARIS)), "pass");
}
