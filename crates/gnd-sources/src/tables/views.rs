//! From the cells that a reader found to those that rules see: `missing`, `types`, and one spelling of each date.
//! A text is worked on once, however often it occurs.

use gnd_core::cell::{Decimal, Instant, NoDate, loose_truth, plain_truth};
use gnd_core::words::quoted;
use gnd_core::{Pool, Value};
use gnd_rules::rule_file::{CellType, Dialect, Form};

use super::piece::{Piece, Rows};
use super::sink::Request;
use crate::Flaw;

/// What programs write where they have no number.
const PLACEHOLDERS: [&str; 7] = ["nan", "NaN", "#N/A", "#DIV/0!", "#NUM!", "#REF!", "#VALUE!"];

pub(super) struct Refined {
    /// For each slot, its texts and each of its views.
    pub(super) columns: Vec<(Pool, Vec<Vec<Value>>)>,
    pub(super) lines: Vec<u32>,
    pub(super) warnings: Vec<Flaw>,
}

pub(super) fn refine(Rows { pieces, lines }: Rows, request: &Request<'_>) -> Refined {
    let (spec, mut warnings) = (request.spec, Vec::new());
    let column = |(Piece { values, pool, .. }, (column, views)): (Piece, &(usize, Vec<usize>))| {
        let column = &spec.columns[*column];
        let mut cells = Cells::new(pool, &spec.dialect, column.cell_type);
        let views = views.iter().map(|&view| cells.view(&values, spec.views[view].form)).collect();
        let mut warn = |cell: Option<Value>, code, what: &str, help| {
            let Some((&cell, &line)) = values.iter().zip(&lines).find(|(value, _)| Some(**value) == cell)
            else {
                return;
            };
            let message =
                format!("{} in {} {what}", quoted(&cells.pool.spelling(cell)), quoted(&column.name));
            warnings.push(Flaw::new(code, message, help).at(line));
        };
        if cells.ambiguous_date.is_some() {
            let help =
                "set `date_format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\", or give the column the type `text`";
            warn(
                cells.ambiguous_date,
                "facts:ambiguous-date",
                "is an ambiguous date, and so is read as text",
                help,
            );
        }
        if cells.placeholder.is_some() && values.iter().any(|value| value.as_f64().is_some()) {
            warn(
                cells.placeholder,
                "facts:placeholder",
                "is read as text, and so is not missing",
                "if it means no value, list it in `missing`",
            );
        }
        (cells.pool, views)
    };
    let columns = pieces.into_iter().zip(&request.slots).map(column).collect();
    warnings.sort_by_key(|warning| warning.line);
    Refined { columns, lines, warnings }
}

struct Cells<'a> {
    pool: Pool,
    dialect: &'a Dialect,
    cell_type: Option<CellType>,
    missing: Vec<Value>,
    /// The first of each.
    ambiguous_date: Option<Value>,
    placeholder: Option<Value>,
}

impl<'a> Cells<'a> {
    fn new(mut pool: Pool, dialect: &'a Dialect, cell_type: Option<CellType>) -> Self {
        let mut missing = vec![Value::NULL];
        for marker in &dialect.missing {
            missing.extend(Decimal::plain(marker).map(|number| pool.decimal(&number)));
            missing.push(pool.text(marker));
        }
        Self { pool, dialect, cell_type, missing, ambiguous_date: None, placeholder: None }
    }

    fn view(&mut self, values: &[Value], form: Form) -> Vec<Value> {
        let keeps_numbers = form != Form::Mistyped
            && matches!(self.cell_type, None | Some(CellType::Text | CellType::Number))
            && self.missing.iter().all(|marker| marker.as_f64().is_none());
        let mut known = vec![Value::OPAQUE; self.pool.text_count()];
        let seen = |&value: &Value| match value.text_index() {
            Some(text) if known[text] != Value::OPAQUE => known[text],
            Some(text) => {
                known[text] = self.seen(value, form);
                known[text]
            }
            None if keeps_numbers && value.as_f64().is_some() => value,
            None => self.seen(value, form),
        };
        values.iter().map(seen).collect()
    }

    fn seen(&mut self, value: Value, form: Form) -> Value {
        if self.missing.contains(&value) {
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

    fn canonical(&mut self, value: Value) -> Value {
        let Some(text) = self.pool.as_text(value) else { return value };
        if let Some(truth) = plain_truth(text) {
            return Value::boolean(truth);
        }
        if PLACEHOLDERS.contains(&text) {
            self.placeholder.get_or_insert(value);
        }
        // Under `%d%m%Y` only some dates are texts, and the rest are numbers. Neither is a date until one is needed.
        let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
        if is_digits {
            value
        } else {
            self.instant(value).map_or(value, |instant| self.pool.text(&instant.to_string()))
        }
    }

    fn instant(&mut self, value: Value) -> Option<Instant> {
        let read = Instant::read(&self.pool.spelling(value), self.dialect.date_format.as_ref());
        if read == Err(NoDate::Ambiguous) {
            self.ambiguous_date.get_or_insert(value);
        }
        read.ok()
    }

    fn typed(&mut self, value: Value, cell_type: CellType) -> Option<Value> {
        let number = |pool: &Pool| pool.as_decimal(value).or_else(|| Decimal::loose(pool.as_text(value)?));
        let text = match cell_type {
            CellType::Text if value == Value::TRUE || value == Value::FALSE => {
                self.pool.spelling(value).into_owned()
            }
            CellType::Text => return Some(value),
            CellType::Number => return number(&self.pool).map(|number| self.pool.decimal(&number)),
            CellType::Integer => {
                return number(&self.pool)
                    .filter(Decimal::is_integer)
                    .map(|number| self.pool.decimal(&number));
            }
            CellType::Boolean => return loose_truth(&self.pool.spelling(value)).map(Value::boolean),
            CellType::Date => {
                self.instant(value).filter(|instant| instant.day().utc == instant.utc)?.day().to_string()
            }
            CellType::DateTime => self.instant(value)?.to_string(),
        };
        Some(self.pool.text(&text))
    }
}
