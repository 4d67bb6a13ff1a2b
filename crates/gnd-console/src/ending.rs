//! Turns a wrong command line, a refusal and a panic into their exit codes.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gnd_core::secrets::masked;
use gnd_core::words::printable;
use gnd_report::{Body, Report};

use crate::refusal::{Refusal, USAGE};

/// Runs what `parse` makes of a command line, and returns the exit code.
pub fn main<T>(
    words: Vec<OsString>,
    parse: impl Fn(Vec<OsString>) -> Result<T, clap::Error>,
    run: impl FnOnce(T) -> Result<u8, Refusal>,
) -> u8 {
    match parse(words.clone()) {
        Ok(invocation) => run(invocation).unwrap_or_else(Refusal::print),
        Err(error) => {
            // The message quotes arguments, so it is worded again from ones that cannot forge a line.
            let harmless =
                words.iter().map(|argument| printable(&masked(&argument.to_string_lossy())).as_ref().into());
            let error = parse(harmless.collect()).err().unwrap_or(error);
            _ = error.print();
            if error.use_stderr() { USAGE } else { 0 }
        }
    }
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
