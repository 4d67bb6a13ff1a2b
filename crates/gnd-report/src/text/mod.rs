//! The report for people. Of a model's, scripts read the lines that are indented by at most two spaces, and `remedy:`.

mod fitting;
pub(crate) mod next;
mod rule_file;
mod style;
mod table;

use std::io::{self, Write};

use annotate_snippets::Level;
use anstyle::Style;
use gnd_core::words::{counted, loggable, printable};
use gnd_engine::Status;

use self::style::{FAINT, LABEL, PLAIN, STRONG};
use crate::message::{self, headline};
use crate::report::{Counts, Grade, KeyCounts};
use crate::{Baseline, Body, Judgement, Options, Report, Tool, Verdict, issues};

const SHOWN_ROWS: usize = 10;

/// Writes the errors and warnings about the inputs.
pub fn write_issues(report: &Report, is_coloured: bool, out: &mut dyn Write) -> io::Result<()> {
    let found = &report.issues;
    let warnings = found.warnings.iter().map(|issue| (issue, Level::WARNING));
    for (issue, level) in warnings.chain(found.errors.iter().map(|issue| (issue, Level::ERROR))) {
        writeln!(out, "{}\n", issues::illustrated(issue, level, is_coloured))?;
    }
    match &report.body {
        Body::Refused | Body::Judged(_) if found.errors.len() < found.error_total => {
            writeln!(out, "{}, of which the first {} are shown", report.summary(), found.errors.len())
        }
        Body::Refused => writeln!(out, "{}", report.summary()),
        Body::Judged(_) if found.error_total > 0 => writeln!(out, "{}", report.summary()),
        Body::Fault(cause) => {
            let cause = loggable(cause);
            writeln!(out, "internal error: {cause}\nthis is a fault in {}, not in your files", report.tool())
        }
        Body::Valid(_) | Body::Judged(_) => Ok(()),
    }
}

pub(crate) fn write(report: &Report, options: Options, out: &mut dyn Write) -> io::Result<()> {
    let mut page = TextPage { report, options, out };
    match &report.body {
        Body::Judged(judgement) if report.request.is_rule_file => page.rule_file(judgement),
        Body::Judged(judgement) => page.judgement(judgement),
        Body::Valid(_) => page.line(report.summary()),
        Body::Refused | Body::Fault(_) => Ok(()),
    }
}

/// Writes what stands under one verdict.
pub(crate) fn write_details(
    report: &Report,
    verdict: &Verdict,
    judgement: &Judgement,
    options: Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut page = TextPage { report, options, out };
    if report.request.is_rule_file {
        page.explanation(verdict, judgement)
    } else {
        page.details(verdict, judgement)
    }
}

struct TextPage<'a> {
    report: &'a Report,
    options: Options,
    out: &'a mut dyn Write,
}

impl TextPage<'_> {
    /// Every line passes through here, so no value can end one, drive the terminal or command a CI runner.
    fn styled(&mut self, pieces: &[(Style, &str)]) -> io::Result<()> {
        let line: String = pieces.iter().map(|piece| piece.1).collect();
        let safe = loggable(&line);
        if !self.options.is_coloured || safe != printable(&line) {
            return writeln!(self.out, "{safe}");
        }
        for (style, text) in pieces {
            write!(self.out, "{style}{}{style:#}", printable(text))?;
        }
        writeln!(self.out)
    }

    fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        self.styled(&[(PLAIN, text.as_ref())])
    }

    fn heading(&mut self, text: &str) -> io::Result<()> {
        self.styled(&[(STRONG, text)])
    }

    fn judgement(&mut self, judgement: &Judgement) -> io::Result<()> {
        let redaction = self.report.redaction_line();
        redaction.into_iter().try_for_each(|line| self.heading(&format!("REDACTION {line}")))?;
        let is_listed = |verdict: &&Verdict| self.options.verbose || verdict.grade() != Grade::Pass;
        let (blocking, advisory): (Vec<&Verdict>, _) =
            judgement.verdicts.iter().filter(is_listed).partition(|verdict| verdict.must_hold());
        let mut sections = vec![("BLOCKING (alethic)", blocking), ("ADVISORY (deontic)", advisory)];
        if !judgement.derivations.is_empty() {
            sections
                .push(("DERIVATIONS (alethic)", judgement.derivations.iter().filter(is_listed).collect()));
        }
        let listed: Vec<&Verdict> = sections.iter().flat_map(|(_, listed)| listed).copied().collect();
        let mut steps = next::steps(self.report, &listed, self.options).into_iter();
        for (heading, listed) in sections {
            self.heading(heading)?;
            if listed.is_empty() {
                self.line("  (none)")?;
            }
            for verdict in listed {
                self.verdict(verdict, judgement)?;
                if let Some(next::NextStep { command, purpose }) = steps.next().flatten() {
                    let purpose = format!("  # {purpose}");
                    self.styled(&[(PLAIN, "    "), (LABEL, "next: "), (PLAIN, &command), (FAINT, &purpose)])?;
                }
            }
        }
        let counts @ Counts { vacuous, .. } = judgement.counts();
        self.heading(&counts.to_string())?;
        self.heading("COVERAGE")?;
        for coverage in &judgement.coverage {
            let declared = if coverage.is_complete { "declared" } else { "undeclared" };
            self.line(format!("  {}: {declared}, facts={}", coverage.name, coverage.facts))?;
            coverage.details.iter().try_for_each(|detail| self.line(format!("    {detail}")))?;
        }
        self.hollow_passes(judgement)?;
        if let Some(baseline) = &judgement.baseline {
            self.baseline(baseline, judgement)?;
        }
        if self.report.request.allow_vacuous && vacuous > 0 {
            let rules = counted(vacuous, "vacuous rule", "vacuous rules");
            self.line(format!(
                "vacuous accepted: {rules}, which --allow-vacuous covers; the exit code is the verdict"
            ))?;
        }
        Ok(())
    }

    fn name(&self, verdict: &Verdict) -> String {
        let rule = &verdict.rule;
        if self.report.request.tool == Tool::Lint {
            rule.name().into()
        } else if self.report.request.rule_ids && rule.id.is_some() {
            format!("{} ({})", rule.address(), rule.position)
        } else {
            rule.position.clone()
        }
    }

    fn verdict(&mut self, verdict: &Verdict, judgement: &Judgement) -> io::Result<()> {
        self.styled(&[
            (PLAIN, "  "),
            (style::of(self.report.level(verdict)), &format!("[{}]", verdict.marks())),
            (STRONG, &format!(" {}", self.name(verdict))),
            (PLAIN, &format!(": {}", headline(verdict, &judgement.pool))),
        ])?;
        self.details(verdict, judgement)?;
        message::gap(verdict).iter().try_for_each(|why| self.labelled("note", why))
    }

    fn details(&mut self, verdict: &Verdict, judgement: &Judgement) -> io::Result<()> {
        if let Some(remedy) = verdict.rule.remedy.as_ref().filter(|_| self.report.request.rule_ids) {
            self.labelled("remedy", remedy.trim_end())?;
        }
        if self.options.verbose {
            self.labelled("subjects", &verdict.finding.subjects.to_string())?;
        }
        let shown = verdict.shown(self.options.rows(SHOWN_ROWS), self.options);
        self.tables(verdict.fresh_rows(judgement).take(shown.fresh))?;
        self.tables(verdict.standing_rows(judgement).take(shown.standing))?;
        let left_out = verdict.left_out(shown);
        left_out.into_iter().try_for_each(|rest| self.styled(&[(PLAIN, "    "), (FAINT, &rest)]))?;
        message::notes(verdict, &judgement.pool)
            .iter()
            .try_for_each(|(label, note)| self.labelled(label, note))
    }

    fn labelled(&mut self, label: &str, text: &str) -> io::Result<()> {
        self.styled(&[(PLAIN, "    "), (LABEL, &format!("{label}:")), (PLAIN, &format!(" {text}"))])
    }

    fn hollow_passes(&mut self, judgement: &Judgement) -> io::Result<()> {
        if judgement.all().next().is_none() {
            self.line("note: the model has no rules, so nothing was checked")?;
        }
        for verdict in &judgement.verdicts {
            if let Status::HeldWithoutSubjects { why } = &verdict.finding.status {
                self.line(format!(
                    "note: {} passed with no subjects, which --strict calls vacuous: {why}",
                    self.name(verdict)
                ))?;
            }
        }
        Ok(())
    }

    fn baseline(&mut self, baseline: &Baseline, judgement: &Judgement) -> io::Result<()> {
        let counts @ KeyCounts { positional_keyed, .. } = judgement.key_counts();
        self.heading(&format!("BASELINE {}", baseline.population))?;
        self.line(format!("  {counts}"))?;
        for verdict in &judgement.verdicts {
            if let Some(finding) = verdict.unchecked_in_base() {
                let why = message::why_unchecked(finding);
                self.line(format!("note: {} is unchecked in the base: {}", self.name(verdict), why))?;
            }
            let resolved = verdict.comparison().map_or(0, |comparison| comparison.resolved);
            if resolved > 0 && !verdict.resolves_keys {
                let why = format!("is {} in the head", verdict.grade().word());
                let keys = counted(resolved, "resolved key was", "resolved keys were");
                self.line(format!(
                    "note: {} {why}, so its {keys} not shown to be fixed",
                    self.name(verdict)
                ))?;
            }
        }

        if positional_keyed > 0 {
            let keys = counted(positional_keyed, "key uses", "keys use");
            self.line(format!("warning: {keys} a positional address, which moves when a rule is inserted above; give the rule an `id`"))?;
        }
        Ok(())
    }
}
