use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Context;
use serde_json::Value as Json;
use wait4::Wait4;

pub(super) struct Measurement {
    /// The median wall time, from starting the process to its exit.
    pub(super) seconds: f64,
    /// The most resident memory of any run.
    pub(super) megabytes: f64,
    /// What the last run printed.
    pub(super) output: Json,
}

/// Runs `command` once to warm the caches, and then `runs` times.
pub(super) fn measure(command: &mut Command, runs: usize, scratch: &Path) -> anyhow::Result<Measurement> {
    let (printed, mut times, mut peak) = (scratch.join("output.json"), Vec::new(), 0);
    for run in 0..=runs {
        command.stdout(File::create(&printed)?);
        let start = Instant::now();
        let usage = command.spawn().with_context(|| format!("cannot start {command:?}"))?.wait4()?;
        times.extend((run > 0).then(|| start.elapsed().as_secs_f64()));
        peak = peak.max(usage.rusage.maxrss);
    }
    times.sort_by(f64::total_cmp);
    let output = serde_json::from_slice(&std::fs::read(printed)?)
        .with_context(|| format!("{command:?} printed no JSON"))?;
    Ok(Measurement { seconds: times[times.len() / 2], megabytes: peak as f64 / 1e6, output })
}

/// `PROGRAM check MODEL POPULATION --format json`.
pub(super) fn check(program: &Path, model: &Path, population: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg("check").args([model, population]).args(["--format", "json"]);
    command
}
