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

fn load() -> Vec<i32> {
    Vec::new()
}

#[test]
fn as_a_program_inside_a_test() {
    verdict::main(|v| v.p("doomed", 1 == 2));
}

#[test]
#[ignore = "it is run with `--ignored`"]
fn as_a_program_inside_an_ignored_test() {
    verdict::main(|v| v.p("doomed", 1 == 2));
}

#[verdict::test]
fn exiting_inside_a_case(v: &Verdict) {
    v.p("fine", true);
    v.case("help", || std::process::exit(0));
}

#[test]
fn with_a_control_of_nothing() {
    verdict::control(|v| v.p_all("doomed", load(), |&price| price > 0));
}

#[test]
fn with_a_control_that_only_panics() {
    verdict::control(|v| v.case("doomed", || assert_eq!(load()[0], 1)));
}

#[verdict::test]
fn finding_something_in_nothing(v: &Verdict) {
    v.may_be_empty().p_exists("doomed", load(), |&price| price == 7);
}

#[test]
fn leaving_with_none() {
    verdict::scope(|v| {
        v.p("fine", true);
        v.p("doomed", *load().first()? == 1);
        Some(())
    });
}

#[test]
fn leaving_with_an_error() {
    _ = verdict::scope(|v| {
        v.p("fine", true);
        v.p("doomed", "x".parse::<u8>()? == 1);
        Ok::<_, std::num::ParseIntError>(())
    });
}

#[verdict::test]
#[should_panic]
fn refuted_before_the_expected_panic(v: &Verdict) {
    v.p("fine", true);
    v.p_all("doomed", [-1, 0], |&divisor| 1 / divisor > 0);
}

#[verdict::test]
fn keeping_an_assertion_that_fails(v: &Verdict) {
    if load().len() > 9 {
        return v.skipped(Skip::backend("cpu"), "doomed");
    }
    assert_eq!(load(), [1], "doomed");
}

#[verdict::test]
fn asserting_only_before_its_gate(v: &Verdict) {
    assert!(load().is_empty());
    if load().len() > 9 {
        return v.skipped(Skip::backend("cpu"), "doomed");
    }
    load().iter().for_each(|price| assert!(*price > 0));
}

#[verdict::test]
fn only_printing_after_its_gate(v: &Verdict) {
    if load().len() > 9 {
        return v.skipped(Skip::backend("cpu"), "doomed");
    }
    println!("{:?}", load());
}

#[test]
fn with_a_control_whose_assertions_never_run() {
    verdict::control(|v| _ = v.asserts("doomed", || "x".parse::<u8>().map(|number| assert_eq!(number, 1))));
}

#[verdict::test]
fn showing_its_values(v: &Verdict) {
    #[derive(Debug, PartialEq)]
    struct Row {
        id: u8,
        name: &'static str,
    }
    let rows = [Row { id: 1, name: "one" }, Row { id: 2, name: "two" }];
    v.p_eq("equal", &rows[0], &Row { id: 1, name: "uno" });
    v.p_all("all", &rows, |row| row.id == 1);
    v.p_none("none", &rows, |row| row.id == 1);
    v.p_empty("empty", &rows, ["stray"]);
    v.p_all2("paired", [7, 8], [7, 9], |a, b| a == b);
}

mod spared {
    use super::*;

    #[verdict::test]
    fn keeping_its_snapshot(v: &Verdict) {
        if std::env::var_os("NO_GPU").is_some() {
            return v.skipped(Skip::backend("cpu"), "the snapshot holds");
        }
        insta::assert_snapshot!(load().len(), @"0");
    }

    #[verdict::test]
    fn evaluating_one_of_two_gates(v: &Verdict) {
        match std::env::var("NO_SUCH_MACHINE") {
            Ok(name) => assert!(!name.is_empty()),
            Err(_) => v.skipped(Skip::backend("cpu"), "it has a name"),
        }
        if load().len() > 9 {
            return v.skipped(Skip::backend("cpu"), "it is empty");
        }
        std::thread::spawn(|| load().iter().chain(&[0]).for_each(|v| assert_eq!(*v, 0))).join().unwrap();
    }

    #[verdict::test]
    fn beside_a_type_with_such_a_method(v: &Verdict) {
        struct Own;
        impl Own {
            fn p_all(&self, one: u8, two: u8, three: u8) -> u8 {
                one + two + three
            }
        }
        v.p_eq("it is left alone", Own.p_all(1, 2, 3), 6);
    }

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
