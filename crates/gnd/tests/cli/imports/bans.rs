//! Bans on outside packages, and rules that could not fail.

use verdict::Verdict;

use super::project;
use crate::project::assert_has;
use crate::rule_file::{assert_refused, findings};

const PYTHON: &[(&str, &str)] = &[
    ("pyproject.toml", "[project]\ndependencies = [\"redis>=5\"]"),
    ("p/__init__.py", "import os, yaml, requests.adapters"),
    ("p/redis.py", ""),
    ("p/db.py", ""),
];
const JAVASCRIPT: &[(&str, &str)] = &[
    ("package.json", r#"{ "workspaces": ["p/*"], "dependencies": { "lodash": "4", "web": "npm:axios@1" } }"#),
    ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "~/*": ["./*"] } } }"#),
    ("p/a.js", "import 'os'; import 'node:path'; import '@own/db'; import 'web'; import '~/tools/t'"),
    ("p/db/package.json", r#"{ "name": "@own/db" }"#),
    ("p/db/index.js", ""),
    ("tools/t.js", ""),
];
const RUST: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "[package]\nname = \"p\"\nedition = \"2021\"\n[dependencies]\nweb = { package = \"ureq\" }\nserde-json = \"1\"\nmd-5 = \"1\"",
    ),
    ("src/lib.rs", "mod db { use std::os; fn f() { md5::x() } }"),
];

fn exit_of(language: &str, to: &str) -> i32 {
    let (source, files) = match language {
        "python" => ("python: p", PYTHON),
        "javascript" => ("javascript: p", JAVASCRIPT),
        _ => ("rust: .", RUST),
    };
    project(source, &format!("forbid: {{ from: p, to: '{to}' }}"), files).run("check").exit
}

fn each<'a>(cases: [(&'a str, &'a str); 3]) -> Vec<(&'a str, &'a str)> {
    cases
        .into_iter()
        .flat_map(|(language, names)| names.split(' ').map(move |name| (language, name)))
        .collect()
}

#[verdict::test]
fn a_ban_on_a_package_that_nothing_imports_holds(v: &Verdict) {
    let cases = [
        ("python", "django.db httpx re subprocess redis requests.auth boto*"),
        ("javascript", "fs node:fs lodash/fp next @aws-sdk/* tests"),
        ("rust", "tokio std::fs"),
    ];
    v.p_all("it passes", each(cases), |&(language, to)| exit_of(language, to) == 0);
}

#[verdict::test]
fn a_near_miss_or_a_name_of_the_projects_own_is_unchecked(v: &Verdict) {
    let cases = [
        ("python", "reqests Requests requests.adaptors subproces reddis PyYAML scikit-learn db p.web **.web"),
        ("javascript", "lodahs @own/db db p.db p/web ./lib tools/t.ts"),
        ("rust", "web serde-json db p::web"),
    ];
    v.p_all("it exits 4", each(cases), |&(language, to)| exit_of(language, to) == 4);
}

#[verdict::test]
fn each_spelling_of_a_node_matches_it(v: &Verdict) {
    let cases = [
        ("python", "requests"),
        ("javascript", "os node:os path node:path node:* axios web tools ~/tools"),
        ("rust", "ureq md5 md_5"),
    ];
    v.p_all("it exits 1", each(cases), |&(language, to)| exit_of(language, to) == 1);
}

#[test]
fn an_expression_knows_both_spellings_of_a_built_in_module() {
    let checked = |condition: &str| project("javascript: p", &format!("check: \"{condition}\""), JAVASCRIPT);
    assert_eq!(["to <> 'node:os'", "to not in ('path')"].map(|it| checked(it).run("check").exit), [1, 1]);
    assert_refused(&checked("to not like 'node:%'"), "", &["`node:fs` is called `fs`"]);
}

#[test]
fn outside_edges_are_no_evidence_against_loops_and_no_source() {
    let run = project("python: p", "acyclic: true", PYTHON).run("check");
    assert_eq!(run.exit, 2);
    assert_has(&run.stdout, "no import leads into the scanned code");
    assert_eq!(
        findings(&project("python: p", "forbid: { from: requests, to: p }", PYTHON), ""),
        ["pattern-unmatched"]
    );
}

#[test]
fn a_to_that_is_wholly_taken_out_is_unchecked() {
    let files = [("p/__init__.py", ""), ("p/a.py", "import p.b"), ("p/b.py", "")];
    let run = project("python: p", "forbid: { from: p.a, to: [p.b, '!p'] }", &files).run("check");
    assert_eq!(run.exit, 4);
    assert_has(&run.stdout, "the `!` patterns of `to` take out all");
}
