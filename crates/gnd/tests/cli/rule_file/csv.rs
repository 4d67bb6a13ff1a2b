//! CSV as people really save it.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::{assert_refused, finding, findings, project, rules};
use crate::project::{Project, assert_has, assert_has_row};

const CLEAN: &str = "id,name,price,day\n1,Zoë,2.5,2026-01-31\n2,Ash,1234.5,2026-02-13\n";
const EVERY_ROW: &str = "check: name is null and price is null and day is null";

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

#[verdict::test]
fn each_way_of_saving_gives_the_clean_report(v: &Verdict) {
    let clean = json!([{ "id": 1, "name": "Zoë", "price": 2.5, "day": "2026-01-31" }, { "id": 2, "name": "Ash", "price": 1234.5, "day": "2026-02-13" }]);
    let german = CLEAN.replace(',', ";").replace('.', ",").replace("1234", "1.234");
    let texts = [
        CLEAN.into(),
        german.replace("2026-01-31", "31.01.2026"),
        format!("sep=;\r\n{german}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("Prices, by day,,\n,,,\n\n{}", CLEAN.replace('\n', "\n,,,\n\n")),
        CLEAN.replace("id,name", " ID ,Name"),
        format!("\"{}\"", CLEAN.trim_end().replace(',', "\", \"").replace('\n', "\"\n\"")),
        CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1),
        CLEAN
            .replace("2026-01-31", "\"Jan 31, 2026\"")
            .replace("2026-02-13", "2026/02/13 00:00:00")
            .replace("2.5", "2.50"),
        format!("{CLEAN}\u{1a}"),
    ];
    let encoded = [
        ("", utf16(&format!("\u{feff}{CLEAN}"))),
        ("encoding: utf-16le", utf16(CLEAN)),
        ("encoding: latin-1", windows_1252(CLEAN)),
    ];
    let with_settings = [
        ("header_row: 2", format!("id,name,price,day,\n{CLEAN}")),
        ("separator: ':'", CLEAN.replace(',', ":")),
    ];
    let files = texts
        .map(|text| ("", text))
        .into_iter()
        .chain(with_settings)
        .map(|(settings, text)| (settings, text.into_bytes()))
        .chain(encoded);
    v.min(19).p_all("it is the same", files, |(settings, file)| {
        finding(&format!("key: id, {settings}"), EVERY_ROW, file) == clean
    });
}

#[test]
fn what_is_ambiguous_names_its_setting() {
    assert_refused(&project("", EVERY_ROW, windows_1252(CLEAN)), "", &["t.csv:2", "set `encoding`"]);
    assert_refused(&project("", EVERY_ROW, utf16(CLEAN)), "", &["utf-16le"]);
    assert_refused(&project("", "required: [name, day]", CLEAN.replace(',', ":")), "", &["`separator`"]);
}

#[test]
fn of_several_ambiguous_numbers_the_first_in_the_file_is_named() {
    let refused = |table: &str, part| assert_refused(&project("", "check: b + a > 0", table), "", &[part]);
    refused("a;b\n1;2\n1.234;5\n6.789;5\n", "t.csv:3: the number `1.234`");
    refused("a;b\n1;5.678\n1.234;2\n", "t.csv:2: the number `5.678`");
}

#[test]
fn nothing_is_shifted_or_swallowed_silently() {
    let refused = |table: &str, parts: &[&str]| assert_refused(&project("", "required: a", table), "", parts);
    refused("a,b\r\n1,x\r\n2,\"open\r\n3,y\r\n", &["t.csv:3", "never closed"]);
    refused("a,b\n1,\"open\n2,\"y\"\n", &["t.csv:2", "never closed"]);
    refused("a,b\n1,\"say \\\"hi\\\"\"\n", &["t.csv:2", "not doubled"]);
    refused("a,b\n1,x\n2,x,y\n", &["t.csv:3", "3 cells"]);
    refused("a,b,c\n1,x,\n2,x,y,\n", &["t.csv:3", "4 cells"]);
    refused("a,b,A\n1,2,3\n", &["t.csv:1", "repeats the name `A`"]);
    refused("a,b\n1,x\na,b\n", &["t.csv:3", "header is repeated"]);
    refused("a,b\n<<<<<<< HEAD\n1,x\n", &["t.csv:2", "merge conflict"]);
    refused("\n\n", &["empty"]);
    refused(
        "a,b,c\n1,\"x,p\n2,y,q\n3,z\",r\n",
        &["t.csv:2: a quoted cell here spans lines that look like rows"],
    );
    refused("a,b\n1,x\nSource: us\n", &["t.csv:3: this row has 1 cell"]);
    assert_eq!(finding("", "required: a", "a\tb\n1\t\"Big\" Al\n2\t\"two\nlines\"\n3\t5\" disk\n"), "pass");
}

#[test]
fn lines_are_right_across_blocks_on_any_number_of_threads() {
    let rows = "1,\"two\r\nlines and a \"\"quote\"\" that fill the row\"\r\n".repeat(120_000);
    let large = project("", "check: a > 0", format!("a,b\r\n{rows}-1,x\r\n"));
    let [one, four] = [1, 4].map(|threads| large.run(&format!("check --threads {threads}")).stdout);
    assert_has_row(&one, "t.csv:240002 -1");
    assert_eq!(one, four);
    assert_refused(&project("", "check: a > 0", format!("a,b\r\n{rows}1,x,y\r\n")), "", &["t.csv:240002"]);
}

#[test]
fn the_files_of_a_glob_are_one_table_if_their_columns_agree() {
    let files = Project::empty()
        .with("gnd.yaml", rules("", "unique: a").replace("t.csv", "d/*"))
        .with("d/1.csv", "a,b\n1,x\n")
        .with("d/~$1.csv", "\0");
    let files = files.with("d/2.jsonl", "\n{\"B\": 2, \"a\": 1.0}\n");
    assert_eq!(findings(&files, ""), [Json::from([json!({ "a": 1 }), json!({ "a": 1, "$n": 2 })])]);
    assert_has_row(&files.run("check").stdout, "d/2.jsonl:2 1");
    assert_refused(&files.with("d/3.csv", "a,c\n"), "", &["d/3.csv", "d/1.csv", "lacks `b` and has `c`"]);
}

#[test]
fn rules_judged_while_reading_see_equal_texts_as_equal_in_every_block() {
    let row = |n: usize| {
        let copy = match n % 10_000 {
            1 => "other".into(),
            2 => "NA".into(),
            _ => format!("name {n}"),
        };
        format!("key {},name {n},\"{copy}\"\n", n % 39_999)
    };
    let rules = "version: 1\nfacts: { t: { file: t.csv, key: id, missing: NA } }\nrules:
  same: { in: t, check: a = b }
  full: { in: t, where: a <> 'name 2', required: b }
  many: { in: t, check: a = b or a <> b, min_subjects: 39997 }
  once: { in: t, unique: id }";
    let project = project("", "", format!("id,a,b\n{}", (0..40_000).map(row).collect::<String>()))
        .with("gnd.yaml", rules);
    let found = findings(&project, "");
    let keys = |rule: usize| crate::project::each(&found[rule], "id");
    assert_eq!(keys(0), json!(["key 1", "key 10001", "key 20001", "key 30001"]));
    assert_eq!(keys(1), json!(["key 10002", "key 20002", "key 30002"]));
    assert_eq!([found[2].clone(), keys(3)], [json!("too-few-subjects"), json!(["key 0", "key 0"])]);
    assert_has(&project.run("check --verbose").stdout, "subjects: 39996\n");
}
