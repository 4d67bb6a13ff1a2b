//! What a scope has seen. Every line is printed and recorded here, under one lock, so none is lost or torn.
//!
//! No code of the user's runs while the lock is held.

use std::fs::File;
use std::io::{self, Write};
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::identity::Identity;
use crate::lines::one_line;
use crate::{Skip, exit, record};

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
    place: &'static Location<'static>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub(crate) transcript: String,
    pub(crate) passed: Vec<String>,
    /// The line of each failure.
    pub(crate) failures: Vec<String>,
    pub(crate) skips: usize,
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
}

impl Failure {
    /// A failure that is no claim. Its lines are the same on both streams.
    pub(crate) fn message(message: &str, place: &Location<'_>) -> Self {
        let lines: Vec<String> =
            if message.is_empty() { vec![String::new()] } else { message.lines().map(one_line).collect() };
        let stdout = lines.iter().map(|line| format!("FAIL: {line}\n")).collect();
        Self { label: message.into(), lines, stdout, whereabouts: format!("  at {place}\n") }
    }
}

impl Scope {
    pub(crate) fn open(identity: Identity, mode: Mode, place: &'static Location<'static>) -> Arc<Self> {
        let scope = Arc::new(Self { identity, mode, place, state: Mutex::default() });
        if let Some(folder) = record::folder().filter(|_| mode != Mode::Control) {
            // A harness's arguments only choose tests. A binary's own may make it another test.
            let arguments = if mode == Mode::Main { record::arguments().join("\0") } else { String::new() };
            match record::create(
                &folder,
                &scope.identity.executable,
                &format!("{}\0{arguments}", place.file()),
            ) {
                Ok(file) => scope.state().record = Some(file),
                Err(error) => scope.record_failed(&mut scope.state(), &error),
            }
        }
        scope
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_main(&self) -> bool {
        self.mode == Mode::Main
    }

    pub(crate) fn pass(self: &Arc<Self>, label: String, line: Option<String>) {
        let state = &mut self.state();
        if let Some(line) = line {
            self.print(state, &(line + "\n"), "");
        }
        self.record(state, "EVALUATED", &[&self.identity.executable, &label]);
        state.passed.push(label);
    }

    pub(crate) fn skip(self: &Arc<Self>, skip: &Skip, label: &str) {
        let (state, fields) = (&mut self.state(), [skip.scope, &self.identity.executable, label]);
        state.skips += 1;
        self.print(state, &(one_line(&format!("{label}: true")) + "\n"), "");
        if self.mode != Mode::Control {
            // Past the harness's capture, which shows nothing of a test that passes.
            let announcement = one_line(&format!("SKIPPED on {} (vacuous): {label}", skip.on));
            _ = io::stderr()
                .write_all(format!("{announcement}\n{}", record::line("SKIP", fields)).as_bytes());
        }
        self.record(state, "SKIP", &fields);
    }

    pub(crate) fn fail(self: &Arc<Self>, failure: Failure) {
        self.add_failure(&mut self.state(), failure);
    }

    fn add_failure(self: &Arc<Self>, state: &mut State, failure: Failure) {
        // First, since printing can panic. A handle that outlives its control is no longer expected to fail.
        state.failures.push(failure.lines.join("\n"));
        if self.mode != Mode::Control || state.failures_at_end.is_some() {
            exit::hold_against_the_process(self);
        }
        let announced: String = failure.lines.iter().map(|line| format!("FAIL: {line}\n")).collect();
        self.print(state, &failure.stdout, &(announced + &failure.whereabouts));
        self.record(state, "FAIL", &[&self.identity.executable, &failure.label]);
    }

    /// Ends the scope, and returns its number of failures. A scope that was cut short gets no end line.
    pub(crate) fn end(self: &Arc<Self>, is_complete: bool) -> usize {
        let state = &mut self.state();
        if is_complete {
            self.record(state, "END", &[]);
        }
        state.failures_at_end = Some(state.failures.len());
        state.failures.len()
    }

    pub(crate) fn require_a_claim(self: &Arc<Self>) {
        let state = &mut self.state();
        if state.passed.is_empty() && state.failures.is_empty() && state.skips == 0 {
            let message =
                format!("`{}` made no claim and no skip, so it checked nothing", self.identity.test);
            self.add_failure(state, Failure::message(&message, self.place));
        }
    }

    pub(crate) fn announce(&self, line: &str) {
        self.print(&mut self.state(), "", &format!("{line}\n"));
    }

    fn print(&self, state: &mut State, stdout: &str, stderr: &str) {
        state.transcript.push_str(stdout);
        match self.mode {
            // Only these macros reach the harness's capture.
            Mode::Test => {
                print!("{stdout}");
                eprint!("{stderr}");
            }
            // A closed pipe changes no verdict.
            Mode::Main => {
                _ = [io::stdout().write_all(stdout.as_bytes()), io::stderr().write_all(stderr.as_bytes())]
            }
            Mode::Control => {}
        }
    }

    fn record(self: &Arc<Self>, state: &mut State, kind: &str, fields: &[&str]) {
        let Some(file) = &mut state.record else { return };
        if let Err(error) = file.write_all(record::line(kind, fields.iter().copied()).as_bytes()) {
            state.record = None;
            self.record_failed(state, &error);
        }
    }

    fn record_failed(self: &Arc<Self>, state: &mut State, error: &io::Error) {
        let folder = record::folder().unwrap_or_default();
        let message = format!(
            "cannot write a record in {}: {error}; point VERDICT_RECORDS at a writable folder",
            folder.display()
        );
        self.add_failure(state, Failure::message(&message, self.place));
    }
}
