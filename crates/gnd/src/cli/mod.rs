//! The command line. It is public only so that the binary can call it.

mod arguments;
mod other_arms;
mod refusal;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use gnd_core::words::printable;
use gnd_report::{Body, Report, explain, json, text};

use self::arguments::{Action, Arguments, Format, Invocation};
pub(crate) use self::refusal::Refusal;
use self::refusal::{INTERNAL, USAGE};
use crate::{batch, coverage, pipeline, rule_file};

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    ExitCode::from(match Arguments::try_parse().and_then(Arguments::resolve) {
        Ok(invocation) => run(&invocation).unwrap_or_else(Refusal::print),
        Err(error) => {
            // The message quotes arguments, so it is worded again from ones that cannot forge a line.
            let harmless =
                std::env::args_os().map(|argument| printable(&argument.to_string_lossy()).into_owned());
            let error = Arguments::try_parse_from(harmless).err().unwrap_or(error);
            _ = error.print();
            if error.use_stderr() { USAGE } else { 0 }
        }
    })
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
    let is_json = matches!(invocation.format, Format::Json);
    let warn = |report: &Report| _ = text::write_issues(report, &mut BufWriter::new(io::stderr().lock()));
    match &invocation.action {
        Action::Check { job, verbose } => {
            let report = pipeline::run(job);
            if let Some(issue) =
                report.issues.errors.iter().find(|issue| issue.code == pipeline::NO_POPULATION)
            {
                return Err(Refusal::usage(gnd_report::one_line(issue)));
            }
            if is_json {
                print(|out| json::write(&report, out))?;
            } else {
                warn(&report);
                print(|out| text::write(&report, *verbose, out))?;
            }
            Ok(report.outcome().exit_code())
        }
        Action::Batch { job, folder } => {
            let batch = batch::run(job, folder)?;
            if is_json {
                print(|out| json::write_batch(&batch, out))?;
            } else {
                warn(&batch.of_model);
                print(|out| batch.write_text(out))?;
            }
            Ok(batch.outcome().exit_code())
        }
        Action::Coverage { job, reports } => {
            let census = coverage::run(job, reports)?;
            print(|out| if is_json { census.write_json(out) } else { census.write_text(out) }).map(|()| 0)
        }
        Action::Init(job) => {
            let summary = rule_file::init(job)?;
            print(|out| summary.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))).map(|()| 0)
        }
        Action::Facts { job, name, format } => {
            let mut listing = None;
            let report = pipeline::guarded(job.report(), |report| {
                listing = Some(rule_file::Listing::new(job, name, report)?);
                Some(Body::Valid(String::new()))
            });
            warn(&report);
            listing.map_or(Ok(()), |listing| print(|out| listing.write(*format, out)))?;
            Ok(report.outcome().exit_code())
        }
        Action::Explain(topic) => {
            let explanation = explain::explain(topic.as_deref()).map_err(Refusal::usage)?;
            print(|out| out.write_all(explanation.as_bytes())).map(|()| 0)
        }
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Refusal> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader that has seen enough changes no verdict.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Refusal::new(INTERNAL, format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}
