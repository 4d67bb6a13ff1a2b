//! A sum with two backends.

pub const BACKEND: &str = if cfg!(feature = "wide") { "wide" } else { "scalar" };
/// How many numbers are added in one step.
pub const LANES: usize = if cfg!(feature = "wide") { 4 } else { 1 };

pub fn sum(numbers: &[u32]) -> u64 {
    numbers.chunks(LANES).map(|step| step.iter().map(|&number| u64::from(number)).sum::<u64>()).sum()
}
