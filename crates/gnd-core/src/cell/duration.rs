//! Durations as people and programs spell them. A time of day is the duration since midnight.

use super::Instant;

const SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;
const DAY: i128 = Instant::NANOSECONDS_A_DAY;
/// PostgreSQL orders its intervals with months of this length.
const MONTH: i128 = 30 * DAY;

const UNITS: [(&[&str], i128); 10] = [
    (&["y", "yr", "year"], 12 * MONTH),
    (&["mo", "mon", "month"], MONTH),
    (&["w", "wk", "week"], 7 * DAY),
    (&["d", "day"], DAY),
    (&["h", "hr", "hour"], HOUR),
    (&["m", "min", "minute"], MINUTE),
    (&["s", "sec", "second"], SECOND),
    (&["ms", "millisecond"], 1_000_000),
    (&["us", "µs", "microsecond"], 1000),
    (&["ns", "nanosecond"], 1),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration {
    pub nanoseconds: i128,
}

impl Duration {
    /// Reads `9:30`, `5:00 PM`, `1 day 02:00:00`, `90 min`, `2h30m`, `PT2H` and their kin.
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.len() > 100 {
            return None;
        }
        let nanoseconds = match text.strip_prefix('-') {
            // A sign that stands before one word, or before days without a unit, is that of the whole.
            Some(size) if !size.contains(' ') || days_and_clock(size).is_some() => -unsigned(size)?,
            _ => unsigned(text)?,
        };
        Some(Self { nanoseconds })
    }
}

/// The one spelling: hours, minutes and seconds, as in `26:00:00` and `09:30:00.5`.
impl std::fmt::Display for Duration {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sign = if self.nanoseconds < 0 { "-" } else { "" };
        let size = self.nanoseconds.abs();
        write!(out, "{sign}{:02}:{:02}:{:02}", size / HOUR, size % HOUR / MINUTE, size % MINUTE / SECOND)?;
        match size % SECOND {
            0 => Ok(()),
            fraction => write!(out, ".{}", format!("{fraction:09}").trim_end_matches('0')),
        }
    }
}

fn unsigned(text: &str) -> Option<i128> {
    match text.strip_prefix('P') {
        Some(designated) => iso_8601(designated),
        None => clock(text).or_else(|| days_and_clock(text)).or_else(|| with_units(text)),
    }
}

/// A number with an optional sign and fraction, in nanoseconds of `unit`.
fn scaled(number: &str, unit: i128) -> Option<i128> {
    let size = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (whole, fraction) = size.split_once('.').unwrap_or((size, ""));
    let digits = [whole, fraction].concat();
    if whole.is_empty() || digits.len() > 20 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let nanoseconds = digits.parse::<i128>().ok()? * unit / 10i128.pow(fraction.len() as u32);
    Some(if number.starts_with('-') { -nanoseconds } else { nanoseconds })
}

/// The leading number of `text`, and the rest.
fn split_number(text: &str) -> (&str, &str) {
    let is_part = |(at, c): &(usize, char)| c.is_ascii_digit() || *c == '.' || *at == 0 && "+-".contains(*c);
    text.split_at(text.char_indices().take_while(is_part).count())
}

/// `9:30`, `26:00:00.5` or `5 PM`, perhaps with a zone.
fn clock(text: &str) -> Option<i128> {
    let (figures, rest) =
        text.split_at(text.find(|c: char| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(text.len()));
    let rest = rest.trim_start().to_ascii_lowercase();
    let half_day = ["am", "pm", "a.m.", "p.m."].contains(&rest.as_str()).then(|| rest.starts_with('p'));
    let sixtieths = |part: &str, unit| {
        let has_two_digits = part.split('.').next().is_some_and(|whole| whole.len() == 2);
        scaled(part, unit).filter(|&length| has_two_digits && length < 60 * unit)
    };
    let length = match figures.split(':').collect::<Vec<_>>()[..] {
        [hours] if half_day.is_some() && !hours.contains('.') => scaled(hours, HOUR)?,
        // Only seconds have a fraction.
        [minutes, seconds] if seconds.contains('.') => scaled(minutes, MINUTE)? + sixtieths(seconds, SECOND)?,
        [hours, minutes] => scaled(hours, HOUR)? + sixtieths(minutes, MINUTE)?,
        [hours, minutes, seconds] => {
            // .NET writes the days before a point.
            let (days, hours) = hours.split_once('.').unwrap_or(("0", hours));
            scaled(days, DAY)?
                + scaled(hours, HOUR)?
                + sixtieths(minutes, MINUTE)?
                + sixtieths(seconds, SECOND)?
        }
        _ => return None,
    };
    match half_day {
        Some(is_afternoon) => (HOUR..13 * HOUR)
            .contains(&length)
            .then(|| length % (12 * HOUR) + i128::from(is_afternoon) * 12 * HOUR),
        None => Some(length - offset(&rest)?),
    }
}

/// How far a zone is ahead of UTC.
fn offset(zone: &str) -> Option<i128> {
    if ["", "z", "utc"].contains(&zone) {
        return Some(0);
    }
    let digits = zone.strip_prefix(['+', '-'])?.replacen(':', "", 1);
    let (hours, minutes) = digits.split_at_checked(2).filter(|_| [2, 4].contains(&digits.len()))?;
    let ahead = scaled(hours, HOUR)? + if minutes.is_empty() { 0 } else { scaled(minutes, MINUTE)? };
    Some(if zone.starts_with('-') { -ahead } else { ahead })
}

/// Standard SQL's `1 02:00:00`.
fn days_and_clock(text: &str) -> Option<i128> {
    let (days, time) =
        text.split_once(' ').filter(|(days, time)| !days.starts_with('-') && time.contains(':'))?;
    Some(scaled(days, DAY)? + clock(time)?)
}

/// Numbers with units, each with its own sign, and perhaps a clock after them.
fn with_units(text: &str) -> Option<i128> {
    let past = text.strip_suffix(" ago");
    let mut rest = past.unwrap_or(text).trim_start_matches("@ ");
    let mut units = Vec::new();
    let mut total = 0;
    while !rest.is_empty() {
        if let Some(length) = clock(rest.strip_prefix(['-', '+']).unwrap_or(rest)) {
            total += if rest.starts_with('-') { -length } else { length };
            break;
        }
        let (number, after) = split_number(rest);
        let after = after.trim_start();
        let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        // In capitals, `5M` and `5W` are millions and watts.
        let name = if unit.len() > 2 { unit.to_lowercase() } else { unit.to_owned() };
        let singular = name.strip_suffix('s').filter(|singular| singular.len() > 1);
        let is_named = |names: &[&str]| names.iter().any(|&known| known == name || Some(known) == singular);
        total += scaled(number, UNITS.iter().find(|(names, _)| is_named(names))?.1)?;
        units.push(unit);
        rest = after.trim_start_matches([' ', ',']);
    }
    // Alone, `5m` may as well be metres.
    (!matches!(units[..], [] | ["m"])).then_some(if past.is_some() { -total } else { total })
}

/// What follows the `P` of ISO 8601.
fn iso_8601(text: &str) -> Option<i128> {
    let (days, time) = text.split_once('T').unwrap_or((text, ""));
    let sum = |mut rest: &str, units: &[(char, i128)]| {
        let mut total = 0;
        for &(designator, unit) in units {
            let (number, after) = split_number(rest);
            if let Some(after) = after.strip_prefix(designator) {
                total += scaled(number, unit)?;
                rest = after;
            }
        }
        rest.is_empty().then_some(total)
    };
    let in_days = sum(days, &[('Y', 12 * MONTH), ('M', MONTH), ('W', 7 * DAY), ('D', DAY)])?;
    let in_time = sum(time, &[('H', HOUR), ('M', MINUTE), ('S', SECOND)])?;
    (days.len() + time.len() > 0).then_some(in_days + in_time)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(text: &str) -> Option<String> {
        Duration::read(text).map(|duration| duration.to_string())
    }

    #[test]
    fn one_duration_has_many_spellings() {
        let texts = [
            "26:30",
            "1 day 02:30:00",
            "1 day, 2:30:00",
            "1 02:30:00.000",
            "2 days -21:30:00",
            "@ 1 day 2 hours 30 mins",
            "P1DT2H30M",
            "26h30m",
            "26.5 Hours",
            "95400000ms",
        ];
        assert_eq!(texts.map(spelt), texts.map(|_| Some("26:30:00".into())));
    }

    #[test]
    fn a_sign_is_that_of_the_whole_or_of_one_part() {
        let texts = ["-1:30", "-1h30m", "-PT1H30M", "-0 01:30:00", "-1 day, 22:30:00", "@ 90 mins ago"];
        assert_eq!(texts.map(spelt), texts.map(|_| Some("-01:30:00".into())));
    }

    #[test]
    fn a_time_of_day_counts_from_midnight_in_utc() {
        let texts = ["17:00", "5 PM", "5:00:00 p.m.", "19:00:00+02", "17:00Z", "11:30 -05:30"];
        assert_eq!(texts.map(spelt), texts.map(|_| Some("17:00:00".into())));
        assert_eq!(
            ["12:05 am", "04:30.25"].map(spelt),
            ["00:05:00", "00:04:30.25"].map(|it| Some(it.into()))
        );
    }

    #[test]
    fn other_texts_are_none() {
        let texts = ["", "P", "PT", "Paris", "5m", "5M", "7", "1:2", "9:60", "13 pm", "3 apples", "1:00+é"];
        assert_eq!(texts.map(spelt), texts.map(|_| None));
    }
}
