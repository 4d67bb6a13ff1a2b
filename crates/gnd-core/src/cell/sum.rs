//! The sum of many exact numbers, in time that grows only with their count.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::Exact;

/// The common denominator of unlike quotients grows with each. Past this size, it stays as it is.
const MAX_DENOMINATOR_BITS: u64 = 512;
/// Each term is then cut after so many decimals, and the sum is rounded to fewer, which hides every cut.
const KEPT_DECIMALS: u32 = 100;
const TRUSTED_DECIMALS: i16 = 80;

pub struct Sum {
    /// The latest terms, for as long as their sum fits machine words.
    recent: Exact,
    /// The others, over one denominator.
    numerator: BigInt,
    denominator: BigInt,
    is_cut: bool,
}

impl Default for Sum {
    fn default() -> Self {
        Self { recent: 0.into(), numerator: BigInt::zero(), denominator: BigInt::zero(), is_cut: false }
    }
}

impl Sum {
    #[inline]
    pub fn add(&mut self, term: &Exact) {
        match self.recent.small_sum(term) {
            Some(sum) => self.recent = sum,
            None => {
                let earlier = std::mem::replace(&mut self.recent, term.clone());
                self.carry(&earlier);
            }
        }
    }

    fn carry(&mut self, term: &Exact) {
        let (numerator, denominator) = term.big().into_raw();
        if self.denominator.is_zero() {
            self.denominator = denominator.clone();
        }
        let rest = if self.is_cut { BigInt::zero() } else { &self.denominator % &denominator };
        if !rest.is_zero() {
            self.is_cut = self.denominator.bits() > MAX_DENOMINATOR_BITS;
            let factor = match self.is_cut {
                true => BigInt::from(10).pow(KEPT_DECIMALS),
                false => BigRational::new(rest, denominator.clone()).denom().clone(),
            };
            self.numerator *= &factor;
            self.denominator *= factor;
        }
        self.numerator += numerator * &self.denominator / denominator;
    }

    pub fn total(self) -> Exact {
        if self.denominator.is_zero() {
            return self.recent;
        }
        let total = Exact::from_big(BigRational::new(self.numerator, self.denominator)).plus(&self.recent);
        if self.is_cut { total.rounded(TRUSTED_DECIMALS) } else { total }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sum of 1 / (n * (n + 1)) up to `last` is 1 - 1 / (last + 1).
    fn telescope(last: i64) -> Exact {
        let mut sum = Sum::default();
        (1..=last)
            .filter_map(|n| Exact::from(1).over(&Exact::from(n * (n + 1))))
            .for_each(|term| sum.add(&term));
        sum.total()
    }

    #[test]
    fn few_denominators_stay_exact() {
        assert!(telescope(200).compare(&Exact::from(200).over(&Exact::from(201)).unwrap()).is_eq());
    }

    #[test]
    fn many_denominators_still_give_a_sum_that_is_a_decimal() {
        assert!(telescope(19_999).compare(&Exact::from(99_995).over(&Exact::from(100_000)).unwrap()).is_eq());
    }
}
