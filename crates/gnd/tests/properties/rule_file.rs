//! Rule files on generated tables, beside a reading of the manual that uses only loops.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::support::items;

pub(crate) const UNCHECKED: &str = "unchecked";

type Row = [Option<u8>; 3];

/// The rows of each rule, as sorted texts.
fn listed(table: &str, settings: &str, rules: &[&str]) -> Vec<Vec<String>> {
    let (folder, rules) = (
        tempfile::tempdir().unwrap(),
        rules.iter().enumerate().map(|(at, rule)| format!("  r{at}: {{ in: t, {rule} }}\n")),
    );
    let file = format!(
        "version: 1\nfacts: {{ t: {{ file: t.csv, {settings} }} }}\nsets: {{ low: [a.db, a.core] }}\nrules:\n{}",
        rules.collect::<String>()
    );
    [("gnd.yaml", file.as_str()), ("t.csv", table)]
        .iter()
        .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let report: Json =
        serde_json::from_str(&gnd::Check::rule_file(folder.path().join("gnd.yaml")).run().to_json()).unwrap();
    items(&report["verdicts"])
        .iter()
        .map(|verdict| match verdict["verdict"] == "unchecked" {
            true => vec![UNCHECKED.into()],
            false => sorted(items(&verdict["offending_facts"]).iter().cloned()),
        })
        .collect()
}

pub(crate) fn sorted(rows: impl Iterator<Item = Json>) -> Vec<String> {
    let mut texts: Vec<String> = rows
        .map(|mut row| {
            row.sort_all_objects();
            row.to_string()
        })
        .collect();
    texts.sort();
    texts
}

fn numbered(rows: impl Iterator<Item = Json>) -> Vec<String> {
    let rows: Vec<Json> = rows.collect();
    sorted(rows.iter().enumerate().map(|(at, row)| {
        let (mut row, copy) = (row.clone(), rows[..=at].iter().filter(|other| *other == row).count());
        if copy > 1 {
            row["$n"] = copy.into();
        }
        row
    }))
}

fn table_rules(rows: &[Row]) -> Vec<(&'static str, Vec<String>)> {
    let sharing = |a: Option<u8>| rows.iter().filter(|row| row[1] == a).count();
    let with_a = |test: &dyn Fn(&Row) -> bool| {
        numbered(
            rows.iter()
                .filter(|row| row[1].is_some() && test(row))
                .map(|[k, a, _]| json!({ "k": k, "a": a })),
        )
    };
    let groups = || BTreeSet::from_iter(rows.iter().filter_map(|row| row[1])).into_iter();
    let lacking = |at: usize, name: &'static str| {
        rows.iter().filter(move |row| row[at].is_none()).map(move |row| json!({ "k": row[0], name: null }))
    };
    let total = |a| {
        rows.iter()
            .filter(|row| row[1] == Some(a))
            .filter_map(|row| row[2])
            .map(u32::from)
            .reduce(|sum, b| sum + b)
    };
    let miscounted = groups().flat_map(|a| match sharing(Some(a)) {
        1 => vec![json!({ "a": a })],
        size => (4..=size).map(|n| json!({ "a": a, "$n": n })).collect(),
    });
    let unbalanced = rows.iter().filter(|row| matches!(row, [_, Some(a), Some(b)] if a + 1 < *b));
    let whole = |test: &dyn Fn(&Row) -> bool| {
        numbered(rows.iter().filter(|row| test(row)).map(|[k, a, b]| json!({ "k": k, "a": a, "b": b })))
    };
    let range = |row: &Row| row[1].map_or(-1, i32::from)..row[2].map_or(9, i32::from);
    let overlaps = |row: &Row| {
        let others = rows.iter().filter(|other| !std::ptr::eq(*other, row) && other[0] == row[0]);
        row[0].is_some()
            && (range(row).start > range(row).end
                || others.flat_map(range).any(|point| range(row).contains(&point)))
    };
    let matches =
        |row: &Row| Vec::from_iter(rows.iter().filter(|other| row[1].is_some() && other[2] == row[1]));
    let joined = rows.iter().filter_map(|row| match matches(row)[..] {
        [_, _, ..] => Some(json!({ "k": row[0], "a": row[1] })),
        [[Some(0), ..]] => Some(json!({ "k": row[0], "t.k": 0 })),
        _ => None,
    });
    let of_group = |a| {
        Vec::from_iter(rows.iter().filter(|row| row[1] == Some(a)).filter_map(|row| row[2].map(f64::from)))
    };
    let failing = |fails: &dyn Fn(Vec<f64>) -> bool| {
        sorted(groups().filter(|&a| fails(of_group(a))).map(|a| json!({ "a": a })))
    };
    let has_a_high_median = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        !values.is_empty() && values[(values.len() - 1) / 2] + values[values.len() / 2] >= 5.0
    };
    let is_spread = |values: Vec<f64>| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.len() > 1
            && (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
                .sqrt()
                >= 1.3
    };
    let most = rows.iter().filter(|row| row[0] == Some(1)).filter_map(|row| row[2]).max();
    let digit = |cell: Option<u8>| cell.map(|it| it.to_string());
    vec![
        ("no_overlap: { per: k, from: a, to: b }", whole(&overlaps)),
        ("join: { a: t.b }, check: t.k > 0", numbered(joined)),
        ("check: a <= (select max(b) from t where k = 1)", with_a(&|row| most.is_some() && row[1] > most)),
        ("aggregate: { per: a, check: median(b) < 2.5 }", failing(&has_a_high_median)),
        ("aggregate: { per: a, check: stddev(b) < 1.3 }", failing(&is_spread)),
        (
            "aggregate: { per: a, check: count(*) filter (where b > 1) < 2 }",
            failing(&|values| values.iter().filter(|&&b| b > 1.0).count() >= 2),
        ),
        (
            "check: 'greatest(a, nullif(b, 4)) > least(a, b)'",
            whole(&|[_, a, b]| {
                let greatest = a.max(&b.filter(|&b| b != 4)).to_owned();
                greatest.is_some() && greatest <= a.iter().chain(b).min().copied()
            }),
        ),
        (
            "check: \"substr(replace(a || '-' || b, '1', ''), 2) !~ '^-[23]'\"",
            whole(&|[_, a, b]| {
                digit(*a).zip(digit(*b)).is_some_and(|(a, b)| a != "1" && ["2", "3"].contains(&b.as_str()))
            }),
        ),
        (
            "check: \"cast(a / 2 as integer) <> extract(month from date_trunc('month', date '2026-01-30' + b))\"",
            whole(&|row| matches!(*row, [_, Some(a), Some(b)] if a.div_ceil(2) == 1 + u8::from(b >= 2))),
        ),
        ("unique: a", with_a(&|row| sharing(row[1]) > 1)),
        ("required: [a, b]", numbered(lacking(1, "a").chain(lacking(2, "b")))),
        (
            "references: { a: t.b }, where: k <> 0",
            with_a(&|row| row[0].is_some_and(|k| k != 0) && rows.iter().all(|other| other[2] != row[1])),
        ),
        (
            "check: a / 10 + 0.1 >= b * 0.1",
            numbered(unbalanced.map(|[k, a, b]| json!({ "k": k, "a": a, "b": b }))),
        ),
        ("count: { per: a, min: 2, max: 3 }", sorted(miscounted)),
        (
            "aggregate: { per: a, check: sum(b) < 5 }",
            sorted(groups().filter(|&a| total(a) >= Some(5)).map(|a| json!({ "a": a }))),
        ),
    ]
}

/// For each rule of each case: whether gnd agrees, and whether the rule is broken.
pub(crate) fn compare(
    v: &Verdict,
    cases: impl Iterator<Item = (String, &'static str, Vec<(&'static str, Vec<String>)>)>,
) {
    let mut outcomes = Vec::new();
    for (table, settings, expected) in cases {
        let found = listed(&table, settings, &expected.iter().map(|(rule, _)| *rule).collect::<Vec<_>>());
        assert_eq!(found.len(), expected.len());
        outcomes.extend(
            expected
                .into_iter()
                .zip(found)
                .map(|((rule, expected), found)| (rule, table.clone(), expected, found)),
        );
    }
    v.min(1000).p_all("the rows are the same", &outcomes, |(.., expected, found)| expected == found);
    let is_met =
        |rule: &str, is_broken| outcomes.iter().any(|it| it.0 == rule && it.2.is_empty() != is_broken);
    v.p_all(
        "each rule is both kept and broken",
        BTreeSet::from_iter(outcomes.iter().map(|it| it.0)),
        |rule| is_met(rule, true) && is_met(rule, false),
    );
}

#[verdict::test]
fn table_rules_agree_with_loops(v: &Verdict) {
    compare(
        v,
        (0..300).map(Rng::with_seed).map(|mut random| {
            let rows: Vec<Row> = (0..random.usize(..12))
                .map(|_| [3, 5, 5].map(|values| (random.u8(..6) > 0).then(|| random.u8(..values))))
                .collect();
            let mut spelt = |cell: Option<u8>| {
                cell.map_or(["", "NA"][random.usize(..2)].into(), |number| {
                    format!("{number}{}", ["", ".0"][random.usize(..2)])
                })
            };
            let lines: String =
                rows.iter().map(|row| format!("{},x\n", row.map(&mut spelt).join(","))).collect();
            (format!("k,a,b,other\n{lines}"), "key: k, missing: NA", table_rules(&rows))
        }),
    );
}
