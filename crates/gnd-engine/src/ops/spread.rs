//! One breadth-first search from all the groups of a container at once.
//!
//! A node remembers a group that reaches it only if that one is banned from more than all that came no later. So the search
//! costs about one walk however many groups there are, and still has a shortest chain for each banned arrival.

use std::cmp::Reverse;
use std::ops::Range;

use gnd_core::{Pool, Value};

use super::NO_ROW;
use super::crossings::Crossings;
use super::walk::Direction;
use crate::CHAIN_COLUMNS;

/// A way from a member of a group to a node that is in none.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    pub(super) node: u32,
    pub(super) group: u32,
    pub(super) distance: u32,
    origin: u32,
    /// The trail that this one prolongs, and the one that reached its node before it. Either may be [`NO_ROW`].
    shorter: u32,
    earlier: u32,
}

pub(super) struct Spread<'c> {
    crossings: &'c Crossings,
    direction: &'c Direction<'c>,
    pool: &'c Pool,
    pub(super) trails: Vec<Trail>,
    /// The last trail to each node.
    latest: Vec<u32>,
}

impl<'c> Spread<'c> {
    pub(super) fn new(crossings: &'c Crossings, direction: &'c Direction<'c>, pool: &'c Pool) -> Self {
        Self {
            crossings,
            direction,
            pool,
            trails: Vec::new(),
            latest: vec![NO_ROW; crossings.graph.nodes.len()],
        }
    }

    /// `groups` are those of one container. This costs only the nodes that are entered.
    pub(super) fn restart(&mut self, groups: Range<u32>) {
        let Self { crossings, direction, .. } = *self;
        self.trails.drain(..).for_each(|trail| self.latest[trail.node as usize] = NO_ROW);
        let onward = |from: Trail, shorter: u32| {
            let ends = direction.edges_at(from.node).iter().map(|&edge| direction.end(edge));
            let passable = ends.filter(move |&node| crossings.is_passable(node, from.group));
            passable.map(move |node| Trail { node, distance: from.distance + 1, shorter, ..from })
        };
        let mut offered = Vec::new();
        for group in groups.filter(|&group| crossings.is_a_start(group, direction)) {
            for &node in crossings.members(group) {
                let start =
                    Trail { node, group, distance: 0, origin: node, shorter: NO_ROW, earlier: NO_ROW };
                offered.extend(onward(start, NO_ROW));
            }
        }
        while !offered.is_empty() {
            let known = self.trails.len();
            self.take_the_best(&mut offered);
            let prolonged = (known..self.trails.len()).flat_map(|at| onward(self.trails[at], at as u32));
            offered.extend(prolonged.filter(|trail| self.adds_something(trail)));
        }
    }

    fn take_the_best(&mut self, offered: &mut Vec<Trail>) {
        let rank = |trail: &Trail| (trail.node, Reverse(self.strength(trail)), trail.group);
        let before = |trail: &Trail| self.name(self.shorter(trail).map_or(trail.origin, |it| it.node));
        // Ties go by name, so that the order of the facts changes no chain.
        offered.sort_unstable_by(|one, other| {
            rank(one).cmp(&rank(other)).then_with(|| self.pool.compare(before(one), before(other)))
        });
        for trail in offered.drain(..) {
            if self.adds_something(&trail) {
                let earlier =
                    std::mem::replace(&mut self.latest[trail.node as usize], self.trails.len() as u32);
                self.trails.push(Trail { earlier, ..trail });
            }
        }
    }

    /// A stronger group is banned from all that a weaker one is.
    fn strength(&self, trail: &Trail) -> isize {
        let level = self.crossings.level(trail.group) as isize;
        if self.direction.is_forward { level } else { -level }
    }

    /// Of two groups on one level each is banned from the other, so a third adds nothing.
    fn adds_something(&self, trail: &Trail) -> bool {
        let mut peers = self.to(trail.node).take_while(|known| self.strength(known) >= self.strength(trail));
        peers.next().is_none_or(|peer| {
            self.strength(peer) == self.strength(trail) && peer.group != trail.group && peers.next().is_none()
        })
    }

    /// The trails to a node, from the strongest, which is also the longest.
    pub(super) fn to(&self, node: u32) -> impl Iterator<Item = &Trail> {
        let latest = self.trails.get(self.latest[node as usize] as usize);
        std::iter::successors(latest, |trail| self.trails.get(trail.earlier as usize))
    }

    fn shorter(&self, trail: &Trail) -> Option<&Trail> {
        self.trails.get(trail.shorter as usize)
    }

    fn name(&self, node: u32) -> Value {
        self.crossings.graph.nodes[node as usize]
    }

    /// The chain that `edge` adds to `trail`, in the direction of the graph's own edges. A long one keeps its ends.
    pub(super) fn chain(&self, trail: &Trail, edge: u32) -> Vec<Value> {
        let is_long = trail.distance as usize + 2 > CHAIN_COLUMNS;
        let between = std::iter::successors(Some(trail), |trail| self.shorter(trail));
        let mut chain = vec![self.name(self.direction.end(edge))];
        chain.extend(between.take(CHAIN_COLUMNS - 2 - usize::from(is_long)).map(|it| self.name(it.node)));
        chain.extend(is_long.then_some(Value::ELLIPSIS));
        chain.push(self.name(trail.origin));
        if self.direction.is_forward {
            chain.reverse();
        }
        chain
    }
}
