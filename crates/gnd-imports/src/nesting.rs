//! Refuses a source that would take a parser too deep, before any parser sees it.
//!
//! A tree is no deeper than the open brackets, plus the tokens since the last separator at each of their levels.
//! That takes only a rough lexer, which knows comments and strings. Where it errs, the large stack is the margin.

use gnd_rules::rule_file::Language;
use gnd_sources::Flaw;

use crate::scan::{Lines, unparsed};

const MAX_BRACKETS: usize = 2_000;
const MAX_TOKENS: usize = 50_000;
/// Words that carry on what came before them.
const CONTINUATIONS: [&[u8]; 4] = [b"else", b"as", b"in", b"instanceof"];

pub(crate) fn refuse_too_deep(text: &str, language: Language) -> Result<(), Flaw> {
    let bytes = text.as_bytes();
    if bytes.len() <= MAX_BRACKETS {
        return Ok(());
    }
    // For each open bracket: the tokens up to it, and whether it interrupts a template.
    let (mut open, mut tokens, mut at) = (Vec::<(usize, bool)>::new(), 0, 0);
    let (mut previous, mut may_separate) = (&b";"[..], false);
    while let Some(&byte) = bytes.get(at) {
        let (start, rest) = (at, &bytes[at..]);
        let is_value = is_word(previous[0]) && previous != b"return" || b")]\"'`".contains(&previous[0]);
        at += match (rest, language) {
            ([b'\n' | b'\r', ..], _) => {
                may_separate |= language == Language::JavaScript && is_value;
                tokens *= usize::from(language != Language::Python || !open.is_empty() || previous == b"\\");
                at += 1;
                continue;
            }
            ([b' ' | b'\t', ..], _) => {
                at += 1;
                continue;
            }
            ([b'#', ..], Language::Python) | ([b'/', b'/', ..], Language::JavaScript | Language::Rust) => {
                at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                continue;
            }
            ([b'/', b'*', ..], Language::JavaScript | Language::Rust) => {
                at += memchr::memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4);
                continue;
            }
            ([b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..], Language::Python) => {
                quoted(rest, &rest[..3], true)
            }
            ([b'\'', b'\\', ..] | [b'\'', _, b'\'', ..], Language::Rust) => quoted(rest, b"'", false),
            ([b'r', b'#' | b'"', ..], Language::Rust) if let Some(length) = raw_string(rest) => length,
            ([b'"', ..], _) | ([b'\'', ..], Language::Python | Language::JavaScript) => {
                quoted(rest, &rest[..1], language == Language::Rust)
            }
            ([b'/', ..], Language::JavaScript) if !is_value && previous != b"<" && previous != b"}" => {
                regular_expression(rest)
            }
            _ if is_word(byte) => rest.iter().take_while(|&&byte| is_word(byte)).count(),
            _ => 1,
        };
        let follows_a_semicolon = std::mem::replace(&mut previous, &bytes[start..at]) == b";";
        let starts_afresh =
            (is_word(byte) || byte == b'#' || follows_a_semicolon) && !CONTINUATIONS.contains(&previous);
        if std::mem::take(&mut may_separate) && starts_afresh {
            tokens = open.last().map_or(0, |bracket| bracket.0);
        }
        tokens += 1;
        let mut is_in_a_template = byte == b'`' && language == Language::JavaScript;
        match byte {
            b'(' | b'[' | b'{' => open.push((tokens, false)),
            b')' | b']' | b'}' => {
                (tokens, is_in_a_template) = open.pop().unwrap_or((tokens, false));
                may_separate = byte == b'}';
            }
            b',' => tokens = open.last().map_or(0, |bracket| bracket.0),
            b';' => may_separate = true,
            _ => {}
        }
        if is_in_a_template {
            let (length, is_interrupted) = template(&bytes[at..]);
            open.extend(is_interrupted.then_some((tokens, true)));
            (at, previous, may_separate) = (at + length, if is_interrupted { b"{" } else { b"`" }, false);
        }
        if open.len() > MAX_BRACKETS || tokens > MAX_TOKENS {
            let cause = format!(
                "it nests more than {MAX_BRACKETS} brackets, or chains more than {MAX_TOKENS} words and operators"
            );
            return Err(unparsed(Lines::new(bytes).at(start), cause));
        }
    }
    Ok(())
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The length of a string. One that is not closed where it must be ends with its line.
fn quoted(rest: &[u8], quote: &[u8], spans_lines: bool) -> usize {
    let mut at = quote.len();
    while let Some(&byte) = rest.get(at) {
        match byte {
            _ if byte == quote[0] && rest[at..].starts_with(quote) => return at + quote.len(),
            b'\n' if !spans_lines => return at,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    rest.len()
}

fn raw_string(rest: &[u8]) -> Option<usize> {
    let hashes = rest[1..].iter().take_while(|&&byte| byte == b'#').count();
    let (body, closing) = (rest[1 + hashes..].strip_prefix(b"\"")?, [b"\"", &rest[1..=hashes][..]].concat());
    Some(memchr::memmem::find(body, &closing).map_or(rest.len(), |end| hashes + 2 + end + closing.len()))
}

fn regular_expression(rest: &[u8]) -> usize {
    let (mut at, mut is_in_a_class) = (1, false);
    while let Some(&byte) = rest.get(at).filter(|&&byte| byte != b'\n') {
        match byte {
            b'/' if !is_in_a_class => return at + 1,
            b'[' | b']' => is_in_a_class = byte == b'[',
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    at.min(rest.len())
}

/// The length of a template's text with what ends it, and whether that is a `${`.
fn template(rest: &[u8]) -> (usize, bool) {
    let mut at = 0;
    while at < rest.len() {
        match rest[at..] {
            [b'`', ..] => return (at + 1, false),
            [b'$', b'{', ..] => return (at + 2, true),
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    (rest.len(), false)
}
