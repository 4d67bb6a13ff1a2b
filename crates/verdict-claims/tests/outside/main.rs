//! The library as another crate sees it, under the real `cargo test` and nextest.

#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as the test may")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use verdict::claims::*;

const DOOMED: [&str; 13] = [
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
             [[test]]\nname = \"program\"\nharness = false\n"
        );
        let copied = |from: &str| fs::read_to_string(library.join(from)).unwrap();
        let files = [
            ("Cargo.toml", manifest),
            // The versions that are already downloaded.
            ("Cargo.lock", copied("../../Cargo.lock")),
            ("src/lib.rs", String::new()),
            ("tests/doomed.rs", copied("tests/outside/doomed.rs")),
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
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.0).args(arguments.split(' ')).env("CARGO_TARGET_DIR", self.0.join("target"));
        let inherited = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
        for name in inherited
            .filter(|name| ["NEXTEST", "INSTA", "VERDICT"].iter().any(|prefix| name.starts_with(prefix)))
        {
            cargo.env_remove(name);
        }
        let output =
            cargo.env("CARGO_NET_OFFLINE", "true").envs(environment.iter().copied()).output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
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
    v.case("records", || records_name_their_tests(v, &outsider));
    v.case("goldens", || no_failure_is_blessed(v, &outsider));
}

fn evidence(test: &str) -> String {
    if test == "returning_an_error" {
        "Error: \"doomed\"".into()
    } else {
        format!("verdict: test `{test}` failed")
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
    let sound = ["--test doomed spared", "--test program"];
    v.gated_all(
        is_installed,
        &absent,
        format!("under `cargo {runner}`, sound tests and programs pass"),
        sound,
        |tests| outsider.cargo(&format!("{runner} {tests}"), &[]).0,
    );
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
    let mut claims: Vec<String> =
        records.map(|record| record.lines().nth(1).unwrap().replace("OCANNL_TOOL_VERDICT_", "")).collect();
    claims.sort();
    let expected = [
        "EVALUATED\toutsider/doomed/spared::in_two_scopes\tfirst",
        "EVALUATED\toutsider/doomed/spared::in_two_scopes\tsecond",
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
