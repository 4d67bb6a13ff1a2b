//! Counts of the rows of one table, many in each pass over it.

use std::collections::VecDeque;

use foldhash::HashMap;
use gnd_facts::SourceError;

use crate::connection::{Connection, not_sent};
use crate::dialect::{Room, fits};
use crate::few::{self, TextRows, Wanted};
use crate::logic::Logic;
use crate::table::{DbTable, OWN};

const COUNTS_A_QUERY: usize = 200;

#[derive(Clone, Default)]
pub(crate) struct RowCounts {
    asked: Vec<Logic>,
    /// Each row that is counted is in one of these, unless all are counted.
    scopes: Vec<Logic>,
    /// `None` for one that the engine refused.
    counts: HashMap<Logic, Option<usize>>,
    /// Aggregates that go with the counts, each after the position of its task.
    sampled: Vec<(usize, String)>,
    samples: HashMap<usize, String>,
}

fn count(rows: &Logic, table: &DbTable<'_>) -> String {
    if *rows == Logic::Always { "count(*)".into() } else { table.dialect.count_where(&rows.bare()) }
}

impl RowCounts {
    pub(crate) fn ask(&mut self, rows: &Logic) {
        self.ask_within(rows, &Logic::Always);
    }

    /// `scope` holds all of `rows`.
    pub(crate) fn ask_within(&mut self, rows: &Logic, scope: &Logic) {
        if !rows.is_never() && self.counts.insert(rows.clone(), None).is_none() {
            self.asked.push(rows.clone());
            self.scopes.extend((*rows != Logic::Always).then(|| scope.clone()));
        }
    }

    /// After the last count. Most rules have no offenders, so their samples are not worth another pass.
    pub(crate) fn ask_for_samples(&mut self, table: &DbTable<'_>, tasks: &[usize], wanted: &[Wanted<'_>]) {
        let counts = Vec::from_iter(self.asked.iter().map(|rows| count(rows, table)));
        let samples = few::samples(table, wanted, &counts);
        if counts.len() + samples.len() <= COUNTS_A_QUERY
            && fits(table.dialect, counts.iter().chain(&samples))
        {
            self.sampled = tasks.iter().copied().zip(samples).collect();
        }
    }

    /// The counts of each, and its WHERE. If every rule has a `where`, only the rows that pass one are looked at.
    fn passes(&self, table: &DbTable<'_>) -> Vec<(Vec<Logic>, Logic)> {
        let scope = Logic::any(self.scopes.iter().cloned());
        let is_narrow = !matches!(scope, Logic::Always | Logic::Never)
            && scope.bare().len() < table.dialect.max_weight() / 4;
        let scope = if is_narrow { scope } else { Logic::Always };
        let (whole, within): (Vec<Logic>, Vec<Logic>) =
            self.asked.iter().cloned().partition(|rows| is_narrow && *rows == Logic::Always);
        let mut rest = &within[..];
        let next = || {
            let mut room = Room::new(table.dialect);
            let fitting = rest.iter().take(COUNTS_A_QUERY).take_while(|rows| room.take(&count(rows, table)));
            Some((rest.split_off(..fitting.count().max(1))?.to_vec(), scope.clone()))
        };
        std::iter::from_fn(next).chain(is_narrow.then_some((whole, Logic::Always))).collect()
    }

    fn query(counts: &[Logic], sampled: &[(usize, String)], table: &DbTable<'_>, among: &Logic) -> String {
        let list = Vec::from_iter(
            counts.iter().map(|rows| count(rows, table)).chain(sampled.iter().map(|it| it.1.clone())),
        );
        format!("SELECT {} FROM {}{}", list.join(", "), table.called(OWN), among.clause())
    }

    pub(crate) fn queries(&self, table: &DbTable<'_>) -> Vec<String> {
        let mut sampled = &self.sampled[..];
        self.passes(table)
            .iter()
            .map(|(counts, scope)| Self::query(counts, std::mem::take(&mut sampled), table, scope))
            .collect()
    }

    pub(crate) fn take(
        &mut self,
        table: &DbTable<'_>,
        among: &Logic,
        connection: &mut dyn Connection,
    ) -> Result<(), SourceError> {
        let refused = table.dialect.refusal().0;
        let mut passes = VecDeque::from(self.passes(table));
        while let Some((asked, scope)) = passes.pop_front() {
            let sampled = std::mem::take(&mut self.sampled);
            let within = among.clone().and(scope);
            let mut cells = match connection.texts(&Self::query(&asked, &sampled, table, &within)) {
                Err(error) if error.code == refused && (!sampled.is_empty() || within != *among) => {
                    passes.push_back((asked, Logic::Always));
                    continue;
                }
                Err(error)
                    if error.code == refused && (asked != [Logic::Always] || *among != Logic::Always) =>
                {
                    let halves =
                        asked.chunks(asked.len().div_ceil(2)).filter(|half| half.len() < asked.len());
                    passes.extend(halves.map(|half| (half.to_vec(), Logic::Always)));
                    continue;
                }
                rows => rows?.concat(),
            };
            let samples = cells.split_off(cells.len().saturating_sub(sampled.len()));
            let counts: Vec<usize> = cells.iter().filter_map(|count| count.parse().ok()).collect();
            if counts.len() != asked.len() {
                return Err(not_sent("counts"));
            }
            self.counts.extend(asked.iter().cloned().zip(counts.into_iter().map(Some)));
            self.samples.extend(sampled.into_iter().map(|(task, _)| task).zip(samples));
        }
        Ok(())
    }

    /// `None` if the engine would not count them.
    pub(crate) fn of(&self, rows: &Logic) -> Option<usize> {
        if rows.is_never() { Some(0) } else { *self.counts.get(rows)? }
    }

    /// All the offenders of a task, if its sample holds them.
    pub(crate) fn sample(&self, task: usize, offends: &Logic) -> Option<TextRows> {
        few::whole(self.samples.get(&task)?, self.of(offends)?)
    }
}
