//! The settings that settle what a table leaves ambiguous.

use encoding_rs::Encoding;
use gnd_core::cell::{DateFormat, Mark};

#[derive(Clone, Debug, Default)]
pub struct TableDialect {
    pub missing: Vec<String>,
    pub sheet: Option<String>,
    pub table: Option<String>,
    pub separator: Option<u8>,
    pub decimal: Option<Mark>,
    pub encoding: Option<&'static Encoding>,
    pub date_format: Option<DateFormat>,
    pub header_row: Option<u32>,
    pub has_a_units_row: Option<bool>,
    pub quote: Option<Quote>,
    pub escape: Option<u8>,
    pub comment: Option<String>,
    pub allows_short_rows: bool,
    pub footer_rows: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quote {
    None,
    Mark(u8),
}

impl TableDialect {
    pub fn lists_as_missing(&self, text: &str) -> bool {
        self.missing.iter().any(|marker| marker == text)
    }

    /// Whether a mark is its quote or its escape, and so no separator.
    pub fn uses(&self, mark: u8) -> bool {
        self.quote == Some(Quote::Mark(mark)) || self.escape == Some(mark)
    }
}
