//! Decimal numbers, each in exactly one form, so that equal numbers are equal values.

use std::borrow::Cow;
use std::fmt;

const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;
/// Every decimal of this many digits survives a trip through an `f64`.
const SAFE_DIGITS: usize = 15;
/// A larger exponent would spell out more digits than the cell is worth.
const MAX_EXPONENT: u32 = 1000;
pub(super) const POWERS_OF_TEN: [f64; SAFE_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

#[derive(Clone, Debug, PartialEq)]
pub enum Decimal {
    /// Stands for its own shortest spelling: this `0.1` is exactly a tenth. Below 2^53, and never negative zero.
    Short(f64),
    /// The shortest plain spelling of a number that no `Short` stands for.
    Long(String),
}

impl Decimal {
    /// Digits with an optional minus and point: no plus sign, no exponent, and no zero in front of another digit.
    #[inline]
    pub fn plain(text: &str) -> Option<Self> {
        Self::plain_with(text, b'.')
    }

    #[inline]
    pub fn plain_with(text: &str, point: u8) -> Option<Self> {
        let plain = Plain::read(text, point)?;
        let number = plain
            .short()
            .map_or_else(|| Self::from_digits(plain.negative, plain.whole(), plain.fraction()), Self::Short);
        Some(number)
    }

    /// The same, if it has few digits.
    #[inline(always)]
    pub fn short_plain(text: &str, point: u8) -> Option<f64> {
        Plain::read(text, point)?.short()
    }

    /// [`short_plain`](Self::short_plain) of the first `length` of `bytes`, read as one word. It leaves to that function
    /// a text with more than eight bytes after its sign, or with no digit before its point.
    #[inline(always)]
    pub fn tiny_plain(bytes: &[u8; 16], length: usize, point: u8) -> Option<f64> {
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        let negative = bytes[0] == b'-';
        let word = u64::from_le_bytes(*bytes[usize::from(negative)..].first_chunk()?) ^ (EACH_BYTE * 0x30);
        let blanks = 8usize.checked_sub(length.wrapping_sub(negative.into())).filter(|&blanks| blanks < 8)?;
        // The last digit goes to the highest byte, with zeros before the first.
        let mut digits = word << (8 * blanks);
        // The high bit of each byte that is no digit.
        let others = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        let at = others.trailing_zeros() as usize / 8;
        // A number starts with a digit, and with a zero only if that is all of its whole part.
        if at == blanks || word as u8 == 0 && at > blanks + 1 {
            return None;
        }
        if others != 0 {
            (others.is_power_of_two() && at < 7 && (digits >> (8 * at)) as u8 == point ^ 0x30)
                .then_some(())?;
            // The digits before the point move up into its place.
            digits = (digits & !(u64::MAX << (8 * at))) << 8 | digits & u64::MAX << (8 * at + 8);
        }
        // Each product joins neighbours: digits, then pairs, then fours.
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        let size = f64::from((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
            / POWERS_OF_TEN[7usize.saturating_sub(at)];
        Some(if negative { 0.0 - size } else { size })
    }

    /// The number whose shortest spelling this is: `2`, but not `2.0`.
    #[inline]
    pub fn shortest(text: &str) -> Option<Self> {
        let is_padded =
            || text.ends_with('0') && text.contains('.') || text.trim_start_matches('-').starts_with('.');
        Self::plain(text).filter(|_| text != "-0" && !is_padded())
    }

    /// Any unambiguous spelling: `007`, `+1e3`, `1,234.5`, `1 234`. Not `1,234`.
    pub fn loose(text: &str) -> Option<Self> {
        // Input methods for Chinese and Japanese type ASCII at twice its width.
        let narrow =
            |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - 0xFEE0) as u8) } else { c };
        let text: Cow<'_, str> =
            if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() };
        Self::plain(&text).or_else(|| Self::grouped(&text, '.', false))
    }

    /// A number with `point` before its decimals, and perhaps marks between its thousands. Unless the point
    /// `is_certain`, a lone mark that could be the point itself is not taken for one of those.
    pub fn grouped(text: &str, point: char, is_certain: bool) -> Option<Self> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
        let exponent = exponent.parse::<i32>().ok().filter(|it| it.unsigned_abs() <= MAX_EXPONENT)?;
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let mut joined = whole.to_owned();
        if let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) {
            let groups: Vec<&str> = whole.split(mark).collect();
            let inner = &groups[1..groups.len() - 1];
            // In India, only the last group has three digits.
            let is_even =
                [3, 2].iter().any(|&size| groups[0].len() <= size && inner.iter().all(|it| it.len() == size));
            let is_grouped = is_even
                && groups[0].starts_with(|c| c != '0')
                && groups[groups.len() - 1].len() == 3
                && (mark == ',' || inner.iter().all(|group| group.len() == 3));
            let is_ambiguous = ",.".contains(mark) && groups.len() == 2 && fraction.is_empty() && !is_certain;
            if !is_grouped || is_ambiguous || !",. '’\u{a0}\u{202f}".contains(mark) {
                return None;
            }
            joined = groups.concat();
        }
        if !is_digits(&joined) || !is_digits(fraction) || joined.len() + fraction.len() == 0 {
            return None;
        }
        let scale = fraction.len() as i64 - i64::from(exponent);
        Some(Self::scaled(text.starts_with(['-', '−']), &(joined + fraction), scale))
    }

    /// `digits` divided by ten to the power of `scale`.
    pub fn scaled(negative: bool, digits: &str, scale: i64) -> Self {
        match usize::try_from(scale) {
            Ok(scale) => {
                let padded = "0".repeat(scale.saturating_sub(digits.len())) + digits;
                let (whole, fraction) = padded.split_at(padded.len() - scale);
                Self::from_digits(negative, whole, fraction)
            }
            Err(_) => Self::from_digits(negative, &(digits.to_owned() + &"0".repeat(-scale as usize)), ""),
        }
    }

    fn from_digits(negative: bool, whole: &str, fraction: &str) -> Self {
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let sign = if negative && whole.len() + fraction.len() > 0 { "-" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        let spelling = [sign, if whole.is_empty() { "0" } else { whole }, point, fraction].concat();
        match spelling.parse::<f64>() {
            Ok(float) if float.abs() < EXACT_INTEGERS && float.to_string() == spelling => Self::Short(float),
            _ => Self::Long(spelling),
        }
    }

    /// The decimal that a finite float is written as.
    #[inline]
    pub fn from_float(float: f64) -> Self {
        if float.abs() < EXACT_INTEGERS { Self::Short(float + 0.0) } else { Self::Long(float.to_string()) }
    }

    #[inline]
    pub fn from_integer(integer: i128, scale: i32) -> Self {
        let long = || Self::scaled(integer < 0, &integer.unsigned_abs().to_string(), scale.into());
        Self::short_integer(integer, scale).map_or_else(long, Self::Short)
    }

    /// The same, if it has few digits.
    #[inline(always)]
    pub fn short_integer(integer: i128, scale: i32) -> Option<f64> {
        let small =
            i64::try_from(integer).ok().filter(|it| it.unsigned_abs() < 10u64.pow(SAFE_DIGITS as u32))?;
        Some(small as f64 / POWERS_OF_TEN.get(scale as usize)?)
    }

    /// Whether it has a fraction and over 15 digits, and is a double's shortest spelling. Nobody types such a number.
    pub fn is_double(&self) -> bool {
        let digits = |float: &f64| {
            format!("{float:e}").bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count()
        };
        matches!(self, Self::Short(float) if float.fract() != 0.0 && digits(float) > SAFE_DIGITS)
    }

    /// The nearest double.
    pub fn to_float(&self) -> f64 {
        match self {
            Self::Short(float) => *float,
            Self::Long(spelling) => spelling.parse().unwrap_or(f64::NAN),
        }
    }

    pub fn is_integer(&self) -> bool {
        match self {
            Self::Short(float) => float.fract() == 0.0,
            Self::Long(spelling) => !spelling.contains('.'),
        }
    }
}

/// The parts of a plain decimal.
struct Plain<'a> {
    negative: bool,
    digits: &'a [u8],
    /// How many digits stand before the point, and after it.
    whole: usize,
    decimals: usize,
    /// Of no use if there are many digits.
    mantissa: u64,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    fn read(text: &'a str, point: u8) -> Option<Self> {
        let negative = text.as_bytes().first() == Some(&b'-');
        let digits = &text.as_bytes()[usize::from(negative)..];
        let (mantissa, whole) = leading_digits(0, digits);
        let (mantissa, decimals) = match digits[whole..] {
            [] if whole > 0 => (mantissa, 0),
            [mark, ref fraction @ ..] if mark == point && !fraction.is_empty() => {
                Some(leading_digits(mantissa, fraction)).filter(|read| read.1 == fraction.len())?
            }
            _ => return None,
        };
        (whole <= 1 || digits[0] != b'0').then_some(Self { negative, digits, whole, decimals, mantissa })
    }

    #[inline(always)]
    fn short(&self) -> Option<f64> {
        let size = (self.whole + self.decimals <= SAFE_DIGITS)
            .then(|| self.mantissa as i64 as f64 / POWERS_OF_TEN[self.decimals])?;
        Some(if self.negative { 0.0 - size } else { size })
    }

    fn whole(&self) -> &'a str {
        str::from_utf8(&self.digits[..self.whole]).unwrap_or_default()
    }

    fn fraction(&self) -> &'a str {
        str::from_utf8(&self.digits[self.digits.len() - self.decimals..]).unwrap_or_default()
    }
}

/// `number` with the digits that `text` starts with after it, and how many those are.
#[inline(always)]
fn leading_digits(mut number: u64, text: &[u8]) -> (u64, usize) {
    for (at, byte) in text.iter().enumerate() {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            return (number, at);
        }
        number = number.wrapping_mul(10).wrapping_add(digit.into());
    }
    (number, text.len())
}

/// The shortest plain spelling.
impl fmt::Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Short(float) => write!(out, "{float}"),
            Self::Long(spelling) => out.write_str(spelling),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt<const N: usize>(read: fn(&str) -> Option<Decimal>, texts: [&str; N]) -> [String; N] {
        texts.map(|text| read(text).map_or("-".into(), |number| number.to_string()))
    }

    #[test]
    fn plain_decimals_have_one_form() {
        assert_eq!(
            spelt(Decimal::plain, ["2.50", "-0.0", ".5", "007", "1e3", "+1", "5.", "-", ""]),
            ["2.5", "0", "0.5", "-", "-", "-", "-", "-", "-"]
        );
        assert_eq!(Decimal::plain("0.10000000000000000000"), Some(Decimal::Short(0.1)));
        assert_eq!(Decimal::plain("0.30000000000000004"), Some(Decimal::from_float(0.1 + 0.2)));
        assert_eq!(Decimal::plain("100000000000000000000000"), Some(Decimal::from_float(1e23)));
        assert_eq!(Decimal::plain("9007199254740993.0"), Some(Decimal::from_integer((1 << 53) + 1, 0)));
        assert_ne!(Decimal::plain("0.10000000000000001"), Decimal::plain("0.1"));
        assert_eq!(Decimal::plain("-12.5"), Some(Decimal::from_integer(-1250, 2)));
    }

    #[verdict::test]
    fn a_tiny_number_read_at_once_is_the_number_read_by_digits(v: &verdict::Verdict) {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["0", "0", "1", "5", "9", "87", ".", ",", "-", "/", ":", "é", " "];
        let texts = (0..200_000).map(|_| {
            let kinds = if random.bool() { 7 } else { parts.len() };
            let text: String = (0..random.usize(..10)).map(|_| parts[random.usize(..kinds)]).collect();
            (text, parts[random.usize(..parts.len())], [b'.', b','][random.usize(..2)])
        });
        v.p_all("it is, whatever follows it", texts, |(text, after, point)| {
            let padded = format!("{text}{}", after.repeat(16));
            let tiny =
                padded.as_bytes().first_chunk().and_then(|it| Decimal::tiny_plain(it, text.len(), *point));
            let unsigned = text.strip_prefix('-').unwrap_or(text);
            let is_tiny = unsigned.len() <= 8 && !unsigned.starts_with(char::from(*point));
            tiny.map(f64::to_bits) == Decimal::short_plain(text, *point).filter(|_| is_tiny).map(f64::to_bits)
        });
    }

    #[test]
    fn only_the_shortest_spelling_makes_a_string_a_number() {
        assert_eq!(
            spelt(Decimal::shortest, ["20", "-0.5", "2.0", ".5", "-0"]),
            ["20", "-0.5", "-", "-", "-"]
        );
    }

    #[test]
    fn loose_spellings_are_read_unless_they_are_ambiguous() {
        assert_eq!(
            spelt(Decimal::loose, ["007", "+1.5E3", "25e-3", "1,234.5", "1,234,567", "1 234", "−2"]),
            ["7", "1500", "0.025", "1234.5", "1234567", "1234", "-2"]
        );
        assert_eq!(
            spelt(Decimal::loose, ["1,234", "2,5", "1e9999", "e3", ".", "1.2.3", "inf", "1é234"]),
            ["-"; 8]
        );
    }
}
