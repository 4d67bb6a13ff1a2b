//! One added edge can pull many old ones into a loop. This finds the edges that did.

mod chains;

use gnd_core::{Table, Value};
use rayon::prelude::*;

use crate::ops::graph::Digraph;
use crate::ops::lists::Lists;
use crate::ops::strong_groups::strong_groups;
use crate::ops::{Index, NO_ROW};
use crate::{Novelty, Offenders};

/// How many edges may be visited in all. Each culprit that is weighed costs a pass over the loops.
const BUDGET: usize = 20_000_000;

const MAX_CHIEF: usize = 5;

/// What to look at first among the new rows of a rule over edges.
#[derive(Clone, Debug, Default)]
pub struct Blame {
    pub culprits: Vec<Culprit>,
    /// For loops, how many of the first culprits it takes to draw in most of the new edges, if a few do.
    pub chief: Option<usize>,
    /// For a rule that follows chains, the added edges that lie inside new ones, and so are no offending rows.
    pub links: Option<Offenders>,
}

#[derive(Clone, Debug)]
pub struct Culprit {
    /// Among the offending rows or, for a [`Cause::Link`], the links.
    pub row: usize,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The edge was added, and lies on a loop.
    Loop {
        /// How many new edges, with this one, would leave the loop without it. `None` past the budget.
        freed: Option<usize>,
        /// A shortest loop through it, with its first node at both ends. Empty past the budget.
        cycle: Vec<Value>,
    },
    /// The edge was added at an end of this chain. Without one, its row says all.
    Chain(Vec<Value>),
    /// The edge was added inside this chain.
    Link(Vec<Value>),
    /// No added edge explains why it is new, as when a file has moved.
    Unknown,
}

/// Those that free most come first. The first two columns of `base_edges` are every edge of the base.
pub fn blame(loops: &Offenders, marks: &[Novelty], base_edges: &Table) -> Blame {
    let Some(graph) = loops.layout.loop_ends.and_then(|ends| Digraph::new(&loops.rows.project(ends)).ok())
    else {
        return Blame::default();
    };
    let in_base = Index::new(base_edges.project([0, 1])).find_all(&loops.rows.project([0, 1]));
    let new: Vec<usize> = (0..marks.len()).filter(|&row| marks[row] == Novelty::New).collect();
    let added: Vec<usize> = new.iter().copied().filter(|&row| in_base[row] == NO_ROW).collect();
    let (weighed, all) = ((BUDGET / marks.len().max(1)).max(1), graph.successors());
    let freed = |rows: &[usize]| {
        // An edge that leads back to its own start is as good as none.
        let without = Lists::new(graph.nodes.len(), &graph.from, |edge| {
            if rows.contains(&edge) { graph.from[edge] } else { graph.to[edge] }
        });
        let group = strong_groups(&without);
        let leaves = |&&edge: &&usize| {
            rows.contains(&edge) || group[graph.from[edge] as usize] != group[graph.to[edge] as usize]
        };
        new.iter().filter(leaves).count()
    };
    let weigh = |(at, &row): (usize, &usize)| match at < weighed {
        true => (row, Some(freed(&[row])), graph.loop_through(&all, row)),
        false => (row, None, Vec::new()),
    };
    let mut weighed: Vec<_> = added.par_iter().enumerate().map(weigh).collect();
    weighed.sort_by_key(|&(_, freed, _)| std::cmp::Reverse(freed));
    let first = Vec::from_iter(weighed.iter().take(MAX_CHIEF).map(|&(row, ..)| row));
    let chief = (1..=first.len()).find(|&count| freed(&first[..count]) > (new.len() / 2).max(count));
    let culprit = |(row, freed, cycle)| Culprit { row, cause: Cause::Loop { freed, cycle } };
    Blame { culprits: weighed.into_iter().map(culprit).collect(), chief, links: None }
}
