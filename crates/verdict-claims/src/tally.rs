//! Counts a test's own assertions, to tell whether any ran after a gate.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Default)]
struct OnThisThread {
    checks: usize,
    /// The label of each gate that was reached, and the count at that moment.
    gates: Vec<(&'static str, usize)>,
}

thread_local! {
    /// The cases of one function run side by side, and must not vouch for each other.
    static OWN: RefCell<Option<OnThisThread>> = const { RefCell::new(None) };
}

/// One test function's count of the checks that ran on the threads that it spawned.
#[derive(Debug, Default)]
pub struct Tally(AtomicUsize);

impl Tally {
    /// For a `static`.
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// A run of the test starts on this thread.
    pub fn start(&self) {
        OWN.set(Some(OnThisThread::default()));
    }

    /// A check is about to run.
    pub fn check(&self) {
        OWN.with_borrow_mut(|own| match own {
            Some(own) => own.checks += 1,
            None => _ = self.0.fetch_add(1, Ordering::Relaxed),
        });
    }

    /// The statement that may skip `label` is about to run.
    pub fn gate(&self, label: &'static str) {
        OWN.with_borrow_mut(|own| own.as_mut().map(|own| own.gates.push((label, self.count(own)))));
    }

    /// The labels of the gates after which a check ran.
    pub fn evaluated(&self) -> Vec<&'static str> {
        let own = OWN.take().unwrap_or_default();
        own.gates.iter().filter(|(_, before)| *before < self.count(&own)).map(|(label, _)| *label).collect()
    }

    fn count(&self, own: &OnThisThread) -> usize {
        own.checks + self.0.load(Ordering::Relaxed)
    }
}
