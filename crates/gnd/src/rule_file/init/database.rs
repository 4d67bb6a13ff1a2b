//! Looks at the first rows of each table of a database.

use gnd_core::{ErrorCode, Pool};
use gnd_facts::{Database, FactsOrigin, FactsSpec, Found};

use super::survey::{Survey, Surveyed, identifier, markers, open_dates, spoken, unused};
use crate::job::Job;

/// Rules are proposed from so many rows, and then tried on all of them.
const SAMPLED_ROWS: usize = 50_000;

pub(crate) struct Schema {
    pub(crate) database: Database,
    /// `None` is every schema in PostgreSQL and DuckDB, and that of the address in Trino.
    pub(crate) name: Option<String>,
}

pub(super) fn survey(job: &Job, Schema { database, name }: &Schema) -> Result<Survey, Found> {
    let (mut databases, mut survey) = (job.databases(), Survey::default());
    for table in databases.tables(database, name.as_deref())? {
        job.progress.stage(&format!("looking at {table}"));
        let name = identifier(table.rsplit('.').next().unwrap_or(&table));
        let name = unused(&name, |name| survey.tables.iter().any(|known| known.spec.name == name));
        let mut spec = FactsSpec::at(&name, &table);
        spec.origin = FactsOrigin::Database(database.clone());
        let mut sample = |spec: &FactsSpec, pool: &mut Pool| {
            let names = databases.names(spec)?.unwrap_or_default();
            let read = databases.rows(&spec.showing(&names), Some(SAMPLED_ROWS), pool)?;
            Ok::<_, Found>(
                read.filter(|read| !read.rows.is_empty())
                    .map(|read| (read.rows.project(0..names.len()), open_dates(&read.spellings), names)),
            )
        };
        let mut sampled = sample(&spec, &mut survey.pool);
        if let Ok(Some((rows, ..))) = &sampled {
            spec.dialect.missing = markers(rows, &mut survey.pool);
        }
        if !spec.dialect.missing.is_empty() {
            sampled = sample(&spec, &mut survey.pool);
        }
        match sampled {
            Ok(Some((rows, notes, names))) => {
                let is_a_sample = rows.len() == SAMPLED_ROWS;
                let keys = databases.keys(&spec)?;
                survey.tables.push(Surveyed { is_a_sample, spec, names, rows, notes, keys });
            }
            Ok(None) => survey.skipped.push(format!("{table}: it has no rows")),
            Err(found) if found.1.code == ErrorCode::DatabaseConnection => return Err(found),
            Err(found) => {
                survey.skipped.push(format!("{table}: {}", spoken(found)));
                // A failed query ends its transaction.
                databases = job.databases();
            }
        }
    }
    Ok(survey)
}
