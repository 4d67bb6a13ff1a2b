//! Shortest ways through a graph, along its edges or against them.

use gnd_core::{Pool, Value};

use super::graph::Digraph;
use super::lists::Lists;

/// The edges of a graph, as a walk in one direction meets them.
pub(crate) struct Direction<'g> {
    pub(crate) is_forward: bool,
    starts: &'g [u32],
    ends: &'g [u32],
    by_start: Lists,
}

impl<'g> Direction<'g> {
    pub(crate) fn new(graph: &'g Digraph, is_forward: bool) -> Self {
        let (starts, ends) = if is_forward { (&graph.from, &graph.to) } else { (&graph.to, &graph.from) };
        Self { is_forward, starts, ends, by_start: Lists::new(graph.nodes.len(), starts, |edge| edge as u32) }
    }

    pub(crate) fn start(&self, edge: u32) -> u32 {
        self.starts[edge as usize]
    }

    pub(crate) fn end(&self, edge: u32) -> u32 {
        self.ends[edge as usize]
    }

    pub(crate) fn edges_at(&self, node: u32) -> &[u32] {
        self.by_start.of(node)
    }
}

/// A breadth-first search. It can be started again at the cost of only the nodes that it entered.
pub(crate) struct Walk<'g> {
    pub(crate) direction: &'g Direction<'g>,
    names: &'g [Value],
    pool: &'g Pool,
    /// How each node was entered.
    steps: Vec<Option<Step>>,
    entered: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Step {
    before: u32,
    origin: u32,
    distance: u32,
}

impl<'g> Walk<'g> {
    pub(crate) fn new(direction: &'g Direction<'g>, names: &'g [Value], pool: &'g Pool) -> Self {
        Self { direction, names, pool, steps: vec![None; names.len()], entered: Vec::new() }
    }

    /// Sets out over `first_edges`, and takes every edge that `is_open`. None of those may lead back to an origin.
    pub(crate) fn restart(&mut self, first_edges: &[u32], is_open: impl Fn(u32) -> bool) {
        let direction = self.direction;
        self.entered.drain(..).for_each(|node| self.steps[node as usize] = None);
        for &edge in first_edges.iter().filter(|&&edge| is_open(edge)) {
            let origin = direction.start(edge);
            self.enter(direction.end(edge), Step { before: origin, origin, distance: 1 });
        }
        let mut followed = 0;
        while let Some(&node) = self.entered.get(followed) {
            followed += 1;
            let Some(Step { origin, distance, .. }) = self.steps[node as usize] else { continue };
            for &edge in direction.edges_at(node).iter().filter(|&&edge| is_open(edge)) {
                self.enter(direction.end(edge), Step { before: node, origin, distance: distance + 1 });
            }
        }
    }

    fn enter(&mut self, node: u32, step: Step) {
        let name = |step: Step| self.names[step.before as usize];
        // Ties go by name, so that the order of the facts changes no chain.
        let is_better = |known: Step| {
            known.distance == step.distance && self.pool.compare(name(step), name(known)).is_lt()
        };
        if self.steps[node as usize].is_none_or(is_better)
            && self.steps[node as usize].replace(step).is_none()
        {
            self.entered.push(node);
        }
    }

    pub(crate) fn has_entered(&self, node: u32) -> bool {
        self.steps[node as usize].is_some()
    }

    /// The edges at the nodes that it entered, whether or not it took them.
    pub(crate) fn onward_edges(&self) -> impl Iterator<Item = u32> {
        self.entered.iter().flat_map(|&node| self.direction.edges_at(node)).copied()
    }

    /// At most `room` names, from `node` back to where the walk set out. An ellipsis stands for those left out.
    pub(crate) fn way_back(&self, node: u32, room: usize) -> Vec<Value> {
        let way =
            std::iter::successors(Some(node), |&node| self.steps[node as usize].map(|step| step.before));
        let mut names: Vec<Value> = way.take(room).map(|node| self.names[node as usize]).collect();
        if let Some(step) = self.steps[node as usize].filter(|step| step.distance as usize >= room) {
            names.splice(room - 2.., [Value::ELLIPSIS, self.names[step.origin as usize]]);
        }
        names
    }
}
