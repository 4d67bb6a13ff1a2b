//! The text report. Scripts read its lines.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value as Json, json};
use verdict::Verdict;

use crate::project::{Project, acyclic, assert_has, assert_has_row, opaque, with};

/// The lines that keep their form, cut where the free wording starts.
fn fixed_lines(text: &str) -> Vec<&str> {
    let is_fixed = |line: &&str| !line.starts_with("    ") || line.starts_with("    remedy: ");
    let is_worded = |line: &str| {
        ["  [", "warning", "vacuous accepted", "note"].iter().any(|start| line.starts_with(start))
    };
    let lines = text.lines().filter(is_fixed).filter(|line| !line.ends_with("facts=0"));
    lines.map(|line| if is_worded(line) { line.split_once(": ").unwrap().0 } else { line }).collect()
}

fn project() -> Project {
    let rules = [
        with(&acyclic(), json!({ "remedy": "Split it." })),
        json!({ "in": "uses", "type": "uniqueness", "roles": ["user"] }),
        json!({ "in": "away", "type": "mandatory", "role": "person", "id": "all_away", "remedy": "List them." }),
        json!({ "type": "value", "object_type": "module", "allowed": ["a"] }),
    ];
    let head = json!({ "uses": [["a", "b"], ["b", "a"]], "writes": [[1, "a"]], "uncovered": ["writes"] });
    Project::new(&rules, head).with_base(json!({ "uses": [["a", "b"]] }))
}

#[test]
fn with_a_baseline() {
    let run = project().text("--baseline base.json --allow-vacuous");
    let expected = [
        "BLOCKING (alethic)",
        "  [fail, new] constraint:no_loops (fact_types[uses].constraints[0])",
        "    remedy: Split it.",
        "  [vacuous] constraint:all_away (fact_types[away].constraints[0])",
        "    remedy: List them.",
        "  [fail, standing] constraints[0]",
        "ADVISORY (deontic)",
        "  (none)",
        "pass=1 fail=2 warning=0 unchecked=0 vacuous=1",
        "COVERAGE",
        "  uses: declared, facts=2",
        "  writes: undeclared, facts=1",
        "BASELINE base.json",
        "  new=2 standing=1 resolved=0 positional_keyed=1 undecided=0",
        "warning",
        "vacuous accepted",
    ];
    assert_eq!((fixed_lines(&run.stdout), run.exit), (expected.into(), 1));
    assert_has_row(&run.stdout, "edges\n remedy: Split it.\n new at\n - head.json:20 a uses b\n");
    assert_has(&run.stdout, "warning: 1 key uses a positional address");
    assert_has(&run.stdout, "vacuous accepted: 1 vacuous rule");
}

#[test]
fn without_the_flags_rules_go_by_position_and_have_no_remedy() {
    let run = project().text("");
    let verdicts = [
        "  [fail] fact_types[uses].constraints[0]",
        "  [vacuous] fact_types[away].constraints[0]",
        "  [fail] constraints[0]",
    ];
    assert_eq!(fixed_lines(&run.stdout)[1..4], verdicts);
    assert_has(&run.stdout, "one loop: a -> b -> a");
    assert!(!run.stdout.contains("BASELINE") && !run.stdout.contains("vacuous accepted"));
}

#[test]
fn nothing_is_said_of_vacuous_rules_or_positional_keys_when_there_are_none() {
    let project = Project::new(&[acyclic()], json!({ "uses": [["a", "a"]] })).with_base(json!({}));
    let run = project.text("--baseline base.json --allow-vacuous");
    assert_eq!(
        run.stdout.lines().last(),
        Some("  new=1 standing=0 resolved=0 positional_keyed=0 undecided=0")
    );
}

#[test]
fn verbose_lists_passing_rules_and_every_row() {
    let loops: Json = (0..50).map(|n| json!([format!("m{n}"), format!("m{n}")])).collect();
    let project = Project::new(
        &[acyclic(), json!({ "in": "uses", "type": "uniqueness", "roles": ["user"] })],
        json!({ "uses": loops }),
    );
    let (short, long) = (project.text("").stdout, project.text("--verbose").stdout);
    assert_eq!([short.matches("\n    - ").count(), long.matches("\n    - ").count()], [10, 50]);
    assert_eq!([short.matches("[pass]").count(), long.matches("[pass]").count()], [0, 1]);
    assert_eq!(long.matches("\n    subjects: 50\n").count(), 2);
    assert_has(&short, "rows not shown: 40 more");
    assert!(project.report("")["verdicts"][0]["message"].as_str().unwrap().ends_with("and 47 more"));
}

#[test]
fn what_the_counts_would_hide_is_named() {
    let text =
        |head, base| Project::new(&[acyclic()], head).with_base(base).text("--baseline base.json").stdout;
    assert_has(
        &text(json!({}), json!({ "uses": [["a", "a"]] })),
        "is vacuous in the head, so its 1 resolved key was not shown to be fixed",
    );
    let unchecked = text(json!({ "uses": [["a", "b"]] }), json!({ "uses": [["a", opaque()]] }));
    assert_has(
        &unchecked,
        "note: constraint:no_loops (fact_types[uses].constraints[0]) is unchecked in the base",
    );
}

#[verdict::test]
fn no_text_of_the_users_forges_a_line_or_drives_the_terminal(v: &Verdict) {
    let forged = "x\npass=9 fail=0\r\u{1b}[2J\u{9b}\u{2028}\u{202e}";
    let rules =
        [with(&acyclic(), json!({ "remedy": forged })), json!({ "type": "textual", "expression": forged })];
    let verdicts = Project::new(&rules, json!({ "uses": [[forged, forged]] })).text("--rule-ids");
    let errors = Project::new(&rules, json!({ forged: [forged] })).text("");
    let lines = || verdicts.stdout.split('\n').chain(errors.stderr.split('\n'));
    v.min(4).p_exists("the text is shown as a value, a remedy, a rule and a key", lines(), |line| {
        line.contains("pass=9")
    });
    v.p_none("no line starts with it", lines(), |line| line.starts_with("pass=9"));
    v.p_none("no line holds a control", lines(), |line| {
        line.contains(['\r', '\u{1b}', '\u{9b}', '\u{2028}', '\u{202e}'])
    });
}

#[verdict::test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict(v: &Verdict) {
    let loops: Json = (0..20_000).map(|n| json!([format!("m{n}"), format!("m{n}")])).collect();
    let project = Project::new(&[acyclic()], json!({ "uses": loops }));
    v.p_all("each format exits 1 without a word", ["--verbose", "--rule-ids --format json"], |flags| {
        let mut command = project.command(&format!("check model.json head.json {flags}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 1]).unwrap();
        let output = child.wait_with_output().unwrap();
        output.status.code() == Some(1) && output.stderr.is_empty()
    });
}
