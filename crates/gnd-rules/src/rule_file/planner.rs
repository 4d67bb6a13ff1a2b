//! The part of a plan that every kind shares: the scan, the `where`, the offences and the preconditions.

use gnd_core::{Phrase, TableId, Value};
use gnd_engine::expression::Outcome;
use gnd_engine::{
    Comparator, Condition, Layout, Offence, Plan, Precondition, Relation, RowShape, RulePlan, Test,
};
use gnd_facts::{FactsSpec, Needs, PerFacts, PlanName, Pushdown, Scan};

use super::row_key::RowKey;
use super::scope::Usage;
use super::sql::RowCondition;
use crate::rule_file::scope::{Field, positions, spoken};

pub(super) struct Planner<'p> {
    pub(super) plan: Plan,
    pub(super) specs: &'p PerFacts<FactsSpec>,
    pub(super) own: Scan,
    others: Vec<Scan>,
    usage: &'p Usage,
    /// The rule's fields of every row, and then each row's place.
    pub(super) all_rows: Relation,
    /// Those that pass its `where`.
    pub(super) rows: Relation,
    /// Those rows in words.
    pub(super) spoken: String,
    /// As a source is [offered](Pushdown) them.
    pub(super) offenders: Vec<(Relation, usize)>,
    /// Their counts add up to the subjects that offend.
    pub(super) offending: Vec<Relation>,
    /// The rows that a join has set aside.
    pub(super) ambiguous: Vec<Relation>,
    has_filter: bool,
    tested: Vec<usize>,
    pub(super) offences: Vec<Offence>,
    pub(super) parameters: Vec<Relation>,
    /// The entries of `except` that excuse something.
    pub(super) excusing: Option<Relation>,
}

/// What a kind of rule makes of its rows.
pub(super) struct Claim {
    pub(super) statement: String,
    pub(super) subjects: Relation,
    /// Why there may be no subjects although there are rows.
    pub(super) without_subjects: String,
    pub(super) needs: Needs,
}

impl<'p> Planner<'p> {
    /// `join_key` is what lists the rows that have several matches.
    pub(super) fn new(
        specs: &'p PerFacts<FactsSpec>,
        facts: TableId,
        usage: &'p Usage,
        filter: Option<&RowCondition>,
        join_key: Option<&RowKey>,
    ) -> Self {
        let spec = &specs[facts];
        let mut plan = Plan::default();
        let views = usage.views.iter().filter(|(join, _)| join.is_none()).map(|(_, view)| *view).collect();
        let own = Scan { facts, relation: plan.scan(facts, spec.width()), views };
        let mut planner = Self {
            plan,
            specs,
            usage,
            all_rows: own.relation,
            rows: own.relation,
            own,
            others: Vec::new(),
            spoken: spec.name.clone(),
            offenders: Vec::new(),
            offending: Vec::new(),
            ambiguous: Vec::new(),
            has_filter: filter.is_some(),
            tested: Vec::new(),
            offences: Vec::new(),
            parameters: Vec::new(),
            excusing: None,
        };
        planner.all_rows = planner.joined_rows(usage);
        planner.rows = planner.all_rows;
        // A `where` that reads a match cannot excuse a row that has several.
        let reads_a_match =
            |filter: &&RowCondition| filter.read.iter().any(|field| field.column.join.is_some());
        filter.filter(|it| !reads_a_match(it)).into_iter().for_each(|filter| planner.keep(filter));
        join_key.into_iter().for_each(|key| planner.set_aside_ambiguous_rows(usage, key));
        filter.filter(reads_a_match).into_iter().for_each(|filter| planner.keep(filter));
        planner
    }

    /// A row on which the condition is faulty is kept.
    fn keep(&mut self, filter: &RowCondition) {
        let width = self.rows.width();
        let tested = self.test(filter);
        let known = self.plan.present(tested, [width]);
        let kept = self.compared(known, Comparator::Unequal, Outcome::False.to_value());
        self.unproven_rows(kept, &filter.read);
        self.rows = self.plan.project(kept, 0..width);
        self.spoken += &format!(" where `{}`", filter.text);
    }

    /// The column of its rows that holds their places.
    pub(super) fn place(&self) -> usize {
        self.usage.views.len()
    }

    /// Some views of facts that the rule joins or refers to.
    pub(super) fn other(&mut self, facts: TableId, views: &[usize]) -> Relation {
        let relation = self.plan.scan(facts, self.specs[facts].width());
        self.others.push(Scan { facts, relation, views: views.into() });
        self.plan.project(relation, views.iter().copied())
    }

    /// A relation that the kind gives [once the facts are known](super::kinds::RuleBody::matches).
    pub(super) fn parameter(&mut self, width: usize) -> Relation {
        self.parameters.push(self.plan.parameter(width));
        self.parameters[self.parameters.len() - 1]
    }

    /// Its rows, each followed by the outcome of `condition`.
    pub(super) fn test(&mut self, condition: &RowCondition) -> Relation {
        let own = condition.read.iter().filter(|field| field.column.join.is_none());
        self.tested.extend(own.map(|field| self.usage.views[field.at].1));
        self.plan.test(self.rows, condition.formula.clone())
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
        let place = has_place.then_some(shape.width());
        let at = self.offences.len();
        let headings = shape.names().iter().cloned().zip(0..).collect();
        let layout = Layout { place, headings, ..Layout::new(shape, phrase, summary) };
        self.offences.push(Offence { rows, layout });
        &mut self.offences[at].layout
    }

    /// A claim about the rows that have all of `fields`, which needs the whole table.
    pub(super) fn of_rows_with(&mut self, fields: &[Field], statement: String) -> Claim {
        let subjects = self.plan.present(self.rows, positions(fields));
        let without_subjects = format!("no row has {}", spoken(fields));
        Claim { statement, subjects, without_subjects, needs: Needs::Table }
    }

    /// `floor` is the rule's `min_subjects`.
    pub(super) fn finish(self, name: PlanName, claim: &Claim, floor: u64) -> (RulePlan, Pushdown) {
        let Self {
            plan,
            specs,
            own,
            others,
            all_rows,
            rows,
            has_filter,
            offenders,
            offending,
            tested,
            offences,
            ..
        } = self;
        let &Claim { subjects, needs, ref without_subjects, .. } = claim;

        // These are in the order in which they decide the verdict.
        let empty = [
            (needs != Needs::Types).then(|| (own.relation, format!("{} has no rows", specs[own.facts].name))),
            has_filter.then(|| (rows, "no row passes its `where`".into())),
            Some((subjects, without_subjects.clone())),
        ];
        let lacking = |rows| Vec::from_iter(self.ambiguous.iter().copied().chain([rows]).map(Test::NoRows));
        let if_empty = |(rows, why)| match lacking(rows) {
            when if floor == 0 => Precondition::Excused { when, why },
            when => Precondition::Vacuous { when, why },
        };
        let has_a_floor = (floor > 1).then_some(Precondition::Floor(floor));
        let rule_plan = RulePlan {
            plan: plan.clone(),
            preconditions: empty.into_iter().flatten().map(if_empty).chain(has_a_floor).collect(),
            offences,
            preconditions_of_a_pass: Vec::new(),
            subjects,
            without_subjects: without_subjects.clone(),
        };
        let subqueries = self.usage.subqueries.clone();
        let pushdown = Pushdown {
            name,
            plan,
            own,
            others,
            joins: self.usage.joins.len(),
            subqueries,
            all_rows,
            rows,
            has_filter,
            subjects,
            offenders,
            offending,
            tested,
            needs,
        };
        (rule_plan, pushdown)
    }
}
