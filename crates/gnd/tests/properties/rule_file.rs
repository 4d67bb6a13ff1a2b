//! Rule files on generated tables and graphs, beside a reading of the manual that uses only loops.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::support::items;

const NODES: [&str; 9] = ["a.web", "a.web.x", "a.webby", "a.db", "a.db.y", "a.core", "a", "u.one", "u.two"];

type Row = [Option<u8>; 3];
type Edge = (&'static str, &'static str);

/// The rows of each rule, as sorted texts.
fn listed(table: &str, settings: &str, rules: &[&str]) -> Vec<Vec<String>> {
    let (folder, rules) = (
        tempfile::tempdir().unwrap(),
        rules.iter().enumerate().map(|(at, rule)| format!("  r{at}: {{ in: t, {rule} }}\n")),
    );
    let file = format!(
        "version: 1\nfacts: {{ t: {{ file: t.csv, {settings} }} }}\nrules:\n{}",
        rules.collect::<String>()
    );
    [("gnd.yaml", file.as_str()), ("t.csv", table)]
        .iter()
        .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let report: Json =
        serde_json::from_str(&gnd::Check::rule_file(folder.path().join("gnd.yaml")).run().to_json()).unwrap();
    items(&report["verdicts"])
        .iter()
        .map(|verdict| sorted(items(&verdict["offending_facts"]).iter().cloned()))
        .collect()
}

fn sorted(rows: impl Iterator<Item = Json>) -> Vec<String> {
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

/// Whether a walk of one or more edges leads from `from` to `to`, with only passable nodes between.
fn reaches(edges: &[Edge], from: &str, to: &str, is_passable: &dyn Fn(&str) -> bool) -> bool {
    let mut reached: BTreeSet<&str> = edges.iter().filter(|edge| edge.0 == from).map(|edge| edge.1).collect();
    for _ in NODES {
        reached.extend(
            edges
                .iter()
                .filter(|edge| is_passable(edge.0) && reached.contains(edge.0))
                .map(|edge| edge.1)
                .collect::<Vec<_>>(),
        );
    }
    reached.contains(to)
}

fn graph_rules(edges: &[Edge]) -> Vec<(&'static str, Vec<String>)> {
    let those = |test: &dyn Fn(&str, &str) -> bool| {
        sorted(
            BTreeSet::from_iter(edges)
                .into_iter()
                .filter(|edge| test(edge.0, edge.1))
                .map(|edge| json!(edge)),
        )
    };
    let is_under = |node: &str, name: &str| node == name || node.starts_with(&format!("{name}."));
    let package = |node: &str| {
        NODES
            .into_iter()
            .find(|name| name.matches('.').count() == 1 && name.starts_with("a.") && is_under(node, name))
    };
    let merged: Vec<Edge> = edges.iter().filter_map(|edge| package(edge.0).zip(package(edge.1))).collect();
    let layer = |node: &str| {
        [("a.db.y", 2), ("a.web", 0), ("a.db", 1), ("a.core", 1)]
            .into_iter()
            .find(|(name, _)| is_under(node, name))
    };
    let goes_up = |from: &str, to: &str| matches!((layer(from), layer(to)), (Some(from), Some(to)) if from != to && to.1 <= from.1);
    let (is_source, is_target) = (
        |node: &str| is_under(node, "a") && !is_under(node, "a.web") && node != "a.core",
        |node: &str| is_under(node, "a.db"),
    );
    let chains = |is_banned: &dyn Fn(&str, &str) -> bool, is_open: &dyn Fn(&str) -> bool| {
        those(&|from, to| {
            is_banned(from, to)
                || NODES
                    .iter()
                    .any(|end| is_open(to) && is_banned(from, end) && reaches(edges, to, end, is_open))
                || NODES.iter().any(|start| {
                    is_open(from) && is_banned(start, to) && reaches(edges, start, from, is_open)
                })
        })
    };
    vec![
        ("acyclic: true", those(&|from, to| reaches(edges, to, from, &|_| true))),
        (
            "acyclic: { between: 'a.*' }",
            those(
                &|from, to| matches!((package(from), package(to)), (Some(from), Some(to)) if from != to && reaches(&merged, to, from, &|_| true)),
            ),
        ),
        (
            "layers: [['a.*']], indirect: true",
            chains(
                &|from, to| package(from).zip(package(to)).is_some_and(|(from, to)| from != to),
                &|node| package(node).is_none(),
            ),
        ),
        ("layers: [a.web, [a.db, a.core], a.db.y]", those(&goes_up)),
        (
            "layers: [a.web, [a.db, a.core], a.db.y], indirect: true",
            chains(&goes_up, &|node| layer(node).is_none()),
        ),
        (
            "forbid: { from: [a, '!a.web', '!a.core'], to: a.db }, indirect: true",
            chains(&|from, to| is_source(from) && is_target(to), &|node| {
                !is_source(node) && !is_target(node)
            }),
        ),
    ]
}

/// For each rule of each case: whether gnd agrees, and whether the rule is broken.
fn compare(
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

#[verdict::test]
fn graph_rules_agree_with_loops(v: &Verdict) {
    compare(
        v,
        (0..300).map(Rng::with_seed).map(|mut random| {
            let edges: Vec<Edge> = (0..random.usize(..16))
                .map(|_| [(); 2].map(|()| NODES[random.usize(..NODES.len())]).into())
                .collect();
            // A row with one end is no edge, but makes its node known to the patterns.
            let lines: String = edges
                .iter()
                .copied()
                .chain(NODES.map(|node| (node, "")))
                .map(|(from, to)| format!("{from},{to}\n"))
                .collect();
            (format!("from,to\n{lines}"), "", graph_rules(&edges))
        }),
    );
}
