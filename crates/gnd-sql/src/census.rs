//! Counts of the rows of one table, many in each pass over it.

use std::collections::VecDeque;

use foldhash::HashMap;
use gnd_sources::Flaw;

use crate::connection::{Connection, TOO_COMPLEX};
use crate::dialect::weight;
use crate::logic::Logic;
use crate::table::{OWN, Table};

const COUNTS_A_QUERY: usize = 200;
const BYTES_A_QUERY: usize = 400_000;

#[derive(Clone, Default)]
pub(crate) struct Census {
    asked: Vec<String>,
    /// `None` for one that the engine found too complex.
    counts: HashMap<String, Option<usize>>,
}

impl Census {
    pub(crate) fn ask(&mut self, rows: &Logic) {
        if !rows.is_never() && self.counts.insert(rows.count(), None).is_none() {
            self.asked.push(rows.count());
        }
    }

    fn passes<'a>(mut rest: &'a [String], table: &Table<'_>) -> Vec<&'a [String]> {
        let next = || {
            let (mut bytes, mut heavy) = (0, 0);
            let fitting = rest.iter().take(COUNTS_A_QUERY).take_while(|count| {
                (bytes, heavy) = (bytes + count.len(), heavy + weight(count));
                bytes <= BYTES_A_QUERY && heavy <= table.readings.dialect.max_weight()
            });
            rest.split_off(..fitting.count().max(1))
        };
        std::iter::from_fn(next).collect()
    }

    fn query(counts: &[String], table: &Table<'_>, among: &Logic) -> String {
        format!("SELECT {} FROM {}{}", counts.join(", "), table.called(OWN), among.clause())
    }

    pub(crate) fn queries(&self, table: &Table<'_>) -> Vec<String> {
        Self::passes(&self.asked, table)
            .into_iter()
            .map(|counts| Self::query(counts, table, &Logic::Always))
            .collect()
    }

    pub(crate) fn take(
        &mut self,
        table: &Table<'_>,
        among: &Logic,
        connection: &mut dyn Connection,
    ) -> Result<(), Flaw> {
        let mut passes = VecDeque::from(Self::passes(&self.asked, table));
        while let Some(asked) = passes.pop_front() {
            let rows = match connection.texts(&Self::query(asked, table, among)) {
                Err(flaw)
                    if flaw.help == TOO_COMPLEX
                        && (asked != [Logic::Always.count()] || *among != Logic::Always) =>
                {
                    passes.extend(
                        asked.chunks(asked.len().div_ceil(2)).filter(|half| half.len() < asked.len()),
                    );
                    continue;
                }
                rows => rows?,
            };
            let counts: Vec<usize> = rows.iter().flatten().filter_map(|count| count.parse().ok()).collect();
            if counts.len() != asked.len() {
                let help = "check that the address leads to the database itself";
                return Err(Flaw::new(
                    "database:query",
                    "the server did not send the counts that it was asked for",
                    help,
                ));
            }
            self.counts.extend(asked.iter().cloned().zip(counts.into_iter().map(Some)));
        }
        Ok(())
    }

    /// `None` if the engine would not count them.
    pub(crate) fn of(&self, rows: &Logic) -> Option<usize> {
        if rows.is_never() { Some(0) } else { *self.counts.get(&rows.count())? }
    }
}
