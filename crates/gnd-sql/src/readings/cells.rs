//! Which values of a column are missing, and which are of their declared type.

use gnd_core::cell::{Decimal, Instant};
use gnd_facts::{CellType, Form};

use super::{Readings, TEXT_NUMBER};
use crate::cell::Cell;
use crate::column::DbType;
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::shapes::TextShape;

impl Readings {
    pub(crate) fn cell(
        self,
        sql: String,
        kind: DbType,
        markers: &[String],
        cell_type: Option<CellType>,
        form: Form,
    ) -> Compiled<Cell> {
        let is_filled =
            matches!(form, Form::Filled | Form::Measured) || cell_type.is_some_and(|it| it != CellType::Text);
        let markers: Vec<String> = markers.iter().cloned().chain(is_filled.then(String::new)).collect();
        let missing = self.missing(&sql, kind, &markers)?;
        let written = Cell { missing, is_verbatim: form == Form::AsWritten, ..Cell::new(sql, kind) };
        let Some(cell_type) = cell_type else { return Ok(written) };
        let typed = self.typed(&written, cell_type)?;
        // Every cell that may not be of its type needs a recheck.
        Ok(match form {
            Form::AsWritten => Cell { recheck: typed.recheck, ..written },
            Form::Mistyped => Cell { missing: Logic::Always, ..typed },
            _ => typed,
        })
    }

    fn missing(self, sql: &str, kind: DbType, markers: &[String]) -> Compiled<Logic> {
        let numbers = || markers.iter().filter_map(|marker| Decimal::plain(marker));
        let is_any = |literals: Vec<String>| match &literals[..] {
            [] => Logic::Never,
            [only] => when!("{sql} = {only}"),
            _ => when!("{sql} IN ({})", literals.join(", ")),
        };
        let is_nan = || when!("{}", self.dialect.is_nan(sql));
        Ok(match kind {
            DbType::Text => {
                let mut texts: Vec<String> =
                    markers.iter().cloned().chain(numbers().map(|it| it.to_string())).collect();
                texts.sort();
                texts.dedup();
                is_any(texts.iter().map(|text| self.literal(text)).collect::<Compiled<_>>()?)
            }
            DbType::Uuid => {
                let spelt = markers.iter().filter(|marker| marker.len() == 36);
                let equal = spelt
                    .map(|it| Ok(when!("{} = {}", self.dialect.cast(sql, SqlType::Text), self.literal(it)?)));
                Logic::any(equal.collect::<Compiled<Vec<_>>>()?)
            }
            DbType::Truth => Logic::Never,
            _ if markers.iter().any(|marker| marker.trim_start_matches('-').starts_with("inf")) => {
                return unsupported("`missing` names an infinite value");
            }
            DbType::Float { is_single } => is_nan()
                .or(is_any(numbers().filter_map(|number| self.float_literal(&number, is_single)).collect())),
            DbType::Integer { .. } | DbType::Decimal { .. } => {
                let cell = self.number_of_cell(&Cell::new(sql.into(), kind))?;
                let equal = |number: Decimal| {
                    let Inexact { sql: equal, recheck } =
                        self.compare_numbers(cell.clone(), "=", self.number_literal(&number)?)?;
                    // A value too large to compare is not this one, and null stays null.
                    let is_narrowed = !recheck.is_never() && self.dialect.max_digits().is_some();
                    Ok(if is_narrowed {
                        when!("coalesce({equal}, {sql} <> {sql})")
                    } else {
                        Logic::Sql(equal)
                    })
                };
                let nan = matches!(kind, DbType::Decimal { has_nan: true, .. }).then(is_nan);
                Logic::any(nan.into_iter().chain(numbers().map(equal).collect::<Compiled<Vec<_>>>()?))
            }
            DbType::Date | DbType::Time { .. } => {
                let spelt = |marker: &String| {
                    Instant::read(marker, None).ok().filter(|it| it.is_zoned == kind.is_zoned())
                };
                let utc = if kind.is_zoned() { self.dialect.in_utc(sql) } else { sql.into() };
                let equal = |instant| Ok(when!("{utc} = {}", self.instant_literal(instant)?.value.sql));
                Logic::any(markers.iter().filter_map(spelt).map(equal).collect::<Compiled<Vec<_>>>()?)
            }
        })
    }

    fn typed(self, cell: &Cell, cell_type: CellType) -> Compiled<Cell> {
        let rechecked_if = |recheck| Cell { recheck, is_verbatim: false, ..cell.clone() };
        let value = cell.value().sql;
        Ok(match (cell_type, cell.kind) {
            (CellType::Text, DbType::Truth) => {
                Cell { is_verbatim: true, ..Cell::new(self.text_of_cell(cell)?.value.sql, DbType::Text) }
            }
            (CellType::Text, _) => Cell { is_verbatim: true, ..cell.clone() },
            (CellType::Number | CellType::Integer, DbType::Integer { .. })
            | (CellType::Boolean, DbType::Truth) => rechecked_if(Logic::Never),
            (
                CellType::Number | CellType::Integer,
                DbType::Decimal { .. } | DbType::Float { .. } | DbType::Text,
            ) => {
                let number = match cell.kind {
                    DbType::Text => {
                        let Inexact { sql, recheck } = self.parsed_number(cell.value());
                        Cell {
                            recheck,
                            ..Cell::new(sql, DbType::Decimal { digits: Some(TEXT_NUMBER), has_nan: false })
                        }
                    }
                    _ => rechecked_if(self.infinite(cell)),
                };
                let value = number.value().sql;
                let fraction = (cell_type == CellType::Integer).then(|| when!("{value} <> floor({value})"));
                Cell { recheck: number.recheck.clone().or(fraction.unwrap_or_default()), ..number }
            }
            (CellType::Boolean, DbType::Text | DbType::Integer { .. }) => {
                let Inexact { sql, recheck } = self.parsed_truth(self.text_of_cell(cell)?.value);
                Cell { recheck, ..Cell::new(sql, DbType::Truth) }
            }
            (CellType::Date | CellType::DateTime, DbType::Date)
            | (CellType::DateTime, DbType::Time { .. }) => {
                rechecked_if(self.instant_of_cell(cell)?.value.recheck)
            }
            (CellType::Date, DbType::Time { .. }) => {
                let Inexact { sql, recheck } = self.instant_of_cell(cell)?.value;
                let recheck = recheck.or(when!("{sql} <> date_trunc('day', {sql})"));
                Cell { recheck, ..Cell::new(self.dialect.cast(&sql, SqlType::Date), DbType::Date) }
            }
            (CellType::Date, DbType::Text) => {
                rechecked_if(when!("NOT {}", self.has_shape(&value, TextShape::Day)))
            }
            (CellType::DateTime, DbType::Text) => {
                rechecked_if(when!("NOT {}", self.has_shape(&value, TextShape::Instant)))
            }
            _ => {
                return unsupported(format!(
                    "a column's own type is far from the `{}` of its `types`",
                    cell_type.word()
                ));
            }
        })
    }
}
