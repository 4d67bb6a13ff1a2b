//! The table of results: one row for each comparison, and whether it clears the bar that is set for it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::measure::Measurement;

static HAS_MISSED: AtomicBool = AtomicBool::new(false);

/// The most time and memory that gnd may take, as multiples of the other's.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    time: f64,
    memory: f64,
}

impl Bar {
    pub(super) fn ahead(speed: f64, memory: f64) -> Self {
        Self { time: 1.0 / speed, memory }
    }

    pub(super) fn within(time: f64, memory: f64) -> Self {
        Self { time, memory }
    }
}

pub(super) fn header() {
    println!(
        "| Workload | gnd | Beside | Which takes | Time (bar) | Memory (bar) | Clears it |\n|---|---|---|---|---|---|---|"
    );
}

pub(super) fn row(workload: &str, ours: &Measurement, other: &str, theirs: &Measurement, bar: Bar) {
    let (time, memory) = (ours.seconds / theirs.seconds, ours.megabytes / theirs.megabytes);

    let speed = match bar.time <= 1.0 {
        true => format!("{:.1} times as fast ({:.1})", 1.0 / time, 1.0 / bar.time),
        false => format!("{time:.2} times as long ({})", bar.time),
    };
    let clears = time <= bar.time && memory <= bar.memory;
    HAS_MISSED.fetch_or(!clears, Relaxed);
    let verdict = if clears { "yes" } else { "NO" };
    println!(
        "| {workload} | {} | {other} | {} | {speed} | {memory:.2} ({}) | {verdict} |",
        ours.cost(),
        theirs.cost(),
        bar.memory
    );
}

/// A row whose bar for memory is in megabytes, since the other's work is done by a server.
pub(super) fn row_under(workload: &str, ours: &Measurement, other: &str, theirs: &Measurement, bar: Bar) {
    let time = ours.seconds / theirs.seconds;
    let clears = time <= bar.time && ours.megabytes < bar.memory;
    HAS_MISSED.fetch_or(!clears, Relaxed);
    println!(
        "| {workload} | {} | {other} | {:.0} ms | {time:.2} times as long ({}) | (under {} MB) | {} |",
        ours.cost(),
        theirs.seconds * 1e3,
        bar.time,
        bar.memory,
        if clears { "yes" } else { "NO" }
    );
}

/// A row that has no peer, only a limit.
pub(super) fn row_within(workload: &str, ours: &Measurement, megabytes: f64) {
    let clears = ours.megabytes < megabytes;
    HAS_MISSED.fetch_or(!clears, Relaxed);
    println!(
        "| {workload} | {} | | | | (under {megabytes} MB) | {} |",
        ours.cost(),
        if clears { "yes" } else { "NO" }
    );
}

pub(super) fn has_missed() -> bool {
    HAS_MISSED.load(Relaxed)
}
