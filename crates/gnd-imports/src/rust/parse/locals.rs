//! The variables in scope, which hide the functions of their names.

use foldhash::HashMap;

#[derive(Default)]
pub(super) struct Locals {
    in_order: Vec<String>,
    counts: HashMap<String, usize>,
}

impl Locals {
    pub(super) fn add(&mut self, name: String) {
        *self.counts.entry(name.clone()).or_default() += 1;
        self.in_order.push(name);
    }

    pub(super) fn holds(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|&count| count > 0)
    }

    pub(super) fn count(&self) -> usize {
        self.in_order.len()
    }

    /// Drops all but the first `count`.
    pub(super) fn keep(&mut self, count: usize) {
        for name in self.in_order.drain(count..) {
            self.counts.entry(name).and_modify(|count| *count -= 1);
        }
    }
}
