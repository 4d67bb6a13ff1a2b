//! Equality and order. Each value is read as what it meets, and only words are ordered as text.

use std::cmp::Ordering;

use gnd_core::Value;
use gnd_core::cell::{Amount, Exact, Instant, NoDate, Quantity, infinity};

use super::Fault;
use super::datum::{Datum, Reading, size};

type Ordered = Result<Ordering, Fault>;

impl<'a> Reading<'a> {
    /// Neither is null.
    #[inline]
    pub(super) fn equal(self, left: &Datum<'a>, right: &Datum<'a>) -> Result<bool, Fault> {
        use Datum::{Cell, Text, Word};
        match (left, right) {
            (Cell(one), Cell(other)) if one == other => Ok(true),
            (Cell(_), Cell(_)) => match (self.date(left), self.date(right)) {
                (Ok(_), Err(NoDate::Ambiguous)) | (Err(NoDate::Ambiguous), Ok(_)) => Err(Fault::TwoDates),
                _ => Ok(false),
            },
            (Text(_) | Word(_), Text(_) | Word(_))
                if let (Ok(one), Ok(other)) = (self.date(left), self.date(right)) =>
            {
                Ok(one.utc == other.utc)
            }
            // A cell that is no date is not this one, just as it is not any other text.
            (Text(_) | Word(_) | Cell(_), Text(_) | Word(_) | Cell(_)) => {
                Ok(self.text(left.clone()) == self.text(right.clone()))
            }
            _ => self.order(left, right).map(Ordering::is_eq),
        }
    }

    /// Whether an empty cell meets something other than a word, and so is missing.
    #[inline]
    pub(super) fn lacks_a_quantity(self, left: &Datum<'a>, right: &Datum<'a>) -> bool {
        let is_empty =
            |datum: &Datum<'a>| matches!(datum, Datum::Cell(value) if self.pool.as_text(*value) == Some(""));
        let is_a_quantity =
            |datum: &Datum<'a>| !matches!(datum, Datum::Word(_)) && self.quantity(datum).is_some();
        is_empty(left) && is_a_quantity(right) || is_empty(right) && is_a_quantity(left)
    }

    /// Neither is null.
    #[inline]
    pub(super) fn order(self, left: &Datum<'a>, right: &Datum<'a>) -> Ordered {
        match (left.as_short(), right.as_short()) {
            (Some(left), Some(right)) if self.date_format.is_none() => Ok(left.total_cmp(&right)),
            _ => self.order_slowly(left, right),
        }
    }

    fn order_slowly(self, left: &Datum<'a>, right: &Datum<'a>) -> Ordered {
        use Datum::*;
        match (left, right) {
            (Label(_, labels), _) | (_, Label(_, labels)) => {
                let rank = |datum: &Datum<'a>| {
                    let text = self.text(datum.clone());
                    labels.iter().position(|label| *label == text).ok_or(Fault::NoLabel)
                };
                Ok(rank(left)?.cmp(&rank(right)?))
            }
            (Instant(_), _) | (_, Instant(_)) => self.as_dates(left, right),
            (Interval { .. } | Duration(_) | Days(_), _) | (_, Interval { .. } | Duration(_) | Days(_))
                if let (Some(one), Some(other)) = (self.duration(left), self.duration(right)) =>
            {
                Ok(one.cmp(&other))
            }
            // Beside a number, an interval is a number of days.
            (&Interval { months: 0, nanoseconds }, other) => {
                self.as_numbers(&Days(gnd_core::cell::Duration { nanoseconds }), other)
            }
            (_, Interval { months: 0, .. }) => self.order_slowly(right, left).map(Ordering::reverse),
            (Truth(_), _) | (_, Truth(_)) => Ok(self.truth(left.clone())?.cmp(&self.truth(right.clone())?)),
            (Word(_), Word(_) | Text(_) | Cell(_)) | (Text(_) | Cell(_), Word(_)) => {
                self.as_texts(left, right)
            }
            (Text(_) | Cell(_), Text(_) | Cell(_)) => self.as_spelt(left, right),
            _ => self.as_numbers(left, right),
        }
    }

    /// `None` for a word.
    pub(super) fn quantity<'d>(self, datum: &'d Datum<'a>) -> Option<Quantity<'d>> {
        match datum {
            _ if let Some(text) = self.spelt(datum) => Quantity::of(text, self.date_format),
            Datum::Cell(Value::TRUE | Value::FALSE) | Datum::Truth(_) => None,
            _ if self.is_date(datum) => Some(Quantity::Date),
            _ if let Some(length) = self.duration(datum).filter(|_| !matches!(datum, Datum::Days(_))) => {
                Some(Quantity::Duration(length))
            }
            _ => Some(Quantity::Number),
        }
    }

    /// Whether it is a quantity even beside a word. `3M` and `48 Hours` may be names, and `20%` and `9:30` are none.
    pub(super) fn is_never_a_word(self, datum: &Datum<'a>) -> bool {
        match self.quantity(datum) {
            Some(Quantity::Number | Quantity::Date) => true,
            Some(Quantity::Amount(amount)) => {
                amount.is_money() || !amount.unit.starts_with(char::is_alphabetic)
            }
            Some(Quantity::Duration(_)) => self.spelt(datum).is_none_or(|text| text.contains(':')),
            Some(Quantity::Infinity | Quantity::Unread) | None => false,
        }
    }

    /// Two cells or texts, by what they spell.
    fn as_spelt(self, left: &Datum<'a>, right: &Datum<'a>) -> Ordered {
        use Quantity::*;
        let sides = [left, right];
        let kinds = sides.map(|datum| self.quantity(datum));
        let is_text = sides.map(|datum| matches!(datum, Datum::Text(_)));
        let is_a_spelt_date = |at: usize| is_text[at] && kinds[at] == Some(Date);
        match kinds {
            // Under a `date_format`, some whole numbers spell dates, and others do not.
            [Some(Number), Some(Date)] | [Some(Date), Some(Number)] if self.date_format.is_some() => {
                self.as_numbers(left, right)
            }
            [Some(Date), Some(Date | Infinity)] | [Some(Infinity), Some(Date)] => self.as_dates(left, right),
            _ if is_a_spelt_date(0) || is_a_spelt_date(1) => self.as_dates(left, right),
            [Some(Number | Infinity), Some(Number | Infinity)] => self.as_numbers(left, right),
            [Some(Duration(one)), Some(Duration(other))] => Ok(one.cmp(&other)),
            [Some(Amount(one)), Some(Amount(other))] if have_one_unit(one, other) => {
                let exact = |amount| Exact::new(&size(amount)?).ok_or(Fault::NoNumber);
                both(exact(one), exact(other)).map(|(one, other)| one.compare(&other))
            }
            // Beside a text that is a word or the start of a date, a cell is its spelling.
            [None | Some(Date), _] | [_, None | Some(Date)] if is_text.contains(&true) => {
                self.as_texts(left, right)
            }
            [Some(Date), _] | [_, Some(Date)] => self.as_dates(left, right),
            [Some(Number), _] | [_, Some(Number)] => self.as_numbers(left, right),
            [None, _] | [_, None] if !sides.iter().any(|datum| self.is_never_a_word(datum)) => {
                self.as_texts(left, right)
            }
            [Some(Duration(_)), None | Some(Unread)] | [None | Some(Unread), Some(Duration(_))] => {
                Err(Fault::NoTime)
            }
            [None, _] | [_, None] => Err(Fault::NoNumber),
            [Some(Amount(one)), Some(Amount(other))] if !one.is_certain() && !other.is_certain() => {
                self.as_texts(left, right)
            }
            _ if self.spelt(left) == self.spelt(right) => Ok(Ordering::Equal),
            _ if self.spelt(left).zip(self.spelt(right)).is_some_and(are_periods_of_one_form) => {
                self.as_texts(left, right)
            }
            _ => Err(Fault::Unordered),
        }
    }

    fn as_texts(self, left: &Datum<'a>, right: &Datum<'a>) -> Ordered {
        if [left, right].iter().any(|datum| matches!(datum, Datum::Cell(Value::OPAQUE))) {
            return Err(Fault::TwoNumbers);
        }
        Ok(self.text(left.clone()).cmp(&self.text(right.clone())))
    }

    fn as_numbers(self, left: &Datum<'a>, right: &Datum<'a>) -> Ordered {
        let ordered = match self.is_in_doubles {
            true => both(self.float(left), self.float(right)).map(|(one, other)| one.total_cmp(&other)),
            false => both(self.number(left), self.number(right)).map(|(one, other)| one.compare(&other)),
        };
        // Zero is the same in every unit.
        match (ordered, left.as_short(), right.as_short()) {
            (Err(Fault::Unit), _, Some(0.0)) => self.sign(left),
            (Err(Fault::Unit), Some(0.0), _) => self.sign(right).map(Ordering::reverse),
            _ => ordered,
        }
    }

    fn sign(self, datum: &Datum<'a>) -> Ordered {
        match self.quantity(datum) {
            Some(Quantity::Duration(length)) => Ok(length.nanoseconds.cmp(&0)),
            Some(Quantity::Amount(amount)) => Ok(size(amount)?.to_float().total_cmp(&0.0)),
            _ => Err(Fault::Unit),
        }
    }

    fn as_dates(self, left: &Datum<'a>, right: &Datum<'a>) -> Ordered {
        let month = |datum: &Datum<'a>| Instant::read_month(self.spelt(datum)?);
        // Beside a day, a cell that is only a month may be a day that was cut short.
        let are_months = month(left).is_some() && month(right).is_some();
        // PostgreSQL has a date before all others, and one after.
        let place = |datum: &Datum<'a>| match self.instant(datum) {
            Ok(instant) => Ok((0, Some(instant.utc))),
            Err(_) if let Some(end) = self.spelt(datum).and_then(infinity) => Ok((end.signum() as i8, None)),
            Err(fault) => match month(datum).filter(|_| are_months || matches!(datum, Datum::Text(_))) {
                Some(start) => Ok((0, Some(start.utc))),
                None => Err(fault),
            },
        };
        both(place(left), place(right)).map(|(one, other)| one.cmp(&other))
    }
}

/// Whether both are such as `2026-W09` or `2026 Q1`: a year, and then digits in the same places. Those sort as text.
fn are_periods_of_one_form((one, other): (&str, &str)) -> bool {
    let form = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
    let own = form(one);
    let rest = own.strip_prefix("0000").map(|rest| rest.trim_start_matches(['-', ' ']));
    own == form(other) && rest.is_some_and(|rest| rest.starts_with(['W', 'Q', 'H', 'M', '年']))
}

/// Both, or else the lesser fault, so that the order of the sides does not matter.
#[inline]
pub(super) fn both<T>(one: Result<T, Fault>, other: Result<T, Fault>) -> Result<(T, T), Fault> {
    match (one, other) {
        (Err(one), Err(other)) => Err(one.min(other)),
        (one, other) => Ok((one?, other?)),
    }
}

pub(super) fn have_one_unit(one: Amount<'_>, other: Amount<'_>) -> bool {
    one.unit.trim_end_matches('s') == other.unit.trim_end_matches('s')
}
