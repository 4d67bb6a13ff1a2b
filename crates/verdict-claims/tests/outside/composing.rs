//! `verdict` beside other test libraries. `tests/outside/main.rs` runs these, and those of `doomed` must fail.

use googletest::prelude::{eq, expect_that, gtest};
use proptest::prelude::{ProptestConfig, prop_assume, proptest};
use rstest::{fixture, rstest};
use verdict::Verdict;

#[fixture]
fn limit() -> u8 {
    9
}

/// The same inputs on each run, and no file of failures.
fn seeded() -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

mod spared {
    use super::*;

    #[verdict::test]
    #[rstest]
    #[case(1)]
    #[case(2)]
    fn with_cases_and_a_fixture(v: &Verdict, #[case] number: u8, limit: u8) {
        v.p("it is below the limit", number < limit);
    }

    #[rstest]
    #[case(1)]
    #[verdict::test]
    fn with_rstest_first(#[ignore] v: &Verdict, #[case] number: u8, limit: u8) {
        v.p("it is below the limit", number < limit);
    }

    #[verdict::test]
    #[gtest]
    fn with_matchers(v: &Verdict) {
        expect_that!(limit(), eq(9));
        v.p("it is odd", limit() % 2 == 1);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn with_assumptions(number in 0..100_u8) {
            verdict::scope(|v| {
                prop_assume!(number % 2 == 0);
                v.p_eq("halving loses nothing", number / 2 * 2, number);
                Ok(())
            })?;
        }
    }
}

mod doomed {
    use super::*;

    #[verdict::test]
    #[rstest]
    #[case(1)]
    #[case(20)]
    fn in_one_case(v: &Verdict, #[case] number: u8, limit: u8) {
        v.p("it is below the limit", number < limit);
    }

    #[verdict::test]
    #[gtest]
    fn by_a_matcher(v: &Verdict) {
        expect_that!(limit(), eq(8));
        v.p("it is odd", limit() % 2 == 1);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn from_some_input_on(number in 0..1000_u16) {
            verdict::scope(|v| v.detail(|| number).p("it is small", number < 37));
        }
    }
}
