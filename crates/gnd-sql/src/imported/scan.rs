//! One pass over a table for all its tests. It counts their subjects, and clears those that have no failure.

use std::collections::BTreeMap;

use gnd_facts::{Database, EngineKind, ImportedTest, SourceError, TestForm};

use super::queries::suspects;
use super::{attempt, number};
use crate::connection::Connection;

const COUNTS_A_QUERY: usize = 100;

/// What a count is of. Each position is that of a test.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Counted {
    /// Those of the model at this position.
    AllRows(usize),
    /// Those that a test has in a model.
    Subjects(usize, usize),
    /// It is zero only if the test has no failure.
    Suspects(usize),
}

#[derive(Default)]
struct Count {
    join: String,
    uses: Vec<Counted>,
}

#[derive(Default)]
pub(super) struct SharedScan<'t> {
    pub(super) relation: &'t str,
    model: usize,
    /// The `where` of each test.
    filters: Vec<Option<&'t str>>,
    /// By the aggregate.
    counts: BTreeMap<String, Count>,
}

pub(super) fn all<'t>(tests: &[&'t ImportedTest], database: &Database) -> Vec<SharedScan<'t>> {
    // DuckDB's `count(DISTINCT …)` ignores a collation that its GROUP BY follows, and so might an unknown engine's.
    let counts_groups = database.engine.kind == EngineKind::Server;
    let mut scans = BTreeMap::<&str, SharedScan<'t>>::new();
    for (at, test) in tests.iter().enumerate() {
        for rows in &test.subjects {
            let scan = scans.entry(&rows.relation).or_default();
            scan.relation = &rows.relation;
            scan.model = rows.model;
            scan.filters.push(rows.filter.as_deref());
            // Only a `CASE` is sure to keep a test from the rows that its `where` leaves out.
            let within = |value: &str| {
                rows.filter.as_ref().map_or(value.into(), |it| format!("CASE WHEN ({it}\n) THEN {value} END"))
            };
            let subjects =
                rows.filter.as_ref().map_or("count(*)".into(), |_| format!("count({})", within("1")));
            scan.counts.entry(subjects.clone()).or_default().uses.push(Counted::Subjects(at, rows.model));
            let counting = |condition: &str| {
                format!("count({})", within(&format!("CASE WHEN ({condition}\n) THEN 1 END")))
            };
            let mut join = String::new();
            let aggregate = match &test.form {
                TestForm::Query(_) => continue,
                TestForm::Repeats { .. } if !counts_groups => continue,
                TestForm::Rows { .. } | TestForm::Values { .. } => counting(&suspects(&test.form).1),
                TestForm::Repeats { columns, skips_nulls: true } => {
                    format!("count({0}) - count(DISTINCT {0})", within(&columns[0]))
                }

                TestForm::Repeats { columns, .. } => {
                    format!("{subjects} - count(DISTINCT {})", within(&format!("({})", columns.join(", "))))
                }
                TestForm::Reference { column, parent, field } => {
                    let key = format!("gnd_parent_{at}");
                    join = format!(
                        " LEFT JOIN (SELECT DISTINCT {field} AS {key} FROM {parent}) {key}s ON ({column}) = {key}"
                    );
                    counting(&format!("({column}) IS NOT NULL AND {key} IS NULL"))
                }
            };
            scan.counts
                .entry(aggregate)
                .or_insert(Count { join, uses: Vec::new() })
                .uses
                .push(Counted::Suspects(at));
        }
    }
    for scan in scans.values_mut().filter(|scan| scan.filters.contains(&None)) {
        scan.counts.entry("count(*)".into()).or_default().uses.push(Counted::AllRows(scan.model));
    }
    scans.into_values().collect()
}

impl SharedScan<'_> {
    fn batches(&self) -> Vec<Vec<(&String, &Count)>> {
        Vec::from_iter(&self.counts).chunks(COUNTS_A_QUERY).map(Into::into).collect()
    }

    /// If every test has a `where`, only the rows that pass one are read.
    fn query(&self, counts: &[(&String, &Count)]) -> String {
        let list = Vec::from_iter(counts.iter().map(|it| it.0.as_str())).join(", ");
        let joins = String::from_iter(counts.iter().map(|it| it.1.join.as_str()));
        let filters = self.filters.iter().map(|filter| Some(format!("({}\n)", (*filter)?)));
        let filters = filters.collect::<Option<std::collections::BTreeSet<_>>>();
        let clause =
            filters.map(|all| format!(" WHERE {}", Vec::from_iter(all).join(" OR "))).unwrap_or_default();
        format!("SELECT {list} FROM {}{joins}{clause}", self.relation)
    }

    pub(super) fn queries(&self) -> Vec<String> {
        self.batches().iter().map(|counts| self.query(counts)).collect()
    }

    /// A count that the engine refuses is left out, and its test then runs alone.
    pub(super) fn take(&self, connection: &mut dyn Connection) -> Result<Vec<(Counted, usize)>, SourceError> {
        let mut found = Vec::new();
        let mut pending = self.batches();
        while let Some(counts) = pending.pop() {
            let counted = attempt(connection, |it| {
                it.texts(&self.query(&counts))?
                    .concat()
                    .iter()
                    .map(|it| number(it))
                    .collect::<Result<Vec<_>, _>>()
            })?;
            match counted {
                Ok(numbers) => found.extend(
                    counts
                        .iter()
                        .zip(numbers)
                        .flat_map(|((_, count), number)| count.uses.iter().map(move |&it| (it, number))),
                ),
                Err(_) if counts.len() > 1 => {
                    pending.extend(counts.chunks(counts.len().div_ceil(2)).map(Into::into))
                }
                Err(_) => {}
            }
        }
        Ok(found)
    }
}
