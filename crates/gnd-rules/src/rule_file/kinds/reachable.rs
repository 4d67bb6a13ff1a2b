//! `reachable`: a chain leads from the entry points to every module.

use gnd_core::{Phrase, Pool};
use gnd_document::{Spanned, records};

use crate::rule_file::graph::{Edges, Matches, NodeSet, Nodes, Patterns, list_modules, table_of};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Names;

records! {
    pub(super) struct Reach {
        /// The patterns of the entry points. One that starts with `!` takes nodes out.
        from: Spanned<Names>,
        /// Those of the modules that must be reached.
        to: Spanned<Names>,
    }
}

pub(super) struct Reachable {
    from: NodeSet,
    to: NodeSet,
    edges: Edges,
}

impl RuleKind for Reachable {
    const KEY: &str = "reachable";
    const SYNTAX: &str = "A chain leads from some node of one set to each module of another.";
    const EXPLAINED: [&str; 2] = [
        "a chain leads from an entry point to each module, so none is dead code",
        "`{ in: imports, reachable: { from: src/main.ts, to: src } }`",
    ];
    const OPTIONS: &[&str] = &["allow_unmatched", "within"];
    type Written = Reach;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        let [from, to] = [&written.from, &written.to].map(|names| patterns.set(names, scope));
        Some(Self { from: from?, to: to?, edges: Edges::declare(patterns, &[], scope)? })
    }
}

impl RuleBody for Reachable {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }

    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let [starts, modules, implied, contained] = [1, 2, 2, 2].map(|width| planner.parameter(width));
        let mut edges = self.edges.of(planner, planner.rows);
        if self.edges.has_containers() {
            edges = planner.plan.within(edges, [0, 1], contained);
        }
        let edges = planner.plan.project(edges, [0, 1]);
        let edges = planner.plan.union(2, [edges, implied]);
        let reached = planner.plan.reached(edges, starts);
        let dead = planner.plan.outside(modules, [0], reached);
        let summary = ["module is not reached", "modules are not reached"];
        list_modules(planner, dead, summary, Phrase::default().words("is not reached"));
        let demand = format!("must lead from {} to all of {}", self.from.spoken("or"), self.to.spoken("and"));
        let without_subjects = "`to` holds no scanned module that is not in `from`".into();
        Claim { without_subjects, ..self.edges.claim(planner, modules, &demand) }
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, mut matches) = self.edges.place_all(nodes, pool);
        let patterns = &self.edges.patterns;
        let mut starts = Vec::new();
        let mut modules = Vec::new();
        for member in containers.members().filter(|member| member.node.is_inside) {
            if self.from.holds(&member.hits, patterns) {
                starts.push([member.node.value]);
            } else if self.to.holds(&member.hits, patterns) {
                modules.extend(member.node.place.map(|place| [member.node.value, place]));
            }
        }
        if starts.is_empty() && matches.faults.is_empty() && !containers.0.is_empty() {
            matches
                .faults
                .push("`from` holds no scanned module, so no chain starts there: name an entry point".into());
        }
        let mut contained = Vec::new();
        if self.edges.has_containers() {
            containers.edges(nodes, |from, to| contained.push([from.node.value, to.node.value]));
        }
        matches.arguments = vec![
            table_of(&starts),
            table_of(&modules),
            table_of(&nodes.implied_edges()),
            table_of(&contained),
        ];
        matches
    }
}
