//! The `where` of some facts, as the WHERE of every query of them.

use gnd_engine::expression::Expression;
use gnd_facts::{FactsFilter, SourceError};

use crate::condition::SqlTest;
use crate::connection::Connection;
use crate::dialect::fits;
use crate::logic::{Logic, when};
use crate::table::{DbTable, OWN, SqlFilter};

impl SqlFilter {
    /// `table` has no filter yet. The engine is asked whether any row needs a recheck.
    pub(crate) fn new(
        table: &DbTable<'_>,
        filter: &FactsFilter,
        connection: &mut dyn Connection,
    ) -> Result<Self, SourceError> {
        let cells = |column: usize| table.cell(filter.views[column], OWN);
        let compiled = |expression, kept| {
            let (mut test, recheck) = SqlTest::new(table, expression, &cells).ok()?;
            test.kept = kept;
            Some((test.passed(), recheck))
                .filter(|(rows, recheck)| fits(table.dialect, &[rows.bare(), recheck.bare()]))
        };
        let (rows, recheck) =
            compiled(&filter.formula.expression, [true, false, false]).unwrap_or_else(|| {
                // A part that is null leaves the whole faulty if another part is, and such a row is kept.
                let parts = conjuncts(&filter.formula.expression)
                    .into_iter()
                    .filter_map(|part| compiled(part, [true, false, true]));
                (Logic::all(parts.map(|(rows, recheck)| rows.or(recheck))), Logic::Never)
            });
        let is_whole = compiled(&filter.formula.expression, [true; 3]).is_some();
        let mut count = |rows: Logic| {
            let counted =
                connection.texts(&format!("SELECT count(*) FROM {}{}", table.called(OWN), rows.clause()));
            match counted {
                Err(error) if error.code == table.dialect.refusal().0 => Ok(None),
                counted => Ok(counted?.concat().concat().parse::<usize>().ok()),
            }
        };
        let is_taken = !table.is_portable() || count(rows.clone().and(when!("1 = 0")))?.is_some();
        let misjudged = if recheck.is_never() { Some(0) } else { count(recheck.clone())? };
        Ok(match misjudged.filter(|_| is_taken) {
            Some(0) => Self { rows, is_exact: is_whole },
            Some(_) => Self { rows: rows.or(recheck), is_exact: false },
            None => Self { rows: Logic::Always, is_exact: false },
        })
    }
}

fn conjuncts(expression: &Expression) -> Vec<&Expression> {
    if let Expression::All(parts) = expression {
        parts.iter().flat_map(conjuncts).collect()
    } else {
        vec![expression]
    }
}
