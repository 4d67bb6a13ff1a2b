//! What an unquoted YAML scalar means: YAML 1.2, plus `_` between digits and `0b` integers.
//!
//! So `no` and `2024-02-29` are text, and `010` is ten.

use std::borrow::Cow;

use gnd_core::Number;
use num_bigint::BigInt;

use crate::event::{Event, Literal};

/// Reading an integer takes quadratic time, so longer ones are refused, as they are in JSON.
const MAX_DIGITS: usize = 4300;

pub(crate) fn plain(text: Cow<'_, str>) -> Event<'_> {
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Event::Null,
        "true" | "True" | "TRUE" => Event::Literal(Literal::Boolean(true)),
        "false" | "False" | "FALSE" => Event::Literal(Literal::Boolean(false)),
        other => number(other).unwrap_or(Event::Literal(Literal::Text(text))),
    }
}

/// `None` if the tag is not a core one, or the text does not fit it.
pub(crate) fn tagged<'a>(text: Cow<'a, str>, core_tag: Option<&str>) -> Option<Event<'a>> {
    if core_tag? == "str" {
        return Some(Event::Literal(Literal::Text(text)));
    }
    match (core_tag?, plain(text)) {
        ("float", Event::Literal(Literal::Integer(number))) => Some(Event::Literal(Literal::Float(number))),
        ("null", event @ Event::Null)
        | ("bool", event @ Event::Literal(Literal::Boolean(_)))
        | ("int", event @ Event::Literal(Literal::Integer(_)))
        | ("float", event @ (Event::Literal(Literal::Float(_)) | Event::NotFinite)) => Some(event),
        _ => None,
    }
}

fn number(text: &str) -> Option<Event<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    if let Ok(integer) = text.parse::<i64>() {
        return Some(Event::Literal(Literal::Integer(integer.into())));
    }
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(Event::NotFinite);
    }
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    let digits = digits.replace('_', "");
    let negative = text.starts_with('-');
    if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
        if digits.len() > MAX_DIGITS {
            return Some(Event::NotFinite);
        }
        let magnitude = BigInt::parse_bytes(digits.as_bytes(), radix)?;
        return Some(Event::Literal(Literal::Integer(if negative { -magnitude } else { magnitude }.into())));
    }
    let magnitude: f64 = digits.parse().ok().filter(|_| radix == 10)?;
    let float = Number::from_f64(if negative { -magnitude } else { magnitude });
    Some(float.map_or(Event::NotFinite, |float| Event::Literal(Literal::Float(float))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        match plain(text.into()) {
            Event::Literal(literal) => format!("{}: {}", literal.kind(), literal.scalar()),
            other => other.kind().into(),
        }
    }

    #[test]
    fn numbers_in_every_base_and_spelling() {
        let integers = ["010", "+10", "1_0", "0xA", "0o12", "0b1010"];
        assert_eq!(integers.map(read), ["an integer: 10"; 6]);
        assert_eq!(["1e1", "10.", "1_0.0", ".1e2"].map(read), ["a decimal number: 10"; 4]);
        assert_eq!([".inf", "-.inf", ".nan", "1e999"].map(read), ["a number that is not finite"; 4]);
    }

    #[test]
    fn words_dates_and_versions_stay_text() {
        let texts = ["no", "on", "2024-02-29", "1:30", "1.2.3", "0x", "."];
        assert_eq!(texts.map(read), texts.map(|text| format!("text: {text}")));
    }
}
