//! Splits text into rows and cells. It knows which cells were quoted, and on which line each row starts.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memrchr2};

use crate::Flaw;
use crate::tables::blocks::line_ends;

pub(super) struct Records<'a> {
    text: &'a str,
    separator: u8,
    pub(super) at: usize,
    /// How many lines lie before `at`.
    pub(super) lines: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    /// Without its quotes, or else with its spaces.
    pub(super) raw: &'a str,
    pub(super) is_quoted: bool,
    pub(super) line_ends: u32,
}

impl<'a> Cell<'a> {
    #[inline]
    pub(super) fn text(self) -> Cow<'a, str> {
        match self.raw.as_bytes() {
            // A line end inside a cell changes with those of the file.
            raw if self.is_quoted && memchr2(b'"', b'\r', raw).is_some() => {
                self.raw.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into()
            }
            _ if self.is_quoted => self.raw.into(),
            _ => trimmed(self.raw).into(),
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
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { text, separator, at: 0, lines: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Hands each cell of the next row to `take` with its position, and returns how many there were.
    #[inline]
    pub(super) fn row(&mut self, mut take: impl FnMut(usize, Cell<'a>)) -> Result<usize, Flaw> {
        let (bytes, mut cells) = (self.text.as_bytes(), 0);
        loop {
            let quoted = if matches!(bytes.get(self.at), Some(b'"' | b' ')) { self.quoted()? } else { None };
            take(cells, quoted.unwrap_or_else(|| self.unquoted()));
            cells += 1;
            let end = bytes.get(self.at).copied();
            self.at += 1;
            if end != Some(self.separator) {
                self.at = bytes
                    .len()
                    .min(self.at + usize::from(end == Some(b'\r') && bytes.get(self.at) == Some(&b'\n')));
                self.lines += 1;
                return Ok(cells);
            }
        }
    }

    #[inline]
    fn ends_a_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    #[inline]
    fn unquoted(&mut self) -> Cell<'a> {
        let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
        self.at += rest.iter().position(|&byte| self.ends_a_cell(byte)).unwrap_or(rest.len());
        Cell { raw: &self.text[start..self.at], is_quoted: false, line_ends: 0 }
    }

    fn after_spaces(&self, at: usize) -> usize {
        at + self.text.as_bytes()[at..]
            .iter()
            .take_while(|&&byte| byte == b' ' && byte != self.separator)
            .count()
    }

    fn quoted(&mut self) -> Result<Option<Cell<'a>>, Flaw> {
        let (bytes, opening) = (self.text.as_bytes(), self.after_spaces(self.at));
        if bytes.get(opening) != Some(&b'"') {
            return Ok(None);
        }
        let refuse = |message: String| {
            Err(Flaw::new(
                "facts:quote",
                message,
                "close it, or if it is part of the text, quote the whole cell and double it: \"5\"\" disk\"",
            )
            .at(self.lines + 1))
        };
        let Some(closing) = closing_quote(bytes, opening) else {
            return refuse("a quote opens on this line and is never closed".into());
        };
        let (raw, end) = (&self.text[opening + 1..closing], self.after_spaces(closing + 1));
        let line_ends = line_ends(raw.as_bytes());
        match bytes.get(end) {
            Some(&next) if !self.ends_a_cell(next) => match line_ends {
                // Tab-separated files are often written without any quoting.
                0 if self.separator == b'\t' && !raw.contains('\t') => Ok(None),
                0 => refuse(
                    "a quote inside a quoted cell is not doubled, or an unclosed one comes before it".into(),
                ),
                _ => refuse("a quote opens on this line and is never closed".into()),
            },
            _ => {
                (self.at, self.lines) = (end, self.lines + line_ends);
                Ok(Some(Cell { raw, is_quoted: true, line_ends }))
            }
        }
    }
}

fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Where the last whole row of `bytes` ends. They start with a row, and more follow them.
pub(super) fn last_row_end(bytes: &[u8], separator: u8) -> Option<usize> {
    // A final CR may be half of a CRLF.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let (mut outside, mut searched, mut end) = (0, 0, None);
    loop {
        let quote = memchr(b'"', &bytes[searched..]).map(|at| searched + at);
        let before = &bytes[outside..quote.unwrap_or(bytes.len())];
        end = memrchr2(b'\n', b'\r', &bytes[searched..quote.unwrap_or(bytes.len())])
            .map(|at| searched + at + 1)
            .or(end);
        let Some(quote) = quote else { return end };
        let previous = before.iter().rev().find(|&&byte| byte != b' ' || byte == separator);
        searched = quote + 1;
        if previous.map_or(outside == 0, |&byte| byte == separator || byte == b'\n' || byte == b'\r') {
            let Some(closing) = closing_quote(bytes, quote) else { return end };
            (outside, searched) = (closing + 1, closing + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_block_is_cut_only_where_a_row_ends(v: &verdict::Verdict) {
        let (mut random, parts) =
            (fastrand::Rng::with_seed(5), ["a", ",", ",", "\"", "\"\"", "\n", "\r\n", " "]);
        let texts =
            (0..20_000).map(|_| (0..12).map(|_| parts[random.usize(..parts.len())]).collect::<String>());
        let with_ends = texts.filter_map(|text| {
            let (mut records, mut ends) = (Records::new(&text, b','), Vec::new());
            while !records.is_done() {
                records.row(|_, _| {}).ok()?;
                ends.push(records.at);
            }
            Some((text.clone(), ends))
        });
        v.min(1000).p_all(
            "each start of a valid text is cut at its last row end",
            with_ends,
            |(text, ends)| {
                (0..text.len()).all(|cut| {
                    last_row_end(&text.as_bytes()[..cut], b',')
                        == ends.iter().copied().rfind(|&end| end <= cut)
                })
            },
        );
    }
}
