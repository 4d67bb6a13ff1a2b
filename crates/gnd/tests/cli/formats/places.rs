//! Where each finding is said to be.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::{parsed, results, shop};
use crate::project::{Project, acyclic};
use crate::rule_file::project;
use crate::support::{atom, compare, items, role};

#[test]
fn a_fingerprint_survives_moved_lines_and_a_renamed_file() {
    let prints = |project: Project| -> Vec<Json> {
        results(&project, "").iter().map(|it| it["partialFingerprints"].clone()).collect()
    };
    let before = prints(project("key: id", "check: v > 0", "id,v\n1,0\n2,0\n"));
    let rules = "version: 1\nfacts: { t: { file: u.csv, key: id } }\n\nrules: { r: { in: t, check: v > 0 } }";
    let after =
        prints(Project::empty().with("gnd.yaml", rules).with("u.csv", "id,v\n7,1\n2,0\n\n3,0\n1,0\n"));
    assert_eq!(before, after[..2]);
    assert!(before[0] != before[1] && !before.contains(&after[2]));
}

#[test]
fn paths_start_at_the_root_of_the_repository() {
    let rules = "version: 1\nfacts: { t: ../data/t.csv }\nrules:\n  r: { in: t, required: a }\n  s: { in: t, unique: a }\n";
    let project = Project::empty()
        .with(".git/HEAD", "")
        .with("ci/gnd.yaml", rules)
        .with("data/t.csv", "a,b\n,1\n")
        .with("ci/sub/x", "");
    let output =
        project.command("check --format gitlab").current_dir(project.path().join("ci/sub")).output().unwrap();
    let found: Json = serde_json::from_slice(&output.stdout).unwrap();
    let expected = json!([{ "path": "ci/gnd.yaml", "lines": { "begin": 5 } }, { "path": "data/t.csv", "lines": { "begin": 2 } }]);
    assert_eq!(crate::project::each(&found, "location"), expected);
}

#[verdict::test]
fn a_row_of_a_population_stands_at_a_fact_that_it_came_from(v: &Verdict) {
    let rules = [
        acyclic(),
        json!({ "in": "scores", "type": "value", "object_type": "score", "range": { "max": 10 } }),
        json!({ "type": "subset", "subset_role_seq": [role("writes.module")], "superset_role_seq": [role("uses.user")] }),
        json!({ "type": "guarded", "antecedent": [atom("reviews", json!(["$p", "core"])), atom("scores", json!(["$p", "$s"]))], "consequent": { "comparison": compare("$s", ">", 5) } }),
    ];
    let facts = json!({
        "uses": [["a", "b"], ["loop", "loop"]],
        "scores": [[1, 7], [2, 99], [3, 4]],
        "writes": [[1, "a"], [1, "stray"]],
        "reviews": [[3, "other"], [3, "core"]],
    });
    let project = Project::new(&rules, facts);
    let text = std::fs::read_to_string(project.path().join("head.json")).unwrap();
    let found = parsed(&project, "check model.json head.json --format gitlab");
    let facts = items(&found).iter().map(|it| {
        let line = it["location"]["lines"]["begin"].as_u64().unwrap() as usize;
        text.lines().skip(line - 1).take(3).flat_map(str::split_whitespace).collect::<String>()
    });
    let expected = [
        r#"{"user":"loop","used":"loop""#,
        r#"{"person":2,"score":99"#,
        r#"{"person":1,"module":"stray""#,
        r#"{"person":3,"score":4"#,
    ];
    assert_eq!(facts.collect::<Vec<_>>(), expected);
    v.p_all("each is in the population", items(&found), |it| it["location"]["path"] == "head.json");
}

#[test]
fn a_column_named_like_one_of_the_reports_keeps_its_values() {
    let csv = project("key: File", "check: line > 0", "File,line\nx,-1\n").run("check --format csv").stdout;
    assert!(csv.contains(",remedy,row.File,row.line\n") && csv.ends_with(",x,-1\n"), "{csv}");
    assert_eq!(
        shop().run("check --format csv").stdout.lines().filter(|line| line.starts_with("priced,")).count(),
        3
    );
}

#[test]
fn an_issue_stands_at_its_line_or_else_at_the_rule_file() {
    let location = |project: Project, flags: &str| {
        parsed(&project, &format!("check --format gitlab {flags}"))[0]["location"].clone()
    };
    assert_eq!(
        location(project("", "unique: a", "a\n1\n2,3\n"), ""),
        json!({ "path": "t.csv", "lines": { "begin": 3 } })
    );
    assert_eq!(
        location(shop(), "--baseline nowhere"),
        json!({ "path": "gnd.yaml", "lines": { "begin": 1 } })
    );
}

#[test]
fn a_new_copy_of_standing_rows_says_that_its_line_is_a_guess() {
    let guesses = |base: &str| {
        let project = project("", "unique: id", "id\n1\n1\n1\n").with("base/t.csv", base);
        project
            .run("check --baseline base --format github")
            .stdout
            .matches("may be in an earlier row")
            .count()
    };
    assert_eq!(["id\n1\n1\n", "id\n1\n"].map(guesses), [1, 0]);
}
