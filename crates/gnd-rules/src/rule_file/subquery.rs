//! `(select AGGREGATE from FACTS where …)`: one value of other facts. It has a plan of its own, which is run first.

use gnd_core::{Pool, TableId};
use gnd_engine::expression::{Expression, Fault, single_value};
use gnd_engine::{Answer, Evaluator, Op, World};
use gnd_facts::{FactsSpec, Needs, PerFacts, PlanName, Pushdown};

use super::planner::{Claim, Planner};
use super::scope::Usage;
use super::sql::{GroupCondition, RowCondition};

#[derive(Clone)]
pub(super) struct DeclaredSubquery {
    pub(super) text: String,
    pub(super) facts: TableId,
    pub(super) filter: Option<RowCondition>,
    pub(super) selected: GroupCondition,
    pub(super) usage: Usage,
}

impl DeclaredSubquery {
    pub(super) fn plan(&self, specs: &PerFacts<FactsSpec>) -> Pushdown {
        let mut planner = Planner::new(specs, self.facts, &self.usage, self.filter.as_ref(), None);
        let GroupCondition { aggregates, test, .. } = self.selected.clone();
        let needs = Needs::Value(planner.plan.summarise(planner.rows, Vec::new(), aggregates, test));
        let claim = Claim {
            statement: String::new(),
            subjects: planner.rows,
            without_subjects: String::new(),
            needs,
        };
        planner.finish(PlanName::Subquery(self.text.clone()), &claim, 0).1
    }
}

/// What the bound `plan` of a subquery gives, with all that its source has answered.
pub fn subquery_value(plan: &Pushdown, answer: &Answer, world: &World, pool: &Pool) -> Expression {
    let evaluated = || {
        let Needs::Value(summary) = plan.needs else { return None };
        let Op::Summarise { input, aggregates, test, .. } = plan.plan.op(summary) else { return None };
        let mut evaluator = Evaluator::new(&plan.plan, world, pool, 0).given(answer);
        // These are the rows of which gnd cannot tell whether they pass its `where`.
        for (&(undecided, _), fault) in plan.offenders.iter().zip(Fault::REFUSED) {
            if evaluator.count(undecided).ok()? > 0 {
                return Some(Expression::Faulty(fault));
            }
        }
        Some(single_value(&evaluator.rows(*input).ok()?, aggregates, test, pool))
    };
    answer.value.clone().or_else(evaluated).unwrap_or(Expression::Faulty(Fault::NoNumber))
}
