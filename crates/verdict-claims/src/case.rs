//! Cases: groups of claims that may panic without ending the test.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::RefCell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::Once;

use crate::Verdict;
use crate::judgement::{Objection, refused};
use crate::lines::Dialect;
use crate::running::Returned;
use crate::state::Failure;

thread_local! {
    /// While this thread is in a case: where it last panicked, and the backtrace.
    static PANIC_SITE: RefCell<Option<String>> = const { RefCell::new(None) };
}

impl Verdict {
    /// Runs one case of a test. A panic in it becomes a failed claim, and the cases after it still run.
    ///
    /// It prints nothing of its own when `body` returns, and is no claim by itself.
    ///
    /// ```
    /// let failures = verdict::control_refusal(|v| {
    ///     v.case("an empty file", || panic!("no header"));
    ///     v.case("one row", || v.p("the row is read", true));
    ///     assert_eq!(v.passed_labels(), ["the row is read"]);
    /// });
    /// assert_eq!(failures, ["an empty file: the case ran to completion (raised no header): false"]);
    /// ```
    #[track_caller]
    pub fn case(&self, label: impl Display, body: impl FnOnce()) {
        hold_back_panic_messages();
        let label = label.to_string();
        self.0.state().cases.push(label.clone());
        let outer = PANIC_SITE.replace(Some(String::new()));
        let outcome = panic::catch_unwind(AssertUnwindSafe(body));
        let site = PANIC_SITE.replace(outer).unwrap_or_default();
        {
            // Other threads may have entered cases since.
            let cases = &mut self.0.state().cases;
            cases.iter().rposition(|running| *running == label).map(|own| cases.remove(own));
        }
        if let Err(payload) = outcome {
            let label = format!("{label}: the case ran to completion");
            let line = Dialect::Boolean.failed(&label, Some(&format!("raised {}", message(&*payload))));
            let whereabouts = format!("  at {}\n{site}", Location::caller());
            self.0.fail(Failure {
                label,
                stdout: format!("{line}\n"),
                lines: vec![line],
                whereabouts,
                is_a_refusal: true,
            });
        }
    }

    /// Claims that the assertions in `body` hold, for a test that keeps its `assert!`s or its snapshots.
    ///
    /// If one panics, the claim fails and the panic goes on, with its own message. It fails too if `body` gives an
    /// error. `body` returns what a test may, so a `bool` or a future, which nothing would look at, does not compile.
    ///
    /// ```
    /// use verdict::Skip;
    ///
    /// verdict::scope(|v| match std::env::var("PATH") {
    ///     Ok(path) => v.asserts("the path is one line", || assert!(!path.contains('\n'))),
    ///     Err(_) => v.skipped(Skip::environment("a machine without PATH"), "the path is one line"),
    /// });
    /// ```
    #[track_caller]
    pub fn asserts<R: Returned>(&self, label: impl Display, body: impl FnOnce() -> R) -> R {
        let outcome = panic::catch_unwind(AssertUnwindSafe(body));
        // Only a failed assertion refutes the claim. After any other panic, or an error, it was never tried.
        let judgement = match &outcome {
            Ok(returned) => {
                returned.error().map_or(Ok(()), |error| Err(refused(format!("left with {error}"))))
            }
            Err(panic) if message(&**panic).contains("assertion") => Err(Objection::default()),
            Err(panic) => Err(refused(format!("raised {}", message(&**panic)))),
        };
        self.options().report(Dialect::Boolean, label, |_| judgement);
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let text =
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("a panic without a message")
}

/// Inside a case, the usual hook would print the message raw, and the backtrace before the claim that it explains.
fn hold_back_panic_messages() {
    static HOOK: Once = Once::new();
    if !cfg!(panic = "unwind") || std::thread::panicking() {
        return;
    }
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let hold_back = |site: &RefCell<Option<String>>| {
                site.borrow_mut().as_mut().map(|site| *site = describe(panic.location()))
            };
            if !matches!(PANIC_SITE.try_with(hold_back), Ok(Some(()))) {
                usual(panic);
            }
        }));
    });
}

fn describe(place: Option<&Location<'_>>) -> String {
    let (place, backtrace) =
        (place.map(|place| format!("  panicked at {place}\n")).unwrap_or_default(), Backtrace::capture());
    if backtrace.status() == BacktraceStatus::Captured { format!("{place}{backtrace}") } else { place }
}
