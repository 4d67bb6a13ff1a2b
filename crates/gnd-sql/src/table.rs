//! Some facts of a rule file, matched with the table that holds them.

use std::collections::BTreeSet;

use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Pool};
use gnd_engine::expression::Expression;
use gnd_facts::{
    CellType, ColumnId, ColumnSpelling, ColumnType, FactsSpec, Form, PerColumn, Pushdown, SourceError,
};
use gnd_sources::tables::{Sent, Stream, Streamed};

use crate::cell::Cell;
use crate::column::{DbColumn, DbType};
use crate::connection::Connection;
use crate::dialect::{Described, Dialect};

use crate::formula::{Compiler, Operand};
use crate::logic::{Compiled, Inexact, Logic, unsupported};
use crate::portable;
use crate::portable::Cells;
use crate::readings::Readings;

/// What a query calls the rule's own table, and the one that it refers to.
pub(crate) const OWN: &str = "t";
pub(crate) const TARGET: &str = "u";
pub(crate) const INEXACT_FILTER: &str = "the engine cannot judge the `where` of the facts as gnd does";

/// What a query calls the table of the join at this position.
pub(crate) fn join_alias(join: usize) -> String {
    format!("j{join}")
}

#[derive(Clone)]
pub(crate) struct DbTable<'a> {
    pub(crate) spec: &'a FactsSpec,
    pub(crate) dialect: &'static dyn Dialect,
    /// Which connection it is on.
    pub(crate) connection: usize,
    pub(crate) filter: SqlFilter,
    /// For one rule: the clauses that give each row its matches.
    pub(crate) joins: String,
    described: &'a Described,
    /// `None` for one that is not there.
    columns: PerColumn<Option<&'a DbColumn>>,
}

/// The `where` of some facts.
#[derive(Clone)]
pub(crate) struct SqlFilter {
    pub(crate) rows: Logic,
    /// If not, `rows` holds more than the facts, and gnd applies the `where` to each that comes.
    pub(crate) is_exact: bool,
}

impl SqlFilter {
    pub(crate) const NONE: Self = Self { rows: Logic::Always, is_exact: true };
}

/// A query, and what each of its columns spells.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) sql: String,
    pub(crate) sent: Vec<Sent>,
    pub(crate) last: Last,
    /// What follows the table's name to choose its rows, or more than those.
    pub(crate) rest: String,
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
        described
            .nested
            .iter()
            .for_each(|(name, column)| by_key.entry(column_key(name)).or_default().push(column));
        let find = |name: &str| match by_key.get(&column_key(name)).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[only]) => Ok(Some(only)),
            _ => Err(SourceError::new(
                ErrorCode::FactsRepeatedColumn,
                format!("several columns are called {}, in one letter case or another", quoted(name)),
                "check a view that gives them different names",
            )),
        };
        let columns: PerColumn<Option<&DbColumn>> =
            spec.columns.iter().map(|column| find(&column.name)).collect::<Result<_, _>>()?;
        for (named, column) in spec.columns.iter().zip(&columns) {
            column.iter().flat_map(|it| &it.labels).for_each(|labels| _ = named.labels.set(labels.clone()));
        }
        let dialect = described.dialect;
        Ok(Self {
            spec,
            dialect,
            connection,
            filter: SqlFilter::NONE,
            joins: String::new(),
            described,
            columns,
        })
    }

    pub(crate) fn joined(&self, joins: &str) -> Self {
        Self { joins: joins.into(), ..self.clone() }
    }

    pub(crate) fn is_portable(&self) -> bool {
        self.dialect.full().is_none()
    }

    pub(crate) fn readings(&self) -> Compiled<Readings> {
        let readings =
            self.dialect.full().map(|dialect| Readings { dialect, is_unicode: self.described.is_unicode });
        readings.map_or_else(|| unsupported(portable::NOT_PORTABLE), Ok)
    }

    /// What to group a column by, so that the groups are those of equal cells.
    pub(crate) fn key(&self, cell: &Cell) -> Inexact {
        self.readings().map_or_else(|_| portable::key(cell), |readings| readings.key(cell))
    }

    /// For two cells that are there, two expressions that are equal when they are.
    pub(crate) fn identities(&self, cells: [&Cell; 2]) -> Compiled<[Inexact; 2]> {
        self.readings().map_or_else(|_| portable::identities(cells), |readings| readings.identities(cells))
    }

    pub(crate) fn truth(&self, expression: &Expression, cells: Cells<'_>) -> Compiled<Inexact> {
        match self.readings() {
            Ok(readings) => {
                Compiler::new(readings, &|column| cells(column).map(Operand::Cell)).truth(expression)
            }
            Err(_) => portable::truth(self.dialect, expression, cells),
        }
    }

    /// Whether the engine declares the type of each of their columns that is there.
    pub(crate) fn declares(&self, views: &[usize]) -> bool {
        self.spec
            .columns_of(views)
            .filter_map(|column| self.columns[column])
            .all(|column| column.declared.is_some())
    }

    /// Reads some views from the rows of a [query](Self::select).
    pub(crate) fn stream<'s>(&'s self, views: &'s [usize], plan: Option<&'s Pushdown>) -> Stream<'s> {
        Stream {
            spec: self.spec,
            views,
            plan,
            filter: self.spec.filter.as_ref().filter(|_| !self.filter.is_exact),
        }
    }

    /// Reads some views of its rows. `rest` follows the table's name.
    pub(crate) fn fetch(
        &self,
        views: &[usize],
        rest: &str,
        connection: &mut dyn Connection,
        pool: &mut Pool,
    ) -> Result<Streamed, SourceError> {
        let query = self.select(false, views, None, rest);
        self.stream(views, None)
            .read(pool, |feed| connection.query(&query.sql, &mut |cells| feed.row(&query.sent, cells)))
    }

    /// What the types of its columns show, before any row is read.
    pub(crate) fn spellings(&self) -> PerColumn<ColumnSpelling> {
        let spelling = |column: &Option<&DbColumn>| ColumnSpelling {
            has_dates: column.is_some_and(|it| it.kind.is_instant()),
            has_zones: column.is_some_and(|it| it.kind.is_zoned()),
            ..ColumnSpelling::default()
        };
        self.columns.iter().map(spelling).collect()
    }

    pub(crate) fn called(&self, alias: &str) -> String {
        let name = &self.described.name;
        if self.filter.rows == Logic::Always {
            return format!("{name} AS {alias}{}", self.joins);
        }
        // The user may have no grant on the other columns.
        let read =
            BTreeSet::from_iter(self.columns.iter().flatten().map(|column| self.qualified(column, OWN)));
        let list = if read.is_empty() { "1 AS one".into() } else { Vec::from_iter(read).join(", ") };
        format!("(SELECT {list} FROM {name} AS {OWN}{}) AS {alias}{}", self.filter.rows.clause(), self.joins)
    }

    /// A query of its facts as another query reads them: each column of its own type, and null where it is `missing`.
    pub(crate) fn as_input(&self) -> Compiled<String> {
        let markers = &self.spec.dialect.missing;
        let item = |column: &DbColumn| {
            let stored = self.qualified(column, OWN);
            let cell = Cell::new(column.template.replace(DbColumn::VALUE, &stored), column.kind);
            Ok(match markers.is_empty() {
                true => stored,
                false => {
                    let present = self.read(cell, None, Form::Canonical)?.present();
                    format!(
                        "CASE WHEN {present} THEN {stored} END AS {}",
                        self.dialect.identifier(&column.name)
                    )
                }
            })
        };
        let list = self
            .described
            .columns
            .iter()
            .filter(|column| column.is_readable)
            .map(item)
            .collect::<Compiled<Vec<_>>>()?;
        match self.filter.is_exact {
            true => Ok(format!(
                "SELECT {} FROM {} AS {OWN}{}",
                list.join(", "),
                self.described.name,
                self.filter.rows.clause()
            )),
            false => unsupported(INEXACT_FILTER),
        }
    }

    fn qualified(&self, column: &DbColumn, alias: &str) -> String {
        format!("{alias}.{}", self.dialect.identifier(&column.name))
    }

    fn read(&self, column: Cell, cell_type: Option<CellType>, form: Form) -> Compiled<Cell> {
        let markers = &self.spec.dialect.missing;
        match self.readings() {
            Ok(readings) => readings.cell(column.sql, column.kind, markers, cell_type, form),
            Err(_) => portable::cell(self.dialect, column, markers, cell_type, form),
        }
    }

    pub(crate) fn cell(&self, view: usize, alias: &str) -> Compiled<Cell> {
        let spec = self.spec;
        let view = self.spec.views[view];
        if spec.dialect.date_format.is_some() {
            return unsupported(format!("{} has a `date_format`", spec.name));
        }
        let Some(column) = self.columns[view.column] else {
            return unsupported("it names a column that is not there");
        };
        let stored = self.qualified(column, alias);
        let kind = column.kind;
        if self.is_portable()
            && kind == DbType::Text
            && column.declared.is_some_and(|it| it != ColumnType::Text)
        {
            return unsupported(portable::NOT_PORTABLE);
        } else if kind == DbType::Text && spec.dialect.decimal.is_some() {
            return unsupported(format!("{} has a `decimal`", spec.name));
        } else if view.form == Form::Ordered && spec.columns[view.column].labels.get().is_some() {
            return unsupported("it orders the labels of an enum");
        }
        let whole = Cell::new(column.template.replace(DbColumn::VALUE, &stored), kind);
        let cell = self.read(whole, spec.columns[view.column].cell_type, view.form)?;
        let recheck =
            column.recheck.iter().map(|recheck| Logic::Sql(recheck.replace(DbColumn::VALUE, &stored)));
        Ok(Cell { recheck: cell.recheck.clone().or(Logic::any(recheck)), ..cell })
    }

    /// A value so that it is sent whole.
    pub(crate) fn sendable(&self, sql: String, kind: DbType) -> (String, Sent) {
        (self.dialect.sendable(sql, kind), kind.sent())
    }

    /// The columns behind some views.
    pub(crate) fn behind(&self, views: &[usize]) -> Vec<(String, DbType)> {
        self.behind_in(views, OWN)
    }

    fn behind_in(&self, views: &[usize], alias: &str) -> Vec<(String, DbType)> {
        let value = |at: ColumnId| match self.columns[at] {
            None => ("NULL".into(), DbType::Text),
            Some(column) if column.recheck.is_some() => (self.qualified(column, alias), column.kind),
            Some(column) => {
                (column.template.replace(DbColumn::VALUE, &self.qualified(column, alias)), column.kind)
            }
        };
        self.stream(views, None).columns().into_iter().map(value).collect()
    }

    /// Some views of the rows of `target` that its join at this position matches with the rows of `query`.
    pub(crate) fn matches(&self, join: usize, target: &Self, views: &[usize], query: &Query) -> Query {
        let columns = target.behind_in(views, &join_alias(join)).into_iter();
        let (list, sent): (Vec<_>, _) = columns.map(|(sql, kind)| self.sendable(sql, kind)).unzip();
        let sql = format!("SELECT DISTINCT {} FROM {}{}", list.join(", "), self.called(OWN), query.rest);
        Query { sql, sent, last: Last::Nothing, rest: String::new() }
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
        // An unknown collation may take different texts as equal.
        let quantifier = if is_distinct && !self.is_portable() { "DISTINCT " } else { "" };
        let sql = format!("SELECT {quantifier}{} FROM {}{rest}", list.join(", "), self.called(OWN));
        Query { sql, sent, last: last.unwrap_or(Last::Nothing), rest: rest.into() }
    }
}
