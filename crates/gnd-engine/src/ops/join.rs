//! The natural join of several tables.
//!
//! The order is chosen on exact sizes: start from the largest input, and take next a neighbour that does not
//! make the result grow or, failing that, the one that makes it grow least.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use gnd_core::{MAX_ROWS, Table};

use super::bits::Bits;
use super::lists::Lists;
use super::rows::{concatenate, distinct, gather_column};
use super::{Index, NO_ROW, OverBudget};
use crate::plan::{Join, Variable};

/// A step that makes more pairs than this, and more than its inputs have rows, makes them a slice at a time.
const SLICE_PAIRS: u64 = 1 << 20;

#[derive(Clone)]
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
    join_in_slices(tables, join, budget, SLICE_PAIRS)
}

fn join_in_slices(
    tables: &[&Table],
    join: &Join,
    budget: u64,
    slice_pairs: u64,
) -> Result<Table, OverBudget> {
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
    let mut rest = Rest { waiting, uses };
    let (first, ..) = rest.take(0, &[]);
    let totals = vec![0; rest.waiting.len()];
    let slice_pairs = slice_pairs.max(input_rows);
    Joiner { join, limit, slice_pairs, totals }.finish(first, rest, true)
}

/// The inputs that are yet to be joined.
#[derive(Clone)]
struct Rest {
    waiting: Vec<Named>,
    uses: HashMap<Variable, usize>,
}

impl Rest {
    /// Returns an input, whether joining it to `left` drops a variable, and those that stay.
    fn take(&mut self, at: usize, left: &[Variable]) -> (Named, bool, Vec<Variable>) {
        let input = self.waiting.remove(at);
        input
            .variables
            .iter()
            .for_each(|variable| _ = self.uses.entry(*variable).and_modify(|count| *count -= 1));
        let added = input.variables.iter().filter(|variable| !left.contains(variable));
        let all: Vec<Variable> = left.iter().chain(added).copied().collect();
        let needed: Vec<Variable> = all.iter().copied().filter(|variable| self.uses[variable] > 0).collect();
        (input, needed.len() < all.len(), needed)
    }
}

struct Joiner<'j> {
    join: &'j Join,
    limit: u64,
    slice_pairs: u64,
    /// How many pairs each step has made in all slices, by the number of steps after it.
    totals: Vec<u64>,
}

impl Joiner<'_> {
    /// `is_whole` is false for a slice, whose own steps are not sliced again.
    fn finish(&mut self, mut result: Named, mut rest: Rest, is_whole: bool) -> Result<Table, OverBudget> {
        while let Some((at, matches)) = best_step(&result, &rest.waiting) {
            let (right, drops_a_variable, needed) = rest.take(at, &result.variables);
            let total = &mut self.totals[rest.waiting.len()];
            *total += matches.total;
            if *total > self.limit {
                return Err(OverBudget);
            }
            let shrinks = self.join.as_set && drops_a_variable;
            if matches.total <= self.slice_pairs || !is_whole || !shrinks && rest.waiting.is_empty() {
                result = matches.materialize(&result, &right, needed);
                if shrinks {
                    result.table = distinct(&result.table);
                }
                continue;
            }
            let slices = matches
                .slices(self.slice_pairs)
                .map(|rows| matches.materialize_rows(rows, &result, &right, needed.clone()));
            if !shrinks {
                // The later steps may drop most of a slice before the next is made.
                let Join { output, as_set, .. } = self.join;
                let width = output.len();
                let ends = slices.map(|slice| self.finish(slice, rest.clone(), false));
                if *as_set {
                    return distinct_of_all(ends, width);
                }
                return Ok(concatenate(&Vec::from_iter(&ends.collect::<Result<Vec<_>, _>>()?), width));
            }
            result = Named::new(distinct_of_all(slices.map(|slice| Ok(slice.table)), needed.len())?, needed);
        }
        Ok(result.columns(&self.join.output))
    }
}

/// It holds about twice the distinct rows, and one of `tables`.
fn distinct_of_all(
    tables: impl Iterator<Item = Result<Table, OverBudget>>,
    width: usize,
) -> Result<Table, OverBudget> {
    let merged = |held: &[Table]| distinct(&concatenate(&Vec::from_iter(held), width));
    let mut held = vec![Table::empty(width)];
    for table in tables {
        held.push(table?);
        if held.iter().map(Table::len).sum::<usize>() > 2 * held[0].len() {
            held = vec![merged(&held)];
        }
    }
    Ok(merged(&held))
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
        let mut pairs = Self { leaders, repeats, total: 0 };
        pairs.total = pairs.leaders.iter().map(|&leader| pairs.size(leader)).sum();
        pairs
    }

    #[inline]
    fn size(&self, leader: u32) -> u64 {
        match leader {
            NO_ROW => 0,
            _ => self.repeats.as_ref().and_then(|it| it.under(leader)).map_or(1, |rows| rows.len() as u64),
        }
    }

    /// Runs of left rows that each have about so many pairs.
    fn slices(&self, pairs: u64) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end;
            let mut taken = 0;
            while end < self.leaders.len() && taken < pairs {
                taken += self.size(self.leaders[end]);
                end += 1;
            }
            (start < end).then_some(start..end)
        })
    }

    fn materialize(self, left: &Named, right: &Named, variables: Vec<Variable>) -> Named {
        // If each left row comes once, in order, its columns need no copy.
        if self.repeats.is_none() && self.total as usize == self.leaders.len() {
            return gathered(left, None, right, &self.leaders, variables);
        }
        self.materialize_rows(0..self.leaders.len(), left, right, variables)
    }

    fn materialize_rows(
        &self,
        rows: Range<usize>,
        left: &Named,
        right: &Named,
        variables: Vec<Variable>,
    ) -> Named {
        let leaders = &self.leaders[rows.clone()];
        let total = if rows.len() == self.leaders.len() {
            self.total
        } else {
            leaders.iter().map(|&it| self.size(it)).sum()
        };
        let [mut left_rows, mut right_rows] = [(); 2].map(|()| Vec::with_capacity(total as usize));
        for (&leader, row) in leaders.iter().zip(rows.start as u32..).filter(|&(&leader, _)| leader != NO_ROW)
        {
            if let Some(rows) = self.repeats.as_ref().and_then(|repeats| repeats.under(leader)) {
                right_rows.extend(rows);
                left_rows.resize(right_rows.len(), row);
            } else {
                right_rows.push(leader);
                left_rows.push(row);
            }
        }
        gathered(left, Some(&left_rows), right, &right_rows, variables)
    }
}

fn gathered(
    left: &Named,
    left_rows: Option<&[u32]>,
    right: &Named,
    right_rows: &[u32],
    variables: Vec<Variable>,
) -> Named {
    let columns = variables.iter().filter_map(|&variable| match (left.position(variable), left_rows) {
        (Some(at), None) => Some(left.table.columns()[at].clone()),
        (Some(at), Some(left_rows)) => Some(gather_column(&left.table.columns()[at], left_rows)),
        (None, _) => Some(gather_column(&right.table.columns()[right.position(variable)?], right_rows)),
    });
    Named::new(Table::new(columns.collect(), right_rows.len()), variables)
}

#[cfg(test)]
mod tests {
    use gnd_core::{Pool, Value, column};
    use verdict::Verdict;

    use super::*;
    use crate::Plan;

    #[verdict::test]
    fn a_join_in_slices_gives_the_rows_of_a_whole_one(v: &Verdict) {
        v.p_all("they agree", 0..200, |&seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut ends = || column(Vec::from_iter((0..30).map(|_| Value::count(random.usize(..5)))));
            let edges = Table::new(vec![ends(), ends()], 30);
            let relation = Plan::default().parameter(2);
            let shape = [vec![0, 1], vec![1, 2], vec![2, random.usize(..2) * 3]];
            let inputs = Vec::from_iter(shape.into_iter().take(random.usize(2..=3)).map(|it| (relation, it)));
            let output = Vec::from_iter((0..3).filter(|_| random.u8(..3) > 0));
            let join = Join { inputs, output, as_set: random.bool() };
            let [whole, sliced] = [u64::MAX, 1].map(|pairs| {
                let rows = join_in_slices(&[&edges; 3], &join, 1 << 20, pairs).unwrap();
                let rows = crate::ops::sort(&rows, &Pool::default());
                Vec::from_iter((0..rows.len()).map(|row| Vec::from_iter(rows.row(row))))
            });
            whole == sliced
        });
    }
}
