//! What `gnd sql` prints.

use gnd_core::words::printable;

use crate::agenda::{Agenda, ELSEWHERE, Task};
use crate::logic::Unsupported;
use crate::work::Fetch;

pub(crate) fn paragraph(comment: String, queries: Vec<String>) -> String {
    let queries = queries.iter().map(|query| Vec::from_iter(query.lines().map(printable)).join("\n") + ";");
    Vec::from_iter([format!("-- {}", printable(&comment))].into_iter().chain(queries)).join("\n")
}

impl Agenda<'_> {
    /// Paragraphs of a comment and its queries.
    pub(crate) fn script(&self) -> Vec<String> {
        let censuses = self.tables.iter().zip(&self.censuses).filter_map(|(table, census)| {
            let table = table.as_ref()?;
            let comment = format!("{}: counts of its rows, and of each rule's", table.spec.name);
            Some(paragraph(comment, census.queries(table)))
        });
        let rules = self.tasks.iter().map(|task| {
            let (purpose, queries) = self.of_rule(task);
            paragraph(format!("{}: {purpose}", task.plan.name), queries)
        });
        censuses.chain(rules).collect()
    }

    fn of_rule(&self, task: &Task<'_>) -> (String, Vec<String>) {
        let why = match &task.work {
            Some(Ok(work)) => {
                let purpose = match work.fetch {
                    Fetch::Suspects { .. } => {
                        "the rows that may break it, if some were counted and no other query brings them"
                    }
                    Fetch::Offenders { .. } => "the rows that break it",
                    Fetch::Summary(_) => "the groups that may break it",
                    Fetch::Edges { .. } => "its distinct edges",
                    Fetch::Nothing => "no query, since the types of the columns are declared",
                };
                let joined = self.tables[task.plan.own.facts].iter().filter(|_| !work.joins.is_empty());
                let counts = joined.flat_map(|table| work.own_census().queries(&table.joined(&work.joins)));
                return (
                    purpose.into(),
                    counts.chain(work.queries().iter().map(|query| query.sql.clone())).collect(),
                );
            }
            Some(Err(Unsupported(why))) => why,
            None => ELSEWHERE,
        };
        let purpose = format!("evaluated locally, since {why}");
        (purpose, self.local_queries(task.plan).map(|(.., query)| query.sql).collect())
    }
}
