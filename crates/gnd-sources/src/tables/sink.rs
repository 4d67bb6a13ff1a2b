//! What every format's reader is asked for, and where it puts its rows.

use foldhash::HashMap;
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{Column, Limits, MAX_ROWS, Places, Pool, Table, Value, column};
use gnd_rules::rule_file::{CellType, FactsSpec, Sifted, Streaming};

use super::piece::{Piece, Rows};
use super::sift::{Batch, Columns};
use super::views::refine;
use crate::Flaw;
use crate::shared_pool::SharedPool;

/// A *slot* is a column that is decoded.
pub(super) struct Request<'a> {
    pub(super) spec: &'a FactsSpec,
    pub(super) limits: &'a Limits,
    pub(super) streaming: Option<&'a Streaming>,
    /// For each slot, its column and the positions of that column's views.
    pub(super) slots: Vec<(usize, Vec<usize>)>,
    /// For each column that the rule file names, its slot.
    named: HashMap<String, Option<usize>>,
    pub(super) pool: &'a SharedPool,
}

impl<'a> Request<'a> {
    pub(super) fn new(spec: &'a FactsSpec, limits: &'a Limits, pool: &'a SharedPool) -> Self {
        Self { streaming: spec.streaming.as_ref(), ..Self::of_views(spec, 0..spec.views.len(), limits, pool) }
    }

    /// Every row of them is held.
    pub(super) fn of_views(
        spec: &'a FactsSpec,
        wanted: impl Iterator<Item = usize>,
        limits: &'a Limits,
        pool: &'a SharedPool,
    ) -> Self {
        let mut views = vec![Vec::<usize>::new(); spec.columns.len()];
        wanted.for_each(|view| views[spec.views[view].column].push(view));
        let slots: Vec<_> = views.into_iter().enumerate().filter(|(_, views)| !views.is_empty()).collect();
        let slot = |column| slots.binary_search_by_key(&column, |slot| slot.0).ok();
        let named = spec
            .columns
            .iter()
            .enumerate()
            .map(|(at, column)| (column_key(&column.name), slot(at)))
            .collect();
        Self { spec, limits, streaming: None, slots, named, pool }
    }

    pub(super) fn names(&self, name: &str) -> bool {
        self.named.contains_key(&column_key(name))
    }

    pub(super) fn slot(&self, name: &str) -> Option<usize> {
        *self.named.get(&column_key(name))?
    }

    pub(super) fn is_text(&self, slot: usize) -> bool {
        self.spec.columns[self.slots[slot].0].cell_type == Some(CellType::Text)
    }

    /// The slot of each column of a header, which must not repeat a name.
    pub(super) fn slots_of(&self, names: &[String]) -> Result<Vec<Option<usize>>, Flaw> {
        let mut seen = HashMap::default();
        for (at, name) in names.iter().enumerate().filter(|(_, name)| !column_key(name).is_empty()) {
            if let Some(first) = seen.insert(column_key(name), at) {
                let message = format!(
                    "the header repeats the name {}, in columns {} and {}",
                    quoted(name),
                    first + 1,
                    at + 1
                );
                return Err(Flaw::new(
                    "facts:repeated-column",
                    message,
                    "rename one or, if this row is not the header, set `header_row`",
                ));
            }
        }
        Ok(names.iter().map(|name| self.slot(name)).collect())
    }

    pub(super) fn rows(&self) -> Rows {
        let piece = |slot| Piece {
            mark: self.spec.dialect.decimal.filter(|_| !self.is_text(slot)),
            ..Piece::default()
        };
        Rows { pieces: (0..self.slots.len()).map(piece).collect(), lines: Vec::new() }
    }
}

/// A table that grows by batches.
struct Growing {
    views: Vec<Vec<Value>>,
    places: Places,
}

/// Each slot's views, after what turns their cells into values of the run's pool, if they are not that already.
type Absorbed<M> = Vec<(Option<M>, Vec<(usize, Column)>)>;

fn absorbed(columns: Columns, pool: &mut Pool) -> Absorbed<impl Fn(Value) -> Value + use<>> {
    let absorb = |(own, found, views): (Pool, _, _)| {
        ((own.text_count() > 0).then(|| pool.absorb_rest(&own, found)), views)
    };
    columns.into_iter().map(absorb).collect()
}

impl Growing {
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
        let (rows, places) = (self.places.len(), column(self.places));
        let view = |cells: Vec<Value>| if cells.is_empty() { places.clone() } else { column(cells) };
        Table::new(self.views.into_iter().map(view).chain([places.clone()]).collect(), rows)
    }
}

pub(super) struct Sink<'a> {
    request: &'a Request<'a>,
    held: Growing,
    suspects: Growing,
    counts: Vec<Vec<usize>>,
    rows: usize,
    texts_before: usize,
    file: usize,
    rows_before_file: usize,
    warnings: Vec<Flaw>,
}

impl<'a> Sink<'a> {
    pub(super) fn new(request: &'a Request<'a>) -> Self {
        let [held, suspects] = [(); 2].map(|()| Growing {
            views: vec![Vec::new(); request.spec.views.len()],
            places: Places::default(),
        });
        let (counts, rows, file, rows_before_file, warnings) = Default::default();
        Self {
            request,
            texts_before: request.pool.write().text_count(),
            held,
            suspects,
            counts,
            rows,
            file,
            rows_before_file,
            warnings,
        }
    }

    pub(super) fn start_file(&mut self, file: usize) {
        (self.file, self.rows_before_file) = (file, self.rows);
    }

    pub(super) fn file_is_empty(&self) -> bool {
        self.rows == self.rows_before_file
    }

    /// Makes room for about so many more rows, since a column that grows by doubling leaves as much again behind.
    pub(super) fn expect(&mut self, rows: usize) {
        if !self.held.places.is_empty() {
            let mut pool = self.request.pool.write();
            let texts = pool.text_count().saturating_sub(self.texts_before);
            pool.expect(texts * rows.min(MAX_ROWS / 2) / self.rows);
        }
        for column in self.held.views.iter_mut().filter(|column| !column.is_empty()) {
            _ = column.try_reserve(rows.min(MAX_ROWS / 2));
        }
    }

    /// For a reader that has no threads of its own.
    pub(super) fn add_rows(&mut self, rows: Rows) -> Result<(), Flaw> {
        self.add(refine(rows, self.request), 0)
    }

    /// Adds rows whose lines were counted after `lines_before` others.
    pub(super) fn add(&mut self, batch: Batch, lines_before: u32) -> Result<(), Flaw> {
        self.rows += batch.lines.len();
        if self.rows > MAX_ROWS / 2 {
            let message = format!("these facts have more than {} rows", MAX_ROWS / 2);
            return Err(Flaw::new("input:too-large", message, "check them in parts"));
        }
        let in_file = |line: &u32| line.saturating_add(lines_before);
        // Once for the batch, since each time it waits for the threads that are looking for texts.
        let mut pool = self.request.pool.write();
        let [held, suspects] = [batch.held, batch.suspects].map(|columns| absorbed(columns, &mut pool));
        drop(pool);
        if self.request.streaming.is_none_or(|streaming| streaming.holds_rows) {
            self.held.add(held, self.file, batch.lines.iter().map(in_file));
        }
        self.suspects.add(suspects, self.file, batch.suspect_lines.iter().map(in_file));
        self.counts.resize(batch.counts.len(), Vec::new());
        for (totals, counts) in self.counts.iter_mut().zip(batch.counts) {
            totals.resize(counts.len(), 0);
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        batch.warnings.into_iter().for_each(|warning| self.warn(warning.after(lines_before)));
        Ok(())
    }

    /// A file gets one warning of each kind.
    pub(super) fn warn(&mut self, warning: Flaw) {
        if self.warnings.iter().all(|earlier| earlier.code != warning.code) {
            self.warnings.push(warning);
        }
    }

    pub(super) fn take_warnings(&mut self) -> impl Iterator<Item = Flaw> {
        self.warnings.drain(..)
    }

    pub(super) fn finish(self) -> (Table, Sifted) {
        (
            self.held.finish(),
            Sifted { rows: self.rows, suspects: self.suspects.finish(), counts: self.counts },
        )
    }
}
