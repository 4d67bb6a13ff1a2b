//! What the kinds of rule that judge edges share.

mod containers;
mod exceptions;
mod exhaustive;
mod nodes;
mod patterns;
pub(super) mod unused_ban;

use foldhash::HashSet;
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Phrase, Pool, Table, Value, column};
use gnd_document::Spanned;
use gnd_engine::{CHAIN_COLUMNS, Comparator, Crossed, Group, Relation, RowShape, Window};
use gnd_facts::{FactsOrigin, Form, Needs, NodeName, Pattern};

use self::containers::Within;
pub(super) use self::containers::{Containers, Member};
use self::exceptions::Exceptions;
pub(super) use self::exhaustive::Exhaustive;
pub(super) use self::nodes::{GraphNode, Nodes};
pub(super) use self::patterns::{NodeSet, Patterns};
use crate::LayerDrawing;
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, Scope};

/// Each costs a search of all names for the nearest.
const MAX_FAULTS: usize = 10;

/// What a rule's patterns make of the nodes of one side.
#[derive(Default)]
pub struct Matches {
    /// The rows of the rule's parameters, in their order.
    pub(super) arguments: Vec<Table>,
    /// Why the rule could not fail as it is meant to.
    pub(super) faults: Vec<String>,
    /// The patterns and the entries of `except` that must match, and do not.
    pub unmatched: Vec<String>,
    /// The entries of `except` that match only edges which need no excuse.
    pub idle: Vec<String>,
    /// What the text should say under it.
    pub notes: Vec<String>,
    pub layers: Option<LayerDrawing>,
}

impl Matches {
    pub(super) fn miss(&mut self, text: &str, fault: impl FnOnce() -> String) {
        self.unmatched.push(text.into());
        match self.unmatched.len() {
            ..=MAX_FAULTS => self.faults.push(fault()),
            count if count == MAX_FAULTS + 1 => self.faults.push("more patterns match nothing".into()),
            _ => {}
        }
    }

    /// Notes that the `missing` patterns match none of `names`.
    pub(super) fn require<'n>(
        &mut self,
        missing: Vec<&Pattern>,
        names: impl Iterator<Item = &'n NodeName<'n>> + Clone,
    ) {
        missing.into_iter().for_each(|pattern| self.miss(&pattern.text, || pattern.unmatched(names.clone())));
    }
}

/// The columns that a rule reads as edges, and the patterns that it matches against their ends.
pub(super) struct Edges {
    ends: [Field; 2],
    /// In an import graph, the column that says whether an edge leaves the scanned code.
    pub(super) external: Option<Field>,
    pub(super) patterns: Patterns,
    within: Option<Within>,
    exceptions: Exceptions,
    is_indirect: bool,
}

impl Edges {
    /// The columns of a [relation of them](Self::of): the two ends, and the place.
    pub(super) const WIDTH: usize = 3;

    /// `others` are the patterns that the kind matches against other names.
    pub(super) fn declare(patterns: Patterns, others: &[Pattern], scope: &mut Scope<'_, '_>) -> Option<Self> {
        let common = scope.common?;
        let mut outer = Patterns::new(scope);
        let within = common.within.as_ref().map_or(Some(None), |names| outer.set(names, scope).map(Some))?;
        let exceptions = Exceptions::declare(scope)?;
        let texts = patterns.all.iter().chain(others).chain(&outer.all).map(|pattern| &pattern.text);
        let texts = HashSet::from_iter(texts.chain(exceptions.all.iter().map(|(text, _)| text)));
        for (text, span) in scope.optional_patterns().into_iter().filter(|(text, _)| !texts.contains(text)) {
            let message = format!("{} is no pattern of this rule", quoted(&text));
            scope.error::<()>(ErrorCode::RulesPattern, span, message, "spell it as the rule does");
        }
        if let FactsOrigin::Code(code) = &mut scope.context.facts[scope.facts].origin {
            let inner = outer.all.iter().flat_map(|outer| patterns.all.iter().map(|it| it.inside(outer)));
            let whole = if within.is_some() { &outer.all } else { &patterns.all };
            code.patterns.extend(inner.chain(whole.iter().cloned()));
        }
        let named = scope.spec().edge.clone();
        scope.usage.identifying = named.iter().flatten().map(|name| name.value.clone()).collect();
        let usual = ["from", "to"].map(|name| Spanned { value: name.to_owned(), span: common.facts.span });
        let ends = named.unwrap_or(usual).map(|name| scope.field(&name, name.span, Form::Canonical));
        let has_imports = scope.spec().code().is_some() && ends[1].name.eq_ignore_ascii_case("to");
        let external = has_imports.then(|| scope.unwritten_field("external"));
        let is_indirect = common.indirect.as_ref().is_some_and(|it| it.value);
        let within = within.map(|set| Within { patterns: outer, set });
        Some(Self { ends, external, patterns, within, exceptions, is_indirect })
    }

    pub(super) fn has_containers(&self) -> bool {
        self.within.is_some()
    }

    /// The nodes as its patterns see them. The first argument of the [`Matches`] is that of `except`, if there is one.
    pub(super) fn place<'n>(&self, nodes: &'n Nodes<'_>, pool: &mut Pool) -> (Containers<'n>, Matches) {
        let mut matches = Matches::default();
        let containers = match &self.within {
            Some(within) => Containers::within(within, nodes, &self.patterns, &mut matches),
            None => Containers::whole(nodes, &self.patterns),
        };
        if !self.exceptions.all.is_empty() {
            let excepted = self.exceptions.matched(nodes, pool, &mut matches);
            matches.arguments.push(excepted);
        }
        (containers, matches)
    }

    /// The same, where each pattern must match.
    pub(super) fn place_all<'n>(&self, nodes: &'n Nodes<'_>, pool: &mut Pool) -> (Containers<'n>, Matches) {
        let (containers, mut matches) = self.place(nodes, pool);
        if !containers.0.is_empty() {
            matches.require(containers.missing(&self.patterns), containers.names());
        }
        (containers, matches)
    }

    /// The edges among `rows` that have both ends.
    pub(super) fn of(&self, planner: &mut Planner<'_>, rows: Relation) -> Relation {
        let placed = planner.plan.project(rows, [self.ends[0].at, self.ends[1].at, planner.place()]);
        planner.plan.present(placed, [0, 1])
    }

    /// Those of `edges` that are not excepted. `involved` are all that would have a part in an offence without `except`.
    pub(super) fn unexcused(
        &self,
        planner: &mut Planner<'_>,
        edges: Relation,
        involved: Relation,
    ) -> Relation {
        if self.exceptions.all.is_empty() {
            return edges;
        }
        let excepted = planner.plan.parameter(3);
        planner.parameters.insert(0, excepted);
        let excusing = planner.plan.within(excepted, [0, 1], involved);
        planner.excusing = Some(planner.plan.project(excusing, [2]));
        planner.plan.outside(edges, [0, 1], excepted)
    }

    /// `demand` follows the name of the facts.
    pub(super) fn claim(&self, planner: &mut Planner<'_>, subjects: Relation, demand: &str) -> Claim {
        let [from, to] = &self.ends;
        let columns = [from, to].into_iter().chain(&self.external).map(|field| field.at);
        let has_patterns =
            !self.patterns.all.is_empty() || self.has_containers() || !self.exceptions.all.is_empty();
        let nodes = has_patterns.then(|| planner.plan.project(planner.all_rows, columns));
        let within =
            self.within.as_ref().map(|it| format!(" within {}", it.set.spoken("and"))).unwrap_or_default();
        let manner = if self.is_indirect { ", directly or not" } else { "" };
        let statement = format!("{}{within} {demand}{manner}", planner.spoken);
        let without_subjects = format!("no row has {} and {}", from.name, to.name);
        let needs = Needs::Edges { ends: [from, to].map(|end| planner.own.views[end.at]), nodes };
        Claim { statement, subjects, without_subjects, needs }
    }

    /// The claim that no edge leads between the groups of a [`Grouping`] that may not be joined.
    pub(super) fn without_crossings(&self, planner: &mut Planner<'_>, demand: &str) -> Claim {
        let edges = self.of(planner, planner.rows);
        let [members, groups] = [2, Group::WIDTH].map(|width| planner.parameter(width));
        let [whole, listed] = match self.is_indirect {
            true => [Crossed::WholeChains, Crossed::EndsOfChains],
            false => [Crossed::Directly; 2],
        };
        let involved = planner.plan.crossings(edges, members, groups, whole);
        let judged = self.unexcused(planner, edges, involved);
        let crossing = planner.plan.crossings(judged, members, groups, listed);
        let node = |phrase: Phrase, at| {
            phrase.if_present(if at == 0 { "in the chain " } else { " -> " }, Self::WIDTH + at)
        };
        list_edges(planner, crossing, (0..CHAIN_COLUMNS).fold(Phrase::default(), node), None);
        self.claim(planner, edges, demand)
    }
}

/// The groups of nodes between which a rule bans edges.
#[derive(Default)]
pub(super) struct Grouping {
    groups: Vec<Group>,
    /// Each node with the position of a group that it is in.
    members: Vec<[Value; 2]>,
}

impl Grouping {
    pub(super) fn add(&mut self, group: Group, members: impl IntoIterator<Item = Value>) {
        let position = Value::count(self.groups.len());
        self.members.extend(members.into_iter().map(|node| [node, position]));
        self.groups.push(group);
    }

    pub(super) fn into_arguments(self) -> [Table; 2] {
        [table_of(&self.members), Group::table(&self.groups)]
    }
}

pub(super) fn table_of<const WIDTH: usize>(rows: &[[Value; WIDTH]]) -> Table {
    let cells = |at: usize| column(Vec::from_iter(rows.iter().map(|row| row[at])));
    Table::new((0..WIDTH).map(cells).collect(), rows.len())
}

/// Why a rule cannot keep the matches of `pattern` apart.
pub(super) fn only_one_match(pattern: &Pattern) -> String {
    let text = quoted(&pattern.text);
    format!(
        "{text} has only one match, so there is nothing to keep apart: if more are to come, list it in `allow_unmatched`"
    )
}

/// Lists each edge once, at its first place.
pub(super) fn list_edges(
    planner: &mut Planner<'_>,
    edges: Relation,
    aside: Phrase,
    loop_ends: Option<[usize; 2]>,
) {
    planner.offending.push(edges);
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

/// Lists each module once. Its place follows it.
pub(super) fn list_modules(
    planner: &mut Planner<'_>,
    modules: Relation,
    summary: [&'static str; 2],
    aside: Phrase,
) {
    let modules = planner.plan.distinct(modules);
    planner.offending.push(modules);
    let layout = planner.offence(modules, RowShape::Single, Phrase::default().cell(0), summary, true);
    layout.headings = vec![("module".into(), 0)];
    layout.aside = aside;
}
