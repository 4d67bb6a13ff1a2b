//! The `where` of some facts. Their source applies it, so no rule sees the other rows.

use std::collections::BTreeMap;

use gnd_core::{Pool, Table, Value, sha256_hex};
use gnd_engine::expression::{Fault, Formula, Outcome, SubqueryId};

use crate::SourceError;

#[derive(Clone, Debug)]
pub struct FactsFilter {
    /// Its columns are positions in `views`.
    pub formula: Formula,
    pub views: Vec<usize>,
    /// As it is written.
    pub text: String,
    pub subqueries: Vec<SubqueryId>,
}

impl FactsFilter {
    /// The positions of the rows that are facts, which includes those for which it is faulty. Also gives the first row of which
    /// gnd cannot tell, if there is one.
    pub fn apply(&self, rows: &Table, pool: &Pool) -> (Vec<u32>, Option<(usize, Fault)>) {
        let outcomes = self.formula.outcomes(&rows.project(self.views.iter().copied()), pool);
        let kept =
            (0..).zip(outcomes.iter()).filter(|(_, outcome)| ![Value::FALSE, Value::NULL].contains(outcome));
        let kept: Vec<u32> = kept.map(|(row, _)| row).collect();
        let refusal = |&row: &u32| {
            let is_it = |fault: &Fault| Outcome::Faulty(*fault).to_value() == outcomes[row as usize];
            Some((row as usize, Fault::REFUSED.into_iter().find(is_it)?))
        };
        let refused = kept.iter().find_map(refusal);
        (kept, refused)
    }

    pub fn refusal(&self, fault: Fault) -> SourceError {
        SourceError::undecided(&format!("`where: {}` cannot be judged for a row", self.text), fault)
    }
}

/// What else than the stored rows decides which of them are judged.
#[derive(Clone, Debug, Default)]
pub struct FactsWindow {
    /// The value of each variable.
    pub vars: BTreeMap<String, String>,
    /// Whether it follows the clock, or other facts.
    pub is_moving: bool,
}

impl FactsWindow {
    /// In place of a digest, for rows of no one window.
    pub const MOVING: &str = "moving";

    pub fn add(&mut self, other: &Self) {
        self.vars.extend(other.vars.clone());
        self.is_moving |= other.is_moving;
    }

    /// What a snapshot stores of it. `None` if it is the same in every run.
    pub fn digest(&self) -> Option<String> {
        let values = self.vars.iter().map(|(name, value)| format!("{name}={}:{value}", value.len()));
        match self.is_moving {
            true => Some(Self::MOVING.into()),
            false => {
                (!self.vars.is_empty()).then(|| sha256_hex(String::from_iter(values).as_bytes())[..16].into())
            }
        }
    }
}
