//! The ISO 8601 spellings that `Date` and `DateTime` values must have.

use jiff::civil::{Date, Time, date};

/// `YYYY-MM-DD`, a real day of the years 1 to 9999.
pub fn parse_date(text: &str) -> Option<Date> {
    let [y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = *text.as_bytes() else { return None };
    let year = digits(&[y0, y1, y2, y3]).filter(|&year| year > 0)?;
    Date::new(year as i16, digits(&[m0, m1])? as i8, digits(&[d0, d1])? as i8).ok()
}

/// The days from 0001-01-01 to a date.
pub fn day_number(text: &str) -> Option<i64> {
    Some(parse_date(text)?.duration_since(date(1, 1, 1)).as_hours() / 24)
}

/// The [`day_number`] of 9999-12-31.
pub const LAST_DAY: i64 = 3_652_058;

/// A point in time. Two moments can be ordered only if both have an offset or neither has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub has_offset: bool,
    pub microseconds: i128,
}

/// `YYYY-MM-DDThh:mm`, then optionally `:ss`, a fraction of up to six digits, and `Z` or `±hh:mm`.
pub fn parse_moment(text: &str) -> Option<Moment> {
    let day = parse_date(text.get(..10)?)?;
    let (clock, offset_minutes) = match text.as_bytes().get(10..)? {
        [b'T', clock @ .., b'Z'] => (clock, Some(0)),
        [b'T', clock @ .., sign @ (b'+' | b'-'), h0, h1, b':', m0, m1] => {
            let hours = digits(&[*h0, *h1]).filter(|&hours| hours < 24)?;
            let minutes = hours * 60 + digits(&[*m0, *m1]).filter(|&minutes| minutes < 60)?;
            (clock, Some(if *sign == b'-' { -minutes } else { minutes }))
        }
        [b'T', clock @ ..] => (clock, None),
        _ => return None,
    };
    let since_epoch = day.to_datetime(parse_time(clock)?).duration_since(date(1970, 1, 1).at(0, 0, 0, 0));
    let microseconds = since_epoch.as_micros() - i128::from(offset_minutes.unwrap_or(0)) * 60_000_000;
    Some(Moment { has_offset: offset_minutes.is_some(), microseconds })
}

fn parse_time(clock: &[u8]) -> Option<Time> {
    let [h0, h1, b':', m0, m1, rest @ ..] = clock else { return None };
    let (second, nanosecond) = match rest {
        [] => (0, 0),
        [b':', s0, s1] => (digits(&[*s0, *s1])?, 0),
        [b':', s0, s1, b'.', fraction @ ..] if (1..=6).contains(&fraction.len()) => {
            (digits(&[*s0, *s1])?, digits(fraction)? * 10i32.pow(9 - fraction.len() as u32))
        }
        _ => return None,
    };
    Time::new(digits(&[*h0, *h1])? as i8, digits(&[*m0, *m1])? as i8, second as i8, nanosecond).ok()
}

fn digits(bytes: &[u8]) -> Option<i32> {
    bytes.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i32::from(byte - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_days_in_the_one_spelling_are_dates() {
        let texts = ["2024-02-29", "2023-02-29", "0000-01-01", "20240229", "2024-2-29", "2024-02-29 "];
        assert_eq!(texts.map(|text| parse_date(text).is_some()), [true, false, false, false, false, false]);
    }

    #[test]
    fn days_are_numbered_from_the_first_to_the_last() {
        assert_eq!(["0001-01-01", "9999-12-31"].map(day_number), [Some(0), Some(LAST_DAY)]);
    }

    #[test]
    fn an_offset_moves_the_moment() {
        assert_eq!(parse_moment("2020-01-01T05:30+05:30"), parse_moment("2020-01-01T00:00:00.000Z"));
        assert_eq!(parse_moment("1970-01-01T00:00:01.5").map(|moment| moment.microseconds), Some(1_500_000));
    }

    #[test]
    fn other_spellings_of_a_moment_are_refused() {
        let texts = ["2020-01-01 00:00", "2020-01-01T24:00", "2020-01-01T00:00:60", "2020-01-01T00:00+0100"];
        assert_eq!(texts.map(parse_moment), [None; 4]);
    }
}
