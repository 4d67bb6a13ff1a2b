//! From the cells that a reader found to those that rules see: `missing`, `types`, and one spelling of each date.
//! A text is worked on once, however often it occurs.

use std::sync::Arc;

use gnd_core::cell::{Decimal, Instant, NoDate, loose_truth, plain_truth, starts_with_another_word};
use gnd_core::words::quoted;
use gnd_core::{Column, Pool, Value};
use gnd_rules::rule_file::{CellType, Dialect, Form};

use super::piece::{Piece, Rows};
use super::sift::{Batch, sift};
use super::sink::Request;
use crate::Flaw;

/// What programs write where they have no number.
const PLACEHOLDERS: [&str; 7] = ["nan", "NaN", "#N/A", "#DIV/0!", "#NUM!", "#REF!", "#VALUE!"];

/// One slot of a batch.
pub(super) struct Refined {
    /// Equal texts may be unequal values in it.
    pub(super) pool: Pool,
    /// The position of each view, and its cells.
    pub(super) views: Vec<(usize, Column)>,
    /// Each with its row.
    pub(super) warnings: Vec<(usize, Flaw)>,
}

pub(super) fn refine(Rows { pieces, lines }: Rows, request: &Request<'_>) -> Batch {
    let refined = pieces.into_iter().enumerate().map(|(slot, piece)| refine_slot(piece, slot, request));
    sift(refined.collect(), lines, request)
}

pub(super) fn refine_slot(Piece { values, pool, .. }: Piece, slot: usize, request: &Request<'_>) -> Refined {
    let (spec, (column, views), values) = (request.spec, &request.slots[slot], gnd_core::column(values));
    let (column, mut warnings) = (&spec.columns[*column], Vec::new());
    let mut cells = Cells::new(pool, &spec.dialect, column.cell_type);
    let views = views.iter().map(|&view| (view, cells.view(&values, spec.views[view].form))).collect();
    let mut warn = |cell: Value, code, what: &str, help| {
        let message = format!("{} in {} {what}", quoted(&cells.pool.spelling(cell)), quoted(&column.name));
        warnings.extend(
            values.iter().position(|&value| value == cell).map(|row| (row, Flaw::new(code, message, help))),
        );
    };
    if let Some(cell) = cells.ambiguous_date {
        let help =
            "set `date_format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\", or give the column the type `text`";
        warn(cell, "facts:ambiguous-date", "is an ambiguous date, and so is read as text", help);
    }
    if let Some(cell) = cells.placeholder.filter(|_| values.iter().any(|value| value.as_f64().is_some())) {
        let help = "if it means no value, list it in `missing`";
        warn(cell, "facts:placeholder", "is read as text, and so is not missing", help);
    }
    Refined { pool: cells.pool, views, warnings }
}

/// Whether its start shows that it is no date, no truth value and no placeholder.
#[inline(always)]
fn is_just_text(text: &[u8]) -> bool {
    let is_special =
        || ["true", "false", "nan"].iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    starts_with_another_word(text) && (text.len() > "false".len() || !is_special())
}

struct Cells<'a> {
    pool: Pool,
    dialect: &'a Dialect,
    cell_type: Option<CellType>,
    /// The markers of missing cells that are no texts.
    missing: Vec<Value>,
    /// The first of each.
    ambiguous_date: Option<Value>,
    placeholder: Option<Value>,
}

impl<'a> Cells<'a> {
    fn new(mut pool: Pool, dialect: &'a Dialect, cell_type: Option<CellType>) -> Self {
        let number = |marker: &String| Decimal::plain(marker).map(|number| pool.decimal(&number));
        let numbers = dialect.missing.iter().filter_map(number);
        let missing = numbers
            .chain(dialect.missing.iter().filter_map(|marker| Value::of_spelt_instant(marker)))
            .collect();
        Self { pool, dialect, cell_type, missing, ambiguous_date: None, placeholder: None }
    }

    fn view(&mut self, values: &Column, form: Form) -> Column {
        let keeps = |kept: &[CellType]| {
            form != Form::Mistyped
                && self.missing.is_empty()
                && self.cell_type.is_none_or(|it| kept.contains(&it))
        };
        let keeps_numbers = keeps(&[CellType::Text, CellType::Number]);
        let keeps_instants =
            keeps(&[CellType::Text, CellType::DateTime]) && self.dialect.date_format.is_none();
        if self.cell_type.is_none()
            && keeps_instants
            && self.pool.texts().all(is_just_text)
            && self.dialect.missing.iter().all(|marker| !is_just_text(marker.as_bytes()))
        {
            return values.clone();
        }
        let mut known = vec![Value::OPAQUE; self.pool.text_count()];
        let seen = |&value: &Value| match value.text_index() {
            Some(text) if known[text] != Value::OPAQUE => known[text],
            Some(text) => {
                known[text] = self.seen(value, form);
                known[text]
            }
            None if keeps_numbers && value.as_f64().is_some()
                || keeps_instants && value.time_order().is_some() =>
            {
                value
            }
            None => self.seen(value, form),
        };
        Arc::new(values.iter().map(seen).collect())
    }

    #[inline]
    fn is_missing(&self, value: Value) -> bool {
        match self.pool.as_text(value) {
            Some(text) => self.dialect.missing.iter().any(|marker| marker == text),
            None => value == Value::NULL || self.missing.contains(&value),
        }
    }

    fn spelt(&mut self, instant: Instant) -> Value {
        Value::of_instant(instant).unwrap_or_else(|| self.pool.text(&instant.to_string()))
    }

    #[inline]
    fn seen(&mut self, value: Value, form: Form) -> Value {
        if self.is_missing(value) {
            return Value::NULL;
        }
        match (self.cell_type, form) {
            (None, Form::Canonical) => self.canonical(value),
            (None, _) => value,
            (Some(cell_type), _) => match (self.typed(value, cell_type), form) {
                (Some(typed), Form::Canonical) => typed,
                (Some(_), Form::AsWritten) | (None, Form::Mistyped) => value,
                _ => Value::NULL,
            },
        }
    }

    #[inline]
    fn canonical(&mut self, value: Value) -> Value {
        let Some(text) = self.pool.as_text(value) else {
            return value
                .time_order()
                .and_then(|_| self.instant(value))
                .map_or(value, |instant| self.spelt(instant));
        };
        if self.dialect.date_format.is_none() && is_just_text(text.as_bytes()) {
            return value;
        }
        if let Some(truth) = plain_truth(text) {
            return Value::boolean(truth);
        }
        if PLACEHOLDERS.contains(&text) {
            self.placeholder.get_or_insert(value);
        }
        // Under `%d%m%Y` only some dates are texts, and the rest are numbers. Neither is a date until one is needed.
        let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
        if is_digits { value } else { self.instant(value).map_or(value, |instant| self.spelt(instant)) }
    }

    fn instant(&mut self, value: Value) -> Option<Instant> {
        if let (Some(instant), None) = (value.as_instant(), &self.dialect.date_format) {
            return Some(instant);
        }
        let read = Instant::read(&self.pool.spelling(value), self.dialect.date_format.as_ref());
        if read == Err(NoDate::Ambiguous) {
            self.ambiguous_date.get_or_insert(value);
        }
        read.ok()
    }

    fn typed(&mut self, value: Value, cell_type: CellType) -> Option<Value> {
        let number = |pool: &Pool| pool.as_decimal(value).or_else(|| Decimal::loose(pool.as_text(value)?));
        match cell_type {
            CellType::Text if value == Value::TRUE || value == Value::FALSE => {
                Some(self.pool.text(if value == Value::TRUE { "true" } else { "false" }))
            }
            CellType::Text => Some(value),
            CellType::Number => number(&self.pool).map(|number| self.pool.decimal(&number)),
            CellType::Integer => {
                number(&self.pool).filter(Decimal::is_integer).map(|number| self.pool.decimal(&number))
            }
            CellType::Boolean => loose_truth(&self.pool.spelling(value)).map(Value::boolean),
            CellType::Date => {
                self.instant(value).filter(|it| it.day().utc == it.utc).map(|it| self.spelt(it.day()))
            }
            CellType::DateTime => self.instant(value).map(|instant| self.spelt(instant)),
        }
    }
}
