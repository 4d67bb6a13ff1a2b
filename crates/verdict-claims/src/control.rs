//! Claims that are meant to fail.

use std::panic::Location;

use crate::Verdict;
use crate::identity::Identity;
use crate::state::{Mode, Scope};

/// Runs claims that are meant to be refuted, and returns the line of each failure.
///
/// Use it to show that a check can fail. Nothing is printed or recorded, and the failures are not held against the
/// process.
///
/// ```
/// let failures = verdict::control(|v| v.p_all("all are positive", [1, -1], |&n| n > 0));
/// assert_eq!(failures, ["all are positive: false"]);
/// ```
///
/// # Panics
///
/// Unless a claim was tried and found false. One that was only [refused](control_refusal) shows nothing of the check.
#[track_caller]
pub fn control<F: FnOnce(&Verdict)>(body: F) -> Vec<String> {
    let (failures, refusals) = run(body);
    assert!(
        failures.len() > refusals,
        "a control must see a claim refuted, and in this one each was only refused: {}; if that is meant, use `control_refusal`",
        failures.join("; ")
    );
    failures
}

/// As [`control`], for a claim that is meant to be refused: its population is empty or too small, its two sides differ in
/// length, or its case panics.
///
/// ```
/// let failures = verdict::control_refusal(|v| v.p_all("all are positive", [0; 0], |&n| n > 0));
/// assert_eq!(failures, ["all are positive (empty): false"]);
/// ```
///
/// # Panics
///
/// If no claim was refused.
#[track_caller]
pub fn control_refusal<F: FnOnce(&Verdict)>(body: F) -> Vec<String> {
    let (failures, refusals) = run(body);
    assert!(
        refusals > 0,
        "this control asks for a refusal, and no claim was refused: {}",
        failures.join("; ")
    );
    failures
}

/// Ends the scope even if its body panics, so that the exit hook does not take it for one that is still open.
struct Open(Verdict);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.0.end(false);
    }
}

/// The line of each failure, and how many of them are refusals.
#[track_caller]
fn run<F: FnOnce(&Verdict)>(body: F) -> (Vec<String>, usize) {
    let verdict = Verdict(Scope::open(Identity::of_closure::<F>(), Mode::Control, Location::caller()));
    let open = Open(verdict.clone());
    body(&verdict);
    drop(open);
    let mut state = verdict.0.state();
    let outcome = (std::mem::take(&mut state.failures), state.refusals);
    drop(state);
    assert!(!outcome.0.is_empty(), "a control must fail, and no claim in this one did");
    outcome
}
