//! The offenders of single-row rules that have few, fetched without a pass over the table for each rule.
//!
//! They come as samples beside the counts if the engine can do that, and otherwise in one query for many rules.

use gnd_facts::SourceError;
use gnd_sources::tables::Sent;
use serde_json::value::RawValue;

use crate::column::DbType;
use crate::connection::{Connection, is_true, json_row, not_sent};
use crate::dialect::Room;
use crate::logic::{Logic, when};
use crate::table::{DbTable, OWN};

/// The most offenders of a rule that count as few. Trino keeps no more in one aggregate.
pub(crate) const FEW: usize = 10_000;
/// For all the samples of a table, since they come as one row.
const SAMPLED_BYTES: usize = 4 << 20;
/// A row with a longer text is left out, and so its sample is of no use.
const SAMPLED_CHARACTERS: usize = 100;
/// In a shared query every row has the columns of every rule. This is for rows times columns.
const SHARED_CELLS: usize = 1 << 22;
const SHARED_COLUMNS: usize = 500;
/// What a row or a cell takes beyond its text.
const OVERHEAD_BYTES: usize = 40;

pub(crate) type TextRows = Vec<Vec<Option<String>>>;

/// The offenders of one rule.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'w> {
    pub(crate) views: &'w [usize],
    pub(crate) offends: &'w Logic,
}

/// The memory that is left for rows that wait for their rule's turn.
pub(crate) struct Allowance(usize);

impl Allowance {
    pub(crate) const FOR_A_RUN: Self = Self(16 << 20);

    /// Whether it had room for the row. After the first that it had none for, it is spent.
    pub(crate) fn take(&mut self, row: &[Option<String>]) -> bool {
        let bytes = row.iter().flatten().map(String::len).sum::<usize>() + (row.len() + 1) * OVERHEAD_BYTES;
        self.0 = self.0.saturating_sub(bytes);
        !self.is_spent()
    }

    fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

/// An aggregate for each. There are none if one needs a text that the `counts` do not read, which would double their cost.
pub(crate) fn samples(table: &DbTable<'_>, all: &[Wanted<'_>], counts: &[String]) -> Vec<String> {
    let mut columns = all.iter().flat_map(|wanted| table.behind(wanted.views));
    if columns.any(|(sql, kind)| kind == DbType::Text && !counts.iter().any(|count| count.contains(&sql))) {
        return Vec::new();
    }
    let most_bytes = |(_, kind)| if kind == DbType::Text { 4 * SAMPLED_CHARACTERS } else { 40 };
    let bytes: usize = all.iter().flat_map(|wanted| table.behind(wanted.views)).map(most_bytes).sum();
    let most = (SAMPLED_BYTES / bytes.max(1)).clamp(1, FEW);
    let sample = |&Wanted { views, offends }| {
        let texts = table.behind(views).into_iter().filter(|column| column.1 == DbType::Text);
        let short = texts.map(|(text, _)| when!("coalesce(length({text}), 0) <= {SAMPLED_CHARACTERS}"));
        let (rows, (list, _)) = (offends.clone().and(Logic::all(short)), table.list(views));
        let columns = if list.is_empty() { "1".into() } else { list.join(", ") };
        table.dialect.sample(&columns, &rows.bare(), most)
    };
    all.iter().map_while(sample).collect()
}

/// The rows of a sample, if it holds all that were counted.
pub(crate) fn whole(sample: &str, count: usize) -> Option<TextRows> {
    let rows = serde_json::from_str::<Vec<&RawValue>>(sample).ok().filter(|rows| rows.len() == count)?;
    let cells = |row| Some(json_row(row).ok()?.into_iter().map(|cell| cell.map(Into::into)).collect());
    rows.into_iter().map(cells).collect()
}

/// The rows of each, given how many there are. `None` for a rule that is better off with a query of its own.
pub(crate) fn together(
    table: &DbTable<'_>,
    mut rest: &[(Wanted<'_>, usize)],
    allowance: &mut Allowance,
    connection: &mut dyn Connection,
) -> Result<Vec<Option<TextRows>>, SourceError> {
    let mut fetched = Vec::new();
    while let Some(sharing) = rest.split_off(..sharing(table, rest).max(1)) {
        match (sharing.len() > 1 && !table.is_portable() && !allowance.is_spent())
            .then(|| fetch(table, sharing, allowance, connection))
        {
            Some(Ok(rows)) => fetched.extend(rows),
            Some(Err(error)) if error.code != table.dialect.refusal().0 => return Err(error),
            _ => fetched.resize(fetched.len() + sharing.len(), None),
        }
    }
    Ok(fetched)
}

/// How many of the first fit one query.
fn sharing(table: &DbTable<'_>, all: &[(Wanted<'_>, usize)]) -> usize {
    let (mut room, mut columns, mut rows) = (Room::new(table.dialect), 0, 0);
    let fitting = all.iter().take_while(|(wanted, count)| {
        let own = own_list(table, wanted);
        (columns, rows) = (columns + own.len(), rows + count);
        columns <= SHARED_COLUMNS
            && columns * rows <= SHARED_CELLS
            && own.iter().chain(&own[..1]).all(|sql| room.take(sql))
    });
    fitting.count()
}

/// Whether a row offends, and then its columns. A text may be long, so it does not come with another rule's offender.
fn own_list(table: &DbTable<'_>, wanted: &Wanted<'_>) -> Vec<String> {
    let (offends, (list, sent)) = (wanted.offends.to_string(), table.list(wanted.views));
    let own = list.into_iter().zip(sent).map(|(column, sent)| match sent {
        Sent::Text => format!("CASE WHEN {offends} THEN {column} END"),
        _ => column,
    });
    [offends.clone()].into_iter().chain(own).collect()
}

fn fetch(
    table: &DbTable<'_>,
    all: &[(Wanted<'_>, usize)],
    allowance: &mut Allowance,
    connection: &mut dyn Connection,
) -> Result<Vec<Option<TextRows>>, SourceError> {
    let lists: Vec<Vec<String>> = all.iter().map(|(wanted, _)| own_list(table, wanted)).collect();
    let any = Logic::any(all.iter().map(|(wanted, _)| wanted.offends.clone()));
    let sql = format!("SELECT {} FROM {}{}", lists.concat().join(", "), table.called(OWN), any.clause());
    let mut fetched = vec![Some(TextRows::new()); all.len()];
    connection.query(&table.dialect.giving_few_rows(sql), &mut |mut cells| {
        for (list, rows) in lists.iter().zip(&mut fetched) {
            match cells.split_off(..list.len()).ok_or_else(|| not_sent("columns"))? {
                [offends, own @ ..] if is_true(*offends) => {
                    let row: Vec<_> = own.iter().map(|cell| cell.map(Into::into)).collect();
                    match rows {
                        Some(rows) if allowance.take(&row) => rows.push(row),
                        _ => *rows = None,
                    }
                }
                _ => {}
            }
        }
        Ok(())
    })?;
    Ok(fetched)
}
