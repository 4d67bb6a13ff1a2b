//! Turns a wrong command line, a refusal and a panic into their exit codes.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use gnd_core::secrets::masked;
use gnd_core::words::printable;
use gnd_report::{Body, Report};

use crate::refusal::{Refusal, USAGE};

/// Runs what `parse` makes of the process's arguments.
pub fn main<T>(
    parse: impl Fn(Vec<OsString>) -> Result<T, clap::Error>,
    run: impl FnOnce(T) -> Result<u8, Refusal>,
) -> ExitCode {
    ExitCode::from(match parse(std::env::args_os().collect()) {
        Ok(invocation) => run(invocation).unwrap_or_else(Refusal::print),
        Err(error) => {
            // The message quotes arguments, so it is worded again from ones that cannot forge a line.
            let harmless = std::env::args_os()
                .map(|argument| printable(&masked(&argument.to_string_lossy())).as_ref().into());
            let error = parse(harmless.collect()).err().unwrap_or(error);
            _ = error.print();
            if error.use_stderr() { USAGE } else { 0 }
        }
    })
}

/// Fills in the report's body, which stays a refusal if `body` gives none. A fault of ours must not look like a verdict.
pub fn guarded(mut report: Report, body: impl FnOnce(&mut Report) -> Option<Body>) -> Report {
    report.body = catch_unwind(AssertUnwindSafe(|| body(&mut report).unwrap_or(Body::Refused)))
        .unwrap_or_else(|payload| {
            let literal = payload.downcast_ref::<&str>();
            let message = literal.copied().or(payload.downcast_ref::<String>().map(String::as_str));
            Body::Fault(message.unwrap_or("unknown cause").into())
        });
    report
}
