//! `gnd snapshot`.

use std::io::Read;
use std::path::{Path, PathBuf};

use gnd_console::{INTERNAL, Refusal, print, save};
use gnd_core::words::{counted, quoted};
use gnd_core::{Diagnostic, ErrorCode, Issues, Pool, lossy_text};
use gnd_facts::PerFacts;
use gnd_imports::Scanner;
use gnd_report::{Escape, Report, defused};
use gnd_rules::rule_file::PlannedRule;

use super::refresh::Refresh;
use super::{HEADER, Snapshot, error, owner};
use crate::job::Job;
use crate::job::Parsed;
use crate::rule_file::loaded::Loaded;

pub(crate) struct Taking {
    pub(crate) file: PathBuf,
    pub(crate) shrinks_only: bool,
    /// The rules to refresh. Without any, all are.
    pub(crate) only: Vec<String>,
    pub(crate) is_forced: bool,
}

/// A snapshot that is yet to be written, and what to say of it.
pub(crate) struct Taken {
    pub(super) snapshot: Snapshot,
    pub(super) notes: Vec<String>,
}

impl Taking {
    fn is_stdout(&self) -> bool {
        self.file == Path::new("-")
    }

    /// Whether it is of every rule. If not, the keys of the others are kept.
    pub(super) fn is_whole(&self, loaded: &Loaded<'_>) -> bool {
        self.only.is_empty() && loaded.file.left_out.is_empty()
    }

    pub(super) fn covers(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| only == name)
    }

    /// Only a snapshot is replaced, so that no slip can cost a table or a rule file.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let mut start = Vec::new();
        if self.file.is_file() {
            _ = std::fs::File::open(&self.file).and_then(|file| file.take(256).read_to_end(&mut start));
        }
        let start = lossy_text(&start);
        let file = self.file.display();
        match () {
            () if self.is_stdout() && self.shrinks_only => {
                Err("--shrink-only needs the file to shrink".into())
            }
            () if self.is_stdout() && !self.only.is_empty() => Err("--rule needs the file to refresh".into()),
            () if self.file.is_dir() => Err(format!("-o needs a file, and {file} is a folder")),
            () if start.contains(HEADER) || HEADER.starts_with(start.trim()) => Ok(()),
            () => Err(format!("-o would replace {file}, which is no snapshot; name another file")),
        }
    }

    /// Returns the lines to print.
    pub(crate) fn write(&self, Taken { snapshot, mut notes }: Taken) -> Result<Vec<String>, Refusal> {
        if self.is_stdout() {
            return print(|out| defused(out, Escape::Json, |out| snapshot.write(out))).map(|()| Vec::new());
        }
        let file = self.file.display();
        save(&self.file, |out| snapshot.write(out))
            .map_err(|error| Refusal::new(INTERNAL, format!("cannot write {file}: {error}; check -o")))?;
        let keys = counted(snapshot.rules.values().map(|stored| stored.keys.len()).sum(), "key", "keys");
        let rules = counted(snapshot.rules.len(), "rule", "rules");
        notes.insert(0, format!("wrote {file} with {keys} of {rules}"));
        Ok(notes)
    }

    /// The file that is to be replaced, or else a snapshot that holds nothing.
    fn earlier(&self, job: &Job, loaded: &Loaded<'_>, pool: &mut Pool) -> Result<Snapshot, Issues> {
        let is_kept = !self.is_whole(loaded) && !self.is_stdout() && self.file.is_file();
        let earlier = if self.shrinks_only || !self.only.is_empty() || is_kept {
            Snapshot::read(&self.file, &job.limits, pool)?.0
        } else if self.is_stdout() || !self.file.is_file() {
            Snapshot::default()
        } else {
            match Snapshot::salvage(&self.file, &job.limits, pool) {
                Err(_) if self.is_forced => Snapshot::default(),
                salvaged => salvaged?,
            }
        };
        if !self.is_forced {
            let help = "name another file with -o, or replace its keys with --force";
            owner::refuse_another(&earlier, &self.file, &job.model, &loaded.file, help)?;
        }
        Ok(earlier)
    }

    /// The rules that are to be stored.
    fn rules<'l>(&self, loaded: &'l Loaded<'_>) -> Result<Vec<&'l PlannedRule>, Issues> {
        let refusal = |name: &String| match loaded.rule(name) {
            Ok(rule) if rule.has_baseline => None,
            Ok(_) => {
                let message = format!("{} has no baseline, so no snapshot holds it", quoted(name));
                Some(Diagnostic::error(ErrorCode::RulesName, None, message).help("give it `baseline: true`"))
            }
            Err(unknown) => Some(*unknown),
        };
        loaded.placed(self.only.iter().filter_map(refusal)).into_result()?;
        Ok(loaded.file.rules.iter().filter(|rule| rule.has_baseline && self.covers(&rule.name)).collect())
    }
}

pub(super) fn refusal(job: &Job, message: String, help: &str) -> Issues {
    error(message, help).into_issue(&job.model.display().to_string(), "$").into()
}

pub(crate) fn take(job: &Job, taking: &Taking, report: &mut Report) -> Option<Taken> {
    let job = &Job { takes_a_snapshot: true, ..job.clone() };
    let parsed = Parsed::new(job);
    if !crate::rule_file::is_meant(job, parsed.as_ref().ok()) {
        let message = "this is a model, and snapshots are for rule files".into();
        report.issues.extend(refusal(job, message, "keep a copy of the population as its base"));
        return None;
    }
    let loaded = &Loaded::new(job, parsed, report)?;
    let mut pool = Pool::default();
    let rules = report.issues.take(taking.rules(loaded))?;
    let mut earlier = report.issues.take(taking.earlier(job, loaded, &mut pool))?;
    // Keys that stay must stay comparable. A whole snapshot starts afresh, with today's columns.
    let is_whole = !taking.shrinks_only && taking.is_whole(loaded);
    let in_base = if is_whole { PerFacts::new() } else { earlier.columns_of(loaded) };
    let scanner = Scanner::new(&loaded.folder, job.limits, false);
    let head = loaded
        .head(&scanner, &in_base, &earlier.windows(loaded), &mut pool, report)
        .filter(|_| report.issues.error_total == 0)?;
    earlier.migrate(loaded, &head);
    let taken = Taken { snapshot: earlier, notes: Vec::new() };
    let refresh = Refresh { taking, loaded, rules, head, pool, taken };
    report.issues.take(refresh.run())
}
