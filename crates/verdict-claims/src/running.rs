//! A test's scope, from its start to the moment it passes or fails.

use std::fmt::Debug;
use std::panic::Location;
use std::process::ExitCode;

use crate::Verdict;
use crate::identity::{Identity, without_crate};
use crate::lines::{stopped_early, teardown_line};
use crate::state::{Mode, Scope};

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
    Running::start(Identity::new(Some(package), without_crate(&format!("{module}::{function}"))))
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
