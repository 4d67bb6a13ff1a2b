//! Long reports stay within what their readers accept, and say what they left out.

use std::collections::HashSet;
use std::io::Write;

use serde_json::json;

use super::parsed;
use crate::project::{Project, assert_has};
use crate::rule_file::project;

fn table(rows: std::ops::Range<usize>, mut cell: impl FnMut() -> String) -> String {
    rows.fold("id,v\n".into(), |table, row| table + &format!("{row},{}\n", cell()))
}

fn broken(new: usize, standing: usize) -> Project {
    let [head, base] = [new + standing, standing].map(|rows| table(0..rows, || "0".into()));
    project("key: id", "check: v > 0", head).with("base/t.csv", base)
}

#[test]
fn the_limit_sets_how_many_rows_are_shown() {
    let project = broken(30, 7);
    for (format, row) in [("text", "  t.csv:"), ("markdown", "| `t.csv:"), ("junit", " t.csv:")] {
        let run =
            |flags: &str| project.run(&format!("check --baseline base --format {format} {flags}")).stdout;
        assert_eq!(
            ["--limit 0", "--limit 12", "-v", "-v --limit 2"].map(|flags| run(flags).matches(row).count()),
            [0, 12, 37, 4]
        );
        assert_has(&run("--limit 12"), "18 more");
        assert_has(&run("-v --limit 2"), "28 more");
        assert_has(&run("-v --limit 2"), "and 5 more");
    }
    let lines = |format: &str| {
        project.run(&format!("check --baseline base --format {format} --limit 1")).stdout.lines().count()
    };
    assert_eq!(["csv", "github", "gitlab"].map(lines), [1 + 37, 30 + 1, 37 + 2]);
}

#[test]
fn sarif_keeps_the_new_rows_of_more_than_github_takes() {
    let run = &parsed(&broken(10, 25_005), "check --baseline base --format sarif")["runs"][0];
    let results = run["results"].as_array().unwrap();
    let new = results.iter().filter(|result| result["baselineState"] == "new").count();
    let distinct: HashSet<String> =
        results.iter().map(|result| result["partialFingerprints"].to_string()).collect();
    assert_eq!(
        (results.len(), distinct.len(), new, &run["properties"]["rowsLeftOut"]),
        (25_000, 25_000, 10, &json!(15))
    );
    assert_has(&run["invocations"][0]["toolExecutionNotifications"].to_string(), "15 rows are left out");
}

#[test]
fn sarif_that_does_not_compress_stays_under_ten_megabytes() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = || (0..120).map(|_| random.char('\u{20000}'..'\u{2a600}')).collect();
    let project = project("key: id", "check: v is null", table(0..25_000, noise));
    let sarif = project.run("check --format sarif").stdout;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(sarif.as_bytes()).unwrap();
    assert!(gzip.finish().unwrap().len() < 10_000_000);
    assert_has(&sarif, "rows are left out");
}

#[test]
fn markdown_fits_a_comment_however_many_rows_or_rules_there_are() {
    let rows = broken(9000, 0).run("check --format markdown --verbose").stdout;
    assert_has(&rows, &format!("Rows not shown: {} more.", 9000 - rows.matches("| `t.csv:").count()));
    let rules: String = (0..900).map(|n| format!("  rule_{n}: {{ in: t, check: v > {n} }}\n")).collect();
    let project =
        broken(2, 0).with("gnd.yaml", format!("version: 1\nfacts: {{ t: t.csv }}\nrules:\n{rules}"));
    let rules = project.run("check --format markdown").stdout;
    let rest = 900 - rules.matches("### ").count();
    assert_has(&rules, &format!("{rest} more rules that did not pass, with {} rows.", rest * 2));
    assert!(rows.len().max(rules.len()) < 65_536);
}

#[test]
fn of_a_huge_group_of_loops_one_loop_is_drawn() {
    let ring: String = (0..400).map(|n| format!("m{n},m{}\n", (n + 1) % 400)).collect();
    let page =
        project("", "acyclic: true", format!("from,to\n{ring}a,a\n")).run("check --format html").stdout;
    assert_has(&page, "One loop of a group too large to draw: 400 nodes and 400 edges.");
    assert_eq!([page.matches("<figure").count(), page.matches("<circle").count()], [2, 24 + 1]);
}

#[test]
fn in_markdown_standing_rules_do_not_crowd_new_rows_out() {
    let rules: String = (0..900).map(|n| format!("  rule_{n}: {{ in: t, check: id > 0 }}\n")).collect();
    let rules =
        format!("version: 1\nfacts: {{ t: t.csv }}\nrules:\n{rules}  last: {{ in: t, check: id < 1 }}");
    let page = broken(5, 1).with("gnd.yaml", rules).run("check --baseline base --format markdown").stdout;
    assert_eq!(page.matches("| `t.csv:").count(), 5);
}
