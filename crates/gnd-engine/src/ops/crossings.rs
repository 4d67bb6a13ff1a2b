//! Edges and chains from one class of nodes to another. Each ban costs two walks, and no closure is built.

use std::sync::Arc;

use gnd_core::{Pool, Table, Value};

use super::graph::Graph;
use super::lists::Lists;
use super::{Index, NO_ROW, OverBudget, gather};

/// How many nodes of a chain are kept. A longer one keeps its ends, with an ellipsis between.
pub const CHAIN_COLUMNS: usize = 8;

/// No node of one of the classes `from` may reach a node of one of the classes `to`. Both are sorted.
#[derive(Clone, Debug)]
pub struct Ban {
    pub from: Vec<u32>,
    pub to: Vec<u32>,
}

const NO_CLASS: u32 = u32::MAX;

pub(crate) fn crossings(
    edges: &Table,
    classes: &Table,
    bans: &[Ban],
    is_indirect: bool,
    pool: &Pool,
) -> Result<Table, OverBudget> {
    let graph = Graph::new(edges)?;
    let listed_at = Index::new(classes.project([0]))
        .find_all(&Table::new(vec![Arc::new(graph.nodes.clone().into())], graph.nodes.len()));
    let class = |&row: &u32| {
        if row == NO_ROW {
            NO_CLASS
        } else {
            classes.cell(row as usize, 1).as_f64().map_or(NO_CLASS, |it| it as u32)
        }
    };
    let classes: Vec<u32> = listed_at.iter().map(class).collect();
    let is_in = |node: u32, among: &[u32]| among.binary_search(&classes[node as usize]).is_ok();
    let sides = is_indirect
        .then(|| [graph.successors(), Lists::new(graph.nodes.len(), &graph.to, |edge| graph.from[edge])]);

    // An edge, the length of its chain, and what is kept of the chain.
    let mut found: Vec<(u32, u32, Vec<Value>)> = Vec::new();
    for ban in bans {
        let walk = |lists, ends| {
            Walk::new(
                lists,
                (0..classes.len() as u32).filter(|&node| is_in(node, ends)),
                &classes,
                &graph.nodes,
                pool,
            )
        };
        let walks = sides
            .as_ref()
            .map(|[successors, predecessors]| [walk(successors, &ban.from), walk(predecessors, &ban.to)]);
        for (edge, (&from, &to)) in (0..).zip(graph.from.iter().zip(&graph.to)) {
            let chain = match (is_in(from, &ban.from), is_in(to, &ban.to), &walks) {
                (true, true, _) => Some((0, Vec::new())),
                (true, false, Some([_, backward])) => backward.chain(from, to, &graph.nodes),
                (false, true, Some([forward, _])) => forward
                    .chain(to, from, &graph.nodes)
                    .map(|(length, nodes)| (length, nodes.into_iter().rev().collect())),
                _ => None,
            };
            found.extend(chain.map(|(length, nodes)| (edge, length, nodes)));
        }
    }
    found.sort_by_key(|&(edge, length, _)| (edge, length));
    found.dedup_by_key(|&mut (edge, ..)| edge);
    let mut columns = gather(edges, &found.iter().map(|it| it.0).collect::<Vec<_>>()).columns().to_vec();
    let node = |at| {
        Arc::new(found.iter().map(|(.., nodes)| nodes.get(at).copied().unwrap_or(Value::NULL)).collect())
    };
    columns.extend((0..CHAIN_COLUMNS).map(node));
    Ok(Table::new(columns, found.len()))
}

/// Shortest ways from some nodes into those without a class.
struct Walk {
    /// For each node that was entered: the one before it, the one that the way started at, and how far that is.
    steps: Vec<Option<Step>>,
}

#[derive(Clone, Copy)]
struct Step {
    before: u32,
    start: u32,
    distance: u32,
}

impl Walk {
    fn new(
        neighbours: &Lists,
        starts: impl Iterator<Item = u32>,
        classes: &[u32],
        names: &[Value],
        pool: &Pool,
    ) -> Self {
        let (mut steps, mut queue, mut followed) =
            (vec![None::<Step>; classes.len()], Vec::from_iter(starts), 0);
        while let Some(&node) = queue.get(followed) {
            followed += 1;
            let (start, distance) =
                steps[node as usize].map_or((node, 1), |step| (step.start, step.distance + 1));
            for &next in neighbours.of(node).iter().filter(|&&next| classes[next as usize] == NO_CLASS) {
                // Ties go by name, so that the order of the facts changes no chain.
                let is_better = |old: Step| {
                    old.distance == distance
                        && pool.compare(names[node as usize], names[old.before as usize]).is_lt()
                };
                if steps[next as usize].is_none_or(is_better)
                    && steps[next as usize].replace(Step { before: node, start, distance }).is_none()
                {
                    queue.push(next);
                }
            }
        }
        Self { steps }
    }

    /// From `end`, through its neighbour `entered`, back to where the walk started.
    fn chain(&self, end: u32, entered: u32, names: &[Value]) -> Option<(u32, Vec<Value>)> {
        let Step { start, distance, .. } = self.steps[entered as usize]?;
        let way =
            std::iter::successors(Some(entered), |&node| self.steps[node as usize].map(|step| step.before));
        let mut nodes: Vec<Value> =
            [end].into_iter().chain(way).take(CHAIN_COLUMNS).map(|node| names[node as usize]).collect();
        if distance as usize + 2 > CHAIN_COLUMNS {
            nodes.splice(CHAIN_COLUMNS - 2.., [Value::ELLIPSIS, names[start as usize]]);
        }
        Some((distance, nodes))
    }
}
