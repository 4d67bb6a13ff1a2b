//! The command that helps most with each verdict.

use foldhash::HashSet;
use gnd_engine::Status;

use super::SHOWN_ROWS;
use crate::{Options, Report, Request, Tool, Verdict};

pub(crate) struct NextStep {
    pub(crate) command: String,
    pub(crate) purpose: &'static str,
}

/// One for each verdict. A command stands once: under the last of the gravest verdicts that it helps with.
pub(super) fn steps(report: &Report, verdicts: &[&Verdict], options: Options) -> Vec<Option<NextStep>> {
    let mut order: Vec<usize> = (0..verdicts.len()).rev().collect();
    order.sort_by_key(|&at| report.level(verdicts[at]));
    let (mut steps, mut said) = (Vec::from_iter(verdicts.iter().map(|_| None)), HashSet::default());
    for at in order {
        steps[at] = step(report, verdicts[at], options).filter(|step| said.insert(step.command.clone()));
    }
    steps
}

pub(crate) fn step(report: &Report, verdict: &Verdict, options: Options) -> Option<NextStep> {
    let request = &report.request;
    let population = request.population.as_deref().filter(|_| request.names_population);
    let files = || operands(request);
    let check = |more: &[&str]| {
        let flags = request.flags.iter().map(String::as_str).chain(more.iter().copied()).map(shell_word);
        ["check".into()].into_iter().chain(files()).chain(flags).collect::<Vec<_>>()
    };
    let shown = verdict.shown(options.rows(SHOWN_ROWS), options);
    let is_cut = if request.is_rule_file {
        shown.fresh < verdict.tally().fresh
    } else {
        verdict.left_out(shown).is_some()
    };
    if request.tool == Tool::Lint {
        let again =
            population.map(operand).into_iter().chain(request.flags.iter().map(|flag| shell_word(flag)));
        let (words, purpose) = match is_cut {
            true => (
                format!("lint{} --verbose", again.map(|word| format!(" {word}")).collect::<String>()),
                "lists every row",
            ),
            false => (format!("explain {}", verdict.rule.kind), "says why"),
        };
        return verdict.is_broken().then(|| NextStep { command: format!("cargo verdict {words}"), purpose });
    }
    let (words, purpose) = match (&verdict.finding.status, &verdict.rule.facts) {
        (Status::Held | Status::HeldWithoutSubjects { .. }, _) => return None,
        (Status::Broken | Status::Vacuous { .. }, _) if !request.has_a_command => return None,
        (Status::Broken, _) if is_cut => (check(&["--verbose"]), "lists every row"),
        (Status::Broken, _) if verdict.is_tolerated() || request.is_rule_file => return None,
        (Status::Broken, _) => (check(&[]), "once that is mended"),
        (Status::Unchecked { reason, .. }, _) => {
            (vec!["explain".into(), reason.code().into()], "says what that means")
        }
        (Status::Vacuous { .. }, Some(facts)) if !facts.starts_with('-') => (
            ["facts".into(), shell_word(facts)]
                .into_iter()
                .chain(files())
                .chain(
                    request
                        .flags
                        .iter()
                        .filter(|flag| flag.starts_with("--var="))
                        .map(|flag| shell_word(flag)),
                )
                .collect(),
            "shows the rows that were read",
        ),
        (Status::Vacuous { .. }, _) => {
            (vec!["explain".into(), verdict.rule.kind.into()], "says what this rule judges")
        }
    };
    Some(NextStep { command: format!("gnd {}", words.join(" ")), purpose })
}

/// The command that drops a snapshot's resolved keys.
pub(super) fn pruning(request: &Request) -> String {
    let flags = request.flags.iter().filter(|&flag| Some(flag.as_str()) != request.resolved.flag());
    let words: Vec<String> = operands(request).chain(flags.map(|flag| shell_word(flag))).collect();
    format!("gnd check {} --prune", words.join(" "))
}

fn operands(request: &Request) -> impl Iterator<Item = String> {
    let population = request.population.as_deref().filter(|_| request.names_population);
    let model = Some(&request.model[..]).filter(|&model| model != "gnd.yaml" || population.is_some());
    model.into_iter().chain(population).map(operand)
}

fn operand(path: &str) -> String {
    shell_word(&if path.starts_with('-') { format!("./{path}") } else { path.into() })
}

fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:,+@=~".contains(c);
    if word.chars().all(is_plain) && !word.starts_with(['=', '~']) && !word.is_empty() {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
