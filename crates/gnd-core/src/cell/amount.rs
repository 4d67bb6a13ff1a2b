//! Numbers as they are written for people: with marks between thousands, a currency or a unit.

use super::Decimal;

const CURRENCY_SIGNS: &str = "$€£¥₹₩₽₺₪₫฿₴₦₱￥";
const CURRENCY_CODES: [&str; 31] = [
    "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "HKD", "SGD", "INR", "KRW", "SEK", "NOK",
    "DKK", "PLN", "CZK", "HUF", "RON", "BRL", "MXN", "ZAR", "TRY", "RUB", "ILS", "AED", "Rs", "kr", "zł",
    "Kč",
];
const UNITS: [&str; 47] = [
    "k", "K", "m", "M", "bn", "mg", "g", "kg", "t", "lb", "lbs", "fl", "oz", "mm", "cm", "km", "mi", "ft",
    "in", "ml", "l", "L", "kB", "KB", "MB", "GB", "TB", "kb", "mb", "gb", "tb", "KiB", "MiB", "GiB", "TiB",
    "Ki", "Mi", "Gi", "W", "kW", "MW", "kWh", "MWh", "px", "thousand", "million", "billion",
];
const LONGEST_UNIT: usize = 16;

/// What stands before the decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    pub fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount<'a> {
    is_negative: bool,
    /// With their marks.
    digits: &'a str,
    /// Empty for a bare number.
    pub unit: &'a str,
}

impl<'a> Amount<'a> {
    /// Splits `1.234,5`, `-$20.00`, `(20.00)`, `USD 20`, `20%` or `20 kg`. It has a reading under some [`Mark`].
    pub fn of(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let first = text.find(|c: char| c.is_ascii_digit())?;
        let start = if text[..first].ends_with('.') { first - 1 } else { first };
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let (before, digits, after) = (&text[..start], &text[start..end], &text[end..]);
        if before.len() + after.len() > LONGEST_UNIT || digits.contains(char::is_alphabetic) {
            return None;
        }
        // Accountants put a loss in brackets, and some programs put the minus last.
        let bracketed = before.strip_prefix('(').zip(after.strip_suffix(')'));
        let (before, after) = bracketed.unwrap_or((before, after));
        let minuses =
            before.matches(['-', '−']).count() + usize::from(after == "-") + usize::from(bracketed.is_some());
        let currency = before.trim_matches(['-', '−', '+']).trim();
        let suffix = if after == "-" { "" } else { after.trim() };
        let unit = match (currency, suffix) {
            ("", unit)
                if unit.chars().all(|c| c.is_alphabetic() || "%‰°/²³".contains(c)) || is_currency(unit) =>
            {
                unit
            }
            (unit, "") if is_currency(unit) => unit,
            _ => return None,
        };
        let amount = Self { is_negative: minuses == 1, digits, unit };
        (minuses <= 1 && Mark::BOTH.iter().any(|&mark| amount.read(mark).is_some())).then_some(amount)
    }

    /// Its number, if `mark` stands before the decimals.
    pub fn read(&self, mark: Mark) -> Option<Decimal> {
        // Four dotted groups are a network address.
        if self.digits.matches('.').count() == 3 && !self.digits.contains(',') {
            return None;
        }
        let sign = if self.is_negative { "-" } else { "" };
        Decimal::grouped(&[sign, self.digits].concat(), mark.byte().into(), true)
    }

    /// Whether its number depends on the decimal mark, or shows which that is.
    pub fn has_marks(&self) -> bool {
        self.digits.contains(['.', ','])
    }

    /// Whether the unit says only what the number counts, so that the number can be used without it.
    pub fn is_money(&self) -> bool {
        is_currency(self.unit)
    }

    /// Whether it is surely a quantity, and no code or name such as `12B` or `3 Musketeers`.
    pub fn is_certain(&self) -> bool {
        UNITS.contains(&self.unit) || !self.unit.starts_with(char::is_alphabetic) || self.is_money()
    }

    /// The same amount with `number`, in a spelling that only a decimal point can read.
    pub fn respelt(&self, number: &Decimal) -> String {
        let plain = number.to_string();
        let decimals = if plain.contains('.') { "0000" } else { "" };
        [&plain, decimals, self.unit].concat()
    }
}

pub fn is_a_currency_sign(sign: char) -> bool {
    CURRENCY_SIGNS.contains(sign)
}

pub(super) fn is_a_unit(word: &str) -> bool {
    UNITS.contains(&word) || CURRENCY_CODES.contains(&word)
}

fn is_currency(unit: &str) -> bool {
    let sign = unit.trim_start_matches(|c: char| c.is_ascii_uppercase());
    CURRENCY_CODES.contains(&unit) || sign.chars().count() == 1 && CURRENCY_SIGNS.contains(sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(text: &str) -> String {
        let Some(amount) = Amount::of(text) else { return "none".into() };
        let [point, comma] = Mark::BOTH.map(|mark| amount.read(mark).map_or("_".into(), |it| it.to_string()));
        format!("{point} {comma} {}", amount.unit).trim().into()
    }

    #[test]
    fn marks_give_one_reading_or_two() {
        let texts = ["6,718", "1.200", "1,234,567", "10.200,5", "2,5", "0,125", "12,34,567", "1 234"];
        let read = "6718 6.718|1.2 1200|1234567 _|_ 10200.5|_ 2.5|_ 0.125|1234567 _|1234 1234";
        assert_eq!(texts.map(readings).join("|"), read);
    }

    #[test]
    fn a_sign_and_a_unit_may_stand_on_either_side() {
        let texts = ["-$20.50", "$-20.50", "(US$20.50)", "20,50 €", "USD 20", "20.5-", "20%", "9 kg"];
        let read = "-20.5 _ $|-20.5 _ $|-20.5 _ US$|_ 20.5 €|20 20 USD|-20.5 _|20 20 %|9 9 kg";
        assert_eq!(texts.map(readings).join("|"), read);
    }

    #[test]
    fn codes_addresses_and_dates_are_none() {
        let texts =
            ["A12", "ABC 12", "10.100.200.250", "1.2.10", "2026-01-31", "--1", "12 Main St", "1a2", "5."];
        assert_eq!(texts.map(readings), texts.map(|_| "none"));
    }
}
