//! `independent`: no edge leads from one unit to another, except through its ways in.

use std::collections::BTreeMap;

use gnd_core::{ErrorCode, Pool, Value};
use gnd_document::Spanned;
use gnd_engine::Group;
use gnd_facts::PatternIndex;

use crate::rule_file::graph::{Edges, Grouping, Matches, NodeSet, Nodes, Patterns, only_one_match};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Names;

pub(super) struct Independent {
    units: NodeSet,
    /// The patterns of `through`, which are relative to a unit.
    inner: Patterns,
    ways_in: NodeSet,
    edges: Edges,
}

#[derive(Default)]
struct Unit {
    members: Vec<Value>,
    /// Those that are no way in.
    hidden: Vec<Value>,
}

impl RuleKind for Independent {
    const KEY: &str = "independent";
    const SYNTAX: &str = "Patterns. Each match is a unit, and no edge leads from one unit to another.";
    const EXPLAINED: [&str; 2] = [
        "each match of the patterns is a unit, and no edge leads from one to another, except to the ways in that `through` names",
        "`{ in: imports, independent: \"packages/*\", through: src/index.ts }`",
    ];
    const OPTIONS: &[&str] = &["indirect", "allow_unmatched", "within", "through", "except"];
    type Written = Names;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        let units = patterns.set(written, scope)?;
        if units.included.iter().all(|&at| at == units.included[0] && !patterns.all[at].has_wildcard()) {
            let separator = scope.spec().code().map_or(".", |code| code.language.separator);
            let only = &patterns.all[units.included[0]].text;
            let help = format!("name another, or write `\"{only}{separator}*\"` to keep its parts apart");
            return scope.error(ErrorCode::RulesPattern, written.span, "this is only one unit", help);
        }
        let mut inner = Patterns::new(scope);
        let through = scope.common?.through.as_ref();
        let ways_in = through.map_or(Some(NodeSet::default()), |names| inner.set(names, scope))?;
        Some(Self { edges: Edges::declare(patterns, &inner.all, scope)?, units, inner, ways_in })
    }
}

impl RuleBody for Independent {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }

    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let mut demand = format!("must keep {} apart", self.units.spoken("and"));
        if !self.inner.all.is_empty() {
            demand += &format!(", except through {}", self.ways_in.spoken("or"));
        }
        self.edges.without_crossings(planner, &demand)
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, mut matches) = self.edges.place_all(nodes, pool);
        let patterns = &self.edges.patterns;
        let index = PatternIndex::new(&self.inner.all);
        let mut inner_names = Vec::new();
        let mut inner_hits = Vec::new();
        let mut grouping = Grouping::default();
        let mut most_units = 0;
        for (container, members) in containers.0.iter().enumerate() {
            let mut units = BTreeMap::<&str, Unit>::new();
            for member in members.iter().filter(|member| member.node.is_inside) {
                let Some(hit) = patterns.longest(self.units.bringing(&member.hits, patterns)) else {
                    continue;
                };
                let name = [member.names[hit.spelling].below(hit.depth)];
                let hits = index.hits(&name);
                let unit = units.entry(member.merged(hit, patterns)).or_default();
                unit.members.push(member.node.value);
                unit.hidden.extend((!self.ways_in.holds(&hits, &self.inner)).then_some(member.node.value));
                inner_names.extend(name);
                inner_hits.extend(hits);
            }
            most_units = most_units.max(units.len());
            for (name, Unit { members, hidden }) in units {
                let name = pool.text(name);
                let group =
                    |is_source: bool| Group { name, container, level: 0, is_source, is_target: !is_source };
                grouping.add(group(true), members);
                grouping.add(group(false), hidden);
            }
        }
        let is_required = self.units.included.iter().all(|&at| !patterns.all[at].is_optional);
        match most_units {
            _ if !matches.faults.is_empty() || !is_required && most_units < 2 => {}
            0 => matches.faults.push("no scanned module is in a unit: name parts of the scanned code".into()),
            1 => matches.faults.push(only_one_match(&patterns.all[self.units.included[0]])),
            _ => matches.require(self.inner.missing(inner_hits.iter()), inner_names.iter()),
        }
        let takes_all = |&at: &usize| self.inner.all[at].text == "**";
        if self.ways_in.excluded.is_empty() && self.ways_in.included.iter().any(takes_all) {
            matches
                .faults
                .push("`through` lets everything in, so nothing could break the rule: narrow it".into());
        }
        matches.arguments.extend(grouping.into_arguments());
        matches
    }
}
