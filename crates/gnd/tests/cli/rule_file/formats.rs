//! The formats other than CSV. `xtask/peers/save_table.py` made the fixtures, with other programs.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use verdict::Verdict;

use super::{assert_refused, findings, rules};
use crate::project::{Project, assert_has, assert_has_row, checkout, files_under};

const EVERY_COLUMN: &str = "check: 'coalesce(name, code, wide, price, ratio, paid, day, at) is null'";

fn fixtures() -> PathBuf {
    checkout().join("crates/gnd/tests/fixtures/formats")
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixtures().join(name)).unwrap()
}

pub(super) fn named(name: &str, settings: &str, rule: &str, content: impl AsRef<[u8]>) -> Project {
    Project::empty().with("gnd.yaml", rules(settings, rule).replace("t.csv", name)).with(name, content)
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[verdict::test]
fn one_table_gives_one_report_in_every_format(v: &Verdict) {
    let rows = json!([
        { "id": 1, "name": "Zoë, \"Z\"", "code": "007", "wide": 9007199254740993u64, "price": 2.5, "ratio": 0.1, "paid": true, "day": "2026-01-31", "at": "2026-01-31 09:30:15" },
        { "id": 2, "name": "two\nlines", "code": 12, "wide": -5, "price": -0.05, "ratio": 1234.5, "paid": false, "day": "1999-12-31", "at": "2026-02-01" },
        { "id": 3, "name": "x", "code": null, "wide": null, "price": null, "ratio": null, "paid": null, "day": null, "at": null },
    ]);
    let verdicts =
        |name: &str| named(name, "key: id", EVERY_COLUMN, fixture(name)).json("check")["verdicts"].take();
    let expected = verdicts("duckdb.csv");
    assert_eq!(expected[0]["offending_facts"], rows);
    let names = files_under(&fixtures())
        .into_iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned());
    v.min(18).p_all("the verdicts are the same, word for word", names, |name| verdicts(name) == expected);
}

#[verdict::test]
fn a_truncated_or_garbled_file_is_never_a_crash(v: &Verdict) {
    let (names, mut random) = (
        [
            "duckdb.csv.gz",
            "duckdb-snappy.parquet",
            "pyarrow-zstd.parquet",
            "libreoffice.xlsx",
            "python.sqlite",
            "duckdb.json",
            "duckdb.csv.zst",
            "pyarrow.arrow",
            "pyarrow.arrows",
        ],
        fastrand::Rng::with_seed(7),
    );
    let run = |name: &str, bytes: &[u8]| named(name, "", EVERY_COLUMN, bytes).run("check");
    let cuts = names
        .iter()
        .flat_map(|name| [0.3, 0.9].map(|share| (name, (fixture(name).len() as f64 * share) as usize)));
    v.p_all("a truncated one exits 3, and is named", cuts, |(name, length)| {
        let run = run(name, &fixture(name)[..*length]);
        run.exit == 3 && run.stderr.contains(**name)
    });
    let garbled =
        names.iter().cycle().take(225).map(|name| (name, random.usize(..fixture(name).len()), random.u8(..)));
    v.p_all("a garbled one gets a verdict or a message", garbled, |(name, at, byte)| {
        let mut bytes = fixture(name);
        bytes[*at] = *byte;
        let run = run(name, &bytes);
        run.exit <= 3 && !run.stderr.contains("panicked")
    });
}

#[verdict::test]
fn stdin_is_a_file_of_any_format(v: &Verdict) {
    let project = Project::empty().with("gnd.yaml", rules("", "required: price").replace("t.csv", "'-'"));
    let names = ["duckdb.csv", "duckdb.jsonl", "duckdb.csv.zst", "duckdb-snappy.parquet", "pyarrow.arrows"];
    v.p_all("the missing price is found", names, |name| {
        let output = project
            .command("check")
            .stdin(std::fs::File::open(fixtures().join(name)).unwrap())
            .output()
            .unwrap();
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stdout).contains("stdin:")
    });
    v.p("an empty one is refused", project.run("check").exit == 3);
}

#[verdict::test]
fn a_part_of_a_struct_is_a_column(v: &Verdict) {
    let found = |name: &str, rule: &str| {
        findings(&named(name, "key: id", rule, fixture(&format!("../nested/{name}"))), "").remove(0)
    };
    let cases = [
        (
            "required: [address.zip, tags]",
            json!([{ "id": 2, "address.zip": null }, { "id": 3, "address.zip": null }, { "id": 3, "tags": null }]),
        ),
        ("required: address", json!([{ "id": 3, "address": null }])),
        (
            "check: address.geo.lat < 90, show: tags",
            json!([{ "id": 2, "address.geo.lat": 99.5, "tags": "[]" }]),
        ),
        ("columns: { id: integer, address.zip: text, tags: list }, exact: true", json!("pass")),
    ];
    v.p_all("each format gives the same", ["t.jsonl", "t.parquet", "t.arrow"], |name| {
        assert_refused(
            &named(name, "", "required: address.zpi", fixture(&format!("../nested/{name}"))),
            "",
            &["no column `address.zpi`"],
        );
        cases.iter().for_each(|(rule, expected)| assert_eq!(found(name, rule), *expected, "{name}"));
        found(name, "unique: tags") == "pass"
    });
}

#[test]
fn what_expands_past_the_limit_is_refused() {
    let (rows, parts) =
        ("a\n".repeat(2_000_000), ["expands past the limit of 1000000 bytes", "--max-file-bytes"]);
    assert_refused(
        &named("t.csv.gz", "", "required: a", gzipped(rows.as_bytes())),
        "--max-file-bytes 1000000",
        &parts,
    );
    let mut workbook = zip::ZipWriter::new_append(Cursor::new(fixture("libreoffice.xlsx"))).unwrap();
    workbook.start_file("xl/more.xml", zip::write::SimpleFileOptions::default()).unwrap();
    workbook.write_all(rows.as_bytes()).unwrap();
    assert_refused(
        &named("t.xlsx", "", "required: id", workbook.finish().unwrap().into_inner()),
        "--max-file-bytes 1000000",
        &parts,
    );
}

#[test]
fn json_keeps_numbers_exact_and_strings_as_they_stand() {
    let lines = "{\"a\": 2.0}\n{\"a\": \"2\", \"b\": [1]}\n{\"a\": \"2.0\"}\n{\"a\": NaN}\n{\"a\": NaN}\n{\"a\": 2e-1}\n{\"a\": 0.2}\n";
    let repeated = json!([{ "a": 0.2 }, { "a": 0.2, "$n": 2 }, { "a": 2 }, { "a": 2, "$n": 2 }]);
    assert_eq!(findings(&named("t.json.gz", "", "unique: a", gzipped(lines.as_bytes())), ""), [repeated]);
    assert_has_row(
        &named("t.json", "", "required: a", "[\n {\"a\": 1},\n\n {\n \"a\": \"\"}\n]").run("check").stdout,
        "t.json:4 null",
    );
    assert_eq!(findings(&named("t.jsonl", "", "required: a", ""), ""), ["vacuous"]);
    let refused = |content: &str, parts: &[&str]| {
        assert_refused(&named("t.jsonl", "", "required: a", content), "", parts)
    };
    refused("{\"a\": 1}\n[1]\n", &["t.jsonl:2", "no JSON object"]);
    refused("{\"a\": 1}\n{\"a\": 1, \"A\": 2}\n", &["t.jsonl:2", "repeats the key"]);
    refused("{\"a\": 1}\n{\"a\": 1,}\n{}\n", &["t.jsonl:2", "not valid JSON"]);
    refused("{\"b\": 1}\n", &["has no column `a`"]);
    refused("{\"a\": {\"0\": null, \"1\": 2}}\n", &["orient=\"records\""]);
    assert_eq!(
        findings(&named("t.jsonl", "decimal: ','", "check: a < 9", "{\"a\": \"2.125\"}"), ""),
        [json!([{ "a": 2125 }])]
    );
}

#[test]
fn a_file_that_is_not_what_its_name_says_is_refused() {
    assert_refused(&named("t.parquet", "", "required: a", "a\n1\n"), "", &["no Parquet file"]);
    assert_refused(
        &named("t.xlsx", "", "required: a", "version https://git-lfs.github.com/spec/v1\n"),
        "",
        &["git lfs pull"],
    );
    assert_refused(
        &named("t.xlsx", "sheet: libreofice", "required: id", fixture("libreoffice.xlsx")),
        "",
        &["did you mean `libreoffice`?"],
    );
}

#[test]
fn sqlite_is_read_with_its_journal_and_left_as_it_was() {
    let project = Project::empty()
        .with("gnd.yaml", rules("table: 'a\"b'", "check: x > 0").replace("t.csv", "d/t?.db"))
        .with("d/keep", "");
    let writer = rusqlite::Connection::open(project.path().join("d/t1.db")).unwrap();
    writer.execute_batch(r#"pragma journal_mode = wal; create table "a""b" (x); create table c (x); insert into "a""b" values (1), (-1)"#).unwrap();
    let state = || {
        files_under(&project.path().join("d"))
            .into_iter()
            // A reader notes its place in the memory that it shares with the writer.
            .filter(|file| !file.ends_with("t1.db-shm"))
            .map(|file| (std::fs::read(&file).unwrap(), file))
            .collect::<Vec<_>>()
    };
    let check = || {
        let before = state();
        assert_has_row(&project.run("check").stdout, "d/t1.db:2 -1");
        assert!(state() == before);
    };
    check();
    drop(writer);
    check();
    assert_refused(
        &project.with("gnd.yaml", rules("", "check: x > 0").replace("t.csv", "d/t1.db")),
        "",
        &["set `table`"],
    );
}

/// The saved workbook, with other rows and perhaps marked as never computed.
fn workbook(rows: &[&[&str]], settings: &str) -> Vec<u8> {
    merged_workbook(rows, settings, &[])
}

/// A cell in angle brackets is its own XML. The styles 1 and 2 are those of a date and of a duration.
fn merged_workbook(rows: &[&[&str]], settings: &str, merges: &[&str]) -> Vec<u8> {
    const STYLES: &str = r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="46"/></cellXfs></styleSheet>"#;
    let merges: String = merges.iter().map(|range| format!("<mergeCell ref=\"{range}\"/>")).collect();
    let cell = |text: &&str| match text.split_once('=') {
        _ if text.starts_with('<') => text.to_string(),
        Some((stored, formula)) => format!("<c><f>{formula}</f><v>{stored}</v></c>"),
        None => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    let rows: String =
        rows.iter().map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>())).collect();
    let (mut saved, mut written) = (
        zip::ZipArchive::new(Cursor::new(fixture("libreoffice.xlsx"))).unwrap(),
        zip::ZipWriter::new(Cursor::new(Vec::new())),
    );
    for at in 0..saved.len() {
        let mut part = saved.by_index(at).unwrap();
        let (name, xml) = (part.name().unwrap().to_string(), std::io::read_to_string(&mut part).unwrap());
        let xml = if name.ends_with("/sheet1.xml") {
            format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells></worksheet>")
        } else if name.ends_with("/styles.xml") {
            STYLES.into()
        } else {
            xml
        };
        written.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        written.write_all(xml.replace("<calcPr ", &format!("<calcPr {settings} ")).as_bytes()).unwrap();
    }
    written.finish().unwrap().into_inner()
}

#[test]
fn a_sheet_may_have_a_title_but_no_formula_that_was_never_computed() {
    let sheet = |rows: &[&[&str]], settings| named("t.xlsx", "", "check: b > 0", workbook(rows, settings));
    let titled: &[&[&str]] = &[&["Title"], &[], &["a", "b"], &["x", "0=1-1", "a note"]];
    assert_has_row(&sheet(titled, "").run("check").stdout, "t.xlsx:4 0\n");
    let summed =
        sheet(&[&["a", "b"], &["x", "2"], &["y", "3"], &["Total", "5=B2+B3"]], "").run("check").stdout;
    assert_has(&summed, "t.xlsx:4 is a row of totals");
    assert_has(&summed, "read t (2 rows)");
    assert_refused(
        &sheet(&[&["c", "d"], &["1", "-1"], &["a", "b"]], "")
            .with("gnd.yaml", rules("", "required: [a, b]").replace("csv", "xlsx")),
        "",
        &["t.xlsx:1", "header_row: 3"],
    );
    assert_refused(&sheet(titled, "fullCalcOnLoad=\"1\""), "", &["t.xlsx:4", "no stored result"]);
    assert_refused(&sheet(&[&["a", "b"], &["x", "=1+1"]], ""), "", &["t.xlsx:2", "no stored result"]);
    assert_refused(
        &sheet(&[&["a", "b"], &["x", "1"], &["a", "b"]], ""),
        "",
        &["t.xlsx:3", "header is repeated"],
    );
}

#[test]
fn a_sheet_gives_each_row_its_merged_cells_and_each_time_its_unit() {
    let rows: &[&[&str]] = &[
        &["region", "at", "took"],
        &["north", r#"<c s="1"><v>46052.99999999996</v></c>"#, r#"<c s="2"><v>1.125</v></c>"#],
        &["<c/>", r#"<c s="1"><v>46052.5</v></c>"#, r#"<c t="e"><v>#DIV/0!</v></c>"#],
        &["<c/>", r#"<c s="1"><v>0.395833333333333</v></c>"#, "<c/>"],
        &["a note"],
    ];
    let project = named("t.xlsx", "footer_rows: 1", "required: at", merged_workbook(rows, "", &["A2:A3"]));
    let listed = "region,at,took\nnorth,2026-01-31,27:00:00\nnorth,2026-01-30 12:00:00,\n,09:30:00,\n";
    assert_eq!(project.run("facts t").stdout, listed);
    let gap = named("t.xlsx", "", "required: a", workbook(&[&["a"], &["x"], &[], &["y"]], ""));
    assert_has_row(&gap.run("check").stdout, "t.xlsx:3 null");
}

#[test]
fn arrow_files_that_were_joined_end_to_end_are_refused() {
    for name in ["pyarrow.arrow", "pyarrow.arrows"] {
        assert_refused(
            &named(name, "", "required: price", fixture(name).repeat(2)),
            "",
            &["it holds several"],
        );
    }
}
