//! What the runs that count say of each claim. A million claims must fit, so a claim is two numbers.

use foldhash::HashSet;
use gnd_core::Pool;

use crate::record::{Claim, Outcome, Record, Scope, is_a_rust_test};

/// An executable and a label.
pub(super) type Key = [u32; 2];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Skip {
    pub(super) claim: Key,
    pub(super) scope: Scope,
    pub(super) run: u32,
}

#[derive(Default)]
pub(super) struct Evidence {
    pool: Pool,
    pub(super) evaluated: Vec<Key>,
    pub(super) skips: Vec<Skip>,
    /// The runs whose records hold skips alone, each with the executables that it ran, if it names them.
    silent_runs: Vec<(u32, HashSet<u32>)>,
}

/// One run while it is read. What it adds is taken back if it turns out not to count.
pub(super) struct Reading<'a> {
    evidence: &'a mut Evidence,
    run: u32,
    before: [usize; 2],
    executables: HashSet<u32>,
    pub(super) has_failures: bool,
}

impl Evidence {
    pub(super) fn start(&mut self, run: usize) -> Reading<'_> {
        let before = [self.evaluated.len(), self.skips.len()];
        Reading {
            evidence: self,
            run: run as u32,
            before,
            executables: HashSet::default(),
            has_failures: false,
        }
    }

    fn number(&mut self, text: &str) -> u32 {
        self.pool.text(text).text_index().unwrap_or_default() as u32
    }

    pub(super) fn words(&self, claim: Key) -> [&str; 2] {
        claim.map(|text| self.pool.text_at(text as usize))
    }

    /// A run that records only skips may have evaluated any number.
    pub(super) fn has_claims(&self) -> bool {
        !self.evaluated.is_empty() || !self.skips.is_empty() || !self.silent_runs.is_empty()
    }

    /// Sorts all, and returns how many claims were skipped by one run and evaluated by another. Their skips are dropped.
    pub(super) fn settle(&mut self) -> usize {
        self.skips.sort_unstable();
        self.skips.dedup();
        // A run that records only skips has evaluated whatever it ran and did not skip.
        for skips in self.skips.chunk_by(|one, other| one.claim == other.claim) {
            let claim = skips[0].claim;
            let is_foreign = !is_a_rust_test(self.pool.text_at(claim[0] as usize));
            let has_evaluated = |(run, executables): &(u32, HashSet<u32>)| {
                (executables.is_empty() && is_foreign || executables.contains(&claim[0]))
                    && skips.iter().all(|skip| skip.run != *run)
            };
            self.evaluated.extend(self.silent_runs.iter().any(has_evaluated).then_some(claim));
        }
        self.evaluated.sort_unstable();
        self.evaluated.dedup();
        let claims = |skips: &[Skip]| skips.chunk_by(|one, other| one.claim == other.claim).count();
        let before = claims(&self.skips);
        self.skips.retain(|skip| self.evaluated.binary_search(&skip.claim).is_err());
        before - claims(&self.skips)
    }
}

impl Reading<'_> {
    pub(super) fn claim(&mut self, Claim { outcome, executable, label }: Claim<'_>) {
        let claim = [executable, label].map(|text| self.evidence.number(text));
        match outcome {
            Outcome::Held => self.evidence.evaluated.push(claim),
            Outcome::Failed => self.has_failures = true,
            Outcome::Skipped(scope) => self.evidence.skips.push(Skip { claim, scope, run: self.run }),
        }
    }

    pub(super) fn record_of_skips(&mut self, record: &Record) {
        self.executables.extend(record.executable.as_ref().map(|name| self.evidence.number(name)));
    }

    pub(super) fn keep(self, holds_skips_alone: bool) {
        self.evidence.silent_runs.extend(holds_skips_alone.then_some((self.run, self.executables)));
    }

    pub(super) fn discard(self) {
        self.evidence.evaluated.truncate(self.before[0]);
        self.evidence.skips.truncate(self.before[1]);
    }
}
