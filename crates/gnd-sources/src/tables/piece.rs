//! Part of one column, with texts of its own, so that threads share nothing while they read.

use gnd_core::cell::{Decimal, Exact, Mark};
use gnd_core::{Pool, Value};

/// What kind of source a cell comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum CellSource {
    /// It has types, and null.
    #[default]
    Typed,
    #[cfg(feature = "xlsx")]
    Sheet,
    Csv {
        /// Such a file is as likely to have a decimal comma as a point.
        has_semicolons: bool,
    },
}

impl CellSource {
    /// Whether an empty cell, `NA` or `#REF!` must stand in for null.
    pub(super) fn has_placeholders(self) -> bool {
        self != Self::Typed
    }

    pub(super) fn is_csv(self) -> bool {
        matches!(self, Self::Csv { .. })
    }

    pub(super) fn has_semicolons(self) -> bool {
        self == Self::Csv { has_semicolons: true }
    }
}

#[derive(Default)]
pub(super) struct Piece {
    pub(super) values: Vec<Value>,
    pub(super) pool: Pool,
    pub(super) origin: CellSource,
    /// The `decimal` setting, unless the column is typed as text.
    pub(super) mark: Option<Mark>,
    /// Whether an [ambiguous](is_ambiguous) number stays a text for now, and the others note their `marks`.
    pub(super) is_careful: bool,
    /// Whether its file has, or is likely to have, decimal commas.
    pub(super) is_beside_commas: bool,
    /// For each [`Mark`], whether a number had it before its decimals.
    pub(super) marks: [bool; 2],
    /// Whether its type is a decimal, and some cell has over 15 digits.
    pub(super) has_long_decimals: bool,
    /// How many texts it was given.
    pub(super) texts: usize,
}

/// After so many texts, a column in which half of them were new is taken to have few repeats.
const SAMPLED_TEXTS: usize = 256;

/// A number that is written with this decimal mark, and perhaps with the other between its thousands.
fn marked_number(text: &str, mark: Mark) -> Option<Decimal> {
    // Four dotted groups are a network address.
    let has_marks = text.contains(',') || mark == Mark::Comma && (1..3).contains(&text.matches('.').count());
    has_marks.then(|| Decimal::grouped(text, mark.byte().into(), true))?
}

/// Whether it is a number such as `1.234` or `-12,500`, whose one mark may stand before decimals or after thousands.
#[inline]
pub(super) fn is_ambiguous(text: &str) -> bool {
    match text.strip_prefix('-').unwrap_or(text).as_bytes() {
        [whole @ .., b'.' | b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] => {
            whole.len() <= 3 && matches!(whole, [b'1'..=b'9', ..]) && whole.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

impl Piece {
    #[inline(always)]
    fn seldom_repeats(&self) -> bool {
        self.texts > SAMPLED_TEXTS && self.pool.text_count() * 2 > self.texts
    }

    #[inline(always)]
    pub(super) fn text(&mut self, text: &str) -> Value {
        Value::of_spelt_instant(text).unwrap_or_else(|| self.word(text))
    }

    /// A text that is no date. Where few repeat, looking each one up here would only double the work of the run's own pool.
    #[inline(always)]
    pub(super) fn word(&mut self, text: &str) -> Value {
        self.texts += 1;
        if self.seldom_repeats() { self.pool.unshared_text(text) } else { self.shared_text(text) }
    }

    #[inline(never)]
    fn shared_text(&mut self, text: &str) -> Value {
        self.pool.text(text)
    }

    #[cfg(feature = "arrow")]
    #[inline(always)]
    pub(super) fn integer(&mut self, integer: i128, scale: i32) -> Value {
        match Decimal::short_integer(integer, scale) {
            Some(float) => Value::float(float),
            None => self.declared(&Decimal::from_integer(integer, scale)),
        }
    }

    /// A cell of a column whose type is a decimal.
    pub(super) fn declared(&mut self, decimal: &Decimal) -> Value {
        self.has_long_decimals = self.has_long_decimals || Exact::of_few_digits(decimal).is_none();
        self.decimal(decimal)
    }

    #[inline]
    pub(super) fn decimal(&mut self, decimal: &Decimal) -> Value {
        self.pool.decimal(decimal)
    }

    /// A string of a typed source is a number only if it is that number's shortest spelling.
    #[inline(always)]
    pub(super) fn string(&mut self, text: &str) -> Value {
        match text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic) {
            true => self.word(text),
            false => self.perhaps_a_number(text),
        }
    }

    #[inline(never)]
    fn perhaps_a_number(&mut self, text: &str) -> Value {
        let marked = self.mark.and_then(|mark| marked_number(text, mark));
        let number = marked.or_else(|| Decimal::shortest(text)).map(|number| (number, Mark::Point));
        self.number_or_text(text, number)
    }

    /// The decimal mark of a CSV cell, if a plain number with it can be read at once.
    #[inline(always)]
    pub(super) fn plain_mark(&self) -> Option<u8> {
        (!self.is_careful).then(|| self.mark.unwrap_or(Mark::Point).byte())
    }

    /// A cell of a CSV file is a number if it is a plain decimal.
    pub(super) fn csv_cell(&mut self, text: &str) -> Value {
        if !matches!(text.as_bytes().first(), Some(b'0'..=b'9' | b'-' | b'.' | b',')) {
            return self.text(text);
        }
        let read = |mark: Mark| Decimal::plain_with(text, mark.byte()).or_else(|| marked_number(text, mark));
        let number = match self.mark {
            Some(mark) => read(mark).map(|number| (number, mark)),
            None if let Some(number) = Decimal::plain(text) => Some((number, Mark::Point)),
            None if self.origin.has_semicolons() => {
                // A plain space is as likely to be in a telephone number.
                let spaced =
                    || text.contains(['\u{a0}', '\u{202f}']).then(|| Decimal::grouped(text, ',', true))?;
                read(Mark::Comma).or_else(spaced).map(|number| (number, Mark::Comma))
            }
            None => None,
        };
        self.number_or_text(text, number)
    }

    #[inline]
    fn number_or_text(&mut self, text: &str, number: Option<(Decimal, Mark)>) -> Value {
        match number {
            Some((number, _)) if !self.is_careful => self.decimal(&number),
            Some((number, mark)) if !is_ambiguous(text) => {
                self.marks[mark as usize] |= text.contains(['.', ',']);
                self.decimal(&number)
            }
            _ => self.text(text),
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

    #[cfg(any(feature = "arrow", feature = "sqlite"))]
    /// Bytes that are no text are spelt in hexadecimal.
    pub(super) fn binary(&mut self, bytes: &[u8]) -> Value {
        match str::from_utf8(bytes) {
            Ok(text) => self.string(text),
            Err(_) => self.pool.text(&format!("\\x{}", gnd_core::hex(bytes))),
        }
    }
}

/// Some rows of the columns that are read.
pub(super) struct Pieces {
    pub(super) pieces: Vec<Piece>,
    pub(super) lines: Vec<u32>,
}

impl Pieces {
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

    /// Takes back the last row.
    pub(super) fn pop(&mut self) {
        self.lines.pop();
        self.abandon_row();
    }

    pub(super) fn abandon_row(&mut self) {
        self.pieces.iter_mut().for_each(|piece| piece.values.truncate(self.lines.len()));
    }
}
