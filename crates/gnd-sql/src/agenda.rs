//! All that is asked of the databases for some rules.

use gnd_core::TableId;
use gnd_facts::{PerFacts, Pushdown, Scan};

use crate::census::RowCounts;
use crate::few::Wanted;
use crate::logic::{Compiled, Logic};
use crate::table::{DbTable, Query};
use crate::work::{Fetch, Work};

pub(crate) const ELSEWHERE: &str = "its own facts are elsewhere";

/// A rule that reads a database.
pub(crate) struct Task<'a> {
    pub(crate) plan: &'a Pushdown,
    /// `None` if its own facts are no database.
    pub(crate) work: Option<Compiled<Work>>,
}

pub(crate) struct Agenda<'a> {
    pub(crate) tables: PerFacts<Option<DbTable<'a>>>,
    pub(crate) tasks: Vec<Task<'a>>,
    pub(crate) censuses: PerFacts<RowCounts>,
}

impl<'a> Agenda<'a> {
    pub(crate) fn new(tables: PerFacts<Option<DbTable<'a>>>, offered: &[&'a Pushdown]) -> Self {
        let mut censuses = PerFacts::from(vec![RowCounts::default(); tables.len()]);
        censuses.iter_mut().for_each(|census| census.ask(&Logic::Always));
        let mut tasks = Vec::new();
        for &plan in offered.iter().filter(|plan| plan.scans().any(|scan| tables[scan.facts].is_some())) {
            let work = tables[plan.own.facts].as_ref().map(|table| Work::new(plan, table, &tables));
            if let Some(Ok(work)) = &work {
                let shared = work.counted().filter(|_| work.joins.is_empty());
                shared.for_each(|rows| censuses[plan.own.facts].ask_within(rows, &work.scope));
                work.rechecks[1..].iter().for_each(|(facts, recheck)| censuses[*facts].ask(recheck));
            }
            tasks.push(Task { plan, work });
        }
        for table in tables.iter().flatten() {
            let (tasks, wanted): (Vec<_>, Vec<_>) =
                single_row(&tasks, table.spec.id).map(|(at, _, wanted)| (at, wanted)).unzip();
            censuses[table.spec.id].ask_for_samples(table, &tasks, &wanted);
        }
        Self { tables, tasks, censuses }
    }

    /// After the counts: whether the engine may misjudge a row. `None` if it would not count those.
    pub(crate) fn needs_a_recheck(&self, work: &Work, own: &RowCounts) -> Option<bool> {
        let targets = work.rechecks[1..].iter().map(|(facts, recheck)| self.censuses[*facts].of(recheck));
        Some(targets.sum::<Option<usize>>()? + own.of(&work.rechecks[0].1)? > 0)
    }

    /// What a rule that is evaluated locally reads of its own table, and of those that it joins or refers to.
    pub(crate) fn local_queries<'t>(
        &self,
        plan: &'t Pushdown,
    ) -> impl Iterator<Item = (&'t Scan, &DbTable<'a>, Query)> {
        plan.scans().enumerate().filter_map(move |(at, scan)| {
            let table = self.tables[scan.facts].as_ref()?;
            Some((scan, table, table.select(at > plan.joins, &scan.views, None, "")))
        })
    }
}

/// The tasks on some facts that judge one row at a time in SQL and may find an offender, each after its position.
pub(crate) fn single_row<'t>(
    tasks: &'t [Task<'_>],
    facts: TableId,
) -> impl Iterator<Item = (usize, &'t Work, Wanted<'t>)> {
    tasks.iter().enumerate().filter(move |(_, task)| task.plan.own.facts == facts).filter_map(|(at, task)| {
        let work = task.work.as_ref()?.as_ref().ok()?;
        let Fetch::Suspects { offends, .. } = &work.fetch else { return None };
        (!offends.is_never() && work.joins.is_empty()).then_some((
            at,
            work,
            Wanted { views: &task.plan.own.views, offends },
        ))
    })
}
