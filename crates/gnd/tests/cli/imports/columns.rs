//! `specifier` and `dependency`.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::project;
use crate::rule_file::findings;

/// `specifier dependency` of each edge.
fn declared(source: &str, files: &[(&str, &str)]) -> String {
    let rows = project(source, "acyclic: true", files).run("facts imports --format jsonl").stdout;
    let spoken = |line: &str| {
        let edge: Json = serde_json::from_str(line).unwrap();
        format!("{} {}", edge["specifier"].as_str().unwrap(), edge["dependency"].as_str().unwrap_or("-"))
    };
    Vec::from_iter(rows.lines().map(spoken)).join(", ")
}

fn lines(start: &str, names: &str, end: &str) -> String {
    names.split(' ').map(|name| format!("{start}{name}{end}\n")).collect()
}

#[verdict::test]
fn each_language_reads_the_importers_own_manifest(v: &Verdict) {
    let manifest = r#"{ "name": "a", "dependencies": { "r": "1" }, "devDependencies": { "d": "1", "p": "1", "@types/t": "1" },
        "peerDependencies": { "p": "1" }, "optionalDependencies": { "o": "1" } }"#;
    let script =
        lines("import '", "r/x d p o node:fs root nowhere ./b ./gone", "';") + "import type { T } from 't';";
    let files = [
        ("package.json", r#"{ "dependencies": { "root": "1" } }"#),
        ("a/package.json", manifest),
        ("a/a.ts", &script),
        ("a/b.ts", ""),
    ];
    let expected = "r/x runtime, d dev, p peer, o optional, node:fs builtin, root undeclared, nowhere undeclared, ./b -, ./gone missing, t dev";
    v.p_eq("javascript", declared("javascript: a", &files), expected);

    let manifest = "[project]\ndependencies = ['PyYAML>=6', 'python-dateutil', 'google-cloud-storage']\n[project.optional-dependencies]\nplot = ['matplotlib']\n[dependency-groups]\nlint = ['ruff']";
    let module =
        lines("import ", "yaml dateutil.tz google.cloud.storage matplotlib ruff pytest os other", "")
            + "from . import b";
    let files = [
        ("pyproject.toml", manifest),
        ("requirements-dev.txt", "pytest==8"),
        ("p/__init__.py", &module),
        ("p/b.py", ""),
    ];
    let expected = "yaml runtime, dateutil.tz runtime, google.cloud.storage runtime, matplotlib optional, ruff dev, pytest dev, os builtin, other undeclared, . -";
    v.p_eq("python", declared("python: p", &files), expected);
    let setups = [
        ("setup.cfg", "[options]\ninstall_requires =\n    # why\n    a>=1\n    b; python_version<'4'"),
        ("setup.py", "NEEDED = ['a', 'b']\nsetup(install_requires=NEEDED)"),
    ];
    v.p_all("setuptools", setups, |setup| {
        declared("python: p", &[*setup, ("p/__init__.py", "import b")]) == "b runtime"
    });

    let manifest = "[package]\nname = 'a'\nedition = '2021'\n[dependencies]\nr = '1'\no = { version = '1', optional = true }\n[dev-dependencies]\nd = '1'";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", "use std::fs;\nuse o::x;")];
    v.p_eq(
        "rust",
        declared("rust: .", &files),
        "r runtime, o optional, d dev, std::fs builtin, o::x optional",
    );

    let source = "package a\n".to_owned() + &lines("import \"", "fmt r.io/r/x u.io/u", "\"");
    v.p_eq(
        "go",
        declared("go: .", &[("go.mod", "module a.io/a\nrequire r.io/r v1.0.0"), ("a.go", &source)]),
        "fmt builtin, r.io/r/x runtime, u.io/u undeclared",
    );

    let source = lines(
        "import ",
        "java.util.List com.google.common.A org.junit.B javax.servlet.C com.google.gson.D",
        ";",
    ) + "class A {}";
    let artifact = |group: &str, name: &str, scope: &str| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><scope>{scope}</scope></dependency>"
        )
    };
    let listed = [
        artifact("com.google.guava", "guava", ""),
        artifact("junit", "junit", "test"),
        artifact("javax.servlet", "servlet-api", "provided"),
    ];
    let pom = format!("<project><dependencies>{}</dependencies></project>", listed.concat());
    let gradle = "dependencies {\n  implementation(libs.base)\n  testImplementation 'junit:junit:4'\n  compileOnly(\"javax.servlet:servlet-api:3\")\n}";
    let catalog = ("gradle/libs.versions.toml", "[libraries]\nbase = { module = 'com.google.guava:guava' }");
    let expected = "java.util.List builtin, com.google.common.A runtime, org.junit.B dev, javax.servlet.C peer, com.google.gson.D undeclared";
    let found = [("pom.xml", pom.as_str()), ("build.gradle", gradle)]
        .map(|build| declared("java: .", &[build, catalog, ("src/main/java/A.java", &source)]));
    v.p_eq("java", found, [expected; 2]);
}

#[test]
fn a_name_that_nothing_declares_is_found_while_other_rules_are_unchecked() {
    let rules = "where: external, check: \"dependency not in ('dev', 'undeclared')\" }\n  s: { in: imports, acyclic: true";
    let project = project(
        "javascript: src",
        rules,
        &[("package.json", "{}"), ("src/a.js", "import 'x'; import './b'"), ("src/b.js", "")],
    );
    let report = project.json("check");
    assert_eq!(report["verdicts"][0]["offending_facts"], json!([{ "dependency": "undeclared" }]));
    assert_eq!(
        (&report["exit_code"], &report["verdicts"][1]["reason_code"]),
        (&json!(1), &json!("import-unresolved"))
    );
}

#[test]
fn each_spelling_of_an_edge_is_judged_and_no_other_rule_sees_it_twice() {
    let rules = "check: specifier not like '..%' }\n  s: { in: imports, check: to = 'none'";
    let project = project(
        "javascript: src",
        rules,
        &[("src/a.js", "import './b.js';\nimport '../src/b.js'"), ("src/b.js", "")],
    );
    assert_eq!(
        findings(&project, ""),
        [json!([{ "specifier": "../src/b.js" }]), json!([{ "to": "src/b.js" }])]
    );
}
