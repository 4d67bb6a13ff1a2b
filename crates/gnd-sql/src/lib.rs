//! Runs rules inside PostgreSQL and Trino. Internal to `gnd`: nothing here is a stable interface.
//!
//! The engine counts the rows that surely keep a rule, and sends the others. The rule's own plan then runs on those,
//! so the report is made as that of a file is. A row needs a *recheck* where the engine might not read it as gnd does.

#![cfg_attr(
    not(feature = "clients"),
    allow(dead_code, unused_imports, reason = "nothing can be described without a client")
)]

mod agenda;
mod cell;
mod census;
mod column;
mod connection;
mod dialect;
mod few;
mod formula;
mod logic;
mod pattern;
mod readings;
mod run;
mod script;
mod selection;
mod shapes;
mod summary;
mod table;
mod work;

use std::time::Duration;

use foldhash::HashMap;
use gnd_core::{ErrorCode, Pool};
use gnd_rules::rule_file::{Database, Declared, FactsSpec};
use gnd_sources::SourceError;
use gnd_sources::tables::{Found, Stream, Streamed};

use self::agenda::Agenda;
use self::column::Described;
pub use self::connection::without_password;
use self::connection::{Connection, Target};
use self::run::Runner;
pub use self::run::{Failure, Fetched};
use self::table::Table;

/// The connections of one run. Facts with one address share one, and so one transaction.
pub struct Databases {
    timeout: Duration,
    connections: Vec<Box<dyn Connection>>,
    /// The position of each, or why it is of no more use.
    targets: HashMap<Target, Result<usize, Found>>,
    described: Catalogue,
}

impl Databases {
    /// `timeout` is for each query.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, connections: Vec::new(), targets: HashMap::default(), described: HashMap::default() }
    }

    /// Asks the connection, unless it has failed before.
    fn ask<T>(
        &mut self,
        database: &Database,
        ask: impl FnOnce(&mut dyn Connection) -> Result<T, SourceError>,
    ) -> Result<(usize, T), Found> {
        let target = Target::of(database).map_err(|error| (database.engine.name().to_owned(), error))?;
        let known = self.targets.entry(target).or_insert_with_key(|target| {
            self.connections.push(target.connect(self.timeout)?);
            Ok(self.connections.len() - 1)
        });
        let at = known.clone()?;
        ask(&mut *self.connections[at]).map(|answer| (at, answer)).map_err(|error| {
            let found = (self.connections[at].shown().to_owned(), error);
            if found.1.code != ErrorCode::DatabaseNoTable {
                *known = Err(found.clone());
            }
            found
        })
    }

    /// The names of the tables and views of a schema, as a rule file writes them.
    pub fn tables(&mut self, database: &Database, schema: Option<&str>) -> Result<Vec<String>, Found> {
        Ok(self.ask(database, |connection| connection.tables(schema))?.1)
    }

    /// Returns the names of the table's columns.
    pub fn open(&mut self, database: &Database, table: &str) -> Result<Vec<String>, Found> {
        let key = (database.clone(), table.to_owned());
        if !self.described.contains_key(&key) {
            let described = self.ask(database, |connection| connection.describe(table))?;
            self.described.insert(key.clone(), described);
        }
        Ok(self.described[&key].1.columns.iter().map(|column| column.name.clone()).collect())
    }

    /// The columns of some open facts that the user may read.
    pub fn readable_columns(&self, spec: &FactsSpec) -> Vec<String> {
        let columns = entry(&self.described, spec).into_iter().flat_map(|(_, described)| &described.columns);
        columns.filter(|column| column.is_readable).map(|column| column.name.clone()).collect()
    }

    /// Where some open facts are, without a password.
    pub fn shown(&self, spec: &FactsSpec) -> String {
        entry(&self.described, spec)
            .map_or(spec.path.clone(), |(at, _)| format!("{} {}", self.connections[*at].shown(), spec.path))
    }

    /// Every view of some open facts, for at most so many rows.
    pub fn read(
        &mut self,
        spec: &FactsSpec,
        limit: Option<usize>,
        pool: &mut Pool,
    ) -> Result<Option<Streamed>, Found> {
        let shown = self.shown(spec);
        let Some(table) = table(&self.described, spec).map_err(|error| (shown.clone(), error))? else {
            return Ok(None);
        };
        let views = Vec::from_iter(0..spec.views.len());
        let query = table.select(
            false,
            &views,
            None,
            &limit.map(|rows| format!(" LIMIT {rows}")).unwrap_or_default(),
        );
        let connection = &mut self.connections[table.connection];
        let stream = Stream { spec, views: &views, streaming: None };
        let streamed =
            stream.read(pool, |feed| connection.query(&query.sql, &mut |cells| feed.row(&query.sent, cells)));
        streamed.map(Some).map_err(|error| (shown, error))
    }

    /// Every database among the facts is open, and has the columns that are named.
    pub fn fetch(
        &mut self,
        specs: &[FactsSpec],
        rules: &[&Declared],
        pool: &mut Pool,
        stage: &dyn Fn(&str),
    ) -> Result<Fetched, Failure> {
        let agenda = agenda(&self.described, specs, rules)?;
        let connections = self.connections.iter_mut().map(|it| &mut **it as &mut dyn Connection).collect();
        Runner { connections, pool, fetched: Fetched::default(), has_relied: false }.run(agenda, stage)
    }

    /// The queries that [`fetch`](Self::fetch) starts from, in paragraphs.
    pub fn script(&self, specs: &[FactsSpec], rules: &[&Declared]) -> Result<Vec<String>, Failure> {
        Ok(agenda(&self.described, specs, rules)?.script())
    }
}

/// Each table with the position of its connection, by its database and its name in the rule file.
type Catalogue = HashMap<(Database, String), (usize, Described)>;

fn entry<'a>(described: &'a Catalogue, spec: &FactsSpec) -> Option<&'a (usize, Described)> {
    described.get(&(spec.database.clone()?, spec.path.clone()))
}

fn table<'a>(described: &'a Catalogue, spec: &'a FactsSpec) -> Result<Option<Table<'a>>, SourceError> {
    entry(described, spec).map(|(connection, described)| Table::new(spec, described, *connection)).transpose()
}

fn agenda<'a>(
    described: &'a Catalogue,
    specs: &'a [FactsSpec],
    rules: &[&'a Declared],
) -> Result<Agenda<'a>, Failure> {
    let tables =
        specs.iter().enumerate().map(|(facts, spec)| table(described, spec).map_err(|error| (facts, error)));
    Ok(Agenda::new(specs, tables.collect::<Result<_, _>>()?, rules))
}
