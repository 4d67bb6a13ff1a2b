//! Which files are read.

use super::{edges, edges_of, project};
use crate::rule_file::git::{committed, git};
use crate::rule_file::{assert_refused, compared};

#[test]
fn a_tracked_file_is_read_whatever_gitignore_says() {
    let files = [
        (".gitignore", "build/\n*.gen.js"),
        ("s/a.js", "import 'a'"),
        ("s/b.gen.js", "import 'b'"),
        ("s/c.gen.js", "import 'c'"),
        ("s/build/deep/d.js", "import 'd'"),
        ("s/build/deep/e.js", "import 'e'"),
    ];
    let project = committed(project("javascript: s", "forbid: { from: s, to: [b, d] }", &files));
    git(&project, "add -f s/b.gen.js s/build/deep/d.js");
    assert_eq!(edges_of(&project), ["s/a.js > !a", "s/b.gen.js > !b", "s/build/deep/d.js > !d"]);
    assert_eq!(compared(&committed(project), "git:HEAD"), [0, 0, 2, 0]);
}

#[test]
fn hidden_files_are_read_unless_a_tool_made_them() {
    let files = [
        ("s/.server/a.js", "import 'a'"),
        ("s/.next/b.js", "import 'b'"),
        ("s/.v/pyvenv.cfg", ""),
        ("s/.v/c.js", "import 'c'"),
    ];
    assert_eq!(edges("javascript: s", &files), ["s/.server/a.js > !a"]);
}

#[test]
fn an_import_of_an_excluded_ignored_or_absent_file_is_an_edge() {
    let files = [
        (".gitignore", "made"),
        ("s/a.ts", "import './old';\nimport './made/x.js';\nimport './gone'"),
        ("s/old.ts", "import 'x'"),
    ];
    assert_eq!(
        edges("javascript: s, exclude: old.ts", &files),
        ["s/a.ts > s/old.ts", "s/a.ts > s/made/x.js", "s/a.ts > s/gone", "unresolved: s/a.ts:3: `./gone`"]
    );
}

#[cfg(unix)]
#[test]
fn code_behind_a_link_is_read_once() {
    let files = [
        ("s/a.js", "import './in/b';\nimport './out/c'"),
        ("s/real/b.js", "import 'b'"),
        ("else/c.js", "import 'c'"),
    ];
    let project = project("javascript: s", "acyclic: true", &files);
    for (target, link) in [("real", "s/in"), ("../else", "s/out"), ("..", "else/up")] {
        std::os::unix::fs::symlink(target, project.path().join(link)).unwrap();
    }
    assert_eq!(
        edges_of(&project),
        ["s/a.js > s/real/b.js", "s/a.js > s/out/c.js", "s/out/c.js > !c", "s/real/b.js > !b"]
    );
}

#[test]
fn a_path_may_be_a_glob() {
    let files = [
        ("p/a/src/i.js", "import 'a'"),
        ("p/a/test.js", "import 't'"),
        ("p/g/b/src/i.js", "import 'b'"),
        ("p/[id]/i.js", "import 'c'"),
    ];
    assert_eq!(edges("javascript: 'p/*/src'", &files), ["p/a/src/i.js > !a"]);
    assert_eq!(edges("javascript: 'p/**/src'", &files), ["p/a/src/i.js > !a", "p/g/b/src/i.js > !b"]);
    assert_eq!(edges("javascript: 'p/[id]'", &files), ["p/[id]/i.js > !c"]);
    assert_refused(
        &project("javascript: 'p/*/lib'", "acyclic: true", &files),
        "",
        &["holds no javascript source file"],
    );
    assert_refused(
        &project("python: p, alias: { a: b }", "acyclic: true", &files),
        "",
        &["only for `javascript`"],
    );
}
