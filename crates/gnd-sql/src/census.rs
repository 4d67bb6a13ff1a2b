//! Counts of the rows of one table, many in each pass over it.

use std::collections::VecDeque;

use foldhash::HashMap;
use gnd_facts::SourceError;

use crate::connection::{Connection, TOO_COMPLEX, not_sent};
use crate::dialect::{Room, fits};
use crate::few::{self, TextRows, Wanted};
use crate::logic::Logic;
use crate::table::{DbTable, OWN};

const COUNTS_A_QUERY: usize = 200;

#[derive(Clone, Default)]
pub(crate) struct RowCounts {
    asked: Vec<String>,
    /// `None` for one that the engine found too complex.
    counts: HashMap<String, Option<usize>>,
    /// Aggregates that go with the counts, each after the position of its task.
    sampled: Vec<(usize, String)>,
    samples: HashMap<usize, String>,
}

impl RowCounts {
    pub(crate) fn ask(&mut self, rows: &Logic) {
        if !rows.is_never() && self.counts.insert(rows.count(), None).is_none() {
            self.asked.push(rows.count());
        }
    }

    /// After the last count. Most rules have no offenders, so their samples are not worth another pass.
    pub(crate) fn ask_for_samples(&mut self, table: &DbTable<'_>, tasks: &[usize], wanted: &[Wanted<'_>]) {
        let samples = few::samples(table, wanted, &self.asked);
        if self.asked.len() + samples.len() <= COUNTS_A_QUERY
            && fits(table.readings.dialect, self.asked.iter().chain(&samples))
        {
            self.sampled = tasks.iter().copied().zip(samples).collect();
        }
    }

    fn passes<'a>(mut rest: &'a [String], table: &DbTable<'_>) -> Vec<&'a [String]> {
        let next = || {
            let mut room = Room::new(table.readings.dialect);
            let fitting = rest.iter().take(COUNTS_A_QUERY).take_while(|count| room.take(count));
            rest.split_off(..fitting.count().max(1))
        };
        std::iter::from_fn(next).collect()
    }

    fn query(counts: &[String], sampled: &[(usize, String)], table: &DbTable<'_>, among: &Logic) -> String {
        let list: Vec<&str> =
            counts.iter().chain(sampled.iter().map(|it| &it.1)).map(String::as_str).collect();
        format!("SELECT {} FROM {}{}", list.join(", "), table.called(OWN), among.clause())
    }

    pub(crate) fn queries(&self, table: &DbTable<'_>) -> Vec<String> {
        let passes = Self::passes(&self.asked, table);
        passes.into_iter().map(|counts| Self::query(counts, &self.sampled, table, &Logic::Always)).collect()
    }

    pub(crate) fn take(
        &mut self,
        table: &DbTable<'_>,
        among: &Logic,
        connection: &mut dyn Connection,
    ) -> Result<(), SourceError> {
        let mut passes = VecDeque::from(Self::passes(&self.asked, table));
        while let Some(asked) = passes.pop_front() {
            let sampled = std::mem::take(&mut self.sampled);
            let mut cells = match connection.texts(&Self::query(asked, &sampled, table, among)) {
                Err(error) if error.code == TOO_COMPLEX && !sampled.is_empty() => {
                    passes.push_back(asked);
                    continue;
                }
                Err(error)
                    if error.code == TOO_COMPLEX
                        && (asked != [Logic::Always.count()] || *among != Logic::Always) =>
                {
                    passes.extend(
                        asked.chunks(asked.len().div_ceil(2)).filter(|half| half.len() < asked.len()),
                    );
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
        if rows.is_never() { Some(0) } else { *self.counts.get(&rows.count())? }
    }

    /// All the offenders of a task, if its sample holds them.
    pub(crate) fn sample(&self, task: usize, offends: &Logic) -> Option<TextRows> {
        few::whole(self.samples.get(&task)?, self.of(offends)?)
    }
}
