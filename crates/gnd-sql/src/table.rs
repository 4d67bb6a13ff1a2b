//! Some facts of a rule file, matched with the table that holds them.

use gnd_core::ErrorCode;
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_facts::{ColumnId, ColumnSpelling, FactsSpec, Form, PerColumn, SourceError};
use gnd_sources::tables::{Sent, Stream};

use crate::cell::Cell;
use crate::column::{DbColumn, DbType};
use crate::dialect::Described;
use crate::logic::{Compiled, unsupported};
use crate::readings::Readings;

/// What a query calls the rule's own table, and the one that it refers to.
pub(crate) const OWN: &str = "t";
pub(crate) const TARGET: &str = "u";

pub(crate) struct DbTable<'a> {
    pub(crate) spec: &'a FactsSpec,
    pub(crate) readings: Readings,
    /// Which connection it is on.
    pub(crate) connection: usize,
    name: &'a str,
    columns: PerColumn<&'a DbColumn>,
}

/// A query, and what each of its columns spells.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) sql: String,
    pub(crate) sent: Vec<Sent>,
    pub(crate) last: Last,
}

/// What a query has after the columns that are read as cells.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Last {
    Nothing,
    /// Whether the row needs a recheck.
    Recheck,
    /// How many rows it stands for.
    Copies,
}

impl<'a> DbTable<'a> {
    pub(crate) fn new(
        spec: &'a FactsSpec,
        described: &'a Described,
        connection: usize,
    ) -> Result<Self, SourceError> {
        let mut by_key = foldhash::HashMap::<String, Vec<&DbColumn>>::default();
        described
            .columns
            .iter()
            .for_each(|column| by_key.entry(column_key(&column.name)).or_default().push(column));
        let find = |name: &str| match by_key.get(&column_key(name)).map(Vec::as_slice) {
            Some(&[only]) => Ok(only),
            _ => Err(SourceError::new(
                ErrorCode::FactsRepeatedColumn,
                format!("several columns are called {}, in one letter case or another", quoted(name)),
                "check a view that gives them different names",
            )),
        };
        let columns: PerColumn<&DbColumn> =
            spec.columns.iter().map(|column| find(&column.name)).collect::<Result<_, _>>()?;
        for (named, column) in spec.columns.iter().zip(&columns) {
            column.labels.iter().for_each(|labels| _ = named.labels.set(labels.clone()));
        }
        let readings = Readings { dialect: described.dialect, is_unicode: described.is_unicode };
        Ok(Self { spec, readings, connection, name: &described.name, columns })
    }

    /// What the types of its columns show, before any row is read.
    pub(crate) fn spellings(&self) -> PerColumn<ColumnSpelling> {
        let spelling = |column: &&DbColumn| ColumnSpelling {
            has_dates: column.kind.is_instant(),
            has_zones: column.kind.is_zoned(),
            ..ColumnSpelling::default()
        };
        self.columns.iter().map(spelling).collect()
    }

    pub(crate) fn called(&self, alias: &str) -> String {
        format!("{} AS {alias}", self.name)
    }

    fn column(&self, column: ColumnId, alias: &str) -> (String, DbType) {
        let DbColumn { name, kind, template, .. } = self.columns[column];
        let qualified = format!("{alias}.{}", self.readings.dialect.identifier(name));
        (template.replace(DbColumn::VALUE, &qualified), *kind)
    }

    pub(crate) fn cell(&self, view: usize, alias: &str) -> Compiled<Cell> {
        let spec = self.spec;
        let view = self.spec.views[view];
        if spec.dialect.date_format.is_some() {
            return unsupported(format!("{} has a `date_format`", spec.name));
        }
        let (sql, kind) = self.column(view.column, alias);
        if kind == DbType::Text && spec.dialect.decimal.is_some() {
            return unsupported(format!("{} has a `decimal`", spec.name));
        } else if view.form == Form::Ordered && spec.columns[view.column].labels.get().is_some() {
            return unsupported("it orders the labels of an enum");
        }
        self.readings.cell(sql, kind, &spec.dialect.missing, spec.columns[view.column].cell_type, view.form)
    }

    /// A value so that it is sent whole.
    pub(crate) fn sendable(&self, sql: String, kind: DbType) -> (String, Sent) {
        (self.readings.dialect.sendable(sql, kind), kind.sent())
    }

    /// The columns behind some views.
    pub(crate) fn behind(&self, views: &[usize]) -> Vec<(String, DbType)> {
        let columns = Stream { spec: self.spec, views, plan: None }.columns();
        columns.into_iter().map(|at| self.column(at, OWN)).collect()
    }

    /// Those columns, as they are asked for.
    pub(crate) fn list(&self, views: &[usize]) -> (Vec<String>, Vec<Sent>) {
        self.behind(views).into_iter().map(|(sql, kind)| self.sendable(sql, kind)).unzip()
    }

    /// The columns behind some views, and then `more`. `rest` follows the table's name.
    pub(crate) fn select(
        &self,
        is_distinct: bool,
        views: &[usize],
        more: Option<(Last, String)>,
        rest: &str,
    ) -> Query {
        let (mut list, sent) = self.list(views);
        let (last, more) = more.unzip();
        list.extend(more.or(list.is_empty().then(|| "1".into())));
        let quantifier = if is_distinct { "DISTINCT " } else { "" };
        let sql = format!("SELECT {quantifier}{} FROM {}{rest}", list.join(", "), self.called(OWN));
        Query { sql, sent, last: last.unwrap_or(Last::Nothing) }
    }
}
