//! Refuses a source that would take a parser too deep, before any parser sees it.
//!
//! A tree is no deeper than the open brackets, plus the tokens since the last separator at each of their levels.
//! That takes only a rough lexer, which knows comments and strings. Where it errs, the large stack is the margin.

use super::{LineIndex, Unparsed};

const MAX_BRACKETS: usize = 2_000;
const MAX_TOKENS: usize = 50_000;
/// What a token weighs. A string or a `|` weighs one, since generated types are long flat unions of those.
const TOKEN: usize = 10;
/// `f<(a = …)` may be a call or a comparison, and trying both takes twice as long at each level.
const MAX_AMBIGUOUS: usize = 12;
/// Words that carry on what came before them.
const CONTINUATIONS: [&[u8]; 4] = [b"else", b"as", b"in", b"instanceof"];

/// Whose comments and strings a source has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lexer {
    Python,
    JavaScript,
    Rust,
}

/// An open bracket.
#[derive(Clone, Copy, Default)]
struct Bracket {
    /// The weight up to it.
    floor: usize,
    /// The `<` and `lambda` inside it that are still open. They nest across commas.
    lists: usize,
    ambiguous: usize,
    interrupts_a_template: bool,
    /// After that of an `if`, a `/` starts a regular expression.
    is_a_condition: bool,
}

/// `has_generics` is for a language in which `<` may open a list.
pub fn refuse_too_deep(text: &str, lexer: Lexer, has_generics: bool) -> Result<(), Unparsed> {
    // With the language a constant, each arm is compiled without the tests for the others.
    match lexer {
        Lexer::Python if is_too_small_to_matter(text.as_bytes()) => Ok(()),
        Lexer::Python => measure(text.as_bytes(), Lexer::Python, false),
        _ => measure(text.as_bytes(), lexer, has_generics),
    }
}

#[inline(always)]
fn measure(bytes: &[u8], lexer: Lexer, has_generics: bool) -> Result<(), Unparsed> {
    let is_javascript = lexer == Lexer::JavaScript;
    let (mut outer, mut level, mut weight, mut at) = (Vec::new(), Bracket::default(), 0, 0);
    let (mut previous, mut may_separate) = (&b";"[..], false);
    while let Some(&byte) = bytes.get(at) {
        if byte == b' ' || byte == b'\t' {
            at += 1;
            continue;
        }
        let (start, rest) = (at, &bytes[at..]);
        let is_value = || {
            is_word(previous[0]) && previous != b"return"
                || matches!(previous[0], b')' | b']' | b'"' | b'\'' | b'`')
        };
        if let Some(length) = blank(rest, lexer) {
            may_separate = may_separate || byte == b'\n' && is_javascript && is_value();
            if matches!(byte, b'\n' | b'\r')
                && lexer == Lexer::Python
                && outer.is_empty()
                && previous != b"\\"
            {
                weight = 0;
            }
            at += length;
            continue;
        }
        at += token(rest, lexer, byte == b'/' && !is_value() && previous != b"<" && previous != b"}");
        let before = std::mem::replace(&mut previous, &bytes[start..at]);
        let starts_afresh =
            || (is_word(byte) || byte == b'#' || before == b";") && !CONTINUATIONS.contains(&previous);
        let ends_an_element = is_javascript && (rest.starts_with(b"</") || rest.starts_with(b"/>"));
        if std::mem::take(&mut may_separate) && starts_afresh()
            || is_javascript && previous == b"case"
            || ends_an_element
        {
            (weight, level.lists) = (level.floor, 0);
        }
        weight += if is_javascript && matches!(byte, b'|' | b'\'' | b'"') { 1 } else { TOKEN };
        let mut is_in_a_template = byte == b'`' && is_javascript;
        match previous {
            b"(" | b"[" | b"{" => {
                let ambiguous = level.ambiguous
                    + usize::from(is_javascript && has_generics && before == b"<" && byte == b'(');
                let is_a_condition = matches!(before, b"if" | b"while" | b"for");
                let inner = Bracket { floor: weight, ambiguous, is_a_condition, ..Bracket::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            b")" | b"]" | b"}" => {
                (weight, is_in_a_template, may_separate) =
                    (level.floor, level.interrupts_a_template, byte == b'}');
                if std::mem::replace(&mut level, outer.pop().unwrap_or_default()).is_a_condition
                    && is_javascript
                {
                    previous = b"?";
                }
            }
            b"<" if has_generics && before != b"<" && !matches!(rest.get(1), Some(b'<' | b'=')) => {
                level.lists += 1
            }
            b"lambda" if lexer == Lexer::Python => level.lists += 1,
            b">" => level.lists = level.lists.saturating_sub(1),
            b"," if lexer == Lexer::Python && level.lists > 0 => {}
            b":" if lexer == Lexer::Python => level.lists = level.lists.saturating_sub(1),
            b"," => weight = level.floor + level.lists * MAX_TOKENS * TOKEN / MAX_BRACKETS,
            b";" => may_separate = true,
            _ => {}
        }
        if is_in_a_template {
            let (length, interrupts_a_template) = template(&bytes[at..]);
            if interrupts_a_template {
                let inner = Bracket { floor: weight, interrupts_a_template, ..Bracket::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            (at, previous, may_separate) =
                (at + length, if interrupts_a_template { b"{" } else { b"`" }, false);
        }
        if outer.len() > MAX_BRACKETS || weight > MAX_TOKENS * TOKEN || level.ambiguous > MAX_AMBIGUOUS {
            let cause = format!(
                "it nests more than {MAX_BRACKETS} brackets or {MAX_AMBIGUOUS} `<(`, or chains more than {MAX_TOKENS} words and operators"
            );
            return Err(Unparsed { line: LineIndex::new(bytes).at(start), cause });
        }
    }
    Ok(())
}

/// Whether some Python would pass even if each byte were a token, and nothing were ever closed.
fn is_too_small_to_matter(bytes: &[u8]) -> bool {
    let brackets = [b'(', b'[', b'{'].map(|bracket| memchr::memchr_iter(bracket, bytes).count());
    let lambdas = memchr::memmem::find_iter(bytes, b"lambda").count();
    brackets.iter().sum::<usize>() <= MAX_BRACKETS
        && bytes.len() + lambdas * MAX_TOKENS / MAX_BRACKETS <= MAX_TOKENS
}

/// The length of the line end or comment that `rest` starts with.
#[inline(always)]
fn blank(rest: &[u8], lexer: Lexer) -> Option<usize> {
    match (rest, lexer) {
        ([b'\n' | b'\r', ..], _) => Some(1),
        ([b'#', ..], Lexer::Python) | ([b'/', b'/', ..], Lexer::JavaScript | Lexer::Rust) => {
            Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()))
        }
        ([b'/', b'*', ..], Lexer::JavaScript | Lexer::Rust) => {
            let end = memchr::memchr_iter(b'/', rest).find(|&at| at > 2 && rest[at - 1] == b'*');
            Some(end.map_or(rest.len(), |at| at + 1))
        }
        _ => None,
    }
}

#[inline(always)]
fn token(rest: &[u8], lexer: Lexer, expects_a_value: bool) -> usize {
    match (rest, lexer) {
        ([b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..], Lexer::Python) => quoted(rest, &rest[..3], true),
        ([b'\'', b'\\', ..] | [b'\'', _, b'\'', ..], Lexer::Rust) => quoted(rest, b"'", false),
        ([b'r', b'#' | b'"', ..], Lexer::Rust) if let Some(length) = raw_string(rest) => length,
        ([b'"', ..], _) | ([b'\'', ..], Lexer::Python | Lexer::JavaScript) => {
            quoted(rest, &rest[..1], lexer == Lexer::Rust)
        }
        ([b'/', ..], Lexer::JavaScript) if expects_a_value => regular_expression(rest),
        _ => rest.iter().take_while(|&&byte| is_word(byte)).count().max(1),
    }
}

#[inline(always)]
fn is_word(byte: u8) -> bool {
    // A table takes no branch on the kind of each letter.
    static IS_WORD: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    IS_WORD[usize::from(byte)]
}

/// The length of a string. One that is not closed where it must be ends with its line.
fn quoted(rest: &[u8], quote: &[u8], spans_lines: bool) -> usize {
    let mut at = quote.len();
    while let Some(skipped) = rest.get(at..).and_then(|rest| memchr::memchr3(quote[0], b'\n', b'\\', rest)) {
        at += skipped;
        let byte = rest[at];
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
