//! Edges and chains from one group of nodes to another. Each group costs two walks, and no closure is built.

use std::sync::Arc;

use foldhash::HashMap;
use gnd_core::{Pool, Table, Value, column};

use super::graph::Digraph;
use super::lists::Lists;
use super::walk::{Direction, Walk};
use super::{Index, NO_ROW, OverBudget, gather};
use crate::CHAIN_COLUMNS;

/// Some nodes, such as a layer. A source may not lead to another group that is a target on its level or above.
#[derive(Clone, Debug)]
pub struct Group {
    /// What a baseline knows it by.
    pub name: Value,
    /// Counted from the top.
    pub level: usize,
    pub is_source: bool,
    pub is_target: bool,
}

impl Group {
    pub const WIDTH: usize = 4;

    /// The groups as a relation.
    pub fn table(groups: &[Self]) -> Table {
        let cells = |cell: fn(&Self) -> Value| column(Vec::from_iter(groups.iter().map(cell)));
        let roles = [cells(|it| Value::boolean(it.is_source)), cells(|it| Value::boolean(it.is_target))];
        Table::new([[cells(|it| it.name), cells(|it| Value::count(it.level))], roles].concat(), groups.len())
    }

    fn of_row(groups: &Table, row: usize) -> Self {
        let [name, level, is_source, is_target] = [0, 1, 2, 3].map(|at| groups.cell(row, at));
        let level = level.as_f64().unwrap_or(0.0) as usize;
        Self { name, level, is_source: is_source == Value::TRUE, is_target: is_target == Value::TRUE }
    }
}

/// For the first edge of each chain, the names of the groups that it leads to and may not.
pub type Reach = HashMap<[Value; 2], Vec<Value>>;

/// A graph in which some nodes belong to groups. A chain passes only through the others.
pub struct Crossings {
    pub(crate) edges: Table,
    pub(crate) graph: Digraph,
    groups: Vec<Group>,
    groups_of: Lists,
    members: Lists,
}

impl Crossings {
    /// Each row of `members` is a node and the position of a group that it is in.
    pub(crate) fn new(edges: &Table, members: &Table, groups: &Table) -> Result<Self, OverBudget> {
        let graph = Digraph::new(edges)?;
        let all_nodes = Table::new(vec![Arc::new(graph.nodes.clone().into())], graph.nodes.len());
        let numbers = Index::new(all_nodes).find_all(&members.project([0]));
        let group = |row: usize| members.cell(row, 1).as_f64().unwrap_or(0.0) as u32;
        let in_graph = numbers.into_iter().enumerate().filter(|&(_, node)| node != NO_ROW);
        let (nodes, owners): (Vec<u32>, Vec<u32>) = in_graph.map(|(row, node)| (node, group(row))).unzip();
        Ok(Self {
            groups_of: Lists::new(graph.nodes.len(), &nodes, |at| owners[at]),
            members: Lists::new(groups.len(), &owners, |at| nodes[at]),
            edges: edges.clone(),
            groups: (0..groups.len()).map(|row| Group::of_row(groups, row)).collect(),
            graph,
        })
    }

    pub(crate) fn is_passable(&self, node: u32) -> bool {
        self.groups_of.of(node).is_empty()
    }

    pub(crate) fn is_in(&self, node: u32, group: u32) -> bool {
        self.groups_of.of(node).contains(&group)
    }

    pub(crate) fn name(&self, group: u32) -> Value {
        self.groups[group as usize].name
    }

    pub(crate) fn ends(&self, edge: u32) -> [Value; 2] {
        [0, 1].map(|end| self.edges.cell(edge as usize, end))
    }

    fn is_banned(&self, from: u32, to: u32) -> bool {
        let source = &self.groups[from as usize];
        let target = &self.groups[to as usize];
        from != to && source.is_source && target.is_target && target.level <= source.level
    }

    /// The groups that chains start at or, against the edges, end at.
    pub(crate) fn starts(&self, direction: &Direction<'_>) -> Vec<u32> {
        let is_a_start = |group: &Group| if direction.is_forward { group.is_source } else { group.is_target };
        (0..).zip(&self.groups).filter(|(_, group)| is_a_start(group)).map(|(at, _)| at).collect()
    }

    pub(crate) fn edges_of(&self, group: u32, direction: &Direction<'_>) -> Vec<u32> {
        self.members.of(group).iter().flat_map(|&node| direction.edges_at(node)).copied().collect()
    }

    /// Walks from `group`, and returns the edges by which banned chains arrive at their other end.
    pub(crate) fn arrivals(&self, group: u32, walk: &mut Walk<'_>) -> Vec<u32> {
        let direction = walk.direction;
        let is_banned = |&other: &u32| match direction.is_forward {
            true => self.is_banned(group, other),
            false => self.is_banned(other, group),
        };
        walk.restart(&self.edges_of(group, direction), |edge| self.is_passable(direction.end(edge)));
        walk.onward_edges()
            .filter(|&edge| self.groups_of.of(direction.end(edge)).iter().any(is_banned))
            .collect()
    }

    /// The banned edges and, if `is_indirect`, the first and last edge of each banned chain.
    pub(crate) fn offending(&self, is_indirect: bool, pool: &Pool) -> Table {
        let Digraph { nodes, from, to } = &self.graph;
        let is_direct = |&edge: &u32| {
            let targets = self.groups_of.of(to[edge as usize]);
            let sources = self.groups_of.of(from[edge as usize]);
            sources.iter().any(|&source| targets.iter().any(|&target| self.is_banned(source, target)))
        };
        // For each edge, the length of its shortest chain, and what is kept of that.
        let mut found: HashMap<u32, (u32, Vec<Value>)> =
            (0..from.len() as u32).filter(is_direct).map(|edge| (edge, (0, Vec::new()))).collect();
        for is_forward in [true, false].into_iter().filter(|_| is_indirect) {
            let direction = Direction::new(&self.graph, is_forward);
            let mut walk = Walk::new(&direction, nodes, pool);
            for group in self.starts(&direction) {
                for edge in self.arrivals(group, &mut walk) {
                    let length = walk.distance(direction.start(edge));
                    if found.get(&edge).is_none_or(|&(known, _)| length < known) {
                        found.insert(edge, (length, walk.chain_ending_in(edge)));
                    }
                }
            }
        }
        let mut found: Vec<_> = found.into_iter().map(|(edge, (_, chain))| (edge, chain)).collect();
        found.sort_unstable_by_key(|&(edge, _)| edge);
        self.rows(&found)
    }

    /// Those edges, each with the columns of its chain.
    pub(crate) fn rows(&self, chains: &[(u32, Vec<Value>)]) -> Table {
        let edges: Vec<u32> = chains.iter().map(|&(edge, _)| edge).collect();
        let mut columns = gather(&self.edges, &edges).columns().to_vec();
        let nodes = |at| chains.iter().map(|(_, chain)| *chain.get(at).unwrap_or(&Value::NULL)).collect();
        columns.extend((0..CHAIN_COLUMNS).map(nodes).map(Arc::new));
        Table::new(columns, chains.len())
    }

    pub fn reach(&self, pool: &Pool) -> Reach {
        let backward = Direction::new(&self.graph, false);
        let mut walk = Walk::new(&backward, &self.graph.nodes, pool);
        let mut reach = Reach::default();
        for group in self.starts(&backward) {
            for edge in self.arrivals(group, &mut walk) {
                // An edge that the facts repeat arrives once for each copy.
                let names = reach.entry(self.ends(edge)).or_default();
                if names.last() != Some(&self.name(group)) {
                    names.push(self.name(group));
                }
            }
        }
        reach
    }
}
