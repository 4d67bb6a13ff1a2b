//! What has become of each stored key. One whose row may lie outside today's window is not resolved.

use foldhash::HashSet;
use gnd_core::Pool;
use gnd_engine::{Evaluator, Finding, Novelty, compare};
use gnd_facts::{FactsWindow, Pushdown};
use gnd_report::{InBase, Verdict};
use gnd_rules::rule_file::PlannedRule;

use super::{Snapshot, StoredRule};
use crate::matching::Keys;
use crate::rule_file::loaded::Loaded;
use crate::rule_file::side::Side;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Standing,
    Resolved,
    Outside,
}

impl StoredRule {
    pub(super) fn has_another_window(&self, rule: &PlannedRule) -> bool {
        self.digest == rule.digest
            && (self.window != rule.window || self.window.as_deref() == Some(FactsWindow::MOVING))
    }

    /// One for each key.
    pub(super) fn fates(
        &self,
        rule: &PlannedRule,
        today: &Finding,
        head: &Side,
        pool: &mut Pool,
    ) -> Vec<Fate> {
        let keys = Keys::new(today, &self.finding, self.keying(), pool);
        // With the sides swapped, what is new is gone.
        let comparison = compare(&keys.base, &keys.head);
        let marks = comparison.rows.iter().flatten().chain(&comparison.novelty).take(self.keys.len());
        let seen =
            self.has_another_window(rule).then(|| self.seen_today(rule, head, pool).unwrap_or_default());
        let fate = |(at, mark): (usize, &Novelty)| match (mark, &seen) {
            (Novelty::Standing, _) => Fate::Standing,
            (_, Some(seen)) if seen.get(at) != Some(&true) => Fate::Outside,
            _ => Fate::Resolved,
        };
        marks.enumerate().map(fate).collect()
    }

    /// For each key, whether its row is in today's window. `None` if keys do not say which row they are of.
    fn seen_today(&self, rule: &PlannedRule, head: &Side, pool: &Pool) -> Option<Vec<bool>> {
        let plan =
            rule.keys_in_window.as_ref().filter(|plan| head.missing(plan).is_none())?.bound(&head.values);
        let answer = head.answer(&plan);
        let today =
            Evaluator::new(&plan.plan, &head.world, pool, 0).given(&answer).rows(plan.subjects).ok()?;
        let parts = self.finding.listed();
        let stored = Vec::from_iter(parts.flat_map(|part| {
            (0..part.rows.len()).map(|row| Vec::from_iter(part.rows.row(row).take(today.width())))
        }));
        let mut unseen = HashSet::from_iter(stored.iter().map(Vec::as_slice));
        let mut cells = Vec::new();
        for row in 0..today.len() {
            cells.splice(.., today.row(row));
            unseen.remove(&cells[..]);
        }
        Some(stored.iter().map(|key| !unseen.contains(&key[..])).collect())
    }
}

impl Snapshot {
    /// The plans that find which of its keys are in today's windows.
    pub(in crate::rule_file) fn windows<'l>(&self, loaded: &'l Loaded<'_>) -> Vec<&'l Pushdown> {
        let has_moved = |rule: &&PlannedRule| {
            self.rules
                .get(&rule.name)
                .is_some_and(|stored| stored.has_another_window(rule) && !stored.keys.is_empty())
        };
        loaded.file.rules.iter().filter(has_moved).filter_map(|rule| rule.keys_in_window.as_ref()).collect()
    }

    /// Takes the keys outside today's windows out of the counts of resolved ones. There is a verdict for each rule.
    pub(in crate::rule_file) fn set_aside_keys(
        &self,
        loaded: &Loaded<'_>,
        head: &Side,
        verdicts: &mut [Verdict],
        pool: &mut Pool,
    ) {
        for (rule, verdict) in loaded.file.rules.iter().zip(verdicts) {
            if let Some(stored) = self.rules.get(&rule.name).filter(|stored| stored.has_another_window(rule))
                && let Some(InBase { comparison, .. }) =
                    verdict.in_base.as_mut().filter(|it| it.comparison.resolved > 0)
            {
                let fates = stored.fates(rule, &verdict.finding, head, pool);
                let count = |fate| fates.iter().filter(|&&it| it == fate).count();
                comparison.resolved = count(Fate::Resolved);
                verdict.keys_outside = count(Fate::Outside);
            }
        }
    }
}
