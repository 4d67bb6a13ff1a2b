//! The natural join of several tables.
//!
//! The order is chosen on exact sizes: start from the largest input, and take next a neighbour that does not
//! make the result grow or, failing that, the one that makes it grow least.

use foldhash::{HashMap, HashSet};
use gnd_core::{MAX_ROWS, Table};

use super::bits::Bits;
use super::lists::Lists;
use super::rows::{distinct, gather_column};
use super::{Index, NO_ROW, OverBudget};
use crate::plan::{Join, Variable};

struct Named {
    table: Table,
    variables: Vec<Variable>,
    positions: HashMap<Variable, usize>,
}

impl Named {
    fn new(table: Table, variables: Vec<Variable>) -> Self {
        Self { table, positions: variables.iter().copied().zip(0..).collect(), variables }
    }

    fn position(&self, variable: Variable) -> Option<usize> {
        self.positions.get(&variable).copied()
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
        let whole = Named::new(table.clone(), variables.clone());
        let variables: Vec<Variable> =
            variables.iter().copied().filter(|variable| uses[variable] > 1).collect();
        let table = whole.columns(&variables);
        waiting.push(Named::new(if join.as_set { distinct(&table) } else { table }, variables));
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

fn best_step(result: &Named, waiting: &[Named]) -> Option<(usize, JoinPairs)> {
    let connected = |input: &Named| !result.shared_with(input).is_empty();
    let any_connected = waiting.iter().any(connected);
    let mut best: Option<(usize, JoinPairs)> = None;
    for (at, input) in waiting.iter().enumerate().filter(|(_, input)| connected(input) || !any_connected) {
        let matches = JoinPairs::new(result, input);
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
struct JoinPairs {
    /// For each left row, the leader of its right rows.
    leaders: Vec<u32>,
    /// `None` if the right side has each key once, so that a leader is the only match.
    repeats: Option<Repeats>,
    total: u64,
}

/// The rows under the leaders of an index. Most often few leaders have followers, and a bit says so within the cache.
struct Repeats {
    has_followers: Bits,
    rows: Lists,
}

impl Repeats {
    fn of(index: &Index) -> Option<Self> {
        let followed = || (0..).zip(index.leader_of()).filter(|(row, leader)| row != *leader).map(|it| *it.1);
        followed().next()?;
        let has_followers = Bits::new(index.leader_of().len(), followed());
        Some(Self { has_followers, rows: Lists::by_leader(index) })
    }

    /// `None` if it is alone.
    #[inline]
    fn under(&self, leader: u32) -> Option<&[u32]> {
        self.has_followers.has(leader).then(|| self.rows.of(leader))
    }
}

impl JoinPairs {
    fn new(left: &Named, right: &Named) -> Self {
        let shared = left.shared_with(right);
        let index = Index::new(right.columns(&shared));
        let (leaders, repeats) =
            rayon::join(|| index.find_all(&left.columns(&shared)), || Repeats::of(&index));
        let size = |&leader: &u32| {
            repeats.as_ref().and_then(|it| it.under(leader)).map_or(1, |rows| rows.len() as u64)
        };
        let total = leaders.iter().filter(|&&leader| leader != NO_ROW).map(size).sum();
        Self { leaders, repeats, total }
    }

    /// The left and the right row of each pair. The left ones are `None` if each comes once, in order.
    fn pairs(self) -> (Option<Vec<u32>>, Vec<u32>) {
        let total = self.total as usize;
        if self.repeats.is_none() && total == self.leaders.len() {
            return (None, self.leaders);
        }
        let (mut left_rows, mut right_rows) = (Vec::with_capacity(total), Vec::with_capacity(total));
        for (&leader, row) in self.leaders.iter().zip(0u32..).filter(|&(&leader, _)| leader != NO_ROW) {
            if let Some(rows) = self.repeats.as_ref().and_then(|repeats| repeats.under(leader)) {
                right_rows.extend(rows);
                left_rows.resize(right_rows.len(), row);
            } else {
                right_rows.push(leader);
                left_rows.push(row);
            }
        }
        (Some(left_rows), right_rows)
    }

    fn materialize(self, left: &Named, right: &Named, variables: Vec<Variable>) -> Named {
        let (left_rows, right_rows) = self.pairs();
        let columns = variables.iter().filter_map(|&variable| match (left.position(variable), &left_rows) {
            (Some(at), None) => Some(left.table.columns()[at].clone()),
            (Some(at), Some(left_rows)) => Some(gather_column(&left.table.columns()[at], left_rows)),
            (None, _) => Some(gather_column(&right.table.columns()[right.position(variable)?], &right_rows)),
        });
        Named::new(Table::new(columns.collect(), right_rows.len()), variables)
    }
}
