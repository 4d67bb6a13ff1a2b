//! Reads one side of a comparison: its facts and subqueries in their order, and then what the sources make of the plans.

use foldhash::HashSet;
use gnd_core::memory::Work;
use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostic, ErrorCode, Issue, Issues, Pool, TableId};
use gnd_facts::{ColumnId, FactsRead, FactsSpec, Found, PerFacts, Pushdown};
use gnd_imports::Scanner;
use gnd_rules::rule_file::{PlannedRule, ReadStep, subquery_value};
use gnd_sources::store::{STDIN, Store};

use super::loaded::Loaded;
use super::own_base::is_shared;
use super::side::Side;
use super::sources::Sources;
use super::spellings::compared_columns;

/// For each of the facts, the columns that the other side knows its rows by, where that is known.
pub(super) type KnownBy = PerFacts<Option<Vec<String>>>;

/// The facts whose files are the same in the head and the base, with the path and the digest of each.
pub(super) type Unchanged = foldhash::HashMap<TableId, Vec<(String, String)>>;

#[derive(Clone, Copy)]
pub(super) enum Vantage<'r> {
    /// What the head lacks is an error, but the rules that do not read it are judged.
    Head { in_base: &'r KnownBy },
    /// What a base lacks is a warning, and leaves those facts empty.
    Base { head: &'r Side, unchanged: &'r Unchanged },
}

/// Why some facts were not read. The issues say it too.
pub(super) enum Unread {
    Missing,
    /// Nothing can be judged.
    Faulty,
}

pub(super) struct SideReader<'r, 'a> {
    pub(super) loaded: &'r Loaded<'r>,
    pub(super) sources: Sources<'a>,
    pub(super) vantage: Vantage<'r>,
    pub(super) pool: &'r mut Pool,
    pub(super) issues: &'r mut Issues,
}

impl SideReader<'_, '_> {
    /// `more` are plans to run beside those of the rules.
    pub(super) fn read(mut self, more: &[&Pushdown]) -> Option<Side> {
        let file = &self.loaded.file;
        let plans = [&file.pushdowns(), more].concat();
        let offered = Vec::from_iter(plans.iter().copied().chain(&file.subqueries));
        let mut side = self.follow(file.facts.clone(), &file.steps, &offered)?;
        self.settle_day_orders(&mut side, &offered)?;
        let is_sound = |plan: &&Pushdown| match self.vantage {
            Vantage::Head { .. } => side.missing(plan).is_none(),
            Vantage::Base { .. } => ReadStep::before(plan).all(|step| side.has(step)),
        };
        let plans = Vec::from_iter(plans.into_iter().filter(is_sound));
        if plans.is_empty() && file.tests().is_empty() && self.issues.error_total > 0 {
            return None;
        }
        self.answer(&mut side, &plans)?;
        let scanned = HashSet::from_iter(plans.iter().flat_map(|plan| plan.scans()).map(|scan| scan.facts));
        for spec in side
            .specs
            .iter()
            .filter(|spec| side.is_read[spec.id] && spec.database().is_some() && !scanned.contains(&spec.id))
        {
            let counted = self.sources.databases.count(spec, self.pool);
            side.reads[spec.id].row_count =
                self.issues.take(counted.map_err(|found| self.loaded.failure(spec, found)))?.unwrap_or(0);
        }
        self.run_tests(&mut side)?;
        Some(Side { log: self.sources.log, ..side })
    }

    /// Takes each of `steps` whose own needs are there. `None` if any facts are faulty, after trying all.
    pub(super) fn follow(
        &mut self,
        specs: PerFacts<FactsSpec>,
        steps: &[ReadStep],
        offered: &[&Pushdown],
    ) -> Option<Side> {
        let subqueries = &self.loaded.file.subqueries;
        let mut side = Side::new(specs);
        let mut is_faulty = false;
        let first_remote =
            steps.iter().position(|step| matches!(step, ReadStep::Facts(id) if side.specs[*id].is_remote()));
        for (at, &step) in steps.iter().enumerate() {
            if Some(at) == first_remote {
                self.open_tables(&side, &steps[at..]);
            }
            let needs = step.needs(&side.specs, subqueries);
            match step {
                _ if !needs.iter().all(|&need| side.has(need)) => {}
                ReadStep::Facts(id) => {
                    is_faulty |= matches!(self.facts(&mut side, id, offered), Err(Unread::Faulty))
                }
                ReadStep::Subquery(id) if !is_faulty && side.missing(&subqueries[id.0]).is_none() => {
                    let plan = &subqueries[id.0];
                    self.answer(&mut side, &[plan])?;
                    let value =
                        subquery_value(&plan.bound(&side.values), &side.answer(plan), &side.world, self.pool);
                    side.values.insert(id, value);
                }
                ReadStep::Subquery(_) => {}
            }
        }
        (!is_faulty).then_some(side)
    }

    /// A transaction locks the tables that are known when it begins. What is wrong with one is said when it is read.
    fn open_tables(&mut self, side: &Side, steps: &[ReadStep]) {
        for step in steps.iter().filter(|_| matches!(self.vantage, Vantage::Head { .. })) {
            if let &ReadStep::Facts(id) = step
                && side.specs[id].inputs().next().is_none()
            {
                _ = self.sources.databases.names(&side.specs[id]);
            }
        }
    }

    fn answer(&mut self, side: &mut Side, plans: &[&Pushdown]) -> Option<()> {
        let bound = Vec::from_iter(plans.iter().map(|plan| plan.bound(&side.values)));
        let plans = Vec::from_iter(bound.iter().map(AsRef::as_ref));
        for source in self.sources.all() {
            let answered = source.answer(&plans, &side.specs, &mut side.reads, self.pool);
            side.answers.extend(
                self.issues.take(
                    answered.map_err(|(facts, found)| self.loaded.failure(&side.specs[facts], found)),
                )?,
            );
        }
        side.update_the_world();
        Some(())
    }

    /// A column that leaves its dates open reads them as the column that it is compared with does.
    fn settle_day_orders(&mut self, side: &mut Side, offered: &[&Pushdown]) -> Option<()> {
        let is_head = matches!(self.vantage, Vantage::Head { .. });
        for [own, other] in compared_columns(self.loaded).filter(|_| is_head) {
            if let Some(order) = side.spelling(other).and_then(|it| it.day_order)
                && side.spelling(own).is_some_and(|it| it.open_date.is_some())
                && side.reads[own.0]
                    .absent
                    .iter()
                    .all(|&column| side.specs[own.0].columns[column].is_optional)
            {
                side.specs[own.0].columns[own.1].day_order = Some(order);
                side.specs[own.0].digested.clear();
                self.facts(side, own.0, offered).ok()?;
            }
        }
        Some(())
    }

    fn facts(&mut self, side: &mut Side, id: TableId, offered: &[&Pushdown]) -> Result<(), Unread> {
        side.specs[id].filter.iter_mut().for_each(|filter| filter.formula.bind(&side.values));
        let (shared, stage) = match self.vantage {
            Vantage::Head { in_base } => (in_base.get(id).cloned().flatten(), ""),
            Vantage::Base { .. }
                if let Some(why) = self.loaded.without_a_past(&side.specs[id], self.sources.store) =>
            {
                self.warn(&side.specs[id], why);
                return Err(Unread::Missing);
            }
            Vantage::Base { head, .. } if !head.is_read[id] => return Err(Unread::Missing),
            Vantage::Base { head, unchanged } if let Some(digests) = unchanged.get(&id) => {
                self.sources.log.digests.extend(digests.iter().cloned());
                side.adopt(head, id, offered);
                return Ok(());
            }
            Vantage::Base { head, .. } => {
                // Rows that were added since may be the ones that settle a column.
                let spellings = side.specs[id].columns.iter_mut().zip(&head.reads[id].spellings);
                spellings.for_each(|(column, spelling)| column.day_order = spelling.day_order);
                (Some(head.specs[id].digested_names()), " in the base")
            }
        };
        self.loaded.job.progress.stage(&format!("reading {}{stage}", side.specs[id].name));
        let _work = Work::start(reading(&side.specs[id], offered, stage));
        let named = side.specs[id].clone();
        let read = self.supply(&named, side).and_then(|()| {
            let names = self.sources.digestible(&named)?;
            side.specs[id] = named.digesting(&names.unwrap_or_default(), shared.as_deref());
            self.sources.read(&side.specs[id], offered, self.pool, self.issues)
        });
        let read = read.map_err(|found| self.failed(&named, found))?;
        match self.vantage {
            Vantage::Head { .. } => self.require(&named, read.as_ref())?,
            Vantage::Base { .. } => self.warn_of_lacks(&side.specs[id], read.as_ref()),
        }
        side.reads[id] = read.ok_or(Unread::Missing)?;
        side.is_read[id] = side.absent(id, named.filter_views()).is_none();
        let gap = named.inputs().find_map(|input| side.reads[input].gap.clone());
        side.reads[id].gap = side.reads[id].gap.take().or(gap);
        Ok(())
    }

    fn require(&mut self, spec: &FactsSpec, read: Option<&FactsRead>) -> Result<(), Unread> {
        let lacks = self.loaded.lacks(spec, read, self.sources.store);
        let is_faulty = spec.code().is_some() && lacks.error_total > 0;
        self.report(lacks);
        if is_faulty { Err(Unread::Faulty) } else { Ok(()) }
    }

    /// A connection that failed is reported for the first of its tables, and a file for the first of its facts.
    fn report(&mut self, mut issues: Issues) {
        let place = |issue: &Issue| {
            (
                issue.file.clone(),
                issue.line,
                issue.excerpt.as_ref().map(|it| (it.line, it.column)),
                issue.message.clone(),
            )
        };
        let known = HashSet::from_iter(self.issues.errors.iter().map(place));
        issues.error_total -= issues.errors.extract_if(.., |issue| known.contains(&place(issue))).count();
        self.issues.extend(issues);
    }

    fn failed(&mut self, spec: &FactsSpec, found: Found) -> Unread {
        let is_missing = [ErrorCode::FactsUnknownPart, ErrorCode::DatabaseNoTable, ErrorCode::RulesQuery]
            .contains(&found.1.code);
        match self.vantage {
            Vantage::Base { .. } if found.1.code == ErrorCode::RulesQuery => {
                self.warn(spec, &format!("{} fails in the base", spec.path))
            }
            Vantage::Base { .. } if is_missing => self.warn_of_lacks(spec, None),
            _ => self.report(self.loaded.failure(spec, found)),
        }
        if is_missing { Unread::Missing } else { Unread::Faulty }
    }

    fn warn_of_lacks(&mut self, spec: &FactsSpec, read: Option<&FactsRead>) {
        let Some(FactsRead { absent, place, .. }) = read else {
            return self.warn(spec, &format!("the base lacks {}", self.sources.store.shown(&spec.path)));
        };
        // A column that is only shown, or whose absence a rule judges, loses no key.
        let is_needed = |&&column: &&ColumnId| {
            let is_named = |rule: &PlannedRule| rule.usage.columns.contains(&(spec.id, column));
            self.loaded.file.rules.iter().any(is_named)
                || spec.columns_of(spec.filter_views()).any(|it| it == column)
        };
        let names = listed(absent.iter().filter(is_needed).map(|&at| quoted(&spec.columns[at].name)), "and");
        if !names.is_empty() {
            self.warn(spec, &format!("{place} lacks {names}"));
        }
    }

    /// Warns of `what` a base lacks of some facts.
    fn warn(&mut self, spec: &FactsSpec, what: &str) {
        let help = match spec.is_remote() || spec.path == STDIN {
            true => "write a snapshot with `gnd snapshot -o FILE`, and give that to --baseline",
            false => "if that is not expected, check the path and --baseline",
        };
        let message = format!("{what}, so the violations there are all new");
        self.issues.extend(
            self.loaded
                .placed([Diagnostic::warning(ErrorCode::BaselineLacks, spec.path_span, message).help(help)]),
        );
    }
}

/// What to blame if some facts do not fit the memory. A rule on single rows holds only its offenders.
fn reading(spec: &FactsSpec, offered: &[&Pushdown], stage: &str) -> String {
    let readers = || offered.iter().filter(|plan| plan.scans().any(|scan| scan.facts == spec.id));
    let has_holders = readers().any(|plan| !plan.runs_on_batches());
    let blamed = readers().filter(|plan| !has_holders || !plan.runs_on_batches());
    let rules = listed(blamed.map(|plan| quoted(&plan.name.to_string())), "and");
    format!("reading {}{stage}{}{rules}", spec.name, if rules.is_empty() { "" } else { " for " })
}

impl Loaded<'_> {
    /// Why a folder or a commit cannot have the earlier state of some facts, if it cannot.
    pub(super) fn without_a_past(&self, spec: &FactsSpec, base: &Store) -> Option<&'static str> {
        match spec.database() {
            Some(_) => spec.is_remote().then_some("a database cannot be read as it was"),
            None if self.job.has_a_frame_for(spec) && spec.path != STDIN => None,
            None if spec.path == STDIN => Some("stdin cannot be read as it was"),
            None => is_shared(&spec.path, &self.folder, base)
                .then_some("this path leads to the same files from the base"),
        }
    }

    /// For a command that looks at some of today's facts, and judges no rule. `None` after any error.
    pub(super) fn with_reader<T>(
        &self,
        pool: &mut Pool,
        issues: &mut Issues,
        read: impl FnOnce(&mut SideReader<'_, '_>) -> Option<T>,
    ) -> Option<T> {
        let store = Store::Folder(self.folder.clone());
        let scanner = Scanner::new(&self.folder, self.job.limits, false);
        let sources = Sources::new(self.job, &store, &scanner, false);
        let vantage = Vantage::Head { in_base: &KnownBy::new() };
        read(&mut SideReader { loaded: self, sources, vantage, pool, issues })
            .filter(|_| issues.error_total == 0)
    }
}
