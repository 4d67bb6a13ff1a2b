//! Redaction and report version 9.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::formats::FORMATS;
use crate::project::{Project, acyclic, each};
use crate::support::{atom, compare, items, model, population, role, with_fact_type, with_rows};

const SECRET: &str = "swordfish";
const SECRET_NUMBER: u64 = 8_675_309;

/// Redacts `uses`, and the person of `away`.
fn redacted(mut model: Json) -> Json {
    model["fact_types"][0]["redact"] = json!(true);
    model["fact_types"][6]["roles"][0]["redact"] = json!(true);
    model
}

/// Every family, broken or left undecided by a secret: in its own role, or met as an instance of its type.
fn every_family() -> Vec<Json> {
    let (user, used, away) = (role("uses.user"), role("uses.used"), role("away.person"));
    let guarded = |of: Json, consequent: Json| json!({ "type": "guarded", "antecedent": [of], "consequent": consequent });
    let (any_use, written, none) =
        (atom("uses", json!(["$a", "$b"])), atom("writes", json!([1, "$a"])), json!({ "max": 0 }));
    vec![
        acyclic(),
        json!({ "in": "uses", "type": "uniqueness", "roles": ["user"] }),
        json!({ "in": "uses", "type": "frequency", "scope": "internal", "roles": ["user"], "bound": none }),
        json!({ "in": "uses", "type": "value-comparison", "operator": "!=", "role_a": "user", "role_b": "used" }),
        json!({ "in": "writes", "type": "mandatory", "role": "module" }),
        json!({ "in": "writes", "type": "value", "object_type": "module", "allowed": ["open"] }),
        json!({ "type": "value", "object_type": "module", "range": { "min": "a" } }),
        json!({ "type": "uniqueness", "scope": "external", "role_refs": [user, used] }),
        json!({ "type": "mandatory-disjunctive", "role_refs": [role("writes.module"), role("reviews.module")] }),
        json!({ "type": "exclusive-or", "role_seqs": [[role("writes.person")], [role("scores.person")]] }),
        json!({ "type": "subset", "subset_role_seq": [away], "superset_role_seq": [role("writes.person")] }),
        json!({ "type": "equality", "role_seq_a": [role("writes.module")], "role_seq_b": [user] }),
        json!({ "type": "exclusion", "role_seq_a": [user], "role_seq_b": [used] }),
        json!({ "type": "cardinality", "scope": "object", "object_type": "badge", "bound": none }),
        json!({ "type": "subtype-partition", "supertype": "person", "subtypes": ["manager"], "exhaustive": true }),
        guarded(any_use.clone(), json!({ "atom": written })),
        guarded(any_use.clone(), json!({ "absence": any_use })),
        guarded(any_use.clone(), json!({ "comparison": compare("$a", "<", "$b") })),
        guarded(
            any_use.clone(),
            json!({ "any_of": [{ "atom": written }, { "comparison": compare("$a", "=", "x") }] }),
        ),
        guarded(any_use, json!({ "exists": { "atoms": [written] } })),
        guarded(
            atom("away", json!(["$p"])),
            json!({ "comparison": compare(json!({ "fn": "mod", "args": ["$p", 0] }), "=", 0) }),
        ),
    ]
}

#[verdict::test]
fn a_secret_that_breaks_every_family_is_in_no_output(v: &Verdict) {
    let tenfold = json!({ "body": [atom("away", json!(["$p"]))], "head": { "a": { "fn": "mul", "args": ["$p", 10] } } });
    let model = with_fact_type(
        redacted(model(&every_family())),
        "tenfold",
        &["person"],
        json!({ "derivation": "semiderived", "derivation_rule": tenfold }),
    );
    let facts = json!({ "uses": [[SECRET, SECRET], [SECRET, SECRET]], "away": [[SECRET_NUMBER]], "writes": [[1, "open"]] });
    let header = "population: { model: m, source: fixture }\nfacts:\n  uses:\n";
    let project = Project::empty()
        .with_json("model.json", &model)
        .with_json("all/head.json", &with_rows(population(&facts), "tenfold", json!([])))
        .with(
            "all/spilt.yaml",
            format!("{header}  - {{ user: a, {SECRET}, used: [{SECRET}] }}\n  {SECRET}: []\n"),
        )
        .with("all/twice.yaml", format!("{header}  - {{ user: {SECRET}, user: {SECRET} }}\n"))
        .with("all/tagged.yaml", format!("{header}  - {{ user: !{SECRET} a }}\n"))
        .with("all/cut.json", format!(r#"{{"facts": {{"uses": [{{"user": "{SECRET}"#));

    let report = project.json("check model.json all/head.json");
    let is_broken = |verdict: &&Json| verdict["verdict"] == "fail" || verdict["verdict"] == "unchecked";
    v.min(22).p_all(
        "the secret breaks every rule",
        items(&report["verdicts"]).iter().chain(items(&report["derivations"])),
        is_broken,
    );
    let targets = [
        "all/head.json",
        "all/spilt.yaml",
        "all/twice.yaml",
        "all/tagged.yaml",
        "all/cut.json",
        "--populations all",
    ];
    let commands = || {
        targets.iter().flat_map(|target| {
            let formats = if target.starts_with("--") { &FORMATS[..2] } else { &FORMATS[..] };
            formats.iter().map(move |format| format!("check model.json {target} --verbose --format {format}"))
        })
    };
    let shows_it = |command: &str| {
        let run = project.run(command);
        [SECRET, &SECRET_NUMBER.to_string()]
            .iter()
            .any(|secret| run.stdout.contains(secret) || run.stderr.contains(secret))
    };
    v.p_none("no output shows it", commands(), |command| shows_it(command));
    let as_text = targets.map(|target| format!("check model.json {target} --unredacted"));
    let in_each_format =
        FORMATS.map(|format| format!("check model.json all/head.json --unredacted --format {format}"));
    v.p_all("each would under --unredacted", as_text.into_iter().chain(in_each_format), |command| {
        shows_it(command)
    });
}

#[test]
fn a_marker_names_the_roles_and_open_values_stay() {
    let rules = [acyclic(), json!({ "in": "writes", "type": "mandatory", "role": "module" })];
    let facts = json!({ "uses": [[SECRET, SECRET], ["open", "open"]], "reviews": [[1, "open"]], "writes": [[1, "other"]] });
    let project = Project::new(&[], facts).with_json("model.json", &redacted(model(&rules)));
    let (report, marker) = (project.report(""), |roles: &[&str]| json!({ "redacted": true, "roles": roles }));
    assert_eq!(json!([report["schema_version"], report["redaction"]["mode"]]), json!([9, "applied"]));
    assert_eq!(
        each(&report["verdicts"], "offending_facts"),
        json!([[marker(&["uses.used", "uses.user"])], ["open", marker(&["uses.used"])]])
    );
    assert_eq!(project.report("--unredacted")["verdicts"][1]["offending_facts"], json!(["open", SECRET]));
    assert_eq!(
        project.text("").stdout.lines().next(),
        Some("REDACTION applied: away.person, uses.used, uses.user")
    );

    let refused = project.json("check model.json gone.json --allow-vacuous");
    assert_eq!(
        json!([refused["schema_version"], each(&refused["issues"], "rule_id")]),
        json!([9, ["check:rule-ids-unsupported"]])
    );
}
