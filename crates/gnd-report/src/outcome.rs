//! The one place that turns a report into an exit code.

use gnd_engine::Novelty;
use schemars::JsonSchema;
use serde::Serialize;

use crate::report::Grade;
use crate::{Body, Report, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "outcome")]
pub enum Outcome {
    Accepted,
    Violated,
    Inadequate,
    IllFormed,
    Indeterminate,
    InternalError,
}

impl Outcome {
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
    pub fn outcome(&self) -> Outcome {
        let verdicts: Vec<&Verdict> = match &self.body {
            Body::Refused => return Outcome::IllFormed,
            Body::Fault(_) => return Outcome::InternalError,
            Body::Valid(_) => return Outcome::Accepted,
            Body::Judged(judgement) => judgement.all().collect(),
        };
        let is_standing =
            |verdict: &Verdict| verdict.comparison().is_some_and(|it| it.novelty == Some(Novelty::Standing));
        let is_vacuous = verdicts.iter().any(|it| it.grade() == Grade::Vacuous)
            || self.request.strict && verdicts.is_empty();
        if verdicts.iter().any(|verdict| verdict.grade() == Grade::Fail && !is_standing(verdict)) {
            Outcome::Violated
        } else if verdicts.iter().any(|verdict| verdict.must_hold() && verdict.is_undecided()) {
            Outcome::Indeterminate
        } else if is_vacuous && !self.request.allow_vacuous {
            Outcome::Inadequate
        } else {
            Outcome::Accepted
        }
    }
}
