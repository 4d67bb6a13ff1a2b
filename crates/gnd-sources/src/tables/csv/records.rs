//! Splits text into rows and cells. It knows which cells were quoted, and on which line each row starts.

use std::borrow::Cow;

use gnd_core::ErrorCode;
use gnd_facts::{Quote, SourceError, TableDialect};
use memchr::{memchr, memchr2, memrchr2};

use crate::tables::blocks::line_ends;

/// Stands for a mark that a file does not have, since no text holds this byte.
const NO_MARK: u8 = 0;

/// The marks that give a file its rows and cells.
pub(super) struct Punctuation {
    pub(super) separator: u8,
    pub(super) quote: u8,
    escape: u8,
    comment: Option<String>,
}

impl Punctuation {
    pub(super) fn new(separator: u8, dialect: &TableDialect) -> Self {
        let quote = match dialect.quote {
            None => b'"',
            Some(Quote::Mark(mark)) => mark,
            Some(Quote::None) => NO_MARK,
        };
        let escape = dialect.escape.filter(|&escape| escape != quote).unwrap_or(NO_MARK);
        Self { separator, quote, escape, comment: dialect.comment.clone() }
    }

    /// Whether separators, quotes and line ends are all that a splitter must look for.
    pub(super) fn is_usual(&self) -> bool {
        self.escape == NO_MARK && self.comment.is_none()
    }

    /// Where no cell is quoted, an escape keeps a separator or a line end inside its cell.
    fn escapes_bare_cells(&self) -> bool {
        self.quote == NO_MARK && self.escape != NO_MARK
    }

    fn closing_quote(&self, bytes: &[u8], opening: usize) -> Option<usize> {
        let mut at = opening + 1;
        loop {
            at += memchr2(self.quote, self.escape, bytes.get(at..)?)?;
            if bytes[at] == self.quote && bytes.get(at + 1) != Some(&self.quote) {
                return Some(at);
            }
            at += 2;
        }
    }

    /// An escape before any other character stays, as in `\N`.
    fn unescaped(&self, raw: &str) -> String {
        let [separator, quote, escape] = [self.separator, self.quote, self.escape].map(char::from);
        let mut text = String::with_capacity(raw.len());
        let mut rest = raw.chars().peekable();
        while let Some(c) = rest.next() {
            let is_taken = |next: &char| match c {
                _ if c == escape => [separator, quote, escape, '\n'].contains(next),
                '\r' => *next == '\n',
                _ => c == quote && *next == quote,
            };
            // A line end inside a cell changes with those of the file.
            text.push(rest.next_if(is_taken).unwrap_or(if c == '\r' { '\n' } else { c }));
        }
        text
    }
}

pub(super) struct Records<'a> {
    text: &'a str,
    punctuation: &'a Punctuation,
    pub(super) at: usize,
    /// How many lines lie before `at`.
    pub(super) lines: u32,
}

#[derive(Clone, Copy)]
pub(super) struct CsvCell<'a> {
    /// Without its quotes, or else with its spaces.
    pub(super) raw: &'a str,
    pub(super) is_quoted: bool,
    pub(super) line_ends: u32,
    punctuation: &'a Punctuation,
}

impl<'a> CsvCell<'a> {
    #[inline]
    pub(super) fn text(self) -> Cow<'a, str> {
        let Punctuation { quote, escape, .. } = *self.punctuation;
        let raw = if self.is_quoted { self.raw } else { trimmed(self.raw) };
        let may_be_escaped = self.is_quoted || self.punctuation.escapes_bare_cells();
        match may_be_escaped && memchr::memchr3(quote, escape, b'\r', raw.as_bytes()).is_some() {
            true => self.punctuation.unescaped(raw).into(),
            false => raw.into(),
        }
    }
}

#[inline(always)]
pub(super) fn trimmed(raw: &str) -> &str {
    match raw.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => raw,
        _ => raw.trim(),
    }
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, punctuation: &'a Punctuation) -> Self {
        Self { text, punctuation, at: 0, lines: 0 }
    }

    /// Passes over any comments, and says whether a row comes next.
    #[inline]
    pub(super) fn has_a_row(&mut self) -> bool {
        while let Some(start) = &self.punctuation.comment
            && self.text[self.at..].starts_with(start)
        {
            self.at += self.text[self.at..].find(['\r', '\n']).unwrap_or(self.text.len() - self.at);
            self.end_line();
        }
        self.at < self.text.len()
    }

    fn end_line(&mut self) {
        let length = if self.text[self.at..].starts_with("\r\n") { 2 } else { 1 };
        self.at = self.text.len().min(self.at + length);
        self.lines += 1;
    }

    /// Hands each cell of the next row to `take`.
    #[inline]
    pub(super) fn row(&mut self, mut take: impl FnMut(CsvCell<'a>)) -> Result<(), SourceError> {
        let bytes = self.text.as_bytes();
        loop {
            let may_be_quoted =
                bytes.get(self.at).is_some_and(|&first| first == self.punctuation.quote || first == b' ');
            let quoted = if may_be_quoted { self.quoted()? } else { None };
            take(quoted.unwrap_or_else(|| self.unquoted()));
            if bytes.get(self.at) != Some(&self.punctuation.separator) {
                self.end_line();
                return Ok(());
            }
            self.at += 1;
        }
    }

    /// The cells of the next row.
    pub(super) fn texts(&mut self) -> Result<Vec<String>, SourceError> {
        let mut texts = Vec::new();
        self.row(|cell| texts.push(cell.text().into_owned())).map(|()| texts)
    }

    #[inline]
    fn ends_a_cell(&self, byte: u8) -> bool {
        byte == self.punctuation.separator || byte == b'\n' || byte == b'\r'
    }

    #[inline]
    fn unquoted(&mut self) -> CsvCell<'a> {
        let start = self.at;
        let rest = &self.text.as_bytes()[start..];
        let has_escapes = self.punctuation.escapes_bare_cells();
        let mut is_escaped = false;
        let is_the_end = |&byte: &u8| {
            let is_bare = !is_escaped;
            is_escaped = has_escapes && is_bare && byte == self.punctuation.escape;
            is_bare && self.ends_a_cell(byte)
        };
        self.at += rest.iter().position(is_the_end).unwrap_or(rest.len());
        let raw = &self.text[start..self.at];
        self.lines += if has_escapes { line_ends(raw.as_bytes()) } else { 0 };
        CsvCell { raw, is_quoted: false, line_ends: 0, punctuation: self.punctuation }
    }

    fn after_spaces(&self, at: usize) -> usize {
        at + self.text.as_bytes()[at..]
            .iter()
            .take_while(|&&byte| byte == b' ' && byte != self.punctuation.separator)
            .count()
    }

    fn quoted(&mut self) -> Result<Option<CsvCell<'a>>, SourceError> {
        let (bytes, opening) = (self.text.as_bytes(), self.after_spaces(self.at));
        if bytes.get(opening) != Some(&self.punctuation.quote) {
            return Ok(None);
        }
        let refuse = |message: &str| {
            let line = self.text[opening..].lines().next().unwrap_or_default();
            let help = match line.contains("\\\"") && self.punctuation.escape == NO_MARK {
                true => "if a backslash keeps a quote inside its cell, set `escape: '\\'`",
                false => {
                    "close it, or double a quote inside a quoted cell; if no cell is quoted, set `quote: none`"
                }
            };
            Err(SourceError::new(ErrorCode::FactsQuote, message, help).at(self.lines + 1))
        };
        let Some(closing) = self.punctuation.closing_quote(bytes, opening) else {
            return refuse("a quote opens on this line and is never closed");
        };
        let (raw, end) = (&self.text[opening + 1..closing], self.after_spaces(closing + 1));
        let line_ends = line_ends(raw.as_bytes());
        match bytes.get(end) {
            Some(&next) if !self.ends_a_cell(next) => match line_ends {
                // Tab-separated files are often written without any quoting.
                0 if self.punctuation.separator == b'\t' && !raw.contains('\t') => Ok(None),
                0 => {
                    refuse("a quote inside a quoted cell is not doubled, or an unclosed one comes before it")
                }
                _ => refuse("a quote opens on this line and is never closed"),
            },
            _ => {
                (self.at, self.lines) = (end, self.lines + line_ends);
                Ok(Some(CsvCell { raw, is_quoted: true, line_ends, punctuation: self.punctuation }))
            }
        }
    }
}

/// Where the last whole row of `bytes` ends. They start with a row, and more follow them.
pub(super) fn last_row_end(bytes: &[u8], punctuation: &Punctuation) -> Option<usize> {
    // A final CR may be half of a CRLF.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    if !punctuation.is_usual() {
        return last_row_end_by_splitting(bytes, punctuation);
    }
    let separator = punctuation.separator;
    let (mut outside, mut searched, mut end) = (0, 0, None);
    loop {
        let quote = memchr(punctuation.quote, &bytes[searched..]).map(|at| searched + at);
        let before = &bytes[outside..quote.unwrap_or(bytes.len())];
        end = memrchr2(b'\n', b'\r', &bytes[searched..quote.unwrap_or(bytes.len())])
            .map(|at| searched + at + 1)
            .or(end);
        let Some(quote) = quote else { return end };
        let previous = before.iter().rev().find(|&&byte| byte != b' ' || byte == separator);
        searched = quote + 1;
        if previous.map_or(outside == 0, |&byte| byte == separator || byte == b'\n' || byte == b'\r') {
            let Some(closing) = punctuation.closing_quote(bytes, quote) else { return end };
            (outside, searched) = (closing + 1, closing + 1);
        }
    }
}

fn last_row_end_by_splitting(bytes: &[u8], punctuation: &Punctuation) -> Option<usize> {
    let whole_lines = &bytes[..=memrchr2(b'\n', b'\r', bytes)?];
    let Ok(text) = str::from_utf8(whole_lines) else { return Some(whole_lines.len()) };
    let mut records = Records::new(text, punctuation);
    let mut end = None;
    // The last line end may be escaped, so the row that it ends is left for the next block.
    while records.has_a_row() {
        end = Some(records.at).filter(|&start| start > 0);
        if records.row(drop).is_err() {
            break;
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_block_is_cut_only_where_a_row_ends(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(5);
        let parts = ["a", ",", ",", "\"", "\"\"", "\n", "\r\n", " "];
        let texts =
            (0..20_000).map(|_| (0..12).map(|_| parts[random.usize(..parts.len())]).collect::<String>());
        let usual = Punctuation::new(b',', &TableDialect::default());
        let with_ends = texts.filter_map(|text| {
            let (mut records, mut ends) = (Records::new(&text, &usual), Vec::new());
            while records.has_a_row() {
                records.row(drop).ok()?;
                ends.push(records.at);
            }
            Some((text.clone(), ends))
        });
        let label = "each start of a valid text is cut at its last row end";
        v.min(1000).p_all(label, with_ends, |(text, ends)| {
            let expected = |cut| ends.iter().copied().rfind(|&end| end <= cut);
            (0..text.len()).all(|cut| last_row_end(&text.as_bytes()[..cut], &usual) == expected(cut))
        });
    }
}
