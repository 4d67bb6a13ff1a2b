//! The budget of memory, and work that must stay within a small one.

use std::fmt::Write;

use serde_json::json;
use verdict::Verdict;

use super::formats::named;
use super::git::committed;
use super::{assert_refused, compared, findings, project};
use crate::project::Project;

const SMALL: &str = "--max-memory 24MB --threads 2";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

#[test]
fn running_out_names_the_rule_and_the_way_out_in_every_format() {
    let project = project("", "unique: a", format!("a\n{}", lines(600_000, |at| format!("text {at:040}"))));
    assert_refused(&project, SMALL, &["input:memory", "reading t for `r`", "budget of 24 MB", "duckdb"]);
    let report = project.json(&format!("check {SMALL}"));
    assert_eq!((&report["exit_code"], &report["issues"][0]["rule_id"]), (&json!(3), &json!("input:memory")));
    assert_eq!(findings(&project, ""), ["pass"]);
}

#[verdict::test]
fn no_budget_leaves_two_reports_on_stdout(v: &Verdict) {
    let project = project("key: a", "check: a < 0", format!("a\n{}", lines(60_000, |at| at.to_string())));
    let runs =
        (4..16).map(|size| project.run(&format!("check --format gitlab --threads 2 --max-memory {size}MB")));
    v.p_all(
        "it is whole, or said to be cut",
        runs.map(|it| (it.exit, it.stderr, it.stdout)),
        |(exit, errors, text)| {
            let is_whole = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
            is_whole || *exit == 3 && errors.contains("cut short") && !text.contains("input:memory")
        },
    );
}

#[test]
fn one_rule_that_fails_everywhere_does_not_keep_the_columns_of_the_others() {
    let columns = Vec::from_iter((0..200).map(|at| format!("c{at}")));
    let rule = |name| format!("  {name}: {{ in: t, check: {name} > 0 }}\n");
    let rules =
        format!("version: 1\nfacts: {{ t: t.csv }}\nrules:\n{}", String::from_iter(columns.iter().map(rule)));
    let table = format!("{}\n{}", columns.join(","), format!("0{}\n", ",1".repeat(199)).repeat(50_000));
    let project = Project::empty().with("gnd.yaml", rules).with("t.csv", table);
    // All the cells of the offending rows would take 80 MB.
    let run = project.run("check --max-memory 70MB --threads 2");
    assert_eq!(run.exit, 1, "{}", run.stderr);
}

#[test]
fn a_json_array_and_a_committed_file_are_streamed() {
    let row = |at: usize| format!(r#"{{"a": {at}, "b": "{}"}}"#, "], {\\\"".repeat(150));
    let array = |rows: usize| format!("[{}]", Vec::from_iter((0..rows).map(row)).join(",\n"));
    let project = committed(named("t.json", "key: a", "check: a % 10000 > 0", array(40_000)));
    let project = project.with("t.json", array(40_001));
    assert_eq!(compared(&project, &format!("git:HEAD {SMALL}")), [1, 1, 4, 0]);
}

#[verdict::test]
fn an_array_is_judged_alike_wherever_its_blocks_end(v: &Verdict) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rows = String::new();
    for at in 0..60_000 {
        let text = ["\\\\", "\\\"", "]", "},{", ","][random.usize(..5)].repeat(random.usize(..20));
        writeln!(rows, r#"{{"a": {at}, "b": ["{text}", {{"c": [1, 2]}}]}}"#).unwrap();
    }
    let rule = "check: a % 997 > 0 or length(b) = 0";
    let as_lines = findings(&named("t.jsonl", "", rule, &rows), "");
    let open = format!("[{}", rows.trim_end().replace('\n', ",\n"));
    v.p_eq(
        "the rows are those of the lines",
        findings(&named("t.json", "", rule, format!("{open}]")), ""),
        as_lines,
    );
    v.p_all("a broken end is refused", ["", ",", ",]", "]]", "],{}", "] x"], |end| {
        named("t.json", "", rule, format!("{open}{end}")).run("check").exit == 3
    });
}
