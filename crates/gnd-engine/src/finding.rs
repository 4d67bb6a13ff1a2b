use gnd_core::{Table, Value};

use crate::{Layout, Reason, RowShape};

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

/// The strongly connected groups that loop edges form.
#[derive(Clone, Debug)]
pub struct Loops {
    /// Nodes in each group, largest first.
    pub group_sizes: Vec<usize>,
    /// A shortest cycle through the least node, which stands at both ends.
    pub cycle: Vec<Value>,
}

impl Finding {
    /// One without subjects or rows.
    pub fn bare(status: Status) -> Self {
        Self { status, subjects: 0, parts: Vec::new() }
    }

    pub fn is_judged(&self) -> bool {
        !matches!(self.status, Status::Vacuous { .. } | Status::Unchecked { .. })
    }

    /// The parts whose rows a report lists.
    pub fn listed(&self) -> impl Iterator<Item = &Offenders> {
        self.parts.iter().filter(|part| !matches!(part.layout.shape, RowShape::Unlisted))
    }
}
