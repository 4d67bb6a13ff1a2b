//! A table holds the one spelling of a date, or of a time in whole seconds, as an integer and not as a text.

use jiff::civil::DateTime;

use super::Instant;
use crate::Value;

/// The fields from the year down, and then whether there is a zone. So the order is that of time.
#[inline]
fn packed([year, month, day, hour, minute, second]: [u64; 6], is_zoned: bool) -> Value {
    let packed = ((((year << 4 | month) << 5 | day) << 5 | hour) << 6 | minute) << 6 | second;
    Value::moment((packed) << 1 | u64::from(is_zoned))
}

/// Reads eight digits at once, as four numbers.
#[inline(always)]
fn digit_pairs(bytes: [u8; 8]) -> Option<[u64; 4]> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(bytes) ^ (EACH_BYTE * 0x30);
    // A byte above nine has a high half, or gets one from six more.
    let are_digits = (digits | digits.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xF0) == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    are_digits.then_some([pairs & 0xFF, pairs >> 16 & 0xFF, pairs >> 32 & 0xFF, pairs >> 48 & 0xFF])
}

impl Value {
    /// `Some` exactly for the texts that an [`Instant`] without a fraction is displayed as.
    #[inline(always)]
    pub fn of_spelt_instant(text: &str) -> Option<Self> {
        const LONGEST_MONTHS: [u64; 13] = [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, ref clock @ ..] = text.as_bytes() else {
            return None;
        };
        let [century, year, month, day] = digit_pairs([y0, y1, y2, y3, m0, m1, d0, d1])?;
        let year = century * 100 + year;
        let is_a_false_leap_day =
            month * 32 + day == 2 * 32 + 29 && jiff::civil::Date::new(year as i16, 2, 29).is_err();
        if year == 0 || day == 0 || day > *LONGEST_MONTHS.get(month as usize)? || is_a_false_leap_day {
            return None;
        }
        let [hour, minute, second] = match *clock {
            [] => [0; 3],
            [b' ', h0, h1, b':', m0, m1, b':', s0, s1] | [b'T', h0, h1, b':', m0, m1, b':', s0, s1, b'Z'] => {
                let [time @ .., _] = digit_pairs([h0, h1, m0, m1, s0, s1, b'0', b'0'])?;
                Some(time).filter(|_| {
                    time[0] < 24 && time[1] < 60 && time[2] < 60 && (time != [0; 3] || clock[0] == b'T')
                })?
            }
            _ => return None,
        };
        Some(packed([year, month, day, hour, minute, second], clock.first() == Some(&b'T')))
    }

    /// `None` if it has a fraction of a second.
    #[inline]
    pub fn of_instant(Instant { utc, is_zoned }: Instant) -> Option<Self> {
        let small =
            [utc.month(), utc.day(), utc.hour(), utc.minute(), utc.second()].map(|field| field as u64);
        let [month, day, hour, minute, second] = small;
        (utc.subsec_nanosecond() == 0)
            .then(|| packed([utc.year() as u64, month, day, hour, minute, second], is_zoned))
    }

    /// The midnight that is some days after the start of 1970. `None` outside the years 1 to 9999.
    #[inline]
    pub fn of_day(days: i64) -> Option<Self> {
        // Years are counted from March, so that the leap day comes last.
        let days = (-719_162..=2_932_896).contains(&days).then_some(days.wrapping_add(719_468) as u32)?;
        // Counting in quarters of a day gives every century, and every year in it, one length (Neri and Schneider).
        let (century, quarters) = ((4 * days + 3) / 146_097, ((4 * days + 3) % 146_097) | 3);
        let (year, day_of_year) = (100 * century + quarters / 1461, quarters % 1461 / 4);
        let scaled = 2141 * day_of_year + 197_913;
        let (month, day) = (scaled >> 16, (scaled & 0xFFFF) / 2141 + 1);
        let [year, month] = if month > 12 { [year + 1, month - 12] } else { [year, month] };
        Some(packed([year, month, day, 0, 0, 0].map(u64::from), false))
    }

    pub fn as_instant(self) -> Option<Instant> {
        let bits = self.moment_bits()?;
        let field = |shift: u32, width: u32| (bits >> shift & ((1 << width) - 1)) as i8;
        let [month, day, hour] = [field(23, 4), field(18, 5), field(13, 5)];
        let utc = DateTime::new((bits >> 27) as i16, month, day, hour, field(7, 6), field(1, 6), 0);
        Some(Instant { utc: utc.ok()?, is_zoned: bits & 1 == 1 })
    }

    /// Whether it is a packed instant that was written with a zone.
    #[inline]
    pub fn is_zoned(self) -> bool {
        self.moment_bits().is_some_and(|bits| bits & 1 == 1)
    }

    /// A packed instant as it is spelt with a zone, or without. Any other value stays as it is.
    #[inline]
    pub fn zoned(self, is_zoned: bool) -> Self {
        self.moment_bits().map_or(self, |bits| Self::moment(bits & !1 | u64::from(is_zoned)))
    }

    /// For a packed instant, a number that orders it in time.
    #[inline]
    pub fn time_order(self) -> Option<u64> {
        self.moment_bits().map(|bits| bits >> 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[verdict::test]
    fn a_text_is_packed_exactly_if_it_is_the_one_spelling(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(8);
        let texts = std::iter::repeat_with(|| {
            let mut text =
                ["2024-02-29", "1900-12-31 00:00:01", "0001-01-01T23:59:50Z"][random.usize(..3)].to_owned();
            for _ in 0..random.usize(..3) {
                let at = random.usize(..text.len());
                let mark = ["0", "1", "2", "3", "6", "9", " ", "T", "", ":", "/"][random.usize(..11)];
                text.replace_range(at..=at, mark);
            }
            text
        });
        v.p_all("it is, and unpacks to that", texts.take(50_000), |text| {
            let read = Instant::read(text, None).ok().filter(|instant| instant.to_string() == *text);
            let packed = Value::of_spelt_instant(text);
            packed == read.and_then(Value::of_instant) && packed.and_then(Value::as_instant) == read
        });
    }

    #[verdict::test]
    fn days_agree_with_the_calendar(v: &verdict::Verdict) {
        let days = (-719_170..2_932_900).step_by(97).chain(-719_164..-718_000).chain(2_932_000..2_932_899);
        v.p_all("each does", days, |&days: &i64| {
            let instant = Instant::since_epoch(i128::from(days) * Instant::NANOSECONDS_A_DAY, false);
            Value::of_day(days) == instant.and_then(Value::of_instant)
        });
    }
}
