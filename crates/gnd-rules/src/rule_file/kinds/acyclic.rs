//! `acyclic`: no edge lies on a loop.

use gnd_core::{ErrorCode, Phrase, Pool, Value};
use gnd_document::{Spanned, records};
use gnd_engine::{Comparator, Condition, Relation};
use gnd_facts::Pattern;

use crate::rule_file::graph::{Edges, GraphNode, Matches, Nodes, list_edges, table_of_pairs};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::{Either, Word};

records! {
    pub(super) struct LoopsBetween {
        /// Merges nodes into the name that this pattern matches, such as `"shop.*"`.
        between: Spanned<Word>,
    }
}

pub(super) struct Acyclic {
    between: Option<Pattern>,
    edges: Edges,
}

impl RuleKind for Acyclic {
    const KEY: &str = "acyclic";
    const SYNTAX: &str = "No edge lies on a loop.";
    const EXPLAINED: [&str; 2] = [
        "no edge lies on a loop. In a model, this is a variant of `ring`",
        "`{ in: imports, acyclic: true }`",
    ];
    const OPTIONS: &[&str] = &["allow_unmatched"];
    type Written = Either<bool, LoopsBetween>;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let between = match &written.value {
            Either::Short(true) => None,
            Either::Short(false) => {
                let help = "write `true`, or remove the rule";
                let message = "`acyclic: false` checks nothing";
                return scope.error(ErrorCode::RulesPattern, written.span, message, help);
            }
            Either::Long(long) => Some(merging(&long.between, scope)?),
        };
        Some(Self { edges: Edges::declare(&between, scope)?, between })
    }
}

fn merging(between: &Spanned<Word>, scope: &mut Scope<'_, '_>) -> Option<Pattern> {
    let pattern = scope.pattern(&between.0);
    if pattern.has_wildcard() {
        return Some(pattern);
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
        let (judged, ends) =
            if self.between.is_some() { (merged(planner, edges), [3, 4]) } else { (edges, [0, 1]) };
        let graph = planner.plan.project(judged, ends);
        let loops = planner.plan.loop_edges(graph);
        let looping = planner.plan.within(judged, ends, loops);
        list_edges(planner, looping, Phrase::default(), Some(ends));
        let between = self.between.as_ref().map(|it| format!(" between {}", it.text)).unwrap_or_default();
        let mut claim = self.edges.claim(planner, edges, &format!("must have no loops{between}"));
        if self.edges.external.is_some() {
            claim.without_subjects = "no import leads into the scanned code".into();
        }
        claim
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let merged =
            |node: &GraphNode| Some((node.value, pool.text(self.between.as_ref()?.merged(&node.name())?)));
        let names = table_of_pairs(nodes.all.iter().filter_map(merged).collect());
        Matches { arguments: vec![names], faults: nodes.unmatched(&self.between), ..Matches::default() }
    }
}

/// The edges whose ends are merged into two different names, each followed by those.
fn merged(planner: &mut Planner<'_>, edges: Relation) -> Relation {
    let names = planner.parameter(2);
    let inputs = vec![(edges, vec![0, 1, 2]), (names, vec![0, 3]), (names, vec![1, 4])];
    let lifted = planner.plan.join(inputs, vec![0, 1, 2, 3, 4]);
    planner.plan.filter(lifted, !Condition::same(3, 4))
}
