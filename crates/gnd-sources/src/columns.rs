//! Builds the columns of one table. While one batch of texts is read, the last is interned on another thread.

use gnd_core::{Number, Pool, Table, TextBatch, Value};

/// A column and a row.
type Place = (u32, u32);

#[derive(Default)]
pub(crate) struct Columns {
    values: Vec<Vec<Value>>,
    rows: usize,
    texts: TextBatch<Place>,
    /// Numbers that only the pool can hold.
    wide_numbers: Vec<(Place, Number)>,
}

impl Columns {
    /// Calls `read_row` until it returns false.
    pub(crate) fn fill<E>(
        width: usize,
        pool: &mut Pool,
        mut read_row: impl FnMut(&mut Self) -> Result<bool, E>,
    ) -> Result<Table, E> {
        let mut columns = Self { values: vec![Vec::new(); width], ..Self::default() };
        let (mut waiting, mut interned, mut has_more) = (TextBatch::default(), Vec::new(), true);
        while has_more {
            std::mem::swap(&mut waiting, &mut columns.texts);
            rayon::in_place_scope(|scope| {
                if waiting.is_full() {
                    scope.spawn(|_| {
                        pool.intern_batch(&mut waiting, |place, value| interned.push((place, value)))
                    });
                }
                while has_more && !columns.texts.is_full() {
                    has_more = read_row(&mut columns)?;
                }
                Ok(())
            })?;
            interned.drain(..).for_each(|(place, value)| store(&mut columns.values, place, value));
        }
        let Self { mut values, rows, mut texts, wide_numbers } = columns;
        pool.intern_batch(&mut texts, |place, value| store(&mut values, place, value));
        wide_numbers.iter().for_each(|(place, number)| store(&mut values, *place, pool.number(number)));
        Ok(Table::new(values.into_iter().map(gnd_core::column).collect(), rows))
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Makes room at once, since a column that grows by doubling leaves as much again behind.
    pub(crate) fn expect(&mut self, rows: usize) {
        self.values.iter_mut().for_each(|column| _ = column.try_reserve(rows));
    }

    /// Starts a row. A cell of it that is never set is opaque.
    #[inline]
    pub(crate) fn add_row(&mut self) {
        self.values.iter_mut().for_each(|column| column.push(Value::OPAQUE));
        self.rows += 1;
    }

    /// Takes back a row of which no cell was set.
    pub(crate) fn remove_row(&mut self) {
        self.values.iter_mut().for_each(|column| _ = column.pop());
        self.rows -= 1;
    }

    #[inline]
    fn place(&self, column: usize) -> Place {
        (column as u32, self.rows as u32 - 1)
    }

    #[inline]
    pub(crate) fn set(&mut self, column: usize, value: Value) {
        self.values[column][self.rows - 1] = value;
    }

    #[inline]
    pub(crate) fn set_text(&mut self, column: usize, text: &str) {
        self.texts.push(text, self.place(column));
    }

    #[inline]
    pub(crate) fn set_number(&mut self, column: usize, number: Number) {
        match Value::number(&number) {
            Some(value) => self.set(column, value),
            None => self.wide_numbers.push((self.place(column), number)),
        }
    }
}

#[inline]
fn store(values: &mut [Vec<Value>], (column, row): Place, value: Value) {
    values[column as usize][row as usize] = value;
}
