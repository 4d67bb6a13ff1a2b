//! Go.

use serde_json::json;
use verdict::Verdict;

use super::{edges, project};
use crate::project::assert_has;
use crate::rule_file::git::committed;
use crate::rule_file::{compared, findings};

const MODULE: (&str, &str) = (
    "go.mod",
    "module example.com/shop // ours\n\nrequire (\n\tgithub.com/lib/pq v1.0.0\n\texample.com/shop/sdk v1.0.0\n)\n",
);

#[test]
fn packages_are_nodes_and_test_files_give_their_own_kind() {
    let main = "// import \"no\"\npackage main\n\nimport (\n\t\"fmt\"; db \"example.com/shop/internal/db\"\n\t_ `github.com/lib/pq`\n)\nimport . \"example.com/shop/sdk/v\"\nvar s = `\nimport \"no\" {`";
    let files = [
        MODULE,
        ("main.go", main),
        ("internal/db/a.go", "//go:build windows\n\npackage db\nimport \"os\""),
        ("internal/db/a_test.go", "package db_test\nimport (\"testing\"; \"example.com/shop/internal/db\")"),
        ("internal/db/gen.go", "//go:build ignore\n\npackage main\nimport \"text/template\""),
        ("internal/db/testdata/x.go", "no Go"),
        ("vendor/github.com/lib/pq/x.go", "package pq\nimport \"net\""),
    ];
    assert_eq!(
        edges("go: .", &files),
        [
            "example.com/shop > example.com/shop/internal/db",
            "example.com/shop > !fmt",
            "example.com/shop > !github.com/lib/pq",
            "example.com/shop > !example.com/shop/sdk/v",
            "example.com/shop/internal/db > !os",
            "example.com/shop/internal/db > !testing test",
        ]
    );
}

#[test]
fn the_modules_of_a_workspace_import_each_other() {
    let files = [
        ("go.work", "go 1.22\nuse (\n  ./a\n  ./b\n)"),
        ("a/go.mod", "module a.io/a\nreplace old.io/c v1.0.0 => ../c"),
        ("a/a.go", "package a\nimport (\"b.io/b/x\"; \"old.io/c\"; \"b.io/b/gone\")"),
        ("b/go.mod", "module \"b.io/b\""),
        ("b/x/x.go", "package x"),
        ("c/go.mod", "module new.io/c"),
        ("c/c.go", "package c"),
    ];
    let inside = ["a.io/a > b.io/b/gone", "a.io/a > b.io/b/x", "a.io/a > new.io/c"];
    assert_eq!(edges("go: go.work", &files)[..3], inside);
    assert_has(&edges("go: .", &files)[3], "`b.io/b/gone`");
    assert_eq!(edges("go: a", &files)[1], "a.io/a > !b.io/b/x");
}

#[verdict::test]
fn no_file_is_passed_over(v: &Verdict) {
    let sources = [
        "package a\nfunc f( {",
        "package a\nimport \"fmt",
        "import \"fmt\"",
        "package a\nimport (fmt)",
        "package a\nvar x int\nimport \"os\"",
        "package a\n<<<<<<< HEAD",
    ];
    let sound = [MODULE, ("a.go", "package a\nimport \"example.com/shop/b\""), ("b/b.go", "package b")];
    let exit =
        |name: &str, text: &str| project("go: .", "acyclic: true", &sound).with(name, text).run("check").exit;
    v.p_eq("sound code passes", exit("c.go", "package a"), 0);
    v.p_all("a file that does not parse is no pass", sources, |source| exit("c.go", source) == 4);
    v.p_eq("nor is a module without a name", exit("go.mod", "go 1.22"), 4);
}

#[test]
fn patterns_name_a_package_by_its_path_or_its_folder_and_a_move_makes_nothing_new() {
    let rule = "independent: 'internal/*' }\n  s: { in: imports, forbid: { from: example.com/shop/internal/a, to: [net/http, github.com/x/y] }";
    let a = "package a\nimport \"example.com/shop/internal/b\"";
    let files = [
        MODULE,
        ("internal/a/1.go", a),
        ("internal/a/2.go", "package a // two"),
        ("internal/b/b.go", "package b"),
    ];
    let project = committed(project("go: .", rule, &files));
    let edge = json!([["example.com/shop/internal/a", "example.com/shop/internal/b"]]);
    assert_eq!(findings(&project, ""), [edge, json!("pass")]);
    std::fs::rename(project.path().join("internal/b"), project.path().join("internal/c")).unwrap();
    let project = project.with("internal/a/1.go", a.replace("/b", "/c"));
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 1, 0]);
    let misspelt = super::project("go: .", "forbid: { from: internal/a, to: internal/bb }", &files);
    assert_eq!(findings(&misspelt, ""), [json!("pattern-unmatched")]);
}

#[test]
fn what_the_go_command_builds_only_on_demand_is_read_once_it_is_imported() {
    let files = [
        MODULE,
        ("a.go", "package a\nimport (\"example.com/shop/_gen\"; \"example.com/shop/vendor\")"),
        ("_gen/g.go", "package gen\nimport \"os\""),
        ("_idle/i.go", "package idle\nimport \"io\""),
        ("vendor/v.go", "/*\n//go:build ignore\n*/\npackage vendor\nimport \"net\""),
    ];
    let outside = Vec::from_iter(edges("go: .", &files).into_iter().filter(|edge| edge.contains('!')));
    assert_eq!(outside, ["example.com/shop/_gen > !os", "example.com/shop/vendor > !net"]);
}
