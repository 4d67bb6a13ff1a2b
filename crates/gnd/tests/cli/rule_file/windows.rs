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
