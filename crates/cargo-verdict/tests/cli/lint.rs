//! The lint's files, baselines, formats and exit codes.

use verdict::Verdict;

use crate::pages::checkout;
use crate::project::Project;

fn skipping(name: &str) -> String {
    format!("#[test]\nfn {name}() {{\n    if !gpu() {{\n        return;\n    }}\n    assert!(f());\n}}\n")
}

const CLEAN: &str = "#[test]\nfn clean() {\n    assert!(f());\n}\n";

#[test]
fn nothing_passes_without_tests_or_with_a_file_that_does_not_parse() {
    let project = Project::empty().with("src/lib.rs", "fn f() {}");
    project.run("lint").says(2, "no test was found");
    project.run("lint absent").says(3, "absent: there is no such folder or file");
    let project = project.with("tests/a.rs", CLEAN).with("tests/ui/b.rs", "\n\nfn broken( {");
    project.run("lint").says(4, "tests/ui/b.rs:3: this file does not parse");
    project.run("lint --exclude tests/ui").says(0, "tests: declared, facts=1");
    project.run("lint tests/a.rs").says(0, "files: declared, facts=1");
    project.run("lint tests/a.rs --max-file-bytes 9").says(4, "--max-file-bytes");
    project
        .with("tests/ui/b.rs", format!("const A: u8 = {};", "(".repeat(100_000)))
        .run("lint")
        .says(4, "it nests more than");
}

#[test]
fn what_is_ignored_built_or_vendored_is_not_read() {
    let project =
        Project::empty().with("a.rs", CLEAN).with(".gitignore", "/scratch").with("out/CACHEDIR.TAG", "");
    let project = project.with("vendor/x/.cargo-checksum.json", "{}");
    let project = ["scratch", "out", "vendor/x"]
        .iter()
        .fold(project, |it, at| it.with(&format!("{at}/a.rs"), skipping("t")));
    project.run("lint").says(0, "files: declared, facts=1");
}

#[verdict::test]
fn a_file_as_people_save_it_gives_the_same_line(v: &Verdict) {
    let code = format!("// é\n{}", skipping("t"));
    let saved =
        [code.replace('\n', "\r\n"), format!("\u{feff}{code}"), code.replace("// é", "#!/usr/bin/env cargo")];
    v.p_all("it does", saved, |code| {
        Project::empty().with("a.rs", code).run("lint").printed.contains("- a.rs:5 ")
    });
    Project::empty().with("a.rs", code.replace('\n', "\r")).run("lint").says(4, "bare carriage return");
}

#[test]
fn a_macro_that_skips_is_followed_across_files_of_its_package() {
    let inner = "cfg_if! { if #[cfg(unix)] { macro_rules! skip { () => { return }; } } }";
    let outer = "macro_rules! need { ($c:expr) => { if !$c { skip!(); } }; }";
    let test = "#[test]\nfn t() {\n    need!(gpu());\n    assert!(f());\n}";
    let project =
        Project::empty().with("a/Cargo.toml", "").with("a/tests/common.rs", [inner, outer].concat());
    let project = project
        .with("b/Cargo.toml", "")
        .with("b/tests/common.rs", "macro_rules! need { ($c:expr) => { assert!($c) }; }");
    project
        .with("a/tests/t.rs", test)
        .with("b/tests/t.rs", test)
        .run("lint")
        .says(1, "1 place")
        .says(1, "a/tests/t.rs:3");
}

#[test]
fn levels_are_set_by_flags() {
    let project =
        Project::empty().with("a.rs", skipping("t")).with("b.rs", "#[test] fn t() { assert!(f().all(g)); }");
    project.run("lint --warn silent-skip").says(0, "[warning] silent-skip");
    project.run("lint b.rs").says(0, "fail=0 warning=0");
    project.run("lint b.rs --deny unguarded-assert").says(1, "[fail] unguarded-assert");
    project.run("lint --deny silent-skip --warn silent-skip").says(64, "keep one");
}

#[test]
fn against_a_commit_only_a_new_finding_fails_wherever_the_old_ones_have_moved() {
    let project = Project::empty().with("tests/a.rs", skipping("old"));
    ["init -q -b main", "add .", "commit -qm a", "checkout -qb work", "mv tests/a.rs tests/b.rs"]
        .into_iter()
        .for_each(|it| project.git(it));
    let project = project.with("tests/b.rs", format!("{CLEAN}{}", skipping("old")));
    project.run("lint --baseline git:main...").says(0, "new=0 standing=1 resolved=0");
    std::fs::remove_file(project.path().join("tests/b.rs")).unwrap();
    let project = project.with(
        "tests/a.rs",
        skipping("old").replace("    assert", "    if a() { return; }\n    assert") + &skipping("new"),
    );
    project.run("lint --baseline git:main...").says(1, "new=2 standing=1");
    project.run("lint --baseline git:mian").says(3, "git knows no revision `mian`");
    let annotated = project.run_in("tests", "lint --baseline git:main --format github", "");
    annotated.says(1, "::error file=tests/a.rs,line=12,title=cargo-verdict%3A silent-skip (fail)::");
    let sarif = project.run("lint --baseline git:main --format sarif").json;
    let states = sarif["runs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["baselineState"].as_str().unwrap());
    assert_eq!(states.collect::<Vec<_>>(), ["new", "new", "unchanged"]);
}

#[verdict::test]
fn every_format_of_gnd_is_written_and_none_replaces_a_source(v: &Verdict) {
    let project = Project::empty().with("a.rs", skipping("t").replace("gpu()", "gpu(\"\u{1b}[2J<b>\")"));
    let formats = ["text", "json", "sarif", "junit", "github", "gitlab", "markdown", "html", "csv"];
    v.p_all("each names the finding, and drives no terminal", formats, |format| {
        let run = project.run(&format!("lint --format {format}"));
        run.exit == 1 && run.printed.contains("silent-skip") && !run.printed.contains('\u{1b}')
    });
    let schema =
        serde_json::from_slice(&std::fs::read(checkout().join("schemas/report.schema.json")).unwrap())
            .unwrap();
    jsonschema::validate(&schema, &project.run("lint --baseline . --format json").json).unwrap();
    project.run("lint --output text=a.rs").says(64, "would replace a.rs");
}
