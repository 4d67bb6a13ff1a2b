//! `acyclic`: no edge lies on a loop.

use gnd_core::{ErrorCode, Phrase, Pool, Value};
use gnd_document::{Spanned, records};
use gnd_engine::{Comparator, Condition, Relation};

use crate::rule_file::graph::{Edges, Matches, Member, NodeSet, Nodes, Patterns, list_edges, table_of};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::{Either, Names};

records! {
    pub(super) struct LoopsBetween {
        /// Merges nodes into the name that the longest of these patterns matches, such as `"shop.*"`.
between: Spanned<Names>,
    }
}

pub(super) struct Acyclic {
    between: Option<NodeSet>,
    edges: Edges,
}

impl RuleKind for Acyclic {
    const KEY: &str = "acyclic";
    const SYNTAX: &str = "No edge lies on a loop.";
    const EXPLAINED: [&str; 2] = [
        "no edge lies on a loop. In a model, this is a variant of `ring`",
        "`{ in: imports, acyclic: true }`",
    ];
    const OPTIONS: &[&str] = &["allow_unmatched", "within", "except"];
    type Written = Either<bool, LoopsBetween>;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        let between = match &written.value {
            Either::Short(true) => None,
            Either::Short(false) => {
                let help = "write `true`, or remove the rule";
                let message = "`acyclic: false` checks nothing";
                return scope.error(ErrorCode::RulesPattern, written.span, message, help);
            }
            Either::Long(long) => Some(merging(&long.between, &mut patterns, scope)?),
        };
        Some(Self { edges: Edges::declare(patterns, &[], scope)?, between })
    }
}

fn merging(between: &Spanned<Names>, patterns: &mut Patterns, scope: &mut Scope<'_, '_>) -> Option<NodeSet> {
    let set = patterns.set(between, scope)?;
    let pattern = &patterns.all[set.included[0]];
    if pattern.has_wildcard() || set.included.iter().any(|&other| other != set.included[0]) {
        return Some(set);
    }
    let separator = scope.spec().code().map_or(".", |code| code.language.separator);
    let message = "this merges every node into one, so no loop could be found";
    let help = format!("write `\"{}{separator}*\"` to look for loops between its parts", pattern.text);
    scope.error(ErrorCode::RulesPattern, between.span, message, help)
}

impl RuleBody for Acyclic {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let mut rows = planner.rows;
        // An edge that leaves the scanned code can lie on no loop, so it is no evidence that there is none.
        if let Some(external) = &self.edges.external {
            rows = planner.plan.filter(rows, Condition::column(external.at, Comparator::Equal, Value::FALSE));
        }
        let edges = self.edges.of(planner, rows);
        let (merged, ends) = match (self.edges.has_containers(), &self.between) {
            (true, _) => (contained(planner, edges), [3, 4]),
            (false, Some(_)) => (merged(planner, edges), [3, 4]),
            (false, None) => (edges, [0, 1]),
        };
        let involved = in_loops(planner, merged, ends);
        let judged = self.edges.unexcused(planner, merged, involved);
        let looping = in_loops(planner, judged, ends);
        list_edges(planner, looping, Phrase::default(), Some(ends));
        let between =
            self.between.as_ref().map(|it| format!(" between {}", it.spoken("and"))).unwrap_or_default();
        let mut claim = self.edges.claim(planner, edges, &format!("must have no loops{between}"));
        if self.edges.external.is_some() {
            claim.without_subjects = "no import leads into the scanned code".into();
        }
        claim
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, mut matches) = self.edges.place_all(nodes, pool);
        if self.edges.has_containers() {
            let mut links = Vec::new();
            containers.edges(nodes, |from, to| {
                if let Some((start, end)) = self.merged(from, pool).zip(self.merged(to, pool))
                    && (start != end || self.between.is_none())
                {
                    links.push([from.node.value, to.node.value, start, end]);
                }
            });
            matches.arguments.push(table_of(&links));
        } else if self.between.is_some() {
            let names = containers
                .members()
                .filter_map(|member| Some([member.node.value, self.merged(member, pool)?]));
            matches.arguments.push(table_of(&Vec::from_iter(names)));
        }
        matches
    }
}

impl Acyclic {
    /// What stands for a node in the search for loops.
    fn merged(&self, member: &Member<'_>, pool: &mut Pool) -> Option<Value> {
        let Some(between) = &self.between else { return Some(member.node.value) };
        let patterns = &self.edges.patterns;
        Some(pool.text(member.merged(patterns.longest(between.bringing(&member.hits, patterns))?, patterns)))
    }
}

/// Those of `edges` whose columns `ends` lie on a loop.
fn in_loops(planner: &mut Planner<'_>, edges: Relation, ends: [usize; 2]) -> Relation {
    let graph = planner.plan.project(edges, ends);
    let loops = planner.plan.loop_edges(graph);
    planner.plan.within(edges, ends, loops)
}

/// The edges that lie inside a container, each followed by what its ends are merged into there.
fn contained(planner: &mut Planner<'_>, edges: Relation) -> Relation {
    let links = planner.parameter(4);
    let links = planner.plan.distinct(links);
    planner.plan.join(vec![(edges, vec![0, 1, 2]), (links, vec![0, 1, 3, 4])], vec![0, 1, 2, 3, 4])
}

/// The edges whose ends are merged into two different names, each followed by those.
fn merged(planner: &mut Planner<'_>, edges: Relation) -> Relation {
    let names = planner.parameter(2);
    let inputs = vec![(edges, vec![0, 1, 2]), (names, vec![0, 3]), (names, vec![1, 4])];
    let lifted = planner.plan.join(inputs, vec![0, 1, 2, 3, 4]);
    planner.plan.filter(lifted, !Condition::same(3, 4))
}
