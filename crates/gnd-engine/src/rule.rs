//! A rule, compiled: when it cannot be judged, what its subjects are, and which rows break it.
//!
//! The texts here are written by the front end and only carried to the report.

use std::collections::VecDeque;
use std::sync::Arc;

use gnd_core::{Phrase, StoredColumn};

use crate::expression::Fault;
use crate::{Aggregates, ColumnSet, Condition, Plan, Reason, Relation};

#[derive(Clone, Debug)]
pub struct RulePlan {
    pub plan: Plan,
    /// Tried in order before the rule is judged. The first that applies gives the verdict.
    pub preconditions: Vec<Precondition>,
    /// The rule is broken if any of these has a row.
    pub offences: Vec<Offence>,
    /// Tried in order when nothing broke the rule, and so can overturn only a pass.
    pub preconditions_of_a_pass: Vec<Precondition>,
    pub subjects: Relation,
    /// Why there may be no subjects, should the rule pass without any.
    pub without_subjects: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Rows(Relation),
    NoRows(Relation),
}

#[derive(Clone, Debug)]
pub enum Precondition {
    /// Applies when all its tests hold.
    Vacuous { when: Vec<Test>, why: String },
    /// Applies when all its tests hold.
    Unchecked { when: Vec<Test>, reason: Reason, why: String },
    /// Applies when all its tests hold, and gives a pass without subjects.
    Excused { when: Vec<Test>, why: String },
    /// Applies when the rule has fewer subjects.
    Floor(u64),
    /// Applies when a column holds an opaque value and all the tests hold.
    Opaque { among: ColumnSet, when: Vec<Test>, reason: Reason },
    /// Applies when one of `sources`, or any that it is derived from, holds an opaque value.
    OpaqueUpstream { sources: Arc<Sources>, start: usize },
    /// Applies when one of `conditions` is undecided for a row. Without a `reason` of its own, the least such
    /// row gives it, so that the order of the facts does not matter.
    Undecided { rows: Box<Offence>, conditions: Vec<Condition>, reason: Option<Reason> },
}

/// What is derived from what. A list of all the sources of each would grow with the square of a chain.
#[derive(Debug)]
pub struct Sources {
    /// The stored columns of each.
    pub columns: Vec<Vec<StoredColumn>>,
    /// The positions of those that each reads.
    pub reads: Vec<Vec<usize>>,
}

impl Sources {
    /// `start`, and then all that it is derived from, with the nearest first.
    pub fn upstream(&self, start: usize) -> impl Iterator<Item = usize> {
        let mut pending = VecDeque::from([start]);
        let mut seen = foldhash::HashSet::from_iter([start]);
        std::iter::from_fn(move || {
            let next = pending.pop_front()?;
            pending.extend(self.reads[next].iter().filter(|&&read| seen.insert(read)));
            Some(next)
        })
    }
}

impl Precondition {
    /// One that always applies.
    pub fn unchecked(reason: Reason, why: String) -> Self {
        Self::Unchecked { when: Vec::new(), reason, why }
    }
}

#[derive(Clone, Debug)]
pub struct Offence {
    pub rows: Relation,
    pub layout: Layout,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub shape: RowShape,
    /// One row in words. It may read columns beyond those of the shape.
    pub phrase: Phrase,
    /// The columns that say the same in a table, each with its heading. Without any, rows are shown in words.
    pub headings: Vec<(String, usize)>,
    /// What else there is to say of a row.
    pub aside: Phrase,
    /// Why gnd cannot tell whether its rows break the rule, if that is what they show.
    pub refusal: Option<Fault>,
    /// What follows a count of one row, and of several.
    pub summary: [&'static str; 2],
    /// The column that holds each row's [`Place`](gnd_core::Place).
    pub place: Option<usize>,
    /// The columns that tell rows apart in a baseline, though a report shows them alike.
    pub identity: std::ops::Range<usize>,
    /// More columns that a report shows of each row, by name. They are no part of its key.
    pub shown: Vec<(String, usize)>,
    /// If there are any, the columns that a baseline knows a row by, in place of its key.
    pub known_by: Vec<(String, usize)>,
    /// The columns of an edge that lies inside a loop.
    pub loop_ends: Option<[usize; 2]>,
    /// Empty unless each row is a group of a summary.
    pub aggregates: Aggregates,
}

impl Layout {
    pub fn new(shape: RowShape, phrase: Phrase, summary: [&'static str; 2]) -> Self {
        let loop_ends = (shape == RowShape::LoopEdge).then_some([0, 1]);
        Self { shape, phrase, summary, loop_ends, ..Self::default() }
    }
}

/// How the leading columns of a row appear in a report. They are also its key in a baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum RowShape {
    /// The rows explain a verdict but are not listed in it.
    #[default]
    Unlisted,
    Single,
    List(usize),
    Object(Vec<String>),
    /// An object, and then a column that numbers its copies. The number is shown, as `$n`, from `shown_from` on.
    Numbered {
        names: Vec<String>,
        shown_from: usize,
    },
    /// A `[from, to]` edge inside a loop.
    LoopEdge,
}

impl RowShape {
    pub fn width(&self) -> usize {
        match self {
            Self::Unlisted => 0,
            Self::Single => 1,
            Self::List(width) => *width,
            Self::Object(names) => names.len(),
            Self::Numbered { names, .. } => names.len() + 1,
            Self::LoopEdge => 2,
        }
    }

    /// Empty if its columns have no names.
    pub fn names(&self) -> &[String] {
        match self {
            Self::Object(names) | Self::Numbered { names, .. } => names,
            _ => &[],
        }
    }

    /// Two rows of one rule are the same key if they agree in this, and in their values.
    pub fn identity(&self) -> (usize, &[String]) {
        (self.width(), if let Self::Numbered { names, .. } = self { names } else { &[] })
    }
}
