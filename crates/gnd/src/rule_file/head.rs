//! Today's facts, and what the rules find in them.

use gnd_core::words::{counted, listed, quoted};
use gnd_core::{Issues, Pool};
use gnd_engine::{Crossings, Finding, Reason, Status, chains_of};
use gnd_imports::{Gaps, Graph, Scanner};
use gnd_report::Report;
use gnd_rules::rule_file::{Declared, Planned};
use gnd_sources::store::Store;
use gnd_sources::tables::Reader;
use gnd_sql::Fetched;

use super::gather::{Gathered, Gatherer};
use super::loaded::Loaded;
use super::shrinkage::Shrinkage;
use super::spellings::compared_columns;
use super::state::State;
use crate::pipeline::Job;

pub(super) struct Head {
    pub(super) state: State,
    pub(super) gathered: Vec<Gathered>,
    /// For each of the facts, why they are not whole, if they are not.
    pub(super) gaps: Vec<Option<(Reason, String)>>,
    /// What the places of its rows point into.
    pub(super) files: Vec<String>,
    pub(super) scanner: Scanner,
    /// Why a rule on a database was evaluated locally, by its name.
    pub(super) local: foldhash::HashMap<String, String>,
}

/// What one rule found today.
pub(super) struct Judged {
    pub(super) planned: Planned,
    pub(super) finding: Finding,
    /// Why its facts are not whole, if they are not.
    pub(super) gap: Option<String>,
    /// For a broken rule that follows chains, if there is a baseline.
    pub(super) chains: Option<Crossings>,
}

impl Head {
    /// `in_base` has, for each of the facts, the columns that the base has, if its rows are known by those.
    pub(super) fn read(
        job: &Job,
        loaded: &Loaded,
        in_base: &[Option<Vec<String>>],
        pool: &mut Pool,
        report: &mut Report,
    ) -> Option<Self> {
        let Report { issues, inputs, .. } = report;
        let specs = &loaded.file.facts;
        let store = Store::Folder(loaded.folder.clone());
        let scanner = Scanner::new(&loaded.folder, job.limits)
            .compared(job.baseline.is_some() && job.snapshot().is_none());
        let mut gatherer =
            Gatherer { store: &store, reader: Reader::new(&store, &job.limits), scanner: &scanner };
        let mut read = |at: usize, gatherer: &mut Gatherer<'_>| {
            job.progress.stage(&format!("reading {}", specs[at].name));
            specs[at]
                .database
                .is_none()
                .then(|| loaded.read(&specs[at], in_base[at].as_deref(), gatherer, pool, issues))?
        };
        let mut gathered: Vec<_> = (0..specs.len()).map(|at| read(at, &mut gatherer)).collect();
        // A column that leaves its dates open reads them as the column that it is compared with does.
        for [own, other] in compared_columns(loaded) {
            let spelling =
                |(facts, column): (usize, usize)| gathered[facts].as_ref()?.read.spellings.get(column);
            if let Some(order) = spelling(other).and_then(|it| it.day_order)
                && spelling(own).is_some_and(|it| it.open_date.is_some())
            {
                gatherer.reader.day_orders.insert((specs[own.0].name.clone(), own.1), order);
                gathered[own.0] = read(own.0, &mut gatherer);
            }
        }
        let sources =
            gathered.iter().flatten().flat_map(|it| &it.graph).flat_map(|graph| graph.digests.keys());
        inputs.extend(sources.map(|path| loaded.folder.join(path)));
        let files = gatherer.reader.into_files();
        // After the files, so that no transaction stays open while they are read.
        let mut databases = job.databases();
        let mut digesting = specs.clone();
        for (at, spec) in digesting.iter_mut().enumerate() {
            let Some(database) = &spec.database else { continue };
            gathered[at] = loaded.open(spec, database, &mut databases, issues);
            if let Some(Gathered { known_by, .. }) = &mut gathered[at] {
                *spec = spec.digesting(&databases.readable_columns(spec), in_base[at].as_deref());
                *known_by = spec.digested_names();
            }
        }
        let mut gathered = gathered.into_iter().collect::<Option<Vec<_>>>()?;
        let Fetched { rows, answers, local, spellings } =
            loaded.fetch(job, &digesting, &mut databases, pool, issues)?;
        rows.into_iter().for_each(|(facts, rows)| gathered[facts].read.sifted.rows = rows);
        spellings.into_iter().for_each(|(facts, spellings)| gathered[facts].read.spellings = spellings);
        let mut state = State::default();
        state.answers = answers;
        specs.iter().zip(&gathered).for_each(|(spec, gathered)| state.add(spec, Some(gathered), pool));
        let gaps = gathered.iter().map(|it| gap(it.graph.as_ref()?, &store)).collect();
        let head = Self { state, gathered, gaps, files, scanner, local };
        let open = head.open_cells(loaded);
        let is_settled = open.is_empty();
        open.into_iter().for_each(|issue| issues.error(issue));
        is_settled.then_some(head)
    }

    /// Fails if gnd cannot tell, of some row, whether it breaks one of `rules`.
    pub(super) fn refuse<'r>(
        &self,
        loaded: &Loaded,
        rules: impl Iterator<Item = (&'r Declared, &'r Finding)>,
        pool: &Pool,
    ) -> Result<(), Issues> {
        let mut issues = Issues::default();
        for issue in rules.filter_map(|(rule, finding)| self.refusal(loaded, rule, finding, pool)) {
            if issues.errors.iter().all(|known| known.message != issue.message) {
                issues.error(issue);
            }
        }
        if issues.error_total == 0 { Ok(()) } else { Err(issues) }
    }

    pub(super) fn judge(
        &self,
        job: &Job,
        loaded: &Loaded,
        shrinkage: &Shrinkage,
        pool: &mut Pool,
    ) -> Result<Vec<Judged>, Issues> {
        let rules = &loaded.file.rules;
        // Facts that no rule is `in` are guarded by the rules that refer to them.
        let is_guarded_by =
            |rule: &Declared, at: usize| rule.facts == at || rules.iter().all(|other| other.facts != at);
        let excess = |rule: &Declared| {
            rule.read_facts().find_map(|at| shrinkage.excess(at).filter(|_| is_guarded_by(rule, at)))
        };
        job.progress.stage(&format!("judging {}", counted(rules.len(), "rule", "rules")));
        let mut side = self.state.side(loaded, pool);
        let planned: Vec<Planned> = rules.iter().map(|rule| rule.for_head(&mut side, excess(rule))).collect();
        let (world, findings) = self.state.judge(job, planned.iter().map(|it| &it.rule.plan).collect(), pool);
        self.refuse(loaded, rules.iter().zip(&findings), pool)?;
        let judged = |((rule, planned), mut finding): ((&Declared, Planned), Finding)| {
            let gap = rule.read_facts().find_map(|at| self.gaps[at].clone());
            // What was not read may hold any subject, node or violation. Only a violation that was found is certain.
            if let Some((reason, why)) = gap.clone().filter(|_| finding.status != Status::Broken) {
                let status = Status::Unchecked { reason, why: Some(why) };
                finding = Finding { status, subjects: 0, parts: Vec::new() };
            }
            let is_compared = job.baseline.is_some() && finding.status == Status::Broken;
            let chains = is_compared.then(|| chains_of(&planned.rule.plan, &world, pool)).flatten();
            Judged { planned, finding, gap: gap.map(|(_, why)| why), chains }
        };
        Ok(rules.iter().zip(planned).zip(findings).map(judged).collect())
    }
}

fn gap(graph: &Graph, store: &Store) -> Option<(Reason, String)> {
    let Gaps { unread, unknown } = &graph.gaps;
    if !unread.is_empty() {
        let verb = if unread.len() == 1 { "does" } else { "do" };
        let files = listed(unread.iter().map(|it| store.shown(&it.path)), "and");
        return Some((Reason::SourceUnparsed, format!("{files} {verb} not parse")));
    }
    let prefixes = listed(unknown.iter().map(|it| quoted(&it.prefix)), "and");
    (!unknown.is_empty())
        .then(|| (Reason::ImportUnresolved, format!("the imports of {prefixes} cannot be followed")))
}
