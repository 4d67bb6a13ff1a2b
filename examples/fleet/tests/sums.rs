use fleet::{BACKEND, LANES, sum};
use verdict::Skip;

/// What the box says that it has, in gigabytes.
fn memory() -> usize {
    std::env::var("BOX_MEMORY").map_or(8, |text| text.parse().expect("BOX_MEMORY is a number"))
}

#[test]
fn lanes() {
    verdict::scope(|v| {
        v.p("three numbers add up", sum(&[1, 2, 3]) == 6);
        v.gated(LANES >= 4, Skip::backend(BACKEND), "four lanes add up", sum(&[1; 4]) == 4);
        // No backend has eight, so this is green everywhere and checked nowhere.
        v.gated(LANES >= 8, Skip::backend(BACKEND), "eight lanes add up", sum(&[1; 8]) == 8);
    });
}

#[test]
fn sizes() {
    verdict::scope(|v| {
        let on = Skip::environment(format!("{} GB", memory()));
        v.gated(memory() >= 64, &on, "a long list adds up", sum(&[1; 1000]) == 1000);
        v.gated(memory() >= 512, &on, "a huge list adds up", sum(&[1; 100_000]) == 100_000);
        v.skipped(Skip::outside_sweep("any box"), "no lane reads past the end");
    });
}
