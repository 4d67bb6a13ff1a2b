//! Snapshots: the keys and row counts of one day, for facts that cannot be read again as they were.

mod command;
mod keys;
mod read;

use std::collections::BTreeMap;
use std::io::{self, Write};

use gnd_core::Pool;
use gnd_engine::{Finding, Reason, Status};
use gnd_rules::rule_file::Declared;

pub(crate) use self::command::{Taking, take};
use super::listing::json_text;
use super::loaded::Loaded;

const HEADER: &str = "# gnd snapshot ";
const VERSION: u32 = 1;
/// It sorts after every other line.
const LAST_LINE: &str = "the end";

#[derive(Default)]
pub(super) struct Snapshot {
    /// By the name of the facts.
    rows: BTreeMap<String, usize>,
    rules: BTreeMap<String, Stored>,
}

struct Stored {
    digest: String,
    finding: Finding,
}

impl Snapshot {
    /// How many rows each of the facts had.
    pub(super) fn rows_of(&self, loaded: &Loaded) -> Vec<usize> {
        loaded.file.facts.iter().map(|spec| self.rows.get(&spec.name).copied().unwrap_or(0)).collect()
    }

    /// What the rule found on that day.
    pub(super) fn finding(&self, rule: &Declared) -> Finding {
        let why = match self.rules.get(&rule.name) {
            Some(stored) if stored.digest == rule.digest => return stored.finding.clone(),
            Some(_) => "it has changed since the snapshot was taken",
            None => "the snapshot was taken without it",
        };
        let status = Status::Unchecked { reason: Reason::NotInSnapshot, why: Some(why.into()) };
        Finding { status, subjects: 0, parts: Vec::new() }
    }
}

/// A snapshot that is being written.
#[derive(Default)]
struct Lines {
    lines: Vec<String>,
    keys: usize,
    rules: usize,
}

impl Lines {
    fn facts(&mut self, name: &str, rows: usize) {
        self.lines.push(format!("facts {} {rows}", json_text(name)));
    }

    /// `is_kept` is asked of each key in turn.
    fn rule(
        &mut self,
        name: &str,
        digest: &str,
        finding: &Finding,
        pool: &Pool,
        mut is_kept: impl FnMut() -> bool,
    ) {
        let (name, before) = (json_text(name), self.lines.len());
        self.lines
            .extend(keys::spelt(finding, pool).filter(|_| is_kept()).map(|key| format!("key {name} {key}")));
        (self.keys, self.rules) = (self.keys + self.lines.len() - before, self.rules + 1);
        self.lines.push(format!("rule {name} {digest}"));
    }

    fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.lines.sort_unstable();
        self.lines.dedup();
        writeln!(out, "{HEADER}{VERSION}")?;
        self.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "{LAST_LINE}")
    }
}
