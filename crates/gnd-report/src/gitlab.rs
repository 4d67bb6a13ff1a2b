//! GitLab's Code Quality report. It has the standing rows too: GitLab would call a missing one fixed.

use std::io::{self, Write};

use gnd_core::words::printable;
use serde_json::json;

use crate::Report;
use crate::entry::{Fingerprints, Gravity};

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rows = report.judgement().into_iter().flat_map(|judgement| {
        judgement.broken().flat_map(move |verdict| {
            verdict.rows(judgement).map(move |row| report.row_entry(verdict, judgement, row))
        })
    });
    let (mut fingerprints, mut opening) = (Fingerprints::default(), "[");
    for entry in report.entries_without_rows().into_iter().chain(rows) {
        let remedy = entry.remedy().map(|remedy| format!(". Remedy: {remedy}")).unwrap_or_default();
        let finding = json!({
            "description": format!("{}{remedy}", entry.message),
            "check_name": printable(entry.name),
            "fingerprint": fingerprints.next(&entry),
            "severity": match entry.level {
                Gravity::Error => "major",
                Gravity::Warning => "minor",
                Gravity::Standing => "info",
            },
            "location": { "path": printable(report.rooted(entry.file)), "lines": { "begin": entry.line } },
        });
        write!(out, "{}\n  {finding}", std::mem::replace(&mut opening, ","))?;
    }
    writeln!(out, "{}]", if opening == "[" { "[" } else { "\n" })
}
