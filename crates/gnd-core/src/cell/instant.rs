//! Dates and times as people and programs spell them.

use std::fmt;
use std::sync::Arc;

use jiff::civil::{Date, DateTime, Time, date};
use jiff::fmt::strtime;
use jiff::{SignedDuration, Span};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
pub(super) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The first three letters of each of those.
const NAME_STARTS: [u32; 19] = {
    let (mut starts, mut at) = ([0; 19], 0);
    while at < starts.len() {
        let name = if at < MONTHS.len() { MONTHS[at] } else { WEEKDAYS[at - MONTHS.len()] }.as_bytes();
        starts[at] = u32::from_le_bytes([name[0], name[1], name[2], 0]);
        at += 1;
    }
    starts
};

/// A point in time. A date is its midnight, and a time without a zone is in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instant {
    pub utc: DateTime,
    /// Whether it was written with a zone. This changes only its spelling.
    pub is_zoned: bool,
}

/// Why a text gave no [`Instant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoDate {
    Unlike,
    /// It is a date, but the order of day and month, or the century, is open.
    Ambiguous,
}

/// Which of the two small numbers of `6/2/2010` comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DayOrder {
    MonthFirst,
    DayFirst,
}

impl DayOrder {
    pub const BOTH: [Self; 2] = [Self::MonthFirst, Self::DayFirst];

    /// The order that a date can only be read in, as `10/18/2010` can.
    pub fn shown_by(text: &str) -> Option<Self> {
        match Cursor(text.trim().as_bytes()).year_last()? {
            [Some(_), None] => Some(Self::MonthFirst),
            [None, Some(_)] => Some(Self::DayFirst),
            _ => None,
        }
    }
}

/// How a table spells its dates, in the notation of `strftime`.
#[derive(Clone, Debug)]
pub struct DateFormat(Arc<str>);

impl DateFormat {
    /// `None` unless a date written in this format can be read again.
    pub fn new(format: &str) -> Option<Self> {
        let (format, sample) = (Self(format.into()), Instant::new(date(2026, 11, 23).into(), false)?);
        format.write(sample).is_some().then_some(format)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `None` if the format would lose a part of it.
    pub fn write(&self, instant: Instant) -> Option<String> {
        let timestamp =
            jiff::Timestamp::from_nanosecond(instant.utc.duration_since(EPOCH).as_nanos()).ok()?;
        strtime::format(&*self.0, timestamp)
            .ok()
            .filter(|text| self.read(text).is_some_and(|read| read.utc == instant.utc))
    }

    pub fn read(&self, text: &str) -> Option<Instant> {
        let parts = strtime::parse(&*self.0, text.trim()).ok()?;
        if let Ok(timestamp) = parts.to_timestamp() {
            return Instant::since_epoch(timestamp.as_nanosecond(), true);
        }
        Instant::new(parts.to_datetime().ok()?, false)
    }
}

impl Instant {
    pub const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;

    fn new(utc: DateTime, is_zoned: bool) -> Option<Self> {
        (utc.year() > 0).then_some(Self { utc, is_zoned })
    }

    /// `None` outside the years 1 to 9999.
    pub fn since_epoch(nanoseconds: i128, is_zoned: bool) -> Option<Self> {
        Self { utc: EPOCH, is_zoned }.shifted(0, nanoseconds)
    }

    pub fn shifted(self, months: i64, nanoseconds: i128) -> Option<Self> {
        let months = (months != 0).then(|| Span::new().try_months(months)).transpose().ok()?;
        let moved = months.map_or(Ok(self.utc), |months| self.utc.checked_add(months)).ok()?;
        let duration = SignedDuration::try_from_nanos_i128(nanoseconds)?;
        Self::new(moved.checked_add(duration).ok()?, self.is_zoned)
    }

    pub fn nanoseconds_since(self, earlier: Self) -> i128 {
        self.utc.duration_since(earlier.utc).as_nanos()
    }

    /// The midnight that starts its day.
    pub fn day(self) -> Self {
        Self { utc: self.utc.date().into(), is_zoned: false }
    }

    /// Those that a time can be cut to.
    pub const UNITS: [&str; 8] = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];

    /// The start of its year, or of another of the [units](Self::UNITS). A week starts on Monday.
    pub fn truncated(self, unit: &str) -> Option<Self> {
        let day = self.utc.date();
        let at = |minute, second| day.at(self.utc.hour(), minute, second, 0);
        let start = match unit {
            "year" => day.first_of_year().into(),
            "quarter" => date(day.year(), (day.month() - 1) / 3 * 3 + 1, 1).into(),
            "month" => day.first_of_month().into(),
            "week" => {
                let days = i128::from(day.weekday().to_monday_zero_offset());
                return self.day().shifted(0, -days * Self::NANOSECONDS_A_DAY);
            }
            "day" => day.into(),
            "hour" => at(0, 0),
            "minute" => at(self.utc.minute(), 0),
            _ => at(self.utc.minute(), self.utc.second()),
        };
        Self::new(start, false)
    }

    /// Reads any unambiguous spelling. Given a `format`, it reads that, and spellings that start with the year.
    #[inline]
    pub fn read(text: &str, format: Option<&DateFormat>) -> Result<Self, NoDate> {
        Self::read_in_order(text, format, None)
    }

    /// As [`read`](Self::read), where `order` settles a date that can be read in either.
    #[inline]
    pub fn read_in_order(
        text: &str,
        format: Option<&DateFormat>,
        order: Option<DayOrder>,
    ) -> Result<Self, NoDate> {
        if let Some(instant) = format.and_then(|format| format.read(text)) {
            return Ok(instant);
        }
        if let Some(day) = crate::calendar::parse_date(text) {
            return Ok(Self { utc: day.into(), is_zoned: false });
        }
        if !(6..=64).contains(&text.len()) || starts_with_another_word(text.as_bytes()) {
            return Err(NoDate::Unlike);
        }
        let mut rest = Cursor(text.trim().as_bytes());
        let day = match Cursor(rest.0).year_first() {
            Some((day, after)) => {
                rest = after;
                Some(day)
            }
            None if format.is_some() => return Err(NoDate::Unlike),
            None => match rest.year_last().ok_or(NoDate::Unlike)? {
                [Some(one), Some(other)] if one != other => order.map(|order| [one, other][order as usize]),
                [one, other] => one.or(other),
            },
        };
        let (time, offset) = rest.clock().ok_or(NoDate::Unlike)?;
        let local = Self::new(day.ok_or(NoDate::Ambiguous)?.to_datetime(time), offset.is_some());
        let minutes = i128::from(offset.unwrap_or(0));
        local
            .and_then(|it| if minutes == 0 { Some(it) } else { it.shifted(0, minutes * -60_000_000_000) })
            .ok_or(NoDate::Unlike)
    }

    /// The instant that is displayed as exactly `text`.
    pub fn displayed_as(text: &str) -> Option<Self> {
        Self::read(text, None).ok().filter(|instant| instant.to_string() == text)
    }

    /// The start of a month such as `2026-01`, `1/2026` or `Jan 2026`.
    pub fn read_month(text: &str) -> Option<Self> {
        let mut rest = Cursor(text.trim().as_bytes());
        let (year, month) = match rest.name(&MONTHS) {
            Some(month) => (rest.number()?, month.into()),
            None => match (rest.number()?, rest.mark(b"-/")?, rest.number()?) {
                (year @ (_, 4), _, (month, 1 | 2)) | ((month, 1 | 2), _, year) => (year, month),
                _ => return None,
            },
        };
        let day =
            Date::new(year.0 as i16, month as i8, 1).ok().filter(|_| year.1 == 4 && rest.0.is_empty())?;
        Self::new(day.into(), false)
    }
}

/// Whether it starts with a word that is no month and no weekday, as most texts do.
#[inline]
pub fn starts_with_another_word(text: &[u8]) -> bool {
    let &[first, second, third, ..] = text else { return false };
    let start = u32::from_le_bytes([first, second, third, 0]) | 0x20_2020;
    first.is_ascii_alphabetic()
        && !NAME_STARTS.iter().fold(false, |is_known, &known| is_known | (known == start))
}

/// The one spelling: `2026-01-31`, `2026-01-31 09:30:00`, or with a zone `2026-01-31T09:30:00Z`.
impl fmt::Display for Instant {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (day, time) = (self.utc.date(), self.utc.time());
        match self.is_zoned {
            true => write!(out, "{day}T{time}Z"),
            false if time == Time::midnight() => write!(out, "{day}"),
            false => write!(out, "{day} {time}"),
        }
    }
}

/// What is left to read.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn run(&mut self, is_part: fn(&u8) -> bool) -> &'a [u8] {
        let (run, rest) = self.0.split_at(self.0.iter().take_while(|byte| is_part(byte)).count());
        self.0 = rest;
        run
    }

    /// The value of a run of up to nine digits, and its length.
    fn number(&mut self) -> Option<(i32, usize)> {
        let digits = self.run(u8::is_ascii_digit);
        (1..=9)
            .contains(&digits.len())
            .then(|| (digits.iter().fold(0, |sum, byte| sum * 10 + i32::from(byte - b'0')), digits.len()))
    }

    fn small(&mut self) -> Option<i8> {
        self.number().filter(|&(_, length)| length <= 2).map(|(value, _)| value as i8)
    }

    fn mark(&mut self, marks: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| marks.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    fn gap(&mut self) {
        self.run(|byte| b" ,-/.".contains(byte));
    }

    /// Takes a word that is, or starts, one of `names`, and gives its position from one.
    fn name(&mut self, names: &[&str]) -> Option<i8> {
        let word = Cursor(self.0).run(u8::is_ascii_alphabetic);
        let starts = |name: &&str| {
            word.len() >= 3
                && name.as_bytes().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
        };
        let position = names.iter().position(starts)?;
        self.0 = &self.0[word.len()..];
        self.gap();
        Some(position as i8 + 1)
    }

    fn year_first(mut self) -> Option<(Date, Self)> {
        let (year, _) = self.number().filter(|&(_, length)| length == 4)?;
        let (mark, before) = (self.mark(b"-/.")?, self.0.len());
        let (month, _, day) = (self.small()?, self.mark(&[mark])?, self.small()?);
        // `2026.1.2` is a version far more often than a date.
        let is_padded = before - self.0.len() == 5;
        Date::new(year as i16, month, day).ok().filter(|_| mark != b'.' || is_padded).map(|day| (day, self))
    }

    /// The day in each [`DayOrder`]. With a year of two digits, it is a date, but neither is known.
    fn year_last(&mut self) -> Option<[Option<Date>; 2]> {
        self.name(&WEEKDAYS);
        let (months_and_days, allows_short_year) = if let Some(month) = self.name(&MONTHS) {
            let day = self.small()?;
            self.gap();
            ([(month, day); 2], true)
        } else {
            let (first, mark) = (self.small()?, self.mark(b" -/.")?);
            match self.name(&MONTHS) {
                Some(month) => ([(month, first); 2], true),
                None => {
                    let (second, _) = (self.small().filter(|_| mark != b' ')?, self.mark(&[mark])?);
                    ([(first, second), (second, first)], mark == b'/')
                }
            }
        };
        let (year, length) =
            self.number().filter(|&(_, length)| length == 4 || length == 2 && allows_short_year)?;
        match months_and_days.map(|(month, day)| Date::new(year as i16, month, day).ok()) {
            [None, None] => None,
            _ if length == 2 => Some([None; 2]),
            days => Some(days),
        }
    }

    /// The rest of the text as a time of day, and its zone's minutes east of UTC.
    fn clock(&mut self) -> Option<(Time, Option<i32>)> {
        if self.0.is_empty() {
            return Some((Time::midnight(), None));
        }
        self.run(|byte| b"Tt ,".contains(byte)).first()?;
        let (mut hour, _, minute) = (self.small()?, self.mark(b":")?, self.small()?);
        let second = if self.mark(b":").is_some() { self.small()? } else { 0 };
        let (fraction, length) = if self.mark(b".,").is_some() { self.number()? } else { (0, 0) };
        let (mut offset, is_space) = (None, |byte: &u8| *byte == b' ');
        for _ in 0..2 {
            self.run(is_space);
            match &self.run(u8::is_ascii_alphabetic).to_ascii_lowercase()[..] {
                [half @ (b'a' | b'p'), b'm'] if (1..=12).contains(&hour) => {
                    hour = hour % 12 + if *half == b'p' { 12 } else { 0 }
                }
                b"z" | b"utc" | b"gmt" => offset = Some(0),
                b"" => {}
                _ => return None,
            }
        }
        if let Some(sign) = self.mark(b"+-") {
            let (hours, minutes) = match self.number()? {
                (both, 4) => (both / 100, both % 100),
                (hours, 1 | 2) => (hours, if self.mark(b":").is_some() { self.small()?.into() } else { 0 }),
                _ => return None,
            };
            let is_valid = hours < 24 && minutes < 60;
            offset = Some((is_valid).then_some(hours * 60 + minutes)? * if sign == b'-' { -1 } else { 1 });
        }
        let time = Time::new(hour, minute, second, fraction * 10i32.pow(9 - length as u32)).ok()?;
        self.0.is_empty().then_some((time, offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, NoDate> {
        Instant::read(text, None).map(|instant| instant.to_string())
    }

    #[test]
    fn one_day_has_one_spelling() {
        let texts = [
            "2026-1-31",
            "2026/01/31",
            "31.01.2026",
            "1/31/2026",
            "31-JAN-2026",
            "Saturday, January 31, 2026",
            "2026-01-31 00:00:00.000",
        ];
        assert_eq!(texts.map(read), texts.map(|_| Ok("2026-01-31".into())));
    }

    #[test]
    fn a_zone_moves_the_time_to_utc() {
        let texts = [
            "2026-01-31T21:30Z",
            "2026-01-31 22:30:00+01",
            "2026-02-01 03:00:00 +0530",
            "31 Jan 2026 9:30 PM UTC",
        ];
        assert_eq!(texts.map(read), texts.map(|_| Ok("2026-01-31T21:30:00Z".into())));
        assert_eq!(read("2026-01-31T12:05:00.250 am"), Ok("2026-01-31 00:05:00.25".into()));
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(
            ["01/02/2026", "31/01/26", "1.2.2026 09:00"].map(read),
            [const { Err(NoDate::Ambiguous) }; 3]
        );
        let others =
            ["2026-02-30", "20260131", "2026.1.2", "1.12.10", "2026-01-31x", "0000-01-01", "March on"];
        assert_eq!(others.map(read), others.map(|_| Err(NoDate::Unlike)));
    }

    #[test]
    fn a_format_settles_the_order_and_excludes_the_other() {
        let format = DateFormat::new("%d/%m/%Y");
        let read = |text| Instant::read(text, format.as_ref()).ok().map(|instant| instant.to_string());
        assert_eq!(
            ["01/02/2026", "2026-02-01", "01/31/2026"].map(read),
            [Some("2026-02-01".into()), Some("2026-02-01".into()), None]
        );
        assert!(["dd/mm/yyyy", "%d/%m", "%"].map(DateFormat::new).iter().all(Option::is_none));
    }
}
