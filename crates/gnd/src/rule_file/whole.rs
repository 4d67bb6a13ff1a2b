//! Every column of some facts, for a query that reads them and for `gnd facts`.

use foldhash::HashMap;
use gnd_core::cell::column_key;
use gnd_core::{Issues, Table, TableId};
use gnd_facts::{Code, ColumnId, ColumnType, FactsRead, FactsSpec, Form, Found, NamedColumn};
use gnd_sql::GivenFacts;

use super::reader::SideReader;
use super::side::Side;

pub(super) struct WholeFacts {
    pub(super) names: Vec<String>,
    /// A column for each name.
    pub(super) rows: Table,
    /// For each, whether its times were written with a zone.
    pub(super) has_zones: Vec<bool>,
    declared: Vec<Option<ColumnType>>,
}

impl SideReader<'_, '_> {
    /// Reads these columns of some facts that have been read before, and so have given their warnings.
    pub(super) fn whole(&mut self, spec: &FactsSpec, names: Vec<String>) -> Result<WholeFacts, Found> {
        let mut spec = spec.showing(&[]);
        let columns = Vec::from_iter(names.iter().map(|name| spec.column(name, spec.path_span)));
        let views = Vec::from_iter(columns.iter().map(|&column| spec.view(column, Form::Canonical)));
        let mut read = self
            .sources
            .read(&spec, &[], self.pool, &mut Issues::default())?
            .unwrap_or_else(|| FactsRead::lacking(&spec));
        if let Some(fetched) = self.sources.databases.rows(&spec, None, self.pool)? {
            read.rows = fetched.rows;
            read.spellings = fetched.spellings;
        }
        let declared = |&column: &ColumnId| {
            let NamedColumn { name, cell_type, .. } = &spec.columns[column];
            let by_the_source =
                || read.declared.iter().find(|(key, _)| *key == column_key(name)).map(|it| it.1);
            cell_type.map(ColumnType::from).or_else(by_the_source)
        };
        Ok(WholeFacts {
            names,
            rows: if read.rows.is_empty() { Table::empty(views.len()) } else { read.rows.project(views) },
            has_zones: columns
                .iter()
                .map(|&column| read.spellings.get(column).is_some_and(|it| it.has_zones))
                .collect(),
            declared: columns.iter().map(declared).collect(),
        })
    }

    /// Lets the query of `spec`, if it has one, read the facts that it names.
    pub(super) fn supply(&mut self, spec: &FactsSpec, side: &Side) -> Result<(), Found> {
        let Some(database) = spec.database() else { return Ok(()) };
        for input in spec.inputs().map(|input| &side.specs[input]) {
            if self.sources.databases.has_input(database, input.id) {
                continue;
            } else if input.database() == Some(database) {
                self.sources.databases.share(input)?;
                continue;
            }
            // Nothing tells two columns of one name apart, and a table needs a column.
            let all = side.column_names(input.id);
            let mut counts = HashMap::<String, usize>::default();
            all.iter().for_each(|name| *counts.entry(column_key(name)).or_default() += 1);
            let names = Vec::from_iter(all.into_iter().filter(|name| counts[&column_key(name)] == 1));
            let names = if names.is_empty() {
                vec![format!("({} has no rows, and so only the columns of its `types`)", input.name)]
            } else {
                names
            };
            let WholeFacts { names, rows, has_zones, declared } = self.whole(input, names)?;
            self.sources.databases.give(
                database,
                input.id,
                &GivenFacts { names: &names, rows: &rows, declared, has_zones, pool: self.pool },
            )?;
        }
        Ok(())
    }
}

impl Side {
    pub(super) fn column_names(&self, facts: TableId) -> Vec<String> {
        match self.specs[facts].code() {
            Some(_) => Code::COLUMNS.map(Into::into).into(),
            // JSON without rows names no columns.
            None => self.reads[facts]
                .names
                .clone()
                .unwrap_or_else(|| self.specs[facts].columns.iter().map(|it| it.name.clone()).collect()),
        }
    }
}
