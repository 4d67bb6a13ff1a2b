//! The databases of one run, as a source of facts.

use std::time::Duration;

use foldhash::HashMap;
use gnd_core::{ErrorCode, Pool, TableId};
use gnd_facts::{
    Answers, Database, FactSource, FactsRead, FactsSpec, Found, PerFacts, Pushdown, ReadLog, SourceError,
};
use gnd_sources::tables::{Stream, Streamed};

use crate::agenda::Agenda;
use crate::connection::{Connection, Endpoint, endpoint};
use crate::dialect::Described;
use crate::run::{Failure, Runner};
use crate::table::DbTable;

/// Facts with one address share a connection, and so a transaction.
pub struct Databases {
    /// For each query.
    timeout: Duration,
    /// Is told what is being done.
    stage: Box<dyn Fn(&str)>,
    connections: Vec<Box<dyn Connection>>,
    /// Each with the position of its connection, or why it is of no more use.
    endpoints: Vec<(Box<dyn Endpoint>, Result<usize, Found>)>,
    described: Catalogue,
}

/// Each table with the position of its connection, by its database and its name in the rule file.
type Catalogue = HashMap<(Database, String), (usize, Described)>;

impl FactSource for Databases {
    fn columns(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        let readable = |it: &Described| {
            it.columns.iter().filter(|it| it.is_readable).map(|it| it.name.clone()).collect()
        };
        Ok(self.open(spec)?.map(readable))
    }

    /// No row is read before the plans are [answered](Self::answer).
    fn read(
        &mut self,
        spec: &FactsSpec,
        _: &[&Pushdown],
        _: &mut Pool,
        _: &mut ReadLog,
    ) -> Result<Option<FactsRead>, Found> {
        Ok(self.names(spec)?.map(|names| FactsRead::empty(spec, names)))
    }

    fn answer(
        &mut self,
        offered: &[&Pushdown],
        specs: &PerFacts<FactsSpec>,
        reads: &mut PerFacts<FactsRead>,
        pool: &mut Pool,
    ) -> Result<Answers, (TableId, Found)> {
        let places: PerFacts<String> = specs.iter().map(|spec| self.shown(spec)).collect();
        let placed = |(facts, error): Failure| (facts, (places[facts].clone(), error));
        let agenda = agenda(&self.described, specs, offered).map_err(placed)?;
        let connections = self.connections.iter_mut().map(|it| &mut **it as &mut dyn Connection).collect();
        let answers = Runner { connections, pool, reads, has_relied: false }
            .run(agenda, &*self.stage)
            .map_err(placed)?;
        for spec in specs.iter().filter(|spec| spec.database().is_some()) {
            let spellings = reads[spec.id].spellings.iter_mut();
            let open = spellings.flat_map(|it| it.open_number.iter_mut().chain(&mut it.open_date));
            open.for_each(|(place, _)| place.clone_from(&places[spec.id]));
        }
        Ok(answers)
    }
}

impl Databases {
    /// A database is connected to when it is first asked.
    pub fn new(timeout: Duration, stage: impl Fn(&str) + 'static) -> Self {
        let described = Catalogue::default();
        Self { timeout, stage: Box::new(stage), connections: Vec::new(), endpoints: Vec::new(), described }
    }

    /// Asks the connection, unless it has failed before.
    fn ask<T>(
        &mut self,
        database: &Database,
        ask: impl FnOnce(&mut dyn Connection) -> Result<T, SourceError>,
    ) -> Result<(usize, T), Found> {
        let endpoint = endpoint(database).map_err(|error| (database.engine.name.to_owned(), error))?;
        let known = self.endpoints.iter().position(|(known, _)| known.is(&*endpoint)).unwrap_or_else(|| {
            let connected = endpoint.connect(self.timeout).map_err(|error| (endpoint.shown(), error));
            let position = connected
                .map(|connection| self.connections.push(connection))
                .map(|()| self.connections.len() - 1);
            self.endpoints.push((endpoint, position));
            self.endpoints.len() - 1
        });
        let known = &mut self.endpoints[known].1;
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

    /// `None` for facts that are in no database.
    fn open(&mut self, spec: &FactsSpec) -> Result<Option<&Described>, Found> {
        let Some(database) = spec.database() else { return Ok(None) };
        let key = (database.clone(), spec.path.clone());
        if !self.described.contains_key(&key) {
            let described = self.ask(database, |connection| connection.describe(&spec.path))?;
            self.described.insert(key.clone(), described);
        }
        Ok(Some(&self.described[&key].1))
    }

    /// Every column of the table, even those that the user may not read.
    pub fn names(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        Ok(self
            .open(spec)?
            .map(|described| described.columns.iter().map(|column| column.name.clone()).collect()))
    }

    /// Where some open facts are, without a password.
    fn shown(&self, spec: &FactsSpec) -> String {
        entry(&self.described, spec)
            .map_or(spec.path.clone(), |(at, _)| format!("{} {}", self.connections[*at].shown(), spec.path))
    }

    /// Every view of some open facts, for at most so many rows.
    pub fn rows(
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
        let limit = limit.map(|rows| format!(" LIMIT {rows}")).unwrap_or_default();
        let query = table.select(false, &views, None, &limit);
        let connection = &mut self.connections[table.connection];
        let stream = Stream { spec, views: &views, plan: None };
        let streamed =
            stream.read(pool, |feed| connection.query(&query.sql, &mut |cells| feed.row(&query.sent, cells)));
        streamed.map(Some).map_err(|error| (shown, error))
    }

    /// The queries that [`answer`](Self::answer) starts from, in paragraphs.
    pub fn script(
        &self,
        offered: &[&Pushdown],
        specs: &PerFacts<FactsSpec>,
    ) -> Result<Vec<String>, (TableId, Found)> {
        let agenda = agenda(&self.described, specs, offered);
        Ok(agenda.map_err(|(facts, error)| (facts, (self.shown(&specs[facts]), error)))?.script())
    }
}

fn entry<'a>(described: &'a Catalogue, spec: &FactsSpec) -> Option<&'a (usize, Described)> {
    described.get(&(spec.database()?.clone(), spec.path.clone()))
}

fn table<'a>(described: &'a Catalogue, spec: &'a FactsSpec) -> Result<Option<DbTable<'a>>, SourceError> {
    entry(described, spec)
        .map(|(connection, described)| DbTable::new(spec, described, *connection))
        .transpose()
}

fn agenda<'a>(
    described: &'a Catalogue,
    specs: &'a PerFacts<FactsSpec>,
    offered: &[&'a Pushdown],
) -> Result<Agenda<'a>, Failure> {
    let tables = specs.iter().map(|spec| table(described, spec).map_err(|error| (spec.id, error)));
    Ok(Agenda::new(tables.collect::<Result<_, _>>()?, offered))
}

#[cfg(test)]
mod tests {
    use gnd_core::cell::Instant;
    use gnd_core::{Limits, Source};
    use gnd_document::Tree;
    use gnd_facts::Origins;
    use gnd_rules::rule_file::{Circumstances, RuleFile};

    use super::*;
    use crate::column::DbColumn;
    use crate::dialect::{Dialect, Postgres, Trino};

    /// Each column, with its type in PostgreSQL and in Trino.
    const COLUMNS: [[&str; 3]; 5] = [
        ["id", "int8", "bigint"],
        ["parent", "int8", "bigint"],
        ["name", "text", "varchar"],
        ["total", "numeric", "decimal(12, 2)"],
        ["placed", "date", "date"],
    ];

    /// What `gnd sql` prints for `snapshots/rules.yaml`.
    fn script(dialect: &'static dyn Dialect, columns: [DbColumn; 5]) -> String {
        let source = Source::new(
            "gnd.yaml".into(),
            include_str!("snapshots/rules.yaml").replace("ENGINE", dialect.key()),
        );
        let origins = Origins { engines: crate::engines(), languages: Vec::new() };
        let given =
            Circumstances { origins, now: Instant::since_epoch(0, true).unwrap(), is_compared: false };
        let file =
            RuleFile::load(&source, &Tree::parse(&source, &Limits::DEFAULT).unwrap(), &given).0.unwrap();
        let table = Described { dialect, name: "orders".into(), columns: columns.into(), is_unicode: true };
        let database = file.facts[TableId(0)].database().unwrap().clone();
        let described = Catalogue::from_iter([((database, "orders".into()), (0, table))]);
        agenda(&described, &file.facts, &file.pushdowns()).unwrap().script().join("\n\n")
    }

    #[test]
    fn postgres() {
        let columns = COLUMNS.map(|[name, own, _]| Postgres::column(name, own, -1, false));
        insta::assert_snapshot!(script(&Postgres { rounds_floats: false }, columns));
    }

    #[test]
    fn trino() {
        insta::assert_snapshot!(script(&Trino, COLUMNS.map(|[name, _, own]| Trino::column(name, own))));
    }
}
