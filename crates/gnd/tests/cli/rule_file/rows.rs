//! Which lines of a file are rows, and which files are a table.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::{assert_refused, finding, findings, project, rules};
use crate::project::{Project, assert_has, assert_has_row};

const POSITIVE: &str = "check: n > 0";

#[verdict::test]
fn what_may_hide_a_row_is_refused_until_a_setting_settles_it(v: &Verdict) {
    let cases = [
        ("n,s\n1,\"a\n-1,b\n2,c\"\n", "t.csv:2", "quote: none"),
        ("n\ts\n1\t\"a\n-1\tb\n", "t.csv:2", "quote: none"),
        ("n,s\n-1,\"a\n2,b\"\n", "t.csv:2", "quote: '\"'"),
        ("n,s\n1,\"a \\\"b\\\", c\\\\\"\n-1,d\n", "t.csv:2", "escape: '\\'"),
        ("n,s\n1,a\n# it's \"all\n-1,b\n", "t.csv:3", "comment: \"#\""),
        ("n,s\n1,a\n-1\n", "t.csv:3", "short_rows: true"),
        ("n,s\n-1,a\n\nSource: the ledger\n\n", "t.csv:4", "footer_rows: 1"),
        ("n\n-1\n(1 row)\n", "t.csv:3", "footer_rows: 1"),
        ("n,s\n(kg),\n-1,a\n", "t.csv:2", "units_row: true"),
        ("n,s\n--,---\n-1,a\n", "t.csv:2", "units_row: true"),
        ("m,t\n-5,x\nn,s\n-1,a\n", "t.csv:1", "header_row: 3"),
    ];
    v.p_all("the refusal names it, and then the rule finds its row", cases, |(table, place, setting)| {
        let rule = if table.starts_with("n\n") { POSITIVE } else { "check: n > 0, where: s = s or true" };
        let refused = project("", rule, table).run("check");
        refused.exit == 3
            && refused.stderr.contains(place)
            && refused.stderr.contains(setting)
            && finding(setting, rule, table) == json!([{ "n": -1 }])
    });
}

#[test]
fn a_swallowed_row_may_have_a_separator_too_many() {
    assert_refused(&project("", POSITIVE, "n,s,t\n1,\"a,x\n-1,b, jr,y\n2,c\",z\n"), "", &["quote: none"]);
}

#[test]
fn other_marks_may_quote_and_escape() {
    let listed = |settings, table| project(settings, POSITIVE, table).run("facts t --format jsonl").stdout;
    assert_eq!(listed("quote: \"'\"", "n,s\n1,'a,''b\"'\n"), "{\"n\":1,\"s\":\"a,'b\\\"\"}\n");
    assert_eq!(
        listed("quote: none, escape: '\\'", "n,s\n\\N,a\\,b\\\nc\n"),
        "{\"n\":null,\"s\":\"a,b\\nc\"}\n"
    );
    assert_eq!(finding("", POSITIVE, "n,s,t\n1,\"Main St 1,\nTown\",x\n"), "pass");
}

#[test]
fn comments_escapes_and_footers_hold_across_blocks() {
    let rows = "1,\"a \\\"quoted\\\"\nline\"\n# \"odd\n".repeat(30_000);
    let large = project(
        "escape: '\\', comment: '#', footer_rows: 2",
        POSITIVE,
        format!("n,s\n{rows}-1,b\n-2,c\nend\n"),
    );
    let run = large.run("check").stdout;
    assert_has_row(&run, "t.csv:90002 -1");
    assert_has(&run, "read t (30,001 rows)");
}

fn rows_of(table: &str) -> Json {
    project("", "required: name", table).json("check")["coverage"]["t"]["facts"].take()
}

#[test]
fn a_last_row_is_left_out_if_it_has_a_label_and_the_sums() {
    let body = "name,qty,price\na,1,\"1,000.50\"\nb,2,2.25\nc,4,3.25\n";
    for last in ["Total,7,\"1,006.00\"", "Grand total:,,1006\n,,\n", "SUMME,7,335.33"] {
        assert_eq!(rows_of(&format!("{body}{last}\n")), 3, "{last}");
    }
    for last in ["Total,9,12", "d,7,1006", "Total,7,1006\nd,1,1", "Total,,"] {
        assert_eq!(rows_of(&format!("{body}{last}\n")), 4 + last.matches('\n').count(), "{last}");
    }
    assert_eq!(rows_of("id,name,sales\n1,Shell,5\n2,BP,7\n3,Total,9\n"), 3);
    let summed = format!("{body}Total,7,1006\n");
    assert_has(
        &project("", "required: name", &summed).run("check").stdout,
        "t.csv:5 is a row of totals, and was left out",
    );
    assert_eq!(finding("footer_rows: 0", "check: qty < 5", summed), json!([{ "qty": 7 }]));
    assert_refused(
        &project("", "required: name", format!("{body}Total,7,55\n")),
        "",
        &["t.csv:5", "`footer_rows: 1`"],
    );
    assert_eq!(finding("", "required: name", "name,qty\nTotal,0\n"), "vacuous");
}

#[test]
fn a_name_with_such_a_word_needs_more_than_a_sum_by_chance() {
    for table in ["Acme,0\nBolt,0\nTotal Wine,0", "Acme,5\nTotal Energies,5", "a,1\nb,2\nDim Sum House,3"] {
        assert_eq!(rows_of(&format!("name,n\n{table}\n")), table.lines().count(), "{table}");
    }
    assert_eq!(rows_of("name,n\na,5\nb,6\nc,9\nTotal sales,20\n"), 3);
    assert_eq!(rows_of("land,name,n\nUS,a,1:00\nUS,b,2:30\nUS,c,2:00\nUS,Total,5:30\n"), 3);
}

#[verdict::test]
fn totals_that_cannot_just_be_left_out_are_refused(v: &Verdict) {
    let cases = [
        ("Ann,20\nBo,25\nSuma Rao,45", "t.csv:4", "`footer_rows: 1`"),
        ("a,5\nb,6\nTotal,11\nAverage,5.5\nSource: the ledger,", "t.csv:4", "`footer_rows: 3`"),
        ("a,5\nb,6\nSubtotal,11\nc,1\nd,2\nSubtotal,3\nTotal,14", "t.csv:8", "`footer_rows: 0`"),
    ];
    v.p_all("they are, with the setting", cases, |(rows, place, setting)| {
        let refused = project("", "required: name", format!("name,n\n{rows}\n")).run("check");
        refused.exit == 3 && refused.stderr.contains(place) && refused.stderr.contains(setting)
    });
    let above_a_note = "name,n\na,5\nb,6\nTotal,11\nExported on Monday\n";
    assert_eq!(finding("footer_rows: 1", "aggregate: { check: sum(n) = 11 }", above_a_note), "pass");
}

#[test]
fn a_label_at_the_end_of_a_block_is_a_row_like_any_other() {
    let rows = "Total,2\n".repeat(80_000);
    assert_eq!(rows_of(&format!("name,qty\n{rows}Total,160000\n")), 80_000);
    assert_has_row(
        &project("", "check: qty > 0", format!("name,qty\n{rows}Total,-1\n")).run("check").stdout,
        "t.csv:80002 -1",
    );
}

#[test]
fn with_one_column_a_blank_line_between_rows_is_a_missing_cell() {
    let missing =
        |table: &str| project("", "required: a", table).run("check --format csv").stdout.lines().count() - 1;
    assert_eq!(["a\nx\n\ny\n\n\n", "a\r\n\r\nx\r\n \r\ny", "a\r\r\nx\r\r\ny\r\r\n"].map(missing), [1, 2, 0]);
    assert_eq!(missing(&format!("a\n{}z\n\n", "a long line of text\n\n\n".repeat(30_000))), 60_000);
}

#[test]
fn a_repeated_name_matters_only_to_a_rule_that_reads_it() {
    assert_eq!(finding("", POSITIVE, "x,n,X\n1,-1,2\n"), json!([{ "n": -1 }]));
    assert_refused(&project("", "required: x", "x,n,X\n1,-1,2\n"), "", &["t.csv:1", "repeats the name `X`"]);
}

fn parts(path: &str, rule: &str) -> Project {
    Project::empty()
        .with("gnd.yaml", rules("", rule).replace("t.csv", &format!("'{path}'")))
        .with("t/_SUCCESS", "")
        .with("t/.part-0.csv.crc", "\0")
        .with("t/_temporary/day=2026-01-01/part-0.csv", "n\n1\n")
        .with("t/day=2026-01-01/shop=a%2Fb/part-0.csv", "n\n1\n")
        .with("t/day=2026-01-02/shop=__HIVE_DEFAULT_PARTITION__/part-0.csv", "n\n1\n")
}

#[verdict::test]
fn a_folder_is_a_table_whose_partitions_are_columns(v: &Verdict) {
    let rows = json!([{ "day": "2026-01-01", "shop": "a/b", "n": 1 }, { "day": "2026-01-02", "shop": null, "n": 1 }]);
    v.p_all("it is, however it is named", ["t", "t/", "t/*", "t/**", "t/day=*", "t/**/*.csv"], |path| {
        findings(&parts(path, "check: day is null and shop is null and n is null"), "")[0] == rows
    });
    assert_eq!(findings(&parts("t/_*/*/*.csv", "unique: [day, n]"), ""), ["pass"]);
}

#[test]
fn a_table_with_a_log_is_refused_by_name() {
    for path in ["t", "t/day=2026-01-01/*/*.csv"] {
        assert_refused(&parts(path, POSITIVE).with("t/_delta_log/0.json", "{}"), "", &["t is a Delta table"]);
        assert_refused(
            &parts(path, POSITIVE).with("t/metadata/v1.metadata.json", "{}"),
            "",
            &["an Iceberg table"],
        );
    }
}

#[test]
fn our_own_files_may_be_utf_16() {
    let wide = |text: String| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()
    };
    let project = project("", POSITIVE, "n,s\n-1,Zoë\n").with("gnd.yaml", wide(rules("key: s", POSITIVE)));
    let snapshot = wide(project.run("snapshot -o -").stdout);
    let project = project.with("known", &snapshot).with("cut", &snapshot[..snapshot.len() - 1]);
    assert_eq!(super::compared(&project, "known"), [0, 0, 1, 0]);
    assert_refused(&project, "--baseline cut", &["UTF-16", "truncated"]);
}

#[verdict::test]
fn no_cell_starts_a_workflow_command_in_any_format(v: &Verdict) {
    let table = "s,n\n::error::a,-1\n\"b\n ::add-mask::c ##[error]d ##vso[task.e]\",-1\n";
    let project = project("key: s", POSITIVE, table);
    let formats = ["text", "json", "sarif", "junit", "github", "gitlab", "markdown", "html", "csv"];
    let others = ["facts t", "facts t --format jsonl", "snapshot -o -"].map(String::from);
    let commands = formats.map(|format| format!("check --format {format}")).into_iter().chain(others);
    v.min(12).p_all("none does", commands, |command| {
        let out = project.run(command).stdout;
        let is_ours = |line: &str| command.ends_with("github") && line.starts_with("::error ");
        let is_a_command = |line: &str| line.trim_start().starts_with("::") && !is_ours(line);
        out.contains("add-mask")
            && !out.lines().any(is_a_command)
            && !out.contains("##[")
            && !out.contains("##vso[")
    });
    assert_has(findings(&project, "")[0][1]["s"].as_str().unwrap(), "##[error]d");
}
