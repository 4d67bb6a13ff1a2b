//! Turns a valid rule into a plan for one side of a comparison, with the preconditions that every kind shares.

use gnd_core::{Facts, Phrase, Pool, Table, TableId, Value};
use gnd_engine::expression::Outcome;
use gnd_engine::{
    Comparator, Condition, Layout, Offence, Plan, Precondition, Reason, Relation, RowShape, RulePlan, Sieve,
    Test,
};

use super::declare::{Body, Declared};
use super::facts::FactsSpec;
use super::graph_rules::Vocabulary;
use super::outline::Answer;
use super::streaming::Sifted;
use crate::{Concealment, Layers, Rule};

/// The facts that a rule is planned for. Patterns are matched against their nodes.
pub struct Side<'a> {
    pub specs: &'a [FactsSpec],
    pub facts: &'a Facts,
    /// One for each of the facts.
    pub vocabularies: &'a [Vocabulary],
    /// For each of the facts, what its sieves left. A sieve's rule sees the suspects as a table after all the facts.
    pub sifted: &'a [Sifted],
    /// By the name of the rule, for those that read a database.
    pub answers: &'a foldhash::HashMap<String, Answer>,
    pub pool: &'a mut Pool,
}

/// A rule for the head, and what the text should say under it.
pub struct Planned {
    pub rule: Rule,
    pub notes: Vec<String>,
}

pub(super) struct Planner<'p, 'a> {
    pub(super) plan: Plan,
    pub(super) side: &'p mut Side<'a>,
    pub(super) rule: &'p Declared,
    pub(super) answer: Answer,
    /// The rule's fields of the rows that pass its `where`, and then each row's place.
    pub(super) rows: Relation,
    /// Those rows in words.
    pub(super) spoken: String,
    pub(super) unmatched: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) layers: Option<Layers>,
    /// Offending rows before their copies are numbered, each with the column of their places.
    pub(super) unnumbered: Vec<(Relation, usize)>,
    pub(super) offences: Vec<Offence>,
    /// The aggregates of its groups, if it has any.
    pub(super) summary: Option<Relation>,
}

pub(super) struct Claim {
    pub(super) statement: String,
    pub(super) subjects: Relation,
    /// Why there may be no subjects although there are rows.
    pub(super) without_subjects: String,
}

impl<'p, 'a> Planner<'p, 'a> {
    pub(super) fn new(rule: &'p Declared, side: &'p mut Side<'a>, table: TableId) -> Self {
        let (mut plan, spec) = (Plan::default(), &side.specs[rule.facts]);
        let answer = side.answers.get(&rule.name).cloned().unwrap_or_default();
        let stored = match &answer.rows {
            Some(rows) => plan.constant(rows.clone()),
            None => plan.scan(table, spec.views.len() + 1),
        };
        let rows = plan.project(stored, rule.views.iter().copied().chain([spec.views.len()]));
        let (unmatched, notes, layers, unnumbered, offences, summary) = Default::default();
        let mut planner = Self {
            plan,
            rule,
            rows,
            spoken: spec.name.clone(),
            side,
            unmatched,
            notes,
            layers,
            unnumbered,
            offences,
            summary,
            answer,
        };
        planner.spoken.extend(rule.filter.iter().map(|filter| format!(" where `{}`", filter.text)));
        if let Some(filter) = rule.filter.as_ref().filter(|_| !planner.answer.is_past_where) {
            // A row on which the condition is faulty is kept.
            let tested = planner.plan.test(rows, filter.formula.clone());
            let known = planner.plan.present(tested, [rows.width()]);
            let kept = planner.compared(known, Comparator::Unequal, Outcome::False.to_value());
            planner.unproven_rows(kept, &filter.read);
            planner.rows = planner.plan.project(kept, 0..rows.width());
        }
        planner
    }

    pub(super) fn place(&self) -> usize {
        self.rule.views.len()
    }

    /// The rows whose last column compares so with `value`.
    pub(super) fn compared(&mut self, rows: Relation, comparator: Comparator, value: Value) -> Relation {
        self.plan.filter(rows, Condition::column(rows.width() - 1, comparator, value))
    }

    /// The place of each row follows the columns of `shape`, if it has one.
    pub(super) fn offence(
        &mut self,
        rows: Relation,
        shape: RowShape,
        phrase: Phrase,
        summary: [&'static str; 2],
        has_place: bool,
    ) -> &mut Layout {
        let (place, at) = (has_place.then_some(shape.width()), self.offences.len());
        let headings = shape.names().iter().cloned().zip(0..).collect();
        self.offences.push(Offence {
            rows,
            layout: Layout { place, headings, ..Layout::new(shape, phrase, summary) },
        });
        &mut self.offences[at].layout
    }

    pub(super) fn claim(&mut self) -> Claim {
        match &self.rule.body {
            Body::Table(rule) => rule.plan(self),
            Body::Graph(rule) => rule.plan(self),
        }
    }

    pub(super) fn into_sieve(mut self) -> Sieve {
        let subjects = self.claim().subjects;
        Sieve { plan: self.plan, counted: vec![self.rows, subjects], offences: self.unnumbered }
    }

    /// After a sieve or a database the rule runs on the suspects alone, so its counts must come from there.
    fn counted_claim(&mut self) -> Claim {
        let claim = self.claim();
        let sifted = self.rule.sieve.map(|sieve| self.side.sifted[self.rule.facts].counts_of(sieve));
        let Some(counts) = sifted.or(self.answer.counts) else { return claim };
        let [rows, subjects] = counts.map(|count| self.only_counted(count));
        self.rows = rows;
        Claim { subjects, ..claim }
    }

    fn only_counted(&mut self, rows: usize) -> Relation {
        self.plan.constant(Table::new(Vec::new(), rows))
    }

    /// In the order in which they decide the verdict.
    fn preconditions(&mut self, claim: &Claim, shrinkage: Option<&str>) -> Vec<Precondition> {
        let (rule, spec) = (self.rule, &self.side.specs[self.rule.facts]);
        let stored = self.only_counted(self.side.sifted[rule.facts].rows);
        let empty = [
            Some((stored, format!("{} has no rows", spec.name))),
            rule.filter.as_ref().map(|_| (self.rows, "no row passes its `where`".into())),
            Some((claim.subjects, claim.without_subjects.clone())),
        ];
        let mut preconditions: Vec<Precondition> = (empty.into_iter().flatten())
            .map(|(rows, why)| match vec![Test::NoRows(rows)] {
                when if rule.floor == 0 => Precondition::Excused { when, why },
                when => Precondition::Vacuous { when, why },
            })
            .collect();
        preconditions.extend((rule.floor > 1).then_some(Precondition::Floor(rule.floor)));
        let unchecked = |reason, why| Precondition::Unchecked { when: Vec::new(), reason, why };
        preconditions.extend(
            (!self.unmatched.is_empty())
                .then(|| unchecked(Reason::PatternUnmatched, self.unmatched.join("; "))),
        );
        preconditions.extend(shrinkage.map(|why| unchecked(Reason::FactsShrank, why.into())));
        preconditions
    }

    fn finish(self, claim: &Claim, preconditions: Vec<Precondition>) -> RulePlan {
        let (Self { plan, offences, .. }, without_subjects) = (self, claim.without_subjects.clone());
        RulePlan {
            plan,
            preconditions,
            offences,
            preconditions_of_a_pass: Vec::new(),
            subjects: claim.subjects,
            without_subjects,
        }
    }
}

impl Declared {
    fn planner<'p, 'a>(&'p self, side: &'p mut Side<'a>) -> Planner<'p, 'a> {
        let table = TableId(self.facts + self.sieve.map_or(0, |_| side.specs.len()));
        Planner::new(self, side, table)
    }

    /// `shrinkage` says how its facts lost too many rows, if they did.
    pub fn for_head(&self, side: &mut Side<'_>, shrinkage: Option<&str>) -> Planned {
        let mut planner = self.planner(side);
        let claim = planner.counted_claim();
        let (preconditions, notes) =
            (planner.preconditions(&claim, shrinkage), std::mem::take(&mut planner.notes));
        let rule = Rule {
            id: Some(self.name.clone()),
            position: format!("rules.{}", self.name),
            span: self.span,
            facts: Some(planner.side.specs[self.facts].name.clone()),
            layers: planner.layers.take(),
            kind: self.kind,
            modality: self.modality,
            source: "user-supplied",
            status: "confirmed",
            remedy: self.remedy.clone(),
            plan: planner.finish(&claim, preconditions),
            statement: claim.statement,
            concealment: Concealment::Whole(Vec::new()),
        };
        Planned { rule, notes }
    }

    /// A base only supplies keys, so it has no preconditions.
    pub fn for_base(&self, side: &mut Side<'_>) -> RulePlan {
        let mut planner = self.planner(side);
        let claim = planner.counted_claim();
        planner.finish(&claim, Vec::new())
    }
}
