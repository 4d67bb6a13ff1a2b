//! `within`: the parts of a graph that a rule holds in, and what its patterns match in each.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gnd_facts::{Hit, NodeName, PatternIndex};

use super::{GraphNode, Matches, NodeSet, Nodes, Patterns};

/// A node, as the patterns of a rule see it in one container.
pub(crate) struct Member<'n> {
    /// Among all nodes.
    at: usize,
    pub(crate) node: &'n GraphNode,
    /// They are relative to the container.
    pub(crate) names: Vec<NodeName<'n>>,
    pub(crate) hits: Vec<Hit>,
}

/// The members of each container. Without `within`, one holds every node.
pub(crate) struct Containers<'n>(pub(crate) Vec<Vec<Member<'n>>>);

pub(super) struct Within {
    pub(super) patterns: Patterns,
    pub(super) set: NodeSet,
}

impl<'n> Member<'n> {
    /// The name that a hit merges it into.
    pub(crate) fn merged(&self, hit: &Hit, patterns: &Patterns) -> &'n str {
        patterns.all[hit.pattern].merged(&self.names[hit.spelling], hit.depth)
    }

    /// Whether it stands for its container, as the package itself or its `index.ts` does.
    pub(super) fn is_the_containers_own(&self) -> bool {
        let name = &self.names[0];
        name.depth() == 0 || name.depth() == 1 && name.segment(0).starts_with("index.")
    }
}

impl<'n> Containers<'n> {
    pub(super) fn whole(nodes: &'n Nodes<'_>, patterns: &Patterns) -> Self {
        let index = PatternIndex::new(&patterns.all);
        let member = |(at, node)| {
            let names = nodes.names(node);
            Member { at, node, hits: index.hits(&names), names }
        };
        Self(vec![nodes.all.iter().enumerate().map(member).collect()])
    }

    pub(super) fn within(
        within: &Within,
        nodes: &'n Nodes<'_>,
        patterns: &Patterns,
        matches: &mut Matches,
    ) -> Self {
        let outer = Self::whole(nodes, &within.patterns);
        matches.require(outer.missing(&within.patterns), outer.names());
        let index = PatternIndex::new(&patterns.all);
        let mut containers = BTreeMap::<&str, Vec<Member<'n>>>::new();
        for Member { at, node, names, hits } in outer.members().filter(|member| member.node.is_inside) {
            for hit in hits {
                let name = &names[hit.spelling];
                let deepest =
                    if within.patterns.all[hit.pattern].is_open() { name.depth() } else { hit.depth };
                for depth in hit.depth..=deepest {
                    // A `!` pattern takes out containers, and not their members.
                    let above =
                        Vec::from_iter(hits.iter().copied().filter(|it| it.rest >= name.depth() - depth));
                    if within.set.bringing(&above, &within.patterns).all(|it| it.pattern != hit.pattern) {
                        continue;
                    }
                    let members = containers.entry(name.prefix(depth)).or_default();
                    if members.last().is_none_or(|last| last.at != *at) {
                        let names = vec![name.below(depth)];
                        members.push(Member { at: *at, node, hits: index.hits(&names), names });
                    }
                }
            }
        }
        if containers.is_empty()
            && matches.faults.is_empty()
            && within.patterns.all.iter().any(|it| !it.is_optional)
        {
            matches.faults.push("`within` holds no scanned module: name a part of the scanned code".into());
        }
        Self(containers.into_values().collect())
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &Member<'n>> + Clone {
        self.0.iter().flatten()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &NodeName<'n>> + Clone {
        self.members().flat_map(|member| &member.names)
    }

    /// The patterns that must match in some container, and do in none.
    pub(crate) fn missing<'p>(&self, patterns: &'p Patterns) -> Vec<&'p gnd_facts::Pattern> {
        patterns.missing(self.members().flat_map(|member| &member.hits))
    }

    /// Visits each edge in each container that holds both its ends.
    pub(crate) fn edges(&self, nodes: &Nodes<'_>, mut visit: impl FnMut(&Member<'n>, &Member<'n>)) {
        if let [members] = &self.0[..]
            && members.len() == nodes.all.len()
        {
            return nodes.edges().for_each(|[from, to]| visit(&members[from], &members[to]));
        }
        let mut successors = vec![Vec::new(); nodes.all.len()];
        nodes.edges().for_each(|[from, to]| successors[from].push(to));
        for members in &self.0 {
            let by_node = HashMap::from_iter(members.iter().map(|member| (member.at, member)));
            for from in members {
                successors[from.at].iter().filter_map(|to| by_node.get(to)).for_each(|to| visit(from, to));
            }
        }
    }
}
