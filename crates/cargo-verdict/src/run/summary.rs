//! What the records of one run show.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitStatus;

use gnd_core::words::{counted, listed, loggable};

use super::watch::Ended;
use crate::manifest::Ending;
use crate::record::{self, Outcome, Scope, each_line, unescaped};

/// For the scope, executable and label of a skip, what it was skipped on.
pub(super) type Reasons = BTreeMap<[String; 3], BTreeSet<String>>;

/// A record has no field for these, so the library writes them to a file of their own.
pub(super) fn reasons(path: &Path) -> Reasons {
    let mut reasons = Reasons::new();
    _ = each_line(path, |line| {
        if let [_, scope, executable, label, on] = line.split('\t').collect::<Vec<_>>()[..] {
            let skip = [scope, executable, label].map(|field| unescaped(field).into());
            reasons.entry(skip).or_default().insert(unescaped(on).into());
        }
        Ok(())
    });
    reasons
}

pub(super) struct Summary {
    /// Each file's name, and its digest.
    pub(super) records: Vec<[String; 2]>,
    evaluated: usize,
    skipped: Vec<String>,
    failed: Vec<String>,
    stopped: Vec<String>,
    malformed: Vec<String>,
    status: ExitStatus,
}

impl Summary {
    pub(super) fn new(folder: &Path, names: Vec<String>, reasons: &Reasons, ended: Ended) -> Self {
        let (records, evaluated, skipped, failed, stopped, malformed) = Default::default();
        let mut summary =
            Self { records, evaluated, skipped, failed, stopped, malformed, status: ended.status };
        names.into_iter().for_each(|name| summary.add(folder, name, reasons));
        summary.stopped.extend(ended.stops);
        summary
    }

    fn add(&mut self, folder: &Path, name: String, reasons: &Reasons) {
        let skip = |scope: Scope, executable: &str, label: &str| {
            let on = reasons.get(&[scope.word(), executable, label].map(Into::into));
            let on = on.map(|on| format!(": on {}", listed(on, "and"))).unwrap_or_default();
            format!("{executable}: {label} ({}{on})", scope.word())
        };
        let (path, mut evaluated, mut last) = (folder.join(&name), 0, String::new());
        let record = record::read(&path, |claim| {
            claim.label.clone_into(&mut last);
            match claim.outcome {
                Outcome::Held => {}
                Outcome::Failed => self.failed.push(format!("{}: {}", claim.executable, claim.label)),
                Outcome::Skipped(scope) => {
                    return self.skipped.push(skip(scope, claim.executable, claim.label));
                }
            }
            evaluated += 1;
        });
        self.records.push([name, record.as_ref().map_or("-".into(), record::Record::digest)]);
        match record {
            Err(cause) => self.malformed.push(cause),
            Ok(record) if record.has_end && !record.is_torn => self.evaluated += evaluated,
            Ok(record) => {
                let when =
                    if record.lines > 1 { format!("after \"{last}\"") } else { "before any claim".into() };
                let test = record.executable.unwrap_or_else(|| path.display().to_string());
                self.stopped.push(format!("{test}: its record has no end; it stopped {when}"));
            }
        }
    }

    pub(super) fn ending(&self) -> Ending {
        match () {
            () if !self.stopped.is_empty() => Ending::StoppedEarly,
            () if self.status.success() && self.failed.is_empty() && self.malformed.is_empty() => {
                Ending::Passed
            }
            () => Ending::Failed,
        }
    }

    /// The exit code, and the reason for it.
    pub(super) fn conclusion(&self) -> (u8, String) {
        match self.ending() {
            _ if !self.malformed.is_empty() => (3, "a record is malformed, so the run shows nothing".into()),
            Ending::StoppedEarly => (4, "the run stopped early, so some claims were never reached".into()),
            Ending::Failed if self.status.success() => {
                (1, "the run finished with failures, although the test command exited with 0".into())
            }
            Ending::Failed if self.records.is_empty() => {
                (1, format!("the test command failed, and no claim was made ({})", self.status))
            }
            Ending::Failed => (1, format!("the run finished with failures ({})", self.status)),
            Ending::Passed if self.records.is_empty() => (
                2,
                "no claim was evaluated: no test that uses `verdict` ran; check the command's filters".into(),
            ),
            Ending::Passed if self.evaluated == 0 => (2, "no claim was evaluated: each was skipped".into()),
            Ending::Passed => (0, "the run passed".into()),
        }
    }

    pub(super) fn write(&self, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |text: &str| writeln!(out, "{}", loggable(text));
        line("")?;
        for (heading, items) in [
            ("SKIPPED", &self.skipped),
            ("FAILED", &self.failed),
            ("STOPPED EARLY", &self.stopped),
            ("MALFORMED", &self.malformed),
        ] {
            items.first().map_or(Ok(()), |_| line(heading))?;
            items.iter().try_for_each(|item| line(&format!("  {item}")))?;
        }
        line(&format!(
            "verdict: {} evaluated, {} failed, {} skipped; {} in {}",
            counted(self.evaluated, "claim", "claims"),
            self.failed.len(),
            self.skipped.len(),
            counted(self.records.len(), "record", "records"),
            folder.display()
        ))?;
        line(&format!("verdict: {}", self.conclusion().1))
    }
}
