//! Validates the settings that settle what a table leaves ambiguous.

use encoding_rs::Encoding;
use gnd_core::cell::{DateFormat, Mark};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_facts::{Quote, TableDialect};

use super::{FactsSettings, setting};

impl FactsSettings {
    /// Whether one of them means nothing in a database.
    pub(super) fn are_for_files(&self) -> bool {
        let texts = [&self.separator, &self.encoding, &self.quote, &self.escape, &self.comment];
        let flags = [self.units_row, self.short_rows];
        let others = [self.sheet.is_some(), self.header_row.is_some(), self.footer_rows.is_some()];
        texts.iter().any(|text| text.is_some()) || flags != [None; 2] || others.contains(&true)
    }
}

pub(super) fn declare(written: &FactsSettings, errors: &mut Diagnostics) -> TableDialect {
    let punctuation = |text: &String| match *text.as_bytes() {
        [mark] if mark.is_ascii_punctuation() => Some(mark),
        _ => None,
    };
    let separator = |text: &String| match text.as_bytes() {
        b"tab" | b"\\t" => Some(b'\t'),
        &[mark] if !b"\"\r\n\0".contains(&mark) && !mark.is_ascii_alphanumeric() => Some(mark),
        _ => None,
    };
    let quote = |text: &String| {
        if text == "none" { Some(Quote::None) } else { punctuation(text).map(Quote::Mark) }
    };
    let comment = |text: &String| {
        Some(text.clone()).filter(|_| !text.trim().is_empty() && !text.contains(['\r', '\n']))
    };
    let decimal = |text: &String| Mark::BOTH.into_iter().find(|mark| text.as_bytes() == [mark.byte()]);
    let encoding = |label: &String| {
        let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        known(label).or_else(|| known(&label.replace(['-', '_'], "")))
    };
    let dialect = TableDialect {
        missing: written.missing.iter().flat_map(|list| &list.0).map(|marker| marker.0.clone()).collect(),
        sheet: written.sheet.as_ref().map(|name| name.0.clone()),
        table: written.table.as_ref().map(|name| name.0.clone()),
        separator: setting(
            &written.separator,
            separator,
            "write one mark in quotes, such as `\";\"`, or `tab`",
            errors,
        ),
        decimal: setting(&written.decimal, decimal, "write `\".\"` or `\",\"`", errors),
        encoding: setting(
            &written.encoding,
            encoding,
            "write a name such as `windows-1252`, `utf-16le` or `shift_jis`",
            errors,
        ),
        date_format: setting(
            &written.date_format,
            |format| DateFormat::new(format),
            "write a `strftime` format with a year, a month and a day, such as `\"%d/%m/%Y\"`",
            errors,
        ),
        header_row: written.header_row.map(|row| row.0 as u32),
        quote: setting(&written.quote, quote, "write one mark in quotes, such as `\"'\"`, or `none`", errors),
        escape: setting(&written.escape, punctuation, "write one mark in quotes, such as `'\\'`", errors),
        comment: setting(&written.comment, comment, "write how such a line starts, such as `\"#\"`", errors),
        has_a_units_row: written.units_row,
        allows_short_rows: written.short_rows.unwrap_or(false),
        footer_rows: written.footer_rows.map(|rows| rows.0 as usize),
    };
    if let Some(given) =
        written.separator.as_ref().filter(|_| dialect.separator.is_some_and(|it| dialect.uses(it)))
    {
        let message = "this mark is also the `quote` or the `escape`";
        let error = Diagnostic::error(ErrorCode::RulesSetting, given.span, message);
        errors.push(error.help("give each a mark of its own"));
    }
    dialect
}
