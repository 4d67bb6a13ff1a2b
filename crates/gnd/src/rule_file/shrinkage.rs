//! Facts that lost rows since the base.

use gnd_core::{Diagnostic, ErrorCode, Issues, TableId};
use gnd_engine::{Reason, Status};
use gnd_facts::{FactsSpec, PerFacts};
use gnd_report::Verdict;
use gnd_rules::rule_file::PlannedRule;

use super::loaded::Loaded;
use super::side::Side;

/// In percent, for facts that set none.
const MAX_SHRINK: f64 = 50.0;
/// A smaller table halves too easily to have a limit that nobody asked for.
const GUARDED_ROWS: usize = 10;

pub(super) struct Shrinkage {
    /// How they shrank by more than their `max_shrink`, in words.
    excesses: PerFacts<Option<String>>,
    /// Whether they had rows and have none.
    came_empty: PerFacts<bool>,
}

fn excess(spec: &FactsSpec, before: usize, now: usize) -> Option<String> {
    let limit = spec.max_shrink.or((before >= GUARDED_ROWS).then_some(MAX_SHRINK))?;
    let whose = if spec.max_shrink.is_some() { "its" } else { "the default" };
    let is_too_much = before.saturating_sub(now) as f64 * 100.0 > limit * before as f64;
    let loss = format!("{} shrank from {before} rows to {now}", spec.name);
    is_too_much.then(|| format!("{loss}, by more than {whose} `max_shrink` of {limit}%"))
}

impl Shrinkage {
    /// `before` is empty if there is no base.
    pub(super) fn new(before: &PerFacts<Option<usize>>, head: &Side) -> Self {
        let before = |spec: &FactsSpec| {
            before.get(spec.id).copied().flatten().filter(|_| head.is_read[spec.id]).unwrap_or(0)
        };
        let now = |spec: &FactsSpec| head.reads[spec.id].row_count;
        // A query may give as many rows as ever from half of its input.
        let lineage =
            |spec: &FactsSpec| FactsSpec::lineage(&head.specs, spec.id).into_iter().map(|id| &head.specs[id]);
        Self {
            excesses: head
                .specs
                .iter()
                .map(|spec| lineage(spec).find_map(|it| excess(it, before(it), now(it))))
                .collect(),
            came_empty: head
                .specs
                .iter()
                .map(|spec| lineage(spec).any(|it| before(it) > 0 && now(it) == 0))
                .collect(),
        }
    }

    pub(super) fn excess(&self, facts: TableId) -> Option<&str> {
        self.excesses[facts].as_deref()
    }

    /// If not, a key that the rule no longer finds may not be mended. Under `min_subjects: 0` it passes all the same.
    pub(super) fn keeps_the_rows_of(&self, rule: &PlannedRule) -> bool {
        !self.came_empty[rule.facts] && self.excesses[rule.facts].is_none()
    }

    /// A warning for each loss that no verdict names, as when no rule has subjects left.
    pub(super) fn unreported(&self, loaded: &Loaded<'_>, verdicts: &[Verdict]) -> Issues {
        let is_reported = |excess: &str| {
            verdicts.iter().any(|verdict| {
                matches!(&verdict.finding.status, Status::Unchecked { reason: Reason::FactsShrank, why: Some(why) } if why == excess)
            })
        };
        let warning = |spec: &FactsSpec| {
            let excess = self.excess(spec.id).filter(|excess| !is_reported(excess))?;
            let help = "check that the export is whole";
            let is_its_own = spec.inputs().all(|input| self.excess(input) != Some(excess));
            is_its_own.then(|| Diagnostic::warning(ErrorCode::FactsShrank, spec.path_span, excess).help(help))
        };
        loaded.placed(loaded.file.facts.iter().filter_map(warning))
    }
}
