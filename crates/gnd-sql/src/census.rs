//! Counts of the rows of one table, many in each pass over it.

use foldhash::HashMap;
use gnd_sources::Flaw;

use crate::connection::Connection;
use crate::logic::Logic;
use crate::table::{OWN, Table};

/// An engine compiles a query to a program, and refuses one that is too large.
const COUNTS_A_QUERY: usize = 100;
const BYTES_A_QUERY: usize = 100_000;

#[derive(Clone, Default)]
pub(crate) struct Census {
    asked: Vec<String>,
    counts: HashMap<String, usize>,
}

impl Census {
    pub(crate) fn ask(&mut self, rows: &Logic) {
        if !rows.is_never() && self.counts.insert(rows.count(), 0).is_none() {
            self.asked.push(rows.count());
        }
    }

    fn passes(asked: &[String]) -> impl Iterator<Item = &[String]> {
        let mut rest = asked;
        std::iter::from_fn(move || {
            let mut bytes = 0;
            let fitting = rest.iter().take(COUNTS_A_QUERY).take_while(|count| {
                bytes += count.len();
                bytes <= BYTES_A_QUERY
            });
            rest.split_off(..fitting.count().max(1))
        })
    }

    fn query(counts: &[String], table: &Table<'_>, among: &Logic) -> String {
        format!("SELECT {} FROM {}{}", counts.join(", "), table.called(OWN), among.clause())
    }

    pub(crate) fn queries(&self, table: &Table<'_>) -> Vec<String> {
        Self::passes(&self.asked).map(|counts| Self::query(counts, table, &Logic::Always)).collect()
    }

    pub(crate) fn take(
        &mut self,
        table: &Table<'_>,
        among: &Logic,
        connection: &mut dyn Connection,
    ) -> Result<(), Flaw> {
        for asked in Self::passes(&self.asked) {
            let rows = connection.texts(&Self::query(asked, table, among))?;
            let counts: Vec<usize> = rows.iter().flatten().filter_map(|count| count.parse().ok()).collect();
            if counts.len() != asked.len() {
                return Err(Flaw::new(
                    "database:query",
                    "the server did not send the counts that it was asked for",
                    "check that the address leads to the database itself",
                ));
            }
            self.counts.extend(asked.iter().cloned().zip(counts));
        }
        Ok(())
    }

    pub(crate) fn of(&self, rows: &Logic) -> usize {
        self.counts.get(&rows.count()).copied().unwrap_or(0)
    }
}
