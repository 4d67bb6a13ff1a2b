use verdict::Verdict;

use crate::project::{Project, assert_has};

/// No file exists, so anything but 64 would show that one was read first.
fn usage_error(arguments: &str) -> String {
    let run = Project::empty().run(arguments);
    assert_eq!((run.exit, run.stdout.as_str()), (64, ""), "gnd {arguments}");
    run.stderr
}

const OTHER_ARMS: [&str; 10] = [
    "--populations dir",
    "--pre a",
    "--steps a",
    "--post a",
    "--anchors a",
    "--document a",
    "--composition a",
    "--sources a",
    "--admission",
    "--compiled-operations",
];

#[test]
fn a_wrong_command_line_exits_64() {
    assert_has(&usage_error("check m p --basline b"), "--baseline");
    assert_has(&usage_error("check m p --baseline"), "--baseline");
    assert_has(&usage_error("check m p --format xml"), "xml");
    assert_has(&usage_error("check m p --threads 0"), "--threads");
    assert_has(&usage_error("check --now yesterday"), "--now");
    let alone = Project::new(&[], serde_json::json!({})).run("check model.json --format json");
    assert_eq!((alone.exit, alone.stdout.as_str()), (64, ""));
    assert_has(&alone.stderr, "POPULATION");
    assert_has(&usage_error("validate m --rule-ids"), "--rule-ids");
    assert_has(&usage_error("check m p --x\u{1b}[2J"), "--x\\u{1b}[2J");
    assert_has(&usage_error("check m p --populations d"), "not both");
    assert_has(&usage_error("coverage m --verify v"), "unsupported");
    assert_has(&usage_error("chekc"), "check");
    assert_has(&usage_error(""), "Usage");
}

#[verdict::test]
fn version_15_conflicts_with_every_other_arm(v: &Verdict) {
    for own in ["--rule-ids", "--baseline b", "--allow-vacuous"] {
        v.p_all(format!("{own} names each conflict"), OTHER_ARMS, |&other| {
            let [own_flag, other_flag] = [own, other].map(|flag| flag.split(' ').next().unwrap());
            let message = usage_error(&format!("check m p {own} {other} --format json"));
            message.contains(&format!("{own_flag} cannot be used with {other_flag}"))
        });
    }
}

#[verdict::test]
fn an_arm_that_is_not_built_says_so(v: &Verdict) {
    v.p_all("each is refused", &OTHER_ARMS[1..], |other| {
        usage_error(&format!("check m {other}")).contains("unsupported")
    });
}

#[test]
fn help_and_version_exit_0() {
    let (help, version) = (Project::empty().run("check --help"), Project::empty().run("--version"));
    assert_eq!([help.exit, version.exit], [0, 0]);
    assert_has(&help.stdout, "--baseline <BASE>");
    assert_has(&version.stdout, env!("CARGO_PKG_VERSION"));
}
