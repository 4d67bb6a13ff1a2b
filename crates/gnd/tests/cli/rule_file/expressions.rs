//! What expressions mean.

use verdict::Verdict;

use crate::project::Project;
use crate::support::items;

const ROW: &str = "\
n,half,zero,padded,word,gap,day,later,moment,flag,from,end,unit price,vague,wide
7,0.5,0,007,Naïve,,2026-01-31,3 Feb 2026,2026-01-31T23:30:00-01:00,TRUE,a,b,2.50,01/02/2026,9007199254740993
";

/// Each expression is a rule on [`ROW`], and must end in a message that holds `ending`.
fn all_end_in(v: &Verdict, ending: &str, expressions: &[&str]) {
    let rules = expressions
        .iter()
        .enumerate()
        .map(|(at, check)| format!("  r{at}:\n    in: t\n    check: |\n      {check}\n"));
    let file = format!("version: 1\nfacts: {{ t: t.csv }}\nrules:\n{}", rules.collect::<String>());
    let report =
        Project::empty().with("gnd.yaml", file).with("t.csv", ROW).json("check --now 2026-02-01T12:00Z");
    let messages = items(&report["verdicts"]).iter().map(|verdict| verdict["message"].as_str().unwrap());
    v.detail(|| report["issues"].to_string()).p_all(ending, messages, |message| message.contains(ending));
}

#[verdict::test]
fn these_are_true(v: &Verdict) {
    all_end_in(
        v,
        "this holds for 1 subject",
        &[
            "0.1 + 0.2 = 0.3 and n / 2 = 3.5 and 1 / 3 * 3 = 1 and -n % 4 = -3 and abs(-half) = half",
            "round(half) = 1 and round(-half) = -1 and round(1.005, 2) = 1.01 and round(150, -2) = 200",
            "wide - 9007199254740992 = 1 and wide > 9007199254740992 and wide in (1, 9007199254740993)",
            "padded = 7 and padded <> n and padded >= n and padded = '007' and padded in (7.0, -1)",
            "\"unit price\" = '2.5' and length(\"Unit Price\") = 3 and n like '7'",
            "length(word) = 5 and upper(word) = 'NAÏVE' and lower(word) = 'naïve' and trim(' a ') = from",
            "word like 'Na_v%' and word not like 'na%' and word ilike 'na%' and '5%' like '5!%' escape '!' and from not like '.'",
            "regexp_like(word, 'ï') and not regexp_like(later, '^\\d{4}-')",
            "from < end and case when from = 'a' then end else from end = 'b' and case n when 1 then false else true end",
            "gap is null and coalesce(gap, n) = 7 and (gap > 0 or n > 0) and not (gap > 0 and n < 0)",
            "gap is distinct from n and gap is not distinct from gap and (gap > 0) is not true and flag is true",
            "zero = 0 or n / zero > 1",
            "n / zero > 1 or zero = 0",
            "flag and flag = true and flag = 'TRUE' and not zero",
            "day < later and later = date '2026-02-03' and later = '2026-02-03' and later > '2026-02-01' and later - day = 3",
            "day + 3 = date '2026-02-03' and day + interval '1' month = date '2026-02-28' and later - interval '2 days 24 hours' = day",
            "moment = timestamp '2026-02-01 00:30' and moment > day and moment - day > interval '24' hour",
            "current_date = date '2026-02-01' and current_timestamp - moment = 11.5 / 24 and day between '2026-01-01' and current_date",
        ],
    );
}

#[verdict::test]
fn these_are_null_or_false(v: &Verdict) {
    all_end_in(
        v,
        "it is null for every row",
        &["gap > 0", "not gap in (1, 2)", "gap + 1 = 2 or n < 0", "length(gap) = 0", "gap like '%'", "gap"],
    );
    all_end_in(
        v,
        "but 1 does not",
        &[
            "n = 8",
            "word = 'naïve'",
            "n not between 7 and 7",
            "padded = n",
            "word in ('a', 'b')",
            "gap > 0 and n < 0",
        ],
    );
}

#[verdict::test]
fn what_cannot_be_read_breaks_the_rule(v: &Verdict) {
    all_end_in(
        v,
        "has no number",
        &["word > 0", "not word > 0", "word <> 1", "word >= n", "word + 1 is null", "word > 0 or gap > 0"],
    );
    all_end_in(v, "has no date", &["word < current_date", "n > date '2026-01-01'", "word > '2026-01-01'"]);
    all_end_in(v, "divides by zero", &["n / zero > 0", "not n % zero > 0"]);
    all_end_in(v, "has no truth value", &["word"]);
}

#[test]
fn a_where_keeps_the_rows_that_it_cannot_read() {
    let found = super::finding("key: a", "required: b, where: a > 1", "a,b,c\n1,,x\n2,,x\ntwo,,x\n,,x\n");
    assert_eq!(found, serde_json::json!([{ "a": 2, "b": null }, { "a": "two", "b": null }]));
}

#[test]
fn a_date_format_settles_dates_and_reads_whole_numbers() {
    let (check, table) = ("check: a < b", "a,b\n01/02/2026,02/01/2026\n");
    assert_eq!(super::finding("date_format: '%m/%d/%Y'", check, table), "pass");
    assert_eq!(
        super::finding("date_format: '%d/%m/%Y'", check, table),
        serde_json::json!([{ "a": "2026-02-01", "b": "2026-01-02" }])
    );
    super::assert_refused(&super::project("", check, table), "", &["t.csv:2", "set `date_format`"]);
    assert_eq!(
        super::finding(
            "date_format: '%d%m%Y'",
            "check: a < b and b < date '2026-03-01'",
            "a,b\n31012026,01022026\n31012026,10022026\n"
        ),
        "pass"
    );
}

#[test]
fn whole_numbers_are_dates_in_arithmetic_and_beside_a_date_in_quotes() {
    let check = "check: a - b = 1 and b + 1 = a and a = '2026-03-01' and max + 1 = 8";
    assert_eq!(super::finding("date_format: '%Y%m%d'", check, "a,b,max\n20260301,20260228,7\n"), "pass");
}

#[test]
fn the_type_text_orders_as_text_but_is_a_number_beside_one() {
    let verdict = |rule| super::finding("types: { a: text }", rule, "a,b\n10,9\n007,A\n");
    assert_eq!(
        ["check: a < b and a > 5 and trim(a) > 5", "aggregate: { check: min(a) = '007' }"].map(verdict),
        ["pass"; 2]
    );
}
