//! What became of a rule file's rules, in words for someone who has read no manual.

use gnd_core::Pool;
use gnd_core::words::{grouped, listed, tallied};
use gnd_engine::{Offenders, RowShape, Status};

use crate::entry::Gravity;
use crate::report::Grade;
use crate::rows::Tally;
use crate::{Judgement, Report, RunOutcome, Verdict, message};

/// The outcome of a run. It fits one line.
pub(crate) struct Conclusion {
    pub(crate) word: &'static str,
    pub(crate) sentence: String,
}

impl std::fmt::Display for Conclusion {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", self.word, self.sentence)
    }
}

impl Report {
    /// What became of a rule. It follows the rule's name.
    pub(crate) fn headline(&self, verdict: &Verdict, pool: &Pool) -> String {
        match &verdict.finding.status {
            _ if !self.request.is_rule_file => message::headline(verdict, pool),
            Status::Vacuous { why } => format!("nothing to judge: {why}"),
            Status::Unchecked { .. } => format!("not decided: {}", message::why_unchecked(&verdict.finding)),
            _ if verdict.is_broken() => breach(verdict, pool),
            _ => message::headline(verdict, pool),
        }
    }

    pub(crate) fn conclusion(&self) -> Conclusion {
        let word = match self.outcome() {
            RunOutcome::Accepted => "PASSED",
            RunOutcome::Violated => "FAILED",
            _ => "NOT PASSED",
        };
        let judgement = self.judgement().filter(|_| self.request.is_rule_file);
        Conclusion { word, sentence: judgement.map_or_else(|| self.summary(), |it| self.reason(it)) }
    }

    /// The outcome, for the first or the last line of another format.
    pub(crate) fn title(&self) -> String {
        if self.request.is_rule_file { self.conclusion().to_string() } else { self.summary() }
    }

    fn reason(&self, judgement: &Judgement) -> String {
        let all = judgement.all().count();
        let count = |holds: &dyn Fn(&Verdict) -> bool| judgement.all().filter(|it| holds(it)).count();
        let of_all = |count: usize| format!("{} of {}", grouped(count), tallied(all, "rule", "rules"));
        let verb = |count: usize, one: &'static str, many| if count == 1 { one } else { many };
        let failing = count(&|it| it.must_hold() && it.violations().fresh > 0);
        let passing = count(&|it| it.grade() == Grade::Pass);
        let has_known = judgement.all().any(|it| it.violations().standing > 0);
        match self.outcome() {
            RunOutcome::Violated if failing == 0 => {
                let keys = tallied(self.failing_stale_keys(), "mended violation", "mended violations");
                let how = if self.request.has_a_command { "--prune" } else { "resolved=\"prune\"" };
                format!(
                    "the snapshot still holds {keys}, which could come back unnoticed. Run again with {how}."
                )
            }
            RunOutcome::Violated if judgement.baseline.is_some() => {
                let rules = of_all(failing);
                format!("{rules} {} new violations.{}", verb(failing, "has", "have"), debts(judgement))
            }
            RunOutcome::Violated => format!("{} {} broken.", of_all(failing), verb(failing, "is", "are")),
            RunOutcome::Indeterminate => {
                let rules = of_all(count(&Verdict::is_indeterminate));
                format!(
                    "{rules} could not be decided, so violations may be hidden. Mend the cause, and run again."
                )
            }
            RunOutcome::Inadequate => {
                let rules = of_all(count(&|it| it.grade() == Grade::Vacuous));
                format!(
                    "{rules} had nothing to judge, which proves nothing. Check the facts, or set `min_subjects: 0`."
                )
            }
            RunOutcome::Accepted if has_known => {
                let has_news = judgement.all().any(|it| it.violations().fresh > 0);
                let which = if has_news { "only advisory rules have" } else { "no rule has" };
                format!("{which} new violations.{}", debts(judgement))
            }
            RunOutcome::Accepted if let advisory @ 1.. = count(&|it| it.violations().fresh > 0) => {
                let broken = tallied(advisory, "advisory rule is", "advisory rules are");
                format!("{broken} broken, and none that must hold.{}", debts(judgement))
            }
            RunOutcome::Accepted => {
                let rest = if passing < all { ", and no other fails the check" } else { "" };
                format!(
                    "{} {}{rest}.{}",
                    of_all(passing),
                    verb(if all == 1 { 1 } else { passing }, "holds", "hold"),
                    debts(judgement)
                )
            }
            RunOutcome::IllFormed => format!("{}. Mend the inputs, and run again.", self.summary()),
            RunOutcome::InternalError => self.summary(),
        }
    }

    /// Whether all that there is to say of a rule is that its violations were known.
    pub(crate) fn is_only_known(&self, verdict: &Verdict) -> bool {
        self.request.is_rule_file && self.level(verdict) == Some(Gravity::Standing)
    }
}

/// What the base had, as a sentence after a space, or nothing.
fn debts(judgement: &Judgement) -> String {
    let known = judgement.all().map(|verdict| verdict.violations().standing).sum();
    let remaining = tallied(known, "known one remains", "known ones remain");
    match (known, judgement.mended()) {
        (0, 0) => String::new(),
        (0, mended) => {
            format!(" {} mended.", tallied(mended, "known violation was", "known violations were"))
        }
        (_, 0) => format!(" {remaining}."),
        (_, mended) => format!(" {remaining}, and {} mended.", tallied(mended, "was", "were")),
    }
}

fn breach(verdict: &Verdict, pool: &Pool) -> String {
    let Tally { fresh, standing } = verdict.violations();
    let known = if standing == 0 { String::new() } else { format!(" ({} known)", grouped(standing)) };
    let parts = &verdict.finding.parts;
    if fresh == 0 {
        return format!("nothing new{known}");
    } else if parts.iter().any(|part| part.layout.shape == RowShape::Unlisted) {
        return format!("{}{known}", message::headline(verdict, pool));
    }
    let share = verdict.threshold.as_ref().map(|it| format!("; {}", it.said)).unwrap_or_default();
    if let [loops @ Offenders { layout, .. }] = &parts[..]
        && layout.loop_ends.is_some()
    {
        return format!("{}{share}{known}", in_loops(verdict, loops, fresh));
    }
    let counts = Vec::from_iter(verdict.fresh_by_part().filter(|&(_, count)| count > 0));
    let alike = counts.chunk_by(|one, other| one.0.layout.summary == other.0.layout.summary);
    let found =
        alike.map(|parts| offending(verdict, parts[0].0.layout.summary, parts.iter().map(|it| it.1).sum()));
    format!("{}, but {}{share}{known}", verdict.rule.statement, listed(found, "and"))
}

/// `2 new rows have no match`.
fn offending(verdict: &Verdict, [one, many]: [&str; 2], count: usize) -> String {
    // The plural of a noun gains an `s`, where that of a verb loses one.
    let has_a_noun = one.split(' ').next().is_some_and(|first| many.starts_with(&format!("{first}s")));
    let [one, many] = [(one, "one"), (many, "ones")].map(|(words, pronoun)| {
        let words = words
            .strip_prefix("edge")
            .filter(|_| verdict.is_about_code)
            .map_or(words.into(), |rest| format!("import{rest}"));
        match verdict.in_base {
            None => words,
            Some(_) if has_a_noun => format!("new {words}"),
            Some(_) => format!("new {pronoun} {words}"),
        }
    });
    tallied(count, &one, &many)
}

fn in_loops(verdict: &Verdict, part: &Offenders, count: usize) -> String {
    let edges = offending(verdict, ["edge lies in a loop", "edges lie in loops"], count);
    let groups = part.loops.as_ref().map_or(0, |loops| loops.group_sizes.len());
    match verdict.blame.chief {
        Some(1) => format!("{edges}, most of them because of the first"),
        Some(chief) => format!("{edges}, most of them because of the first {chief}"),
        None if groups > 1 && verdict.in_base.is_none() => {
            format!("{edges}, in {} separate groups", grouped(groups))
        }
        None => edges,
    }
}
