//! What a large suite needs: a choice of rules, thresholds, and verdicts beside errors.

use serde_json::json;

use super::derived::shop;
use super::git::committed;
use super::{assert_refused, compared, finding, findings, project};
use crate::project::{Project, assert_has, each};

const RULES: [&str; 3] = [
    "in: orders, required: customer, tags: [fast, core]",
    "in: orders, unique: id, tags: core",
    "in: customers, unique: id",
];

#[test]
fn rules_are_chosen_by_name_facts_or_tag() {
    let project = shop("gone: gone.csv", &RULES);
    let chosen = |flags: &str| each(&project.json(&format!("check {flags}"))["verdicts"], "constraint_ref");
    assert_eq!(chosen("--select core --exclude fast"), json!(["rules.r1"]));
    assert_eq!(chosen("--select facts:cust* --select r0"), json!(["rules.r0", "rules.r2"]));
    assert_eq!(chosen("--exclude r[01]"), json!(["rules.r2"]));
    // The facts that are not there are not read.
    assert_eq!(project.run("check --select r1").exit, 0);
    for command in [
        "check --select cor",
        "check --select r0 --exclude nothing",
        "check --exclude r*",
        "snapshot -o s --select tag:r0",
        "check --var a=1",
    ] {
        assert_eq!(project.run(command).exit, 64, "{command}");
    }
}

#[test]
fn a_snapshot_keeps_the_rules_that_are_left_out() {
    let project = shop("", &RULES);
    project.run("snapshot -o s");
    let project = project.with("orders.csv", "id,customer\n1,a\n");
    assert_eq!(project.run("check --baseline s --select r1 --prune").exit, 0);
    assert_eq!(project.run("snapshot -o s --select r1").exit, 0);
    assert_eq!(compared(&project, "s"), [1, 0, 2, 1]);
}

#[test]
fn every_missing_name_is_listed_and_the_other_rules_are_judged() {
    let rules = [
        "in: orders, required: totl",
        "in: gone, required: id",
        "in: orders, check: id < (select max(n) from customers)",
        RULES[0],
        RULES[1],
    ];
    let project = shop("gone: gone.csv", &rules);
    let report = project.json("check --allow-vacuous");
    assert_eq!([&report["exit_code"], &report["issues_total"]], [3, 3]);
    assert_eq!(
        each(&report["verdicts"], "verdict"),
        json!(["unchecked", "unchecked", "unchecked", "fail", "pass"])
    );
    assert_has(&project.run("check").stderr, "3 errors; 2 of 5 rules could be judged");
    assert_eq!(project.run("snapshot -o s").exit, 3);
    assert!(!project.path().join("s").exists());
}

#[test]
fn a_tolerance_counts_subjects() {
    let table = "id,a,b\n1,,\n2,x,x\n3,x,y\n4,y,y\n";
    let verdict = |rule: &str| project("key: id", rule, table).json("check")["verdicts"][0].take();
    let cases = [
        ("required: [a, b]", 1, 4),
        ("unique: a", 2, 3),
        ("aggregate: { per: a, check: count(*) < 2 }", 2, 3),
        ("count: { per: a, max: 1 }", 1, 3),
    ];
    for (rule, offending, subjects) in cases {
        assert_eq!(verdict(&format!("{rule}, tolerate: {offending}"))["verdict"], "pass");
        let broken = verdict(&format!("{rule}, tolerate: {}", offending - 1));
        assert_eq!(broken["verdict"], "fail");
        assert_has(
            broken["message"].as_str().unwrap(),
            &format!("that is {offending} of {subjects} subjects"),
        );
    }
    assert_eq!(
        [
            verdict("required: a, tolerate: 25%")["verdict"].take(),
            verdict("required: a, tolerate: 24.99%")["verdict"].take()
        ],
        ["pass", "fail"]
    );
    assert_eq!(
        finding("", "acyclic: true, tolerate: 1", "from,to\na,b\nb,a\n"),
        json!([["a", "b"], ["b", "a"]])
    );
    assert_eq!(finding("", "required: a, tolerate: 5", "a\n"), "vacuous");
    assert_refused(&project("", "required: a, tolerate: 0.01", table), "", &["such as `1%`"]);
}

#[test]
fn tolerated_rows_are_still_keys() {
    let project = project("key: id", "required: a, tolerate: 1", "id,a\n1,\n2,x\n");
    project.run("snapshot -o s");
    assert_eq!(compared(&project, "s"), [0, 0, 1, 0]);
    assert!(!project.run("check --format github").stdout.contains("::"));
    let project = project.with("t.csv", "id,a\n1,\n2,\n");
    assert_eq!(compared(&project, "s"), [1, 1, 1, 0]);
    assert_eq!(compared(&project.with("t.csv", "id,a\n1,x\n2,x\n"), "s"), [1, 0, 0, 1]);
}

#[test]
fn by_some_values_a_growing_table_stays_green() {
    let project = committed(project(
        "key: id",
        "check: a < 5, baseline: { by: shop }",
        "id,shop,a\n1,north,9\n2,north,8\n3,south,1\n",
    ));
    project.run("snapshot -o s");
    let with_rows = |project: Project, rows: &str| project.with("t.csv", format!("id,shop,a\n{rows}"));
    let project = with_rows(project, "1,north,9\n4,north,7\n5,north,x\n");
    assert_eq!([compared(&project, "s"), compared(&project, "git:HEAD")], [[0, 0, 1, 0]; 2]);
    let project = with_rows(project, "1,north,1\n4,south,7\n5,south,7\n");
    assert_eq!([compared(&project, "s"), compared(&project, "git:HEAD")], [[1, 1, 0, 1]; 2]);
}

#[test]
fn shown_columns_are_no_part_of_a_key() {
    let project = committed(project("key: id", "required: a, show: owner", "id,a,owner\n1,,north\n"))
        .with("t.csv", "id,a,owner\n1,,south\n");
    assert_eq!(findings(&project, ""), [json!([{ "id": 1, "a": null, "owner": "south" }])]);
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 1, 0]);
}

#[test]
fn columns_are_judged_by_all_their_cells() {
    let rule = "columns: { a: integer, b: date, c: text }, exact: true";
    assert_eq!(finding("", rule, "a,b,c\n1,2026-01-31,2\n,,\n"), "pass");
    assert_eq!(finding("", rule, "C,a,b\n"), "pass");
    let expected = json!([
        { "column": "a", "expected": "integer", "found": 1.5 },
        { "column": "b", "expected": "date", "found": "missing" },
        { "column": "d", "expected": null, "found": "surplus" },
    ]);
    assert_eq!(finding("", rule, "a,c,d\n1,x,x\n1.5,x,x\nx,x,x\n"), expected);
}
