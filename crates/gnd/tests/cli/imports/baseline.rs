//! Blame, and renames.

use verdict::Verdict;

use super::project;
use crate::project::{Project, assert_has};
use crate::rule_file::compared;
use crate::rule_file::git::{committed, git};

fn moved(project: &Project, from: &str, to: &str) {
    std::fs::create_dir_all(project.path().join(to).parent().unwrap()).unwrap();
    std::fs::rename(project.path().join(from), project.path().join(to)).unwrap();
}

#[test]
fn the_added_import_that_closes_a_loop_comes_first() {
    let chain = [
        ("p/__init__.py", ""),
        ("p/a.py", "from . import b"),
        ("p/b.py", "from . import z"),
        ("p/z.py", ""),
        ("p/self.py", "import p.self"),
    ];
    let project = committed(project("python: p", "acyclic: true", &chain));
    let project = project.with("p/z.py", "\nfrom . import a").with("p/b.py", "from . import z\nimport p.b");
    let text = project.run("check --baseline git:HEAD").stdout;
    assert_eq!(
        text.lines().take(6).collect::<Vec<_>>(),
        [
            "r: 4 new imports lie in loops, most of them because of the first (1 known)",
            "  p/z.py:2  p.z imports p.a",
            "    p.z -> p.a -> p.b -> p.z",
            "  p/b.py:2  p.b imports p.b",
            "    p.b -> p.b",
            "  … 2 more that were drawn into a loop",
        ]
    );
    let verbose = project.run("check --baseline git:HEAD --verbose").stdout;
    assert_eq!(verbose.matches("\n  p/").count(), 5);
    assert!(verbose.contains("p.z; without it, 3 new edges leave the loop"), "{verbose}");
}

#[test]
fn blame_is_bounded_on_a_large_loop() {
    let ring: String = (0..40_000).map(|node| format!("{node},{}\n", (node + 1) % 40_000)).collect();
    let project = crate::rule_file::project("", "acyclic: true", format!("from,to\n{ring}"))
        .with("base/t.csv", "from,to\n");
    let text = project.run("check --baseline base --verbose").stdout;
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    assert_eq!(
        [text.matches("without it, 40000 new edges").count(), text.matches(" added").count()],
        [500, 40_000]
    );
}

#[test]
fn moving_a_package_makes_nothing_new_unless_the_move_breaks_a_rule() {
    let files = [
        ("p/__init__.py", ""),
        ("p/web/__init__.py", ""),
        ("p/db/__init__.py", ""),
        ("p/db/x/__init__.py", ""),
        ("p/db/x/a.py", "from . import b\nimport p.web\n"),
    ];
    let files =
        [&files[..], &[("p/db/x/b.py", "from . import a\n"), ("p/web/view.py", "import p.web\n")]].concat();
    let repository = || {
        committed(project("python: p", "acyclic: true }\n  l: { in: imports, layers: [p.web, p.db]", &files))
    };
    let project = repository();
    moved(&project, "p/db/x", "p/db/y");
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 3, 0]);
    let project = project.with("p/db/y/a.py", "from . import b\nimport p.web\n# moved\n");
    git(&project, "add -A");
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 3, 0]);
    assert_eq!(compared(&committed(project), "git:HEAD~1"), [0, 0, 3, 0]);

    let project = repository();
    moved(&project, "p/web/view.py", "p/db/view.py");
    assert_eq!(compared(&project, "git:HEAD"), [1, 1, 3, 0]);
}

#[test]
fn the_modules_inside_a_moved_rust_file_follow_it() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"k\"\nedition = \"2021\""),
        ("src/lib.rs", "mod a;"),
        ("src/a.rs", "use inner::*; mod inner { use super::*; }"),
    ];
    let project = committed(project("rust: .", "acyclic: true", &files)).with("src/lib.rs", "mod b;");
    moved(&project, "src/a.rs", "src/b.rs");
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 2, 0]);
}

#[test]
fn a_commit_and_a_folder_give_one_graph_and_one_digest() {
    let files = [
        ("s/a.js", "import './b'; import './gen'"),
        ("s/b.js", "import './a'"),
        ("s/gen.js", "import './a'"),
        (".gitignore", "gen.js\n/old\n"),
    ];
    let project = committed(project("javascript: s", "acyclic: true", &files));
    let project =
        files.iter().fold(project, |project, (name, text)| project.with(&format!("old/{name}"), text));
    let [from_git, from_folder] =
        ["git:HEAD", "old"].map(|base| project.json(&format!("check --baseline {base}")));
    for field in ["/baseline/population_sha256", "/verdicts"] {
        assert_eq!(from_git.pointer(field), from_folder.pointer(field));
    }
    assert_eq!(compared(&project, "old"), [0, 0, 2, 0]);
}

#[test]
fn a_base_that_does_not_parse_only_gives_fewer_keys() {
    let project = committed(project("python: .", "acyclic: true", &[("a.py", "import (")]))
        .with("a.py", "import b")
        .with("b.py", "");
    assert_eq!(compared(&project, "git:HEAD"), [0; 4]);
    assert_has(&project.run("check --baseline git:HEAD").stderr, "git:HEAD:a.py:1: this file does not parse");
}

#[test]
fn files_that_git_cannot_pair_move_with_their_folders() {
    let files = [
        ("p/__init__.py", ""),
        ("p/a/__init__.py", "import p.a.one"),
        ("p/a/one.py", "import p.a\n"),
        ("p/a/sub/__init__.py", ""),
        ("p/b/__init__.py", ""),
    ];
    let files =
        [&files[..], &[("p/b/two.py", "from . import name"), ("p/top.py", "import p.a.sub, p.b")]].concat();
    let project = committed(project(
        "python: p",
        "acyclic: true }\n  f: { in: imports, forbid: { from: p.top, to: p }",
        &files,
    ));
    moved(&project, "p/a", "p/z");
    moved(&project, "p/b", "p/y");
    let project = project
        .with("p/z/__init__.py", "import p.z.one")
        .with("p/z/one.py", "import p.z\n")
        .with("p/top.py", "import p.z.sub, p.y");
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 4, 0]);
    assert_eq!(compared(&committed(project), "git:HEAD~1"), [0, 0, 4, 0]);
}

#[verdict::test]
fn moving_or_renaming_the_scanned_folder_makes_nothing_new(v: &Verdict) {
    let python = [
        ("old/__init__.py", ""),
        ("old/db.py", "from . import web\nfrom .web.gen import x"),
        ("old/web/__init__.py", "from .. import db"),
    ];
    let javascript = [
        ("package.json", "{}"),
        ("old/db.js", "import '@/web/a'; import './web/gen'"),
        ("old/web/a.js", "import '../db'"),
    ];
    let rust = [
        ("old/Cargo.toml", "[package]\nname = \"k\"\nedition = \"2021\""),
        (
            "old/src/lib.rs",
            "mod db { use crate::web::{self, gen::X}; } mod web { use crate::db; mod gen {} }",
        ),
    ];
    let cases: [(&str, &str, &[_], &str); 5] = [
        ("python: PATH", "NAME.web, NAME.db", &python, "src/old"),
        ("python: PATH", "NAME.web, NAME.db", &python, "new"),
        ("javascript: PATH, alias: { '@': PATH }", "PATH/web, PATH/db.js", &javascript, "new"),
        ("javascript: PATH, alias: { '@': PATH }", "PATH/web, PATH/db.js", &javascript, "apps/old"),
        ("rust: PATH", "k::web, k::db", &rust, "crates/new"),
    ];
    v.p_all("the same violations stand, and a further one is new", cases, |&(source, layers, files, to)| {
        let rules = |path: &str| {
            let file = format!("version: 1\nfacts:\n  imports: {{ {source} }}\nrules:\n  r: {{ in: imports, acyclic: true }}\n  l: {{ in: imports, layers: [{layers}] }}\n");
            file.replace("PATH", path).replace("NAME", path.rsplit('/').next().unwrap())
        };
        let project = committed(project("", "", files).with("gnd.yaml", rules("old")));
        let project = files.iter().fold(project, |it, (name, text)| it.with(&format!("copy/{name}"), text));
        moved(&project, "old", to);
        let project = project.with("gnd.yaml", rules(to));
        let unchanged = ["git:HEAD", "copy"].map(|base| compared(&project, base));
        let project = project
            .with(&format!("{to}/db/more.py"), "from .. import web")
            .with(&format!("{to}/db.js"), "import '@/web/a'; import './web/gen'; import './web/b'")
            .with(&format!("{to}/src/db/more.rs"), "use crate::web;");
        unchanged == [[0, 0, 4, 0]; 2] && compared(&project, "git:HEAD") == [1, 1, 4, 0]
    });
}

#[test]
fn a_package_that_moves_into_another_layer_breaks_it() {
    let files = [
        ("package.json", r#"{ "workspaces": ["apps/*", "libs/*"] }"#),
        ("apps/web/i.js", "import 'a'"),
        ("libs/a/package.json", r#"{ "name": "a" }"#),
        ("libs/a/index.js", "import 'b'"),
        ("libs/b/package.json", r#"{ "name": "b" }"#),
        ("libs/b/index.js", ""),
    ];
    let project = committed(project("javascript: ['apps/*', 'libs/*']", "layers: [apps, libs]", &files));
    moved(&project, "libs/b", "apps/b");
    assert_eq!(compared(&project, "git:HEAD"), [1, 1, 0, 0]);
}

#[test]
fn a_snapshot_of_version_1_follows_the_nodes_that_have_other_names_now() {
    let stands = |source: &str, rule: &str, files: &[(&str, &str)], [now, before]: [&str; 2]| {
        let project = project(source, rule, files);
        let today = project.run("snapshot -o -").stdout;
        assert_has(&today, now);
        let lines = today.lines().filter(|line| !line.starts_with("of "));
        let old =
            lines.collect::<Vec<_>>().join("\n").replace("snapshot 2", "snapshot 1").replace(now, before);
        compared(&project.with("old.snapshot", old), "old.snapshot")
    };
    let rust = [
        (
            "Cargo.toml",
            "[package]\nname = \"k\"\n[dependencies]\nweb = { package = \"ureq\", version = \"3\" }",
        ),
        ("src/lib.rs", "use web::get;"),
    ];
    let declared = [("s/a.ts", "import './b'"), ("s/b.js", ""), ("s/b.d.ts", "")];
    let member = [
        ("m/pyproject.toml", ""),
        ("m/src/p/__init__.py", "from . import a"),
        ("m/src/p/a.py", "from . import x"),
    ];
    assert_eq!(
        [
            stands(
                "javascript: s",
                "forbid: { from: s, to: 'node:fs' }",
                &[("s/a.js", "import 'node:fs'")],
                ["\"fs\"", "\"node:fs\""]
            ),
            stands("javascript: s", "forbid: { from: s/a.ts, to: s }", &declared, ["b.js", "b.d.ts"]),
            stands("rust: .", "forbid: { from: k, to: ['**', '!k'] }", &rust, ["\"ureq", "\"web"]),
            stands("python: .", "acyclic: true", &member, ["\"p", "\"m.src.p"]),
        ],
        [[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 2, 0], [0, 0, 2, 0]]
    );
}

#[test]
fn a_globs_match_that_is_renamed_into_a_layer_breaks_it() {
    let files = [
        ("p/__init__.py", ""),
        ("p/web/a.py", ""),
        ("p/db/a.py", ""),
        ("p/misc/h.py", "from p.web import a"),
    ];
    let project = committed(project("python: 'p/*'", "layers: [p.web, 'p.db*']", &files));
    moved(&project, "p/misc", "p/db_misc");
    assert_eq!(compared(&project, "git:HEAD"), [1, 1, 0, 0]);
}

#[test]
fn packages_with_files_of_the_same_names_move_together() {
    let names = ["a", "b", "c"];
    let add = |project: Project, name: &&str| {
        project
            .with(&format!("old/{name}/Cargo.toml"), format!("[package]\nname = '{name}'"))
            .with(&format!("old/{name}/src/lib.rs"), "use std::fs;")
    };
    let rule = "forbid: { from: '**', to: 'std::fs' }";
    let before = committed(names.iter().fold(project("rust: 'old/*'", rule, &[]), add));
    moved(&before, "old", "new");
    let rules = std::fs::read_to_string(before.path().join("gnd.yaml")).unwrap();
    assert_eq!(compared(&before.with("gnd.yaml", rules.replace("old", "new")), "git:HEAD"), [0, 0, 3, 0]);
}

#[test]
fn a_package_that_is_renamed_with_its_patterns_makes_nothing_new() {
    let files = [("src/old/__init__.py", ""), ("src/old/web.py", ""), ("src/old/db.py", "from . import web")];
    let project = committed(project("python: src", "layers: [old.web, old.db]", &files));
    moved(&project, "src/old", "src/new");
    let rules = std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap();
    assert_eq!(compared(&project.with("gnd.yaml", rules.replace("old", "new")), "git:HEAD"), [0, 0, 1, 0]);
}

#[test]
fn the_folder_of_the_rule_file_may_be_renamed_too() {
    let rules = "version: 1\nfacts: { i: { python: p } }\nrules: { r: { in: i, layers: [p.web, p.db] } }";
    let files = [
        ("old/gnd.yaml", rules),
        ("old/p/__init__.py", ""),
        ("old/p/web.py", ""),
        ("old/p/db.py", "import p.web"),
    ];
    let project = committed(project("", "", &files));
    moved(&project, "old", "new");
    assert_has(&project.run("check new/gnd.yaml --baseline git:HEAD").stdout, "new=0 standing=1");
}
