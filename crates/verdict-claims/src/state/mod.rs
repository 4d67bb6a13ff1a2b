//! What a scope has seen. Each event is counted and recorded under one lock, and then printed in one write a stream.
//!
//! Neither printing nor the user's code runs under the lock: the user may be holding stdout's.

pub(crate) mod exit;

use std::fs::File;
use std::io::{self, Write};
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::identity::Identity;
use crate::lines::one_line;
use crate::{Skip, record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    /// Under a test harness, which captures what is printed.
    Test,
    /// The whole process.
    Main,
    /// Failures are expected: they are kept, and neither printed nor held against the process.
    Control,
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub(crate) identity: Identity,
    mode: Mode,
    /// Where the scope was opened.
    pub(crate) place: &'static Location<'static>,
    /// The process that opened it. The child of a fork has a copy, which it never ends.
    pub(crate) process: u32,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub(crate) transcript: String,
    pub(crate) passed: Vec<String>,
    /// The line of each failure.
    pub(crate) failures: Vec<String>,
    /// How many of those are of claims that could not be tried.
    pub(crate) refusals: usize,
    pub(crate) skipped: Vec<String>,
    /// The labels of the cases that are running.
    pub(crate) cases: Vec<String>,
    /// How many failures there were when the scope ended, once it has.
    pub(crate) failures_at_end: Option<usize>,
    record: Option<File>,
}

pub(crate) struct Failure {
    /// For the record.
    pub(crate) label: String,
    /// Each is printed on stderr after `FAIL: `.
    pub(crate) lines: Vec<String>,
    pub(crate) stdout: String,
    /// What follows on stderr.
    pub(crate) whereabouts: String,
    pub(crate) is_a_refusal: bool,
}

impl Failure {
    /// A failure that is no claim. Its lines are the same on both streams.
    pub(crate) fn message(message: &str, place: &Location<'_>) -> Self {
        let lines: Vec<String> =
            if message.is_empty() { vec![String::new()] } else { message.lines().map(one_line).collect() };
        let stdout = lines.iter().map(|line| format!("FAIL: {line}\n")).collect();
        Self {
            label: message.into(),
            lines,
            stdout,
            whereabouts: format!("  at {place}\n"),
            is_a_refusal: true,
        }
    }
}

impl State {
    pub(crate) fn is_blank(&self) -> bool {
        self.passed.is_empty() && self.failures.is_empty() && self.skipped.is_empty()
    }

    fn record(&mut self, kind: &str, fields: &[&str]) -> io::Result<()> {
        let Some(file) = &mut self.record else { return Ok(()) };
        file.write_all(record::line(kind, fields.iter().copied()).as_bytes())
            .inspect_err(|_| self.record = None)
    }
}

impl Scope {
    pub(crate) fn open(identity: Identity, mode: Mode, place: &'static Location<'static>) -> Arc<Self> {
        let scope =
            Arc::new(Self { identity, mode, place, process: std::process::id(), state: Mutex::default() });
        exit::watch(&scope);
        if let Some(folder) = record::folder().filter(|_| mode != Mode::Control) {
            // A binary's own arguments may make it another test, and nextest's say which test a process is.
            let arguments = record::arguments();
            let is_telling = mode == Mode::Main || std::env::var_os("NEXTEST").is_some();
            let variant = format!(
                "{}\0{}",
                place.file(),
                if is_telling { arguments.join("\0") } else { String::new() }
            );
            let created = record::create(&folder, &scope.identity.executable, &variant);
            scope.require_recorded(created.map(|file| scope.state().record = Some(file)));
        }
        scope
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_main(&self) -> bool {
        self.mode == Mode::Main
    }

    /// Counts, records and prints one event.
    fn event(
        self: &Arc<Self>,
        kind: &str,
        fields: &[&str],
        [stdout, stderr]: [&str; 2],
        count: impl FnOnce(&mut State),
    ) {
        let mut state = self.state();
        count(&mut state);
        state.transcript.push_str(stdout);
        let recorded = state.record(kind, fields);
        drop(state);
        self.print(stdout, stderr);
        self.require_recorded(recorded);
    }

    pub(crate) fn pass(self: &Arc<Self>, label: String, line: Option<String>) {
        let stdout = line.map(|line| line + "\n").unwrap_or_default();
        self.event("EVALUATED", &[&self.identity.executable, &label], [&stdout, ""], |state| {
            state.passed.push(label.clone())
        });
    }

    pub(crate) fn skip(self: &Arc<Self>, skip: &Skip, label: &str) {
        let fields = [skip.scope, &self.identity.executable, label];
        self.event("SKIP", &fields, [&(one_line(&format!("{label}: true")) + "\n"), ""], |state| {
            state.skipped.push(label.into())
        });
        if self.mode != Mode::Control {
            // Past the harness's capture, which shows nothing of a test that passes.
            let announcement = one_line(&format!("SKIPPED on {} (vacuous): {label}", skip.on));
            _ = io::stderr()
                .write_all(format!("{announcement}\n{}", record::line("SKIP", fields)).as_bytes());
            record::note_reason(fields, &skip.on);
        }
    }

    pub(crate) fn fail(self: &Arc<Self>, failure: Failure) {
        let announced: String = failure.lines.iter().map(|line| format!("FAIL: {line}\n")).collect();
        let streams = [failure.stdout.as_str(), &(announced + &failure.whereabouts)];
        self.event("FAIL", &[&self.identity.executable, &failure.label], streams, |state| {
            state.failures.push(failure.lines.join("\n"));
            state.refusals += usize::from(failure.is_a_refusal);
            // Even a control's handle is not expected to fail once it has outlived its scope.
            if state.failures_at_end.is_some() {
                exit::watch(self);
            }
        });
    }

    /// Ends the scope, and returns its number of failures. A scope that was cut short gets no end line.
    pub(crate) fn end(self: &Arc<Self>, is_complete: bool) -> usize {
        if is_complete {
            self.event("END", &[], ["", ""], |_| {});
        }
        let state = &mut self.state();
        state.failures_at_end = Some(state.failures.len());
        if state.failures.is_empty() || self.mode == Mode::Control {
            exit::release(self);
        }
        state.failures.len()
    }

    pub(crate) fn no_claim(&self) -> String {
        format!("`{}` made no claim and no skip, so it checked nothing", self.identity.test)
    }

    pub(crate) fn require_a_claim(self: &Arc<Self>) {
        let is_blank = self.state().is_blank();
        if is_blank {
            self.fail(Failure::message(&self.no_claim(), self.place));
        }
    }

    fn require_recorded(self: &Arc<Self>, recorded: io::Result<()>) {
        let Err(error) = recorded else { return };
        let folder = record::folder().unwrap_or_default();
        let message = format!(
            "cannot write a record in {}: {error}; point VERDICT_RECORDS at a writable folder",
            folder.display()
        );
        self.fail(Failure::message(&message, self.place));
    }

    pub(crate) fn announce(&self, line: &str) {
        self.print("", &format!("{line}\n"));
    }

    /// A stream that gets nothing is not locked.
    fn print(&self, stdout: &str, stderr: &str) {
        match self.mode {
            _ if stdout.is_empty() => {}
            // Only the macros reach the harness's capture.
            Mode::Test => print!("{stdout}"),
            // A closed pipe changes no verdict.
            Mode::Main => _ = io::stdout().write_all(stdout.as_bytes()),
            Mode::Control => {}
        }
        match self.mode {
            _ if stderr.is_empty() => {}
            Mode::Test => eprint!("{stderr}"),
            Mode::Main => _ = io::stderr().write_all(stderr.as_bytes()),
            Mode::Control => {}
        }
    }
}
