//! Exact aggregates over the bindings of a clause.

use std::sync::Arc;

use gnd_core::{Number, Pool, Table};

use super::clause::BoundRows;
use crate::expression::Fold;
use crate::ops::{self, Index};
use crate::{Function, Reason, Term, Variable};

#[derive(Clone, Debug)]
pub struct Reduction {
    pub fold: Fold,
    pub of: Term,
    /// With the value of `of`, these tell one contribution from another.
    pub over: Vec<Variable>,
    pub group: Vec<Variable>,
    pub result: Variable,
}

impl Reduction {
    /// One binding for each group that has a row.
    pub(super) fn apply(&self, bindings: &BoundRows, pool: &mut Pool) -> Result<BoundRows, Reason> {
        let mut columns = bindings.project(self.group.iter().chain(&self.over).copied()).columns().to_vec();
        columns.push(bindings.compute(&self.of, pool)?);
        let contributions = ops::distinct(&Table::new(columns, bindings.len));
        let groups = Index::new(contributions.project(0..self.group.len()));

        // For each leader: how many contribute, and what they come to.
        let mut totals: Vec<(i64, Option<Number>)> = vec![(0, None); contributions.len()];
        for (row, &leader) in groups.leader_of().iter().enumerate() {
            let (count, total) = &mut totals[leader as usize];
            *count += 1;
            if self.fold != Fold::Count {
                let value = pool
                    .as_number(contributions.cell(row, contributions.width() - 1))
                    .ok_or(Reason::ValuesNotComparable)?;
                *total = Some(match (total.take(), self.fold) {
                    (None, _) => value,
                    (Some(total), Fold::Min) => total.min(value),
                    (Some(total), Fold::Max) => total.max(value),
                    (Some(total), _) => Function::Add.apply(&[total, value])?,
                });
            }
        }
        let leaders: Vec<u32> = ops::leaders(groups.leader_of()).collect();
        let results = leaders.iter().map(|&leader| match std::mem::take(&mut totals[leader as usize]) {
            (count, None) => pool.number(&count.into()),
            (count, Some(sum)) if self.fold == Fold::Average => {
                pool.number(&Number::from_ratio(sum.to_ratio() / Number::from(count).to_ratio()))
            }
            (_, Some(total)) => pool.number(&total),
        });
        let results = Arc::new(results.collect());
        let mut grouped =
            BoundRows::new(bindings.columns.len(), &self.group, &ops::gather(groups.keys(), &leaders));
        grouped.columns[self.result] = Some(results);
        Ok(grouped)
    }
}
