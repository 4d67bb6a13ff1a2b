//! What every format's reader is asked for.

use foldhash::{HashMap, HashSet};
use gnd_core::cell::column_key;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Limits};
use gnd_facts::{
    CellType, ColumnId, FactsFilter, FactsSpec, Form, NamedColumn, PerColumn, SourceError, View,
};

use super::convention::Prior;
use super::piece::{CellSource, Piece, Pieces};
use crate::tables::filters::RowFilters;
use gnd_core::SharedPool;

/// A column that is decoded.
#[derive(Clone)]
pub(super) struct Slot {
    pub(super) column: ColumnId,
    /// The positions of the column's views.
    pub(super) views: Vec<usize>,
    /// Whether its cells are in the digests of rows.
    pub(super) is_digested: bool,
    /// Whether a view or the column's type needs its numbers.
    pub(super) reads_numbers: bool,
    pub(super) prior: Prior,
    /// What the folder of the file gives each of its rows.
    pub(super) partition: Option<String>,
}

#[derive(Clone)]
pub(super) struct TableRequest<'a> {
    pub(super) spec: &'a FactsSpec,
    pub(super) limits: &'a Limits,
    pub(super) filters: Option<&'a RowFilters<'a>>,
    /// That of the facts, unless their source has applied it.
    pub(super) filter: Option<&'a FactsFilter>,
    pub(super) slots: Vec<Slot>,
    /// For each column that the rule file names, its slot.
    named: HashMap<String, Option<usize>>,
    /// What stands before a dot in the name of such a column.
    parents: HashSet<String>,
    pub(super) pool: &'a SharedPool,
    /// The position of the view that holds the digests of rows, if that is wanted.
    pub(super) digest_view: Option<usize>,
    /// False if only the names of the columns are.
    pub(super) wants_rows: bool,
}

impl<'a> TableRequest<'a> {
    pub(super) fn of_views(
        spec: &'a FactsSpec,
        wanted: impl Iterator<Item = usize>,
        limits: &'a Limits,
        pool: &'a SharedPool,
    ) -> Self {
        let mut views = PerColumn::from(vec![Vec::<usize>::new(); spec.columns.len()]);
        let mut digest_view = None;
        for view in wanted {
            match spec.views[view] {
                View { form: Form::Digest, .. } => digest_view = Some(view),
                View { column, .. } => views[column].push(view),
            }
        }
        let is_digested =
            |column: &ColumnId| digest_view.is_some() && spec.digested.binary_search(column).is_ok();
        let slot = |(column, views): (ColumnId, Vec<usize>)| {
            let reads_numbers =
                matches!(spec.columns[column].cell_type, Some(CellType::Number | CellType::Integer))
                    || views.iter().any(|&view| spec.views[view].form.reads_numbers());
            let prior = Prior { day_order: spec.columns[column].day_order, ..Prior::default() };
            Slot { column, views, is_digested: is_digested(&column), reads_numbers, prior, partition: None }
        };
        let by_column = views.into_iter_enumerated();
        let slots: Vec<_> =
            by_column.filter(|(column, views)| !views.is_empty() || is_digested(column)).map(slot).collect();
        let position = |column| slots.binary_search_by_key(&column, |slot| slot.column).ok();
        let columns = spec.columns.iter_enumerated();
        let named = columns.map(|(id, column)| (column_key(&column.name), position(id))).collect();
        let parents_of = |column: &NamedColumn| {
            Vec::from_iter(column.name.match_indices('.').map(|(dot, _)| column_key(&column.name[..dot])))
        };
        let parents = spec.columns.iter().flat_map(parents_of).collect();
        Self {
            spec,
            limits,
            filters: None,
            filter: None,
            slots,
            named,
            parents,
            pool,
            digest_view,
            wants_rows: true,
        }
    }

    /// For a file whose folders give it these cells.
    pub(super) fn within(&self, partition: &[(String, Option<String>)]) -> Self {
        let mut request = self.clone();
        for (name, cell) in partition {
            self.slot(name).into_iter().for_each(|slot| request.slots[slot].partition.clone_from(cell));
        }
        request
    }

    /// For a file whose first rows show whether it has decimal commas.
    pub(super) fn with_decimal_commas(&self, has_some: bool) -> Self {
        let mut request = self.clone();
        let slots = request.slots.iter_mut().filter(|slot| has_some && slot.reads_numbers);
        slots.for_each(|slot| slot.prior = slot.prior.beside_commas());
        request
    }

    pub(super) fn names(&self, name: &str) -> bool {
        self.named.contains_key(&column_key(name))
    }

    /// Whether the rule file names a part of this column, as `address.zip` is of `address`.
    pub(super) fn names_a_part_of(&self, name: &str) -> bool {
        !self.parents.is_empty() && self.parents.contains(&column_key(name))
    }

    /// False if all that is asked of a column is its type, which a typed file declares.
    #[cfg(feature = "arrow")]
    pub(super) fn needs_typed_cells(&self, slot: usize) -> bool {
        let Slot { views, is_digested, .. } = &self.slots[slot];
        *is_digested || views.iter().any(|&view| !matches!(self.spec.views[view].form, Form::Unlike(_)))
    }

    pub(super) fn slot(&self, name: &str) -> Option<usize> {
        *self.named.get(&column_key(name))?
    }

    pub(super) fn is_text(&self, slot: usize) -> bool {
        self.spec.columns[self.slots[slot].column].cell_type == Some(CellType::Text)
    }

    /// Whether a rule reads it. A cell that is only in a digest cannot be at fault.
    pub(super) fn is_read(&self, slot: usize) -> bool {
        !self.slots[slot].views.is_empty()
    }

    /// The slot of each column of a header, which must not repeat a name that is read.
    pub(super) fn slots_of(&self, names: &[String]) -> Result<Vec<Option<usize>>, SourceError> {
        let slots: Vec<_> = names.iter().map(|name| self.slot(name)).collect();
        let mut firsts = vec![None; self.slots.len()];
        for (at, slot) in slots.iter().enumerate().filter_map(|(at, slot)| Some((at, (*slot)?))) {
            if let Some(first) = firsts[slot].replace(at).filter(|_| self.is_read(slot)) {
                let columns = format!("columns {} and {}", first + 1, at + 1);
                let message = format!("the header repeats the name {}, in {columns}", quoted(&names[at]));
                let help = "rename one or, if this row is not the header, set `header_row`";
                return Err(SourceError::new(ErrorCode::FactsRepeatedColumn, message, help));
            }
        }
        Ok((0..).zip(slots).map(|(at, slot)| slot.filter(|&slot| firsts[slot] == Some(at))).collect())
    }

    pub(super) fn rows(&self, origin: CellSource) -> Pieces {
        let decimal = self.spec.dialect.decimal;
        let piece = |(at, slot): (usize, &Slot)| Piece {
            origin,
            mark: decimal.filter(|_| !self.is_text(at)),
            is_careful: decimal.is_none() && (slot.prior.is_careful || origin.has_semicolons()),
            is_beside_commas: slot.prior.is_beside_commas || origin.has_semicolons(),
            ..Piece::default()
        };
        Pieces { pieces: self.slots.iter().enumerate().map(piece).collect(), lines: Vec::new() }
    }
}
