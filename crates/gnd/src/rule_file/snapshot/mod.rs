//! Snapshots: the keys and row counts of one day, for facts that cannot be read again as they were.

mod command;
mod keys;
mod owner;
mod prune;
mod read;
mod refresh;

use std::collections::BTreeMap;
use std::io::{self, Write};

use gnd_engine::{Finding, Reason, Status};
use gnd_rules::rule_file::Declared;
use gnd_sources::Flaw;

pub(crate) use self::command::{Taking, take};
use super::listing::json_text;
use super::loaded::Loaded;

const HEADER: &str = "# gnd snapshot ";
/// Version 2 added the path of the rule file, and the figures of groups.
const VERSION: u64 = 2;
/// It sorts after every other line.
const LAST_LINE: &str = "the end";

#[derive(Default)]
pub(super) struct Snapshot {
    /// That of the file. Dropping keys leaves it as it is.
    version: u64,
    /// Of the bytes that were read.
    sha256: String,
    /// The path of its rule file, from its own folder.
    rule_file: Option<String>,
    /// By the name of the facts.
    rows: BTreeMap<String, usize>,
    rules: BTreeMap<String, Stored>,
}

struct Stored {
    digest: String,
    /// That of the gnd that took its keys, which match as they did then.
    version: u64,
    /// They are written back as they were spelt, so that no rewrite changes what they match.
    keys: Vec<String>,
    /// A row for each key, in their order, until some are dropped.
    finding: Finding,
}

fn flaw(message: impl Into<String>, help: &str) -> Flaw {
    Flaw::new("baseline:snapshot", message, help)
}

impl Snapshot {
    /// How many rows each of the facts had, where it says so.
    pub(super) fn rows_of(&self, loaded: &Loaded) -> Vec<Option<usize>> {
        loaded.file.facts.iter().map(|spec| self.rows.get(&spec.name).copied()).collect()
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

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let facts = self.rows.iter().map(|(name, rows)| format!("facts {} {rows}", json_text(name)));
        let rule_file = self.rule_file.iter().filter(|_| self.version > 1);
        let mut lines: Vec<_> =
            facts.chain(rule_file.map(|path| format!("of {}", json_text(path)))).collect();
        for (name, Stored { digest, version, keys, .. }) in &self.rules {
            let name = json_text(name);
            let older = if *version < self.version { format!(" version {version}") } else { String::new() };
            lines.push(format!("rule {name} {digest}{older}"));
            lines.extend(keys.iter().map(|key| format!("key {name} {key}")));
        }
        lines.sort_unstable();
        lines.dedup();
        writeln!(out, "{HEADER}{}", self.version)?;
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "{LAST_LINE}")
    }
}
