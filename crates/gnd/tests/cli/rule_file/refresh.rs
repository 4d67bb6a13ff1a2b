//! What rewrites a snapshot, and what guards it from that.

use super::{compared, project};
use crate::project::{Project, assert_has};

const RULES: &str = "version: 1
facts: { t: { file: t.csv, key: id } }
rules:
  low: { in: t, check: a > 0 }
  high: { in: t, check: a < 9, advisory: true }
  total: { in: t, aggregate: { check: sum(a) < 0 } }
";

/// Twelve rows, of which the first have these cells.
fn table(first: &[i32]) -> String {
    let cells = first.iter().chain(&[1; 12]).take(12);
    cells.enumerate().fold("id,a\n".into(), |table, (id, a)| format!("{table}{id},{a}\n"))
}

fn taken() -> Project {
    let project = Project::empty().with("gnd.yaml", RULES).with("t.csv", table(&[-1, -2, 9]));
    assert_eq!(project.run("snapshot -o day").exit, 0);
    project
}

fn day(project: &Project) -> String {
    std::fs::read_to_string(project.path().join("day")).unwrap()
}

/// The command exits 3 with `cause`, and leaves the file.
#[track_caller]
fn assert_kept(project: &Project, command: &str, cause: &str) {
    let before = day(project);
    let run = project.run(command);
    assert_has(&run.stderr, cause);
    assert_eq!((run.exit, day(project)), (3, before));
}

#[test]
fn only_a_rule_that_must_hold_goes_stale_by_default() {
    let exits = |first: &[i32]| {
        let project =
            taken().with("t.csv", table(first)).with("gnd.yaml", RULES.replace("total:", "# total:"));
        ["", "--allow-resolved", "--deny-resolved", "--prune", "--deny-resolved"]
            .map(|flag| project.run(&format!("check --baseline day {flag}")).exit)
    };
    assert_eq!(exits(&[-1, 1, 9]), [1, 0, 1, 0, 0]);
    assert_eq!(exits(&[-1, -2, 8]), [0, 0, 1, 0, 0]);
}

#[test]
fn pruning_drops_those_lines_alone_even_when_the_check_fails() {
    let project = taken().with("t.csv", table(&[-1, 2, 9, -9]));
    let before = day(&project);
    let run = project.run("check --baseline day --prune");
    assert_has(&run.stdout, "\npruned: 1 resolved key\n");
    assert_eq!((run.exit, day(&project)), (1, before.replace("key \"low\" {\"id\":1,\"a\":-2} 1\n", "")));
    let saved = day(&project).replace('\n', "\r\n");
    let project = project.with("day", &saved);
    project.run("check --baseline day --prune");
    assert_eq!(day(&project), saved);
}

#[test]
fn a_rule_that_was_not_really_judged_resolves_nothing() {
    let rules = [
        ("check: a > 0", "a\n", 2),
        ("check: a > 0", "a\n1\n", 4),
        ("check: a > 0, min_subjects: 0", "a\n", 0),
        ("check: a > 0, min_subjects: 0, where: a < 0", "a\n1\n", 0),
        ("check: a > 0, min_subjects: 12", "a\n1\n1\n1\n1\n1\n1\n", 4),
    ];
    for (rule, rows, exit) in rules {
        let project = project("", rule, format!("a\n{}", "-1\n".repeat(12)));
        project.run("snapshot -o day");
        let project = project.with("t.csv", rows);
        let before = day(&project);
        let runs = ["", "--prune"].map(|flag| project.run(&format!("check --baseline day {flag}")));
        assert_has(&runs[0].stdout, "12 known violations are not shown to be mended");
        assert_eq!((runs.map(|run| run.exit), day(&project)), ([exit; 2], before), "{rule}");
    }
}

#[test]
fn lost_rows_need_force() {
    for (rows, cause) in [("id,a\n", "t came empty"), ("id,a\n1,1\n", "t shrank from 12 rows to 1")] {
        let project = taken().with("t.csv", rows);
        for flags in ["", "--shrink-only", "--rule low"] {
            assert_kept(&project, &format!("snapshot -o day {flags}"), cause);
        }
        let in_conflict = day(&project).replacen("key", "<<<<<<< ours\nkey", 1);
        let project = project.with("day", in_conflict);
        assert_kept(&project, "snapshot -o day", cause);
        assert_eq!(["--force", ""].map(|flag| project.run(&format!("snapshot -o day {flag}")).exit), [0, 0]);
    }
    let first = |rule| project("", rule, "a\n").run("snapshot -o day").exit;
    assert_eq!(["required: a", "required: a, min_subjects: 0"].map(first), [3, 0]);
}

#[test]
fn a_newer_version_is_not_replaced() {
    let project = taken();
    let newer = day(&project).replace("snapshot 2", "snapshot 99");
    assert_kept(&project.with("day", newer), "snapshot -o day", "has version 99");
}

#[test]
fn another_rule_file_may_not_write_it() {
    let project =
        taken().with("other/gnd.yaml", RULES.replace("t.csv", "u.csv")).with("other/u.csv", table(&[]));
    assert_kept(&project, "snapshot other -o day", "another rule file");
    assert_kept(&project, "check other --baseline day --prune", "another rule file");
    let unrelated = "version: 1\nfacts: { u: t.csv }\nrules: { one: { in: u, unique: id } }";
    let project = project.with("gnd.yaml", unrelated);
    assert_kept(&project, "snapshot -o day", "holds no rule of gnd.yaml");
    assert_has(&project.run("snapshot -o day --force").stdout, "low, which was dropped with its 2 keys");
}

#[test]
fn its_own_may_be_edited_and_renamed() {
    let edited = "version: 1\nfacts: { t: t.csv }\nrules: { other: { in: t, unique: a } }";
    let project = taken().with("gnd.yaml", edited);
    assert_has(&project.run("snapshot -o day").stdout, "other gains 9 keys\n");
    std::fs::remove_file(project.path().join("gnd.yaml")).unwrap();
    let project = project.with("moved.yaml", edited.replace("unique: a", "unique: id"));
    assert_eq!(project.run("snapshot moved.yaml -o day").exit, 0);
    assert_has(&day(&project), "\nof \"moved.yaml\"\n");
}

#[test]
fn one_rule_is_refreshed_alone() {
    let project = taken().with("t.csv", table(&[-1, -2, 9, 9, -20]));
    assert_eq!(
        project.run("snapshot -o day --rule high").stdout,
        "wrote day with 5 keys of 3 rules\nhigh gains 1 key\n"
    );
    assert_eq!(compared(&project, "day"), [1, 1, 5, 0]);
    assert_kept(&project, "snapshot -o day --rule hihg", "did you mean `high`?");
}

#[test]
fn keys_of_version_1_stay_so_until_their_rule_is_taken_again() {
    let project = taken();
    let old = day(&project).replace("snapshot 2", "snapshot 1").replace("of \"gnd.yaml\"\n", "");
    let old = old.replace(" figures {\"sum(a)\":15}", "");
    let project = project.with("day", &old).with("t.csv", table(&[-1, 2, 8]));
    let pruned = old.replace("key \"low\" {\"id\":1,\"a\":-2} 1\n", "");
    let pruned = pruned.replace("key \"high\" {\"id\":2,\"a\":9} 1\n", "");
    for command in ["check --baseline day --prune", "snapshot -o day --shrink-only"] {
        std::fs::write(project.path().join("day"), &old).unwrap();
        assert_eq!((project.run(command).exit, day(&project)), (0, pruned.clone()));
    }
    project.run("snapshot -o day --rule low");
    assert_eq!(day(&project).matches(" version 1\n").count(), 2);
    let project = project.with("t.csv", table(&[-1, 3, 8]));
    assert_eq!(compared(&project, "day"), [0, 0, 2, 0]);
    project.run("snapshot -o day --rule total");
    assert_eq!(compared(&project.with("t.csv", table(&[-1, 4, 8])), "day"), [1, 1, 1, 0]);
}

#[test]
fn times_that_version_1_told_apart_by_their_zone_both_stand() {
    let project = project("", "check: a is null", "a\n2026-01-07 09:30:00\n2026-01-07T09:30:00Z\n");
    let today = project.run("snapshot -o -").stdout;
    let rule = today.lines().find(|line| line.starts_with("rule ")).unwrap();
    let keys = ["2026-01-07 09:30:00", "2026-01-07T09:30:00Z"]
        .map(|time| format!("key \"r\" {{\"a\":\"{time}\"}} 1\n"));
    let old = format!("# gnd snapshot 1\nfacts \"t\" 2\n{}{rule}\nthe end\n", keys.concat());
    assert_eq!(compared(&project.with("day", old), "day"), [0, 0, 2, 0]);
}
