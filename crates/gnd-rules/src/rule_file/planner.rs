//! The part of a plan that every kind shares: the scan, the `where`, the offences and the preconditions.

use gnd_core::{Phrase, TableId, Value};
use gnd_engine::expression::Outcome;
use gnd_engine::{
    Comparator, Condition, Layout, Offence, Plan, Precondition, Relation, RowShape, RulePlan, Test,
};
use gnd_facts::{FactsSpec, Needs, PerFacts, Pushdown, Scan};

use super::sql::RowCondition;
use crate::rule_file::scope::{Field, positions, spoken};

pub(super) struct Planner<'p> {
    pub(super) plan: Plan,
    pub(super) specs: &'p PerFacts<FactsSpec>,
    pub(super) own: Scan,
    target: Option<Scan>,
    /// The rule's fields of every row, and then each row's place.
    pub(super) all_rows: Relation,
    /// Those that pass its `where`.
    pub(super) rows: Relation,
    /// Those rows in words.
    pub(super) spoken: String,
    /// As a source is [offered](Pushdown) them.
    pub(super) offenders: Vec<(Relation, usize)>,
    tested: Vec<usize>,
    offences: Vec<Offence>,
    pub(super) parameters: Vec<Relation>,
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
    pub(super) fn new(
        specs: &'p PerFacts<FactsSpec>,
        facts: TableId,
        views: &[usize],
        filter: Option<&RowCondition>,
    ) -> Self {
        let spec = &specs[facts];
        let mut plan = Plan::default();
        let own = Scan { facts, relation: plan.scan(facts, spec.width()), views: views.into() };
        let rows = plan.project(own.relation, views.iter().copied().chain([spec.views.len()]));
        let mut planner = Self {
            plan,
            specs,
            own,
            target: None,
            all_rows: rows,
            rows,
            spoken: spec.name.clone(),
            offenders: Vec::new(),
            tested: Vec::new(),
            offences: Vec::new(),
            parameters: Vec::new(),
        };
        if let Some(filter) = filter {
            // A row on which the condition is faulty is kept.
            let tested = planner.test(filter);
            let known = planner.plan.present(tested, [rows.width()]);
            let kept = planner.compared(known, Comparator::Unequal, Outcome::False.to_value());
            planner.unproven_rows(kept, &filter.read);
            planner.rows = planner.plan.project(kept, 0..rows.width());
            planner.spoken += &format!(" where `{}`", filter.text);
        }
        planner
    }

    /// The column of its rows that holds their places.
    pub(super) fn place(&self) -> usize {
        self.own.views.len()
    }

    /// Some views of the facts that the rule refers to.
    pub(super) fn target(&mut self, facts: TableId, views: &[usize]) -> Relation {
        let relation = self.plan.scan(facts, self.specs[facts].width());
        self.target = Some(Scan { facts, relation, views: views.into() });
        self.plan.project(relation, views.iter().copied())
    }

    /// A relation that the kind gives [once the nodes are known](super::kinds::Body::matches).
    pub(super) fn parameter(&mut self, width: usize) -> Relation {
        self.parameters.push(self.plan.parameter(width));
        self.parameters[self.parameters.len() - 1]
    }

    /// Its rows, each followed by the outcome of `condition`.
    pub(super) fn test(&mut self, condition: &RowCondition) -> Relation {
        self.tested.extend(condition.read.iter().map(|field| self.own.views[field.at]));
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
    pub(super) fn finish(self, rule: &str, claim: &Claim, floor: u64) -> (RulePlan, Pushdown) {
        let Self { plan, specs, own, target, all_rows, rows, offenders, tested, offences, .. } = self;
        let &Claim { subjects, needs, ref without_subjects, .. } = claim;
        let has_filter = rows != all_rows;
        // These are in the order in which they decide the verdict.
        let empty = [
            Some((own.relation, format!("{} has no rows", specs[own.facts].name))),
            has_filter.then(|| (rows, "no row passes its `where`".into())),
            Some((subjects, without_subjects.clone())),
        ];
        let if_empty = |(rows, why)| match vec![Test::NoRows(rows)] {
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
        let rule = rule.into();
        let pushdown =
            Pushdown { rule, plan, own, target, rows, has_filter, subjects, offenders, tested, needs };
        (rule_plan, pushdown)
    }
}
