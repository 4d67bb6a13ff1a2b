use gnd_core::{Pool, Table};

use crate::aggregates::possible_moves;
use crate::{Aggregates, Layout, Loops, Measure, Reason, RowShape};

/// What one rule found in one set of facts.
#[derive(Clone, Debug)]
pub struct Finding {
    pub status: Status,
    /// How many subjects were judged.
    pub subjects: usize,
    /// The rows that broke the rule, or that left it undecided. No part is empty.
    pub parts: Vec<Offenders>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Held,
    /// Nothing broke the rule because it had no subjects, and its language lets that pass.
    HeldWithoutSubjects {
        why: String,
    },
    Broken,
    Vacuous {
        why: String,
    },
    /// Without `why`, the parts show the cause.
    Unchecked {
        reason: Reason,
        why: Option<String>,
    },
}

/// Rows of one layout, sorted by value.
#[derive(Clone, Debug)]
pub struct Offenders {
    /// The position of the rule's offence that found them.
    pub offence: usize,
    pub rows: Table,
    pub layout: Layout,
    pub loops: Option<Loops>,
}

impl Finding {
    /// One without subjects or rows.
    pub fn bare(status: Status) -> Self {
        Self { status, subjects: 0, parts: Vec::new() }
    }

    pub fn is_judged(&self) -> bool {
        !matches!(self.status, Status::Vacuous { .. } | Status::Unchecked { .. })
    }

    /// For a graph rule, its offending edges. They are its first part, before any modules.
    pub fn edges(&self) -> Option<&Offenders> {
        self.parts.first().filter(|part| matches!(part.layout.shape, RowShape::List(2) | RowShape::LoopEdge))
    }

    /// The parts whose rows a report lists.
    pub fn listed(&self) -> impl Iterator<Item = &Offenders> {
        self.parts.iter().filter(|part| !matches!(part.layout.shape, RowShape::Unlisted))
    }
}

impl Offenders {
    /// None, unless its rows are groups with aggregates.
    pub fn measures(&self, row: usize) -> impl ExactSizeIterator<Item = Measure> {
        let Aggregates { start, labels, .. } = &self.layout.aggregates;
        (*start..start + labels.len()).map(move |column| Measure {
            shown: self.rows.cell(row, column),
            digest: self.rows.cell(row, column + labels.len()),
        })
    }

    /// A base that has no aggregates says nothing of them.
    pub(crate) fn is_worse(&self, row: usize, before: &[Measure], base: &Aggregates, pool: &Pool) -> bool {
        if base.are_of_other_rows {
            // Only a group can lie wholly in both windows.
            return self.layout.shape == RowShape::Unlisted || !self.measures(row).eq(before.iter().copied());
        }
        let Aggregates { start, orders, .. } = &self.layout.aggregates;
        let is_worse = |(at, (now, before)): (usize, (Measure, &Measure))| {
            let harmful = self.rows.cell(row, start + 2 * orders.len() + at).as_f64().unwrap_or(0.0) as u8;
            harmful & possible_moves(*before, now, &orders[at], pool) != 0
        };
        self.measures(row).zip(before).enumerate().any(is_worse)
    }
}
