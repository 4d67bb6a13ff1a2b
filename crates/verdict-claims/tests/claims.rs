//! What each claim accepts and refuses, and what it reads on the way.

// verdict: allow-file(constant-claim, mixed-dialect) the claims are what is tested here, so their values are given

use std::cell::{Cell, RefCell};

use verdict::claims::*;
use verdict::{control, control_refusal, scope};

const NOTHING: [i32; 0] = [];

fn positive(number: &i32) -> bool {
    *number > 0
}

#[test]
fn every_quantifier_refuses_an_empty_population() {
    let skip = Skip::backend("cpu");
    let failures = control_refusal(|v| {
        v.p_all("L", NOTHING, positive);
        v.p_alli("L", NOTHING, |_, _| true);
        v.p_none("L", NOTHING, positive);
        v.p_exists("L", NOTHING, positive);
        v.p_empty("L", NOTHING, NOTHING);
        v.p_all2("L", NOTHING, NOTHING, |_, _| true);
        pf_all2!(v, "{}", "L", NOTHING, NOTHING, |_, _| true);
        v.p_close("L", [0.0; 0], [0.0; 0], 1.0);
        v.p_pairwise_distinct("L", NOTHING, |_, _| false, i32::to_string);
        v.gated_all(true, &skip, "L", NOTHING, positive);
        v.gated_alli(true, &skip, "L", NOTHING, |_, _| true);
        v.gated_exists(true, &skip, "L", NOTHING, positive);
        v.min(3).p_all("L", NOTHING, positive);
    });
    assert_eq!(failures, ["L (empty): false"; 13]);
}

#[test]
fn one_offender_refutes_wherever_it_stands() {
    let failures = control(|v| {
        v.p_all("first", [-1, 1, 1], positive);
        v.p_all("last", [1, 1, -1], positive);
        v.min(2).p_all("past the floor", [1, 1, -1], positive);
        v.p_alli("indexed", [0, 1, 3], |index, &value| index == value);
        v.p_none("none", [-1, 1], positive);
        v.p_empty("empty", [1], [1]);
        v.p_all2("paired", [1, 2], [1, 3], |a, b| a == b);
        v.may_be_empty().p_all("allowed to be empty", [-1], positive);
    });
    let labels =
        ["first", "last", "past the floor", "indexed", "none", "empty", "paired", "allowed to be empty"];
    assert_eq!(failures, labels.map(|label| format!("{label}: false")));
}

#[test]
fn every_element_is_visited_in_order_after_a_refutation() {
    let seen = RefCell::new(Vec::new());
    let visit = |number: &i32| {
        seen.borrow_mut().push(*number);
        false
    };
    control(|v| {
        v.p_all("L", 1..=3, visit);
        v.min(2).p_alli("L", 4..=6, |index, number| visit(&(number + 10 * index as i32)));
        v.p_none("L", 7..=9, |number| !visit(number));
        v.p_all2("L", [10, 11], [0, 0], |got, _| visit(got));
    });
    assert_eq!(seen.take(), [1, 2, 3, 4, 15, 26, 7, 8, 9, 10, 11]);
}

#[test]
fn below_the_floor_no_predicate_runs() {
    let calls = Cell::new(0);
    let count = || calls.replace(calls.get() + 1) < 9;
    let failures = control_refusal(|v| {
        v.min(4).p_all("L", [1], |_| count());
        v.min(4).p_none("L", [1], |_| count());
        v.min(4).p_empty("L", [1], NOTHING);
        v.min(4).p_all2("L", [1], [1], |_, _| count());
        v.min(4).p_pairwise_distinct("L", [1], |_, _| count(), i32::to_string);
        pf_all2!(v.min(4), "L", [1], [1], |_, _| count());
    });
    assert_eq!((failures, calls.get()), (vec!["L (only 1 of 4): false".to_owned(); 6], 0));
}

#[test]
fn a_length_mismatch_comes_before_emptiness_and_the_floor() {
    let failures = control_refusal(|v| {
        v.p_all2("L", NOTHING, [1, 2], |_, _| true);
        v.min(9).p_all2("L", [1], NOTHING, |_, _| true);
        v.may_be_empty().p_all2("L", 0..12, 0..16, |_, _| true);
    });
    assert_eq!(
        failures,
        ["L (length 0 vs 2): false", "L (length 1 vs 0): false", "L (length 12 vs 16): false"]
    );
}

#[test]
fn exists_counts_witnesses_and_not_the_population() {
    let failures = control(|v| {
        v.min(2).p_exists("enough", [1, -1, 1], positive);
        v.min(2).p_exists("L", [1, -1], positive);
        v.min(2).p_exists("L", [-1], positive);
        v.p_exists("L", [-1], positive);
        v.min(1).p_exists("L", [-1], positive);
    });
    assert_eq!(
        failures,
        ["L (only 1 of 2 match): false", "L (only 0 of 2 match): false", "L: false", "L: false"]
    );
}

#[test]
fn distinctness_needs_two_and_names_the_least_pair() {
    let failures = control(|v| {
        v.p_pairwise_distinct("L", [1], |a, b| a == b, i32::to_string);
        v.min(1).p_pairwise_distinct("L", [1], |a, b| a == b, i32::to_string);
        v.p_pairwise_distinct("L", [11, 22, 32, 41, 51], |a, b| a % 10 == b % 10, i32::to_string);
    });
    assert_eq!(
        failures,
        ["L (only 1 of 2): false", "L (only 1 of 2): false", "L (collision: 11 = 41): false"]
    );
}

#[test]
fn only_may_be_empty_allows_an_empty_population() {
    let failures = control(|v| {
        v.min(0).p_all("L", [1], positive);
        v.min(2).p("L", true);
        v.may_be_empty().p_all("all", NOTHING, positive);
        v.may_be_empty().p_exists("exists", NOTHING, positive);
        v.may_be_empty().p_exists("L", [-1], positive);
        assert_eq!(v.passed_labels(), ["all"]);
    });
    let misuse = "L (min() needs a claim about a collection): false";
    let refused = "L (min(0) is refused: say may_be_empty()): false";
    assert_eq!(failures, [refused, misuse, "exists (empty): false", "L: false"]);
}

#[test]
fn close_names_the_worst_cell_and_never_accepts_nan() {
    let failures = control(|v| {
        v.p_close("at the tolerance", [1.5, f64::INFINITY], [1.0, f64::INFINITY], 0.5);
        v.p_close("L", [1.5f32, 5.0, 2.0], [1.0f32, 2.0, 3.0], 0.25);
        v.p_close("L", [9.0, -f64::NAN], [0.0, -f64::NAN], f64::MAX);
        v.p_close("L", [1.0], [1.0], f64::NAN);
        v.p_close("L", [1.0], [1.0, 2.0], 1.0);
    });
    let reasons = [
        "worst cell 1: got 5.0, want 2.0",
        "worst cell 1: got NaN, want NaN",
        "the tolerance NaN is not a finite number of 0 or more",
        "length 1 vs 2",
    ];
    assert_eq!(failures, reasons.map(|reason| format!("L ({reason}): false")));
}

#[test]
fn equality_closeness_and_assertions_take_single_values() {
    let failures = control(|v| {
        v.p_eq("equal", vec![1], [1]);
        v.p_ne("unequal", "a", "b");
        v.p_close("close", 0.1 + 0.2, 0.3, 1e-9);
        v.asserts("asserted", || assert!(positive(&1)));
        assert_eq!(v.passed_labels(), ["equal", "unequal", "close", "asserted"]);
        v.p_eq("L", 1, 2);
        v.p_ne("L", 1, 1);
        v.p_close("L", 1.0f32, 2.0f32, 0.5);
        assert_eq!(v.asserts("L", || Err::<(), _>("crashed")), Err("crashed"));
    });
    assert_eq!(
        failures,
        [
            "L: false",
            "L: false",
            "L (got 1.0, want 2.0): false",
            "L (left with the error \"crashed\"): false"
        ]
    );
}

#[test]
fn details_and_to_string_run_only_on_failure() {
    let skip = Skip::outside_sweep("a test of gates");
    let calls = Cell::new(0);
    let detail = || calls.replace(calls.get() + 1);
    scope(|v| {
        v.detail(detail).pass_fail("L", true);
        v.detail(detail).pass_fail_all2("L", [1], [1], |a, b| a == b);
        v.detail(detail).gated(true, &skip, "L", true);
        v.detail(detail).gated(false, &skip, "a closed gate", false);
        v.p_pairwise_distinct("L", [1, 2], |a, b| a == b, |_| detail());
    });
    assert_eq!(calls.get(), 0);
    let failures = control(|v| {
        v.detail(|| "got 3").gated(true, &skip, "L", false);
        v.detail(|| "got []").pass_fail_all2("L", NOTHING, NOTHING, |_, _| true);
        v.detail(|| "got [2]").pass_fail_all2("L", [2], [1], |a, b| a == b);
    });
    assert_eq!(failures, ["L (got 3): false", "L: FAIL (empty; got [])", "L: FAIL (got [2])"]);
}

#[test]
fn a_closed_gate_reads_nothing_and_prints_what_an_open_one_does() {
    struct Population<'a>(&'a Cell<usize>);
    impl IntoIterator for Population<'_> {
        type Item = i32;
        type IntoIter = std::ops::Range<i32>;

        fn into_iter(self) -> Self::IntoIter {
            self.0.set(self.0.get() + 1);
            1..2
        }
    }
    let run = |open: bool| {
        let (skip, reads) = (Skip::outside_sweep("a test of gates"), Cell::new(0));
        let read = || reads.replace(reads.get() + 1) < 9;
        scope(|v| {
            v.gated(open, &skip, "plain", open);
            v.gated_all(open, &skip, "all", Population(&reads), |_| read());
            v.gated_alli(open, &skip, "alli", Population(&reads), |_, _| read());
            v.gated_exists(open, &skip, "exists", Population(&reads), |_| read());
            (v.transcript(), v.passed_labels().len(), reads.get())
        })
    };
    let transcript = "plain: true\nall: true\nalli: true\nexists: true\n".to_owned();
    assert_eq!([run(true), run(false)], [(transcript.clone(), 4, 6), (transcript, 0, 0)]);
}

#[test]
fn the_state_follows_the_claims() {
    control(|v| {
        v.p("one", true);
        claimf!(v, "t{}{letter}", "w", letter = 'o', true,);
        assert!(!v.any_failed());
        v.claim("refuted", false);
        v.pass_fail("three", true);
        assert!(v.any_failed());
        assert_eq!(v.passed_labels(), ["one", "two", "three"]);
        assert!(std::panic::catch_unwind(|| v.transcript()).is_err());
    });
}

#[test]
fn a_floor_is_never_dropped_and_nothing_has_no_transcript() {
    control_refusal(|v| {
        assert!(std::panic::catch_unwind(|| v.transcript()).is_err());
        v.min(4).may_be_empty().p_all("L", [1], positive);
    });
}

#[test]
#[should_panic(expected = "a control must fail")]
fn a_control_insists_on_a_failure() {
    control(|v| v.p("L", true));
}

#[verdict::test]
fn a_test_may_return_a_result(v: &Verdict) -> Result<(), std::num::ParseIntError> {
    v.p("it parses", "7".parse::<u8>()? == 7);
    Ok(())
}

#[verdict::test]
#[tokio::test]
async fn the_runtime_may_come_second(v: &Verdict) -> Result<(), tokio::task::JoinError> {
    let handle = v.clone();
    tokio::spawn(
        async move { handle.min(1).p_all("a task makes the only claim", async { [1] }.await, positive) },
    )
    .await
}

#[tokio::test(flavor = "multi_thread")]
#[verdict::test]
async fn the_runtime_may_come_first(v: &Verdict) {
    v.p("a task answers", tokio::spawn(async { 7 }).await.is_ok_and(|answer| answer == 7));
}
