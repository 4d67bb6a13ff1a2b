//! The library as another crate sees it, under the real `cargo test` and nextest.

#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as the test may")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use verdict::claims::*;

const DOOMED: [&str; 26] = [
    "in_a_thread_whose_result_is_dropped",
    "with_a_whole_scope_in_such_a_thread",
    "after_its_scope_has_ended",
    "with_a_forgotten_handle",
    "expecting_a_panic",
    "expecting_a_panic_round_a_scope",
    "exiting_with_success",
    "without_a_claim",
    "without_a_claim_and_expecting_a_panic",
    "without_a_claim_and_exiting",
    "without_a_claim_and_panicking",
    "ending_as_a_negative_control",
    "returning_an_error",
    "as_a_program_inside_a_test",
    "as_a_program_inside_an_ignored_test --ignored",
    "exiting_inside_a_case",
    "with_a_control_of_nothing",
    "with_a_control_that_only_panics",
    "finding_something_in_nothing",
    "leaving_with_none",
    "leaving_with_an_error",
    "refuted_before_the_expected_panic",
    "keeping_an_assertion_that_fails",
    "asserting_only_before_its_gate",
    "only_printing_after_its_gate",
    "with_a_control_whose_assertions_never_run",
];

/// Each takes a `Result` or an `Option` for a population.
const FORGETFUL: [&str; 6] = [
    "v.p_all(\"L\", try_load().iter(), |all| all.len() < 9)",
    "v.p_all2(\"L\", try_load(), try_load(), |a, b| a == b)",
    "v.p_empty(\"L\", [1], Err::<Vec<i32>, _>(\"crashed\"))",
    "v.p_empty(\"L\", &try_load(), [0; 0])",
    "v.p_all(\"L\", try_load().ok(), |all| all.len() < 9)",
    "v.min(1).p_exists(\"L\", try_load(), |all| all.len() < 9)",
];

/// A crate outside the workspace, whose one dependency on it is by path.
struct Outsider(PathBuf);

impl Outsider {
    fn new() -> Self {
        let (library, root) =
            (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("outsider"));
        let manifest = format!(
            "[package]\nname = \"outsider\"\nedition = \"2021\"\n[workspace]\n[profile.dev]\ndebug = false\n\
             [dependencies]\nverdict-claims = {{ path = {library:?} }}\ninsta = {{ version = \"1\", default-features = false }}\n\
             googletest = {{ version = \"0.14\", default-features = false }}\n\
             proptest = {{ version = \"1\", default-features = false, features = [\"std\"] }}\n\
             rstest = {{ version = \"0.26\", default-features = false }}\n\
             [[test]]\nname = \"program\"\nharness = false\n"
        );
        let copied = |from: &str| fs::read_to_string(library.join(from)).unwrap();
        let files = [
            ("Cargo.toml", manifest),
            // The versions that are already downloaded.
            ("Cargo.lock", copied("../../Cargo.lock")),
            ("src/lib.rs", String::new()),
            ("tests/doomed.rs", copied("tests/outside/doomed.rs")),
            ("tests/composing.rs", copied("tests/outside/composing.rs")),
            ("tests/program.rs", copied("examples/golden.rs")),
            (
                "tests/golden.rs",
                copied("examples/golden.rs").replace("<= 1", "<= 1 && std::env::var_os(\"BREAK\").is_none()"),
            ),
        ];
        _ = fs::remove_dir_all(root.join("tests"));
        for (name, content) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), content).unwrap();
        }
        Self(root)
    }

    /// Whether cargo succeeded, and all that it printed.
    fn cargo(&self, arguments: &str, environment: &[(&str, &str)]) -> (bool, String) {
        let output = self.output(arguments, environment);
        (
            output.status.success(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
    }

    fn output(&self, arguments: &str, environment: &[(&str, &str)]) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.0).args(arguments.split(' ')).env("CARGO_TARGET_DIR", self.0.join("target"));
        let inherited = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
        for name in inherited
            .filter(|name| ["NEXTEST", "INSTA", "VERDICT"].iter().any(|prefix| name.starts_with(prefix)))
        {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_NET_OFFLINE", "true").envs(environment.iter().copied()).output().unwrap()
    }
}

/// One test, since its cases share a folder.
#[verdict::test]
fn another_crate(v: &Verdict) {
    let outsider = Outsider::new();
    let (is_built, log) = outsider.cargo("test --no-run", &[]);
    assert!(is_built, "{log}");
    v.case("cargo test", || nothing_stays_green(v, &outsider, "test", true));
    v.case("nextest", || {
        nothing_stays_green(v, &outsider, "nextest run", outsider.cargo("nextest --version", &[]).0)
    });
    v.case("values", || offenders_are_shown(v, &outsider));
    v.case("kept assertions", || a_kept_assertion_evaluates_its_skip(v, &outsider));
    v.case("records", || records_name_their_tests(v, &outsider));
    v.case("goldens", || no_failure_is_blessed(v, &outsider));
    v.case("coverage", || a_failing_run_keeps_its_profile(v, &outsider));
    v.case("populations", || a_forgotten_question_mark_does_not_compile(v, &outsider));
}

fn evidence(test: &str) -> String {
    match test.split(' ').next().unwrap() {
        "returning_an_error" => "Error: \"doomed\"".into(),
        "keeping_an_assertion_that_fails" => "failed: doomed".into(),
        name if name.starts_with("with_a_control") => "a control must see a claim refuted".into(),
        name => format!("verdict: test `{name}` failed"),
    }
}

fn nothing_stays_green(v: &Verdict, outsider: &Outsider, runner: &str, is_installed: bool) {
    let absent = Skip::environment(format!("a machine without `cargo {runner}`"));
    v.gated_all(
        is_installed,
        &absent,
        format!("under `cargo {runner}`, each doomed test fails the run and is named"),
        DOOMED,
        |test| {
            let (passed, log) = outsider.cargo(&format!("{runner} --test doomed -- --exact {test}"), &[]);
            !passed && log.contains(&evidence(test))
        },
    );
    let sound = ["--test doomed spared", "--test composing spared", "--test program"];
    v.gated_all(
        is_installed,
        &absent,
        format!("under `cargo {runner}`, sound tests and programs pass"),
        sound,
        |tests| outsider.cargo(&format!("{runner} {tests}"), &[]).0,
    );
    let composed = [
        ("in_one_case", "test `doomed::in_one_case::case_2` failed"),
        ("by_a_matcher", "Expected: is equal to 8"),
        ("from_some_input_on", "failed: it is small (37): false"),
    ];
    let label = format!("under `cargo {runner}`, a failure beside another library is shown");
    v.gated_all(is_installed, &absent, label, composed, |(test, evidence)| {
        let (passed, log) = outsider.cargo(&format!("{runner} --test composing --no-fail-fast {test}"), &[]);
        !passed && log.contains(evidence)
    });
    let shown = if runner == "test" { "" } else { " --success-output final" };
    let (_, log) = outsider.cargo(&format!("{runner} --test doomed{shown} spared::skipping"), &[]);
    v.gated(
        is_installed,
        &absent,
        format!("under `cargo {runner}`, a skip is shown"),
        log.contains("SKIPPED on cpu"),
    );
}

fn offenders_are_shown(v: &Verdict, outsider: &Outsider) {
    let output = outsider.output("test --test doomed -- --nocapture --exact showing_its_values", &[]);
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let values = [
        "+     name: \"one\",",
        "-     name: \"uno\",",
        "Row { id: 2, name: \"two\" }",
        "Row { id: 1,",
        "\"stray\"",
        "want: 9",
    ];
    v.detail(|| &stderr).p_all("stderr has each", values, |value| stderr.contains(value));
    v.p(
        "stdout has only the claims",
        stdout.contains("equal: false\nall: false\nnone: false\nempty: false\npaired: false\n"),
    );
}

fn a_kept_assertion_evaluates_its_skip(v: &Verdict, outsider: &Outsider) {
    let recorded = |machine: &str| {
        let folder = tempfile::tempdir().unwrap();
        let environment = [("VERDICT_RECORDS", folder.path().to_str().unwrap()), (machine, "1")];
        assert!(outsider.cargo("test --test doomed spared::keeping_its_snapshot", &environment).0);
        let record =
            fs::read_to_string(folder.path().read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
        record.lines().nth(1).unwrap().replace("OCANNL_TOOL_VERDICT_", "")
    };
    let claim = "outsider/doomed/spared::keeping_its_snapshot\tthe snapshot holds";
    v.p_eq("where the gate is open", recorded("GPU"), format!("EVALUATED\t{claim}"));
    v.p_eq("where it is closed", recorded("NO_GPU"), format!("SKIP\tbackend\t{claim}"));
}

fn a_failing_run_keeps_its_profile(v: &Verdict, outsider: &Outsider) {
    let folder = tempfile::tempdir().unwrap();
    let profile = folder.path().join("run.profraw");
    let (is_built, log) = outsider.cargo("rustc --test doomed -- -C instrument-coverage", &[]);
    let label = "a failure that only the exit hook sees leaves a profile";
    if !is_built && log.contains("profiler_builtins") || !cfg!(all(target_os = "linux", target_env = "gnu")) {
        return v.skipped(Skip::environment("a machine without glibc or a profiler"), label);
    }
    let binaries =
        outsider.0.join("target/debug/deps").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_doomed =
        |path: &PathBuf| path.extension().is_none() && path.to_string_lossy().contains("/doomed-");
    let newest = binaries.filter(is_doomed).max_by_key(|path| path.metadata().unwrap().modified().unwrap());
    let mut run = Command::new(newest.unwrap());
    run.args(["--exact", "expecting_a_panic"])
        .env("LLVM_PROFILE_FILE", &profile)
        .env_remove("VERDICT_RECORDS");
    let status = run.output().unwrap().status;
    v.p(label, status.code() == Some(1) && profile.metadata().is_ok_and(|it| it.len() > 0));
}

fn a_forgotten_question_mark_does_not_compile(v: &Verdict, outsider: &Outsider) {
    let tests = FORGETFUL
        .iter()
        .enumerate()
        .map(|(at, claim)| format!("#[verdict::test] fn t{at}(v: &verdict::Verdict) {{ {claim} }}\n"));
    let source = tests.collect::<String>() + "fn try_load() -> Result<Vec<i32>, String> { Ok(Vec::new()) }";
    fs::write(outsider.0.join("tests/forgetful.rs"), source).unwrap();
    let (_, log) = outsider.cargo("test --test forgetful --message-format short", &[]);
    v.detail(|| &log).p_all("each is refused", 1..=FORGETFUL.len(), |line| {
        log.lines()
            .any(|it| it.starts_with(&format!("tests/forgetful.rs:{line}:")) && it.contains("error[E0283]"))
    });
}

fn records_name_their_tests(v: &Verdict, outsider: &Outsider) {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        outsider.cargo("test --test doomed spared", &[("VERDICT_RECORDS", folder.path().to_str().unwrap())]).1
    };
    v.p(
        "a skip is announced past the capture",
        run().contains("SKIPPED on cpu (vacuous): the kernel is fused\n"),
    );
    run();
    let records =
        folder.path().read_dir().unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let is_a_claim = |line: &&str| line.starts_with("EVALUATED") || line.starts_with("SKIP");
    let claims_of = |record: &str| Vec::from_iter(record.lines().filter(is_a_claim).map(String::from));
    let mut claims: Vec<String> =
        records.flat_map(|record| claims_of(&record.replace("OCANNL_TOOL_VERDICT_", ""))).collect();
    claims.sort();
    let expected = [
        "EVALUATED\toutsider/doomed/spared::beside_a_type_with_such_a_method\tit is left alone",
        "EVALUATED\toutsider/doomed/spared::evaluating_one_of_two_gates\tit is empty",
        "EVALUATED\toutsider/doomed/spared::in_two_scopes\tfirst",
        "EVALUATED\toutsider/doomed/spared::in_two_scopes\tsecond",
        "EVALUATED\toutsider/doomed/spared::keeping_its_snapshot\tthe snapshot holds",
        "SKIP\tbackend\toutsider/doomed/spared::evaluating_one_of_two_gates\tit has a name",
        "SKIP\tbackend\toutsider/doomed/spared::skipping\tthe kernel is fused",
    ];
    v.detail(|| format!("{claims:?}")).p_all2(
        "each scope has one record, under a stable name",
        &claims,
        expected,
        |got, want| got == want,
    );
}

fn no_failure_is_blessed(v: &Verdict, outsider: &Outsider) {
    let golden = || fs::read_to_string(outsider.0.join("tests/snapshots/golden__splitting.snap")).unwrap();
    let update = ("INSTA_UPDATE", "always");
    v.p(
        "updating writes a golden",
        outsider.cargo("test --test golden", &[update]).0 && golden().contains(": true"),
    );
    let before = golden();
    let (passed, log) = outsider.cargo("test --test golden", &[update, ("BREAK", "1")]);
    v.p("updating after a false claim fails", !passed && log.contains("at most one: false"));
    v.p("and leaves the golden as it was", golden() == before);
}

#[verdict::test]
fn without_default_features_nothing_else_is_built(v: &Verdict) {
    let arguments =
        "tree --offline -p verdict-claims --no-default-features --edges normal,build --prefix none";
    let tree = Command::new(env!("CARGO")).args(arguments.split(' ')).output().unwrap().stdout;
    v.p_all("every package is the library itself", String::from_utf8_lossy(&tree).lines(), |line| {
        line.starts_with("verdict-claims ")
    });
}
