use std::borrow::Cow;
use std::fmt;

use crate::Number;
use crate::words::is_unprintable;

/// One cell in one machine word. Two values of one [`Pool`](crate::Pool) are equal exactly when their bits are.
///
/// A number that fits an `f64` is stored as it is. Everything else is a tag and a payload in the NaN range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u64);

const TEXT: u64 = 0xFFF9 << 48;
const WIDE_NUMBER: u64 = 0xFFFA << 48;
const CONSTANT: u64 = 0xFFFB << 48;
const LONG_DECIMAL: u64 = 0xFFFC << 48;
const MOMENT: u64 = 0xFFFD << 48;

impl Value {
    pub const FALSE: Self = Self(CONSTANT);
    pub const TRUE: Self = Self(CONSTANT + 1);
    /// A cell that is there but could not be read.
    pub const OPAQUE: Self = Self(CONSTANT + 2);
    /// A cell that is missing.
    pub const NULL: Self = Self(CONSTANT + 3);
    /// Stands for the middle of a list that is too long to show.
    pub const ELLIPSIS: Self = Self(CONSTANT + 4);

    #[inline]
    pub fn count(count: usize) -> Self {
        Self::float(count as f64)
    }

    #[inline]
    pub fn boolean(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// `None` for a number that is too wide for an `f64`, which only a pool can hold.
    #[inline]
    pub fn number(number: &Number) -> Option<Self> {
        number.as_f64().map(Self::float)
    }

    /// `float` is finite, and not negative zero.
    #[inline]
    pub fn float(float: f64) -> Self {
        Self(float.to_bits())
    }

    /// The [long decimal](crate::cell::Decimal::Long) that this text spells.
    #[inline]
    pub(crate) fn spelt_number(self) -> Self {
        Self(LONG_DECIMAL | u64::from(self.0 as u32))
    }

    /// The number of the text that spells a long decimal.
    #[inline]
    pub(crate) fn spelling_index(self) -> Option<usize> {
        self.payload(LONG_DECIMAL)
    }

    #[inline]
    pub(crate) fn text(index: u32) -> Self {
        Self(TEXT | u64::from(index))
    }

    #[inline]
    pub(crate) fn moment(bits: u64) -> Self {
        Self(MOMENT | bits)
    }

    #[inline]
    pub(crate) fn moment_bits(self) -> Option<u64> {
        (self.0 >> 48 == MOMENT >> 48).then_some(self.0 ^ MOMENT)
    }

    /// Whether some of `cells` are packed instants, and whether some of those were written with a zone.
    pub fn any_instants(cells: &[Self]) -> [bool; 2] {
        let mut found = [0; 2];
        for &Self(bits) in cells {
            // No tag is greater, so only this one carries. Unlike a comparison, a sum takes several cells at once.
            let is_one = ((bits >> 48) + ((1 << 16) - (MOMENT >> 48))) >> 16;
            found[0] |= is_one;
            found[1] |= is_one & bits;
        }
        found.map(|bits| bits != 0)
    }

    pub(crate) fn wide_number(index: u32) -> Self {
        Self(WIDE_NUMBER | u64::from(index))
    }

    /// The number, unless this is no number or is too wide for an `f64`.
    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        (self.0 < TEXT).then(|| f64::from_bits(self.0))
    }

    /// The texts of a pool are numbered densely from zero.
    #[inline]
    pub fn text_index(self) -> Option<usize> {
        self.payload(TEXT)
    }

    #[inline]
    pub(crate) fn wide_index(self) -> Option<usize> {
        self.payload(WIDE_NUMBER)
    }

    #[inline]
    fn payload(self, tag: u64) -> Option<usize> {
        (self.0 >> 48 == tag >> 48).then_some(self.0 as u32 as usize)
    }
}

/// A value spelt out. The derived order is the order of rows in reports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    Text(Cow<'a, str>),
    Opaque,
}

/// Longer texts are cut when shown to a person.
const SHOWN_CHARS: usize = 120;

/// For people: text is bare unless that would hide what it is.
impl fmt::Display for Scalar<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(truth) => write!(out, "{truth}"),
            Self::Number(number) => write!(out, "{number}"),
            Self::Null => out.write_str("null"),
            Self::Opaque => out.write_str("(opaque)"),
            Self::Text(text) => match text.char_indices().nth(SHOWN_CHARS) {
                Some((cut, _)) => write!(out, "{}…", in_quotes(&text[..cut])),
                None if needs_quotes(text) => out.write_str(&in_quotes(text)),
                None => out.write_str(text),
            },
        }
    }
}

/// Unlike `{:?}`, it leaves the marks of Hindi, Thai and other scripts as they are.
fn in_quotes(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        if c == '"' || c == '\\' || is_unprintable(c) {
            quoted.extend(c.escape_default())
        } else {
            quoted.push(c)
        }
    }
    quoted + "\""
}

fn needs_quotes(text: &str) -> bool {
    // Quotes tell an accent that is stored apart from its letter from one that is not.
    let is_an_accent = |c| matches!(c, '\u{300}'..='\u{36f}');
    matches!(text, "" | "true" | "false" | "null")
        || text.parse::<f64>().is_ok()
        || text.contains(|c: char| c.is_whitespace() || c == '"' || is_unprintable(c) || is_an_accent(c))
}
