//! What the graph rules say, beyond the edges that the property tests compare.

use serde_json::json;

use super::{finding, project};
use crate::project::{assert_has, assert_has_row};

#[test]
fn a_misspelt_layer_is_never_a_pass() {
    let edges = "from,to,kind\na.web,a.db.pool,top\na.util,a.web,lazy\n";
    let run = project("", "layers: [a.web, a.bd]", edges).run("check --allow-vacuous");
    assert_eq!(run.exit, 4);
    assert_has(&run.stdout, "`a.bd` matches no node: did you mean `a.db`? (pattern-unmatched)");
    assert_eq!(finding("", "forbid: { from: [a.db, '!a.db.old'], to: a.web }", edges), "pattern-unmatched");
    assert_eq!(finding("", "forbid: { from: a, to: requests }, allow_unmatched: requests", edges), "pass");
    assert_eq!(finding("", "layers: [a.web, a.util], where: kind = 'top'", edges), "pass");
}

#[test]
fn edge_names_the_columns_and_an_edge_is_listed_once() {
    assert_eq!(
        finding("edge: [id, boss]", "acyclic: true", "id,boss\n1,2\n2,1.0\n2,1\n3,\n"),
        json!([[1, 2], [2, 1]])
    );
}

#[test]
fn loops_between_packages_are_described_by_package() {
    let run = project("", "acyclic: { between: 'a/*' }", "from,to\na/x/1,a/y/1\na/y/2,a/x/2\na/x/1,a/x/1\n")
        .run("check");
    assert_has(&run.stdout, "r: 2 edges lie in loops\n");
    assert_has(&run.stdout, "one loop: a/x -> a/y -> a/x");
}

#[test]
fn overlapping_sets_get_a_suggestion() {
    let run =
        project("", "forbid: { from: a, to: a::db }", "from,to\na::db::x,a::db::y\na::web,\n").run("check");
    assert_has(&run.stdout, "add \"!a::db\" to `from`");
}

#[test]
fn no_advice_and_no_pattern_leaves_a_rule_that_cannot_fail() {
    let edges = "from,to\nf/a/x,f/a/y\nf/a/x,f/b/z\nf/b/z,shared\n";
    let advice = project("", "forbid: { from: f/*, to: f/* }", edges).run("check").stdout;
    assert_has(&advice, "write `independent: \"f/*\"`");
    assert_eq!(finding("", "forbid: { from: [f/*, '!f/*'], to: f/* }", edges), "pattern-unmatched");
    assert_eq!(finding("", "layers: [[f/*]]", edges), json!([["f/a/x", "f/b/z"]]));
    assert_eq!(finding("", "layers: [[f/*], shared]", edges), json!([["f/a/x", "f/b/z"]]));
    assert_eq!(finding("", "layers: [f/*, shared]", edges), "pass");
    assert_eq!(finding("", "layers: [[f/a*]]", edges), "pattern-unmatched");
}

#[test]
fn a_long_chain_costs_no_closure_and_shows_its_ends() {
    let middle: String = (0..50_000).map(|node| format!("m{node},m{}\n", node + 1)).collect();
    let run =
        project("", "layers: [top, low], indirect: true", format!("from,to\nlow,m0\n{middle}m50000,top\n"))
            .run("check");
    assert_has(&run.stdout, "but 2 edges break it");
    assert_has_row(
        &run.stdout,
        "t.csv:2 low -> m0\n in the chain low -> m0 -> m1 -> m2 -> m3 -> m4 -> … -> top\n",
    );
    assert_has_row(&run.stdout, "m50000 -> top\n in the chain low -> … -> m49996 ->");
}
