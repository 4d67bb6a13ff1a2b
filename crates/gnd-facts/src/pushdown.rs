//! A rule's plan as a source is offered it.
//!
//! A source may leave the plan alone, answer some of its relations exactly, or answer its scan inexactly: with a superset of
//! the offending rows, which the evaluator then rechecks.

use std::borrow::Cow;

use gnd_core::{Place, Pool, Table, TableId};
use gnd_engine::expression::{SubqueryId, SubqueryValues};
use gnd_engine::{Answer, Evaluator, Halt, Plan, Relation, World};

pub type Answers = foldhash::HashMap<PlanName, Answer>;

/// What a plan is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PlanName {
    Rule(String),
    /// A subquery, as it is written.
    Subquery(String),
    /// All the rows that the rule of this name judges today.
    Window(String),
}

impl std::fmt::Display for PlanName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rule(name) => out.write_str(name),
            Self::Subquery(text) => write!(out, "`({text})`"),
            Self::Window(name) => write!(out, "the window of {name}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pushdown {
    pub name: PlanName,
    pub plan: Plan,
    /// The facts that the rule is `in`.
    pub own: Scan,
    /// The facts that it joins, and those that it refers to.
    pub others: Vec<Scan>,
    /// How many of those it joins.
    pub joins: usize,
    /// Those whose values it needs. Until it is [bound](Self::bound), it only says which views to read.
    pub subqueries: Vec<SubqueryId>,
    /// Its rows before its `where`. Without joins, they have the views of `own` in their order, and then the place.
    pub all_rows: Relation,
    /// The rows that pass its `where`: the views of `own` in their order, and then the place.
    pub rows: Relation,
    pub has_filter: bool,
    pub subjects: Relation,
    /// Choices among the rows of `own` that hold every offender, each with the column of their places.
    pub offenders: Vec<(Relation, usize)>,
    /// For a rule with a tolerance, their counts add up to its offending subjects. Those of a summary come last.
    pub offending: Vec<Relation>,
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
    /// The same, and only where the source declares no type for a column.
    Types,
    /// Other rows too.
    Table,
    /// The aggregates of its group, which this relation holds.
    Summary(Relation),
    /// The aggregates of all its rows. This relation is their summary, whose test is the value of a subquery.
    Value(Relation),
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
        [&self.own].into_iter().chain(&self.others)
    }

    /// The same plan, with its value in the place of each subquery.
    pub fn bound(&self, values: &SubqueryValues) -> Cow<'_, Self> {
        match self.subqueries.is_empty() {
            true => Cow::Borrowed(self),
            false => {
                Cow::Owned(Self { plan: self.plan.bound(values), subqueries: Vec::new(), ..self.clone() })
            }
        }
    }

    /// Whether it can be [run](Self::filter) on each batch of its own facts, as that is read.
    pub fn runs_on_batches(&self) -> bool {
        matches!(self.needs, Needs::Row | Needs::Types)
            && self.others.is_empty()
            && self.subqueries.is_empty()
    }

    /// The evaluator sees only the `suspects`, so the counts must come with them.
    pub fn inexact(&self, suspects: Table, counts: SubjectCounts) -> Answer {
        self.counted(Answer::default().with_rows(self.own.relation, suspects), counts)
    }

    /// The same, for a plan that ran on batches. `suspects` have only its own views, and their places.
    pub fn among(&self, suspects: Table, counts: SubjectCounts) -> Answer {
        self.counted(Answer::default().with_rows(self.all_rows, suspects), counts)
    }

    fn counted(&self, answer: Answer, counts: SubjectCounts) -> Answer {
        match self.needs {
            Needs::Types => answer,
            _ => answer.with_count(self.rows, counts.rows).with_count(self.subjects, counts.subjects),
        }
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
