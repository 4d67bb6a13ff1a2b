//! A passing `p_all` beside a plain loop that visits every element.

use std::alloc::System;
use std::hint::black_box;
use std::time::{Duration, Instant};

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const ELEMENTS: i32 = 10_000_000;
const ROUNDS: usize = 101;

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn compare<T: From<i32> + PartialOrd>(kind: &str) {
    let numbers: Vec<T> = (0..ELEMENTS).map(T::from).collect();
    let least = black_box(T::from(0));
    let (mut plain, mut claimed, mut allocations) = (Vec::new(), Vec::new(), [0; 2]);
    // A control prints nothing, so the terminal is not measured.
    let failures = verdict::control(|v| {
        for _ in 0..ROUNDS {
            plain.push(timed(|| {
                assert!(black_box(&numbers).iter().fold(true, |all, number| all & (*number >= least)))
            }));
            claimed
                .push(timed(|| v.p_all("none is negative", black_box(&numbers), |&number| *number >= least)));
        }
        allocations = [10, numbers.len()].map(|length| {
            let region = Region::new(ALLOCATOR);
            v.p_all("none is negative", &numbers[..length], |&number| *number >= least);
            region.change().allocations
        });
        v.fail("the only failure");
    });
    assert_eq!(failures, ["the only failure"]);
    let [plain, claimed] =
        [plain, claimed].map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3);
    let [few, many] = allocations;
    println!(
        "  {kind}: loop {plain:.2} ms, p_all {claimed:.2} ms, {:.2} times; {many} allocations, and {few} for 10 elements",
        claimed / plain
    );
}

fn main() {
    println!("p_all over {ELEMENTS} integers");
    compare::<i32>("i32");
    compare::<i64>("i64");
}
