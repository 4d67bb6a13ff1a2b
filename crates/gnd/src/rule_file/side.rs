//! One side of a comparison. Today's folder, an earlier one and a commit are all read and judged here.

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, ErrorCode, Facts, Issues, Pool, Stored, TableId};
use gnd_engine::{BoundRule, Finding, Settings, World, judge_all};
use gnd_facts::{Answers, ColumnId, FactsRead, FactsSpec, PerFacts, Pushdown, ReadLog};
use gnd_imports::Scanner;
use gnd_rules::rule_file::{Matches, PlannedRule};
use gnd_sources::store::Store;

use super::loaded::{Loaded, issue};
use super::own_base::is_shared;
use super::sources::Sources;
use super::spellings::compared_columns;

/// For each of the facts, the columns that the other side knows its rows by, where that is known.
pub(super) type KnownBy = PerFacts<Option<Vec<String>>>;

pub(super) struct Side {
    /// With the columns that their rows are known by.
    pub(super) specs: PerFacts<FactsSpec>,
    pub(super) reads: PerFacts<FactsRead>,
    pub(super) world: World,
    pub(super) log: ReadLog,
    answers: Answers,
}

#[derive(Clone, Copy)]
pub(super) enum Vantage<'r> {
    Head {
        in_base: &'r KnownBy,
    },
    /// What a base lacks is a warning, and leaves those facts empty.
    Base {
        head: &'r Side,
    },
}

/// A side while it is read.
pub(super) struct SideReader<'r, 'a> {
    pub(super) loaded: &'r Loaded<'r>,
    pub(super) sources: Sources<'a>,
    pub(super) vantage: Vantage<'r>,
    pub(super) pool: &'r mut Pool,
    pub(super) issues: &'r mut Issues,
}

impl SideReader<'_, '_> {
    pub(super) fn read(mut self) -> Option<Side> {
        let file = &self.loaded.file;
        let offered = file.pushdowns();
        let mut specs = file.facts.clone();
        let mut reads: PerFacts<Option<FactsRead>> = specs.iter().map(|_| None).collect();
        let (local, remote): (Vec<_>, Vec<_>) = specs.keys().partition(|&id| specs[id].database().is_none());
        local.into_iter().for_each(|id| reads[id] = self.facts(&mut specs[id], &offered));
        // A column that leaves its dates open reads them as the column that it is compared with does.
        let is_head = matches!(self.vantage, Vantage::Head { .. });
        for [own, other] in compared_columns(self.loaded).filter(|_| is_head) {
            let spelling =
                |(facts, column): (TableId, ColumnId)| reads[facts].as_ref()?.spellings.get(column);
            if let Some(order) = spelling(other).and_then(|it| it.day_order)
                && spelling(own).is_some_and(|it| it.open_date.is_some())
            {
                specs[own.0].columns[own.1].day_order = Some(order);
                specs[own.0].digested.clear();
                reads[own.0] = self.facts(&mut specs[own.0], &offered);
            }
        }
        // These come last, so that no transaction stays open while files are read.
        remote.into_iter().for_each(|id| reads[id] = self.facts(&mut specs[id], &offered));
        let mut reads = reads.into_iter().collect::<Option<PerFacts<_>>>()?;
        let mut answers = Answers::default();
        for source in self.sources.all() {
            let answered = source.answer(&offered, &specs, &mut reads, self.pool);
            answers.extend(self.issues.take(answered.map_err(|(facts, found)| issue(&specs[facts], found)))?);
        }
        let stored =
            |read: &FactsRead| Stored { rows: read.rows.clone(), complete: true, ..Stored::default() };
        let world = World::from(Facts(reads.iter().map(stored).collect()));
        Some(Side { specs, reads, world, log: self.sources.log, answers })
    }

    /// Reads one of the facts, and gives `spec` the columns that its rows are known by.
    pub(super) fn facts(&mut self, spec: &mut FactsSpec, offered: &[&Pushdown]) -> Option<FactsRead> {
        let loaded = self.loaded;
        let (shared, stage) = match self.vantage {
            Vantage::Head { in_base } => (in_base.get(spec.id).cloned().flatten(), ""),
            Vantage::Base { .. } if spec.database().is_some() => {
                return Some(self.lacking(spec, None, "a database cannot be read as it was"));
            }
            Vantage::Base { .. } if is_shared(&spec.path, &loaded.folder, self.sources.store) => {
                return Some(self.lacking(spec, None, "this path leads to the same files from the base"));
            }
            Vantage::Base { head } => {
                // Rows that were added since may be the ones that settle a column.
                let spellings = spec.columns.iter_mut().zip(&head.reads[spec.id].spellings);
                spellings.for_each(|(column, spelling)| column.day_order = spelling.day_order);
                (Some(head.specs[spec.id].digested_names()), " in the base")
            }
        };
        loaded.job.progress.stage(&format!("reading {}{stage}", spec.name));
        let named = spec.clone();
        let read = self.sources.digestible(spec).and_then(|names| {
            *spec = spec.digesting(&names.unwrap_or_default(), shared.as_deref());
            self.sources.read(spec, offered, self.pool, self.issues)
        });
        let read = match (read, self.vantage) {
            (Ok(read), _) => read,
            (Err((_, error)), Vantage::Base { .. }) if error.code == ErrorCode::FactsUnknownPart => None,
            (Err(found), _) => {
                // A connection that failed is reported for the first of its tables.
                let is_repeated =
                    |known: &gnd_core::Issue| known.file == found.0 && known.message == found.1.message;
                if spec.database().is_none() || !self.issues.errors.iter().any(is_repeated) {
                    self.issues.error(issue(spec, found));
                }
                return None;
            }
        };
        let lack = match (&read, self.vantage) {
            (_, Vantage::Head { .. }) => {
                return self.issues.take(loaded.require(&named, read, self.sources.store));
            }
            (None, _) => format!("the base lacks {}", self.sources.store.shown(&spec.path)),
            (Some(FactsRead { absent, .. }), _) if absent.is_empty() => return read,
            (Some(FactsRead { absent, place, .. }), _) => {
                let names = listed(absent.iter().map(|&at| quoted(&spec.columns[at].name)), "and");
                format!("{place} lacks {}", names)
            }
        };
        Some(self.lacking(spec, read, &lack))
    }

    /// Warns of `what` a base lacks of some facts, and returns what it has.
    fn lacking(&mut self, spec: &FactsSpec, read: Option<FactsRead>, what: &str) -> FactsRead {
        let help = match spec.database() {
            Some(_) => "write a snapshot with `gnd snapshot -o FILE`, and give that to --baseline",
            None => "if that is not expected, check the path and --baseline",
        };
        let message = format!("{what}, so the violations there are all new");
        let warning = [Diagnostic::warning(ErrorCode::BaselineLacks, spec.path_span, message).help(help)];
        self.issues.extend(self.loaded.placed(warning));
        read.unwrap_or_else(|| FactsRead::empty(spec, Vec::new()))
    }
}

impl Loaded<'_> {
    /// For a command that looks at some of today's facts, and judges no rule.
    pub(super) fn with_reader<T>(
        &self,
        pool: &mut Pool,
        issues: &mut Issues,
        read: impl FnOnce(&mut SideReader<'_, '_>) -> T,
    ) -> T {
        let store = Store::Folder(self.folder.clone());
        let scanner = Scanner::new(&self.folder, self.job.limits, false);
        let sources = Sources::new(self.job, &store, &scanner, false);
        let vantage = Vantage::Head { in_base: &KnownBy::new() };
        read(&mut SideReader { loaded: self, sources, vantage, pool, issues })
    }
}

impl Side {
    pub(super) fn bind<'r>(&self, rule: &'r PlannedRule, pool: &mut Pool) -> (BoundRule<'r>, Matches) {
        let answer = self.answers.get(&rule.name).cloned().unwrap_or_default();
        rule.bind(answer, &self.specs[rule.facts], &self.reads[rule.facts], &self.world, pool)
    }

    /// Keys are taken whatever a rule's preconditions.
    pub(super) fn bind_for_keys<'r>(&self, rule: &'r PlannedRule, pool: &mut Pool) -> BoundRule<'r> {
        BoundRule { preconditions: Vec::new(), ..self.bind(rule, pool).0 }
    }

    pub(super) fn judge(&self, loaded: &Loaded<'_>, rules: &[BoundRule<'_>], pool: &Pool) -> Vec<Finding> {
        let join_rows = loaded.job.limits.join_rows;
        judge_all(rules, &self.world, pool, Settings { strict: false, join_rows })
    }
}
