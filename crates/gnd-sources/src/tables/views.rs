//! From the cells that a reader found to those that rules see: `missing`, `types`, and one spelling of each date.
//! A text is worked on once, however often it occurs.

use std::sync::Arc;

use gnd_core::cell::{
    Amount, Decimal, Instant, Mark, NoDate, infinity, is_error_marker, is_placeholder, loose_truth,
    may_mean_missing, plain_truth,
};
use gnd_core::{Column, Pool, Value};
use gnd_facts::{CellType, ColumnType, Form, TableDialect};

use super::convention::Account;
use super::evidence::{self, is_just_text};
use super::filters::{RowBatch, filtered};
use super::piece::{CellSource, Piece, Pieces, is_ambiguous};
use super::request::TableRequest;
use super::row_digest;

/// One slot of a batch.
pub(super) struct Refined {
    /// Equal texts may be unequal values in it.
    pub(super) pool: Pool,
    /// The position of each view, and its cells.
    pub(super) views: Vec<(usize, Column)>,
    pub(super) account: Account,
    /// What each cell adds to the digest of its row, if it is in that.
    pub(super) terms: Option<Vec<u64>>,
}

pub(super) fn refine(Pieces { pieces, lines }: Pieces, request: &TableRequest<'_>) -> RowBatch {
    let refined = pieces.into_iter().enumerate().map(|(slot, piece)| refine_slot(piece, slot, request));
    filtered(refined.collect(), lines, request)
}

pub(super) fn refine_slot(mut piece: Piece, slot: usize, request: &TableRequest<'_>) -> Refined {
    let dialect = &request.spec.dialect;
    let is_text = request.is_text(slot);
    let slot = &request.slots[slot];
    if let Some(text) = &slot.partition {
        let cell = piece.string(text);
        piece.values.iter_mut().filter(|value| **value == Value::NULL).for_each(|value| *value = cell);
    }
    let column = &request.spec.columns[slot.column];
    let terms = slot
        .is_digested
        .then(|| row_digest::terms(&piece.values, &piece.pool, &column.name, is_text, dialect));
    if slot.views.is_empty() {
        return Refined { pool: Pool::default(), views: Vec::new(), account: Account::default(), terms };
    }
    let reads_numbers = slot.reads_numbers || piece.origin.has_semicolons() && !is_text;
    let is_all_text = piece.pool.texts().all(is_just_text);
    let evidence = evidence::of(&piece, dialect, reads_numbers, is_all_text);
    let mut convention = evidence.convention(slot.prior);
    convention.mark = dialect.decimal.or(convention.mark);
    let was_hasty = reads_numbers && dialect.decimal.is_none() && !piece.is_careful;
    let values = gnd_core::column(piece.values);
    let mut cells = ViewCells {
        missing: dialect.missing.iter().filter_map(|marker| marker_value(marker, &mut piece.pool)).collect(),
        canonical: Vec::new(),
        pool: piece.pool,
        dialect,
        cell_type: column.cell_type,
        origin: piece.origin,
        has_long_decimals: piece.has_long_decimals,
        is_all_text,
        account: Account { evidence, convention, was_hasty, ..Account::default() },
        open: [None; 2],
    };
    let views =
        slot.views.iter().map(|&view| (view, cells.view(&values, request.spec.views[view].form))).collect();
    let first = |cell| {
        Some((values.iter().position(|&value| value == cell)?, cells.pool.spelling(cell).into_owned()))
    };
    let open = cells.open.map(|cell| cell.and_then(first));
    Refined { pool: cells.pool, views, account: Account { open, ..cells.account }, terms }
}

/// The cell that a marker of `missing` is, unless that is a text.
fn marker_value(marker: &str, pool: &mut Pool) -> Option<Value> {
    Decimal::plain(marker).map(|number| pool.decimal(&number)).or_else(|| Value::of_spelt_instant(marker))
}

struct ViewCells<'a> {
    pool: Pool,
    dialect: &'a TableDialect,
    cell_type: Option<CellType>,
    origin: CellSource,
    has_long_decimals: bool,
    is_all_text: bool,
    /// The markers of missing cells that are no texts.
    missing: Vec<Value>,
    /// For each text, as far as it is known, its one spelling.
    canonical: Vec<Option<Value>>,
    account: Account,
    /// The first number and the first date that are left with two readings.
    open: [Option<Value>; 2],
}

impl ViewCells<'_> {
    fn view(&mut self, values: &Column, form: Form) -> Column {
        let keeps = |kept: &[CellType]| {
            !matches!(form, Form::Mistyped | Form::Unlike(_))
                && self.missing.is_empty()
                && self.cell_type.is_none_or(|it| kept.contains(&it))
        };
        let keeps_numbers =
            keeps(&[CellType::Text, CellType::Number]) && !(self.has_long_decimals && form.reads_numbers());
        let keeps_instants =
            keeps(&[CellType::Text, CellType::DateTime]) && self.dialect.date_format.is_none();
        let drops_zones = self.account.evidence.has_zones
            && form != Form::AsWritten
            && self.cell_type != Some(CellType::Text);
        let keeps_texts = self.cell_type.is_none()
            && self.is_all_text
            && !(form.reads_numbers() && self.pool.text_count() > 0)
            && self.dialect.missing.iter().all(|marker| !is_just_text(marker.as_bytes()));
        if keeps_numbers && keeps_instants && keeps_texts && !drops_zones && form != Form::Emptied {
            return values.clone();
        }
        let mut known = vec![None; self.pool.text_count()];
        let seen = |&value: &Value| match value.text_index() {
            Some(text) => *known[text].get_or_insert_with(|| self.seen(value, form)),
            None if keeps_numbers && value.as_f64().is_some() => value,
            None if keeps_instants && value.time_order().is_some() => {
                value.zoned(value.is_zoned() && !drops_zones)
            }
            None => self.seen(value, form),
        };
        Arc::new(values.iter().map(seen).collect())
    }

    #[inline]
    fn is_missing(&mut self, value: Value) -> bool {
        let Some(text) = self.pool.as_text(value) else {
            return value == Value::NULL || self.missing.contains(&value);
        };
        if self.dialect.lists_as_missing(text) {
            return true;
        }
        match self.cell_type {
            Some(cell_type) => text.is_empty() && cell_type != CellType::Text,
            None if !self.origin.has_placeholders() => false,
            None if is_placeholder(text) => {
                self.account.reliance.placeholders = true;
                self.account.convention.has_placeholders
            }
            None => is_error_marker(text),
        }
    }

    #[inline]
    fn seen(&mut self, value: Value, form: Form) -> Value {
        if form == Form::Emptied && value == Value::NULL && self.origin.has_placeholders() {
            return if self.dialect.lists_as_missing("") { value } else { self.pool.text("") };
        }
        if form == Form::Marked
            && self
                .pool
                .as_text(value)
                .is_some_and(|it| may_mean_missing(it) && !self.dialect.lists_as_missing(it))
            && self.cell_type.is_none()
        {
            return value;
        }
        let is_empty = self.pool.as_text(value) == Some("");
        if self.is_missing(value) || is_empty && matches!(form, Form::Filled | Form::Measured) {
            return Value::NULL;
        }
        match (self.cell_type, form) {
            (_, Form::Unlike(expected)) if is_empty || self.is_of(value, expected) => Value::NULL,
            (_, Form::Unlike(_)) => value,
            (None | Some(CellType::Text), Form::Ordered | Form::Measured) => self.quantity(value),
            (None, Form::AsWritten) => self.written(value),
            (None, _) => self.canonical(value),
            (Some(cell_type), _) => match (self.typed(value, cell_type), form) {
                (Some(_), Form::AsWritten) | (None, Form::Mistyped) => self.written(value),
                (Some(_), Form::Mistyped) | (None, _) => Value::NULL,
                (Some(typed), _) if form.reads_numbers() => self.declared(typed),
                (Some(typed), _) => typed,
            },
        }
    }

    /// A cell with two readings is of a type if both are.
    fn is_of(&mut self, value: Value, expected: ColumnType) -> bool {
        let text = self.pool.as_text(value).unwrap_or_default();
        match expected {
            ColumnType::List => text.starts_with('['),
            ColumnType::Struct => text.starts_with('{'),
            ColumnType::Number if is_ambiguous(text) => true,
            ColumnType::Date | ColumnType::DateTime
                if Instant::read(text, self.dialect.date_format.as_ref()) == Err(NoDate::Ambiguous) =>
            {
                expected == ColumnType::DateTime || !text.contains(':')
            }
            _ => expected.of_cells().is_none_or(|cell_type| self.typed(value, cell_type).is_some()),
        }
    }

    /// A number such as `1.234`, which has waited for the convention, as a key holds it.
    fn written(&mut self, value: Value) -> Value {
        let Some(text) =
            self.pool.as_text(value).filter(|text| is_ambiguous(text) && self.dialect.decimal.is_none())
        else {
            return value;
        };
        let is_typed = !self.origin.is_csv() || self.cell_type == Some(CellType::Text);
        let own_mark = if text.contains(',') { Mark::Comma } else { Mark::Point };
        let mark = self.account.convention.mark;
        let number = match own_mark {
            _ if self.origin.has_semicolons() && !is_typed => {
                Amount::of(text).and_then(|it| it.read(mark.unwrap_or(own_mark)))
            }
            Mark::Comma => return value,
            Mark::Point if mark == Some(Mark::Comma) => None,
            Mark::Point if is_typed => Decimal::shortest(text),
            Mark::Point => Decimal::plain(text),
        };
        self.account.reliance.mark |= self.origin.has_semicolons() || mark == Some(Mark::Comma);
        number.map_or(value, |number| self.pool.decimal(&number))
    }

    fn canonical(&mut self, value: Value) -> Value {
        let Some(at) = value.text_index() else { return self.respelt(value) };
        self.canonical.resize(self.canonical.len().max(at + 1), None);
        let canonical = self.canonical[at].unwrap_or_else(|| self.respelt(value));
        self.canonical[at] = Some(canonical);
        canonical
    }

    fn respelt(&mut self, value: Value) -> Value {
        let value = self.written(value);
        let is_perhaps_a_date = match self.pool.as_text(value) {
            None => value.time_order().is_some(),
            Some(text) if self.dialect.date_format.is_none() && is_just_text(text.as_bytes()) => false,
            Some(text) if let Some(truth) = plain_truth(text) => return Value::boolean(truth),
            // Under `%d%m%Y` only some dates are texts, and the rest are numbers. Neither is a date until one is needed.
            Some(text) => !text.bytes().all(|byte| byte.is_ascii_digit()),
        };
        is_perhaps_a_date.then(|| self.instant(value)).flatten().map_or(value, |instant| self.spelt(instant))
    }

    fn spelt(&mut self, instant: Instant) -> Value {
        self.account.evidence.has_dates = true;
        self.account.evidence.has_zones |= instant.is_zoned;
        self.pool.instant(instant)
    }

    fn instant(&mut self, value: Value) -> Option<Instant> {
        let format = self.dialect.date_format.as_ref();
        if let (Some(instant), None) = (value.as_instant(), format) {
            return Some(instant);
        }
        let text = self.pool.spelling(value);
        match Instant::read(&text, format) {
            Err(NoDate::Ambiguous) => {
                self.account.reliance.day_order = true;
                let settled = Instant::read_in_order(&text, format, self.account.convention.day_order).ok();
                self.open[1] = self.open[1].or(settled.is_none().then_some(value));
                settled
            }
            read => read.ok(),
        }
    }

    /// The number of a text with marks, as its column reads those. The outer `None` is for two readings.
    fn settled(&mut self, value: Value) -> Option<Option<Decimal>> {
        let text = self.pool.spelling(value);
        let Some(amount) = Amount::of(&text) else { return Some(Decimal::loose(&text)) };
        let [by_point, by_comma] = Mark::BOTH.map(|mark| amount.read(mark));
        if by_comma.is_none() || by_comma == by_point {
            return Some(by_point);
        }
        self.account.reliance.mark |= self.dialect.decimal.is_none();
        let number = self.account.convention.mark.map(|mark| amount.read(mark));
        self.open[0] = self.open[0].or(number.is_none().then_some(value));
        number
    }

    /// A cell that is ordered or computed with. An amount keeps its unit, and gets a decimal point.
    fn quantity(&mut self, value: Value) -> Value {
        let text = self.pool.as_text(value).unwrap_or_default();
        let is_settled = |amount: &Amount<'_>| amount.has_marks() && amount.read(Mark::Comma).is_some();
        if Amount::of(text).filter(is_settled).is_none() {
            let canonical = self.canonical(value);
            return self.declared(canonical);
        }
        match self.settled(value) {
            None => Value::OPAQUE,
            Some(None) => value,
            Some(Some(number)) => {
                match Amount::of(&self.pool.spelling(value)).filter(|amount| !amount.unit.is_empty()) {
                    Some(amount) => self.pool.text(&amount.respelt(&number)),
                    None => self.pool.decimal(&number),
                }
            }
        }
    }

    /// A declared decimal is never taken for a double, though it may have the digits of one.
    fn declared(&mut self, value: Value) -> Value {
        match self.pool.as_decimal(value) {
            Some(number) if self.has_long_decimals && number.is_double() => {
                self.pool.decimal(&Decimal::Long(number.to_string()))
            }
            _ => value,
        }
    }

    fn number(&mut self, value: Value) -> Option<Decimal> {
        let Some(text) = self.pool.as_text(value) else { return self.pool.as_decimal(value) };
        let is_bare = Amount::of(text).is_none_or(|amount| amount.unit.is_empty());
        is_bare.then(|| self.settled(value))??
    }

    fn typed(&mut self, value: Value, cell_type: CellType) -> Option<Value> {
        match cell_type {
            CellType::Text if value == Value::TRUE || value == Value::FALSE => {
                Some(self.pool.text(if value == Value::TRUE { "true" } else { "false" }))
            }
            CellType::Text => Some(self.written(value)),
            CellType::Number if self.pool.as_text(value).and_then(infinity).is_some() => Some(value),
            CellType::Number => self.number(value).map(|number| self.pool.decimal(&number)),
            CellType::Integer => {
                self.number(value).filter(Decimal::is_integer).map(|number| self.pool.decimal(&number))
            }
            CellType::Boolean => loose_truth(&self.pool.spelling(value)).map(Value::boolean),
            CellType::Date => {
                self.instant(value).filter(|it| it.day().utc == it.utc).map(|it| self.spelt(it.day()))
            }
            CellType::DateTime => self.instant(value).map(|instant| self.spelt(instant)),
        }
    }
}
