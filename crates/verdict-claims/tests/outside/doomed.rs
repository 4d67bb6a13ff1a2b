//! Tests that try to stay green after a failure. `tests/outside/main.rs` runs them, one at a time, in a crate of their own.

// verdict: allow-file(constant-claim) each scope needs a claim that holds, so that only its doom can fail it

#![allow(clippy::unwrap_used, reason = "these are tests")]

use verdict::claims::*;

#[verdict::test]
fn in_a_thread_whose_result_is_dropped(v: &Verdict) {
    v.p("fine", true);
    let handle = v.clone();
    drop(std::thread::spawn(move || handle.p("doomed", false)).join());
}

#[test]
fn with_a_whole_scope_in_such_a_thread() {
    drop(std::thread::spawn(|| verdict::scope(|v| v.p("doomed", false))).join());
}

#[test]
fn after_its_scope_has_ended() {
    let leaked = verdict::scope(|v| {
        v.p("fine", true);
        v.clone()
    });
    leaked.p("doomed", false);
}

#[verdict::test]
fn with_a_forgotten_handle(v: &Verdict) {
    let handle = v.clone();
    handle.p("doomed", false);
    std::mem::forget(handle);
}

#[verdict::test]
#[should_panic]
fn expecting_a_panic(v: &Verdict) {
    v.p("doomed", false);
}

#[test]
#[should_panic]
fn expecting_a_panic_round_a_scope() {
    verdict::scope(|v| v.p("doomed", false));
}

#[verdict::test]
fn exiting_with_success(v: &Verdict) {
    v.p("doomed", false);
    std::process::exit(0);
}

#[verdict::test]
fn without_a_claim(_: &Verdict) {}

#[verdict::test]
#[should_panic]
fn without_a_claim_and_expecting_a_panic(_: &Verdict) {}

#[verdict::test]
fn without_a_claim_and_exiting(_: &Verdict) {
    std::process::exit(0);
}

#[verdict::test]
#[should_panic]
fn without_a_claim_and_panicking(_: &Verdict) {
    std::panic::resume_unwind(Box::new("no fixture"));
}

#[verdict::test]
fn ending_as_a_negative_control(v: &Verdict) {
    v.exit_negative_control();
}

#[verdict::test]
fn returning_an_error(v: &Verdict) -> Result<(), &'static str> {
    v.p("fine", true);
    Err("doomed")
}

mod spared {
    use super::*;

    #[verdict::test]
    fn skipping(v: &Verdict) {
        v.skipped(Skip::backend("cpu"), "the kernel is fused");
    }

    #[test]
    fn in_two_scopes() {
        verdict::scope(|v| v.p("first", true));
        verdict::scope(|v| v.p("second", true));
    }

    #[verdict::test]
    #[ignore = "the attribute keeps this"]
    fn ignored(v: &Verdict) {
        v.p("doomed", false);
    }

    #[verdict::test]
    #[cfg(false)]
    fn compiled_out(v: &Verdict) {
        v.p("doomed", false);
    }
}
