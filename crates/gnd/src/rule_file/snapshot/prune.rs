//! Drops the keys that are resolved.

use std::path::Path;

use gnd_console::save;
use gnd_core::{Issues, Pool, sha256_hex};
use gnd_document::read_source;
use gnd_engine::Finding;
use gnd_report::Verdict;
use gnd_rules::rule_file::PlannedRule;

use super::window::Fate;
use super::{Snapshot, StoredRule, error, owner};
use crate::rule_file::loaded::Loaded;
use crate::rule_file::side::Side;

impl StoredRule {
    /// Returns how many it dropped. The aggregates of the others stay, even if those got worse.
    pub(super) fn drop_resolved(
        &mut self,
        rule: &PlannedRule,
        today: &Finding,
        head: &Side,
        pool: &mut Pool,
    ) -> usize {
        let mut fates = self.fates(rule, today, head, pool).into_iter();
        self.keys.extract_if(.., |_| fates.next() == Some(Fate::Resolved)).count()
    }
}

impl Snapshot {
    /// `check --prune`. There is a verdict for each rule. Without resolved keys, the file is not touched.
    pub(in crate::rule_file) fn prune(
        mut self,
        path: &Path,
        loaded: &Loaded<'_>,
        head: &Side,
        verdicts: &[Verdict],
        pool: &mut Pool,
    ) -> Result<(), Issues> {
        let job = loaded.job;
        let mut dropped = 0;
        for (rule, verdict) in loaded.file.rules.iter().zip(verdicts) {
            if verdict.resolves_keys
                && verdict.comparison().is_some_and(|comparison| comparison.resolved > 0)
                && let Some(stored) = self.rules.get_mut(&rule.name)
            {
                dropped += stored.drop_resolved(rule, &verdict.finding, head, pool);
            }
        }
        if dropped == 0 {
            return Ok(());
        }
        let help = "give this rule file a snapshot of its own, or check with --allow-resolved";
        owner::refuse_another(&self, path, &job.model, &loaded.file, help)?;
        let refusal =
            |message: String, help| error(message, help).into_issue(&path.display().to_string(), "$");
        if sha256_hex(read_source(path, &job.limits)?.bytes()) != self.sha256 {
            let message = "the snapshot changed during the check, so it was not pruned".into();
            return Err(refusal(message, "run the check again").into());
        }
        save(path, |out| self.write(out)).map_err(|error| {
            let help = "make its folder writable, or check with --allow-resolved";
            refusal(format!("cannot write the pruned snapshot: {error}"), help).into()
        })
    }
}
