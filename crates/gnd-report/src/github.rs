//! Workflow commands, which GitHub shows as annotations beside the lines of a pull request.

use std::io::{self, Write};

use gnd_core::words::{counted, loggable, printable};

use crate::entry::{Gravity, Remark};
use crate::{Report, Verdict};

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let troubles = report.troubles();
    let verdicts = report.judgement().map(|it| report.by_urgency(it)).unwrap_or_default();
    for level in [Gravity::Error, Gravity::Warning] {
        troubles.iter().filter(|it| it.level == level).try_for_each(|it| annotate(report, it, out))?;
        let Some(judgement) = report.judgement() else { continue };
        // GitHub shows only the first few of a step, so the rules take turns.
        let broken = judgement.broken().filter(|verdict| verdict.must_hold() == (level == Gravity::Error));
        let mut turns: Vec<_> = broken.map(|verdict| (verdict, verdict.annotated_rows(judgement))).collect();
        while !turns.is_empty() {
            let mut round = Vec::new();
            turns.retain_mut(|(verdict, rows)| {
                rows.next().map(|row| round.push(report.row_entry(verdict, judgement, row))).is_some()
            });
            round.iter().try_for_each(|entry| annotate(report, entry, out))?;
        }
        let of_rules = verdicts.iter().flat_map(|(_, verdict)| report.rule_entries(verdict, judgement));
        of_rules.filter(|it| it.level == level).try_for_each(|it| annotate(report, &it, out))?;
    }
    for entry in
        report.entries_without_rows().iter().filter(|it| it.verdict.is_some_and(Verdict::is_tolerated))
    {
        writeln!(out, "{}: {}", report.tool(), loggable(&format!("{}: {}", entry.name, entry.message)))?;
    }
    let standing = verdicts.iter().map(|(_, verdict)| verdict.violations().standing).sum();
    let left_out = (standing > 0 && !report.request.is_rule_file)
        .then(|| counted(standing, "standing row has", "standing rows have"));
    let left_out = left_out.map(|rows| format!("; {rows} no annotation")).unwrap_or_default();
    writeln!(out, "{}: {}{left_out}", report.tool(), loggable(&report.title()))
}

fn annotate(report: &Report, entry: &Remark<'_>, out: &mut dyn Write) -> io::Result<()> {
    let command = if entry.level == Gravity::Error { "error" } else { "warning" };
    let (file, line) = (report.rooted(entry.file), entry.line);
    let title = format!("{}: {} ({})", report.tool(), entry.name, entry.grade);
    // The log shows only the message, so the place is in it too.
    let message = data(&format!("{file}:{line}: {}", entry.message));
    let remedy = entry.remedy().map(|remedy| format!("%0ARemedy: {}", data(&remedy))).unwrap_or_default();
    let [file, title] = [file, &title].map(property);
    writeln!(out, "::{command} file={file},line={line},title={title}::{message}{remedy}")
}

/// No line end is left in printable text.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
