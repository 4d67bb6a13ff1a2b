//! Dates and times, all in UTC and without a zone.

use gnd_core::cell::Instant;

use super::{Fraction, Readings, SqlNumber};
use crate::cell::Cell;
use crate::column::{DbType, Digits};
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, unsupported, when};
use crate::readings::guarded;
use crate::shapes::TextShape;

/// A step of up to a thousand years leaves any date within what every engine holds.
const MAX_DAYS: i64 = 366_000;
const SECONDS_A_DAY: u32 = 86_400;

#[derive(Clone, Debug)]
pub(crate) struct SqlTime {
    pub(crate) value: Inexact,
    /// Whether its type is `date`.
    pub(crate) is_day: bool,
}

impl SqlTime {
    /// gnd has the years 1 to 9999.
    fn in_range(&self) -> String {
        match self.is_day {
            true => format!("{} BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'", self.value.sql),
            false => format!(
                "{} BETWEEN TIMESTAMP '0001-01-01 00:00:00' AND TIMESTAMP '9999-12-31 23:59:59'",
                self.value.sql
            ),
        }
    }

    fn bounded(self) -> Self {
        let outside = when!("NOT ({})", self.in_range());
        Self { value: self.value.rechecked_if(outside), ..self }
    }

    /// Null where computing with it could raise an error. It needs a recheck there already.
    fn guarded(&self) -> String {
        guarded(&self.in_range(), &self.value.sql)
    }

    pub(crate) fn timestamp(self, readings: Readings) -> Inexact {
        if self.is_day { Inexact { sql: self.as_time(readings), ..self.value } } else { self.value }
    }

    /// A timestamp that no function raises an error for.
    pub(crate) fn as_time(&self, readings: Readings) -> String {
        if self.is_day { readings.dialect.cast(&self.guarded(), SqlType::Timestamp) } else { self.guarded() }
    }
}

impl Readings {
    pub(crate) fn instant_literal(self, instant: Instant) -> Compiled<SqlTime> {
        if instant.utc.subsec_nanosecond() % 1000 != 0 {
            return unsupported("a time is finer than a microsecond");
        }
        let is_day = instant.day().utc == instant.utc;
        let value = Inexact::sure(self.dialect.instant(Instant { is_zoned: false, ..instant }));
        Ok(SqlTime { value, is_day })
    }

    pub(crate) fn instant_of_cell(self, cell: &Cell) -> Compiled<SqlTime> {
        let value = match cell.kind {
            DbType::Time { is_zoned: true } => cell.value().map(|zoned| self.dialect.in_utc(zoned)),
            DbType::Date | DbType::Time { .. } => cell.value(),
            DbType::Text => return Ok(self.parsed_instant(cell.value())),
            _ => return unsupported("it reads a date from a column that holds none"),
        };
        Ok(SqlTime { value, is_day: cell.kind == DbType::Date }.bounded())
    }

    /// A column of times with a zone as it is stored, which an index can serve, and a time to compare it with.
    pub(crate) fn beside_zones(self, cell: &Cell, instant: Instant) -> Compiled<[Inexact; 2]> {
        self.instant_literal(instant)?;
        let zoned = |instant| self.dialect.instant(Instant { is_zoned: true, ..instant });
        let [first, last] = ["0001-01-01", "9999-12-31 23:59:59"]
            .map(|end| Instant::read(end, None).map(zoned).unwrap_or_default());
        let outside = when!("NOT ({} BETWEEN {first} AND {last})", cell.value().sql);
        Ok([cell.value().rechecked_if(outside), Inexact::sure(zoned(instant))])
    }

    pub(crate) fn parsed_instant(self, text: Inexact) -> SqlTime {
        let fits = self.has_shape(&text.sql, TextShape::Instant);
        let value = text.map(|text| {
            let plain = format!("replace(replace({text}, 'T', ' '), 'Z', '')");
            self.dialect.cast(&guarded(&fits, &plain), SqlType::FineTimestamp)
        });
        SqlTime { value: value.rechecked_if(when!("NOT {fits}")), is_day: false }
    }

    pub(super) fn spelt_instant(self, SqlTime { value, is_day }: SqlTime, is_zoned: bool) -> Inexact {
        let text = value.map(|value| self.dialect.iso_text(value));
        match (is_day, is_zoned) {
            (true, _) => text,
            (_, true) => text.map(|text| format!("(replace({}, ' ', 'T') || 'Z')", Self::unpadded(text))),
            // The mark keeps a midnight with a fraction from being cut.
            _ => text.map(|text| {
                format!("replace(replace({} || '|', ' 00:00:00|', ''), '|', '')", Self::unpadded(text))
            }),
        }
    }

    pub(crate) fn shifted(self, mut moment: SqlTime, months: i64, nanoseconds: i128) -> Compiled<SqlTime> {
        if months.abs() * 31 > MAX_DAYS || (nanoseconds / Instant::NANOSECONDS_A_DAY).abs() > MAX_DAYS.into()
        {
            return unsupported("an interval is longer than a thousand years");
        }
        let mut sql = moment.as_time(self);
        for (count, unit) in [(months.into(), "month"), (nanoseconds / 1_000_000_000, "second")] {
            if count != 0 {
                let amount = self.dialect.cast(&count.to_string(), SqlType::BigInteger);
                sql = self.dialect.shifted(&sql, &amount, unit);
            }
        }
        moment.value.sql = sql;
        Ok(SqlTime { is_day: false, ..moment }.bounded())
    }

    pub(crate) fn days_later(self, moment: SqlTime, sign: char, days: Fraction) -> Compiled<SqlTime> {
        let terms = vec![days.plain("moves a date by")?, SqlNumber::constant(MAX_DAYS as u32)];
        let days = self.all_aligned(terms, 5)?.remove(0).value;
        let fits = format!("{0} BETWEEN -{MAX_DAYS} AND {MAX_DAYS} AND {0} = floor({0})", days.sql);
        let count = format!("({sign}{})", self.dialect.cast(&guarded(&fits, &days.sql), SqlType::BigInteger));
        let sql = self.dialect.shifted(&moment.as_time(self), &count, "day");
        let recheck = moment.value.recheck.or(days.recheck).or(when!("NOT ({fits})"));
        Ok(SqlTime { value: Inexact { sql, recheck }, is_day: false }.bounded())
    }

    /// In days.
    pub(crate) fn since(self, later: SqlTime, earlier: SqlTime) -> Compiled<Fraction> {
        if later.is_day && earlier.is_day {
            let sql = self.dialect.days_between(&earlier.guarded(), &later.guarded());
            let recheck = later.value.recheck.or(earlier.value.recheck);
            return Ok(SqlNumber::integer(Inexact { sql, recheck }, 7).into());
        }
        let [later, earlier] = [later, earlier].map(|moment| {
            let sql = self.dialect.seconds(&moment.as_time(self));
            SqlNumber::decimal(Inexact { sql, ..moment.value }, Some(Digits { whole: 12, scale: 9 })).into()
        });
        Ok(Self::in_days(self.plus(later, '-', earlier)?.top))
    }

    pub(crate) fn in_days(seconds: SqlNumber) -> Fraction {
        Fraction { top: seconds, under: Some(SqlNumber::constant(SECONDS_A_DAY)) }
    }
}
