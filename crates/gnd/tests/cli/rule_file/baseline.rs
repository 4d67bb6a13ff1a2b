//! `--baseline DIR`.

use super::{assert_refused, compared, findings, project};
use crate::project::{Project, assert_has};

fn change(settings: &str, rule: &str, base: &str, head: &str) -> Project {
    project(settings, rule, head).with("base/t.csv", base)
}

fn counts(settings: &str, base: &str, head: &str) -> [u64; 4] {
    compared(&change(settings, "check: a > 0", base, head), "base")
}

#[test]
fn one_fixed_and_another_added_is_still_exit_1() {
    assert_eq!(counts("key: id", "id,a\n1,-1\n2,5\n", "id,a\n1,5\n2,-1\n"), [1, 1, 0, 1]);
    assert_eq!(
        compared(&change("key: id", "required: [a, b]", "id,a,b\n1,,x\n", "id,a,b\n1,x,\n"), "base"),
        [1, 1, 0, 1]
    );
}

#[test]
fn one_more_row_with_a_known_bad_value_is_new_and_one_fewer_stays_green() {
    assert_eq!(counts("", "a\n-1\n-1\n", "a\n-1\n-1\n-1\n"), [1, 1, 2, 0]);
    assert_eq!(counts("", "a\n-1\n-1\n", "a\n-1\n"), [0, 0, 1, 1]);
}

#[test]
fn moving_rows_or_adding_blank_lines_makes_nothing_new() {
    assert_eq!(
        counts("key: id", "id,a\n1,-1\n2,5\n3,-2\n", "a,id\r\n\r\n-2.0,3\r\n,\r\n5,2\r\n-1,1\r\n\r\n"),
        [0, 0, 2, 0]
    );
}

#[test]
fn the_digest_of_a_base_follows_the_last_byte_of_a_long_file_and_not_the_head() {
    let table = |last: &str| format!("a\n{}{last}", "1\n".repeat(100_000));
    let digest = |base: &str, head: &str| {
        let report = change("", "check: a > 0", &table(base), head).json("check --baseline base");
        report["baseline"]["population_sha256"].as_str().unwrap().to_owned()
    };
    assert_eq!(digest("1", "a\n1\n"), digest("1", "a\n2\n"));
    assert_ne!(digest("1", "a\n1\n"), digest("2", "a\n1\n"));
}

#[test]
fn a_missing_or_broken_base_is_an_error() {
    let project = change("", "check: a > 0", "a\n\"1\n", "a\n1\n");
    assert_refused(&project, "--baseline main", &["the base does not exist", "git:main"]);
    assert_refused(&project, "--baseline t.csv", &["is no snapshot"]);
    assert_refused(&project, "--baseline base", &["base/t.csv:2", "never closed"]);
    assert_eq!(project.json("check --baseline base")["issues"][0]["path"], "baseline:$.facts.t");
}

#[test]
fn what_only_the_base_lacks_gives_no_keys_and_a_warning() {
    let lacking = [
        change("", "required: a", "b\n1\n", "a,b\n,1\n"),
        project("", "required: a", "a,b\n,1\n").with("base/other.csv", ""),
    ];
    for project in lacking {
        assert_eq!(compared(&project, "base"), [1, 1, 0, 0]);
        assert_has(&project.run("check --baseline base").stderr, "warning[baseline:lacks]");
    }
    assert_eq!(compared(&change("", "references: { a: t.b }", "a\n1\n", "a,b\n1,2\n"), "base"), [1, 1, 0, 0]);
}

#[test]
fn a_file_outside_both_folders_is_not_compared_with_itself() {
    let shared = Project::empty()
        .with("t.csv", "a\n-1\n")
        .with("base/keep", "")
        .with("head/gnd.yaml", super::rules("", "check: a > 0").replace("t.csv", "../t.csv"));
    assert_eq!(compared(&shared, "base head"), [1, 1, 0, 0]);
    let project = change("", "", "", "a\n-1\n");
    let rules = super::rules("", "check: a > 0")
        .replace("t.csv", &format!("'{}'", project.path().join("t.csv").display()));
    assert_eq!(compared(&project.with("gnd.yaml", rules), "base"), [1, 1, 0, 0]);
}

#[test]
fn a_rule_that_reads_the_clock_has_no_baseline_unless_it_asks() {
    let exit = |rule: &str| compared(&change("", rule, "a\n2001-01-01\n", "a\n2001-01-01\n"), "base")[0];
    let rules = [
        "check: a > current_date",
        "check: a > current_date, baseline: true",
        "check: a is null",
        "check: a is null, baseline: false",
    ];
    assert_eq!(rules.map(exit), [1, 0, 0, 1]);
}

#[test]
fn facts_that_shrink_too_much_are_unchecked_and_the_base_has_no_floor() {
    let rows = |count: usize| format!("a\n{}", "1\n".repeat(count));
    let verdict = |settings, rule, base, head| {
        findings(&change(settings, rule, &rows(base), &rows(head)), "--baseline base").remove(0)
    };
    assert_eq!(
        [8, 7, 0].map(|head| verdict("max_shrink: 20%", "required: a", 10, head)),
        ["pass", "facts-shrank", "vacuous"]
    );
    assert_eq!(
        [(10, 5), (10, 4), (9, 1)].map(|(base, head)| verdict("", "required: a", base, head)),
        ["pass", "facts-shrank", "pass"]
    );
    assert_eq!(verdict("max_shrink: 100%", "required: a", 10, 1), "pass");
    assert_eq!(compared(&change("", "required: a, min_subjects: 3", &rows(1), &rows(3)), "base"), [0; 4]);
}

#[test]
fn max_shrink_on_a_target_is_never_without_effect() {
    let rules = "version: 1\nfacts: { t: t.csv, u: { file: u.csv, max_shrink: 10% } }\nrules: { r: { in: t, references: { a: u.a } } }";
    let project = change("", "", "a\n1\n", "a\n1\n")
        .with("gnd.yaml", rules)
        .with("u.csv", "a\n1\n")
        .with("base/u.csv", "a\n1\n2\n");
    assert_eq!(findings(&project, "--baseline base"), ["facts-shrank"]);
}

#[test]
fn a_target_has_a_max_shrink_by_default() {
    let rules = "version: 1\nfacts: { t: t.csv, u: u.csv }\nrules: { r: { in: t, references: { a: u.a } } }";
    let project = change("", "", "a\n1\n", "a\n1\n").with("gnd.yaml", rules).with("u.csv", "a\n1\n");
    let project = project.with("base/u.csv", format!("a\n{}", "1\n".repeat(10)));
    assert_eq!(findings(&project, "--baseline base"), ["facts-shrank"]);
}

#[cfg(unix)]
#[test]
fn the_head_is_not_its_own_base_however_that_is_spelt() {
    let project = project("", "check: a > 0", "a\n-1\n").with("sub/t.csv", "a\n-1\n").with("base/keep", "");
    std::os::unix::fs::symlink(".", project.path().join("link")).unwrap();
    let whole = project.path().display().to_string();
    for base in [".", "./", "sub/..", "link", &whole, "sub/ gnd.yaml link/sub"] {
        let run = project.run(&format!("check --format json --baseline {base}"));
        assert_has(&run.stderr, "the folder that is being checked");
        assert_eq!((run.exit, run.stdout.as_str()), (64, ""));
    }
    std::os::unix::fs::symlink("../t.csv", project.path().join("base/t.csv")).unwrap();
    assert_eq!(["sub", "base"].map(|base| compared(&project, base)), [[0, 0, 1, 0], [1, 1, 0, 0]]);
}
