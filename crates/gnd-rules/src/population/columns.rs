//! Builds the columns of one table. While one batch of texts is read, the last is interned on another thread.

use gnd_core::{Number, Pool, Table, TextBatch, Value};

/// A column and a row.
type CellAt = (u32, u32);

#[derive(Default)]
pub(crate) struct FactColumns {
    values: Vec<Vec<Value>>,
    rows: usize,
    texts: TextBatch<CellAt>,
    /// Numbers that only the pool can hold.
    wide_numbers: Vec<(CellAt, Number)>,
}

impl FactColumns {
    pub(crate) fn new(width: usize) -> Self {
        Self { values: vec![Vec::new(); width], ..Self::default() }
    }

    /// Calls `read_row` until it returns false.
    pub(crate) fn fill<E>(
        &mut self,
        pool: &mut Pool,
        mut read_row: impl FnMut(&mut Self) -> Result<bool, E>,
    ) -> Result<(), E> {
        let (mut waiting, mut interned, mut has_more) = (TextBatch::default(), Vec::new(), true);
        while has_more {
            std::mem::swap(&mut waiting, &mut self.texts);
            rayon::in_place_scope(|scope| {
                if waiting.is_full() {
                    scope.spawn(|_| {
                        pool.intern_batch(&mut waiting, |place, value| interned.push((place, value)))
                    });
                }
                while has_more && !self.texts.is_full() {
                    has_more = read_row(self)?;
                }
                Ok(())
            })?;
            interned.drain(..).for_each(|(place, value)| store(&mut self.values, place, value));
        }
        let Self { values, texts, wide_numbers, .. } = self;
        pool.intern_batch(texts, |place, value| store(values, place, value));
        wide_numbers.drain(..).for_each(|(place, number)| store(values, place, pool.number(&number)));
        Ok(())
    }

    /// Adds rows, given by columns, whose cells `moved` turns into values of the pool.
    pub(crate) fn extend(&mut self, columns: &[Vec<Value>], moved: impl Fn(Value) -> Value) {
        for (values, cells) in self.values.iter_mut().zip(columns) {
            values.extend(cells.iter().map(|&cell| moved(cell)));
            self.rows = values.len();
        }
    }

    /// Unused room costs address space, and up to a huge page of memory, which adds up over many tables.
    fn give_back_room(&mut self) {
        self.values
            .iter_mut()
            .filter(|column| column.capacity() > 2 * column.len())
            .for_each(Vec::shrink_to_fit);
    }

    pub(crate) fn finish(mut self) -> Table {
        self.give_back_room();
        Table::new(self.values.into_iter().map(gnd_core::column).collect(), self.rows)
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
    fn place(&self, column: usize) -> CellAt {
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
fn store(values: &mut [Vec<Value>], (column, row): CellAt, value: Value) {
    values[column as usize][row as usize] = value;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_for_rows_that_never_came_is_given_back() {
        let mut columns = FactColumns::new(2);
        columns.expect(1000);
        (0..10).for_each(|_| columns.add_row());
        columns.give_back_room();
        assert_eq!(columns.values.iter().map(Vec::capacity).collect::<Vec<_>>(), [10, 10]);
    }
}
