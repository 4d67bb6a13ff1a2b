//! The kinds of table rule, `types`, and the order of verdicts.

use serde_json::json;

use super::{finding, findings, project};
use crate::project::{assert_has, assert_has_row};

#[test]
fn the_report_is_version_15_and_names_the_rule() {
    let report = project("", "unique: a, remedy: Mend it., advisory: true", "a\n1\n1.0\n").json("check");
    let fields = ["address", "constraint_ref", "constraint_type", "source", "status", "verdict", "remedy"];
    assert_eq!(
        fields.map(|field| &report["verdicts"][0][field]),
        ["constraint:r", "rules.r", "unique", "user-supplied", "confirmed", "warning", "Mend it."]
    );
    assert_eq!(
        json!([
            report["schema_version"],
            report["exit_code"],
            report["population"],
            report["coverage"]["t"]["facts"]
        ]),
        json!([15, 0, ".", 2])
    );
}

#[test]
fn rows_hold_the_key_and_number_their_copies() {
    assert_eq!(
        finding("key: ID", "unique: A", "id,a\n1,x\n1,x\n2,x\n3,\n4,\n"),
        json!([{ "ID": 1, "A": "x" }, { "ID": 1, "A": "x", "$n": 2 }, { "ID": 2, "A": "x" }])
    );
    assert_eq!(
        finding("key: id", "required: [a, b]", "id,a,b\n1,,\n"),
        json!([{ "id": 1, "a": null }, { "id": 1, "b": null }])
    );
    assert_eq!(
        finding("key: [a, b]", "required: [a, b]", "id,a,b\n1,,\n"),
        json!([{ "a": null, "b": null }, { "a": null, "b": null, "$n": 2 }])
    );
    assert_eq!(
        finding("", "references: { up: t.id }", "id,up\n7,\n8,7.0\n9,007\n"),
        json!([{ "up": "007" }])
    );
    assert_eq!(
        finding("key: id", "count: { per: a, min: 2, max: 2 }", "id,a\n1,x\n2,y\n3,y\n4,y\n"),
        json!([{ "a": "x" }, { "a": "y", "$n": 3 }])
    );
}

#[test]
fn integers_are_exact_at_any_size() {
    let wide = "9".repeat(400);
    assert_eq!(
        finding("", "unique: a", format!("a\n9007199254740992\n9007199254740993\n{wide}8\n{wide}9\n")),
        "pass"
    );
    let run = project("", "unique: a", format!("a\n{wide}\n{wide}.0\n")).run("check --format json");
    assert_has(&run.stdout, &format!("\"a\": {wide},"));
}

#[test]
fn an_aggregate_judges_groups_by_exact_figures() {
    let table = "g,x\na,0.1\na,0.2\nb,1\nb,1\nb,\nc,\n,5\n";
    let broken =
        |check: &str| finding("key: x", &format!("aggregate: {{ per: g, check: \"{check}\" }}"), table);
    assert_eq!(broken("sum(x) = 0.3"), json!([{ "g": "b" }]));
    assert_eq!(broken("avg(x) = 0.15 or g = 'b'"), "pass");
    assert_eq!(broken("count(*) = count(x)"), json!([{ "g": "b" }, { "g": "c" }]));
    assert_eq!(broken("count(distinct x) = count(x)"), json!([{ "g": "b" }]));
    assert_eq!(broken("max(x * 10) - min(x) = 1.9"), json!([{ "g": "b" }]));
    assert_eq!(broken("sum(case when x > 9 then 1 end) > 0"), "vacuous");
    assert_eq!(
        finding("", "aggregate: { per: g, check: sum(x) > 0 }", "g,x\na,1\na,one\n"),
        json!([{ "g": "a" }])
    );
    assert_eq!(finding("", "aggregate: { check: max(x) = 1000 }", "x\n99\n1e3\n007\n"), "pass");

    let whole = project("", "aggregate: { check: sum(x) < 7 }", table);
    assert_eq!(findings(&whole, ""), [json!([])]);
    assert_has(&whole.run("check").stdout, "but it does not: sum(x)=7.3 (gnd.yaml:5)\n");
}

#[test]
fn freshness_follows_the_clock() {
    let fresh = project(
        "",
        "aggregate: { check: \"max(at) >= current_date - interval '1' day\" }",
        "at\n2026-03-01\n28 Feb 2026\n",
    );
    assert_eq!(
        ["2026-03-02T23:59Z", "2026-03-03", "2026-03-03T00:30+01:00"]
            .map(|now| fresh.run(&format!("check --now {now}")).exit),
        [0, 1, 0]
    );
    assert_eq!(
        finding("", "check: at < current_timestamp", "at\n2001-01-01\n9001-01-01\n"),
        json!([{ "at": "9001-01-01" }])
    );
}

#[test]
fn types_add_a_rule_and_hide_bad_cells_from_the_others() {
    let types =
        "key: id, missing: NA, types: { n: integer, x: number, b: boolean, d: date, at: datetime, t: text }";
    let table = "id,n,x,b,d,at,t\n1,007,1e3,yes,31 Jan 2026,2026-01-31T09:30,2.50\n2,1.5,NA,2,2026-01-31 09:30,soon,2.5\n";
    let [required, mistyped] = &findings(&project(types, "required: [n, t]", table), "")[..] else {
        panic!()
    };
    assert_eq!(*required, json!([{ "id": 2, "n": null }]));
    assert_eq!(
        *mistyped,
        json!([{ "id": 2, "n": 1.5 }, { "id": 2, "b": 2 }, { "id": 2, "d": "2026-01-31 09:30" }, { "id": 2, "at": "soon" }])
    );
    assert_eq!(finding(types, "unique: t", table), "pass");
    assert_eq!(
        project(types, "unique: t", table).json("check")["verdicts"][1]["address"],
        "constraint:t.types"
    );
}

#[test]
fn nothing_passes_without_subjects_unless_its_floor_is_zero() {
    let verdict = |rule: &str| finding("", rule, "a,b\n1,\n2,\n");
    assert_eq!(
        ["unique: b", "check: b > 0", "required: a, where: a > 2", "unique: b, min_subjects: 3"].map(verdict),
        ["vacuous"; 4]
    );
    assert_eq!(
        ["unique: a, min_subjects: 3", "unique: a, min_subjects: 2", "unique: b, min_subjects: 0"]
            .map(verdict),
        ["too-few-subjects", "pass", "pass"]
    );
    assert_has(
        &project("", "unique: a, min_subjects: 0", "a\n").run("check").stdout,
        "this holds without subjects: t has no rows",
    );
    assert_eq!(
        ["", "--allow-vacuous"]
            .map(|flag| project("", "required: a", "a\n").run(&format!("check {flag}")).exit),
        [2, 0]
    );
    assert_eq!(project("", "required: a, min_subjects: 2", "a\n1\n").run("check --allow-vacuous").exit, 4);
}

#[test]
fn a_row_is_shown_at_its_line_and_its_cells_stay_text() {
    let run = project("key: id", "check: a > 0", "title\n\nid,a\n\"x\ny\",1\n\n\u{1b}[2J,-1\n").run("check");
    assert_has_row(&run.stdout, " t.csv:7 \"\\u{1b}[2J\" -1\n");
}

#[test]
fn a_faulty_figure_shows_the_cell_to_blame() {
    let text = project("", "aggregate: { check: max(d) > date '2026-01-01' }", "d\nsoon\n2026-01-31\n5\n")
        .run("check")
        .stdout;
    assert_has(&text, "it has no date where one is needed (see `missing` and\n    `date_format`): max(d)=5 ");
    assert_has(
        &project("", "required: [a, b]", "a,b,c\n,,1\n").run("check").stdout,
        "but 2 cells are missing\n",
    );
}
