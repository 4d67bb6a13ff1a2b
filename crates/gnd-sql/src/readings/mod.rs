//! How one kind of value is read as another, so that the engine agrees with gnd or the row needs a recheck.

mod cells;
mod instants;
mod numbers;
mod texts;

pub(crate) use self::instants::SqlTime;
pub(crate) use self::numbers::{Fraction, SqlNumber, TEXT_NUMBER};
pub(crate) use self::texts::Text;
use crate::cell::Cell;
use crate::column::DbType;
use crate::dialect::FullDialect;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};

/// Null unless it `fits`, so that no cast of it can raise an error.
fn guarded(fits: &str, value: &str) -> String {
    format!("CASE WHEN {fits} THEN {value} END")
}

#[derive(Clone, Copy)]
pub(crate) struct Readings {
    pub(crate) dialect: &'static dyn FullDialect,
    pub(crate) is_unicode: bool,
}

impl Readings {
    /// What to group a column by, so that the groups are those of equal cells.
    pub(crate) fn key(self, cell: &Cell) -> Inexact {
        let odd =
            if cell.kind == DbType::Text && !cell.is_verbatim { self.odd(&cell.sql) } else { Logic::Never };
        Inexact { sql: cell.sql.clone(), recheck: cell.recheck.clone().or(odd) }
    }

    /// For two cells that are there, two expressions that are equal when they are. Their own rechecks are left out.
    pub(crate) fn identities(self, cells: [&Cell; 2]) -> Compiled<[Inexact; 2]> {
        let [one, other] =
            cells.map(|cell| Cell { missing: Logic::Never, recheck: Logic::Never, ..cell.clone() });
        match (one.kind, other.kind) {
            (DbType::Integer { .. }, DbType::Integer { .. }) => {}
            (kind, same)
                if kind == same && kind != DbType::Text && one.keeps_a_zone() == other.keeps_a_zone() => {}
            (kind, alike) if kind.is_number() && alike.is_number() => {
                // NaN is missing, and must not need a recheck.
                let [one, other] = cells.map(|cell| self.number_of_cell(cell));
                return Ok(self.aligned([one?.top, other?.top], 0)?.map(|term| term.value));
            }
            (kind, alike)
                if kind.is_instant() && alike.is_instant() && one.keeps_a_zone() == other.keeps_a_zone() =>
            {
                let in_utc =
                    |cell: Cell| if cell.kind.is_zoned() { self.dialect.in_utc(&cell.sql) } else { cell.sql };
                return Ok([one, other].map(in_utc).map(Inexact::sure));
            }
            _ => {
                let is_verbatim = |cell: &Cell| cell.kind == DbType::Text && cell.is_verbatim;
                if cells.iter().any(|cell| cell.kind == DbType::Truth) && cells.into_iter().any(is_verbatim) {
                    return unsupported("it compares truth values with a column of the type `text`");
                }
                let spelt = |cell: &Cell, own: &Cell, beside: &Cell| {
                    let text = self.text_of_cell(if cell.kind == DbType::Text { cell } else { own })?.value;
                    let recheck = match (cell.kind, beside.kind) {
                        (DbType::Text, DbType::Text) if cell.is_verbatim != beside.is_verbatim => {
                            self.odd(&text.sql).or(when!("{} IN ('true', 'false')", text.sql))
                        }
                        (DbType::Text, _) if !cell.is_verbatim => self.odd(&text.sql),
                        _ => Logic::Never,
                    };
                    Ok(text.rechecked_if(recheck))
                };
                return Ok([spelt(&one, cells[0], &other)?, spelt(&other, cells[1], &one)?]);
            }
        }
        Ok([one.sql, other.sql].map(Inexact::sure))
    }
}
