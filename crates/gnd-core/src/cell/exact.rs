//! Arithmetic on decimals that never rounds.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};

use super::Decimal;
use super::decimal::POWERS_OF_TEN;

/// Parsing and multiplying are quadratic in the digits.
const MAX_DIGITS: usize = 10_000;
/// How many decimals of a fraction such as 1/3 are spelt.
const SPELT_DECIMALS: u32 = 40;

#[derive(Clone, Debug)]
pub struct Exact(ExactRepr);

#[derive(Clone, Debug)]
enum ExactRepr {
    /// A numerator and a positive denominator, not always in lowest terms.
    Small(i64, i64),
    Big(Box<BigRational>),
}

impl From<i64> for Exact {
    fn from(integer: i64) -> Self {
        Self(ExactRepr::Small(integer, 1))
    }
}

impl Exact {
    /// `None` for a number with too many digits to compute with.
    #[inline]
    pub fn new(decimal: &Decimal) -> Option<Self> {
        Self::of_few_digits(decimal).or_else(|| {
            let spelling = decimal.to_string();
            (spelling.len() <= MAX_DIGITS).then(|| Self::from_big(crate::number::ratio_of(&spelling)))
        })
    }

    /// `None` if it has over 15 digits, or decimals.
    #[inline]
    pub fn of_few_digits(decimal: &Decimal) -> Option<Self> {
        let Decimal::Short(float) = *decimal else { return None };
        POWERS_OF_TEN.into_iter().find_map(|power| {
            let scaled = (float * power + 0.5f64.copysign(float)) as i64;
            let is_exact = scaled.unsigned_abs() < 10u64.pow(15) && scaled as f64 / power == float;
            is_exact.then_some(Self(ExactRepr::Small(scaled, power as i64)))
        })
    }

    /// The sum, if it and both its parts fit machine words.
    #[inline]
    pub(super) fn small_sum(&self, other: &Self) -> Option<Self> {
        self.small(other, small_sum)
    }

    pub(super) fn from_big(ratio: BigRational) -> Self {
        Self(match (ratio.numer().to_i64(), ratio.denom().to_i64()) {
            (Some(numerator), Some(denominator)) => ExactRepr::Small(numerator, denominator),
            _ => ExactRepr::Big(Box::new(ratio)),
        })
    }

    pub(super) fn big(&self) -> BigRational {
        match &self.0 {
            ExactRepr::Small(numerator, denominator) => {
                BigRational::new((*numerator).into(), (*denominator).into())
            }
            ExactRepr::Big(ratio) => (**ratio).clone(),
        }
    }

    /// `operate` gets both numerators and denominators, and gives those of the result.
    #[inline]
    fn small(&self, other: &Self, operate: impl Fn([i128; 4]) -> (i128, i128)) -> Option<Self> {
        let (&ExactRepr::Small(a, b), &ExactRepr::Small(c, d)) = (&self.0, &other.0) else { return None };
        let (numerator, denominator) = operate([a, b, c, d].map(i128::from));
        Some(Self(ExactRepr::Small(numerator.try_into().ok()?, denominator.try_into().ok()?)))
    }

    #[inline]
    fn combine(
        &self,
        other: &Self,
        small: impl Fn([i128; 4]) -> (i128, i128),
        big: impl Fn(BigRational, BigRational) -> BigRational,
    ) -> Self {
        self.small(other, small).unwrap_or_else(|| Self::from_big(big(self.big(), other.big())))
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, small_sum, |left, right| left + right)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.combine(other, |[a, b, c, d]| (a * c, b * d), |left, right| left * right)
    }

    pub fn negated(&self) -> Self {
        self.times(&Self::from(-1))
    }

    /// `None` for a division by zero.
    pub fn over(&self, other: &Self) -> Option<Self> {
        let small = |[a, b, c, d]: [i128; 4]| (a * d * c.signum(), b * c.abs());
        (!other.is_zero()).then(|| self.combine(other, small, |left, right| left / right))
    }

    /// With the sign of the dividend, as in SQL. `None` for a division by zero.
    pub fn remainder(&self, other: &Self) -> Option<Self> {
        let small = |[a, b, c, d]: [i128; 4]| ((a * d) % (c * b), b * d);
        (!other.is_zero()).then(|| self.combine(other, small, |left, right| left % right))
    }

    fn is_zero(&self) -> bool {
        matches!(self.0, ExactRepr::Small(0, _))
    }

    /// Halves go away from zero, as in SQL.
    pub fn rounded(&self, decimals: i16) -> Self {
        let unit = Self::from_big(BigRational::from_integer(10.into()).pow(-i32::from(decimals)));
        let small = |[a, b, c, d]: [i128; 4]| {
            let (numerator, denominator) = (a * d, b * c);
            let is_half = (numerator % denominator).abs() >= (denominator + 1) / 2;
            (numerator / denominator + if is_half { numerator.signum() } else { 0 }, 1)
        };
        self.combine(&unit, small, |number, unit| (number / unit).round()).times(&unit)
    }

    /// The value, if it is a whole number that fits.
    pub fn to_integer(&self) -> Option<i64> {
        match self.0 {
            ExactRepr::Small(numerator, denominator) if numerator % denominator == 0 => {
                Some(numerator / denominator)
            }
            _ => None,
        }
    }

    pub fn to_decimal(&self) -> Decimal {
        let ratio = self.big();
        if ratio.is_integer() {
            return Decimal::scaled(ratio.is_negative(), &ratio.numer().abs().to_string(), 0);
        }
        let scaled = (ratio.abs() * BigInt::from(10).pow(SPELT_DECIMALS)).round();
        Decimal::scaled(ratio.is_negative(), &scaled.numer().to_string(), SPELT_DECIMALS.into())
    }

    /// Its numerator and its denominator.
    pub fn to_ratio(&self) -> [Decimal; 2] {
        let (numerator, denominator) = self.big().into_raw();
        [numerator, denominator].map(|part| Self::from_big(part.into()).to_decimal())
    }

    /// The nearest double.
    pub fn to_float(&self) -> f64 {
        self.big().to_f64().unwrap_or(f64::NAN)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (&ExactRepr::Small(a, b), &ExactRepr::Small(c, d)) => {
                (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b)))
            }
            _ => self.big().cmp(&other.big()),
        }
    }
}

/// Powers of ten divide each other, so a long sum keeps a small denominator.
#[inline]
fn small_sum([a, b, c, d]: [i128; 4]) -> (i128, i128) {
    match (b as i64, d as i64) {
        (left, right) if left % right == 0 => (a + c * i128::from(left / right), b),
        (left, right) if right % left == 0 => (a * i128::from(right / left) + c, d),
        _ => (a * d + c * b, b * d),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(text: &str) -> Exact {
        Exact::new(&Decimal::loose(text).unwrap()).unwrap()
    }

    #[test]
    fn nothing_is_rounded_on_either_side_of_a_machine_word() {
        let results = [
            exact("0.1").plus(&exact("0.2")),
            exact("1").over(&exact("-3")).unwrap().times(&exact("3")),
            exact("9223372036854775807").plus(&exact("0.5")),
            exact("0.30000000000000004").plus(&exact("0.3").negated()),
            exact("-7.5").remainder(&exact("2")).unwrap(),
            exact("1e30").remainder(&exact("7")).unwrap(),
        ];
        assert_eq!(
            results.map(|it| it.to_decimal().to_string()),
            ["0.3", "-1", "9223372036854775807.5", "0.00000000000000004", "-1.5", "1"]
        );
        assert!(exact("1").over(&exact("0.0")).is_none());
    }

    #[test]
    fn halves_round_away_from_zero() {
        let cases = [("2.5", 0), ("-2.5", 0), ("1.005", 2), ("1.004", 2), ("1250", -2), ("0.5", 30)];
        assert_eq!(
            cases.map(|(text, decimals)| exact(text).rounded(decimals).to_decimal().to_string()),
            ["3", "-3", "1.01", "1", "1300", "0.5"]
        );
    }
}
