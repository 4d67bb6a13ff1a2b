//! Dates and times, all in UTC and without a zone.

use gnd_core::cell::Instant;

use super::{Number, Readings, Term};
use crate::cell::Cell;
use crate::column::{Digits, Kind};
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, unsupported, when};
use crate::readings::guarded;
use crate::shapes::Shape;

/// A step of up to a thousand years leaves any date within what every engine holds.
const MAX_DAYS: i64 = 366_000;
const SECONDS_A_DAY: u32 = 86_400;

#[derive(Clone, Debug)]
pub(crate) struct Moment {
    pub(crate) value: Inexact,
    /// Whether its type is `date`.
    pub(crate) is_day: bool,
}

impl Moment {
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

    fn as_time(&self, readings: Readings) -> String {
        if self.is_day { readings.dialect.cast(&self.guarded(), SqlType::Timestamp) } else { self.guarded() }
    }
}

impl Readings {
    pub(crate) fn instant_literal(self, instant: Instant) -> Compiled<Moment> {
        if instant.utc.subsec_nanosecond() % 1000 != 0 {
            return unsupported("a time is finer than a microsecond");
        }
        let (is_day, spelt) = (instant.day().utc == instant.utc, Instant { is_zoned: false, ..instant });
        Ok(Moment {
            value: Inexact::sure(format!("{} '{spelt}'", if is_day { "DATE" } else { "TIMESTAMP" })),
            is_day,
        })
    }

    pub(crate) fn instant_of_cell(self, cell: &Cell) -> Compiled<Moment> {
        let value = match cell.kind {
            Kind::Time { is_zoned: true } => cell.value().map(|zoned| self.dialect.in_utc(zoned)),
            Kind::Date | Kind::Time { .. } => cell.value(),
            Kind::Text => return Ok(self.parsed_instant(cell.value())),
            _ => return unsupported("it reads a date from a column that holds none"),
        };
        Ok(Moment { value, is_day: cell.kind == Kind::Date }.bounded())
    }

    pub(crate) fn parsed_instant(self, text: Inexact) -> Moment {
        let fits = self.has_shape(&text.sql, Shape::Instant);
        let value = text.map(|text| {
            let plain = format!("replace(replace({text}, 'T', ' '), 'Z', '')");
            self.dialect.cast(&guarded(&fits, &plain), SqlType::FineTimestamp)
        });
        Moment { value: value.rechecked_if(when!("NOT {fits}")), is_day: false }
    }

    pub(super) fn spelt_instant(self, Moment { value, is_day }: Moment, is_zoned: bool) -> Inexact {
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

    pub(crate) fn shifted(self, mut moment: Moment, months: i64, nanoseconds: i128) -> Compiled<Moment> {
        if months.abs() * 31 > MAX_DAYS || (nanoseconds / Instant::NANOSECONDS_A_DAY).abs() > MAX_DAYS.into()
        {
            return unsupported("an interval is longer than a thousand years");
        }
        let mut sql = moment.as_time(self);
        for (count, unit) in [(months.into(), "month"), (nanoseconds / 1_000_000_000, "second")] {
            if count != 0 {
                sql = self.dialect.shifted(
                    &sql,
                    &self.dialect.cast(&count.to_string(), SqlType::BigInteger),
                    unit,
                );
            }
        }
        moment.value.sql = sql;
        Ok(Moment { is_day: false, ..moment }.bounded())
    }

    pub(crate) fn days_later(self, moment: Moment, sign: char, days: Number) -> Compiled<Moment> {
        let days = self
            .all_aligned(vec![days.plain("moves a date by")?, Term::constant(MAX_DAYS as u32)], 5)?
            .remove(0)
            .value;
        let fits = format!("{0} BETWEEN -{MAX_DAYS} AND {MAX_DAYS} AND {0} = floor({0})", days.sql);
        let count = format!("({sign}{})", self.dialect.cast(&guarded(&fits, &days.sql), SqlType::BigInteger));
        let sql = self.dialect.shifted(&moment.as_time(self), &count, "day");
        let recheck = moment.value.recheck.or(days.recheck).or(when!("NOT ({fits})"));
        Ok(Moment { value: Inexact { sql, recheck }, is_day: false }.bounded())
    }

    /// In days.
    pub(crate) fn since(self, later: Moment, earlier: Moment) -> Compiled<Number> {
        if later.is_day && earlier.is_day {
            let sql = self.dialect.days_between(&earlier.guarded(), &later.guarded());
            return Ok(Term::integer(
                Inexact { sql, recheck: later.value.recheck.or(earlier.value.recheck) },
                7,
            )
            .into());
        }
        let [later, earlier] = [later, earlier].map(|moment| {
            let sql = self.dialect.seconds(&moment.as_time(self));
            Term::decimal(Inexact { sql, ..moment.value }, Some(Digits { whole: 12, scale: 9 })).into()
        });
        Ok(Self::in_days(self.plus(later, '-', earlier)?.top))
    }

    pub(crate) fn in_days(seconds: Term) -> Number {
        Number { top: seconds, under: Some(Term::constant(SECONDS_A_DAY)) }
    }
}
