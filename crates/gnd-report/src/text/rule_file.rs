//! The text for a rule file: what is new first, and the outcome last.

use std::io;

use gnd_core::words::{grouped, listed, tallied};
use gnd_engine::Status;

use super::style::{self, FAINT, LABEL, PLAIN, STRONG};
use super::{SHOWN_ROWS, TextPage, next};
use crate::entry::Gravity;
use crate::rows::Tally;
use crate::{Judgement, Resolved, RunOutcome, Verdict, message};

/// Of more facts than these, only the total is said.
const NAMED_FACTS: usize = 8;

impl TextPage<'_> {
    pub(super) fn rule_file(&mut self, judgement: &Judgement) -> io::Result<()> {
        let report = self.report;
        let verdicts = report.by_urgency(judgement).into_iter().map(|(_, verdict)| verdict);
        let (long, short): (Vec<&Verdict>, Vec<_>) = verdicts.partition(|verdict| {
            self.options.verbose || report.level(verdict).is_some() && !report.is_only_known(verdict)
        });
        for (verdict, step) in long.iter().zip(next::steps(report, &long, self.options)) {
            self.lead(verdict, judgement)?;
            self.explanation(verdict, judgement)?;
            step.iter().try_for_each(|step| self.next_step(step))?;
            self.line("")?;
        }
        let is_said = |verdict: &&Verdict| verdict.finding.status != Status::Held;
        let short = Vec::from_iter(short.into_iter().filter(is_said));
        short.iter().try_for_each(|verdict| self.lead(verdict, judgement))?;
        if !short.is_empty() {
            self.line("")?;
        }
        self.remarks(judgement)?;
        self.figures(judgement)?;
        let conclusion = report.conclusion();
        let level = (report.outcome() != RunOutcome::Accepted).then_some(Gravity::Error);
        self.wrapped(0, (style::of(level), &format!("{}: ", conclusion.word)), (STRONG, &conclusion.sentence))
    }

    fn lead(&mut self, verdict: &Verdict, judgement: &Judgement) -> io::Result<()> {
        let level = self.report.level(verdict);
        let mark = match level {
            Some(Gravity::Warning) if !verdict.must_hold() => " (advisory)",
            None => " (passed)",
            _ => "",
        };
        let name = format!("{}{mark}: ", verdict.rule.name());
        let mut headline = self.report.headline(verdict, &judgement.pool);
        // Without a row to look at, the rule itself is the place to start.
        let has_rows = verdict.is_broken() && verdict.finding.listed().next().is_some();
        if !has_rows && level.is_some_and(|level| level != Gravity::Standing) {
            let (file, line) = self.report.place_of(&verdict.rule);
            headline += &format!(" ({file}:{line})");
        }
        self.wrapped(0, (style::of(level), &name), (PLAIN, &headline))
    }

    /// What stands under a rule's first line.
    pub(super) fn explanation(&mut self, verdict: &Verdict, judgement: &Judgement) -> io::Result<()> {
        if self.options.verbose {
            self.wrapped(2, (LABEL, "subjects: "), (PLAIN, &verdict.finding.subjects.to_string()))?;
        }
        let shown = verdict.shown(self.options.rows(SHOWN_ROWS), self.options);
        self.fitted_rows(verdict, verdict.fresh_rows(judgement).take(shown.fresh))?;
        if shown.standing > 0 {
            self.styled(&[(PLAIN, "  "), (LABEL, "known:")])?;
            self.fitted_rows(verdict, verdict.standing_rows(judgement).take(shown.standing))?;
        }
        rest(verdict, shown).iter().try_for_each(|rest| self.wrapped(2, (FAINT, "… "), (FAINT, rest)))?;
        let remedy = verdict.rule.remedy.iter().filter(|_| verdict.is_broken());
        let remedy = remedy.map(|remedy| ("remedy", remedy.trim_end().to_owned()));
        let besides = message::undecided_besides(verdict).map(|why| ("note", why));
        let mut notes = message::notes(verdict, &judgement.pool).into_iter().chain(besides).chain(remedy);
        notes.try_for_each(|(label, note)| self.wrapped(2, (LABEL, &format!("{label}: ")), (PLAIN, &note)))
    }

    fn note(&mut self, text: &str) -> io::Result<()> {
        self.wrapped(0, (LABEL, "note: "), (PLAIN, text))
    }

    /// What a reader must know of the run beside its verdicts.
    fn remarks(&mut self, judgement: &Judgement) -> io::Result<()> {
        for coverage in &judgement.coverage {
            coverage
                .details
                .iter()
                .try_for_each(|detail| self.note(&format!("{}: {detail}", coverage.name)))?;
        }
        if judgement.left_out > 0 {
            self.note(&format!("{} left out", tallied(judgement.left_out, "rule was", "rules were")))?;
        }
        for verdict in &judgement.verdicts {
            unmended(verdict).try_for_each(|words| self.note(&format!("{} {words}", verdict.rule.name())))?;
        }
        let vacuous = judgement.counts().vacuous;
        if self.report.request.allow_vacuous && vacuous > 0 {
            let rules = tallied(vacuous, "rule", "rules");
            self.wrapped(
                0,
                (LABEL, "vacuous accepted: "),
                (PLAIN, &format!("{rules} had nothing to judge, which --allow-vacuous lets pass")),
            )?;
        }
        match judgement.stale_keys(|_| true) {
            0 => Ok(()),
            stale if self.report.request.resolved == Resolved::Prune => {
                self.line(format!("pruned: {}", tallied(stale, "resolved key", "resolved keys")))
            }
            stale => {
                self.note(&message::stale_snapshot(stale))?;
                let step =
                    next::NextStep { command: next::pruning(&self.report.request), purpose: "drops them" };
                if self.report.request.has_a_command { self.next_step(&step) } else { Ok(()) }
            }
        }
    }

    /// What was read, and the lines that scripts look for.
    fn figures(&mut self, judgement: &Judgement) -> io::Result<()> {
        let all = &judgement.coverage;
        let rows = |count| tallied(count, "row", "rows");
        let read = match all.len() > NAMED_FACTS && !self.options.verbose {
            true => format!("{} of {} tables", rows(all.iter().map(|it| it.facts).sum()), grouped(all.len())),
            false => {
                Vec::from_iter(all.iter().map(|it| format!("{} ({})", it.name, rows(it.facts)))).join(", ")
            }
        };
        let base = judgement.baseline.iter().map(|base| format!("compared with {}", base.population));
        let inputs = (!all.is_empty()).then(|| format!("read {read}")).into_iter().chain(base);
        let inputs = Vec::from_iter(inputs).join("; ");
        if !inputs.is_empty() {
            self.wrapped(0, (FAINT, ""), (FAINT, &inputs))?;
        }
        self.styled(&[(FAINT, &judgement.counts().to_string())])?;
        judgement
            .baseline
            .iter()
            .try_for_each(|_| self.styled(&[(FAINT, &format!("  {}", judgement.key_counts()))]))
    }
}

/// Which rows follow the first `shown`. The first line has counted the known ones.
fn rest(verdict: &Verdict, shown: Tally) -> Option<String> {
    let all = verdict.tally();
    let added = verdict.blamed().saturating_sub(shown.fresh);
    let others =
        if verdict.blamed() > 0 { format!("more that were {}", verdict.drawn_in()) } else { "more".into() };
    let known = if shown.standing > 0 { all.standing - shown.standing } else { 0 };
    let sorts =
        [(added, "more that were added"), (all.fresh - shown.fresh - added, &others), (known, "more known")];
    let present = Vec::from_iter(
        sorts.iter().filter(|sort| sort.0 > 0).map(|(count, sort)| format!("{} {sort}", grouped(*count))),
    );
    (!present.is_empty()).then(|| listed(present, "and"))
}

/// Why keys of the base that a rule no longer finds are not called mended. Each follows the rule's name.
fn unmended(verdict: &Verdict) -> impl Iterator<Item = String> {
    let outside = verdict.keys_outside;
    let outside =
        (outside > 0).then(|| format!("has {} outside today's window", tallied(outside, "key", "keys")));
    let gone = verdict.comparison().map(|it| it.resolved).filter(|&gone| gone > 0 && !verdict.resolves_keys);
    let why =
        if verdict.finding.is_judged() { "reads facts that came empty or shrank" } else { "was not judged" };
    let gone = gone.map(|gone| {
        format!(
            "{why}, so its {} not shown to be mended",
            tallied(gone, "known violation is", "known violations are")
        )
    });
    outside.into_iter().chain(gone)
}
