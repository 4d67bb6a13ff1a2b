//! Part of one column, with texts of its own, so that threads share nothing while they read.

use gnd_core::cell::Decimal;
use gnd_core::{Pool, Value};

#[derive(Default)]
pub(super) struct Piece {
    pub(super) values: Vec<Value>,
    pub(super) pool: Pool,
    /// The `decimal` setting, unless the column is typed as text.
    pub(super) mark: Option<u8>,
    /// How many texts it was given.
    pub(super) texts: usize,
}

/// After so many texts, a column in which half of them were new is taken to have few repeats.
const SAMPLED_TEXTS: usize = 256;

/// A number that is written with this decimal mark, and perhaps with the other between its thousands.
pub(super) fn marked_number(text: &str, mark: u8) -> Option<Decimal> {
    // Four dotted groups are a network address.
    let has_marks = text.contains(',') || mark == b',' && (1..3).contains(&text.matches('.').count());
    has_marks.then(|| Decimal::grouped(text, mark.into(), true))?
}

impl Piece {
    #[inline(always)]
    fn seldom_repeats(&self) -> bool {
        self.texts > SAMPLED_TEXTS && self.pool.text_count() * 2 > self.texts
    }

    /// Where few texts repeat, looking each one up here would only double the work of the run's own pool.
    #[inline(always)]
    pub(super) fn text(&mut self, text: &str) -> Value {
        if let Some(instant) = Value::of_spelt_instant(text) {
            return instant;
        }
        self.texts += 1;
        if self.seldom_repeats() { self.pool.unshared_text(text) } else { self.pool.text(text) }
    }

    #[cfg(feature = "parquet")]
    #[inline(always)]
    pub(super) fn integer(&mut self, integer: i128, scale: i32) -> Value {
        match Decimal::short_integer(integer, scale) {
            Some(float) => Value::float(float),
            None => self.decimal(&Decimal::from_integer(integer, scale)),
        }
    }

    #[inline]
    pub(super) fn decimal(&mut self, decimal: &Decimal) -> Value {
        self.pool.decimal(decimal)
    }

    /// A string of a typed source is a number only if it is that number's shortest spelling.
    #[inline(always)]
    pub(super) fn string(&mut self, text: &str) -> Value {
        if text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic) {
            return self.text(text);
        }
        match self.mark.and_then(|mark| marked_number(text, mark)).or_else(|| Decimal::shortest(text)) {
            Some(number) => self.decimal(&number),
            None if text.is_empty() => Value::NULL,
            None => self.text(text),
        }
    }

    #[inline]
    pub(super) fn float(&mut self, float: f64) -> Value {
        match float {
            _ if float.is_finite() => self.decimal(&Decimal::from_float(float)),
            _ if float.is_nan() => Value::NULL,
            _ => self.pool.text(if float > 0.0 { "inf" } else { "-inf" }),
        }
    }

    #[cfg(any(feature = "parquet", feature = "sqlite"))]
    /// Bytes that are no text are spelt in hexadecimal.
    pub(super) fn binary(&mut self, bytes: &[u8]) -> Value {
        match str::from_utf8(bytes) {
            Ok(text) => self.string(text),
            Err(_) => self.pool.text(&format!("\\x{}", gnd_core::hex(bytes))),
        }
    }
}

/// Some rows of the columns that are read.
pub(super) struct Rows {
    pub(super) pieces: Vec<Piece>,
    pub(super) lines: Vec<u32>,
}

impl Rows {
    /// Gives a cell to the row that is being read.
    #[inline]
    pub(super) fn set(&mut self, slot: usize, value: impl FnOnce(&mut Piece) -> Value) {
        let piece = &mut self.pieces[slot];
        let value = value(piece);
        piece.values.push(value);
    }

    pub(super) fn is_set(&self, slot: usize) -> bool {
        self.pieces[slot].values.len() > self.lines.len()
    }

    /// A cell that was not set is missing.
    #[inline]
    pub(super) fn end_row(&mut self, line: u32) {
        self.end_rows(std::iter::once(line));
    }

    #[inline]
    pub(super) fn end_rows(&mut self, lines: impl Iterator<Item = u32>) {
        self.lines.extend(lines);
        self.pieces.iter_mut().for_each(|piece| piece.values.resize(self.lines.len(), Value::NULL));
    }

    pub(super) fn abandon_row(&mut self) {
        self.pieces.iter_mut().for_each(|piece| piece.values.truncate(self.lines.len()));
    }
}
