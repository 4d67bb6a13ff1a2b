//! A test's scope, from its start to the moment it passes or fails.

use std::fmt::Debug;
use std::panic::Location;
use std::process::ExitCode;

use crate::Verdict;
use crate::early_exit::EarlyExit;
use crate::identity::{Identity, thread_of_a_test, without_crate};
use crate::lines::{stopped_early, teardown_line};
use crate::state::{Failure, Mode, Scope};

/// Ends its scope when it is dropped, so that a panic cannot leave one open.
#[derive(Debug)]
pub struct Running(Verdict);

impl Running {
    #[track_caller]
    pub(crate) fn start(identity: Identity) -> Self {
        Self(Verdict(Scope::open(identity, Mode::Test, Location::caller())))
    }

    /// The handle that the test is given.
    pub fn verdict(&self) -> &Verdict {
        &self.0
    }

    /// `error` is what the test returned early with, if it did.
    #[track_caller]
    pub(crate) fn finish(self, error: Option<String>) {
        let scope = &self.0.0;
        match &error {
            Some(error) => scope.announce(&stopped_early(error)),
            None => scope.require_a_claim(),
        }
        let failures = scope.end(error.is_none());
        assert!(failures == 0, "{}", teardown_line(failures));
    }

    /// Ends a scope whose value says that `?` may have left it.
    #[track_caller]
    pub(crate) fn finish_early(self, exit: EarlyExit) {
        let scope = &self.0.0;
        let had_failed = self.0.any_failed();
        let (value, is_shown_by_the_test) = match exit {
            EarlyExit::OfProperty => (None, true),
            EarlyExit::Error => (Some("an error"), true),
            EarlyExit::None => (Some("`None`"), false),
        };
        if let Some(value) = value {
            let message =
                format!("the scope was left with {value}, so the claims after that were not evaluated");
            scope.fail(Failure::message(&message, scope.place));
        }
        let failures = scope.end(value.is_none());
        assert!(is_shown_by_the_test && !had_failed, "{}", teardown_line(failures));
    }

    /// For a test that keeps its assertions: they have evaluated each of these `labels` that it did not skip. Beside
    /// claims, an `unwrap` or a helper is more likely set-up, so only a test that `has_assertions` is credited then.
    pub fn credit(&self, labels: Vec<&str>, has_assertions: bool) {
        if !has_assertions && !self.0.passed_labels().is_empty() || self.0.any_failed() {
            return;
        }
        for label in labels {
            let state = self.0.0.state();
            let is_recorded = state.passed.iter().chain(&state.skipped).any(|recorded| recorded == label);
            drop(state);
            if !is_recorded {
                // verdict: allow(constant-claim) an assertion that had failed would have ended the test
                self.0.p(label, true);
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let scope = &self.0.0;
        if scope.state().failures_at_end.is_some() {
            return;
        }
        if std::thread::panicking() {
            scope.announce(&stopped_early("a panic"));
            scope.require_a_claim();
        } else {
            self.0.fail("the test's future was dropped before it ended");
        }
        match scope.end(false) {
            0 => {}
            failures => scope.announce(&teardown_line(failures)),
        }
    }
}

/// Opens the scope of the test `function`.
#[track_caller]
pub fn start_test(package: &str, module: &str, function: &str) -> Running {
    let path = format!("{module}::{function}");
    let function = without_crate(&path);
    // rstest and its kin make a test of each case, in a module that has the function's name.
    let case = thread_of_a_test().filter(|name| name.starts_with(&format!("{function}::")));
    Running::start(Identity::new(Some(package), case.as_deref().unwrap_or(function)))
}

/// Ends the scope, and fails the test if it must.
#[track_caller]
pub fn finish_test<R: Returned>(running: Running, returned: R) -> R {
    running.finish(returned.error());
    returned
}

/// What a test may return.
#[diagnostic::on_unimplemented(message = "a verdict test returns `()`, a `Result` or an `ExitCode`")]
pub trait Returned {
    /// What ended the test early, if anything did.
    fn error(&self) -> Option<String>;
}

impl Returned for () {
    fn error(&self) -> Option<String> {
        None
    }
}

impl<T: Returned, E: Debug> Returned for Result<T, E> {
    fn error(&self) -> Option<String> {
        self.as_ref().map_or_else(|error| Some(format!("the error {error:?}")), T::error)
    }
}

impl Returned for ExitCode {
    fn error(&self) -> Option<String> {
        (*self != Self::SUCCESS).then(|| "a failing exit code".into())
    }
}
