//! Turns a rule's plan and some facts into a finding.

use std::borrow::Cow;

use gnd_core::memory::Work;
use gnd_core::{Facts, Pool, Table};
use rayon::prelude::*;

use crate::evaluate::{Answer, Evaluator};
use crate::world::{Halt, World};
use crate::{
    Condition, Crossed, Crossings, Finding, Layout, Offenders, Op, Precondition, Reason, Relation, RulePlan,
    Status, Test,
};
use crate::{Plan, ops};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether a rule that held without subjects is vacuous.
    pub strict: bool,
    pub join_rows: u64,
}

/// A rule, for one side of a comparison.
pub struct BoundRule<'a> {
    pub rule: &'a RulePlan,
    /// The rule's own, and any that only these facts give it.
    pub preconditions: Vec<Precondition>,
    pub answer: Answer,
    /// The rule's own, unless that has subqueries.
    pub plan: Cow<'a, Plan>,
    /// What to blame if the memory runs out while it is judged.
    pub work: String,
}

impl<'a> BoundRule<'a> {
    pub fn new(rule: &'a RulePlan) -> Self {
        let plan = Cow::Borrowed(&rule.plan);
        Self {
            rule,
            preconditions: rule.preconditions.clone(),
            answer: Answer::default(),
            plan,
            work: String::new(),
        }
    }

    fn evaluator<'e>(&'e self, world: &'e World, pool: &'e Pool, join_rows: u64) -> Evaluator<'e> {
        Evaluator::new(&self.plan, world, pool, join_rows).given(&self.answer)
    }

    /// `None` if the relation needs a join, or a derivation that failed.
    pub fn rows(&self, relation: Relation, world: &World, pool: &Pool) -> Option<Table> {
        self.evaluator(world, pool, 0).rows(relation).ok()
    }

    /// The same, for a relation whose joins add no more rows than they are given.
    pub fn joined_rows(&self, relation: Relation, world: &World, pool: &Pool) -> Option<Table> {
        self.evaluator(world, pool, gnd_core::MAX_ROWS as u64).rows(relation).ok()
    }

    /// How many rows it has, if it needs no join.
    pub fn count(&self, relation: Relation, world: &World, pool: &Pool) -> Option<usize> {
        self.evaluator(world, pool, 0).count(relation).ok()
    }

    /// The graph of a rule that follows chains.
    pub fn chains(&self, world: &World, pool: &Pool) -> Option<Crossings> {
        let mut evaluator = self.evaluator(world, pool, 0);
        self.rule.plan.ops.iter().find_map(|op| {
            let &Op::Crossings { edges, members, groups, listed: Crossed::EndsOfChains } = op else {
                return None;
            };
            let [edges, members, groups] = [edges, members, groups].map(|input| evaluator.rows(input).ok());
            Crossings::new(&edges?, &members?, &groups?).ok()
        })
    }
}

/// Judges the rules in parallel. The findings are in the order of the rules.
pub fn judge_all(rules: &[BoundRule<'_>], world: &World, pool: &Pool, settings: Settings) -> Vec<Finding> {
    let has_opaque_values = world.facts.0.iter().any(|stored| !stored.opaque_columns.is_empty());
    let judge = |bound: &BoundRule<'_>| {
        let _work = Work::start(bound.work.clone());
        let evaluator = bound.evaluator(world, pool, settings.join_rows);
        let finding =
            Judge { evaluator, facts: &world.facts, pool, has_opaque_values }.rule(bound, settings.strict);
        finding.unwrap_or_else(|halt| halted(halt.into(), Vec::new()))
    };
    rules.par_iter().with_max_len(1).map(judge).collect()
}

fn halted(status: Status, parts: Vec<Offenders>) -> Finding {
    Finding { status, subjects: 0, parts }
}

struct Judge<'a> {
    evaluator: Evaluator<'a>,
    facts: &'a Facts,
    pool: &'a Pool,
    has_opaque_values: bool,
}

impl Judge<'_> {
    fn rule(&mut self, bound: &BoundRule<'_>, strict: bool) -> Result<Finding, Halt> {
        let rule = bound.rule;
        if let Some(finding) = self.first_unmet(&bound.preconditions, rule)? {
            return Ok(finding);
        }
        let mut parts = Vec::new();
        for (at, offence) in rule.offences.iter().enumerate() {
            let rows = self.evaluator.rows(offence.rows)?;
            parts.extend(
                self.offenders(&rows, &offence.layout)?.map(|part| Offenders { offence: at, ..part }),
            );
        }
        if parts.is_empty()
            && let Some(finding) = self.first_unmet(&rule.preconditions_of_a_pass, rule)?
        {
            return Ok(finding);
        }
        let subjects = self.evaluator.count(rule.subjects)?;
        let status = match (parts.len(), subjects) {
            (1.., _) => Status::Broken,
            (0, 1..) => Status::Held,
            (0, 0) if strict => Status::Vacuous { why: rule.without_subjects.clone() },
            (0, 0) => Status::HeldWithoutSubjects { why: rule.without_subjects.clone() },
        };
        Ok(Finding { status, subjects, parts })
    }

    fn first_unmet(
        &mut self,
        preconditions: &[Precondition],
        rule: &RulePlan,
    ) -> Result<Option<Finding>, Halt> {
        preconditions
            .iter()
            .find_map(|precondition| self.precondition(precondition, rule).transpose())
            .transpose()
    }

    fn precondition(
        &mut self,
        precondition: &Precondition,
        rule: &RulePlan,
    ) -> Result<Option<Finding>, Halt> {
        let (when, status) = match precondition {
            Precondition::Excused { when, why } => (when, Status::HeldWithoutSubjects { why: why.clone() }),
            Precondition::Floor(floor) => {
                let subjects = self.evaluator.count(rule.subjects)?;
                let status = Status::Unchecked { reason: Reason::TooFewSubjects, why: None };
                let has_too_few = (subjects as u64) < *floor;
                return Ok((has_too_few).then(|| Finding { status, subjects, parts: Vec::new() }));
            }
            Precondition::Vacuous { when, why } => (when, Status::Vacuous { why: why.clone() }),
            Precondition::Unchecked { when, reason, why } => {
                (when, Status::Unchecked { reason: *reason, why: Some(why.clone()) })
            }
            Precondition::Opaque { among, when, reason } => {
                let why =
                    among.iter().find_map(|(table, column)| self.facts[*table].opaque_columns.get(column));
                let Some(why) = why.cloned() else { return Ok(None) };
                (when, Status::Unchecked { reason: *reason, why: Some(why) })
            }
            Precondition::OpaqueUpstream { sources, start } => {
                let upstream = self.has_opaque_values.then(|| sources.upstream(*start)).into_iter().flatten();
                let mut columns = upstream.flat_map(|at| &sources.columns[at]);
                let why = columns.find_map(|(table, column)| self.facts[*table].opaque_columns.get(column));
                let status =
                    |why: &String| Status::Unchecked { reason: Reason::OpaqueValue, why: Some(why.clone()) };
                return Ok(why.map(|why| halted(status(why), Vec::new())));
            }
            Precondition::Undecided { rows, conditions, reason } => {
                let candidates = self.evaluator.rows(rows.rows)?;
                let undecided = ops::filter(&candidates, &Condition::any_undecided(conditions), self.pool);
                return Ok(self.offenders(&undecided, &rows.layout)?.and_then(|part| {
                    let least = |column| part.rows.cell(0, column);
                    let found =
                        conditions.iter().find_map(|condition| condition.truth(&least, self.pool).err());
                    Some(halted(Status::Unchecked { reason: reason.or(found)?, why: None }, vec![part]))
                }));
            }
        };
        for test in when {
            let (Test::Rows(relation) | Test::NoRows(relation)) = *test;
            if (self.evaluator.count(relation)? == 0) == matches!(test, Test::Rows(_)) {
                return Ok(None);
            }
        }
        Ok(Some(halted(status, Vec::new())))
    }

    fn offenders(&self, rows: &Table, layout: &Layout) -> Result<Option<Offenders>, Halt> {
        if rows.is_empty() {
            return Ok(None);
        }
        let rows = ops::sort(rows, self.pool);
        let loops = layout.loop_ends.map(|ends| ops::describe_loops(&rows.project(ends))).transpose()?;
        Ok(Some(Offenders { offence: 0, rows, layout: layout.clone(), loops }))
    }
}
