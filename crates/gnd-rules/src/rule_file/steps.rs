//! The order in which facts are read and subqueries are run, so that each follows all that it needs.

use foldhash::HashMap;
use gnd_core::TableId;
use gnd_engine::expression::SubqueryId;
use gnd_facts::{FactsSpec, PerFacts, Pushdown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReadStep {
    Facts(TableId),
    Subquery(SubqueryId),
}

impl ReadStep {
    pub fn needs(self, facts: &PerFacts<FactsSpec>, subqueries: &[Pushdown]) -> Vec<Self> {
        match self {
            Self::Facts(id) => {
                let filters = facts[id].filter.iter().flat_map(|filter| &filter.subqueries);
                facts[id].inputs().map(Self::Facts).chain(filters.copied().map(Self::Subquery)).collect()
            }
            Self::Subquery(id) => Self::before(&subqueries[id.0]).collect(),
        }
    }

    /// Those that a plan needs.
    pub fn before(plan: &Pushdown) -> impl Iterator<Item = Self> {
        let facts = plan.scans().map(|scan| Self::Facts(scan.facts));
        facts.chain(plan.subqueries.iter().copied().map(Self::Subquery))
    }

    /// All that `wanted` need, and themselves. Fails with facts that need themselves.
    pub(super) fn ordered(
        wanted: Vec<Self>,
        facts: &PerFacts<FactsSpec>,
        subqueries: &[Pushdown],
    ) -> Result<Vec<Self>, TableId> {
        let mut order = Vec::new();
        let mut is_done = HashMap::<Self, bool>::default();
        let mut stack: Vec<_> = wanted.into_iter().rev().map(|step| (step, false)).collect();
        while let Some((step, is_ready)) = stack.pop() {
            match (is_done.get(&step), step) {
                _ if is_ready => {
                    is_done.insert(step, true);
                    order.push(step);
                }
                (Some(true), _) => {}
                (Some(false), Self::Facts(id)) => return Err(id),
                (Some(false), Self::Subquery(id)) => return Err(subqueries[id.0].own.facts),
                (None, _) => {
                    is_done.insert(step, false);
                    stack.push((step, true));
                    stack.extend(step.needs(facts, subqueries).into_iter().map(|step| (step, false)));
                }
            }
        }
        Ok(order)
    }
}
