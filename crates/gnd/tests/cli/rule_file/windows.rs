//! Variables, and snapshots that were taken under other values of them.

use serde_json::json;

use super::{compared, findings};
use crate::project::{Project, assert_has};

const TABLE: &str = "id,day,a\n1,2026-01-01,\n2,2026-02-01,\n3,2026-03-01,\n4,2026-03-02,x\n";

fn windowed(filter: &str, rule: &str) -> Project {
    let facts = format!("t: {{ file: t.csv, key: id, max_shrink: 10%, where: \"{filter}\" }}");
    let file = format!(
        "version: 1\nvars: {{ since: 2026-01-01, word: x }}\nfacts: {{ {facts} }}\nrules: {{ r: {{ in: t, {rule} }} }}\n"
    );
    let project = Project::empty().with("gnd.yaml", file).with("t.csv", TABLE);
    assert_eq!(project.run("snapshot -o s --now 2026-01-01").exit, 0);
    project
}

#[test]
fn a_variable_is_a_literal_of_its_type() {
    let project = windowed("day >= :since", "check: a <> :word");
    assert_eq!(findings(&project, ""), [json!([{ "id": 4, "a": "x" }])]);
    assert_eq!(findings(&project, "--var word=x'or'1"), ["pass"]);
    let run = project.run("check --var since=yesterday");
    assert_eq!(run.exit, 64);
    assert_has(&run.stderr, "give it a date");
}

#[test]
fn keys_outside_the_window_are_neither_resolved_nor_pruned() {
    for (filter, later, earlier) in [
        ("day >= :since", "--var since=2026-02-01", ""),
        ("day >= current_date", "--now 2026-02-01", "--now 2026-01-01"),
    ] {
        let project = windowed(filter, "required: a");
        let text = std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap();
        // The clock moves a window at any time, so its rows are still guarded.
        let project =
            project.with("gnd.yaml", if earlier.is_empty() { text } else { text.replace("10%", "50%") });
        assert_eq!(compared(&project, &format!("s {later}")), [0, 0, 2, 0]);
        let project = project.with("t.csv", TABLE.replace("02-01,", "02-01,y"));
        assert_eq!(compared(&project, &format!("s {later}")), [1, 0, 1, 1]);
        assert_has(
            &project.run(&format!("check --baseline s {later} --prune")).stdout,
            "pruned: 1 resolved key",
        );
        assert_has(&project.run(&format!("snapshot -o s {later}")).stdout, "keeps 1 key from outside");
        assert_eq!(compared(&project, &format!("s {earlier}")), [0, 0, 2, 0]);
        assert_has(&project.run(&format!("snapshot -o s --force {later}")).stdout, "with 1 key");
    }
}

#[test]
fn a_row_that_lost_its_twin_to_the_window_is_not_mended() {
    let project =
        windowed("day >= :since", "unique: a").with("t.csv", "id,day,a\n1,2026-01-01,x\n2,2026-02-01,x\n");
    project.run("snapshot -o s --force");
    assert_eq!(compared(&project, "s --var since=2026-02-01"), [0, 0, 0, 0]);
    assert_eq!(
        compared(&project.with("t.csv", "id,day,a\n1,2026-01-01,x\n2,2026-02-01,y\n"), "s"),
        [1, 0, 0, 2]
    );
}

#[test]
fn the_aggregates_of_another_window_excuse_nothing() {
    let whole = windowed("day >= :since", "aggregate: { check: count(*) < 2 }");
    assert_eq!(compared(&whole, "s")[..3], [0, 0, 1]);
    assert_eq!(compared(&whole, "s --var since=2026-02-01")[..3], [1, 1, 0]);
    let daily = windowed("day >= :since", "aggregate: { per: day, check: count(*) > 1 }");
    assert_eq!(compared(&daily, "s --var since=2026-02-01")[..3], [0, 0, 3]);
}

#[test]
fn a_filter_keeps_a_row_whose_cell_is_not_of_its_type() {
    let table = "id,day,zone\n1,2026-02-01,eu\n2,2026-02-31,eu\n3,2026-02-31,us\n4,2025-01-01,eu\n";
    let settings = "key: id, types: { day: date }, where: \"day >= '2026-01-01' and zone = 'eu'\"";
    let found = findings(&super::project(settings, "check: id < 2", table), "");
    assert_eq!(found, [json!([{ "id": 2 }]), json!([{ "id": 2, "day": "2026-02-31" }])]);
}

#[test]
fn an_aggregate_is_new_when_its_subquery_moves() {
    let file = "version: 1\nfacts: { t: t.csv, u: u.csv }\nrules: { r: { in: t, aggregate: { check: count(*) = (select count(*) from u) } } }\n";
    let project = Project::empty().with("gnd.yaml", file).with("t.csv", "a\n1\n").with("u.csv", "a\n1\n2\n");
    assert_eq!(project.run("snapshot -o s").exit, 0);
    assert_eq!(compared(&project, "s"), [0, 0, 1, 0]);
    let project = project.with("u.csv", "a\n1\n2\n3\n");
    assert_eq!(compared(&project, "s"), [1, 1, 0, 0]);
    assert_has(&project.run("check").stdout, "count(*)=1, (SELECT count(*) FROM u)=3");
}

#[test]
fn a_known_bad_cell_does_not_excuse_a_lost_column() {
    let project = super::project("", "columns: { id: integer, v: integer }", "id,v\n1,x\n");
    assert_eq!(project.run("snapshot -o s").exit, 0);
    let project = project.with("t.csv", "id,v\n1,y\n");
    assert_eq!(compared(&project, "s"), [0, 0, 1, 0]);
    assert_eq!(compared(&project.with("t.csv", "id\n1\n"), "s")[..2], [1, 1]);
}

#[test]
fn facts_from_others_have_their_limit_on_shrinking() {
    let file = "version: 1\nfacts: { t: { file: t.csv, max_shrink: 5% }, u: { from: t } }\nrules: { r: { in: u, required: a } }\n";
    let project =
        Project::empty().with("gnd.yaml", file).with("t.csv", "a\n1\n2\n").with("old/t.csv", "a\n1\n2\n3\n");
    assert_eq!(compared(&project, "old")[0], 4);
}

#[test]
fn no_report_replaces_a_file_that_a_query_or_a_driver_reads() {
    for facts in
        ["duckdb: ':memory:', query: \"from 'd.csv'\"", "adbc: 'file:d.csv', driver: sqlite, table: t"]
    {
        let file =
            format!("version: 1\nfacts: {{ t: {{ {facts} }} }}\nrules: {{ r: {{ in: t, required: a }} }}\n");
        let project = Project::empty().with("gnd.yaml", file).with("d.csv", "a\n1\n");
        assert_eq!(project.run("check --output csv=d.csv").exit, 64);
        assert_eq!(std::fs::read_to_string(project.path().join("d.csv")).unwrap(), "a\n1\n");
    }
}

#[test]
fn every_format_gives_a_tolerated_share() {
    let project = super::project("", "required: a, tolerate: 50%", "id,a\n1,\n2,x\n3,x\n4,x\n");
    for format in ["text", "json", "csv", "junit", "sarif", "github", "gitlab", "markdown", "html"] {
        let run = project.run(&format!("check --format {format}"));
        assert_eq!(run.exit, 0);
        assert_has(&run.stdout, "1 of 4 subjects");
    }
}
