//! One added edge can pull many old ones into a loop. This finds the edges that did.

use gnd_core::{Table, Value};
use rayon::prelude::*;

use super::graph::Graph;
use super::lists::Lists;
use super::strong_groups::strong_groups;
use super::{Index, NO_ROW};
use crate::{Novelty, Offenders};

/// How many edges may be visited in all. Each culprit that is weighed costs a pass over the loops.
const BUDGET: usize = 20_000_000;

/// A new loop edge that the base did not have at all.
#[derive(Clone, Debug)]
pub struct Culprit {
    pub row: usize,
    /// How many new edges, with this one, would leave the loop without it. `None` past the budget.
    pub freed: Option<usize>,
    /// A shortest loop through it, with its first node at both ends. Empty past the budget.
    pub cycle: Vec<Value>,
}

/// Those that free most come first. The first two columns of `base_edges` are every edge of the base.
pub fn blame(loops: &Offenders, marks: &[Novelty], base_edges: &Table) -> Vec<Culprit> {
    let Some(graph) = loops.layout.loop_ends.and_then(|ends| Graph::new(&loops.rows.project(ends)).ok())
    else {
        return Vec::new();
    };
    let in_base = Index::new(base_edges.project([0, 1])).find_all(&loops.rows.project([0, 1]));
    let new: Vec<usize> = (0..marks.len()).filter(|&row| marks[row] == Novelty::New).collect();
    let added: Vec<usize> = new.iter().copied().filter(|&row| in_base[row] == NO_ROW).collect();
    let (weighed, all) = ((BUDGET / marks.len().max(1)).max(1), graph.successors());
    let weigh = |(at, &row): (usize, &usize)| {
        if at >= weighed {
            return Culprit { row, freed: None, cycle: Vec::new() };
        }
        // An edge that leads back to its own start is as good as none.
        let without = Lists::new(graph.nodes.len(), &graph.from, |edge| {
            if edge == row { graph.from[edge] } else { graph.to[edge] }
        });
        let group = strong_groups(&without);
        let leaves = |&&edge: &&usize| {
            edge == row || group[graph.from[edge] as usize] != group[graph.to[edge] as usize]
        };
        let cycle = graph.loop_through(&all, row);
        Culprit { row, freed: Some(new.iter().filter(leaves).count()), cycle }
    };
    let mut culprits: Vec<Culprit> = added.par_iter().enumerate().map(weigh).collect();
    culprits.sort_by_key(|culprit| std::cmp::Reverse(culprit.freed));
    culprits
}
