//! Fetches the offending rows of a test, with what each is known by.

use gnd_core::cell::column_key;
use gnd_core::words::{quoted, suggestion};
use gnd_core::{ErrorCode, Pool, Table};
use gnd_facts::{FactsSpec, Form, ImportedTest, SourceError, TestForm};

use super::queries::{self, COPIES, SHOWN};
use crate::connection::Connection;
use crate::table::DbTable;

fn bare(column: &str) -> &str {
    column.trim_matches(['"', '`'])
}

/// Positions among the columns of the offenders.
struct Chosen {
    /// Those that a report shows, each with its name.
    shown: Vec<(String, usize)>,
    /// Those that only tell rows apart.
    unshown: Vec<usize>,
}

fn chosen(test: &ImportedTest, columns: &[String]) -> Result<Chosen, SourceError> {
    let is_own =
        |at: &usize| ![SHOWN, COPIES].iter().any(|start| column_key(&columns[*at]).starts_with(start));
    let cells = Vec::from_iter((0..columns.len()).filter(is_own));
    let tested = queries::suspects(&test.form).0;
    if matches!(test.form, TestForm::Query(_)) || tested.is_empty() && test.key.is_empty() {
        let named = |&at: &usize| match columns[..at].iter().filter(|name| **name == columns[at]).count() {
            earlier @ 1.. => (format!("{}_{earlier}", columns[at]), at),
            0 => (columns[at].clone(), at),
        };
        return Ok(Chosen { shown: cells.iter().map(named).collect(), unshown: Vec::new() });
    }
    let mut shown = Vec::new();
    for name in &test.key {
        let Some(at) = columns.iter().position(|column| column_key(column) == column_key(name)) else {
            let help = suggestion(name, cells.iter().map(|&at| columns[at].as_str()));
            return Err(SourceError::new(
                ErrorCode::DatabaseQuery,
                format!("its key {} is no column", quoted(name)),
                help,
            ));
        };
        shown.push((name.clone(), at));
    }
    let is_new = |(column, _): &(&String, usize)| {
        test.key.iter().all(|name| column_key(name) != column_key(bare(column)))
    };
    shown.extend(tested.iter().zip(0..).filter(is_new).map(|(column, at)| (bare(column).into(), at)));
    Ok(Chosen { shown, unshown: cells })
}

/// The rows, and the names of their leading columns.
pub(super) fn fetch(
    test: &ImportedTest,
    connection: &mut dyn Connection,
    pool: &mut Pool,
) -> Result<(Table, Vec<String>), SourceError> {
    let mut described = connection.describe_query(&queries::offenders(test))?;
    if described.columns.is_empty() {
        return Ok(Default::default());
    }
    let Chosen { shown, unshown } =
        chosen(test, &Vec::from_iter(described.columns.iter().map(|it| it.name.clone())))?;
    // A result may have two columns of one name.
    if described.dialect.full().is_some() {
        described.columns.iter_mut().enumerate().for_each(|(at, column)| column.name = format!("c{at}"));
        let names = Vec::from_iter(described.columns.iter().map(|column| column.name.as_str())).join(", ");
        described.name = format!("(SELECT * FROM {} AS gnd_result({names}))", described.name);
    }
    let mut spec = FactsSpec::default();
    let mut view = |at: usize| {
        let column = spec.column(&described.columns[at].name, Default::default());
        spec.view(column, Form::AsWritten)
    };
    let views = Vec::from_iter(shown.iter().map(|it| it.1).chain(unshown).map(&mut view));
    let table = DbTable::new(&spec, &described, 0)?;
    let mut read = |views: &[usize]| {
        table.fetch(views, "", connection, pool).map(|streamed| streamed.rows.project(views.iter().copied()))
    };
    let keyed = (!test.key.is_empty()).then(|| read(&views[..shown.len()])).transpose()?;
    let is_whole = |rows: &Table| {
        rows.columns()[..test.key.len()].iter().all(|cells| !cells.contains(&gnd_core::Value::NULL))
    };
    let rows = keyed.filter(is_whole).map_or_else(|| read(&views), Ok)?;
    Ok((rows, shown.into_iter().map(|it| it.0).collect()))
}
