//! What cannot be read or followed never gives exit 0.

use verdict::Verdict;

use super::project;
use crate::project::{Project, assert_has};
use crate::rule_file::git::committed;
use crate::rule_file::{compared, findings};

const BAN: &str = "forbid: { from: s/db, to: s/web }";

fn aliased(settings: &str, rule: &str) -> Project {
    let files = [
        ("package.json", "{}"),
        ("s/db/a.js", "import '@own/web/b'; import 'plugin/x'"),
        ("s/db/c.js", "import '@own/db/a'"),
        ("s/web/b.js", ""),
    ];
    project(&format!("javascript: s, {settings}"), rule, &files)
}

#[test]
fn one_message_for_each_prefix_gives_the_line_that_settles_it() {
    let run = aliased("", BAN).run("check --allow-vacuous");
    assert_eq!((run.exit, run.stderr.matches("warning[").count()), (4, 2));
    assert_has(&run.stdout, "the imports of `@own` and `plugin` cannot be followed (import-unresolved)");
    let (alias, external) = (r#"alias: { "@own": "s" }"#, r#"external: ["plugin"]"#);
    for part in [alias, external, "so 2 imports cannot be followed"] {
        assert_has(&run.stderr, part);
    }
    let settled = aliased(&format!("{alias}, {external}"), BAN).run("check");
    assert_eq!((settled.exit, settled.stderr.as_str()), (1, ""));
}

#[verdict::test]
fn an_alias_that_finds_nothing_settles_nothing(v: &Verdict) {
    v.p_all("the rule is unchecked", ["ss", ".", "s/gone"], |path| {
        findings(&aliased(&format!("alias: {{ '@own': {path} }}, external: plugin"), BAN), "")
            == ["import-unresolved"]
    });
}

#[test]
fn a_violation_is_still_reported_and_neither_a_baseline_nor_advisory_gives_exit_0() {
    let broken = || aliased("", BAN).with("s/db/d.js", "import '../web/b'");
    let run = broken().run("check");
    assert_eq!(run.exit, 1);
    assert_has(&run.stdout, "note: more may break it, since the imports of");
    assert_eq!(compared(&committed(broken()), "git:HEAD"), [4, 0, 1, 0]);
    assert_eq!(aliased("", &format!("{BAN}, advisory: true")).run("check").exit, 4);
    assert_eq!(broken().run("snapshot -o known").exit, 3);
}

#[verdict::test]
fn a_bare_name_is_external_if_something_knows_it(v: &Verdict) {
    let cases = [
        ("package.json", r#"{ "peerDependencies": { "@a/b": "1" } }"#),
        ("package.json", r#"{ "devDependencies": { "@types/a__b": "1" } }"#),
        (
            "package-lock.json",
            r#"{ "packages": { "node_modules/x/node_modules/@a/b": { "version": "1" } } }"#,
        ),
        ("yarn.lock", "\"@a/b@^1\":\n  version \"1\"\n"),
        ("pnpm-lock.yaml", "packages:\n\n  '@a/b@1.0.0':\n"),
        ("pnpm-lock.yaml", "packages:\n\n  /@a/b/1.0.0:\n"),
        ("bun.lock", r#"{ "packages": { "@a/b": ["@a/b@1.0.0", ""] } }"#),
    ];
    let exit = |file| {
        let code = ("s/a.js", "import './b'; import '@a/b/c'; import 'fs/promises'; import 'virtual:x'");
        project("javascript: s", "acyclic: true", &[("package.json", "{}"), code, ("s/b.js", ""), file])
            .run("check")
            .exit
    };
    v.p_all("the rule passes", cases, |&file| exit(file) == 0);
    v.p("another package is not enough", exit(("yarn.lock", "\"@a/bb@^1\":\n")) == 4);
}

#[test]
fn each_kind_of_unread_file_has_one_message_whose_line_leaves_it_out() {
    let files = [
        ("p/__init__.py", "import p.fast"),
        ("p/fast.pyx", ""),
        ("p/more.pyx", ""),
        ("p/old.py", "print 1"),
        ("p/[older].py", "\nprint 2"),
    ];
    let run = project("python: p", "acyclic: true", &files).run("check");
    assert_eq!((run.exit, run.stderr.matches("warning[").count()), (4, 2));
    for part in [
        r#"`exclude: ["*.pyx"]`"#,
        r#"`exclude: ["/p/?older?.py", "/p/old.py"]`"#,
        "the same goes for p/old.py:1",
    ] {
        assert_has(&run.stderr, part);
    }
    let source = r#"python: p, exclude: ["*.pyx", "/p/?older?.py", "/p/old.py"]"#;
    assert_eq!(findings(&project(source, "acyclic: true", &files), ""), ["pass"]);
}
