//! Operators on a table of `(from, to)` edges. None of them recurses.

use std::collections::VecDeque;

use gnd_core::{Table, Value};

use super::bits::Bits;
use super::groups::leader_of;
use super::index::dense_texts;
use super::lists::Lists;
use super::rows::{distinct, gather_column, keep_rows, union};
use super::strong_groups::{strong_groups, unreached_by_loops};
use super::{Index, NO_ROW, OverBudget};

/// The strongly connected groups that loop edges form.
#[derive(Clone, Debug)]
pub struct Loops {
    /// Nodes in each group, largest first.
    pub group_sizes: Vec<usize>,
    /// A shortest cycle through the least node, which stands at both ends.
    pub cycle: Vec<Value>,
}

/// Edges over nodes numbered from zero, in order of first appearance.
pub(crate) struct Digraph {
    pub(crate) nodes: Vec<Value>,
    pub(crate) from: Vec<u32>,
    pub(crate) to: Vec<u32>,
}

impl Digraph {
    pub(crate) fn new(edges: &Table) -> Result<Self, OverBudget> {
        let ends = union(&[&edges.project([0]), &edges.project([1])], 1)?;
        let mut nodes = Vec::new();
        let mut numbers = leader_of(&ends);
        for row in 0..numbers.len() {
            let leader = numbers[row] as usize;
            if leader == row {
                numbers[row] = nodes.len() as u32;
                nodes.push(ends.cell(row, 0));
            } else {
                numbers[row] = numbers[leader];
            }
        }
        let to = numbers.split_off(edges.len());
        Ok(Self { nodes, from: numbers, to })
    }

    /// The number of each node in the first column of `rows`, or [`NO_ROW`].
    pub(crate) fn numbers(&self, rows: &Table) -> Vec<u32> {
        let nodes = Table::new(vec![gnd_core::column(self.nodes.clone())], self.nodes.len());
        Index::new(nodes).find_all(&rows.project([0]))
    }

    pub(crate) fn successors(&self) -> Lists {
        Lists::new(self.nodes.len(), &self.from, |edge| self.to[edge])
    }

    pub(crate) fn loop_through(&self, successors: &Lists, edge: usize) -> Vec<Value> {
        let (from, to) = (self.from[edge], self.to[edge]);
        let back = if from == to { vec![to] } else { shortest_walk(successors, to, from) };
        [from].into_iter().chain(back).map(|node| self.nodes[node as usize]).collect()
    }
}

pub(crate) fn reached(edges: &Table, starts: &Table) -> Result<Table, OverBudget> {
    let graph = Digraph::new(edges)?;
    let successors = graph.successors();
    let mut pending = graph.numbers(starts);
    pending.retain(|&node| node != NO_ROW);
    let mut seen = Bits::new(graph.nodes.len(), []);
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        let before = found.len();
        found.extend(successors.of(node).iter().filter(|&&next| seen.insert(next)));
        pending.extend(&found[before..]);
    }
    Ok(Table::new(vec![gather_column(&graph.nodes, &found)], found.len()))
}

pub(crate) fn loop_edges(edges: &Table) -> Result<Table, OverBudget> {
    let (from, to) = (&edges.columns()[0], &edges.columns()[1]);
    // Texts are numbered already.
    let rows = match rayon::join(|| dense_texts(from), || dense_texts(to)) {
        (Some(a), Some(b)) => {
            let number = |ends: &[Value], edge: usize| ends[edge].text_index().unwrap_or(0) as u32;
            within_groups(edges, a.max(b), |edge| number(from, edge), |edge| number(to, edge))
        }
        _ => Digraph::new(edges)
            .map(|it| within_groups(edges, it.nodes.len(), |edge| it.from[edge], |edge| it.to[edge]))?,
    };
    Ok(distinct(&rows))
}

fn within_groups(
    edges: &Table,
    nodes: usize,
    from: impl Fn(usize) -> u32 + Sync,
    to: impl Fn(usize) -> u32 + Sync,
) -> Table {
    let group = strong_groups(&Lists::of_items(nodes, edges.len(), &from, &to));
    // Few nodes share a group, so most edges need no look at theirs.
    let followers = (0..).zip(&group).filter(|&(node, &leader)| leader != node);
    let sharing = Bits::new(nodes, followers.flat_map(|(node, &leader)| [node, leader]));
    keep_rows(edges, |edge| {
        let (from, to) = (from(edge), to(edge));
        from == to || sharing.has(from) && group[from as usize] == group[to as usize]
    })
}

/// The strongly connected groups of the nodes `0..nodes`, each sorted, and after every group that it has an edge to.
pub fn groups_in_dependency_order(nodes: usize, edges: impl Iterator<Item = (u32, u32)>) -> Vec<Vec<usize>> {
    let (from, to): (Vec<u32>, Vec<u32>) = edges.unzip();
    let group = strong_groups(&Lists::new(nodes, &from, |edge| to[edge]));
    let pairs = from.iter().zip(&to).map(|(&from, &to)| (group[to as usize], group[from as usize]));
    let between = pairs.filter(|(a, b)| a != b);
    let (needed, dependents): (Vec<u32>, Vec<u32>) = between.unzip();
    let members = Lists::new(nodes, &group, |node| node as u32);
    let order = unreached_by_loops(&Lists::new(nodes, &needed, |edge| dependents[edge]));
    let groups = order
        .into_iter()
        .map(|group| members.of(group).iter().map(|&node| node as usize).collect::<Vec<_>>());
    groups.filter(|group| !group.is_empty()).collect()
}

/// Describes edges that all lie inside loops. The cycle starts at the first edge's source.
pub(crate) fn describe_loops(edges: &Table) -> Result<Loops, OverBudget> {
    let graph = Digraph::new(edges)?;
    let successors = graph.successors();
    let mut group_sizes = vec![0; graph.nodes.len()];
    strong_groups(&successors).iter().for_each(|&group| group_sizes[group as usize] += 1);
    group_sizes.retain(|&size| size > 0);
    group_sizes.sort_unstable_by(|left, right| right.cmp(left));
    let cycle = shortest_walk(&successors, 0, 0).into_iter().map(|node| graph.nodes[node as usize]).collect();
    Ok(Loops { group_sizes, cycle })
}

/// The edges of one strongly connected group.
pub struct LoopGroup {
    pub nodes: Vec<Value>,
    pub edges: Vec<usize>,
}

/// Parts edges that all lie inside loops into their groups.
pub fn loop_groups(edges: &Table) -> Vec<LoopGroup> {
    let Ok(graph) = Digraph::new(edges) else { return Vec::new() };
    let (group, count) = (strong_groups(&graph.successors()), graph.nodes.len());
    let of_edge: Vec<u32> = graph.from.iter().map(|&from| group[from as usize]).collect();
    let [nodes, edges] = [&group, &of_edge].map(|owners| Lists::new(count, owners, |at| at as u32));
    let group = |at| LoopGroup {
        nodes: nodes.of(at).iter().map(|&node| graph.nodes[node as usize]).collect(),
        edges: edges.of(at).iter().map(|&edge| edge as usize).collect(),
    };
    (0..count as u32).filter(|&at| !edges.of(at).is_empty()).map(group).collect()
}

/// A shortest loop through one edge, with the edge's source at both ends.
pub fn loop_through(edges: &Table, edge: usize) -> Vec<Value> {
    Digraph::new(edges).map(|graph| graph.loop_through(&graph.successors(), edge)).unwrap_or_default()
}

/// A shortest walk of at least one edge, with both its ends. Empty if there is none.
fn shortest_walk(successors: &Lists, start: u32, end: u32) -> Vec<u32> {
    let mut reached_from = vec![NO_ROW; successors.len()];
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for &next in successors.of(node) {
            if next == end {
                let back = |&node: &u32| (node != start).then(|| reached_from[node as usize]);
                let mut cycle: Vec<u32> =
                    [end].into_iter().chain(std::iter::successors(Some(node), back)).collect();
                cycle.reverse();
                return cycle;
            }
            if reached_from[next as usize] == NO_ROW && next != start {
                reached_from[next as usize] = node;
                queue.push_back(next);
            }
        }
    }
    Vec::new()
}

/// For each edge from a to c, walks the shorter of a's successors and c's predecessors.
pub(crate) fn triangles(edges: &Table, budget: u64) -> Result<Table, OverBudget> {
    let graph = Digraph::new(&distinct(edges))?;
    let mut pairs: Vec<(u32, u32)> = graph.from.iter().copied().zip(graph.to.iter().copied()).collect();
    pairs.sort_unstable();
    let (from, to): (Vec<u32>, Vec<u32>) = pairs.iter().copied().unzip();
    let successors = Lists::new(graph.nodes.len(), &from, |edge| to[edge]);
    let predecessors = Lists::new(graph.nodes.len(), &to, |edge| from[edge]);
    let limit = budget.saturating_add(pairs.len() as u64).min(gnd_core::MAX_ROWS as u64);
    let mut corners = [Vec::new(), Vec::new(), Vec::new()];
    for (a, c) in pairs {
        let mut sides = [successors.of(a), predecessors.of(c)];
        sides.sort_by_key(|side| side.len());
        for &b in sides[0].iter().filter(|b| sides[1].binary_search(b).is_ok()) {
            corners.iter_mut().zip([a, b, c]).for_each(|(column, node)| column.push(node));
        }
        if corners[0].len() as u64 > limit {
            return Err(OverBudget);
        }
    }
    Ok(Table::new(corners.iter().map(|nodes| gather_column(&graph.nodes, nodes)).collect(), corners[0].len()))
}
