//! Rule files as people mistype them.

use verdict::Verdict;

use super::{assert_refused, project, rules};
use crate::project::{Project, assert_has, checkout, schema};

const TABLE: &str = "id,status\n";

/// Each case is settings, a rule, and what the error must say.
fn all_are_refused(v: &Verdict, cases: &[(&str, &str, &str)]) {
    v.p_all("each exits 3 with its place, cause and fix", cases, |(settings, rule, said)| {
        let run = project(settings, rule, TABLE).run("check --allow-vacuous");
        run.exit == 3 && ["gnd.yaml:", "= help: ", said].iter().all(|part| run.stderr.contains(part))
    });
}

#[verdict::test]
fn a_misspelt_column_is_never_a_pass_even_without_rows(v: &Verdict) {
    let places = [
        ("", "unique: stauts"),
        ("", "required: id, where: stauts is null"),
        ("", "references: { id: t.stauts }"),
        ("", "aggregate: { check: count(stauts) > 0 }"),
        ("key: stauts", "count: { per: id, max: 1 }"),
        ("types: { stauts: text }", "unique: id"),
        ("edge: [id, stauts]", "acyclic: true"),
    ];
    all_are_refused(v, &places.map(|(settings, rule)| (settings, rule, "did you mean `status`?")));
    assert_refused(
        &project("", "required: north", "id,shop\n1,north\n2,south\n"),
        "",
        &["has no column `north`"],
    );
}

#[verdict::test]
fn faults_of_shape(v: &Verdict) {
    all_are_refused(
        v,
        &[
            ("", "uniqe: id", "did you mean `unique`?"),
            ("", "remedy: none", "has no kind"),
            ("", "check: id in (1,2)", "a comma ends a value"),
            ("", "unique: true", "name the column"),
            ("max_shrink: 0.2", "unique: id", "`100%`"),
            ("", "unique: id, required: id", "both `unique` and `required`"),
            ("", "unique: id, indirect: true", "means nothing for `unique`"),
            ("", "unique: [id, ID]", "given twice"),
            ("", "references: { id: tt.id }", "did you mean `t`?"),
            ("", "references: { id: t }", "`facts.column`"),
            ("", "count: { per: id }", "no bound"),
            ("", "count: { per: id, min: 3, max: 2 }", "swap"),
            ("", "acyclic: true", "`edge` names the two columns"),
            ("", "acyclic: false", "checks nothing"),
            ("", "acyclic: { between: a }", "\"a.*\""),
            ("", "layers: [a]", "2 or more layers"),
            ("", "forbid: { from: '!a', to: b }", "only takes nodes out"),
            ("", "layers: [a, b], allow_unmatched: c", "no pattern of this rule"),
            ("max_shrink: 20", "unique: id", "`100%`"),
            ("missing: [NULL]", "unique: id", "in quotes"),
            ("date_format: dd/mm/yyyy", "unique: id", "strftime"),
            ("encoding: ansi", "unique: id", "windows-1252"),
        ],
    );
}

#[verdict::test]
fn faults_in_expressions(v: &Verdict) {
    let (deep, long, repeated) = (
        "(".repeat(900),
        "id + ".repeat(900),
        (0..30).fold("id".to_owned(), |inner, _| format!("({inner}) between true and true")),
    );
    let huge = "id > 0 or ".repeat(100_000);
    let rules = [
        ("status = open", "'single quotes'"),
        ("status = \"open\"", "'single quotes'"),
        ("status = ‘open’", "curly quotes"),
        ("lenght(status) > 0", "did you mean `length`?"),
        ("id >", "no valid expression"),
        ("id > 0; drop table t", "cannot follow"),
        ("id = null", "is null"),
        ("id not in (1, null)", "never false"),
        ("0 < id < 9", "cannot be compared"),
        ("id > 2030-01-01", "date '2026-01-31'"),
        ("id < '31.02.2025'", "is no date"),
        ("id => 1", "`>=`"),
        ("id * 2", "a condition is needed"),
        ("sum(id) > 0", "`aggregate`"),
        ("id > date '2026-02-30'", "is no date"),
        ("id > '01/02/2026'", "ambiguous"),
        ("regexp_like(id, '(')", "no valid pattern"),
        ("round(id, id) > 0", "round(x, 2)"),
        (&format!("{deep}id"), "40 levels"),
        (&format!("{long}id > 0"), "100 operators deep"),
        (&format!("{huge}id"), "2000 words"),
        (&repeated, "split it"),
    ];
    let rules = rules.map(|(check, said)| (format!("check: {}", serde_json::json!(check)), said));
    all_are_refused(v, &rules.each_ref().map(|(rule, said)| ("", rule.as_str(), *said)));
    assert_refused(
        &project("", "aggregate: { check: id > 0 }", TABLE),
        "",
        &["gnd.yaml:5:35", "many values in a group"],
    );
}

#[test]
fn no_rules_no_file_and_no_rule_file_are_refused() {
    let file = |text: &str| Project::empty().with("gnd.yaml", text).with("t.csv", TABLE);
    assert_refused(&file("version: 1\nfacts: { t: t.csv }\nrules:\n"), "", &["there are no rules"]);
    assert_refused(
        &file("version: 1\nfacts: { t: t.csv }\nrule: { r: { in: t, unique: id } }\n"),
        "",
        &["did you mean `rules`?"],
    );
    assert_refused(
        &file(&rules("", "unique: id").replace("t.csv", "t.cvs")),
        "",
        &["gnd.yaml:3:14", "did you mean `t.csv`?"],
    );
    assert_refused(&file(&rules("", "unique: id").replace("t.csv", "'*.tsv'")), "", &["matches no file"]);
    assert_refused(&file(&rules("", "unique: id")), "gnd.yaml t.csv", &["no folder"]);
    assert_refused(&Project::empty(), "", &["gnd init"]);
    assert_eq!(file("rules: [").json("check")["schema_version"], 15);
    assert_has(
        &file(&rules("", "unique: gone")).run("validate").stdout,
        "gnd.yaml is valid: 1 table, 1 rule",
    );
}

#[test]
fn the_schema_takes_what_gnd_takes() {
    let valid = serde_json::json!({
        "version": 1,
        "facts": { "t": { "file": "t.csv", "key": "id", "missing": ["NA", -1] }, "u": "t.csv" },
        "rules": { "a": { "in": "t", "layers": ["a", ["b", "c"]] }, "b": { "in": "u", "acyclic": { "between": "a.*" } } },
    });
    let mut misspelt = valid.clone();
    misspelt["rules"]["a"]["advisroy"] = true.into();
    let verdicts = [valid, misspelt].map(|file| {
        (
            schema("rule-file").is_valid(&file),
            Project::empty().with_json("r.json", &file).run("validate r.json").exit,
        )
    });
    assert_eq!(verdicts, [(true, 0), (false, 3)]);
    assert_eq!(gnd::Check::rule_file(checkout().join("examples/orders/gnd.yaml")).run().exit_code(), 1);
}
