//! The kinds of rule that judge edges.

mod forbid;
mod layers;
mod nodes;
mod pattern;
mod unused_ban;

use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Phrase, Table, Value, column};
use gnd_document::Spanned;
use gnd_engine::{CHAIN_COLUMNS, Comparator, Condition, Group, Relation, RowShape, Window};

use self::forbid::Forbid;
use self::layers::Layers;
use self::nodes::Node;
pub use self::nodes::Vocabulary;
pub use self::pattern::Pattern;
use super::declare::{Field, Scope};
use super::facts::Form;
use super::planner::{Claim, Planner};
use super::syntax::{self, Either, Word};

#[derive(Debug)]
pub(super) struct GraphRule {
    pub(super) ends: [Field; 2],
    /// In an import graph, the column that says whether an edge leaves the scanned code.
    external: Option<Field>,
    is_indirect: bool,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Acyclic { between: Option<Pattern> },
    Layers(Layers),
    Forbid(Forbid),
}

/// Reads the patterns of one rule.
struct Patterns<'r> {
    separator: Option<&'static str>,
    /// Those that may match no node.
    optional: &'r [Spanned<Word>],
}

impl Patterns<'_> {
    fn read(&self, text: &str) -> Pattern {
        let mut pattern = Pattern::new(text, self.separator);
        pattern.is_optional = self.optional.iter().any(|name| name.0.trim_start_matches('!') == text);
        pattern
    }
}

pub(super) fn declare(written: &syntax::Rule, scope: &mut Scope<'_, '_>) -> Option<GraphRule> {
    let optional = written.allow_unmatched.as_ref().map_or(&[][..], |names| &names.0);
    let patterns = Patterns { separator: scope.spec().separator(), optional };
    let kind = if let Some(acyclic) = &written.acyclic {
        declare_acyclic(acyclic, &patterns, scope)?
    } else if let Some(levels) = &written.layers {
        Kind::Layers(Layers::declare(levels, levels.span, &patterns, scope)?)
    } else {
        Kind::Forbid(Forbid::declare(written.forbid.as_ref()?, &patterns, scope)?)
    };
    for name in optional {
        if kind.patterns().iter().all(|pattern| pattern.text != name.0.trim_start_matches('!')) {
            let message = format!("{} is no pattern of this rule", quoted(&name.0));
            scope.error::<()>(ErrorCode::RulesPattern, name.span, message, "spell it as the rule does");
        }
    }
    if let Some(code) = &mut scope.context.facts[scope.table].code {
        code.patterns.extend(kind.patterns().into_iter().cloned());
    }
    let default = |name: &str| Spanned { value: Word(name.into()), span: written.facts.span };
    let ends = scope.spec().edge.clone().unwrap_or(["from", "to"].map(default));
    let ends = ends.map(|name| scope.field(&name.0, name.span, Form::Canonical));
    let has_imports = scope.spec().code.is_some() && ends[1].name.eq_ignore_ascii_case("to");
    let external = has_imports.then(|| scope.unwritten_field("external"));
    Some(GraphRule {
        ends,
        external,
        is_indirect: written.indirect.as_ref().is_some_and(|it| it.value),
        kind,
    })
}

fn declare_acyclic(
    written: &Spanned<Either<bool, syntax::Acyclic>>,
    patterns: &Patterns<'_>,
    scope: &mut Scope<'_, '_>,
) -> Option<Kind> {
    let between = match &written.value {
        Either::Short(true) => return Some(Kind::Acyclic { between: None }),
        Either::Short(false) => {
            let help = "write `true`, or remove the rule";
            return scope.error(
                ErrorCode::RulesPattern,
                written.span,
                "`acyclic: false` checks nothing",
                help,
            );
        }
        Either::Long(long) => &long.between,
    };
    let pattern = patterns.read(&between.0);
    if !pattern.has_wildcard() {
        let separator = patterns.separator.unwrap_or(".");
        let message = "this merges every node into one, so no loop could be found";
        let help = format!("write `\"{}{separator}*\"` to look for loops between its parts", pattern.text);
        return scope.error(ErrorCode::RulesPattern, between.span, message, help);
    }
    Some(Kind::Acyclic { between: Some(pattern) })
}

impl Kind {
    fn patterns(&self) -> Vec<&Pattern> {
        match self {
            Self::Acyclic { between } => between.iter().collect(),
            Self::Layers(layers) => layers.patterns().collect(),
            Self::Forbid(forbid) => forbid.patterns().collect(),
        }
    }
}

/// Those of `patterns` that must match a node, and do not.
fn unmatched<'p>(
    patterns: impl IntoIterator<Item = &'p Pattern>,
    nodes: &[Node],
) -> impl Iterator<Item = &'p Pattern> {
    let is_matched = |pattern: &Pattern| nodes.iter().any(|node| node.names().matched_by(pattern).is_some());
    patterns.into_iter().filter(move |pattern| !pattern.is_optional && !is_matched(pattern))
}

/// The groups of nodes between which a rule bans edges.
#[derive(Default)]
struct Grouping {
    groups: Vec<Group>,
    /// Each node with the position of a group that it is in.
    members: Vec<(Value, Value)>,
}

impl Grouping {
    fn add(&mut self, group: Group, members: impl IntoIterator<Item = Value>) {
        let position = Value::count(self.groups.len());
        self.members.extend(members.into_iter().map(|node| (node, position)));
        self.groups.push(group);
    }
}

impl GraphRule {
    pub(super) fn has_patterns(&self) -> bool {
        !self.kind.patterns().is_empty()
    }

    pub(super) fn plan(&self, planner: &mut Planner<'_, '_>) -> Claim {
        let [from, to] = &self.ends;
        let mut rows = planner.rows;
        let mut without_subjects = format!("no row has {} and {}", from.name, to.name);
        // An edge that leaves the scanned code can lie on no loop, so it is no evidence that there is none.
        if let (Kind::Acyclic { .. }, Some(external)) = (&self.kind, &self.external) {
            rows = planner.plan.filter(rows, Condition::column(external.at, Comparator::Equal, Value::FALSE));
            without_subjects = "no import leads into the scanned code".into();
        }
        let placed = planner.plan.project(rows, [from.at, to.at, planner.place()]);
        let edges = planner.plan.present(placed, [0, 1]);
        let nodes = if self.has_patterns() { self.nodes(planner) } else { Vec::new() };
        planner.unmatched = match &self.kind {
            Kind::Forbid(forbid) => forbid.faults(planner, &nodes),
            kind => unmatched(kind.patterns(), &nodes)
                .map(|it| it.unmatched(nodes.iter().map(Node::name)))
                .collect(),
        };
        let directly = if self.is_indirect { ", directly or not" } else { "" };
        let demand = match &self.kind {
            Kind::Acyclic { between: None } => {
                list_loops(planner, edges, [0, 1]);
                "must have no loops".into()
            }
            Kind::Acyclic { between: Some(pattern) } => {
                let between = edges_between(planner, edges, &nodes, pattern);
                list_loops(planner, between, [3, 4]);
                format!("must have no loops between {}", pattern.text)
            }
            Kind::Layers(layers) => {
                let grouping = layers.grouping(planner, edges, &nodes);
                self.list_crossings(planner, edges, grouping);
                format!("must keep the layers {}{directly}", layers.spoken())
            }
            Kind::Forbid(forbid) => {
                let grouping = forbid.grouping(planner, &nodes);
                self.list_crossings(planner, edges, grouping);
                planner.notes.extend(forbid.overlap(&nodes));
                format!("may not lead {}{directly}", forbid.spoken())
            }
        };
        Claim { statement: format!("{} {demand}", planner.spoken), subjects: edges, without_subjects }
    }

    fn list_crossings(&self, planner: &mut Planner<'_, '_>, edges: Relation, grouping: Grouping) {
        let members = pairs(planner, grouping.members);
        let crossing = planner.plan.crossings(edges, members, grouping.groups, self.is_indirect);
        let node = |phrase: Phrase, at| {
            phrase.if_present(if at == 0 { "in the chain " } else { " -> " }, edges.width() + at)
        };
        list(planner, crossing, (0..CHAIN_COLUMNS).fold(Phrase::default(), node), None);
    }
}

fn pairs(planner: &mut Planner<'_, '_>, pairs: Vec<(Value, Value)>) -> Relation {
    let rows = pairs.len();
    let (left, right): (Vec<Value>, Vec<Value>) = pairs.into_iter().unzip();
    planner.plan.constant(Table::new(vec![column(left), column(right)], rows))
}

/// The edges whose ends `pattern` merges into two different names, each followed by those.
fn edges_between(
    planner: &mut Planner<'_, '_>,
    edges: Relation,
    nodes: &[Node],
    pattern: &Pattern,
) -> Relation {
    let pool = &mut planner.side.pool;
    let merged = nodes.iter().filter_map(|node| Some((node.value, pool.text(pattern.merged(&node.name())?))));
    let merged = merged.collect();
    let merged = pairs(planner, merged);
    let inputs = vec![(edges, vec![0, 1, 2]), (merged, vec![0, 3]), (merged, vec![1, 4])];
    let lifted = planner.plan.join(inputs, vec![0, 1, 2, 3, 4]);
    planner.plan.filter(lifted, !Condition::same(3, 4))
}

fn list_loops(planner: &mut Planner<'_, '_>, edges: Relation, ends: [usize; 2]) {
    let graph = planner.plan.project(edges, ends);
    let loops = planner.plan.loop_edges(graph);
    let looping = planner.plan.within(edges, ends, loops);
    list(planner, looping, Phrase::default(), Some(ends));
}

/// Lists each edge once, at its first place.
fn list(planner: &mut Planner<'_, '_>, edges: Relation, aside: Phrase, loop_ends: Option<[usize; 2]>) {
    let ranked = planner.plan.window(edges, [0, 1], Window::Rank);
    let first = planner.compared(ranked, Comparator::Equal, Value::count(1));
    let (shape, summary) = match loop_ends {
        Some(_) => (RowShape::LoopEdge, ["edge", "edges"]),
        None => (RowShape::List(2), ["edge breaks it", "edges break it"]),
    };
    let phrase = Phrase::default().cell(0).words(" -> ").cell(1);
    let layout = planner.offence(first, shape, phrase, summary, true);
    layout.headings = vec![("from".into(), 0), ("to".into(), 1)];
    layout.aside = aside;
    layout.loop_ends = loop_ends;
}
