//! The functions of terms. The first six are exact; the rest round their arguments to `f64` first.

use gnd_core::Number;
use gnd_core::calendar::LAST_DAY;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::Reason;

/// The widest numerator or denominator of an exact result.
const MAX_BITS: u64 = 65_536;
const EARTH_RADIUS_KM: f64 = 6371.0088;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Add,
    Sub,
    Mul,
    Neg,
    Abs,
    /// Has the sign of the divisor.
    Mod,
    Div,
    Sqrt,
    /// To a number of decimal places, ties to even.
    Round,
    Floor,
    Ceil,
    Haversine,
    /// The number of a date's day, which is what the next two take and give.
    Day,
    DateAdd,
    DateSub,
}

impl Function {
    /// Whether some numbers have no result.
    pub fn is_partial(self) -> bool {
        !matches!(self, Self::Add | Self::Sub | Self::Neg | Self::Abs)
    }

    pub(crate) fn apply(self, arguments: &[Number]) -> Result<Number, Reason> {
        if let Some(result) = self.exact_in_floats(arguments).and_then(Number::from_f64) {
            return Ok(result);
        }
        match (self, arguments) {
            (Self::Add, [a, b]) => exact(a.to_ratio() + b.to_ratio()),
            (Self::Sub, [a, b]) => exact(a.to_ratio() - b.to_ratio()),
            (Self::Mul, [a, b]) => exact(a.to_ratio() * b.to_ratio()),
            (Self::Neg, [a]) => exact(-a.to_ratio()),
            (Self::Abs, [a]) => exact(a.to_ratio().abs()),
            (Self::Mod, [a, b]) => match (a.to_ratio(), b.to_ratio()) {
                (_, b) if b.is_zero() => Err(Reason::ModuloZero),
                (a, b) => exact(&a - (&a / &b).floor() * b),
            },
            (Self::DateAdd, [day, days]) => in_the_calendar(float(day)? + float(days)?),
            (Self::DateSub, [day, days]) => in_the_calendar(float(day)? - float(days)?),
            (Self::Round, [a, places]) => finite(round(float(a)?, places)),
            (Self::Div, [a, b]) => match (float(a)?, float(b)?) {
                (_, 0.0) => Err(Reason::DivisionByZero),
                (a, b) => finite(a / b),
            },
            (Self::Sqrt, [a]) if float(a)? < 0.0 => Err(Reason::NegativeSquareRoot),
            (Self::Sqrt, [a]) => finite(float(a)?.sqrt()),
            (Self::Floor, [a]) => finite(float(a)?.floor()),
            (Self::Ceil, [a]) => finite(float(a)?.ceil()),
            (Self::Haversine, [a, b, c, d]) => {
                finite(haversine([float(a)?, float(b)?], [float(c)?, float(d)?])?)
            }
            _ => Err(Reason::ValuesNotComparable),
        }
    }

    /// The result of an exact function, where machine arithmetic provably loses nothing.
    fn exact_in_floats(self, arguments: &[Number]) -> Option<f64> {
        let a = arguments.first()?.as_f64()?;
        let b = || arguments.get(1)?.as_f64();
        let sum = |b: f64| Some(a + b).filter(|sum| sum - a == b && sum - b == a);
        let small_integer = |x: f64| (x.fract() == 0.0 && x.abs() < 2f64.powi(53)).then_some(x as i64);
        match self {
            Self::Add => sum(b()?),
            Self::Sub => sum(-b()?),
            Self::Neg => Some(-a),
            Self::Abs => Some(a.abs()),
            // The fused error term is exact unless it underflows.
            Self::Mul => b()
                .filter(|&b| a == 0.0 || b == 0.0 || (a * b).abs() > 1e-250 && a.mul_add(b, -a * b) == 0.0)
                .map(|b| a * b),
            Self::Mod => {
                let (a, b) = (small_integer(a)?, small_integer(b()?)?);
                Some(((a.checked_rem(b)? + b) % b) as f64)
            }
            _ => None,
        }
    }
}

fn in_the_calendar(day: f64) -> Result<Number, Reason> {
    if (0.0..=LAST_DAY as f64).contains(&day) { finite(day) } else { Err(Reason::DateOutOfRange) }
}

fn exact(ratio: BigRational) -> Result<Number, Reason> {
    let fits = ratio.numer().bits().max(ratio.denom().bits()) <= MAX_BITS;
    if fits { Ok(Number::from_ratio(ratio)) } else { Err(Reason::ValueTooWide) }
}

fn float(number: &Number) -> Result<f64, Reason> {
    number.nearest_f64().ok_or(Reason::FloatOverflow)
}

fn finite(float: f64) -> Result<Number, Reason> {
    Number::from_f64(float).ok_or(Reason::FloatOverflow)
}

/// Rounds the exact binary value, so `round(2.675, 2)` is 2.67.
fn round(float: f64, places: &Number) -> f64 {
    // No float has a digit that matters beyond these places.
    let places =
        places.clamp(&Number::from(-400), &Number::from(400)).nearest_f64().unwrap_or_default() as i32;
    let Some(ratio) = BigRational::from_float(float).filter(|_| places != 0) else {
        return float.round_ties_even();
    };
    let scale = BigRational::from_integer(10.into()).pow(places);
    let scaled = ratio * &scale;
    let below = scaled.floor().to_integer();
    let twice_the_rest = (scaled - &below) * BigInt::from(2);
    let up = match twice_the_rest.numer().cmp(twice_the_rest.denom()) {
        std::cmp::Ordering::Equal => below.bit(0),
        other => other.is_gt(),
    };
    (BigRational::from_integer(below + u8::from(up)) / scale).to_f64().unwrap_or(f64::INFINITY)
}

/// The great-circle distance in kilometres between two `[latitude, longitude]` points.
fn haversine(from: [f64; 2], to: [f64; 2]) -> Result<f64, Reason> {
    if [from, to].iter().any(|[latitude, longitude]| latitude.abs() > 90.0 || longitude.abs() > 180.0) {
        return Err(Reason::CoordinateRange);
    }
    let half_versine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let across = from[0].to_radians().cos() * to[0].to_radians().cos() * half_versine(to[1] - from[1]);
    Ok(2.0 * EARTH_RADIUS_KM * (half_versine(to[0] - from[0]) + across).min(1.0).sqrt().asin())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(function: Function, arguments: &[f64]) -> Result<Number, Reason> {
        function.apply(&arguments.iter().map(|&x| Number::from_f64(x).unwrap()).collect::<Vec<_>>())
    }

    #[test]
    fn the_fast_path_agrees_with_rationals() {
        let floats =
            [0.0, 1.0, -3.0, 0.1, 0.2, 0.5, 1e16, 9007199254740991.0, 1e-200, 5e-324, 1.7e308, -1e300];
        for (a, b) in floats.iter().flat_map(|&a| floats.map(|b| (a, b))) {
            let (x, y) = (BigRational::from_float(a).unwrap(), BigRational::from_float(b).unwrap());
            for (function, want) in
                [(Function::Add, &x + &y), (Function::Sub, &x - &y), (Function::Mul, &x * &y)]
            {
                assert_eq!(apply(function, &[a, b]), Ok(Number::from_ratio(want)), "{function:?}({a}, {b})");
            }
        }
    }

    #[test]
    fn mod_takes_the_sign_of_the_divisor() {
        assert_eq!(apply(Function::Mod, &[-1.0, 30.0]), Ok(29.into()));
        assert_eq!(apply(Function::Mod, &[1.0, -30.0]), Ok((-29).into()));
        assert_eq!(apply(Function::Mod, &[-1e17, 7.0]), Ok(2.into()));
    }

    #[test]
    fn round_goes_by_the_binary_value_and_ties_to_even() {
        let cases = [
            (2.675, 2.0, 2.67),
            (0.125, 2.0, 0.12),
            (-0.375, 2.0, -0.38),
            (2.5, 0.0, 2.0),
            (25.0, -1.0, 20.0),
        ];
        for (float, places, want) in cases {
            assert_eq!(apply(Function::Round, &[float, places]), finite(want));
        }
    }

    #[test]
    fn each_undefined_case_has_its_reason() {
        assert_eq!(apply(Function::Mod, &[1.0, 0.0]), Err(Reason::ModuloZero));
        assert_eq!(apply(Function::Div, &[1.0, 0.0]), Err(Reason::DivisionByZero));
        assert_eq!(apply(Function::Div, &[1e300, 1e-300]), Err(Reason::FloatOverflow));
        assert_eq!(apply(Function::Sqrt, &[-1.0]), Err(Reason::NegativeSquareRoot));
        assert_eq!(apply(Function::Haversine, &[91.0, 0.0, 0.0, 0.0]), Err(Reason::CoordinateRange));
        let wide = Number::from(BigInt::from(3).pow(30_000));
        assert_eq!(Function::Mul.apply(&[wide.clone(), wide]), Err(Reason::ValueTooWide));
    }
}
