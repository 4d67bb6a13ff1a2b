//! A view of a column as SQL sees it.

use crate::column::DbType;
use crate::logic::{Inexact, Logic, when};

#[derive(Clone, Debug)]
pub(crate) struct Cell {
    /// Unless it is missing. Two cells of a column are equal if these are, and neither is [odd](crate::readings::Readings::odd).
    pub(crate) sql: String,
    pub(crate) kind: DbType,
    /// Of a value that is not null. This is never null for one.
    pub(crate) missing: Logic,
    pub(crate) recheck: Logic,
    /// Whether a text keeps its spelling, even if it is a date or a truth value, and a time its zone.
    pub(crate) is_verbatim: bool,
}

impl Cell {
    pub(crate) fn new(sql: String, kind: DbType) -> Self {
        Self { sql, kind, missing: Logic::Never, recheck: Logic::Never, is_verbatim: false }
    }

    /// Whether its text ends in `Z`.
    pub(crate) fn keeps_a_zone(&self) -> bool {
        self.is_verbatim && self.kind.is_zoned()
    }

    pub(crate) fn present(&self) -> Logic {
        match &self.missing {
            Logic::Never => when!("{} IS NOT NULL", self.sql),
            Logic::Always => Logic::Never,
            missing => when!("NOT ({})", missing.bare()),
        }
    }

    pub(crate) fn absent(&self) -> Logic {
        when!("{} IS NULL", self.sql).or(self.missing.clone())
    }

    /// Null where it is missing.
    pub(crate) fn value(&self) -> Inexact {
        let sql = match &self.missing {
            Logic::Never => self.sql.clone(),
            _ => format!("CASE WHEN {} THEN {} END", self.present(), self.sql),
        };
        Inexact { sql, recheck: self.recheck.clone() }
    }
}
