//! The natural join of several tables.
//!
//! The order is chosen on exact sizes: start from the largest input, and take next a neighbour that does not
//! make the result grow or, failing that, the one that makes it grow least.

use foldhash::{HashMap, HashSet};
use gnd_core::{MAX_ROWS, Table};

use super::index::Lists;
use super::rows::{distinct, gather_column};
use super::{Index, OverBudget};
use crate::plan::{Join, Variable};

struct Named {
    table: Table,
    variables: Vec<Variable>,
}

impl Named {
    fn position(&self, variable: Variable) -> Option<usize> {
        self.variables.iter().position(|&own| own == variable)
    }

    fn columns(&self, variables: &[Variable]) -> Table {
        self.table.project(variables.iter().filter_map(|&variable| self.position(variable)))
    }

    fn shared_with(&self, other: &Self) -> Vec<Variable> {
        other.variables.iter().copied().filter(|&variable| self.position(variable).is_some()).collect()
    }
}

pub(crate) fn join(tables: &[&Table], join: &Join, budget: u64) -> Result<Table, OverBudget> {
    let input_rows: u64 = tables.iter().map(|table| table.len() as u64).sum();
    let limit = budget.saturating_add(input_rows).min(MAX_ROWS as u64);
    // How many of the waiting inputs, and the output, still need each variable.
    let mut uses: HashMap<Variable, usize> = HashMap::default();
    let output: HashSet<Variable> = join.output.iter().copied().collect();
    for &variable in join.inputs.iter().flat_map(|(_, variables)| variables).chain(&output) {
        *uses.entry(variable).or_default() += 1;
    }
    let mut waiting: Vec<Named> = Vec::new();
    for (&table, (_, variables)) in tables.iter().zip(&join.inputs) {
        let whole = Named { table: table.clone(), variables: variables.clone() };
        let variables: Vec<Variable> =
            variables.iter().copied().filter(|variable| uses[variable] > 1).collect();
        let table = whole.columns(&variables);
        waiting.push(Named { table: if join.as_set { distinct(&table) } else { table }, variables });
    }
    waiting.sort_by_key(|input| std::cmp::Reverse(input.table.len()));
    if waiting.last().is_none_or(|smallest| smallest.table.is_empty()) {
        return Ok(Table::empty(join.output.len()));
    }
    let mut take = |waiting: &mut Vec<Named>, at: usize, left: &[Variable]| {
        let input = waiting.remove(at);
        input.variables.iter().for_each(|variable| _ = uses.entry(*variable).and_modify(|count| *count -= 1));
        let added = input.variables.iter().filter(|variable| !left.contains(variable));
        let all: Vec<Variable> = left.iter().chain(added).copied().collect();
        let needed: Vec<Variable> = all.iter().copied().filter(|variable| uses[variable] > 0).collect();
        (input, needed.len() < all.len(), needed)
    };
    let (mut result, ..) = take(&mut waiting, 0, &[]);
    while let Some((at, matches)) = best_step(&result, &waiting) {
        if matches.total > limit {
            return Err(OverBudget);
        }
        let (right, drops_a_variable, needed) = take(&mut waiting, at, &result.variables);
        result = matches.materialize(&result, &right, needed);
        if join.as_set && drops_a_variable {
            result.table = distinct(&result.table);
        }
    }
    Ok(result.columns(&join.output))
}

fn best_step(result: &Named, waiting: &[Named]) -> Option<(usize, Matches)> {
    let connected = |input: &Named| !result.shared_with(input).is_empty();
    let any_connected = waiting.iter().any(connected);
    let mut best: Option<(usize, Matches)> = None;
    for (at, input) in waiting.iter().enumerate().filter(|(_, input)| connected(input) || !any_connected) {
        let matches = Matches::new(result, input);
        if matches.total <= result.table.len() as u64 {
            return Some((at, matches));
        }
        if best.as_ref().is_none_or(|(_, best)| matches.total < best.total) {
            best = Some((at, matches));
        }
    }
    best
}

/// The pairs of a join, counted but not yet written out.
struct Matches {
    /// For each left row, the leader of its right rows.
    leaders: Vec<u32>,
    right_rows: Lists,
    total: u64,
}

impl Matches {
    fn new(left: &Named, right: &Named) -> Self {
        let shared = left.shared_with(right);
        let index = Index::new(right.columns(&shared));
        let (leaders, right_rows) = (index.find_all(&left.columns(&shared)), Lists::by_leader(&index));
        let total = leaders.iter().map(|&leader| right_rows.of(leader).len() as u64).sum();
        Self { leaders, right_rows, total }
    }

    fn materialize(self, left: &Named, right: &Named, variables: Vec<Variable>) -> Named {
        let total = self.total as usize;
        let (mut left_rows, mut right_rows) = (Vec::with_capacity(total), Vec::with_capacity(total));
        for (&leader, row) in self.leaders.iter().zip(0u32..) {
            for &right_row in self.right_rows.of(leader) {
                left_rows.push(row);
                right_rows.push(right_row);
            }
        }
        let left_is_unchanged = left_rows.iter().copied().eq(0..left.table.len() as u32);
        let columns = variables.iter().filter_map(|&variable| match left.position(variable) {
            Some(at) if left_is_unchanged => Some(left.table.columns()[at].clone()),
            Some(at) => Some(gather_column(&left.table.columns()[at], &left_rows)),
            None => Some(gather_column(&right.table.columns()[right.position(variable)?], &right_rows)),
        });
        Named { table: Table::new(columns.collect(), total), variables }
    }
}
