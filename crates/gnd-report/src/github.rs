//! Workflow commands, which GitHub shows as annotations beside the lines of a pull request.

use std::io::{self, Write};

use gnd_core::words::{counted, loggable, printable};

use crate::entry::{Gravity, Remark};
use crate::{Report, Verdict};

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let entries = report.entries_without_rows();
    entries.iter().filter(|it| it.level != Gravity::Standing).try_for_each(|it| annotate(report, it, out))?;
    for entry in entries.iter().filter(|it| it.verdict.is_some_and(Verdict::is_tolerated)) {
        writeln!(out, "{}: {}", report.tool(), loggable(&format!("{}: {}", entry.name, entry.message)))?;
    }
    let mut standing = 0;
    if let Some(judgement) = report.judgement() {
        // GitHub shows only the first few of a step, so the rules take turns.
        let mut turns: Vec<_> =
            judgement.broken().map(|verdict| (verdict, verdict.annotated_rows(judgement))).collect();
        while !turns.is_empty() {
            let mut round = Vec::new();
            turns.retain_mut(|(verdict, rows)| {
                rows.next().map(|row| round.push(report.row_entry(verdict, judgement, row))).is_some()
            });
            round.iter().try_for_each(|entry| annotate(report, entry, out))?;
        }
        standing = judgement.all().map(Verdict::violations).map(|tally| tally.standing).sum();
    }
    let left_out = (standing > 0).then(|| counted(standing, "standing row has", "standing rows have"));
    let left_out = left_out.map(|rows| format!("; {rows} no annotation")).unwrap_or_default();
    writeln!(out, "{}: {}{left_out}", report.tool(), loggable(&report.summary()))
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
