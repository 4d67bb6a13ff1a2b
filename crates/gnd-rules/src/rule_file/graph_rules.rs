//! The kinds of rule that judge edges.

use gnd_core::words::{listed, quoted};
use gnd_core::{Phrase, Pool, Span, Table, TableId, Value, column};
use gnd_document::Spanned;
use gnd_engine::{Ban, CHAIN_COLUMNS, Comparator, Condition, Relation, RowShape, Window};

use super::declare::{Field, Scope};
use super::facts::Form;
use super::pattern::{Name, Pattern};
use super::planner::{Claim, Planner};
use super::syntax::{self, Either, Names, Word};
use crate::Layers;

const MAX_LAYERS: usize = 1000;

#[derive(Debug)]
pub(super) struct GraphRule {
    pub(super) ends: [Field; 2],
    is_indirect: bool,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Acyclic {
        between: Option<Pattern>,
    },
    /// Each layer with its level, from the top.
    Layers(Vec<(usize, Pattern)>),
    Forbid([NodeSet; 2]),
}

#[derive(Debug)]
struct NodeSet {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl NodeSet {
    fn holds(&self, name: &Name<'_>) -> bool {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matched(name).is_some());
        matches(&self.included) && !matches(&self.excluded)
    }

    fn spoken(&self) -> String {
        let [included, excluded] =
            [&self.included, &self.excluded].map(|patterns| listed(patterns.iter().map(|it| &it.text), "or"));
        if excluded.is_empty() { included } else { format!("{included} (but not {excluded})") }
    }
}

pub(super) fn declare(written: &syntax::Rule, scope: &mut Scope<'_, '_>) -> Option<GraphRule> {
    let optional = || written.allow_unmatched.iter().flat_map(|names| &names.0);
    let separator = scope.spec().separator();
    let bare = |text: &str| text.trim_start_matches('!').to_owned();
    let pattern = |text: &str| {
        let mut pattern = Pattern::new(text, separator);
        pattern.is_optional = optional().any(|name| bare(&name.0) == text);
        pattern
    };
    let kind = if let Some(acyclic) = &written.acyclic {
        match &acyclic.value {
            Either::Short(true) => Kind::Acyclic { between: None },
            Either::Short(false) => {
                return scope.error(
                    "rules:pattern",
                    acyclic.span,
                    "`acyclic: false` checks nothing",
                    "write `true`, or remove the rule",
                );
            }
            Either::Long(long) => match pattern(&long.between.0) {
                between if between.has_wildcard() => Kind::Acyclic { between: Some(between) },
                between => {
                    let help = format!(
                        "write `\"{}{}*\"` to look for loops between its parts",
                        between.text,
                        separator.unwrap_or(".")
                    );
                    return scope.error(
                        "rules:pattern",
                        long.between.span,
                        "this merges every node into one, so no loop could be found",
                        help,
                    );
                }
            },
        }
    } else if let Some(levels) = &written.layers {
        Kind::Layers(layers(levels, levels.span, &pattern, scope)?)
    } else {
        let forbid = written.forbid.as_ref()?;
        let [from, to] = [&forbid.from, &forbid.to].map(|names| node_set(names, &pattern, scope));
        Kind::Forbid([from?, to?])
    };
    for name in optional().filter(|name| kind.patterns().iter().all(|pattern| pattern.text != bare(&name.0)))
    {
        scope.error::<()>(
            "rules:pattern",
            name.span,
            format!("{} is no pattern of this rule", quoted(&name.0)),
            "spell it as the rule does",
        );
    }
    let default = |name: &str| Spanned { value: Word(name.into()), span: written.facts.span };
    let ends = scope.spec().edge.clone().unwrap_or(["from", "to"].map(default));
    let ends = ends.map(|name| scope.field(&name.0, name.span, Form::Canonical));
    Some(GraphRule { ends, is_indirect: written.indirect.as_ref().is_some_and(|it| it.value), kind })
}

fn layers(
    levels: &[Names],
    span: Span,
    pattern: &impl Fn(&str) -> Pattern,
    scope: &mut Scope<'_, '_>,
) -> Option<Vec<(usize, Pattern)>> {
    let names: Vec<_> = levels
        .iter()
        .enumerate()
        .flat_map(|(level, names)| names.0.iter().map(move |name| (level, name)))
        .collect();
    if !(2..=MAX_LAYERS).contains(&names.len()) {
        return scope.error(
            "rules:pattern",
            span,
            format!("a rule has from 2 to {MAX_LAYERS} layers"),
            "list them from the top down",
        );
    }
    for (at, (_, name)) in names.iter().enumerate() {
        if names[..at].iter().any(|(_, earlier)| earlier.0 == name.0) {
            return scope.error(
                "rules:repeated",
                name.span,
                format!("the layer {} is given twice", quoted(&name.0)),
                "remove one",
            );
        }
    }
    Some(names.into_iter().map(|(level, name)| (level, pattern(&name.0))).collect())
}

fn node_set(
    names: &Spanned<Names>,
    pattern: &impl Fn(&str) -> Pattern,
    scope: &mut Scope<'_, '_>,
) -> Option<NodeSet> {
    let texts = || names.0.iter().map(|name| name.0.as_str());
    let included: Vec<Pattern> = texts().filter(|text| !text.starts_with('!')).map(pattern).collect();
    if included.is_empty() {
        return scope.error(
            "rules:pattern",
            names.span,
            "this only takes nodes out, so it holds none",
            "put `\"**\"` in front to start from every node",
        );
    }
    Some(NodeSet {
        included,
        excluded: texts().filter_map(|text| text.strip_prefix('!')).map(pattern).collect(),
    })
}

impl Kind {
    fn patterns(&self) -> Vec<&Pattern> {
        match self {
            Self::Acyclic { between } => between.iter().collect(),
            Self::Layers(layers) => layers.iter().map(|(_, pattern)| pattern).collect(),
            Self::Forbid(sets) => {
                sets.iter().flat_map(|set| set.included.iter().chain(&set.excluded)).collect()
            }
        }
    }
}

struct Node {
    value: Value,
    text: String,
    separator: Option<&'static str>,
}

impl Node {
    fn name(&self) -> Name<'_> {
        Name::new(&self.text, self.separator)
    }
}

impl GraphRule {
    pub(super) fn has_patterns(&self) -> bool {
        !self.kind.patterns().is_empty()
    }

    /// Every node of the facts, whatever the rule's `where`.
    fn nodes(&self, planner: &Planner<'_, '_>) -> Vec<Node> {
        let answered = planner.answer.nodes.as_ref().or(planner.answer.rows.as_ref());
        let table = answered.unwrap_or(&planner.side.facts[TableId(planner.rule.facts)].rows);
        let mut seen = foldhash::HashSet::default();
        let ends =
            self.ends.iter().flat_map(|end| table.columns()[planner.rule.views[end.at]].iter().copied());
        let (all, separator) = (
            ends.chain(planner.side.modules[planner.rule.facts].iter().copied()),
            planner.side.specs[planner.rule.facts].separator(),
        );
        let node = |value| Node { value, text: planner.side.pool.spelling(value).into_owned(), separator };
        all.filter(|&value| value != Value::NULL && seen.insert(value)).map(node).collect()
    }

    pub(super) fn plan(&self, planner: &mut Planner<'_, '_>) -> Claim {
        let ([from, to], spoken, patterns) = (&self.ends, planner.spoken.clone(), self.kind.patterns());
        let placed = planner.plan.project(planner.rows, [from.at, to.at, planner.place()]);
        let edges = planner.plan.present(placed, [0, 1]);
        let nodes = if patterns.is_empty() { Vec::new() } else { self.nodes(planner) };
        let names = || nodes.iter().map(Node::name);
        let unmatched =
            patterns.iter().filter(|it| !it.is_optional && !names().any(|name| it.matched(&name).is_some()));
        planner.unmatched.extend(unmatched.map(|pattern| pattern.unmatched(names())));
        let directly = if self.is_indirect { ", directly or not" } else { "" };
        let statement = match &self.kind {
            Kind::Acyclic { between: None } => {
                let ends = planner.plan.project(edges, [0, 1]);
                let loops = planner.plan.loop_edges(ends);
                let looping = planner.plan.within(edges, [0, 1], loops);
                list(planner, looping, Phrase::default(), Some([0, 1]));
                format!("{spoken} must have no loops")
            }
            Kind::Acyclic { between: Some(pattern) } => {
                loops_between(planner, edges, &nodes, pattern);
                format!("{spoken} must have no loops between {}", pattern.text)
            }
            Kind::Layers(layers) => {
                let layer_of = |name: &Name<'_>| {
                    let depth = |(at, (_, pattern)): (u32, &(usize, Pattern))| {
                        Some((pattern.matched(name)?, pattern.literal_segments(), std::cmp::Reverse(at)))
                    };
                    (0..).zip(layers).filter_map(depth).max().map(|(.., at)| at.0)
                };
                let ban = |(at, (level, _)): (u32, &(usize, Pattern))| Ban {
                    from: vec![at],
                    to: (0..)
                        .zip(layers)
                        .filter(|(other, (above, _))| *other != at && above <= level)
                        .map(|(other, _)| other)
                        .collect(),
                };
                let of_node: foldhash::HashMap<Value, usize> = nodes
                    .iter()
                    .filter_map(|node| Some((node.value, layer_of(&node.name())? as usize)))
                    .collect();
                let class_of = |node: &Node| of_node.get(&node.value).copied();
                self.crossings(planner, edges, &nodes, class_of, (0..).zip(layers).map(ban).collect());
                let names = layers.iter().map(|(level, pattern)| (*level, pattern.text.clone())).collect();
                planner.layers =
                    Some(Layers { names, of_node, chain: edges.width()..edges.width() + CHAIN_COLUMNS });
                let levels = layers.chunk_by(|one, other| one.0 == other.0);
                let levels: Vec<String> = levels
                    .map(|level| level.iter().map(|(_, it)| it.text.as_str()).collect::<Vec<_>>().join(" | "))
                    .collect();
                format!("{spoken} must keep the layers {}{directly}", levels.join(" > "))
            }
            Kind::Forbid(sets @ [sources, targets]) => {
                let class_of = |node: &Node| {
                    let name = node.name();
                    Some(usize::from(sources.holds(&name)) + 2 * usize::from(targets.holds(&name)))
                        .filter(|&class| class > 0)
                };
                self.crossings(
                    planner,
                    edges,
                    &nodes,
                    class_of,
                    vec![Ban { from: vec![1, 3], to: vec![2, 3] }],
                );
                planner.notes.extend(overlap(sets, &nodes));
                format!("{spoken} may not lead from {} to {}{directly}", sources.spoken(), targets.spoken())
            }
        };
        Claim {
            statement,
            subjects: edges,
            without_subjects: format!("no row has {} and {}", from.name, to.name),
        }
    }

    fn crossings(
        &self,
        planner: &mut Planner<'_, '_>,
        edges: Relation,
        nodes: &[Node],
        class_of: impl Fn(&Node) -> Option<usize>,
        bans: Vec<Ban>,
    ) {
        let classes = mapping(planner, nodes, |node, _| class_of(node).map(Value::count));
        let crossing = planner.plan.crossings(edges, classes, bans, self.is_indirect);
        let node = |phrase: Phrase, at| {
            phrase.if_present(if at == 0 { "in the chain " } else { " -> " }, edges.width() + at)
        };
        list(planner, crossing, (0..CHAIN_COLUMNS).fold(Phrase::default(), node), None);
    }
}

/// The nodes for which `value` gives something, each with that.
fn mapping(
    planner: &mut Planner<'_, '_>,
    nodes: &[Node],
    value: impl Fn(&Node, &mut Pool) -> Option<Value>,
) -> Relation {
    let pairs = nodes.iter().filter_map(|node| Some((node.value, value(node, planner.side.pool)?)));
    let (nodes, values): (Vec<Value>, Vec<Value>) = pairs.unzip();
    let rows = nodes.len();
    planner.plan.constant(Table::new(vec![column(nodes), column(values)], rows))
}

fn loops_between(planner: &mut Planner<'_, '_>, edges: Relation, nodes: &[Node], pattern: &Pattern) {
    let merged =
        mapping(planner, nodes, |node, pool| pattern.merged(&node.name()).map(|merged| pool.text(merged)));
    let lifted = planner
        .plan
        .join(vec![(edges, vec![0, 1, 2]), (merged, vec![0, 3]), (merged, vec![1, 4])], vec![0, 1, 2, 3, 4]);
    let between = planner.plan.filter(lifted, !Condition::same(3, 4));
    let ends = planner.plan.project(between, [3, 4]);
    let loops = planner.plan.loop_edges(ends);
    let looping = planner.plan.within(between, [3, 4], loops);
    list(planner, looping, Phrase::default(), Some([3, 4]));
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
    (layout.aside, layout.loop_ends) = (aside, loop_ends);
}

/// If a node is in both sets, suggests taking the narrower pattern out of the wider one.
fn overlap([sources, targets]: &[NodeSet; 2], nodes: &[Node]) -> Option<String> {
    let shared = nodes
        .iter()
        .filter(|node| [sources, targets].iter().all(|set| set.holds(&node.name())))
        .min_by_key(|node| &node.text)?;
    let [from, to] = [sources, targets].map(|set| {
        set.included
            .iter()
            .filter_map(|pattern| Some((pattern.matched(&shared.name())?, &pattern.text)))
            .max()
    });
    let (wider, (_, narrower)) = if from?.0 > to?.0 { ("to", from?) } else { ("from", to?) };
    Some(format!(
        "{} is in both `from` and `to`, so edges inside {narrower} count too; to allow those, add \"!{narrower}\" to `{wider}`",
        quoted(&shared.text)
    ))
}
