//! The command line. It is public only so that the binary can call it.

mod arguments;
mod manual;
mod other_arms;

use std::process::ExitCode;

use clap::Parser;
use gnd_console::{INTERNAL, Refusal, guarded, print};
use gnd_core::words::loggable;
use gnd_report::{Body, Format, Options, explain, json};

use self::arguments::{Action, Arguments, Invocation};
use crate::{batch, coverage, pipeline, rule_file};

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    gnd_console::main(|words| Arguments::try_parse_from(words)?.resolve(), |invocation| run(&invocation))
}

fn run(invocation: &Invocation) -> Result<u8, Refusal> {
    if let Some(threads) = invocation.threads
        && let Err(error) = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()
    {
        return Err(Refusal::new(
            INTERNAL,
            format!("cannot start {threads} threads: {error}; lower --threads"),
        ));
    }
    let outputs = &invocation.outputs;
    match &invocation.action {
        Action::Check { job, options } => {
            let report = job.progress.during(|| pipeline::run(job));
            if let Some(issue) =
                report.issues.errors.iter().find(|issue| issue.code == pipeline::NO_POPULATION)
            {
                return Err(Refusal::usage(gnd_report::one_line(issue)));
            }
            outputs.finish(report, &job.progress, *options)
        }
        Action::Batch { job, folder } => {
            let batch = job.progress.during(|| batch::run(job, folder))?;
            outputs.write(
                &batch.of_model,
                &job.progress,
                Options::default(),
                |format, _, out| match format {
                    Format::Json => json::write_batch(&batch, out),
                    _ => batch.write_text(out),
                },
            )?;
            Ok(batch.outcome().exit_code())
        }
        Action::Coverage { job, reports, format } => {
            let (census, is_json) = (coverage::run(job, reports)?, *format == Format::Json);
            print(|out| if is_json { census.write_json(out) } else { census.write_text(out) }).map(|()| 0)
        }
        Action::Init(job) => {
            job.progress.stage("looking at the code and tables");
            let summary = job.progress.during(|| rule_file::init(job))?;
            print(|out| summary.iter().try_for_each(|line| writeln!(out, "{}", loggable(line)))).map(|()| 0)
        }
        Action::Facts { job, name, format } => {
            job.progress.stage(&format!("reading {name}"));
            let mut listing = None;
            let report = guarded(job.report(), |report| {
                listing = Some(job.progress.during(|| rule_file::Listing::new(job, name, report))?);
                Some(Body::Valid(String::new()))
            });
            outputs.warn(&report);
            listing.map_or(Ok(()), |listing| print(|out| listing.write(*format, out)))?;
            Ok(report.outcome().exit_code())
        }
        Action::Explain(topic) => {
            let explanation = explain::explain(topic.as_deref()).map_err(Refusal::usage)?;
            print(|out| out.write_all(explanation.as_bytes())).map(|()| 0)
        }
        Action::Completions(shell) => print(|out| out.write_all(&manual::completions(*shell))).map(|()| 0),
        Action::Man => print(manual::write_page).map(|()| 0),
    }
}
