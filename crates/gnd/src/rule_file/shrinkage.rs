//! Facts that lost rows since the base.

use gnd_core::{Diagnostic, ErrorCode, Issues};
use gnd_engine::{Finding, Reason, Status};
use gnd_report::Verdict;
use gnd_rules::rule_file::{Declared, FactsSpec};

use super::loaded::Loaded;
use super::state::State;

/// In percent, for facts that set none.
const MAX_SHRINK: f64 = 50.0;
/// A smaller table halves too easily to have a limit that nobody asked for.
const GUARDED_ROWS: usize = 10;

pub(super) struct Shrinkage {
    /// For each of the facts, how they shrank by more than their `max_shrink`, in words.
    excesses: Vec<Option<String>>,
    /// For each of the facts, whether they had rows and have none.
    came_empty: Vec<bool>,
}

fn excess(spec: &FactsSpec, before: usize, now: usize) -> Option<String> {
    let limit = spec.max_shrink.or((before >= GUARDED_ROWS).then_some(MAX_SHRINK))?;
    let whose = if spec.max_shrink.is_some() { "its" } else { "the default" };
    (before.saturating_sub(now) as f64 * 100.0 > limit * before as f64).then(|| {
        format!(
            "{} shrank from {before} rows to {now}, by more than {whose} `max_shrink` of {limit}%",
            spec.name
        )
    })
}

impl Shrinkage {
    pub(super) fn new(before: &[Option<usize>], head: &State, loaded: &Loaded) -> Self {
        let counts = || before.iter().zip(&head.sifted).map(|(before, now)| (before.unwrap_or(0), now.rows));
        let specs = loaded.file.facts.iter();
        Self {
            excesses: specs.zip(counts()).map(|(spec, (before, now))| excess(spec, before, now)).collect(),
            came_empty: counts().map(|(before, now)| before > 0 && now == 0).collect(),
        }
    }

    pub(super) fn excess(&self, facts: usize) -> Option<&str> {
        self.excesses[facts].as_deref()
    }

    /// Whether a key that the rule no longer finds is mended. Under `min_subjects: 0` it passes even if its rows were lost.
    pub(super) fn resolves_keys(&self, rule: &Declared, finding: &Finding) -> bool {
        finding.is_judged() && !self.came_empty[rule.facts] && self.excesses[rule.facts].is_none()
    }

    /// A warning for each loss that no verdict names, as when no rule has subjects left.
    pub(super) fn unreported(&self, loaded: &Loaded, verdicts: &[Verdict]) -> Issues {
        let is_reported = |excess: &str| {
            verdicts.iter().any(|verdict| {
                matches!(&verdict.finding.status, Status::Unchecked { reason: Reason::FactsShrank, why: Some(why) } if why == excess)
            })
        };
        let warning = |(at, spec): (usize, &FactsSpec)| {
            let excess = self.excess(at).filter(|excess| !is_reported(excess))?;
            Some(
                Diagnostic::warning(ErrorCode::FactsShrank, spec.path_span, excess)
                    .help("check that the export is whole"),
            )
        };
        loaded.placed(loaded.file.facts.iter().enumerate().filter_map(warning))
    }
}
