//! Graph rules on generated graphs, beside a reading of the manual that uses only loops.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use verdict::Verdict;

use crate::rule_file::{UNCHECKED, compare, sorted};

const NODES: [&str; 13] = [
    "a.web", "a.web.x", "a.webby", "a.db", "a.db.y", "a.core", "a", "u.one", "u.two", "u.three", "b.web",
    "b.db", "b.db.y",
];

type Edge = (&'static str, &'static str);
type Test<'t> = &'t dyn Fn(&str) -> bool;
type PairTest<'t> = &'t dyn Fn(&str, &str) -> bool;
type Expected = Vec<(&'static str, Vec<String>)>;

fn is_under(node: &str, name: &str) -> bool {
    node.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The first two segments of a node in `outer`.
fn part_of(node: &str, outer: &str) -> Option<&'static str> {
    let part = node.match_indices('.').nth(1).map_or(node, |(at, _)| &node[..at]);
    NODES.into_iter().find(|&name| name == part).filter(|&name| name != outer && is_under(name, outer))
}

/// Whether a walk of one or more edges leads from `from` to `to`, with only passable nodes between.
fn reaches(edges: &[Edge], from: &str, to: &str, is_passable: Test<'_>) -> bool {
    let mut reached = Vec::new();
    let mut pending = vec![from];
    while let Some(node) = pending.pop() {
        for &(_, next) in edges.iter().filter(|edge| edge.0 == node) {
            pending.extend((!reached.contains(&next) && is_passable(next)).then_some(next));
            reached.push(next);
        }
    }
    reached.contains(&to)
}

fn those(edges: &[Edge], test: PairTest<'_>) -> Vec<String> {
    sorted(BTreeSet::from_iter(edges).into_iter().filter(|edge| test(edge.0, edge.1)).map(|edge| json!(edge)))
}

fn modules(test: Test<'_>) -> Vec<String> {
    sorted(NODES.into_iter().filter(|node| test(node)).map(|node| json!(node)))
}

fn together(parts: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    BTreeSet::from_iter(parts.into_iter().flatten()).into_iter().collect()
}

/// The edges that lie on a banned chain and, if `is_at_an_end`, are its first or its last.
fn in_chains(edges: &[Edge], is_banned: PairTest<'_>, is_open: Test<'_>, is_at_an_end: bool) -> Vec<String> {
    those(edges, &|from, to| {
        let starts = NODES
            .into_iter()
            .filter(|&start| start == from || is_open(from) && reaches(edges, start, from, is_open));
        let ends = Vec::from_iter(
            NODES.into_iter().filter(|&end| end == to || is_open(to) && reaches(edges, to, end, is_open)),
        );
        (!is_at_an_end || !is_open(from) || !is_open(to))
            && starts.into_iter().any(|start| ends.iter().any(|end| is_banned(start, end)))
    })
}

fn chains(edges: &[Edge], is_banned: PairTest<'_>, is_open: Test<'_>) -> Vec<String> {
    in_chains(edges, is_banned, is_open, true)
}

fn loops(edges: &[Edge], merged: &dyn Fn(&str) -> Option<&'static str>) -> Vec<String> {
    let lifted: Vec<Edge> = edges.iter().filter_map(|edge| merged(edge.0).zip(merged(edge.1))).collect();
    those(edges, &|from, to| {
        merged(from)
            .zip(merged(to))
            .is_some_and(|(from, to)| from != to && reaches(&lifted, to, from, &|_| true))
    })
}

/// `layers` are patterns with their levels, from the longest.
fn layer_of(node: &str, layers: &[(&str, u8)]) -> Option<(usize, u8)> {
    layers.iter().position(|(name, _)| is_under(node, name)).map(|at| (at, layers[at].1))
}

fn goes_up(from: &str, to: &str, layers: &[(&str, u8)]) -> bool {
    layer_of(from, layers).zip(layer_of(to, layers)).is_some_and(|(from, to)| from != to && to.1 <= from.1)
}

fn layered(edges: &[Edge], layers: &[(&str, u8)]) -> Vec<String> {
    chains(edges, &|from, to| goes_up(from, to, layers), &|node| layer_of(node, layers).is_none())
}

fn plain_rules(edges: &[Edge]) -> Expected {
    let layers = &[("a.db.y", 2), ("a.web", 0), ("a.db", 1), ("a.core", 1)];
    let is_source = |node: &str| is_under(node, "a") && !is_under(node, "a.web") && node != "a.core";
    let is_target = |node: &str| is_under(node, "a.db");
    let are_apart =
        |from: &str, to: &str| part_of(from, "a").zip(part_of(to, "a")).is_some_and(|(from, to)| from != to);
    let is_in_no_unit = |node: &str| part_of(node, "a").is_none();
    let is_hidden = |from: &str, to: &str| are_apart(from, to) && !["a.db.y", "a.web.x"].contains(&to);
    let key = |node: &str| ["a.db.y", "a.web", "a.db", "a.core"].into_iter().find(|key| is_under(node, key));
    let is_listed = |key: &str, to: &str| match key {
        "a.web" => is_under(to, "a.db") || to == "a.core" || is_under(to, "u") && to != "u.two",
        "a.db.y" => is_under(to, "b"),
        _ => false,
    };
    let has_an_edge = |node: &str| edges.iter().any(|edge| edge.0 == node || edge.1 == node);
    let is_reached =
        |node: &str| ["a.web", "a.web.x"].iter().any(|start| reaches(edges, start, node, &|_| true));
    vec![
        ("acyclic: true", those(edges, &|from, to| reaches(edges, to, from, &|_| true))),
        ("acyclic: { between: 'a.*' }", loops(edges, &|node| part_of(node, "a"))),
        ("layers: [['a.*']], indirect: true", chains(edges, &are_apart, &is_in_no_unit)),
        ("layers: [a.web, [a.db, a.core], a.db.y]", those(edges, &|from, to| goes_up(from, to, layers))),
        ("layers: [a.web, [$low], a.db.y], indirect: true", layered(edges, layers)),
        (
            "layers: [a.web, $low]",
            those(edges, &|from, to| (is_under(from, "a.db") || from == "a.core") && is_under(to, "a.web")),
        ),
        (
            "forbid: { from: [a, '!a.web', '!a.core'], to: a.db }, indirect: true",
            chains(edges, &|from, to| is_source(from) && is_target(to), &|node| {
                !is_source(node) && !is_target(node)
            }),
        ),
        (
            "forbid: { from: [a, '!$low', a.db.y], to: '=b.db' }",
            those(edges, &|from, to| {
                is_under(from, "a") && !["a.db", "a.core"].contains(&from) && to == "b.db"
            }),
        ),
        ("independent: 'a.*'", those(edges, &are_apart)),
        ("independent: 'a.*', through: [x, y], indirect: true", chains(edges, &is_hidden, &is_in_no_unit)),
        (
            "allow: { a.web: [$low, u, '!u.two'], $low: [], a.db.y: b }",
            those(edges, &|from, to| {
                key(from).is_some_and(|own| key(to) != Some(own) && !is_listed(own, to))
            }),
        ),
        (
            "reachable: { from: a.web, to: [a.web, a.db.y] }",
            modules(&|node| node == "a.db.y" && !is_reached(node)),
        ),
        (
            "no_orphans: [u, '!u.two']",
            modules(&|node| ["u.one", "u.three"].contains(&node) && !has_an_edge(node)),
        ),
    ]
}

fn rules_within(edges: &[Edge]) -> Expected {
    let layers = [[("a.web", 0), ("a.db", 1)], [("b.web", 0), ("b.db", 1)]];
    let inside = |outer: &str| {
        Vec::from_iter(
            edges.iter().copied().filter(|edge| is_under(edge.0, outer) && is_under(edge.1, outer)),
        )
    };
    let is_dead = |outer: &str, node: &str| {
        let mut starts = NODES.into_iter().filter(|start| is_under(start, &format!("{outer}.web")));
        node == format!("{outer}.db") && !starts.any(|start| reaches(&inside(outer), start, node, &|_| true))
    };
    let is_unlisted =
        |from: &str, to: &str| from[1..].starts_with(".db") && !to[1..].starts_with(".db") && to != "a.core";
    vec![
        (
            "within: '*', layers: [web, db], indirect: true",
            together(layers.map(|layers| layered(edges, &layers))),
        ),
        (
            "within: '*', acyclic: { between: '*' }",
            together(["a", "b", "u"].map(|outer| loops(edges, &|node| part_of(node, outer)))),
        ),
        (
            "within: [a, b], allow: { db: core }",
            together(["a", "b"].map(|outer| those(&inside(outer), &is_unlisted))),
        ),
        (
            "within: [a, b], reachable: { from: web, to: '=db' }",
            modules(&|node| is_dead("a", node) || is_dead("b", node)),
        ),
        (
            "within: [a, b], layers: [[web, webby], db, core], exhaustive: true",
            those(edges, &|from, to| {
                goes_up(from, to, &[("a.web", 0), ("a.webby", 0), ("a.db", 1), ("a.core", 2)])
                    || goes_up(from, to, &layers[1])
            }),
        ),
    ]
}

fn rules_with_exceptions(edges: &[Edge]) -> Expected {
    let layers = &[("a.web", 0), ("a.db", 1), ("b", 2)];
    let is_excepted = |from: &str, _: &str| is_under(from, "u");
    let rest = Vec::from_iter(edges.iter().copied().filter(|edge| !is_excepted(edge.0, edge.1)));
    let unless_idle = |involved: Vec<String>, offending: Vec<String>| {
        if those(edges, &is_excepted).iter().any(|edge| involved.contains(edge)) {
            offending
        } else {
            vec![UNCHECKED.into()]
        }
    };
    let in_loops = |edges: &[Edge]| those(edges, &|from, to| reaches(edges, to, from, &|_| true));
    let on_chains = in_chains(
        edges,
        &|from, to| goes_up(from, to, layers),
        &|node| layer_of(node, layers).is_none(),
        false,
    );
    vec![
        ("acyclic: true, except: 'u -> **'", unless_idle(in_loops(edges), in_loops(&rest))),
        (
            "layers: [a.web, a.db, b], indirect: true, except: 'u -> **'",
            unless_idle(on_chains, layered(&rest, layers)),
        ),
    ]
}

#[verdict::test]
fn graph_rules_agree_with_loops(v: &Verdict) {
    let case = |mut random: Rng| {
        let edges: Vec<Edge> = (0..random.usize(1..32))
            .map(|_| [(); 2].map(|()| NODES[random.usize(..NODES.len())]).into())
            .collect();
        // A row with one end is no edge, but makes its node known to the patterns.
        let rows = edges.iter().copied().chain(NODES.map(|node| (node, "")));
        let lines: String = rows.map(|(from, to)| format!("{from},{to}\n")).collect();
        let expected = [plain_rules, rules_within, rules_with_exceptions].map(|rules| rules(&edges)).concat();
        (format!("from,to\n{lines}"), "", expected)
    };
    compare(v, (0..200).map(Rng::with_seed).map(case));
}

#[verdict::test]
fn what_is_in_no_layer_and_under_no_key_is_left_out(v: &Verdict) {
    let case = |mut random: Rng| {
        let optional =
            NODES.into_iter().filter(|node| !["a.web", "a.db"].contains(node) && random.u8(..4) == 0);
        let nodes = Vec::from_iter(optional.chain(["a.web", "a.db"]));
        let lines: String = nodes.iter().map(|node| format!("{node},\n")).collect();
        let is_left_out = |node: &str| {
            nodes.contains(&node) && !is_under(node, "a.web") && !is_under(node, "a.db") && node != "a"
        };
        // With no `b` above it, `b.db` is an outermost package.
        let is_a_root = |node: &str| node == "b.db" && nodes.contains(&"b.db.y");
        let anywhere = modules(&|node| is_left_out(node) && !is_a_root(node));
        let expected = vec![
            ("layers: [a.web, a.db], exhaustive: true", anywhere.clone()),
            ("allow: { a.web: a.db, a.db: [] }, exhaustive: true", anywhere),
            (
                "within: a, layers: [web, db], exhaustive: true",
                modules(&|node| is_left_out(node) && is_under(node, "a")),
            ),
        ];
        (format!("from,to\na.web,a.db\n{lines}"), "", expected)
    };
    compare(v, (0..400).map(Rng::with_seed).map(case));
}
