//! The kinds of graph rule on source code, and their promises. The property tests hold their rows against a naive reading.

use serde_json::json;
use verdict::Verdict;

use super::project;
use crate::project::{Project, assert_has};
use crate::rule_file::git::committed;
use crate::rule_file::{assert_refused, compared, findings};

fn shop(rule: &str) -> Project {
    let files = [
        ("src/index.ts", "import './main'"),
        ("src/main.ts", "import './a/web'; import './b/index'"),
        ("src/a/web.ts", "import './db'; import '../b/index'"),
        ("src/a/db.ts", "export const db = 1"),
        ("src/b/index.ts", "import './web'"),
        ("src/b/web.ts", "export const web = 1"),
    ];
    project("javascript: src", rule, &files)
}

#[verdict::test]
fn a_rule_that_could_not_fail_is_no_pass(v: &Verdict) {
    let cases = [
        ("independent: [src/a, src/b], through: index.ts", 0),
        ("independent: [src/a, src/c], through: index.ts", 4),
        ("independent: [src/a, src/b], through: [index.ts, api.ts]", 4),
        ("independent: [src/a, src/b], through: '**'", 4),
        ("independent: 'src/a*'", 4),
        ("allow: { src/a: src/b }", 0),
        ("allow: { src: [] }", 4),
        ("allow: { 'src/**': [] }", 4),
        ("allow: { src/a: [src/b, src/bb] }", 4),
        ("allow: { src/a: src/b, $unknown: [] }", 4),
        ("within: 'src/*', layers: [web.ts, db.ts], exhaustive: true", 0),
        ("within: 'src/*', layers: [web.ts, bd.ts]", 4),
        ("within: 'scr/*', layers: [web.ts, db.ts]", 4),
        ("layers: [src/main.ts, src/a, src/b], exhaustive: true", 0),
        ("layers: [src/a, src/b], exhaustive: true", 1),
        ("layers: [src/a, src/b], exhaustive: { apart_from: src/main.ts }", 0),
        ("independent: [src/a, src/b], except: src/a -> src/b", 0),
        ("independent: [src/a, src/b], except: [src/a -> src/b, src/b -> src/a]", 4),
        ("independent: [src/a, src/b], except: [src/a -> src/b, src/main.ts -> src/a]", 4),
        (
            "independent: [src/a, src/b], except: [src/a -> src/b, src/b -> src/a], allow_unmatched: src/b -> src/a",
            0,
        ),
        ("reachable: { from: src/index.ts, to: src }", 0),
        ("reachable: { from: src/main.ts, to: src }", 1),
        ("reachable: { from: src/mian.ts, to: src }", 4),
        ("reachable: { from: src, to: src/a }", 2),
    ];
    v.p_all(
        "it exits so",
        cases.map(|(rule, exit)| (rule, exit, shop(rule).run("check").exit)),
        |(_, exit, found)| exit == found,
    );
}

#[test]
fn what_cannot_be_meant_is_refused() {
    assert_refused(&shop("independent: src/a"), "", &["only one unit", "src/a/*"]);
    assert_refused(&shop("check: dependency <> 'undeclard'"), "", &["undeclard", "undeclared"]);
    assert_refused(&shop("acyclic: true, except: src/a"), "", &["is no edge", "->"]);
    assert_refused(
        &shop("allow: { src/a: [] }, indirect: true"),
        "",
        &["`indirect` means nothing for `allow`"],
    );
    assert_refused(&shop("layers: [src/a, src/b], through: index.ts"), "", &["belongs to `independent`"]);
    assert_refused(
        &shop("independent: $a }\nsets: { a: $b, b: $a"),
        "",
        &["`$b` is used before it is complete"],
    );
}

#[test]
fn modules_have_a_baseline_that_follows_their_files() {
    let rules = "reachable: { from: src/index.ts, to: src } }\n  s: { in: imports, layers: [src/main.ts, src/a, src/b], exhaustive: true, indirect: true";
    let project = committed(shop(rules).with("src/old.ts", "export const old = 1"));
    assert_eq!(findings(&project, ""), [json!(["src/old.ts"]), json!(["src/old.ts"])]);
    assert_eq!(project.run("snapshot -o known").exit, 0);
    assert_eq!(compared(&project, "known"), [0, 0, 2, 0]);
    std::fs::rename(project.path().join("src/old.ts"), project.path().join("src/older.ts")).unwrap();
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 2, 0]);
    let project = project.with("src/new.ts", "import './a/db'").with("src/b/web.ts", "import '../new'");
    assert_eq!(compared(&project, "git:HEAD"), [1, 3, 2, 0]);
    let text = project.run("check --baseline git:HEAD").stdout;
    assert_has(&text, "src/b/web.ts:1");
    assert_has(&text, "is in no layer");
    assert_eq!(project.run("check --baseline git:HEAD --format html").exit, 1);
}

#[test]
fn a_package_is_reached_with_any_module_in_it() {
    let files = [
        ("p/__init__.py", ""),
        ("p/main.py", "import p.a.x"),
        ("p/a/__init__.py", "import p.y"),
        ("p/a/x.py", ""),
        ("p/y.py", ""),
        ("p/z.py", ""),
    ];
    let project = project(
        "python: p",
        "reachable: { from: p.main, to: p } }\n  s: { in: imports, no_orphans: p",
        &files,
    );
    assert_eq!(findings(&project, ""), [json!(["p.z"]), json!(["p.z"])]);
}

#[test]
fn a_snapshot_knows_when_a_set_has_changed() {
    let with_set = |members: &str| {
        format!(
            "version: 1\nfacts: {{ i: {{ javascript: src }} }}\nsets: {{ parts: {members} }}\nrules: {{ r: {{ in: i, independent: $parts }} }}"
        )
    };
    let project = shop("").with("gnd.yaml", with_set("[src/a, src/b]"));
    assert_eq!([project.run("snapshot -o known").exit, project.run("check --baseline known").exit], [0, 0]);
    assert_has(
        &project.with("gnd.yaml", with_set("[src/a, src/b/index.ts]")).run("check --baseline known").stdout,
        "has changed since",
    );
}

#[test]
fn why_gives_every_shortest_chain_with_its_places() {
    let project = shop("acyclic: true").with("src/b/web.ts", "\nimport('../a/db')");
    let run = project.run("why src/index.ts src/b/web.ts");
    let chain = "  src/index.ts:1    src/index.ts imports src/main.ts\n  src/main.ts:1     src/main.ts imports src/b/index.ts\n";
    assert_has(&run.stdout, &format!("in 3 imports, by 1 chain\n\n{chain}"));
    assert_has(
        &project.run("why src/b src/a").stdout,
        "src/b/web.ts:2  src/b/web.ts imports src/a/db.ts (lazy)",
    );
    assert_has(&project.run("why src src/a/db.ts --limit 1").stdout, "1 more");
    assert_eq!(
        [run.exit, project.run("why src/a src/main.ts").exit, project.run("why src/a src/mian.ts").exit],
        [0, 1, 3]
    );
    assert_eq!(project.with("src/a/db.ts", "import {").run("why src/a src/main.ts").exit, 4);
}

#[test]
fn graph_merges_nodes_marks_what_offends_and_keeps_names_as_text() {
    let project = shop("independent: [src/a, src/b]").with("src/<b>&\".ts", "import 'fs'");
    let mermaid = project.run("graph --between src/*").stdout;
    assert_has(&mermaid, "  n0[\"src/#60;b#62;#38;#34;.ts\"]\n  n1[\"src/a\"]\n  n2[\"src/b\"]");
    assert_has(&mermaid, "  n1 ==>|\"breaks r\"| n2\n  n3 --> n4");
    assert_has(&mermaid, "linkStyle 0 stroke:#d1242f");
    let dot = project.run("graph --format dot --external").stdout;
    assert_has(&dot, "n0 [label=\"fs\"];\n  n1 [label=\"src/<b>&amp;\\\".ts\"];");
    assert_eq!(dot.matches("color=red,").count(), 2);
}
