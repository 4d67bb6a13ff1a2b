//! `gnd snapshot`.

use std::io::Read;
use std::path::{Path, PathBuf};

use gnd_console::{INTERNAL, Refusal, print, save};
use gnd_core::Pool;
use gnd_core::words::{counted, quoted};
use gnd_engine::{Novelty, Status, compare};
use gnd_report::Report;
use gnd_sources::Flaw;

use super::{HEADER, Lines, Snapshot};
use crate::load::Parsed;
use crate::pipeline::Job;
use crate::rule_file::earlier::shrinkages;
use crate::rule_file::head::Head;
use crate::rule_file::loaded::Loaded;

pub(crate) struct Taking {
    pub(crate) file: PathBuf,
    pub(crate) shrinks_only: bool,
}

/// A snapshot that is yet to be written, and what to say of it.
pub(crate) struct Taken {
    lines: Lines,
    notes: Vec<String>,
}

impl Taking {
    fn is_stdout(&self) -> bool {
        self.file == Path::new("-")
    }

    /// Only a snapshot is replaced, so that no slip can cost a table or a rule file.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let mut start = Vec::new();
        if self.file.is_file() {
            _ = std::fs::File::open(&self.file).and_then(|file| file.take(256).read_to_end(&mut start));
        }
        // Without its zeros, this much of UTF-16 reads as ASCII.
        start.retain(|&byte| byte != 0);
        let (start, file) = (String::from_utf8_lossy(&start), self.file.display());
        match () {
            () if self.is_stdout() && self.shrinks_only => {
                Err("--shrink-only needs the file to shrink".into())
            }
            () if self.file.is_dir() => Err(format!("-o needs a file, and {file} is a folder")),
            () if start.contains(HEADER) || HEADER.starts_with(start.trim()) => Ok(()),
            () => Err(format!("-o would replace {file}, which is no snapshot; name another file")),
        }
    }

    /// Returns the lines to print.
    pub(crate) fn write(&self, Taken { mut lines, mut notes }: Taken) -> Result<Vec<String>, Refusal> {
        if self.is_stdout() {
            return print(|out| lines.write(out)).map(|()| Vec::new());
        }
        let file = self.file.display();
        save(&self.file, |out| lines.write(out))
            .map_err(|error| Refusal::new(INTERNAL, format!("cannot write {file}: {error}; check -o")))?;
        let (keys, rules) = (counted(lines.keys, "key", "keys"), counted(lines.rules, "rule", "rules"));
        notes.insert(0, format!("wrote {file} with {keys} of {rules}"));
        Ok(notes)
    }
}

pub(crate) fn take(job: &Job, taking: &Taking, report: &mut Report) -> Option<Taken> {
    let (parsed, mut pool) = (Parsed::new(job), Pool::default());
    let refuse = |report: &mut Report, message: String, help: &str| {
        report
            .issues
            .error(Flaw::new("baseline:snapshot", message, help).into_issue(&report.request.model, "$"));
        None
    };
    if !crate::rule_file::is_meant(job, parsed.as_ref().ok()) {
        return refuse(
            report,
            "this is a model, and snapshots are for rule files".into(),
            "keep a copy of the population as its base",
        );
    }
    let loaded = Loaded::new(job, parsed, report)?;
    let earlier = taking.shrinks_only.then(|| Snapshot::read(&taking.file, &job.limits, &mut pool));
    let earlier = earlier.transpose().map_err(|issues| report.issues.extend(issues)).ok()?;
    let head = Head::read(job, &loaded, &mut pool, report)?;
    if let Some(why) = head.unparsed.iter().flatten().next() {
        return refuse(report, format!("no snapshot was written, since {why}"), "mend that, or `exclude` it");
    }
    if let Some((earlier, _)) = earlier {
        return Some(shrunk(job, &loaded, &head, &earlier, &mut pool, report));
    }
    let (mut lines, mut notes) = (Lines::default(), Vec::new());
    loaded
        .file
        .facts
        .iter()
        .zip(&head.state.sifted)
        .for_each(|(spec, read)| lines.facts(&spec.name, read.rows));
    let rules: Vec<_> = loaded.file.rules.iter().filter(|rule| rule.has_baseline).collect();
    let mut side = head.state.side(&loaded, &mut pool);
    let plans: Vec<_> = rules.iter().map(|rule| rule.for_base(&mut side)).collect();
    for (rule, finding) in rules.iter().zip(head.state.judge(job, plans.iter().collect(), &mut pool).1) {
        if let Status::Unchecked { reason, .. } = finding.status {
            let message = format!(
                "no snapshot was written, since {} could not be decided ({})",
                quoted(&rule.name),
                reason.code()
            );
            return refuse(report, message, "`gnd check` says why");
        }
        notes.extend((finding.subjects == 0).then(|| format!("note: {} had nothing to judge", rule.name)));
        lines.rule(&rule.name, &rule.digest, &finding, &pool, || true);
    }
    Some(Taken { lines, notes })
}

/// A key is dropped only by a rule that was judged today, so a table that came empty costs none.
fn shrunk(
    job: &Job,
    loaded: &Loaded,
    head: &Head,
    earlier: &Snapshot,
    pool: &mut Pool,
    report: &mut Report,
) -> Taken {
    let (mut lines, mut notes, mut dropped) = (Lines::default(), Vec::new(), 0);
    let before = earlier.rows_of(loaded);
    let shrinkages = shrinkages(&before, &head.state, loaded, &mut report.issues);
    for (at, spec) in loaded.file.facts.iter().enumerate() {
        let now = head.state.sifted[at].rows;
        lines.facts(&spec.name, if now == 0 || shrinkages[at].is_some() { before[at] } else { now });
    }
    let judged = head.judge(job, loaded, &shrinkages, pool);
    for (rule, (_, finding)) in loaded.file.rules.iter().zip(&judged).filter(|(rule, _)| rule.has_baseline) {
        let Some(stored) = earlier.rules.get(&rule.name) else {
            notes.push(format!(
                "note: {} is not in the snapshot; without --shrink-only it would be added",
                rule.name
            ));
            continue;
        };
        let why_kept = match finding.status {
            _ if stored.digest != rule.digest => "has changed",
            Status::Vacuous { .. } => "is vacuous",
            Status::Unchecked { .. } => "is unchecked",
            _ => {
                let comparison = compare(finding, &stored.finding);
                let mut marks = comparison.rows.iter().flatten().chain(&comparison.novelty);
                lines.rule(&rule.name, &rule.digest, finding, pool, || {
                    marks.next() == Some(&Novelty::Standing)
                });
                dropped += comparison.resolved;
                continue;
            }
        };
        notes.push(format!("note: {} {why_kept}, so its keys are kept", rule.name));
        lines.rule(&rule.name, &stored.digest, &stored.finding, pool, || true);
    }
    for (name, stored) in &earlier.rules {
        if !loaded.file.rules.iter().any(|rule| rule.has_baseline && rule.name == *name) {
            let keys = counted(super::keys::spelt(&stored.finding, pool).count(), "key", "keys");
            notes.push(format!(
                "note: the rule file no longer has a baseline for {name}, which was dropped with its {keys}"
            ));
        }
    }
    notes.insert(0, format!("dropped {}", counted(dropped, "resolved key", "resolved keys")));
    Taken { lines, notes }
}
