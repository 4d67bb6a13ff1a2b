//! `forbid`: no edge leads from one set of nodes to another.

use std::collections::BTreeMap;

use foldhash::HashSet;
use gnd_core::Pool;
use gnd_core::words::quoted;
use gnd_document::{Spanned, records};
use gnd_engine::Group;
use gnd_facts::Pattern;

use crate::rule_file::graph::unused_ban::UnusedBan;
use crate::rule_file::graph::{
    Containers, Edges, Grouping, Matches, Member, NodeSet, Nodes, Patterns, unused_ban,
};
use crate::rule_file::kinds::{RuleBody, RuleKind};
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};
use crate::rule_file::syntax::Names;

records! {
    pub(super) struct Ban {
        /// Patterns. One that starts with `!` takes nodes out.
        from: Spanned<Names>,
        to: Spanned<Names>,
    }
}

pub(super) struct Forbid {
    from: NodeSet,
    to: NodeSet,
    edges: Edges,
}

impl RuleKind for Forbid {
    const KEY: &str = "forbid";
    const SYNTAX: &str = "No edge leads from one set of nodes to another.";
    const EXPLAINED: [&str; 2] = [
        "no edge leads from one set of nodes to another",
        "`{ in: imports, forbid: { from: shop.db, to: shop.web } }`",
    ];
    const OPTIONS: &[&str] = &["indirect", "allow_unmatched", "within", "except"];
    type Written = Ban;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let mut patterns = Patterns::new(scope);
        let [from, to] = [&written.from, &written.to].map(|names| patterns.set(names, scope));
        Some(Self { from: from?, to: to?, edges: Edges::declare(patterns, &[], scope)? })
    }
}

impl RuleBody for Forbid {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let demand = format!("may not lead from {} to {}", self.from.spoken("or"), self.to.spoken("or"));
        self.edges.without_crossings(planner, &demand)
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let (containers, mut matches) = self.edges.place(nodes, pool);
        if !containers.0.is_empty() {
            self.find_faults(nodes, &containers, &mut matches);
        }
        matches.arguments.extend(self.grouping(&containers, pool).into_arguments());
        matches.notes.extend(self.overlap(&containers));
        matches
    }
}

impl Forbid {
    fn pattern(&self, at: usize) -> &Pattern {
        &self.edges.patterns.all[at]
    }

    fn holds(&self, set: &NodeSet, member: &Member<'_>) -> bool {
        set.holds(&member.hits, &self.edges.patterns)
    }

    fn find_faults(&self, nodes: &Nodes<'_>, containers: &Containers<'_>, matches: &mut Matches) {
        let of_sources = HashSet::from_iter(
            self.from.included.iter().chain(&self.from.excluded).map(|&at| &self.pattern(at).text),
        );
        let (sources, targets): (Vec<_>, Vec<_>) = containers
            .missing(&self.edges.patterns)
            .into_iter()
            .partition(|it| of_sources.contains(&it.text));
        matches.require(sources, containers.names());
        if matches.faults.is_empty() {
            matches.faults.extend(self.without_sources(containers).or_else(|| self.without_targets()));
        }
        let language = nodes.language.filter(|_| !self.edges.has_containers());
        for pattern in targets {
            match language.map(|language| unused_ban::read(pattern, nodes, language)) {
                Some(UnusedBan::OutsidePackage) => {}
                Some(UnusedBan::Mistake(Some(hint))) => matches
                    .miss(&pattern.text, || format!("{} matches no node: {hint}", quoted(&pattern.text))),
                Some(UnusedBan::Mistake(None)) | None => matches.require(vec![pattern], containers.names()),
            }
        }
    }

    fn without_sources(&self, containers: &Containers<'_>) -> Option<String> {
        let included = || self.from.included.iter().map(|&at| self.pattern(at));
        let kept = Vec::from_iter(containers.members().filter(|member| self.holds(&self.from, member)));
        let is_included =
            |member: &Member<'_>| member.hits.iter().any(|hit| self.from.included.contains(&hit.pattern));
        if kept.is_empty() && containers.members().any(is_included) {
            let help =
                included().find(|pattern| pattern.has_wildcard()).map_or("narrow them".into(), keeping_apart);
            return Some(format!("the `!` patterns of `from` leave no node in it: {help}"));
        }
        let is_required = included().any(|pattern| !pattern.is_optional);
        let outside =
            kept.first().filter(|_| is_required && kept.iter().all(|member| !member.node.is_inside))?;
        Some(format!(
            "`from` holds only what lies outside the scanned code, such as {}, and no import starts there: name a scanned module",
            quoted(&outside.node.text)
        ))
    }

    /// A `to` that holds no node today may still ban what is imported tomorrow. One that is wholly taken out cannot.
    fn without_targets(&self) -> Option<String> {
        let is_taken_out = |&at: &usize| {
            let mut covering =
                self.to.excluded.iter().filter(|&&taker| self.pattern(taker).covers(self.pattern(at)));
            covering.any(|&taker| self.to.overrules(taker, at, &self.edges.patterns))
        };
        let is_empty = self.to.included.iter().all(is_taken_out);
        is_empty.then(|| "the `!` patterns of `to` take out all that it could hold: narrow them".into())
    }

    fn grouping(&self, containers: &Containers<'_>, pool: &mut Pool) -> Grouping {
        let mut grouping = Grouping::default();
        for (container, members) in containers.0.iter().enumerate() {
            let mut group = |name: &str, is_source: bool| Group {
                name: pool.text(name),
                container,
                level: 0,
                is_source,
                is_target: !is_source,
            };
            let sources = members.iter().filter(|member| self.holds(&self.from, member));
            grouping.add(group("", true), sources.map(|member| member.node.value));
            let mut targets = BTreeMap::<usize, Vec<_>>::new();
            for member in members {
                let hits = self.to.bringing(&member.hits, &self.edges.patterns);
                hits.for_each(|hit| targets.entry(hit.pattern).or_default().push(member.node.value));
            }
            targets
                .into_iter()
                .for_each(|(at, nodes)| grouping.add(group(&self.pattern(at).text, false), nodes));
        }
        grouping
    }

    /// If a node is in both sets, says how to allow the edges within the narrower pattern.
    fn overlap(&self, containers: &Containers<'_>) -> Option<String> {
        let is_shared = |member: &&Member<'_>| self.holds(&self.from, member) && self.holds(&self.to, member);
        let shared = containers.members().filter(is_shared).min_by_key(|member| &member.node.text)?;
        let patterns = &self.edges.patterns;
        let [from, to] =
            [&self.from, &self.to].map(|set| patterns.longest(set.bringing(&shared.hits, patterns)));
        let (from, to) = from.zip(to)?;
        let (key, wider, at) = if from.rest < to.rest {
            ("to", &self.to, from.pattern)
        } else {
            ("from", &self.from, to.pattern)
        };
        let narrower = self.pattern(at);
        let is_left = |member: &Member<'_>| {
            member.node.is_inside
                && self.holds(wider, member)
                && member.hits.iter().all(|hit| hit.pattern != at)
        };
        // Advice that emptied a set would give a rule that cannot fail.
        let advice = if containers.members().any(is_left) {
            format!("to allow those, add \"!{}\" to `{key}`", narrower.text)
        } else if narrower.has_wildcard() {
            keeping_apart(narrower)
        } else {
            format!("they are all that `{key}` holds")
        };
        let shared = quoted(&shared.node.text);
        let inside = &narrower.text;
        Some(format!("{shared} is in both `from` and `to`, so edges inside {inside} count too; {advice}"))
    }
}

fn keeping_apart(pattern: &Pattern) -> String {
    format!("to keep the matches of a wildcard apart, write `independent: \"{}\"`", pattern.text)
}
