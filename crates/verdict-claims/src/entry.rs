//! The ways to get a [`Verdict`].

use std::panic::{AssertUnwindSafe, Location, catch_unwind};

use crate::early_exit::EarlyExit;
use crate::identity::{self, Identity, MAIN};
use crate::lines::{stopped_early, teardown_line};
use crate::running::Running;
use crate::state::{Mode, Scope, exit};
use crate::{Verdict, record};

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
///
/// Also if `body` gives `None`, since `?` may have left claims out. An `Err` fails the process in the same way, but is
/// returned first, so that the test can show it. The errors of proptest are left to proptest.
#[track_caller]
pub fn scope<R, F: FnOnce(&Verdict) -> R>(body: F) -> R {
    let running = Running::start(Identity::of_closure::<F>());
    let returned = body(running.verdict());
    match EarlyExit::of(&returned) {
        None => running.finish(None),
        Some(exit) => running.finish_early(exit),
    }
    returned
}

/// Runs claims as a whole program: a test with `harness = false`, or an example whose output is a golden.
///
/// It returns if all is well. It exits with 1 after a failure or if there was no claim and no skip, and with 2 after
/// a panic. To test runners it lists itself as one test, `main`. No argument filters it out unless `--exact`,
/// `--skip` or `--ignored` is given, so a program may take arguments of its own. Inside a `#[test]` it is a [`scope`].
///
/// ```
/// verdict::main(|v| v.p_all("squares are not negative", -3..3, |n| n * n >= 0));
/// ```
#[track_caller]
pub fn main<F: FnOnce(&Verdict)>(body: F) {
    let arguments = record::arguments();
    let has = |wanted: &str| arguments.iter().any(|argument| argument == wanted);
    let is_skipped = arguments.windows(2).any(|pair| pair == ["--skip", MAIN]);
    let is_filtered_out =
        is_skipped || has("--ignored") || has("--exact") && !is_selected_exactly(&arguments);
    // A harness runs no test while it lists them, so this flag is always the program's.
    if has("--list") {
        return if is_filtered_out {
        } else {
            println!("{MAIN}: test")
        };
    }
    // On any other thread the filters may be a harness's, which has already chosen this test.
    if is_on_the_first_thread() && is_filtered_out {
        return;
    } else if !is_on_the_first_thread() && identity::thread_of_a_test().is_some() {
        return scope(body);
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

/// A test may be named `main` too, and so give its thread that name.
fn is_on_the_first_thread() -> bool {
    format!("{:?}", std::thread::current().id()) == "ThreadId(1)"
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
