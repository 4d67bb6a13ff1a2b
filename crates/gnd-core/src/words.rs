//! Small helpers for wording messages.

use std::borrow::Cow;
use std::fmt::Display;

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 256;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let name = name.trim().to_lowercase();
    let tolerance = name.chars().count().div_ceil(3).min(name.chars().count().saturating_sub(1));
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 4 * tolerance)
        .map(|candidate| {
            // Of two that are equally near, one that starts alike is likelier: `==` means `=`, not `!=`.
            let starts_otherwise = candidate.chars().next() != name.chars().next();
            (strsim::osa_distance(&name, &candidate.to_lowercase()), starts_otherwise, candidate)
        })
        .filter(|&(distance, ..)| distance <= tolerance)
        .min()
        .map(|(.., candidate)| candidate)
}

/// Offers the nearest of `known` to a misspelt `name`, or else lists some of them.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 18;
    let known: Vec<&str> = known.into_iter().collect();
    if let Some(near) = nearest(name, known.iter().copied()) {
        return format!("did you mean `{near}`?");
    }
    if known.is_empty() {
        return "none is declared".into();
    }
    let listed: Vec<String> = known.iter().take(LISTED).map(|name| format!("`{name}`")).collect();
    let more = if known.len() > LISTED { ", …" } else { "" };
    format!("expected one of {}{more}", listed.join(", "))
}

/// Characters that could end a line, drive a terminal or reorder the text around them, or that XML forbids.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with every [unprintable](is_unprintable) character escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_unprintable(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// A [`printable`] piece of a line that no CI runner takes for a command: those start a line with `::`, or hold `##[`.
pub fn loggable(text: &str) -> Cow<'_, str> {
    let mut text = printable(text);
    if text.trim_start().starts_with("::") {
        text = text.replacen("::", "\\::", 1).into();
    }
    for opening in ["##[", "##vso[", "##teamcity["] {
        if text.contains(opening) {
            text = text.replace(opening, &opening.replace('[', "\\[")).into();
        }
    }
    text
}

/// At most `chars` characters of `text`, and an ellipsis if there were more.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// A user's name in backticks, cut if it is too long to read.
pub fn quoted(name: &str) -> String {
    // A cut could show how long a password is, so that is masked first.
    format!("`{}`", shortened(&crate::secrets::masked(name), 80))
}

/// `1 edge`, `2 edges`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// `52,042`.
pub fn grouped(count: usize) -> String {
    let mut digits = count.to_string();
    let thousands = 1..=(digits.len() - 1) / 3;
    thousands.map(|groups| groups * 3).rev().for_each(|after| digits.insert(digits.len() - after, ','));
    digits
}

/// `1 edge`, `2,500 edges`.
pub fn tallied(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `a`, `a or b`, `a, b or c`; a long list ends with a count.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} {conjunction} {last}", first.join(", ")),
        _ => shown.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_forgives_a_slip_but_not_another_word() {
        let known = ["imports", "in_package"];
        assert_eq!(nearest("improts", known), Some("imports"));
        assert_eq!(nearest("IMPORTS", known), Some("imports"));
        assert_eq!(nearest("==", ["!=", "<=", "="]), Some("="));
        assert_eq!(nearest("owner", known), None);
    }

    #[test]
    fn line_ends_escapes_and_direction_marks_are_made_visible() {
        assert_eq!(printable("a\n\u{1b}[2J\u{202e}é"), "a\\n\\u{1b}[2J\\u{202e}é");
    }
}
