//! One added edge can complete many chains, at neither of whose ends it lies. This finds the edges that did.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use gnd_core::{Pool, Table, Value};

use super::{Blame, Cause, Culprit};
use crate::ops::walk::{Direction, Walk};
use crate::ops::{Crossings, Index, NO_ROW, Reach};
use crate::{CHAIN_COLUMNS, Novelty, Offenders};

/// The search for the added edges in new chains.
struct Inquiry<'a> {
    crossings: &'a Crossings,
    /// Whether the base had each edge.
    is_old: Vec<bool>,
    /// The offending edges that are new, each with its row.
    new_rows: HashMap<[Value; 2], usize>,
    base_reach: &'a Reach,
    /// Each added edge that completes a new chain, with one such chain.
    added: BTreeMap<u32, Vec<Value>>,
    /// The old edges at the ends of those chains.
    drawn_in: HashSet<[Value; 2]>,
}

impl Crossings {
    /// The first two columns of `base_edges` are every edge of the base. Nothing is blamed if each new row was added.
    pub fn blame(
        &self,
        offenders: &Offenders,
        marks: &[Novelty],
        base_edges: &Table,
        base_reach: &Reach,
        pool: &Pool,
    ) -> Blame {
        let base = Index::new(base_edges.project([0, 1]));
        let in_base = |edges: &Table| -> Vec<bool> {
            base.find_all(&edges.project([0, 1])).into_iter().map(|row| row != NO_ROW).collect()
        };
        let ends = |row: usize| [0, 1].map(|end| offenders.rows.cell(row, end));
        let new: Vec<usize> = (0..marks.len()).filter(|&row| marks[row] == Novelty::New).collect();
        let mut inquiry = Inquiry {
            crossings: self,
            is_old: in_base(&self.edges),
            new_rows: new.iter().map(|&row| (ends(row), row)).collect(),
            base_reach,
            added: BTreeMap::new(),
            drawn_in: HashSet::default(),
        };
        let forward = Direction::new(&self.graph, true);
        let backward = Direction::new(&self.graph, false);
        inquiry.follow(&backward, &forward, pool);
        inquiry.follow(&forward, &backward, pool);
        if inquiry.added.is_empty() {
            return Blame::default();
        }

        let mut culprits = Vec::new();
        let mut links = Vec::new();
        let mut blamed = HashSet::default();
        for (edge, chain) in inquiry.added.into_iter().filter(|&(edge, _)| blamed.insert(self.ends(edge))) {
            match inquiry.new_rows.get(&self.ends(edge)) {
                Some(&row) => culprits.push(Culprit { row, cause: Cause::Chain(chain) }),
                None => {
                    culprits.push(Culprit { row: links.len(), cause: Cause::Link(chain) });
                    links.push((edge, Vec::new()));
                }
            }
        }
        let is_old = in_base(&offenders.rows);
        let is_explained = |row: usize| blamed.contains(&ends(row)) || inquiry.drawn_in.contains(&ends(row));
        let cause = |row: usize| if is_old[row] { Cause::Unknown } else { Cause::Chain(Vec::new()) };
        culprits.extend(
            new.into_iter().filter(|&row| !is_explained(row)).map(|row| Culprit { row, cause: cause(row) }),
        );
        let links = Offenders { rows: self.rows(&links), ..offenders.clone() };
        Blame { culprits, chief: None, links: Some(links) }
    }
}

impl Inquiry<'_> {
    /// Walks `outward` from each group to the old edges that are new ends of chains, and `inward` from those again.
    fn follow(&mut self, outward: &Direction<'_>, inward: &Direction<'_>, pool: &Pool) {
        let crossings = self.crossings;
        let names = &crossings.graph.nodes;
        let mut today = Walk::new(outward, names, pool);
        let mut without_added = Walk::new(outward, names, pool);
        let mut back = Walk::new(inward, names, pool);
        for group in crossings.starts(outward, pool) {
            let is_new = |edge: u32| {
                let ends = crossings.ends(edge);
                let was_reached = |groups: &Vec<Value>| groups.contains(&crossings.name(group));
                self.new_rows.contains_key(&ends) && !self.base_reach.get(&ends).is_some_and(was_reached)
            };
            let mut ends = crossings.arrivals(group, &mut today);
            ends.retain(|&edge| self.is_old[edge as usize] && is_new(edge));
            if ends.is_empty() {
                continue;
            }
            without_added.restart(&crossings.edges_of(group, outward), |edge| {
                self.is_old[edge as usize] && crossings.is_passable(outward.end(edge), group)
            });
            let needs_added = |node: u32| today.has_entered(node) && !without_added.has_entered(node);
            ends.retain(|&edge| needs_added(outward.start(edge)));
            self.drawn_in.extend(ends.iter().map(|&edge| crossings.ends(edge)));
            back.restart(&ends, |edge| needs_added(inward.end(edge)));
            for edge in back.onward_edges().filter(|&edge| !self.is_old[edge as usize]) {
                let next = inward.end(edge);
                if today.has_entered(next) || crossings.is_in(next, group) {
                    self.added.entry(edge).or_insert_with(|| chain_through(edge, &back, &today));
                }
            }
        }
    }
}

/// Joins the way by which `back` came to `edge` with the way on from there, which `onward` found from the other end.
fn chain_through(edge: u32, back: &Walk<'_>, onward: &Walk<'_>) -> Vec<Value> {
    let room = CHAIN_COLUMNS / 2;
    let mut chain = back.way_back(back.direction.start(edge), room);
    chain.reverse();
    chain.extend(onward.way_back(back.direction.end(edge), room));
    if !back.direction.is_forward {
        chain.reverse();
    }
    chain
}
