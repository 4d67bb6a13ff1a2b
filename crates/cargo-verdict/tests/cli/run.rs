//! `cargo verdict run` on a crate whose tests end in every way.

use std::process::Command;

use verdict::{Skip, Verdict};

use crate::pages::checkout;
use crate::project::Project;

const TESTS: &str = r#"
use verdict::{Skip, scope};
#[test] fn holds() { scope(|v| v.p("it holds", 1 < 2)) }
#[test] fn skips() { scope(|v| v.skipped(Skip::backend("a\u{1b}CPU"), "it is\tfused")) }
#[test] fn fails() { scope(|v| v.p("it fails", false)) }
#[test] fn panics() { scope(|v| { v.p("so far", 1 < 2); panic!() }) }
#[test] fn aborts_in_a_scope() { scope(|_| std::process::abort()) }
#[test] fn aborts_alone() { std::process::abort() }
#[test] fn leaves() { std::process::exit(0) }
#[test] fn plain() {}
"#;

#[verdict::test]
fn a_run_says_how_it_ended(v: &Verdict) {
    let library = checkout().join("crates/verdict-claims");
    let manifest = format!(
        "package = {{ name = \"a\", edition = \"2024\" }}\nworkspace = {{}}\n\
         dependencies.verdict-claims = {{ path = {library:?}, default-features = false }}"
    );
    let project =
        Project::empty().with("Cargo.toml", manifest).with("src/lib.rs", TESTS).with("out/notes.txt", "mine");
    let has_nextest =
        Command::new("cargo").args(["nextest", "--version"]).output().is_ok_and(|it| it.status.success());
    for runner in ["cargo test --lib --", "cargo nextest run --no-fail-fast"] {
        let label = format!("`{runner}` leaves only the records of its last run");
        if runner.contains("nextest") && !has_nextest {
            return v.skipped(Skip::environment("a machine without nextest"), label);
        }
        let run = |tests: &str| {
            project.run_in("", &format!("run --backend cpu --out out -- {runner} {tests}"), "endings")
        };
        let sweep = || project.run("sweep --backends cpu out");
        run("holds skips")
            .says(0, "a/a/skips: it is\\tfused (backend: on a CPU)")
            .says(0, "1 claim evaluated, 0 failed, 1 skipped");
        sweep().says(1, "a/a/skips: it is\\tfused (skipped on cpu)");
        run("holds fails").says(1, "the run finished with failures").says(1, "FAILED\n  a/a/fails: it fails");
        sweep().says(3, "this run is no evidence: failed");
        run("panics").says(4, "a/a/panics: its record has no end; it stopped after \"so far\"");
        run("aborts_in_a_scope").says(4, "a/a/aborts_in_a_scope: its record has no end");
        sweep().says(3, "no evidence: stopped early");
        run("aborts_alone").says(4, "was killed");
        if runner.contains("nextest") {
            run("--retries 1 aborts_alone").says(4, "aborts_alone was killed (ABRT)");
        }
        // Under nextest each test is a process, and this one has passed.
        run("leaves").says(if runner.contains("nextest") { 2 } else { 4 }, "verdict: ");
        run("skips").says(2, "each was skipped");
        run("plain").says(2, "no test that uses `verdict` ran");
        let mut left: Vec<_> =
            project.path().join("out").read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
        left.sort();
        v.p(label, left == ["notes.txt", "verdict-run.txt"]);
    }
}

#[test]
fn a_command_that_cannot_start_or_a_name_that_is_a_path_is_refused() {
    Project::empty().run("run --out out -- no-such-program").says(64, "cannot start `no-such-program`");
    Project::empty().with("out", "").run("run --out out -- cargo").says(64, "cannot write to out");
    Project::empty().run("run --backend ../up -- cargo").says(64, "a name starts with a letter");
}
