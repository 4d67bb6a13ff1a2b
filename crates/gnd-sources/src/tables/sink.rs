//! Where every format's reader puts its rows.

use gnd_core::words::quoted;
use gnd_core::{Column, ErrorCode, Known, MAX_ROWS, Places, Pool, Table, Value, column, memory};
use gnd_engine::Halt;
use gnd_engine::expression::Fault;
use gnd_facts::{CellType, ColumnSpelling, Found, PerColumn, SourceError, SubjectCounts};

use super::convention::{Accounts, OpenCell};
use super::filters::{RowBatch, SlotViews, Suspects};
use super::request::TableRequest;

/// A table that grows by batches.
struct GrowingTable {
    views: Vec<Vec<Value>>,
    places: Places,
}

/// Each slot's views, after what turns their cells into values of the run's pool, if they are not that already.
type Absorbed<M> = Vec<(Option<M>, Vec<(usize, Column)>)>;

fn absorbed(columns: SlotViews, pool: &mut Pool) -> Absorbed<impl Fn(Value) -> Value + use<>> {
    let absorb = |(own, found, views): (Pool, _, _)| {
        ((own.text_count() > 0).then(|| pool.absorb_rest(&own, found)), views)
    };
    columns.into_iter().map(absorb).collect()
}

impl GrowingTable {
    fn add(
        &mut self,
        columns: Absorbed<impl Fn(Value) -> Value>,
        file: usize,
        lines: impl Iterator<Item = u32>,
    ) {
        for (moved, views) in columns {
            for (view, cells) in views {
                match &moved {
                    None => self.views[view].extend_from_slice(&cells),
                    Some(moved) => self.views[view].extend(cells.iter().map(|&cell| moved(cell))),
                }
            }
        }
        self.places.extend(file, lines);
    }

    /// A view that was given no cells shares those of the places, which costs nothing.
    fn finish(self) -> Table {
        let rows = self.places.len();
        let places = column(self.places);
        let view = |cells: Vec<Value>| if cells.is_empty() { places.clone() } else { column(cells) };
        Table::new(self.views.into_iter().map(view).chain([places.clone()]).collect(), rows)
    }
}

pub(super) struct Sink<'a> {
    request: &'a TableRequest<'a>,
    held: GrowingTable,
    /// For each of the filters.
    suspects: Vec<GrowingTable>,
    counts: Vec<SubjectCounts>,
    rows: usize,
    texts_before: usize,
    file: usize,
    file_has_rows: bool,
    /// The first row of which gnd cannot tell whether it is a fact, after its file.
    refused: Option<(usize, u32, Fault)>,
    /// For each slot.
    accounts: Vec<Accounts>,
}

/// All the rows of a table.
pub(super) struct Gathered {
    pub(super) held: Table,
    pub(super) row_count: usize,
    /// For each of the filters, the rows that it kept, with its own views.
    pub(super) suspects: Vec<Table>,
    pub(super) counts: Vec<SubjectCounts>,
    pub(super) spellings: PerColumn<ColumnSpelling>,
    /// Whether any cell was read by what other cells show.
    pub(super) has_relied: bool,
}

/// Calls `read` until every column was read the way that all its cells settle, which is at most three times.
/// `place` words where a line of a file is.
pub(super) fn gather<T>(
    mut request: TableRequest<'_>,
    mut read: impl FnMut(&TableRequest<'_>, &mut Sink<'_>) -> Result<T, Found>,
    place: impl Fn(usize, u32, SourceError) -> Found,
) -> Result<(T, Gathered), Found> {
    loop {
        let mut sink = Sink::new(&request);
        let read = read(&request, &mut sink)?;
        let has_commas = sink.accounts.iter().any(Accounts::has_decimal_commas);
        let accounts = sink.accounts.iter().zip(&request.slots);
        let revised: Vec<_> = accounts.map(|(own, slot)| own.revised(slot.prior, has_commas)).collect();
        if !revised.iter().any(|&(_, is_misread)| is_misread) {
            return match sink.refused.zip(request.filter) {
                Some(((file, line, fault), filter)) => Err(place(file, line, filter.refusal(fault))),
                None => Ok((read, sink.finish(place))),
            };
        }
        drop(sink);
        request.slots.iter_mut().zip(revised).for_each(|(slot, (prior, _))| slot.prior = prior);
    }
}

impl<'a> Sink<'a> {
    fn new(request: &'a TableRequest<'a>) -> Self {
        let table = |width| GrowingTable { views: vec![Vec::new(); width], places: Places::default() };
        let held = table(request.spec.views.len());
        let suspects =
            request.filters.iter().flat_map(|it| &it.plans).map(|plan| table(plan.own.views.len())).collect();
        Self {
            request,
            texts_before: request.pool.write().text_count(),
            held,
            suspects,
            counts: vec![SubjectCounts::default(); request.filters.map_or(0, |filters| filters.plans.len())],
            rows: 0,
            file: 0,
            file_has_rows: false,
            refused: None,
            accounts: vec![Accounts::default(); request.slots.len()],
        }
    }

    pub(super) fn start_file(&mut self, file: usize) {
        self.file = file;
        self.file_has_rows = false;
    }

    pub(super) fn file_is_empty(&self) -> bool {
        !self.file_has_rows
    }

    /// Makes room for about so many more rows, since a column that grows by doubling leaves as much again behind.
    pub(super) fn expect(&mut self, rows: usize) {
        if !self.held.places.is_empty() {
            let mut pool = self.request.pool.write();
            let texts = pool.text_count().saturating_sub(self.texts_before);
            pool.expect(texts * rows.min(MAX_ROWS / 2) / self.rows);
        }
        let rows = rows.min(MAX_ROWS / 2);
        let columns = Vec::from_iter(self.held.views.iter_mut().filter(|column| !column.is_empty()));
        if memory::has_room(rows.saturating_mul(columns.len() * size_of::<Value>())) {
            columns.into_iter().for_each(|column| column.reserve(rows));
        }
    }

    /// Adds rows whose lines were counted after `lines_before` others.
    pub(super) fn add(&mut self, batch: RowBatch, lines_before: u32) -> Result<(), SourceError> {
        let kept_lines = batch.kept_lines.as_ref().unwrap_or(&batch.lines);
        self.file_has_rows |= !batch.lines.is_empty();
        self.rows += kept_lines.len();
        if self.rows > MAX_ROWS / 2 {
            let message = format!("these facts have more than {} rows", MAX_ROWS / 2);
            return Err(SourceError::new(ErrorCode::InputTooLarge, message, "check them in parts"));
        }
        let in_file = |line: &u32| line.saturating_add(lines_before);
        self.refused = self.refused.or(batch.refused.map(|(line, fault)| (self.file, in_file(&line), fault)));
        // Once for the batch, since each time it waits for the threads that are looking for texts.
        let mut pool = self.request.pool.write();
        let held = absorbed(batch.held, &mut pool);
        for Suspects { plan, texts, views, lines } in batch.suspects {
            let columns =
                absorbed(vec![(texts, Known::default(), views.into_iter().enumerate().collect())], &mut pool);
            self.suspects[plan].add(columns, self.file, lines.iter().map(in_file));
        }
        drop(pool);
        if self.request.filters.is_none_or(|filters| filters.holds_rows) {
            self.held.add(held, self.file, kept_lines.iter().map(in_file));
        }

        for (total, counts) in self.counts.iter_mut().zip(batch.counts) {
            let halted =
                |halt: Halt| format!("a rule could not be run on these rows ({})", halt.reason.code());
            let refusal = |halt| SourceError::new(ErrorCode::InputTooLarge, halted(halt), "split the rule");
            *total = *total + counts.map_err(refusal)?;
        }
        for (accounts, account) in self.accounts.iter_mut().zip(batch.accounts) {
            accounts.add(account, self.file, |row| in_file(&batch.lines[row]));
        }
        Ok(())
    }

    fn finish(self, place: impl Fn(usize, u32, SourceError) -> Found) -> Gathered {
        let columns = &self.request.spec.columns;
        let mut spellings = PerColumn::from(vec![ColumnSpelling::default(); columns.len()]);
        for (accounts, slot) in self.accounts.iter().zip(&self.request.slots) {
            let column = &columns[slot.column];
            let refusal = |cell: &OpenCell, is_a_number| {
                place(cell.file, cell.line, two_readings(cell, &column.name, is_a_number))
            };
            spellings[slot.column] = accounts.spelling(slot.prior, refusal);
            // The type `text` keeps each cell as it is written.
            spellings[slot.column].has_zones &= column.cell_type != Some(CellType::Text);
        }
        Gathered {
            held: self.held.finish(),
            row_count: self.rows,
            suspects: self.suspects.into_iter().map(GrowingTable::finish).collect(),
            counts: self.counts,
            spellings,
            has_relied: self.accounts.iter().any(Accounts::has_relied),
        }
    }
}

fn two_readings(cell: &OpenCell, column: &str, is_a_number: bool) -> SourceError {
    let (code, kind, help) = match is_a_number {
        true => (ErrorCode::FactsAmbiguousNumber, "number", "set `decimal` to \".\" or \",\""),
        false => {
            (ErrorCode::FactsAmbiguousDate, "date", "set `date_format`, such as \"%d/%m/%Y\" or \"%m/%d/%y\"")
        }
    };
    let open = format!("the {kind} {} in {}", quoted(&cell.text), quoted(column));
    let message = format!("{open} has two readings, and its column settles neither");
    SourceError::new(code, message, help)
}
