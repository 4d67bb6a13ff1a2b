//! A rule's plan as a source is offered it.
//!
//! A source may leave the plan alone, answer some of its relations exactly, or answer its scan inexactly: with a superset of
//! the offending rows, which the evaluator then rechecks.

use gnd_core::{Place, Pool, Table, TableId};
use gnd_engine::{Answer, Evaluator, Halt, Plan, Relation, World};

/// By the name of the rule.
pub type Answers = foldhash::HashMap<String, Answer>;

#[derive(Clone, Debug)]
pub struct Pushdown {
    pub rule: String,
    pub plan: Plan,
    /// The facts that the rule is `in`.
    pub own: Scan,
    /// The facts that it refers to.
    pub target: Option<Scan>,
    /// The rows that pass its `where`: the views of `own` in their order, and then the place.
    pub rows: Relation,
    pub has_filter: bool,
    pub subjects: Relation,
    /// Choices among the rows of `own` that hold every offender, each with the column of their places.
    pub offenders: Vec<(Relation, usize)>,
    /// The views whose values its conditions look at, beyond whether they are missing.
    pub tested: Vec<usize>,
    pub needs: Needs,
}

/// Where a plan reads some facts.
#[derive(Clone, Debug)]
pub struct Scan {
    pub facts: TableId,
    pub relation: Relation,
    /// The views that it reads.
    pub views: Vec<usize>,
}

/// What must be seen to know whether a row offends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// That row alone.
    Row,
    /// Other rows too.
    Table,
    /// The aggregates of its group, which this relation holds.
    Summary(Relation),
    /// Every distinct edge between these two views. Patterns also need `nodes`, which has the edges whatever the `where`.
    Edges { ends: [usize; 2], nodes: Option<Relation> },
}

/// How many rows pass a rule's `where`, and how many subjects it has.
#[derive(Clone, Copy, Debug, Default)]
pub struct SubjectCounts {
    pub rows: usize,
    pub subjects: usize,
}

impl std::ops::Add for SubjectCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { rows: self.rows + other.rows, subjects: self.subjects + other.subjects }
    }
}

impl Pushdown {
    /// Its own facts come first.
    pub fn scans(&self) -> impl Iterator<Item = &Scan> {
        [&self.own].into_iter().chain(&self.target)
    }

    /// The evaluator sees only the `suspects`, so the counts must come with them.
    pub fn inexact(&self, suspects: Table, counts: SubjectCounts) -> Answer {
        let answer = Answer::default().with_rows(self.own.relation, suspects);
        answer.with_count(self.rows, counts.rows).with_count(self.subjects, counts.subjects)
    }

    /// Runs a rule that [needs](Needs::Row) one row at a time on a batch, and adds the line of each offender to `lines`.
    pub fn filter(&self, batch: Table, pool: &Pool, lines: &mut Vec<u32>) -> Result<SubjectCounts, Halt> {
        let answer = Answer::default().with_rows(self.own.relation, batch);
        let world = World::default();
        let mut evaluator = Evaluator::new(&self.plan, &world, pool, 0).given(&answer);
        for &(offenders, place) in &self.offenders {
            let rows = evaluator.rows(offenders)?;
            lines.extend(rows.columns()[place].iter().filter_map(|&it| Some(Place::from_value(it)?.line)));
        }
        Ok(SubjectCounts { rows: evaluator.count(self.rows)?, subjects: evaluator.count(self.subjects)? })
    }
}
