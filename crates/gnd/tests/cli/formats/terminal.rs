//! Colour, the next command, completions and the manual page.

use verdict::Verdict;

use super::shop;
use crate::project::{Project, assert_has};

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let project = shop();
    let is_coloured = |arguments: &str, variables: &[&str]| {
        let output = project
            .command(arguments)
            .env_clear()
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap();
        [output.stdout, output.stderr].concat().contains(&0x1b)
    };
    for command in ["check", "check absent.yaml"] {
        let cases: [(_, &[_]); 5] = [
            ("auto", &[]),
            ("auto", &["CLICOLOR_FORCE"]),
            ("auto", &["CLICOLOR_FORCE", "NO_COLOR"]),
            ("always", &["NO_COLOR"]),
            ("never", &["CLICOLOR_FORCE"]),
        ];
        let found =
            cases.map(|(when, variables)| is_coloured(&format!("{command} --color {when}"), variables));
        assert_eq!(found, [false, true, false, true, false]);
    }
}

#[verdict::test]
fn each_next_command_runs(v: &Verdict) {
    let project = shop();
    let text = project.run("check gnd.yaml . --baseline base --allow-vacuous --max-depth 9").stdout;
    let commands: Vec<&str> = text
        .lines()
        .filter_map(|line| Some(line.strip_prefix("  next: gnd ")?.split_once("  #")?.0))
        .collect();
    assert!(
        commands.contains(&"check gnd.yaml . --baseline base --max-depth 9 --allow-vacuous --verbose"),
        "{text}"
    );
    v.min(3).p_all("it prints something, and no error", commands, |command| {
        let run = project.run(command);
        run.exit <= 1 && !run.stdout.is_empty()
    });
}

#[test]
fn a_path_in_the_next_command_is_one_word_to_a_shell() {
    let project = Project::empty()
        .with("$(it's)/gnd.yaml", "version: 1\nfacts: { t: t.csv }\nrules: { r: { in: t, unique: a } }");
    let text = project.with("$(it's)/t.csv", "a\n1\n1\n").run("check $(it's) --limit 1").stdout;
    assert_has(&text.replace("\\g", "/g"), r"next: gnd check '$(it'\''s)/gnd.yaml' --verbose  #");
}

#[verdict::test]
fn completions_and_the_manual_page_know_the_flags_that_work(v: &Verdict) {
    let commands =
        ["bash", "zsh", "fish", "powershell", "elvish"].map(|shell| format!("completions {shell}"));
    v.p_all("each does", commands.into_iter().chain(["man".into()]), |command| {
        let text = Project::empty().run(command).stdout.replace('\\', "");
        text.contains("allow-vacuous") && text.contains("output") && !text.contains("compiled-operations")
    });
}
