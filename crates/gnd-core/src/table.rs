use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Column, Lines, Value};

/// Rows are numbered with `u32`, and one number is kept to mean "no row".
pub const MAX_ROWS: usize = u32::MAX as usize - 1;

/// A bag of rows, stored by column. It may have rows and no columns.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Shared, since each of thousands of rules may take a table of thousands of columns.
    columns: Arc<[Column]>,
    len: usize,
}

impl Table {
    pub fn new(columns: Vec<Column>, len: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.count() == len));
        Self { columns: columns.into(), len }
    }

    pub fn empty(width: usize) -> Self {
        Self::new(vec![Column::default(); width], 0)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Value {
        self.columns[column][row]
    }

    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Value> + '_ {
        self.columns.iter().map(move |column| column[row])
    }

    pub fn project(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self::new(columns.into_iter().map(|column| self.columns[column].clone()).collect(), self.len)
    }
}

/// Declares a position that can index only the lists that are meant for it.
#[macro_export]
macro_rules! typed_id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub usize);

        impl From<usize> for $name {
            fn from(position: usize) -> Self {
                Self(position)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    };
}

typed_id! {
    /// One of the facts of a rule file, or a fact type of a model.
    TableId
}

/// A table, and the position of one of its columns.
pub type StoredColumn = (TableId, usize);

/// A table as a source gave it.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub rows: Table,
    /// Whether the source claims that no row is missing.
    pub complete: bool,
    /// The columns that hold at least one [`Value::OPAQUE`], each with the words that say so.
    pub opaque_columns: BTreeMap<usize, String>,
    /// The line of each row, for a table that has no column of [places](crate::Place). Rows from other files come last, and have none.
    pub lines: Arc<Lines>,
}

/// Everything that one run of the rules reads, indexed by [`TableId`].
#[derive(Clone, Debug, Default)]
pub struct Facts(pub Vec<Stored>);

impl std::ops::Index<TableId> for Facts {
    type Output = Stored;

    fn index(&self, table: TableId) -> &Stored {
        &self.0[table.0]
    }
}
