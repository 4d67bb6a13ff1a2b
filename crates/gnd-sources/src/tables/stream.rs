//! Rows that a database sends, read as those of a typed file are.

use std::collections::BTreeSet;

use gnd_core::cell::{Decimal, Instant};
use gnd_core::{Limits, Pool, Table, Value, column};
use gnd_facts::{
    ColumnId, ColumnSpelling, FactsFilter, FactsSpec, Form, PerColumn, Pushdown, SourceError, SubjectCounts,
    View,
};

use super::piece::{CellSource, Piece, Pieces};
use super::request::TableRequest;
use super::sink::{Gathered, Sink, gather};
use super::views::refine;
use crate::tables::filters::RowFilters;
use gnd_core::SharedPool;

const BATCH_ROWS: usize = 1 << 14;
const BATCH_BYTES: usize = 1 << 22;

/// What the text of a cell spells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sent {
    Decimal,
    Double,
    Single,
    Truth,
    Instant,
    Text,
}

/// Some views of some facts.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub spec: &'a FactsSpec,
    pub views: &'a [usize],
    /// A plan that is run on each batch, if it needs one row at a time.
    pub plan: Option<&'a Pushdown>,
    /// That of the facts, unless the database has applied it exactly.
    pub filter: Option<&'a FactsFilter>,
}

pub struct Streamed {
    /// As wide as those of a file, but without places. If the plan was run, only its offenders.
    pub rows: Table,
    /// How many rows were facts.
    pub row_count: usize,
    /// If the plan was run.
    pub counts: Option<SubjectCounts>,
    /// Their errors have no place yet.
    pub spellings: PerColumn<ColumnSpelling>,
    /// Whether any cell was read by what other cells show, which is right only if these are all the rows.
    pub has_relied: bool,
}

pub struct Feed<'f, 'a> {
    request: &'f TableRequest<'f>,
    sink: &'f mut Sink<'a>,
    rows: Pieces,
    bytes: usize,
    /// A column of times has no spelling, so any spelling of a marker serves.
    missing_times: &'f [Instant],
}

impl Stream<'_> {
    fn all_views(&self) -> impl Iterator<Item = &usize> {
        self.views.iter().chain(self.filter.iter().flat_map(|filter| &filter.views))
    }

    /// The columns of the facts that each row must have, in their order.
    pub fn columns(&self) -> BTreeSet<ColumnId> {
        let columns = |&view: &usize| match &self.spec.views[view] {
            View { form: Form::Digest, .. } => &self.spec.digested[..],
            View { column, .. } => std::slice::from_ref(column),
        };
        self.all_views().flat_map(columns).copied().collect()
    }

    /// `fill` is called again if the rows must be read another way.
    pub fn read(
        &self,
        pool: &mut Pool,
        mut fill: impl FnMut(&mut Feed<'_, '_>) -> Result<(), SourceError>,
    ) -> Result<Streamed, SourceError> {
        let missing_times: Vec<Instant> =
            self.spec.dialect.missing.iter().filter_map(|marker| Instant::read(marker, None).ok()).collect();
        let read = |request: &TableRequest<'_>, sink: &mut Sink<'_>| {
            let rows = request.rows(CellSource::Typed);
            let mut feed = Feed { request, sink, rows, bytes: 0, missing_times: &missing_times };
            fill(&mut feed).and_then(|()| feed.flush()).map_err(|error| (String::new(), error))
        };
        let filters = self.plan.and_then(|plan| RowFilters::new(plan.own.facts, &[plan]));
        let gathered = SharedPool::lend(pool, |pool| {
            let views = BTreeSet::from_iter(self.all_views().copied());
            let mut request = TableRequest::of_views(self.spec, views.into_iter(), &Limits::DEFAULT, pool);
            request.filters = filters.as_ref();
            request.filter = self.filter;
            gather(request, read, |_, _, error| (String::new(), error))
        });
        let ((), Gathered { held, row_count, suspects, counts, spellings, has_relied, .. }) =
            gathered.map_err(|(_, error)| error)?;
        let rows = suspects.first().unwrap_or(&held);
        let mut cells = vec![column(vec![Value::NULL; rows.len()]); self.spec.width()];
        let views = self
            .plan
            .filter(|_| filters.is_some())
            .map_or(Vec::from_iter(0..self.spec.views.len()), |plan| plan.own.views.clone());
        views.into_iter().zip(rows.columns()).for_each(|(view, own)| cells[view] = own.clone());
        let rows = Table::new(cells, rows.len());
        Ok(Streamed { rows, row_count, counts: counts.first().copied(), spellings, has_relied })
    }
}

impl Feed<'_, '_> {
    pub fn row(&mut self, sent: &[Sent], cells: &[Option<&str>]) -> Result<(), SourceError> {
        for (slot, (&sent, text)) in sent.iter().zip(cells).enumerate() {
            let is_missing = |text: &&str| {
                sent == Sent::Instant
                    && self.missing_times.iter().any(|&time| Instant::read(text, None) == Ok(time))
            };
            let Some(text) = text.filter(|text| !is_missing(text)) else { continue };
            self.bytes += text.len();
            self.rows.set(slot, |piece| piece.sent(sent, text));
        }
        self.rows.end_row(self.rows.lines.len() as u32);
        if self.rows.lines.len() == BATCH_ROWS || self.bytes > BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), SourceError> {
        self.bytes = 0;
        let rows = std::mem::replace(&mut self.rows, self.request.rows(CellSource::Typed));
        self.sink.add(refine(rows, self.request), 0)
    }
}

impl Piece {
    fn sent(&mut self, sent: Sent, text: &str) -> Value {
        match sent {
            Sent::Truth => Value::boolean(text.starts_with(['t', '1'])),
            Sent::Decimal if let Some(number) = Decimal::loose(text) => self.declared(&number),
            Sent::Decimal | Sent::Double if let Ok(float) = text.parse() => self.float(float),
            // It stands for its own shortest spelling, not that of the double that holds it.
            Sent::Single if let Ok(Ok(float)) = text.parse::<f32>().map(|it| it.to_string().parse()) => {
                self.float(float)
            }
            Sent::Instant if let Some(instant) = Value::of_spelt_instant(text) => instant,
            Sent::Instant if let Ok(instant) = Instant::read(text, None) => self.text(&instant.to_string()),
            _ => self.string(text),
        }
    }
}
