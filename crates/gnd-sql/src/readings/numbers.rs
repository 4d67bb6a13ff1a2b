//! Arithmetic that never rounds and never overflows. A quotient stays a fraction, since every engine rounds one.

use gnd_core::cell::Decimal;

use super::Readings;
use crate::cell::Cell;
use crate::column::{DbType, Digits};
use crate::dialect::SqlType;
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::readings::guarded;
use crate::shapes::TextShape;

/// Those of [`Shape::Number`].
pub(crate) const TEXT_NUMBER: Digits = Digits { whole: 18, scale: 9 };
const BIGINT_DIGITS: u32 = 18;
/// With fewer digits before the point, too many rows would need a recheck.
const MIN_WHOLE_DIGITS: u32 = 4;
const TOO_MANY_DIGITS: &str = "its arithmetic needs more digits than the engine has";

#[derive(Clone, Debug)]
pub(crate) struct SqlNumber {
    pub(crate) value: Inexact,
    /// `None` only in an engine without a limit.
    pub(crate) digits: Option<Digits>,
    /// Whether its type is one of the machine's integers.
    pub(crate) is_integer: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Fraction {
    pub(crate) top: SqlNumber,
    /// Above zero.
    pub(crate) under: Option<SqlNumber>,
}

impl SqlNumber {
    pub(crate) fn integer(value: Inexact, digits: u32) -> Self {
        Self { value, digits: Some(Digits { whole: digits, scale: 0 }), is_integer: true }
    }

    pub(crate) fn decimal(value: Inexact, digits: Option<Digits>) -> Self {
        Self { value, digits, is_integer: false }
    }

    pub(crate) fn constant(integer: u32) -> Self {
        Self::integer(Inexact::sure(integer.to_string()), integer.to_string().len() as u32)
    }

    fn map(self, wrap: impl FnOnce(&str) -> String) -> Self {
        Self { value: self.value.map(wrap), ..self }
    }
}

impl From<SqlNumber> for Fraction {
    fn from(top: SqlNumber) -> Self {
        Self { top, under: None }
    }
}

impl Fraction {
    /// It is null if this is.
    pub(crate) fn presence(&self) -> Inexact {
        let under = self.under.as_ref().map(|under| under.value.recheck.clone());
        self.top.value.clone().rechecked_if(under.unwrap_or_default())
    }

    pub(crate) fn plain(self, doing: &str) -> Compiled<SqlNumber> {
        if self.under.is_some() { unsupported(format!("it {doing} a quotient")) } else { Ok(self.top) }
    }
}

impl Readings {
    pub(crate) fn number_literal(self, number: &Decimal) -> Compiled<Fraction> {
        let spelling = number.to_string();
        let unsigned = spelling.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = Digits { whole: whole.len() as u32, scale: fraction.len() as u32 };
        Ok(match () {
            () if digits.whole + digits.scale > self.dialect.max_digits().unwrap_or(1000) => {
                return unsupported(TOO_MANY_DIGITS);
            }
            () if digits.scale > 0 || digits.whole > BIGINT_DIGITS => {
                SqlNumber::decimal(Inexact::sure(self.dialect.decimal_literal(&spelling)), Some(digits))
            }
            () if spelling.starts_with('-') => {
                SqlNumber::integer(Inexact::sure(format!("({spelling})")), digits.whole)
            }
            () => SqlNumber::integer(Inexact::sure(spelling), digits.whole),
        }
        .into())
    }

    /// `None` unless some float is written as this number. Floats are in the order of their spellings.
    pub(crate) fn float_literal(self, number: &Decimal, is_single: bool) -> Option<String> {
        let spelling = number.to_string();
        let again = if is_single {
            spelling.parse::<f32>().ok()?.to_string()
        } else {
            spelling.parse::<f64>().ok()?.to_string()
        };
        (again == spelling).then(|| {
            self.dialect
                .cast(&format!("'{spelling}'"), if is_single { SqlType::Single } else { SqlType::Double })
        })
    }

    /// Such a cell is judged in doubles. For a decimal, this also holds of some that are only very large.
    pub(crate) fn infinite(self, cell: &Cell) -> Logic {
        let value = cell.value().sql;
        match cell.kind {
            DbType::Float { .. } => {
                when!("abs({value}) = {}", self.dialect.cast("'Infinity'", SqlType::Double))
            }
            DbType::Decimal { digits: None, .. } => when!("abs({value}) > 1e300"),
            _ => Logic::Never,
        }
    }

    pub(crate) fn number_of_cell(self, cell: &Cell) -> Compiled<Fraction> {
        let value = cell.value();
        Ok(match cell.kind {
            DbType::Integer { digits } => SqlNumber::integer(value, digits),
            DbType::Decimal { digits, .. } => {
                SqlNumber::decimal(value.rechecked_if(self.infinite(cell)), digits)
            }
            DbType::Float { is_single } => {
                let (sql, digits, recheck) = self.dialect.shortest_decimal(&value.sql, is_single);
                SqlNumber::decimal(Inexact { sql, recheck: value.recheck.or(Logic::Sql(recheck)) }, digits)
            }
            DbType::Text => return Ok(self.number_of_text(value)),
            _ => return unsupported("it reads a number from a column that holds none"),
        }
        .into())
    }

    pub(crate) fn number_of_text(self, text: Inexact) -> Fraction {
        SqlNumber::decimal(self.parsed_number(text), Some(TEXT_NUMBER)).into()
    }

    pub(crate) fn parsed_number(self, text: Inexact) -> Inexact {
        let fits = self.has_shape(&text.sql, TextShape::Number);
        let may_be_a_double = when!("length({}) > 16", text.sql).and(when!("strpos({}, '.') > 0", text.sql));
        text.map(|text| self.dialect.cast_to_decimal(&guarded(&fits, text), Some(TEXT_NUMBER)))
            .rechecked_if(when!("NOT {fits}").or(may_be_a_double))
    }

    pub(crate) fn spelt_number(self, number: Fraction) -> Compiled<Inexact> {
        let term = number.plain("spells")?;
        let text = term.value.map(|value| self.dialect.cast(value, SqlType::Text));
        Ok(if term.is_integer { text } else { text.map(Self::unpadded) })
    }

    fn as_decimal(self, term: SqlNumber) -> SqlNumber {
        let digits = term.digits;
        match term.is_integer {
            true => SqlNumber {
                is_integer: false,
                ..term.map(|value| self.dialect.cast_to_decimal(value, digits))
            },
            false => term,
        }
    }

    /// With at most so many digits before the point. Larger values need a recheck.
    fn narrowed(self, term: SqlNumber, whole: u32) -> Compiled<SqlNumber> {
        let Some(Digits { scale, .. }) = term.digits.filter(|digits| digits.whole > whole) else {
            return Ok(term);
        };
        if whole < MIN_WHOLE_DIGITS {
            return unsupported(TOO_MANY_DIGITS);
        }
        let (digits, nines) = (Some(Digits { whole, scale }), "9".repeat(whole as usize));
        let [least, most] = [format!("-{nines}"), nines].map(|bound| self.dialect.decimal_literal(&bound));
        let fits = format!("{} BETWEEN {least} AND {most}", term.value.sql);
        let value = term.value.map(|value| self.dialect.cast_to_decimal(&guarded(&fits, value), digits));
        Ok(SqlNumber::decimal(value.rechecked_if(when!("NOT ({fits})")), digits))
    }

    /// The digits that hold them all, if those are known.
    pub(crate) fn widest(terms: &[SqlNumber]) -> Option<Digits> {
        terms.iter().try_fold(Digits { whole: 1, scale: 0 }, |widest, term| {
            term.digits
                .map(|it| Digits { whole: it.whole.max(widest.whole), scale: it.scale.max(widest.scale) })
        })
    }

    /// So that one type holds them all, with `spare` more digits.
    pub(crate) fn all_aligned(self, terms: Vec<SqlNumber>, spare: u32) -> Compiled<Vec<SqlNumber>> {
        let Some((limit, widest)) = self.dialect.max_digits().zip(Self::widest(&terms)) else {
            return Ok(terms);
        };
        terms
            .into_iter()
            .map(|term| self.narrowed(term, limit.saturating_sub(widest.scale + spare)))
            .collect()
    }

    pub(crate) fn aligned(self, pair: [SqlNumber; 2], spare: u32) -> Compiled<[SqlNumber; 2]> {
        self.all_aligned(pair.into(), spare)?.try_into().or_else(|_| unsupported(TOO_MANY_DIGITS))
    }

    fn operated(
        self,
        [one, other]: [SqlNumber; 2],
        digits: Option<Digits>,
        write: impl Fn(&str, &str) -> String,
    ) -> SqlNumber {
        let is_integer =
            one.is_integer && other.is_integer && digits.is_some_and(|it| it.whole <= BIGINT_DIGITS);
        let [one, other] = match is_integer {
            true => [one.map(|value| self.dialect.cast(value, SqlType::BigInteger)), other],
            false => [one, other].map(|term| match (term.digits, digits) {
                (Some(own), Some(result)) => {
                    self.as_decimal(term).map(|value| self.dialect.with_room(value, own, result))
                }
                _ => self.as_decimal(term),
            }),
        };
        let mut sql = write(&one.value.sql, &other.value.sql);
        // The engine's own idea of the result's digits differs from version to version.
        if !is_integer && self.dialect.max_digits().is_some() {
            sql = self.dialect.cast_to_decimal(&sql, digits);
        }
        let value = Inexact { sql, recheck: one.value.recheck.or(other.value.recheck) };
        SqlNumber { value, digits, is_integer }
    }

    fn sum(self, pair: [SqlNumber; 2], sign: char) -> Compiled<SqlNumber> {
        let pair = self.aligned(pair, 1)?;
        let digits = Self::widest(&pair).map(|it| Digits { whole: it.whole + 1, ..it });
        Ok(self.operated(pair, digits, |one, other| format!("({one} {sign} {other})")))
    }

    fn product(self, [mut one, mut other]: [SqlNumber; 2]) -> Compiled<SqlNumber> {
        if let (Some(limit), Some(left), Some(right)) = (self.dialect.max_digits(), one.digits, other.digits)
        {
            let Some(room) = limit.checked_sub(left.scale + right.scale) else {
                return unsupported(TOO_MANY_DIGITS);
            };
            let for_left = left.whole.min(room.saturating_sub(right.whole).max(room / 2));
            (one, other) = (self.narrowed(one, for_left)?, self.narrowed(other, room - for_left)?);
        }
        let both = one.digits.zip(other.digits);
        let digits = both.map(|(a, b)| Digits { whole: a.whole + b.whole, scale: a.scale + b.scale });
        Ok(self.operated([one, other], digits, |one, other| format!("({one} * {other})")))
    }

    fn scaled(self, term: SqlNumber, by: Option<SqlNumber>) -> Compiled<SqlNumber> {
        if let Some(by) = by { self.product([term, by]) } else { Ok(term) }
    }

    /// The two tops over one denominator.
    fn crossed(self, one: &Fraction, other: &Fraction) -> Compiled<[SqlNumber; 2]> {
        let left = self.scaled(one.top.clone(), other.under.clone())?;
        Ok([left, self.scaled(other.top.clone(), one.under.clone())?])
    }

    fn over_both(self, top: SqlNumber, one: Fraction, other: Fraction) -> Compiled<Fraction> {
        let under = match one.under {
            Some(under) => Some(self.scaled(under, other.under)?),
            None => other.under,
        };
        Ok(Fraction { top, under })
    }

    pub(crate) fn compare_numbers(
        self,
        one: Fraction,
        comparator: &str,
        other: Fraction,
    ) -> Compiled<Inexact> {
        let [one, other] = self.aligned(self.crossed(&one, &other)?, 0)?.map(|term| term.value);
        Ok(one.map(|one| format!("({one} {comparator} {})", other.sql)).rechecked_if(other.recheck))
    }

    pub(crate) fn plus(self, one: Fraction, sign: char, other: Fraction) -> Compiled<Fraction> {
        self.over_both(self.sum(self.crossed(&one, &other)?, sign)?, one, other)
    }

    pub(crate) fn times(self, one: Fraction, other: Fraction) -> Compiled<Fraction> {
        self.over_both(self.product([one.top.clone(), other.top.clone()])?, one, other)
    }

    pub(crate) fn over(self, one: Fraction, other: Fraction) -> Compiled<Fraction> {
        let [top, under] = self.crossed(&one, &other)?;
        let divisor = &under.value.sql;
        let sign = format!("CASE WHEN {divisor} > 0 THEN 1 WHEN {divisor} < 0 THEN -1 END");
        let sign = SqlNumber::integer(Inexact { sql: sign, recheck: when!("{divisor} = 0") }, 1);
        Ok(Fraction { top: self.product([top, sign])?, under: Some(self.size(under)) })
    }

    pub(crate) fn remainder(self, one: Fraction, other: Fraction) -> Compiled<Fraction> {
        let pair = self.aligned(self.crossed(&one, &other)?, 0)?;
        let (digits, by_zero) = (Self::widest(&pair), when!("{} = 0", pair[1].value.sql));
        let top = self.operated(pair, digits, |one, other| format!("mod({one}, nullif({other}, 0))"));
        self.over_both(SqlNumber { value: top.value.rechecked_if(by_zero), ..top }, one, other)
    }

    /// The least integer of a type has no opposite in it.
    pub(crate) fn size(self, term: SqlNumber) -> SqlNumber {
        match term.is_integer && term.digits.is_some_and(|it| it.whole <= BIGINT_DIGITS) {
            true => term.map(|value| format!("abs({})", self.dialect.cast(value, SqlType::BigInteger))),
            false => self.as_decimal(term).map(|value| format!("abs({value})")),
        }
    }

    pub(crate) fn rounded(self, Fraction { top, under }: Fraction, decimals: i16) -> Compiled<Fraction> {
        if decimals < 0 && self.dialect.max_digits().is_some() {
            return unsupported("it rounds to the left of the point");
        }
        let Some(under) = under else {
            let mut term = self.as_decimal(self.all_aligned(vec![top], 1)?.remove(0));
            term.digits = term
                .digits
                .map(|it| Digits { whole: it.whole + 1 + u32::from(decimals.min(0).unsigned_abs()), ..it });
            return Ok(term.map(|value| format!("round({value}, {decimals})")).into());
        };
        let [top, under] = [top, under].map(|term| self.as_decimal(term).value);
        let dividend = format!("2 * abs({}) * 1e{decimals} + {}", top.sql, under.sql);
        let divisor = format!("2 * {}", under.sql);
        let Some(units) = self.dialect.quotient(&dividend, &divisor) else {
            return unsupported("it rounds a quotient");
        };
        let rounded = top.map(|top| format!("(sign({top}) * {units} * 1e{})", -decimals));
        Ok(SqlNumber::decimal(rounded.rechecked_if(under.recheck), None).into())
    }

    /// The sum of a group's values, with room for a million million rows.
    pub(crate) fn total(self, term: SqlNumber, quantifier: &str) -> Compiled<SqlNumber> {
        const ROW_DIGITS: u32 = 12;
        let term = self.all_aligned(vec![term], ROW_DIGITS)?.remove(0);
        let digits = term.digits.map(|it| Digits { whole: it.whole + ROW_DIGITS, ..it });
        let term = if self.dialect.max_digits().is_some() { self.as_decimal(term) } else { term };
        let sum = term
            .value
            .map(|value| self.dialect.cast_to_decimal(&format!("sum({quantifier}{value})"), digits));
        Ok(SqlNumber::decimal(sum, digits))
    }
}
