//! `forbid`: no edge leads from one set of nodes to another.

use gnd_core::ErrorCode;
use gnd_core::words::{listed, quoted};
use gnd_document::Spanned;
use gnd_engine::Group;

use super::nodes::{Names, Node};
use super::pattern::Pattern;
use super::unused_ban::{self, Reading};
use super::{Grouping, Patterns, unmatched};
use crate::rule_file::declare::Scope;
use crate::rule_file::planner::Planner;
use crate::rule_file::syntax;

#[derive(Debug)]
pub(super) struct Forbid {
    from: NodeSet,
    to: NodeSet,
}

#[derive(Debug)]
struct NodeSet {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl NodeSet {
    fn declare(
        names: &Spanned<syntax::Names>,
        patterns: &Patterns<'_>,
        scope: &mut Scope<'_, '_>,
    ) -> Option<Self> {
        let texts = || names.0.iter().map(|name| name.0.as_str());
        let included: Vec<Pattern> =
            texts().filter(|text| !text.starts_with('!')).map(|text| patterns.read(text)).collect();
        if included.is_empty() {
            let help = "put `\"**\"` in front to start from every node";
            return scope.error(
                ErrorCode::RulesPattern,
                names.span,
                "this only takes nodes out, so it holds none",
                help,
            );
        }
        let excluded = texts().filter_map(|text| text.strip_prefix('!')).map(|text| patterns.read(text));
        Some(Self { included, excluded: excluded.collect() })
    }

    fn holds(&self, names: &Names<'_>) -> bool {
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

impl Forbid {
    pub(super) fn declare(
        written: &syntax::Forbid,
        patterns: &Patterns<'_>,
        scope: &mut Scope<'_, '_>,
    ) -> Option<Self> {
        let from = NodeSet::declare(&written.from, patterns, scope);
        let to = NodeSet::declare(&written.to, patterns, scope);
        Some(Self { from: from?, to: to? })
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.from.patterns().chain(self.to.patterns())
    }

    pub(super) fn spoken(&self) -> String {
        format!("from {} to {}", self.from.spoken(), self.to.spoken())
    }

    /// Why the rule could not fail as it is meant to, if anything is amiss with its patterns.
    pub(super) fn faults(&self, planner: &Planner<'_, '_>, nodes: &[Node]) -> Vec<String> {
        let mut faults: Vec<String> = unmatched(self.from.patterns(), nodes)
            .map(|it| it.unmatched(nodes.iter().map(Node::name)))
            .collect();
        if faults.is_empty() {
            faults.extend(self.without_sources(nodes).or_else(|| self.without_targets()));
        }
        let facts = planner.rule.facts;
        for pattern in unmatched(self.to.patterns(), nodes) {
            let read =
                |language| unused_ban::read(pattern, nodes, &planner.side.vocabularies[facts], language);
            match planner.side.specs[facts].code.as_ref().map(|code| read(code.language)) {
                Some(Reading::OutsidePackage) => {}
                Some(Reading::Mistake(Some(hint))) => {
                    faults.push(format!("{} matches no node: {hint}", quoted(&pattern.text)))
                }
                Some(Reading::Mistake(None)) | None => {
                    faults.push(pattern.unmatched(nodes.iter().map(Node::name)))
                }
            }
        }
        faults
    }

    fn without_sources(&self, nodes: &[Node]) -> Option<String> {
        let is_included = |node: &&Node| node.names().any_matches(&self.from.included);
        let included: Vec<&Node> = nodes.iter().filter(is_included).collect();
        let kept: Vec<&&Node> = included.iter().filter(|node| self.from.holds(&node.names())).collect();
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

    pub(super) fn grouping(&self, planner: &mut Planner<'_, '_>, nodes: &[Node]) -> Grouping {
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
        let mut group = |name: &str, is_source: bool| Group {
            name: planner.side.pool.text(name),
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
    pub(super) fn overlap(&self, nodes: &[Node]) -> Option<String> {
        let is_shared = |node: &&Node| self.from.holds(&node.names()) && self.to.holds(&node.names());
        let shared = nodes.iter().filter(is_shared).min_by_key(|node| &node.text)?;
        let names = shared.names();
        let [from, to] = [&self.from, &self.to].map(|set| {
            let matches = set.included.iter().filter_map(|it| Some((names.matched_by(it)?.1, it)));
            matches.max_by_key(|&(segments, pattern)| (segments, &pattern.text))
        });
        let (from, to) = from.zip(to)?;
        let (key, wider, narrower) =
            if from.0 > to.0 { ("to", &self.to, from.1) } else { ("from", &self.from, to.1) };
        let is_left = |node: &Node| {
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
        Some(format!(
            "{} is in both `from` and `to`, so edges inside {} count too; {advice}",
            quoted(&shared.text),
            narrower.text
        ))
    }
}

fn keeping_apart(pattern: &Pattern) -> String {
    format!("to keep the matches of a wildcard apart, write `layers: [[\"{}\"]]`", pattern.text)
}
