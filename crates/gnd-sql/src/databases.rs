//! The databases of one run, as a source of facts.

use std::path::Path;
use std::time::Duration;

use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Pool, TableId};
use gnd_facts::{
    Answers, Database, DeclaredKeys, FactSource, FactsRead, FactsSpec, Found, ImportedTest, PerFacts,
    Pushdown, ReadLog, SourceError, TestResults,
};
use gnd_sources::tables::Streamed;

use crate::GivenFacts;
use crate::agenda::Agenda;
use crate::catalogue::{Catalogue, Connections, scanned};
use crate::census::RowCounts;
use crate::connection::Connection;
use crate::dialect::Described;
use crate::logic::{Logic, Unsupported};
use crate::run::{Failure, Runner};
use crate::table::DbTable;

pub struct Databases {
    /// Is told what is being done.
    stage: Box<dyn Fn(&str)>,
    connections: Connections,
    catalogue: Catalogue,
}

impl FactSource for Databases {
    fn columns(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        let readable = |it: &Described| {
            it.columns.iter().filter(|it| it.is_readable).map(|it| it.name.clone()).collect()
        };
        Ok(self.catalogue.open(spec, &mut self.connections)?.map(readable))
    }

    /// No row is read before the plans are [answered](Self::answer).
    fn read(
        &mut self,
        spec: &FactsSpec,
        _: &[&Pushdown],
        _: &mut Pool,
        _: &mut ReadLog,
    ) -> Result<Option<FactsRead>, Found> {
        let Some(Described { columns, nested, .. }) = self.catalogue.open(spec, &mut self.connections)?
        else {
            return Ok(None);
        };
        let all = columns
            .iter()
            .map(|column| (&column.name, column))
            .chain(nested.iter().map(|(name, column)| (name, column)));
        let declared =
            all.clone().filter_map(|(name, column)| Some((column_key(name), column.declared?))).collect();
        let mut names = Vec::from_iter(all.map(|(name, _)| name.clone()));
        let absent = spec.absent_from(&names);
        let nested = names.split_off(columns.len());
        Ok(Some(FactsRead { nested, declared, absent, ..FactsRead::empty(spec, names) }))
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
        let agenda =
            Self::agenda(&mut self.catalogue, &mut self.connections, specs, offered).map_err(placed)?;
        let connections =
            self.connections.open.iter_mut().map(|it| &mut **it as &mut dyn Connection).collect();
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
    /// A database is connected to when it is first asked. `timeout` is for each query, and paths start from `folder`.
    pub fn new(timeout: Duration, folder: &Path, stage: impl Fn(&str) + 'static) -> Self {
        Self {
            stage: Box::new(stage),
            connections: Connections::new(timeout, folder.into()),
            catalogue: Catalogue::default(),
        }
    }

    /// The names of the tables and views of a schema, as a rule file writes them.
    pub fn tables(&mut self, database: &Database, schema: Option<&str>) -> Result<Vec<String>, Found> {
        Ok(self.connections.ask(database, |connection| connection.tables(schema))?.1)
    }

    /// Those of some open facts.
    pub fn keys(&mut self, spec: &FactsSpec) -> Result<DeclaredKeys, Found> {
        let Some((at, described)) = self.catalogue.entry(spec) else { return Ok(DeclaredKeys::default()) };
        self.connections.open[*at].keys(&described.name).map_err(|error| (self.shown(spec), error))
    }

    /// Every column of the table, even those that the user may not read.
    pub fn names(&mut self, spec: &FactsSpec) -> Result<Option<Vec<String>>, Found> {
        let described = self.catalogue.open(spec, &mut self.connections)?;
        Ok(described.map(|described| described.columns.iter().map(|column| column.name.clone()).collect()))
    }

    /// Where some open facts are, without a password.
    fn shown(&self, spec: &FactsSpec) -> String {
        self.catalogue.entry(spec).map_or(spec.path.clone(), |(at, _)| {
            format!("{} {}", self.connections.open[*at].shown(), spec.path)
        })
    }

    /// Does something with the table of some open facts. `None` if they are in no database.
    fn with_table<T>(
        &mut self,
        spec: &FactsSpec,
        work: impl FnOnce(&DbTable<'_>, &mut dyn Connection) -> Result<T, SourceError>,
    ) -> Result<Option<T>, Found> {
        let done = || {
            self.catalogue.settle(spec, &mut self.connections)?;
            self.catalogue
                .table(spec)?
                .map(|table| work(&table, &mut *self.connections.open[table.connection]))
                .transpose()
        };
        done().map_err(|error| (self.shown(spec), error))
    }

    /// Every view of some open facts, for at most so many rows.
    pub fn rows(
        &mut self,
        spec: &FactsSpec,
        limit: Option<usize>,
        pool: &mut Pool,
    ) -> Result<Option<Streamed>, Found> {
        let views = Vec::from_iter(0..spec.views.len());
        let limit = limit.map(|rows| format!(" LIMIT {rows}")).unwrap_or_default();
        self.with_table(spec, |table, connection| table.fetch(&views, &limit, connection, pool))
    }

    /// How many rows some open facts have.
    pub fn count(&mut self, spec: &FactsSpec, pool: &mut Pool) -> Result<Option<usize>, Found> {
        (self.stage)(&format!("counting {}", spec.name));
        self.with_table(spec, |table, connection| {
            if !table.filter.is_exact {
                return Ok(table.fetch(&[], "", connection, pool)?.row_count);
            }
            let mut census = RowCounts::default();
            census.ask(&Logic::Always);
            census.take(table, &Logic::Always, connection).map(|()| census.of(&Logic::Always).unwrap_or(0))
        })
    }

    /// Runs the tests of a dbt project on so many connections. It ends the transaction, and so comes after all other reading.
    pub fn run_tests(
        &mut self,
        database: &Database,
        tests: &[&ImportedTest],
        threads: usize,
        pool: &mut Pool,
    ) -> Result<TestResults, Found> {
        (self.stage)(&format!("running {}", gnd_core::words::counted(tests.len(), "test", "tests")));
        let (at, ()) = self.connections.ask(database, |connection| connection.start_afresh())?;
        let mut more = self.connections.more(at, threads.min(tests.len()).saturating_sub(1));
        let first = &mut self.connections.open[at];
        let shown = first.shown().to_owned();
        let mut all = Vec::from_iter([first].into_iter().chain(&mut more));
        crate::imported::run(database, tests, &mut all, pool).map_err(|error| (shown, error))
    }

    /// Whether a query in `database` can read these facts yet.
    pub fn has_input(&self, database: &Database, input: TableId) -> bool {
        self.catalogue.inputs.contains_key(&(database.clone(), input))
    }

    /// Lets the queries in their own database read some open facts.
    pub fn share(&mut self, input: &FactsSpec) -> Result<(), Found> {
        let query = self.with_table(input, |table, _| {
            table.as_input().map_err(|Unsupported(why)| {
                let message =
                    format!("a query cannot read {} in their database, since {why}", quoted(&input.name));
                SourceError::new(
                    ErrorCode::RulesQuery,
                    message,
                    "let it read the whole table, and write the condition in the query",
                )
            })
        })?;
        self.catalogue
            .inputs
            .extend(input.database().cloned().map(|database| (database, input.id)).zip(query));
        Ok(())
    }

    /// Lets the queries in a [scratch](Database::scratch) database read some facts that are elsewhere.
    pub fn give(&mut self, database: &Database, input: TableId, facts: &GivenFacts<'_>) -> Result<(), Found> {
        let (_, query) = self
            .connections
            .ask(database, |connection| connection.store(&format!("gnd_given_{}", input.0), facts))?;
        self.catalogue.inputs.insert((database.clone(), input), query);
        Ok(())
    }

    fn agenda<'a>(
        catalogue: &'a mut Catalogue,
        connections: &mut Connections,
        specs: &'a PerFacts<FactsSpec>,
        offered: &[&'a Pushdown],
    ) -> Result<Agenda<'a>, Failure> {
        scanned(offered).into_iter().try_for_each(|facts| {
            catalogue.settle(&specs[facts], connections).map_err(|error| (facts, error))
        })?;
        catalogue.agenda(specs, offered)
    }

    /// The queries that [`answer`](Self::answer) starts from, in paragraphs.
    pub fn script(
        &mut self,
        offered: &[&Pushdown],
        specs: &PerFacts<FactsSpec>,
    ) -> Result<Vec<String>, (TableId, Found)> {
        let script = Self::agenda(&mut self.catalogue, &mut self.connections, specs, offered)
            .map(|agenda| agenda.script());
        script.map_err(|(facts, error)| (facts, (self.shown(&specs[facts]), error)))
    }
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
    use crate::dialect::{DuckDb, FullDialect, Postgres, Trino};

    /// Each column, with its type in PostgreSQL, in Trino and in DuckDB.
    const COLUMNS: [[&str; 4]; 5] = [
        ["id", "int8", "bigint", "BIGINT"],
        ["parent", "int8", "bigint", "BIGINT"],
        ["name", "text", "varchar", "VARCHAR"],
        ["total", "numeric", "decimal(12, 2)", "DECIMAL(12,2)"],
        ["placed", "date", "date", "DATE"],
    ];

    /// What `gnd sql` prints for `snapshots/rules.yaml`.
    fn script(dialect: &'static dyn FullDialect, columns: [DbColumn; 5]) -> String {
        let source = Source::new(
            "gnd.yaml".into(),
            include_str!("snapshots/rules.yaml").replace("ENGINE", dialect.key()),
        );
        let origins = Origins { engines: crate::engines(), languages: Vec::new() };
        let given = Circumstances {
            origins,
            now: Instant::since_epoch(0, true).unwrap(),
            is_compared: false,
            vars: Vec::new(),
            imported: None,
            choice: Default::default(),
        };
        let file =
            RuleFile::load(&source, &Tree::parse(&source, &Limits::DEFAULT).unwrap(), &given).0.unwrap();
        let database = file.facts[TableId(0)].database().unwrap().clone();
        let mut catalogue = Catalogue::default();
        catalogue
            .described
            .insert((database, "orders".into()), (0, Described::new(dialect, "orders", columns.into())));
        catalogue.agenda(&file.facts, &file.pushdowns()).unwrap().script().join("\n\n")
    }

    #[test]
    fn postgres() {
        let columns = COLUMNS.map(|[name, own, ..]| Postgres::column(name, own, -1, false, ""));
        insta::assert_snapshot!(script(&Postgres { rounds_floats: false }, columns));
    }

    #[test]
    fn trino() {
        insta::assert_snapshot!(script(&Trino, COLUMNS.map(|[name, _, own, _]| Trino::column(name, own))));
    }

    #[test]
    fn duckdb() {
        insta::assert_snapshot!(script(&DuckDb, COLUMNS.map(|[name, .., own]| DuckDb::column(name, own))));
    }
}
