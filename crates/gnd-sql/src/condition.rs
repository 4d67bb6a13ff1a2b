//! A formula in SQL, and the rows that are kept by what it gives.

use gnd_engine::expression::Expression;

use crate::cell::Cell;
use crate::formula::deciding_columns;
use crate::logic::{Compiled, Inexact, Logic, when};
use crate::portable::Cells;
use crate::table::DbTable;

#[derive(Clone)]
pub(crate) struct SqlTest {
    sql: String,
    /// Elsewhere the formula is null, and `sql` may be anything.
    guard: Logic,
    decided: Logic,
    undecided: Logic,
    /// Whether rows are kept for which it is true, false and null.
    pub(crate) kept: [bool; 3],
}

impl SqlTest {
    /// It keeps every row. Also gives those that need a recheck.
    pub(crate) fn new(
        table: &DbTable<'_>,
        expression: &Expression,
        cells: Cells<'_>,
    ) -> Compiled<(Self, Logic)> {
        let Inexact { sql, recheck } = table.truth(expression, cells)?;
        let test = match deciding_columns(expression) {
            Some(columns) => {
                let deciding = columns.into_iter().map(cells).collect::<Compiled<Vec<_>>>()?;
                let bare = |column| Ok(Cell { missing: Logic::Never, ..cells(column)? });
                let decided = Logic::all(deciding.iter().map(Cell::present));
                let undecided = Logic::any(deciding.iter().map(Cell::absent));
                Self {
                    sql: table.truth(expression, &bare)?.sql,
                    guard: decided.clone(),
                    decided,
                    undecided,
                    kept: [true; 3],
                }
            }
            None => {
                let decided = if table.is_portable() {
                    when!("({sql} OR NOT {sql})")
                } else {
                    when!("{sql} IS NOT NULL")
                };
                Self { sql, guard: Logic::Always, undecided: decided.fails(), decided, kept: [true; 3] }
            }
        };
        Ok((test, recheck))
    }

    pub(crate) fn passed(&self) -> Logic {
        let [if_true, if_false, if_null] = self.kept;
        let kept = match (if_true, if_false) {
            (true, true) if if_null => return Logic::Always,
            (true, true) => self.decided.clone(),
            (false, false) => Logic::Never,
            _ => when!("{}{}", if if_true { "" } else { "NOT " }, self.sql).and(self.guard.clone()),
        };
        if if_null { kept.or(self.undecided.clone()) } else { kept }
    }
}
