//! What a text spells, which decides how it is ordered. Only a word is ordered as text.

use super::amount::{is_a_currency_sign, is_a_unit};
use super::instant::{MONTHS, WEEKDAYS};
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
    /// It is made of figures, as a version or a range is, or of those and words for time or money. Its order is not that of its characters.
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
            Some(amount) if is_a_calendar_name(amount.unit) => Some(Self::Unread),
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
    let has_a_clock =
        text.as_bytes().windows(4).any(|it| matches!(it, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']))
            && !text.contains("://");
    let runs = |is_in: fn(char) -> bool| text.split(move |c| !is_in(c)).filter(|run| !run.is_empty());
    // Alone with one number, a letter makes a code such as `Q7`.
    let has_two_numbers = runs(|c| c.is_ascii_digit()).count() > 1;
    let is_a_measure = |word: &str| {
        (has_two_numbers || word.len() > 2 || text.contains(' ')) && (is_a_unit(word) || is_about_time(word))
    };
    let is_money = text.contains(is_a_currency_sign) && runs(char::is_alphabetic).count() <= 2;
    // Such as `31 janvier 2026`.
    let is_a_foreign_date = matches!(
        text.split(' ').collect::<Vec<_>>()[..],
        [day, .., year] if is_number(day.trim_end_matches('.'), &[1, 2]) && is_number(year, &[4])
    );
    runs(char::is_alphabetic).all(is_a_measure) || has_a_clock || is_a_foreign_date || is_money
}

/// Whether it names a month, a weekday or a period, perhaps cut short.
fn is_a_calendar_name(word: &str) -> bool {
    let starts_so = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    word.len() >= 3 && MONTHS.into_iter().chain(WEEKDAYS).chain(["quarter", "week"]).any(starts_so)
}

fn is_about_time(word: &str) -> bool {
    const PARTS: [&str; 15] =
        ["st", "nd", "rd", "th", "of", "q", "w", "h", "fy", "am", "pm", "t", "年", "月", "日"];
    PARTS.iter().any(|part| part.eq_ignore_ascii_case(word)) || is_a_calendar_name(word)
}
