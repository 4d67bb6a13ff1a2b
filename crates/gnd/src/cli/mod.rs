//! The command line. It is public only so that the binary can call it.

mod arguments;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use gnd_core::words::printable;
use gnd_report::{Report, json, text};

use self::arguments::{Arguments, Format, Invocation};
use crate::pipeline;

/// Not clap's 2, which here means that a rule was vacuous.
const USAGE: u8 = 64;
const INTERNAL: u8 = 70;

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    ExitCode::from(match Arguments::try_parse().and_then(Arguments::resolve) {
        Ok(invocation) => run(&invocation),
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

fn run(invocation: &Invocation) -> u8 {
    if let Some(threads) = invocation.threads
        && let Err(error) = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()
    {
        _ = writeln!(io::stderr(), "error: cannot start {threads} threads: {error}; lower --threads");
        return INTERNAL;
    }
    let report = pipeline::run(&invocation.job);
    match print(&report, invocation) {
        // A reader that has seen enough changes no verdict.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            _ = writeln!(io::stderr(), "error: cannot write the report: {error}");
            INTERNAL
        }
        _ => report.outcome().exit_code(),
    }
}

fn print(report: &Report, invocation: &Invocation) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match invocation.format {
        Format::Json => json::write(report, &mut out)?,
        Format::Text => {
            _ = text::write_issues(report, &mut BufWriter::new(io::stderr().lock()));
            text::write(report, invocation.verbose, &mut out)?;
        }
    }
    out.flush()
}
