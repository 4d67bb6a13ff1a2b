//! Turns the earlier snapshot into today's.

use std::collections::{BTreeMap, BTreeSet};

use gnd_core::words::{counted, quoted};
use gnd_core::{Diagnostic, ErrorCode, Issues, Pool, TableId};
use gnd_engine::{Status, compare};
use gnd_facts::{FactsWindow, PerFacts};
use gnd_report::Verdict;
use gnd_rules::rule_file::PlannedRule;

use super::command::{Taken, Taking, refusal};
use super::window::Fate;
use super::{StoredRule, VERSION, keys, owner};
use crate::matching::{self, Keys, without_digests};
use crate::rule_file::loaded::Loaded;
use crate::rule_file::shrinkage::Shrinkage;
use crate::rule_file::side::Side;
use crate::suite::Judged;

pub(super) struct Refresh<'a> {
    pub(super) taking: &'a Taking,
    pub(super) loaded: &'a Loaded<'a>,
    pub(super) rules: Vec<&'a PlannedRule>,
    pub(super) head: Side,
    pub(super) pool: Pool,
    pub(super) taken: Taken,
}

impl Refresh<'_> {
    pub(super) fn run(mut self) -> Result<Taken, Issues> {
        let specs = &self.loaded.file.facts;
        let is_read = |at: &TableId| {
            self.taking.is_whole(self.loaded)
                || self.rules.iter().any(|rule| rule.read_facts().any(|it| it == *at))
        };
        let facts: Vec<TableId> = specs.keys().filter(|&at| self.head.is_read[at] && is_read(&at)).collect();
        if !self.taking.is_forced {
            self.refuse_losses(&facts)?;
        }
        if let Some((_, why)) = facts.iter().find_map(|&at| self.head.reads[at].gap.as_ref()) {
            let message = format!("no snapshot was written, since {why}");
            let help = "mend that, or add the line that the warning gives";
            return Err(refusal(self.loaded.job, message, help));
        }
        if self.taking.shrinks_only {
            self.shrink()?;
        } else {
            self.retake()?;
            self.taken.snapshot.version = VERSION;
        }
        if self.taking.is_whole(self.loaded) {
            self.drop_what_is_gone();
        }
        let snapshot = &mut self.taken.snapshot;
        snapshot.rows.extend(
            facts.iter().map(|&at| {
                (specs[at].name.clone(), (self.head.reads[at].row_count, specs[at].window.digest()))
            }),
        );
        snapshot.rule_file = Some(owner::way_to(&self.loaded.job.model, &self.taking.file));
        Ok(self.taken)
    }

    /// Rows that were lost are not mended, and their count would guard no later check.
    fn refuse_losses(&mut self, facts: &[TableId]) -> Result<(), Issues> {
        let Self { loaded, head, .. } = self;
        let before = self.taken.snapshot.rows_of(loaded);
        let shrinkage = Shrinkage::new(&before, head);
        let is_empty = |at: TableId| head.reads[at].row_count == 0;
        // With no earlier count, only `min_subjects: 0` says that a table may be empty.
        let is_unknown = |&at: &TableId| before[at].is_none() && is_empty(at);
        let judged = match facts.iter().any(is_unknown) {
            true => loaded.judge(head, &shrinkage, &mut self.pool)?,
            false => Vec::new(),
        };
        let needs_rows = |at: TableId| {
            let mut rules = loaded.file.rules.iter().zip(&judged);
            rules.any(|(rule, Judged { verdict: Verdict { finding, .. }, .. })| {
                rule.read_facts().any(|it| it == at)
                    && !matches!(finding.status, Status::HeldWithoutSubjects { .. })
            })
        };
        let loss =
            |&at: &TableId| {
                let spec = &loaded.file.facts[at];
                let why = match before[at].map_or_else(|| needs_rows(at), |rows| rows > 0) && is_empty(at) {
                    true => format!("{} came empty", spec.name),
                    false => shrinkage.excess(at)?.into(),
                };
                let message = format!("no snapshot was written, since {why}");
                let error = Diagnostic::error(ErrorCode::FactsShrank, spec.path_span, message);
                Some(error.help(
                    "check that the export is whole or, if those rows are meant to be gone, add --force",
                ))
            };
        loaded.placed(facts.iter().filter_map(loss)).into_result()
    }

    fn retake(&mut self) -> Result<(), Issues> {
        let Taken { snapshot, notes } = &mut self.taken;
        let plans: Vec<_> =
            self.rules.iter().map(|rule| self.head.bind_for_keys(rule, &mut self.pool)).collect();
        let findings = self.head.judge(self.loaded, &plans, &self.pool);
        self.head.refuse_undecided(self.rules.iter().copied().zip(&findings), &self.pool)?;
        let specs = &self.loaded.file.facts;
        let mut columns = BTreeMap::new();
        for ((rule, plan), finding) in self.rules.iter().zip(&plans).zip(findings) {
            if let Status::Unchecked { reason, .. } = finding.status {
                let why = format!("{} could not be decided ({})", quoted(&rule.name), reason.code());
                let message = format!("no snapshot was written, since {why}");
                return Err(refusal(self.loaded.job, message, "`gnd check` says why"));
            }
            let known_by = &self.head.specs[rule.facts].digested_names();
            let facts = &specs[rule.facts].name;
            let has_other_columns = snapshot.columns.get(facts).is_some_and(|earlier| earlier != known_by);
            if has_other_columns
                && !self.taking.is_whole(self.loaded)
                && !self.head.reads[rule.facts].is_sparse
            {
                let message = format!(
                    "no snapshot was written, since {facts} has lost a column that its rows were known by"
                );
                let help = "take the whole snapshot again, without --rule or a selection";
                return Err(refusal(self.loaded.job, message, help));
            }
            columns.extend((!known_by.is_empty()).then(|| (facts.clone(), known_by.clone())));
            let mut comparison =
                match snapshot.rules.get(&rule.name).filter(|stored| stored.digest == rule.digest) {
                    // Digests of other columns cannot be compared, but what a report shows of each row can.
                    Some(stored) if has_other_columns => compare(&finding, &without_digests(&stored.finding)),
                    _ => {
                        let earlier = snapshot.finding(rule, &self.head);
                        Keys::new(&finding, &earlier, snapshot.keying(rule), &mut self.pool)
                            .compared(&self.pool)
                    }
                };
            let chains = plan.chains(&self.head.world, &self.pool);
            let reach = chains.map(|chains| chains.reach(&self.pool)).unwrap_or_default();
            comparison.compare_reach(&finding, &reach, &snapshot.reach(rule));
            if comparison.new > 0 {
                notes.push(format!("{} gains {}", rule.name, counted(comparison.new, "key", "keys")));
            }
            notes
                .extend((finding.subjects == 0).then(|| format!("note: {} had nothing to judge", rule.name)));
            let earlier =
                snapshot.rules.get(&rule.name).filter(|_| !self.taking.is_forced && !has_other_columns);
            let outside = earlier.map(|stored| {
                stored.keys.iter().zip(stored.fates(rule, &finding, &self.head, &mut self.pool))
            });
            let outside = Vec::from_iter(
                outside.into_iter().flatten().filter(|it| it.1 == Fate::Outside).map(|it| it.0.clone()),
            );
            let window =
                if outside.is_empty() { rule.window.clone() } else { Some(FactsWindow::MOVING.into()) };
            notes.extend((!outside.is_empty()).then(|| {
                format!(
                    "note: {} keeps {} from outside today's window",
                    rule.name,
                    counted(outside.len(), "key", "keys")
                )
            }));
            let finding = matching::stored(&finding, &mut self.pool);
            let keys = Vec::from_iter(BTreeSet::from_iter(
                keys::spelt(&finding, &reach, &self.pool).into_iter().chain(outside),
            ));
            let stored =
                StoredRule { digest: rule.digest.clone(), version: VERSION, window, keys, finding, reach };
            snapshot.rules.insert(rule.name.clone(), stored);
        }
        // The other rules' digests are of the columns that are already there.
        if !self.taking.is_whole(self.loaded) {
            columns.append(&mut snapshot.columns);
        }
        snapshot.columns = columns;
        Ok(())
    }

    /// A key is dropped only by a rule that was judged today.
    fn shrink(&mut self) -> Result<(), Issues> {
        let Taken { snapshot, notes } = &mut self.taken;
        // A loss of rows has been refused by now, or else accepted with `--force`.
        let shrinkage = Shrinkage::new(&PerFacts::new(), &self.head);
        let judged = self.loaded.judge(&self.head, &shrinkage, &mut self.pool)?;
        let mut dropped = 0;
        for (rule, Judged { verdict: Verdict { finding, .. }, .. }) in
            self.loaded.file.rules.iter().zip(&judged)
        {
            let name = &rule.name;
            let kept = |why| format!("note: {name} {why}, so its keys are kept");
            let has_lost_a_column = snapshot.lost_column(rule, &self.head).is_some();
            match (snapshot.rules.get_mut(name), &finding.status) {
                _ if !rule.has_baseline || !self.taking.covers(name) => {}
                (None, _) => notes.push(format!(
                    "note: {name} is not in the snapshot; without --shrink-only it would be added"
                )),
                (Some(stored), _) if stored.digest != rule.digest => notes.push(kept("has changed")),
                _ if has_lost_a_column => notes.push(kept("has lost a column that its rows were known by")),
                (_, Status::Vacuous { .. }) => notes.push(kept("is vacuous")),
                (_, Status::Unchecked { .. }) => notes.push(kept("is unchecked")),
                (Some(stored), _) => {
                    dropped += stored.drop_resolved(rule, finding, &self.head, &mut self.pool)
                }
            }
        }
        notes.insert(0, format!("dropped {}", counted(dropped, "resolved key", "resolved keys")));
        Ok(())
    }

    fn drop_what_is_gone(&mut self) {
        let Taken { snapshot, notes } = &mut self.taken;
        snapshot.rows.clear();
        let is_gone = |name: &String, _: &mut StoredRule| self.rules.iter().all(|rule| rule.name != *name);
        for (name, stored) in snapshot.rules.extract_if(.., is_gone) {
            let keys = counted(stored.keys.len(), "key", "keys");
            notes.push(format!(
                "note: the rule file no longer has a baseline for {name}, which was dropped with its {keys}"
            ));
        }
    }
}
