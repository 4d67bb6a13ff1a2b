//! The report for people. Scripts read the lines that are indented by at most two spaces, and `remedy:`.

use std::io::{self, Write};

use annotate_snippets::Level;
use gnd_core::Place;
use gnd_core::words::{counted, listed, printable};
use gnd_engine::{Culprit, Novelty, Offenders, Status};

use crate::message::{self, headline, shown_parts};
use crate::report::{Counts, Grade, KeyCounts};
use crate::{Baseline, Body, Judgement, Report, Request, Verdict, issues};

/// Without `verbose`, how many rows stand under a verdict, and under one that has nothing new.
const SHOWN_ROWS: usize = 5;
const SHOWN_STANDING_ROWS: usize = 2;
/// Each added edge of a loop needs a decision, so more of those are shown.
const SHOWN_CULPRITS: usize = 20;

/// Writes the errors and warnings about the inputs.
pub fn write_issues(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let found = &report.issues;
    let warnings = found.warnings.iter().map(|issue| (issue, Level::WARNING));
    for (issue, level) in warnings.chain(found.errors.iter().map(|issue| (issue, Level::ERROR))) {
        writeln!(out, "{}\n", issues::illustrated(issue, level))?;
    }
    let errors = counted(found.error_total, "error", "errors");
    match &report.body {
        Body::Refused if found.errors.len() < found.error_total => {
            writeln!(
                out,
                "nothing was checked: {errors}, of which the first {} are shown",
                found.errors.len()
            )
        }
        Body::Refused => writeln!(out, "nothing was checked: {errors}"),
        Body::Fault(cause) => {
            writeln!(out, "internal error: {}\nthis is a fault in gnd, not in your files", printable(cause))
        }
        Body::Valid(_) | Body::Judged(_) => Ok(()),
    }
}

/// Writes the verdicts. `verbose` lists every rule, how many subjects it had, and every row.
pub fn write(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page { request: &report.request, verbose, out };
    if !report.model.redactions.is_empty() && report.judgement().is_some() {
        let roles = report
            .model
            .redactions
            .iter()
            .flat_map(|it| it.roles.iter().map(|role| format!("{}.{role}", it.fact_type)));
        let roles: Vec<String> = std::collections::BTreeSet::from_iter(roles).into_iter().collect();
        page.line(format!("REDACTION {}: {}", report.redaction_mode(), roles.join(", ")))?;
    }
    match &report.body {
        Body::Judged(judgement) => page.judgement(judgement),
        Body::Valid(contents) => page.line(format!("{} is valid: {contents}", report.request.model)),
        Body::Refused | Body::Fault(_) => Ok(()),
    }
}

struct Page<'a> {
    request: &'a Request,
    verbose: bool,
    out: &'a mut dyn Write,
}

impl Page<'_> {
    /// Every line passes through here, so no value can end one or drive the terminal.
    fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        writeln!(self.out, "{}", printable(text.as_ref()))
    }

    fn judgement(&mut self, judgement: &Judgement) -> io::Result<()> {
        let (blocking, advisory): (Vec<&Verdict>, _) =
            judgement.verdicts.iter().partition(|verdict| verdict.must_hold());
        let derivations = (!judgement.derivations.is_empty())
            .then(|| ("DERIVATIONS (alethic)", judgement.derivations.iter().collect()));
        for (heading, mut listed) in [("BLOCKING (alethic)", blocking), ("ADVISORY (deontic)", advisory)]
            .into_iter()
            .chain(derivations)
        {
            self.line(heading)?;
            listed.retain(|verdict| self.verbose || verdict.grade() != Grade::Pass);
            if listed.is_empty() {
                self.line("  (none)")?;
            }
            listed.into_iter().try_for_each(|verdict| self.verdict(verdict, judgement))?;
        }
        let counts @ Counts { vacuous, .. } = judgement.counts();
        self.line(counts.to_string())?;
        self.line("COVERAGE")?;
        for coverage in &judgement.coverage {
            let declared = if coverage.is_complete { "declared" } else { "undeclared" };
            self.line(format!("  {}: {declared}, facts={}", coverage.name, coverage.facts))?;
            coverage.detail.iter().try_for_each(|detail| self.line(format!("    {detail}")))?;
        }
        self.hollow_passes(judgement)?;
        if let Some(baseline) = &judgement.baseline {
            self.baseline(baseline, judgement)?;
        }
        if self.request.allow_vacuous && vacuous > 0 {
            let rules = counted(vacuous, "vacuous rule", "vacuous rules");
            self.line(format!(
                "vacuous accepted: {rules}, which --allow-vacuous covers; the exit code is the verdict"
            ))?;
        }
        Ok(())
    }

    fn name(&self, verdict: &Verdict) -> String {
        let rule = &verdict.rule;
        if self.request.rule_ids && rule.id.is_some() {
            format!("{} ({})", rule.address(), rule.position)
        } else {
            rule.position.clone()
        }
    }

    fn verdict(&mut self, verdict: &Verdict, judgement: &Judgement) -> io::Result<()> {
        let pool = &judgement.pool;
        let novelty = match verdict.comparison().and_then(|comparison| comparison.novelty) {
            Some(Novelty::New) => ", new",
            Some(Novelty::Standing) => ", standing",
            None => "",
        };
        self.line(format!(
            "  [{}{novelty}] {}: {}",
            verdict.grade().word(),
            self.name(verdict),
            headline(verdict, pool)
        ))?;
        if let Some(remedy) = verdict.rule.remedy.as_ref().filter(|_| self.request.rule_ids) {
            self.line(format!("    remedy: {}", remedy.trim_end()))?;
        }
        if self.verbose {
            self.line(format!("    subjects: {}", verdict.finding.subjects))?;
        }
        match verdict.finding.parts.first().filter(|_| !verdict.culprits.is_empty()) {
            Some(loops) => self.blame(verdict, loops, judgement)?,
            None => self.rows(verdict, judgement)?,
        }
        for note in verdict.notes.iter().filter(|_| verdict.finding.status == Status::Broken) {
            self.line(format!("    note: {note}"))?;
        }
        // Under a baseline this loop may be an old one, and so not the one to look at.
        for loops in verdict
            .finding
            .parts
            .iter()
            .filter_map(|part| part.loops.as_ref())
            .filter(|_| verdict.in_base.is_none())
        {
            self.line(format!("    one loop: {}", message::cycle(&loops.cycle, pool)))?;
        }
        Ok(())
    }

    fn row(
        &mut self,
        prefix: &str,
        part: &Offenders,
        row: usize,
        Judgement { pool, files, .. }: &Judgement,
    ) -> io::Result<()> {
        let place = part.layout.place.and_then(|column| Place::from_value(part.rows.cell(row, column)));
        let place = place.map(|Place { file, line }| format!("{}:{line}: ", files[file])).unwrap_or_default();
        self.line(format!("    - {prefix}{place}{}", message::row(part, row, pool)))
    }

    /// The added edges come first. The old ones that they drew into a loop are only counted, unless `verbose`.
    fn blame(&mut self, verdict: &Verdict, loops: &Offenders, judgement: &Judgement) -> io::Result<()> {
        let (added, limit) = (verdict.culprits.len(), if self.verbose { usize::MAX } else { SHOWN_CULPRITS });
        for Culprit { row, freed, cycle } in verdict.culprits.iter().take(limit) {
            self.row("new: ", loops, *row, judgement)?;
            let weight = freed
                .filter(|&freed| freed > 1)
                .map(|freed| format!("; without it, {freed} new edges leave the loop"))
                .unwrap_or_default();
            let through = if cycle.is_empty() {
                String::new()
            } else {
                format!(", in the loop {}", message::cycle(cycle, &judgement.pool))
            };
            self.line(format!("      added{through}{weight}"))?;
        }
        if self.verbose {
            return self.rows(verdict, judgement);
        }
        let (new, standing) =
            verdict.comparison().map_or((added, 0), |comparison| (comparison.new, comparison.standing));
        let rest = [
            (added.saturating_sub(limit), "more added"),
            (new - added, "drawn into a loop by those"),
            (standing, "standing"),
        ];
        let rest: Vec<String> = rest
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        if rest.is_empty() {
            Ok(())
        } else {
            self.line(format!("    and {}; --verbose lists them", listed(rest, "and")))
        }
    }

    /// New rows come first, and unless `verbose` they crowd the standing ones out.
    fn rows(&mut self, verdict: &Verdict, judgement: &Judgement) -> io::Result<()> {
        let marks = verdict.comparison().map(|comparison| &comparison.rows);
        let blamed: &std::collections::HashSet<usize> =
            &verdict.culprits.iter().map(|culprit| culprit.row).collect();
        let marked = |wanted: Option<Novelty>| {
            shown_parts(&verdict.finding).enumerate().flat_map(move |(at, part)| {
                let mark = move |row: usize| marks.and_then(|marks| marks.get(at)).map(|marks| marks[row]);
                (0..part.rows.len())
                    .filter(move |&row| mark(row) == wanted && !blamed.contains(&row))
                    .map(move |row| (part, row))
            })
        };
        let has_new = marked(Some(Novelty::New)).next().is_some();
        let groups = [
            (None, "", "", SHOWN_ROWS),
            (Some(Novelty::New), "new: ", " new", SHOWN_ROWS),
            (
                Some(Novelty::Standing),
                "standing: ",
                " standing",
                if has_new { 0 } else { SHOWN_STANDING_ROWS },
            ),
        ];
        let mut left_out = Vec::new();
        for (mark, prefix, suffix, limit) in groups {
            let (mut rows, limit) = (marked(mark), if self.verbose { usize::MAX } else { limit });
            for (part, row) in rows.by_ref().take(limit) {
                self.row(prefix, part, row, judgement)?;
            }
            match rows.count() {
                0 => {}
                rest if limit == 0 => left_out.push(format!("{rest}{suffix}")),
                rest => left_out.push(format!("{rest} more{suffix}")),
            }
        }
        if left_out.is_empty() {
            Ok(())
        } else {
            self.line(format!("    and {}; --verbose lists them", left_out.join(" and ")))
        }
    }

    fn hollow_passes(&mut self, judgement: &Judgement) -> io::Result<()> {
        if judgement.all().next().is_none() {
            let hint = if self.request.strict { "" } else { "; --strict makes this exit 2" };
            self.line(format!("note: the model has no rules, so nothing was checked{hint}"))?;
        }
        for verdict in &judgement.verdicts {
            if let Status::HeldWithoutSubjects { why } = &verdict.finding.status {
                let excuse = if self.request.is_rule_file {
                    "its `min_subjects: 0` allows"
                } else {
                    "--strict calls vacuous"
                };
                self.line(format!(
                    "note: {} passed with no subjects, which {excuse}: {why}",
                    self.name(verdict)
                ))?;
            }
        }
        Ok(())
    }

    fn baseline(&mut self, baseline: &Baseline, judgement: &Judgement) -> io::Result<()> {
        let KeyCounts { new, standing, resolved, positional_keyed, undecided } = judgement.key_counts();
        self.line(format!("BASELINE {}", baseline.population))?;
        self.line(format!(
            "  new={new} standing={standing} resolved={resolved} positional_keyed={positional_keyed} undecided={undecided}"
        ))?;
        for verdict in &judgement.verdicts {
            if let Some(finding) = verdict.unchecked_in_base() {
                self.line(format!(
                    "note: {} is unchecked in the base: {}",
                    self.name(verdict),
                    message::why_unchecked(finding)
                ))?;
            }
            let resolved = verdict.comparison().map_or(0, |comparison| comparison.resolved);
            if resolved > 0 && matches!(verdict.grade(), Grade::Vacuous | Grade::Unchecked) {
                let (name, keys) =
                    (self.name(verdict), counted(resolved, "resolved key was", "resolved keys were"));
                self.line(format!(
                    "note: {name} is {} in the head, so its {keys} not shown to be fixed",
                    verdict.grade().word()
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
