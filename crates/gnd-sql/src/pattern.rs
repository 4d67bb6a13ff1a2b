//! A rule's pattern in the part of the syntax that means the same to every engine.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

use crate::logic::{Compiled, unsupported};

/// PostgreSQL's limit.
const MAX_REPEATS: u32 = 255;
/// A class with more ranges beyond ASCII, such as that of all letters, is left to gnd there.
const MAX_RANGES: usize = 8;
pub(crate) const LIKE_ESCAPE: char = '!';

pub(crate) enum SqlPattern {
    Like(String),
    Regex { text: String, is_only_for_ascii: bool },
}

impl SqlPattern {
    pub(crate) fn new(regex: &str, end_of_text: &str) -> Compiled<Self> {
        let Ok(tree) = regex_syntax::parse(regex) else { return unsupported("its pattern is too complex") };
        if let Some(like) = like(&tree) {
            return Ok(Self::Like(like));
        }
        let mut writer = Writer { end_of_text, is_only_for_ascii: false };
        let text = writer.write(&tree)?;
        Ok(Self::Regex { text, is_only_for_ascii: writer.is_only_for_ascii })
    }
}

fn ranges(class: &Class) -> Vec<(char, char)> {
    match class {
        Class::Unicode(class) => class.iter().map(|range| (range.start(), range.end())).collect(),
        Class::Bytes(class) => class.iter().map(|range| (range.start().into(), range.end().into())).collect(),
    }
}

fn like(tree: &Hir) -> Option<String> {
    let HirKind::Concat(parts) = tree.kind() else { return None };
    let [first, inner @ .., last] = &parts[..] else { return None };
    let is_any =
        |part: &Hir| matches!(part.kind(), HirKind::Class(class) if ranges(class) == [('\0', char::MAX)]);
    let escaped = |c| ['%', '_', LIKE_ESCAPE].contains(&c).then_some(LIKE_ESCAPE).into_iter().chain([c]);
    let piece = |part: &Hir| match part.kind() {
        HirKind::Literal(text) => Some(str::from_utf8(&text.0).ok()?.chars().flat_map(escaped).collect()),
        HirKind::Repetition(Repetition { min: 0, max: None, sub, .. }) if is_any(sub) => Some("%".to_owned()),
        _ => is_any(part).then(|| "_".into()),
    };
    let is_whole = [first.kind(), last.kind()] == [&HirKind::Look(Look::Start), &HirKind::Look(Look::End)];
    is_whole.then(|| inner.iter().map(piece).collect())?
}

struct Writer<'a> {
    end_of_text: &'a str,
    is_only_for_ascii: bool,
}

fn character(c: char) -> String {
    match c {
        _ if c.is_ascii_punctuation() && c != '_' => format!("\\{c}"),
        // Engines have different escapes for a code point, and all take the character itself, unless it is zero.
        '\0' => "\\000".into(),
        _ => c.into(),
    }
}

impl Writer<'_> {
    fn write(&mut self, tree: &Hir) -> Compiled<String> {
        let mut each =
            |parts: &[Hir]| parts.iter().map(|part| self.write(part)).collect::<Compiled<Vec<_>>>();
        Ok(match tree.kind() {
            HirKind::Empty => "(?:)".into(),
            HirKind::Literal(text) => String::from_utf8_lossy(&text.0).chars().map(character).collect(),
            HirKind::Concat(parts) => each(parts)?.concat(),
            HirKind::Alternation(parts) => format!("(?:{})", each(parts)?.join("|")),
            HirKind::Capture(capture) => self.write(&capture.sub)?,
            HirKind::Class(class) => self.class(ranges(class))?,
            HirKind::Look(Look::Start) => "^".into(),
            HirKind::Look(Look::End) => self.end_of_text.into(),
            HirKind::Look(_) => return unsupported("its pattern looks for the edge of a word or a line"),
            &HirKind::Repetition(Repetition { min, max, ref sub, .. }) => {
                let inner = self.write(sub)?;
                let bounds = format!("{{{min},{}}}", max.map(|max| max.to_string()).unwrap_or_default());
                match sub.kind() {
                    _ if max.unwrap_or(min) > MAX_REPEATS || sub.properties().minimum_len() == Some(0) => {
                        return unsupported("its pattern repeats too often, or repeats what may be empty");
                    }
                    HirKind::Class(_) => inner + &bounds,
                    _ => format!("(?:{inner}){bounds}"),
                }
            }
        })
    }

    fn class(&mut self, mut ranges: Vec<(char, char)>) -> Compiled<String> {
        if ranges.iter().filter(|range| !range.1.is_ascii()).count() > MAX_RANGES {
            self.is_only_for_ascii = true;
            let ascii = ranges.iter().filter(|range| range.0.is_ascii());
            ranges = ascii.map(|range| (range.0, range.1.min('\x7f'))).collect();
        }
        let is_negated = ranges.last().is_some_and(|range| range.1 == char::MAX);
        if is_negated {
            let range = |&(start, end)| regex_syntax::hir::ClassUnicodeRange::new(start, end);
            let mut class = regex_syntax::hir::ClassUnicode::new(ranges.iter().map(range));
            class.negate();
            ranges = self::ranges(&Class::Unicode(class));
        }
        let range = |&(start, end): &(char, char)| {
            if start == end { character(start) } else { format!("{}-{}", character(start), character(end)) }
        };
        match (is_negated, ranges.iter().map(range).collect::<String>()) {
            (true, none) if none.is_empty() => Ok("(?:[^a]|a)".into()),
            (false, none) if none.is_empty() => unsupported("its pattern asks for characters beyond ASCII"),
            (_, ranges) => Ok(format!("[{}{ranges}]", if is_negated { "^" } else { "" })),
        }
    }
}
