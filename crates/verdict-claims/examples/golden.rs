//! Claims with a golden. `cargo run --example golden` prints them, and `cargo test` compares them with an insta snapshot.
//!
//! Make a claim false and run `INSTA_UPDATE=always cargo test --example golden`: the snapshot stays as it was.

use verdict::claims::*;

fn split_evenly(total: u32, parts: u32) -> Vec<u32> {
    (0..parts).map(|part| total / parts + u32::from(part < total % parts)).collect()
}

fn check_splitting(v: &Verdict) {
    for (total, parts) in [(10, 3), (2, 4)] {
        let shares = split_evenly(total, parts);
        pf!(v, "{total} in {parts}: nothing is lost", shares.iter().sum::<u32>() == total);
        let label = format!("{total} in {parts}: neighbours differ by at most one");
        v.p_all(label, shares.windows(2), |pair| pair[0].abs_diff(pair[1]) <= 1);
    }
}

fn main() {
    verdict::main(check_splitting);
}

#[verdict::test]
fn splitting(v: &Verdict) {
    check_splitting(v);
    insta::assert_snapshot!(v.transcript());
}
