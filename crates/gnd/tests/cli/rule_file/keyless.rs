//! Without a `key`, a baseline knows a row by all its cells.

use serde_json::json;
use verdict::Verdict;

use super::{compared, project};
use crate::project::{Project, assert_has};

const BEFORE: &str = "name,email,age\nAnn,,31\nBo,,40\nCy,c@x,52\n";

/// With the same day as the folder `base` and the snapshot `known`.
fn since(rule: &str, before: &str, today: &str) -> Project {
    let project = project("", rule, before).with("base/t.csv", before);
    assert_eq!(project.run("snapshot -o known").exit, 0);
    project.with("t.csv", today)
}

fn against_both(project: &Project) -> [[u64; 4]; 2] {
    ["base", "known --allow-resolved"].map(|base| compared(project, base))
}

#[verdict::test]
fn mending_one_row_hides_no_fault_in_another(v: &Verdict) {
    let today = "name,email,age\nCy,,52\nBo,,40\nAnn,a@x,31\n";
    v.p_all("in any kind of rule", ["required: email", "check: email is not null"], |rule| {
        against_both(&since(rule, BEFORE, today)) == [[1, 1, 1, 1]; 2]
    });
    let twins = since("unique: age", "name,age\na,1\nb,1\nc,2\n", "name,age\na,1\nb,2\nc,1\n");
    assert_eq!(against_both(&twins), [[1, 1, 1, 1]; 2]);
}

#[test]
fn texts_that_look_missing_or_like_one_number_tell_rows_apart() {
    let swapped = |[one, other]: [&str; 2]| {
        [format!("name,n\n{one},-1\n{other},1\nx,1\n"), format!("name,n\n{one},1\n{other},-1\nx,1\n")]
    };
    for (settings, names) in [("", ["NA", "None"]), ("types: { name: text }", ["1.1", "1.10"])] {
        let [before, today] = swapped(names);
        let project = project(settings, "check: n > 0", today).with("base/t.csv", before);
        assert_eq!(compared(&project, "base"), [1, 1, 0, 1]);
    }
}

#[test]
fn a_figure_that_is_faulty_stands_only_while_its_cells_do() {
    let since =
        |today| against_both(&since("aggregate: { per: g, check: sum(n) < 9 }", "g,n\na,many\na,1\n", today));
    assert_eq!(since("g,n\na,1\na,many\n"), [[0, 0, 1, 0]; 2]);
    assert!(since("g,n\na,many\na,9999\n").iter().all(|&[exit, new, ..]| [exit, new] == [1, 1]));
}

#[test]
fn a_report_keeps_its_form_and_puts_standing_rows_first() {
    let project = since("required: email", BEFORE, "name,email,age\nCy,,52\nBo,,40\n");
    let verdict = project.json("check --baseline base")["verdicts"][0].take();
    assert_eq!(verdict["offending_facts"], json!([{ "email": null }, { "email": null, "$n": 2 }]));
    assert_eq!(verdict["row_novelty"], json!(["standing", "new"]));
    assert_has(&project.run("check --baseline base").stdout, "t.csv:2");
}

#[test]
fn a_snapshot_holds_a_digest_that_never_changes_and_no_other_cell() {
    let stored = project("", "required: email", "name,email,age,seen,paid\nAnn,,31.5,2026-01-31,true\n")
        .run("snapshot -o -")
        .stdout;
    assert_has(&stored, "columns \"t\" [\"age\",\"email\",\"name\",\"paid\",\"seen\"]\n");
    assert_has(&stored, "key \"r\" {\"email\":null,\"$row\":\"d2516290140fe9a5\"} 1\n");
    assert!(!stored.contains("Ann") && !stored.contains("31.5"), "{stored}");
}

#[verdict::test]
fn nothing_is_new_because_the_table_was_saved_another_way(v: &Verdict) {
    let ways = [
        "age;NAME;email\n40,0;Bo;\n31,0;Ann;#N/A\n52,0;Cy;c@x\n",
        "name,email,age,town\nAnn,,31,Ulm\nBo,,40,Pau\nCy,c@x,52,Gap\n",
    ];
    v.p_all("nor with another column", ways, |today| {
        against_both(&since("required: email", BEFORE, today)) == [[0, 0, 2, 0]; 2]
    });
    let rows = "{\"name\":\"Ann\",\"age\":31,\"email\":null}\n{\"name\":\"Bo\",\"age\":40}\n";
    let moved = since("required: email", BEFORE, "").with("t.jsonl", rows);
    let moved = moved.with("gnd.yaml", super::rules("", "required: email").replace("t.csv", "t.jsonl"));
    assert_eq!(compared(&moved, "known"), [0, 0, 2, 0]);
}

#[test]
fn nothing_is_new_because_json_was_indented() {
    let project =
        super::formats::named("t.json", "", "check: n > 0", "[{\"n\": -1, \"to\": {\n  \"a\": [ 1 ]\n}}]");
    let project = project.with("base/t.json", "[{\"n\":-1,\"to\":{\"a\":[1]}}]");
    assert_eq!(compared(&project, "base"), [0, 0, 1, 0]);
}

#[test]
fn a_column_that_is_gone_is_left_out_unless_only_digests_are_left_of_it() {
    let project = since("required: email", BEFORE, "name,email\nAnn,\nBo,\nCy,c@x\n");
    assert_eq!(against_both(&project), [[0, 0, 2, 0], [1, 2, 0, 0]]);
    assert_has(&project.run("check --baseline known").stdout, "the column `age` is gone");
    assert!(!project.run("snapshot -o known").stdout.contains("gains"));
    assert_eq!(compared(&project, "known"), [0, 0, 2, 0]);
}

#[test]
fn pruning_drops_the_key_of_the_row_that_was_mended() {
    let project = since("required: email", BEFORE, "name,email,age\nAnn,a@x,31\nBo,,40\nCy,c@x,52\n");
    assert_eq!(project.run("check --baseline known --prune").exit, 0);
    assert_eq!(compared(&project.with("t.csv", BEFORE), "known"), [1, 1, 1, 0]);
}

#[test]
fn the_keys_of_version_1_match_cells_as_they_were_read_then() {
    let rows = "{\"at\":\"2026-01-31T09:30:00Z\",\"note\":\"\",\"day\":\"6/2/2026\"}\n{\"at\":\"2026-01-31\",\"note\":\"x\",\"day\":\"6/30/2026\"}\n";
    let project = super::formats::named(
        "t.jsonl",
        "",
        "check: note = 'x' and at is not null and day is not null",
        rows,
    );
    let stored = project.run("snapshot -o -").stdout;
    let rule = stored.lines().find(|line| line.starts_with("rule ")).unwrap();
    let key = "{\"note\":null,\"at\":\"2026-01-31T09:30:00Z\",\"day\":\"6/2/2026\"} 1";
    let old = format!("# gnd snapshot 1\nfacts \"t\" 2\nkey \"r\" {key}\n{rule}\nthe end\n");
    assert_eq!(compared(&project.with("old", old), "old"), [0, 0, 1, 0]);
}

#[test]
fn an_import_is_known_by_its_ends() {
    let rules = "version: 1\nfacts: { imports: { python: app } }\nrules:\n  r: { in: imports, check: kind <> 'lazy' }";
    let lazy = "def f():\n    import os\n";
    let project =
        Project::empty().with("gnd.yaml", rules).with("base/app/a.py", lazy).with("base/app/b.py", "");
    assert_eq!(compared(&project.with("app/a.py", "").with("app/b.py", lazy), "base"), [1, 1, 0, 1]);
}
