//! The public interface. It is promised, so it stays small.

use std::path::PathBuf;

use gnd_report::{Format, Options, Resolved, json, text};

use crate::job::Job;
use crate::pipeline;

/// A check of the facts that a rule file names, or of one population against a model.
#[derive(Clone, Debug)]
#[must_use = "a check does nothing until it is run"]
pub struct Check(Job);

impl Check {
    /// Names a model and its population, or a rule file and the folder that its paths are relative to.
    pub fn new(model: impl Into<PathBuf>, population: impl Into<PathBuf>) -> Self {
        Self(Job { population: Some(population.into()), ..Job::new(model.into()) })
    }

    /// Names a rule file, whose paths are relative to its own folder.
    pub fn rule_file(path: impl Into<PathBuf>) -> Self {
        Self(Job::new(path.into()))
    }

    /// Marks each violation as new or standing against an earlier population or folder, or against `git:REV`.
    /// Only new ones fail.
    pub fn baseline(self, base: impl Into<PathBuf>) -> Self {
        Self(Job { baseline: Some(base.into()), ..self.0 })
    }

    /// Accepts a snapshot that holds resolved keys.
    pub fn allow_resolved(self, allow_resolved: bool) -> Self {
        Self(Job { resolved: if allow_resolved { Resolved::Allow } else { Resolved::Fail }, ..self.0 })
    }

    /// Writes report version 15, in which each verdict names its rule. A baseline implies it.
    pub fn rule_ids(self, rule_ids: bool) -> Self {
        Self(Job { rule_ids, ..self.0 })
    }

    /// Accepts a run whose only shortfall is vacuous rules. Implies [`rule_ids`](Self::rule_ids).
    pub fn allow_vacuous(self, allow_vacuous: bool) -> Self {
        Self(Job { allow_vacuous, ..self.0 })
    }

    /// Calls a guarded rule vacuous if its atoms each match a fact, but never together.
    pub fn strict(self, strict: bool) -> Self {
        Self(Job { strict, ..self.0 })
    }

    /// Shows the values that the model's `redact` would hide.
    pub fn unredacted(self, unredacted: bool) -> Self {
        Self(Job { unredacted, ..self.0 })
    }

    /// Reads the files and judges every rule. A bad file gives a report too, with exit code 3.
    pub fn run(&self) -> Report {
        Report(pipeline::run(&self.0))
    }
}

/// What a [`Check`] found.
#[derive(Debug)]
#[must_use = "a failed check is only a report with another exit code"]
pub struct Report(gnd_report::Report);

impl Report {
    /// The exit code of the command: 0 accepted, 1 violated, 2 vacuous, 3 bad input, 4 undecided, 70 a fault
    /// in gnd.
    pub fn exit_code(&self) -> u8 {
        self.0.outcome().exit_code()
    }

    /// What `--format json` prints.
    pub fn to_json(&self) -> String {
        written(|out| json::write(&self.0, out))
    }

    /// What the command prints: errors and warnings about the files, then the verdicts.
    pub fn to_text(&self) -> String {
        written(|out| {
            text::write_issues(&self.0, false, out)?;
            Format::Text.write(&self.0, Options::default(), out)
        })
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    _ = write(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
