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
    /// What the last run printed, and the same as JSON, which is null if it is none.
    pub(super) printed: String,
    pub(super) output: Json,
}

impl Measurement {
    pub(super) fn cost(&self) -> String {
        format!("{:.0} ms, {:.0} MB", self.seconds * 1e3, self.megabytes)
    }

    /// For each rule of gnd's report, how many rows it lists.
    pub(super) fn offending_rows(&self) -> Json {
        let counted = |verdict: &Json| {
            let name = verdict["address"].as_str().unwrap_or_default().trim_start_matches("constraint:");
            (name.to_owned(), verdict["offending_facts"].as_array().map(Vec::len))
        };
        self.output["verdicts"].as_array().into_iter().flatten().map(counted).collect()
    }

    /// The peer has printed those counts, and they are not all zero.
    pub(super) fn agrees_with(&self, peer: &Self) -> anyhow::Result<()> {
        let ours = self.offending_rows();
        let has_rows = ours.as_object().is_some_and(|counts| counts.values().any(|count| count != 0));
        anyhow::ensure!(has_rows && ours == peer.output, "gnd counts {ours}, and its peer {}", peer.output);
        Ok(())
    }
}

/// Times the commands in turns, so that a change in the machine's load meets all of them. Each comes with its
/// number of runs in a round. A first round warms the caches and is not counted unless it is the only one.
pub(super) fn measure<const N: usize>(
    mut commands: [(Command, usize); N],
    rounds: usize,
    scratch: &Path,
) -> anyhow::Result<[Measurement; N]> {
    let printed = |at: usize| scratch.join(format!("output-{at}.json"));
    let (mut times, mut peaks) = (vec![Vec::new(); N], [0; N]);
    for round in 0..=rounds {
        for (at, (command, runs)) in commands.iter_mut().enumerate() {
            for _ in 0..*runs {
                command.stdout(File::create(printed(at))?);
                let start = Instant::now();
                let usage = command.spawn().with_context(|| format!("cannot start {command:?}"))?.wait4()?;
                times[at].extend((round > 0 || rounds == 0).then(|| start.elapsed().as_secs_f64()));
                peaks[at] = peaks[at].max(usage.rusage.maxrss);
            }
        }
    }
    let summary = |(at, mut times): (usize, Vec<f64>)| {
        times.sort_by(f64::total_cmp);
        let printed = std::fs::read_to_string(printed(at))?;
        anyhow::ensure!(!printed.is_empty(), "{:?} printed nothing", commands[at].0);
        let output = serde_json::from_str(&printed).unwrap_or_default();
        Ok(Measurement {
            seconds: times[times.len() / 2],
            megabytes: peaks[at] as f64 / 1e6,
            printed,
            output,
        })
    };
    let all: Vec<Measurement> = times.into_iter().enumerate().map(summary).collect::<anyhow::Result<_>>()?;
    all.try_into().ok().context("a command was not measured")
}

/// `PROGRAM check MODEL POPULATION --format json`.
pub(super) fn check(program: &Path, model: &Path, population: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg("check").args([model, population]).args(["--format", "json"]);
    command
}
