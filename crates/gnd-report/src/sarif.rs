//! SARIF 2.1.0, kept within what GitHub's code scanning accepts.

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashSet;
use gnd_core::words::{counted, printable, shortened};
use gnd_engine::Novelty;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::entry::{Fingerprints, Gravity, Remark};
use crate::{Body, Report, Verdict, explain, rows};

/// GitHub refuses a run with more results, or more rules.
const MAX_RESULTS: usize = 25_000;
/// GitHub refuses a file that gzip leaves above 10 MB. This bounds the text that might not compress at all.
const MAX_VARYING_BYTES: usize = 8_500_000;
const DESCRIPTION_CHARS: usize = 1000;
const NAME_CHARS: usize = 250;
const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut entries = report.entries_without_rows();
    let mut total = entries.len();
    if let Some(judgement) = report.judgement() {
        let quotas = rows::quotas(judgement, MAX_RESULTS.saturating_sub(total));
        for (verdict, quota) in judgement.all().zip(quotas).filter(|(verdict, _)| verdict.is_broken()) {
            let rows = verdict.fresh_rows(judgement).take(quota.fresh);
            let rows = rows.chain(verdict.standing_rows(judgement).take(quota.standing));
            entries.extend(rows.map(|row| report.row_entry(verdict, judgement, row)));
            total += verdict.tally().fresh + verdict.tally().standing;
        }
    }
    entries.sort_by_key(|entry| entry.level);

    let mut run = SarifRun { report, named: HashSet::default(), rules: Vec::new(), varying_bytes: 0 };
    let mut fingerprints = Fingerprints::default();
    let shown = entries.iter().take(MAX_RESULTS);
    let results = Vec::from_iter(shown.map_while(|entry| run.result(entry, &fingerprints.next(entry))));
    for verdict in report.judgement().iter().flat_map(|judgement| judgement.all()) {
        if run.rules.len() < MAX_RESULTS && run.varying_bytes < MAX_VARYING_BYTES {
            run.describe(verdict.rule.name(), Some(verdict));
        }
    }
    let left_out = total - results.len();
    let notice = (left_out > 0).then(|| {
        let rows = counted(left_out, "row is", "rows are");
        let text = format!("{rows} left out, to stay within GitHub's limits; --format csv lists every row");
        json!({ "level": "warning", "message": { "text": text } })
    });
    let (version, exit_code) = (env!("CARGO_PKG_VERSION"), report.outcome().exit_code());
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": report.tool(), "semanticVersion": version, "rules": run.rules } },
            "invocations": [{
                // GitHub refuses the log of a run that did not succeed, and with it the results that say what is wrong.
                "executionSuccessful": !matches!(report.body, Body::Fault(_)),
                "exitCode": exit_code,
                "exitCodeDescription": printable(&report.summary()),
                "toolExecutionNotifications": Vec::from_iter(notice),
            }],
            "properties": { "rowsLeftOut": left_out },
            "results": results,
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

struct SarifRun<'a> {
    report: &'a Report,
    named: HashSet<&'a str>,
    rules: Vec<Json>,
    varying_bytes: usize,
}

impl<'a> SarifRun<'a> {
    /// `None` once the file is full.
    fn result(&mut self, entry: &Remark<'a>, fingerprint: &str) -> Option<Json> {
        let (text, uri) = (plain(&entry.message), uri(self.report.rooted(entry.file)));
        self.varying_bytes += text.len() + uri.len() + fingerprint.len();
        if self.varying_bytes > MAX_VARYING_BYTES {
            return None;
        }
        self.describe(entry.name, entry.verdict);
        let mut result = json!({
            "ruleId": printable(entry.name),
            "level": match entry.level {
                Gravity::Error => "error",
                Gravity::Warning => "warning",
                Gravity::Standing => "note",
            },
            "message": { "text": text },
            "locations": [{
                "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": entry.line } },
            }],
            // GitHub computes `primaryLocationLineHash` from the line, and warns of each that differs.
            "partialFingerprints": { "gndKey/v1": fingerprint },
            "properties": { "verdict": entry.grade },
        });
        // With a baseline every result needs a state, and only a violation can be excused by one.
        if self.report.judgement().is_some_and(|judgement| judgement.baseline.is_some()) {
            let is_standing = entry.novelty == Some(Novelty::Standing);
            result["baselineState"] = json!(if is_standing { "unchanged" } else { "new" });
        }
        Some(result)
    }

    fn describe(&mut self, name: &'a str, verdict: Option<&Verdict>) {
        if !self.named.insert(name) {
            return;
        }
        let meaning = explain::meaning(name);
        let (description, help) = match verdict.map(|verdict| &verdict.rule) {
            Some(rule) => (&rule.statement[..], rule.remedy.as_deref().unwrap_or(&rule.statement)),
            None => {
                meaning.as_deref().map_or(("the run as a whole", "see the log of the run"), |it| (it, it))
            }
        };
        let text =
            |text: &str| json!({ "text": shortened(&plain(&printable(text.trim_end())), DESCRIPTION_CHARS) });
        let rule = json!({
            "id": printable(name),
            "name": shortened(&printable(name), NAME_CHARS),
            "shortDescription": text(description),
            "fullDescription": text(description),
            "help": text(help),
            "defaultConfiguration": { "level": if verdict.is_none_or(Verdict::must_hold) { "error" } else { "warning" } },
            "properties": { "tags": [verdict.map_or("input", |verdict| verdict.rule.kind)] },
        });
        self.varying_bytes += rule.to_string().len();
        self.rules.push(rule);
    }
}

/// In SARIF's plain text, braces are placeholders and `[text](target)` is a link.
fn plain(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
    } else {
        text
    }
}

fn uri(path: &str) -> String {
    let encoded = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_URIS);
    if Path::new(path).is_absolute() { format!("file:///{encoded}") } else { encoded.to_string() }
}
