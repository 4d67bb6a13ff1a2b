//! Edges and chains from one group of nodes to another. No closure is built.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use gnd_core::{Pool, Table, Value, column};

use super::graph::Digraph;
use super::lists::Lists;
use super::spread::{Spread, Trail};
use super::walk::{Direction, Walk};
use super::{NO_ROW, OverBudget, gather};
use crate::{CHAIN_COLUMNS, Crossed};

/// Some nodes, such as a layer. A source may not lead to a target of another name on its level or above.
#[derive(Clone, Debug)]
pub struct Group {
    /// What a baseline knows it by.
    pub name: Value,
    /// The groups of one container stand together, and ignore all others.
    pub container: usize,
    /// Counted from the top.
    pub level: usize,
    pub is_source: bool,
    pub is_target: bool,
}

impl Group {
    pub const WIDTH: usize = 5;

    /// The groups as a relation.
    pub fn table(groups: &[Self]) -> Table {
        let cells = |cell: fn(&Self) -> Value| column(Vec::from_iter(groups.iter().map(cell)));
        let roles = [cells(|it| Value::boolean(it.is_source)), cells(|it| Value::boolean(it.is_target))];
        let numbers = [cells(|it| Value::count(it.container)), cells(|it| Value::count(it.level))];
        Table::new([&[cells(|it| it.name)][..], &numbers, &roles].concat(), groups.len())
    }

    fn of_row(groups: &Table, row: usize) -> Self {
        let [name, container, level, is_source, is_target] = [0, 1, 2, 3, 4].map(|at| groups.cell(row, at));
        let [container, level] = [container, level].map(|number| number.as_f64().unwrap_or(0.0) as usize);
        Self {
            name,
            container,
            level,
            is_source: is_source == Value::TRUE,
            is_target: is_target == Value::TRUE,
        }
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
        let numbers = graph.numbers(members);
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

    /// The groups of `node` that are in the container of `group`.
    fn groups_beside(&self, node: u32, group: u32) -> impl Iterator<Item = u32> {
        let container = self.groups[group as usize].container;
        self.groups_of
            .of(node)
            .iter()
            .copied()
            .filter(move |&own| self.groups[own as usize].container == container)
    }

    /// Whether a chain that starts or ends at `group` may pass through `node`.
    pub(crate) fn is_passable(&self, node: u32, group: u32) -> bool {
        self.groups_beside(node, group).next().is_none()
    }

    pub(super) fn members(&self, group: u32) -> &[u32] {
        self.members.of(group)
    }

    pub(super) fn level(&self, group: u32) -> usize {
        self.groups[group as usize].level
    }

    /// The groups of each container.
    fn containers(&self) -> impl Iterator<Item = Range<u32>> {
        self.groups.chunk_by(|one, other| one.container == other.container).scan(0, |end, groups| {
            let start = std::mem::replace(end, *end + groups.len() as u32);
            Some(start..*end)
        })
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
        let are_apart = source.container == target.container && source.name != target.name;
        are_apart && source.is_source && target.is_target && target.level <= source.level
    }

    /// Whether a walk from `group` may not arrive at `node`.
    fn may_not_arrive(&self, group: u32, node: u32, direction: &Direction<'_>) -> impl Iterator<Item = u32> {
        let is_forward = direction.is_forward;
        self.groups_of.of(node).iter().copied().filter(move |&other| match is_forward {
            true => self.is_banned(group, other),
            false => self.is_banned(other, group),
        })
    }

    pub(super) fn is_a_start(&self, group: u32, direction: &Direction<'_>) -> bool {
        let group = &self.groups[group as usize];
        if direction.is_forward { group.is_source } else { group.is_target }
    }

    /// Visits each edge by which a banned chain arrives, with the group there and a trail that leads to the edge.
    fn arrivals_of_all(
        &self,
        is_forward: bool,
        pool: &Pool,
        mut visit: impl FnMut(u32, u32, &Trail, &Spread<'_>),
    ) {
        let direction = Direction::new(&self.graph, is_forward);
        let mut spread = Spread::new(self, &direction, pool);
        for groups in self.containers() {
            spread.restart(groups);
            for trail in &spread.trails {
                for &edge in direction.edges_at(trail.node) {
                    let banned = self.may_not_arrive(trail.group, direction.end(edge), &direction);
                    banned.for_each(|group| visit(edge, group, trail, &spread));
                }
            }
        }
    }

    /// The groups that banned chains start at or, against the edges, end at.
    pub(crate) fn starts(&self, direction: &Direction<'_>, pool: &Pool) -> BTreeSet<u32> {
        let mut groups = BTreeSet::new();
        self.arrivals_of_all(!direction.is_forward, pool, |_, group, _, _| _ = groups.insert(group));
        groups
    }

    pub(crate) fn edges_of(&self, group: u32, direction: &Direction<'_>) -> Vec<u32> {
        self.members.of(group).iter().flat_map(|&node| direction.edges_at(node)).copied().collect()
    }

    /// Walks from `group`, and returns the edges by which banned chains arrive at their other end.
    pub(crate) fn arrivals(&self, group: u32, walk: &mut Walk<'_>) -> Vec<u32> {
        let direction = walk.direction;
        walk.restart(&self.edges_of(group, direction), |edge| self.is_passable(direction.end(edge), group));
        let is_banned =
            |&edge: &u32| self.may_not_arrive(group, direction.end(edge), direction).next().is_some();
        walk.onward_edges().filter(is_banned).collect()
    }

    /// The edges between two nodes that a banned chain passes through.
    fn inner_links(&self, pool: &Pool) -> Vec<u32> {
        let [forward, backward] = [true, false].map(|is_forward| Direction::new(&self.graph, is_forward));
        let [mut from_sources, mut to_targets] = [&forward, &backward].map(|it| Spread::new(self, it, pool));
        let mut links = Vec::new();
        for groups in self.containers() {
            from_sources.restart(groups.clone());
            to_targets.restart(groups);
            for trail in &from_sources.trails {
                let leads_on = |&&edge: &&u32| {
                    to_targets.to(forward.end(edge)).any(|onward| self.is_banned(trail.group, onward.group))
                };
                links.extend(forward.edges_at(trail.node).iter().filter(leads_on));
            }
        }
        links
    }

    pub(crate) fn offending(&self, listed: Crossed, pool: &Pool) -> Table {
        let Digraph { from, to, .. } = &self.graph;
        let is_direct = |&edge: &u32| {
            let targets = self.groups_of.of(to[edge as usize]);
            let sources = self.groups_of.of(from[edge as usize]);
            sources.iter().any(|&source| targets.iter().any(|&target| self.is_banned(source, target)))
        };
        // For each edge, the length of its shortest chain, and what is kept of that.
        let mut found: HashMap<u32, (u32, Vec<Value>)> =
            (0..from.len() as u32).filter(is_direct).map(|edge| (edge, (0, Vec::new()))).collect();
        for is_forward in [true, false].into_iter().filter(|_| listed != Crossed::Directly) {
            self.arrivals_of_all(is_forward, pool, |edge, _, trail, spread| {
                if found.get(&edge).is_none_or(|&(known, _)| trail.distance < known) {
                    found.insert(edge, (trail.distance, spread.chain(trail, edge)));
                }
            });
        }
        if listed == Crossed::WholeChains {
            self.inner_links(pool).into_iter().for_each(|edge| _ = found.entry(edge).or_default());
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
        for group in self.starts(&backward, pool) {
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
