//! A sweep as text, as JSON and as Markdown.

use std::io::{self, Write};

use gnd_core::words::{counted, loggable};
use gnd_report::markdown::{MAX_BYTES, code, prose};
use serde_json::{Value as Json, json};

use super::gather::Run;
use super::survey::{Dimension, Survey};
use crate::manifest::Ending;

fn state(run: &Run) -> String {
    let records = counted(run.records, "record", "records");
    match run.ending {
        _ if run.is_evidence() => format!("passed, {records}"),
        Ending::Passed => "it has no records, so it is no evidence".into(),
        Ending::Failed => "it failed, so it is no evidence".into(),
        Ending::StoppedEarly => "it stopped early, so it is no evidence".into(),
    }
}

fn heading(dimension: &Dimension<'_>) -> String {
    let claims =
        format!("{} evaluated on no {}", counted(dimension.count(), "claim", "claims"), dimension.names[0]);
    match dimension.shortfall() {
        Some(shortfall) => format!("Potential findings: {claims} so far, but {shortfall}"),
        None => format!("Findings: {claims}"),
    }
}

fn totals(survey: &Survey<'_>) -> String {
    format!(
        "Claims: {} evaluated, of which {} were skipped elsewhere; {} never evaluated; {} left to a job outside the sweep.",
        survey.evaluated(),
        survey.covered,
        survey.never_evaluated,
        survey.outside
    )
}

pub(super) fn text(survey: &Survey<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut line = |text: &str| writeln!(out, "{}", loggable(text));
    line("Runs:")?;
    survey
        .runs
        .iter()
        .try_for_each(|run| line(&format!("  {} in {}: {}", run.name(), run.folder, state(run))))?;
    survey.warnings.iter().try_for_each(|warning| line(&format!("warning: {warning}")))?;
    for dimension in survey.dimensions.iter().filter(|dimension| dimension.count() > 0) {
        line(&heading(dimension))?;
        survey.findings(dimension).try_for_each(|it| {
            line(&format!("  {}: {} (skipped on {})", it.executable, it.label, it.skipped_in.join(", ")))
        })?;
    }
    line(&totals(survey))?;
    line(&format!("verdict: {}", survey.conclusion().1))
}

pub(super) fn markdown(survey: &Survey<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (exit_code, conclusion) = survey.conclusion();
    let is_settled = survey.counts() == [0, 0] && survey.dimensions.iter().all(|it| it.missing.is_empty());
    let sign = if exit_code != 0 {
        "❌"
    } else if is_settled {
        "✅"
    } else {
        "⚠️"
    };
    writeln!(out, "## {sign} cargo verdict sweep: {}\n\n{}\n", prose(&conclusion), totals(survey))?;
    // Each list has a share of what a comment may hold.
    let mut list = |head: &str, count: usize, rows: &mut dyn Iterator<Item = String>| {
        let (mut room, mut shown) = (MAX_BYTES / 5, 0);
        writeln!(out, "{head}")?;
        for row in rows {
            let Some(left) = room.checked_sub(row.len() + 1) else { break };
            (room, shown) = (left, shown + 1);
            writeln!(out, "{row}")?;
        }
        match count - shown {
            0 => writeln!(out),
            more => writeln!(out, "\n_Not shown: {more} more. The text and the JSON list all._\n"),
        }
    };
    for dimension in survey.dimensions.iter().filter(|dimension| dimension.count() > 0) {
        let head =
            format!("### {}\n\n| Test | Claim | Skipped on |\n|---|---|---|", prose(&heading(dimension)));
        let mut rows = survey.findings(dimension).map(|it| {
            format!("| {} | {} | {} |", code(it.executable), prose(it.label), code(&it.skipped_in.join(", ")))
        });
        list(&head, dimension.count(), &mut rows)?;
    }
    let mut runs = survey
        .runs
        .iter()
        .map(|run| format!("| {} | {} | {} |", code(&run.name()), code(&run.folder), state(run)));
    list("### Runs\n\n| Run | Folder | State |\n|---|---|---|", survey.runs.len(), &mut runs)?;
    if survey.warnings.is_empty() {
        return Ok(());
    }
    list(
        "### Warnings\n",
        survey.warnings.len(),
        &mut survey.warnings.iter().map(|it| format!("- warning: {}", prose(it))),
    )
}

pub(super) fn json(survey: &Survey<'_>, out: &mut dyn Write) -> io::Result<()> {
    let ([certain, potential], (exit_code, summary)) = (survey.counts(), survey.conclusion());
    let [backends, boxes] =
        survey.dimensions.each_ref().map(|it| json!({ "declared": it.declared, "missing": it.missing }));
    let run = |run: &Run| {
        json!({
            "folder": run.folder, "backend": run.backend, "box": run.machine, "ending": run.ending.word(),
            "records": run.records, "is_evidence": run.is_evidence(),
        })
    };
    let head = json!({
        "version": 1, "exit_code": exit_code, "summary": summary, "backends": backends, "boxes": boxes,
        "counts": {
            "evaluated": survey.evaluated(), "evaluated_and_skipped": survey.covered,
            "never_evaluated": survey.never_evaluated, "outside_sweep": survey.outside,
            "findings": certain, "potential_findings": potential,
        },
        "runs": survey.runs.iter().map(run).collect::<Json>(), "warnings": survey.warnings,
    });
    // The findings are written one by one, since there may be a million.
    write!(out, "{},\n  \"findings\": [", format!("{head:#}").trim_end_matches(['}', '\n']))?;
    let all = survey.dimensions.iter().flat_map(|it| survey.findings(it).map(move |finding| (it, finding)));
    for (at, (dimension, finding)) in all.enumerate() {
        let finding = json!({
            "scope": dimension.scope.word(), "is_potential": !dimension.is_complete(),
            "executable": finding.executable, "label": finding.label, "skipped_on": finding.skipped_in,
        });
        write!(out, "{}\n    {finding}", if at == 0 { "" } else { "," })?;
    }
    writeln!(out, "\n  ]\n}}")
}
