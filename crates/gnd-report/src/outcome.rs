//! The one place that turns a report into an exit code.

use gnd_core::words::counted;
use gnd_engine::{Novelty, Reason, Status};
use schemars::JsonSchema;
use serde::Serialize;

use crate::report::Grade;
use crate::{Body, Report, Resolved, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "outcome")]
pub enum RunOutcome {
    Accepted,
    Violated,
    Inadequate,
    IllFormed,
    Indeterminate,
    InternalError,
}

impl RunOutcome {
    pub(crate) fn word(self) -> &'static str {
        ["accepted", "violated", "inadequate", "ill_formed", "indeterminate", "internal_error"][self as usize]
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Accepted => 0,
            Self::Violated => 1,
            Self::Inadequate => 2,
            Self::IllFormed => 3,
            Self::Indeterminate => 4,
            Self::InternalError => 70,
        }
    }
}

impl Report {
    /// How many resolved keys of a snapshot fail the check.
    pub(crate) fn failing_stale_keys(&self) -> usize {
        let fails = |verdict: &Verdict| match self.request.resolved {
            Resolved::Fail => verdict.must_hold(),
            Resolved::Deny => true,
            Resolved::Allow | Resolved::Prune => false,
        };
        self.judgement().map_or(0, |judgement| judgement.stale_keys(fails))
    }

    pub fn outcome(&self) -> RunOutcome {
        let verdicts: Vec<&Verdict> = match &self.body {
            Body::Refused => return RunOutcome::IllFormed,
            Body::Fault(_) => return RunOutcome::InternalError,
            Body::Valid(_) => return RunOutcome::Accepted,
            Body::Judged(_) if self.issues.error_total > 0 => return RunOutcome::IllFormed,
            Body::Judged(judgement) => judgement.all().collect(),
        };
        let is_standing = |verdict: &Verdict| verdict.novelty() == Some(Novelty::Standing);
        let is_vacuous = verdicts.iter().any(|it| it.grade() == Grade::Vacuous) || verdicts.is_empty();
        let is_stale = self.failing_stale_keys() > 0;
        if is_stale || verdicts.iter().any(|verdict| verdict.grade() == Grade::Fail && !is_standing(verdict))
        {
            RunOutcome::Violated
        } else if verdicts.iter().any(|verdict| verdict.is_indeterminate()) {
            RunOutcome::Indeterminate
        } else if is_vacuous && !self.request.allow_vacuous {
            RunOutcome::Inadequate
        } else {
            RunOutcome::Accepted
        }
    }

    /// The reason for the exit code, in a few words.
    pub(crate) fn summary(&self) -> String {
        let judgement = match &self.body {
            Body::Refused => {
                let errors = counted(self.issues.error_total, "error", "errors");
                return format!("nothing was checked: {}", errors);
            }
            Body::Fault(_) => return format!("nothing was checked: {} itself failed", self.tool()),
            Body::Valid(contents) => return format!("{} is valid: {contents}", self.request.model),
            Body::Judged(judgement) => judgement,
        };
        let rules = |count| counted(count, "rule", "rules");
        let (counts, all) = (judgement.counts(), judgement.all().count());
        match self.outcome() {
            _ if all == 0 => "there are no rules, so nothing was checked".into(),
            RunOutcome::IllFormed => {
                let is_missing = |it: &&Verdict| {
                    matches!(it.finding.status, Status::Unchecked { reason: Reason::FactsMissing, .. })
                };
                let judged = all - judgement.all().filter(is_missing).count();
                format!(
                    "{}; {judged} of {} could be judged",
                    counted(self.issues.error_total, "error", "errors"),
                    rules(all)
                )
            }
            RunOutcome::Violated => {
                let fresh = judgement.all().filter(|it| it.must_hold()).map(|it| it.violations().fresh);
                let fresh: Vec<usize> = fresh.filter(|&count| count > 0).collect();
                if fresh.is_empty() {
                    let keys = counted(self.failing_stale_keys(), "resolved key", "resolved keys");
                    return format!("the snapshot holds {}", keys);
                }
                let [one, many] = match judgement.baseline {
                    Some(_) => ["new violation", "new violations"],
                    None => ["violation", "violations"],
                };
                format!("{} of {}", counted(fresh.iter().sum(), one, many), rules(fresh.len()))
            }
            RunOutcome::Indeterminate => {
                let undecided = judgement.all().filter(|it| it.is_indeterminate());
                format!("{} could not be decided", rules(undecided.count()))
            }
            RunOutcome::Inadequate => format!("{} had nothing to judge", rules(counts.vacuous)),
            _ if counts.fail > 0 => "nothing new breaks a rule that must hold".into(),
            _ if judgement.left_out > 0 => {
                format!("{} of {} passed, with {} left out", counts.pass, rules(all), judgement.left_out)
            }
            _ => format!("{} of {} passed", counts.pass, rules(all)),
        }
    }
}
