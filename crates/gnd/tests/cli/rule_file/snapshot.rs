//! `gnd snapshot`, and checks against what it wrote.

use serde_json::json;
use verdict::Verdict;

use super::{assert_refused, compared, project};
use crate::project::{Project, assert_has, checkout};

const TABLE: &str = "id,qty\n1,-1\n2,-2\n3,3\n4,4\n";

fn taken(settings: &str) -> Project {
    let project = project(&format!("key: id, {settings}"), "check: qty > 0", TABLE);
    assert_eq!(project.run("snapshot -o day").stdout, "wrote day with 2 keys of 1 rule\nr gains 2 keys\n");
    project
}

fn day(project: &Project) -> String {
    std::fs::read_to_string(project.path().join("day")).unwrap()
}

/// Its rule file has every kind of rule, and its table every kind of value.
fn version_1() -> Project {
    let folder = checkout().join("crates/gnd/tests/fixtures/snapshot");
    ["gnd.yaml", "rows.csv", "version-1.snapshot"]
        .iter()
        .fold(Project::empty(), |it, name| it.with(name, std::fs::read(folder.join(name)).unwrap()))
}

#[test]
fn a_snapshot_of_version_1_is_read_whole() {
    let project = version_1();
    let rows = std::fs::read(project.path().join("rows.csv")).unwrap();
    let project = project.with("same/rows.csv", rows);
    let report = project.json("check --baseline version-1.snapshot");
    // The text `null` among dates and numbers is missing now, so one of its 20 keys is of no violation.
    assert_eq!(compared(&project, "version-1.snapshot --allow-resolved"), [0, 0, 19, 1]);
    assert_eq!(compared(&project, "same"), [0, 0, 19, 0]);
    let stored = std::fs::read(project.path().join("version-1.snapshot")).unwrap();
    assert_eq!(report["baseline"]["population_sha256"], gnd_core::sha256_hex(&stored));
}

#[test]
fn the_same_violations_give_the_same_bytes() {
    let project = version_1();
    let rows = std::fs::read_to_string(project.path().join("rows.csv")).unwrap();
    let reversed: Vec<&str> =
        rows.lines().take(1).chain(rows.lines().skip(1).collect::<Vec<_>>().into_iter().rev()).collect();
    let stored = project.run("snapshot -o -").stdout;
    assert!(stored.starts_with("# gnd snapshot 2\n") && stored.lines().is_sorted());
    assert_eq!(project.with("rows.csv", reversed.join("\n")).run("snapshot -o -").stdout, stored);
}

#[test]
fn only_what_it_lacks_is_new() {
    let project = taken("").with("t.csv", "id,qty\n1,-1\n1,-1\n2,2\n3,3\n");
    assert_eq!(compared(&project, "day"), [1, 1, 1, 1]);
}

#[test]
fn it_serves_for_source_code() {
    let rules = "version: 1\nfacts: { code: { python: shop } }\nrules: { r: { in: code, acyclic: true } }";
    let project = Project::empty()
        .with("gnd.yaml", rules)
        .with("shop/a.py", "import shop.b")
        .with("shop/b.py", "import shop.a");
    assert_eq!((project.run("snapshot -o day").exit, compared(&project, "day")), (0, [0, 0, 2, 0]));
    let (before, project) = (day(&project), project.with("shop/b.py", "def ("));
    let run = project.run("snapshot -o day");
    assert_has(&run.stderr, "no snapshot was written, since shop/b.py does not parse");
    assert_eq!((run.exit, day(&project)), (3, before));
}

#[test]
fn a_rule_that_changed_or_is_new_is_unchecked_in_the_base() {
    let stored = day(&taken(""));
    let outcome = |settings, rule| {
        let report = project(settings, rule, TABLE).with("day", &stored).json("check --baseline day");
        [&report["exit_code"], &report["baseline"]["undecided"]].map(|it| it.as_u64().unwrap())
    };
    assert_eq!(outcome("key: id, max_shrink: 5%", "remedy: Mend it., check: qty > 0"), [0, 0]);
    assert_eq!(outcome("key: id", "check: qty > -5"), [4, 1]);
    assert_eq!(outcome("key: qty", "check: qty > 0"), [1, 1]);
    assert_eq!(outcome("key: id, missing: x", "check: qty > 0"), [1, 1]);
    let project = project("key: id, types: { id: integer }", "check: qty > 0", TABLE).with("day", &stored);
    assert_has(&project.run("check --baseline day").stdout, "the snapshot was taken without it");
}

#[test]
fn resolved_keys_fail_until_they_are_allowed_or_dropped() {
    let project = taken("").with("t.csv", "id,qty\n1,-1\n2,2\n3,3\n4,4\n");
    let run = project.run("check --baseline day");
    assert_has(
        &run.stdout,
        "the snapshot holds 1 resolved key, whose fault could return as standing\n  next: gnd check --baseline day --prune",
    );
    assert_eq!([run.exit, project.run("check --baseline day --allow-resolved").exit], [1, 0]);
    let project = project.with("t.csv", "id,qty\n1,-1\n2,2\n3,-3\n4,4\n");
    assert_has(
        &project.run("snapshot --shrink-only -o day").stdout,
        "with 1 key of 1 rule\ndropped 1 resolved key",
    );
    assert_eq!(compared(&project.with("t.csv", TABLE), "day --deny-resolved"), [1, 1, 1, 0]);
}

#[test]
fn a_table_that_came_empty_or_short_costs_no_key() {
    for rows in ["id,qty\n", "id,qty\n3,3\n"] {
        let project = taken("max_shrink: 20%");
        let (before, project) = (day(&project), project.with("t.csv", rows));
        assert_ne!(project.run("check --baseline day --deny-resolved").exit, 1);
        assert_eq!(project.run("snapshot --shrink-only -o day").exit, 3);
        assert_eq!(day(&project), before);
    }
    let report = taken("max_shrink: 20%").with("t.csv", "id,qty\n3,3\n").json("check --baseline day");
    assert_eq!(report["verdicts"][0]["reason_code"], json!("facts-shrank"));
}

#[verdict::test]
fn one_that_is_cut_anywhere_is_refused(v: &Verdict) {
    let project = taken("");
    let whole = day(&project);
    v.p_all("it exits 3", 0..whole.trim_end().len(), |&end| {
        std::fs::write(project.path().join("day"), &whole[..end]).unwrap();
        project.run("check --baseline day").exit == 3
    });
}

#[test]
fn one_that_may_not_be_whole_is_refused() {
    let whole = day(&taken(""));
    let damaged = [
        (whole.replace("snapshot 2", "snapshot 3"), "has version 3"),
        (whole.replacen("key", "<<<<<<< HEAD\nkey", 1), "day:3"),
        (whole.replace("the end", "=======\nthe end"), "merge conflict"),
        (whole.replace("\"qty\":-2", "\"qty\":"), "day:4"),
        (whole.replace("rule \"r\"", "rule \"s\""), "no line for that rule"),
        (whole.replace("the end", "facts \"t\" 9\nthe end"), "two different lines"),
        (whole.repeat(2), "damaged"),
        (TABLE.into(), "is no snapshot"),
    ];
    for (text, cause) in damaged {
        let project = taken("").with("day", &text);
        assert_refused(&project, "--baseline day", &[cause]);
        assert_ne!(project.run("snapshot --shrink-only -o day").exit, 0);
        assert_eq!(day(&project), text);
    }
}

#[test]
fn one_that_an_editor_saved_is_the_same() {
    let project = taken("");
    let saved = format!("\u{feff}{}\r\n", day(&project).replace('\n', " \r\n"));
    assert_eq!(compared(&project.with("day", saved), "day"), [0, 0, 2, 0]);
}

#[test]
fn nothing_else_is_replaced_and_only_a_snapshot_goes_stale() {
    let project = taken("");
    let wrong = [
        "snapshot -o t.csv",
        "snapshot -o gnd.yaml",
        "snapshot -o .",
        "check --deny-resolved",
        "check --baseline . --deny-resolved",
        "check --baseline git:HEAD --prune",
        "check --baseline day --allow-resolved --deny-resolved",
        "snapshot -o - --rule r",
    ];
    assert_eq!(wrong.map(|arguments| project.run(arguments).exit), [64; 8]);
}

#[cfg(unix)]
#[test]
fn a_write_that_is_interrupted_leaves_the_old_file() {
    let project = taken("");
    let (before, project) =
        (day(&project), project.with("t.csv", format!("id,qty\n{}", "1,-1\n".repeat(5000))));
    // The system ends a process that writes past this size.
    let limited = ["-c", "ulimit -c 0; ulimit -f 8; exec \"$0\" snapshot -o day", env!("CARGO_BIN_EXE_gnd")];
    assert!(
        !std::process::Command::new("sh")
            .args(limited)
            .current_dir(project.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(day(&project), before);
}

#[test]
fn a_stale_snapshot_fails_in_each_format_and_a_rule_that_is_gone_is_named() {
    let mended = taken("").with("t.csv", TABLE.replace("-2", "2"));
    assert_has(&mended.run("check --baseline day --format junit").stdout, "errors=\"1\"");
    assert_has(&mended.run("check --baseline day --format github").stdout, "::error");
    let renamed =
        mended.with("gnd.yaml", "version: 1\nfacts: { t: t.csv }\nrules: { s: { in: t, unique: id } }");
    assert_has(
        &renamed.run("snapshot --shrink-only -o day").stdout,
        "baseline for r, which was dropped with its 2 keys",
    );
}
