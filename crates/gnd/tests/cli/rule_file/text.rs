//! The text of a rule file, as someone reads it who knows no manual.

use verdict::Verdict;

use super::project;
use crate::project::{Project, assert_has};

/// The last sentence, however it is wrapped.
fn conclusion(text: &str) -> String {
    let start = text.lines().rfind(|line| !line.starts_with(' ')).unwrap();
    text[text.rfind(start).unwrap()..].split_whitespace().collect::<Vec<_>>().join(" ")
}

fn against(base: &str, head: &str) -> Project {
    project("key: a", "check: a > 0, remedy: Mend it.", head).with("old/t.csv", base)
}

#[verdict::test]
fn the_last_sentence_says_the_outcome(v: &Verdict) {
    let cases = [
        ("a\n1\n", "a\n1\n", 0, "PASSED: 1 of 1 rule holds."),
        ("a\n-1\n", "a\n-1\n", 0, "PASSED: no rule has new violations. 1 known one remains."),
        (
            "a\n-1\n-2\n",
            "a\n-1\n-3\n",
            1,
            "FAILED: 1 of 1 rule has new violations. 1 known one remains, and 1 was mended.",
        ),
        ("a\n-1\n", "a\n", 2, "NOT PASSED: 1 of 1 rule had nothing to judge, which proves nothing."),
        (&format!("a\n{}", "1\n".repeat(20)), "a\n1\n", 4, "NOT PASSED: 1 of 1 rule could not be decided"),
    ];
    let said = cases.map(|(base, head, exit, start)| {
        let run = against(base, head).run("check --baseline old");
        (exit, start, run.exit, conclusion(&run.stdout))
    });
    v.p_all("it does", said, |(exit, start, found, sentence)| exit == found && sentence.starts_with(start));
}

#[test]
fn a_broken_advisory_rule_is_said_to_pass() {
    let text = project("", "check: a > 0, advisory: true", "a\n-1\n").run("check").stdout;
    assert_eq!(conclusion(&text), "PASSED: 1 advisory rule is broken, and none that must hold.");
}

#[test]
fn what_is_only_known_takes_one_line_and_is_not_red() {
    let text = against("a\n-1\n", "a\n-1\n").run("check --baseline old --color always").stdout;
    let plain = anstream::adapter::strip_str(&text).to_string();
    assert!(plain.starts_with("r: nothing new (1 known)\n\n"), "{plain}");
    assert!(!text.contains("[31m") && !text.contains("Mend it."), "{text}");
    assert_has(&against("a\n1\n", "a\n-1\n").run("check --baseline old --color always").stdout, "[31m");
}

#[test]
fn keys_that_went_with_their_table_are_not_called_mended() {
    let text = against("a\n-1\n", "a\n").run("check --baseline old").stdout;
    assert_has(&text, "not shown to be mended");
    assert!(!conclusion(&text).contains("mended") && !text.contains("Mend it."), "{text}");
}

#[verdict::test]
fn no_line_is_too_wide_and_no_word_is_a_modellers(v: &Verdict) {
    let words = "many words ".repeat(30);
    let loops: String = (0..3000).map(|at| format!("a{at},b{at}\nb{at},a{at}\n")).collect();
    let projects = [
        project("", &format!("check: a = 'x', remedy: {words}"), format!("a\n{words}\n")),
        project("", "check: a = 'x'", format!("a\n{}\n", "y".repeat(500))),
        project("", "acyclic: true", format!("from,to\n{loops}")),
        project("", "unique: a", "a\n"),
    ];
    let texts = projects.map(|project| project.run("check").stdout);
    let lines = Vec::from_iter(texts.iter().flat_map(|text| text.lines()));
    v.p_all("each line fits", &lines, |line| line.chars().count() <= 120);
    let jargon = ["alethic", "deontic", "BLOCKING", "constraint:", "(none)", "strongly connected"];
    v.p_all("each line is plain", &lines, |line| !jargon.iter().any(|word| line.contains(word)));
    v.p_all("each text is short", &texts, |text| text.lines().count() < 40);
}

#[verdict::test]
fn every_script_is_shown_as_it_is(v: &Verdict) {
    let shown = |cell: &str| project("", "check: a = 'x'", format!("a\n{cell}\n")).run("check").stdout;
    v.p_all("it stays", ["नमस्ते", "สวัสดี", "مَرْحَبًا", "東京"], |cell| shown(cell).contains(cell));
    v.p_all("it is escaped", ["a\u{202e}b", "a\u{1b}b"], |cell| {
        let text = shown(cell);
        text.contains("a\\u{") && !text.contains(cell)
    });
}
