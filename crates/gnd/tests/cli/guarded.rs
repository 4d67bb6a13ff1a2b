//! Guarded rules: joins, terms, `exists`, filters, `any_of` and `in`.

use serde_json::{Value as Json, json};

use crate::project::{Project, assert_has, judged, opaque, with};
use crate::support::{atom, compare};

/// For each `$p` that scores `$n`.
fn for_scores(consequent: Json) -> Json {
    json!({ "type": "guarded", "antecedent": [atom("scores", json!(["$p", "$n"]))], "consequent": consequent })
}

fn at_least(score: i32) -> Json {
    json!({ "comparison": compare("$n", ">=", score) })
}

fn call(function: &str, arguments: Json) -> Json {
    json!({ "fn": function, "args": arguments })
}

fn is_away() -> Json {
    atom("away", json!(["$p"]))
}

#[test]
fn a_fact_is_required_or_forbidden() {
    let facts = json!({ "scores": [[1, 5], [2, 6]], "away": [[1]], "uncovered": ["away"] });
    assert_eq!(
        judged(&for_scores(json!({ "atom": is_away() })), facts.clone()),
        json!([{ "$p": 2, "$n": 6 }])
    );
    assert_eq!(judged(&for_scores(json!({ "absence": is_away() })), facts), json!([{ "$p": 1, "$n": 5 }]));
}

#[test]
fn literals_and_repeated_variables_select_facts() {
    let antecedent = [atom("uses", json!(["$m", "$m"])), atom("writes", json!([7, "$m"]))];
    let rule = json!({ "type": "guarded", "antecedent": antecedent, "consequent": { "atom": atom("reviews", json!([7, "$m"])) } });
    let facts =
        json!({ "uses": [["a", "a"], ["b", "a"], ["c", "c"]], "writes": [[7, "a"], [7, "b"], [8, "c"]] });
    assert_eq!(judged(&rule, facts.clone()), json!([{ "$m": "a" }]));
    assert_eq!(judged(&rule, with(&facts, json!({ "writes": [] }))), "vacuous");
}

#[test]
fn unlinked_atoms_are_never_crossed() {
    let rule = with(
        &for_scores(at_least(0)),
        json!({ "antecedent": [atom("scores", json!(["$p", "$n"])), atom("away", json!(["$q"]))] }),
    );
    assert_eq!(judged(&rule, json!({ "scores": [[1, 5]], "away": [[1]] })), "join-disconnected");
}

#[test]
fn exact_functions_do_not_round() {
    let holds = |left: Json, right: Json| {
        judged(
            &for_scores(json!({ "comparison": compare(left, "=", right) })),
            json!({ "scores": [[7, 2.5]] }),
        )
    };
    assert_eq!(holds(call("sub", json!([call("add", json!([1e300, "$n"])), 1e300])), json!(2.5)), "pass");
    assert_eq!(holds(call("mod", json!([call("neg", json!(["$p"])), 3])), json!(2)), "pass");
    assert_eq!(holds(call("round", json!(["$n", 0])), json!(2)), "pass");
    assert_eq!(
        holds(call("mul", json!([call("floor", json!(["$n"])), call("ceil", json!(["$n"]))])), json!(6)),
        "pass"
    );
    assert_eq!(holds(call("floor", json!([call("haversine", json!([0, 0, 0, 1]))])), json!(111)), "pass");
    assert_eq!(
        holds(call("sqrt", json!([call("abs", json!([-6.25]))])), json!(2)),
        json!([{ "$p": 7, "$n": 2.5 }])
    );
}

#[test]
fn a_term_without_a_value_outranks_a_violation() {
    let rule = |term| for_scores(json!({ "comparison": compare(term, ">", 100) }));
    let facts = json!({ "scores": [[0, 0], [1, -1], [2, 4]] });
    assert_eq!(judged(&rule(call("div", json!([1, "$n"]))), facts.clone()), "term:div-zero");
    assert_eq!(judged(&rule(call("mod", json!([1, "$p"]))), facts.clone()), "term:mod-zero");
    assert_eq!(judged(&rule(call("sqrt", json!(["$n"]))), facts), "term:sqrt-negative");
}

#[test]
fn exists_needs_one_joint_witness() {
    let atoms = [atom("writes", json!(["$p", "$m"])), atom("reviews", json!(["$q", "$m"]))];
    let rule = for_scores(json!({ "exists": { "atoms": atoms, "where": [compare("$q", "!=", "$p")] } }));
    let facts = json!({ "scores": [[1, 5], [2, 5]], "writes": [[1, "a"], [2, "b"]], "reviews": [[1, "a"], [1, "b"]] });
    assert_eq!(judged(&rule, facts.clone()), json!([{ "$p": 1, "$n": 5 }]));
    assert_eq!(
        judged(&rule, with(&facts, json!({ "uncovered": ["reviews"] }))),
        "guarded-exists-coverage-missing"
    );
}

#[test]
fn filters_narrow_the_bindings() {
    let filters = json!({ "negate": [is_away()], "where": [compare("$n", "not in", json!([0, 1]))] });
    let rule = with(&for_scores(at_least(18)), filters);
    assert_eq!(
        judged(&rule, json!({ "scores": [[1, 5], [2, 1.0], [3, 7], [4, 20]], "away": [[1]] })),
        json!([{ "$p": 3, "$n": 7 }])
    );
    assert_eq!(judged(&rule, json!({ "scores": [[1, 5], [4, 20]], "away": [[1]] })), "pass");
}

#[test]
fn filters_that_remove_every_binding_are_vacuous() {
    let facts = json!({ "scores": [[1, 5]], "away": [[1]] });
    assert_eq!(
        judged(&with(&for_scores(at_least(0)), json!({ "negate": [is_away()] })), facts.clone()),
        "vacuous"
    );
    assert_eq!(
        judged(&with(&for_scores(at_least(0)), json!({ "where": [compare("$n", ">", 5)] })), facts),
        "vacuous"
    );
}

#[test]
fn a_binding_that_a_filter_can_neither_keep_nor_remove_is_unchecked() {
    let negated = with(&for_scores(at_least(0)), json!({ "negate": [is_away()] }));
    let facts = |away: Json| json!({ "scores": [[1, 5]], "away": [[away]], "uncovered": ["away"] });
    assert_eq!(judged(&negated, facts(json!(2))), "guarded-negate-coverage-missing");
    assert_eq!(judged(&negated, facts(json!(1))), "vacuous");
    assert_eq!(judged(&negated, with(&facts(opaque()), json!({ "uncovered": [] }))), "opaque-value");

    let divides = compare(call("div", json!([1, "$n"])), ">", 0);
    let facts = json!({ "scores": [[1, 0], [2, 4]] });
    assert_eq!(
        judged(&with(&for_scores(at_least(0)), json!({ "where": [divides] })), facts.clone()),
        "term:div-zero"
    );
    assert_eq!(
        judged(&with(&for_scores(at_least(0)), json!({ "where": [divides, compare("$n", "!=", 0)] })), facts),
        "pass"
    );
}

#[test]
fn one_true_alternative_suffices() {
    let rule = for_scores(json!({ "any_of": [at_least(18), { "atom": is_away() }] }));
    assert_eq!(
        judged(&rule, json!({ "scores": [[1, 20], [2, 5], [3, 5]], "away": [[2]] })),
        json!([{ "$p": 3, "$n": 5 }])
    );
}

#[test]
fn an_undecidable_alternative_matters_only_if_none_is_true() {
    let writes = json!({ "exists": { "atoms": [atom("writes", json!(["$p", "$m"]))] } });
    let rule = for_scores(json!({ "any_of": [writes, at_least(18)] }));
    assert_eq!(judged(&rule, json!({ "scores": [[1, 20]], "uncovered": ["writes"] })), "pass");
    assert_eq!(
        judged(&rule, json!({ "scores": [[1, 20], [2, 5]], "uncovered": ["writes"] })),
        "guarded-disjunction-undecidable"
    );

    let rule = for_scores(json!({ "any_of": [{ "absence": is_away() }, at_least(18)] }));
    assert_eq!(
        judged(&rule, json!({ "scores": [[1, 5]], "away": [[opaque()]] })),
        "guarded-disjunction-undecidable"
    );
}

#[test]
fn a_fact_that_is_there_suffices_whatever_else_is_unknown() {
    let facts = json!({ "scores": [[1, 5]], "away": [[1], [opaque()]], "writes": [[1, "a"]], "reviews": [[opaque(), "a"]], "uncovered": ["writes"] });
    let or_adult = |alternative: Json| {
        judged(&for_scores(json!({ "any_of": [at_least(18), alternative] })), facts.clone())
    };
    assert_eq!(or_adult(json!({ "atom": is_away() })), "pass");
    assert_eq!(or_adult(json!({ "exists": { "atoms": [atom("writes", json!(["$p", "$m"]))] } })), "pass");
    let another =
        json!({ "atoms": [atom("reviews", json!(["$q", "$m"]))], "where": [compare("$q", "!=", "$p")] });
    assert_eq!(or_adult(json!({ "exists": another })), "guarded-disjunction-undecidable");
}

#[test]
fn a_list_may_hold_dates_and_any_spelling_of_a_number() {
    let exists = json!({ "atoms": [atom("joined", json!(["$p", "$d"]))], "where": [compare("$d", "in", json!(["2024-01-05"]))] });
    let facts = json!({ "scores": [[1, 5]], "joined": [[1, "2024-01-05"]] });
    assert_eq!(judged(&for_scores(json!({ "exists": exists })), facts.clone()), "pass");
    assert_eq!(
        judged(&for_scores(json!({ "comparison": compare("$p", "in", json!([1.0])) })), facts),
        "pass"
    );
}

#[test]
fn in_and_not_in_compare_by_value_wherever_terms_are_compared() {
    let facts = json!({ "scores": [[1, 1.0], [2, 3]], "aims": [[1, 4], [2, 5]] });
    let consequent =
        |left: Json, operator| for_scores(json!({ "comparison": compare(left, operator, json!([1, 2])) }));
    assert_eq!(judged(&consequent(json!("$n"), "in"), facts.clone()), json!([{ "$p": 2, "$n": 3 }]));
    assert_eq!(judged(&consequent(json!("$n"), "not in"), facts.clone()), json!([{ "$p": 1, "$n": 1 }]));
    assert_eq!(
        judged(&consequent(call("sub", json!(["$n", 1])), "in"), facts.clone()),
        json!([{ "$p": 1, "$n": 1 }])
    );
    let exists = json!({ "exists": { "atoms": [atom("aims", json!(["$p", "$g"]))], "where": [compare("$g", "in", json!([4]))] } });
    assert_eq!(judged(&for_scores(exists), facts), json!([{ "$p": 2, "$n": 3 }]));
}

#[test]
fn a_join_past_its_budget_is_unchecked_and_names_the_flag() {
    let antecedent = [atom("writes", json!(["$p", "$m"])), atom("writes", json!(["$q", "$m"]))];
    let rule = json!({ "type": "guarded", "antecedent": antecedent, "consequent": { "comparison": compare("$p", ">=", 0) } });
    let project = Project::new(
        &[rule],
        json!({ "writes": (0..100).map(|person| json!([person, "a"])).collect::<Json>() }),
    );
    let run = project.text("--max-join-rows 1000");
    assert_eq!((run.exit, project.text("").exit), (4, 0));
    assert_has(&run.stdout, "--max-join-rows");
}
