//! `no_orphans`: every module has an edge.

use foldhash::HashSet;
use gnd_core::{Phrase, Pool};
use gnd_document::Spanned;

use crate::rule_file::graph::{Edges, Matches, NodeSet, Nodes, Patterns, list_modules, table_of};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Names;

pub(super) struct NoOrphans {
    modules: NodeSet,
    edges: Edges,
}

impl RuleKind for NoOrphans {
    const KEY: &str = "no_orphans";
    const SYNTAX: &str = "Patterns. Each of their modules imports something, or is imported.";
    const EXPLAINED: [&str; 2] = [
        "each module imports something, or is imported. Where the entry points are known, `reachable` finds more",
        "`{ in: imports, no_orphans: [src, \"!**/*.d.ts\"] }`",
    ];
    const OPTIONS: &[&str] = &["allow_unmatched", "within"];
    type Written = Names;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        Some(Self { modules: patterns.set(written, scope)?, edges: Edges::declare(patterns, &[], scope)? })
    }
}

impl RuleBody for NoOrphans {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }

    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let modules = planner.parameter(2);
        let edges = self.edges.of(planner, planner.rows);
        let ends = [0, 1].map(|end| planner.plan.project(edges, [end]));
        let ends = planner.plan.union(1, ends);
        let orphans = planner.plan.outside(modules, [0], ends);
        let aside = Phrase::default().words("imports nothing, and is not imported");
        list_modules(planner, orphans, ["module has none", "modules have none"], aside);
        let demand = format!("must have an edge at each module of {}", self.modules.spoken("and"));
        let without_subjects = "its patterns hold no scanned module".into();
        Claim { without_subjects, ..self.edges.claim(planner, modules, &demand) }
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, matches) = self.edges.place_all(nodes, pool);
        let packages = HashSet::from_iter(nodes.implied_edges().into_iter().map(|[_, parent]| parent));
        let held =
            containers.members().filter(|member| self.modules.holds(&member.hits, &self.edges.patterns));
        let leaves = held.map(|member| member.node).filter(|node| !packages.contains(&node.value));
        let modules = Vec::from_iter(leaves.filter_map(|node| Some([node.value, node.place?])));
        Matches { arguments: vec![table_of(&modules)], ..matches }
    }
}
