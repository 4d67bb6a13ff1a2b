//! One entry of `facts`: where its rows are, how they are spelt, and which columns the rules read.

use foldhash::{HashMap, HashSet};
use gnd_core::cell::{DayOrder, column_key};
use gnd_core::{Span, TableId, typed_id};
use gnd_document::Spanned;
use gnd_engine::expression::Labels;
use typed_index_collections::TiVec;

use crate::{
    CellType, Code, ColumnType, Database, FactsFilter, FactsOrigin, FactsWindow, SqlQuery, TableDialect,
};

typed_id! {
    /// One of the columns that the rule file names of some facts.
    ColumnId
}

pub type PerFacts<T> = TiVec<TableId, T>;
pub type PerColumn<T> = TiVec<ColumnId, T>;

#[derive(Clone, Debug, Default)]
pub struct FactsSpec {
    pub id: TableId,
    pub name: String,
    /// The names of the facts that these are `from`, the nearest first.
    pub ancestors: Vec<String>,
    pub origin: FactsOrigin,
    /// For source code, its first path, and for a database, its table.
    pub path: String,
    pub path_span: Span,
    pub dialect: TableDialect,
    pub query: Option<SqlQuery>,
    pub filter: Option<FactsFilter>,
    pub window: FactsWindow,
    /// The columns that a report shows beside those of a rule.
    pub show: Vec<Spanned<String>>,
    /// In percent.
    pub max_shrink: Option<f64>,
    pub key: Vec<Spanned<String>>,
    pub edge: Option<[Spanned<String>; 2]>,
    pub columns: PerColumn<NamedColumn>,
    /// The columns of the table that the rules are run on. Each row's place follows them.
    pub views: Vec<View>,
    /// The columns in the digest of a row, in order. The rule file need not name them.
    pub digested: Vec<ColumnId>,
    column_ids: HashMap<String, ColumnId>,
    view_positions: HashMap<View, usize>,
}

#[derive(Clone, Debug, Default)]
pub struct NamedColumn {
    pub name: String,
    /// Where it is first named.
    pub span: Span,
    pub cell_type: Option<CellType>,
    pub labels: Labels,
    /// Whether it is named only by rules which judge whether it exists.
    pub is_optional: bool,
    /// What another column shows, for one whose own dates may not.
    pub day_order: Option<DayOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub column: ColumnId,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Each date and truth value in its one spelling, so that all formats agree.
    Canonical,
    /// For text functions, which may be there to check the spelling.
    AsWritten,
    /// Only the cells that are not of the column's type.
    Mistyped,
    /// Only the cells that are not of this type.
    Unlike(ColumnType),
    /// Canonical, but an empty text is missing.
    Filled,
    /// Canonical, but the empty cell of a format that cannot tell it from null is the empty text.
    Emptied,
    /// Canonical, but `NA`, `#REF!` and their kin are texts, for a rule that asks about one.
    Marked,
    /// For `<` and its kin. Each number is read as its column settles it, and is opaque if that does not.
    Ordered,
    /// Where a number or a date is needed: ordered, and filled.
    Measured,
    /// Is of no one column: a number that sums up the [digested](FactsSpec::digested) cells of its row.
    Digest,
}

impl Form {
    /// Whether the marks of numbers are read.
    pub fn reads_numbers(self) -> bool {
        matches!(
            self,
            Self::Ordered | Self::Measured | Self::Unlike(ColumnType::Integer | ColumnType::Number)
        )
    }
}

impl FactsSpec {
    /// Facts at `path`, of which no column is named yet.
    pub fn at(name: &str, path: &str) -> Self {
        Self { name: name.into(), path: path.into(), ..Self::default() }
    }

    /// A value of `max_shrink`, such as `20%`.
    pub fn percent(text: &str) -> Option<f64> {
        text.strip_suffix('%')?.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it))
    }

    /// Its own name, and then those of the facts that it is `from`.
    pub fn with_ancestors(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.ancestors)
    }

    pub fn code(&self) -> Option<&Code> {
        if let FactsOrigin::Code(code) = &self.origin { Some(code) } else { None }
    }

    pub fn database(&self) -> Option<&Database> {
        if let FactsOrigin::Database(database) = &self.origin { Some(database) } else { None }
    }

    /// Whether its rows are those of a database, which cannot be read as it was.
    pub fn is_remote(&self) -> bool {
        self.database().is_some_and(|database| !database.is_scratch())
    }

    /// The other facts that its query reads.
    pub fn inputs(&self) -> impl Iterator<Item = TableId> {
        self.query.iter().flat_map(|query| &query.inputs).map(|input| input.0)
    }

    /// Some of `all` facts, and then those that their query reads, directly or not.
    pub fn lineage(all: &PerFacts<Self>, facts: TableId) -> Vec<TableId> {
        let mut found = vec![facts];
        let mut next = 0;
        while let Some(&facts) = found.get(next) {
            let new = Vec::from_iter(all[facts].inputs().filter(|input| !found.contains(input)));
            found.extend(new);
            next += 1;
        }
        found
    }

    /// The columns that some views show.
    pub fn columns_of(&self, views: &[usize]) -> impl Iterator<Item = ColumnId> {
        let views = views.iter().map(|&view| self.views[view]);
        views.filter(|view| view.form != Form::Digest).map(|view| view.column)
    }

    pub fn filter_views(&self) -> &[usize] {
        self.filter.as_ref().map_or(&[], |filter| &filter.views)
    }

    /// The width of its table, with the places.
    pub fn width(&self) -> usize {
        self.views.len() + 1
    }

    /// The columns that the rule file names and a table with these `names` lacks.
    pub fn absent_from(&self, names: &[String]) -> Vec<ColumnId> {
        let keys: HashSet<String> = names.iter().map(|name| column_key(name)).collect();
        self.columns.keys().filter(|&id| !keys.contains(&column_key(&self.columns[id].name))).collect()
    }

    /// The same facts, with a view of each of `names`, and then only those that its filter needs.
    pub fn showing(&self, names: &[String]) -> Self {
        let mut spec = Self { views: Vec::new(), view_positions: HashMap::default(), ..self.clone() };
        for name in names {
            let column = spec.column(name, spec.path_span);
            spec.view(column, Form::Canonical);
        }
        let moved =
            self.filter_views().iter().map(|&view| spec.view(self.views[view].column, self.views[view].form));
        let views = moved.collect();
        spec.filter = self.filter.clone().map(|filter| FactsFilter { views, ..filter });
        spec
    }

    /// The position of the view that holds the digests of rows, if a rule needs those.
    pub fn digest_view(&self) -> Option<usize> {
        self.view_positions.get(&View { column: ColumnId(0), form: Form::Digest }).copied()
    }

    /// The same facts, whose rows are known by those of their columns' `names` that the base has too.
    pub fn digesting(&self, names: &[String], in_base: Option<&[String]>) -> Self {
        let mut counts = HashMap::<String, usize>::default();
        names.iter().for_each(|name| *counts.entry(column_key(name)).or_default() += 1);
        let in_base: Option<HashSet<String>> =
            in_base.map(|names| names.iter().map(|it| column_key(it)).collect());
        // Nothing tells two columns of one name apart.
        let is_known =
            |key: String| counts[&key] == 1 && in_base.as_ref().is_none_or(|keys| keys.contains(&key));
        let mut spec = self.clone();
        for name in names.iter().filter(|name| self.digest_view().is_some() && is_known(column_key(name))) {
            let column = spec.column(name, spec.path_span);
            spec.digested.push(column);
        }
        spec.digested.sort_unstable();
        spec
    }

    /// Those of the [digested](Self::digested) columns.
    pub fn digested_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.digested.iter().map(|&at| column_key(&self.columns[at].name)).collect();
        names.sort();
        names
    }

    /// The id of a column, which is added if it is new.
    pub fn column(&mut self, name: &str, span: Span) -> ColumnId {
        let id = self.optional_column(name, span);
        if std::mem::take(&mut self.columns[id].is_optional) {
            self.columns[id].span = span;
        }
        id
    }

    /// The same, for a column that need not exist.
    pub fn optional_column(&mut self, name: &str, span: Span) -> ColumnId {
        let column = NamedColumn { name: name.into(), span, is_optional: true, ..NamedColumn::default() };
        let new = || self.columns.push_and_get_key(column);
        *self.column_ids.entry(column_key(name)).or_insert_with(new)
    }

    /// The position of a view, which is added if it is new.
    pub fn view(&mut self, column: ColumnId, form: Form) -> usize {
        *self.view_positions.entry(View { column, form }).or_insert_with(|| {
            self.views.push(View { column, form });
            self.views.len() - 1
        })
    }
}
