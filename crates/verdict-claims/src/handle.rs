//! The handle: claims about one boolean, options, and the state of the run.

use std::borrow::Borrow;
use std::fmt::{Debug, Display};
use std::panic::Location;
use std::sync::Arc;

use crate::state::{Failure, Scope, exit};
use crate::{Options, Skip};

/// Makes the claims of one test.
///
/// A label should read as the fact that holds. A false claim is printed and the test goes on; it fails when it ends.
/// Clones share their test, so hand one to each thread or task.
///
/// ```
/// verdict::scope(|v| {
///     let handle = v.clone();
///     std::thread::spawn(move || handle.p("a worker can make claims", true)).join().unwrap();
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Verdict(pub(crate) Arc<Scope>);

impl Verdict {
    /// Claims that `holds` is true, and prints `label: true` or `label: false`.
    ///
    /// ```
    /// verdict::scope(|v| v.p("the name is trimmed", " a ".trim() == "a"));
    /// ```
    #[track_caller]
    pub fn p(&self, label: impl Display, holds: bool) {
        self.options().p(label, holds);
    }

    /// Claims that `got` equals `want`. If not, stderr gets a diff of the two, and stdout only `label: false`.
    ///
    /// Pass references to keep the values.
    ///
    /// ```
    /// let words = vec!["a", "b"];
    /// verdict::scope(|v| v.p_eq("it splits at spaces", &Vec::from_iter("a b".split(' ')), &words));
    /// ```
    #[track_caller]
    pub fn p_eq<A: PartialEq<B> + Debug, B: Debug>(&self, label: impl Display, got: A, want: B) {
        self.options().p_eq(label, got, want);
    }

    /// Claims that two values differ. If not, stderr shows them.
    ///
    /// ```
    /// verdict::scope(|v| v.p_ne("case matters", "a".to_uppercase(), "a"));
    /// ```
    #[track_caller]
    pub fn p_ne<A: PartialEq<B> + Debug, B: Debug>(&self, label: impl Display, one: A, other: B) {
        self.options().p_ne(label, one, other);
    }

    /// As [`p`](Self::p), but prints nothing on stdout, for a test that lays the result out itself.
    ///
    /// ```
    /// verdict::scope(|v| {
    ///     let fits = 3 < 4;
    ///     println!("| small | {fits} |");
    ///     v.claim("small fits", fits);
    /// });
    /// ```
    #[track_caller]
    pub fn claim(&self, label: impl Display, holds: bool) {
        self.options().claim(label, holds);
    }

    /// As [`p`](Self::p), but prints `label: PASS` or `label: FAIL`.
    ///
    /// A skip prints `label: true`, so a claim that some machine skips belongs in [`gated`](Self::gated) instead.
    ///
    /// ```
    /// let failures = verdict::control(|v| v.pass_fail("the sum is exact", 0.1 + 0.2 == 0.3));
    /// assert_eq!(failures, ["the sum is exact: FAIL"]);
    /// ```
    #[track_caller]
    pub fn pass_fail(&self, label: impl Display, holds: bool) {
        self.options().pass_fail(label, holds);
    }

    /// Fails the test. `message` says what is wrong; each of its lines is printed after `FAIL: `.
    ///
    /// ```
    /// assert_eq!(verdict::control(|v| v.fail("the server closed the stream")), ["the server closed the stream"]);
    /// ```
    #[track_caller]
    pub fn fail(&self, message: impl Display) {
        self.0.fail(Failure {
            is_a_refusal: false,
            ..Failure::message(&message.to_string(), Location::caller())
        });
    }

    /// Says that this run cannot evaluate a claim.
    ///
    /// Stdout gets `label: true`, so that one golden serves every machine. The real stderr, past a harness's capture,
    /// gets `SKIPPED on …` and a record line.
    ///
    /// ```
    /// verdict::scope(|v| v.skipped(verdict::Skip::backend("cpu"), "the kernel is fused"));
    /// ```
    pub fn skipped(&self, skip: impl Borrow<Skip>, label: impl Display) {
        self.0.skip(skip.borrow(), &label.to_string());
    }

    /// [`p`](Self::p) where the gate is `open`, and [`skipped`](Self::skipped) where it is not.
    ///
    /// ```
    /// use verdict::Skip;
    ///
    /// let separator = std::path::MAIN_SEPARATOR;
    /// verdict::scope(|v| v.gated(cfg!(unix), Skip::environment("not Unix"), "paths use slashes", separator == '/'));
    /// ```
    #[track_caller]
    pub fn gated(&self, open: bool, skip: impl Borrow<Skip>, label: impl Display, holds: bool) {
        self.options().gated(open, skip, label, holds);
    }

    /// Makes the next claim need at least `floor` elements or, for [`p_exists`](Self::p_exists), witnesses.
    ///
    /// A floor of 0 fails the claim: say [`may_be_empty`](Self::may_be_empty).
    ///
    /// ```
    /// let failures = verdict::control_refusal(|v| v.min(4).p_all("each shard is full", [true], |&is_full| is_full));
    /// assert_eq!(failures, ["each shard is full (only 1 of 4): false"]);
    /// ```
    pub fn min(&self, floor: usize) -> Options<'_> {
        self.options().min(floor)
    }

    /// Lets the next claim hold for an empty collection. This is the only way to, so it can be searched for.
    /// [`p_exists`](Self::p_exists) still fails there, since nothing exists in it.
    ///
    /// ```
    /// verdict::scope(|v| v.may_be_empty().p_none("no warning is fatal", [""; 0], |text| text.contains("fatal")));
    /// ```
    pub fn may_be_empty(&self) -> Options<'_> {
        self.options().may_be_empty()
    }

    /// Adds to the next claim's line if it fails. `detail` runs only then, so a measurement stays out of goldens.
    ///
    /// ```
    /// let took = 31;
    /// let failures = verdict::control(|v| v.detail(|| format!("{took} steps")).pass_fail("it converges", took < 30));
    /// assert_eq!(failures, ["it converges: FAIL (31 steps)"]);
    /// ```
    pub fn detail<S: Display>(&self, detail: impl FnOnce() -> S) -> Options<'_, impl FnOnce() -> String> {
        self.options().detail(detail)
    }

    pub(crate) fn options(&self) -> Options<'_> {
        Options::new(&self.0)
    }

    /// Whether a check has failed so far. The test fails without this being read.
    ///
    /// ```
    /// verdict::scope(|v| {
    ///     v.p("it starts", true);
    ///     assert!(!v.any_failed());
    /// });
    /// ```
    pub fn any_failed(&self) -> bool {
        !self.0.state().failures.is_empty()
    }

    /// The labels of the claims that were evaluated and held, in order. Skipped ones are not among them.
    ///
    /// ```
    /// verdict::scope(|v| {
    ///     v.p("evaluated", true);
    ///     v.skipped(verdict::Skip::backend("cpu"), "skipped");
    ///     assert_eq!(v.passed_labels(), ["evaluated"]);
    /// });
    /// ```
    pub fn passed_labels(&self) -> Vec<String> {
        self.0.state().passed.clone()
    }

    /// What the claims have printed on stdout so far, to compare with a golden.
    ///
    /// ```
    /// verdict::scope(|v| {
    ///     v.pass_fail("it starts", true);
    ///     assert_eq!(v.transcript(), "it starts: PASS\n");
    /// });
    /// ```
    ///
    /// # Panics
    ///
    /// After any failure and before any claim or skip, so that updating the goldens cannot bless either.
    #[track_caller]
    pub fn transcript(&self) -> String {
        let state = self.0.state();
        let transcript = (state.failures.is_empty() && !state.is_blank()).then(|| state.transcript.clone());
        drop(state);
        assert!(
            transcript.is_some(),
            "there is no transcript after a failure or before any claim, since a golden must not pin either"
        );
        transcript.unwrap_or_default()
    }

    /// Ends a program whose failures are the output that its golden pins: exits with 1 if something failed and with 0
    /// if nothing did.
    ///
    /// The teardown line is left out, because a total in a golden merges wrongly. Whatever runs the program should
    /// accept only 1. Inside a test harness, use [`control`](crate::control).
    /// Its failures are recorded like any others, so start it without `VERDICT_RECORDS`.
    ///
    /// ```no_run
    /// verdict::main(|v| {
    ///     v.p_all("an empty list is refused", [0; 0], |&n| n > 0);
    ///     v.exit_negative_control();
    /// });
    /// ```
    #[track_caller]
    pub fn exit_negative_control(&self) -> ! {
        if !self.0.is_main() && !self.any_failed() {
            self.fail("only `verdict::main` can end with success here: under a harness that would hide the other tests");
        }
        let case = self.0.state().cases.last().cloned();
        let failures = self.0.end(case.is_none());
        if let Some(case) = case.filter(|_| failures > 0) {
            self.0.announce(&exit::exit_inside(&case));
        }
        // Under a harness the exit hook still has to name the test.
        if self.0.is_main() {
            exit::exit_for(&self.0, i32::from(failures > 0))
        } else {
            std::process::exit(1)
        }
    }
}
