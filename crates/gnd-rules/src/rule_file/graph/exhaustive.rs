//! `exhaustive`: no module lies outside all the layers or keys of a rule.

use gnd_core::{Phrase, Table};

use super::{Containers, Member, NodeSet, Nodes, Patterns, list_modules, table_of};
use crate::rule_file::planner::Planner;
use crate::rule_file::scope::Scope;
use crate::rule_file::syntax::Either;

pub(crate) struct Exhaustive {
    pub(crate) is_on: bool,
    has_containers: bool,
    apart_from: NodeSet,
}

impl Exhaustive {
    pub(crate) fn declare(patterns: &mut Patterns, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let common = scope.common?;
        let (is_on, apart_from) = match common.exhaustive.as_deref() {
            Some(Either::Long(long)) => (true, patterns.set(&long.apart_from, scope)?),
            written => (matches!(written, Some(Either::Short(true))), NodeSet::default()),
        };
        Some(Self { is_on, has_containers: common.within.is_some(), apart_from })
    }

    /// What it adds to the rule's statement.
    pub(crate) fn spoken(&self) -> &'static str {
        if self.is_on { ", with no module left out" } else { "" }
    }

    /// Adds the last parameter of a rule, which [`left_out`](Self::left_out) fills. `summary` follows a count of modules.
    pub(crate) fn plan(&self, planner: &mut Planner<'_>, summary: [&'static str; 2], aside: &str) {
        let modules = planner.parameter(2);
        list_modules(planner, modules, summary, Phrase::default().words(aside));
    }

    /// The modules that are not `is_placed`, with their places.
    pub(crate) fn left_out(
        &self,
        nodes: &Nodes<'_>,
        containers: &Containers<'_>,
        patterns: &Patterns,
        is_placed: impl Fn(&Member<'_>) -> bool,
    ) -> Table {
        if !self.is_on {
            return Table::empty(2);
        }
        let roots = nodes.roots();
        let is_excused = |member: &Member<'_>| {
            let is_own = if self.has_containers {
                member.is_the_containers_own()
            } else {
                roots.contains(&member.node.value)
            };
            is_own || self.apart_from.holds(&member.hits, patterns)
        };
        let left_out = containers.members().filter(|member| !is_placed(member) && !is_excused(member));
        table_of(&Vec::from_iter(left_out.filter_map(|member| Some([member.node.value, member.node.place?]))))
    }
}
