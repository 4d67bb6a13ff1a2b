//! The command line. It is public only so that the binary and the Python module can call it.

mod arguments;
mod manual;
mod memory;
mod other_arms;

use std::ffi::OsString;

use clap::Parser;
use gnd_console::{Outputs, Refusal, guarded, print};
use gnd_core::words::loggable;
use gnd_report::{Body, Escape, Format, Options, Report, defused, explain, json};

use self::arguments::{Action, Arguments, Invocation};
use crate::job::Job;
use crate::model::{batch, coverage};
use crate::{pipeline, rule_file};

/// Runs a command line as the whole work of this process, and returns the exit code.
pub fn main(words: Vec<OsString>) -> u8 {
    crate::allocator::tune();
    gnd_console::main(
        words,
        |words| Arguments::try_parse_from(words)?.resolve(),
        |invocation| run(Box::leak(Box::new(invocation))),
    )
}

fn run(invocation: &'static Invocation) -> Result<u8, Refusal> {
    // Zero stands for the number of cores.
    let threads = invocation.threads.map_or(0, usize::from);
    if let Err(error) = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global() {
        let message = format!("cannot start threads: {error}; lower --threads, or raise the limit on memory");
        return Err(Refusal::ill_formed(message));
    }
    let outputs = &invocation.outputs;
    invocation.action.job().into_iter().for_each(|job| memory::keep_the_budget(job, outputs));
    match &invocation.action {
        Action::Check { job, options } => {
            let report = job.progress.during(|| pipeline::run(job));
            refuse_misuse(&report)?;
            outputs.finish(report, &job.progress, *options)
        }
        Action::Batch { job, folder } => {
            let batch = job.progress.during(|| batch::run(job, folder))?;
            outputs.write(
                &batch.of_model,
                &job.progress,
                Options::default(),
                |format, _, out| match format {
                    Format::Json => defused(out, Escape::Json, |out| json::write_batch(&batch, out)),
                    _ => batch.write_text(out),
                },
            )?;
            Ok(batch.outcome().exit_code())
        }
        Action::Coverage { job, reports, format } => {
            let (census, is_json) = (coverage::run(job, reports)?, *format == Format::Json);
            let json =
                |out: &mut dyn std::io::Write| defused(out, Escape::Json, |out| census.write_json(out));
            print(|out| if is_json { json(out) } else { census.write_text(out) }).map(|()| 0)
        }
        Action::Sql { job, rule } => {
            let write = |paragraphs: Vec<String>| {
                print(|out| {
                    defused(out, Escape::Backslash, |out| writeln!(out, "{}", paragraphs.join("\n\n")))
                })
            };
            without_verdicts(job, outputs, |report| rule_file::script(job, rule.as_deref(), report), write)
        }
        Action::Init { job, schema } => {
            job.progress.stage("looking at the code and tables");
            say(&job.progress.during(|| rule_file::init(job, schema.as_ref()))?).map(|()| 0)
        }
        Action::Facts { job, name, format } => {
            job.progress.stage(&format!("reading {name}"));
            let listing = |report: &mut Report| rule_file::FactListing::new(job, name, report);
            without_verdicts(job, outputs, listing, |listing| print(|out| listing.write(*format, out)))
        }
        Action::Snapshot { job, taking } => {
            let take = |report: &mut Report| rule_file::take(job, taking, report);
            without_verdicts(job, outputs, take, |taken| say(&taking.write(taken)?))
        }
        Action::Why { job, question } => {
            let mut own_code = 0;
            let write = |chains: rule_file::Chains| {
                own_code = chains.exit_code;
                say(&chains.lines)
            };
            let code = without_verdicts(
                job,
                outputs,
                |report| rule_file::Chains::new(job, question, report),
                write,
            )?;
            Ok(code.max(own_code))
        }
        Action::Graph { job, sketch } => {
            let draw = |report: &mut Report| rule_file::Drawing::new(job, sketch, report);
            without_verdicts(job, outputs, draw, |drawing| say(&drawing.lines(sketch.format)))
        }
        Action::Explain(topic) => {
            let explanation = explain::explain(topic.as_deref()).map_err(Refusal::usage)?;
            print(|out| out.write_all(explanation.as_bytes())).map(|()| 0)
        }
        Action::Completions(shell) => print(|out| out.write_all(&manual::completions(*shell))).map(|()| 0),
        Action::Man => print(manual::write_page).map(|()| 0),
    }
}

/// Some faults of the command line show only once the file is read.
fn refuse_misuse(report: &Report) -> Result<(), Refusal> {
    let misuse = report.issues.errors.iter().find(|issue| crate::job::USAGE_ERRORS.contains(&issue.code));
    misuse.map_or(Ok(()), |issue| Err(Refusal::usage(gnd_report::one_line(issue))))
}

/// Writes the issues that `make` met, and then what it made, if anything.
fn without_verdicts<T>(
    job: &Job,
    outputs: &Outputs,
    make: impl FnOnce(&mut Report) -> Option<T>,
    write: impl FnOnce(T) -> Result<(), Refusal>,
) -> Result<u8, Refusal> {
    let mut made = None;
    let report = guarded(job.report(), |report| {
        made = Some(job.progress.during(|| make(report))?);
        Some(Body::Valid(String::new()))
    });
    refuse_misuse(&report)?;
    outputs.warn(&report);
    made.map_or(Ok(()), write).map(|()| report.outcome().exit_code())
}

fn say(lines: &[String]) -> Result<(), Refusal> {
    print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", loggable(line))))
}
