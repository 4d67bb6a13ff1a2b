//! Snapshots: the keys and row counts of one day, for facts that cannot be read again as they were.

mod command;
mod keys;
mod owner;
mod prune;
mod read;
mod refresh;
mod window;

use std::collections::BTreeMap;
use std::io::{self, Write};

use gnd_core::ErrorCode;
use gnd_core::words::quoted;
use gnd_engine::{Finding, Reach, Reason, Status, renamed};
use gnd_facts::{FactsSpec, PerFacts, SourceError};
use gnd_rules::rule_file::PlannedRule;

pub(crate) use self::command::{Taking, take};
use super::listing::json_text;
use super::loaded::Loaded;
use super::reader::KnownBy;
use super::side::Side;
use crate::matching::Keying;

const HEADER: &str = "# gnd snapshot ";
/// Version 2 added the path of the rule file, the aggregates of groups, the reach of chains, windows, and the digests of rows without a key.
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
    /// How many rows there were, and in which window, by the name of the facts.
    rows: BTreeMap<String, (usize, Option<String>)>,
    /// The columns in the digests of rows, by the name of the facts.
    columns: BTreeMap<String, Vec<String>>,
    rules: BTreeMap<String, StoredRule>,
}

struct StoredRule {
    digest: String,
    /// That of the gnd that took its keys, which match as they did then.
    version: u64,
    /// The [digest](gnd_facts::FactsWindow::digest) of the window that its keys were found in.
    window: Option<String>,
    /// They are written back as they were spelt, so that no rewrite changes what they match.
    keys: Vec<String>,
    /// A row for each key, in their order, until some are dropped.
    finding: Finding,
    reach: Reach,
}

impl StoredRule {
    fn keying(&self) -> Keying {
        if self.version == 1 { Keying::Version1 } else { Keying::Current }
    }
}

fn error(message: impl Into<String>, help: &str) -> SourceError {
    SourceError::new(ErrorCode::BaselineSnapshot, message, help)
}

impl Snapshot {
    /// How many rows each of the facts had in today's window, where it says so.
    pub(super) fn rows_of(&self, loaded: &Loaded<'_>) -> PerFacts<Option<usize>> {
        let rows = |spec: &FactsSpec| {
            self.rows.get(&spec.name).filter(|(_, window)| *window == spec.window.digest()).map(|it| it.0)
        };
        loaded.file.facts.iter().map(rows).collect()
    }

    /// The columns that it knows the rows of each of the facts by, where it says so.
    pub(super) fn columns_of(&self, loaded: &Loaded<'_>) -> KnownBy {
        loaded.file.facts.iter().map(|spec| self.columns.get(&spec.name).cloned()).collect()
    }

    pub(super) fn keying(&self, rule: &PlannedRule) -> Keying {
        self.rules.get(&rule.name).map_or(Keying::Current, StoredRule::keying)
    }

    pub(super) fn reach(&self, rule: &PlannedRule) -> Reach {
        self.rules.get(&rule.name).map(|stored| stored.reach.clone()).unwrap_or_default()
    }

    /// Gives the keys of version 1 the names that their modules have today.
    pub(super) fn migrate(&mut self, loaded: &Loaded<'_>, head: &Side) {
        for rule in &loaded.file.rules {
            let Some(stored) = self.rules.get_mut(&rule.name).filter(|stored| stored.version == 1) else {
                continue;
            };
            let names = &head.reads[rule.facts].renames;
            stored.finding.parts.iter_mut().for_each(|part| part.rows = renamed(&part.rows, names));
        }
    }

    /// A column that the rule's rows were known by, and that its facts no longer have.
    fn lost_column(&self, rule: &PlannedRule, head: &Side) -> Option<&String> {
        let spec = &head.specs[rule.facts];
        let known_by = spec.digested_names();
        // In JSON, a column that no row mentions is only missing in each.
        let is_compared = rule.usage.is_known_by_all_cells
            && self.keying(rule) == Keying::Current
            && !head.reads[rule.facts].is_sparse;
        self.columns.get(&spec.name)?.iter().find(|name| is_compared && !known_by.contains(name))
    }

    /// What the rule found on that day.
    pub(super) fn finding(&self, rule: &PlannedRule, head: &Side) -> Finding {
        let why = match self.rules.get(&rule.name) {
            None => "the snapshot was taken without it".into(),
            Some(stored) if stored.digest != rule.digest => {
                "it has changed since the snapshot was taken".into()
            }
            Some(stored) => match self.lost_column(rule, head).filter(|_| !stored.keys.is_empty()) {
                Some(column) => format!(
                    "the snapshot knows its rows by all their cells, and the column {} is gone",
                    quoted(column)
                ),
                None => {
                    let mut finding = stored.finding.clone();
                    let are_of_other_rows = stored.has_another_window(rule);
                    finding
                        .parts
                        .iter_mut()
                        .for_each(|part| part.layout.aggregates.are_of_other_rows = are_of_other_rows);
                    return finding;
                }
            },
        };
        Finding::bare(Status::Unchecked { reason: Reason::NotInSnapshot, why: Some(why) })
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let within = |window: &Option<String>| {
            window.as_ref().map(|window| format!(" window {window}")).unwrap_or_default()
        };
        let facts = self
            .rows
            .iter()
            .map(|(name, (rows, window))| format!("facts {} {rows}{}", json_text(name), within(window)));
        let rule_file = self.rule_file.iter().filter(|_| self.version > 1);
        let mut lines: Vec<_> =
            facts.chain(rule_file.map(|path| format!("of {}", json_text(path)))).collect();
        for (facts, names) in &self.columns {
            let names: Vec<_> = names.iter().map(|name| json_text(name)).collect();
            lines.push(format!("columns {} [{}]", json_text(facts), names.join(",")));
        }
        for (name, StoredRule { digest, version, window, keys, .. }) in &self.rules {
            let name = json_text(name);
            let older = if *version < self.version { format!(" version {version}") } else { String::new() };
            lines.push(format!("rule {name} {digest}{older}{}", within(window)));
            lines.extend(keys.iter().map(|key| format!("key {name} {key}")));
        }
        lines.sort_unstable();
        lines.dedup();
        writeln!(out, "{HEADER}{}", self.version)?;
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "{LAST_LINE}")
    }
}
