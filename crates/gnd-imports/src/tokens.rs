//! The words, strings and marks of Go and Java, with their brackets checked.
//!
//! What these languages import can be read from tokens alone. A full grammar would only add a way to fail: it refuses the
//! syntax of each new release until it catches up.

use gnd_facts::SourceError;
use gnd_sources::code::LineIndex;

use crate::scan::unparsed;

const MAX_BRACKETS: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lexeme<'t> {
    Word(&'t str),
    /// A string or a character, without its quotes.
    Quoted(&'t str),
    Mark(u8),
    End,
}

pub(crate) struct Tokens<'t> {
    /// Each with its offset.
    all: Vec<(Lexeme<'t>, usize)>,
    lines: LineIndex,
    /// The position of the next one.
    pub(crate) at: usize,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The length of the string that `rest` starts with, if that is closed. Only Go's raw strings and Java's text blocks span lines.
fn string_length(rest: &[u8], quote: &[u8]) -> Option<usize> {
    let mut at = quote.len();
    loop {
        at += memchr::memchr3(quote[0], b'\n', b'\\', rest.get(at..)?)?;
        match rest[at] {
            _ if rest[at..].starts_with(quote) => return Some(at + quote.len()),
            b'\n' if quote == b"\"" || quote == b"'" => return None,
            b'\\' if quote != b"`" => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of what `rest` starts with, and its lexeme unless it is a space or a comment.
fn first(rest: &str) -> Result<(usize, Option<Lexeme<'_>>), &'static str> {
    let bytes = rest.as_bytes();
    let quoted = |quote: &[u8]| {
        let length = string_length(bytes, quote).ok_or("a string is not closed")?;
        Ok((length, Some(Lexeme::Quoted(&rest[quote.len()..length - quote.len()]))))
    };
    match bytes {
        [b'/', b'/', ..] => Ok((memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()), None)),
        [b'/', b'*', comment @ ..] => {
            Ok((memchr::memmem::find(comment, b"*/").ok_or("a comment is not closed")? + 4, None))
        }
        [b'"', b'"', b'"', ..] => quoted(&bytes[..3]),
        [b'"' | b'\'' | b'`', ..] => quoted(&bytes[..1]),
        [b'<', ..] if rest.starts_with("<<<<<<<") => Err("it holds a merge conflict"),
        [b'#' | b'\\' | 0, ..] => Err("a character stands where none like it can"),
        [byte, ..] if is_word(*byte) => {
            let length = bytes.iter().take_while(|&&byte| is_word(byte)).count();
            Ok((length, Some(Lexeme::Word(&rest[..length]))))
        }
        [byte, ..] if byte.is_ascii_graphic() => Ok((1, Some(Lexeme::Mark(*byte)))),
        _ => Ok((1, None)),
    }
}

impl<'t> Tokens<'t> {
    pub(crate) fn new(text: &'t str) -> Result<Self, SourceError> {
        let lines = LineIndex::new(text.as_bytes());
        let mut all = Vec::new();
        let mut open = Vec::new();
        let mut offset = 0;
        while offset < text.len() {
            let (length, lexeme) =
                first(&text[offset..]).map_err(|cause| unparsed(lines.at(offset), cause))?;
            match lexeme {
                _ if open.len() > MAX_BRACKETS => {
                    return Err(unparsed(
                        lines.at(offset),
                        format!("it nests more than {MAX_BRACKETS} brackets"),
                    ));
                }
                Some(Lexeme::Mark(b'(')) => open.push((b')', offset)),
                Some(Lexeme::Mark(b'[')) => open.push((b']', offset)),
                Some(Lexeme::Mark(b'{')) => open.push((b'}', offset)),
                Some(Lexeme::Mark(mark @ (b')' | b']' | b'}')))
                    if open.pop().is_none_or(|(closing, _)| closing != mark) =>
                {
                    return Err(unparsed(
                        lines.at(offset),
                        format!("`{}` closes nothing like it", char::from(mark)),
                    ));
                }
                _ => {}
            }
            all.extend(lexeme.map(|lexeme| (lexeme, offset)));
            offset += length;
        }
        match open.pop() {
            Some((closing, offset)) => {
                Err(unparsed(lines.at(offset), format!("a `{}` is missing", char::from(closing))))
            }
            None => Ok(Self { all, lines, at: 0 }),
        }
    }

    /// The one so far ahead of the next, or behind it.
    pub(crate) fn peek(&self, distance: isize) -> Lexeme<'t> {
        self.at
            .checked_add_signed(distance)
            .and_then(|at| self.all.get(at))
            .map_or(Lexeme::End, |token| token.0)
    }

    pub(crate) fn take(&mut self) -> Lexeme<'t> {
        self.at += 1;
        self.peek(-1)
    }

    /// Takes the next one if it is this.
    pub(crate) fn eat(&mut self, lexeme: Lexeme<'_>) -> bool {
        let is_next = self.peek(0) == lexeme;
        self.at += usize::from(is_next);
        is_next
    }

    /// That of the next one.
    pub(crate) fn line(&self) -> u32 {
        self.all.get(self.at).or(self.all.last()).map_or(1, |token| self.lines.at(token.1))
    }

    pub(crate) fn expected(&self, what: &str) -> SourceError {
        unparsed(self.line(), format!("expected {what}"))
    }
}
