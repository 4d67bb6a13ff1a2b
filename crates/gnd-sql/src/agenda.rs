//! All that is asked of the databases for some rules.

use gnd_rules::rule_file::{Declared, FactsSpec, Outline};

use crate::census::Census;
use crate::few::Wanted;
use crate::logic::{Compiled, Logic};
use crate::table::{Query, Table};
use crate::work::{Fetch, Work};

pub(crate) const ELSEWHERE: &str = "its own facts are elsewhere";

/// A rule that reads a database.
pub(crate) struct Task<'a> {
    pub(crate) rule: &'a Declared,
    pub(crate) outline: Outline,
    /// `None` if its own facts are no database.
    pub(crate) work: Option<Compiled<Work>>,
}

pub(crate) struct Agenda<'a> {
    pub(crate) tables: Vec<Option<Table<'a>>>,
    pub(crate) tasks: Vec<Task<'a>>,
    /// For each of the facts.
    pub(crate) censuses: Vec<Census>,
}

impl<'a> Agenda<'a> {
    pub(crate) fn new(specs: &[FactsSpec], tables: Vec<Option<Table<'a>>>, rules: &[&'a Declared]) -> Self {
        let (mut censuses, mut tasks) = (vec![Census::default(); specs.len()], Vec::new());
        censuses.iter_mut().for_each(|census| census.ask(&Logic::Always));
        for &rule in rules.iter().filter(|rule| rule.reads_a_database(specs)) {
            let outline = rule.outline(specs);
            let work = tables[rule.facts].as_ref().map(|table| Work::new(&outline, table, &tables));
            work.iter().flatten().flat_map(Work::counted).for_each(|(facts, rows)| censuses[facts].ask(rows));
            tasks.push(Task { rule, outline, work });
        }
        for (facts, (table, census)) in tables.iter().zip(&mut censuses).enumerate() {
            let (tasks, wanted): (Vec<_>, Vec<_>) =
                single_row(&tasks, facts).map(|(at, _, wanted)| (at, wanted)).unzip();
            table.iter().for_each(|table| census.ask_for_samples(table, &tasks, &wanted));
        }
        Self { tables, tasks, censuses }
    }

    /// After the counts: whether the engine may misjudge a row. `None` if it would not count those.
    pub(crate) fn needs_a_recheck(&self, work: &Work) -> Option<bool> {
        let counts = work.rechecks.iter().map(|(facts, recheck)| self.censuses[*facts].of(recheck));
        Some(counts.sum::<Option<usize>>()? > 0)
    }

    /// What a rule that is evaluated locally reads of its own table, and of the one that it refers to.
    pub(crate) fn local_queries(&self, Task { rule, outline, .. }: &Task<'_>) -> [Option<Query>; 2] {
        let own = self.tables[rule.facts].as_ref().map(|table| table.select(false, &outline.views, None, ""));
        let target = |(facts, views): &(usize, Vec<usize>)| {
            Some(self.tables[*facts].as_ref()?.select(true, views, None, ""))
        };
        [own, outline.target.as_ref().and_then(target)]
    }
}

/// The tasks on some facts that judge one row at a time in SQL and may find an offender, each after its position.
pub(crate) fn single_row<'t>(
    tasks: &'t [Task<'_>],
    facts: usize,
) -> impl Iterator<Item = (usize, &'t Work, Wanted<'t>)> {
    tasks.iter().enumerate().filter(move |(_, task)| task.rule.facts == facts).filter_map(|(at, task)| {
        let work = task.work.as_ref()?.as_ref().ok()?;
        let Fetch::Suspects { offends, .. } = &work.fetch else { return None };
        (!offends.is_never()).then_some((at, work, Wanted { views: &task.outline.views, offends }))
    })
}
