//! The ways in which a condition is not true: those that break a rule, and those that stop the run.

use gnd_core::Phrase;
use gnd_engine::expression::{Fault, Outcome};
use gnd_engine::{Comparator, Relation, RowShape};

use super::planner::Planner;
use super::scope::{Field, names};

/// Each outcome that breaks a rule, and what follows a count of one row, and of several.
const BREACHES: [(Outcome, [&str; 2]); 6] = [
    (Outcome::False, ["does not", "do not"]),
    (
        Outcome::Faulty(Fault::NoNumber),
        [
            "has no number where one is needed (see `missing` and `decimal`)",
            "have no number where one is needed (see `missing` and `decimal`)",
        ],
    ),
    (
        Outcome::Faulty(Fault::NoDate),
        [
            "has no date where one is needed (see `missing` and `date_format`)",
            "have no date where one is needed (see `missing` and `date_format`)",
        ],
    ),
    (Outcome::Faulty(Fault::NoTime), ["has no time where one is needed", "have no time where one is needed"]),
    (
        Outcome::Faulty(Fault::NoTruth),
        ["has no truth value where one is needed", "have no truth value where one is needed"],
    ),
    (Outcome::Faulty(Fault::DivisionByZero), ["divides by zero", "divide by zero"]),
];

/// `a=1, b=2`, for the leading columns.
pub(super) fn assignments(names: &[String]) -> Phrase {
    let assign = |phrase: Phrase, (at, name)| {
        phrase.words(format!("{}{name}=", if at == 0 { "" } else { ", " })).cell(at)
    };
    names.iter().enumerate().fold(Phrase::default(), assign)
}

impl Planner<'_> {
    /// The rows whose outcome, which is their last column, is not true. Those that stop the run are listed.
    pub(super) fn unproven_rows(&mut self, tested: Relation, shown: &[Field]) -> Relation {
        let unproven = self.compared(tested, Comparator::Unequal, Outcome::True.to_value());
        let names = names(shown);
        let columns: Vec<usize> = shown.iter().map(|field| field.at).chain([self.place()]).collect();
        for fault in Fault::REFUSED {
            let rows = self.with_outcome(unproven, Outcome::Faulty(fault));
            let rows = self.plan.project(rows, columns.iter().copied());
            self.offenders.push((rows, shown.len()));
            self.offence(rows, RowShape::Object(names.clone()), assignments(&names), [""; 2], true).refusal =
                Some(fault);
        }
        unproven
    }

    /// The same for groups, whose leading columns have `labels`.
    pub(super) fn unproven_groups(&mut self, groups: Relation, labels: &[String]) -> Relation {
        let unproven = self.compared(groups, Comparator::Unequal, Outcome::True.to_value());
        for fault in Fault::REFUSED {
            let rows = self.with_outcome(unproven, Outcome::Faulty(fault));
            self.offence(rows, RowShape::Unlisted, assignments(labels), [""; 2], false).refusal = Some(fault);
        }
        unproven
    }

    /// The rows with each outcome that breaks the rule, their summary, and what is said of each.
    pub(super) fn breaches(&mut self, unproven: Relation) -> [(Relation, [&'static str; 2], Phrase); 6] {
        BREACHES.map(|(outcome, summary)| {
            let aside = Phrase::default().words(if outcome == Outcome::False { "" } else { summary[0] });
            (self.with_outcome(unproven, outcome), summary, aside)
        })
    }

    fn with_outcome(&mut self, tested: Relation, outcome: Outcome) -> Relation {
        self.compared(tested, Comparator::Equal, outcome.to_value())
    }
}
