use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};

/// Every integer of at most this magnitude is an exact `f64`.
const EXACT_INTEGERS: u64 = 1 << 53;

/// A finite number, identified by its value: `1`, `1.0` and `1e0` are the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    /// The bits of a finite `f64` that is not negative zero.
    Float(u64),
    /// A value that no `f64` holds exactly.
    Wide(Box<BigRational>),
    /// A [long decimal](crate::cell::Decimal::Long), which is never parsed only to be shown.
    Spelt(Box<str>),
}

impl Number {
    /// `None` for NaN and the infinities.
    #[inline]
    pub fn from_f64(float: f64) -> Option<Self> {
        float.is_finite().then(|| Self::finite(float))
    }

    #[inline]
    pub(crate) fn finite(float: f64) -> Self {
        // Adding zero turns -0.0 into 0.0.
        Self(Repr::Float((float + 0.0).to_bits()))
    }

    pub(crate) fn spelt(spelling: &str) -> Self {
        Self(Repr::Spelt(spelling.into()))
    }

    pub fn from_ratio(ratio: BigRational) -> Self {
        match ratio.to_f64() {
            Some(float) if BigRational::from_float(float).as_ref() == Some(&ratio) => Self::finite(float),
            _ => Self(Repr::Wide(Box::new(ratio))),
        }
    }

    /// The value, if an `f64` holds it exactly.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match self.0 {
            Repr::Float(bits) => Some(f64::from_bits(bits)),
            Repr::Wide(_) | Repr::Spelt(_) => None,
        }
    }

    /// The nearest `f64`, or `None` if that overflows.
    pub fn nearest_f64(&self) -> Option<f64> {
        match &self.0 {
            Repr::Float(bits) => Some(f64::from_bits(*bits)),
            Repr::Wide(ratio) => ratio.to_f64(),
            Repr::Spelt(spelling) => spelling.parse().ok(),
        }
        .filter(|float| float.is_finite())
    }

    pub fn to_ratio(&self) -> BigRational {
        match &self.0 {
            Repr::Float(bits) => {
                BigRational::from_float(f64::from_bits(*bits)).unwrap_or_else(BigRational::zero)
            }
            Repr::Wide(ratio) => (**ratio).clone(),
            Repr::Spelt(spelling) => ratio_of(spelling),
        }
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Float(bits) => f64::from_bits(*bits).fract() == 0.0,
            Repr::Wide(ratio) => ratio.is_integer(),
            Repr::Spelt(spelling) => !spelling.contains('.'),
        }
    }
}

impl From<i64> for Number {
    #[inline]
    fn from(integer: i64) -> Self {
        if integer.unsigned_abs() <= EXACT_INTEGERS {
            Self::finite(integer as f64)
        } else {
            BigInt::from(integer).into()
        }
    }
}

impl From<BigInt> for Number {
    fn from(integer: BigInt) -> Self {
        let significant_bits = integer.bits() - integer.trailing_zeros().unwrap_or(0);
        match integer.to_f64() {
            Some(float) if significant_bits <= 53 && float.is_finite() => Self::finite(float),
            _ => Self(Repr::Wide(Box::new(BigRational::from_integer(integer)))),
        }
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Float(left), Repr::Float(right)) => {
                f64::from_bits(*left).total_cmp(&f64::from_bits(*right))
            }
            (Repr::Spelt(left), Repr::Spelt(right)) => compare_spellings(left, right),
            (Repr::Spelt(left), Repr::Float(right)) => {
                compare_spellings(left, &f64::from_bits(*right).to_string())
            }
            (Repr::Float(_), Repr::Spelt(_)) => other.cmp(self).reverse(),
            _ => self.to_ratio().cmp(&other.to_ratio()),
        }
    }
}

/// Orders two shortest plain spellings.
fn compare_spellings(left: &str, right: &str) -> Ordering {
    let size = |spelling| (str::find(spelling, '.').unwrap_or(spelling.len()), spelling);
    match (left.strip_prefix('-'), right.strip_prefix('-')) {
        (None, None) => size(left).cmp(&size(right)),
        (Some(left), Some(right)) => size(right).cmp(&size(left)),
        (left, right) => right.is_some().cmp(&left.is_some()),
    }
}

/// The value of a plain spelling.
pub(crate) fn ratio_of(spelling: &str) -> BigRational {
    let (whole, fraction) = spelling.split_once('.').unwrap_or((spelling, ""));
    let digits = [whole, fraction].concat().parse().unwrap_or_default();
    BigRational::new(digits, BigInt::from(10).pow(fraction.len() as u32))
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The one spelling of the value, which is also valid JSON.
impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Spelt(spelling) => out.write_str(spelling),
            Repr::Wide(ratio) if ratio.is_integer() => write!(out, "{}", ratio.numer()),
            Repr::Wide(ratio) => write!(out, "{:?}", ratio.to_f64().unwrap_or_default()),
            Repr::Float(bits) => {
                let float = f64::from_bits(*bits);
                if float.fract() != 0.0 {
                    return write!(out, "{float:?}");
                }
                if float.abs() < 1e18 {
                    return write!(out, "{}", float as i64);
                }
                // `1e300` was typed as a float; a long run of digits was typed as an integer, and keeps them.
                let short = format!("{float:e}");
                if short.len() <= 15 { out.write_str(&short) } else { write!(out, "{float:.0}") }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn float(value: f64) -> Number {
        Number::from_f64(value).unwrap()
    }

    #[test]
    fn one_value_has_one_representation() {
        assert_eq!(float(1.0), Number::from(1));
        assert_eq!(float(-0.0), Number::from(0));
        assert_eq!(float(2f64.powi(60)), Number::from(1 << 60));
        assert_eq!(Number::from_ratio(BigRational::new(1.into(), 4.into())), float(0.25));
    }

    #[test]
    fn integers_past_a_float_stay_exact() {
        let odd = Number::from((1 << 53) + 1);
        assert!(odd > float(2f64.powi(53)));
        assert!(odd < Number::from((1 << 53) + 2));
        assert_eq!(odd.to_string(), "9007199254740993");
    }

    #[test]
    fn spelling_is_short_and_loses_no_digit() {
        let spelt = [float(2.0), float(0.1), float(1e-9), float(1e300), float(2f64.powi(70))];
        assert_eq!(spelt.map(|n| n.to_string()), ["2", "0.1", "1e-9", "1e300", "1180591620717411303424"]);
    }
}
