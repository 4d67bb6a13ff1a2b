//! What a text spells, which decides how it is ordered. Only a word is ordered as text.

use super::{Amount, DateFormat, Decimal, Duration, Instant, Mark, NoDate};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity<'a> {
    Number,
    /// Also a word, beside other words.
    Infinity,
    /// Perhaps one with two readings, or a month.
    Date,
    Duration(Duration),
    Amount(Amount<'a>),
    /// It is made of figures, as a version or a range is, or holds a time. Its order is not that of its characters.
    Unread,
}

impl<'a> Quantity<'a> {
    /// `None` for a word.
    pub fn of(text: &'a str, format: Option<&DateFormat>) -> Option<Self> {
        if !text.contains(|c| matches!(c, '0'..='9' | '０'..='９')) {
            return infinity(text).map(|_| Self::Infinity);
        }
        if Instant::read(text, format) != Err(NoDate::Unlike) || Instant::read_month(text).is_some() {
            return Some(Self::Date);
        }
        if Decimal::loose(text).is_some() {
            return Some(Self::Number);
        }
        if let Some(duration) = Duration::read(text) {
            return Some(Self::Duration(duration));
        }
        match Amount::of(text) {
            Some(amount) if amount.unit.is_empty() && amount.read(Mark::Point).is_some() => {
                Some(Self::Number)
            }
            Some(amount) if !amount.unit.is_empty() => Some(Self::Amount(amount)),
            _ => is_unread(text).then_some(Self::Unread),
        }
    }
}

/// The value of `inf`, `-Infinity` and their kin.
pub fn infinity(text: &str) -> Option<f64> {
    let word = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_infinite = word.eq_ignore_ascii_case("inf") || word.eq_ignore_ascii_case("infinity");
    is_infinite.then_some(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY })
}

fn is_unread(text: &str) -> bool {
    let is_number = |word: &str, lengths: &[usize]| {
        lengths.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit())
    };
    let has_a_clock = text.split([' ', 'T']).any(|word| word.contains(':') && Duration::read(word).is_some());
    // Such as `31 janvier 2026`.
    let is_a_foreign_date = matches!(
        text.split(' ').collect::<Vec<_>>()[..],
        [day, .., year] if is_number(day.trim_end_matches('.'), &[1, 2]) && is_number(year, &[4])
    );
    !text.contains(char::is_alphabetic) || has_a_clock || is_a_foreign_date
}
