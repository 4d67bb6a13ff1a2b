//! The ways to get a [`Verdict`].

use std::panic::{AssertUnwindSafe, Location, catch_unwind};

use crate::identity::{Identity, MAIN};
use crate::lines::{stopped_early, teardown_line};
use crate::running::Running;
use crate::state::{Mode, Scope};
use crate::{Verdict, exit, record};

/// Runs claims inside any test, and returns what `body` does.
///
/// ```
/// let transcript = verdict::scope(|v| {
///     v.p("addition commutes", 1 + 2 == 2 + 1);
///     v.transcript()
/// });
/// assert_eq!(transcript, "addition commutes: true\n");
/// ```
///
/// # Panics
///
/// When `body` has ended, if a claim failed or if there was neither a claim nor a skip. Catching that panic does not
/// help: the process still exits with a failure, and names the test.
#[track_caller]
pub fn scope<R, F: FnOnce(&Verdict) -> R>(body: F) -> R {
    let running = Running::start(Identity::of_closure::<F>());
    let returned = body(running.verdict());
    running.finish(None);
    returned
}

/// Runs claims as a whole program: a test with `harness = false`, or an example whose output is a golden.
///
/// It returns if all is well. It exits with 1 after a failure or if there was no claim and no skip, and with 2 after
/// a panic. To test runners it lists itself as one test, `main`. No argument filters it out unless `--exact`,
/// `--skip` or `--ignored` is given, so a program may take arguments of its own.
///
/// ```
/// verdict::main(|v| v.p_all("squares are not negative", -3..3, |n| n * n >= 0));
/// ```
#[track_caller]
pub fn main(body: impl FnOnce(&Verdict)) {
    let arguments = record::arguments();
    let has = |wanted: &str| arguments.iter().any(|argument| argument == wanted);
    let is_skipped = arguments.windows(2).any(|pair| pair == ["--skip", MAIN]);
    if is_skipped || has("--ignored") || has("--exact") && !is_selected_exactly(&arguments) {
        return;
    }
    if has("--list") {
        return println!("{MAIN}: test");
    }
    let verdict = Verdict(Scope::open(Identity::new(None, MAIN), Mode::Main, Location::caller()));
    let scope = &verdict.0;
    let is_complete = catch_unwind(AssertUnwindSafe(|| body(&verdict))).is_ok();
    if is_complete {
        scope.require_a_claim()
    } else {
        scope.announce(&stopped_early("a panic"))
    }
    let failures = scope.end(is_complete);
    if failures > 0 {
        scope.announce(&teardown_line(failures));
    }
    if failures > 0 || !is_complete {
        exit::exit_for(scope, if is_complete { 1 } else { 2 });
    }
}

/// Whether the names beside `--exact` let [`MAIN`] run. Without a name, everything does.
fn is_selected_exactly(arguments: &[String]) -> bool {
    const TAKE_A_VALUE: [&str; 6] = ["--format", "--color", "--test-threads", "--logfile", "--skip", "-Z"];
    let is_value = |at: usize| at > 0 && TAKE_A_VALUE.contains(&arguments[at - 1].as_str());
    let mut names = arguments
        .iter()
        .enumerate()
        .filter(|&(at, argument)| !argument.starts_with('-') && !is_value(at))
        .peekable();
    names.peek().is_none() || names.any(|(_, name)| name == MAIN)
}

/// Runs claims that are meant to fail, and returns the line of each failure.
///
/// Use it to show that a check can fail. Nothing is printed or recorded, and the failures are not held against the
/// process.
///
/// ```
/// let failures = verdict::control(|v| v.p_all("all are positive", [0; 0], |&n| n > 0));
/// assert_eq!(failures, ["all are positive (empty): false"]);
/// ```
///
/// # Panics
///
/// If nothing failed.
#[track_caller]
pub fn control<F: FnOnce(&Verdict)>(body: F) -> Vec<String> {
    let verdict = Verdict(Scope::open(Identity::of_closure::<F>(), Mode::Control, Location::caller()));
    body(&verdict);
    assert!(verdict.0.end(true) > 0, "a control must fail, and no claim in this one did");
    std::mem::take(&mut verdict.0.state().failures)
}
