//! `forbid`: no edge leads from one set of nodes to another.

use gnd_core::words::{listed, quoted};
use gnd_core::{ErrorCode, Pool};
use gnd_document::{Spanned, records};
use gnd_engine::Group;
use gnd_facts::Pattern;

use crate::rule_file::graph::unused_ban::UnusedBan;
use crate::rule_file::graph::{Edges, GraphNode, Grouping, Matches, Nodes, Spelt, unused_ban};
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

struct NodeSet {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl NodeSet {
    fn declare(names: &Spanned<Names>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let texts = || names.0.iter().map(|name| name.0.as_str());
        let included: Vec<Pattern> =
            texts().filter(|text| !text.starts_with('!')).map(|text| scope.pattern(text)).collect();
        if included.is_empty() {
            let help = "put `\"**\"` in front to start from every node";
            let message = "this only takes nodes out, so it holds none";
            return scope.error(ErrorCode::RulesPattern, names.span, message, help);
        }
        let excluded = texts().filter_map(|text| text.strip_prefix('!')).map(|text| scope.pattern(text));
        Some(Self { included, excluded: excluded.collect() })
    }

    fn holds(&self, names: &Spelt<'_>) -> bool {
        names.any_matches(&self.included) && !names.any_matches(&self.excluded)
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.included.iter().chain(&self.excluded)
    }

    fn spoken(&self) -> String {
        let [included, excluded] =
            [&self.included, &self.excluded].map(|patterns| listed(patterns.iter().map(|it| &it.text), "or"));
        if excluded.is_empty() { included } else { format!("{included} (but not {excluded})") }
    }
}

impl RuleKind for Forbid {
    const KEY: &str = "forbid";
    const SYNTAX: &str = "No edge leads from one set of nodes to another.";
    const EXPLAINED: [&str; 2] = [
        "no edge leads from one set of nodes to another",
        "`{ in: imports, forbid: { from: shop.db, to: shop.web } }`",
    ];
    const OPTIONS: &[&str] = &["indirect", "allow_unmatched"];
    type Written = Ban;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let [from, to] = [&written.from, &written.to].map(|names| NodeSet::declare(names, scope));
        let (from, to) = from.zip(to)?;
        Some(Self { edges: Edges::declare(from.patterns().chain(to.patterns()), scope)?, from, to })
    }
}

impl RuleBody for Forbid {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }
    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let demand = format!("may not lead from {} to {}", self.from.spoken(), self.to.spoken());
        self.edges.without_crossings(planner, &demand)
    }

    fn matches(&self, nodes: &Nodes<'_>, pool: &mut Pool) -> Matches {
        let arguments = self.grouping(&nodes.all, pool).into_arguments();
        let notes = Vec::from_iter(self.overlap(&nodes.all));
        Matches { arguments, faults: self.faults(nodes), notes, layers: None }
    }
}

impl Forbid {
    fn faults(&self, nodes: &Nodes<'_>) -> Vec<String> {
        let mut faults = nodes.unmatched(self.from.patterns());
        if faults.is_empty() {
            faults.extend(self.without_sources(&nodes.all).or_else(|| self.without_targets()));
        }
        for pattern in self.to.patterns().filter(|pattern| nodes.misses(pattern)) {
            match nodes
                .language
                .map(|language| unused_ban::read(pattern, &nodes.all, nodes.vocabulary, language))
            {
                Some(UnusedBan::OutsidePackage) => {}
                Some(UnusedBan::Mistake(Some(hint))) => {
                    faults.push(format!("{} matches no node: {hint}", quoted(&pattern.text)))
                }
                Some(UnusedBan::Mistake(None)) | None => faults.extend(nodes.unmatched([pattern])),
            }
        }
        faults
    }

    fn without_sources(&self, nodes: &[GraphNode]) -> Option<String> {
        let is_included = |node: &&GraphNode| node.names().any_matches(&self.from.included);
        let included: Vec<&GraphNode> = nodes.iter().filter(is_included).collect();
        let kept: Vec<&&GraphNode> = included.iter().filter(|node| self.from.holds(&node.names())).collect();
        if kept.is_empty() && !included.is_empty() {
            let siblings = self.from.included.iter().find(|pattern| pattern.has_wildcard());
            let help = siblings.map_or("narrow them".into(), keeping_apart);
            return Some(format!("the `!` patterns of `from` leave no node in it: {help}"));
        }
        let is_required = self.from.included.iter().any(|pattern| !pattern.is_optional);
        let outside = kept.first().filter(|_| is_required && kept.iter().all(|node| !node.is_inside))?;
        Some(format!(
            "`from` holds only what lies outside the scanned code, such as {}, and no import starts there: name a scanned module",
            quoted(&outside.text)
        ))
    }

    /// A `to` that holds no node today may still ban what is imported tomorrow. One that is wholly taken out cannot.
    fn without_targets(&self) -> Option<String> {
        let is_taken_out = |pattern: &Pattern| self.to.excluded.iter().any(|it| it.covers(pattern));
        let is_empty = self.to.included.iter().all(is_taken_out);
        is_empty.then(|| "the `!` patterns of `to` take out all that it could hold: narrow them".into())
    }

    fn grouping(&self, nodes: &[GraphNode], pool: &mut Pool) -> Grouping {
        let mut sources = Vec::new();
        let mut targets = vec![Vec::new(); self.to.included.len()];
        for node in nodes {
            let names = node.names();
            sources.extend(self.from.holds(&names).then_some(node.value));
            if self.to.holds(&names) {
                for (pattern, members) in self.to.included.iter().zip(&mut targets) {
                    members.extend(names.matched_by(pattern).map(|_| node.value));
                }
            }
        }
        let mut grouping = Grouping::default();
        let mut group = |name: &str, is_source| Group {
            name: pool.text(name),
            level: 0,
            is_source,
            is_target: !is_source,
        };
        grouping.add(group("", true), sources);
        for (pattern, members) in self.to.included.iter().zip(targets) {
            grouping.add(group(&pattern.text, false), members);
        }
        grouping
    }

    /// If a node is in both sets, says how to allow the edges within the narrower pattern.
    fn overlap(&self, nodes: &[GraphNode]) -> Option<String> {
        let is_shared = |node: &&GraphNode| self.from.holds(&node.names()) && self.to.holds(&node.names());
        let shared = nodes.iter().filter(is_shared).min_by_key(|node| &node.text)?;
        let names = shared.names();
        let [from, to] = [&self.from, &self.to].map(|set| {
            let matches = set.included.iter().filter_map(|it| Some((names.matched_by(it)?.1, it)));
            matches.max_by_key(|&(segments, pattern)| (segments, &pattern.text))
        });
        let (from, to) = from.zip(to)?;
        let (key, wider, narrower) =
            if from.0 > to.0 { ("to", &self.to, from.1) } else { ("from", &self.from, to.1) };
        let is_left = |node: &GraphNode| {
            let names = node.names();
            node.is_inside && wider.holds(&names) && names.matched_by(narrower).is_none()
        };
        // Advice that emptied a set would give a rule that cannot fail.
        let advice = if nodes.iter().any(is_left) {
            format!("to allow those, add \"!{}\" to `{key}`", narrower.text)
        } else if narrower.has_wildcard() {
            keeping_apart(narrower)
        } else {
            format!("they are all that `{key}` holds")
        };
        let shared = quoted(&shared.text);
        let inside = &narrower.text;
        Some(format!("{shared} is in both `from` and `to`, so edges inside {inside} count too; {advice}"))
    }
}

fn keeping_apart(pattern: &Pattern) -> String {
    format!("to keep the matches of a wildcard apart, write `layers: [[\"{}\"]]`", pattern.text)
}
