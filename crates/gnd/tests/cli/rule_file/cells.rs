//! How the cells of a column are read: one way, which they settle together.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::formats::named;
use super::{assert_refused, finding, findings, project};
use crate::project::{Project, assert_has, assert_has_row, checkout};

/// A column `a` with these cells, after a column `id` that counts them from 1.
fn column(separator: char, cells: &[&str]) -> String {
    let rows = (1..).zip(cells).map(|(id, cell)| format!("{id}{separator}\"{cell}\"\n"));
    format!("id{separator}a\n{}", rows.collect::<String>())
}

fn in_json(cells: &[&str]) -> String {
    (1..).zip(cells).map(|(id, cell)| format!("{}\n", json!({ "id": id, "a": cell }))).collect()
}

/// The ids of the rows that break the rule, or else its verdict.
fn offenders(project: &Project) -> Json {
    match findings(project, "").remove(0) {
        rows @ Json::Array(_) => crate::project::each(&rows, "id"),
        verdict => verdict,
    }
}

fn of_csv(rule: &str, cells: &[&str]) -> Json {
    offenders(&project("key: id", rule, column(',', cells)))
}

/// The same cells in CSV with either separator, and as strings in JSON.
fn in_each_format(rule: &str, cells: &[&str]) -> [Project; 3] {
    let [commas, semicolons] = [',', ';'].map(|separator| project("key: id", rule, column(separator, cells)));
    [commas, semicolons, named("t.jsonl", "key: id", rule, in_json(cells))]
}

#[verdict::test]
fn any_cell_settles_the_marks_of_its_column(v: &Verdict) {
    let columns: [(&[&str], Json); 7] = [
        (&["4,250", "900", "2,000,000"], json!([1, 3])),
        (&["4,250", "900", "0.5"], json!([1])),
        (&["4,250", "900", "7.00"], json!([1])),
        (&["4,250", "1200", "0,5"], json!([2])),
        (&["4.200", "900", "0,5"], json!([1])),
        (&["4.000", "1.200,50", "900"], json!([1, 2])),
        (&["$4,250", "$9.99", "(1,500.00)"], json!([1])),
    ];
    let runs =
        columns.iter().flat_map(|(cells, ids)| in_each_format("check: a < 1000", cells).map(|it| (it, ids)));
    v.min(21).p_all("it does, in every format", runs, |(project, ids)| offenders(project) == **ids);
}

#[test]
fn the_cell_that_settles_a_column_may_be_in_any_block_or_file() {
    let late = |many: &str, last: &str| format!("id;a\n{}2;{last}\n", format!("1;{many}\n").repeat(60_000));
    let judged = |rule, table: String| offenders(&project("key: id", rule, table));
    assert_eq!(judged("check: a > 1000", late("1.250", "0,5")), json!([2]));
    assert_eq!(judged("check: a < date '2026-05-01'", late("12/04/2026", "13/05/2026")), json!([2]));
    assert_eq!(judged("required: a", late("x", "NA")), "pass");
    let files = named("d/*.csv", "key: id", "check: a < date '2026-05-01'", "id,a\n")
        .with("d/1.csv", "id,a\n1,04/12/2026\n");
    std::fs::remove_file(files.path().join("d/*.csv")).unwrap();
    assert_eq!(offenders(&files.with("d/2.csv", "id,a\n2,05/13/2026\n")), json!([2]));
}

#[test]
fn a_cell_with_two_readings_stops_only_a_rule_that_needs_one() {
    let numbers = column(',', &["12", "4,250"]);
    let dates = column(',', &["2026-03-04", "03/04/2026"]);
    let needs =
        ["check: a > 0", "required: id, where: a > 0", "aggregate: { check: sum(a) > 0 }", "check: a >= id"];
    for rule in needs {
        assert_refused(
            &project("", rule, &numbers),
            "",
            &["t.csv:3: the number `4,250` in `a`", "`decimal`"],
        );
    }
    for rule in
        ["check: a < current_date", "check: a = '2026-03-04'", "aggregate: { check: max(a) < current_date }"]
    {
        assert_refused(
            &project("", rule, &dates),
            "",
            &["t.csv:3: the date `03/04/2026` in `a`", "`date_format`"],
        );
    }
    assert_refused(&project("types: { a: date }", "required: id", &dates), "", &["t.csv:3", "`date_format`"]);
    assert_refused(&project("", "check: a > 0", "id;a\n1;1.250\n"), "", &["t.csv:2", "`1.250`"]);
    assert_refused(&project("", "check: a > 0", column(',', &["2,5", "3.5"])), "", &["t.csv:2", "`decimal`"]);
    assert_refused(&project("", "check: a < current_date", "a\n13/04/26\n"), "", &["`date_format`"]);
    let content = [
        "unique: a",
        "required: a",
        "check: length(a) > 1",
        "check: a > 0, where: id = 1",
        "check: id = 2 or a > 0",
    ];
    assert_eq!(content.map(|rule| finding("", rule, &numbers)), ["pass"; 5]);
    assert_eq!(finding("decimal: '.'", "check: a < 99", &numbers), json!([{ "a": 4250 }]));
    assert_eq!(of_csv("check: a > 0", &["many", "1.250"]), json!([1]));
}

#[test]
fn a_decimal_comma_in_any_column_leaves_the_point_of_another_open() {
    assert_eq!(finding("", "check: a < 9", "a\tb\n1.200\t0.5\n"), "pass");
    assert_refused(&project("", "check: a < 9", "a\tb\n1.200\t0,5\n"), "", &["`1.200` in `a`", "`decimal`"]);
    let strings = named("t.jsonl", "", "check: a < 9 and b < 9", r#"{"a": "1.234", "b": "0,5"}"#);
    assert_refused(&strings, "", &["`1.234` in `a`", "`decimal`"]);
}

#[test]
fn the_serial_number_of_a_day_is_no_violation() {
    for rule in [
        "check: a < current_date",
        "check: a + interval '1' day > a",
        "aggregate: { check: max(a) < current_date }",
    ] {
        assert_refused(&project("", rule, "a\n46027\n"), "", &["46027", "as a spreadsheet counts its days"]);
    }
}

#[test]
fn a_cell_that_gnd_cannot_judge_is_never_a_known_violation_and_may_be_mended() {
    let table = |cell| column(',', &[cell]);
    let unmended = project("key: id", "check: a < 9", table("4,250")).with("base/t.csv", table("4,250"));
    assert_refused(&unmended, "--baseline base", &["`decimal`"]);
    assert_eq!(unmended.run("snapshot -o known").exit, 3);
    assert_eq!(super::compared(&unmended.with("t.csv", table("4250")), "base"), [1, 1, 0, 0]);
}

#[test]
fn keys_keep_their_numbers_as_written_and_have_each_time_once() {
    assert_eq!(of_csv("unique: a", &["7", "007", "1,000,000", "1000000"]), "pass");
    assert_eq!(of_csv("unique: a", &["6/2/2026", "2026-06-02", "6/30/2026"]), json!([1, 2]));
    let times =
        ["2026-06-02 08:00:00.5", "2026-06-02T10:00:00.500+02:00", "2026-06-03", "2026-06-03T00:00:00Z"];
    assert_eq!(of_csv("unique: a", &times), json!([1, 2, 3, 4]));
    let zoned = project("", "check: a < date '2000-01-01'", "a\n2026-06-02T10:00+02:00\n");
    assert_eq!(findings(&zoned, ""), [json!([{ "a": "2026-06-02T08:00:00Z" }])]);
    assert_eq!(zoned.run("facts t").stdout, "a\n2026-06-02T08:00:00Z\n");
}

#[test]
fn a_reference_reads_open_dates_as_its_target_does() {
    let rules = "version: 1\nfacts: { t: t.csv, days: days.csv }\nrules:\n  r: { in: t, references: { a: days.day } }";
    let with_days = |days| project("", "", "a\n6/2/2026\n").with("gnd.yaml", rules).with("days.csv", days);
    let known = ["day\n6/2/2026\n", "day\n6/2/2026\n6/30/2026\n", "day\n06/02/2026\n30/06/2026\n"];
    assert_eq!(known.map(|days| findings(&with_days(days), "").remove(0)), ["pass"; 3]);
    assert_refused(&with_days("day\n2026-06-02\n"), "", &["t.csv:2", "`date_format`"]);
}

#[test]
fn a_row_that_settles_a_column_makes_no_known_violation_new() {
    let before = column(',', &["6/2/2026", "6/2/2026"]);
    let project = project("key: id", "unique: a", &before).with("base/t.csv", &before);
    assert_eq!(project.run("snapshot -o known").exit, 0);
    let project = project.with("t.csv", before + "3,6/30/2026\n");
    assert_eq!(["base", "known"].map(|base| super::compared(&project, base)), [[0, 0, 2, 0]; 2]);
}

fn pair(less: &str, more: &str) -> [Project; 2] {
    let rule = "check: a < b and not b <= a";
    let json = json!({ "a": less, "b": more }).to_string();
    [project("", rule, format!("a,b\n\"{less}\",\"{more}\"\n")), named("t.jsonl", "", rule, json)]
}

#[verdict::test]
fn two_quantities_are_ordered_as_such(v: &Verdict) {
    let pairs = [
        ("8,000.50", "12,000.00"),
        ("9.50", "10.00"),
        ("8,5", "10,25"),
        ("-3e2", "-25"),
        ("099", "0100"),
        ("９．５", "１０"),
        ("1e300", "Infinity"),
        ("8:05", "13:00:00"),
        ("11:00 AM", "1:00 PM"),
        ("23:00:00", "1 day 00:30:00"),
        ("9:00:00", "1.02:00:00"),
        ("90 min", "2h"),
        ("PT50M", "P1D"),
        ("$8.00", "$11.50"),
        ("8,00 €", "11,50 €"),
        ("8%", "11%"),
        ("8 kg", "11 kg"),
        ("Feb 2026", "Apr 2026"),
        ("2026-01-31", "infinity"),
        ("2026-W09", "2026-W10"),
        ("$9007199254740992", "$9007199254740993"),
        ("2 million", "10 million"),
        ("A10", "A9"),
        ("10B", "9A"),
        ("3M", "Acme"),
    ];
    let projects = pairs.iter().flat_map(|(less, more)| pair(less, more));
    v.min(40).p_all("they are, and words as text", projects, |project| findings(project, "") == ["pass"]);
}

#[verdict::test]
fn quantities_that_cannot_be_ordered_are_refused(v: &Verdict) {
    let pairs = [
        ("$8.00", "€9.00"),
        ("900 MB", "1 GB"),
        ("1.9.0", "1.10.0"),
        ("20%", "30"),
        ("9:30", "10"),
        ("$1.2M", "$900K"),
        ("15JAN2026", "01FEB2026"),
        ("5 Jan", "1 Feb"),
        ("Q4 2025", "Q1 2026"),
        ("2026-W9", "2026-W10"),
        ("February 1st", "April 2nd"),
        ("9 fl oz", "10 fl oz"),
        ("Rs. 90", "Rs. 100"),
    ];
    let projects = pairs.iter().flat_map(|(less, more)| pair(less, more));
    v.p_all("they are, with their place", projects, |project| {
        let run = project.run("check");
        run.exit == 3 && run.stderr.contains("`r` cannot be judged for a=")
    });
    assert_refused(&project("", "check: a <= 1", "a\n20%\n"), "", &["t.csv:2", "has a unit"]);
    let two_currencies = "a,b\n$5,€4\n";
    assert_refused(&project("", "check: abs(a - b) < 2", two_currencies), "", &["different units"]);
    assert_eq!(finding("", "check: a = b * 1.25", two_currencies), "pass");
    assert_refused(&project("", "aggregate: { check: sum(a) > 0 }", "a\n$2\n€3\n"), "", &["different units"]);
    assert_eq!(
        finding("types: { a: text, b: text }", "check: a < b", "a,b\n1.10.0,1.9.0\n31 Jan 2026,9 Jan 2025\n"),
        "pass"
    );
}

#[test]
fn constants_and_aggregates_follow_the_same_order() {
    assert_eq!(of_csv("check: a < '12:00'", &["9:30", "13:00", "soon"]), json!([2, 3]));
    assert_eq!(of_csv("check: a <= '50%' and a > 0", &["8%", "100%"]), json!([2]));
    assert_eq!(of_csv("check: a <= interval '2' hour", &["1:30:00", "10:00:00"]), json!([2]));
    let holds = |check: &str, cells: &[&str]| of_csv(&format!("aggregate: {{ check: \"{check}\" }}"), cells);
    assert_eq!(
        holds("max(a) = '17:00' and sum(a) = interval '26 hours 30 minutes'", &["9:30", "17:00"]),
        "pass"
    );
    assert_eq!(holds("max(a) = 1200.5 and min(a) = 90", &["$90", "$1,200.50"]), "pass");
    assert_eq!(holds("min(a) = '8 kg'", &["8 kg", "11 kg"]), "pass");
    assert_eq!(holds("min(a) = '12 Monkeys'", &["3 Idiots", "12 Monkeys", "Alien"]), "pass");
    let shift = "start,end,break\n2026-01-31 22:00,2026-02-01 06:00,0:45\n";
    assert_eq!(finding("", "check: start + break < end and end - start > break", shift), "pass");
}

#[test]
fn a_text_in_a_rule_is_itself_however_its_accents_are_stored() {
    let cells = ["Malm\u{f6}", "Malmo\u{308}", "Malmo"];
    for town in &cells[..2] {
        assert_eq!(of_csv(&format!("check: a = '{town}'"), &cells), json!([3]));
        assert_eq!(of_csv(&format!("check: a not in ('{town}')"), &cells), json!([1, 2]));
    }
    let report = project("", "check: a is null", column(',', &cells)).run("check").stdout;
    assert_has(&report, "\"Malmo\u{308}\"");
}

#[test]
fn placeholders_are_missing_unless_they_may_be_words() {
    assert_eq!(of_csv("required: a", &["Ann", "#NAME?", "\\N", "Err:502", "NA", "None"]), json!([2, 3, 4]));
    for other in ["2.5", "31 Jan 2026", "TRUE", "007", "Jan 2026", "5:00 PM", "5 kg"] {
        assert_eq!(of_csv("required: a", &[other, "NULL", other, "N/A", "nan", "unknown"]), json!([2, 4, 5]));
    }
    assert_eq!(of_csv("required: a", &["None", "NA", ""]), json!([1, 2, 3]));
    assert_eq!(of_csv("required: a", &["NO", "NA", "NO"]), "pass");
    assert_eq!(of_csv("required: a", &["#WOW!", "#¡DIV/0!"]), json!([2]));
    assert_eq!(of_csv("check: \"a not in ('NA', '#REF!')\"", &["1", "NA", "#REF!", "NULL"]), json!([2, 3]));
    assert_eq!(
        offenders(&named("t.jsonl", "key: id", "required: a", in_json(&["1", "NA", "#REF!"]))),
        "pass"
    );
    let typed = |settings| findings(&project(settings, "required: a", "a\n1\nNA\n#REF!\n"), "");
    assert_eq!(typed("types: { a: text }"), ["pass"; 2]);
    assert_eq!(typed("types: { a: number }, missing: NA")[1], json!([{ "a": "#REF!" }]));
}

#[test]
fn an_empty_string_is_a_text_unless_a_number_or_a_date_is_needed() {
    let rows = "{\"id\":1,\"a\":\"\",\"b\":5}\n{\"id\":2,\"a\":\"\",\"b\":\"x\"}\n{\"id\":3,\"a\":null}\n{\"id\":4,\"a\":\"7\",\"b\":6}\n";
    let judged = |rule| offenders(&named("t.jsonl", "key: id", rule, rows));
    let broken = ["check: a <> ''", "unique: a", "check: length(a) > 0", "check: a is null or id = 4"];
    assert_eq!(broken.map(judged), [(); 4].map(|()| json!([1, 2])));
    assert_eq!(judged("required: a"), json!([1, 2, 3]));
    assert_eq!(judged("check: a > b"), json!([2]));
    let held =
        ["check: a > 0", "check: 'coalesce(a, 1) > 0'", "aggregate: { check: avg(a) = 7 and min(a) = 7 }"];
    assert_eq!(held.map(judged), ["pass"; 3]);
    let as_before = named("t.jsonl", "key: id, missing: ''", "check: a <> ''", rows);
    assert_eq!(offenders(&as_before), "pass");
}

#[test]
fn the_empty_cell_of_a_csv_file_is_null_except_beside_an_empty_text() {
    let judged = |check: &str| of_csv(&format!("check: \"{check}\""), &["x", "", "#N/A"]);
    assert_eq!(["a <> ''", "trim(a) > ''", "a not in ('', 'y')"].map(judged), [(); 3].map(|()| json!([2])));
    assert_eq!(
        ["length(a) > 0", "a = 'x'", "coalesce(a, 'y') <> ''", "a = '' or a = 'x'"].map(judged),
        ["pass"; 4]
    );
}

#[verdict::test]
fn what_a_program_computed_in_doubles_holds(v: &Verdict) {
    let mut random = fastrand::Rng::with_seed(17);
    let mut cents = || f64::from(random.u32(1..100_000)) / 100.0;
    let sums = std::iter::repeat_with(|| [cents(), cents()]).map(|[a, b]| [a, b, a + b, a * b, a / b]);
    let is_long = |float: &f64| format!("{float:e}").find('e') > Some(16);
    let rows: Vec<_> = sums.filter(|row| row[2..].iter().all(is_long)).take(200).collect();
    let table: String = rows.iter().map(|row| row.map(|it| it.to_string()).join(",") + "\n").collect();
    let judged =
        |check: &str| finding("", &format!("check: {check}"), format!("a,b,sum,product,ratio\n{table}"));
    v.p_all("it does", ["sum = a + b", "a * b >= product", "ratio between a / b and a / b"], |it| {
        judged(it) == "pass"
    });
    assert_eq!(crate::support::items(&judged("sum = a + b + 0.000001")).len(), 200);
    let thirds = "a\n0.3333333333333333\n0.3333333333333333\n0.3333333333333333\n";
    assert_eq!(finding("", "aggregate: { check: sum(a) = 1 }", thirds), "pass");
    let stated = "a,t\n0.1,0.30000000000000004\n0.2,0\n";
    assert_eq!(finding("", "aggregate: { check: sum(a) = max(t) and sum(a) = 0.3 }", stated), "pass");
    assert_eq!(of_csv("check: a - a < 1", &["inf", "6"]), json!([1]));
    assert_eq!(of_csv("check: a - 1 < a", &["9007199254740993", "0.10000000000000000001"]), "pass");
    assert_eq!(of_csv("check: a * 2 > 5 and abs(a) > 5", &["inf", "-inf", "6"]), json!([2]));
}

#[test]
fn parquet_keeps_the_unit_of_a_duration_and_the_exactness_of_a_decimal() {
    let file = std::fs::read(checkout().join("crates/gnd/tests/fixtures/units.parquet")).unwrap();
    let judged = |check: &str| named("t.parquet", "", &format!("check: {check}"), &file);
    let holds = "seconds > milliseconds and seconds = interval '26' hour and double = tenth + fifth";
    assert_eq!(findings(&judged(holds), ""), ["pass"]);
    assert_has_row(&judged("decimal = tenth + fifth").run("check").stdout, "t.parquet:1 0.30000000000000004");
    assert_refused(&judged("milliseconds < 5000"), "", &["milliseconds=01:00:00", "interval"]);
}

#[test]
fn a_sum_of_quotients_is_exact_where_it_is_a_decimal() {
    let rows: String = (1..20_000u64).map(|n| format!("1,{}\n", n * (n + 1))).collect();
    let run = project("", "aggregate: { check: sum(a / b) = 0.99995 }", format!("a,b\n{rows}")).run("check");
    assert_has(&run.stdout, "pass=1");
}
