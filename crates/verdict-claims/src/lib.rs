//! Test claims that cannot pass by checking nothing.
//!
//! `assert!(xs.iter().all(..))` holds for an empty list, and a test that returns early is green. Here a claim about
//! every element needs an element, a skip leaves a record, and no failure can be swallowed or blessed into a golden.
//!
//! ```
//! use verdict::{Skip, Verdict};
//!
//! # let (ports, has_gpu) = (vec![80, 443], false);
//! verdict::scope(|v: &Verdict| {
//!     v.p_all("every port is in range", &ports, |&&port| port < 1024);
//!     v.gated(has_gpu, Skip::backend("cpu"), "the kernel is fused", true);
//! });
//! ```
//!
//! There are three ways in: the `#[verdict::test]` attribute, [`scope`] inside any test, and [`main`] for a binary.
//! Each hands out a [`Verdict`], on which the claims are methods. A false claim does not stop the test: it is
//! printed, and the test fails when it ends.

#![warn(missing_docs)]

mod case;
mod control;
mod diff;
mod early_exit;
mod entry;
mod float;
mod handle;
mod identity;
mod judgement;
mod lines;
mod macros;
mod options;
mod population;
mod quantified;
mod record;
mod running;
mod showing;
mod shown;
mod skip;
mod state;
mod tally;

pub use control::{control, control_refusal};
pub use entry::{main, scope};
pub use float::{Float, Floats};
pub use handle::Verdict;
pub use lines::teardown_line;
pub use options::Options;
pub use population::NoResultOrOption;
pub use skip::Skip;
/// Makes the claims in any function show their offenders, if those are `Debug`. `#[verdict::test]` does so by itself.
///
/// ```
/// #[derive(Debug)]
/// struct Row(u8);
///
/// #[verdict::show_values]
/// fn check(v: &verdict::Verdict, rows: &[Row]) {
///     v.p_all("each is positive", rows, |row| row.0 > 0);
/// }
/// verdict::scope(|v| check(v, &[Row(1)]));
/// ```
#[cfg(feature = "macros")]
pub use verdict_macros::show_values;
/// Makes a function that takes a [`&Verdict`](Verdict) into a test.
///
/// The test may return a `Result`. Other attributes, such as `#[ignore]` and `#[cfg]`, are kept. An `async` test also
/// needs its runtime's attribute, such as `#[tokio::test]`, before or after this one. Further arguments are left to an
/// attribute below it, such as `#[rstest]`.
///
/// A test may keep its `assert!`s. Where it does not skip, those that run after the gate evaluate the skip's label.
///
/// ```
/// use verdict::Verdict;
///
/// #[verdict::test]
/// fn parsing(v: &Verdict) -> Result<(), std::num::ParseIntError> {
///     v.p("a sign is allowed", "+7".parse::<u8>()? == 7);
///     Ok(())
/// }
/// ```
#[cfg(feature = "macros")]
pub use verdict_macros::test;

/// What a test needs to make claims, for a glob import.
///
/// ```
/// use verdict::claims::*;
///
/// verdict::scope(|v: &Verdict| pf!(v, "{} is even", 2, 2 % 2 == 0));
/// ```
pub mod claims {
    pub use crate::{Skip, Verdict, claimf, pf, pf_all2};
}

/// The guide's examples run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/verdict.md")]
struct Guide;

/// What the attributes expand to. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::running::{Returned, Running, finish_test, start_test};
    pub use crate::shown::{ByDebug, ByType, Probe};
    pub use crate::tally::Tally;
}
