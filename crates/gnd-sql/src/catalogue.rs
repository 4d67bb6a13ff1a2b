//! The connections of one run, and what they have said of their tables.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashMap;
use gnd_core::cell::column_key;
use gnd_core::{ErrorCode, TableId};
use gnd_facts::{ColumnType, Database, FactsSpec, Found, PerFacts, Pushdown, SourceError};

use crate::agenda::Agenda;
use crate::column::DbColumn;
use crate::connection::{Connection, Endpoint};
use crate::dialect::{Described, SqlType};
use crate::run::Failure;
use crate::table::DbTable;
use crate::table::SqlFilter;

/// A database, and the name of a table or a query in the rule file.
type Key = (Database, String);

/// Facts with one address share a connection, and so a transaction.
#[derive(Default)]
pub(crate) struct Connections {
    /// For each query.
    pub(crate) timeout: Duration,
    /// What the paths of databases are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) open: Vec<Box<dyn Connection>>,
    /// Each with the position of its connection, or why it is of no more use.
    endpoints: Vec<(Box<dyn Endpoint>, Result<usize, Found>)>,
}

impl Connections {
    pub(crate) fn new(timeout: Duration, folder: PathBuf) -> Self {
        Self { timeout, folder, ..Self::default() }
    }

    /// More connections to a database, beside the one at this position.
    pub(crate) fn more(&self, at: usize, count: usize) -> Vec<Box<dyn Connection>> {
        let endpoint = self.endpoints.iter().find(|(_, known)| known.as_ref().ok() == Some(&at));
        let another = || self.open[at].sibling().or_else(|| Some(endpoint?.0.connect(self.timeout)))?.ok();
        // A server that allows fewer only makes the run slower.
        std::iter::from_fn(another).take(count).collect()
    }

    /// Asks the connection, unless it has failed before. Also gives its position.
    pub(crate) fn ask<T>(
        &mut self,
        database: &Database,
        ask: impl FnOnce(&mut dyn Connection) -> Result<T, SourceError>,
    ) -> Result<(usize, T), Found> {
        let endpoint = crate::connection::endpoint(database, &self.folder)
            .map_err(|error| (database.engine.name.to_owned(), error))?;
        let known = self.endpoints.iter().position(|(known, _)| known.is(&*endpoint)).unwrap_or_else(|| {
            let connected = endpoint.connect(self.timeout).map_err(|error| (endpoint.shown(), error));
            let position =
                connected.map(|connection| self.open.push(connection)).map(|()| self.open.len() - 1);
            self.endpoints.push((endpoint, position));
            self.endpoints.len() - 1
        });
        let known = &mut self.endpoints[known].1;
        let at = known.clone()?;
        ask(&mut *self.open[at]).map(|answer| (at, answer)).map_err(|error| {
            let found = (self.open[at].shown().to_owned(), error);
            if ![ErrorCode::DatabaseNoTable, ErrorCode::RulesQuery].contains(&found.1.code) {
                *known = Err(found.clone());
            }
            found
        })
    }
}

#[derive(Default)]
pub(crate) struct Catalogue {
    /// Each with the position of its connection.
    pub(crate) described: HashMap<Key, (usize, Described)>,
    filters: HashMap<TableId, SqlFilter>,
    /// For the facts that queries read, a query of them in the database of those.
    pub(crate) inputs: HashMap<(Database, TableId), String>,
}

impl Catalogue {
    pub(crate) fn entry(&self, spec: &FactsSpec) -> Option<&(usize, Described)> {
        self.described.get(&(spec.database()?.clone(), spec.path.clone()))
    }

    /// `None` for facts that are in no database.
    pub(crate) fn open(
        &mut self,
        spec: &FactsSpec,
        connections: &mut Connections,
    ) -> Result<Option<&Described>, Found> {
        let Some(database) = spec.database() else { return Ok(None) };
        let key = (database.clone(), spec.path.clone());
        let (at, mut described) = match self.described.get(&key) {
            Some(known) => known.clone(),
            None => connections.ask(database, |connection| self.describe(spec, database, connection))?,
        };
        let names = described
            .columns
            .iter()
            .map(|column| &column.name)
            .chain(described.nested.iter().map(|it| &it.0));
        for absent in spec.absent_from(&Vec::from_iter(names.cloned())) {
            let name = &spec.columns[absent].name;
            let (_, part) = connections.ask(database, |connection| part(&described, name, connection))?;
            described.nested.extend(part.map(|part| (name.clone(), part)));
        }
        Ok(Some(&self.described.entry(key).insert_entry((at, described)).into_mut().1))
    }

    fn describe(
        &self,
        spec: &FactsSpec,
        database: &Database,
        connection: &mut dyn Connection,
    ) -> Result<Described, SourceError> {
        let Some(query) = &spec.query else { return connection.describe(&spec.path) };
        let inputs =
            Vec::from_iter(spec.inputs().filter_map(|input| self.inputs.get(&(database.clone(), input))));
        let mut described = || {
            let relation = crate::query::relation(query, &inputs, connection.dialect())?;
            if !database.is_scratch() {
                return connection.describe_query(&relation);
            }
            // It is run once, however many rules read it.
            let table = format!("gnd_result_{}", spec.id.0);
            connection.texts(&format!("CREATE TABLE {table} AS SELECT * FROM {relation}"))?;
            connection.describe_query(&table)
        };
        described().map_err(|error| match error.code {
            ErrorCode::DatabaseQuery | ErrorCode::DatabaseNoTable => {
                let help = format!("correct the query, which is in the SQL of {}", database.engine.name);
                SourceError { code: ErrorCode::RulesQuery, help, ..error }
            }
            _ => error,
        })
    }

    /// Finds out how much of the `where` of some open facts their engine can apply.
    pub(crate) fn settle(
        &mut self,
        spec: &FactsSpec,
        connections: &mut Connections,
    ) -> Result<(), SourceError> {
        if let Some(filter) = spec.filter.as_ref().filter(|_| !self.filters.contains_key(&spec.id))
            && let Some(table) = self.table(spec)?
        {
            let filter = SqlFilter::new(&table, filter, &mut *connections.open[table.connection])?;
            self.filters.insert(spec.id, filter);
        }
        Ok(())
    }

    /// `None` unless the facts are open.
    pub(crate) fn table<'a>(&'a self, spec: &'a FactsSpec) -> Result<Option<DbTable<'a>>, SourceError> {
        let Some((connection, described)) = self.entry(spec) else { return Ok(None) };
        let mut table = DbTable::new(spec, described, *connection)?;
        table.filter = self.filters.get(&spec.id).cloned().unwrap_or(SqlFilter::NONE);
        Ok(Some(table))
    }

    /// It has only the tables that the plans read.
    pub(crate) fn agenda<'a>(
        &'a self,
        specs: &'a PerFacts<FactsSpec>,
        offered: &[&'a Pushdown],
    ) -> Result<Agenda<'a>, Failure> {
        let mut tables = PerFacts::from(vec![None; specs.len()]);
        for facts in scanned(offered) {
            tables[facts] = self.table(&specs[facts]).map_err(|error| (facts, error))?;
        }
        Ok(Agenda::new(tables, offered))
    }
}

pub(crate) fn scanned(offered: &[&Pushdown]) -> BTreeSet<TableId> {
    offered.iter().flat_map(|plan| plan.scans()).map(|scan| scan.facts).collect()
}

/// The part of a struct or of some JSON that a `name` such as `address.zip` stands for, if there is one.
fn part(
    table: &Described,
    name: &str,
    connection: &mut dyn Connection,
) -> Result<Option<DbColumn>, SourceError> {
    let found = name.match_indices('.').find_map(|(dot, _)| {
        Some((
            table.columns.iter().find(|column| column_key(&column.name) == column_key(&name[..dot]))?,
            &name[dot + 1..],
        ))
    });
    let Some(((whole, path), dialect)) = found.zip(table.dialect.full()) else { return Ok(None) };
    let keys = Vec::from_iter(path.split('.'));
    if whole.is_json {
        // As in a file, a part exists if some row mentions it.
        let stored = format!("t.{}", dialect.identifier(&whole.name));
        let mut has_rows = |rows: &str| {
            connection
                .texts(&format!("SELECT 1 FROM {} AS t{rows} LIMIT 1", table.name))
                .map(|rows| !rows.is_empty())
        };
        let is_there =
            has_rows(&format!(" WHERE {} IS NOT NULL", dialect.json_at(&stored, &keys)))? || !has_rows("")?;
        return Ok(is_there.then(|| DbColumn {
            is_json: false,
            ..DbColumn::json(&whole.name, dialect.json_part(DbColumn::VALUE, &keys))
        }));
    } else if whole.declared != Some(ColumnType::Struct) {
        return Ok(None);
    }
    let field = keys
        .iter()
        .fold(DbColumn::VALUE.to_owned(), |outer, key| format!("({outer}).{}", dialect.identifier(key)));
    let stored = field.replace(DbColumn::VALUE, &format!("t.{}", dialect.identifier(&whole.name)));
    let part = match connection.describe_query(&format!("(SELECT {stored} AS part FROM {} AS t)", table.name))
    {
        Err(error) if error.code == ErrorCode::DatabaseQuery => None,
        described => described?.columns.pop(),
    };
    // A value that needs a recheck is sent as its column is, and a part is none.
    let part = part.map(|part| match part.recheck {
        Some(_) => DbColumn::spelt("", dialect.cast(DbColumn::VALUE, SqlType::Text), ColumnType::DateTime),
        None => part,
    });
    Ok(part.map(|part| DbColumn {
        name: whole.name.clone(),
        template: part.template.replace(DbColumn::VALUE, &field),
        ..part
    }))
}
